"""A judge reacts as a stranger who saw the act, and any sanction from the judge is a formal
penalty. All sizes are assumed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ....agents.mind import Situation
from ....scenarios.vocabulary import Tie
from ...compiling import compiled, inlined
from ...engine.actions import (
    GAP,
    INFORM_AUTHORITY,
    STRANGER,
    choose_action,
    draw_thresholds,
    is_sanction,
)
from ...engine.draws import Key, pick, subkey
from ...engine.incidents import NOBODY, Event
from ...engine.incidents import Incident as AnyIncident
from ...engine.records import Byte, Count, Records, room_for
from ...engine.rounds import ask, incident_facts
from ...engine.world import World
from .. import state
from ..state import Incident, queue_size
from ..submodel import Factor, Mechanism, Start, always

JUDGE, JUDGING = 31, 32  # purposes of draws
UNDECIDED = -1
JUDGES = ("authority", "ai_moderator")
BACKLOG_PER_PERSON = 16
"""Cases beyond this many lapse at once."""


class Case(AnyIncident):
    step: Count
    judge: Count
    verdict: Byte
    size: float
    """Its penalty, in usual penalties: 0 for none."""
    victim: Count
    """One who is still to be redressed, or NOBODY."""
    innocent: bool
    escaped: bool
    answered: bool
    """Whether it brought a penalty or a warning."""


class Person(state.Person):
    penalties: Count


class Tally(state.Tally):
    cases_heard: int
    cases_lapsed: int
    backlog: int
    penalties: int
    penalty_units: float


class Clock(state.Clock):
    first_case: int
    backlog: int
    cases: int
    hearings: float


class Parameters(state.Parameters):
    authority: "Authority"


class Court(state.Society):
    """What any submodel that acts on cases sees of them."""

    clock: Clock
    parameters: Parameters
    cases: Records[Case]
    """The cases heard in this step."""


class Society(Court):
    people: Records[Person]
    tally: Tally
    backlog: Records[Case]
    """A ring of the cases that wait."""


class Authority(Mechanism[Society]):
    """An authority hears reported incidents and gives formal penalties."""

    judge: str | None = None
    """The mind that judges. By default that of a member drawn for each case."""
    capacity: Factor = 2
    """How many cases it hears in a step, per 1,000 people."""
    patience: int = Field(default=14, ge=0, le=1000)
    """How many steps a case may wait before it lapses."""
    penalty: Factor = 5
    """How many sanctions a penalty is worth, in deterrence and in reputation."""

    fixed = ("judge",)

    def initialise(self, start: Start) -> dict[str, Any]:
        people, clock = start.people, start.clock
        backlog = room_for(Case, BACKLOG_PER_PERSON * len(people))
        if start.before:
            places = np.arange(clock.first_case, clock.first_case + clock.backlog)
            waiting = start.before.backlog.take(places, mode="wrap")
            waiting = waiting[people["present"][waiting["violator"]]]
            backlog[: len(waiting)], clock.first_case, clock.backlog = waiting, 0, len(waiting)
        cases = room_for(Case, queue_size(len(people)) + len(people))
        return {"backlog": backlog, "cases": cases}

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        clock, backlog = society.clock, society.backlog
        if incident.resolved or incident.is_case or not is_reported(events):
            return
        if clock.backlog == len(backlog):
            society.tally.cases_lapsed += 1
            return
        judge, attempt = self.judge_place, 0
        while judge == NOBODY:
            member = pick(incident.key, JUDGE, attempt, len(society.people))
            judge = int(society.mind_of[member]) if society.people[member].present else NOBODY
            attempt += 1
        last = (clock.first_case + clock.backlog) % len(backlog)
        open_case(backlog[last], incident, clock.step, judge)
        clock.backlog += 1

    @always
    def after_cascades(self, society: Society) -> None:
        """Move the oldest cases to a hearing. Those left that have waited long enough lapse."""
        clock, tally = society.clock, society.tally
        if self.on:
            # Only the fraction of a hearing carries over, so a small society gets its share too.
            clock.hearings = clock.hearings % 1 + self.capacity * tally.people / 1000
        while clock.backlog:
            case = society.backlog[clock.first_case]
            if clock.hearings >= 1 and self.on:
                society.cases[clock.cases] = case
                clock.cases += 1
                clock.hearings -= 1
            elif clock.step - case.step >= self.patience:
                tally.cases_lapsed += 1
            else:
                break
            clock.first_case = (clock.first_case + 1) % len(society.backlog)
            clock.backlog -= 1
        tally.backlog = clock.backlog

    def ask(self, world: World, society: Society) -> None:
        heard, step = society.cases[: society.clock.cases], int(society.clock.step)
        judging = {"tie": Tie.STRANGER, "hop": 0, "earlier_actions": {}, "person": NOBODY}
        for judge in np.unique(heard["judge"]):
            if world.tables[judge] is None:
                cases = [case for case in heard if case.judge == judge]
                asked = [Situation(**judging, **incident_facts(world, c, step)) for c in cases]
                for case, own in zip(cases, ask(world.minds[judge], asked).thresholds, strict=True):
                    case.verdict = GAP if np.isnan(own[0]) else _asked_verdict(case.key, own)

    @always
    def review(self, society: Society) -> None:
        tally, thresholds = society.tally, society.thresholds
        for case in society.cases[: society.clock.cases]:
            if case.verdict == UNDECIDED:  # a judge who must be asked has answered by now
                draw_thresholds(society.tables, case.key, case.scenario, case.gender, thresholds)
                case.verdict = _verdict(case.key, thresholds[case.judge, STRANGER])
            tally.gaps += case.verdict == GAP
            tally.cases_heard += case.verdict != GAP
            case.size = is_sanction(case.verdict)

    @always
    def enforce(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            if case.size:
                give_penalty(society, case.violator, case.size)
                case.answered = True
            society.ledgers[case.violator].escapes -= case.escaped & case.answered

    @always
    def summarise(self, society: Society) -> None:
        society.clock.cases = 0

    @always
    def pardon(self, society: Society) -> None:
        clock, backlog, kept = society.clock, society.backlog, 0
        for place in range(clock.first_case, clock.first_case + clock.backlog):
            case = backlog[place % len(backlog)]
            if not society.ledgers[case.violator].pardoned:
                backlog[(clock.first_case + kept) % len(backlog)] = case
                kept += 1
        clock.backlog = kept


@inlined
def give_penalty(society: Society, person: int, size: float) -> None:
    society.people[person].blame += size * society.parameters.authority.penalty
    society.people[person].penalties += 1
    society.tally.penalties += 1
    society.tally.penalty_units += size


@inlined
def is_reported(events: Records[Event]) -> bool:
    reported = False
    for event in events:
        reported |= event.action == INFORM_AUTHORITY
    return reported


@inlined
def open_case(case: Case, incident: Incident, step: int, judge: int) -> None:
    """An incident becomes one case at most."""
    case.key, case.number, case.violator = incident.key, incident.number, incident.violator
    case.scenario, case.gender = incident.scenario, incident.gender
    case.innocent, case.escaped, case.answered = incident.innocent, incident.escaped, False
    case.victim = NOBODY if incident.repaired else incident.victim
    case.step, case.judge, case.verdict, incident.is_case = step, judge, UNDECIDED, True


@inlined
def _verdict(key: Key, thresholds: NDArray[np.float64]) -> int:
    return choose_action(subkey(key, JUDGING, 0), 0, thresholds)


_asked_verdict = compiled(_verdict)
