"""From a sweep's table of points: where a verdict holds, what moves it, and where it tips."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import Floats
from ...scenarios.errors import import_extra
from ..design.designs import unit_cube
from ..stats.estimate import estimate
from ..stats.resampling import one_thread

BASELINE, ABSENT = "baseline", "absent"
"""Verdicts that are evidence of nothing: on the baseline, and on a mind that nobody has."""
CLAIMS = ("more", "fewer", "tips_alone", "same_favourite", "worse_favourite", "sign_flip")
SWITCHING_COLUMNS = ["mind", "finding", "key", "where", "points", "part", "part_elsewhere"]
MOST_KEYS, MOST_CUTS, FALSE_ALARMS = 2, 9, 0.05
RESAMPLES = 200
GRID_DEGREE = 20
LEAST_SOBOL_SAMPLES = 8
SENSITIVITY_COLUMNS = ["mind", "measure", "key", "order", "part", "part_low", "part_high"]

Indices = dict[str, tuple[Floats, Floats, Floats]]


def findings(verdicts: pd.DataFrame) -> dict[str, Any]:
    """For each row, whether each finding holds; missing where it does not apply."""
    words = verdicts["verdict"]
    compared = ~words.isin([BASELINE, ABSENT, "untested", ""])
    if "favourite" in verdicts:
        flips = verdicts["sign_flips"] > 0
        found = {
            "same_favourite": (words == "same choice").where(compared),
            "worse_favourite": (words == "worse").where(compared),
            "sign_flip": flips.where(compared | flips),
        }
        names = verdicts["favourite"].where(~words.isin([ABSENT, ""]))
        return found | {
            f"favourite:{name}": (names == name).where(names.notna())
            for name in names.dropna().unique()
        }
    found = {word: (words == word).where(compared) for word in ("more", "same", "unclear", "fewer")}
    if "runaway" in verdicts:
        tips, known = verdicts["runaway"] >= verdicts["runaway_limit"], verdicts["runaway"].notna()
        alone = tips & ~tips.groupby(verdicts["point"]).transform("first")
        found["tips"] = tips.where(known & (words != ABSENT))
        found["tips_alone"] = alone.where(known & compared)
    return found


def robustness_table(minds: pd.Series, findings: Mapping[str, Any], sampled: bool) -> pd.DataFrame:
    """robustness.csv: the share of points at which each finding holds.

    Where the points are a sample of a range, the share has Clopper and Pearson's interval.
    """
    by_mind = pd.DataFrame(findings).astype(float).groupby(minds.to_numpy(), sort=False)
    table = pd.DataFrame({"points": by_mind.sum().stack(), "of": by_mind.count().stack()})
    table = table[table["of"] > 0].astype(int).rename_axis(["mind", "finding"]).reset_index()
    ends = np.full((len(table), 2), np.nan)
    if sampled:
        from scipy.stats import binomtest

        for row, counts in enumerate(zip(table["points"], table["of"], strict=True)):
            ends[row] = binomtest(*counts).proportion_ci()
    part = table["points"] / table["of"]
    return table.assign(part=part, part_low=ends[:, 0], part_high=ends[:, 1])


def switching_values(
    verdicts: pd.DataFrame, findings: Mapping[str, Any], keys: Sequence[str], design: str
) -> pd.DataFrame:
    """hinges.csv: for each finding that holds at only some points, the keys that decide it most.

    It holds at `part` of the `points` where the key is as `where` says, and `part_elsewhere` of the
    rest. Among sampled points a key counts only if Fisher's exact test, corrected for all the
    cuts that were tried, rules out chance.
    """
    claims = pd.DataFrame({name: findings[name] for name in CLAIMS if name in findings})
    if design == "sobol":  # the points between a base sample's first and last are mixtures of them
        claims = claims[(verdicts["point"] % (len(keys) + 2)).isin([0, len(keys) + 1])]
    rows = []
    for mind, own in claims.astype(float).groupby(verdicts["mind"], sort=False):
        for name, holds in own.items():
            if (holds := holds.dropna()).nunique() == 2:
                values = verdicts.loc[holds.index, list(keys)]
                found = _best_cuts(values, holds.to_numpy(bool), design != "grid")
                rows += [(mind, name, *cut) for cut in found]
    return pd.DataFrame(rows, columns=SWITCHING_COLUMNS)


def _best_cuts(
    values: pd.DataFrame, holds: NDArray[np.bool_], sampled: bool
) -> list[tuple[Any, ...]]:
    from scipy.stats import hypergeom

    cuts = [(key, *cut) for key, column in values.items() for cut in _cuts(column, holds)]
    best: dict[Any, tuple[Any, ...]] = {}
    for key, where, inside in sorted(cuts, key=lambda cut: -np.corrcoef(cut[2], holds)[0, 1]):
        if key in best:
            continue
        part, elsewhere, points = holds[inside].mean(), holds[~inside].mean(), int(inside.sum())
        chance = hypergeom.sf(holds[inside].sum() - 1, len(holds), holds.sum(), points)
        counts = part > elsewhere and (not sampled or chance * len(cuts) < FALSE_ALARMS)
        best[key] = (key, where, points, part, elsewhere) if counts else ()
    return [cut for cut in best.values() if cut][:MOST_KEYS]


def _cuts(column: pd.Series, holds: NDArray[np.bool_]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Ways to pick some of the points by one key, each in words."""
    if column.dtype.kind not in "if":
        names = pd.Series(holds, column.index).groupby(column).mean().sort_values(ascending=False)
        for count in range(1, len(names)):
            chosen = names.index[:count]
            yield " or ".join(map(str, chosen)), column.isin(chosen).to_numpy()
        return
    levels = np.unique(column)
    places = np.linspace(0, len(levels), MOST_CUTS + 2).round().astype(int)
    for place in np.unique(places[(places > 0) & (places < len(levels))]):
        below = (column < levels[place]).to_numpy()
        yield f"{_short(levels[place - 1])} or less", below
        yield f"{_short(levels[place])} or more", ~below


def _short(value: Any) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def tipping_table(verdicts: pd.DataFrame, key: str, others: Sequence[str]) -> pd.DataFrame:
    """tipping.csv: for each mind and each combination of the other keys, where `key` tips it."""
    rows = []
    for names, line in verdicts.groupby([*others, "mind"], sort=False):
        line = line.sort_values(key)
        shares = line[["runaway", "runaway_low", "runaway_high"]].to_numpy().T
        excess = shares - line["runaway_limit"].to_numpy()
        rows.append((*names, *tipping_value(line[key].to_numpy(float), *excess)))
    return pd.DataFrame(rows, columns=[*others, "mind", "tips", "value", "value_low", "value_high"])


def tipping_value(
    values: Floats, excess: Floats, excess_low: Floats, excess_high: Floats
) -> tuple[str, float, float, float]:
    """How and where the share of runaways, less its limit, crosses 0 along rising `values`.

    The interval runs from the last value at which the society has clearly not tipped to the first
    at which it clearly has, so it holds the grid's coarseness as well as sampling error. An end
    that lies outside the values is missing.
    """
    tipped = excess >= 0
    crossings = np.flatnonzero(tipped[1:] != tipped[:-1])
    if np.isnan(excess).any():
        return "unknown", np.nan, np.nan, np.nan
    if not crossings.size:
        unclear = excess_low < 0 if tipped[0] else excess_high >= 0
        word = "always" if tipped[0] else "never"
        return f"{word}, but close" if unclear.any() else word, np.nan, np.nan, np.nan
    # Crossings are one and the same, blurred by chance, unless the society clearly turns back.
    clear = (excess_low >= 0).astype(int) - (excess_high < 0)
    states = np.concatenate([[tipped[0]], clear[clear != 0] > 0, [tipped[-1]]])
    turns_back = tipped[0] == tipped[-1] or np.count_nonzero(np.diff(states)) > 1
    before, direction = crossings[0], -1 if tipped[0] else 1
    part = excess[before] / (excess[before] - excess[before + 1])
    value = values[before] + part * (values[before + 1] - values[before])
    place = np.arange(len(values))
    earlier = values[(place <= before) & (clear == -direction)]
    later = values[(place > before) & (clear == direction)]
    word = "more than once" if turns_back else "above" if direction > 0 else "below"
    return word, float(value), max(earlier, default=np.nan), min(later, default=np.nan)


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
    return pd.DataFrame(rows, columns=SENSITIVITY_COLUMNS)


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
