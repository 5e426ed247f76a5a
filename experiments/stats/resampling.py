"""The paired bootstrap over scenarios, carrying the raters' sampling error.

Each resample draws scenarios with replacement, refits the human prior to them, and redraws the
human action counts. Incidents are then reweighted toward those refitted chances, never rerun. The
weights are the likelihood ratio to first order (to second order in the sanction rate): exact
ratios multiply over everyone in a cascade, and in large ones a few incidents would take them all.

In every array here, row 0 is the study itself and the other rows are resamples.
"""

from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from threadpoolctl import ThreadpoolController

from ...agents.corrected import CorrectedMind, FlatMind
from ...agents.human import HumanMind, within_class_shares
from ...agents.mind import Mind
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import FRAMINGS, TIES, Framing
from ...sim.engine.actions import fill_rate_levels
from ...sim.engine.incidents import Incidents
from ...sim.engine.world import World
from .sampling_error import (
    RESAMPLES,
    SCENARIO_BLOCK,
    TERMS,
    AnswerError,
    RaterError,
    ShrunkMind,
    answer_error,
    rater_error,
    rater_shifts,
    resampled_sums,
    scenario_counts,
)

# With fewer, resampling them gives intervals that are too narrow.
FEW_SCENARIOS = 20
MOST_SCENARIOS = 50_000

_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """Keep matrix products on one core: how they are split can change their last digits."""
    return _thread_pools().limit(limits=1)


def scenario_weights(scenarios: int, seed: int) -> Floats:
    """[resample, scenario]: how often each scenario is drawn."""
    return scenario_counts(scenarios, seed).astype(float)


@lru_cache(maxsize=4)
def _mix_changes(ratings: Ratings, framing: Framing, seed: int) -> Floats:
    counts = ratings.actions[FRAMINGS.index(framing)]
    # A user's own raters are drawn apart from NormReact's, beside whom they may stand.
    rng = np.random.default_rng([seed, 0, 1 if ratings.scenario_actions is None else 3])
    shapes = np.where(counts > 0, counts + 0.5, 0)  # Jeffreys' half: rare actions need it to cover
    redrawn = np.concatenate([counts[None], rng.gamma(shapes, size=(RESAMPLES, *counts.shape))])
    shifted = redrawn + rater_shifts(ratings, framing, seed) * counts.sum(axis=-1, keepdims=True)
    chances = within_class_shares(shifted.clip(0))
    return np.divide(chances, chances[0], out=np.ones_like(chances), where=chances[0] > 0) - 1


class Bootstrap:
    """Resampled totals of per-incident values, with the same resamples for every world."""

    def __init__(self, world: World, incidents: Incidents, seed: int) -> None:
        if len(world.scenarios) > MOST_SCENARIOS:
            raise InputError(
                f"This study has {len(world.scenarios):,} scenarios, and a comparison takes at "
                f"most {MOST_SCENARIOS:,}. Keep a random sample of them."
            )
        self.incidents, self.seed = incidents, seed
        self.scenarios, self.framing = world.scenarios, world.framing
        self.weights: NDArray[np.number] = scenario_counts(len(world.scenarios), seed)
        if len(world.scenarios) <= SCENARIO_BLOCK:  # few enough to convert once
            self.weights = self.weights.astype(float)
        count = len(incidents.keys)
        self._by_scenario = csc_array(
            (np.ones(count), incidents.scenarios, np.arange(count + 1)),
            (len(world.scenarios), count),
        )
        if min(count, len(world.scenarios)) == 1:  # resampling one scenario would feign certainty
            self.weights = np.where(np.arange(RESAMPLES + 1)[:, None], np.nan, self.weights)
        self.units = min(count, len(world.scenarios))
        """How many scenarios the incidents meet."""
        self._polynomials: dict[RaterError, csc_array] = {}

    def rater_error(self, mind: HumanMind) -> RaterError:
        return rater_error(mind.ratings, self.framing, tuple(mind.rows(self.scenarios)), self.seed)

    def answer_error(self, mind: RecordedMind) -> AnswerError:
        return answer_error(mind, self.scenarios, self.framing, self.seed)

    def mix_changes(self, mind: Mind) -> Floats | None:
        """[resample, tie, action]: for a mind with the human mix of actions, the relative change in
        each action's share of its class."""
        borrows = isinstance(mind, HumanMind | CorrectedMind | FlatMind)
        return _mix_changes(mind.ratings, self.framing, self.seed) if borrows else None

    def totals(self, values: Floats) -> Floats:
        """[resample, column]: the sums of `values`, [incident, column], with scenarios redrawn."""
        return resampled_sums(self.weights, self._by_scenario @ values)

    def totals_with_rater_error(
        self, values: Floats, minds: tuple[Mind, ...], actions: NDArray[np.int32]
    ) -> Floats:
        """Like `totals`, where `minds` took `actions`, [incident, mind, tie, action]."""
        totals = self.totals(values)
        centred, errors = values - values.mean(axis=0), {}
        for place, mind in enumerate(minds):
            drawn = actions[:, place]
            if isinstance(mind, HumanMind):
                errors[self.rater_error(mind)] = None
                # Those who act as one have drawn their action once between them.
                drawn = np.minimum(drawn, 1) if mind.cloned else drawn
            if isinstance(mind, ShrunkMind):
                leverage = mind.leverage[self.incidents.scenarios, self.incidents.genders]
                totals += action_effect(centred, drawn * leverage, mind.pooled - mind.pooled[0])
            if (changes := self.mix_changes(mind)) is not None:
                totals += action_effect(centred, drawn, changes)
        for error in errors:
            totals += error.effect(self._drawn_polynomials(error) @ centred)
        return np.maximum(totals, 0)

    def _drawn_polynomials(self, error: RaterError) -> csc_array:
        """[scenario * TERMS, incident]: the polynomials at the rates that each incident drew."""
        if error not in self._polynomials:
            keys, scenarios = self.incidents.keys, self.incidents.scenarios.astype(np.int64)
            levels = np.empty((len(keys), len(TIES)), np.int64)
            fill_rate_levels(keys, error.polynomials.shape[1], levels)
            values = error.polynomials[error.tally_of[scenarios], levels]
            rows = scenarios[:, None] * TERMS + np.arange(TERMS)
            self._polynomials[error] = csc_array(
                (values.ravel(), rows.ravel(), np.arange(len(keys) + 1) * TERMS),
                (len(self.scenarios) * TERMS, len(keys)),
            )
        return self._polynomials[error]


def action_effect(centred: Floats, drawn: NDArray[np.number], changes: Floats) -> Floats:
    """[resample, column]: how totals move when the chances behind the `drawn` actions change."""
    covariances = drawn.reshape(len(drawn), -1).astype(float).T @ centred
    return changes.reshape(len(changes), -1) @ covariances


@lru_cache(maxsize=4)
def _student_weights(networks: int, seed: int) -> Floats:
    """[resample, network]: turns deviations from a mean into t times its standard error."""
    rng = np.random.default_rng([seed, networks, 2])
    spread = np.sqrt(networks * rng.chisquare(networks - 1, (RESAMPLES, 1)))
    return np.vstack([np.zeros(networks), rng.standard_normal((RESAMPLES, networks)) / spread])


def over_networks(draws: Floats, seed: int) -> Floats:
    """[resample, column]: the mean of `draws`, [network, resample, column], with its error.

    The error of scenarios and raters is the same on every network, so averaging does not shrink
    it. That of the networks is added as a draw from Student's t, which stays wide enough for three
    or four where resampling them would not. Under one `seed`, ratios stay paired by network.
    """
    values, means = draws[:, 0], draws.mean(axis=0)
    if len(draws) == 1:
        return means
    deviations = np.divide(values, means[0], out=np.ones_like(values), where=means[0] > 0) - 1
    with one_thread():
        shifts = _student_weights(len(values), seed) @ deviations
    return means * np.exp(shifts.clip(-30, 30))  # with two networks, t's tails would overflow
