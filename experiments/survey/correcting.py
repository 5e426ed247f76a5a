"""`correct`: predict how people would react to the user's own scenarios, from a model's answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...agents.answer_arrays import scenario_keys
from ...agents.corrected import CorrectedMind
from ...agents.llm.budget import CostEstimate
from ...agents.llm.functions import Model
from ...agents.llm.survey import estimate_survey, run_survey
from ...agents.mind import Mind
from ...agents.mind_names import LIVE, SURVEYED, function_file, mind_file
from ...agents.rate_model import LEAST_SCENARIOS
from ...agents.recorded import RecordedMind, wording_caveat
from ...agents.registry import Registry
from ...agents.saved_correction import saved_table
from ...scenarios.answers import with_version
from ...scenarios.errors import InputError
from ...scenarios.scenario import NORMREACT, Scenario
from ...scenarios.vocabulary import ACTIONS, GENDERS, RECORDED_MODELS, TIES, Framing
from ..results.result import Result
from ..study.keys import Study
from ..study.sources import study_ratings, study_scenarios
from .asking import llm_study, located, model_manifest
from .score_correction import correction_table
from .score_panel import Panel

CHANCE_LABELS = ["mind", "scenario", "violator_gender", "tie", "action"]
# How providers spell the recorded models, in lower case and without punctuation.
_SPELLINGS = (
    r"gpt52(\d{8})?",
    r"claude(opus45|45opus)(\d{8})?(v10)?",
    r"gemini3pro(preview)?",
    r"gptoss20b",
    r"llama4scout(17b16e)?(instruct)?",
    r"gemma312b(it)?",
)


def recorded_as(model: str) -> str | None:
    """The name under which this model's answers to NormReact's scenarios are bundled."""
    plain = re.sub(r"[\W_]", "", model.rpartition("/")[2].lower())
    known = zip(RECORDED_MODELS, _SPELLINGS, strict=True)
    return next((name for name, spelt in known if re.fullmatch(rf".*{spelt}", plain)), None)


def chance_table(mind: Mind, scenarios: Sequence[Scenario], framing: Framing) -> pd.DataFrame:
    """chances.csv: a table mind's mean chances, for use in any simulator."""
    table = mind.table(scenarios, framing)
    assert table is not None
    words = [list(map(str, axis)) for axis in (GENDERS, TIES, ACTIONS)]
    labels = pd.MultiIndex.from_product(
        [[mind.label], [s.id for s in scenarios], *words], names=CHANCE_LABELS
    )
    return labels.to_frame(index=False).assign(chance=table.chances.ravel())


@dataclass(frozen=True, eq=False)
class CorrectionPlan:
    """A checked correction, for which nothing has been sent."""

    model: Model | RecordedMind
    """What is to be surveyed, or its answers."""
    fitted_on: RecordedMind | None
    """The answers to the rated scenarios, unless they are the model's own."""
    asked: tuple[Scenario, ...]
    study: Study
    registry: Registry
    manifest: dict[str, Any]

    def estimate(self) -> CostEstimate:
        if isinstance(self.model, RecordedMind):
            return CostEstimate()
        return estimate_survey(self.model, self.asked, self.study.llm)

    def run(self) -> Result:
        if isinstance(self.model, RecordedMind):
            name, own = self.model.label, self.model.answers
            notes = [wording_caveat(own)] if self.fitted_on else []
        else:
            survey = run_survey(self.model, self.asked, self.study.llm)
            name, own, notes = survey.model, survey.answers, list(survey.notes)
        answers, ratings, framing = own, self.registry.ratings, self.study.framing
        if self.fitted_on:
            others, answered = self.fitted_on.answers, set(scenario_keys(own))
            others = others[[key not in answered for key in scenario_keys(others)]]
            answers = pd.concat([own, others], ignore_index=True).fillna("")
            notes.append(
                f"The correction is fitted on the answers of {self.fitted_on.label}, and holds "
                f"only as far as {name} answers alike. The accuracy shown is for those answers."
            )
        mind = CorrectedMind(RecordedMind(name, answers), ratings)
        scenarios = [s for s in self.registry.scenarios if mind.covers(s, framing)]
        if not scenarios:
            raise InputError(f"{name} answered none of these scenarios. Survey it on them.")
        if lost := len(self.registry.scenarios) - len(scenarios):
            notes.append(f"Scenarios without a usable answer, and so a prediction: {lost:,}.")
        saved = saved_table(mind)
        wanted = {scenario.key for scenario in scenarios}
        tables = {
            "corrected.csv": saved[[key in wanted for key in scenario_keys(saved)]],
            "chances.csv": chance_table(mind, scenarios, framing),
            "answers.csv": with_version(own),
            "accuracy.csv": correction_table(
                Panel({name: answers}, ratings, None, 0), {name: answers}
            ),
        }
        facts = {"mind": mind.label, "scenarios": len(scenarios)}
        return Result(self.manifest, tables, filter(None, [mind.caveat, *notes]), facts)


def _recorded(name: str, registry: Registry) -> RecordedMind:
    mind = None if function_file(name) or name.startswith((SURVEYED, LIVE)) else registry.mind(name)
    if not isinstance(mind, RecordedMind):
        raise InputError(f"{name} has no survey answers. Name a bundled model or an answers file.")
    return mind


def plan_correction(
    model: Model, fitted_on: str | Path | None, keys: Mapping[str, Any], **sources: Any
) -> CorrectionPlan:
    """`sources` are the study keys `scenarios`, `ratings`, `mapping` and `framing`."""
    model, study = located(model), llm_study(keys, **sources)
    if "wording" not in study.llm.model_fields_set:
        study = llm_study({**keys, "llm.wording": "paper"}, **sources)
    registry = Registry(study_ratings(study), study_scenarios(study), study.llm)
    fitted_on = str(located(str(fitted_on))) if fitted_on else None
    files = [mind_file(name) for name in (model, fitted_on) if isinstance(name, str)]
    manifest = model_manifest("correct", model, study, {"fitted_on": fitted_on}, files)

    subject: Model | RecordedMind = model
    name, settings = study.llm.of(model) if isinstance(model, str) else ("", study.llm)
    rated = {scenario.key for scenario in registry.ratings.scenarios}
    if isinstance(model, str) and mind_file(model) and not function_file(model):
        subject = _recorded(model, registry)
        has_enough = len(rated & set(scenario_keys(subject.answers))) >= LEAST_SCENARIOS
        name = "" if has_enough else subject.answers["model"].iloc[0]
    # Recorded answers say nothing of how the model answers a question of another kind.
    alike = not (settings.coder or settings.elicit == "stated" or function_file(name))
    if alike and any(scenario_set == NORMREACT for scenario_set, _ in rated):
        fitted_on = fitted_on or recorded_as(name)
    base, asked = _recorded(fitted_on, registry) if fitted_on else None, registry.scenarios
    if base:  # fails here, before anything is paid for, if there is too little to fit on
        CorrectedMind(base, registry.ratings).predictions(study.framing)
    elif subject is model:
        try:
            asked = registry.with_rated_scenarios(texts=True).scenarios
        except InputError as error:
            raise InputError(f"{error} Or name answers to them with --fitted-on.") from None
    return CorrectionPlan(subject, base, asked, study, registry, manifest)


def correct(
    model: Model | Path,
    *,
    scenarios: str | Path,
    fitted_on: str | Path | None = None,
    ratings: str | Path | None = None,
    mapping: str | Path | None = None,
    framing: str | None = None,
    **keys: Any,
) -> Result:
    """Survey `model` on `scenarios`, and predict from its answers how people would react.

    `model` may also be a file of its answers. `fitted_on` is a bundled model or a file with its
    answers to the rated scenarios; by default the bundled ones of the same model, or else it is
    surveyed on those too. The table `corrected`, once saved, is a mind. `keys` are `llm` keys.
    """
    model = str(model) if isinstance(model, Path) else model
    sources = {"scenarios": scenarios, "ratings": ratings, "mapping": mapping, "framing": framing}
    return plan_correction(model, fitted_on, keys, **sources).run()
