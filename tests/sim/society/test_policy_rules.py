import networkx as nx
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from normcascade.scenarios.errors import InputError
from normcascade.sim.society import simulation
from normcascade.sim.society.policies import POLICIES
from normcascade.sim.society.policy_parts import idle_notes, judge_names, policy_parts
from normcascade.sim.society.settings import SocietyKeys
from normcascade.sim.society.submodel import Policy

OWN = {
    "set": {"gossip": {"weak": 0.5}, "witnesses.weak": 6, "society.deterrence.effect": 2},
    "replace": {"actions": "stay_away", "by": "support"},
}


@pytest.mark.parametrize("name", [*POLICIES, "mine"])
def test_a_policy_changes_nothing_at_zero_strength_or_before_its_start(run, town, name):
    def under(**parameters):
        policies = {"own": {name: OWN | parameters}} if name == "mine" else {name: parameters}
        return run(world, 30, name, policies, **society)

    world, society = town(), {"mechanisms": "all", "violation_rate": 0.2}
    society |= {"bystander": {"on": False}, "authority": {"capacity": 100}}
    without, idle, late = run(world, 30, **society), under(strength=0), under(start=11)
    assert_frame_equal(idle.events, without.events)
    assert_frame_equal(idle.timeline, without.timeline)
    assert_frame_equal(idle.people, without.people)
    assert idle.outcomes == without.outcomes
    assert_frame_equal(late.timeline[:10], without.timeline[:10])
    assert not late.timeline.equals(without.timeline)


@pytest.mark.parametrize("hops", [0, 1, 3])
def test_forwarding_limit(staged, fixed, hops):
    limit = {"forwarding_limit": {"hops": hops}}
    events = staged(fixed("gossip"), nx.path_graph(9), policy=list(limit), policies=limit).events
    assert events.action.tolist() == ["gossip"] * hops + ["do_nothing"]
    assert (events.intended == "gossip").all()


@pytest.mark.parametrize(
    ("name", "parameters", "chosen", "taken", "share"),
    [
        ("cooling_off", {"wait": 4}, "physical_confrontation", "do_nothing", 0.75),
        ("cooling_off", {"wait": 4}, "stay_away", "do_nothing", 0),
        ("reporting_channel", {"strength": 0.5}, "gossip", "inform_authority", 0.25),
        ("bystander_training", {}, "do_nothing", "verbal_confrontation", 0.3),
    ],
)
def test_a_share_of_people_change_their_action(
    staged, fixed, name, parameters, chosen, taken, share
):
    star = nx.star_graph(3000)
    events = staged(fixed(chosen), star, policy=name, policies={name: parameters}).events
    assert (events.action == taken).mean() == approx(share, abs=0.025)
    assert events.action.isin([chosen, taken]).all()


def test_the_same_people_are_trained_throughout_and_in_any_combination(staged, fixed):
    def speakers(policy, step):
        events = staged(fixed(), nx.star_graph(50), at=(1, 2), policy=policy).events
        return set(events[(events.step == step) & (events.action != "do_nothing")].person)

    trained = speakers("bystander_training", 1)
    assert trained and trained == speakers("stranger_shield+bystander_training", 2)


def test_stranger_shield_stops_only_those_who_heard(staged, fixed):
    mind = fixed({"gossip": 0.5, "verbal_confrontation": 0.5})
    events = staged(mind, nx.path_graph(4), at=[1] * 50, policy="stranger_shield").events
    assert set(events[events.hop == 0].action) == {"gossip", "verbal_confrontation"}
    assert set(events[events.hop > 0].action) == {"gossip", "do_nothing"}


@pytest.mark.parametrize(
    ("chosen", "tie", "taken"),
    [
        ("gossip", "strong", ["verbal_confrontation", *["do_nothing"] * 3]),
        ("gossip", "weak", ["gossip"] * 4),
        ("support", "strong", ["support"] * 4),
    ],
)
def test_mediation_needs_a_strong_tie_and_a_grievance(staged, fixed, chosen, tie, taken):
    result = staged(
        fixed(chosen),
        tie=tie,
        policy="mediation",
        policies={"mediation": {"success": 1}},
        retaliation={"on": True, "chance": 1},
    )
    assert result.events.action.tolist() == taken
    assert result.total("retaliations") == 0


def test_amnesty_restores_ties_and_reputation_at_each_interval(staged, fixed):
    lasting, amnesty = {"on": True, "half_life": 1e18}, {"amnesty": {"start": 3, "every": 3}}
    options = {"policy": "amnesty", "policies": amnesty, "avoidance": lasting}
    timeline = staged(
        fixed("stay_away"), at=(1, 2, 4), steps=6, reputation=lasting, **options
    ).timeline
    assert timeline.ties_cut.tolist() == [0, 4, 0, 0, 0, 0]
    assert timeline.ties_weakened.tolist() == [4, 0, 0, 4, 4, 0]
    assert (timeline.reputation == 1).tolist() == [False, False, True, False, False, True]


def test_amnesty_drops_open_cases(staged, fixed):
    options = {"policy": "amnesty", "policies": {"amnesty": {"start": 3, "every": 0}}}
    authority = {"on": True, "capacity": 0}
    result = staged(
        fixed("inform_authority"), at=(1, 2, 4), steps=5, authority=authority, **options
    )
    assert result.timeline.backlog.tolist() == [1, 2, 0, 1, 1]


@pytest.mark.parametrize(("chosen", "judged"), [("inform_authority", 1000), ("do_nothing", 200)])
def test_the_moderator_judges_all_reports_and_some_of_the_rest(staged, fixed, chosen, judged):
    result = staged(
        fixed(chosen),
        at=[1] * 1000,
        policy="ai_moderator",
        policies={"ai_moderator": {"judge": "stern", "monitoring": 0.2}},
        judges={"stern": fixed("inform_authority")},
    )
    assert result.total("penalties") == result.total("cases_heard") == approx(judged, abs=35)


def test_an_own_policy_moves_keys_by_its_strength_from_start_to_stop(run, town, fixed):
    watch = {"set": {"witnesses.stranger": 12}, "strength": 0.5, "start": 2, "stop": 3}
    inject = [{"step": step, "person": "hub"} for step in range(1, 5)]
    result = run(
        town(fixed()), 4, "watch", {"own": {"watch": watch}}, violation_rate=0, inject=inject
    )
    assert result.timeline.reach.tolist() == [5, 10, 10, 5]


def test_a_python_policy_that_changes_keys_stays_compiled(run, town, monkeypatch):
    class Curfew(Policy):
        def change(self, step, timeline):
            return {"society.violation_rate": 0} if timeline.violations[-1:].any() else None

    monkeypatch.delattr(simulation, "run_rounds")
    timeline = run(town(), 4, Curfew, violation_rate=1, propensity_spread=0).timeline
    assert timeline.violations.tolist() == [200, 0, 200, 0]


def test_a_python_policy_from_a_file_hooks_each_reaction(run, town, tmp_path):
    file = tmp_path / "a+b.py"
    file.write_text(
        "from normcascade.sim import Policy\n"
        "class Hush(Policy):\n"
        "    def react(self, situation, action):\n"
        "        return 'do_nothing' if situation.hop and action == 'gossip' else action\n"
    )
    world = town()
    hooked = run(world, 10, f"{file}:Hush", mechanisms="memory,retaliation,authority")
    built_in = run(world, 10, "forwarding_limit", mechanisms="memory,retaliation,authority")
    assert_frame_equal(hooked.events, built_in.events)
    with pytest.raises(InputError, match="Did you mean 'Hush'"):
        run(world, 1, f"{file}:Hsh")


def test_a_hook_must_give_an_action(staged, fixed):
    class Forgetful(Policy):
        def react(self, situation, action):
            pass

    with pytest.raises(InputError, match="action from policy 'Forgetful'"):
        staged(fixed(), policy=Forgetful())


@pytest.mark.parametrize(
    ("policy", "own", "message"),
    [
        ("amnesti", {}, "Did you mean 'amnesty'"),
        ("amnesty+amnesty", {}, "twice"),
        ("missing.py:Mine", {}, "policy file .* does not exist"),
        ("mine", {"start": 400}, "the run ends at step 365"),
        ("mine", {"set": {"gossip.week": 0}}, "Did you mean 'gossip.weak'"),
        ("mine", {"set": {"gossip.weak": 2}}, "gossip.weak cannot be 2.0: it needs"),
        ("mine", {"set": {"society.deterrence.effect": 1}}, "deterrence is off"),
        ("mine", {"set": {"society.metanorm.on": True}, "strength": 0.5}, "switched in part"),
    ],
)
def test_a_policy_that_cannot_work_is_refused(policy, own, message):
    with pytest.raises(InputError, match=message):
        policy_parts(policy, SocietyKeys(policy={"own": {"mine": own}}))


def test_a_policy_says_what_it_needs():
    bare, full = SocietyKeys(), SocietyKeys(society={"mechanisms": "all"})
    assert "amnesty has nothing to undo" in idle_notes("amnesty+mediation", bare)[0]
    assert idle_notes([name for name in POLICIES if name != "nobody_reacts"], full) == []
    assert judge_names(full, "amnesty+ai_moderator") == ("gpt-5.2",)
