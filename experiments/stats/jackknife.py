"""Intervals that resample whole societies, by leaving one out at a time.

Steps within a society depend on each other, so only whole societies are independent. There are
seldom many, and a percentile bootstrap would then be too narrow. The jackknife with Student's t is
not: for a mean it is the t interval itself, and it carries over to ratios of means.

As in `resampling`, row 0 of an array of draws is the study itself and the other rows are resamples.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ...agents.recorded import Floats
from .estimate import Bound, Estimate, end_within


def resampled_means(values: Floats) -> Floats:
    """The mean over the first axis, the societies, and then that mean without each in turn."""
    societies, total = len(values), values.sum(axis=0, keepdims=True)
    if societies == 1:
        return total
    return np.concatenate([total / societies, (total - values) / (societies - 1)])


def _margin(draws: Floats, level: float = 0.95) -> Bound:
    if not (societies := len(draws) - 1):
        return np.nan
    with np.errstate(invalid="ignore"):
        error = (draws[1:] - draws[0]).std(axis=0) * np.sqrt(societies - 1)
    return stdtrit(societies - 1, (1 + level) / 2) * error


def jackknife(
    draws: Floats,
    least: Bound = -np.inf,
    most: Bound = np.inf,
    further: Bound = 0,
    level: float = 0.95,
) -> Estimate:
    """A statistic with its interval, given its value on each row of `resampled_means`.

    The interval reaches `least` or `most`, the statistic's bounds, only if the value does.
    `further` is the margin of another, independent error.
    """
    value, margin = draws[0], np.hypot(_margin(draws, level), further)
    low, high = end_within(value, value - margin, least), end_within(value, value + margin, most)
    return Estimate(value, low, high)


def estimate_mean(
    values: Floats, least: Bound = -np.inf, most: Bound = np.inf, level: float = 0.95
) -> Estimate:
    return jackknife(resampled_means(values), least, most, level=level)


def _log_changes(top: Floats, bottom: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = top / bottom
        return np.log(ratios / ratios[0])


def estimate_ratio(
    top: Floats, bottom: Floats, most: Bound = np.inf, further: Bound = 0
) -> Estimate:
    """The ratio of two non-negative statistics, with an interval taken on its logarithm.

    There is no interval if either is zero on leaving some society out.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        _, low, high = jackknife(_log_changes(top, bottom), further=further)
        value = top[0] / bottom[0]
        return Estimate(value, value * np.exp(low), end_within(value, value * np.exp(high), most))


class Sample(NamedTuple):
    """Societies on the whole survey, which differ by chance, and on its random `groups`, which
    differ by chance, scenarios and raters. An interval is as wide as the wider of the two asks."""

    values: Floats
    groups: Floats | None = None

    def map(self, change: Callable[[Floats], Floats]) -> "Sample":
        return Sample(change(self.values), None if self.groups is None else change(self.groups))

    def _raters_margin(self, statistic: Callable[[Floats], Floats]) -> Bound:
        if self.groups is None:
            return 0
        chance, whole = (_margin(statistic(resampled_means(v))) for v in (self.values, self.groups))
        return np.sqrt(np.maximum(whole**2 - chance**2, 0))

    def mean(
        self, least: Bound = -np.inf, most: Bound = np.inf, societies: Any = slice(None)
    ) -> Estimate:
        draws = resampled_means(self.values[societies])
        return jackknife(draws, least, most, self._raters_margin(lambda means: means))

    def statistic(self, of_means: Callable[[Floats], Floats]) -> Estimate:
        draws = of_means(resampled_means(self.values))
        return jackknife(draws, further=self._raters_margin(of_means))

    def ratio(
        self, sides: Callable[[Floats], tuple[Floats, Floats]], most: Bound = np.inf
    ) -> Estimate:
        """`sides` gives the top and the bottom from rows of means."""
        further = self._raters_margin(lambda means: _log_changes(*sides(means)))
        return estimate_ratio(*sides(resampled_means(self.values)), most, further)
