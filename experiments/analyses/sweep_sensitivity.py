"""Which key matters most: the part of a result's variance over the design that each explains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...agents.recorded import Floats
from ...scenarios.errors import import_extra
from ..design.designs import unit_cube
from ..stats.estimate import estimate
from ..stats.resampling import one_thread

RESAMPLES = 200
GRID_DEGREE = 20
LEAST_SOBOL_SAMPLES = 8
COLUMNS = ["mind", "measure", "key", "order", "part", "part_low", "part_high"]

Indices = dict[str, tuple[Floats, Floats, Floats]]


def sensitivity_table(
    values: pd.DataFrame, responses: Mapping[tuple[str, str], Floats], design: str, seed: int
) -> pd.DataFrame:
    """sensitivity.csv. `values` has the varying keys, and each response a number a point.

    A response is left out if it does not vary, or if too few points have a value.
    """
    rows = []
    for (mind, measure), response in responses.items():
        known = response[np.isfinite(response)]
        if values.shape[1] < 2 or len(known) < 2 or np.ptp(known) < 1e-12:
            continue
        with one_thread():
            if design == "sobol":
                indices = _sobol(response, values.shape[1], seed)
            else:
                indices = _main_effects(values, response, design == "grid", seed)
        for order, columns in indices.items():
            columns = np.clip(columns, 0, 1)  # a part of the variance, which may truly be 0 or 1
            rows += [(mind, measure, key, order, *row) for key, *row in zip(values, *columns)]  # noqa: B905
    return pd.DataFrame(rows, columns=COLUMNS)


def _sobol(response: Floats, keys: int, seed: int) -> Indices:
    # A base sample's points only count together.
    samples = response.reshape(-1, keys + 2)
    samples = samples[np.isfinite(samples).all(axis=1)]
    if len(samples) < LEAST_SOBOL_SAMPLES:
        return {}
    # SALib takes a seed of 0 for none.
    found = import_extra("SALib.analyze.sobol", "sensitivity").analyze(
        unit_cube(keys), samples.ravel(), False, num_resamples=RESAMPLES, seed=seed + 1
    )
    return {
        order: (
            found[name],
            found[name] - found[f"{name}_conf"],
            found[name] + found[f"{name}_conf"],
        )
        for order, name in (("first", "S1"), ("total", "ST"))
    }


def _main_effects(values: pd.DataFrame, response: Floats, is_grid: bool, seed: int) -> Indices:
    """Fit a sum of one curve a key. On a full grid that is the analysis of variance."""
    known = np.isfinite(response)
    response, count = response[known], known.sum()
    degree = GRID_DEGREE if is_grid else np.clip(count // (3 * values.shape[1]), 1, 3)
    bases = [_basis(values[key][known], degree) for key in values]
    if count < (1 if is_grid else 2) * sum(basis.shape[1] for basis in bases):
        return {}
    parts = _variance_parts(bases, response)
    if is_grid:
        return {"first": (parts, parts * np.nan, parts * np.nan)}
    resamples = np.random.default_rng(seed).integers(count, size=(RESAMPLES, count))
    draws = [_variance_parts([basis[r] for basis in bases], response[r]) for r in resamples]
    return {"first": estimate(np.array([parts, *draws]))}


def _basis(column: Any, degree: int) -> Floats:
    """A polynomial curve for a number that takes many values, and otherwise a term for each."""
    codes, levels = pd.factorize(column, sort=True)
    if column.dtype.kind in "if" and len(levels) > degree + 1:
        place = np.linspace(-1, 1, len(levels))[codes]
        return np.polynomial.legendre.legvander(place, degree)[:, 1:].astype(float)
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def _variance_parts(bases: Sequence[Floats], response: Floats) -> Floats:
    terms = np.hstack(bases)
    terms, centred = terms - terms.mean(axis=0), response - response.mean()
    slopes = np.linalg.lstsq(terms, centred)[0]
    ends = np.cumsum([basis.shape[1] for basis in bases])[:-1]
    parts = np.array([own.sum(axis=1).var() for own in np.split(terms * slopes, ends, axis=1)])
    return parts / max(parts.sum() + (centred - terms @ slopes).var(), 1e-300)
