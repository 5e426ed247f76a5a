"""Rule 1, who commits what, and the record of each person who learns of an incident."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...agents.mind import Reaction
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES, Scenario
from ..compiling import compiled
from .actions import GOSSIP, UNHEEDED
from .draws import INCIDENT, SCENARIO_ORDER, VIOLATOR, Key, pick, seed_key, subkey
from .records import Byte, Count, Hash, Place, Record, Records, blank

NOBODY = -1


class Incident(Record):
    key: Hash
    number: int
    violator: Count
    scenario: Count
    gender: Byte
    doubt: float = 1
    """What each hop counts for, when hearsay about it loses credence."""

    shown = ()


class Event(Record):
    row: Count
    """The incident's place among those that run together."""
    person: Count
    hop: Count
    route: Place
    """Past the witnesses, the place in the network's `contacts` of the tie that told them."""
    tie: Byte
    intended: Byte
    """What they chose, before any policy."""
    action: Byte
    sanctioned_for: Byte
    sanctioned_by: Count


def words(codes: NDArray[np.integer], vocabulary: Sequence[str]) -> "pd.Categorical[str]":
    """Codes as their words; a negative code is a missing value."""
    return pd.Categorical.from_codes(
        np.maximum(codes.astype(np.int8), -1), pd.Index([str(word) for word in vocabulary])
    )


def tellers(starts: NDArray[np.uint32], events: Records[Event]) -> NDArray[np.int64]:
    """Who told each person, given where everybody's `contacts` start."""
    return np.where(events["hop"] > 0, starts.searchsorted(events["route"], "right") - 1, NOBODY)


def incident_columns(scenarios: Sequence[Scenario], incidents: Records[Incident]) -> dict[str, Any]:
    ids = pd.Index([scenario.id for scenario in scenarios])
    return {
        "incident": incidents["number"],
        "scenario": pd.Categorical.from_codes(incidents["scenario"], ids),
        "violator_gender": words(incidents["gender"], GENDERS),
        "violator": incidents["violator"].astype(np.int64),
    }


def event_columns(
    bounds: NDArray[np.uint32], events: Records[Event], said: Mapping[int, Reaction]
) -> dict[str, Any]:
    """One who heeded and has no action is a gap. `said` is by place in `events`."""
    which = np.zeros(len(events), np.int64)
    which[list(said)] = range(1, len(said) + 1)
    reasons = pa.array(["", *(reaction.reason for reaction in said.values())])
    messages = pa.array(["", *(reaction.message for reaction in said.values())])
    return {
        "person": events["person"],
        "hop": events["hop"],
        "told_by": tellers(bounds[:, 0], events),
        "tie": words(events["tie"], TIES),
        "heeded": events["action"] != UNHEEDED,
        "action": words(events["action"], ACTIONS),
        "reason": pd.array(reasons.take(which), "string[pyarrow]"),
        "message": pd.array(messages.take(which * (events["action"] == GOSSIP)), "string[pyarrow]"),
    }


class Incidents(NamedTuple):
    """Parallel arrays, one entry an incident."""

    numbers: NDArray[np.int64]
    keys: NDArray[np.uint64]
    scenarios: NDArray[np.uint32]
    genders: NDArray[np.uint32]
    violators: NDArray[np.uint32]

    def take(self, which: slice | NDArray[np.int64] | list[int]) -> "Incidents":
        return Incidents(*(column[which] for column in self))  # pyright: ignore[reportArgumentType]

    def records(self) -> Records[Incident]:
        records = blank(Incident, len(self.keys))
        for name, column in zip(
            ("number", "key", "scenario", "gender", "violator"), self, strict=True
        ):
            records[name] = column
        return records


def draw_incidents(seed: int, count: int, scenarios: int, people: int, first: int = 0) -> Incidents:
    """Incidents `first`, `first + 1`, ...: laps of the scenarios, with genders taking turns.

    A lap's order is shuffled, so that an unfinished lap is still a fair sample of the scenarios.
    """
    key = seed_key(seed)
    order = np.random.default_rng([seed, SCENARIO_ORDER]).permutation(scenarios)
    columns = np.empty((3, count), np.uint32)
    incidents = Incidents(np.arange(first, first + count), np.empty(count, np.uint64), *columns)
    _fill(incidents, key, order, people, len(GENDERS))
    return incidents


@compiled
def _fill(
    incidents: Incidents, key: Key, order: NDArray[np.int64], people: int, genders: int
) -> None:
    for row, number in enumerate(incidents.numbers):
        lap, place = divmod(number, len(order))
        incidents.keys[row] = subkey(key, INCIDENT, number)
        incidents.scenarios[row] = order[place]
        incidents.genders[row] = (lap + place) % genders
        incidents.violators[row] = pick(incidents.keys[row], VIOLATOR, 0, people)
