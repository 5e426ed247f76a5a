"""The study keys of a society over time. Each mechanism and policy brings its own."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, create_model, field_validator, model_validator

from ...scenarios.errors import unknown_name
from ...scenarios.settings import Names, Probability, Settings
from .mechanisms import MECHANISM_SETS, MECHANISMS
from .policies import NO_POLICY, POLICIES
from .state import MAX_INJECTIONS
from .submodel import MAX_STEPS, OwnPolicy, Submodel
from .weights import Weights


def _keys_of(submodels: Mapping[str, type[Submodel]]) -> type[Settings]:
    groups: dict[str, Any] = {name: (kind, kind()) for name, kind in submodels.items()}
    return create_model("Submodels", __base__=Settings, **groups)


if TYPE_CHECKING:
    _Mechanisms = _Policies = Settings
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


class SocietySettings(_Mechanisms):
    """How violations arise, and the mechanisms by which a society remembers them."""

    mechanisms: Names = ()
    """The mechanisms to turn on: their names, or the sets memory, second_order, stakes, all."""
    violation_rate: Probability = 0.01
    """The mean chance that a person violates in a step, before remorse and deterrence."""
    propensity_spread: float = Field(default=1, ge=0, le=3)
    """How far people differ in that chance: the standard deviation of its logarithm."""
    inject: tuple[Injection, ...] = Field(default=(), max_length=MAX_INJECTIONS)
    """Violations that happen for certain, such as [{step = 10, person = "hub"}]."""
    generations: int = Field(default=2, ge=0, le=100)
    """How many times over one incident may set off another."""
    removal_step: int | None = Field(default=None, ge=1)
    """The step at which all who hold another mind take the baseline mind."""

    @field_validator("mechanisms")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(name.lower() for name in names)
        for name in names:
            if name not in (*MECHANISMS, *MECHANISM_SETS):
                raise unknown_name("mechanism", name, (*MECHANISMS, *MECHANISM_SETS))
        return names

    @field_validator("inject", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict | Injection) else given

    @property
    def active(self) -> tuple[str, ...]:
        """The mechanisms that are on."""
        named = {own for name in self.mechanisms for own in MECHANISM_SETS.get(name, [name])}
        if "bystander" in self.mechanisms and {"conformity", "all"}.isdisjoint(self.mechanisms):
            named.discard("conformity")  # its opposite takes its place in second_order
        switches = {name: getattr(self, name).on for name in MECHANISMS}
        return tuple(name for name, on in switches.items() if (name in named if on is None else on))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        active = self.active
        for name in MECHANISMS:
            mechanism = getattr(self, name)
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


class SocietyKeys(Settings):
    steps: int = Field(default=365, ge=1, le=MAX_STEPS)
    """How many steps a society is followed for."""
    society: SocietySettings = SocietySettings()
    policy: PolicyGroup = PolicyGroup()
    weights: Weights = Weights()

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
