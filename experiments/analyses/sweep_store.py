"""Finished points, each in a file named for a hash of all that decides it.

A file is Arrow IPC with one row. Each column is a table of the point, held as a list of records.
Since format 2 its metadata has a seal, which is checked before Arrow sees a byte of it.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...scenarios.cache import cache_folder
from ...scenarios.errors import InputError
from ..results.scratch import cause, claimed_folder

FORMAT_VERSION = 2
LAYERS = ("scenarios", "agents", "sim", "experiments")
PRESENTATION = {"report", "cli", "dashboard"}
LIBRARIES = ("numpy", "scipy", "numba", "pandas", "networkx")
SEAL, BLANK_SEAL = re.compile(rb"sha256:[0-9a-f]{64}"), b"sha256:" + b"0" * 64

Tables = dict[str, pa.Table]


@cache
def code_version() -> str:
    """A hash of the code, the bundled data and the libraries that a point's numbers come from."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for layer in LAYERS:
        files = (path.relative_to(root) for path in (root / layer).rglob("*"))
        for file in sorted(files, key=Path.as_posix):
            if file.suffix in (".py", ".csv", ".toml") and PRESENTATION.isdisjoint(file.parts):
                digest.update((root / file).read_text(encoding="utf-8").encode())
    digest.update(" ".join(map(version, LIBRARIES)).encode())
    return digest.hexdigest()


def encode(tables: Mapping[str, Any]) -> bytes:
    """Each table is a mapping from names to columns."""
    columns = {}
    for name, table in tables.items():
        arrays = [
            own if isinstance(own := table[column], pa.Array) else pa.array(own, from_pandas=True)
            for column in table
        ]
        records = pa.StructArray.from_arrays(arrays, list(table))
        columns[name] = pa.ListArray.from_arrays([0, len(records)], records)
    row = pa.table(columns, metadata={"format_version": str(FORMAT_VERSION), "seal": BLANK_SEAL})
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(sink, row.schema, options=options) as writer:
        writer.write_table(row)
    return sink.getvalue().to_pybytes()


def decode(content: bytes) -> Tables:
    row = pa.ipc.open_file(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    found = row.schema.metadata[b"format_version"].decode()
    if int(found) > FORMAT_VERSION:
        raise InputError(f"A stored sweep point has format {found}. Upgrade normcascade to use it.")
    return {
        name: pa.Table.from_struct_array(row[name].chunk(0).flatten()) for name in row.column_names
    }


def _sealed(key: str, content: bytes) -> bytes:
    """The content with a hash of itself and of its key in place of the seal that it has."""
    blank = SEAL.sub(BLANK_SEAL, content)
    digest = hashlib.sha256(key.encode() + blank).hexdigest()
    return blank.replace(BLANK_SEAL, f"sha256:{digest}".encode())


class PointStore:
    """The folder `points` in the cache. Several sweeps may use it at once."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "points"
        self._passing: dict[str, Path] = {}
        self._scratch: Path | None = None
        self._closing = ExitStack()

    def close(self) -> None:
        self._closing.close()

    def _path(self, key: str) -> Path:
        return self._passing.get(key) or self.folder / key[:2] / f"{key}.arrow"

    def read(self, key: str) -> bytes | None:
        """A point's content; None if it is absent or damaged."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        return content if SEAL.search(content) and _sealed(key, content) == content else None

    def put(self, key: str, content: bytes, lasts: bool = True) -> None:
        """Store a point, if need be for this sweep alone."""
        try:
            self._scratch = self._scratch or self._closing.enter_context(
                claimed_folder(self.folder, ".unfinished")
            )
            unfinished = self._scratch / key
            unfinished.write_bytes(_sealed(key, content))
            if lasts:
                self._path(key).parent.mkdir(exist_ok=True)
                unfinished.replace(self._path(key))
            else:
                self._passing[key] = unfinished
        except OSError as error:
            raise InputError(
                f"Cannot store a finished point in {self.folder}: {cause(error)}. Make room, or "
                "set NORMCASCADE_CACHE to another folder. The same command then does the rest."
            ) from None
