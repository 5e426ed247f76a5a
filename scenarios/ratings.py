"""What a human survey found, as counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .vocabulary import Scenario


@dataclass(frozen=True, eq=False)
class Ratings:
    """Human answers with violator genders pooled. Axes follow the tuples of `vocabulary`."""

    source: str
    """Who answered, for reports."""
    scenarios: tuple[Scenario, ...]
    raters: NDArray[np.int64]
    """[framing, scenario, tie]: how many answered. All zero for a framing that was not asked."""
    sanctions: NDArray[np.int64]
    """[framing, scenario, tie]: how many of them chose a sanction."""
    actions: NDArray[np.int64]
    """[framing, tie, action]: counts over all responses."""
    scenario_actions: NDArray[np.int64] | None = None
    """[framing, scenario, tie, action], where the answers of single raters are known."""
    emotion_rates: NDArray[np.float64] | None = None
    """[role, emotion]: the share of all responses that ticked it, where that was asked."""
    rater_covariance: NDArray[np.float64] | None = None
    """[framing, tie * action, tie * action]: what the overall shares of the actions vary by, from
    sample to sample, because one person rated several scenarios. It needs their ids."""
