"""What every analysis returns, pandas frames with their manifest, and how they are stored.

A long table stays on disk, and is read only when it is used.
"""

import hashlib
import os
import shutil
import weakref
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from ...scenarios.errors import InputError
from ...scenarios.tables import FORMULA, escaped, write_csv
from .manifest import FORMAT_VERSION, made_in_format, read_manifest

REPORT, FIGURES = "report.html", "figures"
# A smaller table is kept in memory, as a process may have only so many files open.
CHUNK_BYTES = 4 << 20
Kinds = dict[str, str]
"""The type of each column of a CSV file, without which a scenario "007" would come back as 7."""


def damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path} {fault}. Restore it, or run the study again.")


def digest(path: Path, file: IO[bytes] | None = None) -> str:
    """A file's SHA-256. Git and editors change line ends, and no word or number with them."""
    if file is None:
        with path.open("rb") as opened:
            return digest(path, opened)
    found, is_text = hashlib.sha256(), path.suffix not in (".parquet", ".png", ".pdf")
    file.seek(0)
    if not is_text or file.read(len(BOM_UTF8)) != BOM_UTF8:
        file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        found.update(chunk.replace(b"\r", b"") if is_text else chunk)
    return found.hexdigest()


def held_file(owner: object) -> IO[bytes]:
    """A temporary file that lasts as long as `owner`. It has no name, so a kill leaves nothing."""
    file = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115

    def close() -> None:
        with suppress(OSError):  # a full disk has been reported already
            file.close()

    weakref.finalize(owner, close)
    return file


class StoredTable:
    """A table in a private file, which outlives whatever happens to the one at `path`.

    One that is too large for memory starts empty, and is written into `file` as Parquet.
    """

    def __init__(
        self, path: Path = Path("table.parquet"), kinds: Kinds | None = None, content: bytes = b""
    ) -> None:
        self.path, self.kinds, self.file = path, kinds, held_file(self)
        self.file.write(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredTable, (self.path, self.kinds, self._start().read())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes

    def _start(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def frame(self) -> pd.DataFrame:
        try:
            if self.kinds is None:
                with pd.option_context("mode.string_storage", "pyarrow"):  # as pandas 3 does
                    return pd.read_parquet(self._start())
            return _read_csv(self._start().read(), self.kinds)
        except MemoryError:
            raise
        except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
            raise damaged(self.path, "is damaged, or was changed after it was saved") from None

    def rows(self) -> int:
        """Their number, if the last is whole and all are equally wide."""
        try:
            if self.path.suffix == ".parquet":
                return pq.read_metadata(self._start()).num_rows
            if not (content := self._start().read()).endswith(b"\n"):
                raise ValueError
            lines = csv.ParseOptions(newlines_in_values=True)
            # Asking for a column that it lacks checks the width of every row, and keeps none.
            nothing = csv.ConvertOptions(include_columns=["\0"], include_missing_columns=True)
            return csv.read_csv(pa.BufferReader(content), None, lines, nothing).num_rows
        except (OSError, ValueError, pa.ArrowException):
            raise damaged(self.path, "is cut short or damaged") from None

    def write(self, path: Path) -> Kinds | None:
        with path.open("wb") as copy:
            if path.suffix == self.path.suffix:
                shutil.copyfileobj(self._start(), copy)
                return self.kinds
            # The CSV twin of a long Parquet table of numbers and a few names, a batch at a time.
            table = pq.ParquetFile(self._start())
            names, options = table.schema_arrow.names, csv.WriteOptions(include_header=False)
            copy.write(f"{','.join(names)}\n".encode())
            for batch in table.iter_batches():
                csv.write_csv(
                    pa.record_batch([*map(_escaped, batch.columns)], names), copy, options
                )
            return _kinds(table.schema_arrow.empty_table().to_pandas())


def write_table(table: pd.DataFrame | StoredTable, path: Path) -> Kinds | None:
    if isinstance(table, StoredTable):
        return table.write(path)
    if path.suffix == ".parquet":
        return table.to_parquet(path, index=False)
    write_csv(table, path)
    return _kinds(table)


def _kinds(table: pd.DataFrame) -> Kinds:
    return {
        str(name): str(column.dtype) if pd.api.types.is_numeric_dtype(column) else "text"
        for name, column in table.items()
    }


def _read_csv(content: bytes, kinds: Kinds) -> pd.DataFrame:
    rows = pd.read_csv(BytesIO(content), header=None, dtype=str, keep_default_na=False)
    if [name.lstrip("'") for name in rows.iloc[0]] != [name.lstrip("'") for name in kinds]:
        raise ValueError("other columns")
    cells = rows[1:].set_axis(list(kinds), axis=1).reset_index(drop=True)
    return pd.DataFrame({name: _typed(cells[name], kind) for name, kind in kinds.items()})


def _typed(cells: pd.Series, kind: Any) -> pd.Series:
    if kind == "text":
        return cells.str.replace(f"^'({FORMULA})", r"\1", regex=True)
    if kind.startswith("bool"):
        return cells.map({"True": True, "False": False}).astype(kind)
    return cells.replace("", None).astype(kind)


def _escaped(column: Any) -> Any:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    names = column.dictionary_encode()
    return pa.array([escaped(name) for name in names.dictionary.to_pylist()]).take(names.indices)


class Result:
    """Each table is an attribute named for its file: `result.summary` is summary.csv.

    `manifest` says what the result came from, `notes` what its reader should know, and
    `manifest["facts"]` holds such figures as are not tables.
    """

    def __init__(
        self,
        manifest: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame | StoredTable],
        notes: Iterable[str] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        """`tables` is keyed by file name."""
        self.manifest = {"notes": list(dict.fromkeys(notes)), "facts": facts or {}, **manifest}
        self.table_files = dict(tables)
        self.stored_report: dict[str, bytes] | None = None
        """The report's files, for a result of an earlier format. Today's code cannot redraw it."""

    @property
    def notes(self) -> list[str]:
        return self.manifest["notes"]

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return list(dict.fromkeys(Path(file).stem for file in self.table_files))

    def __getattr__(self, name: str) -> pd.DataFrame:
        files = {Path(file).stem: file for file in vars(self).get("table_files", ())}
        if name not in files:
            raise AttributeError(f"This result has no {name!r}. Its tables: {', '.join(files)}.")
        table = self.table_files[files[name]]
        if isinstance(table, StoredTable):
            table = self.table_files[files[name]] = table.frame()
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Result of {self.manifest['command']}: {', '.join(self.tables)}>"


def cause(error: OSError) -> str:
    """The system's few words for an error, without those that a library adds."""
    return os.strerror(error.errno) if error.errno else str(error)


def read_result(folder: Path) -> Result:
    manifest, tables = read_manifest(folder), {}
    for file, kinds in manifest["tables"].items():
        table = tables[file] = StoredTable(folder / file, kinds)
        try:
            with table.path.open("rb") as source:
                shutil.copyfileobj(source, table.file)
        except FileNotFoundError:
            raise damaged(folder / file, "is missing") from None
        except OSError as error:
            raise damaged(folder / file, f"cannot be read ({cause(error)})") from None
        if "sha256" in manifest and digest(table.path, table.file) != manifest["sha256"][file]:
            raise damaged(table.path, "is damaged, or was changed after it was saved")
    if manifest["format_version"] == 1:
        _check_format_1(manifest, tables)
    result = Result(manifest, tables)
    if made_in_format(manifest) < FORMAT_VERSION:
        files = {REPORT, *(f"{FIGURES}/{path.name}" for path in folder.glob(f"{FIGURES}/*"))}
        result.stored_report = {
            file: (folder / file).read_bytes()
            for file in manifest["files"]
            if file in files and (folder / file).is_file()
        }
    return result


def _check_format_1(manifest: Mapping[str, Any], tables: Mapping[str, StoredTable]) -> None:
    """It has no hashes, so these checks find cuts and not edits."""
    rows = {file: table.rows() for file, table in tables.items()}
    for table in tables.values():
        if table.kinds:
            table.frame()
    for file, expected in _rows_in_format_1(manifest, rows).items():
        if rows.get(file, expected) != expected:
            raise damaged(tables[file].path, f"has {rows[file]:,} rows in place of {expected:,}")


def _rows_in_format_1(manifest: Mapping[str, Any], rows: Mapping[str, int]) -> dict[str, int]:
    """For the tables whose length follows from the manifest or from a Parquet file."""
    command, facts = manifest["command"], manifest["facts"]
    cascade_outcomes, society_outcomes = 12, 13
    if command == "compare":
        minds = rows["incidents.parquet"] // manifest["study"]["incidents"]
        return {"summary.csv": minds * cascade_outcomes}
    if command in ("run", "policies"):
        minds, policies = len(facts["minds"]), len(facts["policies"])
        return {
            "summary.csv": minds * society_outcomes,
            "policies.csv": minds * (policies - 1) * society_outcomes,
            "societies.csv": minds * policies * facts["replicates"],
        }
    if command == "sweep":
        twins = {
            file.replace(".parquet", ".csv"): rows[file] for file in rows if ".parquet" in file
        }
        return {"points.csv": facts["points"], **twins}
    return {}
