"""Each verdict on small tables: a planted effect that must earn it, and a placebo that must not."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments.analyses.policy_ranges import Switching
from normcascade.experiments.analyses.policy_verdicts import (
    Costs,
    break_even,
    choice_table,
    pick_rows,
    pick_verdict,
    ranking_agreement,
    ranking_table,
    reversed_effects,
    sign_flips,
    trust_table,
    weight_break_evens,
)
from normcascade.experiments.stats.estimate import Sample, estimate_mean
from normcascade.experiments.study.setting import Parameter

POLICIES = ["none", "a", "b", "c"]
PEOPLE, LIKES_B = [100, 80, 90, 120], [100, 90, 80, 120]


def noisy(truth, noise=0.01, societies=12, seed=0):
    """Costs around `truth`, [mind, policy], with a level that all of a society's worlds share."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(0, 10, (societies, 1, 1))
    return Sample(
        truth + shared - shared.mean() + rng.normal(0, noise, (societies, *np.shape(truth)))
    )


def table(people=PEOPLE, model=LIKES_B, control=PEOPLE, societies=12, **options):
    sample = noisy([people, model, control], societies=societies, **options)
    return Costs(sample, ["human", "model", "control"], POLICIES, societies // 2)


def verdict(costs):
    return pick_verdict(costs, "model", "control")


def wobble(size):
    return size * np.array([1, -1] * 3)


def test_a_worse_pick_has_its_regret_as_a_share_of_the_cost_with_no_policy():
    people, model = pick_rows(table(), {"model": "control"}, []).itertuples()
    assert (people.favourite, people.verdict) == ("a", "baseline")
    assert (model.favourite, model.verdict, model.control) == ("b", "worse", "control")
    assert (model.excess_regret_low, model.excess_regret_high) == pytest.approx(
        (0.1, 0.1), abs=1e-3
    )


def test_a_model_that_is_off_by_a_factor_makes_the_same_choice():
    assert verdict(table(model=np.multiply(PEOPLE, 3))) == "same choice"


def test_a_pick_is_never_confirmed_on_the_societies_that_chose_it():
    costs = table()
    costs.sample.values[6:, 0, 2] -= 10  # among people, `b` lost only where they chose
    assert verdict(costs) == "no worse"


def test_a_pick_never_sees_the_societies_that_judge_it():
    costs = table()
    costs.sample.values[6:, 1, 3] -= 1000
    assert costs.favourite("model") == "b"


def test_a_pick_that_the_model_no_longer_prefers_was_chance():
    costs = table()
    costs.sample.values[6:, 1, 2] += 11
    assert verdict(costs) == "unclear"


@pytest.mark.parametrize(
    ("loss", "noise", "found"),
    [(1, 0, "no worse"), (1.9, 1, "unclear"), (3, 0, "worse"), (3, 5, "unclear")],
)
def test_a_loss_must_be_clear_and_material(loss, noise, found):
    costs = table(people=[100, 80, 80 + loss, 120])
    costs.sample.values[6:, 0, 2] += wobble(noise)
    assert verdict(costs) == found


def test_the_raters_error_can_leave_a_loss_unclear():
    costs = table()
    groups = costs.sample.values[:6].copy()
    groups[:, 0, 2] += wobble(20)
    assert verdict(costs._replace(sample=Sample(costs.sample.values, groups))) == "unclear"


def test_a_model_is_blamed_only_beyond_its_control():
    assert verdict(table(control=LIKES_B)) == "like its control"
    assert pick_verdict(table(control=LIKES_B), "control", "control") == "like its control"
    unsure = table(control=[100, 80, 81, 120])
    unsure.sample.values[6:, 2, 2] += wobble(5)
    assert verdict(unsure) == "unclear"
    assert pick_verdict(unsure, "model") == "worse"


@pytest.mark.parametrize(
    "costs",
    [
        table(model=PEOPLE, societies=3),
        table([100, 99, 99.5, 100], PEOPLE),
        table([100, 99, 99.5, 100], LIKES_B),
        table(model=PEOPLE, noise=200, seed=2)._replace(choosing=10),
        Costs(Sample(np.zeros((12, 3, 4))), ["human", "model", "control"], POLICIES, 6),
    ],
)
def test_runs_that_could_not_show_a_worse_pick_claim_nothing(costs):
    assert verdict(costs) in ("untested", "unclear")


def test_a_mind_that_nobody_holds_is_untested():
    rows = pick_rows(table(model=PEOPLE), {"model": ""}, absent=["model"])
    assert rows["verdict"].tolist() == ["baseline", "untested"]


def test_an_unbiased_model_is_seldom_blamed():
    equal, close = [100, 90, 90, 90], [100, 90, 93, 93]
    for truth in (equal, close):
        found = [pick_verdict(table(truth, truth, noise=3, seed=n), "model") for n in range(400)]
        assert np.mean(np.equal(found, "worse")) <= 0.025


@pytest.mark.parametrize(
    ("verdicts", "summed", "undecided"),
    [
        (["worse"] * 10, "throughout", 0),
        (["worse"] * 9 + ["unclear"], "somewhere", 1),
        (["same choice", "like its control", "unclear"], "nowhere", 1),
        (["unclear", "untested", "same choice"], "unclear", 2),
        (["untested"] * 3, "untested", 3),
    ],
)
def test_throughout_means_at_every_point(verdicts, summed, undecided):
    picks = pd.DataFrame({"verdict": verdicts, "excess_regret": np.arange(len(verdicts))})
    (row,) = trust_table(picks.assign(mind="model", favourite="b", control="")).itertuples()
    assert (row.verdict, row.undecided, row.points) == (summed, undecided, len(verdicts))
    assert (row.worse, row.worst_loss) == (n := verdicts.count("worse"), max(n - 1, 0))


def test_an_effect_is_reversed_only_if_it_is_clear_and_beyond_the_control():
    backwards = [100, 110, 100, 90]
    assert reversed_effects(table(model=backwards), "model", "control") == ["a", "c"]
    partly = table(model=backwards, control=[100, 105, 90, 120])
    assert reversed_effects(partly, "model", "control") == ["c"]
    unsure = table(model=backwards)
    unsure.sample.values[:, 1, 1] += np.tile(wobble(40), 2)
    assert reversed_effects(unsure, "model") == ["c"]


def test_a_sign_flips_only_if_both_effects_are_clear():
    effects = np.array([[-1, -1, -0.001, 1], [1, 0.001, 1, 2]]) + np.array([[[0.01]], [[-0.01]]])
    assert sign_flips(estimate_mean(effects)).tolist() == [[False] * 4, [True, False, False, False]]


def test_ranks_span_the_policies_that_cannot_be_told_apart():
    ranks = ranking_table(noisy([[5, 2, 2, 9]]), ["human"], POLICIES)
    assert ranks["rank_low"].tolist() == [3, 1, 1, 4]
    assert ranks["rank_high"].tolist() == [3, 2, 2, 4]
    assert ranks["effect"].tolist() == pytest.approx([0, -3, -3, 4], abs=0.02)


def test_a_policy_is_beaten_only_if_it_is_no_better_on_any_part():
    harm, neglect = (np.tile(own, (4, 1, 1)) * 1.0 for own in ([5, 3, 6, 3, 7], [5, 5, 1, 5, 2]))
    names, parts = ["none", "a", "b", "like a", "c"], [Sample(harm), Sample(neglect)]
    ranks = ranking_table(Sample(harm + neglect), ["human"], names, parts)
    assert ranks["beaten_by"].tolist() == ["a", "", "", "", "b"]


def test_agreement_is_kendalls_tau_b():
    found = ranking_agreement(noisy([[1.0, 2, 3, 4], [1, 2, 4, 3], [1, 1, 2, 3], [4, 3, 2, 1]], 0))
    assert found["agreement"] == pytest.approx([1, 4 / 6, 5 / 30**0.5, -1])
    assert found["reversed_pairs"].tolist() == [0, 1, 0, 6]


def choice(by_point, names, noise=0.0, seed=0):
    """Six societies at each point."""
    costs = np.repeat(np.array(by_point, float), 6, axis=0)
    costs += np.random.default_rng(seed).normal(0, noise, costs.shape)
    rows = [("ab"[point // 2 % 2], point, n) for point in range(len(by_point)) for n in range(6)]
    index = pd.MultiIndex.from_tuples(rows, names=["setting", "point", "society"])
    return choice_table(pd.DataFrame(costs, index, names), 0)


def test_the_least_worst_regret_beats_the_best_mean():
    found = choice([[10, 5, 7], [20, 10, 14], [10, 5, 7], [10, 14, 9]], ["none", "bold", "safe"])
    assert found["policy"].tolist() == ["safe", "bold", "none"]
    assert found["worst_regret"].tolist() == pytest.approx([0.2, 0.5, 0.5])
    assert found["mean_regret"].tolist() == pytest.approx([0.15, 0.125, 0.4])
    assert found["worst_in"].tolist() == ["a", "b", "a"]
    assert found["best"].tolist() == [0.25, 0.75, 0]
    assert found["worse_than_none"].tolist() == [0, 0.25, 0]
    assert found["saving"].tolist() == pytest.approx([0.25, 0.275, 0])
    assert found["chosen"][1] == pytest.approx(0.75**4, abs=0.04)  # if the last point is not drawn


def test_useless_policies_are_seldom_recommended_and_a_useful_one_is(monkeypatch):
    monkeypatch.setattr("normcascade.experiments.analyses.policy_verdicts.RESAMPLES", 1)
    names = ["none", *"abcdefghijkl"]
    firsts = [choice([[10] * 13] * 3, names, 1, seed)["policy"][0] for seed in range(100)]
    assert np.mean(np.not_equal(firsts, "none")) <= 0.05
    assert choice([[10] * 12 + [7]] * 3, names, 1)["policy"][0] == "l"
    assert choice([[10] * 13], names)["policy"][0] == "none"


def test_a_break_even_lies_where_the_lead_crosses_zero():
    leads = np.add.outer(wobble(0.1), [3.0, 1, -3])
    found = break_even([0.5, 0.3, 0.1], leads)
    assert found.low < found.value == pytest.approx(0.25) and 0.25 < found.high < 0.26
    assert break_even([0.5, 0.1], leads[:, ::2]).value == pytest.approx(0.3)


@pytest.mark.parametrize("leads", [[3, 1], [3, -0.05], [-1, -3]])
def test_there_is_no_break_even_unless_a_lead_is_clearly_lost(leads):
    assert np.isnan(break_even([0.5, 0.1], np.add.outer(wobble(0.1), leads)).value)


def test_the_break_even_of_a_weight_is_exact():
    # The rivals: one with more neglect and less harm, one worse on both, and one that is level.
    neglect = np.add.outer(wobble(0.01), [4.0, 1, 4])
    harm = np.add.outer(wobble(0.01), [-1.0, 1, -4]) + np.outer(wobble(1), [0, 0, 1]) + [0, 0, 0.1]
    parts = {"neglect": Sample(neglect), "harm": Sample(harm)}
    parts["noise"] = Sample(np.outer(wobble(2) - 0.5, [1, 1, 1]))
    found = weight_break_evens(Sample(neglect + harm), parts)
    found = {(part, rival): multiple.value for part, rival, multiple in found}
    assert found == pytest.approx({("neglect", 0): 0.25, ("harm", 0): 4})


class Planted:
    """Stands in for societies. The rival costs `leads[society]` more than the leader."""

    minds = ("human",)
    plan = SimpleNamespace(study=SimpleNamespace(setting=""), policies={})

    def __init__(self, leads):
        self.costs = np.column_stack([np.zeros(14), leads + 0.01 * (-1) ** np.arange(14)])

    def run(self, mind, policies, societies):
        return self.costs[societies]


def switching(lead_at):
    ranges = SimpleNamespace(societies=lambda _, __, point: Planted(lead_at(point["key"])))
    search = Switching(ranges, Planted(lead_at(1.0)), "leader", ["rival"], ["rival"])
    return search((Parameter("key", 1.0, 0.45, 2.0), 0.0), 1)


def test_a_break_even_follows_a_lead_that_is_not_straight():
    *_, found, _, _, is_plausible = switching(lambda value: np.sqrt(value) - 0.6)
    assert 0.36 < found < 0.47 and is_plausible == (found >= 0.45)  # a straight line gives 0.6
    assert not switching(lambda value: value - 0.2)[-1]


def test_a_lead_that_is_lost_only_where_it_was_sought_gives_no_break_even():
    assert switching(lambda value: np.where(np.arange(14) < 6, value - 0.5, 0.5)) == ()
