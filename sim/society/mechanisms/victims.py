"""Who is harmed is the scenario's `victim`, which is model-labelled for NormReact. That victims
confront more is from Molho et al. (2020). The sizes are assumed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ....scenarios.settings import Probability
from ....scenarios.vocabulary import TIES
from ...compiling import inlined
from ...engine.actions import INFORM_AUTHORITY, STRANGER, STRONG, WEAK
from ...engine.draws import new_purpose, pick, uniform
from ...engine.incidents import NOBODY, Event
from ...engine.records import Count, Records
from ...engine.world import World
from .. import state
from ..state import Incident, confronts
from ..submodel import Mechanism, Start, always
from . import authority, avoidance

HARMING, WITHDRAWING = new_purpose("harming"), new_purpose("withdrawing")


class Ledger(state.Ledger):
    times_harmed: Count
    times_undefended: Count


class Tally(state.Tally):
    victims: int
    victims_undefended: int
    victims_redressed: int


class Parameters(authority.Parameters):
    avoidance: avoidance.Avoidance


class Society(authority.Court):
    ledgers: Records[Ledger]
    tally: Tally
    parameters: Parameters
    ties: avoidance.Ties
    victim_ties: NDArray[np.int8]
    """For each scenario, the victim's tie to the violator, or NOBODY."""


class Victims(Mechanism[Society]):
    """An act harms somebody, whose friends take their side, and who may be left undefended."""

    solidarity: float = Field(default=2, ge=1, le=1000)
    """What the odds of sanctioning are multiplied by, for the victim and their strong ties."""
    withdrawal: Probability = 0.5
    """The chance that a victim for whom nobody stood up lowers their tie to the violator."""

    needs, idle = ("avoidance",), "victims do not withdraw from those who harmed them"

    def initialise(self, start: Start) -> dict[str, Any]:
        ties = [TIES.index(s.victim) if s.victim else NOBODY for s in start.world.scenarios]
        return {"victim_ties": np.array(ties, np.int8)}

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        if not any(scenario.victim for scenario in world.scenarios):
            yield "No scenario has a victim, so nobody is harmed. Give them a `victim` column."

    def on_violation(self, society: Society, incident: Incident) -> None:
        tie = society.victim_ties[incident.scenario]
        if tie != NOBODY:
            incident.victim = _draw_victim(society, incident, tie)

    def sanction_odds(self, society: Society, incident: Incident, event: Event) -> float:
        victim, person = incident.victim, event.person
        if victim != NOBODY and (person == victim or _closer_than(society, victim, person, WEAK)):
            return self.solidarity
        return 1

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        victim, defended, tally = incident.victim, False, society.tally
        if victim == NOBODY:
            return
        for event in events:
            stands_up = confronts(event.action) | (event.action == INFORM_AUTHORITY)
            defended |= stands_up & (event.person != victim)
        tally.victims += 1
        tally.victims_undefended += not defended
        tally.victims_redressed += incident.repaired
        society.ledgers[victim].times_harmed += 1
        society.ledgers[victim].times_undefended += not defended
        if defended or incident.repaired or not society.parameters.avoidance.on:
            return
        withdraws = uniform(incident.key, WITHDRAWING, 0) < self.withdrawal
        if withdraws and _closer_than(society, victim, incident.violator, STRANGER):
            avoidance.shun(society.ties, victim, incident.violator)

    @always
    def enforce(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            society.tally.victims_redressed += (case.size > 0) & (case.victim != NOBODY)


@inlined
def _closer_than(society: Society, person: int, other: int, tie: int) -> bool:
    bounds, found = society.cascade.bounds, False
    for place in range(bounds[person, 0], bounds[person, tie]):
        found |= society.cascade.contacts[place] == other
    return found


@inlined
def _draw_victim(society: Society, incident: Incident, wanted: int) -> int:
    """Somebody with that tie to the violator, or else a more distant one, or else any."""
    bounds, violator = society.cascade.bounds, incident.violator
    for tie in range(wanted, STRANGER):
        if bounds[violator, tie] < bounds[violator, tie + 1]:
            return _draw_contact(society, incident, tie, tie + 1)
    ties = bounds[violator, STRANGER] - bounds[violator, STRONG]
    if ties == society.cascade.people - 1:
        return _draw_contact(society, incident, STRONG, STRANGER) if ties else NOBODY
    attempt, victim = 0, NOBODY
    while victim == NOBODY:
        other = pick(incident.key, HARMING, attempt, len(society.people))
        known = other == violator or _closer_than(society, violator, other, STRANGER)
        victim = other if society.people[other].present and not known else NOBODY
        attempt += 1
    return victim


@inlined
def _draw_contact(society: Society, incident: Incident, from_tie: int, before_tie: int) -> int:
    bounds, contacts = society.cascade.bounds[incident.violator], society.cascade.contacts
    place = pick(incident.key, HARMING, 0, bounds[before_tie] - bounds[from_tie])
    contact: Any = contacts[bounds[from_tie] + place]
    return contact
