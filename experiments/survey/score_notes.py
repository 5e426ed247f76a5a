"""What a reader of the scores must be told: what was left out, and what could not be computed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, scenario_keys
from ...agents.human import HUMAN
from ...agents.rate_model import LEAST_SCENARIOS
from ...agents.recorded import wording_caveat
from ...scenarios.vocabulary import FRAMINGS
from .score_emotions import FAMILIES
from .score_estimates import LEAST_FOR_INTERVALS
from .score_panel import Panel

NEEDS_RATERS = "Give the answers of single raters with --ratings FILE."
NEEDS_EMOTIONS = "The ratings or the answers lack the questions on emotions."


def coverage_table(panel: Panel, answers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each mind, scored or not, what became of its answers."""
    rated = {scenario.key for scenario in panel.ratings.scenarios}
    rows = []
    for name, table in answers.items():
        scenarios = set(scenario_keys(table))
        scored = len(panel.scenarios) if name in panel.minds else 0
        gaps = np.isnan(AnswerArrays(table).sanctions) & panel.asked.any(axis=0)
        rows.append(
            {
                "mind": name,
                "answers": len(table),
                "answers_with_gaps": gaps.any(axis=(1, 2)).sum(),
                "scenarios": len(scenarios),
                "unrated": len(scenarios - rated),
                "dropped": len(scenarios & rated) - scored,
                "scored": scored,
            }
        )
    return pd.DataFrame(rows)


def coverage_notes(panel: Panel, coverage: pd.DataFrame) -> list[str]:
    notes, scored = [], len(panel.scenarios)
    if unscored := coverage.loc[coverage["scored"] == 0, "mind"].tolist():
        notes.append(f"No score for {', '.join(unscored)}: no answer is about a rated scenario.")
    coverage = coverage[coverage["scored"] > 0]
    if unrated := coverage["unrated"].max():
        notes.append(f"Scenarios that people did not rate get no score: up to {unrated} a model.")
    if dropped := coverage["dropped"].max():
        notes.append(
            f"All models are scored on the {scored} rated scenarios that each of them answered, "
            f"which drops up to {dropped} a model."
        )
    if gaps := coverage["answers_with_gaps"].sum():
        notes.append(f"Answers that lack an action: {gaps}. A missing action counts neither way.")
    if panel.people is None and scored < 0.9 * len(panel.ratings.scenarios):
        notes.append(
            "The human shares of actions and emotions are totals over all rated scenarios, and "
            f"only {scored} were scored. Differences in those may reflect the choice of scenarios."
        )
    if LEAST_FOR_INTERVALS <= scored < 30:
        notes.append(f"With only {scored} scenarios, bootstrap intervals tend to be too narrow.")
    return notes


def prompt_notes(answers: Mapping[str, pd.DataFrame]) -> list[str]:
    """Which models were asked otherwise than NormReact asked."""
    minds: dict[str, list[str]] = {}
    for name, table in answers.items():
        minds.setdefault(wording_caveat(table), []).append(name)
    return [f"{', '.join(names)}: {caveat}" for caveat, names in minds.items() if caveat]


def unavailable_table(panel: Panel, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each measure that the data cannot give, and why."""
    missing, scores = {}, tables["scores"]
    for task in FAMILIES:
        if task not in set(scores.loc[scores["mind"] != HUMAN, "task"]):
            missing[f"{task} F1"] = NEEDS_RATERS if panel.people is None else NEEDS_EMOTIONS
    if panel.people is None:
        missing["leave-one-out human ceiling"] = missing["human gender effects"] = NEEDS_RATERS
    else:
        if np.nanmax(panel.raters) < 2:
            missing["leave-one-out human ceiling"] = "No scenario has two raters."
        if HUMAN not in set(tables["gender"]["mind"]):
            missing["human gender effects"] = "No scenario was rated for both violator genders."
    if tables["emotions"].empty:
        missing["emotion profiles"] = NEEDS_EMOTIONS
    for place, framing in enumerate(FRAMINGS):
        if not panel.asked[:, place].any():
            missing[f"{framing} framing"] = "The ratings or the answers lack these questions."
    if tables["correction"]["corrected"].isna().any():
        missing["corrected Brier score"] = (
            f"A model needs {LEAST_SCENARIOS} rated scenarios to be corrected."
        )
    if len(panel.scenarios) < LEAST_FOR_INTERVALS:
        missing["intervals and p-values"] = f"They need {LEAST_FOR_INTERVALS} scored scenarios."
    return pd.DataFrame({"measure": list(missing), "reason": list(missing.values())}, dtype=str)
