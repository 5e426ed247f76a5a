"""What a study assumes, with plausible ranges, and the designs that turn ranges into points.

They know nothing of how a point is run.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from math import ceil, floor, inf, prod
from typing import Any

import numpy as np
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ...agents.human import HumanMind
from ...scenarios.errors import InputError, import_extra
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import SANCTION_CODES, SANCTIONS, Scenario
from ...sim.networks.settings import FAMILY_KEYS
from ...sim.society.policy_parts import heeds_strength
from ...sim.society.settings import split_policy
from ...sim.society.submodel import Policy
from ...sim.society.weights import TERMS
from ..study.key_kinds import field_number_type, key_value, key_words, number_type
from ..study.keys import RANGE, Study
from ..study.setting import Parameter, setting_parameters

MAX_POINTS = 100_000

Point = dict[str, Any]
"""The dotted study keys that a run changes, with their values."""
Parameters = Mapping[str, Parameter]
FACTOR = 3
# Word travels about two steps in the field, and hardly a cascade gets as far as the last of these.
OPEN_HOPS = (2, 4, 8, 16, 32)
# The keys that bear on the cost only through one weight.
BEHIND_WEIGHTS = {
    "excess": ["due"],
    "unanswered": ["grave_from"],
    "cheering": ["support", "praise"],
}


def parameters(study: Study, command: str, generated: bool = True) -> dict[str, Parameter]:
    """By dotted key, all that bears on `command` and has a range. What is off stays off.

    A setting's range holds while the study keeps the setting's value; any other value is taken as
    assumed. Pass `generated=False` for a graph from Python, whose shape is no assumption.
    """
    found = {}
    for prefix, settings, names in _groups(study, command, generated and not study.network.file):
        for name, field in type(settings).model_fields.items():
            if name in (names or [name]) and field_number_type(field):
                found[f"{prefix}.{name}"] = _around(f"{prefix}.{name}", study, field)
    for key, own in setting_parameters(study.setting).items():
        if key_value(study, key) == own.value and (key in found or _shapes(key, study, generated)):
            low, high = map(number_type(key) or float, (own.low or 0, own.high or 0))
            found[key] = replace(own, low=low, high=high, words=key_words(key))
    return {key: own for key, own in found.items() if own.low < own.high}


def _shapes(key: str, study: Study, generated: bool) -> bool:
    name = key.removeprefix("network.")
    return generated and not study.network.file and name in FAMILY_KEYS[study.network.kind]


def _groups(
    study: Study, command: str, generated: bool
) -> Iterator[tuple[str, BaseModel, list[str]]]:
    """Groups of keys, with the names of those that are assumed, or none if all are."""
    yield "gossip", study.gossip, []
    yield "witnesses", study.witnesses, []
    if generated:
        shapes = [k for k in FAMILY_KEYS[study.network.kind] if k in ("clustering", "bridges")]
        yield "network", study.network, ["people", "strong_degree", "weak_degree", *shapes]
    if command not in ("run", "policies"):
        return
    yield "society", study.society, ["violation_rate", "propensity_spread"]
    for name in study.society.active:
        yield f"society.{name}", getattr(study.society, name), []
    if command == "policies":
        behind = [
            k for name, own in BEHIND_WEIGHTS.items() if getattr(study.weights, name) for k in own
        ]
        yield "weights", study.weights, [*list(TERMS)[1:], *SANCTIONS, *behind]  # less the unit
    tried = study.tried_policies if command == "policies" else [study.with_policy or ""]
    parts = {part.rpartition(":")[2].lower() for name in tried for part in split_policy(name)}
    own = {f"own.{name}": settings for name, settings in study.policy.own.items()}
    for name, settings in (dict(study.policy) | own).items():
        if isinstance(settings, Policy) and name.removeprefix("own.").lower() in parts:
            # A policy that sets keys may throw a switch, which cannot be done in part.
            is_whole = getattr(settings, "set", None) or not heeds_strength(type(settings))
            fixed = ("start", "stop", *["strength"] * bool(is_whole))
            yield f"policy.{name}", settings, [key for key, _ in settings if key not in fixed]


def _around(key: str, study: Study, field: FieldInfo) -> Parameter:
    value, levels = key_value(study, key), ()
    most = min((limit.le for limit in field.metadata if hasattr(limit, "le")), default=inf)
    least = max((limit.ge for limit in field.metadata if hasattr(limit, "ge")), default=0)
    if key == "gossip.outsiders":
        ends, source = [0, max(value, 1)], "From telling no outsider to telling them as anybody."
    elif key == "gossip.max_hops" and value is None:
        levels = OPEN_HOPS
        ends, source = [levels[0], levels[-1]], "From two steps to, in effect, no limit."
    elif value is None:
        ends, source = [0, 0], ""
    elif key.endswith(".odds"):
        ends, source = sorted([value**0.5, value**1.5]), "Half to 1.5 times its logarithm."
    elif key.endswith(".strength"):
        ends, source = [value / 2, value], "From half carried out to wholly."
    elif key.startswith("weights.") and most > 1:
        ends, source = [value / FACTOR, value * FACTOR], "A third to three times its value."
    elif most == 1:
        # How well a policy works is the least known of all.
        factor = FACTOR**2 if key.startswith("policy.") else FACTOR
        ends = [part / (part + 1 - value) for part in (value / factor, value * factor)]
        source = f"Its odds divided and multiplied by {factor}."
    else:
        ends, source = [value * 0.5, value * 1.5], "Half to 1.5 times its value."
    if key == "network.people":
        # Room for everybody's ties at the top of their ranges, or else no fewer than there are.
        ties = 1.5 * (study.network.strong_degree + study.network.weak_degree)
        least = min(ceil(2 * ties), study.network.people)
    low, high = max(ends[0], least), min(ends[1], most)
    if field_number_type(field) is int:
        low, high = floor(low), ceil(high)
    else:
        low, high = float(f"{low:.3g}"), float(f"{high:.3g}")
    return Parameter(key, value, low, high, "assumed", source, key_words(key), levels)


def ends(parameters: Parameters) -> list[Point]:
    """One parameter at a time, at each end of its range that is not the study's own value."""
    return [
        {key: end}
        for key, own in parameters.items()
        for end in (own.low, own.high)
        if end != own.value
    ]


def grid(parameters: Parameters, count: int = 11) -> list[Point]:
    """Every combination of the listed values, and of `count` values from each range."""
    _refuse_oversized(count)
    levels = [own.levels or _spaced(own, count) for own in parameters.values()]
    _refuse_oversized(prod(map(len, levels)))
    return [dict(zip(parameters, values, strict=True)) for values in product(*levels)]


def _spaced(own: Parameter, count: int) -> tuple[Any, ...]:
    parts = np.linspace(0, 1, count)
    if isinstance(own.low, int) and own.value is None:
        return tuple(dict.fromkeys(round(own.low + part * (own.high - own.low)) for part in parts))
    return tuple(dict.fromkeys(map(own.at, parts.tolist())))


def hypercube(parameters: Parameters, count: int = 100, seed: int = 0) -> list[Point]:
    """Each distribution is cut into `count` equally likely slices, and each slice is used once."""
    from scipy.stats import qmc

    _refuse_oversized(count)
    sampler = qmc.LatinHypercube(_varying(parameters), seed=np.random.default_rng(seed))  # pyright: ignore[reportCallIssue]
    return _points(parameters, sampler.random(count))


def sobol(parameters: Parameters, count: int = 128, seed: int = 0) -> list[Point]:
    """Saltelli's design for Sobol indices: `count` times two more points than there are keys."""
    if count & (count - 1):
        raise InputError(
            f"sweep.samples is {count}, and a Sobol design needs a power of two. "
            f"Set it to {2 ** count.bit_length()}."
        )
    _refuse_oversized(count * (_varying(parameters) + 2))
    sample = import_extra("SALib.sample.sobol", "sensitivity").sample
    cube = unit_cube(_varying(parameters))
    return _points(parameters, sample(cube, count, calc_second_order=False, seed=seed))


def unit_cube(keys: int) -> dict[str, Any]:
    """As SALib describes a problem."""
    return {"num_vars": keys, "names": [*map(str, range(keys))], "bounds": [[0, 1]] * keys}


def _varying(parameters: Parameters) -> int:
    if count := sum(own.varies for own in parameters.values()):
        return count
    raise InputError("This design needs a key that varies. Add --vary KEY=LOW..HIGH.")


def _points(parameters: Parameters, sample: Any) -> list[Point]:
    parts = np.zeros((len(sample), len(parameters)))
    parts[:, [own.varies for own in parameters.values()]] = sample
    return [
        {key: own.at(part) for (key, own), part in zip(parameters.items(), row, strict=True)}
        for row in parts.tolist()
    ]


def _refuse_oversized(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"This design has {points:,} points, and the limit is {MAX_POINTS:,}. Take fewer "
            'values, lower sweep.samples, or set sweep.design = "latin_hypercube".'
        )


def asked_parameter(key: str, given: str | Sequence[Any], study: Study | None = None) -> Parameter:
    """What a user asks to vary: a list of values, "LOW..HIGH" or "LOW..HIGH/STEP"."""
    kind = number_type(key, study)
    if isinstance(given, str):
        match = RANGE.fullmatch(given)
        assert match
        low, high, step = Decimal(match[1]), Decimal(match[2]), Decimal(match[3] or 1)
        if low >= high or step <= 0:
            raise InputError(
                f"The range {key}={given} is empty. Write LOW..HIGH or LOW..HIGH/STEP, with the "
                "lower number first and a step above 0."
            )
        if not match[3]:
            first, last = (_as_number(float(end), kind) for end in (low, high))
            return Parameter(key, low=first, high=last, words=key_words(key))
        _refuse_oversized(count := floor((high - low) / step) + 1)
        given = [float(low + place * step) for place in range(count)]
    if not given:
        raise InputError(f"{key} has no values to vary over. Write {key}=A,B or {key}=LOW..HIGH.")
    values = [_as_number(value, kind) for value in given]
    distinct = {json.dumps(value, default=str): value for value in values}
    return Parameter(key, words=key_words(key), levels=tuple(distinct.values()))


def _as_number(value: Any, kind: type | None) -> Any:
    """The value in the key's own type. One that does not fit is left for the study to refuse."""
    try:
        number = float(value) if isinstance(value, str) else value
        fits = kind and not isinstance(value, bool) and kind(number) == number
    except (TypeError, ValueError, OverflowError):
        return value
    return kind(number) if kind and fits else value


def spanning_order(scenarios: Sequence[Scenario], ratings: Ratings, study: Study) -> list[Scenario]:
    """An order in which the first few, however many, cover each moral foundation and run from acts
    that people let pass to those that they sanction. Each is a systematic random sample."""
    people, rates = HumanMind(ratings), [own.severity or 0 for own in scenarios]
    if all(people.covers(own, study.framing) for own in scenarios):
        chances = people.table(scenarios, study.framing).chances
        rates = chances[..., SANCTION_CODES].sum(axis=(1, 2, 3)).round(9)
    ranked = sorted(
        zip(scenarios, rates, strict=True), key=lambda p: (p[0].foundation, p[1], p[0].key)
    )
    bits, start = len(ranked).bit_length(), np.random.default_rng(study.seed).random()
    # Counting with the bits reversed keeps halving the widest gap.
    parts = (int(f"{count:0{bits}b}"[::-1], 2) / 2**bits for count in range(2**bits))
    return [*dict.fromkeys(ranked[int((start + part) % 1 * len(ranked))][0] for part in parts)]
