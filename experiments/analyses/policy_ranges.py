"""The runs behind policy advice: picks at a point, the ranges, and switching values."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...agents.human import CLONED, MODAL, HumanMind, ModalMind
from ...agents.mind import Mind
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError
from ...sim.engine.world import World
from ...sim.society.policies import CONTROL
from ...sim.society.weights import PARTS
from ..design.designs import Point, ends, parameters
from ..design.executor import evaluate
from ..stats.estimate import Estimate, Sample
from ..stats.sampling_error import answer_error
from ..study.minds import is_live
from ..study.setting import Parameter
from . import policy_verdicts as verdicts
from .policy_verdicts import WORSE, Costs
from .society_plan import NetworkOf, Networks, Plan, replicate_seed
from .society_runs import Measured, cost_parts, simulate

MOST_RIVALS = 5
# Past any study's own replicates, so that no random number is met twice.
FIRST_SOCIETY, SOCIETIES_PER_POINT = 10_000, 100
# The societies of a point in which a model picks, the baseline picks, and picks are tested.
PICKING, MEASURING, FRESH = range(2), range(6), range(6, 14)
HINGE_COLUMNS = "key words value favourite instead_of break_even break_even_low break_even_high"


def fitting_control(mind: Mind, plan: Plan) -> str:
    """People who answer in this mind's form: by one draw, or always with their likeliest answer.
    A mind that gives whole distributions has the form of the baseline itself."""
    scenarios, study = plan.study_minds.scenarios, plan.study
    table = mind.table(scenarios, study.framing)
    if not isinstance(plan.study_minds.baseline, HumanMind):
        return ""
    if table is None:
        return CLONED if is_live(mind) else ""
    if table.unanimous or (
        isinstance(mind, RecordedMind)
        and answer_error(mind, scenarios, study.framing, study.seed).shrunk
    ):
        return CLONED
    return MODAL if (table.chances.max(axis=-1) == 1).mean() > 0.5 else ""


def control_of(world: World, plan: Plan) -> str:
    return "" if plan.must_ask else max(fitting_control(mind, plan) for mind in world.minds)


class Societies:
    """The costs at one point, each simulated when it is first needed."""

    def __init__(
        self, plan: Plan, network_of: NetworkOf, first: int, count: int, are_replicates: bool
    ) -> None:
        """Replicates have a network each, where the societies of other points share one."""
        made, self._network_of = plan.study_minds, network_of
        if isinstance(made.baseline, HumanMind):
            ratings = made.baseline.ratings
            controls = {CLONED: HumanMind(ratings, cloned=True), MODAL: ModalMind(ratings)}
            made = replace(made, minds=made.minds | controls | made.minds)
        self.plan, self._first = replace(plan, study_minds=made), first
        self._are_replicates, self._worlds = are_replicates, {}
        self.minds, self.policies = list(self.worlds(0)), list(plan.policies)
        self.values = np.full((count, len(self.minds), len(self.policies)), np.nan)

    def worlds(self, society: int) -> dict[str, World]:
        study = self.plan.study
        seed = replicate_seed(study.seed, self._first + society * self._are_replicates)
        if seed not in self._worlds:
            self._worlds = {seed: self.plan.study_minds.worlds(study, self._network_of(seed), seed)}
        return self._worlds[seed]

    def run(self, mind: str, policies: Sequence[str], societies: range) -> Floats:
        """[society, policy]"""
        costs = self.values[:, self.minds.index(mind)]
        places = {policy: self.policies.index(policy) for policy in policies}
        for society in societies:
            if wanted := [name for name, at in places.items() if np.isnan(costs[society, at])]:
                world = self.worlds(society)[mind]
                for policy, ended in simulate(self.plan, world, self._first + society, wanted):
                    costs[society, places[policy]] = cost_parts(self.plan, policy, ended)["cost"]
        return costs[np.ix_(societies, [places[policy] for policy in policies])]

    def costs(self, candidates: list[str], choosing: int, groups: Floats | None = None) -> Costs:
        places = [*map(self.policies.index, candidates)]
        sample = Sample(self.values, groups).map(lambda own: own[..., places])
        return Costs(sample, self.minds, candidates, choosing)


def judge_picks(
    societies: Societies, costs: partial[Costs], models: list[str], fresh: range
) -> pd.DataFrame:
    """Run what the test of each model's pick needs, which is its control only if it is at fault."""
    plan, real, worlds = societies.plan, societies.minds[0], societies.worlds(0)
    best, controls = costs().favourite(real), dict.fromkeys(models, "")
    absent = [mind for mind in models if worlds[mind].minds == worlds[real].minds]
    for mind in models:
        if (pick := costs().favourite(mind)) != best and fresh:
            societies.run(real, [pick, best], fresh)
            if verdicts.is_loss(costs().extra(real, pick, best)):
                societies.run(mind, [pick, best], fresh)
        if verdicts.pick_verdict(costs(), mind) == WORSE and (
            own := control_of(worlds[mind], plan)
        ):
            controls[mind] = own
            societies.run(own, [pick, best], fresh)
    return verdicts.pick_rows(costs(), controls, absent)


def summands(measured: Measured, plan: Plan) -> dict[str, Sample]:
    """What the cost is the sum of."""
    weights = dict.fromkeys(PARTS, 1.0) | {name: o.weight for name, o in plan.outcomes.items()}
    return {n: measured.of(n).map(partial(np.multiply, w)) for n, w in weights.items() if w}


class Assumptions(NamedTuple):
    """A point of the ranges. Its number decides its random numbers, and 0 changes nothing."""

    setting: str
    number: int
    changes: Point


@dataclass(frozen=True, eq=False)
class Ranges:
    """What runs at a point of the ranges, and at an end of one range."""

    plans: Mapping[str, Plan]
    """By setting."""
    networks: Networks
    candidates: list[str]
    models: list[str]

    def societies(self, setting: str, number: int, changes: Point) -> Societies:
        plan, first = self.plans[setting].at(changes), FIRST_SOCIETY + number * SOCIETIES_PER_POINT
        network_of = partial(self.networks.build, plan.study.network)
        return Societies(plan, network_of, first, FRESH.stop, are_replicates=False)

    def at_point(self, point: Assumptions, threads: int) -> tuple[Point, Floats, pd.DataFrame]:
        """The values that were used, the baseline's costs, and the test of each model's pick."""
        changes = point.changes
        try:
            societies = self.societies(*point)
        except InputError:  # the ends of a network's ranges may exclude each other
            changes = {key: own for key, own in changes.items() if not key.startswith("network.")}
            societies = self.societies(point.setting, point.number, changes)
        real = societies.run(societies.minds[0], societies.policies, MEASURING)
        for mind in self.models:
            societies.run(mind, self.candidates, PICKING)
        costs = partial(societies.costs, self.candidates, MEASURING.stop)
        return changes, real, judge_picks(societies, costs, self.models, FRESH)


@dataclass(frozen=True, eq=False)
class Switching:
    """Finds the value of one assumption at which a rival overtakes the recommended policy."""

    ranges: Ranges
    own: Societies
    leader: str
    rivals: list[str]
    """Those that it clearly beats at the study's own values, the closest first."""
    contenders: list[str]
    """Those among them that a change in the society might put ahead."""

    def __call__(self, probe: tuple[Parameter, Any], threads: int) -> tuple[Any, ...]:
        (parameter, end), own, real = probe, self.own, self.own.minds[0]

        def at(value: float) -> Societies:
            return self.ranges.societies(own.plan.study.setting, 0, {parameter.key: value})

        def leads(societies: Societies, rivals: list[str], among: range) -> Floats:
            costs = societies.run(real, [self.leader, *rivals], among)
            return costs[:, 1:] - costs[:, :1]

        try:
            far = at(end)
        except InputError:  # no society has this end with the other values
            return ()
        moved = [n for n, parts in far.plan.policies.items() if parts != own.plan.policies[n]]
        rivals = self.contenders
        if parameter.key.startswith("policy.") and self.leader not in moved:
            rivals = [name for name in self.rivals if name in moved]
        for count in (1, 2):  # only a rival that is ahead in these is worth fresh societies
            if rivals:
                rivals = [*np.compress(leads(far, rivals, range(count)).mean(axis=0) < 0, rivals)]
        if not rivals:
            return ()
        # A rival with less of a lead to make up is the first to draw level.
        near, away = (leads(each, rivals, PICKING).mean(axis=0) for each in (own, far))
        rival = [str(rivals[np.argmin(np.maximum(near, 0) / (np.maximum(near, 0) - away))])]
        tried = {parameter.value: leads(own, rival, FRESH), end: leads(far, rival, FRESH)}
        values = [end if value is None else value for value in tried]
        found = verdicts.break_even(values, np.hstack([*tried.values()]))
        if np.isnan(found.value):
            return ()
        middle = round(found.value) if isinstance(end, int) else found.value
        if middle not in values:  # the lead need not fall in a straight line
            with suppress(InputError):
                first, last = tried.values()
                between = np.hstack([first, leads(at(middle), rival, FRESH), last])
                found = verdicts.break_even([values[0], middle, end], between)
        if isinstance(end, int):  # the first whole number at which the rival is ahead
            found = Estimate(*(np.ceil if end > values[0] else np.floor)(found))
        is_plausible = parameter.low <= found.value <= parameter.high
        named = parameter.key, parameter.words, parameter.value, rival[0], self.leader
        return *named, *found, is_plausible


def _probes(ranged: Mapping[str, Parameter], leader: str) -> Iterator[tuple[Parameter, Any]]:
    """Each end of each range. The chances of the recommended policy itself go down to 0."""
    own = tuple(f"policy.{part}." for part in leader.split("+"))
    for point in ends(ranged):
        ((key, end),) = point.items()
        is_chance = ranged[key].high <= 1 and not key.endswith(("strength", "upkeep"))
        is_floor = key.startswith(own) and is_chance and end == ranged[key].low
        yield ranged[key], type(end)(0) if is_floor else end


def switching_values(
    ranges: Ranges,
    measured: Measured,
    choice: pd.DataFrame,
    simulates: bool,
    is_generated: bool,
    execution: dict[str, Any],
) -> pd.DataFrame:
    """hinges.csv: where, one assumption at a time, a rival overtakes the recommended policy."""
    plan, leader = next(iter(ranges.plans.values())), str(choice["policy"][0])
    others = [name for name in choice.sort_values("mean_regret")["policy"] if name != leader]
    others += [CONTROL] * (CONTROL not in ranges.candidates)
    real = measured.only(measured.minds[:1], [leader, *others])

    def lead(sample: Sample) -> Sample:
        return sample.map(lambda own: own[:, 0, 1:] - own[:, 0, :1])

    leads, parts = lead(real.of("cost")), {n: lead(p) for n, p in summands(real, plan).items()}
    first: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    found = verdicts.weight_break_evens(leads, parts)
    for part, rival, multiple in sorted(found, key=lambda own: abs(own[2].value - 1)):
        row = part, f"the weight of {part}", 1, others[rival], leader, *multiple
        side = part, multiple.value < 1, others[rival] == CONTROL
        first.setdefault(side, (*row, 0.5 <= multiple.value <= 2))
    rows = list(first.values())
    beaten = [n for n in np.compress(leads.mean().low > 0, others).tolist() if n != CONTROL]
    if simulates and beaten:
        own = ranges.societies(plan.study.setting, 0, {})
        winners = set(choice["policy"][choice["best"] > 0])
        contenders = [name for name in beaten if name in (beaten[0], *winners)][:MOST_RIVALS]
        probes = list(_probes(parameters(plan.study, "policies", is_generated), leader))
        search, study = Switching(ranges, own, leader, beaten, contenders), execution["identity"]
        options = execution | {"identity": study and f"{study} {leader} {beaten} {contenders}"}
        rows += filter(None, evaluate(search, probes, label="Finding break-even values", **options))
    table = pd.DataFrame(rows, columns=[*HINGE_COLUMNS.split(), "plausible"])
    table = table.astype({"value": float, "break_even": float, "plausible": bool})
    table.insert(0, "setting", plan.study.setting)
    change = (table["break_even"] - table["value"]).abs()
    order = np.lexsort([change / (table["break_even"] + table["value"]), ~table["plausible"]])
    return table.iloc[order].reset_index(drop=True)
