"""Follow a plan's societies on the executor, and compare their outcomes with intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.human import HumanMind
from ...agents.mind import Mind
from ...agents.recorded import Floats
from ...scenarios.errors import listing
from ...sim.engine.world import World
from ...sim.measures import RATE, SOCIETY_OUTCOMES
from ...sim.society.events import EventFile
from ...sim.society.history import History, outcomes_of, write_history
from ...sim.society.policies import NO_POLICY
from ...sim.society.simulation import PERSON_STEPS_PER_CALL, Simulation, finished
from ...sim.society.weights import COSTS, PARTS, TERMS
from ..design.executor import evaluating
from ..results.result import StoredTable, held_file
from ..stats.estimate import Estimate, Sample
from ..stats.sampling_error import TableMind
from .society_plan import NetworkOf, Plan, replicate_seed

DEALING = 3  # beside the seed, as 2 is for networks
FEWEST_SOCIETIES = 6
"""An outcome that is seen, or changed, in fewer has no interval, unless that is all of them."""
MINDS, POLICIES = 1, 2  # axes
MOST_SPANS = 60
FOLLOWED = ["violations", "sanctions", "penalties", "ties_cut", "ostracised", "harshness", "gaps"]


def simulate(
    plan: Plan, world: World, replicate: int, policies: Sequence[str]
) -> Iterator[tuple[str, Simulation]]:
    """One society, run to its end under each policy. They share the steps before any starts."""
    if len(policies) == 1 or world.must_ask or plan.must_ask:  # a mind's memory cannot be copied
        yield from ((name, finished(plan.start(world, name, replicate, None))) for name in policies)
        return
    trunk = plan.start(world, NO_POLICY, replicate, None)
    shared = min(part.start for name in policies for part in plan.policies[name]) - 1
    trunk.run_until(min(shared, PERSON_STEPS_PER_CALL // world.network.people))
    for name in policies:
        yield name, finished(trunk.branch(plan.policies[name]))


def cost_parts(plan: Plan, policy: str, simulation: Simulation) -> dict[str, float]:
    """The cost and its parts, per 1,000 people and step, with the user's own outcomes."""
    steps, parts = simulation.step, dict.fromkeys(map(str, PARTS), 0.0)
    timeline = np.asarray(simulation.society.timeline[:steps])
    thousands = timeline["people"].sum() / 1000
    for name, term in TERMS.items():
        if weight := getattr(plan.study.weights, name):
            parts[term.part] += weight * timeline[term.column].sum() / thousands
    for part in plan.policies[policy]:
        in_force = min(part.stop or steps, steps) - max(part.start, 1) + 1
        parts["upkeep"] += part.upkeep * getattr(part, "strength", 1) * in_force / steps
    parts["cost"] = sum(parts.values())
    if plan.outcomes:
        history = write_history(simulation)
        for name, outcome in plan.outcomes.items():
            parts[name] = outcome.of(history)
            parts["cost"] += outcome.weight * parts[name] if outcome.weight else 0
    return dict.fromkeys(parts, np.nan) if timeline["gaps"].any() else parts


def group_plan(plan: Plan, group: int) -> Plan:
    """The plan on one random group of the scenarios, with humans who know only its ratings.

    The groups' results scatter as those of as many small surveys would, which gives the raters'
    error (the method of random groups).
    """
    whole, count = plan.study_minds, plan.groups
    scenarios, ratings = whole.scenarios, whole.registry.ratings
    rng = np.random.default_rng([plan.study.seed, DEALING])
    # The prior rests on every rated scenario, so those outside the study are dealt too.
    own = dict.fromkeys(scenario.key for scenario in scenarios)
    others = [scenario.key for scenario in ratings.scenarios if scenario.key not in own]
    injected = {injection.scenario for injection in plan.study.society.inject}
    kept = {scenario.key for scenario in scenarios if scenario.id in injected}
    for keys in (own, others):
        dealt = rng.permutation(len(keys)) % count
        kept |= {key for key, place in zip(keys, dealt, strict=True) if place == group}
    rows, rated = (
        [row for row, scenario in enumerate(among) if scenario.key in kept]
        for among in (scenarios, ratings.scenarios)
    )
    # Who chose which action is known by scenario only for a user's own survey.
    actions = rng.multinomial(ratings.actions, np.full(count, 1 / count))[..., group]
    by_scenario = None if ratings.scenario_actions is None else ratings.scenario_actions[:, rated]
    part = replace(
        ratings,
        scenarios=tuple(ratings.scenarios[row] for row in rated),
        raters=ratings.raters[:, rated],
        sanctions=ratings.sanctions[:, rated],
        actions=actions if by_scenario is None else by_scenario.sum(axis=1),
        scenario_actions=by_scenario,
    )

    def narrowed(mind: Mind) -> Mind:
        if type(mind) is HumanMind and mind.ratings is ratings:
            return HumanMind(part, cloned=mind.cloned)
        # A user's own mind may be unable to give a part of its table.
        table, emotions = mind.table(scenarios, plan.study.framing), mind.emotions(scenarios)
        if table:
            arrays = {k: own[rows] for k, own in vars(table).items() if isinstance(own, np.ndarray)}
            table = replace(table, **arrays)
        return TableMind(table, mind.label, None if emotions is None else emotions[rows])

    named = whole.minds, whole.listed, plan.judges
    parts = {mind: narrowed(mind) for mind in {mind for own in named for mind in own.values()}}
    minds, listed, judges = ({name: parts[mind] for name, mind in own.items()} for own in named)
    study_minds = replace(
        whole,
        scenarios=tuple(scenarios[row] for row in rows),
        minds=minds,
        listed=listed,
        registry=replace(whole.registry, ratings=part),
    )
    return replace(plan, study_minds=study_minds, judges=judges)


def group_of(replicate: Any, replicates: int, groups: int) -> Any:
    return replicate * groups // replicates


def by_group(values: np.ndarray, groups: int) -> np.ndarray | None:
    """The mean of each group's societies."""
    own = group_of(np.arange(len(values)), len(values), groups)
    return np.array([values[own == g].mean(axis=0) for g in range(groups)]) if groups else None


class Trial(NamedTuple):
    """A point of the design: one society under one mind, and in turn under every policy."""

    replicate: int
    mind: str


class Followed(NamedTuple):
    values: Floats
    """[whole survey or its group, policy, measure]"""
    timelines: Floats
    """[policy, step, column of FOLLOWED]"""
    observed: list[Any]
    """What `observe` made of each society's history, the group's last."""
    gaps: int
    notes: list[str]


Observer = Callable[[Trial, World, History, bool], Any]
"""It runs beside the simulation. Its last argument says whether the run is one on a group."""


@dataclass(eq=False)
class Follower:
    plan: Plan
    network_of: NetworkOf
    observe: Observer | None = None
    events: EventFile | None = None
    _worlds: dict[int, list[tuple[Plan, dict[str, World]]]] = field(default_factory=dict)

    def worlds(self, replicate: int) -> list[tuple[Plan, dict[str, World]]]:
        """On the whole survey, and then on the society's group. Only the last are kept."""
        if replicate not in self._worlds:
            plan, seed = self.plan, replicate_seed(self.plan.study.seed, replicate)
            network, group = (
                self.network_of(seed),
                group_of(replicate, plan.replicates, plan.groups),
            )
            plans = [plan, group_plan(plan, group)] if plan.groups else [plan]
            made = [(own, own.study_minds.worlds(plan.study, network, seed)) for own in plans]
            self._worlds = {replicate: made}
        return self._worlds[replicate]

    def __call__(self, trial: Trial, threads: int = 1) -> Followed:
        policies, measures = list(self.plan.policies), self.plan.measures
        values = np.empty((2, len(policies), len(measures)))
        timelines, observed, gaps, notes = [], [], 0, []
        for is_group, (plan, worlds) in enumerate(self.worlds(trial.replicate)):
            world = worlds[trial.mind]
            if is_group and world.must_ask:
                break  # its own values stand in the group's place
            runs = simulate(plan, world, trial.replicate, policies)
            if self.events and not is_group:
                log = self.events.writer(mind=trial.mind, replicate=trial.replicate)
                runs = ((p, finished(plan.start(world, p, trial.replicate, log))) for p in policies)
            for place, (policy, simulation) in enumerate(runs):
                found = outcomes_of(simulation) | cost_parts(plan, policy, simulation)
                values[is_group:, place] = [found[name] for name in measures]
                if self.observe:
                    history = write_history(simulation)
                    observed.append(self.observe(trial, world, history, bool(is_group)))
                if not is_group:
                    steps = simulation.society.timeline[: simulation.step]
                    timelines.append(np.column_stack([steps[name] for name in FOLLOWED]))
                    gaps += (missing := int(steps["gaps"].sum()))
                    if not (trial.replicate or missing):
                        notes += write_history(simulation).notes
        return Followed(values, np.array(timelines, float), observed, gaps, notes)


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
    notes: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """The minds that nobody held, which could not have differed from the baseline."""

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
        """societies.csv: the outcomes of every run."""
        runs = pd.MultiIndex.from_product(
            [range(len(self.values)), self.minds, self.policies],
            names=["replicate", "mind", "policy"],
        )
        return pd.DataFrame(self.values.reshape(len(runs), -1), runs, self.measures).reset_index()

    def contrast(self, axis: int) -> Contrast:
        def first(values: Floats) -> Floats:
            return values.take([0], axis)

        def where(kept: NDArray[np.bool_], own: Estimate) -> Estimate:
            return Estimate(own.value, *(np.where(kept, end, np.nan) for end in own[1:]))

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
        if axis == MINDS:
            clear &= ~np.isin(self.minds, self.absent)[:, None, None]
        return Contrast(
            where(seen | np.isin(self.measures, COSTS), self.sample.mean(least, most)),
            where(clear, changes.mean(least - most, most - least)),
            where(clear & ((changed == 0) | seen & first(seen[None])[0]), ratio),
            changed,
        )


def follow(
    follower: Follower,
    gather: Callable[[Trial, Followed], None] = lambda trial, found: None,
    **execution: Any,
) -> Measured:
    """Run every trial, with the executor's options. `gather` sees each in turn, in this process."""
    plan, worlds = follower.plan, follower.worlds(0)[0][1]
    minds, baseline = list(worlds), plan.study_minds.baseline
    asked = [name for name, world in worlds.items() if world.must_ask]
    if (asked or plan.must_ask or follower.events) and not execution.get("scheduler"):
        execution["workers"] = 1  # a mind that is asked keeps state, and the log has one order
    trials = [Trial(replicate, mind) for replicate in range(plan.replicates) for mind in minds]
    values, notes, gaps = [], {}, defaultdict[str, int](int)
    results = evaluating(follower, trials, label="Following societies", **execution)
    for trial, found in zip(trials, results, strict=True):
        gather(trial, found)
        values.append(found.values)
        notes |= dict.fromkeys(found.notes)
        gaps[trial.mind] += found.gaps
    whole, on_groups = np.moveaxis(
        np.reshape(values, (plan.replicates, len(minds), *values[0].shape)), 2, 0
    )
    cautions = [
        f"{mind} left {count:,} reactions or verdicts without an answer, so the runs that had any "
        "give no outcomes."
        for mind, count in gaps.items()
        if count
    ]
    if plan.replicates > 1 and (asked or not plan.groups):
        whose = f" under {listing(asked)}" if asked and plan.groups else ""
        cautions.append(
            f"Intervals{whose} leave out the raters' sampling error, which cannot be found with "
            "one scenario, or with a mind or judge that must be asked."
        )
    absent = [name for name in minds[1:] if worlds[name].minds == (baseline,)]
    sample, notes = Sample(whole, by_group(on_groups, plan.groups)), _merged(notes, minds)
    return Measured(sample, minds, list(plan.policies), plan.measures, cautions + notes, absent)


def _merged(notes: Iterable[str], minds: Iterable[str]) -> list[str]:
    """Notes that differ only in the mind that they begin with, as one."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for note in notes:
        mind = max((mind for mind in minds if note.startswith(f"{mind} ")), key=len, default="")
        subjects[note.removeprefix(mind)].append(mind)
    return [
        "Each of " * (len(named) > 1)
        + (f"{len(named)} models" if named[2:] else listing(named))
        + rest
        for rest, named in subjects.items()
    ]


class MeanTimelines:
    """For each mind and policy, the mean over the societies. A long run's do not fit in memory."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._files: dict[str, IO[bytes]] = {}

    def add(self, trial: Trial, found: Followed) -> None:
        sums = found.timelines + (self._sums(trial.mind) if trial.replicate else 0)
        self._files[trial.mind] = file = self._files.get(trial.mind) or held_file(self)
        file.seek(0)
        np.save(file, sums)

    def _sums(self, mind: str) -> Floats:
        self._files[mind].seek(0)
        return np.load(self._files[mind])

    def tables(self, whole: bool) -> dict[str, pd.DataFrame | StoredTable]:
        """The overview, which has at most MOST_SPANS spans of steps, and if `whole` every step."""
        spans, long = {}, StoredTable()
        with EventFile(long.file) as timelines:
            for mind in self._files:
                for policy, sums in zip(self._plan.policies, self._sums(mind), strict=True):
                    means = pd.DataFrame(sums / self._plan.replicates, columns=FOLLOWED)
                    means.insert(0, "step", means.index + 1)
                    span = means.index * MOST_SPANS // len(means)
                    spans[mind, policy] = means.groupby(span).mean()
                    if whole:
                        timelines.writer(mind=mind, policy=policy)(means)
        overview = pd.concat(spans, names=["mind", "policy", None]).reset_index(["mind", "policy"])
        tables = {"overview.csv": overview.reset_index(drop=True)}
        return tables | ({"timeline.csv": long} if whole else {})
