"""Policies that put an incident to rest."""

from pydantic import Field

from ....scenarios.settings import Probability
from ...engine.actions import (
    DO_NOTHING,
    INFORM_AUTHORITY,
    STRONG,
    VERBAL_CONFRONTATION,
    is_sanction,
)
from ...engine.draws import new_purpose, uniform
from ...engine.incidents import Event
from ...engine.records import Count, Records
from .. import state
from ..mechanisms import MECHANISMS
from ..state import Incident, confronts, silenced
from ..submodel import MAX_STEPS, Policy

MEDIATING, PARDONING = 37, 38  # purposes of draws
APOLOGISING, FORGIVING = new_purpose("apologising"), new_purpose("forgiving")


class Ledger(state.Ledger):
    apologies: Count


class Tally(state.Tally):
    apologies: int


class Society(state.Society):
    ledgers: Records[Ledger]
    tally: Tally


class Mediation(Policy[Society]):
    """A witness with a strong tie talks to the violator, and the other witnesses leave it there."""

    success: Probability = 0.5
    """The chance that this settles an incident which some witness would sanction."""

    def after_hop(self, society: Society, incident: Incident, hop: Records[Event]) -> None:
        mediator = hop[0]  # witnesses with a strong tie come first
        if mediator.hop or mediator.tie != STRONG or mediator.action < 0:
            return
        if silenced(society, mediator.person):
            return
        if uniform(incident.key, MEDIATING, 0) < self.strength * self.success:
            for event in hop:
                if is_sanction(event.action):
                    event.action, incident.resolved = DO_NOTHING, True
            if incident.resolved:
                mediator.action = VERBAL_CONFRONTATION


class Apology(Policy[Society]):
    """A violator whom a witness confronts apologises and makes amends, and others may forgive."""

    chance: Probability = 0.5
    """The chance of an apology. The falsely accused make none."""
    forgiveness: Probability = 0.6
    """The chance that a witness then lets it go, who would gossip, stay away or report."""

    def after_hop(self, society: Society, incident: Incident, hop: Records[Event]) -> None:
        key, confronted, reported = incident.key, False, False
        if hop[0].hop or incident.innocent:
            return
        for event in hop:
            confronted |= confronts(event.action)
        if not confronted or uniform(key, APOLOGISING, 0) >= self.strength * self.chance:
            return
        for event in hop:
            forgives = uniform(key, FORGIVING, event.person) < self.forgiveness
            if forgives and is_sanction(event.action) and not confronts(event.action):
                event.action = DO_NOTHING
            reported |= event.action == INFORM_AUTHORITY
        incident.repaired, incident.resolved = True, not reported
        society.ledgers[incident.violator].apologies += 1
        society.tally.apologies += 1


class Amnesty(Policy[Society]):
    """Reputations and ties are restored, and sanctions, open cases and bans are forgotten."""

    every: int = Field(default=30, ge=0, le=MAX_STEPS)
    """The steps from one amnesty to the next. At 0 there is only the one at the start."""

    needs = tuple(name for name, kind in MECHANISMS.items() if "pardon" in vars(kind))
    idle = "amnesty has nothing to undo"

    def before_step(self, society: Society) -> None:
        since = society.clock.step - max(self.start, 1)
        if (since % self.every if self.every else since) == 0:
            society.clock.pardons = True
            for person, ledger in enumerate(society.ledgers):
                ledger.pardoned = uniform(society.clock.step_key, PARDONING, person) < self.strength
