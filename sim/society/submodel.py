"""What mechanisms and policies are made of. docs/extending.md walks through writing one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar

from pydantic import Field, field_validator, model_validator

from ...agents.mind import Situation
from ...scenarios.ratings import Ratings
from ...scenarios.settings import Probability, Settings, flattened
from ...scenarios.vocabulary import Action
from ..compiling import in_turn, inlined
from ..engine.incidents import Event
from ..engine.records import Records
from ..engine.world import World
from .replacements import OneOrMany, Replacement

MAX_STEPS = 100_000

HalfLife = Annotated[float, Field(gt=0)]
Factor = Annotated[float, Field(ge=0, le=1000)]
Hook = TypeVar("Hook", bound=Callable[..., Any])


@dataclass(frozen=True)
class Founding:
    """A society in the making, at its start or after an edit to its people, ties or minds."""

    world: World
    ratings: Ratings
    settings: Any
    """The `SocietySettings`."""
    weights: Any
    people: Any
    ledgers: Any
    clock: Any
    before: Any
    """The society before the edit, or None."""


class Submodel(Settings):
    """Its fields are its study keys, and it takes part in a step by overriding the hooks below.

    Hooks are compiled, and run only while the submodel is on unless they are marked `@always`. In
    them `self` holds the fields and properties that are numbers. They may be annotated with the
    submodel's own `state`, which is why the arguments here are open.
    """

    state: ClassVar[tuple[type, ...]] = ()
    """Its subclasses of the Person, Ledger, Incident, Tally, Clock and Society of state.py."""
    standing: ClassVar[str] = "assumed"
    """What its defaults rest on."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The mechanisms that it works through, or policies that stand in. One of them is enough."""
    idle: ClassVar[str] = ""
    """What follows if there is none."""
    judge_place: ClassVar[int]
    """In hooks, the place among the world's minds of the one that a field `judge` names."""

    @classmethod
    def arrays(cls, founding: Founding) -> dict[str, Any]:
        """The fields that its `Society` adds. Plain Python, as is `ask`."""
        return {}

    @classmethod
    def ask(cls, world: World, society: Any) -> None:
        """Put questions to minds that have no table, between `adjourn` and `review`."""

    def prepare(self, society: Any) -> None:
        """A step begins."""

    def restraint(self, person: Any) -> float:
        """What a person's chance to violate is divided by: 1 or more."""
        return 1

    def freedom(self, society: Any, person: int) -> float:
        """What that chance is multiplied by: 1 or less."""
        return 1

    def arise(self, society: Any, person: int) -> None:
        """A person's turn in the queue, in which an incident about them may be added."""

    def commit(self, society: Any, incident: Any) -> None:
        """Somebody has violated. A secondary incident or a false accusation is no violation."""

    def begin(self, society: Any, incident: Any) -> None:
        """A cascade is about to run."""

    def sway(self, society: Any, incident: Any, event: Event) -> float:
        """What the odds that this person sanctions are multiplied by."""
        return 1

    def reconsider(self, society: Any, incident: Any, event: Event) -> None:
        """A person has chosen, and may think better of what they `intended`, before any policy."""

    def restrict(self, society: Any, incident: Any, event: Event) -> None:
        """Replacements have given a person's `action`, which may still be stopped."""

    def intervene(self, society: Any, incident: Any, hop: Records[Event]) -> None:
        """A hop's people have chosen. Their actions may change, before gossip spreads."""

    def settle(self, society: Any, incident: Any, events: Records[Event]) -> None:
        """A cascade has ended."""

    def adjourn(self, society: Any) -> None:
        """All of the step's cascades have ended."""

    def review(self, society: Any) -> None:
        """All questions are answered. The cases on the docket are decided, or overruled."""

    def close(self, society: Any) -> None:
        """The verdicts stand. Policies, which come first, may still change a penalty's size."""

    def remember(self, person: Any, tally: Any) -> None:
        """For each person, the step's sanctions tell and what is old fades."""

    def summarise(self, society: Any) -> None:
        """The last word on the step's tally."""

    def pardon(self, society: Any) -> None:
        """An amnesty: drop what is held against those whose ledger says `pardoned`."""


class Mechanism(Submodel):
    on: bool | None = None
    """Turns this mechanism on or off, whatever society.mechanisms says."""

    fixed: ClassVar[tuple[str, ...]] = ()
    """The keys that no policy may change."""

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        """What a reader should know if it is on, and people hold the minds at these places."""
        return ()


class PolicySettings(Submodel):
    start: int = Field(default=1, ge=0, le=MAX_STEPS)
    """The first step at which the policy holds."""
    stop: int | None = Field(default=None, ge=1, le=MAX_STEPS)
    """The last step at which it holds. By default it stays."""
    strength: Probability = 1
    """How fully it is carried out. At 0 it changes nothing."""
    upkeep: float = Field(default=0, ge=0, le=1e6)
    """What it costs at full strength while it holds, per 1,000 people and step."""

    opposes: ClassVar[tuple[str, ...]] = ()
    """The policies that would undo it, and so cannot hold at the same time."""

    @model_validator(mode="after")
    def _some_step(self) -> Self:
        if self.stop is not None and self.stop < self.start:
            raise ValueError(f"it stops at step {self.stop}, before its start. Raise stop")
        return self

    def replacements(self) -> tuple[Replacement, ...]:
        """The actions that people take in place of others, which is all that most policies need."""
        return ()


def always(hook: Hook) -> Hook:
    """Run this hook while its submodel is off too, since a policy may throw the switch."""
    vars(hook)["always"] = True
    return hook


def each(submodels: Mapping[str, type[Submodel]], hook: Callable[..., Any]) -> Callable[..., float]:
    """A compiled `call(parameters, *arguments)` of the submodels' own versions of `hook`, in turn.
    It returns the product of what they return."""
    own = {name: getattr(kind, hook.__name__) for name, kind in submodels.items()}
    return in_turn([(n, inlined(f), "always" in vars(f)) for n, f in own.items() if f is not hook])


if TYPE_CHECKING:
    import pandas as pd

    from .view import SocietyView


class Policy:
    """Subclass this and write `change`, `react` or `after_step`. Each society gets its own copy."""

    name: str = ""
    """Shown in results; the class's name if left empty."""
    start: int = 1
    stop: int | None = None
    upkeep: float = 0
    """What it costs while it holds, per 1,000 people and step."""

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    def change(self, step: int, timeline: "pd.DataFrame") -> Mapping[str, float] | None:
        """The study keys to change for this step, given the timeline of the steps before it."""
        return None

    def react(self, situation: Situation, action: Action) -> Action | str:
        """The action that a person takes in place of `action`. Writing this makes a run slow."""
        return action

    def after_step(self, society: "SocietyView") -> None:
        """Look at the society when a step has ended, and act on its people."""


class OwnPolicy(PolicySettings):
    """A user's policy: study keys to change, and actions to replace."""

    set: dict[str, bool | float] = Field(default_factory=dict)
    """Study keys and the values that they have while the policy holds."""
    replace: Annotated[tuple[Replacement, ...], OneOrMany] = ()
    """Actions that people take in place of others."""

    @field_validator("set", mode="before")
    @classmethod
    def _dotted(cls, keys: Any) -> Any:
        return dict(flattened(keys)) if isinstance(keys, Mapping) else keys

    def replacements(self) -> tuple[Replacement, ...]:
        return self.replace
