"""A world under the base rules, with no setting."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx

from normcascade.agents.human import HUMAN
from normcascade.agents.mind import Mind
from normcascade.agents.registry import Registry
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.scenario_sets import load_scenarios
from normcascade.scenarios.vocabulary import Framing, Scenario
from normcascade.sim.engine.world import World, mixed_minds, shared_scenarios
from normcascade.sim.network import Network
from normcascade.sim.networks.build import build_network
from normcascade.sim.networks.graphs import from_networkx
from normcascade.sim.networks.placement import Placement, place
from normcascade.sim.networks.settings import NetworkSettings
from normcascade.sim.settings import Gossip, Witnesses

Keys = Mapping[str, Any] | None
AnyNetwork = nx.Graph | Network | NetworkSettings | Keys
AnyScenarios = str | Path | Sequence[Scenario] | None


def assemble_world(
    mind: Mind | str,
    network: AnyNetwork,
    seed: int,
    share: float = 1,
    placement: Placement | str = Placement.RANDOM,
    framing: Framing | str = Framing.WOULD,
    witnesses: Witnesses | Keys = None,
    gossip: Gossip | Keys = None,
    scenarios: AnyScenarios = None,
) -> World:
    """`share` of the people hold `mind` and the rest are human."""
    if not 0 <= share <= 1:
        raise InputError(f"share is {share}. Give a part of the population, from 0 to 1.")
    if isinstance(network, nx.Graph):
        network = from_networkx(network)
    elif not isinstance(network, Network):
        network = build_network(NetworkSettings.model_validate(network or {}), seed)
    given = load_scenarios(str(scenarios)) if isinstance(scenarios, str | Path) else scenarios
    registry, framing = Registry(scenarios=tuple(given or ())), Framing(framing)
    chosen = place(network, share, Placement(placement), seed)
    minds, mind_of = mixed_minds(registry.mind(mind), registry.mind(HUMAN), chosen)
    shared = shared_scenarios(registry.scenarios or registry.ratings.scenarios, minds, framing)
    rules = Witnesses.model_validate(witnesses or {}), Gossip.model_validate(gossip or {})
    return World(network, minds, mind_of, shared, framing, *rules, chosen if share < 1 else None)
