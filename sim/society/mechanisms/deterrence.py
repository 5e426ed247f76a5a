"""Punishment raises cooperation (Balliet, Mulder and Van Lange 2011). The sizes are assumed."""

from ...engine.records import Records
from .. import state
from ..submodel import Factor, HalfLife, Mechanism, always


class Person(state.Person):
    pressure: float
    """The sanctions that they remember, less the support."""

    shown = ()


class Society(state.Society):
    people: Records[Person]


class Deterrence(Mechanism[Society]):
    """Other-regulation: sanctions deter, and support offsets them."""

    effect: Factor = 0.1
    """The chance to violate is divided by 1 + effect x the sanctions remembered."""
    support: Factor = 1
    """How many sanctions one act of support or praise offsets."""
    half_life: HalfLife = 30
    """The steps in which the memory of sanctions and support fades by half."""

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    def violation_chance(self, society: Society, person: int) -> float:
        return 1 / (1 + self.effect * max(society.people[person].pressure, 0.0))

    @always
    def remember(self, society: Society, number: int) -> None:
        person = society.people[number]
        person.pressure += person.blame - self.support * person.support
        person.pressure *= self.kept

    @always
    def pardon(self, society: Society) -> None:
        for number, person in enumerate(society.people):
            if society.ledgers[number].pardoned:
                person.pressure = min(person.pressure, 0.0)
