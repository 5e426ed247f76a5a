"""The outcomes of a plan's societies, and their comparisons with intervals."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import Floats
from ...sim.measures import RATE, SOCIETY_OUTCOMES
from ...sim.society.weights import COSTS, PARTS
from ..stats.jackknife import Estimate, Sample

FEWEST_SOCIETIES = 6
"""An outcome that is seen, or changed, in fewer has no interval, unless that is all of them."""
MINDS, POLICIES = 1, 2  # axes


class Contrast(NamedTuple):
    """Each [mind, policy, measure], against the first mind or the first policy."""

    mean: Estimate
    difference: Estimate
    ratio: Estimate
    changed: NDArray[np.intp]
    """In how many societies."""


@dataclass(frozen=True, eq=False)
class Measured:
    sample: Sample
    """[society, mind, policy, measure], missing where a mind left gaps."""
    minds: list[str]
    policies: list[str]
    measures: list[str]
    notes: list[str]

    @property
    def values(self) -> Floats:
        return self.sample.values

    def of(self, measure: str) -> Sample:
        return self.sample.map(lambda values: values[..., self.measures.index(measure)])

    def only(self, minds: list[str], policies: list[str]) -> "Measured":
        rows, columns = [*map(self.minds.index, minds)], [*map(self.policies.index, policies)]
        sample = self.sample.map(lambda values: values[:, rows][:, :, columns])
        return replace(self, sample=sample, minds=minds, policies=policies)

    def table(self) -> pd.DataFrame:
        """societies.csv: the outcomes of every trial."""
        trials = pd.MultiIndex.from_product(
            [range(len(self.values)), self.minds, self.policies],
            names=["replicate", "mind", "policy"],
        )
        rows = self.values.reshape(len(trials), -1)
        return pd.DataFrame(rows, trials, self.measures).reset_index()

    def contrast(self, axis: int) -> Contrast:
        def first(values: Floats) -> Floats:
            return values.take([0], axis)

        known = [SOCIETY_OUTCOMES.get(name) for name in self.measures]
        ends = [(own.least, own.most) if own else (-np.inf, np.inf) for own in known]
        least, most = np.transpose(ends)
        # A user's own outcome may be a benefit, and may then take the cost below 0.
        floored = COSTS if self.measures[-1] in COSTS else PARTS
        least[np.isin(self.measures, floored)] = 0
        changes = self.sample.map(lambda values: values - first(values))
        ratio = self.sample.ratio(lambda means: (means, first(means)))
        signed = (self.values < 0).any(axis=(0, 1, 2)) | (np.array(self.measures) == "harshness")
        for column in ratio:
            column[..., signed] = np.nan

        enough = min(FEWEST_SOCIETIES, len(self.values))
        seen = (self.values != [own.at_rest if own else 0 for own in known]).sum(axis=0) >= enough
        changed = (np.abs(changes.values) > 0).sum(axis=0)
        # No change at all is sure between equal worlds, and for a count of common events.
        counts = np.array([own is not None and own.unit == RATE for own in known])
        sure = ~changed.any(axis=-1, keepdims=True) | counts & seen | np.isin(self.measures, COSTS)
        clear = (changed >= enough) | (changed == 0) & sure
        return Contrast(
            self.sample.mean(least, most).only(seen | np.isin(self.measures, COSTS)),
            changes.mean(least - most, most - least).only(clear),
            ratio.only(clear & ((changed == 0) | seen & first(seen[None])[0])),
            changed,
        )


def rarity_notes(measured: Measured, contrast: Contrast) -> list[str]:
    lacking = (contrast.changed > 0) & np.isnan(contrast.difference.low)
    lacking &= ~np.isnan(contrast.difference.value)
    if not lacking.any() or len(measured.values) == 1:
        return []
    commonest = measured.measures[lacking.sum(axis=(0, 1)).argmax()]
    return [
        f"Differences without an interval, most of all in {commonest}: {lacking.sum():,}. They "
        "arose in too few societies for one that would hold its 95%. Raise replicates or steps."
    ]
