"""Models' survey answers on disk: our answers.csv, and the files that NormReact published."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from . import cells
from .errors import InputError
from .normreact import ACTION_COLUMNS, SCENARIO, recorded_answers
from .response_layouts import (
    CHANCE_COLUMNS,
    EMOTION_COLUMNS,
    SCALE_COLUMNS,
    read_any_layout,
)
from .tables import row_error, write_csv
from .vocabulary import NORMREACT, Scenario

ANSWER_COLUMNS = [
    "model",
    "scenario",
    "violator_gender",
    *ACTION_COLUMNS,
    *EMOTION_COLUMNS,
    *SCALE_COLUMNS,
    "scenario_set",
    "sample",
    "persona",
    "wording",
]
_QUESTION = ["model", "scenario_set", "scenario", "violator_gender", "persona", "wording"]


def has_chances(answers: pd.DataFrame) -> bool:
    """Whether these answers give the chances of all actions, besides the likeliest."""
    return any(column in answers for column in CHANCE_COLUMNS)


def with_version(answers: pd.DataFrame) -> pd.DataFrame:
    version = 3 if "text_hash" in answers else 2 if has_chances(answers) else 1
    return answers.assign(format_version=version)


def text_hashes(answers: pd.DataFrame) -> dict[tuple[str, str], str]:
    """By scenario, the `text_hash` of what was asked, where these rows say."""
    found: dict[tuple[str, str], str] = {}
    if "text_hash" not in answers:
        return found
    rows = answers[[*SCENARIO, "text_hash"]].fillna("").drop_duplicates()
    for scenario_set, name, asked in rows.itertuples(index=False):
        if asked and found.setdefault((scenario_set, name), asked) != asked:
            raise InputError(
                f"These answers are about two different texts of scenario {name!r} in the set "
                f"{scenario_set!r}. Keep the answers to one text, or give each its own id."
            )
    return found


def with_text_hashes(answers: pd.DataFrame, scenarios: Iterable[Scenario]) -> pd.DataFrame:
    """Mark rows as being about the texts of these scenarios, unless they name their own."""
    hashes = {scenario.key: scenario.text_hash for scenario in scenarios} | text_hashes(answers)
    keys = answers[SCENARIO].itertuples(index=False, name=None)
    return answers.assign(text_hash=[hashes.get(key, "") for key in keys])


def as_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """`ANSWER_COLUMNS`, any chances and hashes, as text. Without `sample`, repeats are numbered."""
    columns = ANSWER_COLUMNS + CHANCE_COLUMNS * has_chances(rows)
    columns += ["text_hash"] * ("text_hash" in rows)
    answers = rows.convert_dtypes().reindex(columns=columns).reset_index(drop=True)
    answers = answers.astype("string").fillna("").astype(str)
    if answers["sample"].eq("").all():
        answers["sample"] = (answers.groupby(_QUESTION).cumcount() + 1).astype(str)
    answers.attrs = {}
    return answers


def write_answers(rows: pd.DataFrame, path: Path) -> None:
    """Write answers.csv, with its format version."""
    write_csv(with_version(as_answers(rows)), path)


def _is_about_normreact(table: pd.DataFrame) -> bool:
    """For a file that names no set. Anybody's scenarios may be numbered from 1, so it must have
    NormReact's own layout, or exactly its 451 scenarios."""
    return table.attrs["published"] or (
        "scenario_set" not in table
        and set(table["scenario"]) == set(recorded_answers()["scenario"])
    )


def read_answers(path: Path) -> pd.DataFrame:
    """Read answers.csv, a raw response file or the models' rows of the per-rater file.

    Every cell is text, and a question without an answer is empty. A raw file's model is called
    after the file.
    """
    table = read_any_layout(path)
    if "model" not in table:
        raise InputError(
            f"{path} has no column 'model'. Add one, or give the file as `ratings` "
            "if it holds people's answers."
        )
    table = table[table["model"].str.lower() != "human"].copy()
    if table.empty:
        raise InputError(f"{path} holds no model's answers. Give people's answers as `ratings`.")
    cells.require(table, ["model", "violator_gender"])
    default = NORMREACT if _is_about_normreact(table) else cells.OWN_SET
    set_unnamed = default == cells.OWN_SET and "scenario_set" not in table
    table["scenario_set"] = cells.scenario_sets(table, default)
    table["sample"] = cells.parsed(table, "sample", cells.plain_id)
    answers = as_answers(table)
    answers.attrs["set_unnamed"] = set_unnamed
    if (repeated := answers.duplicated([*_QUESTION, "sample"])).any():
        raise row_error(
            table,
            table.index[repeated.to_numpy().argmax()],
            "repeats an earlier row's model, scenario, violator_gender and sample. "
            "Remove it, or give it a sample number of its own if it is another answer.",
        )
    return answers
