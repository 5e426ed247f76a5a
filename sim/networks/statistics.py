"""What a network turned out to be like: its statistics, shared contacts and paths."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..compiling import compiled
from ..network import Network, People

# Above this many ties, triangles are counted on a sample of this size.
SAMPLED_TIES = 10_000


def network_statistics(network: Network) -> dict[str, float]:
    """Size, degrees, clustering, bridges, homophily and connectedness; see docs/networks.md.

    `transitivity` and `local_bridges` come from a fixed sample of ties in a large network.
    """
    source, target, _ = network.ties()
    strong, weak = network.degrees.T
    degree = strong + weak
    sample = np.random.default_rng(0).choice(len(source), min(len(source), SAMPLED_TIES), False)
    shared = shared_contacts(network, source[sample], target[sample])
    # Each triangle is seen from its three ties, as it closes three paths of length two.
    paths = (degree * (degree - 1) // 2).sum()
    return {
        "people": network.people,
        "ties": len(source),
        "mean_strong_degree": float(strong.mean()),
        "mean_weak_degree": float(weak.mean()),
        "degree_sd": float(degree.std()),
        "max_degree": int(degree.max()),
        "transitivity": float(shared.mean() * len(source) / max(paths, 1)),
        "local_bridges": float((shared == 0).mean()),
        "group_assortativity": assortativity(network.attributes, source, target),
        "largest_component": float(in_largest_component(network).mean()),
    }


def assortativity(attributes: pd.DataFrame | None, source: People, target: People) -> float:
    """Newman's (2003) coefficient for `group`, over ties between people whose groups are known."""
    if attributes is None or "group" not in attributes:
        return np.nan
    group = pd.factorize(attributes["group"])[0].astype(np.int32)
    ends_of_ties = np.stack([group[source], group[target]])
    one, other = ends_of_ties = ends_of_ties.compress(ends_of_ties.min(axis=0) >= 0, axis=1)
    ends = np.bincount(ends_of_ties.ravel())
    if np.count_nonzero(ends) < 2:
        return np.nan
    by_chance = np.square(ends / ends.sum()).sum()
    return float(((one == other).mean() - by_chance) / (1 - by_chance))


def shared_contacts(network: Network, one: People, other: People) -> NDArray[np.int32]:
    """For each pair, the number of people tied to both."""
    degree = network.degrees.sum(axis=1)
    # Marking the end with more contacts, once for all its pairs, keeps hubs cheap.
    swap = degree[one] < degree[other]
    larger, smaller = (
        np.where(swap, *ends).astype(np.int32) for ends in ((other, one), (one, other))
    )
    shared, marks = np.zeros(len(one), np.int32), np.full(network.people, -1, np.int32)
    _count(network.bounds, network.contacts, larger, smaller, larger.argsort(), marks, shared)
    return shared


@compiled
def _count(
    bounds: NDArray[np.uint32],
    contacts: NDArray[np.uint32],
    larger: NDArray[np.int32],
    smaller: NDArray[np.int32],
    order: NDArray[np.intp],
    marks: NDArray[np.int32],
    shared: NDArray[np.int32],
) -> None:
    marked = -1
    for pair in order:
        if larger[pair] != marked:
            marked = larger[pair]
            for place in range(bounds[marked, 0], bounds[marked, 2]):
                marks[contacts[place]] = marked
        for place in range(bounds[smaller[pair], 0], bounds[smaller[pair], 2]):
            shared[pair] += marks[contacts[place]] == marked


def overlap(network: Network, one: People, other: People) -> NDArray[np.float64]:
    """The share of a tied pair's other contacts that both have (Onnela et al. 2007)."""
    shared = shared_contacts(network, one, other)
    degree = network.degrees.sum(axis=1)
    return shared / np.maximum(degree[one] + degree[other] - 2 - shared, 1)


def adjacency(network: Network) -> sparse.csr_array:
    starts = np.append(network.bounds[:, 0], network.bounds[-1, 2]).astype(np.int32)
    contacts = network.contacts[: starts[-1]].astype(np.int32)
    return sparse.csr_array(
        (np.ones(len(contacts)), contacts, starts), (network.people, network.people)
    )


def in_largest_component(network: Network) -> NDArray[np.bool_]:
    # The matrix is symmetric, so its strong components are its components, without a transpose.
    component = sparse.csgraph.connected_components(adjacency(network), connection="strong")[1]
    return component == np.bincount(component).argmax()


def distances(network: Network, person: int) -> NDArray[np.float64]:
    """The number of ties between `person` and everyone else; infinite if there is no path."""
    return sparse.csgraph.dijkstra(adjacency(network), indices=person)
