"""The one reader of the tables that users bring, and the writer of those they take away."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from .errors import InputError
from .table_files import (
    COMMENT,
    FORMULA,
    HEAD_ROWS,
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    NUMBER,
    TYPED_FILES,
    Batch,
    FindLayout,
    Layout,
    Row,
    check_size,
    column_names,
    find_layout,
    is_fence,
    sheet_rows,
    text_rows,
)

pc = cast(Any, pyarrow.compute)  # its functions are generated on import
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
BATCH_ROWS = 4096


@dataclass(frozen=True)
class About:
    """What a file says besides its cells, by the names that `read_table` gives to columns."""

    header: list[str]
    """All of the file's column names as they are written, those that were not read included."""
    places: Mapping[str, int]
    sheet: str
    questions: Mapping[str, str]
    value_labels: Mapping[str, Mapping[str, str]]

    def written(self, column: str) -> str:
        """A column's name in its own letter case. It is empty if the file gives none."""
        return self.header[self.places[column]] if self.header else ""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # pandas copies a table's attrs at every step


def with_value_labels(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Put SPSS's or Stata's words in place of the codes in these columns."""
    labels = table.attrs["about"].value_labels
    return table.assign(
        **{name: table[name].replace(labels[name]) for name in labels.keys() & columns}
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse a file that is absent, too large or damaged, with the remedy."""
    try:
        check_size(path, path.stat().st_size, MAX_BYTES)
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or as a file ending in .xlsx, "
            ".parquet, .sav, .dta or .gz if it is one."
        ) from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read ({error}). Save or download it again.") from None


def read_table(
    path: Path,
    columns: Collection[str] = (),
    *,
    headerless: Sequence[str] = (),
    only: bool = False,
    sheet: str | None = None,
    evidence: Callable[[Row], int] | None = None,
) -> pd.DataFrame:
    """Read a table as stripped text, with lower-cased names and the file's row numbers as index.

    `columns` are names that may occur; they help to find the separator, the sheet and the header.
    So does `evidence`, which counts any other signs that a row is the header.
    `only` drops all others unread. `headerless` allows a table without a header and names its
    columns in order; `attrs["has_header"]` tells which it was, and `attrs["about"]` is an `About`.
    """
    find = partial(find_layout, expected=columns, headerless=headerless, evidence=evidence)
    with reading(path := Path(path).expanduser()):
        table = _read(path, columns, find, only, sheet)
    table.attrs["path"] = str(path)
    return table


def _read(
    path: Path, expected: Collection[str], find: FindLayout, only: bool, sheet: str | None
) -> pd.DataFrame:
    suffix, typed = path.suffix.lower(), None
    if suffix in TYPED_FILES:
        typed = TYPED_FILES[suffix](path)
        layout = Layout(column_names(typed.header, expected), 0, typed.header)
        batches = typed.batches
    else:
        rows_of = partial(sheet_rows, name=sheet) if suffix in SPREADSHEETS else text_rows
        layout, rows = rows_of(path, find)
        if not any(layout.fit[:1]):
            ahead = list(islice(rows, BATCH_ROWS))
            _refuse_late_header(path, ahead, layout, expected)
            rows = chain(ahead, rows)
        batches = partial(_row_batches, path, rows, layout)
    if not layout.names:
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    check_size(path, len(layout.names), MAX_COLUMNS, "columns")

    places = _places(path, layout.names, expected, only)
    row_numbers = [np.empty(0, np.int64)]
    chunks: dict[str, list[pa.Array]] = {name: [] for name in places}
    for batch_numbers, cells in batches(list(places.values())):
        cells = [_tidied(column) for column in cells]
        filled = reduce(pc.or_, [pc.not_equal(column, "") for column in cells])
        row_numbers.append(batch_numbers[np.asarray(filled)])
        for name, column in zip(places, cells, strict=True):
            chunks[name].append(column.filter(filled).cast(pa.large_string()))
    text = pa.table({name: pa.chunked_array(chunks[name], pa.large_string()) for name in places})
    table = text.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow", np.nan))
    table.index = pd.Index(np.concatenate(row_numbers))
    unnamed = [name for name, at in places.items() if not (layout.header and layout.names[at])]
    table = table.drop(columns=[name for name in unnamed if table[name].eq("").all()])
    table.attrs["has_header"] = layout.header is not None
    header = _tidied(pa.array(layout.header or [], pa.string())).to_pylist()
    by_place = (typed.questions, typed.value_labels) if typed else ({}, {})
    by_name: Any = ({name: own[at] for name, at in places.items() if at in own} for own in by_place)
    table.attrs["about"] = About(header, places, layout.sheet, *by_name)
    return table


def _refuse_late_header(
    path: Path, rows: Sequence[Row], layout: Layout, expected: Collection[str]
) -> None:
    wanted = {name.lower() for name in expected}
    for number, row in enumerate(rows, layout.skipped + 1):
        words = re.findall(r'[^\s,;|"#%]+', " ".join(row).lower()) if number > HEAD_ROWS else []
        least = max(len(words) / 2, 1 if layout.header else 2)
        if len(wanted.intersection(words)) >= least or (words and not layout.names):
            raise InputError(
                f"{path} seems to have its header or first row past row {HEAD_ROWS}, where it is "
                "not looked for. Delete the rows above the table."
            )


def _places(path: Path, names: list[str], expected: Collection[str], only: bool) -> dict[str, int]:
    """The place of each column to keep. One without a name of its own becomes `column N`."""
    wanted = column_names(list(expected), expected)
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if name in places and name in wanted:
            raise InputError(f"{path} has two columns called {name!r}. Rename or remove one.")
        if name in wanted or not only:
            places[name if name and name not in places else f"column {place + 1}"] = place
    if not places:
        raise InputError(
            f"{path} has none of the expected columns. "
            f"Give it a header with names such as: {', '.join(wanted[:8])}."
        )
    return places


def _row_batches(
    path: Path, rows: Iterator[Row], layout: Layout, places: list[int]
) -> Iterator[Batch]:
    width, done = len(layout.names), layout.skipped
    while batch := list(islice(rows, BATCH_ROWS)):
        row_numbers = np.arange(done + 1, done + 1 + len(batch))
        done += len(batch)
        check_size(path, done, MAX_ROWS, "rows")
        lists = pa.array(batch, pa.list_(pa.string()))
        padded = pc.list_slice(lists, 0, width, return_fixed_size_list=True)
        first = pc.list_element(padded, 0).fill_null("")
        skip = np.zeros(len(batch), bool)
        for at in np.flatnonzero(pc.match_substring_regex(first, "^[#%`~]")):
            skip[at] = _is_comment(batch[at], layout) or is_fence(batch[at])
        if layout.header:  # joined files repeat their header
            for at in np.flatnonzero(pc.equal(pc.utf8_lower(first), layout.names[0])):
                skip[at] |= column_names(batch[at], layout.names) == layout.names
        for at in np.flatnonzero((np.asarray(pc.list_value_length(lists)) > width) & ~skip):
            if "".join(batch[at][width:]).strip():
                raise InputError(
                    f"{path}, row {row_numbers[at]}: {len(batch[at])} cells where the table has "
                    f"{width} columns. Put quotes around a cell that holds the separator, "
                    "or give each column a name in the header."
                )
        keep = pa.array(~skip)
        yield row_numbers[~skip], [pc.list_element(padded, at).filter(keep) for at in places]


def _is_comment(row: Row, layout: Layout) -> bool:
    if not re.match(COMMENT, row[0]):
        return False
    if layout.spaced or not any(row[1:]):
        return len(layout.names) > 1
    # `#,bob` is data, and so is `# 1,bob` where it fits a header.
    return bool(row[0].strip("#%")) and not (layout.header and len(row) == len(layout.names))


def _tidied(cells: pa.Array) -> pa.Array:
    cells = cells.fill_null("")
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        # Names that look the same must be one name.
        alike = [unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()]
        cells = pc.replace_substring(pa.array(alike, pa.string()), "\N{NO-BREAK SPACE}", " ")
        cells = pc.utf8_trim(cells, "\N{BYTE ORDER MARK}\N{ZERO WIDTH SPACE}")
    cells = pc.utf8_trim_whitespace(cells)
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")


def row_error(table: pd.DataFrame, row: object, problem: str) -> InputError:
    """The error for a row of a table from `read_table`; `problem` ends with the remedy."""
    return InputError(f"{table.attrs.get('path', 'The table')}, row {row}: {problem}")


def numbers(table: pd.DataFrame, column: str) -> NDArray[np.float64]:
    """A column as finite numbers. A decimal comma is read where it cannot mark thousands."""
    text = pa.array(table[column], pa.large_string())
    if pc.all(pc.and_(pc.ascii_is_decimal(text), pc.less(pc.binary_length(text), 16))).as_py():
        return np.array(pc.cast(text, pa.float64()))  # whole numbers, the usual and quick case
    cells = table[column].str.replace("−", "-")
    commas = cells[cells.str.contains(",", regex=False)]
    if len(commas):
        if commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
            raise row_error(
                table,
                commas.index[0],
                f"the comma in {column} {commas.iloc[0]!r} may mark thousands or decimals. "
                "Write numbers as 1234.5.",
            )
        if not cells.str.contains(".", regex=False).any():
            cells = cells.str.replace(",", ".")
    valid = cells.where(cells.str.fullmatch(NUMBER), "nan")
    values = np.array(pc.cast(pa.array(valid, pa.large_string()), pa.float64()))
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        found = table[column].iloc[bad[0]]
        problem = f"{found[:60]!r} is not a number" if found else "is empty"
        raise row_error(table, table.index[bad[0]], f"{column} {problem}. Write one like 1234.5.")
    return values


def escaped(cell: str) -> str:
    text = re.sub(r"\r\n?", "\n", cell)  # a bare return would go unquoted and split the row
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(NUMBER, text) else text


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write whole or not at all. Text like `=1+1` gains an apostrophe, which `read_table` drops."""
    safe, once = frame.copy(), cache(escaped)

    def safe_cell(cell: object) -> object:
        return once(cell) if isinstance(cell, str) else cell

    for name in frame.select_dtypes(exclude=["number", "bool"]):
        is_text = isinstance(frame[name].dtype, pd.StringDtype)
        if not is_text or any(safe_cell(cell) != cell for cell in frame[name].dropna().unique()):
            safe[name] = frame[name].astype(object).map(safe_cell).astype(object)
    path = Path(path)
    unfinished = path.with_name(f".{path.name}.part")
    try:
        safe.rename(columns=safe_cell).to_csv(unfinished, index=False, lineterminator="\n")
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
