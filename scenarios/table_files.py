"""The rows of a text, workbook, Parquet, SPSS or Stata file, and where its table starts."""

import csv
import gzip
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .errors import InputError, unknown_name

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# A spreadsheet would run such text as a formula; a leading apostrophe prevents it.
FORMULA = r"'*\s*[=+@-]"
COMMENT = r"[#%]+(?:\s|$)"
# A table that was copied from Markdown stands between two of these.
FENCE = r"(?:```+|~~~+)\w*"
Row = list[str]
MAX_BYTES = 1_000_000_000
MAX_SHEET_BYTES = 300_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_ROWS = 30_000_000
MAX_COLUMNS = 16_384
MAX_LINE = 1_000_000
HEAD_ROWS = 200
# Of two that fit alike the earlier wins: commas and spaces are the likelier inside a cell.
SEPARATORS = "\t;|, "

Batch = tuple[NDArray[np.int64], list[pa.Array]]
"""Row numbers, and the cells of each column that was asked for."""


@dataclass(frozen=True)
class Layout:
    """One reading of a file's first rows."""

    names: list[str]
    skipped: int
    """Rows above the data, the header included."""
    header: Row | None
    """The names as they are written, unless the table has none."""
    fit: tuple[int, ...] = ()
    """Expected names found; whether the rows split at all; whether into numbers. The best wins."""
    spaced: bool = False
    """Whether spaces separate the cells."""
    sheet: str = ""
    """Which sheet this is, if the workbook has others that hold something."""


FindLayout = Callable[[Sequence[Row]], Layout]


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def column_names(header: Sequence[str], expected: Collection[str]) -> list[str]:
    """Lower-cased names. `Strong would` takes the spelling of an expected `strong_would`."""
    spellings = {_spelling(name): name.strip().lower() for name in expected}
    bare = [re.sub(f"^'(?={FORMULA})", "", cell.strip()).lower() for cell in header]
    return [spellings.get(_spelling(name.lstrip("#% ")), name) for name in bare]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_fence(row: Row) -> bool:
    return _filled(row) == 1 and bool(re.fullmatch(FENCE, "".join(row).strip()))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.strip().replace(",", ".")))


def _data_rows(rows: Sequence[Row]) -> dict[int, Row]:
    """The rows that are neither empty nor comments, by their number."""
    kept = {
        number: row
        for number, row in enumerate(rows, 1)
        if _filled(row) and not re.match(COMMENT, row[0].strip()) and not is_fence(row)
    }
    # `#tag` is a name among names, and a comment among numbers.
    unmarked = {n: row for n, row in kept.items() if not row[0].startswith(("#", "%"))}
    return unmarked if unmarked and all(_is_number(r[0]) for r in unmarked.values()) else kept


def find_layout(
    rows: Sequence[Row],
    expected: Collection[str],
    headerless: Sequence[str],
    evidence: Callable[[Row], int] | None = None,
) -> Layout:
    """Take as header the row with most expected names, or else the first row of full width."""
    data = _data_rows(rows)
    if not data:
        return Layout([], len(rows), None)
    width = Counter(len(row) for row in reversed(data.values())).most_common(1)[0][0]

    wanted = set(column_names(list(expected), expected))
    hits, best = 0, None
    for number, row in enumerate(rows, 1):
        if number not in data and row and not row[0].strip("#% ") and len(row) == width + 1:
            row = row[1:]  # a header inside a comment
        if number in data or len(row) == width:
            candidate = column_names(row, expected)
            found = len(wanted.intersection(candidate)) + (evidence(row) if evidence else 0)
            if found > hits:
                hits, best = found, Layout(candidate, number, row, (found, _filled(row) > 1))
    # Among data, one expected word may be somebody's name.
    if best and hits > (1 if headerless else 0):
        return best

    full = [n for n, row in data.items() if _filled(row) >= min(2, width)] or list(data)
    first, *others = (data[number] for number in full)
    # Words above numbers are a header, unless a number stands among them.
    heads_numbers = not any(map(_is_number, first)) and any(
        cell.strip() and below and all(map(_is_number, below))
        for cell, *below in zip(first, *others, strict=False)
    )
    body = [cell for row in others or [first] for cell in row if cell.strip()]
    fit = (0, width > 1, all(_is_number(cell) and not cell.endswith(",") for cell in body))
    if headerless and not heads_numbers:
        widest = max(len(headerless), *map(len, data.values()))
        names = [*headerless, *[""] * widest][:widest]
        return Layout(names, full[0] - 1, None, fit)
    return Layout(column_names(first, expected), full[0], first, fit)


def with_row_names(layout: Layout, rows: Sequence[Row], quoted: bool) -> Layout:
    """Fill out the header of R's `write.table`, which has no cell above the rows' names."""

    def trimmed(row: Row) -> Row:
        return row[:-1] if layout.spaced and row and not row[-1] else row

    header = trimmed(layout.header or [])
    body = [trimmed(row) for row in rows[layout.skipped :] if _filled(row)]
    if not header or {len(row) for row in body} != {len(header) + 1}:
        return layout
    names = [row[0] for row in body]
    # Otherwise it may be the last column that lacks a name.
    as_r_writes = quoted and (layout.spaced or all(map(str.isdigit, names)))
    is_matrix = names == header[: len(names)]
    if (is_matrix or as_r_writes) and len(set(names)) == len(names) and any(r[-1] for r in body):
        return replace(layout, names=["", *layout.names], header=["", *(layout.header or [])])
    return layout


def check_size(path: Path, size: int, limit: int, unit: str = "bytes") -> None:
    if size > limit:
        raise InputError(
            f"{path} holds more than the limit of {limit:,} {unit}. "
            "Save a copy with only the rows and columns that you need."
        )


def unpacked_size(path: Path) -> int:
    if path.suffix.lower() != ".gz":
        return path.stat().st_size
    with gzip.open(path) as unpacked:
        return unpacked.seek(MAX_BYTES + 1)  # which stops at the end, and parses nothing


def _open_text(path: Path) -> IO[str]:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig")


def whole_text(path: Path) -> str:
    with _open_text(path) as file:
        return file.read()


def text_blocks(path: Path) -> Iterator[str]:
    """The text in blocks of whole lines, so that a large file is never held at once."""
    with _open_text(path) as file:
        while block := file.read(MAX_LINE):
            rest = file.readline(MAX_LINE + 1)
            check_size(path, len(rest), MAX_LINE, "characters in a line")
            yield block + rest


def _with_tabs(block: str) -> str:
    """Among lines with tabs, one of numbers that was typed in with spaces."""
    if " " not in block or "\t" not in block:
        return block
    return re.sub(r"(?m)^\d+( +[\d.-]+)+ *$", lambda line: "\t".join(line[0].split()), block)


def _split(
    blocks: Iterable[str], separator: str, *, strict: bool, quoted: bool = True
) -> Iterator[Row]:
    if separator == " ":
        blocks = (block.replace("\t", " ") for block in blocks)
    elif separator == "\t":
        blocks = map(_with_tabs, blocks)
    elif separator == "|":  # Markdown rules a line below the header
        blocks = (re.sub(r"(?m)^[ |:]*---[ |:-]*$", "", block) for block in blocks)
    lines = chain.from_iterable(map(io.StringIO, blocks))
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting
    )


def text_rows(path: Path, find: FindLayout) -> tuple[Layout, Iterator[Row]]:
    """Split by the separator that fits best. Returns the rows below the header."""
    check_size(path, unpacked_size(path), MAX_BYTES)
    blocks = text_blocks(path)
    # A quotation mark in the opening comments quotes nothing.
    start = re.sub(r"\A([#%]+ .*\n)+", lambda lines: lines[0].replace('"', ""), next(blocks, ""))
    layouts, heads = {}, {}
    for separator in SEPARATORS:
        head = heads[separator] = []
        with suppress(csv.Error):  # a wrong separator, or a fault that the full reading reports
            head.extend(islice(_split([start], separator, strict=False), HEAD_ROWS))
        layouts[separator] = find(head)
    # Spaces are within names, if something else divides the header and all rows below it alike.
    below = layouts[" "].skipped - 1
    widths = ({len(row) for row in heads[other][below:] if row} for other in SEPARATORS[:-1])
    if layouts[" "].header and any(len(own) == 1 < min(own) for own in widths):
        del layouts[" "]
    separator = max(layouts, key=lambda separator: layouts[separator].fit)
    layout = replace(layouts[separator], spaced=separator == " ")
    layout = with_row_names(layout, heads[separator], quoted=start.startswith('"'))

    # Tab-separated text need not be quoted, and then a cell may open with speech: "Stop," I say.
    quoted = not (separator == "\t" and re.search(r'(?m)(^|\t)"[^"\t\n]+"[^"\t\n]', start))

    def rows() -> Iterator[Row]:
        number = 0
        try:
            for row in _split(chain([start], blocks), separator, strict=True, quoted=quoted):
                number += 1
                if number > layout.skipped:
                    yield row
        except csv.Error as error:
            raise InputError(
                f"{path}, row {number + 1}: a quotation mark is out of place or a cell is too "
                f'long ({error}). Close the quote, and write a " inside quotes as "".'
            ) from None

    return layout, rows()


def cell_text(value: object) -> str:
    if value is None or value != value:  # missing, or NaN
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _sheet_cells(path: Path, sheet: Any) -> list[Row]:
    rows, columns = sheet.end or (0, 0)
    check_size(path, (rows + 1) * (columns + 1), MAX_SHEET_CELLS, "cells in a sheet")
    return [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]


def sheet_rows(path: Path, find: FindLayout, name: str | None) -> tuple[Layout, Iterator[Row]]:
    """Read the named sheet, or the visible one that fits best, as `text_rows` reads text."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()), MAX_SHEET_BYTES)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                sheet.name: _sheet_cells(path, book.get_sheet_by_name(sheet.name))
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        if "limit" in str(error):  # calamine's own, which one stray cell far away exceeds
            check_size(path, MAX_SHEET_CELLS + 1, MAX_SHEET_CELLS, "cells in a sheet")
        raise OSError(str(error)) from None
    layouts = {title: find(rows[:HEAD_ROWS]) for title, rows in sheets.items()}
    if sum(map(bool, sheets.values())) > 1:
        layouts = {title: replace(layout, sheet=title) for title, layout in layouts.items()}
    if name is not None:
        layouts = {title: layouts[title] for title in sheets if title.lower() == name.lower()}
        if not layouts:
            raise unknown_name(f"sheet in {path}:", name, sheets)
    best = max(layouts, key=lambda title: layouts[title].fit)
    names = {title: list(filter(None, layout.names)) for title, layout in layouts.items()}
    rivals = [title for title in layouts if names[title] == names[best]]
    if len(rivals) > 1 and layouts[best].names:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, rivals))} have the same columns. "
            "Save the one that you mean as a file of its own, or join them in one sheet. "
            "For a network's ties, network.relation names the sheet."
        )
    return layouts[best], islice(sheets[best], layouts[best].skipped, None)


@dataclass(frozen=True)
class TypedFile:
    header: list[str]
    batches: Callable[[list[int]], Iterator[Batch]]
    """Reads the columns at these places."""
    questions: dict[int, str] = field(default_factory=dict)
    """By place: the column's variable label."""
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    """By place: the word for each code."""


def _parquet(path: Path) -> TypedFile:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    check_size(path, file.metadata.num_rows, MAX_ROWS, "rows")
    return TypedFile(file.schema_arrow.names, partial(_parquet_batches, file))


def _parquet_batches(file: Any, places: list[int]) -> Iterator[Batch]:
    done = 0
    for batch in file.iter_batches(columns=[file.schema_arrow.names[at] for at in places]):
        cells = [
            pa.array([cell if cell is None else str(cell) for cell in column.to_pylist()], "string")
            if pa.types.is_nested(column.type)
            else column.cast(pa.string())
            for column in batch.columns
        ]
        yield np.arange(done + 1, done + 1 + len(batch)), cells
        done += len(batch)


def _statistics_file(path: Path) -> TypedFile:
    """A value that the file declares missing, such as -99, becomes an empty cell."""
    import pyreadstat

    def read(**options: Any) -> Any:
        reader: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
        try:
            return reader(str(path), output_format="dict", **options)
        except Exception as error:  # its older releases do not export all their error classes
            raise OSError(str(error)) from None

    about = read(metadataonly=True)[1]
    names = about.column_names

    def batches(places: list[int]) -> Iterator[Batch]:
        check_size(path, (about.number_rows or 0) * len(places), MAX_SHEET_CELLS, "cells")
        columns = read(usecols=[names[at] for at in places])[0]
        cells = [pa.array(map(cell_text, columns[names[at]]), pa.string()) for at in places]
        yield np.arange(1, len(cells[0]) + 1), cells

    labels = {
        names.index(name): {cell_text(code): word.strip() for code, word in words.items()}
        for name, words in about.variable_value_labels.items()
    }
    questions = {at: label for at, label in enumerate(about.column_labels) if label}
    return TypedFile(names, batches, questions, labels)


TYPED_FILES = {
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".sav", ".zsav", ".dta"), _statistics_file),
}
