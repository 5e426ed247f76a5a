"""Rules 2 to 5 of sim/rules.py, made fast. A cascade runs by `hop_loop` or `hop_by_hop`.

Loops count with `n += condition` in place of `if`, since a processor cannot predict a draw.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..compiling import inlined, spliced
from ..network import CONTACT_BLOCK, Network
from ..settings import Gossip, Witnesses
from .actions import GAP, GOSSIP, STRANGER, STRONG, UNHEEDED, WEAK
from .draws import (
    AUDIENCE,
    HEEDING,
    TELLING,
    TELLING_OUTSIDER,
    WITNESS,
    Key,
    draw_contact,
    draw_contacts,
    lowest_bit,
    pick,
    prefetch,
    subkey,
    uniform,
    winning_places,
)
from .incidents import NOBODY, Event, Incident
from .records import Records

KNOWS = 4  # the bit of a mark that is set above the tie
REMOVED = STRANGER + 1
CACHED_PEOPLE = 100_000  # up to here a network stays in cache, and loading far ahead does not pay

Context = TypeVar("Context")


class Rules(NamedTuple):
    """The parameters of rules 2 to 4."""

    witnesses: tuple[int, int, int]
    spread: float
    credence: float
    tell_strong: float
    tell_weak: float
    outsiders: float
    max_hops: int


def pack_rules(witnesses: Witnesses, gossip: Gossip) -> Rules:
    chances = (gossip.credence, gossip.strong, gossip.weak, gossip.outsiders)
    max_hops = -1 if gossip.max_hops is None else gossip.max_hops
    counts = witnesses.strong, witnesses.weak, witnesses.stranger
    return Rules._make([counts, float(witnesses.spread), *map(float, chances), max_hops])


class Cascade(NamedTuple):
    """A network with room for one cascade at a time."""

    bounds: NDArray[np.uint32]
    contacts: NDArray[np.uint32]
    people: int
    """How many there are, without the removed."""
    marks: NDArray[np.uint8]
    """Each person's tie to the violator, and whether they know."""
    knowers: NDArray[np.uint32]
    """Those who know, in the order of learning."""
    routes: NDArray[np.uint32]
    """For each knower past the witnesses, the place in `contacts` of the tie that told them."""
    gossips: NDArray[np.uint32]
    """Those who gossip at this hop."""
    told: NDArray[np.uint32]
    """The places in `contacts` of the ties that carry gossip at this hop."""
    drawn: NDArray[np.uint32]
    """Room for a hop's draws of who is told: see `draw_contacts`."""


def blank_cascade(network: Network, removed: Sequence[int] = ()) -> Cascade:
    marks = np.full(network.people, STRANGER, np.uint8)
    marks[list(removed)] = REMOVED
    knowers, routes, gossips = np.zeros((3, network.people + 1), np.uint32)
    told = np.empty(len(network.contacts) + CONTACT_BLOCK, np.uint32)
    drawn = np.empty(2 * (network.people + len(network.contacts) // CONTACT_BLOCK), np.uint32)
    people = network.people - len(removed)
    return Cascade(
        network.bounds, network.contacts, people, marks, knowers, routes, gossips, told, drawn
    )


@inlined
def tie_to_violator(marks: NDArray[np.uint8], person: int) -> int:
    return marks[person] & (KNOWS - 1)


@inlined
def _learn(marks: NDArray[np.uint8], knowers: NDArray[np.uint32], person: Any, known: int) -> int:
    """A person learns of an incident once. Returns how many know now."""
    mark: Any = marks[person]
    marks[person] = mark | KNOWS
    knowers[np.uint32(known)] = person
    return known + (mark < KNOWS)


@spliced
def _draw_witnesses(cascade: Cascade, rules: Rules, key: Key, violator: int) -> int:
    bounds, marks, known = cascade.bounds, cascade.marks, 0
    strangers = cascade.people - 1
    for tie in range(STRANGER):
        first = np.int64(bounds[violator, tie])
        available: Any = np.int64(bounds[violator, tie + 1]) - first
        strangers -= available
        enough, attempt = known + min(rules.witnesses[tie], available), 0
        while known < enough:
            place = np.uint32(first + pick(key, WITNESS + tie, attempt, available))
            known = _learn(marks, cascade.knowers, cascade.contacts[place], known)
            attempt += 1
    wanted = rules.witnesses[STRANGER]
    if rules.spread:
        scale = math.log(2) / -math.log(uniform(key, AUDIENCE, 0) + 2.0**-32)
        wanted = int(min(wanted * scale**rules.spread + 0.5, strangers))
    enough, attempt = known + min(wanted, strangers), 0
    while known < enough:
        person = pick(key, WITNESS + STRANGER, attempt, len(marks))
        if marks[person] == STRANGER:
            known = _learn(marks, cascade.knowers, person, known)
        attempt += 1
    return known


@inlined
def _spare_outsiders(cascade: Cascade, key: Key, chance: float, first: int, stop: int) -> None:
    """Of a teller's winners, those with no tie to the violator must win a second draw."""
    blocks: Any = cascade.drawn
    for at in range(first, stop, 2):
        left = np.int64(blocks[at + 1])
        while left:
            lane, left = lowest_bit(left), left & (left - 1)
            contact: Any = cascade.contacts[blocks[at] + lane]
            is_spared = uniform(key, TELLING_OUTSIDER, contact) >= chance
            blocks[at + 1] ^= (
                is_spared & (tie_to_violator(cascade.marks, contact) == STRANGER)
            ) << lane


@spliced
def spread_gossip(
    context: object, cascade: Cascade, rules: Rules, key: Key, gossips: int, known: int
) -> int:
    """The first `gossips` of `cascade.gossips` tell their contacts. Returns how many know now."""
    bounds, contacts, marks, routes = cascade.bounds, cascade.contacts, cascade.marks, cascade.told
    blocks, filled, next_key = cascade.drawn, 0, subkey(key, TELLING, cascade.gossips[0])
    for place in range(gossips):
        # Each teller's key is made a turn ahead, so that their draws need not wait for it.
        teller, own_key, before = cascade.gossips[place], next_key, filled
        next_key = subkey(key, TELLING, cascade.gossips[place + 1])
        filled = draw_contacts(
            own_key, bounds, contacts, teller, rules.tell_strong, rules.tell_weak, blocks, filled
        )
        if rules.outsiders < 1:
            _spare_outsiders(cascade, own_key, rules.outsiders, before, filled)
    for place in range(winning_places(blocks, filled, routes)):
        cascade.routes[np.uint32(known)] = route = routes[place]
        if len(marks) > CACHED_PEOPLE:
            prefetch(bounds[contacts[route]], 0)  # for the next hop
        known = _learn(marks, cascade.knowers, contacts[route], known)
    return known


Spread = Callable[[Any, Cascade, Rules, Key, int, int], int]


def spread_by(factor: Callable[[Context, int, int], float]) -> Spread:
    """`spread_gossip`, a contact at a time, with each chance of telling multiplied by
    `factor(context, teller, contact)`."""

    @inlined
    def spread(
        context: Context, cascade: Cascade, rules: Rules, key: Key, gossips: int, known: int
    ) -> int:
        bounds, marks = cascade.bounds, cascade.marks
        for teller in cascade.gossips[:gossips]:
            own_key = subkey(key, TELLING, teller)
            for place in range(bounds[teller, 0], bounds[teller, 2]):
                contact = int(cascade.contacts[place])
                spared = uniform(own_key, TELLING_OUTSIDER, contact) >= rules.outsiders
                if marks[contact] >= KNOWS or (marks[contact] == STRANGER and spared):
                    continue
                chance = rules.tell_strong if place < bounds[teller, 1] else rules.tell_weak
                if draw_contact(own_key, contact, chance * factor(context, teller, contact)):
                    cascade.routes[known] = place
                    known = _learn(marks, cascade.knowers, contact, known)
        return known

    return spread


@inlined
def _mark_ties(cascade: Cascade, violator: int) -> None:
    first, weak_from = cascade.bounds[violator, 0], cascade.bounds[violator, 1]
    for place in range(first, cascade.bounds[violator, 2]):
        cascade.marks[cascade.contacts[place]] = STRONG if place < weak_from else WEAK
    cascade.marks[violator] |= KNOWS  # so they are never told


@inlined
def _erase_marks(cascade: Cascade, violator: int, known: int) -> None:
    """Erasing only what was touched keeps a small cascade cheap in a large network."""
    for place in range(cascade.bounds[violator, 0], cascade.bounds[violator, 2]):
        cascade.marks[cascade.contacts[place]] = STRANGER
    for place in range(known):
        cascade.marks[cascade.knowers[place]] = STRANGER
    cascade.marks[violator] = STRANGER


def hop_loop(
    react: Callable[[Context, Cascade, int, float, int, int], int], spread: Spread = spread_gossip
) -> Callable[[Context, Cascade, Rules, Key, int], tuple[int, int]]:
    """The loop of one cascade, which returns its reach and depth.

    At each hop, `react(context, cascade, hop, heeding chance, first, stop)` has the knowers from
    `first` to `stop` act, puts those who gossip into `cascade.gossips`, and counts them.
    """

    @spliced
    def run(
        context: Context, cascade: Cascade, rules: Rules, key: Key, violator: int
    ) -> tuple[int, int]:
        _mark_ties(cascade, violator)
        known, reacted, hop = _draw_witnesses(cascade, rules, key, violator), 0, 0
        while reacted < known:
            gossips = react(context, cascade, hop, rules.credence**hop, reacted, known)
            reacted = known
            if gossips and hop != rules.max_hops:
                known = spread(context, cascade, rules, key, gossips, known)
            hop += 1
        _erase_marks(cascade, violator, known)
        return known, max(hop - 1, 0)

    return run


def hop_by_hop(spread: Spread = spread_gossip) -> Callable[..., int]:
    """One turn of that loop, for the round driver. It logs in `new` those who learn at the hop
    after the `earlier` events, and counts them."""

    @inlined
    def turn(
        context: object,
        cascade: Cascade,
        rules: Rules,
        incident: Incident,
        row: int,
        earlier: Records[Event],
        new: Records[Event],
        gaps_gossip: bool,
    ) -> int:
        key, violator, before = incident.key, incident.violator, len(earlier)
        known, first, hop = 0, 0, earlier[before - 1].hop + 1 if before else 0
        _mark_ties(cascade, violator)
        for event in earlier:
            known = _learn(cascade.marks, cascade.knowers, event.person, known)
            first += event.hop < hop - 1
        gossips = find_gossips(cascade.gossips, earlier[first:], gaps_gossip)
        if hop == 0:
            known = _draw_witnesses(cascade, rules, key, violator)
        elif gossips and hop - 1 != rules.max_hops:
            known = spread(context, cascade, rules, key, gossips, known)
        chance = doubted(rules.credence**hop, incident.doubt)
        log_hop(cascade, key, row, hop, chance, before, new[: known - before])
        _erase_marks(cascade, violator, known)
        return known - before

    return turn


@inlined
def teller_of(cascade: Cascade, event: Event) -> int:
    """Who told this hearer: the one in whose contacts the route lies."""
    low, high = 0, len(cascade.bounds)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if cascade.bounds[middle, 0] <= event.route else (low, middle)
    return low


@inlined
def heeds(key: Key, person: int, chance: float) -> bool:
    return uniform(key, HEEDING, person) < chance


@inlined
def log_hop(
    cascade: Cascade, key: Key, row: int, hop: int, chance: float, first: int, new: Records[Event]
) -> None:
    """Fill `new` with the knowers from `first` on. Those who heed are gaps until they react."""
    for place in range(len(new)):
        event, person = new[place], cascade.knowers[first + place]
        event.row, event.person, event.hop = row, person, hop
        event.route = cascade.routes[first + place]
        event.tie = tie_to_violator(cascade.marks, person)
        event.intended = event.action = GAP if heeds(key, person, chance) else UNHEEDED
        event.sanctioned_for = event.sanctioned_by = NOBODY


@inlined
def doubted(chance: float, doubt: float) -> float:
    return chance if doubt == 1 or chance == 1 else chance**doubt


@inlined
def find_gossips(gossips: NDArray[np.uint32], events: Records[Event], gaps_gossip: bool) -> int:
    count = 0
    for place in range(len(events)):
        gossips[count], action = events[place].person, events[place].action
        count += (action == GOSSIP) | (gaps_gossip & (action == GAP))
    return count
