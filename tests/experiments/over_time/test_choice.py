import numpy as np
import pytest

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Mind
from normcascade.experiments import load_result, policies
from normcascade.experiments.analyses.policies_choice import choice_table
from normcascade.experiments.analyses.policies_effects import beaten_by
from normcascade.experiments.analyses.policies_measured import Measured
from normcascade.experiments.report.policies_text import finding
from normcascade.experiments.stats.jackknife import Sample

from .test_cost import Always

STUDY = {
    "setting": "workplace",
    "policies": "mediation,bystander_training",
    "steps": 100,
    "replicates": 4,
    "choice.points": 6,
}


class Twin(Mind):
    def table(self, scenarios, framing):
        return HumanMind().table(scenarios, framing)


class Asked(Mind):
    def decide(self, situation):
        return "stay_away"


@pytest.fixture(scope="module")
def result():
    return policies(**STUDY, minds=[Twin, Always("physical_confrontation"), "llama-4-scout"])


def test_the_least_worst_regret_beats_the_best_mean():
    costs = np.array([[10, 5, 7], [20, 10, 14], [10, 5, 7], [10, 14, 9]], float)
    table = choice_table(costs, ["none", "bold", "safe"], ["a", "a", "b", "b"], 0)
    assert table["policy"].tolist() == ["safe", "bold", "none"]
    assert table["worst_regret"].tolist() == pytest.approx([0.2, 0.5, 0.5])
    assert table["mean_regret"].tolist() == pytest.approx([0.15, 0.125, 0.4])
    assert table["worst_in"].tolist() == ["a", "b", "a"]
    assert table["best"].tolist() == [0.25, 0.75, 0]
    assert table["worse_than_none"].tolist() == [0, 0.25, 0]
    assert table["chosen"][1] == pytest.approx(0.75**4, abs=0.04)  # if the last point is not drawn


def test_a_policy_is_beaten_only_if_it_is_no_better_on_any_count():
    counts = np.array([[5, 5], [3, 5], [6, 1], [3, 5], [7, 2]], float)
    values = np.tile(np.column_stack([counts, counts.sum(axis=1)]), (4, 1, 1, 1))
    names = ["none", "a", "b", "like a", "c"]
    measured = Measured(Sample(values), ["human"], names, ["harm", "neglect", "cost"], [])
    assert beaten_by(measured, [("harm", 1), ("neglect", 1)]) == ["a", "", "", "", "b"]


def test_the_headline_names_the_policy_with_the_least_worst_regret(result):
    costs = result.regrets.pivot(index="point", columns="policy", values="cost")
    costs = costs.drop(columns="nobody_reacts")
    worst = costs.sub(costs.min(axis=1), axis=0).div(costs["none"], axis=0).max()
    assert finding(result)[0] == f"Recommended: {worst.idxmin()}."
    assert f"worst regret is {worst.min():.1%}" in finding(result)[1]


def test_the_points_vary_the_society_the_weights_and_the_policies_own_parameters(result):
    values = result.points.groupby("key")["value"]
    keys = "gossip.strong society.deterrence.effect weights.unanswered policy.mediation.success"
    assert (values.nunique()[keys.split()] == 6).all()
    assert 0.1 <= values.min()["policy.mediation.success"] < 0.25
    assert not any(key.startswith("policy.amnesty") for key in values.groups)


def test_mediation_hangs_on_a_friend_seeing_the_act(result):
    row = result.hinges.set_index(["key", "value"]).loc["witnesses.strong", 0]
    assert (row["favourite"], row["instead_of"]) == ("bystander_training", "mediation")
    assert row["gain_low"] > 0
    assert "witnesses.strong = 0" in " ".join(finding(result))


def test_trust_is_told_beside_the_controls_and_the_correction(result):
    trust = result.trust.set_index("mind")
    assert {"human-cloned", "human-modal", "corrected:llama-4-scout"} <= set(trust.index)
    assert trust.loc["Twin", "verdict"] == "nowhere"
    assert "Twin" in next(s for s in " ".join(finding(result)).split(". ") if "policy nowhere" in s)


def test_a_mind_that_is_blind_to_a_harm_picks_worse_throughout():
    # Nobody is idle under this mind, so it sees no harm in making the idle strike.
    rules = [
        {"actions": "do_nothing", "by": "physical_confrontation"},
        {"actions": "physical_confrontation", "by": "stay_away", "chance": 0.2},
    ]
    keys = STUDY | {"policies": "harsh", "policy.own.harsh.replace": rules, "report": False}
    trust = policies(**keys, minds=Always("physical_confrontation")).trust.iloc[-1]
    assert (trust["verdict"], trust["wrong_pick"]) == ("throughout", "harsh")


def test_a_choice_across_settings_comes_back_from_its_folder_whatever_the_workers(tmp_path):
    keys = STUDY | {"steps": 20, "choice": {"points": 1, "settings": "all"}, "minds": "human"}
    del keys["choice.points"]
    result = policies(**keys, workers=3)
    assert result.regrets["setting"].unique().tolist() == ["workplace", "village", "online"]
    saved = load_result(result.save(tmp_path / "out"))
    assert saved._page().html() == result._page().html()
    assert policies(**keys, workers=1).regrets.equals(result.regrets)


def test_a_mind_that_must_be_asked_is_spared_the_ranges():
    keys = STUDY | {"steps": 5, "choice.points": 1, "report": False}
    result = policies(**keys, minds=Asked)
    assert "Asked" not in set(result.trust["mind"])
    assert any("Not tried over the ranges" in note for note in result.notes)
    asked = policies(**keys | {"choice.settings": "village"}, baseline=Asked, minds="gpt-5.2")
    assert any("No policy is recommended" in note for note in asked.notes)
