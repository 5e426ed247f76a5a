"""Intervals over replicate networks that share one bootstrap of scenarios and raters.

The sampling error of scenarios and raters is the same in every replicate, so resample by resample
the replicates are averaged, and it does not shrink. The uncertainty of the average over networks
is then added as a draw from Student's t, which stays wide enough for three or four networks where
resampling them would not. The luck of the incidents is in both parts, which errs on the wide side.
"""

from functools import lru_cache

import numpy as np

from ...agents.answer_arrays import Floats
from ..stats.resampling import RESAMPLES, one_thread

LARGEST_SHIFT = 30  # on the log scale; with two networks, t has tails that would overflow


@lru_cache(maxsize=4)
def _student_weights(replicates: int, seed: int) -> Floats:
    """[resample, replicate]: turns deviations from a mean into t times its standard error."""
    rng = np.random.default_rng([seed, replicates, 2])
    spread = np.sqrt(replicates * rng.chisquare(replicates - 1, (RESAMPLES, 1)))
    return np.vstack([np.zeros(replicates), rng.standard_normal((RESAMPLES, replicates)) / spread])


class ReplicatePool:
    """Gathers resampled means, [resample, column], one replicate at a time.

    Pools with the same `seed` shift together, so ratios between them stay paired by network.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._total: Floats = np.zeros(())
        self._values: list[Floats] = []

    def add(self, draws: Floats) -> None:
        self._total = self._total + draws
        self._values.append(draws[0].copy())

    def draws(self) -> Floats:
        """[resample, column], where row 0 is the mean over replicates."""
        values = np.array(self._values)
        means = self._total / len(values)
        if len(values) == 1:
            return means
        deviations = np.divide(values, means[0], out=np.ones_like(values), where=means[0] > 0) - 1
        with one_thread():
            shifts = _student_weights(len(values), self._seed) @ deviations
        return means * np.exp(shifts.clip(-LARGEST_SHIFT, LARGEST_SHIFT))
