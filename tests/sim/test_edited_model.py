"""Edits to a Mesa model count, or are refused; and a copy is a branch of its history."""

import copy
import pickle

import mesa
import networkx as nx
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from normcascade.agents import Mind, Person
from normcascade.experiments import load_study
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios import InputError
from normcascade.sim import CascadeModel, Gossip, SocietyModel, to_networkx

FORMER = load_study(**FORMER_RULES)
BUSY = {"mechanisms": "all", "violation_rate": 0.1, "avoidance": {"half_life": 5}}


class Says(Mind):
    def __init__(self, action="gossip"):
        self.action = action

    def decide(self, situation):
        return self.action


def society(mind="claude-4.5-opus", network=None, **keys):
    keys = {"society": BUSY, "study": FORMER, "rng": 0} | keys
    return SocietyModel(mind, network or {"people": 120}, **keys)


def cascades(mind="gemini-3-pro", network=None, **keys):
    return CascadeModel(mind, network or {"people": 120}, incidents_per_step=12, rng=0, **keys)


def stepped(model, steps):
    """The events of further steps, each checked against the graph as that step began."""
    logs = []
    for _ in range(steps):
        graph = model.graph.copy()
        nodes = {person.number: person.node for person in model.agents}
        model.step()
        logs.append(model.events)
        for event in model.events.itertuples():
            person, violator = nodes[event.person], nodes[event.violator]
            assert graph[person].get(violator, {"tie": "stranger"})["tie"] == event.tie
            assert event.hop == 0 or graph.has_edge(nodes[event.told_by], person)
    for agent in model.agents:
        near = {other.node for other in agent.cell.neighborhood.agents}
        assert near == set(model.graph[agent.node])
    assert {cell.coordinate for cell in model.grid.all_cells} == set(model.graph)
    return pd.concat(logs, ignore_index=True)


both = pytest.mark.parametrize("make", [society, cascades])


@both
@pytest.mark.parametrize("network", [None, nx.les_miserables_graph()])
def test_people_and_ties_come_and_go(make, network):
    model = make(network=network)
    stepped(model, 6)
    people = list(model.agents)
    for person in people[:30]:
        person.remove()
    model.graph.remove_node(people[30].node)
    newcomer = Person(model)
    model.graph.add_edges_from([(newcomer.node, p.node) for p in people[40:60]], tie="strong")
    model.graph.add_edges_from([("Noor", p.node) for p in people[50:70]], tie="weak")
    model.graph.remove_edges_from(list(model.graph.edges)[:15])
    for *_, edge in list(model.graph.edges(data=True))[:40]:
        edge["tie"] = "weak" if edge["tie"] == "strong" else "strong"
    events = stepped(model, 12)
    assert len(model.agents) == len(model.graph) == len(people) - 29
    assert min(events["person"].min(), events["violator"].min()) > 30
    assert {len(people), len(people) + 1} <= set(events["person"])


def test_rates_and_means_are_over_those_who_are_left():
    model = society(Says("stay_away"), society={"violation_rate": 1, "propensity_spread": 0})
    model.step()
    model.agents.select(lambda person: person.number >= 3).do("remove")
    model.step()
    history = model.history()
    assert history.timeline["violations"].tolist() == [120, 3]
    assert history.timeline["reputation"].tolist() == [1, 1]
    assert history.outcomes["violation_rate"] == pytest.approx(1000)
    assert history.people["person"].tolist() == [0, 1, 2]
    assert "The study asks for 5 witnesses, but only 2 others are there." in history.notes
    model.remove_all_agents()
    with pytest.raises(InputError, match="Everybody has been removed"):
        model.step()


def test_an_edit_elsewhere_leaves_damage_open_cases_and_luck_as_they_were():
    graph = nx.disjoint_union(to_networkx(society().world.network), nx.empty_graph(2))
    keys = {"witnesses": {"stranger": 0}, "society": BUSY | {"authority": {"capacity": 1}}}
    mind = Says({"stay_away": 0.4, "gossip": 0.2, "inform_authority": 0.4})
    plain, edited = (society(mind, graph, **keys) for _ in range(2))
    for model in (plain, edited):
        model.agents.select(lambda person: person.number >= 120).set("propensity", 0)
        stepped(model, 10)
    assert plain.totals["backlog"] and plain.totals["ties_cut"] and plain.totals["ties_weakened"]
    edited.graph.add_edge(120, 121, tie="weak")
    assert_frame_equal(stepped(plain, 10), stepped(edited, 10))
    assert_frame_equal(plain.history().timeline, edited.history().timeline)


def test_a_tie_that_the_user_cuts_or_retypes_does_not_heal_back():
    star = nx.Graph([(0, other, {"tie": "strong"}) for other in (1, 2, 3)])
    keys = {"violation_rate": 0, "avoidance": {"on": True, "half_life": 0.01}}
    model = society(Says("stay_away"), star, society=keys, witnesses={"strong": 3})
    model.inject(person=0)
    model.step()
    model.graph.remove_edge(0, 1)
    assert {tie for *_, tie in model.graph.edges(data="tie")} == {"weak"}
    stepped(model, 2)
    assert list(model.graph.edges(data="tie")) == [(0, 2, "strong"), (0, 3, "strong")]


def test_propensity_reputation_and_attributes_count():
    class Aged(Mind):
        def decide(self, situation):
            return "praise" if situation.attributes.get("age") == 70 else "gossip"

    keys = {"violation_rate": 0.01, "reputation": {"on": True, "prejudice": 1, "half_life": 1e18}}
    model = society(Aged(), society=keys, gossip={"credence": 0.01})
    model.agents.set("propensity", 0)
    suspect = model.agents[7]
    suspect.propensity, suspect.reputation = 100, 0
    nx.set_node_attributes(model.graph, dict.fromkeys(range(0, 120, 5), 70), "age")
    events = stepped(model, 3)
    assert events["violator"].eq(7).all() and events["step"].nunique() == 3
    assert events["hop"].max() > 1 and events["heeded"].all()
    assert events["action"].eq("praise").equals(events["person"] % 5 == 0)


@pytest.mark.parametrize(
    ("make", "edit", "message"),
    [
        (society, lambda m: m.graph.add_edge(0, "x"), "tie="),
        (society, lambda m: m.graph.add_edge(0, 0, tie="weak"), "two people"),
        (cascades, lambda m: m.graph.add_edge(0, 60, tie="weak", weight=3), "in place of a weight"),
        (society, lambda m: m.agents.set("reputation", 2), "from 0 to 1"),
        (society, lambda m: m.agents.set("propensity", float("nan")), "Give a number"),
        (society, lambda m: m.agents.set("penalties", 0), "cannot be set"),
        (society, lambda m: m.agents.set("mind", 3), "is no mind"),
        (society, lambda m: setattr(m, "graph", nx.Graph()), "no setter"),
        (society, lambda m: (m.agents[0].remove(), m.inject(person=0)), "Nobody to inject"),
        (lambda: society(society={}), lambda m: m.agents.set("reputation", 0), "is off"),
        (cascades, lambda m: m.agents.set("propensity", 0), "Use SocietyModel"),
        (society, lambda m: m.graph.nodes[3].update(propensity=9), "set person.propensity"),
        (society, lambda m: m.graph.add_node("new", reputation=0), "set person.reputation"),
        (society, lambda m: setattr(m, "mind", "human"), "Use model.agents.set"),
        (society, lambda m: setattr(m, "policy", "mediation"), "Make a new model"),
        (cascades, lambda m: setattr(m, "gossip", Gossip(weak=0)), "Make a new model"),
    ],
)
def test_an_edit_that_cannot_count_is_refused(make, edit, message):
    model = make()
    with pytest.raises((InputError, AttributeError), match=message):
        edit(model)
        model.step()


def test_a_persons_gender_counts():
    model = society()
    model.agents.set("gender", "female")
    model.step()
    assert set(model.events["violator_gender"]) == {"female"}


def test_a_subclass_keeps_its_arguments_under_their_own_names():
    class Labelled(SocietyModel):
        def __init__(self, share):
            super().__init__("gpt-5.2", {"people": 50}, share=share)
            self.share = share

    assert Labelled(0.5).share == 0.5


class Leaver(Person):
    def step(self):
        if self.sanctions_received > 8:
            self.remove()


class Town(SocietyModel):
    person_class = Leaver

    def step(self):
        super().step()
        self.agents.shuffle_do("step")


def test_a_subclass_adds_behaviour_in_the_usual_way():
    model = Town("gpt-5.2", {"people": 120}, society=BUSY, rng=0)
    stepped(model, 8)
    assert model.steps == 8 and 0 < len(model.agents) == len(model.people) < 120
    assert model.people["sanctions_received"].max() <= 8


@pytest.mark.parametrize("branch", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("looked", [False, True])
@pytest.mark.parametrize(
    "make", [society, cascades, lambda: society(Says(), share=0.2, policy="amnesty+ai_moderator")]
)
def test_a_copy_goes_on_as_the_original_would_and_leaves_it_alone(make, looked, branch):
    original, twin = make(), make()
    for model in (original, twin):
        for _ in range(5):
            model.step()
        if looked:
            stepped(model, 1)
            model.agents[3].remove()
    copied, spoilt = branch(original), branch(original)
    spoilt.agents.set("mind", "llama-4-scout")
    assert Person(spoilt).unique_id == 121
    stepped(spoilt, 2)
    expected = stepped(twin, 5), twin.datacollector.get_model_vars_dataframe()
    for model in (copied, original):
        assert_frame_equal(stepped(model, 5), expected[0])
        assert_frame_equal(model.datacollector.get_model_vars_dataframe(), expected[1])


def test_a_named_mind_is_made_once_for_all(tmp_path):
    file = tmp_path / "own.py"
    file.write_text(
        "from normcascade.agents import Mind\n"
        "class Fan(Mind):\n"
        "    def decide(self, situation):\n"
        "        return 'praise'\n"
    )
    model = cascades(network={"people": 300})
    model.agents.set("mind", f"{file}:Fan")
    assert set(stepped(model, 1)["action"]) == {"praise"}


@both
def test_models_take_scenarios_and_plain_settings(make):
    model = make(Says(), scenarios="bundled", gossip={"weak": 0, "strong": 0})
    events = stepped(model, 2)
    assert {scenario.scenario_set for scenario in model.world.scenarios} == {"bundled"}
    assert len(events) and events["hop"].max() == 0


@pytest.mark.parametrize("kind", [SocietyModel, CascadeModel])
@pytest.mark.parametrize(("gossip", "runs"), [(Gossip(weak=0), 1), ([Gossip(), {"weak": 0}], 2)])
def test_batch_run_takes_settings_as_values(kind, gossip, runs):
    keys = {"gossip": gossip, "network": [{"people": 50}]}
    assert len(mesa.batch_run(kind, keys, max_steps=1, display_progress=False)) == runs
