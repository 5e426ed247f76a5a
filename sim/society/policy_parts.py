"""From a policy's name to its parts, and what they may change."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from ...agents.names import instance_from_file, mind_file
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import Settings
from ...scenarios.vocabulary import TIES
from ..settings import Gossip, Witnesses
from .mechanisms import MECHANISMS
from .policies import NO_POLICY, POLICIES
from .settings import SocietyKeys, SocietySettings
from .submodel import OwnPolicy, Policy, PolicySettings, Submodel

METHODS = ("change", "react", "after_step")

Part = PolicySettings | Policy
AnyPolicy = str | Part | type[Policy] | Sequence["AnyPolicy"] | None


class Changeable(Settings):
    """The groups of study keys in which a policy may change values."""

    society: SocietySettings
    gossip: Gossip = Gossip()
    witnesses: Witnesses = Witnesses()

    def changed(self, changes: Mapping[str, float], strength: float = 1) -> "Changeable":
        """Move each key `strength` of the way to its new value."""
        values = self.model_dump()
        for key, value in changes.items():
            if key not in CHANGEABLE:
                raise unknown_name("key for a policy to change:", key, CHANGEABLE)
            *groups, last = key.split(".")
            group: Any = values
            for name in groups:
                group = group[name]
            if strength == 1:
                group[last] = value
            elif strength and (last == "on" or group[last] is None):
                raise InputError(f"{key} cannot be switched in part. Give a strength of 0 or 1.")
            elif strength:
                moved = group[last] + strength * (value - group[last])
                group[last] = round(moved) if key in COUNTS else moved
        try:
            return Changeable.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key, problem = ".".join(map(str, fault["loc"])), fault["msg"].split("error, ")[-1]
            raise InputError(f"A policy cannot change {key} in that way: {problem}.") from None


COUNTS = (
    "society.generations",
    "gossip.max_hops",
    *(f"witnesses.{tie}" for tie in TIES),
)
CHANGEABLE = (
    *COUNTS,
    *(f"gossip.{name}" for name in Gossip.model_fields),
    "witnesses.spread",
    "society.violation_rate",
    *(
        f"society.{mechanism}.{name}"
        for mechanism, kind in MECHANISMS.items()
        for name in kind.model_fields
        if name not in kind.fixed
    ),
)


def policy_parts(policy: AnyPolicy, keys: SocietyKeys) -> tuple[Part, ...]:
    """The parts of a policy such as "amnesty+mediation", checked against the study."""
    parts = _parts(policy, keys)
    for name, kind in POLICIES.items():
        if len({repr(part) for part in parts if isinstance(part, kind)}) > 1:
            raise InputError(f"A society has one {name} at most. Try them one at a time.")
    _refuse_opposites(parts)
    for part in parts:
        if isinstance(part, Policy) and not any(overrides(part, method) for method in METHODS):
            raise InputError(
                f"Policy {part.label!r} does nothing. Write `change`, `react` or `after_step`."
            )
        if part.start > keys.steps:
            raise InputError(
                f"A policy starts at step {part.start}, but the run ends at step {keys.steps}. "
                "Raise steps, or lower its start."
            )
        if isinstance(part, OwnPolicy):
            for strength in (1, part.strength):
                Changeable(society=keys.society).changed(part.set, strength)
    return parts


def _refuse_opposites(parts: Sequence[Part]) -> None:
    named = {n: part for n, kind in POLICIES.items() for part in parts if isinstance(part, kind)}
    for name, part in named.items():
        for other in (other for other in part.opposes if other in named):
            if holds_at(part, step := max(part.start, named[other].start)) and holds_at(
                named[other], step
            ):
                raise InputError(
                    f"{name} and {other} undo each other, and both hold at step {step}. Try them "
                    "one at a time, or let one stop before the other starts."
                )


def _parts(policy: AnyPolicy, keys: SocietyKeys) -> tuple[Part, ...]:
    if isinstance(policy, PolicySettings | Policy):
        return (policy,)
    if isinstance(policy, type):
        return (policy(),)
    if not isinstance(policy, str):
        return tuple(part for member in policy or () for part in _parts(member, keys))
    name = policy.strip()
    file = mind_file(name)
    if "+" in name and not (file and file.is_file()):
        names = [member.strip() for member in name.split("+")]
        if len(set(names)) < len(names):
            raise InputError(f"{name!r} names a policy twice. Name each once.")
        return _parts(names, keys)
    if name.lower() == NO_POLICY:
        return ()
    if name in keys.policy.own:
        return (keys.policy.own[name],)
    if name.lower() in POLICIES:
        return (getattr(keys.policy, name.lower()),)
    if file and file.suffix == ".py":
        return (instance_from_file(file, name.rpartition(":")[2], Policy, "sim"),)
    remedy = "Your own is a table [policy.own.NAME] in the study, or FILE.py:CLASS."
    raise unknown_name("policy", name, [*POLICIES, *keys.policy.own], remedy)


def holds_at(part: Part, step: int) -> bool:
    return part.start <= step and (part.stop is None or step <= part.stop)


def overrides(part: Part, method: str) -> bool:
    """Whether this is a Python policy that has its own version of the method."""
    return isinstance(part, Policy) and getattr(type(part), method) is not getattr(Policy, method)


def judge_names(keys: SocietyKeys, policy: AnyPolicy = None) -> tuple[str, ...]:
    """The minds that mechanisms and policies need, beyond those of the people."""
    submodels = [getattr(keys.society, name) for name in MECHANISMS]
    submodels += [part for part in policy_parts(policy, keys) if isinstance(part, PolicySettings)]
    return tuple(dict.fromkeys(filter(None, (getattr(own, "judge", None) for own in submodels))))


def idle_notes(policy: AnyPolicy, keys: SocietyKeys) -> list[str]:
    """Why parts of a policy, or mechanisms, cannot do their work under the study's mechanisms."""
    kinds = {type(part) for part in policy_parts(policy, keys)}
    tried: dict[str, type[Submodel]] = {
        name: kind for name, kind in POLICIES.items() if kind in kinds
    }
    tried |= {name: MECHANISMS[name] for name in keys.society.active}
    return [
        f"Without {' or '.join(name for name in kind.needs if name in MECHANISMS)}, {kind.idle}. "
        "See society.mechanisms."
        for kind in tried.values()
        if kind.needs and tried.keys().isdisjoint(kind.needs)
    ]
