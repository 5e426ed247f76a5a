"""`normcascade score`, from files to a result folder and its report."""

import pandas as pd
import pytest

from normcascade.experiments import load_result
from normcascade.scenarios.answers import recorded_answers

from ...answer_files import write_answers
from ...command_line import status

NAME = "=<b>[red]$x$"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A model's answers, and ratings in which the other five models play the raters."""
    monkeypatch.chdir(tmp_path)
    rows = recorded_answers()
    rows = rows[rows["scenario"].astype(int) <= 35]
    is_model = rows["model"] == "gpt-5.2"
    write_answers(rows[is_model].assign(model=NAME), tmp_path / "answers.csv")
    rows[~is_model].drop(columns="model").to_csv(tmp_path / "ratings.csv", index=False)


def run(*arguments):
    return status("score", *arguments)


def test_with_single_raters_the_report_has_every_measure(tmp_path, capsys):
    assert run("answers.csv", "--ratings", "ratings.csv", "--out", "out") == 0
    assert NAME in capsys.readouterr().out
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for part in ("Which actions", "What a corrected model is worth"):
        assert part in page
    assert "<b>" not in page
    assert "cannot give" not in page

    saved = load_result("out")
    assert list(saved.scores)[:7] == ["mind", "task", "tie", "framing", "precision", "recall", "f1"]
    assert saved.scores["mind"].value_counts().to_dict() == {NAME: 10, "human": 10}
    pd.testing.assert_frame_equal(saved.rerun().scores, saved.scores, check_dtype=False)


def test_one_scenario_of_one_framing_still_gives_a_report(tmp_path, capsys):
    ties = {f"{tie}_should": ["do_nothing"] for tie in ("strong", "weak", "stranger")}
    one = pd.DataFrame({"scenario_set": ["normreact"], "scenario": ["1"], **ties})
    one.to_csv("one.csv", index=False)
    assert run("answers.csv", "bundled", "--ratings", "one.csv", "--out", "out") == 0
    assert "too few scenarios for intervals" in capsys.readouterr().out
    assert "would framing" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_other_scores_are_not_overwritten_and_bad_input_exits_2(tmp_path):
    assert run("answers.csv", "--out", "out", "--no-report") == 0
    assert "leave-one-out human ceiling" in (tmp_path / "out/unavailable.csv").read_text()
    before = (tmp_path / "out/scores.csv").read_bytes()
    for arguments in (["gpt-5.2"], ["ratings.csv", "--overwrite"], ["--seed", "-1"]):
        assert run(*arguments, "--out", "out") == 2
    assert (tmp_path / "out/scores.csv").read_bytes() == before
    assert not (tmp_path / "out/report.html").exists()


@pytest.mark.parametrize(
    ("models", "opening"),
    [(["bundled"], "No model is clearly best"), (["gpt-5.2", "llama-4-scout"], "gpt-5.2 is best")],
)
def test_a_model_leads_only_if_no_other_could_be_first(capsys, models, opening):
    assert run(*models, "--no-report") == 0
    printed = capsys.readouterr().out
    assert printed.startswith(opening)
    assert printed.count(" best ") == 1
    assert sum(-(-len(line) // 100) or 1 for line in printed.splitlines()) <= 24
