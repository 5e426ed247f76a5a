"""The round driver, for minds that must be asked: in `compare` and in a society over time.

Many cascades advance in step, so that a mind gets the questions of a whole round as one batch.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...agents.mind import Choice, Mind, Reaction, Situation
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES
from ..compiling import compiled
from .actions import GAP, MindTables, draw_thresholds, to_thresholds
from .cascade import Cascade
from .draws import Key
from .incidents import Event, Incident, tellers
from .records import Records, blank, joined
from .world import World

ACTION_CODES = {action.value: code for code, action in enumerate(ACTIONS)}


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry a question."""

    thresholds: NDArray[np.float64]
    """NaN for a gap."""
    words: dict[int, Reaction]
    """The answers that came with a reason or a message."""


def ask(mind: Mind, situations: Sequence[Situation]) -> Answers:
    replies = list(mind.decide_all(situations))
    if len(replies) != len(situations):
        raise InputError(
            f"Mind {mind.label!r} gave {len(replies)} answers to {len(situations)} situations. "
            "Return one for each, in order."
        )
    chances = np.full((len(replies), len(ACTIONS)), np.nan)
    for row, reply in enumerate(replies):
        if reply is not None:
            chances[row] = _chances(mind, reply.choice if isinstance(reply, Reaction) else reply)
    return Answers(
        to_thresholds(chances),
        {row: reply for row, reply in enumerate(replies) if isinstance(reply, Reaction)},
    )


def action_code(action: str, kind: str, label: str) -> int:
    if action not in ACTION_CODES:
        raise unknown_name(f"action from {kind} {label!r}:", str(action), ACTION_CODES)
    return ACTION_CODES[action]


def _chances(mind: Mind, choice: Choice) -> list[float]:
    chances = [0.0] * len(ACTIONS)
    for action, chance in choice.items() if isinstance(choice, Mapping) else [(choice, 1.0)]:
        chances[action_code(action, "mind", mind.label)] = chance
    if not (min(chances) >= 0 and abs(sum(chances) - 1) < 1e-6):
        raise InputError(
            f"Mind {mind.label!r} answered {choice}. Chances must be 0 or more and sum to 1."
        )
    return chances


INCIDENTS_PER_BATCH = 1024


NextHop = Callable[[int, Records[Event], Records[Event]], int]
"""Given an incident's row and its earlier events, logs who learns next and counts them."""


@compiled
def _draw_thresholds(
    tables: MindTables, key: Key, scenario: int, gender: int, out: NDArray[np.float64]
) -> None:
    draw_thresholds(tables, key, scenario, gender, out)


def incident_facts(world: World, incident: Incident, step: int) -> dict[str, Any]:
    """What a `Situation` says of an incident."""
    return {
        "scenario": world.scenarios[incident.scenario],
        "violator_gender": GENDERS[incident.gender],
        "framing": world.framing,
        "violator": int(incident.violator),
        "incident": int(incident.number),
        "step": step,
    }


@dataclass
class Running:
    """One cascade under way."""

    row: int
    facts: dict[str, Any]
    by_tables: NDArray[np.float64]
    """[mind, tie, action]: the thresholds of the table minds in this incident."""
    events: Records[Event]
    said: dict[int, Reaction] = field(default_factory=dict)
    """Reasons and messages, by place in `events`."""
    messages: dict[int, str] = field(default_factory=dict)
    """By person."""
    first: int = 0
    """Where the last hop that was asked starts in `events`."""
    asked: int = 0
    """Where it ends."""
    situations: dict[int, Situation] = field(default_factory=dict)
    """For those who heed at that hop, by place in `events`."""


Chooser = Callable[[Running, NDArray[np.float64]], None]
"""Turns the thresholds of the last hop's people (NaN without an answer) into their actions."""


class Rounds:
    """A gap does nothing. With `gaps_gossip`, nobody is asked after the hop of a cascade's first
    gap, and all who heed from there on gossip: the most that could have followed."""

    def __init__(
        self,
        world: World,
        cascade: Cascade,
        next_hop: NextHop,
        step: int,
        gaps_gossip: bool = False,
    ) -> None:
        self.world, self.cascade, self.next_hop = world, cascade, next_hop
        self.step, self.gaps_gossip = step, gaps_gossip
        self._new = blank(Event, world.network.people)
        self._starts = np.ascontiguousarray(cascade.bounds[:, 0])

    def batches(self, first: int, stop: int) -> Iterator[range]:
        size = 1 if any(mind.remembers for mind in self.world.minds) else INCIDENTS_PER_BATCH
        return (range(row, min(row + size, stop)) for row in range(first, stop, size))

    def run(self, incidents: Records[Incident], rows: range, choose: Chooser) -> list[Running]:
        running = batch = [self._start(incidents[row], row) for row in rows]
        while running := [cascade for cascade in running if self._spread(cascade)]:
            asked = [cascade for cascade in running if cascade.asked == len(cascade.events)]
            for cascade, thresholds in zip(asked, self._ask(asked), strict=True):
                choose(cascade, thresholds)
        return batch

    def _start(self, incident: Incident, row: int) -> Running:
        tables = self.world.packed_tables
        thresholds = tables.blank_thresholds()
        _draw_thresholds(tables, incident.key, incident.scenario, incident.gender, thresholds)
        facts = incident_facts(self.world, incident, self.step)
        return Running(row, facts, thresholds, self._new[:0])

    def _spread(self, running: Running) -> bool:
        earlier, new = running.events, self._new
        count = self.next_hop(running.row, earlier, new)
        if count:
            running.events, taken = joined(earlier, new[:count]), earlier["action"].tolist()
            if not (self.gaps_gossip and GAP in taken):
                running.first, running.asked = len(earlier), len(running.events)
                running.situations = dict(self._situations(running, new[:count], taken))
        return count > 0

    def _situations(
        self, running: Running, new: Records[Event], taken: list[int]
    ) -> Iterator[tuple[int, Situation]]:
        codes = sorted(code for code in set(taken) if code >= 0)
        so_far = MappingProxyType({ACTIONS[code]: taken.count(code) for code in codes})
        facts = running.facts | {"hop": (hop := int(new["hop"][0])), "earlier_actions": so_far}
        columns = (new[name].tolist() for name in ("person", "tie", "action", "route"))
        told_by = tellers(self._starts, new).tolist()
        for place, (person, tie, action, route, teller) in enumerate(
            zip(*columns, told_by, strict=True), running.first
        ):
            if action != GAP:
                continue
            if hop:
                facts["teller"], facts["message"] = teller, running.messages.get(teller, "")
                facts["teller_tie"] = TIES[route >= self.cascade.bounds.item(teller, 1)]
            attributes = self.world.attributes_of(person)
            yield place, Situation(tie=TIES[tie], person=person, attributes=attributes, **facts)

    def _ask(self, cascades: list[Running]) -> list[NDArray[np.float64]]:
        """For each cascade, the thresholds of the people of its last hop."""
        world, thresholds = self.world, []
        questions: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, running in enumerate(cascades):
            hop = running.events[running.first :]
            minds = world.mind_of[hop["person"]]
            shift = world.packed_tables.hearers if running.first else 0
            thresholds.append(running.by_tables[shift:][minds, hop["tie"]])
            for place, mind in enumerate(minds.tolist(), running.first):
                if world.tables[mind] is None and place in running.situations:
                    questions[mind].append((number, place))
        for mind, asked in questions.items():
            answers = ask(world.minds[mind], [cascades[n].situations[at] for n, at in asked])
            for (number, place), own in zip(asked, answers.thresholds, strict=True):
                thresholds[number][place - cascades[number].first] = own
            for row, reaction in answers.words.items():
                running, place = cascades[asked[row][0]], asked[row][1]
                running.said[place] = reaction
                running.messages[running.situations[place].person] = reaction.message
        return thresholds
