"""The tools of moderators, and what a user's policy and outcome can do."""

import networkx as nx
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from normcascade.scenarios.errors import InputError
from normcascade.sim import Policy, SocietyModel
from normcascade.sim.society.history import Outcome, own_outcomes
from normcascade.sim.society.policy_parts import idle_notes, policy_parts
from normcascade.sim.society.settings import SocietyKeys
from normcascade.sim.society.simulation import Simulation

from .conftest import run_society

COURT = {"on": True, "capacity": 1000}


def under(name, **parameters):
    return {"policy": name, "policies": {name: parameters}}


class At(Policy):
    """Acts after one step."""

    def __init__(self, act, step=1):
        self.act, self.start, self.stop = act, step, step

    def after_step(self, society):
        self.act(society)


def test_nobody_reacts_leaves_support_alone(run, town):
    result = run(town(), 30, "nobody_reacts", mechanisms="all,stakes", violation_rate=0.05)
    assert result.total("sanctions") == result.total("penalties") == 0 < result.total("support")
    assert result.outcomes["escaped"] == 1


def test_graduated_sanctions_warn_then_grow_up_to_a_cap_then_forget(staged, fixed):
    policy = under("graduated_sanctions", growth=3, most=5, memory=2)
    keys = {"authority": COURT, "reputation": {"on": True, "half_life": 1e12}}
    result = staged(fixed("inform_authority"), at=(1, 2, 3, 5, 8), **policy, **keys)
    assert result.timeline.warnings.tolist() == [1, 0, 0, 0, 0, 0, 0, 1]
    assert result.timeline.penalty_units.tolist() == [0, 1, 3, 0, 5, 0, 0, 0]
    assert result.people.loc[0, ["penalties", "times_warned"]].tolist() == [3, 2]
    assert result.people.reputation[0] == approx(0.98 ** (5 * 4 + 2 + 9 * 5))


@pytest.mark.parametrize(("forgiveness", "penalties"), [(1, 0), (0, 1)])
def test_an_apology_that_is_accepted_ends_the_matter(run, town, fixed, forgiveness, penalties):
    mind = fixed("inform_authority", strong="verbal_confrontation")
    keys = {"authority": COURT, "retaliation": {"on": True, "chance": 1, "cascade": 0}}
    keys |= {"violation_rate": 0, "inject": {"step": 1, "person": "hub", "scenario": 3}}
    policy = under("apology", chance=1, forgiveness=forgiveness)
    result = run(town(mind), victims={"on": True}, **policy, **keys)
    assert result.total("apologies") == result.total("victims_redressed") == 1
    assert result.total("penalties") == bool(result.total("retaliations")) == penalties


def test_only_the_confronted_and_guilty_apologise(run, town, fixed):
    keys = {"violation_rate": 0.3, "false_accusations": {"on": True, "rate": 0.3}}
    confronted = run(town(fixed("verbal_confrontation")), 30, "apology", **keys)
    assert confronted.total("apologies") / confronted.total("violations") == approx(0.5, abs=0.04)
    assert run(town(fixed("stay_away")), 3, "apology", **keys).total("apologies") == 0


@pytest.mark.parametrize(("name", "state"), [("mute", "muted"), ("ban", "banned")])
def test_a_mute_or_ban_follows_penalties_and_ends_on_time(staged, fixed, name, state):
    policy = under(name, after=2, steps=3)
    result = staged(fixed("inform_authority"), at=(1, 2, 7), steps=9, authority=COURT, **policy)
    assert result.timeline[state].tolist() == [0, 0, 1, 1, 1, 0, 0, 0, 0]
    assert result.people[f"steps_{state}"].tolist() == [3, 0, 0, 0, 0]
    assert result.outcomes[state] == approx(3 / 45)


@pytest.mark.parametrize(
    ("tool", "action", "given"),
    [("mute", "gossip", 3), ("mute", "stay_away", 5), ("ban", "stay_away", 3)],
)
def test_what_the_muted_and_the_banned_cannot_do(staged, fixed, tool, action, given):
    policy = At(lambda society: getattr(society, tool)([1, 2], 2))
    result = staged(fixed(action), at=range(1, 6), policy=policy)
    assert result.people.sanctions_given.tolist() == [0, given, given, 5, 5]


@pytest.mark.parametrize(("tool", "more", "left"), [("mute", [0.75], 0.25), ("ban", [], 0)])
def test_they_violate_less(run, town, fixed, tool, more, left):
    policy = At(lambda society: getattr(society, tool)(society.people.person, 1, *more))
    result = run(town(fixed(), 2000), 3, policy, violation_rate=1, propensity_spread=0)
    assert (result.timeline.violations / 2000).tolist() == approx([1, left, 1], abs=0.03)


def test_the_muted_do_not_hit_back(staged, fixed):
    keys = {"retaliation": {"on": True, "chance": 1, "cascade": 0}, "at": (1, 2, 3)}
    result = staged(fixed("verbal_confrontation"), policy=At(lambda s: s.mute(0, 1)), **keys)
    assert result.timeline.retaliations.tolist() == [4, 0, 4]


def test_an_amnesty_lifts_a_ban(staged, fixed):
    policies = {"ban": {"after": 1}, "amnesty": {"start": 4}}
    keys = {"policy": "ban+amnesty", "policies": policies, "authority": COURT, "steps": 5}
    assert staged(fixed("inform_authority"), **keys).timeline.banned.tolist() == [0, 1, 1, 0, 0]


def test_a_rate_limit_holds_until_the_window_ends(staged, fixed):
    policy = under("rate_limit", limit=2, window=4, start=2)
    timeline = staged(fixed("gossip"), at=(1, 2, 3, 3, 4, 5, 6, 7, 8), **policy).timeline
    assert timeline.sanctions.tolist() == [4, 4, 8, 0, 0, 4, 4, 0]
    assert timeline.rate_limited.tolist() == [0, 0, 0, 4, 4, 0, 0, 4]
    assert staged(fixed("stay_away"), at=range(1, 6), **policy).total("rate_limited") == 0


def test_policies_that_undo_each_other_are_refused_while_both_hold():
    with pytest.raises(InputError, match="undo each other, and both are in force at step 5"):
        policy_parts("mediation+nobody_reacts", SocietyKeys(policy={"mediation": {"start": 5}}))
    apart = {"mediation": {"start": 5}, "nobody_reacts": {"stop": 4}}
    assert len(policy_parts("mediation+nobody_reacts", SocietyKeys(policy=apart))) == 2


def test_what_needs_a_judge_says_so():
    keys = SocietyKeys(society={"mechanisms": "appeals,deterrence"})
    assert [note[:17] for note in idle_notes("ban", keys)] == ["Without authority"] * 2
    assert idle_notes("ban+ai_moderator", keys) == []


def test_a_users_policy_keeps_a_name_that_has_since_been_built_in():
    keys = SocietyKeys(policy={"own": {"mute": {"replace": {"actions": "gossip"}}}})
    assert policy_parts("mute", keys) == (keys.policy.own["mute"],)


def test_looking_changes_nothing_and_shows_each_steps_events(run, town):
    seen = []

    class Looking(Policy):
        start, stop = 3, 6

        def after_step(self, society):
            people, timeline = society.people, society.timeline
            people.loc[:, "reputation"] = timeline.loc[:, "sanctions"] = 0
            assert len(society.timeline) == society.step
            if society.step != 4:
                seen.append(society.events)

    world, society = town(), {"mechanisms": "all,stakes", "violation_rate": 0.05}
    plain = run(world, 10, **society)
    watched = run_society(Simulation(world, SocietyKeys(steps=10, society=society), 0, 0, Looking))
    assert_frame_equal(watched.timeline, plain.timeline)
    assert_frame_equal(watched.people, plain.people)
    for step, events in zip((3, 5, 6), seen, strict=True):
        assert_frame_equal(events, plain.events[plain.events.step == step].reset_index(drop=True))


def test_a_policys_penalty_counts_and_may_be_wrongful(staged, fixed):
    policy = At(lambda society: society.penalise([0, 1, 1], size=2))
    result = staged(fixed(), steps=2, policy=policy, reputation={"on": True})
    columns = ["penalties", "penalty_units", "wrongful_penalties", "wrongful_penalty_units"]
    assert result.timeline.loc[0, columns].tolist() == [2, 4, 1, 2]
    assert result.people.wrongful_penalties.tolist() == [0, 1, 0, 0, 0]
    assert result.people.reputation.tolist() == approx([0.98**10] * 2 + [1] * 3)


def test_a_policy_pardons_and_sets_values_in_a_mesa_model(fixed):
    def act(society):
        society.set_reputation([0, 1], 0.25)
        society.set_propensity(2, 0)
        society.ban([0, 1], 9)
        society.pardon(0)
        society.mute(0, 2)
        society.mute([], 2)

    model = SocietyModel(
        fixed(), nx.path_graph(3), society={"mechanisms": "memory"}, policy=At(act)
    )
    model.step()
    people = model.people
    assert people.reputation.tolist() == [1, 0.25, 1] and people.propensity[2] == 0
    assert (people.banned_until.tolist(), people.muted_until.tolist()) == ([0, 10, 0], [3, 0, 0])


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda s: s.mute(5, 1), "person 5, who is not in"),
        (lambda s: s.pardon(-1), "person -1, who is not in"),
        (lambda s: s.ban(s.people.violations > 0, 1), "Give their numbers"),
        (lambda s: s.ban("Al", 1), "people as 'Al'"),
        (lambda s: s.ban(0, 1.5), "whole number"),
        (lambda s: s.penalise(0, np.nan), "size cannot be nan"),
        (lambda s: s.set_reputation(0, 0.5), "mechanism is off"),
    ],
)
def test_a_bad_act_is_refused(staged, fixed, act, message):
    with pytest.raises(InputError, match=message):
        staged(fixed(), policy=At(act))


def test_a_view_ends_with_its_step(staged, fixed):
    kept = []
    staged(fixed(), steps=2, policy=At(lambda society: kept.append(society)))
    with pytest.raises(InputError, match="step 1, which is over"):
        kept[0].ban(0, 1)


def test_an_outcome_of_ones_own(staged, fixed, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from normcascade.sim import Outcome\n"
        "class Worst(Outcome):\n"
        "    def count(self, history):\n"
        "        return history.people.pop('sanctions_received').max()\n"
    )
    history = staged(fixed("gossip")).history
    outcome = own_outcomes([f"{file}:Worst"])["Worst"]
    assert outcome.of(history) == outcome.of(history) == 4
    with pytest.raises(InputError, match="Return one finite number"):
        type("Column", (Outcome,), {"count": lambda self, past: past.people.ties})().of(history)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("sanctions", "no outcome of your own"),
        (Outcome, "counts nothing"),
        (type("cost", (Outcome,), {"count": len}), "Two outcomes are called"),
        (type("Mine", (Outcome,), {"count": len, "weight": "1"}), "has the weight '1'"),
    ],
)
def test_a_bad_outcome_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        own_outcomes([given])


def test_a_penalty_is_wrongful_only_for_one_who_did_nothing(run, town):
    def wrongful_share(whom):
        class Fine(Policy):
            def after_step(self, society):
                society.penalise(whom(society.events))

        keys = {"violation_rate": 0.01, "false_accusations": {"on": True, "rate": 0.01}}
        result = run(town("llama-4-scout", gossip={"max_hops": 0}), 60, Fine, **keys)
        assert result.total("penalties") > 50
        return result.total("wrongful_penalties") / result.total("penalties")

    invented = "cause == 'false_accusation'"
    assert wrongful_share(lambda log: log.query(f"{invented} and action == 'gossip'").person) == 0
    assert wrongful_share(lambda log: log.query("action == 'gossip'").person) < 0.02
    assert wrongful_share(lambda log: log.query(invented).violator) > 0.9
