"""Intervals for minds whose chances come from a few samples of a model.

Resampling scenarios carries the samples' noise, but not their bias: chances estimated from k
samples are more extreme than the model's own, and cascades amplify extremes, by an amount near
c / k. So each such mind also runs on half of its samples, the two results are extrapolated to
endless samples (the jackknife), and the interval is stretched to take that in.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...agents.mind import Mind
from ...agents.recorded import RecordedMind
from ...scenarios.normreact import QUESTION
from .compare_paired_runs import Means, PairedRuns


def _halved(mind: Mind) -> tuple[Mind, float] | None:
    """The mind on half of its samples, and how far past the whole the limit lies, in such steps."""
    if hasattr(mind, "on_half_its_samples"):  # spares other studies the import of live minds
        live: Any = mind
        whole, half = 1 / live.settings.samples, 1 / np.ceil(live.settings.samples / 2)
        return (live.on_half_its_samples(), whole / (half - whole)) if half > whole else None
    if not isinstance(mind, RecordedMind):
        return None
    questions = mind.answers.groupby([*QUESTION, "wording"])
    samples = questions.size().to_numpy()
    if samples.max() < 2:
        return None
    kept = questions.cumcount() < questions["sample"].transform("size") / 2
    whole, half = np.mean(1 / samples), np.mean(1 / np.ceil(samples / 2))
    # A few repeats among single answers are no ground to extrapolate from.
    if half < 1.25 * whole:
        return None
    return RecordedMind(mind.name, mind.answers[kept]), float(whole / (half - whole))


def endless_samples(
    runs: PairedRuns,
    means: Mapping[str, Means],
    seed: int,
    measure: Callable[[PairedRuns], Mapping[str, Means]] = PairedRuns.means,
) -> dict[str, Means]:
    """The `means` that `measure` would give with endless samples, for the worlds that have some."""
    limits = {}
    for name, world in runs.worlds.items():
        halves = [_halved(mind) for mind in world.minds]
        # A half makes no call. Any other asked mind might, and with gaps there is no estimate.
        free = all(half or table for half, table in zip(halves, world.tables, strict=True))
        if not (any(halves) and free and means[name].most is None):
            continue
        minds = tuple(
            half[0] if half else mind for half, mind in zip(halves, world.minds, strict=True)
        )
        halved, count = {name: replace(world, minds=minds)}, len(runs.incidents.keys)
        fewer = measure(PairedRuns(halved, count, seed, runs.workers, runs.bootstrap.seed))[name]
        limits[name] = means[name].extrapolated(fewer, max(half[1] for half in halves if half))
    return limits


def stretch(columns: Any, limit: Any) -> None:
    """Widen the intervals of means and ratios in `columns` to take in those of `limit`."""
    for low, high in (("mean_low", "mean_high"), ("ratio_low", "ratio_high")):
        if low in columns:
            columns[low] = np.minimum(columns[low], limit[low])
            columns[high] = np.maximum(columns[high], limit[high])


def with_sample_error(
    tabulate: Callable[[Mapping[str, Means]], pd.DataFrame],
    means: Mapping[str, Means],
    limits: Mapping[str, Means],
) -> pd.DataFrame:
    """The table of `means`, its intervals reaching to those of their `endless_samples`."""
    table = tabulate(means)
    if limits:
        stretch(table, tabulate({**means, **limits}))
    return table


def sample_notes(limits: Mapping[str, Means]) -> list[str]:
    return [
        f"{name}: chances taken from a few samples are more extreme than the model's own, which "
        "inflates cascades. The intervals reach to an extrapolation to endless samples; more "
        "samples narrow them."
        for name in limits
    ]
