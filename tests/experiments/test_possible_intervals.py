"""No interval reaches a value that its quantity cannot have, and all still cover."""

import numpy as np
import pytest
from scipy import stats

from normcascade.agents.recorded import quotient
from normcascade.experiments import compare
from normcascade.experiments.stats.estimate import estimate, estimate_mean
from normcascade.experiments.stats.resampling import over_networks
from normcascade.experiments.stats.sampling_error import resampled_sums, scenario_counts

SCENARIOS, STUDIES = 400, 1500


def resampled(values):
    return resampled_sums(scenario_counts(len(values), 0), values * 1.0) / len(values)


def assert_inside(value, low, high, least=0, most=np.inf):
    free = (least < value) & (value < most)
    assert free.any()
    assert ((least < low) & (low <= value) & (value <= high) & (high < most))[free].all()


@pytest.mark.parametrize("events", [1, 2, 3])
def test_a_few_events_have_poissons_exact_lower_limit(events):
    draws = resampled(np.arange(SCENARIOS) < events)
    exact = stats.chi2.ppf(0.025, 2 * events) / 2 / SCENARIOS
    assert estimate(draws)[1] == 0
    assert estimate(draws, 0, 1)[1] == pytest.approx(exact, rel=0.2)
    assert 1 - estimate(1 - draws, 0, 1)[2] == pytest.approx(exact, rel=0.2)


def test_ends_that_are_possible_do_not_move():
    draws = resampled(np.arange(SCENARIOS)[:, None] < [0, 1, 8, 200, SCENARIOS])
    (_, low, high), (_, own_low, own_high) = estimate(draws), estimate(draws, 0, 1)
    assert (own_low != low).tolist() == [False, True, False, False, False]
    assert (own_high == high).all()


@pytest.mark.parametrize(("top", "bottom"), [(0.3, 40), (1, 40), (3, 40), (40, 2), (2, 2), (1, 4)])
def test_a_moved_end_of_a_rare_ratio_misses_no_more_than_its_share(top, bottom):
    rng = np.random.default_rng(0)
    draws = [resampled(rng.poisson(n / SCENARIOS, (SCENARIOS, STUDIES))) for n in (top, bottom)]
    ratios, truth = quotient(*draws), top / bottom
    value, low, high = estimate(ratios, 0)
    assert_inside(value, low, high)
    plain_low, plain_high = np.sort(np.where(np.isnan(ratios), 1, ratios), axis=0)[[25, -26]]
    sized = (value > 0) & (value < np.inf)
    assert np.mean(sized & (plain_low == 0) & (low > truth)) <= 0.025
    assert np.mean(sized & np.isinf(plain_high) & (high < truth)) <= 0.025


@pytest.mark.parametrize("societies", [2, 4, 10])
@pytest.mark.parametrize("shape", [0.1, 1, 5])
def test_skewed_shares_of_few_societies_stay_inside_and_cover(societies, shape):
    shares = np.random.default_rng(0).beta(shape, 4 * shape, (societies, STUDIES))
    mean, plain = estimate_mean(shares, 0, 1), estimate_mean(shares)
    assert_inside(*mean, 0, 1)
    assert np.mean(mean.low > 0.2) <= 0.03
    assert np.mean(mean.high < 0.2) <= np.mean(plain.high < 0.2) + 0.005


@pytest.mark.parametrize("replicates", [2, 3])
def test_pooled_shares_stay_below_one_and_cover(replicates):
    shares = np.random.default_rng(0).beta(8, 2, (replicates, 1, STUDIES))
    value, low, high = estimate(over_networks(np.tile(shares, (1001, 1)), 0), 0, 1)
    assert_inside(value, low, high, 0, 1)
    assert np.mean((low <= 0.8) & (high >= 0.8)) >= 0.92


@pytest.mark.parametrize("units", [3, 8, 30])
def test_an_interval_keeps_its_level_with_few_units(units):
    values = np.random.default_rng(0).normal(0, 1, (units, STUDIES))
    _, low, high = estimate(resampled(values), units=units)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.035)


def test_small_saturated_studies_have_only_possible_intervals():
    keys = {"network.people": 30, "incidents": 60, "minds": "llama-4-scout,gpt-5.2", "pile_on": 2}
    result = compare(report=False, gossip={"credence": 1, "strong": 1, "weak": 1}, **keys)
    ceilings = {"harm": np.inf, "take_off": 1, "pile_on": 1}
    for table in (result.summary, result.breakdowns, result.factors):
        assert_inside(table["ratio"], table["ratio_low"], table["ratio_high"])
        if "mean" in table:
            most = table["outcome"].astype(str).map(ceilings).fillna(29)
            assert_inside(table["mean"], table["mean_low"], table["mean_high"], 0, most)
