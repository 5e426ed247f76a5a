"""What a report says first, which is also all that the terminal says."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import pandas as pd


class Placeholder(Enum):
    STUDY = "study"


STUDY = Placeholder.STUDY
"""In a command, whatever repeats this result's study, less its minds: a file, keys or nothing."""


@dataclass(frozen=True)
class Saved:
    """In a command, a file in this result's folder."""

    name: str


class Step:
    """Such as `Step("To use a corrected model", "compare", STUDY, "--minds", name)`.

    Without arguments it is a sentence of advice.
    """

    def __init__(self, purpose: str, *arguments: str | Saved | Placeholder) -> None:
        self.purpose, self.arguments = purpose, arguments

    def command(self, study: Sequence[str | Saved], folder: Path) -> str:
        """The line to type, in the folder where the user stands."""

        def words(arguments: Sequence[str | Saved | Placeholder]) -> Iterator[str]:
            for argument in arguments:
                if isinstance(argument, Placeholder):
                    yield from words(study)
                elif isinstance(argument, Saved):
                    yield (folder / argument.name).as_posix()
                else:
                    yield argument.replace(f"{Path.cwd()}{os.sep}", "")

        return shlex.join(["normcascade", *words(self.arguments)]) if self.arguments else ""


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
