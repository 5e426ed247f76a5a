"""Nobody can tell a false accusation from a true one, except that a hearing may. All is assumed."""

from collections.abc import Iterable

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


class Tally(authority.Tally):
    false_accusations: int
    wrongful_sanctions: int
    wrongful_penalties: int
    wrongful_penalty_units: float
    guilty_acquitted: int


class Society(authority.Society):
    ledgers: Records[Ledger]
    tally: Tally


class FalseAccusations(Mechanism[Society]):
    """People are accused of what they did not do, and judges err on the facts both ways."""

    rate: Probability = 0.001
    """The chance that a person is falsely accused in a step."""
    convicts_innocent: Probability = 0.3
    """The chance that a judge believes a false accusation."""
    acquits_guilty: Probability = 0.1
    """The chance that a judge disbelieves a true one."""

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        if self.convicts_innocent + self.acquits_guilty > 1:
            yield "Judges believe false accusations more often than true ones in this study."

    def add_incidents(self, society: Society, person: int) -> None:
        step_key = society.clock.step_key
        if uniform(step_key, ACCUSING, person) < self.rate and society.people[person].present:
            key = subkey(step_key, INVENTING, person)
            scenario = pick(key, INVENTING, 0, len(society.tolerated))
            enqueue(society, key, person, scenario, FALSE_ACCUSATION).innocent = True

    @always
    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        if not incident.innocent:
            return
        accused = society.ledgers[incident.violator]
        accused.times_falsely_accused += 1
        society.tally.false_accusations += 1
        for event in events:
            if is_sanction(event.action):
                accused.wrongful_sanctions += 1
                society.tally.wrongful_sanctions += 1

    @always
    def review(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            draw = uniform(case.key, ERRING, 0)
            if case.innocent:
                case.size *= draw < self.convicts_innocent
            elif self.on and case.size and draw < self.acquits_guilty:
                case.size = 0
                society.tally.guilty_acquitted += 1

    @always
    def enforce(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            if case.innocent and case.size:
                count_wrongful(society.ledgers[case.violator], society.tally, case.size)


@inlined
def penalise(society: Society, person: int, size: float) -> None:
    """A penalty of `size` usual ones, with no hearing. It is wrongful if the person has done
    nothing at all, or nothing since they were falsely accused."""
    ledger, acted_at = society.ledgers[person], society.people[person].acted_at
    if size > 0:
        authority.give_penalty(society, person, size)
        if ledger.guilty_at < max(ledger.framed_at, 1) and acted_at <= ledger.framed_at:
            count_wrongful(ledger, society.tally, size)


@inlined
def count_wrongful(ledger: Ledger, tally: Tally, size: float) -> None:
    ledger.wrongful_penalties += 1
    tally.wrongful_penalties += 1
    tally.wrongful_penalty_units += size
