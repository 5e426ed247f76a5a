"""What a survey of people found, as counts: NormReact's, which is bundled, or a user's own."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import cells
from .answers import as_answers, read_any_layout
from .errors import InputError
from .mapping import Spellings, counted, read_mapped, read_mapping
from .scenario_sets import DATA, described, rated_scenarios
from .vocabulary import (
    ACTION_COLUMNS,
    ACTIONS,
    DETAILS,
    EMOTION_COLUMNS,
    EMOTIONS,
    FRAMINGS,
    NORMREACT,
    SANCTION_CODES,
    SCENARIO,
    TIES,
    Scenario,
)


@dataclass(frozen=True, eq=False)
class Ratings:
    """Human answers with violator genders pooled. Axes follow the tuples of `vocabulary`."""

    source: str
    """Who answered, for reports."""
    scenarios: tuple[Scenario, ...]
    raters: NDArray[np.int64]
    """[framing, scenario, tie]: how many answered. All zero for a framing that was not asked."""
    sanctions: NDArray[np.int64]
    """[framing, scenario, tie]: how many of them chose a sanction."""
    actions: NDArray[np.int64]
    """[framing, tie, action]: counts over all responses."""
    scenario_actions: NDArray[np.int64] | None = None
    """[framing, scenario, tie, action], where the answers of single raters are known."""
    emotion_rates: NDArray[np.float64] | None = None
    """[role, emotion]: the share of all responses that ticked it, where that was asked."""
    rater_covariance: NDArray[np.float64] | None = None
    """[framing, tie * action, tie * action]: what the overall shares of the actions vary by, from
    sample to sample, because one person rated several scenarios. It needs their ids."""


@cache
def human_ratings() -> Ratings:
    """The answers of NormReact's participants."""
    rated = pd.read_csv(DATA / "human_scenarios.csv")
    counts = pd.read_csv(DATA / "human_actions.csv", index_col="action").loc[list(ACTIONS)]
    ticks = pd.read_csv(DATA / "human_emotions.csv", index_col="emotion").loc[list(EMOTIONS)]
    ticks["violator"] = ticks["violator_male"] + ticks["violator_female"]
    by_framing = (len(FRAMINGS), len(TIES), -1)
    sanctions = rated[ACTION_COLUMNS].to_numpy().T.reshape(by_framing).swapaxes(1, 2)
    actions = counts[ACTION_COLUMNS].to_numpy().T.reshape(by_framing)
    return Ratings(
        source="871 US participants of the NormReact study",
        scenarios=rated_scenarios(),
        raters=np.broadcast_to(rated["raters"].to_numpy()[:, None], sanctions.shape),
        sanctions=sanctions,
        actions=actions,
        emotion_rates=ticks[["violator", *TIES]].to_numpy().T / actions[0, 0].sum(),
    )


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
    sample = table.groupby(SCENARIO).cumcount() + 1
    return as_answers(table.assign(model="human", sample=sample, persona="", wording=""))


def read_ratings(path: Path, mapping: Path | None = None) -> Ratings:
    return count_ratings(human_rows(path, mapping))


def count_ratings(table: pd.DataFrame) -> Ratings:
    """Count the answers of `human_rows`. A question left empty counts neither way."""
    path = table.attrs["path"]
    places = table.groupby(SCENARIO, sort=False).ngroup().to_numpy()
    foundations = table.groupby(SCENARIO, sort=False)["foundation"].max().reset_index()
    codes = [pd.Index(ACTIONS).get_indexer(pd.Index(table[name])) for name in ACTION_COLUMNS]
    chosen = np.column_stack(codes)[..., None] == np.arange(len(ACTIONS))
    chosen = chosen.reshape(len(table), len(FRAMINGS), len(TIES), len(ACTIONS))
    counts = np.zeros((len(FRAMINGS), len(foundations), len(TIES), len(ACTIONS)), np.int64)
    np.add.at(counts.swapaxes(0, 1), places, chosen.astype(np.int64))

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
        rater_covariance=_rater_covariance(table["participant"].to_numpy(), places, chosen, counts),
    )


def _rater_covariance(people: Any, places: Any, chosen: Any, counts: Any) -> Any:
    """The term that clustering by rater adds to clustering by scenario (Cameron, Gelbach and Miller
    2011): the products of one person's residuals on different scenarios."""
    if not pd.Series(people[people >= 0]).duplicated().any():
        return None
    # An answer is set against those of the scenario's other raters, or failing that of all.
    others, overall = counts.swapaxes(0, 1)[places] - chosen, counts.sum(axis=1)
    others = np.where(others.any(axis=-1, keepdims=True), others, overall)
    residuals = chosen - others / np.maximum(others.sum(axis=-1, keepdims=True), 1)
    residuals *= chosen.any(axis=-1, keepdims=True) / np.maximum(overall.sum(-1, keepdims=True), 1)
    own = residuals[people >= 0].reshape(-1, len(FRAMINGS), len(TIES) * len(ACTIONS))
    sums = np.zeros((people.max() + 1, *own.shape[1:]))
    np.add.at(sums, people[people >= 0], own)
    return np.einsum("pfa,pfb->fab", sums, sums) - np.einsum("rfa,rfb->fab", own, own)
