"""From a study to the societies that it follows: under which minds, policies and judges."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.llm.budget import one_budget
from ...agents.mind import Mind
from ...agents.names import LIVE, is_surveyed, mind_file
from ...agents.registry import Registry
from ...scenarios.errors import InputError
from ...sim.engine.world import World, shared_scenarios
from ...sim.measures import SOCIETY_OUTCOMES
from ...sim.network import Network
from ...sim.networks.build import build_network
from ...sim.networks.settings import NetworkSettings
from ...sim.society.events import Sink
from ...sim.society.history import Outcome, own_outcomes
from ...sim.society.policies import CONTROL, NO_POLICY, POLICIES
from ...sim.society.policy_parts import judge_names, policy_parts
from ...sim.society.simulation import Simulation
from ...sim.society.submodel import Policy, is_outside
from ...sim.society.weights import COSTS, UNKNOWN_SEVERITY, severities
from ..design.cache import minds_content, network_content, study_identity
from ..study.file import load_study
from ..study.key_kinds import key_value
from ..study.keys import Study
from ..study.minds import (
    StudyMinds,
    StudyRequest,
    StudySource,
    make_minds,
    read_request,
    study_costs,
)
from ..study.setting import setting_parameters

DEFAULT_REPLICATES = {"run": 1, "policies": 10}
MODERATOR = "ai_moderator"
MOST_GROUPS = 20

Policies = dict[str, tuple[Policy, ...]]
NetworkOf = Callable[[int], Network]
"""From a seed."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Each replicate society is followed under each of the study's minds and each policy."""

    study: Study
    study_minds: StudyMinds
    policies: Policies
    """By label. In a policy experiment the first is no policy."""
    judges: dict[str, Mind]
    replicates: int
    cautions: tuple[str, ...] = ()
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """The user's own."""

    @property
    def measures(self) -> list[str]:
        return [*SOCIETY_OUTCOMES, *COSTS, *self.outcomes]

    @property
    def candidates(self) -> list[str]:
        """The policies to rank. The control is one only if the study names it."""
        named = CONTROL in (name.lower() for name in self.study.tried_policies)
        return [label for label in self.policies if named or label != CONTROL]

    @cached_property
    def must_ask(self) -> bool:
        """Whether a mind that every society needs has no table."""
        minds, framing = self.study_minds, self.study.framing
        shared = [*self.judges.values(), minds.baseline]
        return any(mind.table(minds.scenarios, framing) is None for mind in shared)

    @property
    def groups(self) -> int:
        """How many groups the raters' error is found from; 0 if it cannot be. Asking a mind again
        might cost money that nobody allowed."""
        own, rated = self.study_minds.scenarios, self.study_minds.registry.ratings.scenarios
        count = min(self.replicates, MOST_GROUPS, len(own), len(rated))
        return count if count > 1 and not self.must_ask else 0

    @property
    def parts(self) -> list[Policy]:
        return [part for parts in self.policies.values() for part in parts]

    def start(self, world: World, policy: str, replicate: int, events: Sink | None) -> Simulation:
        study, minds = self.study, self.study_minds
        others = minds.registry, self.judges, minds.baseline, events, self.parts
        return Simulation(world, study, study.seed, replicate, self.policies[policy], *others)

    def under(self, study: Study) -> "Plan":
        """The same minds and policies, with the values of another study."""
        before, after = self.study.policy, study.policy
        swapped = {id(getattr(before, name)): getattr(after, name) for name in POLICIES}
        swapped |= {id(own): after.own[name] for name, own in before.own.items()}
        swapped |= {
            id(own): getattr(after, name) for name, own in (before.model_extra or {}).items()
        }
        policies = {
            label: tuple(swapped.get(id(part), part) for part in parts)
            for label, parts in self.policies.items()
        }
        return replace(self, study=study, policies=policies)

    def at(self, changes: Mapping[str, Any]) -> "Plan":
        return self.under(load_study(self.study, **changes))

    def notes(self) -> list[str]:
        """Ask after running, as live minds keep count of failures."""
        caveats = [f"{mind.label}: {mind.caveat}" for mind in self.judges.values() if mind.caveat]
        return [*self.cautions, *self.study_minds.notes(), *caveats]


class Networks:
    """A generated network is drawn anew for each seed. The user's own is kept."""

    def __init__(
        self, settings: NetworkSettings, seed: int, first: Network, is_given: bool
    ) -> None:
        self._first, self.is_given = first, is_given
        self._last = (settings, seed), first

    def build(self, settings: NetworkSettings, seed: int) -> Network:
        if self.is_given:
            return self._first
        if self._last[0] != (settings, seed):
            self._last = (settings, seed), build_network(settings, seed)
        return self._last[1]


def replicate_seed(seed: int, replicate: int) -> int:
    """The seed of a society's network. The first society lives on the network of `compare`."""
    return int(np.random.default_rng([seed, 2, replicate]).integers(2**63)) if replicate else seed


def choose_policies(command: str, study: Study) -> Policies:
    """The policies that a command follows, checked."""
    if command == "run":
        names = [study.with_policy or NO_POLICY]
        if "," in names[0] and not mind_file(names[0]):
            raise InputError(
                f"A run has one policy. Combine them as {names[0].replace(',', '+')}, or compare "
                "them with `normcascade policies`."
            )
    else:
        names = [NO_POLICY, *study.tried_policies]
    chosen: Policies = {}
    for name in dict.fromkeys(names):
        parts = policy_parts(name, study)
        label = "+".join(_short(member.strip(), study) for member in name.split("+"))
        label = label if parts else NO_POLICY
        if label in chosen and any(is_outside(type(part)) for part in parts):
            raise InputError(f"Two policies are called {label!r}. Rename one of them.")
        chosen[label] = parts
    if command == "policies" and len(chosen) == 1:
        raise InputError(f"policies lists only {NO_POLICY!r}. Name a policy to try against it.")
    if command == "policies":
        chosen.setdefault(CONTROL, (getattr(study.policy, CONTROL),))
    return chosen


def _short(name: str, study: Study) -> str:
    """A policy's name without its file's folder, and a built-in one's in lower case."""
    if file := mind_file(name):
        return name.removeprefix(str(file)).lstrip(":") or Path(file).stem
    is_built_in = name.lower() in POLICIES and name not in study.policy.own
    return name.lower() if is_built_in else name


def make_plan(
    command: str,
    study: Study,
    study_minds: StudyMinds,
    policies: Policies | None = None,
    outcomes: dict[str, Outcome] | None = None,
) -> Plan:
    """Make the judges. Call this inside the `one_budget` in which the minds were made."""
    policies, cautions = dict(policies or choose_policies(command, study)), []
    judges = {
        name: study_minds.minds.get(name) or study_minds.registry.mind(name)
        for name in judges_in(study, policies)
    }
    if command == "policies" and not study.policies:
        name = getattr(study.policy, MODERATOR).judge
        if not any(
            judges[name].covers(scenario, study.framing) for scenario in study_minds.scenarios
        ):
            del policies[MODERATOR]
            judges = {name: judges[name] for name in judges_in(study, policies)}
            cautions.append(
                f"{MODERATOR} was not tried, as {name} has no answers for these scenarios. "
                f"Set policy.{MODERATOR}.judge to a mind that has."
            )
    if command == "run" and study.policies and not study.with_policy:
        cautions.append("No policy was in force. To try one in a run, name it with --with-policy.")
    named = {part.strip().lower() for name in study.policies for part in name.split("+")}
    held = {type(part) for parts in policies.values() for part in parts}
    cautions += [
        f"policy.{name} is set, but no society had that policy."
        for name in POLICIES
        if type(own := getattr(study.policy, name)) not in held
        and name not in named
        and own.model_dump(exclude_defaults=True)
    ]
    judged = shared_scenarios(study_minds.scenarios, list(judges.values()), study.framing)
    study_minds = replace(
        study_minds,
        scenarios=judged,
        dropped=study_minds.dropped + len(study_minds.scenarios) - len(judged),
    )
    replicates = study.replicates or DEFAULT_REPLICATES[command]
    unknown = np.isnan(severities(judged, study_minds.registry.ratings)).sum()
    if unknown and study.weights.needs_severity:
        cautions.append(
            f"{unknown:,} scenarios have no ratings and no `severity`, so each counts as "
            f"{UNKNOWN_SEVERITY}. Give their file that column."
        )
    outcomes = own_outcomes(study.outcomes) if outcomes is None else outcomes
    return Plan(study, study_minds, policies, judges, replicates, tuple(cautions), outcomes)


def judges_in(study: Study, policies: Policies) -> list[str]:
    names = (name for parts in policies.values() for name in judge_names(study, parts))
    return list(dict.fromkeys(names))


class Experiment:
    """What a public function was asked for: its plan, its manifest and its networks."""

    def __init__(self, command: str, study: StudySource, keys: dict[str, Any]) -> None:
        keys, objects = _name_outcomes(keys)
        request = read_request(study, keys)
        outcomes = own_outcomes(objects.get(name, name) for name in request.study.outcomes)
        policies = choose_policies(command, request.study)  # before anything is paid for
        names = [f"outcome {name}" for name in objects]
        self.manifest = request.manifest(command, names)
        self.network = request.network()
        self.request, self._has_objects, study = request, bool(names), request.study
        self.networks = Networks(study.network, study.seed, self.network, request.network_is_given)
        self.network_of: NetworkOf = partial(self.networks.build, study.network)
        with one_budget():
            runs, violations = run_size(command, study, policies, self.network)
            study_minds = make_minds(request, self.network, incidents=runs * violations)
            self.plan = make_plan(command, study, study_minds, policies, outcomes)

    @cached_property
    def identity(self) -> str | None:
        """All that its numbers rest on, so that finished points can be reused."""
        plan = self.plan
        if self._has_objects:
            return None
        minds = minds_content(plan.study, plan.study_minds, *plan.judges.values())
        network = network_content(self.network) if self.networks.is_given else ""
        return study_identity(plan.study, minds, network, self.manifest["command"])

    def facts(self, minds: list[str], absent: list[str]) -> dict[str, Any]:
        study = self.plan.study
        return {
            "baseline": minds[0],
            "minds": minds,
            "absent": absent,
            "policies": list(self.plan.policies),
            "outcomes": {
                name: {"words": own.words or name, "unit": own.unit, "weight": own.weight}
                for name, own in self.plan.outcomes.items()
            },
            "groups": self.plan.groups,
            "statuses": {
                key: mark.status
                for key, mark in setting_parameters(study.setting).items()
                if key_value(study, key) == mark.value
            },
            "mechanisms": list(self.plan.study.society.active),
            "judges": list(self.plan.judges),
            "replicates": self.plan.replicates,
            "people": self.network.people,
            "scenarios": len(self.plan.study_minds.scenarios),
        }


def _name_outcomes(keys: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Outcome]]:
    if (listed := keys.get("outcomes")) is None or isinstance(listed, str):
        return keys, {}
    listed = listed if isinstance(listed, list | tuple) else [listed]
    objects = own_outcomes(given for given in listed if not isinstance(given, str))
    return keys | {"outcomes": [*(n for n in listed if isinstance(n, str)), *objects]}, objects


def run_size(command: str, study: Study, policies: Policies, network: Network) -> tuple[int, int]:
    """The runs for each mind, and the violations in each if nothing deters."""
    arising = round(study.society.violation_rate * network.people * study.steps)
    replicates = study.replicates or DEFAULT_REPLICATES[command]
    return replicates * len(policies), arising + len(study.society.inject)


def planned_costs(command: str, study: Study) -> str:
    """What --dry-run says: the size of the experiment, and what its models would cost."""
    policies, society = choose_policies(command, study), study.society
    runs, violations = run_size(command, study, policies, StudyRequest(study).network())
    asked = []
    own_outcomes(study.outcomes)
    for name in judges_in(study, policies):
        if is_surveyed(name) or name.startswith(LIVE):
            asked.append(name)
        else:
            Registry().minds(name)  # refuses a name that the run would
    with_judges = study.model_copy(update={"minds": (*study.minds, *asked)})
    return (
        f"Runs for each mind: {runs:,}, of about {violations:,} violations each if nothing deters. "
        f"Policies: {', '.join(policies)}. Mechanisms: {', '.join(society.active) or 'none'}.\n"
        + study_costs(with_judges, runs * violations)
    )
