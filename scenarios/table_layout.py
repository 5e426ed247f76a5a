"""Where a table starts among a file's first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# A spreadsheet would run such text as a formula; a leading apostrophe prevents it.
FORMULA = r"'*\s*[=+@-]"
COMMENT = r"[#%]+(?:\s|$)"
Row = list[str]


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


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def column_names(header: Sequence[str], expected: Collection[str]) -> list[str]:
    """Lower-cased names. `Strong would` takes the spelling of an expected `strong_would`."""
    spellings = {_spelling(name): name.strip().lower() for name in expected}
    bare = [re.sub(f"^'(?={FORMULA})", "", cell.strip()).lower() for cell in header]
    return [spellings.get(_spelling(name.lstrip("#% ")), name) for name in bare]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.strip().replace(",", ".")))


def _data_rows(rows: Sequence[Row]) -> dict[int, Row]:
    """The rows that are neither empty nor comments, by their number."""
    kept = {
        number: row
        for number, row in enumerate(rows, 1)
        if _filled(row) and not re.match(COMMENT, row[0].strip())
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
