"""The study keys of a society over time. Each mechanism and policy brings its own."""

from collections.abc import Mapping
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    create_model,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)

from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import Probability, Settings, merged, split_names
from .mechanisms import MECHANISM_SETS, MECHANISMS
from .outside import made, python_file
from .policies import NO_POLICY, POLICIES
from .policies.replacing import OneOrMany, OwnPolicy
from .state import MAX_INJECTIONS
from .submodel import MAX_STEPS, Mechanism, Policy, Submodel
from .weights import Weights

KNOWN_CLASSES = "_classes"


class _Known:
    """A study's own policies by label, each as FILE.py:CLASS or an object. They pass through
    `model_dump` untouched, so that a study can be read again with other keys."""

    def __init__(self, classes: dict[str, Any]) -> None:
        self.classes = classes


class _Group(Settings):
    """The keys of our mechanisms or policies, and beside them those of a user's, by class name."""

    def _holding(self, outside: dict[str, Any]) -> Self:
        group = self.model_copy() if outside else self
        object.__setattr__(group, "__pydantic_extra__", outside or self.model_extra)
        return group

    @model_serializer(mode="wrap")
    def _with_outside(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        values = dump(self)
        for name, own in (self.model_extra or {}).items():
            shown = own.model_fields_set if info.exclude_unset else type(own).model_fields
            keys = {key: value for key, value in own if key in shown and _is_plain(value)}
            values |= {name: keys} if keys else {}
        if KNOWN_CLASSES in vars(self) and not info.mode_is_json():
            values[KNOWN_CLASSES] = vars(self)[KNOWN_CLASSES]
        return values


def _is_plain(value: object) -> bool:
    return isinstance(value, int | float | str)


def _taken(given: dict[str, Any], name: str) -> Any:
    """Take a user's class's table out of the keys that were given, in whatever case."""
    tables = [given.pop(key) for key in [*given] if key.lower() == name.lower()]
    return reduce(merged, tables) if tables else {}


def _keys_of(submodels: Mapping[str, type[Submodel[Any]]]) -> type[_Group]:
    groups: dict[str, Any] = {name: (kind, kind()) for name, kind in submodels.items()}
    return create_model("Submodels", __base__=_Group, **groups)


if TYPE_CHECKING:
    _Mechanisms = _Policies = _Group
else:
    _Mechanisms, _Policies = _keys_of(MECHANISMS), _keys_of(POLICIES)


class Injection(Settings):
    """A violation that happens for certain."""

    step: int = Field(ge=1)
    """When it happens. The first step is 1."""
    scenario: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The scenario's id. By default a random one."""
    person: str = Field(default="random", coerce_numbers_to_str=True)
    """Who commits it: hub (most ties), newcomer (fewest), random, or a person's name or number."""


KNOWN = (*MECHANISMS, *MECHANISM_SETS)


def _mechanism_name(given: object) -> object:
    if isinstance(given, type) or python_file(given):
        return given
    if not isinstance(given, str):
        raise InputError("society.mechanisms takes names and classes. Set a field as a key.")
    if given.lower() not in KNOWN:
        raise unknown_name("mechanism", given, KNOWN, "Name your own as FILE.py:CLASS.")
    return given.lower()


class SocietySettings(_Mechanisms):
    """How violations arise, and the mechanisms by which a society remembers them."""

    mechanisms: tuple[Any, ...] = ()
    """The mechanisms to turn on: their names, the sets memory, second_order, stakes and all, or
    your own as FILE.py:CLASS."""
    violation_rate: Probability = 0.01
    """The mean chance that a person violates in a step, before remorse and deterrence."""
    propensity_spread: float = Field(default=1, ge=0, le=3)
    """How far people differ in that chance: the standard deviation of its logarithm."""
    inject: Annotated[tuple[Injection, ...], OneOrMany, Field(max_length=MAX_INJECTIONS)] = ()
    """Violations that happen for certain, such as [{step = 10, person = "hub"}]."""
    generations: int = Field(default=2, ge=0, le=100)
    """How many times over one incident may set off another."""
    removal_step: int | None = Field(default=None, ge=1)
    """The step at which all who hold another mind take the baseline mind."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_own(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        if not isinstance(given, dict) or "mechanisms" not in given:
            return validate(given)
        given, names, outside = dict(given), split_names(given["mechanisms"]), {}
        names = names if isinstance(names, list | tuple) else [names]
        given["mechanisms"] = names = [*dict.fromkeys(map(_mechanism_name, names))]
        for own in (made(name, Mechanism) for name in names if name not in KNOWN):
            name = type(own).__name__
            if name in outside or name.lower() in cls.model_fields:
                raise InputError(f"society.{name} is taken. Give your class another name.")
            outside[name] = own.with_keys(_taken(given, name), f"society.{name}")
        return validate(given)._holding(outside)

    @field_serializer("mechanisms", when_used="json")
    def _classes_by_name(self, names: tuple[Any, ...]) -> list[str]:
        return [getattr(name, "__name__", name) for name in names]

    @property
    def submodels(self) -> dict[str, Mechanism[Any]]:
        """Every mechanism by name, on or off, with the user's last."""
        return {name: getattr(self, name) for name in MECHANISMS} | (self.model_extra or {})

    @property
    def active(self) -> tuple[str, ...]:
        """The mechanisms that are on."""
        named = {own for name in self.mechanisms for own in MECHANISM_SETS.get(name, [name])}
        if "bystander" in self.mechanisms and {"conformity", "all"}.isdisjoint(self.mechanisms):
            named.discard("conformity")  # its opposite takes its place in second_order
        named.update(self.model_extra or ())
        switches = {name: own.on for name, own in self.submodels.items()}
        return tuple(name for name, on in switches.items() if (name in named if on is None else on))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        active = self.active
        for name, mechanism in self.submodels.items():
            changed = mechanism.model_dump(exclude_defaults=True)
            if changed and mechanism.on is None and name not in active:
                raise ValueError(
                    f"society.{name}.{next(iter(changed))} is set, but {name} is off, so it would "
                    f"do nothing. Set society.{name}.on = true"
                )
        return self


class PolicyGroup(_Policies):
    """The parameters of each policy. Setting them does not apply it: a run names its policies."""

    own: dict[str, OwnPolicy] = Field(default_factory=dict)
    """Your own policies, each a table [policy.own.NAME] with `set`, `replace` or both."""

    @property
    def classes(self) -> dict[str, Any]:
        """The user's classes that the study names, by label: FILE.py:CLASS, or an object."""
        return vars(self)[KNOWN_CLASSES].classes if KNOWN_CLASSES in vars(self) else {}

    @field_validator("own")
    @classmethod
    def _well_named(cls, given: dict[str, OwnPolicy]) -> dict[str, OwnPolicy]:
        for name in given:
            if name == NO_POLICY or not name.replace("-", "_").isidentifier():
                raise ValueError(
                    f"{name!r} cannot name your policy. Use letters, digits, - and _, and another "
                    f"name than {NO_POLICY}"
                )
        return given


def split_policy(name: str) -> list[str]:
    """The names in "a+b". The name of a file may have a plus in it too."""
    file = python_file(name.strip())
    return [name.strip()] if file and file.is_file() else [own.strip() for own in name.split("+")]


def _by_label(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Policy[Any]]]:
    """The keys with labels in place of the policies that are classes or objects, and those."""
    given, objects = dict(given), {}

    def label(policy: Any) -> Any:
        if not isinstance(policy, Policy | type):
            return policy
        own = made(policy, Policy)
        if own.label.lower() == NO_POLICY or objects.setdefault(own.label, own) is not own:
            raise InputError(f"Two policies are called {own.label!r}. Give yours a `name`.")
        return own.label

    if isinstance(listed := given.get("policies"), Policy | type | list | tuple):
        given["policies"] = [*map(label, listed if isinstance(listed, list | tuple) else [listed])]
    if "with_policy" in given:
        given["with_policy"] = label(given["with_policy"])
    return given, objects


class SocietyKeys(Settings):
    steps: int = Field(default=365, ge=1, le=MAX_STEPS)
    """How many steps a society is followed for."""
    society: SocietySettings = SocietySettings()
    policy: PolicyGroup = PolicyGroup()
    weights: Weights = Weights()

    @model_validator(mode="wrap")
    @classmethod
    def _with_own_policies(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        """A policy's class has keys once a study names it, in `policies` or `with_policy`."""
        if not isinstance(given, dict) or not isinstance(tables := given.get("policy", {}), dict):
            return validate(given)
        tables, outside = dict(tables), {}
        known, (given, objects) = tables.pop(KNOWN_CLASSES, _Known({})).classes, _by_label(given)
        listed, named = split_names(given.get("policies")), {}
        names = [*(listed if isinstance(listed, list | tuple) else ()), given.get("with_policy")]
        for whole in (name for name in names if isinstance(name, str)):
            for name in [whole] if whole in known | objects else split_policy(whole):
                if (file := python_file(name)) and file.is_file():
                    named[name.rpartition(":")[2]] = name
                elif isinstance(own := (known | objects).get(name), Policy):
                    named[name] = own
        for name in [own for own in known | named if own.lower() not in PolicyGroup.model_fields]:
            keys = _taken(tables, name)  # those of a class that is no longer named go with it
            if name in named and "." not in name:
                own = made(named[name], Policy).with_keys(keys, f"policy.{name}")
                kind = type(own).__name__  # whose keys count for one that has a `name`, too
                keys = {} if kind in named or kind.lower() in POLICIES else _taken(tables, kind)
                outside[name] = own.with_keys(keys, f"policy.{kind}")
        study = validate(given | {"policy": tables} if "policy" in given else given)
        if named:
            vars(study)["policy"] = group = study.policy.model_copy()._holding(outside)
            vars(group)[KNOWN_CLASSES] = _Known(named)
            study.model_fields_set.add("policy")
        return study

    @model_validator(mode="after")
    def _within_the_run(self) -> Self:
        timed = [("society.inject", injection.step) for injection in self.society.inject]
        for key, step in [*timed, ("society.removal_step", self.society.removal_step or 0)]:
            if step > self.steps:
                raise ValueError(
                    f"{key} names step {step}, but the run ends at step {self.steps}. "
                    "Raise steps, or choose an earlier step"
                )
        return self
