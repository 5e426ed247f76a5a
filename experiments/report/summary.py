"""What a report says first, which is also all that the terminal says, and the commands in it."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from ...agents.names import CORRECTED
from ...scenarios.settings import flattened
from ..results.folder import STUDY_FILE
from ..results.manifest import local_paths, relative_path, replaced, with_relative_paths
from ..results.result import Result

MOST_SETS = 2  # keys in a command, past which it names a study file


@dataclass(frozen=True)
class Saved:
    """In a command, a file in this result's folder."""

    name: str


STUDY = Saved(STUDY_FILE)
"""In a command, whatever repeats this result's study, less its minds: a file, keys or nothing."""


class Step:
    """Such as `Step("To use a corrected model", "compare", STUDY, "--minds", name)`.

    Without arguments it is a sentence of advice.
    """

    def __init__(self, purpose: str, *arguments: str | Saved) -> None:
        self.purpose, self.arguments = purpose, arguments


def corrected_step(command: str, model: str) -> Step:
    purpose = f"To use {model}, corrected toward people's ratings"
    return Step(purpose, command, STUDY, "--minds", CORRECTED + model)


@dataclass(frozen=True)
class Summary:
    title: str
    answer: Sequence[str]
    """A few sentences: the answer to the user's question and its size, one line a model."""
    table: pd.DataFrame
    """The main table, with its cells formatted already."""
    caption: str
    """What the table shows, with its unit."""
    steps: Sequence[Step] = ()
    methods: str = ""
    """How this command got its figures, in the past tense, for methods.md."""
    text_columns: int = 1
    """The table's columns past these align as numbers."""


def given_keys(result: Result) -> dict[str, Any]:
    """The study's keys that the user set, but for the minds, which every report names."""
    given = result.manifest.get("given", {})
    return {key: value for key, value in given.items() if key not in ("minds", "format_version")}


def named_minds(result: Result) -> list[str]:
    """The flag that repeats the study's minds, if the user named any."""
    minds = result.manifest["study"]["minds"]
    return ["--minds", ",".join(minds)] * ("minds" in result.manifest["given"])


def _study_flags(result: Result) -> list[str] | None:
    """The study as a few `--set` flags, unless it needs a file."""
    keys = dict(flattened(given_keys(result)))
    sets = [
        f"{key}={str(value).lower() if type(value) is bool else value}"
        for key, value in keys.items()
    ]
    if len(sets) > MOST_SETS or not all(re.fullmatch(r"[\w.]+=[\w.-]+", own) for own in sets):
        return None
    return [word for own in sets for word in ("--set", own)]


def study_files(result: Result, summary: Summary, folder: Path) -> dict[str, str]:
    """The study file that the summary's commands name, if they name one."""
    is_named = any(STUDY in step.arguments for step in summary.steps)
    if not is_named or _study_flags(result) is not None:
        return {}
    text = tomli_w.dumps(
        {"format_version": result.manifest["given"]["format_version"], **given_keys(result)}
    )
    return {STUDY_FILE: with_relative_paths(text, result.manifest, folder)}


def next_steps(
    result: Result, summary: Summary, folder: Path, start: Path, *, shared: bool = False
) -> Iterator[tuple[str, str]]:
    """Each step's purpose, and the command to type in the folder `start`.

    A command that is `shared` spells out no path that begins outside `start`'s own branch.
    """

    def way_to(file: str) -> str:
        path = Path(file).resolve()
        if path.is_relative_to(start.resolve()):
            return relative_path(file, start)
        if not shared:
            return file
        way = relative_path(file, start)
        return path.name if way.endswith(path.as_posix()) else way

    files = {path: way_to(path) for path in local_paths(result.manifest)}

    def words(arguments: Sequence[str | Saved]) -> Iterator[str]:
        for argument in arguments:
            if argument == STUDY and (flags := _study_flags(result)) is not None:
                yield from flags
            elif isinstance(argument, Saved):
                yield way_to(str(folder / argument.name))
            else:
                yield replaced(argument, files)

    for step in summary.steps:
        if not step.arguments:
            yield step.purpose, ""
        elif not result.manifest["objects"]:  # no command line can name a Python object
            yield step.purpose, " ".join(map(_quoted, ["normcascade", *words(step.arguments)]))


def _quoted(word: str) -> str:
    if os.name == "nt":
        return f'"{word}"' if re.search(r"[^\w.:/\\=+~-]", word) else word
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
