"""The study key `mapping`: a small TOML file that says what a user's columns and words mean."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from . import cells
from .errors import InputError, unknown_name
from .normreact import ACTION_COLUMNS, EMOTION_COLUMNS
from .table_files import check_size
from .tables import reading
from .vocabulary import DETAILS, EMOTIONS

MAX_MAPPING_BYTES = 1_000_000
_EITHER_FILE = ("foundation", "scenario_set", *DETAILS)
_SCREENING = {"consent": list, "attention": list, "least_seconds": int}
_OF_A_RESPONSE = ("participant", "violator_gender", "inappropriateness", "wrongness")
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
