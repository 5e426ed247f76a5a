"""A result's table files. A long one stays on disk, and is read only when it is used."""

import hashlib
import shutil
import weakref
from codecs import BOM_UTF8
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
