"""`score`: how closely models' survey answers match people's."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents.human import HUMAN
from ...agents.rate_model import LEAST_SCENARIOS
from ...agents.recorded import AnswerArrays, wording_caveat
from ...scenarios.answers import read_answers, recorded_answers, scenario_keys, text_hashes
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.ratings import Ratings, human_ratings, read_ratings, read_responses
from ...scenarios.vocabulary import FRAMINGS, RECORDED_MODELS
from ..results.manifest import describe
from ..results.result import Result
from ..stats.resampling import one_thread
from . import measures

BUNDLED = "bundled"
NAMES = (BUNDLED, *RECORDED_MODELS)
NEEDS_RATERS = "Give the answers of single raters with --ratings FILE."
NEEDS_EMOTIONS = "The ratings or the answers lack the questions on emotions."


def score(
    answers: str | Path | Sequence[str | Path] = (),
    *,
    ratings: str | Path | None = None,
    mapping: str | Path | None = None,
    seed: int = 0,
) -> Result:
    """Score models against people, on the rated scenarios that all the models answered.

    Each of `answers` is an answers.csv, a published raw response file, the name of a bundled
    model, or "bundled" for all six, which is the default. `ratings` is a file of single raters'
    answers to use in place of NormReact's, and `mapping` maps its columns and words to ours.
    `seed` is that of the bootstrap.

    The result's tables are `scores`, `leaderboard`, `rates`, `actions`, `distributions`,
    `framings`, `emotions`, `regulation`, `gender`, `correction` (Brier scores by tie),
    `corrections` (the skill over all ties), `coverage` and `unavailable`.
    """
    manifest = score_manifest(answers, ratings, seed, mapping)
    study = manifest["study"]
    entrants = load_entrants(study["answers"])
    if study["ratings"] is None:
        people, responses = human_ratings(), None
    else:
        files = Path(study["ratings"]), Path(study["mapping"]) if mapping else None
        people, responses = read_ratings(*files), read_responses(*files)
    text_hashes(pd.concat(entrants.values()))  # refuses answers to different texts
    scored = _with_rated_scenarios(entrants, people)
    panel = measures.Panel(scored, people, responses, seed)
    with one_thread():
        rates = {name: measures.rate_estimates(panel, mind) for name, mind in panel.minds.items()}
        tables = {
            "scores": measures.scores_table(panel),
            "leaderboard": measures.leaderboard_table(panel, rates),
            "rates": measures.by_mind(
                {
                    name: measures.tidy(panel, measures.QUESTIONS, found)
                    for name, found in rates.items()
                }
            ),
            "framings": measures.framings_table(panel),
            "gender": measures.gender_table(panel),
            "coverage": coverage_table(panel, entrants),
        }
        tables["correction"], tables["corrections"] = measures.correction_tables(
            panel, scored, seed
        )
        tables["actions"], tables["distributions"] = measures.action_tables(panel)
        tables["emotions"], tables["regulation"] = measures.emotion_tables(panel)
    tables["unavailable"] = unavailable_table(panel, tables)
    return Result(
        manifest,
        {f"{name}.csv": table for name, table in tables.items()},
        coverage_notes(panel, tables["coverage"]) + prompt_notes(scored),
        {"raters": people.source, "scenarios": len(panel.scenarios)},
    )


def score_manifest(
    answers: str | Path | Sequence[str | Path],
    ratings: str | Path | None,
    seed: int,
    mapping: str | Path | None = None,
) -> dict[str, Any]:
    """What `score` is asked, with its files located."""
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")
    listed = [answers] if isinstance(answers, str | Path) else list(answers) or [BUNDLED]
    sources = list(dict.fromkeys(locate(source) for source in listed))
    ratings = None if ratings is None else Path(ratings).expanduser().absolute()
    study = {"answers": list(map(str, sources)), "ratings": ratings and str(ratings), "seed": seed}
    if mapping and not ratings:
        raise InputError("A mapping describes a file of ratings. Give that with --ratings.")
    if mapping := mapping and Path(mapping).expanduser().absolute():
        study["mapping"] = str(mapping)
    files = [file for file in (*sources, ratings, mapping) if isinstance(file, Path)]
    return describe("score", study, files)


def _with_rated_scenarios(
    entrants: dict[str, pd.DataFrame], people: Ratings
) -> dict[str, pd.DataFrame]:
    rated = {scenario.key for scenario in people.scenarios}
    scored = {name: table for name, table in entrants.items() if rated & set(scenario_keys(table))}
    if not scored:
        answered_set, answered_id = scenario_keys(next(iter(entrants.values())))[0]
        first = people.scenarios[0]
        raise InputError(
            f"Nothing to score: none of these scenarios was rated by {people.source}. The answers "
            f"start with scenario {answered_id!r} of the set {answered_set!r}, and the ratings "
            f"with {first.id!r} of {first.scenario_set!r}. Survey the rated scenarios, give "
            "other ratings with --ratings, or, if the scenarios are the same, give both files "
            "the same `scenario_set` column."
        )
    return scored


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


def coverage_table(panel: measures.Panel, answers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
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


def coverage_notes(panel: measures.Panel, coverage: pd.DataFrame) -> list[str]:
    notes, scored = [], len(panel.scenarios)
    if unscored := coverage.loc[coverage["scored"] == 0, "mind"].tolist():
        notes.append(f"No score for {', '.join(unscored)}: no answer is about a rated scenario.")
    coverage = coverage[coverage["scored"] > 0]
    if dropped := coverage["dropped"].max():
        notes.append(
            f"All models are scored on the {scored} rated scenarios that each of them answered, "
            f"which drops up to {dropped} a model."
        )
    if gaps := coverage["answers_with_gaps"].sum():
        notes.append(f"An action is missing in {gaps:,} of the answers, and counts neither way.")
    if panel.people is None and scored < 0.9 * len(panel.ratings.scenarios):
        notes.append(
            "The human shares of actions and emotions are totals over all rated scenarios, and "
            f"only {scored} were scored. Differences in those may reflect the choice of scenarios."
        )
    return notes


def prompt_notes(answers: Mapping[str, pd.DataFrame]) -> list[str]:
    """Which models were asked otherwise than NormReact asked."""
    minds: dict[str, list[str]] = {}
    for name, table in answers.items():
        minds.setdefault(wording_caveat(table), []).append(name)
    return [f"{', '.join(names)}: {caveat}" for caveat, names in minds.items() if caveat]


def unavailable_table(panel: measures.Panel, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each measure that the data cannot give, and why."""
    missing, scores = {}, tables["scores"]
    for task in measures.FAMILIES:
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
    if len(panel.scenarios) < measures.LEAST_FOR_INTERVALS:
        missing["intervals and p-values"] = (
            f"They need {measures.LEAST_FOR_INTERVALS} scored scenarios."
        )
    return pd.DataFrame({"measure": list(missing), "reason": list(missing.values())}, dtype=str)
