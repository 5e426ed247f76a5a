"""Emotion profiles, and how they divide between self- and other-regulation."""

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, Floats, quotient
from ...scenarios.vocabulary import EMOTIONS, ROLES
from .score_estimates import Estimate, beside_human, by_mind, tidy
from .score_panel import Panel

# Haidt's self-conscious and other-condemning emotions: our reading of the paper's two tasks.
FAMILIES = {
    "self_regulation": ("shame", "guilt", "embarrassment"),
    "other_regulation": ("contempt", "anger", "disgust"),
}
MEMBERSHIP = np.array([np.isin(EMOTIONS, members) for members in FAMILIES.values()], float).T


def family_felt(mind: AnswerArrays) -> Floats:
    """[row, role, family]: 1 if any of its emotions was ticked."""
    return np.minimum(mind.emotions @ MEMBERSHIP, 1)


def emotion_tables(panel: Panel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How often each emotion is ticked; and each family's share of a role's ticks."""
    human = _human_rates(panel)
    profiles, regulation = {}, {}
    for name, mind in panel.minds.items():
        rates = panel.bootstrap.mean(mind.mean(mind.emotions))
        shares, human_shares = (quotient(r, r.sum(axis=-1, keepdims=True)) for r in (rates, human))
        profiles[name] = tidy(
            {"role": ROLES, "emotion": EMOTIONS},
            beside_human("rate", rates, human),
            {"share": shares[0], "human_share": human_shares[0]},
        )
        regulation[name] = tidy(
            {"role": ROLES, "family": list(FAMILIES)},
            beside_human("share", shares @ MEMBERSHIP, human_shares @ MEMBERSHIP),
        )
    return by_mind(profiles), by_mind(regulation)


def _human_rates(panel: Panel) -> Estimate:
    if panel.people is not None:
        return panel.bootstrap.mean(panel.people.mean(panel.people.emotions))
    rates = panel.ratings.emotion_rates
    if rates is None:
        return np.full((1, len(ROLES), len(EMOTIONS)), np.nan)
    responses = panel.ratings.actions.sum(axis=-1).max()
    return panel.bootstrap.shares(responses * np.stack([rates, 1 - rates], axis=-1))[..., 0]
