import mesa
import networkx as nx
from pandas.testing import assert_frame_equal

from normcascade.experiments import load_study
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.sim import SocietyModel, to_networkx

FORMER = load_study(**FORMER_RULES)
SOCIETY = {"mechanisms": "all", "violation_rate": 0.05}


def test_the_model_steps_through_the_same_history_as_a_run(run, town):
    world = town("gpt-5.2", share=0.5)
    model = SocietyModel(
        "gpt-5.2", world.network, share=0.5, society=SOCIETY, policy="amnesty", rng=0, study=FORMER
    )
    assert isinstance(model, mesa.Model) and model.events.empty
    assert model.history().timeline.empty
    for _ in range(35):
        model.step()
    expected = run(world, 35, "amnesty", **SOCIETY)
    assert_frame_equal(model.datacollector.get_model_vars_dataframe(), expected.timeline)
    assert_frame_equal(model.events, expected.events.query("step == 35").reset_index(drop=True))
    assert_frame_equal(model.people, expected.people)
    for name in ("reputation", "ostracised", "sanctions_received"):
        assert model.agents.get(name) == expected.people[name].tolist()


def test_the_graph_and_the_grid_follow_the_ties(town):
    society = SOCIETY | {"avoidance": {"half_life": 5}}
    model = SocietyModel("claude-4.5-opus", town().network, society=society, rng=0)
    agents, first_ties = model.agents, model.graph.number_of_edges()
    for _ in range(30):
        model.step()
    now = to_networkx(model.history().network)
    assert nx.utils.edges_equal(model.graph.edges(data="tie"), now.edges(data="tie"))
    assert now.number_of_edges() < first_ties
    for agent in agents:
        assert {other.number for other in agent.cell.neighborhood.agents} == set(now[agent.number])


def test_an_injected_violation_meets_the_minds_that_people_hold_now(town, fixed):
    model = SocietyModel(fixed(), town().network, society={"violation_rate": 0}, rng=0)
    model.step()
    model.agents.set("mind", fixed("praise", name="fan"))
    model.inject(scenario=7, person=3)
    model.step()
    facts = model.events[["step", "cause", "scenario", "violator", "action"]].drop_duplicates()
    assert facts.to_numpy().tolist() == [[2, "injected", "7", 3, "praise"]]
    model.step()
    assert model.events.empty
