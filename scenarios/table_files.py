"""The rows of a text file or a spreadsheet, as cells of text."""

import csv
import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from .errors import InputError, unknown_name
from .table_layout import Layout, Row, with_row_names

MAX_BYTES = 1_000_000_000
MAX_SHEET_BYTES = 300_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_ROWS = 30_000_000
MAX_COLUMNS = 16_384
MAX_LINE = 1_000_000
HEAD_ROWS = 200
# Of two that fit alike the earlier wins: commas and spaces are the likelier inside a cell.
SEPARATORS = "\t;|, "

FindLayout = Callable[[Sequence[Row]], Layout]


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


def _split(
    blocks: Iterable[str], separator: str, *, strict: bool, quoted: bool = True
) -> Iterator[Row]:
    if separator == " ":
        blocks = (block.replace("\t", " ") for block in blocks)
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
