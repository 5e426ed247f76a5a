"""The base rules in plain Python, numbered as in docs/model.md.

Studies run on sim/engine, which is some thousand times faster. Tests hold its event log to this
file's, person by person. People are the nodes 0, 1, 2, ... of a graph whose edges have a `tie`.

`draws` are common random numbers: they are the same whenever they are made for the same purpose and
person, so that two minds meet an incident under the same conditions.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import networkx as nx
import numpy as np

from ..scenarios.vocabulary import ACTIONS, GENDERS, SANCTIONS, Action, Gender, Tie
from .engine import draws as purposes
from .engine.draws import Draws, seed_key
from .settings import Gossip, Witnesses

Chances = Callable[[int, Tie], Mapping[Action, float]]
"""How likely each action is in this incident, for a person with that tie to the violator."""


@dataclass
class Event:
    """One person learns of an incident."""

    person: int
    hop: int
    told_by: int | None
    tie: Tie
    action: Action | None
    """None if they did not heed it."""


def incident(seed: int, number: int, scenarios: int, people: int) -> tuple[Draws, int, Gender, int]:
    """Rule 1. Scenarios and genders are used equally often, and anybody may be the violator."""
    lap, place = divmod(number, scenarios)
    order = np.random.default_rng([seed, purposes.SCENARIO_ORDER]).permutation(scenarios)
    gender = GENDERS[(lap + place) % len(GENDERS)]
    draws = Draws(int(seed_key(seed))).within(purposes.INCIDENT, number)
    return draws, int(order[place]), gender, draws.pick(purposes.VIOLATOR, 0, people)


def tie_between(graph: nx.Graph, one: int, other: int) -> Tie:
    return Tie(graph[one][other]["tie"]) if graph.has_edge(one, other) else Tie.STRANGER


def draw_witnesses(
    graph: nx.Graph, violator: int, wanted: Witnesses, draws: Draws
) -> Iterator[int]:
    """Rule 2. So many of each tie see it, or all of them if there are fewer."""
    everybody, part = sorted(graph), draws.uniform(purposes.AUDIENCE, 0) + 2**-32
    counts = wanted.strong, wanted.weak, int(wanted.strangers_at(part) + 0.5)
    for kind, tie in enumerate(Tie):
        able = [p for p in everybody if p != violator and tie_between(graph, violator, p) == tie]
        hat = everybody if tie == Tie.STRANGER else list(able)
        picks = (hat[draws.pick(purposes.WITNESS + kind, attempt, len(hat))] for attempt in count())
        for _ in range(min(counts[kind], len(able))):
            witness = next(person for person in picks if person in able)
            able.remove(witness)
            yield witness


def react(
    person: int, hop: int, chances: Mapping[Action, float], gossip: Gossip, draws: Draws
) -> Action | None:
    """Rule 3. Hearsay loses credence with each hop. One who heeds it takes one action."""
    if draws.uniform(purposes.HEEDING, person) >= gossip.credence**hop:
        return None
    draw = draws.uniform(purposes.ACTION, person)
    for action in dict.fromkeys([Action.GOSSIP, *SANCTIONS, *ACTIONS]):
        draw -= chances.get(action, 0)
        if draw < 0:
            return action
    raise ValueError("The chances must sum to 1.")


def hearers(graph: nx.Graph, teller: int, violator: int, gossip: Gossip, draws: Draws) -> list[int]:
    """Rule 4. One who gossips tells each contact by the chance for the tie between the two, and
    less readily somebody who does not know the violator."""
    told, own_draws = [], draws.within(purposes.TELLING, teller)
    for tie, chance in ((Tie.STRONG, gossip.strong), (Tie.WEAK, gossip.weak)):
        for contact in sorted(p for p in graph[teller] if tie_between(graph, teller, p) == tie):
            is_outsider = not graph.has_edge(contact, violator)
            if (
                is_outsider
                and own_draws.uniform(purposes.TELLING_OUTSIDER, contact) >= gossip.outsiders
            ):
                continue
            if draws.tells(teller, contact, chance):
                told.append(contact)
    return told


def cascade(
    graph: nx.Graph,
    violator: int,
    chances: Chances,
    witnesses: Witnesses,
    gossip: Gossip,
    draws: Draws,
) -> list[Event]:
    """Rules 2 to 5: all that follows from one incident."""
    events: list[Event] = []
    learners: dict[int, int | None] = dict.fromkeys(
        draw_witnesses(graph, violator, witnesses, draws)
    )
    knowers, hop = {violator, *learners}, 0
    while learners:  # Rule 5. It ends when a hop tells nobody new.
        told: dict[int, int | None] = {}
        for person, teller in learners.items():
            tie = tie_between(graph, person, violator)
            action = react(person, hop, chances(person, tie), gossip, draws)
            events.append(Event(person, hop, teller, tie, action))
            if action == Action.GOSSIP and hop != gossip.max_hops:
                for hearer in hearers(graph, person, violator, gossip, draws):
                    if hearer not in knowers:  # a person learns of an incident once
                        knowers.add(hearer)
                        told[hearer] = person
        learners, hop = told, hop + 1
    return events
