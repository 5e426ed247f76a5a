"""The world that the engine's benchmarks run in: one mind, under the base rules."""

from typing import Any

import networkx as nx
import numpy as np

from normcascade.agents.mind import Mind
from normcascade.agents.registry import Registry
from normcascade.scenarios.vocabulary import Framing
from normcascade.sim import Gossip, NetworkSettings, Witnesses, build_network, from_networkx
from normcascade.sim.engine.world import World, shared_scenarios


def assemble_world(
    mind: Mind | str,
    network: nx.Graph | NetworkSettings,
    seed: int,
    witnesses: Any = None,
    gossip: Any = None,
) -> World:
    ties = from_networkx(network) if isinstance(network, nx.Graph) else build_network(network, seed)
    minds = (Registry().mind(mind),)
    scenarios = shared_scenarios(Registry().ratings.scenarios, minds, Framing.WOULD)
    rules = Witnesses.model_validate(witnesses or {}), Gossip.model_validate(gossip or {})
    return World(ties, minds, np.zeros(ties.people, np.uint8), scenarios, Framing.WOULD, *rules)
