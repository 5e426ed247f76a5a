"""Ties heal, but never beyond how they began. All of it is assumed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ....scenarios.settings import Probability
from ...compiling import compiled, inlined
from ...engine.actions import STAY_AWAY, STRANGER, STRONG, WEAK
from ...engine.cascade import blank_cascade
from ...engine.draws import subkey, uniform
from ...engine.incidents import Event
from ...engine.records import Byte, Count, Place, Record, Records, blank
from ...network import Network, tie_between, with_ties
from .. import state
from ..state import Incident
from ..submodel import HalfLife, Mechanism, Start, always

SHUNNING, HEALING = 25, 26  # purposes of draws
LISTED = 4  # the bit of a level that says that the tie is among the damaged
SHUNNED = 8  # and that one end stayed away from the other in this step
LEVEL = LISTED - 1


class Person(state.Person):
    ties_cut: Count
    ostracised: bool


class Tally(state.Tally):
    ties_cut: int
    ties_weakened: int
    ostracised: int


class DamagedTie(Record):
    """One below its first level, or about to be. `here` and `there` are its places in `levels`."""

    one: Place
    other: Place
    here: Place
    there: Place
    first_level: Byte


class Ties(NamedTuple):
    """The network without damage, and how each tie stands now."""

    first_bounds: NDArray[np.uint32]
    first_contacts: NDArray[np.uint32]
    levels: NDArray[np.uint8]
    """For each place in `first_contacts`: STRONG, WEAK or, once cut, STRANGER."""
    damaged: Records[DamagedTie]
    listed: NDArray[np.int64]
    """Its one entry says how far `damaged` is filled."""
    bounds: NDArray[np.uint32]
    contacts: NDArray[np.uint32]
    """With `bounds`, the network that cascades run on."""


class Society(state.Society):
    people: Records[Person]
    tally: Tally
    ties: Ties


class Avoidance(Mechanism[Society]):
    """Staying away makes a strong tie weak and cuts a weak one. Ties heal."""

    chance: Probability = 1
    """The chance that staying away lowers the tie by one level."""
    half_life: HalfLife = 60
    """The steps in which half of the damaged ties heal by one level."""
    ostracised_from: float = Field(default=0.5, gt=0, le=1)
    """The part of a person's ties that must be cut for them to count as ostracised."""

    fixed = ("ostracised_from",)

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    def initialise(self, start: Start) -> dict[str, Any]:
        world, people = start.world, start.people
        damage = _lasting_damage(start)
        first = with_ties(world.network, {pair: levels[0] for pair, levels in damage.items()})
        degrees, bounds, contacts = first.degrees, first.bounds.copy(), first.contacts.copy()
        levels = np.repeat(
            np.tile(np.array([STRONG, WEAK], np.uint8), len(people)), degrees.ravel()
        )
        damaged = blank(DamagedTie, len(levels) // 2)
        ties = Ties(
            first.bounds, first.contacts, levels, damaged, np.zeros(1, np.int64), bounds, contacts
        )
        people["ties"], people["ties_cut"] = degrees.sum(axis=1), 0
        for (one, other), (_, level) in damage.items():
            _restore(ties, people["ties_cut"], one, other, level)
        return {"ties": ties, "cascade": blank_cascade(Network(bounds, contacts), world.removed)}

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        for event in events:
            shuns = event.action == STAY_AWAY and event.tie != STRANGER
            if shuns and uniform(incident.key, SHUNNING, event.person) < self.chance:
                shun(society.ties, event.person, incident.violator)

    @always
    def enforce(self, society: Society) -> None:
        """Each shunned tie falls one level, and each other damaged one may rise one."""
        ties, clock, kept, cut = society.ties, society.clock, 0, 0
        for tie in ties.damaged[: ties.listed[0]]:
            level: Any = np.int64(ties.levels[tie.there])
            before = level
            if ties.levels[tie.here] & SHUNNED:
                level = min(level + 1, STRANGER)
                ties.levels[tie.here] -= SHUNNED
            elif level > tie.first_level:
                key = subkey(clock.step_key, HEALING, tie.one)
                level -= uniform(key, HEALING, tie.other) >= self.kept
            if level != before:
                _set_level(ties, society.people["ties_cut"], tie, level)
            if level == tie.first_level:
                ties.levels[tie.here] = level
            else:
                ties.damaged[kept] = tie
                kept += 1
                cut += level == STRANGER
        ties.listed[0], society.tally.ties_cut, society.tally.ties_weakened = kept, cut, kept - cut

    @always
    def remember(self, society: Society, number: int) -> None:
        person, tally = society.people[number], society.tally
        cut = person.ties_cut
        person.ostracised = (cut > 0) & (cut >= self.ostracised_from * person.ties)
        tally.ostracised += person.ostracised

    @always
    def pardon(self, society: Society) -> None:
        for tie in society.ties.damaged[: society.ties.listed[0]]:
            if society.ledgers[tie.one].pardoned or society.ledgers[tie.other].pardoned:
                _set_level(society.ties, society.people["ties_cut"], tie, int(tie.first_level))


@inlined
def shun(ties: Ties, person: int, contact: int) -> None:
    """Their tie falls one level at the end of the step."""
    here = _listed(ties, person, contact)
    ties.levels[here] |= SHUNNED


def _lasting_damage(start: Start) -> dict[tuple[int, int], tuple[int, int]]:
    """The first and present levels of damaged ties. One that was edited begins anew."""
    if start.before is None:
        return {}
    ties, world = start.before.ties, start.world
    damaged, present = ties.damaged[: ties.listed[0]], start.people["present"]
    columns = damaged[["one", "other", "first_level"]].tolist(), ties.levels[damaged["there"]]
    return {
        (one, other): (first_level, int(level))
        for (one, other, first_level), level in zip(*columns, strict=True)
        if present[one] and present[other] and tie_between(world.network, one, other) == level
    }


@compiled
def _restore(ties: Ties, cut: NDArray[np.int32], one: int, other: int, level: int) -> None:
    _listed(ties, one, other)
    _set_level(ties, cut, ties.damaged[ties.listed[0] - 1], level)


@inlined
def _place_of(ties: Ties, person: int, contact: int) -> int:
    place: Any = np.int64(ties.first_bounds[person, 0])
    while ties.first_contacts[place] != contact:
        place += 1
    return place


@inlined
def _listed(ties: Ties, person: int, contact: int) -> int:
    """List their tie among the damaged, and return its place in `levels`."""
    one, other = min(person, contact), max(person, contact)
    here = _place_of(ties, one, other)
    if not ties.levels[here] & LISTED:
        tie = ties.damaged[ties.listed[0]]
        ties.listed[0] += 1
        tie.one, tie.other, tie.first_level = one, other, ties.levels[here]
        tie.here, tie.there = here, _place_of(ties, other, one)
        ties.levels[here] |= LISTED
    return here


@inlined
def _set_level(ties: Ties, cut: NDArray[np.int32], tie: DamagedTie, level: int) -> None:
    """Rewrite both people's rows of the network, whose order depends on the levels alone."""
    newly_cut = int(level == STRANGER) - int(ties.levels[tie.there] == STRANGER)
    ties.levels[tie.here], ties.levels[tie.there] = level | LISTED, level
    for person in (tie.one, tie.other):
        cut[person] += newly_cut
        first, stop = ties.first_bounds[person, 0], ties.first_bounds[person, 2]
        filled = np.int64(first)
        for kind in range(STRANGER):
            for place in range(first, stop):
                if ties.levels[place] & LEVEL == kind:
                    ties.contacts[filled] = ties.first_contacts[place]
                    filled += 1
            ties.bounds[person, kind + 1] = filled
