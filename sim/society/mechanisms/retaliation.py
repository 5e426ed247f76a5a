"""About a quarter of punishments in the laboratory are answered (Nikiforakis 2008)."""

from ....scenarios.settings import Probability
from ...engine.draws import uniform
from ...engine.incidents import Event
from ...engine.records import Records
from .. import state
from ..state import ESCALATING, RETALIATION, Incident, confronts, escalate, sanction, silenced
from ..submodel import Mechanism

RETALIATING = 27  # a purpose of draws


class Tally(state.Tally):
    retaliations: int


class Society(state.Society):
    tally: Tally


class Retaliation(Mechanism[Society]):
    """The violator hits back at those who confront."""

    chance: Probability = 0.25
    """The chance that a confrontation is answered."""
    cascade: Probability = 0.5
    """The chance that hitting back becomes an incident of its own."""

    provenance = "default chance borrowed"

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        violator, people, key = incident.violator, society.people, incident.key
        for event in events:
            if incident.resolved or not confronts(event.action) or silenced(society, violator):
                continue
            if uniform(key, RETALIATING, event.person) < self.chance:
                sanction(society.tally, incident, people[violator], people[event.person])
                event.sanctioned_for, event.sanctioned_by = RETALIATION, violator
                society.tally.retaliations += 1
                if uniform(key, ESCALATING, event.person) < self.cascade:
                    escalate(society, incident, violator, RETALIATION)
