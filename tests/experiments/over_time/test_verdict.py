import numpy as np
import pytest

from normcascade.experiments.analyses.policies_verdict import (
    agreement,
    excess_regret,
    ranking_table,
    sign_flips,
    verdict_table,
)
from normcascade.experiments.stats.jackknife import Sample, estimate_mean

POLICIES = ["none", "a", "b", "c"]


def noisy(truth, noise=0.01, societies=12, seed=0):
    """Costs around `truth`, [mind, policy], with luck that all of a society's worlds share."""
    rng = np.random.default_rng(seed)
    luck = rng.normal(100, 50, (societies, 1, 1))
    return Sample(truth + luck + rng.normal(0, noise, (societies, *np.shape(truth))))


def test_regret_is_the_human_cost_of_the_minds_favourite():
    truth = {"human": [5, 2, 3, 9], "harsh": [5, 9, 7, 1], "scaled": [50, 20, 30, 90]}
    table = verdict_table(noisy(list(truth.values())), list(truth), POLICIES)
    assert table["favourite"].tolist() == ["a", "c", "a"]
    assert table["verdict"].tolist() == ["floor", "worse", "same choice"]
    assert table["regret"].tolist() == pytest.approx([0, 7, 0], abs=0.02)
    assert table["real_effect"].tolist() == pytest.approx([-3, 4, -3], abs=0.02)
    assert table["agreement"].tolist() == table["held_out_agreement"].tolist() == [1, -1, 1]
    assert table["reversed_pairs"].tolist() == [0, 6, 0]
    assert table["close_rivals"].tolist() == [0, 0, 0]


def test_another_favourite_that_is_as_good_is_no_difference():
    costs = noisy([[5, 2, 2, 9], [5, 3, 1, 9]])
    costs.values[:6, 0, 1] -= 1
    table = verdict_table(costs, ["human", "model"], POLICIES)
    assert table["favourite"].tolist() == ["a", "b"]
    assert table["verdict"][1] == "no difference"


def test_favourites_never_see_the_societies_that_judge_them():
    costs = noisy([[5, 2, 3, 9], [5, 3, 2, 9]])
    costs.values[6:, :, 2] -= 100
    table = verdict_table(costs, ["human", "model"], POLICIES)
    assert table["favourite"].tolist() == ["a", "b"]
    assert table["regret"].tolist() == pytest.approx([99, 0], abs=0.02)
    assert table["excess_regret"].tolist() == pytest.approx([0, -99], abs=0.02)
    assert table["verdict"][1] == "better"


def test_among_useless_policies_the_floor_is_above_zero_and_the_excess_is_not():
    studies = [noisy(np.zeros((2, 4)), noise=1, societies=8, seed=seed) for seed in range(1500)]
    excesses = [excess_regret(costs)[1] for costs in studies]
    assert np.mean([excess.value[1] for excess in excesses]) == pytest.approx(0, abs=0.05)
    # The favourites differ three times in four, and then one interval in twenty misses.
    alarms = np.mean([excess.sign[1] != 0 for excess in excesses])
    assert alarms == pytest.approx(0.75 * 0.05, abs=0.015)
    floors = [verdict_table(c, ["human", "model"], POLICIES)["regret"][0] for c in studies[:150]]
    assert np.mean(floors) == pytest.approx(1.029 / 2, abs=0.1)  # the best of four normal means


def test_a_policy_that_changes_nothing_never_beats_no_policy():
    costs = noisy([[1, 1, 4, 5]] * 2)
    costs.values[..., 1] = costs.values[..., 0]
    table = verdict_table(costs, ["human", "model"], POLICIES)
    assert table["favourite"].tolist() == ["none", "none"]
    assert ranking_table(costs, ["human", "model"], POLICIES)["rank"].tolist() == [1, 1, 3, 4] * 2


def test_ranks_span_the_policies_that_cannot_be_told_apart():
    table = ranking_table(noisy([[5, 2, 2, 9]]), ["human"], POLICIES)
    assert table["rank_low"].tolist() == [3, 1, 1, 4]
    assert table["rank_high"].tolist() == [3, 2, 2, 4]
    assert table["effect"].tolist() == pytest.approx([0, -3, -3, 4], abs=0.02)


def test_agreement_is_kendalls_tau_b():
    means = np.array([[1.0, 2, 3, 4], [1, 2, 4, 3], [1, 1, 2, 3], [4, 3, 2, 1]])
    assert agreement(means, means[0]) == pytest.approx([1, 4 / 6, 5 / 30**0.5, -1])


def test_a_sign_flips_only_if_both_effects_are_clear():
    effects = np.array([[-1, -1, -0.001, 1], [1, 0.001, 1, 2]]) + np.array([[[0.01]], [[-0.01]]])
    assert sign_flips(estimate_mean(effects)).tolist() == [[False] * 4, [True, False, False, False]]
