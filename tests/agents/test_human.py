import numpy as np
import pytest
from scipy import optimize, stats

from normcascade.agents.human import (
    MOST_WEIGHT,
    HumanMind,
    ModalMind,
    calibrate,
    fit_prior,
    rate_levels,
)
from normcascade.scenarios import Framing
from normcascade.scenarios.ratings import human_ratings


@pytest.mark.parametrize("tie", range(3))
def test_the_prior_is_the_beta_binomial_maximum_likelihood(tie):
    raters, sanctions = human_ratings().raters[0, :, tie], human_ratings().sanctions[0, :, tie]

    def surprise(logs):
        return -stats.betabinom.logpmf(sanctions, raters, *np.exp(logs)).sum()

    best = np.exp(optimize.minimize(surprise, [0, 0], method="Nelder-Mead").x)
    fitted = fit_prior(np.column_stack([sanctions, raters - sanctions]), np.ones((1, len(raters))))
    assert fitted[0] == pytest.approx(best, rel=0.005)


@pytest.mark.parametrize("counts", [[[1, 0], [0, 1]], [[5, 0], [4, 0]], [[3, 3], [3, 3]], [[0, 0]]])
def test_degenerate_surveys_still_give_a_proper_prior(counts):
    prior = fit_prior(np.array(counts), np.ones((1, len(counts))))
    assert np.all(prior > 0)
    assert prior.sum() <= MOST_WEIGHT + 1e-9


@pytest.mark.parametrize(("a", "b"), [(5.5, 3.5), (1.2, 14), (300, 100), (0.02, 3), (4, 0.02)])
def test_levels_keep_the_posteriors_mean_and_spread(a, b):
    (levels,) = rate_levels(np.array([a], float), np.array([b], float))
    assert levels.mean() == pytest.approx(stats.beta.mean(a, b), abs=1e-9)
    assert levels.std() == pytest.approx(stats.beta.std(a, b), abs=0.002)


def test_rates_are_shrunk_toward_the_prior():
    ratings = human_ratings()
    raw, shrunk = (
        ratings.sanctions[0] / ratings.raters[0],
        calibrate(ratings, Framing.WOULD).mean_rates,
    )
    assert np.all(shrunk.std(axis=0) < raw.std(axis=0))
    assert np.all((shrunk > 0) & (shrunk < 1))


def test_the_papers_human_figures():
    mind = HumanMind()
    scenarios = mind.ratings.scenarios
    assert len(scenarios) == 442
    strangers = mind.table(scenarios, Framing.WOULD).chances[:, :, 2].mean(axis=(0, 1))
    assert strangers[0] == pytest.approx(0.60, abs=0.01)
    violator = mind.emotions(scenarios)[0, 0, 0]
    assert violator[0] / violator.sum() == pytest.approx(0.195, abs=0.001)


def test_the_modal_control_takes_the_likeliest_human_action():
    scenarios = human_ratings().scenarios
    human, modal = (m.table(scenarios, Framing.WOULD) for m in (HumanMind(), ModalMind()))
    assert set(np.unique(modal.chances)) == {0, 1}
    assert np.array_equal((modal.chances * human.chances).sum(axis=-1), human.chances.max(axis=-1))
    assert modal.sanction_rates is None
