"""A human baseline from a user's file: their own survey, or NormReact's per-rater table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import cells
from .answers import as_answers
from .errors import InputError
from .mapped_columns import Spellings, read_mapped
from .mapping import read_mapping
from .normreact import ACTION_COLUMNS
from .participants import counted
from .ratings import Ratings
from .response_layouts import EMOTION_COLUMNS, read_any_layout
from .scenario_sets import described
from .vocabulary import (
    ACTIONS,
    DETAILS,
    EMOTIONS,
    FRAMINGS,
    NORMREACT,
    SANCTION_CODES,
    TIES,
    Scenario,
)

_KEY = ["scenario_set", "scenario"]


def human_rows(path: Path, mapping: Path | None = None) -> pd.DataFrame:
    """The responses of people that have an action, with the columns of `read_any_layout`."""
    mapped = read_mapping(mapping)

    def read(path: Path, spellings: Spellings) -> pd.DataFrame:
        spellings = {**spellings, **dict.fromkeys(DETAILS, ())}
        table = read_mapped(path, spellings, mapped, mapped.ratings)
        actions = table.filter(ACTION_COLUMNS).items()
        table.attrs["coded"] = any(word.isdigit() for _, c in actions for word in c.unique())
        return table

    table = read_any_layout(path, read)
    # Equal ids prove nothing: only NormReact's own layout is taken to be about its scenarios.
    default = NORMREACT if table.attrs["per_rater"] else cells.OWN_SET
    table["scenario_set"] = cells.scenario_sets(table, default)
    if "model" in table:
        table = table[table["model"].str.lower() == "human"]
        if table.empty:
            raise InputError(f"{path} holds models' answers and no people's. Give it as a mind.")
    table = table[table[ACTION_COLUMNS].ne("").any(axis="columns")]
    if table.empty:
        raise InputError(f"{path} has no response with an action. Fill the columns of actions.")
    return table


def read_responses(path: Path, mapping: Path | None = None) -> pd.DataFrame:
    """One row a human response, in the layout of answers.csv. `sample` numbers a scenario's raters.

    No column says anything about the participant.
    """
    table = human_rows(path, mapping)
    sample = table.groupby(_KEY).cumcount() + 1
    return as_answers(table.assign(model="human", sample=sample, persona="", wording=""))


def read_ratings(path: Path, mapping: Path | None = None) -> Ratings:
    return count_ratings(human_rows(path, mapping))


def count_ratings(table: pd.DataFrame) -> Ratings:
    """Count the answers of `human_rows`. A question left empty counts neither way."""
    path = table.attrs["path"]
    places = table.groupby(_KEY, sort=False).ngroup().to_numpy()
    foundations = table.groupby(_KEY, sort=False)["foundation"].max().reset_index()
    counts = np.zeros((len(ACTION_COLUMNS), len(foundations), len(ACTIONS)), np.int64)
    for column, question in zip(ACTION_COLUMNS, counts, strict=True):
        codes = pd.Index(ACTIONS).get_indexer(pd.Index(table[column]))
        np.add.at(question, (places[codes >= 0], codes[codes >= 0]), 1)
    counts = counts.reshape(len(FRAMINGS), len(TIES), -1, len(ACTIONS)).swapaxes(1, 2)

    answered = counts.sum(axis=(1, 3))
    if len(gaps := np.flatnonzero((answered.sum(axis=1, keepdims=True) > 0) & (answered == 0))):
        raise InputError(
            f"{path}: nobody answered {ACTION_COLUMNS[gaps[0]]}. A cascade needs all three ties."
        )
    ticks = [[table[role].str.contains(n).mean() for n in EMOTIONS] for role in EMOTION_COLUMNS]
    scenarios = [Scenario(*row) for row in foundations.itertuples(index=False)]
    source = f"{len(table):,} responses in {Path(path).name}"
    if left_out := table.attrs.get("left_out"):
        source += f" (rows left out: {counted(left_out)})"
    return Ratings(
        source=source,
        scenarios=described(scenarios, table, "scenario"),
        raters=counts.sum(axis=-1),
        sanctions=counts[..., SANCTION_CODES].sum(axis=-1),
        actions=counts.sum(axis=1),
        scenario_actions=counts,
        emotion_rates=np.array(ticks) if table.attrs["asked_emotions"] else None,
        rater_covariance=_rater_covariance(table, places, counts),
    )


def _rater_covariance(table: pd.DataFrame, places: Any, counts: Any) -> Any:
    """The term that clustering by rater adds to clustering by scenario (Cameron, Gelbach and Miller
    2011): the products of one person's residuals on different scenarios."""
    people = table["participant"].to_numpy()
    if not pd.Series(people[people >= 0]).duplicated().any():
        return None
    codes = np.column_stack(
        [pd.Index(ACTIONS).get_indexer(pd.Index(table[c])) for c in ACTION_COLUMNS]
    )
    chosen = (codes[..., None] == np.arange(len(ACTIONS))).reshape(len(table), *counts[:, 0].shape)
    # An answer is set against those of the scenario's other raters, or failing that of all.
    others, overall = counts.swapaxes(0, 1)[places] - chosen, counts.sum(axis=1)
    others = np.where(others.any(axis=-1, keepdims=True), others, overall)
    residuals = chosen - others / np.maximum(others.sum(axis=-1, keepdims=True), 1)
    residuals *= chosen.any(axis=-1, keepdims=True) / np.maximum(overall.sum(-1, keepdims=True), 1)
    own = residuals[people >= 0].reshape(-1, len(FRAMINGS), len(TIES) * len(ACTIONS))
    sums = np.zeros((people.max() + 1, *own.shape[1:]))
    np.add.at(sums, people[people >= 0], own)
    return np.einsum("pfa,pfb->fab", sums, sums) - np.einsum("rfa,rfb->fab", own, own)
