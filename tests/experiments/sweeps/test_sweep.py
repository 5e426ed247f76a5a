from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from normcascade.agents.mind import Mind
from normcascade.experiments import compare, load_result, sweep
from normcascade.experiments.analyses.sweep_plan import read_plan
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.errors import InputError

from ...answer_files import write_answers


class Fixed(Mind):
    def __init__(self, action, name="fixed"):
        self.action, self.name = action, name

    def decide(self, situation):
        return self.action


COLUMNS = ["mind", "outcome", "mean", "ratio", "ratio_low", "ratio_high", "mean_low", "mean_high"]


def assert_equals_compare(small, **vary):
    swept = sweep(vary=vary, **small).sweep[COLUMNS]
    alone = compare(report=False, **small | vary).summary[COLUMNS]
    pd.testing.assert_frame_equal(swept[COLUMNS[:2]].merge(alone), swept)


def test_one_replicate_of_one_point_equals_compare(small):
    small |= {"replicates": 1, "seed": 7, "share": 0.5}
    assert_equals_compare(small, **{"gossip.credence": 0.7})


def test_a_mind_of_several_samples_has_the_wider_intervals_of_compare(small):
    answers = recorded_answers().query("model in ['gpt-5.2', 'llama-4-scout']")
    samples = np.where(answers["model"] == "gpt-5.2", "1", "2")
    write_answers(answers.assign(model="both", sample=samples), Path("both.csv"))
    small |= {"minds": "both.csv", "replicates": 1}
    assert_equals_compare(small)


def test_rows_carry_the_realised_network_and_replicates_draw_new_ones(small):
    rows = sweep(
        vary={"network.clustering": [0, 1], "replicates": [1, 3]}, workers=1, **small
    ).sweep
    transitivity = rows.groupby("point")["transitivity"].first()
    assert transitivity.is_unique
    assert transitivity[:2].max() < transitivity[2:].min()
    assert np.allclose(rows["mean_weak_degree"], 5.4)


def test_the_dose_response_starts_at_exactly_one_and_hubs_lead(small):
    small |= {"minds": "llama-4-scout", "network.kind": "scale_free"}
    result = sweep(vary={"share": [0, 0.2, 1], "placement": "random,hubs"}, workers=1, **small)
    rows = result.verdicts.query("mind == 'llama-4-scout'").set_index(["share", "placement"])
    assert (rows.loc[0, ["ratio", "ratio_low", "ratio_high"]] == 1).all(axis=None)
    ratio = rows["ratio"]
    assert 1 < ratio[0.2, "random"] < ratio[0.2, "hubs"] < ratio[1, "hubs"] == ratio[1, "random"]


def test_a_point_without_witnesses_has_no_ratio_and_spoils_no_other(small):
    small |= {"witnesses.strong": 0, "witnesses.stranger": 0}
    result = sweep(vary={"witnesses.weak": [0, 1]}, workers=1, **small)
    assert list(result.verdicts.groupby("point")["ratio"].count()) == [0, 2]


def test_widening_computes_only_new_points_and_destroys_no_other_results(command, computed):
    command("--vary=share=0.5,1")
    command("--vary=share=0.5,1", "--out=out")
    assert len(computed) == 2
    status, _ = command("--vary=share=0..1/0.5", "--vary=gossip.weak=0.026,0.1", "--out=out")
    assert (status, len(computed)) == (0, 6)
    widest = Path("out/sweep.csv").read_bytes()
    for other in (["--vary=share=0.5,1"], ["--vary=share=0..1/0.5", "--vary=gossip.weak=0,0.1"]):
        status, printed = command(*other, "--out=out")
        assert (status, "another study" in printed) == (2, True)
    assert Path("out/sweep.csv").read_bytes() == widest
    assert len(list(Path("results").iterdir())) == 1


def test_a_failing_point_is_recorded_and_sets_the_status(command):
    status, printed = command("--vary=network.people=8,100", "--out=out")
    assert (status, "1 of 2 points failed" in printed) == (1, True)
    points = pd.read_csv("out/points.csv")
    assert list(points["status"]) == ["failed", "done"]
    assert "can have only 7 ties" in points["error"][0]
    assert set(pd.read_csv("out/sweep.csv")["network.people"]) == {100}


def test_a_mind_that_raises_fails_only_its_points(small):
    class Fussy(Mind):
        def decide(self, situation):
            return {"would": "do_nothing"}[situation.framing]

    small |= {"minds": [Fussy()], "incidents": 20}
    points = sweep(vary={"framing": "would,should"}, workers=1, **small).points
    assert list(points["status"]) == ["done", "failed"]
    assert "should" in points["error"][1]
    with pytest.raises(InputError, match="Every point failed"):
        sweep(framing="should", **small)


def test_python_objects_never_borrow_each_others_points(small):
    small |= {"incidents": 30, "network.people": 2000}
    means = [
        sweep(**small | {"minds": [Fixed(action)], "network": graph}).verdicts["mean"].iloc[-1]
        for action in ("do_nothing", "stay_away")
        for graph in (nx.path_graph(2), nx.complete_graph(3))
    ]
    assert means[0] == means[1] == 0 < means[2] < means[3]


def test_missing_answers_give_bounds_and_are_asked_again(command, computed):
    Path("mute.py").write_text(
        "from normcascade.agents.mind import Mind\n"
        "class Mute(Mind):\n"
        "    def decide(self, situation): return None if situation.incident == 3 else 'stay_away'\n"
    )
    more = "--minds=mute.py:Mute", "--set=incidents=30", "--vary=gossip.weak=0,0.2", "--out=out"
    assert (command(*more)[0], command(*more)[0], len(computed)) == (0, 0, 4)
    result = load_result("out")
    row = result.verdicts.iloc[-1]
    assert np.isnan(row["ratio"])
    assert row["ratio_low"] < row["ratio_high"]
    assert result.tipping["tips"].iloc[-1] == "unknown"


def test_files_hold_the_same_tidy_table_and_the_manifest_repeats_it(small, monkeypatch):
    monkeypatch.setattr("normcascade.experiments.analyses.sweep.POINTS_PER_BATCH", 3)
    result = sweep(vary={"placement": "hubs,bridges", "share": [0.1, 0.2]}, workers=1, **small)
    folder = result.save("out", report=False)
    csv = pd.read_csv(folder / "sweep.csv").fillna({"verdict": ""})
    pd.testing.assert_frame_equal(csv, pd.read_parquet(folder / "sweep.parquet"), rtol=1e-12)
    pd.testing.assert_frame_equal(load_result(folder).rerun().sweep, result.sweep)


def test_robustness_finds_the_only_assumption_that_is_left_wide(small):
    small |= {"minds": "llama-4-scout", "sweep.robustness": True, "sweep.samples": 12}
    narrow = {key: [own.value] for key, own in read_plan(None, small).parameters.items()}
    narrow |= {"gossip.credence": "0.7..0.701"}
    del narrow["gossip.strong"]
    result = sweep(vary=narrow, workers=1, **small | {"replicates": 1})
    parts = result.sensitivity.set_index("key")["part"]
    assert parts["gossip.strong"] > 0.9 > 0.1 > parts["gossip.credence"]
    findings = result.robustness.query("mind == 'llama-4-scout'").set_index("finding")["part"]
    assert list(findings[["more", "unclear", "fewer"]]) == [1, 0, 0]
    assert "most is the chance of telling a friend" in result._page().summary.answer[-1]


def test_the_report_of_a_grid_has_curves_along_the_chosen_key_and_names_as_text(small):
    small |= {"minds": [Fixed("gossip", "<b>$x$")], "incidents": 30, "baseline": "gpt-5.2"}
    small |= {"sweep.x_axis": "gossip.strong"}
    result = sweep(vary={"gossip.weak": [0, 0.3], "gossip.strong": [0, 0.1]}, workers=1, **small)
    folder = result.save("out")
    assert {"curves", "curves-1"} <= {f.stem for f in folder.glob("figures/*.pdf")}
    assert result._page().figures["curves"].axes[0].get_xlabel() == "The chance of telling a friend"
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;$x$" in page
    assert "<b>" not in page
