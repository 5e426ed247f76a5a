"""`survey`: put NormReact's questions to a live model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...agents.llm.budget import CostEstimate
from ...agents.llm.functions import Model
from ...agents.llm.settings import LlmSettings
from ...agents.llm.survey import Survey, estimate_survey, run_survey
from ...agents.recorded import RecordedMind
from ...scenarios.answers import with_version
from ...scenarios.errors import InputError
from ...scenarios.scenario_sets import BUNDLED
from ...scenarios.vocabulary import NORMREACT, Framing, Scenario
from ..results.result import Result
from ..stats.resampling import FEW_SCENARIOS
from ..study.minds import study_scenarios
from .asking import llm_study, located, model_manifest
from .rates import rate_table, wording_table


@dataclass(frozen=True, eq=False)
class SurveyPlan:
    """A checked survey, of which nothing has been sent."""

    model: Model
    scenarios: tuple[Scenario, ...]
    settings: LlmSettings
    manifest: dict[str, Any]

    def estimate(self) -> CostEstimate:
        return estimate_survey(self.model, self.scenarios, self.settings)

    def run(self) -> Result:
        done = run_survey(self.model, self.scenarios, self.settings)
        settings = done.settings
        tables = {
            "answers.csv": with_version(done.answers),
            "failures.csv": done.failures,
            "rates.csv": rate_table(done.answers),
        }
        wording = wording_table(done.answers, settings.wordings, settings.samples)
        if wording is not None:
            tables["wording.csv"] = wording
        if done.codes is not None:
            tables["codes.csv"] = done.codes
        mind = RecordedMind(done.model, done.answers)
        covered = sum(mind.covers(scenario, Framing.WOULD) for scenario in self.scenarios)
        notes = [*done.notes, *self._cautions(done, covered, wording is not None)]
        facts = vars(done.usage) | {"scenarios": len(self.scenarios), "covered": covered}
        facts["model"] = done.model
        return Result(self.manifest, tables, notes, facts)

    def _cautions(self, done: Survey, covered: int, wordings_compared: bool) -> list[str]:
        total, settings = len(self.scenarios), done.settings
        cautions = {
            f"{total - covered:,} of {total:,} scenarios lack an answer, so simulations leave them "
            "out. Repeat the survey to ask only what is missing.": (covered < total),
            "No question was answered in every wording, so wordings cannot be compared.": (
                settings.wordings > 1 and not wordings_compared
            ),
            f"With fewer than {FEW_SCENARIOS} scenarios, intervals are too narrow.": (
                covered < FEW_SCENARIOS
            ),
            "All samples of each question were alike, so they tell no more than one would.": (
                settings.samples > 1 and _are_copies(done.answers)
            ),
            "The bundled scenarios are model-written, and no person has rated them.": any(
                scenario.scenario_set == BUNDLED for scenario in self.scenarios
            ),
        }
        return [caution for caution, applies in cautions.items() if applies]


def _are_copies(answers: pd.DataFrame) -> bool:
    return len(answers.drop(columns="sample").drop_duplicates()) == answers["sample"].eq("1").sum()


def plan_survey(
    model: Model,
    scenarios: str | Path,
    limit: int | None,
    keys: Mapping[str, Any],
    mapping: str | Path | None = None,
) -> SurveyPlan:
    """`keys` are a study's `llm` keys, with or without that prefix."""
    if limit is not None and limit < 1:
        raise InputError(f"limit cannot be {limit}: ask about 1 scenario or more.")
    model, study = (
        located(model),
        llm_study(keys, scenarios=scenarios or NORMREACT, mapping=mapping),
    )
    manifest = model_manifest("survey", model, study, {"limit": limit})
    return SurveyPlan(model, study_scenarios(study)[:limit], study.llm, manifest)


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
