"""The base classes of mechanisms and policies, ours and a user's. See docs/extending.md."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ...agents.mind import Situation
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.ratings import Ratings
from ...scenarios.settings import Probability, Settings, refusal
from ...scenarios.vocabulary import Action
from ..engine.incidents import Event
from ..engine.records import Records
from ..engine.world import World
from .state import Incident, Ledger, Person, Society

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeVar

    from .. import hooks
    from .policies.replacing import Replacement
    from .view import SocietyView

    S = TypeVar("S", bound=Society, default=hooks.Society)
    Hook = TypeVar("Hook", bound=Callable[..., Any])

    class _Generic(Settings, Generic[S]): ...

else:
    S = Society

    class _Generic(Settings):
        __class_getitem__ = classmethod(GenericAlias)  # Pydantic's would build a model each time


MAX_STEPS = 100_000

HalfLife = Annotated[float, Field(gt=0)]
Factor = Annotated[float, Field(ge=0, le=1000)]


@dataclass(frozen=True)
class Start:
    """A society in the making, at its start or after an edit to its people, ties or minds."""

    world: World
    ratings: Ratings
    mechanisms: tuple[str, ...]
    people: Records[Person]
    ledgers: Records[Ledger]
    clock: Any
    before: Any
    """The society before the edit, or None."""


class Submodel(_Generic[S]):
    """Its fields are study keys, and it takes part in a step by overriding the hooks below.

    Those from `before_step` on are compiled, and run while it is on, or always if they are marked
    `@always`. In them `self` holds the fields, constants and properties that are numbers. To keep
    state, give a subclass of `Society` as the type argument, as in `Mechanism[MySociety]`.
    """

    model_config = ConfigDict(ignored_types=(object,), arbitrary_types_allowed=True)

    provenance: ClassVar[str] = "assumed"
    """What its defaults rest on."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The mechanisms that it works through, or policies that stand in. One of them is enough."""
    idle: ClassVar[str] = ""
    """What follows if there is none."""
    judge_place: ClassVar[int]
    """In hooks, the place among the world's minds of the one that a field `judge` names."""

    @classmethod
    def declared(cls) -> list[type]:
        """The subclasses of `Society` that it has as type arguments, and their bases."""
        bases = (base for owner in cls.__mro__ for base in vars(owner).get("__orig_bases__", ()))
        given = [own for base in bases for own in get_args(base) if isinstance(own, type)]
        return [
            owner for own in given for owner in reversed(own.__mro__) if "members" in vars(owner)
        ]

    def with_keys(self, keys: Any, prefix: str) -> Self:
        """A copy with some fields changed. `prefix` is what its keys begin with in a study."""
        fields = type(self).model_fields
        if not isinstance(keys, Mapping):
            raise InputError(f"{prefix} is a group of keys. Set one of them, as in {prefix}.KEY.")
        keys = {key if key in fields else key.lower(): value for key, value in keys.items()}
        for key in keys.keys() - fields:
            raise unknown_name("key", f"{prefix}.{key}", [f"{prefix}.{name}" for name in fields])
        if not keys:
            return self
        try:
            BaseModel.__init__(
                checked := copy(self), **{n: getattr(self, n) for n in fields} | keys
            )
        except ValidationError as error:
            raise InputError(refusal(error.errors()[0], prefix)) from None
        return self.model_copy(update={key: getattr(checked, key) for key in keys})

    def initialise(self, start: Start) -> dict[str, Any] | None:
        """Fill in its state, and return any arrays that its `Society` adds. Plain Python."""

    def ask(self, world: World, society: S) -> None:
        """Put questions to minds that have no table, before `review`. Plain Python."""

    def before_step(self, society: S) -> None:
        """A step begins."""

    def violation_chance(self, society: S, person: int) -> float:
        """What this person's chance to violate is multiplied by."""
        return 1

    def add_incidents(self, society: S, person: int) -> None:
        """A person's turn in the queue, in which an incident about them may be added."""

    def on_violation(self, society: S, incident: Incident) -> None:
        """Somebody has violated. A secondary incident or a false accusation is no violation."""

    def before_cascade(self, society: S, incident: Incident) -> None:
        """A cascade is about to run."""

    def telling_chance(self, society: S, incident: Incident, teller: int, contact: int) -> float:
        """What the chance that one who gossips tells this contact is multiplied by."""
        return 1

    def belief_chance(self, society: S, incident: Incident, teller: int, hearer: int) -> float:
        """What the chance that this hearer heeds the teller is multiplied by."""
        return 1

    def sanction_odds(self, society: S, incident: Incident, event: Event) -> float:
        """What the odds that this person sanctions are multiplied by."""
        return 1

    def reconsider(self, society: S, incident: Incident, event: Event) -> None:
        """A person has chosen, and may think better of what they `intended`, before any policy."""

    def restrict(self, society: S, incident: Incident, event: Event) -> None:
        """Replacements have given a person's `action`, which may still be stopped."""

    def after_hop(self, society: S, incident: Incident, hop: Records[Event]) -> None:
        """A hop's people have chosen. Their actions may change, before gossip spreads."""

    def settle(self, society: S, incident: Incident, events: Records[Event]) -> None:
        """A cascade has ended."""

    def after_cascades(self, society: S) -> None:
        """All of the step's cascades have ended."""

    def review(self, society: S) -> None:
        """All questions are answered. The step's cases are decided, or overruled."""

    def enforce(self, society: S) -> None:
        """The verdicts stand. Policies, which come first, may still change a penalty's size."""

    def remember(self, society: S, number: int) -> None:
        """For the person of this number, the step's sanctions tell and what is old fades."""

    def summarise(self, society: S) -> None:
        """The last word on the step's tally."""

    def pardon(self, society: S) -> None:
        """An amnesty: drop what is held against those whose ledger says `pardoned`."""


_METHODS = [name for name, member in vars(Submodel).items() if callable(member)]
COMPILED_HOOKS = _METHODS[_METHODS.index("before_step") : _METHODS.index("pardon") + 1]
FACTOR_HOOKS = ("violation_chance", "telling_chance", "belief_chance", "sanction_odds")


class Mechanism(Submodel[S]):
    """A way in which a society remembers or responds. Name yours in `society.mechanisms`."""

    on: bool | None = None
    """Turns this mechanism on or off, whatever society.mechanisms says."""

    fixed: ClassVar[tuple[str, ...]] = ()
    """The keys that no policy may change."""

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        """What a reader should know if it is on, and people hold the minds at these places."""
        return ()


class Policy(Submodel[S]):
    """An intervention. Beside a mechanism's hooks it has the four below, in plain Python. Each
    society gets its own copy, which may keep notes on `self`."""

    start: Annotated[int, Field(ge=0, le=MAX_STEPS)] = 1
    """The first step at which the policy is in force."""
    stop: Annotated[int | None, Field(ge=1, le=MAX_STEPS)] = None
    """The last step at which it is in force. By default it stays."""
    strength: Probability = 1
    """How fully it is carried out. At 0 it changes nothing."""
    upkeep: Annotated[float, Field(ge=0, le=1e6)] = 0
    """What it costs at full strength while it is in force, per 1,000 people and step."""

    opposes: ClassVar[tuple[str, ...]] = ()
    """The policies that would undo it, and so cannot be in force at the same time."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        """With its defaults, since a user's own `__init__` need not call ours."""
        made = super().__new__(cls)
        if is_outside(cls):
            fields = {name: own for name, own in cls.model_fields.items() if not own.is_required()}
            defaults = {
                name: own.get_default(call_default_factory=True) for name, own in fields.items()
            }
            made.__setstate__({"__dict__": defaults, "__pydantic_fields_set__": set()})
            made.model_post_init(None)
        return made

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        """Defaults stay on a user's class, where a dataclass looks for them."""
        for name, field in cls.model_fields.items() if is_outside(cls) else ():
            if not (field.is_required() or field.default_factory or field.metadata):
                setattr(cls, name, field.default)

    def __setattr__(self, name: str, value: Any) -> None:
        (object if is_outside(type(self)) else Settings).__setattr__(self, name, value)

    @model_validator(mode="after")
    def _some_step(self) -> Self:
        if self.stop is not None and self.stop < self.start:
            raise ValueError(f"it stops at step {self.stop}, before its start. Raise stop")
        return self

    @property
    def label(self) -> str:
        """What results call a user's policy: its `name`, or else that of its class."""
        return getattr(self, "name", "") or type(self).__name__

    def in_force(self, step: int) -> bool:
        return self.start <= step and (self.stop is None or step <= self.stop)

    def replacements(self) -> "tuple[Replacement, ...]":
        """The actions that people take in place of others, which is all that most policies need."""
        return ()

    def change(self, step: int, timeline: "pd.DataFrame") -> Mapping[str, float] | None:
        """The study keys to change for this step, given the timeline of the steps before it."""
        return None

    def react(self, situation: Situation, action: Action) -> Action | str:
        """The action that a person takes in place of `action`. Writing this makes a run slow."""
        return action

    def after_step(self, society: "SocietyView") -> None:
        """Look at the society when a step has ended, and act on its people."""


def is_outside(kind: type) -> bool:
    """Whether a user wrote this class."""
    return not kind.__module__.startswith("normcascade.")


def overrides(kind: type[Submodel[Any]], hook: str) -> bool:
    usual = getattr(Policy, hook, None)
    return getattr(kind, hook, usual) is not usual


def always(hook: "Hook") -> "Hook":
    """Run this hook while its submodel is off too, since a policy may throw the switch."""
    vars(hook)["always"] = True
    return hook
