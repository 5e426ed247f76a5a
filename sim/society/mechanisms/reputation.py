"""All of it is assumed."""

from ....scenarios.settings import Probability
from ...engine.records import Records
from .. import state
from ..state import Incident
from ..submodel import HalfLife, Mechanism, always


class Person(state.Person):
    reputation: float = 1


class Tally(state.Tally):
    reputation: float


class Society(state.Society):
    people: Records[Person]
    tally: Tally


class Reputation(Mechanism[Society]):
    """Sanctions cost reputation, and hearsay about the ill-reputed is believed more."""

    damage: Probability = 0.02
    """The part of their reputation that a person loses with each sanction."""
    prejudice: Probability = 0.5
    """How much less each hop weakens hearsay about one who has no reputation left."""
    half_life: HalfLife = 60
    """The steps in which half of the lost reputation returns."""

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    def before_cascade(self, society: Society, incident: Incident) -> None:
        incident.doubt *= 1 - self.prejudice * (1 - society.people[incident.violator].reputation)

    @always
    def remember(self, society: Society, number: int) -> None:
        person, tally = society.people[number], society.tally
        person.reputation = 1 - (1 - person.reputation) * self.kept
        if person.blame and self.on:
            person.reputation *= (1 - self.damage) ** person.blame
        tally.reputation += person.reputation

    @always
    def summarise(self, society: Society) -> None:
        society.tally.reputation /= society.tally.people

    @always
    def pardon(self, society: Society) -> None:
        for number, person in enumerate(society.people):
            if society.ledgers[number].pardoned:
                person.reputation = 1
