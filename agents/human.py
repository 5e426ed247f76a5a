"""The mind calibrated on human ratings, and its two unanimous controls.

A few raters a scenario are too few to take at face value, so rates are empirical Bayes posteriors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from ..scenarios.ratings import Ratings, human_ratings
from ..scenarios.vocabulary import ACTIONS, FRAMINGS, GENDERS, IS_SANCTION, TIES, Framing, Scenario
from .mind import Mind, ReactionTable

HUMAN, CLONED, MODAL, FLAT = "human", "human-cloned", "human-modal", "human-flat"
US_RATERS = "human-us"
"""NormReact's raters, whichever ratings stand behind `human`."""
CONTROLS = (CLONED, MODAL)
ACTION_CLASSES = (np.array(IS_SANCTION), ~np.array(IS_SANCTION))
# What a prior may be worth, in raters. The cap keeps a small survey whose scenarios happen to look
# alike from erasing their differences altogether.
LEAST_WEIGHT, MOST_WEIGHT = 0.05, 50.0
RATE_LEVELS = 128
# Levels are the largest thing that a mind holds, so all worlds that need the same ones share them.
_levels_in_use: WeakValueDictionary[tuple[object, ...], NDArray[np.float64]] = WeakValueDictionary()


def fit_prior(counts: NDArray[np.int64], weights: NDArray[np.floating]) -> NDArray[np.float64]:
    """The Dirichlet prior (beta, for two choices) under which the counts are most likely.

    `counts` is [scenario, choice]. One prior is fitted for each row of `weights`, [fit, scenario],
    by the minorise-maximise updates of Zhou and Lange (2010). Returns pseudo-counts, [fit, choice].
    """
    ranks = np.arange(max(counts.sum(axis=1).max(), 1), dtype=float)
    # The fits lie on the last axis from here on, where NumPy's loops are long.
    exceeding = np.tensordot(counts[..., None] > ranks, weights, (0, 1))
    totals_exceeding = (counts.sum(axis=1) > ranks[:, None]) @ weights.T
    shares, spread = _as_shares(counts.T @ weights.T), np.full(len(weights), 0.2)
    pull = np.empty(exceeding.shape)
    for _ in range(2000):
        steps = ranks[:, None] * spread
        np.divide(exceeding, np.add(shares[:, None], steps, out=pull), out=pull)
        restraint = ranks @ (totals_exceeding / (1 + steps))
        # With one rater a scenario nothing bears on the spread, and it stays where it began.
        growth = np.divide(
            (ranks @ pull).sum(axis=0), restraint, out=np.ones(len(weights)), where=restraint > 0
        )
        before, shares = spread, _as_shares(shares * pull.sum(axis=1))
        spread = np.clip(spread * growth, 1 / MOST_WEIGHT, 1 / LEAST_WEIGHT)
        if np.abs(spread / before - 1).max() < 1e-5:
            break
    return (shares / spread).T


def _as_shares(amounts: NDArray[np.floating]) -> NDArray[np.float64]:
    # The floor keeps a choice that nobody made from having a prior of exactly zero.
    floored = np.maximum(amounts, 1e-3, dtype=np.float64)
    return floored / floored.sum(axis=0)


def rate_levels(alpha: NDArray[np.float64], beta: NDArray[np.float64]) -> NDArray[np.float64]:
    """Beta distributions as RATE_LEVELS equally likely values each, on a new last axis.

    Each value is the mean of its slice of the distribution, which keeps the overall mean exact.
    """
    key = alpha.shape, alpha.tobytes(), beta.tobytes()
    if (levels := _levels_in_use.get(key)) is None:
        levels = np.empty((*alpha.shape, RATE_LEVELS))
        shapes, rows = (alpha + 1j * beta).ravel(), levels.reshape(-1, RATE_LEVELS)
        for first in range(0, len(shapes), 10_000):
            distinct, place = np.unique(shapes[first : first + 10_000], return_inverse=True)
            rows[first : first + 10_000] = _slice_means(distinct.real, distinct.imag)[place]
        levels.flags.writeable = False
        _levels_in_use[key] = levels
    return levels


def _slice_means(alpha: NDArray[np.float64], beta: NDArray[np.float64]) -> NDArray[np.float64]:
    a, b = alpha[:, None], beta[:, None]
    edges = betaincinv(a, b, np.linspace(0, 1, RATE_LEVELS + 1))
    # A U-shaped posterior has slices that end at 1 to machine precision: those have the mean 1.
    means = np.diff(betainc(a + 1, b, edges)) * a / (a + b) * RATE_LEVELS
    return np.clip(means, edges[:, :-1], edges[:, 1:])


def posterior_counts(
    ratings: Ratings, framing: Framing, weights: NDArray[np.floating]
) -> NDArray[np.float64]:
    """[fit, scenario, tie, 2]: the beta posteriors' shapes, for each row of scenario weights."""
    sanctions = ratings.sanctions[FRAMINGS.index(framing)]
    counts = np.stack([sanctions, ratings.raters[FRAMINGS.index(framing)] - sanctions], axis=-1)
    priors = [fit_prior(counts[:, tie], weights) for tie in range(len(TIES))]
    return counts + np.stack(priors, axis=1)[:, None]


def within_class_shares(counts: NDArray[np.floating] | NDArray[np.int64]) -> NDArray[np.float64]:
    """Each action's share among the sanctions, or among the rest; even if none was ever chosen."""
    shares = np.empty(counts.shape)
    for members in ACTION_CLASSES:
        chosen = counts[..., members]
        chosen = np.where(chosen.any(axis=-1, keepdims=True), chosen, 1)
        shares[..., members] = chosen / chosen.sum(axis=-1, keepdims=True)
    return shares


def action_chances(rates: NDArray[np.floating], mix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Combine sanction rates with `within_class_shares`, on a new last axis."""
    return np.where(IS_SANCTION, rates[..., None], 1 - rates[..., None]) * mix


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the ratings say under one framing, for every rated scenario."""

    shapes: NDArray[np.float64]
    """[scenario, tie, 2]: the beta posterior of the sanction rate."""
    mix: NDArray[np.float64]
    """[scenario, tie, action]: see `within_class_shares`."""

    @cached_property
    def levels(self) -> NDArray[np.float64]:
        """[scenario, tie, level]: that posterior as equally likely values."""
        return rate_levels(self.shapes[..., 0], self.shapes[..., 1])

    @property
    def mean_rates(self) -> NDArray[np.float64]:
        return self.shapes[..., 0] / self.shapes.sum(axis=-1)


@lru_cache(maxsize=8)
def calibrate(ratings: Ratings, framing: Framing) -> Calibration:
    everyone = np.ones((1, len(ratings.scenarios)))
    shapes = posterior_counts(ratings, framing, everyone)[0]
    pooled = ratings.actions[FRAMINGS.index(framing)]
    counts = np.tile(pooled, (len(shapes), 1, 1)).astype(float)
    if ratings.scenario_actions is not None:
        # A scenario's own mix is shrunk toward the pooled one, as its sanction rate is.
        own = ratings.scenario_actions[FRAMINGS.index(framing)]
        for tie in range(len(TIES)):
            for members in ACTION_CLASSES:
                chosen = own[:, tie, members]
                counts[:, tie, members] = chosen + fit_prior(chosen, everyone)
        counts *= pooled > 0
    return Calibration(shapes, within_class_shares(counts))


class HumanMind(Mind):
    """Each incident draws its sanction rates from the raters' posteriors.

    If `cloned`, one action is then drawn per tie, and everybody takes it: unanimity without bias.
    """

    def __init__(self, ratings: Ratings | None = None, *, cloned: bool = False) -> None:
        self.ratings = ratings or human_ratings()
        self.cloned = cloned
        self.name = CLONED if cloned else HUMAN
        self._places = {scenario.key: row for row, scenario in enumerate(self.ratings.scenarios)}
        self._rated = self.ratings.raters.min(axis=-1) > 0

    def rows(self, scenarios: Sequence[Scenario]) -> list[int]:
        """Where the scenarios stand in the ratings."""
        return [self._places[scenario.key] for scenario in scenarios]

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        place = self._places.get(scenario.key)
        return place is not None and bool(self._rated[FRAMINGS.index(framing), place])

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        calibration, rows = calibrate(self.ratings, framing), self.rows(scenarios)
        chances = action_chances(calibration.mean_rates[rows], calibration.mix[rows])
        for_each_gender = np.repeat(chances[:, None], len(GENDERS), axis=1)
        levels = calibration.levels  # which every table of all the scenarios shares
        if rows != [*range(len(levels))]:
            levels = rate_levels(*np.moveaxis(calibration.shapes[rows], -1, 0))
        return ReactionTable(for_each_gender, levels, self.cloned)

    def tolerated(self, scenarios: Sequence[Scenario], framing: Framing) -> NDArray[np.bool_]:
        """Which scenarios most people would let pass, at every tie."""
        rates = calibrate(self.ratings, framing).mean_rates[self.rows(scenarios)]
        return np.all(rates < 0.5, axis=1)

    def severities(self) -> dict[tuple[str, str], float]:
        """By key, the share of raters who say that the act should be sanctioned, over the ties.
        Where they were not asked that, the share who say that it would be."""
        found = {}
        for framing in (Framing.WOULD, Framing.SHOULD):
            if (rated := self._rated[FRAMINGS.index(framing)]).any():
                shares = calibrate(self.ratings, framing).mean_rates.mean(axis=1)
                found |= {key: shares[row] for key, row in self._places.items() if rated[row]}
        return found

    def emotions(self, scenarios: Sequence[Scenario]) -> NDArray[np.float64] | None:
        rates = self.ratings.emotion_rates
        return None if rates is None else np.tile(rates, (len(scenarios), len(GENDERS), 1, 1))


class ModalMind(Mind):
    """Everybody takes the action that people find likeliest for the scenario and tie.

    That is what a model at temperature 0 is asked for, so this is how a perfect one would answer.
    """

    name = MODAL

    def __init__(self, ratings: Ratings | None = None) -> None:
        self._human = HumanMind(ratings)

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        return self._human.covers(scenario, framing)

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        likeliest = self._human.table(scenarios, framing).chances.argmax(axis=-1)
        return ReactionTable(np.eye(len(ACTIONS))[likeliest])

    def emotions(self, scenarios: Sequence[Scenario]) -> NDArray[np.float64] | None:
        return self._human.emotions(scenarios)
