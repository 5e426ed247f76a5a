"""The study with other assumptions: a setting, and values from within its plausible ranges."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ...agents.recorded import Floats, quotient
from ...scenarios.errors import InputError
from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.society.policies import NO_POLICY, POLICIES
from ...sim.society.policy_parts import Part
from ...sim.society.simulation import finished
from ..design.parameters import parameters as assumptions
from ..stats.jackknife import Estimate, estimate_mean
from ..study.file import load_study, on_own_network
from ..study.key_kinds import key_value
from ..study.keys import Study
from .policies_cost import cost_alone
from .policies_plan import Experiment, Plan
from .policies_trials import Trial, in_order, replicate_seed

DRAWING = 4  # beside the seed, as 2 is for networks
# Past any study's own replicates, so that no luck is met twice.
FIRST_SOCIETY, SOCIETIES_PER_POINT = 10_000, 100
# A favourite is found on a few societies, and a difference must then show on fresh ones.
FINDING, MEASURING, CONFIRMING = range(2), range(6), range(6, 14)
MATERIAL = 0.02
"""The least difference that counts, as a share of the cost with no policy."""


@dataclass(frozen=True, eq=False)
class Point:
    number: int
    """It decides the luck. 0 has the setting's own values."""
    changes: Mapping[str, float]
    plan: Plan
    network: Network
    workers: int | None

    @cached_property
    def _worlds(self) -> dict[str, World]:
        seed = replicate_seed(self.plan.study.seed, _first_society(self.number))
        return self.plan.study_minds.worlds(self.plan.study, self.network, seed)

    def costs(self, minds: Sequence[str], policies: Sequence[str], societies: range) -> Floats:
        """[society, mind, policy]"""
        plan, first = self.plan, _first_society(self.number)
        trials = (
            Trial(plan, first + society, mind, policy, self._worlds[mind])
            for society, mind, policy in product(societies, minds, policies)
        )
        found = in_order(_cost, trials, self.workers)
        return np.reshape([cost for _, cost in found], (len(societies), len(minds), len(policies)))

    def real_costs(self, policies: Sequence[str], societies: range) -> Floats:
        """[society, policy], under the baseline."""
        return self.costs([next(iter(self._worlds))], policies, societies)[:, 0]

    def gain(self, policy: str, over: str) -> Estimate | None:
        """What it saves on fresh societies, as a share of the cost with no policy, if that is
        both clear and material."""
        if policy == over:
            return None
        without, own, other = self.real_costs([NO_POLICY, policy, over], CONFIRMING).T
        gain = estimate_mean(quotient(other - own, abs(without.mean())))
        return gain if gain.low > 0 and gain.value > MATERIAL else None


def _cost(trial: Trial) -> float:
    return cost_alone(trial.plan, trial.policy, finished(trial.start()))


def _first_society(point: int) -> int:
    return FIRST_SOCIETY + point * SOCIETIES_PER_POINT


class Ranges:
    """One setting, or the study's own society, with all that it assumes."""

    def __init__(
        self, experiment: Experiment, plan: Plan, setting: str | None, workers: int | None
    ) -> None:
        self._workers = workers
        self._request, self._plan, study = experiment.request, plan, plan.study
        is_generated = self._request.graph is None
        if setting:
            study = load_study(study, setting=setting, policies=study.tried_policies)
        self.study = study if is_generated else on_own_network(study)
        self.name = self.study.setting
        self.assumptions = assumptions(self.study, "policies", is_generated)
        self._given = experiment.network if self._request.network_is_given else None
        self._own: Point | None = None
        self._own = self.point(0, {})

    def point(self, number: int, changes: Mapping[str, float]) -> Point:
        study = load_study(self.study, **changes)
        policies = {
            label: tuple(self._under(study, part) for part in parts)
            for label, parts in self._plan.policies.items()
        }
        if self._own and not number and study.network == self.study.network:
            network = self._own.network
        else:
            seed = replicate_seed(study.seed, _first_society(number))
            network = self._given or replace(self._request, study=study).network(seed)
        plan = replace(self._plan, study=study, policies=policies)
        return Point(number, changes, plan, network, self._workers)

    def _under(self, study: Study, part: Part) -> Part:
        """The same policy with the parameters of another study."""
        before = self._plan.study.policy
        same = [study.policy.own[name] for name, own in before.own.items() if own is part]
        same += [getattr(study.policy, name) for name in POLICIES if getattr(before, name) is part]
        return same[0] if same else part

    def points(self, count: int) -> Iterator[Point]:
        """Its own values, and a Latin hypercube over all ranges at once."""
        rng = np.random.default_rng([self.study.seed, DRAWING])
        shape = count, len(self.assumptions)
        parts = (rng.random(shape).argsort(axis=0) + rng.random(shape)) / count
        yield self.point(0, {})
        for number, row in enumerate(parts, 1):
            changes = {
                key: own.at(part)
                for (key, own), part in zip(self.assumptions.items(), row, strict=True)
            }
            try:
                yield self.point(number, changes)
            except InputError:  # the ends of a network's ranges may exclude each other
                rules = {k: value for k, value in changes.items() if not k.startswith("network.")}
                yield self.point(number, rules)

    def ends(self) -> Iterator[tuple[str, float]]:
        for key, own in self.assumptions.items():
            yield from (
                (key, end) for end in (own.low, own.high) if end != key_value(self.study, key)
            )
