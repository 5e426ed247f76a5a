"""`survey`: put NormReact's questions to a live model, and tell how often it expects sanctions and
how much the wording moves that."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents.llm.functions import Model
from ...agents.llm.survey import Survey, run_survey
from ...agents.recorded import Floats, RecordedMind, chosen_actions, quotient
from ...scenarios.answers import with_version
from ...scenarios.errors import InputError
from ...scenarios.ratings import human_ratings
from ...scenarios.scenario_sets import BUNDLED
from ...scenarios.vocabulary import (
    ACTION_COLUMNS,
    FRAMINGS,
    NORMREACT,
    SANCTION_CODES,
    SCENARIO,
    TIES,
    Framing,
    Scenario,
)
from ..results.result import Result
from ..stats.estimate import estimate
from ..stats.resampling import scenario_weights
from ..study.minds import study_scenarios
from .asking import Plan, llm_study, located, model_manifest

DRAWS = 999
QUESTION = [*SCENARIO, "violator_gender", "persona"]


def _with_labels(columns: dict[str, Floats]) -> pd.DataFrame:
    """A row for each of ACTION_COLUMNS."""
    labels = [(framing.value, tie.value) for framing, tie in product(FRAMINGS, TIES)]
    return pd.DataFrame(labels, columns=["framing", "tie"]).assign(**columns)


def _sanctions(answers: pd.DataFrame) -> Floats:
    """[row, ACTION_COLUMNS]: the chance of a sanction, or NaN for a gap."""
    return chosen_actions(answers)[..., SANCTION_CODES].sum(axis=-1).reshape(len(answers), -1)


def _human_rates() -> pd.DataFrame:
    """[scenario, ACTION_COLUMNS]: the share of NormReact's raters who chose a sanction."""
    ratings = human_ratings()
    shares = np.hstack(list(ratings.sanctions / ratings.raters))
    keys = pd.MultiIndex.from_tuples([s.key for s in ratings.scenarios], names=SCENARIO)
    return pd.DataFrame(shares, keys, ACTION_COLUMNS)


def rate_table(answers: pd.DataFrame) -> pd.DataFrame:
    """rates.csv: the sanction rate overall, by wording and by persona, and the human one.

    Scenarios count equally, and intervals resample them. If people rated some of the scenarios,
    every row is about those alone.
    """
    human = _human_rates()
    rated = pd.MultiIndex.from_frame(answers[SCENARIO]).isin(human.index)
    answers = answers[rated] if rated.any() else answers

    def by_scenario(rows: pd.DataFrame) -> pd.DataFrame:
        chances = pd.DataFrame(_sanctions(rows), rows.index, ACTION_COLUMNS)
        return chances.groupby([rows[c] for c in SCENARIO]).mean()

    groups = {("all", "model"): by_scenario(answers)}
    if rated.any():
        groups["all", "human"] = human.loc[groups["all", "model"].index]
    for by in ("wording", "persona"):
        if answers[by].nunique() > 1:
            groups |= {
                (by, str(n)): by_scenario(rows) for n, rows in answers.groupby(by, sort=False)
            }
    frames = []
    for (by, group), rates in groups.items():
        weights = scenario_weights(len(rates), 0)
        draws = quotient(weights @ rates.fillna(0).to_numpy(), weights @ rates.notna().to_numpy())
        rate, low, high = estimate(draws, 0, 1, units=len(rates))
        frame = _with_labels({"rate": rate, "rate_low": low, "rate_high": high})
        frames.append(frame.assign(by=by, group=group, scenarios=len(rates)))
    table = pd.concat(frames, ignore_index=True)
    return table[["by", "group", *table.columns.drop(["by", "group"])]]


def wording_table(answers: pd.DataFrame, wordings: int, samples: int) -> pd.DataFrame | None:
    """wording.csv, over the questions with every wording and sample answered; None if none is."""
    answers = answers[answers[ACTION_COLUMNS].ne("").all(axis=1)]
    whole = answers[answers.groupby(QUESTION)["wording"].transform("size") == wordings * samples]
    if wordings < 2 or whole.empty:
        return None
    ordered = whole.sort_values([*QUESTION, "wording", "sample"])
    sanctions = _sanctions(ordered).reshape(-1, wordings, samples, len(ACTION_COLUMNS))
    # The two genders of a scenario may share one text, and so one answer: they are drawn together.
    scenario = ordered.groupby(SCENARIO).ngroup().to_numpy()[:: wordings * samples]
    pooled = np.zeros((scenario.max() + 1, *sanctions.shape[1:]))
    np.add.at(pooled, scenario, sanctions)

    totals, asked = pooled.sum(axis=(0, 2)), len(sanctions) * samples
    spread, by_chance = np.ptp(totals, axis=0), _spreads_by_chance(pooled)
    return _with_labels(
        {
            "lowest": totals.min(axis=0) / asked,
            "highest": totals.max(axis=0) / asked,
            "spread": spread / asked,
            "spread_by_chance": np.quantile(by_chance, 0.95, axis=0) / asked,
            "p_value": ((by_chance >= spread).sum(axis=0) + 1) / (DRAWS + 1),
        }
    ).assign(scenarios=len(pooled))


def _spreads_by_chance(sanctions: Floats) -> Floats:
    """[draw, column]: spreads from sampling noise, given [scenario, wording, sample, column].

    Several samples show that noise, and are redrawn. One sample cannot: then each scenario's
    answers are dealt to the wordings at random, which counts all their differences as noise.
    """
    scenarios, wordings, samples, _ = sanctions.shape
    rng, rows = np.random.default_rng(0), np.arange(scenarios)[:, None]
    if samples == 1:
        places = np.tile(np.arange(wordings), (scenarios, 1))
        totals = [sanctions[rows, rng.permuted(places, axis=1), 0].sum(0) for _ in range(DRAWS)]
    else:
        noise = (sanctions - sanctions.mean(axis=2, keepdims=True)) / np.sqrt(1 - 1 / samples)
        shares = np.full(samples, 1 / samples)
        totals = [
            np.einsum("swk,swkc->wc", rng.multinomial(samples, shares, noise.shape[:2]), noise)
            for _ in range(DRAWS)
        ]
    return np.ptp(totals, axis=1)


def _result(done: Survey, scenarios: Sequence[Scenario], manifest: dict[str, Any]) -> Result:
    settings, total, mind = done.settings, len(scenarios), RecordedMind(done.model, done.answers)
    wording = wording_table(done.answers, settings.wordings, settings.samples)
    tables = {
        "answers.csv": with_version(done.answers),
        "failures.csv": done.failures,
        "rates.csv": rate_table(done.answers),
        "wording.csv": wording,
        "codes.csv": done.codes,
    }
    covered = sum(mind.covers(scenario, Framing.WOULD) for scenario in scenarios)
    cautions = {
        f"{total - covered:,} of {total:,} scenarios lack an answer, so simulations leave them "
        "out. Repeat the survey to ask only what is missing.": covered < total,
        "No question was answered in every wording, so wordings cannot be compared.": (
            settings.wordings > 1 and wording is None
        ),
        "All samples of each question were alike, so they tell no more than one would.": (
            settings.samples > 1 and _are_copies(done.answers)
        ),
        "The bundled scenarios are model-written, and no person has rated them.": any(
            scenario.scenario_set == BUNDLED for scenario in scenarios
        ),
    }
    return Result(
        manifest,
        {name: table for name, table in tables.items() if table is not None},
        [*done.notes, *(caution for caution, applies in cautions.items() if applies)],
        vars(done.usage) | {"scenarios": total, "covered": covered, "model": done.model},
    )


def _are_copies(answers: pd.DataFrame) -> bool:
    return len(answers.drop(columns="sample").drop_duplicates()) == answers["sample"].eq("1").sum()


def plan_survey(
    model: Model,
    scenarios: str | Path,
    limit: int | None,
    keys: Mapping[str, Any],
    mapping: str | Path | None = None,
) -> Plan:
    """`keys` are a study's `llm` keys, with or without that prefix."""
    if limit is not None and limit < 1:
        raise InputError(f"limit cannot be {limit}: ask about 1 scenario or more.")
    model = located(model)
    study = llm_study(keys, scenarios=scenarios or NORMREACT, mapping=mapping)
    manifest = model_manifest("survey", model, study, {"limit": limit})
    asked = study_scenarios(study)[:limit]
    return Plan(manifest, lambda: _result(run_survey(model, asked, study.llm), asked, manifest))


def survey(
    model: Model,
    *,
    scenarios: str | Path = NORMREACT,
    limit: int | None = None,
    mapping: str | Path | None = None,
    **keys: Any,
) -> Result:
    """Ask a model the sixteen questions about each scenario and violator gender.

    `model` is a LiteLLM model or a function from text to text. `scenarios` is "normreact",
    "bundled" or a file, and `limit` takes its first few. `keys` are the `llm` keys of a study, as
    in `samples=3` or `max_cost=5`. Stored answers cost nothing.
    """
    return plan_survey(model, scenarios, limit, keys, mapping).run()
