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
    MeanCascade,
    Mixing,
    mean_cascade,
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
        self._sanctions, self._cases = cache(self._sanctions_at), cache(_distinct_cases)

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

    def _sanctions_at(self, world: World, changes: Changes) -> Floats:
        try:
            mixing = self._mixing(changes)
        except InputError:  # these ends of the network's ranges exclude each other
            return np.array(np.nan)
        seen, heard, shares = self._cases(world)
        return mean_cascade(seen, mixing, heard).sanctions @ shares

    def ratio(self, name: str, point: Point) -> float:
        own, usual = (self._sanctions(w, frozenset(point.items())) for w in self._pairs[name])
        return float(own / usual) if usual > 0 else np.nan

    def causes(self, sanctions: pd.DataFrame) -> pd.DataFrame:
        """This setting's part of causes.csv, given its verdicts on `sanctions`."""
        mixing = self._mixing(frozenset())
        rows, found = sanctions.set_index("mind"), []

        def cascade(world: World) -> MeanCascade:
            return mean_cascade(world_chances(world), mixing, world_chances(world, heard=True))

        @cache
        def with_harsher_people(world: World, usual: World) -> Floats:
            """[factor]: its sanctions, where those who have the baseline's mind are harsher."""
            part = np.mean(np.array([m is usual.minds[0] for m in world.minds])[world.mind_of])
            seen, heard = (world_chances(world, heard) for heard in (False, True))
            if part:
                people = [world_chances(usual, heard) for heard in (False, True)]
                seen, heard = (
                    c + part * (harsher(p) - p) for c, p in zip((seen, heard), people, strict=True)
                )
            return mean_cascade(seen, mixing, heard).sanctions.mean(axis=-1)

        for name, (world, usual) in self._pairs.items():
            numbers = reproduction_number(world_chances(world, heard=True), mixing)
            shares, harshness = np.full(len(SOURCES), np.nan), np.nan
            if name in rows.index and (row := rows.loc[name])["verdict"] != "unclear":
                moved = quotient(*(with_harsher_people(own, usual) for own in (world, usual)))
                ratio = Estimate.from_columns(row, "ratio")
                harshness = falling_harshness(ratio, self._study.margin, moved)
                if row["verdict"] != "same":
                    shares = cascade(world).excess_shares(cascade(usual))
            found.append((name, numbers.mean(), np.mean(numbers > 1), *shares, harshness))
        return pd.DataFrame(found, columns=CAUSES)


def _distinct_cases(world: World) -> tuple[Floats, Floats, Floats]:
    """Witnesses' and hearers' chances, each distinct pair once, with its share of the incidents."""
    both = np.stack([world_chances(world, heard) for heard in (False, True)], axis=2)
    cases, counts = np.unique(both.reshape(-1, 1, *both.shape[2:]), axis=0, return_counts=True)
    return cases[:, :, 0], cases[:, :, 1], counts / counts.sum()
