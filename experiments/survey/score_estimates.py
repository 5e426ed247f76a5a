"""A bootstrap of whole scenarios, and tidy tables of what it estimates.

A scenario's gender variants, samples and raters are not independent, so they are resampled
together. An *estimate* is an array whose first axis holds the value on the real data, then its
value in each resample. All minds share the resamples, so differences between them are paired.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...agents.answer_arrays import Floats, quotient
from ..stats.resampling import estimate, scenario_weights

# With fewer scenarios a percentile interval is far too narrow, so none is given.
LEAST_FOR_INTERVALS = 10

SHARES = ("share", "rate", "precision", "recall", "f1", "corrected", "uncorrected", "flat")
BOUNDS = dict.fromkeys(SHARES, (0, 1)) | {"entropy": (0, np.inf), "spearman": (-1, 1)}

Estimate = Floats


class ScoreBootstrap:
    """How often each resample draws each scenario."""

    def __init__(self, scenarios: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        weights = scenario_weights(scenarios, seed)
        self.weights = weights if scenarios >= LEAST_FOR_INTERVALS else weights[:1]

    def total(self, values: Floats) -> Estimate:
        """The sum over scenarios of `values`, [scenario, ...], gaps left out."""
        return np.tensordot(self.weights, np.nan_to_num(values), 1)

    def mean(self, values: Floats) -> Estimate:
        """The mean over scenarios of `values`, [scenario, ...], gaps left out."""
        return quotient(self.total(values), self.total(np.isfinite(values).astype(float)))

    def shares(self, counts: Floats) -> Estimate:
        """Shares along the last axis of counts that are known only as totals over scenarios."""
        answers = counts.sum(axis=-1, keepdims=True)
        shares = quotient(counts, answers)
        drawn = self._rng.multinomial(
            answers[..., 0].round().astype(int),
            np.nan_to_num(shares),
            (len(self.weights) - 1, *counts.shape[:-1]),
        )
        return np.concatenate([shares[None], quotient(drawn, answers)])


def tidy(
    axes: Mapping[str, Sequence[str]],
    estimates: Mapping[str, Estimate],
    plain: Mapping[str, Floats] | None = None,
) -> pd.DataFrame:
    """One row for each combination of `axes` that has an estimate, with 95% intervals.

    The `plain` values have no first axis of resamples, and get no interval.
    """
    labels = [[str(label) for label in axis] for axis in axes.values()]
    table = pd.DataFrame(index=pd.MultiIndex.from_product(labels, names=list(axes)))
    for name, values in estimates.items():
        draws = values.reshape(len(values), len(table))
        bounds = BOUNDS.get(name.rpartition("_")[2], ()) if name != "excess_rate" else ()
        found = estimate(draws, *bounds) if len(draws) > 1 else (draws[0], np.nan, np.nan)
        table[name], table[f"{name}_low"], table[f"{name}_high"] = found
    for name, values in (plain or {}).items():
        table[name] = values.ravel()
    return table.dropna(how="all", subset=list(estimates)).reset_index()


def beside_human(name: str, value: Estimate, human: Estimate) -> dict[str, Estimate]:
    """A mind's estimate, the human one and the difference, where both exist."""
    difference = value - human
    gaps = 0 * difference
    return {name: value + gaps, f"human_{name}": human + gaps, "difference": difference}


def by_mind(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack one table for each mind."""
    return pd.concat(tables, names=["mind"]).reset_index(level="mind").reset_index(drop=True)
