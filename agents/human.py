"""The mind calibrated on human ratings, and its two unanimous controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..scenarios.normreact import human_ratings
from ..scenarios.ratings import Ratings
from ..scenarios.scenario import Scenario
from ..scenarios.vocabulary import ACTIONS, FRAMINGS, GENDERS, IS_SANCTION, TIES, Framing
from .mind import Mind, ReactionTable
from .posterior import fit_prior, rate_levels

HUMAN, CLONED, MODAL, FLAT = "human", "human-cloned", "human-modal", "human-flat"
CONTROLS = (CLONED, MODAL)
ACTION_CLASSES = (np.array(IS_SANCTION), ~np.array(IS_SANCTION))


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
    levels: NDArray[np.float64]
    """[scenario, tie, level]: that posterior as equally likely values."""
    mix: NDArray[np.float64]
    """[scenario, tie, action]: see `within_class_shares`."""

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
    levels = rate_levels(shapes[..., 0], shapes[..., 1])
    return Calibration(shapes, levels, within_class_shares(counts))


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
        levels = rate_levels(*np.moveaxis(calibration.shapes[rows], -1, 0))  # shared, not copied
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
