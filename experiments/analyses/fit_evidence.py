"""Observed data as a few means, and how far a simulation's means are from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from ...agents.recorded import Floats
from ..study.keys import Study

HELD_OUT = 1 / 3
Rows = NDArray[np.bool_]


class Feature(NamedTuple):
    """Something that each row has, such as a reach of 6 to 9, and whose mean is compared."""

    measure: str
    level: str = ""
    """Empty for one that helps the fit and means nothing to a reader."""
    fitted: bool = True
    """Otherwise it only checks the fit."""


class Expected(NamedTuple):
    means: Floats
    cascades: float
    """How many simulated cascades they rest on; infinitely many if they are exact."""


@dataclass(frozen=True, eq=False)
class Evidence:
    features: list[Feature]
    values: Floats
    """[row, feature]"""
    clusters: NDArray[np.intp]
    """Rows of one cluster, such as a sender, may resemble each other."""
    expect: Callable[[Study], Expected | None]
    """The model's means, or None if it hardly ever gives data like these."""
    unit: str
    selection: dict[str, int]
    """The least value of each measure on which the data appear to have been selected."""

    @cached_property
    def fitted(self) -> Rows:
        return np.array([feature.fitted for feature in self.features])

    @property
    def every_row(self) -> Rows:
        return np.ones(len(self.values), bool)

    def held_out(self, seed: int) -> Rows:
        """A random third of the clusters."""
        count = self.clusters.max() + 1
        return np.random.default_rng(seed).permutation(count)[self.clusters] < count * HELD_OUT

    def means(self, rows: Rows) -> Floats:
        return self.values[rows].mean(axis=0)

    def covariance(self, rows: Rows) -> Floats:
        """Of the means over these rows."""
        deviations = pd.DataFrame(self.values[rows] - self.means(rows))
        sums = deviations.groupby(self.clusters[rows]).sum().to_numpy()
        return sums.T @ sums * len(sums) / (len(sums) - 1) / rows.sum() ** 2

    def whitening(self, rows: Rows, features: Rows) -> tuple[Floats, int]:
        """What turns gaps in the means into independent standard errors, and how many there are."""
        variances, axes = np.linalg.eigh(self.covariance(rows)[np.ix_(features, features)])
        # What never varied in the data is known only to within one row.
        floor = 1 / rows.sum() ** 2
        whitening = np.zeros((len(features), len(variances)))
        whitening[features] = axes / np.sqrt(np.maximum(variances, floor))
        return whitening, max(int((variances > floor).sum()), 1)

    def misfit(self, expected: Expected, features: Rows) -> tuple[float, float]:
        """Hotelling's F for the gap in these features, about 1 if it is chance, and the chance of
        one so large. No allowance is made for fitting, so it errs toward finding no fault."""
        whitening, free = self.whitening(self.every_row, features)
        gaps = (expected.means - self.means(self.every_row)) @ whitening
        clusters = self.clusters.max() + 1
        spare = max(clusters - free, 1)
        distance = gaps @ gaps / (1 + len(self.values) / expected.cascades)
        ratio = distance * spare / (free * (clusters - 1))
        return float(ratio), float(fdtrc(free, spare, ratio))
