"""The moves of one incident sum to zero, so like-minded people do not drift. All is assumed."""

import math

from pydantic import Field

from ...engine.actions import is_sanction
from ...engine.incidents import Event
from ...engine.records import Records
from .. import state
from ..state import Incident, count_witnesses
from ..submodel import HalfLife, Mechanism, always

MAX_HARSHNESS = 20.0  # in log odds: certainty, for all purposes, and still far from overflow
ROUNDING = 1e-12  # lessons that cancel leave less than this, which must not pass for an effect


class Person(state.Person):
    harshness: float
    lesson: float
    """What this step will add to harshness."""

    shown = ("harshness",)


class Tally(state.Tally):
    harshness: float


class Society(state.Society):
    people: Records[Person]
    tally: Tally


class Learning(Mechanism[Society]):
    """Witnesses shift their readiness to sanction toward that of their fellow witnesses."""

    rate: float = Field(default=0.5, ge=0, le=4)
    """The shift in log odds when all the others sanction and the witness does not."""
    half_life: HalfLife = 180
    """The steps in which half of what was learned is lost."""

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    @always
    def before_step(self, society: Society) -> None:
        """What a minority has learned leaves with its mind."""
        if society.clock.step == society.parameters.removal_step:
            for person in society.people:
                person.harshness = person.harshness if person.baseline else 0

    @always
    def sanction_odds(self, society: Society, incident: Incident, event: Event) -> float:
        harshness = society.people[event.person].harshness
        return math.exp(harshness) if harshness else 1

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        witnesses, acted, sanctions = events[: count_witnesses(events)], 0, 0
        for event in witnesses:
            acted += event.action >= 0
            sanctions += is_sanction(event.action)
        for event in witnesses:
            if event.action >= 0 and acted > 1:
                own = int(is_sanction(event.action))
                others = (sanctions - own) / (acted - 1)
                society.people[event.person].lesson += self.rate * (others - own)

    @always
    def remember(self, society: Society, number: int) -> None:
        person, tally = society.people[number], society.tally
        harshness = person.harshness * self.kept + person.lesson
        person.harshness, person.lesson = max(-MAX_HARSHNESS, min(harshness, MAX_HARSHNESS)), 0
        tally.harshness += person.harshness * person.baseline

    @always
    def summarise(self, society: Society) -> None:
        total, people = society.tally.harshness, society.clock.baseline_people
        society.tally.harshness = 0 if abs(total) < ROUNDING * people else total / people
