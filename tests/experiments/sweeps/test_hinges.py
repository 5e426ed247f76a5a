"""Robustness varies the structure, and names what a finding hangs on."""

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments import Study, sweep
from normcascade.experiments.analyses.sweep_hinges import hinge_table
from normcascade.experiments.analyses.sweep_plan import read_plan
from normcascade.experiments.analyses.sweep_verdicts import ratio_verdicts
from normcascade.experiments.study.key_kinds import key_value

STRUCTURE = {"gossip.outsiders", "gossip.max_hops", "network.kind", "network.people"}


def hinges(holds, seed=0):
    rng = np.random.default_rng(seed)
    points = pd.DataFrame(rng.random((100, 12)), columns=[f"k{n}" for n in range(12)])
    points["family"] = rng.choice(["a", "b", "c"], 100)
    verdicts = points.assign(mind="m", point=points.index)
    return hinge_table(verdicts, {"amplifies": holds(points, rng)}, [*points], "latin_hypercube")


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


def test_structure_adds_axes_and_holding_it_gives_the_other_axes_as_they_were():
    wide = read_plan(None, {"sweep.robustness": True})
    narrow = read_plan(None, {"sweep.robustness": True, "sweep.structure": False})
    assert set(wide.keys) - set(narrow.keys) == STRUCTURE
    assert not wide.faults
    assert len({study.network.kind for _, study in wide.studies()}) == 4


def test_a_ratio_without_a_size_is_not_called_unclear():
    nan, inf = np.nan, np.inf
    rows = [(1, 1, 1), (nan, nan, nan), (0, nan, nan), (inf, 0, inf), (nan, 0.5, 2), (2, 1.5, 3)]
    columns = dict(zip(("ratio", "ratio_low", "ratio_high"), np.array(rows).T, strict=True))
    found = ratio_verdicts(list("abcdef"), columns)["verdict"]
    assert found == ["baseline", *["undefined"] * 3, "unclear", "amplifies"]


def test_a_few_points_rank_no_key(small):
    page = (
        sweep(**small, workers=1, **{"sweep.robustness": True, "sweep.samples": 3})._page().html()
    )
    assert "which are not ranked" in page
    assert "What matters most" not in page


def test_claudes_amplification_hangs_on_outsiders_being_told():
    keys = {
        "minds": "claude-4.5-opus",
        "replicates": 1,
        "incidents": 1768,
        "sweep.robustness": True,
    }
    held = {key: [key_value(Study(), key)] for key in read_plan(None, keys).keys}
    vary = held | {"gossip.max_hops": [32], "gossip.strong": [0.5], "gossip.outsiders": [0, 1]}
    result = sweep(vary=vary, workers=1, **keys, **{"sweep.design": "grid"})
    (row,) = result.hinges.query(
        "mind == 'claude-4.5-opus' and finding == 'amplifies'"
    ).itertuples()
    assert (row.key, row.where, row.part, row.part_elsewhere) == (
        "gossip.outsiders",
        "1 or more",
        1,
        0,
    )
    assert "hangs most on the telling of people who do not know" in " ".join(result._page().finding)


def test_a_sweep_without_sanctions_reports_no_ratio_and_no_likeness(small):
    unseen = {f"witnesses.{tie}": 0 for tie in ("strong", "weak", "stranger")}
    vary = {"gossip.strong": [0.1, 0.2], "gossip.weak": [0.1, 0.2]}
    page = sweep(vary=vary, workers=1, share=0.3, **small | unseen)._page()
    assert page.finding[0].startswith("No ratio to humans")
    assert "No clear difference" not in page.html()
    assert "only 30% of the people" in page.html()


def test_a_manifest_from_before_structure_was_varied_reruns_without_it():
    stored = Study().model_dump(mode="json")
    stored["sweep"]["robustness"] = True
    assert set(read_plan(None, stored).keys) > STRUCTURE
    del stored["sweep"]["structure"]
    assert not set(read_plan(None, stored).keys) & STRUCTURE
