"""The objective, on cases small enough to add up by hand, and in the three settings."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Mind, ReactionTable
from normcascade.experiments import load_result, policies, run, sweep
from normcascade.experiments.report import summary_of
from normcascade.experiments.study.setting import SETTINGS
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.scenario_sets import load_scenarios
from normcascade.scenarios.vocabulary import ACTIONS, SANCTIONS
from normcascade.sim import Outcome, Policy

SMALL = FORMER_RULES | {
    "network.people": 100,
    "steps": 20,
    "society.violation_rate": 0.05,
    "minds": "human",
}
ONE_WEIGHT = dict.fromkeys(["violation", "sanction", "tolerated_sanction", "penalty"], 0)
OUTCOME_FILE = """
from normcascade.sim import Outcome

class Reports(Outcome):
    weight = 2

    def count(self, history):
        return history.timeline["reports"].sum()
"""


class Always(Mind):
    def __init__(self, action):
        self.name, self.chances = f"always {action}", np.equal(ACTIONS, action) * 1.0

    def table(self, scenarios, framing):
        return ReactionTable(np.tile(self.chances, (len(scenarios), 2, 3, 1)))


class WorstHit(Outcome):
    name, words, weight = "worst_hit", "<the most borne>", -0.5

    def count(self, history):
        return history.people["sanctions_received"].max()


@pytest.fixture
def one_act(tmp_path):
    """Three witnesses see one act. In 10 people and 100 steps, a rate is the count itself."""
    file = tmp_path / "acts.csv"
    file.write_text("scenario,text,severity\ntheft,He steals.,0.8\nslip,He burps.,0.1\n")

    def outcomes(action, scenario, weights=None, society=None, **keys):
        inject = {"violation_rate": 0, "inject": {"step": 1, "scenario": scenario}}
        result = run(
            **{
                key: own
                for key, own in FORMER_RULES.items()
                if key.startswith(("weights.", "society."))
            },
            network=nx.complete_graph(10),
            scenarios=str(file),
            minds=Always(action),
            steps=100,
            witnesses={"strong": 3, "weak": 3, "stranger": 0},
            gossip={"strong": 0, "weak": 0},
            society=inject | (society or {}),
            weights={"due": 5} | (weights or {}),
            events=False,
            report=False,
            **keys,
        )
        assert result.timeline["reach"].sum() == 3
        return result.societies.iloc[0]

    return outcomes


def test_a_punch_is_not_a_rumour(one_act):
    weights = ONE_WEIGHT | {"sanction": 1, "gossip": 0.5, "physical_confrontation": 10}
    assert one_act("gossip", "theft", weights)["cost"] == pytest.approx(1.5)
    assert one_act("physical_confrontation", "theft", weights)["cost"] == pytest.approx(30)


def test_a_theft_is_not_a_faux_pas(one_act):
    weights = ONE_WEIGHT | {"severity": 10, "excess": 1}
    theft, slip = (one_act("verbal_confrontation", act, weights) for act in ("theft", "slip"))
    assert (theft["offence"], theft["excess_rate"]) == pytest.approx((8, 0))
    assert (slip["offence"], slip["harm"]) == pytest.approx((1, 3 - 5 * 0.1))


@pytest.mark.parametrize(
    ("action", "act", "neglect"),
    [
        ("do_nothing", "theft", 7),
        ("do_nothing", "slip", 0),
        ("gossip", "theft", 7),
        ("stay_away", "theft", 0),
        ("praise", "theft", 7 + 3 * 0.8),
        ("support", "slip", 3 * 0.1 * 0.25),
    ],
)
def test_grave_acts_that_go_unanswered_or_are_cheered_count(one_act, action, act, neglect):
    weights = {"unanswered": 7, "cheering": 1, "support": 0.25}
    assert one_act(action, act, weights)["neglect"] == pytest.approx(neglect)


def test_an_incident_that_a_sanction_sets_off_is_no_violation():
    society = {"mechanisms": "retaliation", "retaliation": {"chance": 1, "cascade": 1}}
    keys = SMALL | {"steps": 3, "weights.grave_from": 0, "weights.severity": 1}
    result = run(**keys | {"minds": "gpt-5.2"}, society=society, report=False)
    severities = {key[1]: own for key, own in HumanMind().severities().items()}
    answers = ["stay_away", "verbal_confrontation", "physical_confrontation"]
    for mind, steps in result.timeline.groupby("mind"):
        events = result.events[result.events["mind"] == mind]
        acts = events[events["cause"] == "spontaneous"].groupby(["step", "incident"])
        unanswered = acts["action"].agg(lambda own: not own.isin(answers).any()).sum()
        assert steps["secondary_incidents"].sum() > 0
        assert steps["violations"].sum() == acts.ngroups
        assert steps["unanswered"].sum() == unanswered
        assert result.people.query("mind == @mind")["escapes"].sum() == unanswered
        severity = acts["scenario"].first().astype(str).map(severities).sum()
        assert steps["severity"].sum() == pytest.approx(severity)


def test_a_later_penalty_or_warning_answers_an_act(one_act):
    slow = {"mechanisms": "authority", "authority": {"capacity": 25}}
    assert one_act("inform_authority", "theft")["unanswered_rate"] == 1
    heard = one_act("inform_authority", "theft", society=slow)
    assert (heard["unanswered_rate"], heard["excess_rate"]) == pytest.approx((0, 5 * (1 - 0.8)))
    warned = one_act("inform_authority", "theft", society=slow, with_policy="graduated_sanctions")
    assert (warned["unanswered_rate"], warned["penalty_rate"]) == (0, 0)
    assert warned["harm"] == pytest.approx(0.1 * (3 + 1))


def test_a_policy_pays_its_upkeep_while_it_holds(one_act):
    class Costly(Policy):
        upkeep, start = 3, 51

        def change(self, step, timeline):
            return None

    amnesty = {"amnesty": {"upkeep": 8, "start": 11, "stop": 35, "strength": 0.5}}
    assert one_act("gossip", "slip", with_policy="amnesty", policy=amnesty)["upkeep"] == 1
    free, charged = (one_act("gossip", "slip", with_policy=own) for own in (None, Costly))
    assert charged["cost"] - free["cost"] == pytest.approx(1.5)


def test_severity_is_the_share_who_say_that_it_should_be_sanctioned():
    ratings = human_ratings()
    raw = (ratings.sanctions[1] / ratings.raters[1]).mean(axis=1)
    found = np.array(list(HumanMind().severities().values()))
    assert found.mean() == pytest.approx(raw.mean(), abs=0.01)
    assert np.corrcoef(found, raw)[0, 1] > 0.95  # shrunk toward the mean, tie by tie


def test_scenarios_without_a_severity_are_named():
    keys = SMALL | {"scenarios": "bundled", "minds": Always("gossip"), "report": False}
    notes = [run(**keys, weights={"unanswered": weight}).notes for weight in (0, 1)]
    has_none = any(scenario.severity is None for scenario in load_scenarios("bundled"))
    assert [any("`severity`" in note for note in own) for own in notes] == [False, has_none]


@pytest.mark.parametrize("setting", SETTINGS)
def test_silence_cheering_and_violence_each_cost_more_than_no_policy(setting):
    own = {
        "cheering": {"replace": {"actions": SANCTIONS, "by": "praise"}},
        "violence": {"replace": {"actions": "gossip", "by": "physical_confrontation"}},
    }
    keys = {"setting": setting, "minds": "human", "policy.own": own, "report": False}
    effects = policies(**keys, policies=list(own)).policies
    costs = effects.query("mind == 'human' and outcome == 'cost'").set_index("policy")
    assert costs.index.tolist() == [*own, "nobody_reacts"]
    assert (costs["effect_low"] > 0).all()


def test_where_silence_wins_there_is_still_a_recommendation_and_a_note():
    result = policies(**SMALL, policies="cooling_off", replicates=4, report=False)
    assert summary_of(result).answer[0].startswith("Recommended: cooling_off.")
    assert any("rewards silence" in note for note in result.notes)
    assert result.rankings["policy"].unique().tolist() == ["none", "cooling_off"]


def test_an_own_outcome_joins_the_tables_the_cost_and_the_report(tmp_path):
    keys = SMALL | {"policies": "cooling_off", "replicates": 4, "choice.points": 0}
    plain, result = policies(**keys), policies(**keys, outcomes=WorstHit)
    table = result.societies
    assert table["worst_hit"].max() > 0
    assert table["cost"].tolist() == pytest.approx(plain.societies.cost - table["worst_hit"] / 2)
    page = load_result(result.save(tmp_path / "out"))._page().html()
    assert "-0.5 × &lt;the most borne&gt;" in page


def test_an_outcome_in_a_file_serves_a_run_and_a_sweep(tmp_path):
    Path(tmp_path / "mine.py").write_text(OUTCOME_FILE)
    keys = SMALL | {"outcomes": f"{tmp_path}/mine.py:Reports", "replicates": 2, "report": False}
    result = run(**keys)
    reports = result.timeline.groupby("replicate")["reports"].sum()
    assert result.societies["Reports"].tolist() == reports.tolist()
    pd.testing.assert_frame_equal(result.rerun().summary, result.summary)
    swept = sweep(vary={"gossip.weak": [0.07]}, workers=1, **keys, **{"sweep.command": "run"})
    assert swept.sweep.query("outcome == 'Reports'")["mean"].item() == reports.mean()
