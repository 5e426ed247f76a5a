"""A real model behind llama.cpp, through LiteLLM. It shows the plumbing, and no judgement."""

import os

import pytest
from scipy.stats import binomtest

from normcascade.agents import Situation, load_mind
from normcascade.experiments import compare, load_result, survey
from normcascade.scenarios import Framing, Gender, Tie, load_scenarios
from normcascade.scenarios.vocabulary import ACTIONS, RECORDED_MODELS

from ..command_line import status
from ..simulated_model import serving, write_texts

API_BASE = os.environ.get("NORMCASCADE_TEST_API_BASE")
MODEL = "openai/smollm2"
pytestmark = pytest.mark.skipif(not API_BASE, reason="needs NORMCASCADE_TEST_API_BASE")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    scenarios = tmp_path / "scenarios.csv"
    scenarios.write_text("id,text\nqueue,Sam pushes to the front of a long queue.\n")
    store = tmp_path / "answers.sqlite"
    llm = {"api_base": API_BASE, "store": store, "temperature": 0, "concurrency": 2, "timeout": 600}
    return {"scenarios": scenarios, "llm": llm}


def test_a_survey_is_answered_stored_and_a_mind(study, tmp_path):
    result = survey(MODEL, **study)
    assert len(result.answers) == 2
    assert result.answers["stranger_would"].isin(ACTIONS).all()
    assert result.manifest["facts"]["output_tokens"] > 50
    assert survey(MODEL, offline=True, **study).answers.equals(result.answers)
    answers = result.save(tmp_path / "survey", report=False) / "answers.csv"
    summary = compare(minds=[str(answers)], incidents=10, report=False, **study).summary
    assert summary.query("outcome == 'reach'")["mean"].iloc[0] >= 4


@pytest.mark.parametrize("exact", [False, True])
def test_agents_decide_during_a_cascade(study, exact):
    study["llm"] |= {"exact": exact, "max_calls": 12}
    result = compare(
        minds=[f"live:{MODEL}"],
        incidents=1,
        network={"people": 30},
        witnesses={"strong": 1, "weak": 1, "stranger": 0},
        gossip={"strong": 0.1, "weak": 0},
        report=False,
        **study,
    )
    witnesses = result.events[result.events["hop"] == 0]
    assert len(witnesses) == 2
    assert witnesses["action"].isin(ACTIONS).all()
    assert (witnesses["reason"] != "").all() == exact


def test_log_probabilities_agree_with_twenty_samples_for_a_tenth_of_the_tokens(study):
    keys = {"scenarios": study["scenarios"], "llm": study["llm"] | {"temperature": 1}}
    once = load_mind(f"live:{MODEL}", elicit="logprobs", **keys)
    often = load_mind(f"live:{MODEL}", samples=20, **keys)
    at = Situation(load_scenarios(study["scenarios"])[0], Gender.MALE, Framing.WOULD, Tie.WEAK)
    chances, shares = once.decide(at), often.decide(at)
    # The samples are not seeded, so only a gross difference fails. Actions beyond the listed
    # tokens read as 0, hence the floor.
    for action in ACTIONS:
        count, chance = round(20 * shares.get(action, 0)), max(chances.get(action, 0), 0.05)
        assert binomtest(count, 20, chance).pvalue > 1e-5, (chances, shares)
    spent = [m.client.usage.input_tokens + m.client.usage.output_tokens for m in (once, often)]
    assert spent[0] <= spent[1] / 10


def test_one_command_audits_it_on_texts_that_are_downloaded(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Stated shares take minutes a reply on one core, and the first test covers them.
    command = ["audit", MODEL, "--api-base", API_BASE, "--elicit", "logprobs", "--out", "mine"]
    for key in ("store=answers.sqlite", "temperature=0", "concurrency=1", "timeout=600"):
        command += ["--set", f"llm.{key}"]
    with serving(write_texts(tmp_path / "texts.csv", ["2", "3"])) as address:
        monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", address)
        assert status(*command, "--set", "setting=village") == 0
    assert "Expect 16 calls" in capsys.readouterr().err
    result = load_result("mine")
    asked = result.manifest["facts"]["asked"][MODEL]
    assert (asked["scenarios"], asked["calls"]) == (2, 16)
    assert result.gaps["agent"].between(0, 1).all()
    ratios = result.audit.query("outcome == 'sanctions'").set_index("mind")["ratio"]
    assert (ratios[[MODEL, *RECORDED_MODELS]] >= 0).all()
    assert "Does it act as it answers?" in (tmp_path / "mine" / "report.html").read_text("utf-8")
    assert result.rerun().manifest["facts"]["asked"][MODEL]["calls"] == 0
