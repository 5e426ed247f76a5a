"""One step of a society, in the order in which things happen. It names no mechanism or policy.

open_step       who violates
run_queue       each incident's cascade, and what it leaves behind, which may queue more incidents
after_cascades  then, in Python, the questions to judges who must be asked
close_step      verdicts; ties, reputations and norms change; memories fade

`Layout.step` loads this file once for each set of users' classes, which it then compiles with ours.
"""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiling import compiled, copy_back, inlined, local_copy
from ..engine.actions import (
    GAP,
    INFORM_AUTHORITY,
    PRAISE,
    SANCTION_COUNT,
    STAY_AWAY,
    SUPPORT,
    UNHEEDED,
    choose_action,
    draw_thresholds,
    is_sanction,
    set_sanction_rate,
)
from ..engine.cascade import (
    Cascade,
    doubted,
    find_gossips,
    heeds,
    hop_by_hop,
    hop_loop,
    log_hop,
    spread_by,
    spread_gossip,
    teller_of,
)
from ..engine.draws import Key, pick, subkey, uniform
from ..engine.incidents import Event
from ..engine.records import Records
from .initialisation import STEP_MODULES, layout_for
from .policies.replacing import replaced_action
from .state import (
    INJECTED,
    SPONTANEOUS,
    STEP,
    Incident,
    Society,
    confronts,
    enqueue,
    sanction,
)

FIRST_IN_LINE, OPPORTUNITY, TEMPTATION, SCENARIO = 20, 21, 22, 23  # purposes of draws

LAYOUT = STEP_MODULES.get(__name__) or layout_for(())
WholeSociety: Any = namedtuple("WholeSociety", LAYOUT.arrays)  # pyright: ignore[reportUntypedNamedTuple]
# Our own submodels only ever lower the chance to violate, and none bears on telling or belief.
TEMPTS, TELLS, BELIEVES = map(
    LAYOUT.has_outside, ("violation_chance", "telling_chance", "belief_chance")
)

_before_step = LAYOUT.each("before_step")
_violation_chance = LAYOUT.each("violation_chance")
_add_incidents = LAYOUT.each("add_incidents")
_on_violation = LAYOUT.each("on_violation")
_before_cascade = LAYOUT.each("before_cascade")
_telling_chance = LAYOUT.each("telling_chance")
_belief_chance = LAYOUT.each("belief_chance")
_sanction_odds = LAYOUT.each("sanction_odds")
_reconsider = LAYOUT.each("reconsider")
_restrict = LAYOUT.each("restrict")
_after_hop = LAYOUT.each("after_hop")
_settle = LAYOUT.each("settle")
_after_cascades = LAYOUT.each("after_cascades")
_review = LAYOUT.each("review")
_enforce = LAYOUT.each("enforce")
_remember = LAYOUT.each("remember")
_summarise = LAYOUT.each("summarise")
_pardon = LAYOUT.each("pardon")


@compiled
def inject(society: Society, key: Key, violator: int, scenario: int) -> None:
    enqueue(society, key, violator, scenario, INJECTED)


@compiled
def grant_pardons(society: Society) -> None:
    _pardon(society.parameters, society)
    society.clock.pardons = False
    for ledger in society.ledgers:
        ledger.pardoned = False


@compiled
def open_step(society: Society) -> None:
    """Add the spontaneous violations to the injected ones. Worlds share opportunities: one who
    violates in both commits the same incident."""
    clock, people, parameters = society.clock, society.people, local_copy(society.parameters)
    clock.step += 1
    clock.step_key = key = subkey(clock.key, STEP, clock.step)
    society.tally.step, society.tally.people = clock.step, society.cascade.people
    _before_step(parameters, society)
    if clock.pardons:
        grant_pardons(society)
    # The queue's order decides whose case an overloaded authority hears, so its start moves.
    first, rate = pick(key, FIRST_IN_LINE, 0, len(people)), parameters.violation_rate
    for start, stop in ((np.int64(first), len(people)), (0, np.int64(first))):
        for number in range(np.uint64(start), np.uint64(stop)):
            person, draw = people[number], uniform(key, TEMPTATION, number)
            chance = rate * person.propensity
            if (TEMPTS or draw < chance) and person.present:
                chance *= _violation_chance(parameters, society, np.int64(number))
                if draw < chance:
                    own_key = subkey(key, OPPORTUNITY, number)
                    scenario = pick(own_key, SCENARIO, 0, len(society.tolerated))
                    enqueue(society, own_key, number, scenario, SPONTANEOUS)
            _add_incidents(parameters, society, np.int64(number))
    for incident in society.queue[: clock.queued]:
        if incident.innocent:
            continue
        people[incident.violator].violations += 1
        society.tally.violations += 1
        _on_violation(parameters, society, incident)


@inlined
def _choose(society: Society, incident: Incident, event: Event, usual: NDArray[np.float64]) -> None:
    """Turn a mind's chances into an action. Odds cannot move a mind that is sure."""
    odds, rate = (
        _sanction_odds(society.parameters, society, incident, event),
        usual[SANCTION_COUNT - 1],
    )
    if odds != 1 and 0 < rate < 1:
        set_sanction_rate(usual, rate * odds / (1 - rate + rate * odds), society.shifted)
        event.intended = choose_action(incident.key, event.person, society.shifted)
    else:
        event.intended = choose_action(incident.key, event.person, usual)
    _reconsider(society.parameters, society, incident, event)
    event.action = replaced_action(society, incident, event)
    _restrict(society.parameters, society, incident, event)
    incident.sanctioned |= is_sanction(event.action)


@compiled
def choose_actions(
    society: Society, row: int, events: Records[Event], thresholds: NDArray[np.float64]
) -> None:
    """For the round driver, as are `before_cascade`, `after_hop` and `next_hop`."""
    for place, event in enumerate(events):
        if event.action == GAP and not np.isnan(thresholds[place, 0]):
            _choose(society, society.queue[row], event, thresholds[place])


@compiled
def before_cascade(society: Society, row: int) -> None:
    _before_cascade(society.parameters, society, society.queue[row])


@compiled
def after_hop(society: Society, row: int, hop: Records[Event]) -> None:
    _after_hop(society.parameters, society, society.queue[row], hop)


class _Running(NamedTuple):
    society: Society
    row: int
    log: Records[Event]


@inlined
def _telling(own: _Running, teller: int, contact: int) -> float:
    society = own.society
    incident = society.queue[own.row]
    return _telling_chance(society.parameters, society, incident, np.int64(teller), contact)


_spread = spread_by(_telling) if TELLS else spread_gossip
_turn = hop_by_hop(_spread)


@inlined
def _believe(society: Society, incident: Incident, hop: Records[Event]) -> None:
    """Decide again who heeds, each by their own chance."""
    for event in hop:
        if BELIEVES and event.hop:
            teller, hearer = teller_of(society.cascade, event), np.int64(event.person)
            chance = doubted(society.rules.credence ** np.int64(event.hop), incident.doubt)
            chance *= _belief_chance(society.parameters, society, incident, teller, hearer)
            believes = heeds(incident.key, event.person, chance)
            event.intended = event.action = GAP if believes else UNHEEDED


@compiled
def next_hop(society: Society, row: int, earlier: Records[Event], new: Records[Event]) -> int:
    own, incident = _Running(society, row, new), society.queue[row]
    count = _turn(own, society.cascade, society.rules, incident, row, earlier, new, False)
    _believe(society, incident, new[:count])
    return count


@inlined
def _react(own: _Running, cascade: Cascade, hop: int, chance: float, first: int, stop: int) -> int:
    society, events = own.society, own.log[first:stop]
    incident = society.queue[own.row]
    log_hop(cascade, incident.key, own.row, hop, doubted(chance, incident.doubt), first, events)
    _believe(society, incident, events)
    for event in events:
        if event.action == GAP:
            mind = society.mind_of[event.person] + np.uint64(society.tables.hearers if hop else 0)
            _choose(society, incident, event, society.thresholds[mind, event.tie])
    _after_hop(society.parameters, society, incident, events)
    return find_gossips(cascade.gossips, events, False)


_run_cascade = hop_loop(_react, _spread)


@compiled
def settle(society: Society, row: int, events: Records[Event]) -> None:
    """Apply the consequences of a finished cascade."""
    tally, people, incident = society.tally, society.people, society.queue[row]
    violator, escaped = people[incident.violator], not (incident.generation or incident.innocent)
    for event in events:
        action, person = event.action, people[event.person]
        if is_sanction(action):
            sanction(tally, incident, person, violator)
            if incident.innocent:
                society.ledgers[event.person].guilty_at = tally.step
        elif action in (SUPPORT, PRAISE):
            person.acted_at = tally.step
            violator.support += 1
            tally.support += 1
        escaped &= not (confronts(action) | (action == STAY_AWAY))
        tally.reports += action == INFORM_AUTHORITY
        tally.gaps += action == GAP
        if event.hop == 0:
            tally.baseline_reactions += person.baseline & (action >= 0)
            tally.baseline_sanctions += person.baseline & is_sanction(action)
    incident.escaped = escaped
    ledger = society.ledgers[incident.violator]
    ledger.escapes += escaped
    if incident.innocent:
        ledger.framed_at = tally.step
    else:
        ledger.guilty_at = tally.step
    tally.reach += len(events)
    _settle(society.parameters, society, incident, events)


@compiled
def run_queue(society: Society) -> None:
    """Run the step's incidents until none is left, or until a kept log might overflow."""
    clock = society.clock
    while clock.started < clock.queued and clock.logged + len(society.people) <= len(society.log):
        row, log = clock.started, society.log[clock.logged :]
        incident, thresholds = society.queue[row], society.thresholds
        key, own = incident.key, _Running(society, row, log)
        _before_cascade(society.parameters, society, incident)
        draw_thresholds(society.tables, key, incident.scenario, incident.gender, thresholds)
        reach, _ = _run_cascade(own, society.cascade, society.rules, key, incident.violator)
        settle(society, row, log[:reach])
        clock.started += 1
        clock.logged += reach * clock.keeps_events


@compiled
def after_cascades(society: Society) -> None:
    _after_cascades(society.parameters, society)


@compiled
def close_step(society: Any) -> None:
    clock, baseline = society.clock, 0
    _review(society.parameters, society)
    _enforce(society.parameters, society)
    parameters, tally = local_copy(society.parameters), local_copy(society.tally)
    local = WholeSociety(tally, *society[1:])
    for number, person in enumerate(society.people):
        if person.present:
            _remember(parameters, local, number)
            person.blame = person.support = 0
            baseline += person.baseline
    copy_back(society.timeline[clock.step - 1], tally)
    clock.baseline_people, clock.queued, clock.started, clock.logged = baseline, 0, 0, 0
    _summarise(society.parameters, society)


@compiled
def run_steps(whole: Any, last: int) -> None:
    """Run up to step `last` in one call, keeping no events."""
    while whole.clock.step < last:
        society = WholeSociety(whole.timeline[whole.clock.step], *whole[1:])
        open_step(society)
        run_queue(society)
        after_cascades(society)
        close_step(society)
