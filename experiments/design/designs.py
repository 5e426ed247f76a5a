"""Designs: from parameters to the points to run. They know nothing of how a point is run."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
from math import floor, prod
from typing import Any

import numpy as np

from ...scenarios.errors import InputError, import_extra
from ..study.key_kinds import key_words, number_type
from ..study.keys import RANGE, Study
from ..study.setting import Parameter

MAX_POINTS = 100_000

Point = dict[str, Any]
"""The dotted study keys that a run changes, with their values."""
Parameters = Mapping[str, Parameter]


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
