"""A society's event log, handed on in chunks."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from threading import Lock
from typing import IO, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ...agents.mind import Reaction
from ...scenarios.vocabulary import ACTIONS, EMOTIONS, GENDERS, ROLES, TIES
from ..compiling import compiled
from ..engine.actions import UNHEEDED
from ..engine.draws import subkey, uniform
from ..engine.incidents import NOBODY, Event, event_columns, incident_columns, words
from ..engine.records import Record, Records, blank, joined, shown_fields, taken
from ..engine.world import World
from .state import CAUSES, Society, incident_number

Sink = Callable[[pd.DataFrame], None]

FEELING = 39  # a purpose of draws
EVENTS_PER_CHUNK = 131_072
FIRST_OBSERVER = ROLES.index(TIES[0])
UNKNOWN = -1


@cache
def _emotion_sets() -> pd.CategoricalDtype:
    """The words for each set of emotions, by its bits."""
    sets = range(2 ** len(EMOTIONS))
    return pd.CategoricalDtype(
        [" ".join(e for bit, e in enumerate(EMOTIONS) if felt >> bit & 1) for felt in sets]
    )


@compiled
def _feel(
    events: Records[Event],
    keys: NDArray[np.uint64],
    scenarios: NDArray[np.int32],
    genders: NDArray[np.int8],
    mind_of: NDArray[np.uint8],
    chances: NDArray[np.float64],
    felt: NDArray[np.int16],
) -> None:
    """One who heeds feels each emotion by the chance that their mind gives for their tie."""
    for place, event in enumerate(events):
        role = FIRST_OBSERVER + event.tie
        own = chances[mind_of[event.person], scenarios[place], genders[place], role]
        if event.action == UNHEEDED or np.isnan(own[0]):
            felt[place] = UNKNOWN
            continue
        key, bits = subkey(keys[place], FEELING, event.person), 0
        for emotion, chance in enumerate(own):
            bits |= (uniform(key, FEELING, emotion) < chance) << emotion
        felt[place] = bits


class Chunks(list[pd.DataFrame]):
    """A sink that keeps what it gets. A plain list's `append` would be shared by copies."""

    def __call__(self, events: pd.DataFrame) -> None:
        self.append(events)


class EventLog:
    """Gathers raw events, and gives them to `sink` as tables."""

    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self._pieces: list[tuple[Any, ...]] = []
        self._said: dict[int, Reaction] = {}
        self._count = 0

    def follow(self, world: World, society: Society, incident: type[Record]) -> None:
        """Take the minds, scenarios, ties and incidents from these."""
        if self._pieces:
            self.flush()
        self._world, self._shown = world, shown_fields(incident)
        self._queue, self._bounds = society.queue, society.cascade.bounds
        shape = (len(world.scenarios), len(GENDERS), len(ROLES), len(EMOTIONS))
        felt = world.emotions
        self._emotions = np.array([np.full(shape, np.nan) if e is None else e for e in felt], float)

    def add(self, step: int, events: Records[Event], said: Mapping[int, Reaction]) -> None:
        incidents, felt = taken(self._queue, events["row"]), np.empty(len(events), np.int16)
        key, scenario, gender = (incidents[name].copy() for name in ("key", "scenario", "gender"))
        _feel(events, key, scenario, gender, self._world.mind_of, self._emotions, felt)
        steps = np.full(len(events), step, np.int32)
        self._pieces.append((steps, felt, incidents, joined(events)))
        self._said |= {self._count + place: reaction for place, reaction in said.items()}
        self._count += len(events)
        if self._count >= EVENTS_PER_CHUNK:
            self.flush()

    def flush(self) -> None:
        """Hand on what has gathered. If that is nothing, the table still has its columns."""
        if not self._pieces:
            self.add(0, blank(Event, 0), {})
        steps, felt, incidents, events = (joined(*own) for own in zip(*self._pieces, strict=True))
        facts = incident_columns(self._world.scenarios, incidents)
        learning = event_columns(self._bounds, events, self._said)
        parents = incident_number(incidents["parent"]).astype(np.int64)
        columns = {
            "step": steps,
            "incident": facts["incident"],
            "parent": np.where(incidents["generation"] > 0, parents, NOBODY),
            "cause": words(incidents["cause"], CAUSES),
            **facts,
            **learning,
            "intended": words(events["intended"], ACTIONS),
            "emotions": pd.Categorical.from_codes(
                np.asarray(felt, np.int16), dtype=_emotion_sets()
            ),
            "sanctioned_for": words(events["sanctioned_for"], CAUSES),
            "sanctioned_by": events["sanctioned_by"],
        }
        columns |= {name: incidents[name] for name in self._shown if name not in columns}
        self.sink(pd.DataFrame(columns))
        self._forget()

    def _forget(self) -> None:
        self._pieces, self._said, self._count = [], {}, 0


class EventFile:
    """One Parquet file that like tables of several societies stream into, from any thread."""

    def __init__(self, path: str | Path | IO[bytes]) -> None:
        self.path = path
        self._file: pq.ParquetWriter | None = None
        self._lock = Lock()

    def writer(self, **constants: str | int) -> Sink:
        """A sink that puts these columns, such as the mind, before each event."""

        def write(events: pd.DataFrame) -> None:
            events = events.assign(**constants)[[*constants, *events.columns]]
            table = pa.Table.from_pandas(events, preserve_index=False)
            with self._lock:
                self._file = self._file or pq.ParquetWriter(self.path, _schema(table, constants))
                self._file.write_table(table.cast(self._file.schema))

        return write

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._file:
            self._file.close()


def _schema(table: pa.Table, constants: Mapping[str, str | int]) -> pa.Schema:
    """The table's schema, with types for the constants even if it has no row to show them."""
    schema = table.schema
    for place, (name, value) in enumerate(constants.items()):
        schema = schema.set(place, pa.field(name, pa.scalar(value).type))
    return schema
