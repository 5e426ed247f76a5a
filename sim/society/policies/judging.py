"""Policies on who judges, and how hard. Graduated sanctions are one of Ostrom's (1990) design
principles."""

from pydantic import Field

from ....scenarios.settings import Probability
from ...engine.draws import new_purpose, uniform
from ...engine.incidents import Event
from ...engine.records import Count, Records
from .. import state
from ..mechanisms import authority
from ..mechanisms.authority import is_reported, open_case
from ..state import Incident
from ..submodel import MAX_STEPS, Factor, Policy, always

MODERATING, MONITORING = 33, 34  # purposes of draws
GRADING = new_purpose("grading")


class Ledger(state.Ledger):
    offences: Count
    """The cases upheld against them that are still on record."""
    offended_at: Count
    times_warned: Count

    shown = ("times_warned",)


class Tally(state.Tally):
    warnings: int


class Society(authority.Court):
    ledgers: Records[Ledger]
    tally: Tally


class AiModerator(Policy[Society]):
    """One mind judges every reported incident at once, and some that nobody reported."""

    judge: str = "gpt-5.2"
    """The moderator's mind."""
    monitoring: Probability = 0.5
    """The chance that it notices an incident which nobody reported."""

    needs = ("deterrence", "reputation", "mute", "ban")
    idle = "the penalties of ai_moderator have no consequence"

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        key, clock = incident.key, society.clock
        noticed = uniform(key, MONITORING, 0) < self.monitoring or is_reported(events)
        if noticed and not incident.resolved and uniform(key, MODERATING, 0) < self.strength:
            open_case(society.cases[clock.cases], incident, clock.step, self.judge_place)
            clock.cases += 1


class GraduatedSanctions(Policy[Society]):
    """A first offence brings a warning, and each later one a larger penalty."""

    warnings: int = Field(default=1, ge=0, le=1000)
    """How many offences bring only a warning."""
    warning: Factor = 1
    """How many sanctions a warning is worth, in deterrence and in reputation."""
    growth: float = Field(default=2, ge=1, le=1000)
    """How many times as large each penalty is as the one before. The first has the usual size."""
    most: float = Field(default=4, ge=1, le=1000)
    """The largest penalty, in usual penalties."""
    memory: int = Field(default=180, ge=1, le=MAX_STEPS)
    """A record is wiped when more steps than this pass without an offence."""

    needs, idle = authority.JUDGES, "graduated_sanctions has no penalty to grade"

    def enforce(self, society: Society) -> None:
        step = society.clock.step
        for case in society.cases[: society.clock.cases]:
            if not case.size:
                continue
            ledger = society.ledgers[case.violator]
            earlier = ledger.offences * (step - ledger.offended_at <= self.memory)
            ledger.offences, ledger.offended_at = earlier + 1, step
            if uniform(case.key, GRADING, 0) >= self.strength:
                continue
            if earlier < self.warnings:
                case.size, case.answered = 0, True
                society.people[case.violator].blame += self.warning
                ledger.times_warned += 1
                society.tally.warnings += 1
                society.tally.weighted_sanctions += self.warning
            else:
                case.size = min(self.growth ** float(earlier - self.warnings), self.most)

    @always
    def pardon(self, society: Society) -> None:
        for ledger in society.ledgers:
            ledger.offences *= not ledger.pardoned
