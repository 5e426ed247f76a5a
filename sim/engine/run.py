"""Independent incidents, and the counts and event log that they leave behind.

Minds with tables run whole cascades in compiled code, on all cores. Others go round by round.
"""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.mind import Reaction
from ...scenarios.progress import Advance
from ...scenarios.vocabulary import ACTIONS, TIES
from ..compiling import compiled, spliced
from ..measures import INCIDENT_OUTCOMES, SIZES, Tallies
from .actions import (
    GAP,
    GOSSIP,
    STRANGER,
    TIE_COUNT,
    UNSURE,
    MindTables,
    choose_action,
    draw_thresholds,
    is_sanction,
    rate_level,
)
from .cascade import (
    CACHED_PEOPLE,
    Cascade,
    Rules,
    blank_cascade,
    heeds,
    hop_by_hop,
    hop_loop,
    log_hop,
    tie_to_violator,
)
from .draws import WITNESS, Key, pick, prefetch, prefetch_contacts
from .incidents import Event, Incident, Incidents, event_columns, incident_columns
from .records import Records, blank, joined, taken
from .rounds import Rounds, Running
from .world import World

OUTCOMES = tuple(INCIDENT_OUTCOMES)


def blank_tallies(world: World, incidents: int) -> Tallies:
    return Tallies(
        np.zeros((incidents, len(world.minds), len(TIES), len(ACTIONS)), np.int32),
        np.zeros((incidents, len(SIZES)), np.int32),
    )


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The result of putting one world through some incidents."""

    tallies: Tallies
    events: pd.DataFrame | None = None
    gap_margins: NDArray[np.int32] | None = None
    """[incident, size]: where answers are missing, how far above the tally the truth can lie."""

    def counts(self, most: bool = False) -> NDArray[np.int32]:
        """[incident, outcome], in the order of OUTCOMES. With gaps these are the least that they
        can be, or else the `most`."""
        sizes, actions = self.tallies.sizes, np.einsum("imta->ia", self.tallies.actions)
        counts = np.empty((len(OUTCOMES), len(sizes)), np.int32)
        for own, outcome in zip(counts, INCIDENT_OUTCOMES.values(), strict=True):
            own[:] = outcome.counted(sizes, actions)
            if most and self.gap_margins is not None:
                own += self.gap_margins[:, SIZES.index(outcome.bounded_by)]
        return counts.T


def incident_table(world: World, incidents: Incidents, outcomes: Outcomes) -> pd.DataFrame:
    """A row for each incident. Where answers were missing, counts are minima, and `gaps` says
    how many more people may have acted."""
    counts = dict(zip(OUTCOMES, outcomes.counts().T, strict=True))
    gaps = np.int32(0) if outcomes.gap_margins is None else outcomes.gap_margins[:, 0]
    facts = incident_columns(world.scenarios, incidents.records())
    return pd.DataFrame(facts | counts | {"gaps": gaps})


def event_table(
    world: World, incidents: Incidents, events: Records[Event], said: Mapping[int, Reaction]
) -> pd.DataFrame:
    facts = incident_columns(world.scenarios, taken(incidents.records(), events["row"]))
    return pd.DataFrame(facts | event_columns(world.network.bounds, events, said))


@spliced
def _load_witnesses(cascade: Cascade, rules: Rules, key: Key, violator: int) -> None:
    """The violator's circle, and those whom the first attempts will draw, which seldom fail."""
    own = cascade.bounds[violator]
    for place in range(own[0], own[2]):
        prefetch(cascade.marks, cascade.contacts[place])
    for tie in range(TIE_COUNT):
        available: Any = len(cascade.marks) if tie == STRANGER else own[tie + 1] - own[tie]
        for attempt in range(min(rules.witnesses[tie], np.int64(available))):
            person = np.uint32(pick(key, WITNESS + tie, attempt, available))
            if tie != STRANGER:
                person = cascade.contacts[own[tie] + person]
            prefetch(cascade.bounds[person], 0)
            prefetch(cascade.marks, person)


@spliced
def look_ahead(
    cascade: Cascade, rules: Rules, tables: MindTables, incidents: Incidents, row: Any, stop: int
) -> None:
    """Start loading what the next incidents will need, so that cascades wait less for memory.
    Each load tells where the next is, so they are begun an incident apart."""
    bounds, violators, last = cascade.bounds, incidents.violators, stop - 1
    prefetch(bounds[violators[np.uint64(min(row + 3, last))]], 0)
    prefetch_contacts(cascade.contacts, bounds[violators[np.uint64(min(row + 2, last))], 0])
    soon = np.uint64(min(row + 1, last))
    key, scenario, gender = incidents.keys[soon], incidents.scenarios[soon], incidents.genders[soon]
    if len(cascade.marks) > CACHED_PEOPLE:
        _load_witnesses(cascade, rules, key, violators[soon])
    for mind in range(len(tables.levels)):
        for tie in range(TIE_COUNT):
            prefetch(tables.thresholds[mind, scenario, gender, tie], 0)
            if tables.levels[mind]:
                level = rate_level(key, tie, tables.levels[mind])
                prefetch(tables.sanction_rates[mind, scenario, tie], level)


# A call returns after this many incidents or people reached, so progress shows and Ctrl-C works.
INCIDENTS_PER_TASK, PEOPLE_PER_TASK = 4096, 500_000_000
FEWEST_PER_TASK = 400  # or starting a thread would take longer than the task
SANCTIONS, FIRST_HAND, REACH, DEPTH = range(len(SIZES))


class _Counting(NamedTuple):
    """One incident, and where it is counted."""

    key: Key
    row: int
    mind_of: NDArray[np.uint8]
    thresholds: NDArray[np.float64]
    sure: NDArray[np.uint8]
    hearers: int
    actions: NDArray[np.int32]
    sizes: NDArray[np.int32]
    log: Records[Event]
    """Empty unless events are kept."""


@spliced
def _react(own: _Counting, cascade: Cascade, hop: int, chance: float, first: int, stop: int) -> int:
    key, people, heeders, gossips, sanctions = own.key, cascade.gossips, 0, 0, 0
    shift = np.uint64(own.hearers if hop else 0)
    if len(own.log):
        log_hop(cascade, key, own.row, hop, chance, first, own.log[first:stop])
        for place in range(first, stop):
            event = own.log[place]
            if event.action == GAP:
                thresholds = own.thresholds[own.mind_of[event.person] + shift, event.tie]
                event.intended = event.action = choose_action(key, event.person, thresholds)
    heeding = cascade.knowers[first:]
    if chance < 1:
        for place in range(np.uint32(first), np.uint32(stop)):
            person = people[np.uint64(heeders)] = cascade.knowers[place]
            heeders += heeds(key, person, chance)
        heeding = people
    for place in range(heeders if chance < 1 else stop - first):
        person = heeding[place]
        prefetch_contacts(cascade.contacts, cascade.bounds[person, 0])
        mind = own.mind_of[person] if len(own.sure) > 1 else np.uint8(0)  # spares a cache miss
        tie = tie_to_violator(cascade.marks, person)
        action = own.sure[mind + shift, tie]
        if action == UNSURE:
            action = choose_action(key, person, own.thresholds[mind + shift, tie])
        own.actions[mind, tie, action] += 1
        people[np.uint64(gossips)] = person
        gossips += action == GOSSIP
        sanctions += is_sanction(action)
    own.sizes[SANCTIONS] += sanctions
    if hop == 0:
        own.sizes[FIRST_HAND] = sanctions
    return gossips


_run_cascade = hop_loop(_react)


@compiled
def run_cascades(
    cascade: Cascade,
    rules: Rules,
    tables: MindTables,
    mind_of: NDArray[np.uint8],
    incidents: Incidents,
    first: int,
    stop: int,
    thresholds: NDArray[np.float64],
    tallies: Tallies,
    log: Records[Event],
) -> None:
    """Run incidents `first` to `stop` into `tallies`, and into `log` unless that is empty."""
    for row in range(np.uint64(first), np.uint64(stop)):
        look_ahead(cascade, rules, tables, incidents, row, stop)
        key, scenario, gender = (
            incidents.keys[row],
            incidents.scenarios[row],
            incidents.genders[row],
        )
        draw_thresholds(tables, key, scenario, gender, thresholds)
        sure, actions, sizes = (
            tables.sure[scenario, gender],
            tallies.actions[row],
            tallies.sizes[row],
        )
        own = _Counting(key, row, mind_of, thresholds, sure, tables.hearers, actions, sizes, log)
        reach, depth = _run_cascade(own, cascade, rules, key, incidents.violators[row])
        sizes[REACH], sizes[DEPTH] = reach, depth
        if len(log):
            log = log[reach:]


def available_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_compiled(
    world: World, incidents: Incidents, workers: int | None, events: bool, advance: Advance
) -> Outcomes:
    count, tables = len(incidents.keys), world.packed_tables
    workers = workers or available_cores()
    shared_out = max(-(-count // workers), FEWEST_PER_TASK)
    step = min(INCIDENTS_PER_TASK, shared_out, max(PEOPLE_PER_TASK // world.network.people, 1))
    tasks = [(first, min(first + step, count)) for first in range(0, count, step)]
    tallies, no_log = blank_tallies(world, count), blank(Event, 0)
    # Tasks write disjoint rows of the tallies, but each thread needs its own room.
    threads, free = min(workers, max(len(tasks), 1)), SimpleQueue[Cascade]()
    for _ in range(threads):
        free.put(blank_cascade(world.network, world.removed))

    def run(task: tuple[int, int], log: Records[Event] = no_log) -> int:
        room, scratch = free.get(), tables.blank_thresholds()
        own = tallies if log is no_log else blank_tallies(world, count)
        try:
            run_cascades(
                room, world.rules, tables, world.mind_of, incidents, *task, scratch, own, log
            )
        finally:
            free.put(room)
        return task[1] - task[0]

    with ThreadPoolExecutor(threads) as pool:
        for finished in (pool.map if threads > 1 else map)(run, tasks):
            advance(finished)
    if not events:
        return Outcomes(tallies)
    # The first pass gave the log's exact size, and the same draws repeat the same cascades.
    log = blank(Event, tallies.sizes[:, REACH].sum())
    run((0, count), log)
    return Outcomes(tallies, event_table(world, incidents, log, {}))


def run_incidents(
    world: World,
    incidents: Incidents,
    *,
    workers: int | None = None,
    events: bool = False,
    advance: Advance = lambda done: None,
    step: int = 1,
) -> Outcomes:
    """Run each incident's cascade. A world with a mind that is asked always keeps its events."""
    if world.must_ask:
        return run_rounds(world, incidents, advance, step)
    return run_compiled(world, incidents, workers, events, advance)


@compiled
def _choose(key: Key, events: Records[Event], thresholds: NDArray[np.float64]) -> None:
    for place, event in enumerate(events):
        if event.action == GAP and not np.isnan(thresholds[place, 0]):
            event.intended = event.action = choose_action(key, event.person, thresholds[place])


_turn = hop_by_hop()


@compiled
def _next_hop(
    cascade: Cascade,
    rules: Rules,
    incidents: Records[Incident],
    row: int,
    earlier: Records[Event],
    new: Records[Event],
) -> int:
    return _turn(0, cascade, rules, incidents[row], row, earlier, new, True)


def run_rounds(world: World, incidents: Incidents, advance: Advance, step: int = 1) -> Outcomes:
    """Where a mind gives no answer, a cascade's record stops at that hop: a lower bound. What it
    would reach if everybody gossiped from there on is an upper bound."""

    def choose(running: Running, thresholds: NDArray[np.float64]) -> None:
        _choose(incidents.keys[running.row], running.events[running.first :], thresholds)

    records, logs, said, logged = incidents.records(), [blank(Event, 0)], {}, 0
    cascade = blank_cascade(world.network, world.removed)
    next_hop = partial(_next_hop, cascade, world.rules, records)
    rounds = Rounds(world, cascade, next_hop, step, gaps_gossip=True)
    margins = np.zeros((len(records), len(SIZES)), np.int32)
    for rows in rounds.batches(0, len(records)):
        for running in rounds.run(records, rows, choose):
            logs.append(running.events[: running.asked])
            said |= {logged + place: reaction for place, reaction in running.said.items()}
            logged += running.asked
            if (gaps := running.events["hop"][running.events["action"] == GAP]).size:
                # Less gossip can make for a longer chain, so only reach bounds the depth.
                more_reach = len(running.events) - running.asked
                margins[running.row] = len(gaps), (gaps == 0).sum(), more_reach, more_reach
        advance(len(rows))
    log = joined(*logs)
    table = event_table(world, incidents, log, said)
    return Outcomes(_tally(world, incidents, log), table, margins if margins.any() else None)


def _tally(world: World, incidents: Incidents, log: Records[Event]) -> Tallies:
    tallies, acted = blank_tallies(world, len(incidents.keys)), log[log["action"] >= 0]
    minds = world.mind_of[acted["person"]]
    np.add.at(tallies.actions, (acted["row"], minds, acted["tie"], acted["action"]), 1)
    rows, hops, sanctioned = log["row"], log["hop"], is_sanction(log["action"])
    sanctions, first_hand, reach, depth = tallies.sizes.T
    np.add.at(sanctions, rows[sanctioned], 1)
    np.add.at(first_hand, rows[sanctioned & (hops == 0)], 1)
    np.add.at(reach, rows, 1)
    np.maximum.at(depth, rows, hops)
    return tallies
