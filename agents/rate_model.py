"""Predict how many people would sanction in a scenario, from a model's answers about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

import numpy as np
from scipy.special import betaln, expit
from threadpoolctl import ThreadpoolController

from ..scenarios.errors import InputError
from ..scenarios.ratings import Ratings
from ..scenarios.vocabulary import FRAMINGS, TIES, Framing
from .human import LEAST_WEIGHT, MOST_WEIGHT
from .recorded import AnswerArrays, Floats, ScenarioKey, quotient

FOLDS = 10
LEAST_SCENARIOS = 15
# The precision of a normal prior on each coefficient. It is fixed, so no fit is tuned on the
# scenarios that judge it, and it pulls a fit on few scenarios toward the flat human rate.
PENALTY = 30.0
# Only enough to keep the intercept finite when every rater, or none, sanctions.
INTERCEPT_PENALTY = 0.1

_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Regression:
    """A ridge logistic regression of raters' counts on a model's answers, for each tie."""

    centre: Floats
    """[feature]: the mean in the scenarios that it was fitted on. A gap counts as that."""
    coefficients: Floats
    """[1 + feature, tie], the intercept first."""

    def rates(self, features: Floats) -> Floats:
        """[scenario, tie]"""
        intercept, slopes = self.coefficients[0], self.coefficients[1:]
        return expit(intercept + np.nan_to_num(features - self.centre) @ slopes)


@dataclass(frozen=True, eq=False)
class PredictedRates:
    """Human sanction rates under one framing, for each scenario of the `AnswerArrays`."""

    rates: Floats
    """[scenario, tie]: for a rated scenario, from a fit that did not see it. NaN if unanswered."""
    flat_rates: Floats
    """[scenario, tie]: what the same fit predicts without the model: people's overall rate."""
    weights: Floats
    """[tie]: how closely true rates gather about `rates`, as the sum of a beta's two shapes."""
    fitted_on: int
    """How many scenarios both the model and the people answered."""
    regression: Regression | None = None
    """The fit to all of those, for further scenarios. A saved correction has none."""


def rater_counts(keys: Sequence[ScenarioKey], ratings: Ratings, framing: Framing) -> Floats:
    """[2, scenario, tie]: the raters who chose a sanction, and all raters. Zero if unrated."""
    asked, places = FRAMINGS.index(framing), {key: place for place, key in enumerate(keys)}
    counts = np.zeros((2, len(keys), len(TIES)))
    for row, scenario in enumerate(ratings.scenarios):
        if (place := places.get(scenario.key)) is not None:
            counts[:, place] = ratings.sanctions[asked, row], ratings.raters[asked, row]
    return counts


def predict_rates(answers: AnswerArrays, ratings: Ratings, framing: Framing) -> PredictedRates:
    """Cross-fit the regression. One answer about a scenario, for any tie or gender, is enough."""
    asked, keys = FRAMINGS.index(framing), list(answers.places)
    counts = rater_counts(keys, ratings, framing)
    answered = np.isfinite(answers.mean(answers.sanctions)[:, asked]).any(axis=1)
    rated = answered & counts[1].all(axis=1)
    if rated.sum() < LEAST_SCENARIOS:
        raise InputError(
            f"A correction is fitted on scenarios that both the model and people answered under "
            f"{framing.value!r}: it needs {LEAST_SCENARIOS} and has {rated.sum()}. Survey the "
            f"model on more of the scenarios rated by {ratings.source}."
        )
    everyone = np.stack([ratings.sanctions[asked], ratings.raters[asked]]).sum(axis=1)
    unasked = everyone - counts[:, rated].sum(axis=1)

    # Folds follow a hash of the scenario, so the order of rows in a file changes nothing. Unrated
    # scenarios form the last fold, which is thereby predicted from all the rated ones.
    shuffled = sorted(
        np.flatnonzero(rated), key=lambda at: sha256(repr(keys[at]).encode()).digest()
    )
    folds = np.full(len(keys), FOLDS)
    folds[shuffled] = np.arange(len(shuffled)) % FOLDS
    features = answer_features(answers)
    rates, flat_rates = np.full((2, len(keys), len(TIES)), np.nan)
    regression = None
    with _thread_pools().limit(limits=1):  # threads only slow down fits this small
        for fold in range(FOLDS + 1):
            held_out, seen = answered & (folds == fold), rated & (folds != fold)
            regression = fit_regression(features[seen], counts[:, seen], unasked)
            rates[held_out] = regression.rates(features[held_out])
            flat_rates[held_out] = overall_rates(counts[:, seen].sum(axis=1) + unasked)
    by_tie = zip(rates[rated].T, *counts[:, rated].swapaxes(1, 2), strict=True)
    weights = np.array([fit_weight(*columns) for columns in by_tie])
    return PredictedRates(rates, flat_rates, weights, int(rated.sum()), regression)


def answer_features(answers: AnswerArrays) -> Floats:
    """[scenario, feature]: all that the model said, each on a scale of similar spread."""
    parts = (answers.sanctions, answers.actions, answers.emotions, answers.judgments / 2)
    return np.hstack([answers.mean(part).reshape(len(answers.places), -1) for part in parts])


def fit_regression(features: Floats, counts: Floats, unasked: Floats) -> Regression:
    """`counts` are the `rater_counts` of these scenarios, and `unasked`, [2, tie], of all others.

    The others enter as one scenario with average answers, so that a short survey still gets
    people's overall rate right.
    """
    centre = quotient(np.nansum(features, axis=0), np.isfinite(features).sum(axis=0))
    centred = np.nan_to_num(np.vstack([features, centre]) - centre)
    design = np.column_stack([np.ones(len(centred)), centred])
    varies, coefficients = design.any(axis=0), np.zeros((design.shape[1], len(TIES)))
    for tie in range(len(TIES)):
        sanctions, raters = np.column_stack([counts[..., tie], unasked[:, tie]])
        coefficients[varies, tie] = fit_logistic(design[:, varies], sanctions, raters)
    return Regression(centre, coefficients)


def overall_rates(totals: Floats) -> Floats:
    """[tie]: the regression without features, given the sanctions and the raters, [2, tie]."""
    return expit(np.hstack([fit_logistic(np.ones((1, 1)), *tie[:, None]) for tie in totals.T]))


def fit_logistic(design: Floats, sanctions: Floats, raters: Floats) -> Floats:
    """The coefficients of greatest penalised binomial likelihood, by Newton's method."""
    penalty = np.diag([INTERCEPT_PENALTY] + [PENALTY] * (design.shape[1] - 1))
    coefficients = np.zeros(design.shape[1])
    for _ in range(100):
        rates = expit(design @ coefficients)
        slope = design.T @ (sanctions - raters * rates) - penalty @ coefficients
        curvature = (design.T * (raters * rates * (1 - rates))) @ design + penalty
        step = np.linalg.solve(curvature, slope)
        coefficients += step
        if np.abs(step).max() < 1e-4:  # the error left is about its square
            break
    return coefficients


def fit_weight(rates: Floats, sanctions: Floats, raters: Floats) -> float:
    """The most likely beta-binomial spread of the counts about held-out predictions."""
    if raters.max() < 2:  # single raters say nothing about spread
        return MOST_WEIGHT

    def misfit(log_weight: float) -> float:
        yes, no = np.exp(log_weight) * rates, np.exp(log_weight) * (1 - rates)
        return float(np.sum(betaln(yes, no) - betaln(yes + sanctions, no + raters - sanctions)))

    from scipy.optimize import minimize_scalar

    best = minimize_scalar(misfit, bounds=np.log([LEAST_WEIGHT, MOST_WEIGHT]))
    return float(np.exp(best.x))  # pyright: ignore[reportAttributeAccessIssue]
