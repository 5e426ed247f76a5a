"""From a policy's name to its parts, and what they may change."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import Settings, refusal
from ...scenarios.vocabulary import TIES
from ..settings import Gossip, Witnesses
from .mechanisms import MECHANISMS
from .outside import compiled_hooks, made, members, mentions, python_file
from .policies import NO_POLICY, POLICIES
from .policies.replacing import OwnPolicy
from .settings import KNOWN, SocietyKeys, SocietySettings, split_policy
from .submodel import Policy, Submodel, is_outside, overrides

AnyPolicy = str | Policy[Any] | type[Policy[Any]] | Sequence["AnyPolicy"] | None
COUNTS = ("society.generations", "gossip.max_hops", *(f"witnesses.{tie}" for tie in TIES))


class Changeable(Settings):
    """The groups of study keys in which a policy may change values."""

    society: SocietySettings
    gossip: Gossip = Gossip()
    witnesses: Witnesses = Witnesses()

    def __hash__(self) -> int:
        return hash((self.society, self.gossip, self.witnesses))

    @property
    def open_keys(self) -> list[str]:
        keys = [*COUNTS, "witnesses.spread", "society.violation_rate"]
        keys += [f"gossip.{name}" for name in Gossip.model_fields]
        for name, own in self.society.submodels.items():
            keys += [f"society.{name}.{key}" for key, _ in own if key not in own.fixed]
        return keys

    def changed(self, changes: Mapping[str, float], strength: float = 1) -> "Changeable":
        """Move each key `strength` of the way to its new value."""
        values, known = self.model_dump(), self.open_keys
        for key, value in changes.items():
            if key not in known:
                raise unknown_name("key for a policy to change:", key, known)
            *groups, last = key.split(".")
            group: Any = values
            for name in groups:
                group = group[name]
            if strength == 1:
                group[last] = value
            elif strength and (last == "on" or group.get(last) is None):
                raise InputError(f"{key} cannot be switched in part. Give a strength of 0 or 1.")
            elif strength:
                moved = group[last] + strength * (value - group[last])
                group[last] = round(moved) if key in COUNTS else moved
        try:
            # The classes stay those that were compiled, whatever has become of their files.
            own = self.society.model_extra or {}
            named = [name for name in self.society.mechanisms if name in KNOWN]
            values["society"]["mechanisms"] = [*named, *map(type, own.values())]
            return Changeable.model_validate(values)
        except ValidationError as error:
            problem = refusal(error.errors()[0])
            raise InputError(f"A policy cannot make that change. {problem}") from None


@lru_cache(maxsize=256)
def after_changes(
    now: Changeable, changes: tuple[tuple[str, float], ...], strength: float
) -> Changeable:
    """Many societies of one study meet the same changes."""
    return now.changed(dict(changes), strength) if changes else now


def policy_parts(policy: AnyPolicy, keys: SocietyKeys) -> tuple[Policy[Any], ...]:
    """The parts of a policy such as "amnesty+mediation", checked against the study."""
    parts = _parts(policy, keys)
    for kind in {type(part) for part in parts}:
        alike = [part for part in parts if type(part) is kind]
        if (
            len(alike) > 1
            and (kind in POLICIES.values() or compiled_hooks(kind))
            and len({*map(repr, alike)}) > 1
        ):
            name = next((name for name in POLICIES if POLICIES[name] is kind), kind.__name__)
            raise InputError(f"A society has one {name} at most. Try them one at a time.")
    _refuse_opposites(parts)
    for part in parts:
        if part.start > keys.steps:
            raise InputError(
                f"A policy starts at step {part.start}, but the run ends at step {keys.steps}. "
                "Raise steps, or lower its start."
            )
        if part.strength < 1 and not heeds_strength(type(part)):
            raise InputError(
                f"The hooks of {part.label} never read `self.strength`, so it cannot be carried "
                "out in part. Leave its strength at 1."
            )
        if isinstance(part, OwnPolicy):
            for strength in (1, part.strength):
                after_changes(Changeable(society=keys.society), (*part.set.items(),), strength)
    return parts


def heeds_strength(kind: type[Policy[Any]]) -> bool:
    """We weaken a policy's replacements and changed keys. Any other hook must weaken itself."""
    others = compiled_hooks(kind) or overrides(kind, "react") or overrides(kind, "after_step")
    return not (is_outside(kind) and others) or "strength" in mentions(*members(kind).values())


def _refuse_opposites(parts: Sequence[Policy[Any]]) -> None:
    named = {name: part for part in parts for name, kind in POLICIES.items() if type(part) is kind}
    for name, part in named.items():
        for other in (other for other in part.opposes if other in named):
            step = max(part.start, named[other].start)
            if part.in_force(step) and named[other].in_force(step):
                raise InputError(
                    f"{name} and {other} undo each other, and both are in force at step {step}. "
                    "Try them one at a time, or let one stop before the other starts."
                )


def _parts(policy: AnyPolicy, keys: SocietyKeys) -> tuple[Policy[Any], ...]:
    if isinstance(policy, Policy | type):
        return (made(policy, Policy),)
    if not isinstance(policy, str):
        return tuple(part for member in policy or () for part in _parts(member, keys))
    for label, own in keys.policy.classes.items():
        if policy == (own if isinstance(own, str) else label):
            return ((keys.policy.model_extra or {}).get(label) or made(own, Policy),)
    name, *others = names = split_policy(policy)
    if len(set(names)) < len(names):
        raise InputError(f"{policy.strip()!r} names a policy twice. Name each once.")
    if others:
        return _parts(names, keys)
    if name.lower() == NO_POLICY:
        return ()
    if name in keys.policy.own:
        return (keys.policy.own[name],)
    if name.lower() in POLICIES:
        return (getattr(keys.policy, name.lower()),)
    if python_file(name):
        return (made(name, Policy),)
    remedy = "Your own is a table [policy.own.NAME] in the study, or FILE.py:CLASS."
    raise unknown_name("policy", name, [*POLICIES, *keys.policy.own], remedy)


def judge_names(keys: SocietyKeys, policy: AnyPolicy = None) -> tuple[str, ...]:
    """The minds that mechanisms and policies need, beyond those of the people."""
    return judges_of([*keys.society.submodels.values(), *_parts(policy, keys)])


def judges_of(submodels: Iterable[Submodel[Any]]) -> tuple[str, ...]:
    names = (vars(own).get("judge") for own in submodels)
    return tuple(dict.fromkeys(name for name in names if name and isinstance(name, str)))


def idle_notes(policy: AnyPolicy, keys: SocietyKeys) -> list[str]:
    """Why parts of a policy, or mechanisms, cannot do their work under the study's mechanisms."""
    names = {kind: name for name, kind in POLICIES.items()}
    tried: dict[str, Submodel[Any]] = {
        names.get(type(part), part.label): part for part in _parts(policy, keys)
    }
    tried |= {name: getattr(keys.society, name) for name in keys.society.active}
    return [
        f"Without {' or '.join(name for name in own.needs if name in MECHANISMS)}, {own.idle}. "
        "See society.mechanisms."
        for own in tried.values()
        if own.needs and tried.keys().isdisjoint(own.needs)
    ]
