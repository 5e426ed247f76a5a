"""Whether a survey that follows its plan keeps the promise: python benchmarks/questionnaire.py

The population reacts to each of NormReact's scenarios with rates drawn once from their posteriors.
Each survey draws its scenarios with replacement, invents its participants, and is analysed as a
real one would be. The truth is the ratio among the whole population, over all scenarios.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind, action_chances, calibrate
from normcascade.agents.mind import ReactionTable
from normcascade.agents.recorded import RecordedMind
from normcascade.experiments.analyses.questionnaire import EACH, assignments, variances
from normcascade.experiments.analyses.ratios import PairedRuns
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.scenarios.ratings import count_ratings
from normcascade.scenarios.vocabulary import ACTION_COLUMNS, ACTIONS, Scenario

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from invent_answers import invented_actions


class Population(Mind):
    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances

    def table(self, scenarios: object, framing: object) -> ReactionTable:
        return ReactionTable(np.repeat(self.chances[:, None], 2, axis=1))


def main(
    surveys: int, setting: str, precision: float, models: list[str], independent: bool
) -> None:
    request = read_request(None, {"setting": setting, "minds": models, "incidents": 4420})
    study, network, rng = request.study, request.network(), np.random.default_rng(0)
    made = make_minds(request)
    known = calibrate(made.registry.ratings, study.framing)
    chances = action_chances(rng.beta(*np.moveaxis(known.shapes, -1, 0)), known.mix)
    everybody = replace(made, minds=made.minds | {"human": Population(chances)})
    long = study.model_copy(update={"incidents": 442_000})
    truth = (
        PairedRuns(long, everybody.worlds(long, network))
        .ratios(["sanctions"])["ratio"]
        .to_numpy()[1:]
    )
    spread = variances(study, made, network)
    count, people = spread.design(precision, len(made.scenarios))
    names, found = [str(number) for number in range(count)], []
    for seed in range(surveys):
        drawn = rng.integers(len(made.scenarios), size=count)
        rows = assignments(names, people, EACH, rng)
        places, forms = drawn[rows["scenario"].astype(int)], rows["form"].to_numpy()
        actions = np.take(ACTIONS, invented_actions(chances[places], forms, rng))
        rows = rows.assign(participant=forms, scenario_set="own", foundation="")
        rows[ACTION_COLUMNS] = np.hstack([actions, np.full(actions.shape, "")])
        rows[[f"{role}_emotions" for role in ("violator", "strong", "weak", "stranger")]] = ""
        rows.attrs = {"path": "survey", "asked_emotions": False}
        ids = pd.DataFrame({"scenario": [made.scenarios[n].id for n in drawn], "own": names})
        minds = {}
        for name in models:
            answers = made.minds[name].answers.merge(ids)
            minds[name] = RecordedMind(
                name, answers.assign(scenario=answers["own"], scenario_set="own")
            )
            minds[name].deterministic = True  # the truth is about these very answers
        ratings = count_ratings(rows.assign(participant=-1) if independent else rows)
        scenarios = tuple(Scenario("own", name) for name in names)
        own = replace(made, scenarios=scenarios, minds={"human": HumanMind(ratings), **minds})
        seeded = study.model_copy(update={"seed": seed})
        table = PairedRuns(seeded, own.worlds(seeded, network), workers=1).ratios(["sanctions"])
        found.append(table[["ratio_low", "ratio_high"]].to_numpy()[1:])
    low, high = np.transpose(found, (2, 0, 1))
    table = {
        "model": models,
        "promised": spread.precision(count, people),
        "reached": np.sqrt(high / low).mean(axis=0) - 1,
        "covered": ((low <= truth) & (truth <= high)).mean(axis=0),
    }
    print(f"{setting}: {people} people, {count} scenarios, {surveys} surveys")
    print(pd.DataFrame(table).round(3).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=400)
    parser.add_argument("--setting", default="village")
    parser.add_argument("--precision", type=float, default=0.1)
    parser.add_argument("--models", nargs="+", default=["gpt-5.2", "gemini-3-pro", "llama-4-scout"])
    parser.add_argument("--independent", action="store_true", help="hide who gave which response")
    main(**vars(parser.parse_args()))
