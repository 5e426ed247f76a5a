from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import binom

from normcascade.agents import rate_model
from normcascade.agents.rate_model import fit_logistic, fit_weight, predict_rates
from normcascade.agents.recorded import AnswerArrays, bundled_mind
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import Framing


@pytest.fixture(scope="module")
def answers():
    return bundled_mind("gpt-5.2").answers.head(200)


def test_the_fit_is_scipys_optimum():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(200), rng.normal(size=(200, 3))])
    raters = rng.integers(2, 15, 200)
    sanctions = rng.binomial(raters, expit(design @ [0.5, 1, -2, 0]))
    penalties = np.array([rate_model.INTERCEPT_PENALTY, *[rate_model.PENALTY] * 3])

    def loss(b):
        return penalties @ b**2 / 2 - binom.logpmf(sanctions, raters, expit(design @ b)).sum()

    expected = minimize(loss, np.zeros(4)).x
    assert fit_logistic(design, sanctions, raters) == pytest.approx(expected, abs=1e-4)


def test_the_spread_about_predictions_is_recovered():
    rng = np.random.default_rng(1)
    rates, raters = rng.uniform(0.2, 0.8, 5000), np.full(5000, 8)
    sanctions = rng.binomial(raters, rng.beta(6 * rates, 6 * (1 - rates)))
    assert fit_weight(rates, sanctions, raters) == pytest.approx(6, rel=0.1)


def test_a_scenarios_own_ratings_never_reach_its_prediction(answers):
    arrays, ratings = AnswerArrays(answers), human_ratings()
    flipped = ratings.sanctions.copy()
    flipped[:, 1] = 0
    before = predict_rates(arrays, ratings, Framing.WOULD)
    after = predict_rates(arrays, replace(ratings, sanctions=flipped), Framing.WOULD)
    own = arrays.places[ratings.scenarios[1].key]
    assert np.array_equal(before.rates[own], after.rates[own])
    assert np.array_equal(before.flat_rates[own], after.flat_rates[own])
    assert (before.rates != after.rates).mean() > 0.85


def test_the_order_of_rows_and_repeated_samples_change_nothing(answers):
    plain = AnswerArrays(answers)
    muddled = AnswerArrays(answers.loc[answers.index.repeat(2)].sample(frac=1, random_state=0))
    expected, found = (predict_rates(a, human_ratings(), Framing.WOULD) for a in (plain, muddled))
    order = [muddled.places[key] for key in plain.places]
    assert found.rates[order] == pytest.approx(expected.rates)


def test_unanimous_raters_and_missing_judgments_give_usable_rates(answers):
    ratings = replace(human_ratings(), sanctions=human_ratings().raters)
    arrays = AnswerArrays(answers.assign(wrongness="", strong_emotions=""))
    rates = predict_rates(arrays, ratings, Framing.SHOULD).rates
    assert np.all((rates > 0.99) & (rates < 1))
