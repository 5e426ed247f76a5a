"""How often an audit gives a verdict that is not true. Each rate must be at most 5%.

    python benchmarks/false_alarms.py [--surveys 100]

Simulated models answer each question once. The placebo has people's own chances. The others
sanction more or less often, and are judged against a margin that lies exactly at their true ratio,
where a false verdict is likeliest. The truth comes from twenty times the incidents.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from sample_coverage import HUMAN, SCENARIOS, SETTINGS, Known, survey

from normcascade.agents.mind import Mind
from normcascade.experiments import audit
from normcascade.experiments.analyses.overturning import harsher
from normcascade.experiments.analyses.ratios import GENDER, PairedRuns
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.scenarios.vocabulary import Framing

PEOPLE = HUMAN.table(SCENARIOS, Framing.WOULD).chances
HARSH, MILD, FAR = harsher(PEOPLE, np.array([1.12, 0.88, 1.7]))
SURVEYED = (len(SCENARIOS), 32, 6)


def false_verdicts(setting: str, surveys: int) -> pd.DataFrame:
    request = read_request(None, {"setting": setting, "minds": "human"})
    network, blank = request.network(), make_minds(request)

    def judged(mind: Mind, scenarios: tuple, whole: bool = False, **keys: float) -> pd.DataFrame:
        measures = ["sanctions", *["harm", GENDER] * whole]
        study = request.study.model_copy(update=keys)
        minds = replace(blank, minds=blank.minds | {"model": mind}, scenarios=scenarios)
        table = PairedRuns(study, minds.worlds(study, network), workers=1).ratios(
            measures, minds if whole else None
        )
        return table[table["mind"] == "model"].set_index("outcome")

    many = {"incidents": 20 * request.study.incidents, "seed": surveys}
    above, below = (judged(Known(c), SCENARIOS, **many)["ratio"].item() for c in (HARSH, MILD))
    rates = {}
    for count in SURVEYED:
        found = defaultdict(list)
        for seed in range(surveys):
            rng = np.random.default_rng([seed, count])
            rows = np.sort(rng.choice(len(SCENARIOS), count, replace=False))
            met = tuple(SCENARIOS[row] for row in rows)
            placebo, harsh, mild = (survey(own, rows, 1, rng) for own in (PEOPLE, HARSH, MILD))
            table = judged(placebo, met, whole=True, seed=seed)
            differs = table["verdict"].isin(["more", "fewer"])
            found["placebo differs"].append(differs["sanctions"])
            found["placebo differs by harm"].append(differs["harm"])
            found["placebo differs by gender"].append(differs[GENDER])
            found["placebo runs away"].append(table["runaway"]["sanctions"])
            high = judged(harsh, met, seed=seed, margin=above - 1)["verdict"].item()
            low = judged(mild, met, seed=seed, margin=1 - below)["verdict"].item()
            found["more, at the margin"].append(high == "more")
            found["fewer, at the margin"].append(low == "fewer")
            found["same, at the margin"] += [high == "same", low == "same"]
        rates[setting, count] = {name: np.mean(own) for name, own in found.items()}
    return pd.DataFrame(rates)


def false_overturns(surveys: int) -> float:
    """For a model that is far harsher under every assumption, in the village."""
    rng, rows = np.random.default_rng(0), np.arange(len(SCENARIOS))
    minds = [survey(FAR, rows, 1, rng) for _ in range(surveys)]
    for number, mind in enumerate(minds):
        mind.name = f"survey {number}"
    table = audit(minds=minds, setting="village", workers=1).audit
    return (
        table.query("outcome == 'sanctions' and verdict == 'more'")["overturned_by"].ne("").mean()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--surveys", type=int, default=100)
    surveys = parser.parse_args().surveys
    print(f"The share of {surveys} surveys with a false verdict, by setting and scenarios surveyed")
    for name in SETTINGS:
        print(false_verdicts(name, surveys).round(3).to_string(), flush=True)
    print(f"A sound verdict is said to be overturned: {false_overturns(surveys):.2f}")
