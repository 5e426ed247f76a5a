"""Equal minds and equal policies give equal results, however they were named or written."""

import pytest

from normcascade.agents.human import HumanMind
from normcascade.experiments import policies, run
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios import InputError
from normcascade.scenarios.answers import recorded_answers
from normcascade.sim import Policy

SMALL = FORMER_RULES | {"steps": 30, "replicates": 2, "network": {"people": 300}, "report": False}


@pytest.mark.parametrize("removal_step", [None, 20])
def test_a_human_minority_at_the_hubs_makes_nobody_harsher(removal_step):
    copy = HumanMind()
    copy.name = "copy"
    society = {"mechanisms": "learning", "violation_rate": 0.05, "removal_step": removal_step}
    keys = SMALL | {"network": {"kind": "scale_free", "people": 300}, "society": society}
    summary = run(minds=[copy], share=0.2, placement="hubs", events=False, **keys).summary
    harshness = summary.query("outcome == 'harshness'")
    assert harshness["mean"].nunique() == 1
    assert harshness["mean"].iloc[0] != 0


def test_the_baseline_takes_over_even_from_a_mind_of_the_same_name(tmp_path):
    files = [tmp_path / "mild.csv", tmp_path / "harsh.csv"]
    for file, model in zip(files, ("gpt-5.2", "gemma-3-12b"), strict=True):
        recorded_answers().query(f"model == '{model}'").assign(model="m").to_csv(file, index=False)
    keys = {"society": {"removal_step": 1}, "events": False}
    summary = run(baseline=str(files[0]), minds=[files[1]], **keys, **SMALL).summary
    assert summary.query("outcome == 'sanction_rate'")["ratio"].tolist() == [1, 1]


def effects(tried, own, **keys):
    table = policies(minds="human", policies=tried, policy={"own": own}, **SMALL, **keys).policies
    return table.query("mind == 'human' and outcome == 'sanction_rate'").set_index("policy")


def test_two_rules_of_one_kind_add_up():
    sanctions = [
        "stay_away",
        "gossip",
        "verbal_confrontation",
        "physical_confrontation",
        "inform_authority",
    ]
    half = {"replace": {"actions": sanctions, "chance": 0.5}}
    rules = {"gossip": {"credence": 0}, "society": {"violation_rate": 0.2}}
    ratios = effects("a,a+b", {"a": half, "b": half}, **rules)["ratio"]
    assert ratios.tolist() == pytest.approx([0.5, 0.25, 0], abs=0.02)


@pytest.mark.parametrize("mechanism", ["conformity", "bystander"])
def test_a_policy_is_the_same_in_python_and_in_toml(mechanism):
    class Hush(Policy):
        def react(self, situation, action):
            return "do_nothing" if action == "verbal_confrontation" else action

    own = {"hush": {"replace": {"actions": "verbal_confrontation"}}}
    means = effects(["hush", Hush], own, society={"mechanisms": mechanism})["mean"]
    assert means["hush"] == means["Hush"]


def test_a_policy_with_a_misspelt_method_is_refused():
    class Typo(Policy):
        def chnage(self, step, timeline):
            return {"gossip.weak": 0}

    with pytest.raises(InputError, match="Did you mean 'change'"):
        effects([Typo], {})
