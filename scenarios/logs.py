"""The reactions in a simulation's log: a table, JSON, JSON Lines or an SQLite database.

Every format becomes records whose fields have dotted paths, such as `trace.info.content`. A path
passes through lists without naming a place in them, and into JSON that is stored as text.
"""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .errors import InputError
from .table_files import cell_text, check_size, unpacked_size, whole_text
from .tables import read_table, reading
from .vocabulary import ACTIONS

MOST_BYTES = 200_000_000
BESIDE_TEXT = ("story", "tie", "label")
_TEXT_NAMES = (
    *("text", "reaction", "reply", "response", "reason", "message", "content", "comment"),
    *("thought", "utterance"),
)
_STORED_JSON = re.compile(r'\s*(\{|\[\s*["{])')


class Record(NamedTuple):
    """An item of a list or a row of a table, with the fields of the objects inside it."""

    within: str
    """The path of that list or table."""
    fields: dict[str, str]


def read_log(path: Path, column: str | None) -> pd.DataFrame:
    """The `text` of each reaction and what the log has of BESIDE_TEXT, indexed by row.

    `column` is a path or its end, in which * stands for any name. `attrs["column"]` tells what was
    taken. A record without text is still a reaction if its `action` names one of ours.
    """
    column = column and column.strip().lower()
    with reading(path):
        check_size(path, unpacked_size(path), MOST_BYTES)
        try:
            records = _numbered_records(path, column)
        except RecursionError:
            raise InputError(
                f"{path} is nested too deeply. Save its reactions as a table."
            ) from None
    values = defaultdict[str, list[str]](list)
    for _, record in records:
        for field, cell in record.fields.items():
            values[field].append(cell)
    taken = _named(path, column, values) if column else [_only_plausible(path, values)]
    if not any(any(values[field]) for field in taken):
        raise InputError(f"{path} has no text in its column {taken[0]!r}. Name another one.")

    wanted, rows, numbers = set(taken), [], []
    lists = {record.within for _, record in records if not wanted.isdisjoint(record.fields)}
    for number, (within, fields) in records:
        for field in ([f for f in fields if f in wanted] or taken[:1]) if within in lists else ():
            near = {name: _beside(fields, field, name) for name in (*BESIDE_TEXT, "action")}
            action = re.sub(r"[\s-]", "_", (near.pop("action") or "").lower())
            rows.append({"text": fields.get(field) or action * (action in ACTIONS), **near})
            numbers.append(number)
    table = pd.DataFrame(rows, numbers).dropna(axis="columns", how="all").fillna("")
    table.attrs = {"path": str(path), "column": column if len(taken) > 1 else taken[0]}
    return table


def _beside(fields: dict[str, str], field: str, name: str) -> str | None:
    """The field `name` in the object that holds `field`, or else in the nearest one around it."""
    parts = field.split(".")
    paths = (".".join([*parts[:depth], name]) for depth in reversed(range(len(parts))))
    return next((fields[path] for path in paths if path in fields and path != field), None)


def _named(path: Path, column: str, values: dict[str, list[str]]) -> list[str]:
    if column in values:
        return [column]
    pattern = re.compile(r"(.*\.)?" + "[^.]*".join(map(re.escape, re.split(r"\*+", column))))
    found = [field for field in values if pattern.fullmatch(field)]
    if not found:
        raise _which(path, f"has no column {column!r}", _plausible(values) or list(values))
    if len(found) > 1 and "*" not in column:
        raise _which(path, f"has several columns that end in {column!r}", found)
    return found


def _plausible(values: dict[str, list[str]]) -> list[str]:
    """The fields that hold words under a name that reactions have, or mostly hold sentences."""
    found = []
    for field, cells in values.items():
        name = field.rpartition(".")[2]
        filled = [cell for cell in cells if cell and not _STORED_JSON.match(cell)][:1000]
        words = [len(re.findall(r"[^\W\d_]{2,}|\bI\b", cell)) for cell in filled]
        is_prose = sum(count >= 3 for count in words) > len(words) / 2
        if name not in BESIDE_TEXT and (is_prose or (name in _TEXT_NAMES and any(words))):
            found.append(field)
    return found


def _only_plausible(path: Path, values: dict[str, list[str]]) -> str:
    if any(values.get("text", ())):
        return "text"
    found = _plausible(values)
    if len(found) > 1:
        raise _which(path, "has several columns that may hold the reactions", found)
    if not found or found[0].rpartition(".")[2] not in _TEXT_NAMES:
        raise _which(path, "has no column `text` with reactions in it", found or list(values))
    return found[0]


def _which(path: Path, problem: str, fields: list[str]) -> InputError:
    if not fields:
        return InputError(f"{path} holds no records. Check that it is the simulation's log.")
    repeats = len({field.rpartition(".")[2] for field in fields}) < len(fields)
    return InputError(
        f"{path} {problem}. Name the one to code with --column: "
        f"{', '.join(field[:80] for field in fields[:12])}{', ...' * (len(fields) > 12)}."
        + " A * in the path takes every name in that place."
        * repeats
    )


def _numbered_records(path: Path, column: str | None) -> list[tuple[int, Record]]:
    """A table's records have their row in the file, and others their place in their list."""
    with path.open("rb") as file:
        is_database = file.read(16) == b"SQLite format 3\0"
    if is_database:
        document = _database(path)
    elif re.search(r"\.(jsonl?|ndjson)(\.gz)?$", path.name.lower()):
        document = list(_json_values(path))
    else:
        named = [column, column.partition(".")[0]] if column else _TEXT_NAMES
        table = read_table(path, [*named, *BESIDE_TEXT])
        rows = zip(table.index, table.to_dict("records"), strict=True)
        return [(number, record) for number, row in rows for record in _records(row, "")]
    counts, numbered = Counter[str](), []
    for record in _records(document, ""):
        counts[record.within] += 1
        numbered.append((counts[record.within], record))
    return numbered


def _records(item: Any, within: str) -> list[Record]:
    """The record of an item, and then those of the lists inside it."""
    fields, inner = {}, []

    def visit(value: Any, path: str) -> None:
        if isinstance(value, str) and _STORED_JSON.match(value):
            fields[path or "text"] = _text(value)
            with suppress(ValueError):
                value = json.loads(value, strict=False)
        if isinstance(value, dict) and value and all(key.isdigit() for key in value):
            value = list(value.values())  # steps or agents, by their number
        if isinstance(value, dict):
            for key, part in value.items():
                visit(part, f"{path}.{_text(key).lower()}" if path else _text(key).lower())
        elif isinstance(value, list):
            inner.extend(record for part in value for record in _records(part, path))
        elif not isinstance(value, bytes):
            fields[path or "text"] = _text(value)

    visit(item, within)
    return [Record(within, fields), *inner] if fields else inner


def _text(value: object) -> str:
    # JSON can hold half an emoji, which no file or request can.
    return cell_text(value).encode(errors="replace").decode().strip()


def _json_values(path: Path) -> Iterator[Any]:
    """One value of a JSON file, or one a line."""
    text, decoder, start, end = (
        whole_text(path),
        json.JSONDecoder(strict=False),
        re.compile(r"\S"),
        0,
    )
    while found := start.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}: this is not JSON, or it is cut off. Mend or remove "
                "that record."
            ) from None
        yield value


def _database(path: Path) -> dict[str, list[dict[str, Any]]]:
    """The rows of each ordinary table. The file is never written to."""
    listing = (
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 "
        "AND substr(name, 1, 7) != 'sqlite_'"
    )
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory, tables = sqlite3.Row, {}
            for (name,) in database.execute(listing).fetchall():
                quoted = name.replace('"', '""')
                tables[name] = [*map(dict, database.execute(f'SELECT * FROM "{quoted}"'))]
            return tables
    except sqlite3.Error as error:
        raise OSError(error) from None
