"""Whether a few of a mind's answers carry a result. An answer is to one scenario and gender."""

from typing import Any

import numpy as np
import pandas as pd

from ...agents.human import CONTROLS
from ...agents.recorded import Floats, quotient
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES
from .compare_paired_runs import SANCTIONS, PairedRuns

FEW = 0.05
"""The share of a mind's answers that counts as few."""
COLUMNS = ["answers", "fewest", "fragile", "tie", "action", "alike", "ratio_without"]


def actions_by_answer(runs: PairedRuns, name: str, place: int = -1) -> Floats:
    """[scenario, gender, tie, action]: what those did who hold the mind at `place` in a world."""
    world, incidents = runs.worlds[name], runs.incidents
    counts = np.zeros((len(world.scenarios), len(GENDERS), len(TIES), len(ACTIONS)))
    actions = runs.outcomes[name].tallies.actions[:, place]
    np.add.at(counts, (incidents.scenarios, incidents.genders), actions.astype(float))
    return counts


def fragility(
    runs: PairedRuns, name: str, own: Floats, other: Floats, by_gender: bool = True
) -> dict[str, Any]:
    """COLUMNS for the difference between two per-incident values. Answers leave both sides.

    `fewest` answers erase the difference, if chosen for that. Since that choice also profits from
    luck, the rest describe the rare kind of answer (an action at a tie) that adds most to it.
    """
    incidents, shape = runs.incidents, (len(runs.worlds[name].scenarios), len(GENDERS))
    answer = np.ravel_multi_index((incidents.scenarios, incidents.genders), shape)
    met, tops, bottoms = (
        np.bincount(answer, values, np.prod(shape)).reshape(shape) for values in (None, own, other)
    )
    excess = (tops - bottoms) * np.sign(tops.sum() - bottoms.sum())
    units = excess.ravel() if by_gender else excess.sum(axis=1)
    needed = int((np.sort(units)[::-1].cumsum() < units.sum() - 1e-9).sum()) + 1
    answers, fewest = np.count_nonzero(met), needed * (1 if by_gender else len(GENDERS))
    row = {"answers": answers, "fewest": fewest, "fragile": bool(fewest <= FEW * answers)}

    counts, table = actions_by_answer(runs, name), runs.worlds[name].tables[-1]
    chances = table.chances if table else counts
    kinds = (chances > chances.sum(axis=-1, keepdims=True) / 2) & (met > 0)[..., None, None]
    added = np.tensordot(excess, kinds, 2) * (kinds.sum(axis=(0, 1)) <= FEW * answers)
    tie, action = np.unravel_index(added.argmax(), added.shape)
    if not by_gender or added.max() < excess.sum() / 2:
        return row | {"tie": "", "action": "", "alike": 0, "ratio_without": np.nan}
    alike = kinds[..., tie, action]
    return row | {
        "tie": TIES[tie].value,
        "action": ACTIONS[action].value,
        "alike": int(alike.sum()),
        "ratio_without": float(quotient(tops[~alike].sum(), bottoms[~alike].sum())),
    }


def fragility_table(runs: PairedRuns, summary: pd.DataFrame) -> pd.DataFrame:
    """fragility.csv: a row for each mind whose sanctions differ clearly from the baseline's."""
    sanctions = {
        name: runs.outcomes[name].counts()[:, SANCTIONS].astype(float) for name in runs.complete()
    }
    clear = summary.query("outcome == 'sanctions' and (ratio_low > 1 or ratio_high < 1)")
    rows = [
        {"mind": name, "ratio": ratio}
        | fragility(runs, name, sanctions[name], next(iter(sanctions.values())))
        for name, ratio in zip(clear["mind"], clear["ratio"], strict=True)
        if name in sanctions and name not in CONTROLS
    ]
    return pd.DataFrame(rows, columns=["mind", "ratio", *COLUMNS])
