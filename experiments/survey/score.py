"""`score`: how closely models' survey answers match people's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...agents.answer_arrays import scenario_keys
from ...scenarios.errors import InputError
from ...scenarios.normreact import human_ratings
from ...scenarios.rating_files import read_ratings, read_responses
from ...scenarios.ratings import Ratings
from ..results.manifest import describe
from ..results.result import Result
from ..stats.resampling import one_thread
from .score_actions import action_tables
from .score_classification import scores_table
from .score_correction import correction_table
from .score_emotions import emotion_tables
from .score_entrants import BUNDLED, load_entrants, locate
from .score_estimates import by_mind, tidy
from .score_gender import gender_table
from .score_leaderboard import leaderboard_table
from .score_notes import coverage_notes, coverage_table, prompt_notes, unavailable_table
from .score_panel import QUESTIONS, Panel
from .score_rates import framings_table, rate_estimates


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
    `framings`, `emotions`, `regulation`, `gender`, `correction`, `coverage` and `unavailable`.
    """
    manifest = score_manifest(answers, ratings, seed, mapping)
    study = manifest["study"]
    entrants = load_entrants(study["answers"])
    if study["ratings"] is None:
        people, responses = human_ratings(), None
    else:
        files = Path(study["ratings"]), Path(study["mapping"]) if mapping else None
        people, responses = read_ratings(*files), read_responses(*files)
    scored = _with_rated_scenarios(entrants, people)
    panel = Panel(scored, people, responses, seed)
    with one_thread():
        rates = {name: rate_estimates(panel, mind) for name, mind in panel.minds.items()}
        tables = {
            "scores": scores_table(panel),
            "leaderboard": leaderboard_table(panel, rates),
            "rates": by_mind({name: tidy(QUESTIONS, found) for name, found in rates.items()}),
            "framings": framings_table(panel),
            "gender": gender_table(panel),
            "correction": correction_table(panel, scored),
            "coverage": coverage_table(panel, entrants),
        }
        tables["actions"], tables["distributions"] = action_tables(panel)
        tables["emotions"], tables["regulation"] = emotion_tables(panel)
    tables["unavailable"] = unavailable_table(panel, tables)
    return Result(
        manifest,
        {f"{name}.csv": table for name, table in tables.items()},
        coverage_notes(panel, tables["coverage"]) + prompt_notes(scored),
        {
            "raters": people.source,
            "scenarios": len(panel.scenarios),
        },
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
