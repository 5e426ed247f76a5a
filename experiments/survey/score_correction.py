"""Brier scores on held-out scenarios: is `corrected:MIND` better than knowing nothing?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, Floats, quotient
from ...agents.rate_model import TooFewRatedError, predict_rates
from ...scenarios.vocabulary import FRAMINGS
from .score_estimates import Estimate, by_mind, tidy
from .score_panel import QUESTIONS, Panel


def brier(panel: Panel, predicted: Floats) -> Estimate:
    """The mean squared error of predicted sanction rates, as forecasts of each rater's answer."""
    errors = (
        panel.sanctions * (1 - predicted) ** 2 + (panel.raters - panel.sanctions) * predicted**2
    )
    raters = np.where(np.isfinite(errors), panel.raters, 0.0)
    return quotient(panel.bootstrap.total(errors), panel.bootstrap.total(raters))


def correction_table(panel: Panel, answers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`corrected` and `flat` are gaps where a mind has too few rated scenarios to fit on."""
    return by_mind(
        {name: _briers(panel, AnswerArrays(table), name) for name, table in answers.items()}
    )


def _briers(panel: Panel, everything: AnswerArrays, name: str) -> pd.DataFrame:
    # The fit sees all of the mind's answers, as that of `corrected:MIND` does.
    places = [everything.places[key] for key in panel.scenarios]
    predictions = np.full((2, *panel.asked.shape), np.nan)
    for asked, framing in enumerate(FRAMINGS):
        try:
            predicted = predict_rates(everything, panel.ratings, framing)
        except TooFewRatedError:
            continue
        predictions[:, :, asked] = predicted.rates[places], predicted.flat_rates[places]
    corrected, flat = (brier(panel, rates) for rates in predictions)
    uncorrected = brier(panel, panel.rates(panel.minds[name]))
    return tidy(
        QUESTIONS,
        {
            "corrected": corrected,
            "flat": flat,
            "uncorrected": uncorrected,
            "gain": flat - corrected,
        },
    )
