"""Does a correction know anything? Its held-out skill over people's flat rates.

Any fit brings the mean sanction rate close to people's, even one to shuffled answers. So a
correction is judged by how much better it foretells single raters than that mean does.
"""

from typing import Any, NamedTuple

import numpy as np

from ...agents.corrected import CorrectedMind
from ...agents.rate_model import rater_counts
from ...agents.recorded import Floats, quotient
from ...scenarios.vocabulary import Framing
from ..stats.estimate import Estimate, estimate
from ..stats.resampling import one_thread, scenario_weights

SKILL_COLUMNS = [
    *("skill", "skill_low", "skill_high", "raters_worth", "raters_worth_low", "raters_worth_high"),
    *("helps", "brier_corrected", "brier_flat", "rated_scenarios"),
]


class Skill(NamedTuple):
    """How a correction did on rated scenarios that its fit had not seen, over all three ties."""

    skill: Estimate
    """One less the corrected Brier score over that of people's flat rates."""
    raters_worth: Estimate
    """How many raters a scenario would predict as well. Infinite if no number would, and missing
    if no scenario has two raters."""
    brier_corrected: float
    brier_flat: float
    rated_scenarios: int

    @property
    def helps(self) -> bool:
        """If not, the model is not shown to add anything, and `human-flat` is the mind to use."""
        return bool(self.skill.low > 0)

    def columns(self) -> dict[str, Any]:
        """One row of a table."""
        cells = *self.skill, *self.raters_worth, self.helps, *self[2:]
        return dict(zip(SKILL_COLUMNS, cells, strict=True))


def squared_errors(rates: Floats, sanctions: Floats, raters: Floats) -> Floats:
    """The summed squared error of `rates` as forecasts of each rater's answer."""
    return sanctions * (1 - rates) ** 2 + (raters - sanctions) * rates**2


def correction_skill(mind: CorrectedMind, framing: Framing, seed: int = 0) -> Skill:
    """The skill of a mind that was fitted here, not read from a file. Intervals resample scenarios.

    It reuses the mind's fit, and raises `InputError` if there is too little to fit on.
    """
    fit, keys = mind.predictions(framing), list(mind.places)
    sanctions, raters = rater_counts(keys, mind.ratings, framing)
    rated = np.flatnonzero(np.isfinite(fit.rates).all(axis=1) & raters.all(axis=1))
    rated = sorted(rated, key=keys.__getitem__)  # so that the order of a file changes nothing
    sanctions, raters = sanctions[rated], raters[rated]
    # Raters' disagreement is the error that even the true rates would leave.
    disagreement = sanctions * (raters - sanctions) / np.maximum(raters - 1, 1)
    parts = [
        squared_errors(fit.rates[rated], sanctions, raters),
        squared_errors(fit.flat_rates[rated], sanctions, raters),
        raters,
        disagreement,
        np.where(raters > 1, raters, 0),
    ]
    with one_thread():
        totals = np.sum(parts, axis=-1) @ scenario_weights(len(rated), seed).T
    corrected, flat = totals[:2] / totals[2]
    worth = _raters_worth(corrected, flat, quotient(totals[3], totals[4]))
    # Rounding gives equal forecasts exactly zero, and the inverse makes an endless worth finite.
    skill = estimate(np.round(1 - corrected / flat, 12), units=len(rated))
    value, high, low = np.clip(estimate(1 / (1 + worth), units=len(rated)), 0, 1)
    worth = quotient(np.ones(3), np.array([value, low, high])) - 1
    estimates = Estimate(*map(float, skill)), Estimate(*map(float, worth))
    return Skill(*estimates, float(corrected[0]), float(flat[0]), len(rated))


def _raters_worth(corrected: Floats, flat: Floats, least: Floats) -> Floats:
    """The k raters whose mean, best shrunk toward the flat rate, has the Brier score `corrected`.

    They remove the share k / (k + w) of the error between `flat` and `least`, where
    w = least / (flat - least) is the ratio of the variances within and between scenarios.
    """
    worth = quotient(least * (flat - corrected), (flat - least) * (corrected - least))
    return np.where(corrected >= flat, 0 * least, np.where(corrected <= least, np.inf, worth))
