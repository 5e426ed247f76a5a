"""The idea is Axelrod's (1986), and the sizes are assumed."""

from ....scenarios.settings import Probability
from ...engine.actions import is_sanction
from ...engine.draws import subkey, uniform
from ...engine.incidents import Event
from ...engine.records import Records
from .. import state
from ..state import ESCALATING, METANORM, Incident, count_witnesses, escalate, sanction
from ..submodel import Mechanism

PUNISHING = 28  # a purpose of draws


class Tally(state.Tally):
    metanorm_sanctions: int


class Society(state.Society):
    tally: Tally


class Metanorm(Mechanism[Society]):
    """Witnesses who sanction also sanction those who let it pass."""

    chance: Probability = 0.05
    """The chance of this for each such pair of witnesses."""
    cascade: Probability = 0.25
    """The chance that letting it pass, once sanctioned, becomes an incident of its own."""

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        """The first enforcer stands for all. One whom a policy held back is not blamed."""
        witnesses, people = events[: count_witnesses(events)], society.people
        for passer in witnesses:
            acted = is_sanction(passer.action) or is_sanction(passer.intended)
            if incident.resolved or acted or passer.action < 0:
                continue
            accused, key = passer.person, subkey(incident.key, PUNISHING, passer.person)
            for enforcer in witnesses:
                enforces = uniform(key, PUNISHING, enforcer.person) < self.chance
                if enforces & is_sanction(enforcer.action):
                    sanction(society.tally, incident, people[enforcer.person], people[accused])
                    passer.sanctioned_for, passer.sanctioned_by = METANORM, enforcer.person
                    society.tally.metanorm_sanctions += 1
                    if uniform(incident.key, ESCALATING, accused) < self.cascade:
                        escalate(society, incident, accused, METANORM)
                    break
