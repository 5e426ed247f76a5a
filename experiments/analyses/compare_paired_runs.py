"""Put several worlds through the same incidents, and resample their mean outcomes."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...agents.recorded import Floats, quotient
from ...scenarios.progress import progress
from ...sim.engine.incidents import draw_incidents
from ...sim.engine.run import OUTCOMES, Outcomes, run_incidents
from ...sim.engine.world import World
from ..stats.estimate import Bound
from ..stats.resampling import Bootstrap, estimate, one_thread

SANCTIONS, FIRST_HAND = OUTCOMES.index("sanctions"), OUTCOMES.index("first_hand_sanctions")


@dataclass(frozen=True, eq=False)
class Means:
    """[resample, column]: a world's mean outcomes; row 0 is the study's own."""

    least: Floats
    most: Floats | None = None
    """If answers were missing, the truth lies between `least` and this."""
    ceiling: Bound = np.inf
    """[column]: what no incident can exceed, such as 1 for a share."""

    def extrapolated(self, earlier: "Means", steps: float) -> "Means":
        """The means that lie `steps` further along the way from `earlier` to these.

        The way is straight, unless that would use up the room to 0 or to the ceiling. Then each
        step takes the same part of the room that is left.
        """
        now, before = self.least, earlier.least
        straight = means = now + steps * (now - before)
        for bound, side in ((0, 1), (self.ceiling, -1)):
            with np.errstate(divide="ignore", invalid="ignore"):
                room, room_before = side * (now - bound), side * (before - bound)
                spent = (side * (straight[0] - bound) <= 0) & (room[0] > 0)
                curved = room * np.clip(room / room_before, 0, 1) ** steps
                means = np.where(spent, bound + side * np.where(room > 0, curved, room), means)
        return replace(self, least=np.maximum(means, 0))


def interval_columns(means: Means, baseline: Means) -> dict[str, Floats]:
    """Means and their ratios to the baseline. With gaps there is no estimate, only the bounds."""
    most, baseline_most = (m.least if m.most is None else m.most for m in (means, baseline))
    mean, mean_low, mean_high = estimate(means.least, 0, means.ceiling)
    value, low, high = estimate(quotient(means.least, baseline_most), 0)
    if means.most is not None:
        mean = np.full_like(mean, np.nan)
        mean_high = np.minimum(estimate(most, 0, means.ceiling)[2], means.ceiling)
    if means.most is not None or baseline.most is not None:
        value, high = np.full_like(value, np.nan), estimate(quotient(most, baseline.least), 0)[2]
        if means is baseline:
            value = low = high = np.ones_like(value)
    return {
        "mean": mean,
        "ratio": value,
        "ratio_low": low,
        "ratio_high": high,
        "mean_low": mean_low,
        "mean_high": mean_high,
    }


def summary_table(means: Mapping[str, Means]) -> pd.DataFrame:
    """summary.csv, from means by OUTCOMES with the baseline first."""
    baseline = next(iter(means.values()))
    columns = [interval_columns(own, baseline) for own in means.values()]
    names = {"mind": np.repeat(list(means), len(OUTCOMES)), "outcome": OUTCOMES * len(means)}
    return pd.DataFrame(names | {key: np.hstack([c[key] for c in columns]) for key in columns[0]})


def _ceilings(world: World) -> Floats:
    """By OUTCOMES: nobody acts or learns twice, and only witnesses act at first hand."""
    ceilings = np.full(len(OUTCOMES), world.network.people - 1.0)
    ceilings[FIRST_HAND] = min(ceilings[FIRST_HAND], world.witnesses.most)
    return ceilings


class PairedRuns:
    """The outcomes of worlds, the baseline's first, that met the same incidents and luck."""

    def __init__(
        self,
        worlds: Mapping[str, World],
        incidents: int,
        seed: int,
        workers: int | None,
        resample_seed: int | None = None,
    ) -> None:
        """Runs with one `resample_seed` (by default `seed`) share their resamples."""
        self.worlds, self.workers = dict(worlds), workers
        first = next(iter(worlds.values()))
        self.incidents = draw_incidents(seed, incidents, len(first.scenarios), first.network.people)
        self.bootstrap = Bootstrap(
            first, self.incidents, seed if resample_seed is None else resample_seed
        )
        self.outcomes = self.run(self.worlds, "Running cascades")

    def run(self, worlds: Mapping[str, World], label: str) -> dict[str, Outcomes]:
        """Put further worlds through these incidents."""
        outcomes = {}
        with progress(label, len(worlds) * len(self.incidents.keys)) as advance:
            for name, world in worlds.items():
                for mind in world.minds:
                    mind.reset()
                _ = world.tables  # these stay with the world; their packed form goes with its copy
                outcomes[name] = run_incidents(
                    copy(world), self.incidents, workers=self.workers, advance=advance
                )
        return outcomes

    def resampled_means(self, name: str, values: Floats, counted: Floats | None = None) -> Floats:
        """[resample, column]: the means of a world's per-incident `values`.

        `counted`, of the same shape, is 1 for the incidents that a column's mean is over.
        """
        minds, actions = self.worlds[name].minds, self.outcomes[name].tallies.actions
        with one_thread():
            totals = self.bootstrap.totals_with_rater_error(values, minds, actions)
            sizes = self.bootstrap.totals(np.ones((len(values), 1)) if counted is None else counted)
        return quotient(np.where(sizes > 0, totals, 0), sizes)

    def means(self) -> dict[str, Means]:
        """Each world's means by OUTCOMES."""
        means = {}
        for name, outcomes in self.outcomes.items():
            counts, most = outcomes.counts().astype(float), None
            if outcomes.gap_margins is not None:
                most = self.resampled_means(name, outcomes.counts(most=True).astype(float))
            means[name] = Means(
                self.resampled_means(name, counts), most, _ceilings(self.worlds[name])
            )
        return means

    def complete(self) -> list[str]:
        """The worlds in which, as in the baseline's, no answer was missing."""
        whole = [name for name, outcomes in self.outcomes.items() if outcomes.gap_margins is None]
        return whole if next(iter(self.outcomes)) in whole else []
