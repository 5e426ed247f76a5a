import networkx as nx
import numpy as np
import pytest

from normcascade.agents.registry import Registry
from normcascade.sim import from_networkx
from normcascade.sim.engine.world import World
from normcascade.sim.society.settings import SocietyKeys
from normcascade.sim.society.simulation import Simulation

from ...llm_fixtures import llm, server, stories  # noqa: F401
from ...loopback_model import MODEL, answer, says
from .conftest import run_society

LIVE = f"live:{MODEL}"


@pytest.mark.parametrize("exact", [False, True])
def test_a_live_model_reacts_and_moderates(server, llm, exact):  # noqa: F811
    server.respond = lambda request: says(answer(request, "stay_away"))
    graph = nx.star_graph(2)
    nx.set_edge_attributes(graph, "weak", "tie")
    registry = Registry(scenarios=tuple(stories(1)), llm=llm(exact=exact))
    minds, mind_of = (registry.mind(LIVE),), np.zeros(3, np.uint8)
    world = World(from_networkx(graph), minds, mind_of, registry.scenarios)
    keys = SocietyKeys(
        steps=1,
        society={"mechanisms": "memory", "violation_rate": 0, "inject": {"step": 1, "person": 0}},
        policy={"ai_moderator": {"judge": LIVE, "monitoring": 1}},
    )
    history = run_society(Simulation(world, keys, 0, policy="ai_moderator", registry=registry))
    assert history.timeline.loc[0, ["ties_cut", "penalties", "gaps"]].tolist() == [2, 1, 0]
    assert np.isnan(history.outcomes["tolerated_sanction_rate"])  # nobody rated this scenario
