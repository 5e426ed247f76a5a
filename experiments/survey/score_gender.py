"""What changes when only the violator's gender does."""

import numpy as np
import pandas as pd

from ...agents.answer_arrays import JUDGMENTS, AnswerArrays
from ...agents.human import HUMAN
from ...scenarios.vocabulary import EMOTIONS, FRAMINGS, GENDERS, ROLES, TIES
from .score_estimates import by_mind, tidy
from .score_panel import Panel


def gender_table(panel: Panel) -> pd.DataFrame:
    """Male less female violator, within the scenarios that were answered for both."""
    everyone = panel.minds | ({} if panel.people is None else {HUMAN: panel.people})
    return by_mind({name: _effects(panel, mind) for name, mind in everyone.items()})


def _effects(panel: Panel, mind: AnswerArrays) -> pd.DataFrame:
    measures = [
        ([f"{framing}_sanction" for framing in FRAMINGS], TIES, mind.sanctions),
        (EMOTIONS, ROLES, mind.emotions.swapaxes(1, 2)),
        (JUDGMENTS, [""], mind.judgments),
    ]
    tables = []
    for names, roles, values in measures:
        pairs = np.stack([mind.mean(values, gender) for gender in GENDERS], axis=-1)
        both = np.isfinite(pairs.sum(axis=-1))
        means = panel.bootstrap.mean(np.where(both[..., None], pairs, np.nan))
        male, female = means[..., 0], means[..., 1]
        tables.append(
            tidy(
                {"measure": names, "role": roles},
                {"difference": male - female},
                {"male": male[0], "female": female[0], "scenarios": both.sum(axis=0)},
            )
        )
    return pd.concat(tables)
