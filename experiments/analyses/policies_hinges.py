"""Which one assumption, at an end of its range, would make another policy the best."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.progress import progress
from .policies_points import FINDING, MATERIAL, Point, Ranges

MOST_RIVALS = 5
COLUMNS = "setting key words value favourite instead_of gain gain_low gain_high"


def hinge_rows(
    ranges: Ranges, regrets: pd.DataFrame, recommended: str
) -> Iterator[tuple[Any, ...]]:
    """`regrets` has a row for each of this setting's points, and a column for each policy.

    A row without a key says that the setting's own values favour another than the `recommended`.
    The setting's other rows are then against that policy.
    """
    policies, winners = [*map(str, regrets)], set(regrets.idxmin(axis=1))
    close = [str(name) for name in regrets.mean().sort_values().index if name in winners]
    leader, own, ends = recommended, ranges.point(0, {}), list(ranges.ends())
    if found := _better(own, leader, policies):
        yield ranges.name, "", "", float("nan"), *found
        leader = found[0]
    with progress(f"{ranges.name}: one assumption at a time", len(ends)) as advance:
        for key, end in ends:
            advance(1)
            try:
                point = ranges.point(0, {key: end})
            except InputError:  # no network has this end with the other values
                continue
            rivals = close[:MOST_RIVALS]
            if key.startswith("policy."):
                moved = [n for n in policies if point.plan.policies[n] != own.plan.policies[n]]
                rivals = policies if leader in moved else moved
            if found := _better(point, leader, rivals):
                yield ranges.name, key, ranges.assumptions[key].words, end, *found


def _better(point: Point, leader: str, rivals: list[str]) -> tuple[Any, ...] | None:
    """A policy that clearly beats the leader, the leader, and the gain with its interval."""
    policies = [*dict.fromkeys([leader, *rivals])]
    costs = point.real_costs(policies, FINDING).mean(axis=0)
    rival, is_ahead = (
        policies[costs.argmin()],
        costs[0] - costs.min() > MATERIAL / 2 * abs(costs[0]),
    )
    gain = point.gain(rival, over=leader) if is_ahead else None
    return gain and (rival, leader, *map(float, gain))


def hinge_table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """hinges.csv, the largest gains first."""
    table = pd.DataFrame(rows, columns=COLUMNS.split())
    table = table.astype(dict.fromkeys(["value", "gain", "gain_low", "gain_high"], float))
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)
