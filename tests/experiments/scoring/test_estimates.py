import numpy as np
import pytest
from scipy import stats

from normcascade.experiments.survey.measures import ScoreBootstrap, chi_square, spearman


def test_a_weighted_spearman_is_that_of_the_resample():
    first, second = np.random.default_rng(0).integers(0, 5, (2, 40, 1)).astype(float)
    first[3] = np.nan
    bootstrap = ScoreBootstrap(40, seed=0)
    found = spearman(first, second, bootstrap)
    for resample in range(5):
        drawn = np.repeat(np.arange(40), bootstrap.weights[resample].astype(int))
        expected = stats.spearmanr(first[drawn, 0], second[drawn, 0], nan_policy="omit")
        assert found[resample, 0] == pytest.approx(expected.statistic)


def test_the_p_value_holds_its_level_where_the_textbook_one_does_not():
    """400 surveys in which a model draws from the human distribution, but repeats itself."""
    rng, scenarios, chances = np.random.default_rng(0), 100, [0.5, 0.3, 0.2]
    model = rng.multinomial(1, chances, (scenarios, 400)).astype(float)
    people = rng.multinomial(6, chances, (scenarios, 400)) / 6
    bootstrap = ScoreBootstrap(scenarios, seed=0)
    test = chi_square(
        bootstrap.mean(model),
        np.full(400, 2 * scenarios),
        bootstrap.mean(people),
        np.full(400, 6 * scenarios),
    )
    assert 0.02 < (test["p_value"] < 0.05).mean() < 0.09
    assert (stats.chi2.sf(test["chi_square"], df=2) < 0.05).mean() > 0.12


def test_totals_are_resampled_with_their_binomial_error():
    shares = ScoreBootstrap(50, seed=0).shares(np.array([[300.0, 700.0]]))
    assert shares[0, 0, 0] == 0.3
    assert shares[1:, 0, 0].std() == pytest.approx(np.sqrt(0.3 * 0.7 / 1000), rel=0.1)
