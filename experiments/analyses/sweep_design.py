"""Designs: from each key's values or range to the points of a sweep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import floor, prod
from typing import Any

import numpy as np

from ...scenarios.errors import InputError, import_extra
from ..study.key_kinds import number_type
from ..study.keys import RANGE

MAX_POINTS = 100_000
DEFAULT_SAMPLES = {"grid": 11, "latin_hypercube": 100, "sobol": 128}


@dataclass(frozen=True)
class Axis:
    """A varied key: its listed `values`, or else every number from the first to the last."""

    key: str
    values: tuple[Any, ...]
    is_range: bool = False

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    def description(self) -> str:
        if self.is_range:
            return "{:g} to {:g}".format(*self.values)
        shown = [f"{value:g}" if type(value) is float else str(value) for value in self.values]
        return ", ".join(shown if len(shown) <= 12 else [*shown[:3], "…", shown[-1]])

    def at(self, part: float) -> Any:
        """The value at `part` of the way along. All values and whole numbers are equally likely."""
        if not self.is_range:
            return self.values[min(floor(part * len(self.values)), len(self.values) - 1)]
        low, high = self.values
        if isinstance(low, int):
            return min(low + floor(part * (high - low + 1)), high)
        # Rounding makes the third of 0..1 in tenths 0.3, which another grid can then reuse.
        return float(f"{low + part * (high - low):.12g}")

    def levels(self, count: int) -> tuple[Any, ...]:
        """The values that a grid takes."""
        if not self.is_range:
            return self.values
        low, high = self.values
        if isinstance(low, int):
            spaced = np.linspace(low, high, count).round()
            return tuple(dict.fromkeys(int(value) for value in spaced))
        return tuple(self.at(step / (count - 1)) for step in range(count))


def read_axis(key: str, given: str | Sequence[Any]) -> Axis:
    """An entry of `sweep.vary` as an axis."""
    kind = number_type(key)
    if isinstance(given, str):
        return _read_range(key, given, kind)
    if not given:
        raise InputError(f"{key} has no values to vary over. Write {key}=A,B or {key}=LOW..HIGH.")
    values = [_as_number(value, kind) for value in given]
    return Axis(key, tuple({json.dumps(value, default=str): value for value in values}.values()))


def _as_number(value: Any, kind: type | None) -> Any:
    """The value in the key's own type. One that does not fit is left for the study to refuse."""
    try:
        number = float(value) if isinstance(value, str) else value
        fits = kind and not isinstance(value, bool) and kind(number) == number
    except (TypeError, ValueError, OverflowError):
        return value
    return kind(number) if kind and fits else value


def _read_range(key: str, text: str, kind: type | None) -> Axis:
    match = RANGE.fullmatch(text)
    assert match
    low, high, step = (Decimal(part) if part else None for part in match.groups())
    assert low is not None and high is not None
    if low >= high or (step is not None and step <= 0):
        raise InputError(
            f"The range {key}={text} is empty. Write LOW..HIGH or LOW..HIGH/STEP, with the lower "
            "number first and a step above 0."
        )
    if step is None:
        return Axis(key, tuple(_as_number(float(end), kind) for end in (low, high)), is_range=True)
    count = floor((high - low) / step) + 1
    _refuse_oversized(count)
    return read_axis(key, [float(low + place * step) for place in range(count)])


def design_points(
    axes: Sequence[Axis], design: str, samples: int | None, seed: int
) -> list[tuple[Any, ...]]:
    """Each point's values, in the order of `axes`."""
    samples = samples or DEFAULT_SAMPLES[design]
    _refuse_oversized(samples)
    if design == "grid":
        levels = [axis.levels(samples) for axis in axes]
        _refuse_oversized(prod(map(len, levels)))
        return list(product(*levels))
    varying = [place for place, axis in enumerate(axes) if axis.varies]
    if not varying:
        raise InputError(f"A {design} design needs a key that varies. Add --vary KEY=LOW..HIGH.")
    sample = (_sobol if design == "sobol" else _latin_hypercube)(len(varying), samples, seed)
    parts = np.zeros((len(sample), len(axes)))
    parts[:, varying] = sample
    return [tuple(map(Axis.at, axes, row)) for row in parts.tolist()]


def _latin_hypercube(keys: int, samples: int, seed: int) -> Any:
    """Each key's range is cut into `samples` equal slices, and each slice is used once."""
    from scipy.stats import qmc

    return qmc.LatinHypercube(keys, seed=np.random.default_rng(seed)).random(samples)  # pyright: ignore[reportCallIssue]


def _sobol(keys: int, samples: int, seed: int) -> Any:
    if samples & (samples - 1):
        raise InputError(
            f"sweep.samples is {samples}, and a Sobol design needs a power of two. "
            f"Set it to {2 ** samples.bit_length()}."
        )
    _refuse_oversized(samples * (keys + 2))
    sobol = import_extra("SALib.sample.sobol", "sensitivity")
    return sobol.sample(unit_problem(keys), samples, calc_second_order=False, seed=seed)


def unit_problem(keys: int) -> dict[str, Any]:
    """The unit cube, as SALib describes a problem."""
    return {"num_vars": keys, "names": [*map(str, range(keys))], "bounds": [[0, 1]] * keys}


def _refuse_oversized(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"This design has {points:,} points, and the limit is {MAX_POINTS:,}. Take fewer "
            'values, lower sweep.samples, or set sweep.design = "latin_hypercube".'
        )
