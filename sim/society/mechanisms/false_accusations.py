"""Nobody can tell a false accusation from a true one, except that a hearing may. All is assumed."""

from collections.abc import Iterable
from dataclasses import dataclass

from ....scenarios.settings import Probability
from ...compiling import inlined
from ...engine.actions import is_sanction
from ...engine.draws import new_purpose, pick, subkey, uniform
from ...engine.incidents import Event
from ...engine.records import Count, Records
from ...engine.world import World
from .. import state
from ..state import FALSE_ACCUSATION, Incident, enqueue
from ..submodel import Mechanism, always
from . import authority

ACCUSING, INVENTING, ERRING = map(new_purpose, ("accusing", "inventing", "erring"))


class Ledger(state.Ledger):
    times_falsely_accused: Count
    wrongful_sanctions: Count
    wrongful_penalties: Count
    guilty_at: Count
    """The last step in which there was a true incident about them, or they joined a false one."""
    framed_at: Count
    """The last step in which they were falsely accused."""

    shown = ("times_falsely_accused", "wrongful_sanctions", "wrongful_penalties")


class Tally(state.Tally):
    false_accusations: int
    wrongful_sanctions: int
    wrongful_penalties: int
    wrongful_penalty_units: float
    guilty_acquitted: int


@dataclass(frozen=True)
class Society(authority.Court):
    ledgers: Records[Ledger]
    tally: Tally


class FalseAccusations(Mechanism):
    """People are accused of what they did not do, and judges err on the facts both ways."""

    rate: Probability = 0.001
    """The chance that a person is falsely accused in a step."""
    convicts_innocent: Probability = 0.3
    """The chance that a judge believes a false accusation."""
    acquits_guilty: Probability = 0.1
    """The chance that a judge disbelieves a true one."""

    state = (Ledger, Tally)

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        if self.convicts_innocent + self.acquits_guilty > 1:
            yield "Judges believe false accusations more often than true ones in this study."

    def arise(self, society: Society, person: int) -> None:
        step_key = society.clock.step_key
        if uniform(step_key, ACCUSING, person) < self.rate and society.people[person].present:
            key = subkey(step_key, INVENTING, person)
            scenario = pick(key, INVENTING, 0, len(society.tolerated))
            enqueue(society, key, person, scenario, FALSE_ACCUSATION).innocent = True

    @always
    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        accused, step = society.ledgers[incident.violator], society.clock.step
        if not incident.innocent:
            accused.guilty_at = step
            return
        accused.framed_at = step
        accused.times_falsely_accused += 1
        society.tally.false_accusations += 1
        for event in events:
            if is_sanction(event.action):
                society.ledgers[event.person].guilty_at = step
                accused.wrongful_sanctions += 1
                society.tally.wrongful_sanctions += 1

    @always
    def review(self, society: Society) -> None:
        for case in society.docket[: society.clock.docket]:
            luck = uniform(case.key, ERRING, 0)
            if case.innocent:
                case.size *= luck < self.convicts_innocent
            elif self.on and case.size and luck < self.acquits_guilty:
                case.size = 0
                society.tally.guilty_acquitted += 1

    @always
    def close(self, society: Society) -> None:
        for case in society.docket[: society.clock.docket]:
            if case.innocent and case.size:
                count_wrongful(society.ledgers[case.violator], society.tally, case.size)


@inlined
def is_innocent(person: state.Person, ledger: Ledger) -> bool:
    """Whether they have done nothing at all, or nothing since they were falsely accused."""
    return ledger.guilty_at < max(ledger.framed_at, 1) and person.acted_at <= ledger.framed_at


@inlined
def count_wrongful(ledger: Ledger, tally: Tally, size: float) -> None:
    ledger.wrongful_penalties += 1
    tally.wrongful_penalties += 1
    tally.wrongful_penalty_units += size
