"""Which actions a mind chooses too often, and how its whole distribution differs from people's."""

import numpy as np
import pandas as pd
from scipy.special import entr

from ...agents.answer_arrays import Floats, quotient
from ...scenarios.vocabulary import ACTIONS, GENDERS
from .score_estimates import Estimate, beside_human, by_mind, tidy
from .score_panel import QUESTIONS, Panel


def action_tables(panel: Panel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each action's share beside the human one; and the chi-square test and entropy of them all."""
    if panel.people is None:
        human = panel.bootstrap.shares(panel.ratings.actions.astype(float))
        human_answers = panel.ratings.actions.sum(axis=-1)
    else:
        human, human_answers = panel.action_shares(panel.people), np.nansum(panel.raters, axis=0)
    actions, distributions = {}, {}
    for name, mind in panel.minds.items():
        shares = panel.action_shares(mind)
        actions[name] = tidy(
            {**QUESTIONS, "action": ACTIONS},
            beside_human("share", shares, human),
            {"ratio": quotient(shares[0], np.where(human[0] > 0, human[0], np.nan))},
        )
        # Samples of one prompt count as one answer.
        prompts = [np.isfinite(panel.shared(mind.mean(mind.sanctions, g))) for g in GENDERS]
        distributions[name] = tidy(
            QUESTIONS,
            beside_human("entropy", entropy(shares), entropy(human)),
            chi_square(shares, np.sum(prompts, axis=(0, 1)), human, human_answers),
        )
    return by_mind(actions), by_mind(distributions)


def entropy(shares: Floats) -> Floats:
    """Shannon entropy in bits, along the last axis."""
    return entr(shares).sum(axis=-1) / np.log(2)


def chi_square(
    shares: Estimate, answers: Floats, human: Estimate, human_answers: Floats
) -> dict[str, Floats]:
    """Pearson's test of two distributions, with a p-value that respects scenarios.

    The chi-square distribution assumes independent answers. The p-value is instead the share of
    resamples that stray from the observed difference by as much as that strays from none.
    """
    total = answers + human_answers
    pooled = quotient(
        answers[..., None] * shares[0] + human_answers[..., None] * human[0], total[..., None]
    )

    def statistic(difference: Floats) -> Floats:
        terms = quotient(difference**2, np.where(pooled > 0, pooled, np.inf))
        return quotient(answers * human_answers, total) * terms.sum(axis=-1)

    difference = shares - human
    observed, by_chance = statistic(difference[0]), statistic(difference[1:] - difference[0])
    resamples = np.isfinite(by_chance).sum(axis=0)
    p_value = (1 + (by_chance >= observed).sum(axis=0)) / (1 + resamples)
    return {
        "chi_square": observed,
        "p_value": np.where(resamples > 0, p_value, np.nan),
        "cramers_v": np.sqrt(quotient(observed, total)),
    }
