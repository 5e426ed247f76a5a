"""`fit`: the values under which the baseline's society looks like observed data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ..results.result import Result
from ..stats.resampling import one_thread
from ..study.file import study_toml
from ..study.key_kinds import key_value, key_words
from ..study.minds import StudySource
from ..study.setting import Parameter
from .fit_cascades import cascade_evidence
from .fit_evidence import Evidence, Expected, Rows
from .fit_observed import Tellings
from .fit_plan import FitPlan, read_fit
from .fit_search import Search
from .fit_simulation import Simulator, baseline_alone
from .fit_telling import telling_evidence

UNLIKELY = 0.001
"""No value fits if chance would leave so large a gap less often than this."""
LOOSE = 0.6
"""The data do not pin a key down if its interval covers this part of its range."""


def fit(
    observed: str | Path | pd.DataFrame,
    study: StudySource = None,
    *,
    vary: Mapping[str, Any] | None = None,
    match: str | Sequence[str] = (),
    workers: int | None = None,
    report: bool = True,
    **keys: Any,
) -> Result:
    """Find the values under which the baseline's society looks like `observed`.

    `vary` gives each key to fit a range, as in `{"gossip.strong": "0..1"}` or `(0, 1)`. `match`
    limits the fit to some of reach, depth, sanctions and hops; the others are then only checked.
    `study` and `keys` are as for `compare`. `result.fit` has the values with their 95% intervals,
    and saving the result writes study.toml. `report` changes nothing.
    """
    return run_fit(read_fit(observed, study, vary or {}, match, keys), workers)


def _evidence(plan: FitPlan, workers: int | None) -> Evidence:
    if isinstance(plan.observed, Tellings):
        return telling_evidence(plan.observed)
    evidence = cascade_evidence(plan.observed, Simulator(plan.request, workers))
    chosen = [
        f._replace(fitted=f.measure in plan.match or not plan.match) for f in evidence.features
    ]
    return replace(evidence, features=chosen)


def run_fit(plan: FitPlan, workers: int | None) -> Result:
    study, axes = plan.request.study, plan.axes
    evidence = _evidence(plan, workers)
    before, held_out = evidence.expect(study), evidence.held_out(study.seed)

    def simulate(values: tuple[Any, ...]) -> Expected | None:
        try:
            return evidence.expect(plan.study(values))
        except InputError:  # each value is valid, but no network has them together
            return None

    with one_thread():
        start = np.array([_place(axis, key_value(study, axis.key)) for axis in axes])
        search = Search(axes, evidence, simulate, start, study.seed)
        best = search.best(evidence.every_row)
        values, blind = (_rounded(search.values(point)) for point in (best, search.best(~held_out)))
        fitted = simulate(values)
        misfit, chance = evidence.misfit(fitted, evidence.fitted) if fitted else (1.0, 0.0)
        fits = chance >= UNLIKELY
        low, high = search.interval(best, 1 if fits else max(misfit, 1))
    table = pd.DataFrame(
        {
            "key": [axis.key for axis in axes],
            "value": values,
            "value_low": _rounded(search.values(low)),
            "value_high": _rounded(search.values(high)),
            "range_low": [axis.low for axis in axes],
            "range_high": [axis.high for axis in axes],
            "value_without_held_out": blind,
        }
    )
    table["verdict"] = [_verdict(row, fits) for row in table.itertuples()]
    checked = fitted and evidence.misfit(fitted, evidence.fitted | True)[1] >= UNLIKELY
    facts = {
        "baseline": baseline_alone(plan.request).study.baseline,
        "unit": evidence.unit,
        "rows": len(held_out),
        "held_out": int(held_out.sum()),
        "selection": evidence.selection,
        "fits": bool(fits),
        "fits_the_rest": bool(checked),
        "not_fitted_to": [*dict.fromkeys(f.measure for f in evidence.features if not f.fitted)],
        "misfit": misfit,
        "chance": chance,
        "tried": len(search.tried),
        "words": {axis.key: key_words(axis.key) for axis in axes},
    }
    tables = {
        "fit.csv": table,
        "held_out.csv": match_table(evidence, held_out, simulated=simulate(blind), before=before),
    }
    texts = {"study.toml": _heading(table, fits) + study_toml(plan.study(values))}
    return Result(plan.manifest | {"texts": texts}, tables, plan.observed.notes, facts)


def _place(axis: Parameter, value: float | None) -> float:
    low, high = axis.low, axis.high
    return 1 if value is None else min(max((value - low) / (high - low), 0), 1)


def _rounded(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(v if isinstance(v, int) else float(f"{round(v, 6):.4g}") for v in values)


def _verdict(row: Any, fits: bool) -> str:
    span = row.range_high - row.range_low
    if row.value_high - row.value_low >= LOOSE * span:
        return "not pinned down"
    room = min(row.value_low - row.range_low, row.range_high - row.value_high)
    if room <= 1e-3 * span:
        return "at the end of its range"
    return "pinned down" if fits else "nearest, but no fit"


def match_table(evidence: Evidence, rows: Rows, **expected: Expected | None) -> pd.DataFrame:
    """The observed means of these rows, with their 95% intervals, beside simulated ones."""
    means, margin = evidence.means(rows), 1.96 * np.sqrt(np.diag(evidence.covariance(rows)))
    table = pd.DataFrame(evidence.features).drop(columns="fitted")
    most = np.where(table["measure"] == "hearers by tie", np.inf, 1)
    ends = {"observed": means, "observed_low": means - margin, "observed_high": means + margin}
    table = table.assign(**{name: values.clip(0, most) for name, values in ends.items()})
    table = table.assign(**{name: own.means if own else np.nan for name, own in expected.items()})
    return table[table["level"] != ""].reset_index(drop=True)


def _heading(table: pd.DataFrame, fits: bool) -> str:
    lines = ["Fitted by `normcascade fit`, with 95% intervals:"]
    lines += [
        f"{row.key}: {row.value_low:g} to {row.value_high:g}, {row.verdict}"
        for row in table.itertuples()
    ]
    lines += [] if fits else ["No value fits the data. These come nearest."]
    return "".join(f"# {line}\n" for line in lines)
