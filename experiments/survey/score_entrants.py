"""From the files and names that a user lists to one table of answers for each model."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...scenarios.answers import read_answers
from ...scenarios.errors import unknown_name
from ...scenarios.normreact import recorded_answers
from ...scenarios.vocabulary import RECORDED_MODELS

BUNDLED = "bundled"
NAMES = (BUNDLED, *RECORDED_MODELS)


def locate(source: str | Path) -> str | Path:
    """One of `NAMES` as it is, or else the full path of a file of answers."""
    if source in NAMES:
        return source
    path = Path(source).expanduser()
    if not path.exists() and path.name == source and not path.suffix[1:].isalpha():
        remedy = "Or give the path of an answers.csv, which `normcascade survey` writes."
        raise unknown_name("model or file", path.name, NAMES, remedy)
    return (path / "answers.csv" if path.is_dir() else path).absolute()


def load_entrants(sources: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Each model's answers. A name that two sources share is told apart by the file's path."""
    found: dict[tuple[str, str], pd.DataFrame] = {}
    folders = [Path(source).parent for source in sources if source not in NAMES]
    for source in sources:
        if source in NAMES:
            origin, answers = BUNDLED, recorded_answers()
            answers = answers if source == BUNDLED else answers[answers["model"] == source]
        else:
            origin = Path(source).relative_to(os.path.commonpath(folders)).as_posix()
            answers = read_answers(Path(source))
        for model, rows in answers.groupby("model", sort=False):
            found[str(model), origin] = rows
    names = [model for model, _ in found]
    return {
        model if names.count(model) == 1 else f"{model} ({origin})": rows
        for (model, origin), rows in found.items()
    }
