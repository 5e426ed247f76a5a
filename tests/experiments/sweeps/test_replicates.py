from dataclasses import replace

import numpy as np
import pytest

from normcascade.experiments import sweep
from normcascade.experiments.analyses.ratios import replicated_ratios
from normcascade.experiments.stats.estimate import estimate
from normcascade.experiments.stats.resampling import RESAMPLES, over_networks
from normcascade.experiments.study.minds import make_minds, read_request


@pytest.mark.parametrize("replicates", [2, 3, 5])
@pytest.mark.parametrize(("shared", "between"), [(0.1, 0), (0.05, 0.05), (0, 0.1)])
def test_intervals_cover_whichever_error_dominates(replicates, shared, between):
    rng, trials = np.random.default_rng(replicates), 500
    resamples = np.vstack([[0], rng.standard_normal((RESAMPLES, 1))])
    survey = shared * (rng.standard_normal(trials) + resamples)
    networks = between * rng.standard_normal((replicates, 1, trials)) - between**2 / 2
    _, low, high = estimate(over_networks(np.exp(survey + networks), 0))
    assert 0.92 <= np.mean((low <= 1) & (high >= 1)) <= (1 if shared and between else 0.98)


def test_intervals_cover_the_truth_over_new_scenarios_and_three_new_networks():
    keys = {"baseline": "gpt-5.2", "minds": "llama-4-scout", "network.people": 100}
    request = read_request(None, keys | {"network.kind": "scale_free", "network.exponent": 2.2})
    study_minds, rng = make_minds(request), np.random.default_rng(0)

    def measured(scenarios, **changes):
        study, own = (
            request.study.model_copy(update=changes),
            replace(study_minds, scenarios=scenarios),
        )
        seeds = range(100 * study.seed, 100 * study.seed + study.replicates)
        rows = replicated_ratios(
            study, own, ((s, request.network(s)) for s in seeds), ["sanctions"]
        )
        return rows.loc[1, ["ratio", "ratio_low", "ratio_high"]].tolist()

    truth, covered = measured(study_minds.scenarios, replicates=40, incidents=1768)[0], []
    for seed in range(1, 81):
        drawn = tuple(study_minds.scenarios[place] for place in rng.permutation(442)[:60])
        _, low, high = measured(drawn, replicates=3, incidents=480, seed=seed)
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.9


def test_the_error_of_scenarios_and_raters_does_not_average_away(small):
    small |= {"incidents": 8840}
    rows = sweep(vary={"replicates": [1, 12]}, workers=1, **small).verdicts
    rows = rows[rows["mind"] == "gpt-5.2"]
    one, many = np.log(rows["ratio_high"] / rows["ratio_low"])
    assert 0.8 * one < many < 1.1 * one
