"""A sweep names the keys that switch a verdict, and no others."""

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments import Study, sweep
from normcascade.experiments.analyses.sweep_plan import read_plan
from normcascade.experiments.analyses.sweep_verdicts import switching_values
from normcascade.experiments.study.stored import FORMER_RULES, upgraded


def hinges(holds, seed=0):
    rng = np.random.default_rng(seed)
    points = pd.DataFrame(rng.random((100, 12)), columns=[f"k{n}" for n in range(12)])
    points["family"] = rng.choice(["a", "b", "c"], 100)
    verdicts = points.assign(mind="m", point=points.index)
    return switching_values(verdicts, {"more": holds(points, rng)}, [*points], "latin_hypercube")


def test_the_key_that_decides_is_named_with_its_side():
    (row,) = hinges(lambda points, _: points["k3"] < 0.4).itertuples()
    assert (row.key, row.where.split()[1:]) == ("k3", ["or", "less"])
    assert float(row.where.split()[0]) == pytest.approx(0.4, abs=0.06)
    assert row.part > 0.85 > 0.15 > row.part_elsewhere
    (row,) = hinges(lambda points, _: points["family"] != "b").itertuples()
    assert (row.key, set(row.where.split(" or ")), row.part) == ("family", {"a", "c"}, 1)


def test_luck_hangs_on_nothing():
    alarms = [len(hinges(lambda _, rng: rng.random(100) < 0.5, seed)) for seed in range(20)]
    assert np.count_nonzero(alarms) <= 2
    assert hinges(lambda points, _: points["k0"] < 2).empty


def test_a_few_points_rank_no_key(small):
    page = sweep(**small, workers=1, **{"sweep.robustness": True, "sweep.samples": 3})._page()
    assert "moves" not in page.html()


def test_a_planted_switch_is_found_and_named_in_words(small):
    small |= {"minds": "gemini-3-pro", "replicates": 3}
    result = sweep(vary={"share": [0.01, 1], "seed": [1, 2]}, workers=1, **small)
    (row,) = result.hinges.itertuples()
    assert (row.finding, row.key, row.part, row.part_elsewhere) == ("more", "share", 1, 0)
    assert "who follow the model is 1 or more" in result._page().html()


def test_points_without_the_model_or_without_sanctions_are_no_evidence_of_likeness(small):
    result = sweep(vary={"share": [0, 1]}, workers=1, **small | {"minds": "llama-4-scout"})
    assert list(result.verdicts["verdict"]) == ["baseline", "absent", "baseline", "more"]
    assert "at 1 of 1 points" in result._page().summary.answer[0]
    assert "No model was present" in sweep(share=0, **small)._page().summary.answer[0]
    unseen = {f"witnesses.{tie}": 0 for tie in ("strong", "weak", "stranger")}
    page = sweep(vary={"gossip.weak": [0.1, 0.2]}, workers=1, **small | unseen)._page()
    assert page.summary.answer == ["gpt-5.2 cannot be judged against people at 2 of 2 points."]


def test_a_robustness_check_of_an_earlier_release_reruns_on_its_own_points():
    stored = Study(**FORMER_RULES).model_dump(mode="json") | {"setting": None}
    stored["sweep"] |= {"robustness": True, "structure": True, "samples": 4}
    varied = {
        "gossip.weak": "0 to 0.4",
        "network.bridges": "0 to 1",
        "network.kind": "layered, random",
    }
    plan = read_plan(None, upgraded(stored, "sweep", 2, varied))
    assert (plan.ranges(), plan.faults) == (varied, {})
    assert sorted(int(point["gossip.weak"] * 10) for point in plan.points) == [0, 1, 2, 3]
