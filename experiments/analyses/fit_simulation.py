"""The baseline's cascades under any values of the keys, always with the same luck."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...agents.names import LIVE, SURVEYED
from ...scenarios.errors import InputError
from ...sim.engine.incidents import Incidents, draw_incidents
from ...sim.engine.run import run_incidents
from ...sim.engine.world import World
from ...sim.measures import SIZES
from ...sim.network import Network
from ...sim.networks.settings import NetworkSettings
from ..study.keys import Study
from ..study.minds import CheckedMinds, StudyRequest, make_minds
from .society_plan import replicate_seed

Counts = dict[str, np.ndarray]
NETWORKS = 4
# Values under which cascades are vast, or hardly ever large enough, get no more work than this.
MOST_PEOPLE_REACHED, MOST_BATCHES = 3_000_000, 200
FIRST_BATCH, BATCH = 500, 4096


def baseline_alone(request: StudyRequest) -> StudyRequest:
    """So that no other mind is made, or paid for."""
    name = CheckedMinds(request, control=False).names[0]
    alone = request.study.model_copy(update={"minds": (name,), "baseline": name})
    return replace(request, study=alone)


class Simulator:
    def __init__(self, request: StudyRequest, workers: int | None) -> None:
        self.request, self.workers = baseline_alone(request), workers
        alone, name = self.request.study, self.request.study.minds[0]
        self.minds = make_minds(self.request, control=False)
        mind = self.minds.baseline
        if mind.table(self.minds.scenarios, alone.framing) is None:
            surveyed = SURVEYED + name.removeprefix(LIVE) if name.startswith(LIVE) else "human"
            raise InputError(
                f"The baseline {mind.label} is asked for every reaction, and a fit needs millions. "
                f"Set baseline to a mind with a table of chances, such as {surveyed}."
            )
        self._world: Callable[..., World] = lru_cache(NETWORKS)(self._new_world)
        self._network: Callable[..., Network] = lru_cache(NETWORKS)(self._new_network)

    def _new_network(self, settings: NetworkSettings, seed: int) -> Network:
        study = self.request.study.model_copy(update={"network": settings})
        return replace(self.request, study=study).network(seed)

    def _new_world(self, settings: NetworkSettings, seed: int) -> World:
        network = self._network(settings, 0 if self.request.network_is_given else seed)
        return next(iter(self.minds.worlds(self.request.study, network, seed).values()))

    def cascades(
        self,
        study: Study,
        wanted: int,
        least: Mapping[str, int],
        hops: tuple[int, ...] = (),
        is_open: bool = False,
    ) -> Counts:
        """Up to `wanted` cascades whose sizes are at `least` these, from several networks."""
        parts: dict[str, list[np.ndarray]] = defaultdict(list)
        worlds: dict[int, World] = {}
        first = found = reached = 0
        for batch in range(MOST_BATCHES):
            # The study's own seed is left out, in case the observed data were simulated with it.
            seed = replicate_seed(study.seed, 1 + batch % NETWORKS)
            if seed not in worlds:
                world = self._world(study.network, seed)
                worlds[seed] = replace(world, witnesses=study.witnesses, gossip=study.gossip)
            world, count = worlds[seed], FIRST_BATCH if batch < NETWORKS else BATCH
            incidents = draw_incidents(
                seed, count, len(world.scenarios), world.network.people, first
            )
            sizes = self._sizes(world, incidents)
            large = np.all([sizes[name] >= size for name, size in {"reach": 0, **least}.items()], 0)
            kept = np.flatnonzero(large)[: wanted - found]
            own = {name: sizes[name][kept] for name in SIZES}
            own |= self._by_hop(world, incidents.take(kept), own, hops, is_open)
            for name, column in own.items():
                parts[name].append(column)
            first, found, reached = first + count, found + len(kept), reached + sizes["reach"].sum()
            if found == wanted or reached > MOST_PEOPLE_REACHED * (1 if found > first / 2 else 3):
                break
        return {name: np.concatenate(columns) for name, columns in parts.items()}

    def _sizes(self, world: World, incidents: Incidents) -> Counts:
        sizes = run_incidents(world, incidents, workers=self.workers).tallies.sizes
        return dict(zip(SIZES, sizes.T, strict=False))

    def _by_hop(
        self,
        world: World,
        incidents: Incidents,
        sizes: Counts,
        hops: tuple[int, ...],
        is_open: bool,
    ) -> Counts:
        """With the same luck, a cascade that is stopped at a hop reaches all who learn by then."""

        def reach_by(hop: int) -> np.ndarray:
            reach = sizes["reach"] * (hop >= 0)
            deeper = np.flatnonzero(sizes["depth"] > hop)
            if hop >= 0 and len(deeper) and not (is_open and hop == hops[-1]):
                stopped = replace(world, gossip=world.gossip.model_copy(update={"max_hops": hop}))
                reach[deeper] = self._sizes(stopped, incidents.take(deeper))["reach"]
            return reach

        if not hops:
            return {}
        by_hop = np.diff([reach_by(hop) for hop in (hops[0] - 1, *hops)], axis=0)
        return {f"hop {hop}": counts for hop, counts in zip(hops, by_hop, strict=True)}
