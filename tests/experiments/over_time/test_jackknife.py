import numpy as np
import pytest
from scipy import stats

from normcascade.experiments.stats.estimate import estimate_mean, estimate_ratio, resampled_means

STUDIES = 4000


def test_the_interval_of_a_mean_is_students():
    values = np.array([3.0, 1, 4, 1, 5, 9])
    mean = estimate_mean(values)
    assert mean.value == pytest.approx(values.mean())
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


@pytest.mark.parametrize("societies", [2, 4, 10])
def test_few_societies_still_cover_95_percent(societies):
    rng = np.random.default_rng(societies)
    mean = estimate_mean(rng.normal(2, 3, (societies, STUDIES)))
    assert np.mean((mean.low < 2) & (mean.high > 2)) == pytest.approx(0.95, abs=0.012)

    shared_luck = rng.gamma(20, 1 / 20, (societies, STUDIES))
    top, bottom = (resampled_means(rng.poisson(rate * shared_luck) * 1.0) for rate in (300, 100))
    ratio = estimate_ratio(top, bottom)
    assert np.mean((ratio.low < 3) & (ratio.high > 3)) == pytest.approx(0.95, abs=0.012)


def test_one_society_has_a_value_and_no_interval():
    mean = estimate_mean(np.array([7.0]))
    assert (mean.value, mean.sign) == (7, 0)
    assert np.isnan([mean.low, mean.high]).all()


def test_equal_worlds_have_a_ratio_of_exactly_one():
    means = resampled_means(np.array([0.1, 0.7, 0.3]))
    assert estimate_ratio(means, means) == (1, 1, 1)


def test_a_ratio_that_hangs_on_one_society_has_no_interval():
    ratio = estimate_ratio(*(resampled_means(np.array(v)) for v in ([2.0, 2, 2], [0.0, 0, 3])))
    assert ratio.value == 2
    assert np.isnan([ratio.low, ratio.high]).all()
