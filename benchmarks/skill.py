"""How often is a correction said to help, for answers that know nothing and for real ones?

The placebo deals a recorded model's answers to the scenarios at random. A partial survey asks one
violator gender and one framing, and leaves out a third of the ties.
"""

import argparse

import numpy as np

from normcascade.agents.corrected import CorrectedMind
from normcascade.agents.recorded import RecordedMind
from normcascade.experiments.survey.correcting import correction_skill
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTION_COLUMNS, RECORDED_MODELS, Framing


def surveyed(seed: int, scenarios: int, shuffled: bool, partial: bool) -> CorrectedMind:
    rng, answers = np.random.default_rng(seed), recorded_answers()
    answers = answers[answers["model"] == RECORDED_MODELS[seed % len(RECORDED_MODELS)]]
    ids = [scenario.id for scenario in human_ratings().scenarios]
    asked = rng.choice(ids, scenarios, replace=False)
    answers = answers[answers["scenario"].isin(asked)].copy()
    if shuffled:
        dealt = dict(zip(asked, rng.permutation(asked), strict=True))
        answers["scenario"] = answers["scenario"].map(dealt)
    if partial:
        answers = answers.sample(frac=1, random_state=seed).drop_duplicates("scenario")
        left_out = rng.integers(3, size=(len(answers), 1)) == np.arange(6)
        answers[ACTION_COLUMNS] = answers[ACTION_COLUMNS].mask(left_out | (np.arange(6) > 2), "")
    return CorrectedMind(RecordedMind("model", answers), human_ratings())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=200, help="how many for each row")
    surveys = parser.parse_args().surveys
    print("scenarios  survey   answers   mean skill  said to help")
    for scenarios, partial in [(20, True), (20, False), (50, True), (50, False), (442, False)]:
        for shuffled in (True, False):
            minds = (surveyed(seed, scenarios, shuffled, partial) for seed in range(surveys))
            found = [correction_skill(mind, Framing.WOULD) for mind in minds]
            skill, helps = np.mean([(one.skill.value, one.helps) for one in found], axis=0)
            kinds = "partial" if partial else "whole", "shuffled" if shuffled else "real"
            print(f"{scenarios:9}  {kinds[0]:8} {kinds[1]:8} {skill:11.3f} {helps:13.1%}")
            assert not shuffled or helps <= 0.05, "too many false alarms"


if __name__ == "__main__":
    main()
