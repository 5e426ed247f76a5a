"""A survey export or scenario file in our columns and words, and which of its rows count.

The study key `mapping` is a small TOML file that says what the user's columns and words mean.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from . import cells
from .errors import InputError, listing, unknown_name
from .table_files import MAX_COLUMNS, Row, check_size
from .tables import About, read_table, reading, row_error
from .vocabulary import ACTION_COLUMNS, DETAILS, EMOTION_COLUMNS, EMOTIONS, JUDGMENTS

MAX_MAPPING_BYTES = 1_000_000
_EITHER_FILE = ("foundation", "scenario_set", *DETAILS)
_SCREENING = {"consent": list, "attention": list, "least_seconds": int}
_OF_A_RESPONSE = ("participant", "violator_gender", *JUDGMENTS)
# The tables of a mapping, and the keys that each may have.
_KEYS = {
    "ratings": ("scenario", *ACTION_COLUMNS, *EMOTION_COLUMNS, *_OF_A_RESPONSE, *_EITHER_FILE),
    "scenarios": ("id", "text", "male_text", "female_text", *_EITHER_FILE),
    "words": ("action", "emotion", "scenario", *_OF_A_RESPONSE, *_EITHER_FILE),
}
_WORDS_OF_COLUMN = {
    **dict.fromkeys(ACTION_COLUMNS, "action"),
    **dict.fromkeys(EMOTION_COLUMNS, "emotion"),
    "id": "scenario",
}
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
# The `Status` of a preview, a test or spam, as words and as codes.
_NOT_PEOPLE = r"(?i).*(preview|test|spam).*|1|2|8|9|12|17"


def plain(text: str) -> str:
    """Text without what differs between two typings of it."""
    return " ".join(cells.plain_id(text).casefold().replace("’", "'").split())


@dataclass(frozen=True)
class FileMapping:
    path: Path | None = None
    scenario_set: str = ""
    ratings: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    """For each of our columns, the user's: a name, a pattern, or one name for each scenario."""
    scenarios: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each kind of answer, our word for each of the user's."""
    screening: Mapping[str, Any] = field(default_factory=dict)
    """The answers to `consent` and `attention` that pass, and the `least_seconds` to be taken."""

    def words_for(self, column: str) -> dict[str, str]:
        words = self.words.get(_WORDS_OF_COLUMN.get(column, column), {})
        return {plain(theirs): ours for theirs, ours in words.items()}

    def translated(self, answers: pd.Series, column: str, labels: Mapping[str, str]) -> pd.Series:
        """The cells of one of our columns in our words. `labels` are SPSS's or Stata's."""
        words = self.words_for(column)
        if not (words or labels):
            return answers

        def meaning(cell: str) -> str:
            label = labels.get(cell, cell)
            if listed := [words[word] for word in (plain(label), plain(cell)) if word in words]:
                return listed[0]
            if column in EMOTION_COLUMNS and words:  # several may be ticked, and hold commas
                theirs = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
                ticked = rf"(?:^|(?<=[,;|])) ?({theirs}) ?(?=$|[,;|])"
                return re.sub(ticked, lambda found: words[found[1]], plain(label))
            return cell if cells.keeps_codes(column, labels) else label

        return answers.map({cell: meaning(cell) for cell in answers.unique()})


def read_toml(path: Path) -> dict[str, Any]:
    """A mapping or a questionnaire's wording."""
    with reading(path):
        check_size(path, path.stat().st_size, MAX_MAPPING_BYTES)
        text = path.read_text(encoding="utf-8-sig")
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write key = "text", in straight quotes.'
        ) from None
    if (version := given.get("format_version", 1)) != 1:
        raise InputError(f"{path}: format_version is {version!r}. Upgrade normcascade to read it.")
    return given


def read_mapping(path: str | Path | None) -> FileMapping:
    if path is None:
        return FileMapping()
    given = read_toml(path := Path(path).expanduser())
    try:
        return FileMapping(path, **_checked(given))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    given.pop("format_version", None)
    checked: dict[str, Any] = {"scenario_set": _text("scenario_set", given.pop("scenario_set", ""))}
    checked["screening"] = _table("screening", given.pop("screening", {}))
    for key, value in checked["screening"].items():
        if not isinstance(value, _SCREENING.get(key, ())):
            raise InputError(
                f"screening.{key} is not understood. Give least_seconds as a whole number, and "
                "consent and attention as lists of the answers that pass."
            )
    for name, table in given.items():
        if name not in _KEYS:
            raise unknown_name("table", name, [*_KEYS, "scenario_set"])
        checked[name] = {}
        for key, value in _table(name, table).items():
            if key not in _KEYS[name]:
                raise unknown_name(f"key of [{name}]", key, _KEYS[name], "Ours go on the left.")
            at = f"{name}.{key}"
            if name == "words" or (name == "ratings" and isinstance(value, dict)):
                checked[name][key] = {
                    k: _text(f"{at}.{k}", v) for k, v in _table(at, value).items()
                }
            else:
                checked[name][key] = _text(at, value)
    actions = checked.get("words", {}).get("action", {})
    actions |= {theirs: cells.action(ours) for theirs, ours in actions.items()}
    for ours in checked.get("words", {}).get("emotion", {}).values():
        if ours and not cells.emotions(ours):
            raise unknown_name("emotion", ours, EMOTIONS)
    return checked


def _table(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{key} is a table. Write [{key}], and its entries below.")
    return value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"{key} takes one name or word. Put quotes around keys with a dot.")
    return str(value).strip()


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


def is_qualtrics(header: Iterable[Any]) -> bool:
    return bool({"responseid", "startdate"} & {name.lower() for name in header})


def participants(
    table: pd.DataFrame, mapping: FileMapping | None = None
) -> tuple[pd.DataFrame, Mapping[str, str], dict[str, int]]:
    """The rows that count, each column's question, and how many rows were left out, by the first
    rule that they broke."""
    questions, top = table.attrs["about"].questions, table.iloc[:2].to_numpy(object)
    ids = [any(cell.startswith('{"ImportId"') for cell in row) for row in top]
    # Qualtrics' workbooks have the row of questions without the row of import ids.
    repeats = len(top) and {"response id", "start date"} & set(map(str.lower, top[0]))
    above = ids.index(True) + 1 if any(ids) else int(bool(is_qualtrics(table) and repeats))
    if above:
        questions, table = dict(zip(table.columns, top[0], strict=True)), table.iloc[above:]
    kept, left_out = pd.Series(True, table.index), {}
    for reason, broken in _rules(table, mapping or FileMapping()):
        if count := int((kept & broken).sum()):
            left_out[reason], kept = count, kept & ~broken
    if len(table) and not kept.any():
        raise InputError(f"Every row of {table.attrs['path']} is left out: {counted(left_out)}.")
    return table[kept], questions, left_out


def counted(left_out: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())


def _rules(table: pd.DataFrame, mapping: FileMapping) -> Iterator[tuple[str, pd.Series]]:
    """None rests on a word that a translation changes, unless the mapping gives it."""
    rules, path = mapping.screening, table.attrs["path"]
    names = {table.attrs["about"].written(name).lower(): name for name in table.columns}

    def column(name: str) -> pd.Series:
        if name not in names:
            raise InputError(
                f"{path} has no column {name!r}, which [screening] in {mapping.path} needs. Export "
                "all columns, under their names and not their labels."
            )
        return table[names[name]]

    def lacks(name: str) -> pd.Series:
        return ~column(name).map(plain).isin([plain(str(answer)) for answer in rules[name]])

    def numbers(name: str) -> pd.Series:
        return pd.to_numeric(column(name).str.replace(",", "."), errors="coerce")

    if is_qualtrics(table) and "status" in table:
        yield "as previews, tests or spam", table["status"].str.fullmatch(_NOT_PEOPLE)
    if "consent" in rules:
        yield "without consent", lacks("consent")
    if rules and is_qualtrics(table):  # ODK and KoboToolbox take only finished forms
        yield "as unfinished", numbers("progress") < 100
    if "least_seconds" in rules:
        if is_qualtrics(table):
            seconds = numbers("duration (in seconds)")
        else:
            start, end = (
                pd.to_datetime(column(name), errors="coerce", format="mixed", utc=True)
                for name in ("start", "end")
            )
            seconds = (end - start).dt.total_seconds()
        yield "without a readable time", seconds.isna()
        yield f"as faster than {rules['least_seconds']} seconds", seconds < rules["least_seconds"]
    if "attention" in rules:
        yield "for failing the attention check", lacks("attention")
