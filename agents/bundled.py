"""The minds that need no file and no model."""

from functools import cache

import numpy as np
import pandas as pd

from ..scenarios.normreact import ACTION_COLUMNS, recorded_answers, side_run_answers
from ..scenarios.ratings import Ratings
from ..scenarios.vocabulary import RECORDED_MODELS, SIDE_RUNS
from .corrected import FlatMind
from .human import CLONED, CONTROLS, FLAT, HUMAN, MODAL, HumanMind, ModalMind
from .mind import Mind
from .recorded import RecordedMind

BUNDLED_MINDS = (HUMAN, *CONTROLS, FLAT, *RECORDED_MODELS, *SIDE_RUNS)
# The recorded runs that were not at temperature 0.
SAMPLED = {"gpt-5.2", "gpt-5.2-neutral", "gpt-oss-20b"} | {
    f"claude-4.5-opus-t{t}" for t in (0.5, 1)
}


def named_mind(name: str, ratings: Ratings) -> Mind:
    """One of BUNDLED_MINDS."""
    if name in (HUMAN, CLONED):
        return HumanMind(ratings, cloned=name == CLONED)
    if name == FLAT:
        return FlatMind(ratings)
    return ModalMind(ratings) if name == MODAL else _made_once(name)


def bundled_mind(model: str) -> RecordedMind:
    """A run that NormReact recorded. A row without actions takes the other gender's answer."""
    everything = side_run_answers() if model in SIDE_RUNS else recorded_answers()
    answers = everything[everything["model"] == model]
    cells = answers.to_numpy(object)
    scenarios = answers["scenario"].to_numpy()
    for row in np.flatnonzero((answers[ACTION_COLUMNS].to_numpy() == "").all(axis=1)):
        for other in cells[scenarios == scenarios[row]]:
            cells[row] = np.where(cells[row] == "", other, cells[row])
    mind = RecordedMind(model, pd.DataFrame(cells, answers.index, answers.columns, dtype=str))
    mind.deterministic = model not in SAMPLED
    return mind


_made_once = cache(bundled_mind)
