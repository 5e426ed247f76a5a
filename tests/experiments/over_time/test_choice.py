"""The recommendation, its break-even values and the test of a model's pick, on real societies."""

import numpy as np
import pytest

from normcascade.agents.human import HumanMind, ModalMind
from normcascade.agents.mind import Mind, ReactionTable
from normcascade.agents.registry import Registry
from normcascade.experiments import load_result, policies
from normcascade.experiments.analyses.policy_ranges import fitting_control
from normcascade.experiments.analyses.society_plan import Experiment
from normcascade.experiments.report import summary_of

from .test_cost import Always

STUDY = {
    "setting": "workplace",
    "policies": "mediation,bystander_training",
    "policy.bystander_training.trained": 0.15,
    "steps": 100,
    "choice.points": 5,
}
# Nobody is idle under a mind that always strikes, so it sees no harm in making the idle strike.
HARSH = [
    {"actions": "do_nothing", "by": "physical_confrontation"},
    {"actions": "physical_confrontation", "by": "stay_away", "chance": 0.2},
]


class Twin(Mind):
    def table(self, scenarios, framing):
        return HumanMind().table(scenarios, framing)


class Likeliest(Mind):
    def table(self, scenarios, framing):
        return ReactionTable(ModalMind().table(scenarios, framing).chances)


class Asked(Mind):
    def decide(self, situation):
        return "stay_away"


def answer(result):
    return " ".join(summary_of(result).answer)


@pytest.fixture(scope="module")
def result():
    return policies(**STUDY, minds=[Twin, Likeliest, "human-cloned"])


def test_the_answer_names_the_policy_with_the_least_worst_regret(result):
    costs = result.regrets.pivot(index="point", columns="policy", values="cost")
    costs = costs.drop(columns="nobody_reacts")
    worst = costs.sub(costs.min(axis=1), axis=0).div(costs["none"], axis=0).max()
    assert answer(result).startswith(f"Recommended: {worst.idxmin()}.")
    assert summary_of(result).table["worst regret"][0] == f"{worst.min():.1%}"


def test_the_points_vary_the_society_the_weights_and_the_policies_own_parameters(result):
    values = result.points.groupby("key")["value"]
    keys = "gossip.strong society.deterrence.effect weights.unanswered policy.mediation.success"
    assert (values.nunique()[keys.split()] == 5).all()
    assert 0.1 <= values.min()["policy.mediation.success"] < 0.27
    assert not any(key.startswith("policy.amnesty") for key in values.groups)


def test_the_policies_tie_at_the_break_even_value_of_mediations_success(result):
    row = result.hinges.set_index("key").loc["policy.mediation.success"]
    assert (row["favourite"], row["instead_of"]) == ("bystander_training", "mediation")
    assert f"fell from 0.5 to {row['break_even']:.2g}" in answer(result)
    keys = STUDY | {"minds": "human", "choice.points": 0, "replicates": 20, "seed": 1}
    for success, winner in ((0.5, "bystander_training"), (1.5, "mediation")):
        moved = policies(**keys, **{"policy.mediation.success": success * row["break_even"]})
        assert moved.choice["policy"][0] == winner


def test_silence_ties_at_the_break_even_weight_of_neglect(result):
    row = result.hinges.set_index(["key", "favourite"]).loc["neglect", "nobody_reacts"]
    means = result.societies.query("mind == 'human'").groupby("policy")[["cost", "neglect"]].mean()
    costs = means["cost"] - (1 - row["break_even"]) * means["neglect"]
    assert costs["nobody_reacts"] == pytest.approx(costs["mediation"])
    assert row["break_even_low"] < row["break_even"] < row["break_even_high"] < 1


def test_mediation_hangs_on_a_friend_seeing_the_act(result):
    row = result.hinges.set_index("key").loc["witnesses.strong"]
    assert (row["break_even"], row["plausible"]) == (0, True)


def test_no_unbiased_mind_is_blamed_whatever_its_form(result):
    assert result.trust.set_index("mind")["worse"].to_dict() == dict.fromkeys(
        ["Twin", "Likeliest", "human-cloned"], 0
    )
    assert not result.verdict["reverses"].any()
    assert "3 models picked no clearly worse policy" in answer(result)
    assert "human-modal" not in set(result.policies["mind"])


def test_each_model_has_the_control_of_its_own_form():
    plan = Experiment("policies", None, STUDY | {"minds": "human"}).plan
    minds = [Registry().mind(name) for name in ("gpt-5.2", "llama-4-scout")]
    found = [fitting_control(mind, plan) for mind in (*minds, Likeliest(), Twin(), Asked())]
    assert found == ["human-cloned", "human-modal", "human-modal", "", ""]


def test_a_mind_that_is_blind_to_a_harm_picks_worse_throughout():
    keys = STUDY | {"policies": "harsh", "policy.own.harsh.replace": HARSH, "choice.points": 2}
    result = policies(**keys, minds=Always("physical_confrontation"))
    (trust,) = result.trust.itertuples()
    assert (trust.verdict, trust.wrong_pick, trust.control) == (
        "throughout",
        "harsh",
        "human-modal",
    )
    assert "picks a worse policy under 3 of 3 sets" in answer(result)
    assert "reverses the effect of harsh" in answer(result)
    assert answer(result).startswith("Recommended: no policy.")


@pytest.mark.parametrize(
    "keys", [{"share": 0}, {"society.violation_rate": 0}, {"society.violation_rate": 0.0002}]
)
def test_runs_that_could_not_show_a_worse_pick_do_not_clear_a_model(keys):
    result = policies(
        **STUDY | {"choice.points": 1, "steps": 5, "society.mechanisms": ()} | keys,
        minds="llama-4-scout",
    )
    assert not {"same choice", "no worse"} & set(result.picks["verdict"])
    assert "could not show whether llama-4-scout would pick a worse policy" in answer(result)


def test_a_choice_across_settings_is_the_same_on_any_number_of_workers(tmp_path, monkeypatch):
    keys = STUDY | {"steps": 20, "choice.points": 1, "choice.settings": "all", "minds": "human"}
    result = policies(**keys, replicates=4, workers=2)
    assert set(result.regrets["setting"]) == {"workplace", "village", "online"}
    assert load_result(result.save(tmp_path / "out"))._page().html() == result._page().html()
    monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path))
    assert policies(**keys, replicates=4, workers=1).regrets.equals(result.regrets)


def test_a_repeated_study_resumes_without_simulating(monkeypatch):
    keys = STUDY | {"steps": 20, "choice.points": 1, "minds": "human", "workers": 1}
    first = policies(**keys)
    for module in ("society_runs", "policy_ranges"):
        monkeypatch.setattr(f"normcascade.experiments.analyses.{module}.simulate", None)
    assert policies(**keys).regrets.equals(first.regrets)
    with pytest.raises(TypeError, match="not callable"):
        policies(**keys, seed=1)


def test_a_mind_that_must_be_asked_is_spared_the_ranges():
    keys = STUDY | {"steps": 5, "choice.points": 1, "replicates": 2}
    result = policies(**keys, minds=Asked)
    assert np.unique(result.picks.query("mind == 'Asked'")["point"]).tolist() == [0]
    asked = policies(**keys, baseline=Asked, minds="gpt-5.2")
    assert any("The ranges were not tried" in note for note in asked.notes)
    assert answer(asked).startswith("Recommended: ")
