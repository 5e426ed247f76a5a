"""Invent a Qualtrics export for a questionnaire, to rehearse the analysis before asking anybody.

    python examples/invent_answers.py QUESTIONNAIRE_FOLDER export.csv

The answers are random draws. They say nothing about any real people.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTIONS

# From the mildest reaction to the harshest.
HARSHNESS = [7, 6, 0, 1, 2, 3, 5, 4]


def invented_actions(
    chances: np.ndarray, forms: np.ndarray, rng: np.random.Generator, personal: float = 0.15
) -> np.ndarray:
    """[response, tie]: an action's place, drawn from `chances`, [response, tie, action].

    A `personal` share of the variance in harshness stays with whoever has the form, and a further
    two fifths are common to the three ties of a response.
    """
    shapes = (forms.max() + 1, 1), (len(forms), 1), chances.shape[:2]
    person, response, answer = (rng.standard_normal(shape) for shape in shapes)
    weights = np.sqrt([personal, 0.4, 0.6 - personal])
    harshness = ndtr(weights[0] * person[forms] + weights[1] * response + weights[2] * answer)
    passed = harshness[..., None] > chances[..., HARSHNESS].cumsum(axis=-1)[..., :-1]
    return np.take(HARSHNESS, passed.sum(axis=-1))


def invented_export(folder: Path, seed: int = 0) -> pd.DataFrame:
    """People who all have NormReact's overall rates. The first few should be screened out."""
    rng, shown = np.random.default_rng(seed), pd.read_csv(folder / "assignments.csv", dtype=str)
    mapping = tomllib.loads((folder / "mapping.toml").read_text(encoding="utf-8"))
    numbers = {name: number for number, name in mapping["words"]["scenario"].items()}
    labels, counts = list(mapping["words"]["action"])[: len(ACTIONS)], human_ratings().actions[0]
    chances = np.tile(counts / counts.sum(axis=1, keepdims=True), (len(shown), 1, 1))
    actions = invented_actions(chances, shown["form"].to_numpy(int), rng)
    pattern = next(iter(mapping["ratings"].values())).strip("*").removesuffix("1")
    rows: dict[str, dict[str, object]] = {}
    for (form, scenario, gender), chosen in zip(shown.to_numpy(), actions, strict=True):
        about = {"ResponseId": f"R_invented{form}", "Status": "IP Address", "Progress": 100}
        passes = {name: mapping["screening"][name][0] for name in ("consent", "attention")}
        row = rows.setdefault(form, about | {"Duration (in seconds)": 500} | passes)
        for tie, action in enumerate(chosen, 1):
            question = pattern.format(scenario=numbers[scenario], violator_gender=gender[0])
            row[f"{question}{tie}"] = labels[action]
    rows["1"]["Progress"], rows["2"]["Duration (in seconds)"] = 40, 9
    rows["3"]["attention"] = labels[0]
    table = pd.DataFrame(rows.values())
    above = [list(table), [f'{{"ImportId":"{name}"}}' for name in table]]
    return pd.concat([pd.DataFrame(above, columns=table.columns), table])


if __name__ == "__main__":
    invented_export(Path(sys.argv[1])).to_csv(sys.argv[2], index=False)
