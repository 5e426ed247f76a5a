"""Policies that keep people from speaking or acting for a time."""

from pydantic import Field

from ....scenarios.settings import Probability
from ...compiling import inlined
from ...engine.actions import DO_NOTHING
from ...engine.draws import new_purpose, uniform
from ...engine.incidents import Event
from ...engine.records import Count, Records
from .. import state
from ..mechanisms import authority
from ..state import Incident, silenced, speaks
from ..submodel import MAX_STEPS, Policy, always

MUTING, BANNING, LIMITING = map(new_purpose, ("muting", "banning", "limiting"))


class Ledger(state.Ledger):
    blocked: float
    """The part of their violations that their mute stops."""
    mute_strikes: Count
    steps_muted: Count
    ban_strikes: Count
    steps_banned: Count
    spoken: Count
    """How often they have gossiped or confronted in this window of a rate limit."""
    spoken_before: Count
    """And before the step `spoken_at`. That is what counts in it, so that its cascades agree."""
    spoken_at: Count

    shown = ("steps_muted", "steps_banned")


class Tally(state.Tally):
    muted: int
    banned: int
    rate_limited: int


class Society(authority.Court):
    ledgers: Records[Ledger]
    tally: Tally


class Mute(Policy[Society]):
    """One who is penalised can neither gossip nor confront for a time, and violates less."""

    after: int = Field(default=1, ge=1, le=1000)
    """How many penalties bring a mute. The count then begins again."""
    steps: int = Field(default=7, ge=1, le=MAX_STEPS)
    """How long it lasts."""
    blocks: Probability = 0.5
    """The part of a muted person's violations that it stops."""

    needs, idle = authority.JUDGES, "nobody is penalised, and so nobody is muted"

    def enforce(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            if case.size and uniform(case.key, MUTING, 0) < self.strength:
                ledger = society.ledgers[case.violator]
                ledger.mute_strikes = (ledger.mute_strikes + 1) % self.after
                if not ledger.mute_strikes:
                    mute(society, case.violator, self.steps, self.blocks)

    # The hooks below carry out every mute and ban, whichever policy gave it.

    @always
    def violation_chance(self, society: Society, person: int) -> float:
        if not silenced(society, person):
            return 1
        ledger = society.ledgers[person]
        return 0 if ledger.banned_until >= society.clock.step else 1 - ledger.blocked

    @always
    def restrict(self, society: Society, incident: Incident, event: Event) -> None:
        if silenced(society, event.person):
            is_banned = society.ledgers[event.person].banned_until >= society.clock.step
            if is_banned or speaks(event.action):
                event.action = DO_NOTHING

    @always
    def after_cascades(self, society: Society) -> None:
        step = society.clock.step
        if society.clock.silenced_until >= step:
            for person, ledger in enumerate(society.ledgers):
                if silenced(society, person) and society.people[person].present:
                    ledger.steps_muted += ledger.muted_until >= step
                    ledger.steps_banned += ledger.banned_until >= step
                    society.tally.muted += ledger.muted_until >= step
                    society.tally.banned += ledger.banned_until >= step

    @always
    def pardon(self, society: Society) -> None:
        for ledger in society.ledgers:
            if ledger.pardoned:
                ledger.muted_until = ledger.mute_strikes = 0
                ledger.banned_until = ledger.ban_strikes = 0


class Ban(Policy[Society]):
    """One who is penalised again neither violates nor reacts for a time."""

    after: int = Field(default=2, ge=1, le=1000)
    """How many penalties bring a ban. The count then begins again."""
    steps: int = Field(default=30, ge=1, le=MAX_STEPS)
    """How long it lasts."""

    needs, idle = authority.JUDGES, "nobody is penalised, and so nobody is banned"

    def enforce(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            if case.size and uniform(case.key, BANNING, 0) < self.strength:
                ledger = society.ledgers[case.violator]
                ledger.ban_strikes = (ledger.ban_strikes + 1) % self.after
                if not ledger.ban_strikes:
                    ban(society, case.violator, self.steps)


@inlined
def mute(society: Society, person: int, steps: int, blocks: float) -> None:
    """From the next step on. One that ends later stands."""
    ledger, last = society.ledgers[person], society.clock.step + steps
    if last >= ledger.muted_until:
        ledger.muted_until, ledger.blocked = last, blocks
    society.clock.silenced_until = max(society.clock.silenced_until, last)


@inlined
def ban(society: Society, person: int, steps: int) -> None:
    ledger, last = society.ledgers[person], society.clock.step + steps
    ledger.banned_until = max(ledger.banned_until, last)
    society.clock.silenced_until = max(society.clock.silenced_until, last)


class RateLimit(Policy[Society]):
    """Each person may gossip or confront only so often."""

    limit: int = Field(default=2, ge=1, le=1_000_000)
    """How many times in a window. One who has reached it is held back from the next step on."""
    window: int = Field(default=30, ge=1, le=MAX_STEPS)
    """The steps after which everybody's count begins again."""

    def restrict(self, society: Society, incident: Incident, event: Event) -> None:
        if not speaks(event.action):
            return
        spoken = _spoken_before(self, society.ledgers[event.person], society.clock.step)
        if spoken >= self.limit and uniform(incident.key, LIMITING, event.person) < self.strength:
            event.action = DO_NOTHING
            society.tally.rate_limited += 1

    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        for event in events:
            if speaks(event.action):
                ledger, step = society.ledgers[event.person], society.clock.step
                if ledger.spoken_at != step:
                    ledger.spoken = ledger.spoken_before = _spoken_before(self, ledger, step)
                    ledger.spoken_at = step
                ledger.spoken += 1


@inlined
def _spoken_before(policy: RateLimit, ledger: Ledger, step: int) -> int:
    if ledger.spoken_at == step:
        return ledger.spoken_before
    window_start = step - (step - max(policy.start, 1)) % policy.window
    return ledger.spoken if ledger.spoken_at >= window_start else 0
