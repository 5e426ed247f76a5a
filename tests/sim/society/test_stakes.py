"""Victims, status, false accusations and appeals."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import SANCTIONS, Scenario, Tie
from normcascade.sim import SocietyModel
from normcascade.sim.settings import Witnesses
from normcascade.sim.society.history import burden

from ..worlds import assemble_world

COURT = {"on": True, "capacity": 1000}
EVERYBODY = Witnesses(strong=99, weak=99, stranger=0)
ON = {"on": True}


def harming(world, tie):
    return replace(world, scenarios=(Scenario("own", "1", victim=tie and Tie(tie)),))


def at_home(mind, victim, ties=((0, 1, "strong"), (0, 2, "weak"), (2, 3, "weak"))):
    """Person 0 has a friend 1 and an acquaintance 2, and 3 is a stranger."""
    graph = nx.Graph((one, other, {"tie": tie}) for one, other, tie in ties)
    return harming(assemble_world(mind, graph, 0, witnesses=EVERYBODY), victim)


def by_0(run, world, steps=1, **society):
    inject = [{"step": step + 1, "person": 0} for step in range(steps)]
    return run(world, steps, violation_rate=0, inject=inject, **society)


@pytest.mark.parametrize(
    ("tie", "victim"), [("strong", 1), ("weak", 2), ("stranger", 3), (None, -1)]
)
def test_the_victim_has_the_scenarios_tie(run, fixed, tie, victim):
    result = by_0(run, at_home(fixed(), tie), 5, victims=ON)
    assert set(result.events.victim) == {victim}
    assert result.people.times_harmed.tolist() == [5 * (person == victim) for person in range(4)]
    assert any("No scenario has a victim" in note for note in result.notes) == (tie is None)


@pytest.mark.parametrize(("wanted", "only"), [("strong", "weak"), ("stranger", "strong")])
def test_without_such_a_tie_somebody_else_is_the_victim(run, fixed, wanted, only):
    result = by_0(run, at_home(fixed(), wanted, [(0, 1, only)]), victims=ON)
    assert result.people.times_harmed.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("victim_does", "other_does", "undefended", "redressed"),
    [
        ("do_nothing", "gossip", 1, 0),
        ("verbal_confrontation", "do_nothing", 1, 0),
        ("inform_authority", "do_nothing", 1, 1),
        ("do_nothing", "verbal_confrontation", 0, 0),
        ("do_nothing", "inform_authority", 0, 1),
    ],
)
def test_a_victim_for_whom_nobody_stands_up_withdraws(
    run, fixed, victim_does, other_does, undefended, redressed
):
    world = at_home(fixed(strong=victim_does, weak=other_does), "strong")
    keys = {"victims": ON | {"withdrawal": 1}, "avoidance": ON, "authority": COURT | {"judge": "j"}}
    result = by_0(run, world, judges={"j": fixed("stay_away", "j")}, **keys)
    assert result.total("victims_undefended") == result.total("ties_weakened") == undefended
    assert result.outcomes["redressed_victim_rate"] == redressed * 250


def test_the_victim_and_their_friends_are_readier_to_sanction(run, fixed):
    ties = [(0, 1, "strong"), (0, 2, "weak"), (0, 3, "weak"), (1, 2, "strong"), (1, 3, "weak")]
    world = at_home(fixed({"stay_away": 0.25, "do_nothing": 0.75}), "strong", ties)
    result = by_0(run, world, 2000, victims=ON | {"solidarity": 3})
    assert (result.people.sanctions_given / 2000).tolist() == approx([0, 0.5, 0.5, 0.25], abs=0.03)


def ranked(grades):
    graph = nx.star_graph(len(grades) - 1)
    nx.set_node_attributes(graph, dict(enumerate(grades)), "grade")
    return graph


@pytest.mark.parametrize(
    ("chosen", "instead", "chance"),
    [("verbal_confrontation", "gossip", 0.8), ("inform_authority", "do_nothing", 0.5)],
)
def test_people_hold_back_in_proportion_to_the_gap_in_rank(staged, fixed, chosen, instead, chance):
    graph, status = ranked([40, 10, 20, 30, 50]), ON | {"by": "grade"}
    result = staged(fixed(chosen), graph, at=range(1, 2001), status=status)
    assert result.people.status_rank.tolist() == [0.75, 0, 0.25, 0.5, 1]
    held_back = (result.events.action == instead).groupby(result.events.person).mean()
    assert held_back.tolist() == approx(chance * np.array([0.75, 0.5, 0.25, 0]), abs=0.03)
    assert result.events.action.isin([chosen, instead]).all()


def test_gossip_out_of_deference_is_still_subject_to_policies(staged, fixed):
    options = {"policy": "forwarding_limit", "policies": {"forwarding_limit": {"hops": 0}}}
    status = ON | {"by": "ties", "deference": 1}
    events = staged(fixed("verbal_confrontation"), at=range(1, 9), status=status, **options).events
    assert set(events.action) == {"verbal_confrontation", "do_nothing"}


def test_the_powerful_escape(run, town, fixed):
    status = ON | {"fear": 0, "immunity": 1}
    world = town(fixed("inform_authority"), 1000)
    result = run(world, 20, violation_rate=0.2, propensity_spread=0, status=status, authority=COURT)
    # Ranks are uniform, so the two halves have mean ranks of a quarter and three quarters.
    halves = [result.outcomes[f"escaped_{half}_status"] for half in ("low", "high")]
    assert halves == approx([0.25, 0.75], abs=0.04)
    assert burden(result.people, "status_half").escaped.tolist() == approx(halves)
    assert result.people.escapes.sum() == result.total("let_off")
    assert result.total("let_off") + result.total("penalties") == result.total("violations")


def test_the_low_in_status_bear_more(run, town, fixed):
    keys = {"violation_rate": 0.2, "propensity_spread": 0, "status": ON | {"fear": 1}}
    result = run(town(fixed("stay_away"), 1000), 20, **keys)
    # One of rank r is shunned with chance 1 - r^2 / 2, whose means are 23/24 and 17/24.
    assert result.outcomes["low_status_burden"] == approx(23 / 17, abs=0.08)


@pytest.mark.parametrize(
    ("grades", "by", "message"),
    [([1, 2], "grad", "Did you mean 'grade'"), (["boss", 2], "grade", "'boss', so its order")],
)
def test_status_needs_numbers(staged, fixed, grades, by, message):
    with pytest.raises(InputError, match=message):
        staged(fixed(), ranked(grades), status=ON | {"by": by})


def test_one_without_a_grade_has_the_middle_rank(staged, fixed):
    result = staged(fixed(), ranked([9, None, 1]), status=ON | {"by": "grade"})
    assert result.people.status_rank.tolist() == [1, 0.5, 0]
    assert "middle rank: 1." in " ".join(result.notes)


def test_ranks_and_ledgers_outlast_an_edit():
    model = SocietyModel(society={"mechanisms": "stakes", "violation_rate": 0.3}, rng=0)
    model.step()
    before = model.people[["status_rank", "times_harmed", "escapes"]]
    next(iter(model.agents)).remove()
    assert before.times_harmed.any()
    assert_frame_equal(model.people[before.columns], before.drop(0), check_index_type=False)


def test_false_accusations_spread_like_true_ones_and_are_no_violations(run, town):
    world, false = town(people=1000), ON | {"rate": 0.1}
    result = run(world, 40, violation_rate=0.1, propensity_spread=0, false_accusations=false)
    events = result.events.assign(sanction=lambda events: events.action.isin(SANCTIONS))
    invented = events[events.cause == "false_accusation"]
    assert (
        result.total("false_accusations") == invented.incident.nunique() == approx(4000, rel=0.05)
    )
    assert result.total("violations") == events.incident.nunique() - invented.incident.nunique()
    assert result.total("wrongful_sanctions") == invented.sanction.sum()
    assert invented.sanction.sum() / events.sanction.sum() == approx(0.5, abs=0.03)
    wronged = invented[invented.sanction].violator.nunique()
    assert result.outcomes["wronged"] == wronged / 1000


@pytest.mark.parametrize("policy", [None, "ai_moderator"])
@pytest.mark.parametrize("appealed", [0, 0.5])
def test_a_judge_errs_both_ways_and_appeals_mend_part(run, town, fixed, policy, appealed):
    mind = fixed("inform_authority")
    keys = {"false_accusations": ON | {"rate": 0.2}, "appeals": ON | {"chance": appealed}}
    keys |= {"violation_rate": 0.2, "authority": {"on": not policy, "capacity": 1000}}
    result = run(town(mind, 1000), 30, policy, judges={"gpt-5.2": mind}, **keys)
    wrongful, true = result.total("wrongful_penalties"), result.total("violations")
    assert wrongful / result.total("false_accusations") == approx(
        0.3 * (1 - appealed * 0.7), abs=0.02
    )
    assert (result.total("penalties") - wrongful) / true == approx(
        0.9 * (1 - appealed * 0.1), abs=0.02
    )
    assert result.total("guilty_acquitted") / true == approx(0.1, abs=0.02)
    upheld = result.total("penalties") + result.total("overturned")
    assert result.total("appeals") / upheld == approx(appealed, abs=0.02)


def test_an_overloaded_authority_hears_false_and_true_alike(run, town, fixed):
    false = ON | {"rate": 0.1, "convicts_innocent": 1, "acquits_guilty": 0}
    keys = {"false_accusations": false, "authority": ON | {"capacity": 40, "patience": 0}}
    world = town(fixed("inform_authority"), 1000)
    result = run(world, 50, violation_rate=0.1, propensity_spread=0, **keys)
    assert result.total("wrongful_penalties") / result.total("penalties") == approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("name", "nothing"),
    [
        ("victims", {"solidarity": 1, "withdrawal": 0}),
        ("status", {"deference": 0, "fear": 0, "immunity": 0}),
        ("false_accusations", {"rate": 0, "acquits_guilty": 0}),
        ("appeals", {"chance": 0}),
    ],
)
def test_a_mechanism_at_zero_strength_changes_nothing(run, town, name, nothing):
    world, keys = (
        town(),
        {
            "mechanisms": "memory,second_order,authority,learning",
            "violation_rate": 0.1,
            "authority": COURT,
        },
    )
    off, idle, usual = (
        run(world, 30, **keys, **{name: own}).timeline.filter(regex="^(?!victims)")
        for own in ({}, ON | nothing, ON)
    )
    assert_frame_equal(idle, off)
    assert not usual.sanctions.equals(off.sanctions) or not usual.penalties.equals(off.penalties)
