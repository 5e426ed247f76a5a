"""`correct`: predict people's reactions from a model's answers, and measure that skill.

Any fit brings the mean sanction rate close to people's, even one to shuffled answers. So a
correction is judged by how much better it foretells single raters than that mean does.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.corrected import CorrectedMind, mean_chances, saved_table
from ...agents.llm.functions import Model
from ...agents.llm.survey import Surveyor, run_survey
from ...agents.names import CORRECTED, LIVE, SURVEYED, function_file, mind_file
from ...agents.rate_model import rater_counts
from ...agents.recorded import Floats, RecordedMind, quotient, require_same_text
from ...agents.registry import BUNDLED_MINDS, Registry
from ...scenarios.answers import scenario_keys, with_text_hashes, with_version
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import ACTIONS, FRAMINGS, GENDERS, TIES, Framing, Scenario
from ..results.result import Result
from ..stats.estimate import Estimate, estimate
from ..stats.resampling import one_thread, scenario_weights
from ..study.minds import study_registry
from .asking import Plan, llm_study, located, model_manifest

CHANCE_LABELS = ["mind", "scenario", "violator_gender", "tie", "action"]
SKILL_COLUMNS = [
    *("skill", "skill_low", "skill_high", "raters_worth", "raters_worth_low", "raters_worth_high"),
    *("helps", "brier_corrected", "brier_flat", "rated_scenarios"),
]


class Skill(NamedTuple):
    """How a correction did on rated scenarios that its fit had not seen, over all three ties."""

    skill: Estimate
    """One less the corrected Brier score over that of people's flat rates."""
    raters_worth: Estimate
    """How many raters a scenario would predict as well. Infinite if no number would, and missing
    if no scenario has two raters."""
    brier_corrected: float
    brier_flat: float
    rated_scenarios: int

    @property
    def helps(self) -> bool:
        """If not, the model is not shown to add anything, and `human-flat` is the mind to use."""
        return bool(self.skill.low > 0)

    def columns(self) -> dict[str, Any]:
        """One row of a table."""
        cells = *self.skill, *self.raters_worth, self.helps, *self[2:]
        return dict(zip(SKILL_COLUMNS, cells, strict=True))


def squared_errors(rates: Floats, sanctions: Floats, raters: Floats) -> Floats:
    """The summed squared error of `rates` as forecasts of each rater's answer."""
    return sanctions * (1 - rates) ** 2 + (raters - sanctions) * rates**2


def correction_skill(mind: CorrectedMind, framing: Framing, seed: int = 0) -> Skill:
    """The skill of a mind that was fitted here, not read from a file. Intervals resample scenarios.

    It reuses the mind's fit, and raises `InputError` if there is too little to fit on.
    """
    fit, keys = mind.predictions(framing), list(mind.places)
    sanctions, raters = rater_counts(keys, mind.ratings, framing)
    rated = np.flatnonzero(np.isfinite(fit.rates).all(axis=1) & raters.all(axis=1))
    rated = sorted(rated, key=keys.__getitem__)  # so that the order of a file changes nothing
    sanctions, raters = sanctions[rated], raters[rated]
    # Raters' disagreement is the error that even the true rates would leave.
    disagreement = sanctions * (raters - sanctions) / np.maximum(raters - 1, 1)
    parts = [
        squared_errors(fit.rates[rated], sanctions, raters),
        squared_errors(fit.flat_rates[rated], sanctions, raters),
        raters,
        disagreement,
        np.where(raters > 1, raters, 0),
    ]
    with one_thread():
        totals = np.sum(parts, axis=-1) @ scenario_weights(len(rated), seed).T
    corrected, flat = totals[:2] / totals[2]
    worth = _raters_worth(corrected, flat, quotient(totals[3], totals[4]))
    # Rounding gives equal forecasts exactly zero, and the inverse makes an endless worth finite.
    skill = estimate(np.round(1 - corrected / flat, 12), units=len(rated))
    value, high, low = np.clip(estimate(1 / (1 + worth), units=len(rated)), 0, 1)
    worth = quotient(np.ones(3), np.array([value, low, high])) - 1
    estimates = Estimate(*map(float, skill)), Estimate(*map(float, worth))
    return Skill(*estimates, float(corrected[0]), float(flat[0]), len(rated))


def _raters_worth(corrected: Floats, flat: Floats, least: Floats) -> Floats:
    """The k raters whose mean, best shrunk toward the flat rate, has the Brier score `corrected`.

    They remove the share k / (k + w) of the error between `flat` and `least`, where
    w = least / (flat - least) is the ratio of the variances within and between scenarios.
    """
    worth = quotient(least * (flat - corrected), (flat - least) * (corrected - least))
    return np.where(corrected >= flat, 0 * least, np.where(corrected <= least, np.inf, worth))


def chance_table(
    mind: CorrectedMind, scenarios: Sequence[Scenario], framing: Framing
) -> pd.DataFrame:
    """chances.csv: the mind's mean chances, for use in any simulator."""
    chances = mean_chances(mind.rates(scenarios, framing), mind.ratings, framing)
    words = [list(map(str, axis)) for axis in (GENDERS, TIES, ACTIONS)]
    labels = pd.MultiIndex.from_product(
        [[mind.label], [s.id for s in scenarios], *words], names=CHANCE_LABELS
    )
    return labels.to_frame(index=False).assign(chance=chances.ravel())


def _result(
    model: RecordedMind,
    base: RecordedMind | None,
    registry: Registry,
    framing: Framing,
    manifest: dict[str, Any],
    notes: Sequence[str] = (),
) -> Result:
    """`base` has the answers to the rated scenarios, unless they are the model's own."""
    name, offered, ratings, notes = model.label, registry.scenarios, registry.ratings, [*notes]
    own = answers = with_text_hashes(model.answers, offered)
    answered = set(scenario_keys(own))
    if base:
        others = base.answers[[key not in answered for key in scenario_keys(base.answers)]]
        answers = pd.concat([own, others], ignore_index=True).fillna("")
    mind = CorrectedMind(RecordedMind(name, answers), ratings)
    scenarios = [s for s in offered if s.key in answered and mind.covers(s, framing)]
    if not scenarios:
        raise InputError(f"{name} answered none of these scenarios. Survey it on them.")
    if lost := len(offered) - len(scenarios):
        notes.append(f"{lost:,} of your scenarios got no usable answer, and so no prediction.")
    if not base and len(ratings.scenarios) > 2 * mind.predictions(framing).fitted_on:
        notes.append(
            "The fit used only the rated scenarios that the model had answered. For a better "
            "one, run `survey` on all of them first."
        )
    # Only the record of a survey can say that the same model answered: a like name cannot.
    borrowed = base is not None and (base.label != name or base.label in BUNDLED_MINDS)
    judged = CorrectedMind(base, ratings) if base and borrowed else mind
    skill = {"mind": judged.label.removeprefix(CORRECTED), "framing": framing.value}
    saved, wanted = saved_table(mind), {scenario.key for scenario in scenarios}
    tables = {
        "corrected.csv": saved[[key in wanted for key in scenario_keys(saved)]],
        "corrections.csv": pd.DataFrame([skill | correction_skill(judged, framing).columns()]),
        "chances.csv": chance_table(mind, scenarios, framing),
        "answers.csv": with_version(own),
    }
    facts = {"mind": mind.label, "scenarios": len(scenarios), "borrowed": borrowed}
    return Result(manifest, tables, [mind.caveat, *notes], facts)


def _recorded(name: str, registry: Registry) -> RecordedMind:
    mind = None if function_file(name) or name.startswith((SURVEYED, LIVE)) else registry.mind(name)
    if not isinstance(mind, RecordedMind):
        raise InputError(f"{name} has no survey answers. Name a bundled model or an answers file.")
    return mind


def plan_correction(
    model: Model, fitted_on: str | Path | None, keys: Mapping[str, Any], **sources: Any
) -> Plan:
    """`sources` are the study keys `scenarios`, `ratings`, `mapping` and `framing`."""
    model, study = located(model), llm_study(keys, **sources)
    registry = study_registry(study)
    fitted_on = str(located(str(fitted_on))) if fitted_on else None
    files = [mind_file(name) for name in (model, fitted_on) if isinstance(name, str)]
    manifest = model_manifest("correct", model, study, {"fitted_on": fitted_on}, files)

    is_file = isinstance(model, str) and mind_file(model) and not function_file(model)
    given = _recorded(str(model), registry) if is_file else None
    base, asked = _recorded(fitted_on, registry) if fitted_on else None, registry.scenarios
    if base:  # whatever is wrong with it fails here, before anything is paid for
        CorrectedMind(base, registry.ratings).predictions(study.framing)
        for scenario in asked:
            require_same_text(base.label, base.text_hashes, scenario)
    elif not given:
        if not registry.ratings.raters[FRAMINGS.index(study.framing)].any():
            raise InputError(
                f"The raters were not asked what people {study.framing} do. Set --framing."
            )
        surveyor = Surveyor(model, study.llm)
        try:
            asked = registry.scenarios_to_correct(surveyor)
        except InputError as error:
            raise InputError(f"{error} Or name answers to them with --fitted-on.") from None

    def run() -> Result:
        if given:
            return _result(given, base, registry, study.framing, manifest)
        done = run_survey(model, asked, study.llm)
        surveyed = RecordedMind(done.model, done.answers)
        return _result(surveyed, base, registry, study.framing, manifest, done.notes)

    return Plan(manifest, run)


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

    `model` may also be a file of its answers. The fit needs its answers to rated scenarios too,
    unless `fitted_on` names a bundled model or a file to take them from. The table `corrected`,
    once saved, is a mind, and `corrections` has its skill. `keys` are `llm` keys.
    """
    model = str(model) if isinstance(model, Path) else model
    sources = {"scenarios": scenarios, "ratings": ratings, "mapping": mapping, "framing": framing}
    return plan_correction(model, fitted_on, keys, **sources).run()
