"""Where each person is drawn, and how large a network may be for that."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csgraph
from scipy.spatial.distance import cdist

from ...agents.recorded import Floats
from ...scenarios.errors import InputError
from ...sim.network import Network

MAX_PEOPLE, MAX_TIES = 3000, 50_000
PIVOTS = 60
WEAK_TIE_LENGTH = 6
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def refuse_undrawable(people: int, ties: int) -> None:
    if people > MAX_PEOPLE or ties > MAX_TIES:
        raise InputError(
            f"The dashboard draws at most {MAX_PEOPLE:,} people and {MAX_TIES:,} ties, and this "
            f"network has {people:,} and {ties:,}. Choose a smaller one, or use `normcascade run`."
        )


def lay_out_network(network: Network) -> Floats:
    """[person, 2]: places in the unit disc, near the person's ties and clear of each other."""
    ties = np.array(network.ties(), np.int32)
    refuse_undrawable(network.people, ties.shape[1])
    return _places(network.people, ties.tobytes())


@lru_cache(maxsize=8)
def _places(people: int, ties: bytes) -> Floats:
    # Pivot MDS (Brandes and Pich 2007), as a spring layout takes over 10 s for 2,000 people.
    source, target, strong = np.frombuffer(ties, np.int32).reshape(3, -1)
    lengths = coo_array((np.where(strong, 1, WEAK_TIE_LENGTH), (source, target)), (people, people))
    pivots = np.random.default_rng(0).permutation(people)[:PIVOTS]
    squares = csgraph.dijkstra(lengths.tocsr(), directed=False, indices=pivots).T ** 2
    squares = np.minimum(squares, squares[np.isfinite(squares)].max())
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    wanted = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    wanted = _by_island(wanted, csgraph.connected_components(lengths, directed=False)[1])
    # Each takes a seat on a sunflower spiral, so that nobody hides another from a click.
    turns = np.arange(people)
    spiral = np.sqrt((turns + 0.5) / people) * np.exp(1j * GOLDEN_ANGLE * turns)
    seats = np.column_stack([spiral.real, spiral.imag])
    return seats[linear_sum_assignment(cdist(wanted, seats, "sqeuclidean"))[1]]


def _by_island(places: Floats, island_of: NDArray[np.int32]) -> Floats:
    """Give each group with no tie to the rest a patch of its own, the largest in the middle."""
    shares, taken = np.bincount(island_of) / len(places), 0.0
    for turn, island in enumerate(np.argsort(-shares, kind="stable")):
        own = places[island_of == island] - places[island_of == island].mean(axis=0)
        own *= shares[island] / (2 * own.std() + 1e-12)
        centre = np.sqrt(taken) * np.exp(1j * GOLDEN_ANGLE * turn)
        places[island_of == island] = own + np.array([centre.real, centre.imag])
        taken += shares[island]
    return places
