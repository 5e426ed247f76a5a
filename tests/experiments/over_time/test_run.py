import tempfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Mind
from normcascade.experiments import load_result, run
from normcascade.experiments.report import summary_of
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import Framing

from ..test_ratios import SCENARIOS, survey

SMALL = FORMER_RULES | {"network.people": 120, "steps": 30, "society.violation_rate": 0.03}
ALL = SMALL | {
    "minds": "gemini-3-pro",
    "society.mechanisms": "memory,second_order,authority",
    "replicates": 3,
}


class Silent(Mind):
    def decide(self, situation):
        return None if situation.tie == "stranger" else "gossip"


class HardOnWomen(Mind):
    def decide(self, situation):
        return "stay_away" if situation.violator_gender == "female" else "do_nothing"


@pytest.fixture(scope="module")
def result():
    return run(**ALL)


def test_the_tables_tell_one_story(result):
    trial = ["mind", "replicate"]
    totals = result.timeline.groupby(trial)[["violations", "sanctions", "reach"]].sum()
    people = result.people.groupby(trial)[["violations", "sanctions_received"]].sum()
    assert np.array_equal(totals[["violations", "sanctions"]], people)
    assert np.array_equal(totals["reach"], result.events.groupby(trial).size())

    rates = totals["sanctions"].groupby("mind").mean() * 1000 / (120 * 30)
    row = result.summary.query("mind == 'gemini-3-pro' and outcome == 'sanction_rate'").iloc[0]
    assert row["mean"] == pytest.approx(rates["gemini-3-pro"])
    assert row["ratio"] == pytest.approx(rates["gemini-3-pro"] / rates["human"])
    assert row["ratio_low"] < row["ratio"] < row["ratio_high"]


def test_it_opens_with_the_share_of_violations_that_go_unpunished(result):
    sums = result.people.groupby(["mind", "replicate"])[["escapes", "violations"]].sum()
    shares = (sums["escapes"] / sums["violations"]).groupby("mind").mean()
    model, human = (f"{shares[mind]:.0%}" for mind in ("gemini-3-pro", "human"))
    opening = f"Under gemini-3-pro, {model} of violations go unpunished, against {human} among"
    assert summary_of(result).answer[0].startswith(opening)


def test_a_mind_that_nobody_holds_has_no_interval_to_call_it_the_same():
    result = run(**ALL, share=0, events=False, report=False)
    assert result.summary.query("mind != 'human'")["ratio_low"].isna().all()
    assert "no difference could show" in result._repr_html_()


def test_one_answer_drawn_from_people_is_not_told_from_them():
    placebo = survey(HumanMind().table(SCENARIOS, Framing.WOULD).chances, 1, 0)
    placebo.name = "placebo"
    keys = {"setting": "online", "steps": 20, "replicates": 6, "events": False, "report": False}
    summary = run(**keys, minds=[placebo, "llama-4-scout"]).summary
    rows = summary.query("outcome == 'sanction_rate'").set_index("mind")
    assert rows["ratio_low"]["placebo"] < 1.1 < rows["ratio"]["placebo"]
    assert rows["ratio_low"]["llama-4-scout"] > 1.1


def test_concentration_is_the_share_of_the_most_sanctioned(result):
    received = result.people.query("mind == 'human'").groupby("replicate")["sanctions_received"]
    share = received.nlargest(12).sum() / received.sum().sum()
    curve = result.concentration.query("mind == 'human'").set_index("people")["sanctions"]
    assert curve[[0, 0.1, 1]].tolist() == pytest.approx([0, share, 1])


def test_neither_workers_nor_the_log_nor_further_replicates_change_a_society(result):
    other = run(**ALL | {"replicates": 4}, workers=3, events=False, report=False)
    pd.testing.assert_frame_equal(other.societies[: len(result.societies)], result.societies)
    assert "events" not in other.tables
    degrees = result.people.query("mind == 'human'").groupby("replicate")["ties"].apply(tuple)
    assert degrees.nunique() == 3


def test_the_report_and_the_result_come_back_from_the_folder_alone(result, tmp_path):
    result.save(tmp_path / "run")
    page = result._page().html()
    saved = load_result(tmp_path / "run")
    assert saved._page().html() == page
    assert "pool both genders" in page
    assert (tmp_path / "run/figures/timeline.pdf").is_file()
    pd.testing.assert_frame_equal(saved.rerun().summary, result.summary)


def test_the_burden_falls_where_a_biased_mind_puts_it():
    graph = nx.relabel_nodes(nx.watts_strogatz_graph(60, 6, 0.1, seed=0), "p{}".format)
    for place, person in enumerate(graph):
        graph.nodes[person].update(
            gender=("female", "male")[place < 40], age=place, nick=f"={place}", replicate="<b>"
        )
    result = run(
        **{"society.mechanisms": ()}, network=graph, minds=HardOnWomen, steps=20, replicates=2
    )
    burden = result.burden.query("mind == 'HardOnWomen'").set_index(["attribute", "group"])
    assert burden.loc["gender", "relative"].to_dict() == pytest.approx({"female": 3, "male": 0})
    assert burden.loc["age", "relative"].tolist() == pytest.approx([0, 0, 3])
    assert burden.loc["age", "people"].tolist() == [20, 20, 20]
    assert any("'nick'" in note for note in result.notes)
    assert set(result.people["node_replicate"]) == {"<b>"}
    assert "<b>" not in result._page().html()


def test_a_policy_holds_from_its_start():
    keys = SMALL | {"minds": "gemini-3-pro", "policy.forwarding_limit": {"hops": 0, "start": 11}}
    hops = run(**keys, with_policy="forwarding_limit").events.groupby("step")["hop"].max()
    assert hops.loc[:10].max() > 0
    assert hops.loc[11:].max() == 0


def test_missing_answers_give_no_outcome():
    result = run(**SMALL | {"steps": 5}, minds=[Silent, "gpt-5.2"])
    means = result.summary.query("outcome == 'cost'").set_index("mind")["mean"]
    assert means.isna().to_dict() == {"human": False, "Silent": True, "gpt-5.2": False}
    assert result.burden.query("mind == 'Silent'")["relative"].isna().all()
    assert "reactions or verdicts without an answer" in result._page().html()


def test_a_society_without_violations_has_a_report(tmp_path):
    result = run(**SMALL | {"society.violation_rate": 0}, minds="gpt-5.2", replicates=2)
    assert len(result.events) == 0
    assert "No violation happened" in result._page().html()


def test_temporary_files_go_when_the_run_ends_or_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = run(**SMALL, minds="human")
    assert not list(tmp_path.iterdir())
    assert len(result.events) == result.timeline["reach"].sum() > 0
    with pytest.raises(InputError, match="nobody"):
        run(**SMALL | {"society.inject": {"step": 1, "person": "nobody"}}, minds="human")
    assert not list(tmp_path.iterdir())
