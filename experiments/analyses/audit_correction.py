"""The corrected minds: their chances, and how much of the gap to people they close."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ...agents.answer_arrays import Floats, quotient
from ...agents.corrected import CorrectedMind
from ...agents.human import CONTROLS, HUMAN, HumanMind
from ...agents.mind import Mind, ReactionTable
from ...agents.mind_names import CORRECTED
from ...agents.rate_model import LEAST_SCENARIOS
from ...agents.recorded import RecordedMind
from ...scenarios.answers import as_answers
from ...scenarios.errors import InputError
from ...scenarios.scenario import Scenario
from ...scenarios.vocabulary import ACTIONS, FRAMINGS, GENDERS, SANCTION_CODES, TIES, Framing
from ..survey.correcting import CHANCE_LABELS, chance_table
from .audit_claims import FEWER, MORE
from .audit_stand_in import StandIn
from .audit_trial import Trial

ROWS_PER_ANSWER = 10
CHANCE_COLUMNS = [*CHANCE_LABELS, "chance"]
COLUMNS = [
    *("mind", "setting", "uncorrected", "ratio", "ratio_low", "ratio_high", "gap_closed"),
    *("brier_uncorrected", "brier_corrected", "brier_flat"),
]


def mind_chances(trials: Collection[Trial], mind: Mind) -> Floats:
    """[scenario, gender, tie, action]. For a mind that is asked, NaN where it never was."""
    first = next(iter(trials))
    if table := mind.table(first.minds.scenarios, first.study.framing):
        return table.chances
    stand_in = StandIn(mind, [trial.runs for trial in trials])
    return np.where(stand_in.met[:, None, None, None], stand_in.chances, np.nan)


class _Corrected(CorrectedMind):
    """Makes its table once, for it meets the same scenarios in every setting."""

    _table: ReactionTable | None = None

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        if self._table is None:
            self._table = super().table(scenarios, framing)
        return self._table


def correction_tables(
    trials: Mapping[str, Trial], chances: Mapping[str, Floats], notes: list[str]
) -> dict[str, pd.DataFrame]:
    """chances.csv, and corrections.csv if the baseline is human. Adds to `notes`."""
    first = next(iter(trials.values()))
    minds, framing = first.minds, first.study.framing
    corrected: dict[str, Mind] = {}
    if isinstance(minds.baseline, CorrectedMind):  # as on scenarios that nobody rated
        corrected[first.baseline] = minds.baseline
    for name, own in chances.items():
        mind = minds.minds[name]
        if isinstance(mind, CorrectedMind):
            corrected[name] = mind
        elif name not in (HUMAN, *CONTROLS) and CORRECTED + name != first.baseline:
            try:
                recorded = _recorded(mind, own, minds.scenarios, framing)
                correction = _Corrected(recorded, minds.registry.ratings)
                correction.predictions(framing)
                corrected[name] = correction
            except InputError as error:
                notes.append(str(error))
    distinct = {mind.label: mind for mind in corrected.values()}.values()
    with ThreadPoolExecutor(first.workers) as pool:  # SciPy's quantiles take the time, unlocked
        frames = list(pool.map(lambda mind: chance_table(mind, minds.scenarios, framing), distinct))
    new = {name: mind for name, mind in corrected.items() if isinstance(mind, _Corrected)}
    is_human = isinstance(minds.baseline, HumanMind)
    return {
        "chances.csv": pd.concat(
            frames or [pd.DataFrame(columns=CHANCE_COLUMNS)], ignore_index=True
        ),
        "corrections.csv": _gaps_closed(trials, new if is_human else {}, chances),
    }


def _recorded(
    mind: Mind, chances: Floats, scenarios: Sequence[Scenario], framing: Framing
) -> RecordedMind:
    """The mind's survey answers, or else answers in the proportions of its chances."""
    if isinstance(mind, RecordedMind):
        return mind
    met = ~np.isnan(chances.sum(axis=(1, 2, 3)))
    if met.sum() < LEAST_SCENARIOS:
        raise InputError(
            f"Cannot correct {mind.label!r}: it answered {met.sum()} scenarios, and a correction "
            f"needs {LEAST_SCENARIOS}. Raise `incidents`."
        )
    summed = np.where(met[:, None, None, None], chances, chances[met].mean(axis=0)).cumsum(axis=-1)
    quantiles = (np.arange(ROWS_PER_ANSWER) + 0.5) / ROWS_PER_ANSWER
    codes = (summed[:, :, None] < quantiles[:, None, None]).sum(axis=-1).reshape(-1, len(TIES))
    rows = pd.DataFrame(
        [(*s.key, g.value) for s, g, _ in product(scenarios, GENDERS, quantiles)],
        columns=["scenario_set", "scenario", "violator_gender"],
    )
    rows[[f"{tie}_{framing}" for tie in TIES]] = np.array(ACTIONS)[codes]
    return RecordedMind(mind.label, as_answers(rows))


def _gaps_closed(
    trials: Mapping[str, Trial], corrected: Mapping[str, _Corrected], chances: Mapping[str, Floats]
) -> pd.DataFrame:
    rows, first = [], next(iter(trials.values()))
    briers = {name: _briers(first, mind, chances[name]) for name, mind in corrected.items()}
    for setting, trial in trials.items() if corrected else ():
        minds = {trial.baseline: trial.minds.baseline, **corrected}
        worlds = replace(trial.minds, minds=minds, listed={}).worlds(trial.study, trial.network)
        readings = trial.new_gauge().read(trial.run(worlds))
        for name in corrected:
            before, after = trial.own[name, "sanctions"], readings[name, "sanctions"]
            has_gap = before.shows(MORE) or before.shows(FEWER)
            closed = 1 - abs(after.ratio - 1) / abs(before.ratio - 1) if has_gap else np.nan
            ratios = before.ratio, after.ratio, after.ratio_low, after.ratio_high
            rows.append((name, setting, *ratios, closed, *briers[name]))
    return pd.DataFrame(rows, columns=COLUMNS)


def _briers(trial: Trial, mind: _Corrected, chances: Floats) -> list[float]:
    """How badly the mind, its correction and one rate for all scenarios foretell single raters."""
    scenarios, framing, ratings = trial.minds.scenarios, trial.study.framing, mind.ratings
    rated = FRAMINGS.index(framing), HumanMind(ratings).rows(scenarios)
    raters, sanctions = ratings.raters[rated], ratings.sanctions[rated]
    said, predicted = (
        own[..., SANCTION_CODES].sum(axis=-1).mean(axis=1)
        for own in (chances, mind.table(scenarios, framing).chances)
    )
    met = ~np.isnan(said)
    flat = quotient(sanctions.sum(axis=0), raters.sum(axis=0))
    errors = (
        sanctions * (1 - rates) ** 2 + (raters - sanctions) * rates**2
        for rates in (said, predicted, flat)
    )
    return [float(error[met].sum() / raters[met].sum()) for error in errors]
