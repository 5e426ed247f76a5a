"""A social graph held as arrays, with no Python object per person."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import pandas as pd

# The kernel reads contacts in blocks of this many, so the array ends in as many spare entries.
CONTACT_BLOCK = 24
STRONG, WEAK, NO_TIE = range(3)  # their places in TIES

People = Codes = NDArray[np.signedinteger]
Pairs = tuple[People, People]


@dataclass(frozen=True, eq=False)
class Network:
    """People 0, 1, 2, ... and their undirected strong and weak ties."""

    bounds: NDArray[np.uint32]
    """[person, 3]: where in `contacts` the strong ties start, the weak ones start, and both end."""
    contacts: NDArray[np.uint32]
    """Each person's strong contacts in rising order, then the weak ones, then the next person's."""
    names: NDArray[np.object_] | None = None
    """What the source called each person, if not their number."""
    attributes: "pd.DataFrame | None" = None
    """One row a person: gender, group, mind or whatever else the source had."""
    notes: tuple[str, ...] = field(default=())
    """What reading the source merged or dropped, as sentences for the user."""

    @classmethod
    def from_ties(
        cls, people: int, source: ArrayLike, target: ArrayLike, strong: ArrayLike
    ) -> Self:
        """Build from distinct pairs of distinct people, each pair given once."""
        # One sort of (person, weak, contact) packed in an integer orders every row. It is packed
        # in place, and in 32 bits where they suffice, since sweeps build networks constantly.
        bits = int(people).bit_length()
        packed = np.uint32 if 2 * bits < 32 else np.uint64
        arcs = np.array([source, target], packed)
        arcs <<= 1
        arcs |= ~np.asarray(strong, bool)
        arcs <<= bits
        arcs[0] |= np.asarray(target, packed)
        arcs[1] |= np.asarray(source, packed)
        arcs = arcs.ravel()
        arcs.sort()
        starts = arcs.searchsorted(np.arange(2 * people + 1, dtype=packed) << bits)
        bounds = np.stack([starts[:-1:2], starts[1::2], starts[2::2]], axis=1)
        contacts = np.zeros(len(arcs) + CONTACT_BLOCK, np.uint32)
        np.bitwise_and(arcs, (1 << bits) - 1, out=contacts[: len(arcs)])
        return cls(bounds.astype(np.uint32), contacts)

    @property
    def people(self) -> int:
        return len(self.bounds)

    @property
    def degrees(self) -> NDArray[np.int64]:
        """[person, 2]: the numbers of strong and of weak ties."""
        return np.diff(self.bounds.astype(np.int64), axis=1)

    def ties(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """Each pair once, as (source, target, strong) with source < target."""
        degrees = self.degrees
        source = np.repeat(np.arange(self.people, dtype=np.uint32), degrees.sum(axis=1))
        strong = np.repeat(np.tile([True, False], self.people), degrees.ravel())
        once = np.flatnonzero(source < self.contacts[: len(source)])
        return source[once].astype(np.int64), self.contacts[once].astype(np.int64), strong[once]


def pair_codes(one: People, other: People, people: int) -> Codes:
    """One integer for each pair, the same in either direction."""
    bits = people.bit_length()
    # Sorting is most of the work, and 32-bit integers sort over twice as fast.
    codes = np.minimum(one, other).astype(np.int32 if 2 * bits < 32 else np.int64, copy=False)
    codes <<= bits
    codes |= np.maximum(one, other)
    return codes


def code_pairs(codes: Codes, people: int) -> Pairs:
    bits = people.bit_length()
    halves = codes >> bits, codes & (1 << bits) - 1
    return halves[0].astype(np.int32, copy=False), halves[1].astype(np.int32, copy=False)


def tie_between(network: Network, one: int, other: int) -> int:
    first, weak_from, stop = network.bounds[one].tolist()
    contacts = network.contacts[first:stop].tolist()
    return int(first + contacts.index(other) >= weak_from) if other in contacts else NO_TIE


def tidied(network: Network, people: int = 0) -> Network:
    """A copy without room between people's contacts, grown to so many `people`."""
    degrees = np.pad(network.degrees, ((0, max(people - network.people, 0)), (0, 0)))
    counts, ends = degrees.sum(axis=1), degrees.cumsum().reshape(-1, 2)
    bounds = np.column_stack([ends[:, 1] - counts, ends])
    shifts = network.bounds[:, 0] - bounds[: network.people, 0]
    places = np.repeat(shifts, counts[: network.people]) + np.arange(ends[-1, 1])
    arcs = np.repeat(np.arange(degrees.size) << 32, degrees.ravel()) | network.contacts[places]
    arcs.sort(kind="stable")  # which is quick, since nearly all are in order
    contacts = np.pad(arcs.astype(np.uint32), (0, CONTACT_BLOCK))
    return replace(network, bounds=bounds.astype(np.uint32), contacts=contacts)


def with_ties(network: Network, ties: Mapping[tuple[int, int], int]) -> Network:
    """`ties` is by pair, the lower number first."""
    if not ties:
        return network
    source, target, strong = network.ties()
    (one, other), kinds = np.array(list(ties)).T, np.array(list(ties.values()))
    kept = ~np.isin(source * network.people + target, one * network.people + other)
    pairs = zip((source, target, strong), (one, other, kinds == STRONG), strict=True)
    columns = (np.concatenate([old[kept], given[kinds != NO_TIE]]) for old, given in pairs)
    new = Network.from_ties(network.people, *columns)
    return replace(network, bounds=new.bounds, contacts=new.contacts)
