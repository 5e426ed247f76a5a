"""Sanction rates: their level, their order across scenarios, and would against should."""

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, Floats, quotient
from ...scenarios.vocabulary import TIES
from .score_estimates import Estimate, ScoreBootstrap, beside_human, by_mind, tidy
from .score_panel import Panel


def spearman(first: Floats, second: Floats, bootstrap: ScoreBootstrap) -> Estimate:
    """Spearman's correlation over scenarios, for each question. NaN if either side never varies."""
    correlations = np.full((len(bootstrap.weights), *first.shape[1:]), np.nan)
    for question in np.ndindex(first.shape[1:]):
        pairs = np.column_stack([first[:, *question], second[:, *question]])
        known = np.isfinite(pairs).all(axis=1)
        # Few pairs of rates are distinct, and ranking those is much cheaper than every scenario.
        distinct, which = np.unique(pairs[known], axis=0, return_inverse=True)
        weights = bootstrap.weights[:, known] @ (which.reshape(-1, 1) == np.arange(len(distinct)))
        # A centred mid-rank is half the count below less half the count above.
        x, y = (weights @ np.sign(values - values[:, None]) for values in distinct.T)
        xy, xx, yy = ((weights * product).sum(axis=1) for product in (x * y, x * x, y * y))
        correlations[:, *question] = quotient(xy, np.sqrt(xx * yy))
    return correlations


def rate_estimates(panel: Panel, mind: AnswerArrays) -> dict[str, Estimate]:
    """A mind's sanction rate beside the human one, and how alike they order the scenarios."""
    rates, mean = panel.rates(mind), panel.bootstrap.mean
    return {
        **beside_human("rate", mean(rates), mean(panel.human_rates)),
        "spearman": spearman(rates, panel.human_rates, panel.bootstrap),
    }


def framings_table(panel: Panel) -> pd.DataFrame:
    """The sanction rate under would less that under should, for the mind and for people."""

    def gap(rates: Floats) -> Estimate:
        would, should = rates.swapaxes(0, 1)
        return panel.bootstrap.mean(would - should)

    human = gap(panel.human_rates)
    return by_mind(
        {
            name: tidy({"tie": TIES}, beside_human("gap", gap(panel.rates(mind)), human))
            for name, mind in panel.minds.items()
        }
    )
