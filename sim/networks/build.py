"""From `network.*` to a network. Each family has exactly the numbers of ties asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ..network import Codes, Network, Pairs, People, code_pairs, pair_codes
from .settings import FILE_KEYS, READING_KEYS, NetworkSettings

Proposal = Callable[[int], Pairs]
"""Draws that many candidate ties, which may repeat each other or ties that exist."""

# A rule has run out of pairs when this many rounds in a row find no new one.
PATIENCE = 20
# The most candidates in a round that makes up for duplicates, which bounds its memory.
MAX_CANDIDATES = 2_000_000


def build_network(settings: NetworkSettings, seed: int) -> Network:
    """Read `settings.file`, or else draw a network of the chosen family from `seed`."""
    if settings.file is not None:
        from .files import read_network

        return read_network(settings.file, settings).network
    # Settings cannot refuse these by themselves, since they also serve `from_networkx`.
    if keys := settings.changed([*READING_KEYS, *FILE_KEYS]):
        raise InputError(
            f"network.{keys[0]} says how to read network.file, which is not set. "
            "Set that, or remove this key."
        )
    builder = Builder(settings, np.random.default_rng(seed))
    getattr(builder, settings.kind)(*settings.tie_counts)
    attributes = pd.DataFrame({"group": builder.group})
    return replace(builder.draft.network(), attributes=attributes, notes=builder.notes)


def common_codes(one: Codes, other: Codes) -> Codes:
    """`np.intersect1d` for sorted, distinct codes, by whichever way is faster at their sizes."""
    few, many = sorted((one, other), key=len)
    if 8 * len(few) < len(many):
        return few[many.take(many.searchsorted(few), mode="clip") == few]
    both = np.concatenate([few, many])
    both.sort()
    return both[1:][both[1:] == both[:-1]]


class Draft:
    """The ties so far, as sorted batches of pair codes."""

    def __init__(self, people: int, rng: np.random.Generator) -> None:
        self.people = people
        self.rng = rng
        self.batches: list[Codes] = []
        self.strong: list[bool] = []

    def add(self, pairs: Pairs, strong: bool, at_most: int) -> int:
        """Tie those pairs that are not tied yet, and return how many they were."""
        codes = pair_codes(*pairs, self.people)[pairs[0] != pairs[1]]
        codes.sort()
        new = np.ones(len(codes), bool)
        new[1:] = codes[1:] != codes[:-1]
        codes = codes[new]
        for batch in self.batches:
            codes = np.delete(codes, codes.searchsorted(common_codes(codes, batch)))
        if len(codes) > at_most:
            codes = np.sort(self.rng.choice(codes, at_most, replace=False))
        if len(codes):
            self.batches.append(codes)
            self.strong.append(strong)
        return len(codes)

    def fill(self, count: int, strong: bool, propose: Proposal) -> int:
        """Add `count` ties, drawing again for duplicates. Returns fewer if the rule runs out."""
        missing, candidates, idle = count, count, 0
        while missing and idle < PATIENCE:
            added = self.add(propose(candidates), strong, missing)
            missing -= added
            idle = 0 if added else idle + 1
            expected = int(1.2 * missing * candidates / max(added, 0.5)) + 16
            candidates = min(expected, max(missing, min(self.people**2, MAX_CANDIDATES)))
        return count - missing

    def require(self, count: int, strong: bool, propose: Proposal, remedy: str) -> None:
        """Add exactly `count` ties."""
        if missing := count - self.fill(count, strong, propose):
            raise InputError(
                f"This network has no room for {missing:,} of its ties. {remedy}, "
                "or lower network.strong_degree or network.weak_degree."
            )

    @property
    def size(self) -> int:
        return sum(map(len, self.batches))

    def network(self) -> Network:
        strong = np.repeat(self.strong, [len(batch) for batch in self.batches])
        pairs = code_pairs(np.concatenate(self.batches), self.people)
        return Network.from_ties(self.people, *pairs, strong)


class Builder:
    """One method a family, then the kinds of tie that they are made of."""

    def __init__(self, settings: NetworkSettings, rng: np.random.Generator) -> None:
        self.settings = settings
        self.rng = rng
        self.people = settings.people
        self.draft = Draft(self.people, rng)
        self.notes: tuple[str, ...] = ()
        self.skew = 1.0
        if settings.kind == "scale_free":
            self.skew = (settings.exponent - 1) / (settings.exponent - 2)
        self.group = self.assign_groups()

    def layered(self, strong: int, weak: int) -> None:
        """A small world of strong ties, under weak ones that close triangles or go anywhere."""
        self.ring([(strong, True)])
        self.weak_layer(weak)

    def small_world(self, strong: int, weak: int) -> None:
        """Watts and Strogatz (1998): the nearest on the ring are strong, the next ones weak."""
        self.ring([(strong, True), (weak, False)])

    def scale_free(self, strong: int, weak: int) -> None:
        """The static model of Goh, Kahng and Kim (2001), with the same hubs in both layers."""
        self.scatter(strong, True)
        self.weak_layer(weak)

    def communities(self, strong: int, weak: int) -> None:
        """A planted partition: random ties inside each community, and bridges to anyone."""
        count = max(self.people // self.settings.community_size, 1)
        starts = np.arange(count + 1) * self.people // count
        community = np.repeat(np.arange(count), np.diff(starts))

        def neighbours(ties: int) -> Pairs:
            one = self.anyone(ties)
            return one, self.rng.integers(starts[community[one]], starts[community[one] + 1])

        layers = [
            (n, round(n * self.settings.bridges), s) for n, s in ((strong, True), (weak, False))
        ]
        for ties, bridges, is_strong in layers:
            self.draft.require(
                ties - bridges, is_strong, neighbours, "Raise network.community_size"
            )
        for _, bridges, is_strong in layers:
            self.scatter(bridges, is_strong)

    def random(self, strong: int, weak: int) -> None:
        """Erdős and Rényi's G(n, m)."""
        self.scatter(strong, True)
        self.scatter(weak, False)

    def ring(self, layers: list[tuple[int, bool]]) -> None:
        """Tie people to their nearest on a ring, one layer of (ties, strong) after another."""
        # Whoever comes first in this order gets the extra tie of a fractional degree.
        order = self.rng.permutation(self.people).astype(np.int32)
        first, loose_ends = 0, []
        for ties, strong in layers:
            lap, turn = np.divmod(np.arange(first, first + ties, dtype=np.int32), self.people)
            one = order.take(turn)
            other = (one + lap + 1) % self.people
            rewired = self.rng.choice(ties, round(ties * self.settings.bridges), replace=False)
            other[rewired] = one[rewired]  # a tie to oneself is left out
            kept = self.draft.add((one, other), strong, ties)
            loose_ends.append((ties - kept, strong, one[rewired]))
            first += ties
        for missing, strong, ends in loose_ends:
            missing -= self.draft.add((ends, self.partners(ends)), strong, missing)
            self.scatter(missing, strong)

    def weak_layer(self, ties: int) -> None:
        closing = round(ties * self.settings.clustering)
        self.scatter(ties - closing, False)
        # A stage at most doubles the ties; the next also closes triangles over the new ones.
        while stage := min(closing, self.draft.size):
            if not (closed := self.draft.fill(stage, False, self.open_triangles())):
                break
            closing -= closed
        if closing:
            self.scatter(closing, False)
            self.notes = (f"Weak ties drawn at random, as no triangle was left open: {closing:,}.",)

    def open_triangles(self) -> Proposal:
        """Draw two contacts of one person, who is picked in proportion to their ties."""
        so_far = self.draft.network()
        contacts, start = so_far.contacts.view(np.int32), so_far.bounds[:, 0].astype(np.int32)
        degree = so_far.bounds[:, 2].astype(np.int32) - start
        owner = np.repeat(np.arange(self.people, dtype=np.int32), degree)

        def propose(ties: int) -> Pairs:
            first = self.rng.integers(len(owner), size=ties, dtype=np.int32)
            middle = owner.take(first)
            second = start.take(middle) + self.rank(ties, degree.take(middle))
            return contacts.take(first), contacts.take(second)

        return propose

    def scatter(self, ties: int, strong: bool) -> None:
        """Add ties between people picked at random."""

        def propose(count: int) -> Pairs:
            one = self.anyone(count)
            return one, self.partners(one)

        remedy = "Lower network.homophily" if self.settings.homophily else "Raise network.people"
        self.draft.require(ties, strong, propose, remedy)

    def partners(self, people: People) -> People:
        """Someone for each of `people`: from their own group with the chance `homophily`."""
        partners = self.anyone(len(people))
        if self.settings.homophily:
            loyal = self.rng.random(len(people)) < self.settings.homophily
            group, size = self.group[people[loyal]], np.bincount(self.group)
            rank = self.rank(len(group), size[group], self.skew)
            partners[loyal] = self.people_by_group[(size.cumsum() - size)[group] + rank]
        return partners

    def anyone(self, count: int) -> People:
        return self.rank(count, self.people, self.skew)

    def rank(self, count: int, below: int | People, skew: float = 1) -> People:
        """Random whole numbers under `below`. A skew above 1 favours the first, who become hubs."""
        fraction = self.rng.random(count)
        fraction **= skew
        fraction *= below
        return fraction.astype(np.int32)

    def assign_groups(self) -> People:
        """Groups are stretches of the ring, or runs of communities, with some people shuffled."""
        group = np.arange(self.people) * self.settings.groups // self.people
        # A local tie is homophilous if both its ends stay, so each stays with the square root.
        # Hubs are the first people, and must not all fall into the first group.
        stays = self.settings.homophily**0.5 if self.skew == 1 else 0
        moved = self.rng.random(self.people) >= stays
        group[moved] = self.rng.permutation(group[moved])
        return group

    @cached_property
    def people_by_group(self) -> People:
        return np.argsort(self.group, kind="stable")
