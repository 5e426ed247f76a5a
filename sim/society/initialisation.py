"""A society's arrays, with all that its mechanisms and policies add to them."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from importlib.util import module_from_spec, spec_from_file_location
from inspect import get_annotations, signature
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ...agents.human import HumanMind
from ...scenarios.errors import InputError
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import ACTIONS, GENDERS, Framing, Scenario
from ..compiling import Call, adopted, code_folder, in_turn
from ..engine.cascade import blank_cascade
from ..engine.draws import Draws, seed_key
from ..engine.incidents import NOBODY, Event
from ..engine.records import NUMBERS, Record, Records, blank, record_type, room_for, united
from ..engine.world import World
from ..network import Network
from . import state
from .mechanisms import MECHANISMS
from .outside import compiled_hooks, members, mentions, prepared, try_hook
from .policies import POLICIES
from .settings import SocietySettings
from .submodel import FACTOR_HOOKS, Policy, Start, Submodel, is_outside
from .weights import Weights

REPLICATE, PROPENSITY, GENDER = 16, 18, 19  # purposes of draws
SPARE_EVENTS = 65_536
SHARED_KEYS = get_annotations(state.Parameters)
STEP_MODULES: dict[str, "Layout"] = {}
"""For each copy of step.py that was loaded, by its name, what it is compiled for."""
_loading = Lock()

Kind = type[Submodel[Any]]


class Layout:
    """The records and the compiled step of a society that has these `outside` classes too."""

    def __init__(self, outside: tuple[Kind, ...]) -> None:
        self.outside = outside
        own = {f"outside_{place}": kind for place, kind in enumerate(outside)}
        policies = {name: kind for name, kind in own.items() if issubclass(kind, Policy)}
        # Policies come first, so that a moderator can take a case from the authority.
        self.kinds: dict[str, Kind] = {**POLICIES, **policies, **MECHANISMS, **own}
        self.kinds["weights"] = Weights
        self.names = {kind: name for name, kind in self.kinds.items()}
        societies: Any = dict.fromkeys(
            own for kind in self.kinds.values() for own in kind.declared()
        )
        self._declared = [member for society in societies for member in society.members.items()]
        self.arrays = list(dict.fromkeys(name for name, _ in self._declared))
        self.person = self._whole("people", state.Person)
        self.ledger = self._whole("ledgers", state.Ledger)
        self.incident = self._whole("queue", state.Incident)
        self.tally = self._whole("tally", state.Tally)
        self.clock = self._whole("clock", state.Clock)
        self._numbers = {kind: _numbers(kind) for kind in self.kinds.values()}
        groups = [(self.names[kind], [*own.items()]) for kind, own in self._numbers.items()]
        fields = [
            *SHARED_KEYS.items(),
            *((name, np.dtype(own, align=True)) for name, own in groups),
        ]
        self.parameters = np.dtype((np.record, np.dtype(fields, align=True)))

    def _whole(self, member: str, base: type[Record]) -> Any:
        kinds = [(get_args(hint) or [hint])[0] for name, hint in self._declared if name == member]
        if not all(isinstance(kind, type) and issubclass(kind, base) for kind in kinds):
            raise InputError(f"Declare `{member}` with a subclass of hooks.{base.__name__}.")
        whole: Any = type(base.__name__, (base,), {})
        whole.columns = united(*(kind.columns for kind in kinds))
        return whole

    @cached_property
    def step(self) -> Any:
        """step.py, loaded for this layout. The name of the copy holds a hash of the user's code
        and state, so that an edit to them meets no code that was compiled before."""
        parts = [self.arrays, self.parameters.descr]
        records = (self.person, self.ledger, self.incident, self.tally, self.clock)
        parts += [record_type(kind).descr for kind in records]
        for kind in self.outside:
            for name, hook in compiled_hooks(kind).items():
                parts.append([kind.__name__, name, "always" in vars(hook), *prepared(hook)])
        name = f"{__package__}.step_{hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}"
        with _loading:
            if name not in sys.modules:
                STEP_MODULES[name] = self
                spec: Any = spec_from_file_location(name, Path(__file__).with_name("step.py"))
                module = module_from_spec(spec)
                spec.loader.exec_module(module)
                sys.modules[name] = module
        return sys.modules[name]

    def has_outside(self, hook: str) -> bool:
        return any(hook in compiled_hooks(kind) for kind in self.outside)

    def each(self, hook: str) -> Callable[..., float]:
        """A compiled `call(parameters, *arguments)` of every submodel's own version of the hook,
        in turn. It returns the product of what they return."""
        calls = []
        for name, kind in self.kinds.items():
            if own := compiled_hooks(kind).get(hook):
                fault = f"{kind.__name__}.{hook} gave a negative or no number. Return 0 or more."
                complaint = fault * (is_outside(kind) and hook in FACTOR_HOOKS)
                calls.append(
                    Call(name, adopted(own, is_outside(kind)), "always" in vars(own), complaint)
                )
        return in_turn(calls)

    def try_outside(self, society: Any) -> None:
        """Refuse a hook that cannot be compiled, unless this step has been compiled before."""
        if not self.outside or any(code_folder(self.step.__name__).rglob("*.nbc")):
            return
        samples = {"society": society, "incident": society.queue[0], "event": society.log[0]}
        samples |= {"events": society.log, "hop": society.log}
        for kind in self.outside:
            own = society.parameters[self.names[kind]]
            for hook in compiled_hooks(kind):
                _, *names = signature(getattr(Submodel, hook)).parameters
                try_hook(kind, hook, (own, *(samples.get(name, 0) for name in names)))

    def pack(
        self, packed: NDArray[np.void], own: Submodel[Any], on: bool, judges: Mapping[str, int]
    ) -> None:
        """Write what its hooks can read of a submodel. `judges` has their minds' places."""
        if (kind := type(own)) in self.names:
            given = {"on": on, "judge_place": judges.get(getattr(own, "judge", ""), NOBODY)}
            values = (
                given[key] if key in given else getattr(own, key) for key in self._numbers[kind]
            )
            packed[self.names[kind]] = tuple(values)

    def pack_society(
        self, settings: SocietySettings, weights: Weights, judges: Mapping[str, int]
    ) -> NDArray[np.void]:
        """The parameters without a policy, as an array of one record."""
        packed, active = np.zeros(1, self.parameters), settings.active
        for name in SHARED_KEYS:
            packed[name] = getattr(settings, name) or 0
        for name, own in (settings.submodels | {"weights": weights}).items():
            self.pack(packed, own, name in active, judges)
        return packed


@lru_cache(maxsize=32)
def layout_for(outside: tuple[Kind, ...]) -> Layout:
    return Layout(outside)


def _numbers(kind: Kind) -> dict[str, type]:
    """What a submodel's compiled hooks can read of it."""
    hints, used = {}, mentions(*compiled_hooks(kind).values())
    for name, member in members(kind).items():
        if isinstance(member, property) and name in used:
            stated = get_annotations(member.fget).get("return")  # pyright: ignore[reportArgumentType]
            hints[name] = stated if stated in NUMBERS else float
        elif not name.startswith("__"):
            hints[name] = type(member)
    hints |= {name: field.annotation for name, field in kind.model_fields.items()}
    numbers = {name: hint for name, hint in hints.items() if hint in NUMBERS}
    return numbers | {"on": bool, "judge_place": int}


def initialise(
    layout: Layout,
    world: World,
    settings: SocietySettings,
    submodels: Iterable[Submodel[Any]],
    seed: int,
    replicate: int,
    ratings: Ratings,
    before: Any = None,
) -> Any:
    """What a society remembers comes from the one `before`, if there is one."""
    count, clock = world.network.people, before.clock if before else blank(layout.clock, 1)[0]
    clock.key = Draws(int(seed_key(seed))).within(REPLICATE, replicate).key
    people, ledgers = blank(layout.person, count), blank(layout.ledger, count)
    _draw_people(people, world, settings.propensity_spread, seed, replicate, before)
    if before:
        ledgers[: len(before.ledgers)] = before.ledgers
    arrays: dict[str, Any] = {
        "tally": blank(layout.tally, 1)[0],
        "timeline": before.timeline if before else blank(layout.tally, 0),
        "clock": clock,
        "parameters": before.parameters if before else np.zeros(1, layout.parameters)[0],
        "rules": before.rules if before else world.rules,
        "replacements": before.replacements if before else blank(state.Replacing, 0),
        "people": people,
        "ledgers": ledgers,
        "mind_of": world.mind_of,
        "cascade": blank_cascade(world.network, world.removed),
        "tables": world.packed_tables,
        "tolerated": tolerated_acts(world.scenarios, world.framing, ratings)[1],
        "queue": room_for(layout.incident, state.queue_size(count)),
        "log": room_for(Event, count + SPARE_EVENTS),
        "thresholds": world.packed_tables.blank_thresholds(),
        "shifted": np.empty(len(ACTIONS)),
    }
    arrays["queue"][-1:] = blank(layout.incident, 1)
    start = Start(world, ratings, settings.active, people, ledgers, clock, before)
    for own in submodels:
        arrays |= own.initialise(start) or {}
    for name in arrays.keys() ^ layout.arrays:
        raise InputError(f"The array `{name}` must be both declared and returned by `initialise`.")
    return layout.step.WholeSociety(**arrays)


def _draw_people(
    people: Records[state.Person],
    world: World,
    spread: float,
    seed: int,
    replicate: int,
    before: state.Society | None,
) -> None:
    network = world.network
    normal = np.random.default_rng([seed, replicate, PROPENSITY]).standard_normal(len(people))
    people["propensity"] = np.exp(spread * normal - spread**2 / 2)  # whose mean is 1
    if before:
        people[: len(before.people)] = before.people
    people["present"][list(world.removed)] = False
    people["ties"] = network.bounds[:, 2] - network.bounds[:, 0]
    drawn = np.random.default_rng([seed, replicate, GENDER]).integers(2, size=len(people))
    stated = stated_genders(network)
    people["gender"] = np.where(stated < 0, drawn, stated)


def stated_genders(network: Network) -> NDArray[np.int64]:
    """Each person's gender by the network's `gender` attribute; -1 if no wording fits it."""
    genders = np.full(network.people, -1)
    if network.attributes is not None and "gender" in network.attributes:
        for code, gender in enumerate(GENDERS):
            genders[network.attributes["gender"].isin([gender.value]).to_numpy()] = code
    return genders


@lru_cache(maxsize=8)
def tolerated_acts(
    scenarios: tuple[Scenario, ...], framing: Framing, ratings: Ratings
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which scenarios people rated, and which they would let pass. An unrated one is neither."""
    human = HumanMind(ratings)
    rated = np.array([human.covers(scenario, framing) for scenario in scenarios])
    tolerated = np.zeros_like(rated)
    if rated.any():
        tolerated[rated] = human.tolerated(list(compress(scenarios, rated)), framing)
    return rated, tolerated
