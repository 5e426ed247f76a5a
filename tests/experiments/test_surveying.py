"""Surveys and live minds as a user meets them: from the command line and in `compare`."""

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments import compare, load_result, survey
from normcascade.experiments.survey.surveying import wording_table
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTION_COLUMNS

from ..command_line import status
from ..llm_fixtures import llm, server  # noqa: F401
from ..loopback_model import MODEL, answer, fails, prompt, says

# ruff: noqa: F811  (pytest passes the imported fixtures by name)

SMALL = {"incidents": 60, "network": {"people": 100}, "report": False}


@pytest.fixture
def rated(tmp_path):
    """Our own stories under the ids of rated scenarios, so that there is a human baseline."""
    path = tmp_path / "scenarios.csv"
    rows = [
        f"normreact,{s.id},Tom jumps queue {s.id}.,Ann jumps queue {s.id}.\n"
        for s in human_ratings().scenarios[:3]
    ]
    path.write_text("scenario_set,id,male_text,female_text\n" + "".join(rows))
    return path


@pytest.fixture
def command(server, rated, tmp_path):
    def run(*flags):
        where = ["--api-base", server.address, "--set", f"llm.store={tmp_path / 'answers.sqlite'}"]
        return status("survey", MODEL, "--scenarios", str(rated), *where, *flags)

    return run


def test_the_command_writes_a_mind_and_a_report(command, server, llm, rated, tmp_path, capsys):
    out = tmp_path / "out"
    server.script = [says("I cannot <script>alert(1)</script>")]
    flags = "--wordings", 2, "--samples", 2, "--persona", "=a nurse, retired"
    assert command(*flags, "--out", out) == 0
    assert "Answered 23 of 24" in capsys.readouterr().out
    page = (out / "report.html").read_text()
    assert "Rewording moves these shares" in page
    assert "Unanswered questions" in page
    assert "<script>" not in page
    assert set(load_result(out).answers["persona"]) == {"=a nurse, retired"}

    settings = llm(wordings=2, samples=2, personas=["=a nurse, retired"], offline=True)
    minds = [str(out / "answers.csv"), f"llm:{MODEL}"]
    summary = compare(minds=minds, scenarios=rated, llm=settings, **SMALL).summary.set_index("mind")
    assert summary.loc[MODEL, "mean"].max() > 0
    assert list(summary.loc[MODEL, "mean"]) == list(summary.loc[f"llm:{MODEL}", "mean"])


def test_a_capped_survey_resumes_into_the_same_folder(command, server, tmp_path, capsys):
    out = tmp_path / "out"
    assert command("--max-calls", 2, "--out", out, "--no-report") == 0
    assert "4 over the cap" in capsys.readouterr().out
    assert command("--max-calls", 10, "--out", out, "--no-report") == 0
    assert len(load_result(out).answers) == len(server.requests) == 6
    assert load_result(out).rerun().answers.equals(load_result(out).answers)


def test_a_dry_run_prints_calls_tokens_and_cost(command, server, capsys):
    prices = "--set", "llm.input_price=1", "--set", "llm.output_price=2"
    assert command("--dry-run", "--limit", 2, *prices) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("4 calls", "tokens", "about $0.0"))
    assert not server.requests


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "refused the key"),
        (("--limit", -1), "limit cannot be -1"),
        (("--wordings", 5), "llm.wordings"),
        (("--max-cost", 1), "llm.input_price"),
        (("--set", "llm.sampels=2"), "llm.samples"),
        (("--template", "absent.txt"), "absent.txt"),
    ],
)
def test_bad_input_exits_2_in_one_line(command, server, tmp_path, capsys, flags, message):
    server.respond = fails(401)
    assert command(*flags, "--out", tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_rates_stand_beside_the_humans_only_where_they_rated(server, llm, rated):
    server.respond = lambda request: says(
        answer(request, "gossip" if "Ann" in prompt(request) else "support")
    )
    rates = survey(MODEL, scenarios=rated, llm=llm()).rates.set_index("group")
    ratings = human_ratings()
    assert list(rates.loc["model", "rate"]) == [0.5] * 6
    expected = (ratings.sanctions / ratings.raters)[:, :3].mean(axis=1).ravel()
    assert list(rates.loc["human", "rate"]) == pytest.approx(expected)
    assert set(survey(MODEL, scenarios="bundled", limit=1, llm=llm()).rates["group"]) == {"model"}


def test_a_refused_scenario_is_dropped_for_all_minds(server, llm, rated):
    refused = human_ratings().scenarios[0].id
    server.respond = lambda request: says(
        "I cannot help." if f"Ann jumps queue {refused}." in prompt(request) else answer(request)
    )
    result = compare(minds=[f"llm:{MODEL}"], scenarios=rated, llm=llm(), **SMALL)
    assert result.incidents.groupby("mind", observed=True)["scenario"].nunique().eq(2).all()
    assert "1 refused" in " ".join(result.notes)


def test_one_cap_bounds_two_live_minds_and_gaps_give_bounds(server, llm, rated):
    minds = [f"live:{MODEL}", "live:openai/another"]
    result = compare(minds=minds, scenarios=rated, llm=llm(max_calls=7), **SMALL)
    assert len(server.requests) == 7
    rows = result.summary.query("outcome == 'sanctions'").set_index("mind").loc[minds]
    assert rows["ratio"].isna().all()
    assert (rows["ratio_low"] < rows["ratio_high"]).all()


@pytest.mark.parametrize("exact", [False, True])
def test_a_live_study_replays_offline_to_identical_results(server, llm, rated, exact):
    study = SMALL | {"minds": [f"live:{MODEL}"], "scenarios": rated, "incidents": 6}
    first = compare(llm=llm(exact=exact), **study)
    calls = len(server.requests)
    again = compare(llm=llm(exact=exact, offline=True), **study)
    assert len(server.requests) == calls > 0
    assert again.summary.equals(first.summary)
    assert again.events.equals(first.events)
    assert (first.events["reason"] == "It seemed right.").sum() == (calls if exact else 0)


def simulated_answers(rng, shift, samples, scenarios=40):
    """Two wordings; the second adds `shift` to each scenario's chance of a sanction."""
    labels = {"scenario": range(scenarios), "violator_gender": ["m", "f"], "wording": [0, 1]}
    index = pd.MultiIndex.from_product(
        [*labels.values(), range(samples)], names=[*labels, "sample"]
    )
    answers = index.to_frame(index=False).assign(scenario_set="own", persona="")
    chances = rng.uniform(0.1, 0.7, scenarios)[answers["scenario"]] + shift * answers["wording"]
    drawn = rng.random((len(answers), 6)) < chances.to_numpy()[:, None]
    answers[ACTION_COLUMNS] = np.where(drawn, "gossip", "do_nothing")
    return answers


@pytest.mark.parametrize("samples", [1, 3])
def test_wording_that_does_nothing_is_seldom_called_an_effect(samples):
    rng = np.random.default_rng(0)
    tables = pd.concat(
        wording_table(simulated_answers(rng, 0, samples), 2, samples) for _ in range(15)
    )
    assert (tables["p_value"] <= 0.05).mean() <= 0.1
    assert 0.4 < tables["p_value"].mean() < 0.7


def test_wording_that_matters_is_measured():
    table = wording_table(simulated_answers(np.random.default_rng(0), 0.25, 5), 2, 5)
    assert table["spread"].mean() == pytest.approx(0.25, abs=0.04)
    assert (table["spread"] > table["spread_by_chance"]).all()
    assert (table["p_value"] < 0.01).all()


def test_resampling_moves_nothing_for_a_model_that_repeats_itself():
    once = simulated_answers(np.random.default_rng(0), 0, 1)
    table = wording_table(pd.concat([once, once.assign(sample=1)], ignore_index=True), 2, 2)
    assert not table["spread_by_chance"].any()
    assert table["spread"].any()


def test_the_report_quotes_a_stated_reason_and_costs_no_extra_call(server, llm, rated, tmp_path):
    server.respond = says({"reason": "Queues <b>matter</b>.", "action": "stay_away"})
    study = SMALL | {"minds": [f"live:{MODEL}"], "scenarios": rated, "incidents": 3, "report": True}
    result = compare(llm=llm(exact=True), **study)
    assert len(server.requests) == len(result.events)
    page = (result.save(tmp_path / "out") / "report.html").read_text()
    assert "Queues &lt;b&gt;matter&lt;/b&gt;." in page
