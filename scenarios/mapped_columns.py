"""A survey export or scenario file in our columns and words, as its mapping says."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from . import cells
from .errors import InputError, listing
from .mapping import FileMapping, plain
from .normreact import ACTION_COLUMNS
from .participants import participants
from .table_files import MAX_COLUMNS, Row
from .tables import About, read_table, row_error

Spellings = Mapping[str, Sequence[str]]
Place = tuple[str, str]
"""The scenario and violator gender that a column asks about; empty if its name does not say."""
Plan = dict[str, dict[Place, str]]
"""For each of our columns, the file's column at each place."""

FIELDS = ("scenario", "violator_gender")
_FIELD = "|".join(rf"\{{{name}\}}" for name in FIELDS)
_WILDCARDS = {"*": ".*?", **{f"{{{name}}}": f"(?P<{name}>.+?)" for name in FIELDS}}
_COLUMN_NUMBER = re.compile(r"column (\d+)", re.I)
# A longer cell is a whole line that was split by the wrong separator.
MAX_NAME = 2000


def read_mapped(
    path: Path,
    spellings: Spellings,
    mapping: FileMapping,
    columns: Mapping[str, str | Mapping[str, str]],
) -> pd.DataFrame:
    """Like `cells.read_columns`. A wide file gives a row for each participant and scenario.

    No other column leaves here. `attrs["left_out"]` counts the rows that were screened out.
    """
    if not (columns or mapping.words or mapping.scenario_set):
        return cells.read_columns(path, spellings)
    entries = columns.values()
    wide = any(not isinstance(each, str) or "{scenario}" in each for each in entries)
    # In a wide file, a column that happens to bear one of our names is about the participant.
    spellings = {} if wide else spellings
    own = [each for name, others in spellings.items() for each in (name, *others)]
    table = read_table(path, own, evidence=_header_evidence(entries))
    about: About = table.attrs["about"]
    table, questions, left_out = participants(table, mapping)
    plan: Plan = {
        ours: _matches(table, questions, mapping, ours, theirs)
        for ours, theirs in columns.items()
        if theirs
    }
    taken = {column for found in plan.values() for column in found.values()}
    for ours, others in spellings.items():
        found = [name for name in (ours, *others) if name in table and name not in taken]
        if found and ours not in columns:
            plan[ours] = {("", ""): found[0]}

    def answers(ours: str, column: str) -> pd.Series:
        labels = about.value_labels.get(column, {})
        if ours in ACTION_COLUMNS and (columns or mapping.words_for(ours)):
            _check_actions(table, column, labels, mapping)
        return mapping.translated(table[column], ours, labels)

    parts = []
    for place in _places(plan, mapping):
        chosen = {ours: _column_at(found, place) for ours, found in plan.items()}
        part = {name: value for name, value in zip(FIELDS, place, strict=True) if value}
        given = {ours: answers(ours, column) for ours, column in chosen.items() if column}
        parts.append(pd.DataFrame(part | given, table.index))
    mapped = pd.concat(parts).fillna("").sort_index(kind="stable")
    if wide:
        mapped["participant"] = mapped.index.astype(str)
    if len(actions := mapped.columns.intersection(ACTION_COLUMNS)):  # not shown, or not reached
        mapped = mapped[mapped[actions].ne("").any(axis="columns")]
    if mapped.empty:
        raise InputError(f"{path} has nothing in the columns that {mapping.path} names. Check it.")
    if mapping.scenario_set:
        mapped = mapped.assign(scenario_set=mapping.scenario_set)
    used = dict.fromkeys(column for found in plan.values() for column in found.values())
    mapped.attrs = table.attrs | {"used": list(used), "left_out": left_out, "wide": wide}
    return mapped


def _header_evidence(entries: Iterable[str | Mapping[str, str]]) -> Callable[[Row], int]:
    patterns = [p for each in entries for p in ([each] if isinstance(each, str) else each.values())]
    fits = re.compile("|".join(_regex(re.sub(_FIELD, "*", p)) for p in patterns if p), re.I)

    numbered = [int(found[1]) for p in patterns if (found := _COLUMN_NUMBER.fullmatch(p))]

    def evidence(row: Row) -> int:
        if "ResponseId" in row:  # Qualtrics' names, above its questions
            return MAX_COLUMNS
        names = (" ".join(cell.split()) for cell in row if 0 < len(cell) <= MAX_NAME)
        return sum(bool(fits.fullmatch(name)) for name in names if name) + sum(
            number <= len(row) for number in numbered
        )

    return evidence


def _matches(
    table: pd.DataFrame,
    questions: Mapping[str, str],
    mapping: FileMapping,
    ours: str,
    theirs: str | Mapping[str, str],
) -> dict[Place, str]:
    """The columns that an entry of the mapping means, by their name or else by their question."""
    about, path = table.attrs["about"], table.attrs["path"]
    names = {column: about.written(column) for column in table.columns}
    numbers = {column: f"column {about.places[column] + 1}" for column in table.columns}
    found: dict[Place, list[str]] = defaultdict(list)
    for scenario, pattern in ({"": theirs} if isinstance(theirs, str) else theirs).items():
        if len(fields := re.findall(_FIELD, pattern)) > len(set(fields)):
            raise InputError(f"{mapping.path}: {pattern!r} has a field twice. Write * for one.")
        regex = _regex(pattern)
        searched = (names, questions, numbers if _COLUMN_NUMBER.fullmatch(pattern) else {})
        hits = next(filter(None, (_hits(regex, texts) for texts in searched)), None)
        if hits is None and ours in FIELDS and "{scenario}" in pattern:
            continue  # the names of the action columns then say it
        if hits is None:
            # Without a match the header is in doubt, and its cells may be a participant's.
            near = get_close_matches(re.sub(_FIELD, "1", pattern), names.values(), 1)
            hint = f" One is called {near[0]!r}." if near else ""
            raise InputError(
                f"No column of {path} fits {pattern!r}.{hint} Correct {ours} in {mapping.path}."
            )
        for column, found_in_name in hits.items():
            said = {"scenario": scenario, "violator_gender": ""} | found_in_name
            name, gender = (mapping.words_for(f).get(plain(said[f]), said[f]) for f in FIELDS)
            found[cells.plain_id(name), gender].append(column)
    for rivals in found.values():
        if len(rivals) > 1:
            raise InputError(
                f"In {path}, {ours} fits {listing([numbers[each] for each in rivals[:6]])}. In "
                f"{mapping.path}, mark the part of the name that differs as {{scenario}}, or give "
                f'each scenario its own: {ours} = {{ 1 = "{numbers[rivals[0]]}", '
                f'2 = "{numbers[rivals[1]]}" }}.'
            )
    return {place: column for place, (column,) in found.items()}


def _regex(pattern: str) -> str:
    parts = re.split(rf"({_FIELD}|\*)", " ".join(pattern.split()))
    return "".join(_WILDCARDS.get(p) or re.sub("['’]", "['’]", re.escape(p)) for p in parts)


def _hits(regex: str, texts: Mapping[str, str]) -> dict[str, dict[str, str]]:
    tried = {key: re.fullmatch(regex, " ".join(text.split()), re.I) for key, text in texts.items()}
    return {column: match.groupdict() for column, match in tried.items() if match}


def _places(plan: Plan, mapping: FileMapping) -> list[Place]:
    """What the columns of actions ask about. Each must cover the same."""
    asked = {ours: plan[ours] for ours in ACTION_COLUMNS if ours in plan}
    places = list(dict.fromkeys(place for found in asked.values() for place in found))
    for ours, found in asked.items():
        if missing := [" ".join(place).strip() for place in places if place not in found]:
            raise InputError(
                f"{mapping.path}: {ours} finds no column for scenario {missing[0]!r}, which "
                "another question has. Make their patterns fit the same scenarios."
            )
    return places or [("", "")]


def _column_at(found: Mapping[Place, str], place: Place) -> str | None:
    return found.get(place) or found.get((place[0], "")) or found.get(("", ""))


def _check_actions(
    table: pd.DataFrame, column: str, labels: Mapping[str, str], mapping: FileMapping
) -> None:
    """Refuse bare codes too: another tool's need not be in our order, and nothing would show it."""
    distinct, ours = table[column].drop_duplicates(), ACTION_COLUMNS[0]
    for row, word in mapping.translated(distinct, ours, labels).items():
        with suppress(InputError):
            if not plain(word).isdigit():
                cells.action(word)
                continue
        problem = f"{column} holds {word[:60]!r}. Say which action that is in {mapping.path}, under"
        example = f'"{word[:60]}" = "gossip", or = "" for no answer.'
        raise row_error(table, row, f"{problem} [words.action], as in {example}")
