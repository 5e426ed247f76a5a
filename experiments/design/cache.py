"""Finished points, kept under a hash of all that decides them, so that any command can resume."""

import hashlib
import json
import pickle
import sqlite3
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents.mind import Mind
from ...agents.recorded import RecordedMind
from ...scenarios.cache import cache_folder
from ...sim.network import Network
from ..results.manifest import file_hash, without_pacing
from ..study.file import input_files
from ..study.keys import Study
from ..study.minds import StudyMinds

LAYERS = ("scenarios", "agents", "sim", "experiments")
PRESENTATION = {"report", "cli", "dashboard"}
LIBRARIES = ("numpy", "scipy", "numba", "pandas", "networkx", "pyarrow")
MOST_BYTES = 4 * 2**30  # beyond which the oldest points go
# A cache that is damaged, full or read-only costs time, and never a result.
FAULTS = (OSError, sqlite3.Error, zlib.error, TypeError)


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()


@cache
def code_version() -> str:
    """A hash of the code, the bundled data and the libraries that a point's numbers come from."""
    root = Path(__file__).parents[2]
    files = (path.relative_to(root) for layer in LAYERS for path in (root / layer).rglob("*"))
    texts = (
        (root / file).read_text(encoding="utf-8")
        for file in sorted(files, key=Path.as_posix)
        if file.suffix in (".py", ".csv", ".toml") and PRESENTATION.isdisjoint(file.parts)
    )
    return digest(*texts, *map(version, LIBRARIES))


class PointCache:
    """The folder `points` in the cache, which several commands may use at once."""

    def __init__(self, is_needed: bool = True) -> None:
        self._store: Any = {}
        if is_needed:
            from diskcache import Cache

            with suppress(*FAULTS):
                self._store = Cache(cache_folder() / "points", size_limit=MOST_BYTES)

    def __contains__(self, name: str | None) -> bool:
        with suppress(*FAULTS):
            return name is not None and digest(code_version(), name) in self._store
        return False

    def get(self, name: str | None) -> Any:
        with suppress(*FAULTS):  # zlib's checksum shows damage before pickle sees a byte
            return pickle.loads(
                zlib.decompress(self._store.get(digest(code_version(), name or "")))
            )

    def put(self, name: str | None, result: Any) -> None:
        if name is not None and not isinstance(self._store, dict):
            with suppress(*FAULTS):
                self._store[digest(code_version(), name)] = zlib.compress(pickle.dumps(result), 1)

    def close(self) -> None:
        if not isinstance(self._store, dict):
            self._store.close()


def is_users(kind: Any) -> bool:
    """Whether this is a user's subclass of one of our classes."""
    packages = (
        [own.__module__.partition(".")[0] for own in kind.__mro__] if isinstance(kind, type) else []
    )
    return "normcascade" in packages and packages[0] != "normcascade"


def study_identity(study: Study, *contents: str | None) -> str | None:
    """A name for a study with its files, and with the `contents` of its minds and network.

    None if it rests on what no hash can hold: a live model, or a user's code.
    """
    files = input_files(study.model_copy(update={"minds": (), "baseline": None}))
    if None in contents or any(file.suffix.lower() == ".py" for file in files):
        return None
    if study.society.model_extra or study.policy.classes:
        return None
    keys = json.dumps(without_pacing(study.model_dump(mode="json")), sort_keys=True)
    return digest(keys, *map(file_hash, files), *filter(None, contents))


def network_content(network: Network) -> str:
    people = [pd.DataFrame(columns).to_csv() for columns in (network.attributes, network.names)]
    return digest(network.bounds.tobytes(), network.contacts.tobytes(), *people)


def minds_content(study: Study, made: StudyMinds, *others: Mind) -> str | None:
    """A hash of all that the minds will answer, or None if that cannot be known beforehand."""
    parts: list[str | bytes] = [repr(made.scenarios), *made.minds, *made.listed]
    for mind in (*made.minds.values(), *made.listed.values(), *others):
        scenarios = [own for own in made.scenarios if mind.covers(own, study.framing)]
        if not scenarios:
            continue
        table, kinds = mind.table(scenarios, study.framing), {*type(mind).__mro__} - {Mind, object}
        # Intervals look behind the tables of our own minds, where a user's subclass may differ.
        if table is None or (is_users(type(mind)) and not all(map(is_users, kinds))):
            return None
        arrays = [mind.emotions(scenarios), *vars(table).values()]
        parts += [mind.label, repr([scenario.key for scenario in scenarios])]
        parts += [b"" if array is None else np.asarray(array, float).tobytes() for array in arrays]
        if isinstance(mind, RecordedMind):  # a survey that is asked again may give other samples
            rows = pd.util.hash_pandas_object(mind.answers, index=False).to_numpy()
            parts += [rows.tobytes(), repr([*mind.answers, mind.deterministic])]
    return digest(*parts)
