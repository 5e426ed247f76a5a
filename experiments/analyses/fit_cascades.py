"""Cascade sizes, depths and counts by hop, as evidence."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from ..study.keys import Study
from .fit_evidence import Evidence, Expected, Feature
from .fit_observed import SIZES, Cascades
from .fit_simulation import Counts, Simulator

QUANTILES = (0.25, 0.5, 0.75, 0.9, 0.97)
LEAST_IN_A_BIN, MOST_SHARES = 15, 6
# Simulating eight cascades for each observed one widens an interval by 6%.
SIMULATED_PER_OBSERVED, LEAST_SIMULATED, MOST_SIMULATED = 8, 4000, 50_000
LEAST_SELECTED = 30


def cascade_evidence(observed: Cascades, simulator: Simulator) -> Evidence:
    """Simulated cascades count only if they are as large as the smallest observed. That is right
    for data selected on size, and changes nothing for data that were not."""
    counts = {str(name): column.to_numpy() for name, column in observed.counts.items()}
    edges = {name: _bin_edges(counts[name]) for name in SIZES if name in counts}
    least = {name: own[0] for name, own in edges.items() if own[0]}
    hops = observed.hops[:MOST_SHARES]
    is_open = observed.last_is_open and hops == observed.hops
    wanted = SIMULATED_PER_OBSERVED * len(observed.counts)
    wanted = min(max(wanted, LEAST_SIMULATED), MOST_SIMULATED)

    def columns(own: Counts) -> dict[Feature, np.ndarray]:
        return dict([*_size_features(own, edges), *_hop_features(own, hops, is_open)])

    def expect(study: Study) -> Expected | None:
        simulated = simulator.cascades(study, wanted, least, hops, is_open)
        if len(simulated["reach"]) < LEAST_SELECTED:
            return None
        own = columns({name: simulated[name] for name in simulated.keys() & counts.keys()})
        means = np.array([column.mean() for column in own.values()])
        return Expected(means, len(simulated["reach"]))

    own = columns(counts)
    values = np.column_stack([*own.values()]).astype(float)
    return Evidence([*own], values, np.arange(len(values)), expect, "cascades", least)


def _bin_edges(values: np.ndarray) -> list[int]:
    """Where each bin starts. They narrow toward the tail, and none is nearly empty."""
    edges = [int(values.min())]
    for edge in np.quantile(values, QUANTILES, method="lower") + 1:
        below = ((values >= edges[-1]) & (values < edge)).sum()
        if min(below, (values >= edge).sum()) >= LEAST_IN_A_BIN:
            edges.append(int(edge))
    # A single bin would show nothing, so a measure that hardly varies is cut above its commonest.
    return edges if len(edges) > 1 else [*edges, int(np.median(values)) + 1]


def _size_features(
    counts: Counts, edges: Mapping[str, list[int]]
) -> Iterator[tuple[Feature, np.ndarray]]:
    for name, starts in edges.items():
        values = counts[name]
        yield Feature(name), np.log1p(values)
        for start, stop in pairwise(starts):
            level = f"{start:,}" if stop == start + 1 else f"{start:,} to {stop - 1:,}"
            yield Feature(name, level), (values >= start) & (values < stop)
        yield Feature(name, f"{starts[-1]:,} or more"), values >= starts[-1]


def _hop_features(
    counts: Counts, hops: tuple[int, ...], is_open: bool
) -> Iterator[tuple[Feature, np.ndarray]]:
    """Shares, so that a cascade's shape is judged apart from its size."""
    if not hops:
        return
    total = sum(counts[f"hop {hop}"] for hop in hops)
    if "reach" not in counts:
        yield Feature("hops"), np.log1p(total)
    for hop in hops:
        level = f"{hop}{' or more' * (is_open and hop == hops[-1])}"
        yield (
            Feature("hops", level),
            counts[f"hop {hop}"] / np.maximum(counts.get("reach", total), 1),
        )
