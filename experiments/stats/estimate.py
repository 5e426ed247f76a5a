"""The one shape of an estimate, the one rule for a verdict, and two ways to an interval.

`estimate` takes a bootstrap of scenarios. `jackknife` leaves out one society at a time: steps
within a society depend on each other, and with few societies a percentile bootstrap would be too
narrow. The jackknife with Student's t is not. For a mean it is the t interval itself, and it
carries over to ratios of means.

Row 0 of an array of draws is the study itself, and the other rows are resamples.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtr, stdtrit

from ...agents.recorded import Floats

Verdict = Literal["more", "fewer", "same", "unclear"]
Bound = Floats | float
# A thousand resamples say little about what lies beyond this many standard errors.
FURTHEST_PERCENTILE = 2.5


class Estimate(NamedTuple):
    """A value with its interval, as numbers or as arrays of one shape. What is missing is NaN."""

    value: Any
    low: Any
    high: Any

    @property
    def sign(self) -> Any:
        """1 or -1 where the interval lies wholly above or below zero, and otherwise 0."""
        return np.subtract(np.greater(self.low, 0), np.less(self.high, 0), dtype=float)

    def widened(self, times: Any) -> "Estimate":
        """A ratio with its interval so many times as wide on a log scale, where it has a size."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ends = np.array(self[1:], float)
            wider = self.value * (ends / self.value) ** times
        return Estimate(self.value, *np.where(np.isnan(wider) | np.equal(times, 1), ends, wider))

    def columns(self, name: str) -> dict[str, NDArray[np.float64]]:
        """The table columns `name`, `name_low` and `name_high`."""
        names = name, f"{name}_low", f"{name}_high"
        return {column: np.ravel(values) for column, values in zip(names, self, strict=True)}

    @staticmethod
    def from_columns(table: Any, name: str) -> "Estimate":
        """The inverse of `columns`, for a table or one of its rows."""
        return Estimate(table[name], table[f"{name}_low"], table[f"{name}_high"])


def verdict(ratio: Estimate, margin: float) -> Verdict:
    """How a ratio stands to 1, where a difference within `margin` of 1 does not matter.

    Every verdict but `unclear` needs the whole interval on its side, so a missing one is unclear.
    """
    if ratio.low > 1 + margin:
        return "more"
    if ratio.high < 1 - margin:
        return "fewer"
    return "same" if 1 - margin <= ratio.low <= ratio.high <= 1 + margin else "unclear"


def estimate(
    draws: Floats,
    least: Bound = -np.inf,
    most: Bound = np.inf,
    units: float = 1e9,
) -> Estimate:
    """Row 0 of `draws`, with the 95% percentile interval of the other rows, which are resamples.

    A bootstrap of few `units` is too narrow, so its percentiles are moved out as far as Student's
    t asks (Hesterberg 2015). The interval reaches `least` or `most`, the quantity's bounds, only if
    the value does.
    """
    freedom = max(units - 1, 1)
    reach = stdtrit(freedom, 0.975) * np.sqrt(1 + 1 / freedom)
    tail = ndtr(-min(reach, FURTHEST_PERCENTILE))
    value, ordered = draws[0], np.sort(draws[1:], axis=0)  # missing values sort last
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    places = np.stack([np.floor(tail * last), np.ceil((1 - tail) * last)]).astype(int)
    ends = np.take_along_axis(ordered, places, axis=0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if (stretch := reach / FURTHEST_PERCENTILE) > 1:
            sized = np.equal(least, 0) & (value > 0)
            further = value * (ends / value) ** stretch, value + (ends - value) * stretch
            ends = np.where(np.isinf(value), ends, np.where(sized, *further))
        low, high = ends
        if not np.any(((low <= least) & (value > least)) | ((high >= most) & (value < most))):
            return Estimate(value, low, high)
        error = _error(np.clip(draws, least, most))
        low, high = end_within(value, low, least, error), end_within(value, high, most, error)
        # A ratio is endless where its baseline was resampled to 0: its inverse has reached 0.
        inverse_low = end_within(1 / value, 1 / high, 0, _error(1 / draws))
        return Estimate(value, low, np.where(np.isinf(high) & (value > 0), 1 / inverse_low, high))


def _error(draws: Floats) -> Floats:
    """The root mean square distance of the finite resamples from the study's value."""
    squares = (draws[1:] - draws[0]) ** 2
    known = np.isfinite(squares)
    return np.sqrt(squares.sum(axis=0, where=known) / known.sum(axis=0))


def end_within(value: Floats, end: Floats, bound: Bound, error: Bound = 0) -> Floats:
    """`end`, unless it reaches a `bound` that `value` does not. `error` is a standard error.

    Once a sanction has been seen, the true mean is above 0, yet resamples can miss every scenario
    that had one. Such an end becomes that of a gamma distribution with the same spread, which for
    a count of rare events is the exact Poisson limit.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        room = np.subtract(value, bound)
        impossible = np.isfinite(room) & (room != 0) & (np.sign(room) * (end - bound) <= 0)
        if not impossible.any():
            return end
        error = np.fmax(error, np.abs(value - end) / 1.96)
        # At shape 1 the end keeps a fortieth of the room. By Markov's inequality an unbiased
        # estimate is forty times too large at most once in forty, whatever its distribution.
        shape = np.where(impossible, np.maximum((room / error) ** 2, 1), 1)
        return np.where(impossible, bound + room * gammaincinv(shape, 0.025) / shape, end)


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
