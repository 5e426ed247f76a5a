"""The one shape of an estimate, and the one rule that turns it into a verdict."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Verdict = Literal["more", "fewer", "same", "unclear"]


class Estimate(NamedTuple):
    """A value with its interval, as numbers or as arrays of one shape. What is missing is NaN."""

    value: Any
    low: Any
    high: Any

    @property
    def sign(self) -> Any:
        """1 or -1 where the interval lies wholly above or below zero, and otherwise 0."""
        return np.subtract(np.greater(self.low, 0), np.less(self.high, 0), dtype=float)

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
