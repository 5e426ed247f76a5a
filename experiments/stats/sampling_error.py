"""What a survey leaves uncertain: its scenarios, its raters and a model's answers are samples.

In every array of resamples, row 0 is the study itself, which has each scenario once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import expit, logit

from ...agents.human import action_chances, calibrate, fit_prior
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import AnswerArrays, Floats, RecordedMind, quotient
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import (
    ACTIONS,
    FRAMINGS,
    GENDERS,
    IS_SANCTION,
    TIES,
    Action,
    Framing,
    Scenario,
)

RESAMPLES = 1000
# Only the counts are ever held for all resamples of all scenarios. The rest is done in blocks.
SCENARIO_BLOCK, RESAMPLE_BLOCK = 512, 50
DEGREES = 2
TERMS = len(TIES) * DEGREES  # the polynomials of each scenario


def blocks(count: int, size: int = SCENARIO_BLOCK) -> Iterator[slice]:
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


@lru_cache(maxsize=2)
def scenario_counts(scenarios: int, seed: int) -> NDArray[np.int8]:
    """[resample, scenario]: how often each scenario is drawn."""
    rng, chances = np.random.default_rng([seed, scenarios]), np.full(scenarios, 1 / scenarios)
    counts = np.ones((RESAMPLES + 1, scenarios), np.int8)
    for rows in blocks(RESAMPLES, RESAMPLE_BLOCK):
        counts[1:][rows] = rng.multinomial(scenarios, chances, rows.stop - rows.start)
    return counts


def resampled_sums(counts: NDArray[np.number], values: Floats) -> Floats:
    """[resample, ...]: the sums of `values`, [scenario, ...], each taken as often as drawn."""
    sums = np.zeros((len(counts), *values.shape[1:]))
    for part in blocks(len(values)):
        sums += np.tensordot(counts[:, part].astype(float, copy=False), values[part], 1)
    return sums


@lru_cache(maxsize=4)
def rater_shifts(ratings: Ratings, framing: Framing, seed: int) -> Floats:
    """[resample, tie, action]: how the overall shares of the actions move with who was asked,
    beyond what resampling the scenarios shows."""
    shifts = np.zeros((RESAMPLES + 1, len(TIES) * len(ACTIONS)))
    if ratings.rater_covariance is not None:
        variances, axes = np.linalg.eigh(ratings.rater_covariance[FRAMINGS.index(framing)])
        root = axes * np.sqrt(variances.clip(0)) @ axes.T
        shifts[1:] = np.random.default_rng([seed, 0, 2]).standard_normal(shifts[1:].shape) @ root
    return shifts.reshape(-1, len(TIES), len(ACTIONS))


class RaterError:
    """How the human mind moves from resample to resample, because its raters are a sample.

    Scenarios whose raters gave the same counts at a tie have the same posterior there. There are
    few such *tallies*, however many scenarios, so the work is done once for each.
    """

    def __init__(
        self, ratings: Ratings, framing: Framing, rows: tuple[int, ...], seed: int
    ) -> None:
        """`rows` says where the study's scenarios stand in the ratings."""
        calibration, used = calibrate(ratings, framing), list(rows)
        raters, sanctions = (
            c[FRAMINGS.index(framing)] for c in (ratings.raters, ratings.sanctions)
        )
        base = raters.max() + 1
        codes = (np.arange(len(TIES)) * base + raters) * base + sanctions
        _, first, tally_of = np.unique(codes.ravel(), return_index=True, return_inverse=True)
        tally_of, self._ties = tally_of.reshape(codes.shape), first % len(TIES)
        self._tallies = np.column_stack([sanctions.flat[first], (raters - sanctions).flat[first]])
        self._counts, self._mix = scenario_counts(len(used), seed), calibration.mix[used]
        self._priors = self._refitted_priors(tally_of, used, seed)
        rates = calibration.mean_rates
        shifts = rater_shifts(ratings, framing, seed) @ IS_SANCTION
        self._log_odds_shifts = shifts / (rates * (1 - rates)).mean(axis=0)

        linear = _standardised(calibration.levels[first // len(TIES), self._ties])
        self._skew = (linear**3).mean(axis=-1)
        square = linear**2 - self._skew[:, None] * linear - 1
        self._square_spread = np.maximum(square.std(axis=-1), 1e-6)
        self.polynomials = np.stack([linear, square / self._square_spread[:, None]], axis=-1)
        """[tally, level, degree]: those of degree 1 and 2 that are orthonormal on the posterior."""
        self.tally_of = tally_of[used]
        """[scenario, tie]"""

    def _refitted_priors(self, tally_of: NDArray[np.intp], used: list[int], seed: int) -> Floats:
        """[resample, tie, 2]. They rest on every rated scenario, in the study or not."""
        rng, rated = np.random.default_rng([seed, 0]), len(tally_of)
        starts = np.arange(rated + 1) * len(TIES)
        shape = len(self._tallies), rated
        members = csc_array((np.ones(tally_of.size), tally_of.ravel(), starts), shape)
        weights = np.empty((RESAMPLES + 1, len(self._tallies)))
        for rows in blocks(RESAMPLES + 1, RESAMPLE_BLOCK):
            size = rows.stop - rows.start, rated
            drawn = rng.poisson(1, size) if len(used) < rated else np.empty(size)
            drawn[:, used] = self._counts[rows]
            weights[rows] = (members @ drawn.T).T
        weights[0] = members.sum(axis=1)
        by_tie = (self._ties == tie for tie in range(len(TIES)))
        return np.stack([fit_prior(self._tallies[own], weights[:, own]) for own in by_tie], axis=1)

    def _posteriors(self, tallies: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """[resample, tally]: the means and variances of the sanction rates."""
        shapes = self._tallies[tallies] + self._priors[:, self._ties[tallies]]
        weight_of_evidence = shapes[..., 0] + shapes[..., 1]
        means = shapes[..., 0] / weight_of_evidence
        if self._log_odds_shifts.any():
            means = expit(logit(means) + self._log_odds_shifts[:, self._ties[tallies]])
        return means, means * (1 - means) / (weight_of_evidence + 1)

    def _shifts(self, part: slice) -> NDArray[np.float32]:
        """[resample, scenario * TERMS]: the polynomials' means under the refit, times how often
        the scenario is drawn."""
        tallies, place = np.unique(self.tally_of[part].ravel(), return_inverse=True)
        means, variances = self._posteriors(tallies)
        moved = (means - means[0]) / np.sqrt(variances[0])
        widened = variances / variances[0] + moved**2 - self._skew[tallies] * moved - 1
        by_tally = np.stack([moved, widened / self._square_spread[tallies]], -1, dtype=np.float32)
        shifts = by_tally.take(place, axis=1).reshape(RESAMPLES + 1, -1, TERMS)
        shifts *= self._counts[:, part, None]
        return shifts.reshape(RESAMPLES + 1, -1)

    @cached_property
    def _first_shifts(self) -> NDArray[np.float32]:
        """Kept, because in most studies they are all that there are."""
        return self._shifts(slice(0, SCENARIO_BLOCK))

    def effect(self, covariances: Floats) -> Floats:
        """[resample, column]: how totals move, given their `covariances` with the polynomials,
        [scenario * TERMS, column]."""
        effect = np.zeros((RESAMPLES + 1, covariances.shape[1]))
        for part in blocks(len(self.tally_of)):
            shifts = self._shifts(part) if part.start else self._first_shifts
            effect += shifts @ covariances[part.start * TERMS : part.stop * TERMS].astype(
                np.float32
            )
        return effect

    @cached_property
    def pooled(self) -> Floats:
        """[resample, tie, action]: its chances at the usual mix, summed over those drawn."""
        pooled = np.zeros((RESAMPLES + 1, len(TIES), len(ACTIONS)))
        for part in blocks(len(self.tally_of)):
            counts = self._counts[:, part].astype(float)
            for tie in range(len(TIES)):
                mix = self._mix[part, tie]
                sanctioning, others = (action_chances(np.full(len(mix), r), mix) for r in (1, 0))
                tallies, place = np.unique(self.tally_of[part, tie], return_inverse=True)
                weighted = self._posteriors(tallies)[0].take(place, axis=1) * counts
                pooled[:, tie] += weighted @ (sanctioning - others) + counts @ others
        return pooled


rater_error = lru_cache(maxsize=4)(RaterError)


def _standardised(levels: Floats) -> Floats:
    centred = levels - levels.mean(axis=-1, keepdims=True)
    return centred / np.maximum(centred.std(axis=-1, keepdims=True), 1e-12)


class TableMind(Mind):
    """A table that stays as it is, for the scenarios that it was made for."""

    def __init__(
        self, table: ReactionTable | None, name: str = "", emotions: Floats | None = None
    ) -> None:
        self.name, self._table, self._emotions = name, table, emotions

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable | None:
        return self._table

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        return self._emotions


class ShrunkMind(TableMind):
    """A mind whose chances rest, wholly or in part, on its overall rates at each tie."""

    def __init__(self, table: ReactionTable, pooled: Floats, kept: Floats | float = 0) -> None:
        """`pooled` is [resample, tie, action]: those rates. `kept` is [scenario, gender, tie, 1]:
        the part of the chances that does not rest on them."""
        super().__init__(table)
        self.pooled, self.chances = pooled, table.chances
        self.leverage: Floats = np.where(
            table.chances > 0, quotient(np.subtract(1, kept), table.chances), 0
        )
        """[scenario, gender, tie, action]: a chance's relative change with its overall rate."""


class AnswerError:
    """What a few answers to each question cannot tell about a model's chances.

    Chances counted from a few answers are more extreme than the model's own: with one answer, all
    its copies act alike. The best predictions from those answers, shrunk toward the overall rates,
    are less extreme than its own. Cascades amplify extremes, so the model's true cascade lies
    between the two (Jensen's inequality), and intervals take in both.
    """

    def __init__(
        self, mind: RecordedMind, scenarios: tuple[Scenario, ...], framing: Framing, seed: int
    ) -> None:
        arrays = AnswerArrays(mind.answers, [scenario.key for scenario in scenarios])
        answers = arrays.actions[:, FRAMINGS.index(framing)]
        (sums, counts), (squares, _) = (
            np.stack([arrays.totals(values, gender) for gender in GENDERS], axis=2)
            for values in (answers, answers**2)
        )
        self._table, self._asked = mind.table(scenarios, framing), counts > 0
        self._known = self._asked | self._asked[:, ::-1] & (not mind.both_genders)
        hearers = getattr(mind, "hearers", None)  # the answers behind its `hearer_chances`
        self._hearers = hearers and AnswerError(hearers, scenarios, framing, seed)
        self._means, self._seed = np.nan_to_num(quotient(sums, counts)), seed
        self.unasked: NDArray[np.bool_] = ~self._asked.any(axis=(0, 1, 3))
        """[tie]: whether the model was never asked about it."""
        self.reliability = (
            np.ones(len(TIES)) if mind.deterministic else reliability(sums, squares, counts)
        )

    @cached_property
    def shrunk(self) -> ShrunkMind | None:
        """The mind with the best predictions, unless its answers are as good as exact."""
        kept = np.where(self.unasked[:, None], 1, self.reliability[:, None] * self._known[..., :1])
        if kept.min() > 0.99:
            return None
        table, counts = self._table, scenario_counts(len(kept), self._seed)
        drawn = (resampled_sums(counts, own.sum(axis=1)) for own in (self._means, self._asked))
        pooled = quotient(*drawn)
        pooled = np.nan_to_num(np.where(np.isnan(pooled), pooled[0], pooled))
        chances = kept * table.chances + (1 - kept) * pooled[0]
        if self._hearers and (heard := self._hearers.shrunk):
            table = replace(table, hearer_chances=heard.chances)
        return ShrunkMind(replace(table, chances=chances), pooled, kept)


answer_error = lru_cache(maxsize=32)(AnswerError)


def reliability(sums: Floats, squares: Floats, counts: Floats) -> Floats:
    """[tie]: the share of the variance between questions that would recur with other answers.

    The arguments total each question's answers, [scenario, gender, tie, action]. Without repeats
    the two genders' answers stand in for them, which can only understate the share.
    """

    def mean(values: Floats) -> Floats:
        return quotient(np.nansum(values, axis=(0, 1)), np.isfinite(values).sum(axis=(0, 1)))

    means = quotient(sums, counts)
    centred = means - mean(means)
    within = mean(quotient((squares - sums * means) * (counts > 1), counts - 1))
    repeats = mean(np.where(counts > 0, counts > 1, np.nan)) >= 0.5
    spread, noise = mean(centred**2), within * mean(quotient(np.sign(counts), counts))
    lasting = np.where(repeats, spread - noise, mean(centred.prod(axis=1, keepdims=True)))
    # Gossip alone carries a cascade on, so it counts by itself too.
    gossip = ACTIONS.index(Action.GOSSIP)
    parts = quotient(lasting.sum(-1), spread.sum(-1)), quotient(lasting, spread)[:, gossip]
    shares = np.where(spread.sum(-1) < 1e-12, 1, np.fmin(*parts))
    return np.nan_to_num(shares).clip(0, 1)
