"""How often the 95% interval covers a model's true ratio of sanctions, after a small survey.

    python benchmarks/sample_coverage.py [--surveys 100]

The chances of the simulated models are known. The placebo has people's own. The erratic model
answers as a random one of the six recorded models, and the steady one as Gemini four times in five.
Each survey has its own incidents. The truth comes from twenty times as many, on all scenarios.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Mind, ReactionTable
from normcascade.agents.recorded import RecordedMind, bundled_mind
from normcascade.experiments.analyses.ratios import PairedRuns
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.scenarios.answers import as_answers, recorded_answers
from normcascade.scenarios.vocabulary import ACTIONS, GENDERS, TIES, Framing, Scenario

SETTINGS = ("workplace", "village", "online")
HUMAN = HumanMind()
SCENARIOS = HUMAN.ratings.scenarios
# The scenarios surveyed, and the answers to each question.
DESIGNS = [(len(SCENARIOS), samples) for samples in (1, 2, 5, 20)] + [(32, 1), (32, 5)]


class Known(Mind):
    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        return ReactionTable(self.chances)


def survey(
    chances: np.ndarray, rows: np.ndarray, samples: int, rng: np.random.Generator
) -> RecordedMind:
    """Answers drawn from `chances`, for the scenarios in `rows`."""
    drawn = rng.multinomial(1, chances[rows], (samples, *chances[rows].shape[:-1])).argmax(axis=-1)
    _, place, gender = np.indices(drawn.shape[:-1]).reshape(3, -1)
    answers = pd.DataFrame(
        np.array(ACTIONS)[drawn.reshape(-1, len(TIES))], columns=[f"{tie}_would" for tie in TIES]
    )
    answers = answers.assign(
        model="surveyed",
        scenario_set="normreact",
        scenario=np.array([scenario.id for scenario in SCENARIOS])[rows][place],
        violator_gender=np.array(GENDERS)[gender],
    )
    return RecordedMind("surveyed", as_answers(answers))


def main(surveys: int) -> None:
    people, six, gemini = (
        mind.table(SCENARIOS, Framing.WOULD).chances
        for mind in (HUMAN, RecordedMind("", recorded_answers()), bundled_mind("gemini-3-pro"))
    )
    models = {"placebo": people, "erratic": six, "steady": 0.8 * gemini + 0.2 * people}
    requests = {name: read_request(None, {"setting": name, "minds": "human"}) for name in SETTINGS}
    networks = {name: request.network() for name, request in requests.items()}
    blank = make_minds(requests["village"])

    def ratios(
        setting: str, minds: dict, scenarios: tuple, seed: int, laps: int = 1
    ) -> pd.DataFrame:
        study = requests[setting].study
        study = study.model_copy(update={"seed": seed, "incidents": study.incidents * laps})
        compared = replace(blank, minds=blank.minds | minds, scenarios=scenarios)
        table = PairedRuns(study, compared.worlds(study, networks[setting]), workers=1).ratios(
            ["sanctions"]
        )
        return table.set_index("mind").iloc[1:]

    known = {name: Known(chances) for name, chances in models.items()}
    truths = {name: ratios(name, known, SCENARIOS, surveys, 20)["ratio"] for name in SETTINGS}
    print("True ratios:", pd.DataFrame(truths).round(2), sep="\n")
    for count, samples in DESIGNS:
        found = defaultdict(list)
        for seed in range(surveys):
            rng = np.random.default_rng([seed, count, samples])
            rows = np.sort(rng.choice(len(SCENARIOS), count, replace=False))
            minds = {name: survey(chances, rows, samples, rng) for name, chances in models.items()}
            for setting, truth in truths.items():
                table = ratios(setting, minds, tuple(SCENARIOS[row] for row in rows), seed)
                table["covered"] = truth.between(table["ratio_low"], table["ratio_high"])
                table["said to differ"] = table["verdict"].isin(["more", "fewer"])
                found[setting].append(table)
        table = pd.concat({name: pd.concat(own) for name, own in found.items()}, names=["setting"])
        shown = ["covered", "said to differ", "ratio", "ratio_low", "ratio_high"]
        print(
            f"\n{count} scenarios, {samples} answers to each question; means of {surveys} surveys"
        )
        print(table.groupby(["mind", "setting"], sort=False)[shown].mean().round(2), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--surveys", type=int, default=100)
    main(parser.parse_args().surveys)
