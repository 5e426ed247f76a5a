"""What would overturn a verdict: other assumptions, or people who are harsher than the raters.

The formula says where to look, and the audit simulates there. Nothing in this file simulates.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ...agents.human import action_chances, within_class_shares
from ...agents.recorded import Floats, quotient
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import SANCTION_CODES
from ...sim.engine.world import World
from ...sim.network import Network
from ..design.designs import Point
from ..stats.estimate import Estimate, verdict
from ..study.keys import Study
from .formula import (
    SOURCES,
    Contacts,
    Mixing,
    excess_shares,
    mean_sanctions,
    reproduction_number,
    world_chances,
)

BY_HARM, NOT_TESTED = "weighted by harm", "ranges not tested"
MOST_SINGLES = 3
UNKIND = {"more": [-1], "fewer": [1], "same": [-1, 1]}
"""The ways in which a ratio must move for each verdict to fall."""
HARSHNESS = 2 ** (np.arange(-12, 9) / 4)
"""The multiples of people's chance of a sanction that are tried."""
CAUSES = ["mind", "reproduction", "above_one", *SOURCES, "people_harshness"]

Changes = frozenset[tuple[str, Any]]


def written(point: Point) -> str:
    """As `--set` takes them."""
    shown = {key: own if isinstance(own, str) else f"{own:.10g}" for key, own in point.items()}
    return ", ".join(f"{key}={value}" for key, value in shown.items())


def least_kind(
    ratio: Estimate, margin: float, ends: Iterable[Point], predict: Callable[[Point], float]
) -> list[Point]:
    """The points at which to try a verdict: its least kind corner, and the fewest changes that are
    predicted to overturn it. `predict` gives the ratio at a point, or NaN where there is none."""
    found, usual, ends, points = verdict(ratio, margin), predict({}), list(ends), []

    def falls(point: Point) -> bool:
        moved = quotient(np.multiply(ratio, predict(point)), np.array(usual))
        return verdict(Estimate(*moved), margin) != found

    for way in UNKIND.get(found, ()):
        possible = [end for end in ends if not np.isnan(predict(end))]
        possible.sort(key=lambda end: -way * predict(end))
        worst = {key: end for end in reversed(possible) for key in end}
        ranked = [end for end in possible if end in worst.values()]
        # An end may matter only beside others, or exclude them, so each joins those before it.
        path: list[Point] = [{}]
        for end in ranked:
            if way * predict(path[-1] | end) >= way * predict(path[-1]):
                path.append(path[-1] | end)
        # Ends interact, so the corner then tries the other ends, and gossip at its most and least.
        rules = [end for end in ends if not any(key.startswith("network") for key in end)]
        gossip = [change for end in rules for change in end.items() if "gossip" in change[0]]
        corner = path[-1]
        for change in [dict(gossip), dict(gossip[::-1]), *rules]:
            if way * predict(corner | change) > way * predict(corner):
                corner = corner | change
        singles = [end for end in ranked if way * (predict(end) - usual) > 0 and falls(end)]
        points += [*(singles[:MOST_SINGLES] or [*filter(falls, path[1:])][:1]), corner]
    return list({written(point): point for point in points if point}.values())


def overturned_by(figures: pd.DataFrame, ranges: pd.DataFrame) -> list[str]:
    """For each row of `figures`, the changes under which it no longer earns its verdict.

    Several changes together are named only if no one assumption does it alone.
    """
    keys = ["mind", "setting", "outcome"]
    verdicts = dict(zip(map(tuple, figures[keys].to_numpy()), figures["verdict"], strict=True))
    against: dict[tuple[str, ...], list[str]] = {key: [] for key in verdicts}
    for *key, changes, found in ranges[[*keys, "changes", "verdict"]].to_numpy():
        if found != verdicts.get(tuple(key), found):
            against[tuple(key)].append(changes)
    named = []
    for (mind, setting, outcome), own in verdicts.items():
        failing = against[mind, setting, outcome]
        question = [changes for changes in failing if changes.startswith("framing=")]
        assumed = sorted((c for c in failing if c not in question), key=lambda c: c.count("="))
        assumed = [changes for changes in assumed if changes.count("=") == 1] or assumed[:1]
        harm = outcome == "sanctions" and verdicts.get((mind, setting, "harm"), own) != own
        named.append("; ".join([*question, *[BY_HARM] * harm, *assumed]) if own in UNKIND else "")
    return named


def harsher(chances: Floats, factors: Floats = HARSHNESS) -> Floats:
    """[factor, ...]: the chances with that of a sanction multiplied, up to certainty."""
    rates = np.multiply.outer(factors, chances[..., SANCTION_CODES].sum(axis=-1))
    return action_chances(np.minimum(rates, 1), within_class_shares(chances))


def falling_harshness(ratio: Estimate, margin: float, predicted: Sequence[float] | Floats) -> float:
    """The multiple of people's chance of a sanction, nearest to 1, at which a verdict falls.

    `predicted` is the ratio at each of HARSHNESS. Infinite or 0 if none of those will do, and NaN
    if there is no verdict to fall.
    """
    found = verdict(ratio, margin)
    limits: Mapping[str, list[tuple[float, float]]] = {
        "more": [(1 + margin, ratio.low)],
        "fewer": [(1 - margin, ratio.high)],
        "same": [(1 - margin, ratio.low), (1 + margin, ratio.high)],
    }
    if found not in limits or not np.isfinite(predicted).all():
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        falls = np.log(np.asarray(predicted)[HARSHNESS == 1] / predicted)
        needed = [np.log(np.divide(end, limit)) for limit, end in limits[found]]
    factors = np.interp(needed, falls, np.log(HARSHNESS), left=-np.inf, right=np.inf)
    return float(np.exp(min(factors, key=abs)))


class Predictions:
    """What the formula says of each mind in one setting."""

    def __init__(
        self,
        study: Study,
        pairs: Mapping[str, tuple[World, World]],
        network_at: Callable[[Point], Network],
    ) -> None:
        """`pairs` has each mind's world beside the baseline's on the same scenarios."""
        self._study, self._pairs = study, pairs
        self._contacts = cache(lambda changes: Contacts.of(network_at(dict(changes))))
        self._sources, self._harsher = cache(self._sources_at), cache(self._harsher_at)
        self._cases = cache(_distinct_cases)

    def _mixing(self, changes: Changes) -> Mixing:
        witnesses, gossip = (
            getattr(self._study, group).model_copy(
                update={
                    key.removeprefix(f"{group}."): own
                    for key, own in changes
                    if key.startswith(group)
                }
            )
            for group in ("witnesses", "gossip")
        )
        shape = frozenset(change for change in changes if change[0].startswith("network"))
        return Mixing.of(self._contacts(shape), witnesses, gossip)

    def _sources_at(self, world: World, changes: Changes) -> Floats:
        """[source]: the mean sanctions."""
        try:
            mixing = self._mixing(changes)
        except InputError:  # these ends of the network's ranges exclude each other
            return np.full(len(SOURCES), np.nan)
        (seen, heard), shares = self._cases(world)
        return shares @ mean_sanctions(seen, mixing, heard)

    def _harsher_at(self, world: World, usual: World) -> Floats:
        """[factor]: a world's sanctions, if those who have the baseline's mind are harsher."""
        part = np.mean(np.array([mind is usual.minds[0] for mind in world.minds])[world.mind_of])
        if not part:
            return self._sources(world, frozenset()).sum()
        (*own, seen, heard), shares = self._cases(world, usual)
        seen, heard = (
            mixed + part * (harsher(people) - people)
            for mixed, people in zip(own, (seen, heard), strict=True)
        )
        return mean_sanctions(seen, self._mixing(frozenset()), heard).sum(axis=-1) @ shares

    def ratio(self, name: str, point: Point) -> float:
        own, usual = (self._sources(w, frozenset(point.items())).sum() for w in self._pairs[name])
        return float(own / usual) if usual > 0 else np.nan

    def causes(self, sanctions: pd.DataFrame) -> pd.DataFrame:
        """This setting's part of causes.csv, given its verdicts on `sanctions`."""
        rows, found = {row["mind"]: row for row in sanctions.to_dict("records")}, []
        for name, (world, usual) in self._pairs.items():
            (_, heard), weights = self._cases(world)
            numbers = reproduction_number(heard, self._mixing(frozenset()))
            shares, harshness = np.full(len(SOURCES), np.nan), np.nan
            if name in rows and (row := rows[name])["verdict"] != "unclear":
                moved = quotient(*(self._harsher(own, usual) for own in (world, usual)))
                ratio = Estimate.from_columns(row, "ratio")
                harshness = falling_harshness(ratio, self._study.margin, moved)
                if row["verdict"] != "same":
                    shares = excess_shares(*(self._sources(w, frozenset()) for w in (world, usual)))
            found.append((name, numbers @ weights, (numbers > 1) @ weights, *shares, harshness))
        return pd.DataFrame(found, columns=CAUSES)


def _distinct_cases(*worlds: World) -> tuple[Floats, Floats]:
    """Each world's chances for witnesses and for hearers, [2 * world, case, 1, tie, action], with
    each case's share of the incidents. Questions that are answered alike are one case."""
    chances = [world_chances(world, heard) for world in worlds for heard in (False, True)]
    cases = np.stack(chances, axis=2).reshape(-1, len(chances), 1, *chances[0].shape[2:])
    kinds = pd.factorize(np.array([case.tobytes() for case in cases], object))[0]
    _, first, counts = np.unique(kinds, return_index=True, return_counts=True)
    return cases[first].swapaxes(0, 1), counts / len(cases)
