"""One point of a `compare` sweep: every mind on several networks, paired within each."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...agents.answer_arrays import Floats
from ...sim.engine.run import OUTCOMES
from ...sim.measures import SIZES
from ..stats.estimate import Bound
from ..study.keys import Study
from ..study.minds import StudyMinds
from .compare_paired_runs import SANCTIONS, Means, PairedRuns, interval_columns
from .compare_sample_error import endless_samples, stretch
from .policies_plan import Policies
from .policies_trials import NetworkOf, replicate_seed
from .sweep_replicates import ReplicatePool
from .sweep_tipping import least_runaway, reproduction_tables
from .sweep_verdicts import ratio_verdicts

REACH, RUNAWAY = SIZES.index("reach"), len(OUTCOMES)


def compare_point(
    study: Study, study_minds: StudyMinds, policies: Policies, network_of: NetworkOf, threads: int
) -> dict[str, Any]:
    observed, endless = _Pools(study.seed), _Pools(study.seed)
    learners: dict[str, Any] = defaultdict(int)
    for replicate in range(study.replicates or 1):
        seed = replicate_seed(study.seed, replicate)
        network = network_of(seed)
        worlds = study_minds.worlds(study, network, seed)
        runs = PairedRuns(worlds, study.incidents, seed, threads, resample_seed=study.seed)
        measure = partial(_means, least_runaway(study.tipping.people, network.people))
        observed.add(means := measure(runs))
        endless.add(endless_samples(runs, means, seed, measure))
        for name, outcomes in runs.outcomes.items():
            learners[name] += outcomes.tallies.learners
    means = observed.means()
    columns = _columns(means)
    if limits := endless.means():
        stretch(columns, _columns(means | limits))
    whole = {name: counts * (means[name].most is None) for name, counts in learners.items()}
    scenarios = [scenario.id for scenario in study_minds.scenarios]
    return _tables(means, columns, study.tipping.incidents) | reproduction_tables(whole, scenarios)


class _Pools:
    """Each world's means over replicates. One that had gaps in any replicate has only bounds."""

    def __init__(self, seed: int) -> None:
        self._pools: dict[str, tuple[ReplicatePool, ReplicatePool]] = defaultdict(
            lambda: (ReplicatePool(seed), ReplicatePool(seed))
        )
        self._gapped: set[str] = set()
        self._ceiling: Bound = 0

    def add(self, means: Mapping[str, Means]) -> None:
        for name, own in means.items():
            least, most = self._pools[name]
            self._ceiling = np.maximum(self._ceiling, own.ceiling)
            least.add(own.least)
            most.add(own.least if own.most is None else own.most)
            if own.most is not None:
                self._gapped.add(name)

    def means(self) -> dict[str, Means]:
        return {
            name: Means(
                least.draws(), most.draws() if name in self._gapped else None, self._ceiling
            )
            for name, (least, most) in self._pools.items()
        }


def _means(runaway_from: int, runs: PairedRuns) -> dict[str, Means]:
    """Means by OUTCOMES, and then the share of incidents that ran away."""

    def extended(name: str, means: Floats, reach: NDArray[np.int32]) -> Floats:
        ran_away = reach[:, None] >= runaway_from
        shares = runs.resampled_means(name, ran_away.astype(float)) if ran_away.any() else 0
        return np.hstack([means, np.broadcast_to(shares, (len(means), 1))])

    means = {}
    for name, own in runs.means().items():
        outcomes, most = runs.outcomes[name], None
        reach = outcomes.tallies.sizes[:, REACH]
        if own.most is not None and outcomes.gap_margins is not None:
            most = extended(name, own.most, reach + outcomes.gap_margins[:, REACH])
        means[name] = Means(extended(name, own.least, reach), most, np.append(own.ceiling, 1))
    return means


def _columns(means: Mapping[str, Means]) -> dict[str, Floats]:
    """Those of summary.csv, each [mind, outcome]."""
    baseline = next(iter(means.values()))
    by_mind = [interval_columns(own, baseline) for own in means.values()]
    return {name: np.array([own[name] for own in by_mind]) for name in by_mind[0]}


def _tables(
    means: Mapping[str, Means], columns: Mapping[str, Floats], threshold: float
) -> dict[str, Any]:
    summary = {"mind": np.repeat(list(means), RUNAWAY), "outcome": OUTCOMES * len(means)}
    summary |= {name: values[:, :RUNAWAY].ravel() for name, values in columns.items()}
    verdicts = ratio_verdicts(
        list(means), {name: values[:, SANCTIONS] for name, values in columns.items()}
    )
    for end in ("", "_low", "_high"):
        verdicts[f"runaway{end}"] = columns[f"mean{end}"][:, RUNAWAY]
    verdicts["runaway_limit"] = np.full(len(means), threshold)
    verdicts["gaps"] = [own.most is not None for own in means.values()]
    return {"sweep": summary, "verdicts": verdicts}
