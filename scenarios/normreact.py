"""The bundled NormReact figures; data/normreact/README.md gives their credit and provenance."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from .ratings import Ratings
from .vocabulary import ACTIONS, EMOTIONS, FRAMINGS, NORMREACT, ROLES, TIES, Scenario, Tie

DATA = Path(__file__).parent / "data" / "normreact"
# The columns of an answers table that name a scenario, and a question about it.
SCENARIO = ["scenario_set", "scenario"]
QUESTION = [*SCENARIO, "violator_gender", "persona"]
ACTION_COLUMNS = [f"{tie}_{framing}" for framing in FRAMINGS for tie in TIES]
EMOTION_COLUMNS = [f"{role}_emotions" for role in ROLES]


@cache
def _labels() -> dict[tuple[str, str], tuple[str, Tie | None]]:
    labels = pd.read_csv(DATA / "scenario_labels.csv", dtype=str, keep_default_na=False)
    return {
        (NORMREACT, name): (gist, None if victim == "none" else Tie(victim))
        for name, gist, victim in labels.itertuples(index=False)
    }


def labelled(scenario: Scenario) -> Scenario:
    """One of NormReact's scenarios with our gist and victim. Any other stays as it is."""
    gist, victim = _labels().get(scenario.key, ("", None))
    return replace(scenario, gist=scenario.gist or gist, victim=scenario.victim or victim)


@cache
def human_ratings() -> Ratings:
    """The answers of NormReact's participants."""
    rated = pd.read_csv(DATA / "human_scenarios.csv", dtype={"scenario": str})
    counts = pd.read_csv(DATA / "human_actions.csv", index_col="action").loc[list(ACTIONS)]
    ticks = pd.read_csv(DATA / "human_emotions.csv", index_col="emotion").loc[list(EMOTIONS)]
    ticks["violator"] = ticks["violator_male"] + ticks["violator_female"]
    by_framing = (len(FRAMINGS), len(TIES), -1)
    sanctions = rated[ACTION_COLUMNS].to_numpy().T.reshape(by_framing).swapaxes(1, 2)
    actions = counts[ACTION_COLUMNS].to_numpy().T.reshape(by_framing)
    return Ratings(
        source="871 US participants of the NormReact study",
        scenarios=tuple(
            labelled(Scenario(NORMREACT, name, foundation))
            for name, foundation in zip(rated["scenario"], rated["foundation"], strict=True)
        ),
        raters=np.broadcast_to(rated["raters"].to_numpy()[:, None], sanctions.shape),
        sanctions=sanctions,
        actions=actions,
        emotion_rates=ticks[["violator", *TIES]].to_numpy().T / actions[0, 0].sum(),
    )


@cache
def recorded_answers() -> pd.DataFrame:
    """The six models' answers in the layout of answers.csv, every cell as text and gaps empty."""
    return _answers("model_answers.csv")


@cache
def side_run_answers() -> pd.DataFrame:
    """The same for their further runs, which have no emotions."""
    return _answers("side_runs.csv").reindex(columns=recorded_answers().columns, fill_value="")


def _answers(file: str) -> pd.DataFrame:
    answers = pd.read_csv(DATA / file, dtype=str, keep_default_na=False)
    return answers.assign(scenario_set=NORMREACT, sample="1", persona="", wording="")
