"""The engine against the rules in plain Python."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normcascade.agents import Mind, Reaction
from normcascade.agents.mind import ReactionTable
from normcascade.experiments import compare, load_study, run
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios import Scenario
from normcascade.scenarios.vocabulary import ACTIONS, GENDERS, TIES
from normcascade.sim import Gossip, Witnesses, rules, to_networkx
from normcascade.sim.engine.cascade import CACHED_PEOPLE
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents, run_rounds

from .worlds import assemble_world

FORMER = load_study(**FORMER_RULES)
SCENARIOS = [Scenario("own", name) for name in "abc"]
chances = st.sampled_from([0, 0.3, 0.7, 1])


class Tabled(Mind):
    def __init__(self, seed):
        weights = [4 if action == "gossip" else 0.3 for action in ACTIONS]
        self.chances = np.random.default_rng(seed).dirichlet(weights, (3, len(GENDERS), len(TIES)))

    def table(self, scenarios, framing):
        return ReactionTable(self.chances)

    def at(self, scenario, gender, tie):
        own = self.chances[scenario, GENDERS.index(gender), TIES.index(tie)]
        return dict(zip(ACTIONS, own, strict=True))


class Asked(Tabled):
    table = Mind.table

    def decide(self, situation):
        scenario = SCENARIOS.index(situation.scenario)
        return self.at(scenario, situation.violator_gender, situation.tie)


@pytest.mark.parametrize("kind", [Tabled, Asked])
@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**40),
    degree=st.sampled_from([2, 6, 30]),
    witnesses=st.builds(
        Witnesses,
        spread=st.sampled_from([0, 0.6, 2]),
        **dict.fromkeys(TIES, st.sampled_from([0, 1, 3, 99])),
    ),
    gossip=st.builds(
        Gossip,
        **dict.fromkeys(["credence", "strong", "weak", "outsiders"], chances),
        max_hops=st.none() | st.integers(0, 3),
    ),
)
def test_the_engine_gives_the_log_of_the_plain_rules(kind, seed, degree, witnesses, gossip):
    mind, network = kind(seed), {"kind": "random", "people": 60, "weak_degree": degree}
    keys = {"witnesses": witnesses, "gossip": gossip, "scenarios": SCENARIOS}
    world, expected = assemble_world(mind, network, seed, **keys), []
    graph = to_networkx(world.network)
    for number in range(7):
        luck, scenario, gender, violator = rules.incident(seed, number, 3, 60)

        def own(person, tie, scenario=scenario, gender=gender):
            return mind.at(scenario, gender, tie)

        expected += [
            [number, violator, e.person, e.hop, e.told_by if e.hop else -1, e.tie, e.action or ""]
            for e in rules.cascade(graph, violator, own, witnesses, gossip, luck)
        ]
    log = run_incidents(world, draw_incidents(seed, 7, 3, 60), events=True).events
    log = log[["incident", "violator", "person", "hop", "told_by", "tie", "action"]]
    assert log.astype(object).fillna("").to_numpy().tolist() == expected


def test_loading_ahead_in_a_large_sparse_network_changes_no_event():
    people = CACHED_PEOPLE + 1
    network = {"kind": "random", "people": people, "strong_degree": 1, "weak_degree": 2}
    worlds = [assemble_world(kind(0), network, 0, scenarios=SCENARIOS) for kind in (Tabled, Asked)]
    logs = [run_incidents(w, draw_incidents(0, 200, 3, people), events=True).events for w in worlds]
    columns = ["incident", "person", "hop", "told_by", "tie", "action"]
    assert logs[0]["hop"].max() > 1
    assert logs[0][columns].equals(logs[1][columns])


def test_outsiders_multiplies_the_chance_of_telling_those_who_do_not_know_the_violator():
    def told(outsiders):
        keys = {"witnesses": {"weak": 0, "stranger": 0}, "gossip": {"outsiders": outsiders}}
        world = assemble_world("llama-4-scout", {}, 0, **keys)
        log = run_incidents(world, draw_incidents(0, 6000, 442, 2000), events=True).events
        return log[log["hop"] == 1]["tie"].eq("stranger").value_counts()

    usual, fewer = told(1), told(0.4)
    assert fewer[False] == usual[False] == told(0).sum()
    assert fewer[True] / usual[True] == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "outcome", "expected"),
    [({"outsiders": 0}, "sanctions", 2.14), ({}, "direct_sanctions", 0.14)],
)
def test_llamas_figure_hangs_on_who_is_told_and_what_counts(keys, outcome, expected):
    summary = compare(FORMER, minds="llama-4-scout", gossip=keys, report=False).summary
    ratio = summary.set_index(["mind", "outcome"])["ratio"]["llama-4-scout", outcome]
    assert ratio == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("command", [compare, run])
def test_each_hearer_gets_their_own_tellers_words(command):
    heard = []

    class Talker(Mind):
        def decide(self, situation):
            heard.append(situation)
            action = "gossip" if situation.person % 3 else "praise"
            return Reaction(action, message=f"{situation.message}/{situation.person}")

    graph = to_networkx(assemble_world("human", {"people": 60}, 0).network)
    for person in range(0, 60, 2):
        graph.nodes[person]["age"] = 20 + person
    keys = {"incidents": 20} if command is compare else {"steps": 9}
    events = command(FORMER, minds=[Talker], network=graph, report=False, **keys).events
    events = events[events["mind"] == "Talker"].set_index(["incident", "person"])
    assert (events["message"] != "").tolist() == (events["action"] == "gossip").tolist()
    assert max(situation.hop for situation in heard) > 2
    for at in heard:
        event = events.loc[at.incident, at.person]
        assert at.attributes == graph.nodes[at.person]
        assert at.step == event.get("step", 1)
        if at.hop:
            assert at.teller == event["told_by"]
            assert at.teller_tie == graph[at.teller][at.person]["tie"]
            assert at.message == events["message"][at.incident, at.teller]
            assert at.message.count("/") == at.hop
        else:
            assert (at.teller, at.teller_tie, at.message) == (None, None, "")


def test_an_audience_has_the_quantiles_that_its_keys_state():
    witnesses = Witnesses(strong=0, weak=0, stranger=100, spread=0.6)
    world = assemble_world("human", {}, 0, witnesses=witnesses, gossip={"max_hops": 0})
    reach = run_incidents(world, draw_incidents(0, 8000, 442, 2000)).tallies.sizes[:, 2]
    assert np.quantile(reach, [0.1, 0.5, 0.9]) == pytest.approx([48.7, 100, 309.7], rel=0.05)


def test_hearers_follow_their_own_table_on_every_path():
    class Torn(Tabled):
        def table(self, scenarios, framing):
            talk, praise = (np.eye(8)[ACTIONS.index(name)] for name in ("gossip", "praise"))
            shape = (len(scenarios), 2, 3, 8)
            return ReactionTable(np.ones(shape) * talk, hearer_chances=np.ones(shape) * praise)

    world, incidents = assemble_world(Torn(0), {}, 0), draw_incidents(0, 50, 442, 2000)
    fast = run_incidents(world, incidents, events=True)
    over_time = run(minds=[Torn(0)], steps=5, report=False, society={"mechanisms": "none"})
    logs = [fast.events, over_time.events.query("mind == 'Torn'")]
    for log in (*logs, run_rounds(world, incidents, lambda done: None).events):
        acted = log[log["heeded"]]
        assert set(zip(acted["hop"], acted["action"], strict=True)) == {
            (0, "gossip"),
            (1, "praise"),
        }
    assert (
        fast.tallies.actions[..., ACTIONS.index("praise")].sum()
        == (logs[0].action == "praise").sum()
    )
