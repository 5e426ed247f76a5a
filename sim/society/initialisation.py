"""A society's arrays, with all that its mechanisms and policies add to them."""

from collections import namedtuple
from collections.abc import Mapping
from dataclasses import fields
from functools import cache, lru_cache
from inspect import get_annotations, getmembers
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...agents.human import HumanMind
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import ACTIONS, GENDERS, Framing, Scenario
from ..engine.cascade import blank_cascade
from ..engine.draws import Draws, seed_key
from ..engine.incidents import NOBODY, Event
from ..engine.records import Record, Records, blank, record_type, room_for
from ..engine.world import World
from ..network import Network
from . import state
from .mechanisms import MECHANISMS
from .policies import POLICIES
from .settings import SocietyKeys, SocietySettings
from .submodel import Founding, Submodel
from .weights import Weights

REPLICATE, PROPENSITY, GENDER = 16, 18, 19  # purposes of draws
SPARE_EVENTS = 65_536
# Policies come first, so that a moderator can take a case from the authority.
SUBMODELS: dict[str, type[Submodel]] = {**POLICIES, **MECHANISMS, "weights": Weights}

R = TypeVar("R", bound=Record)


def _additions(base: type) -> list[type]:
    declared = dict.fromkeys(own for kind in SUBMODELS.values() for own in kind.state)
    return [own for own in declared if issubclass(own, base)]


def _whole(base: type[R]) -> type[R]:
    whole: Any = type(base.__name__, (*reversed(_additions(base)), base), {})
    return whole


Person, Ledger, Incident = _whole(state.Person), _whole(state.Ledger), _whole(state.Incident)
Tally, Clock = _whole(state.Tally), _whole(state.Clock)
_ARRAYS = (f.name for kind in (state.Society, *_additions(state.Society)) for f in fields(kind))
WholeSociety: Any = namedtuple("WholeSociety", dict.fromkeys(_ARRAYS))  # pyright: ignore[reportUntypedNamedTuple]


@cache
def _numbers(kind: type[Submodel]) -> dict[str, type]:
    """What a submodel's hooks can read of it."""
    hints = {name: field.annotation for name, field in kind.model_fields.items()}
    for name, member in getmembers(kind, lambda member: isinstance(member, property)):
        hints[name] = get_annotations(member.fget).get("return")
    numbers: Any = {name: hint for name, hint in hints.items() if hint in (bool, int, float)}
    return numbers | {"on": bool, "judge_place": int}


_OWN = [(name, np.dtype([*_numbers(kind).items()], align=True)) for name, kind in SUBMODELS.items()]
_SHARED = record_type(state.Parameters)
PARAMETERS = np.dtype((np.record, np.dtype([*_SHARED.descr, *_OWN], align=True)))


def pack_parameters(
    settings: SocietySettings, weights: Weights, policies: list[Any], judges: Mapping[str, int]
) -> state.Parameters:
    """`policies` are those that hold now, and `judges` gives the place of each judge's mind."""
    packed, active = np.zeros(1, PARAMETERS), settings.active
    for name in get_annotations(state.Parameters):
        packed[name] = getattr(settings, name) or 0
    holding = {
        name: own for name, kind in POLICIES.items() for own in policies if type(own) is kind
    }
    mechanisms = {name: getattr(settings, name) for name in MECHANISMS}
    for name, own in (holding | mechanisms | {"weights": weights}).items():
        given = {
            "on": name in active or name in holding,
            "judge_place": judges.get(getattr(own, "judge", ""), NOBODY),
        }
        numbers = _numbers(type(own))
        packed[name] = tuple(given[key] if key in given else getattr(own, key) for key in numbers)
    return packed[0]


def found_society(
    world: World,
    keys: SocietyKeys,
    seed: int,
    replicate: int,
    ratings: Ratings,
    before: Any = None,
) -> Any:
    """What a society remembers comes from the one `before`, if there is one."""
    count, clock = world.network.people, before.clock if before else blank(Clock, 1)[0]
    clock.key = Draws(int(seed_key(seed))).within(REPLICATE, replicate).key
    earlier, ledgers = before.people if before else blank(Person, 0), blank(Ledger, count)
    people = _people(world, keys.society.propensity_spread, seed, replicate, earlier)
    if before:
        ledgers[: len(earlier)] = before.ledgers
    arrays: dict[str, Any] = {
        "tally": blank(Tally, 1)[0],
        "timeline": before.timeline if before else blank(Tally, 0),
        "clock": clock,
        "parameters": before and before.parameters,
        "rules": before and before.rules,
        "replacements": before and before.replacements,
        "people": people,
        "ledgers": ledgers,
        "mind_of": world.mind_of,
        "cascade": blank_cascade(world.network, world.removed),
        "tables": world.packed_tables,
        "tolerated": tolerated_acts(world.scenarios, world.framing, ratings)[1],
        "queue": room_for(Incident, state.queue_size(count)),
        "log": blank(Event, count + SPARE_EVENTS),
        "thresholds": world.packed_tables.blank_thresholds(),
        "shifted": np.empty(len(ACTIONS)),
    }
    arrays["queue"][-1:] = blank(Incident, 1)
    founding = Founding(world, ratings, keys.society, keys.weights, people, ledgers, clock, before)
    for kind in SUBMODELS.values():
        arrays |= kind.arrays(founding)
    return WholeSociety(**arrays)


def _people(
    world: World, spread: float, seed: int, replicate: int, earlier: Records[state.Person]
) -> Records[state.Person]:
    network, people = world.network, blank(Person, world.network.people)
    normal = np.random.default_rng([seed, replicate, PROPENSITY]).standard_normal(len(people))
    people["propensity"] = np.exp(spread * normal - spread**2 / 2)  # whose mean is 1
    people[: len(earlier)] = earlier
    people["present"][list(world.removed)] = False
    people["ties"] = network.bounds[:, 2] - network.bounds[:, 0]
    drawn = np.random.default_rng([seed, replicate, GENDER]).integers(2, size=len(people))
    stated = stated_genders(network)
    people["gender"] = np.where(stated < 0, drawn, stated)
    return people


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
