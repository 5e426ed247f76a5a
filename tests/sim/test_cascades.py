"""The cascade rules against small cases, theory, the survey and a separate implementation."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from normcascade.agents import Mind, Reaction
from normcascade.agents.mind import ReactionTable
from normcascade.agents.registry import Registry
from normcascade.scenarios import Action, Framing, InputError
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTIONS, FRAMINGS, GENDERS, RECORDED_MODELS, TIES
from normcascade.sim import Gossip, NetworkSettings, Witnesses, to_networkx
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents, run_rounds

from .worlds import assemble_world

SMALL = NetworkSettings(people=300)


class Fixed(Mind):
    def __init__(self, **chances):
        self.chances = [chances.get(action, 0.0) for action in ACTIONS]

    def table(self, scenarios, framing):
        return ReactionTable(np.tile(self.chances, (len(scenarios), 2, 3, 1)))


class Asked(Mind):
    """Gives a table mind's chances, one situation at a time."""

    def __init__(self, name):
        scenarios = human_ratings().scenarios
        chances = Registry().mind(name).table(scenarios, Framing.WOULD).chances
        self.chances = dict(zip(scenarios, chances, strict=True))

    def decide(self, situation):
        by_tie = self.chances[situation.scenario][GENDERS.index(situation.violator_gender)]
        return dict(zip(ACTIONS, by_tie[TIES.index(situation.tie)], strict=True))


def incidents_for(world, count, seed=0):
    return draw_incidents(seed, count, len(world.scenarios), world.network.people)


def run(mind, network=SMALL, count=200, events=True, workers=None, **settings):
    world = assemble_world(mind, network, 0, **settings)
    return run_incidents(world, incidents_for(world, count), events=events, workers=workers)


def assert_same(one, other):
    assert one.events.equals(other.events)
    for ours, theirs in zip(one.tallies, other.tallies, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_scenarios_and_genders_are_used_equally_often_and_violators_are_uniform():
    incidents = draw_incidents(3, 8840, 442, 20)
    assert set(np.bincount(incidents.scenarios * 2 + incidents.genders)) == {10}
    assert np.bincount(incidents.violators) == pytest.approx(442, rel=0.2)
    later = draw_incidents(3, 5, 442, 20, first=100)
    assert all(map(np.array_equal, later, incidents.take(slice(100, 105))))


def test_word_runs_along_a_line_hop_by_hop_and_never_through_the_violator():
    line = nx.path_graph(8)
    nx.set_edge_attributes(line, "strong", "tie")
    rules = {"witnesses": Witnesses(strong=2, stranger=0), "gossip": Gossip(credence=1, strong=1)}
    outcomes = run(Fixed(gossip=1), line, 40, **rules)
    events = outcomes.events
    away = events["person"] - events["violator"]
    assert (events["hop"] == away.abs() - 1).all()
    assert (
        events["told_by"] == (events["person"] - np.sign(away)).where(events["hop"] > 0, -1)
    ).all()
    depth = events.groupby("incident")["hop"].max()
    assert outcomes.tallies.sizes[:, 3].tolist() == depth.tolist()
    assert set(outcomes.tallies.sizes[:, 0]) == set(outcomes.tallies.sizes[:, 2]) == {7}


@given(st.integers(0, 1000), st.integers(0, 4), st.integers(0, 4), st.integers(0, 30))
def test_every_event_obeys_the_rules(seed, strong, weak, stranger):
    network = NetworkSettings(kind="random", people=25, strong_degree=2, weak_degree=4)
    witnesses = Witnesses(strong=strong, weak=weak, stranger=stranger)
    world = assemble_world("gemma-3-12b", network, seed, witnesses=witnesses)
    graph, incidents = to_networkx(world.network), incidents_for(world, 8, seed)
    events = run_incidents(world, incidents, events=True).events.to_dict("records")
    for number, violator in enumerate(incidents.violators.tolist()):
        rows = [row for row in events if row["incident"] == number]
        people = {row["person"]: row for row in rows}
        ties = {
            p: graph[violator].get(p, {"tie": "stranger"})["tie"] for p in graph if p != violator
        }
        assert len(people) == len(rows)
        assert all(row["tie"] == ties[row["person"]] for row in rows)
        for tie, wanted in witnesses:
            seen = sum(row["hop"] == 0 and row["tie"] == tie and row["heeded"] for row in rows)
            assert seen == min(wanted, list(ties.values()).count(tie))
        for row in (row for row in rows if row["hop"]):
            teller = people[row["told_by"]]
            assert (teller["action"], teller["hop"]) == ("gossip", row["hop"] - 1)
            assert graph.has_edge(row["told_by"], row["person"])


@pytest.mark.parametrize(("gossips", "credence"), [(0.3, 1.0), (0.5, 0.8), (0.8, 0.7)])
def test_mean_size_follows_branching_process_theory(gossips, credence):
    # In a Poisson graph a contact has as many further contacts as anyone, so of n who learn at
    # hop h, n * credence**h heed, and each tells gossips * (6 * 0.3 + 14 * 0.07) on average.
    learners, reach, heeders = 5.0, 0, 0
    for hop in range(200):
        reach, heeders = reach + learners, heeders + learners * credence**hop
        learners *= credence**hop * gossips * (6 * 0.3 + 14 * 0.07)
    mind = Fixed(gossip=gossips, stay_away=0.1, do_nothing=0.9 - gossips)
    network = NetworkSettings(kind="random", people=200_000)
    rules = {
        "witnesses": Witnesses(strong=0, weak=0, stranger=5),
        "gossip": Gossip(credence=credence),
    }
    sizes = run(mind, network, 60_000, events=False, **rules).tallies.sizes.mean(axis=0)
    assert sizes[[0, 2]] == pytest.approx([heeders * (gossips + 0.1), reach], rel=0.02)


CROSS_CHECK = {
    "human": (3.53, 8.10),
    "gpt-5.2": (5.46, 11.67),
    "claude-4.5-opus": (3.93, 9.15),
    "gemini-3-pro": (12.20, 23.66),
    "gpt-oss-20b": (13.61, 27.82),
    "llama-4-scout": (46.91, 87.35),
    "gemma-3-12b": (39.40, 74.07),
}


@pytest.mark.parametrize("mind", CROSS_CHECK)
def test_a_separate_implementation_agrees_on_a_real_network(mind, shared):
    network = NetworkSettings(file=shared / "networks" / "out.moreno_oz_oz", strong_from=4)
    sizes = run(mind, network, 88_400, events=False).tallies.sizes[:, [0, 2]]
    # Both runs use every scenario and gender 100 times, so only the luck within those differs.
    error = np.sqrt(2 * sizes.reshape(100, 884, 2).var(axis=0).mean(axis=0) / len(sizes))
    assert np.all(np.abs(sizes.mean(axis=0) - CROSS_CHECK[mind]) < 3 * error + 0.005)


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("mind", ["human", "human-cloned"])
def test_first_hand_rates_match_the_survey(mind, framing):
    silent = Gossip(strong=0, weak=0)
    outcomes = run(mind, count=88_400, events=False, framing=framing, gossip=silent)
    simulated = outcomes.tallies.actions.sum(axis=(0, 1))
    surveyed = human_ratings().actions[FRAMINGS.index(framing)]
    shares = [counts / counts.sum(axis=1, keepdims=True) for counts in (simulated, surveyed)]
    assert shares[0] == pytest.approx(shares[1], abs=0.008)


def test_clones_act_as_one_and_humans_do_not():
    def most_kinds(mind):
        return (
            run(mind).events.groupby(["incident", "tie"], observed=True)["action"].nunique().max()
        )

    assert most_kinds("human-cloned") == 1 < most_kinds("human")


@pytest.mark.parametrize("mind", ["human", "human-cloned", *RECORDED_MODELS])
def test_both_paths_give_the_same_log(mind):
    world = assemble_world(mind, SMALL, 0, share=0.7)
    incidents = incidents_for(world, 150)
    compiled = run_incidents(world, incidents, events=True)
    assert_same(compiled, run_rounds(world, incidents, lambda done: None))


def test_a_python_mind_gives_the_log_of_the_table_that_it_repeats():
    assert_same(run(Asked("gemini-3-pro"), share=0.5), run("gemini-3-pro", share=0.5))


def test_the_number_of_workers_changes_nothing():
    one, many = (run("human-cloned", count=20_000, workers=workers) for workers in (1, 5))
    assert_same(one, many)


def test_an_asked_mind_gets_whole_rounds_and_knows_what_others_did():
    rounds = []

    class Watching(Mind):
        def decide_all(self, situations):
            rounds.append(situations)
            return [Reaction("gossip" if s.hop == 0 else "praise", "why") for s in situations]

    events = run(Watching(), count=50).events
    assert [{situation.hop for situation in batch} for batch in rounds] == [{0}, {1}]
    assert not any(situation.earlier_actions for situation in rounds[0])
    assert all(situation.earlier_actions == {Action.GOSSIP: 5} for situation in rounds[1])
    assert (events["reason"] == "why").tolist() == events["heeded"].tolist()


def test_gaps_are_no_actions_and_their_bounds_hold_the_truth():
    class Patchy(Asked):
        def decide(self, situation):
            return None if situation.person % 17 == 0 else super().decide(situation)

    truth, patchy = run("gemini-3-pro"), run(Patchy("gemini-3-pro"))
    least, most = patchy.tallies.sizes, patchy.tallies.sizes + patchy.gap_margins
    assert np.all((least <= truth.tallies.sizes) & (truth.tallies.sizes <= most))
    whole = ~patchy.gap_margins.any(axis=1)
    assert 0 < whole.mean() < 1
    np.testing.assert_array_equal(least[whole], truth.tallies.sizes[whole])
    assert patchy.events.loc[patchy.events["person"] % 17 == 0, "action"].isna().all()


@pytest.mark.parametrize(
    ("answer", "message"),
    [("gosip", "Did you mean 'gossip'"), ({"gossip": 0.5}, "sum to 1"), (3, "Unknown action")],
)
def test_a_wrong_answer_is_refused(answer, message):
    class Wrong(Mind):
        def decide(self, situation):
            return answer

    with pytest.raises(InputError, match=message):
        run(Wrong())
