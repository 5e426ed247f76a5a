"""Reproduction numbers, and the value of a key at which a society tips into runaway cascades."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...agents.answer_arrays import Floats

TIPPING_COLUMNS = ["mind", "tips", "value", "value_low", "value_high"]


def least_runaway(share: float, people: int) -> int:
    """The reach from which a cascade has run away."""
    return max(ceil(round(share * people, 6)), 1)


def reproduction_tables(
    learners: Mapping[str, NDArray[np.int64]], scenarios: Sequence[str]
) -> dict[str, Any]:
    """How many people each learner at a hop passes the news to, from counts [scenario, hop]."""
    counts, minds = np.array(list(learners.values())), pa.array(list(learners))
    (mind, hop), overall = _reproduction(counts.sum(axis=1))
    (own_mind, scenario, own_hop), own = _reproduction(counts)
    names = {"mind": minds.take(own_mind), "scenario": pa.array(scenarios).take(scenario)}
    return {
        "reproduction": {"mind": minds.take(mind), "hop": hop, **overall},
        "scenario_reproduction": {**names, "hop": own_hop, **own},
    }


def _reproduction(counts: NDArray[np.int64]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    reached = np.nonzero(counts[..., :-1])
    learners = counts[reached]
    return reached, {"learners": learners, "reproduction": counts[..., 1:][reached] / learners}


def tipping_table(verdicts: pd.DataFrame, key: str, others: Sequence[str]) -> pd.DataFrame:
    """tipping.csv: for each mind and each combination of the other keys, where `key` tips it."""
    rows = []
    for names, line in verdicts.groupby([*others, "mind"], sort=False):
        line = line.sort_values(key)
        shares = line[["runaway", "runaway_low", "runaway_high"]].to_numpy().T
        excess = shares - line["runaway_limit"].to_numpy()
        rows.append((*names, *tipping_value(line[key].to_numpy(float), *excess)))
    return pd.DataFrame(rows, columns=[*others, *TIPPING_COLUMNS])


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
    # Crossings are one and the same, blurred by luck, unless the society clearly turns back.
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
