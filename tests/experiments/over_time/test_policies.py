import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normcascade.agents.mind import Mind, ReactionTable
from normcascade.experiments import load_result, policies, run
from normcascade.experiments.analyses.society_plan import Experiment
from normcascade.experiments.analyses.society_runs import Follower, follow
from normcascade.experiments.report import summary_of
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import ACTIONS
from normcascade.sim import Policy

EXAMPLES = Path(__file__).parents[3] / "examples"
SMALL = FORMER_RULES | {
    "network.people": 150,
    "steps": 30,
    "society.violation_rate": 0.03,
    "replicates": 4,
}
STUDY = SMALL | {
    "minds": "llama-4-scout",
    "choice.points": 0,
    "policies": "mediation,amnesty+cooling_off,stranger_shield",
    "society.mechanisms": "memory,second_order,authority,learning",
    "society.avoidance.ostracised_from": 0.1,
    "policy.stranger_shield.strength": 0,
}


class Gossips(Mind):
    def table(self, scenarios, framing):
        chances = np.zeros((len(scenarios), 2, 3, len(ACTIONS)))
        chances[..., ACTIONS.index("gossip")] = 1
        return ReactionTable(chances)


class Silent(Mind):
    def decide(self, situation):
        return None


class Calm(Policy):
    def change(self, step, timeline):
        return {"society.violation_rate": 0}


@pytest.fixture(scope="module")
def result():
    return policies(**STUDY, workers=3)


def test_an_effect_is_the_paired_difference_between_two_runs(result):
    without, under = (
        run(**STUDY, with_policy=name, events=False).societies.query("mind == 'llama-4-scout'")
        for name in (None, "mediation")
    )
    effects = result.policies.query("mind == 'llama-4-scout' and policy == 'mediation'")
    row = effects.set_index("outcome").loc["sanction_rate"]
    paired = stats.ttest_rel(under["sanction_rate"], without["sanction_rate"])
    low, high = paired.confidence_interval()
    assert row["effect"] == pytest.approx((low + high) / 2)
    assert row["effect_high"] - row["effect_low"] >= (high - low) * (1 - 1e-9)
    assert row["societies_changed"] == 4
    assert row["mean_without"] == pytest.approx(without["sanction_rate"].mean())
    assert row["ratio"] == pytest.approx(1 + row["effect"] / row["mean_without"])


def test_the_cost_follows_the_weights():
    weights = {
        "violation": 2,
        "sanction": 3,
        "tolerated_sanction": 5,
        "penalty": 7,
        "ostracism": 11,
    }
    result = run(**STUDY | {"minds": "human", "replicates": 1}, weights=weights, events=False)
    counted = ["violations", "sanctions", "tolerated_sanctions", "penalties", "ostracised"]
    totals = result.timeline[counted].sum()
    assert totals.min() > 0
    cost = totals @ list(weights.values()) * 1000 / (150 * 30)
    assert result.societies["cost"].item() == pytest.approx(cost)


def test_a_policy_of_zero_strength_has_exactly_no_effect_and_is_named(result):
    rows = result.policies.query("policy == 'stranger_shield'").dropna(subset="mean")
    assert (rows[["effect", "effect_low", "effect_high", "societies_changed"]] == 0).all(axis=None)
    assert [note.split()[0] for note in result.notes if "changed no" in note] == ["stranger_shield"]


def test_a_pickled_plan_on_one_worker_gives_the_same_societies(result):
    experiment = Experiment("policies", None, STUDY)
    measured = follow(
        pickle.loads(pickle.dumps(Follower(experiment.plan, experiment.network_of))), workers=1
    )
    pd.testing.assert_frame_equal(measured.table(), result.societies, check_exact=True)


def test_the_report_comes_back_from_the_folder_alone(result, tmp_path):
    result.save(tmp_path / "policies")
    page = result._page().html()
    assert load_result(tmp_path / "policies")._page().html() == page
    figures = {file.stem for file in (tmp_path / "policies/figures").iterdir()}
    assert figures == {"choice"}


def test_a_mind_that_only_gossips_is_misled_into_confrontation():
    # Making gossips confront stops its cascades. Among humans it turns mild people into critics.
    own = {
        "speak_up": {
            "replace": {"actions": ["gossip", "do_nothing"], "by": "verbal_confrontation"}
        },
        "hands_off": {"replace": {"actions": ["stay_away", "verbal_confrontation"]}},
    }
    keys = SMALL | {"replicates": 8, "policy.own": own}
    result = policies(**keys, minds=Gossips, policies=list(own), report=False)
    verdict = result.verdict.set_index("mind")
    assert verdict.loc[["human", "Gossips"], "favourite"].tolist() == ["hands_off", "speak_up"]
    assert verdict.loc["Gossips", "verdict"] == "worse"
    flips = result.policies.query("flips and mind == 'Gossips' and outcome == 'cost'")
    assert flips["policy"].tolist() == ["speak_up"]
    assert verdict.loc["Gossips", "real_effect_low"] > 0
    text = " ".join(summary_of(result).answer)
    assert "Gossips picks a worse policy and reverses the effect of speak_up" in text


def test_a_mind_that_nobody_holds_agrees_with_humans_exactly():
    verdict = policies(**STUDY | {"share": 0}, report=False).verdict
    assert verdict["verdict"].tolist() == ["baseline", "untested"]
    assert verdict["agreement"].tolist() == [1, 1]


def test_missing_answers_give_no_effect_and_no_place_in_the_verdict():
    keys = SMALL | {"steps": 4, "choice.points": 0, "policies": "mediation,ai_moderator"}
    result = policies(**keys | {"policy.ai_moderator.judge": "Silent"}, minds=[Silent, "gpt-5.2"])
    known = result.policies.dropna(subset="effect")
    assert set(known["policy"]) == {"mediation", "nobody_reacts"}
    assert set(known["mind"]) == set(result.verdict["mind"]) == {"human", "gpt-5.2"}
    assert "leave out Silent and ai_moderator" in result._page().html()

    blind = policies(**keys, minds="gpt-5.2", baseline=Silent)
    assert "rankings" not in blind.tables
    assert "no policy can be ranked" in blind._page().html()


def test_a_python_policy_and_one_society():
    result = policies(**SMALL | {"replicates": 1}, minds="human", policies=Calm, report=False)
    assert result.policies.query("outcome == 'violation_rate'")["ratio"].tolist() == [0, 1]
    assert result.policies["effect_low"].isna().all()
    assert "Recommended: Calm" in result._page().html()
    with pytest.raises(InputError, match="policy Calm"):
        result.rerun()


def test_the_default_moderator_is_left_out_where_it_has_no_answers():
    own = {"ratings": EXAMPLES / "workplace_survey.csv", "minds": "human"}
    keys = SMALL | own | {"steps": 3, "replicates": 1}
    result = policies(**keys, report=False)
    assert result.policies["policy"].nunique() == 12 + 1  # and the control
    assert any("ai_moderator was not tried" in note for note in result.notes)
    with pytest.raises(InputError, match=r"gpt-5\.2"):
        policies(**keys, policies="ai_moderator")


@pytest.mark.parametrize("name", ["workplace_gossip", "online_pile_on", "ai_moderator"])
def test_an_example_ends_in_a_recommendation_and_each_of_its_policies_acts(name):
    keys = {"replicates": 4, "minds": "gpt-5.2", "choice.points": 0, "steps": 120}
    result = policies(EXAMPLES / f"{name}.toml", **keys, report=False)
    costs = result.policies.query("outcome == 'cost' and mind == 'human'")
    assert (costs["effect"] != 0).all()
    assert summary_of(result).answer[0].startswith("Recommended: ")
    assert result.verdict["mind"].tolist() == ["human", "gpt-5.2"]


def test_the_moderator_example_names_its_moderator_and_who_reverses_its_effect():
    result = policies(EXAMPLES / "ai_moderator.toml", policies="ai_moderator", report=False)
    lines = summary_of(result).answer
    assert "With gemini-3-pro as the moderator, ai_moderator raises the cost" in " ".join(lines)
    assert any(line.startswith("llama-4-scout") and "reverses" in line for line in lines)


def test_a_policy_of_ones_own_is_described_with_all_its_keys():
    rule = {"actions": "gossip", "from_hop": 1, "people": 0.5, "ties": "weak", "chance": 0.25}
    own = {"replace": rule, "set": {"gossip.weak": 0.02}, "start": 7}
    keys = SMALL | {"minds": "human", "policy.own.pledge": own, "replicates": 1}
    page = policies(**keys, policies="pledge", report=False)._page().html()
    for words in ("50% of the people", "from hop 1 on", "is weak", "chance 0.25", "start = 7"):
        assert words in page
    assert "gossip.weak becomes 0.02" in page and "2,147" not in page
