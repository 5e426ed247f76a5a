"""Follow a plan's societies on all cores, and gather their outcomes in a fixed order."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ...scenarios.errors import listing
from ...scenarios.progress import progress
from ...sim.engine.run import available_cores
from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.society.events import EventFile, Sink
from ...sim.society.history import History
from ...sim.society.simulation import Simulation, run_society
from ..stats.jackknife import Sample
from .policies_cost import measure
from .policies_groups import group_plans
from .policies_measured import Measured
from .policies_plan import Plan

# Enough to keep every core busy behind a slow trial, and few enough to hold their histories.
TRIALS_AHEAD_PER_WORKER = 2

NetworkOf = Callable[[int], Network]
Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Trial:
    """One society under one mind and one policy."""

    plan: Plan
    replicate: int
    mind: str
    policy: str
    world: World
    group: int | None = None
    """Which group of the scenarios it meets, if it is run for the raters' error."""

    def start(self, events: Sink | None = None) -> Simulation:
        return self.plan.start(self.world, self.policy, self.replicate, events)


Observer = Callable[[Trial, History], None]


def follow(
    plan: Plan,
    network_of: NetworkOf,
    workers: int | None,
    observe: Observer = lambda trial, history: None,
    events: EventFile | None = None,
) -> Measured:
    """Run every trial. `observe` sees each in turn, in the calling thread."""
    groups, steps = group_plans(plan), plan.study.steps
    minds = len(plan.study_minds.minds) + bool(plan.study_minds.listed)
    values = np.empty((2, plan.replicates, minds, len(plan.policies), len(plan.measures)))
    labels, policies, notes, with_gaps, asked = {}, list(plan.policies), {}, {}, {}
    runs = plan.replicates * minds * len(policies) * (1 + bool(groups))
    with progress("Following societies", runs * steps) as advance:

        def run(trial: Trial) -> History:
            log = events if trial.group is None else None
            sink = log and log.writer(mind=trial.mind, replicate=trial.replicate)
            return run_society(trial.start(sink), advance)

        # The event log has one order, so its trials take turns.
        trials = _trials(plan, groups, network_of)
        for trial, history in in_order(run, trials, 1 if events else workers):
            observe(trial, history)
            place = labels.setdefault(trial.mind, len(labels)), policies.index(trial.policy)
            # A mind that is asked meets no group, so its own values stand in those places too.
            kinds = slice(trial.group is not None, None)
            values[kinds, trial.replicate, *place] = measure(plan, trial.policy, history)
            if trial.group is not None:
                continue
            if groups and trial.world.must_ask:
                asked[trial.mind] = None
                advance(steps)
            if history.gaps:
                with_gaps[trial.mind] = with_gaps.get(trial.mind, 0) + history.gaps
            else:
                notes |= dict.fromkeys(history.notes)
    cautions = [
        f"{mind}: reactions or verdicts without an answer: {gaps:,}. What they would have set off "
        "is unknown, so the runs that had any give no outcome and no effect, and their timelines "
        "show only what followed from the answers that came."
        for mind, gaps in with_gaps.items()
    ]
    if asked or (plan.replicates > 1 and not groups):
        whose = f" within the societies of {listing(list(asked))}" if asked else ""
        cautions.append(
            f"Intervals{whose} carry luck alone. "
            "The raters' error takes further runs on parts of the scenarios, which are not "
            "made with one scenario, or with a mind or judge that must be asked."
        )
    sample = Sample(values[0], by_group(values[1], len(groups)))
    return Measured(
        sample, list(labels), policies, plan.measures, cautions + _merged(notes, labels)
    )


def group_of(replicate: int, replicates: int, groups: int) -> int:
    return replicate * groups // replicates


def by_group(values: np.ndarray, groups: int) -> np.ndarray | None:
    """The mean of each group's societies."""
    own = np.array([group_of(replicate, len(values), groups) for replicate in range(len(values))])
    return np.array([values[own == g].mean(axis=0) for g in range(groups)]) if groups else None


def _merged(notes: Iterable[str], minds: Iterable[str]) -> list[str]:
    """Notes that differ only in the mind that they begin with, as one."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for note in notes:
        mind = max((mind for mind in minds if note.startswith(f"{mind} ")), key=len, default="")
        subjects[note.removeprefix(mind)].append(mind)
    return [
        ("Each of " if len(named) > 1 else "") + listing(named) + rest
        for rest, named in subjects.items()
    ]


def replicate_seed(seed: int, replicate: int) -> int:
    """The seed of a society's network. The first society lives on the network of `compare`."""
    return int(np.random.default_rng([seed, 2, replicate]).integers(2**63)) if replicate else seed


def _trials(plan: Plan, groups: list[Plan], network_of: NetworkOf) -> Iterator[Trial]:
    for replicate in range(plan.replicates):
        seed = replicate_seed(plan.study.seed, replicate)
        network, plans = network_of(seed), dict[int | None, Plan]({None: plan})
        if groups:
            place = group_of(replicate, plan.replicates, len(groups))
            plans[place] = groups[place]
        for group, own in plans.items():
            for mind, world in own.study_minds.worlds(plan.study, network, seed).items():
                if group is None or not world.must_ask:
                    yield from (Trial(own, replicate, mind, p, world, group) for p in plan.policies)


def in_order(
    run: Callable[[Trial], Found], trials: Iterable[Trial], workers: int | None
) -> Iterator[tuple[Trial, Found]]:
    """Run trials side by side. A mind that is asked keeps state, so its trials take turns."""
    workers = workers or available_cores()
    pool, waiting = ThreadPoolExecutor(workers), deque[tuple[Trial, Callable[[], Found]]]()
    try:
        for trial in trials:
            alone = workers == 1 or trial.world.must_ask or trial.plan.must_ask
            waiting.append(
                (trial, partial(run, trial) if alone else pool.submit(run, trial).result)
            )
            if len(waiting) > TRIALS_AHEAD_PER_WORKER * workers:
                first, found = waiting.popleft()
                yield first, found()
        while waiting:
            first, found = waiting.popleft()
            yield first, found()
    finally:
        pool.shutdown(cancel_futures=True)
