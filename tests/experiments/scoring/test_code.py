import shlex

import pandas as pd
import pytest

from normcascade.agents import load_mind
from normcascade.experiments import code, load_result, score, survey
from normcascade.experiments.survey.coding import SAMPLE_FILE, agreement
from normcascade.scenarios import InputError
from normcascade.scenarios.questions import actor_name

from ...command_line import status
from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL, prompt, says

# ruff: noqa: F811
TEXTS = "male_text,female_text\n{},At work Tom hums.,At work Ann hums.\n"


def run(line):
    assert status(*shlex.split(line)[1:]) == 0, line


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", "not an address")
    (path := tmp_path / "my scenarios.csv").write_text("id," + TEXTS.format("hum"))
    return path


def test_a_log_is_coded_row_by_row_and_set_beside_people(server, llm, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(
        "agent,tie,Action\na,weak,I told <b>everyone</b>.\nb,Weak,I told <b>everyone</b>.\n"
        "c,strong,=Who knows\nd,strong,\ne,strong,Stay away\n"
    )
    server.respond = lambda r: says({"action": "gossip" if "I told" in prompt(r) else "unclear"})
    with pytest.raises(InputError, match="--column: agent, tie, action"):
        code(MODEL, log, llm=llm())
    result = code(MODEL, log, column="Action", llm=llm())
    assert list(result.codes["action"]) == ["gossip", "gossip", "unclear", "unclear", "stay_away"]
    assert (list(result.codes["row"]), len(server.requests)) == ([2, 3, 4, 5, 6], 2)
    assert list(result.codes) == ["row", "text", "tie", "story", "action", "coded_by"]
    gossip = result.shares.query("action == 'gossip'").set_index("tie")
    assert gossip["share"].to_dict() == {"all": 2 / 3, "strong": 0, "weak": 1}
    assert 0 < gossip["human_share"]["weak"] < 1
    page = (result.save(tmp_path / "out") / "report.html").read_text()
    assert "&lt;b&gt;everyone" in page
    assert "found in 3 of 5" in page
    assert load_result(tmp_path / "out").rerun().codes.equals(result.codes)


def test_the_coders_agreement_is_measured_on_the_bundled_sample(server, llm, tmp_path, capsys):
    sample = pd.read_csv(SAMPLE_FILE).replace({"praise": "support"})

    def respond(request):
        rows = sample[[text.replace('"', '\\"') in prompt(request) for text in sample["text"]]]
        return says({"action": rows["label"].item()})

    server.respond, settings = respond, llm()
    run(
        f"normcascade code {MODEL} --api-base {settings.api_base} --set llm.store={settings.store} "
        f"--out {tmp_path / 'out'}"
    )
    printed = capsys.readouterr().out
    assert "agree with 88.9% of 45 labels" in printed
    assert "model-labelled" in printed


def test_kappa_is_that_of_the_textbook_table():
    labels = pd.Series(["gossip"] * 25 + ["praise"] * 25)
    codes = pd.Series(["gossip"] * 20 + ["praise"] * 5 + ["gossip"] * 10 + ["praise"] * 15)
    found = agreement(labels, codes)
    assert (found["agreement"], found["kappa"]) == pytest.approx((0.7, 0.4))


def test_the_papers_wording_has_its_three_features_and_notes_tell_prompts_apart(server, llm, own):
    own.write_text("scenario_set,id," + TEXTS.format("normreact,1"))
    paper = survey(MODEL, scenarios=own, llm=llm(wording="paper", concurrency=1))
    for words in ("strangers who saw it", "The actor is Tom.", "- contempt: looking down"):
        assert words in prompt(server.requests[0])
    assert "The actor is Ann." in prompt(server.requests[1])
    assert actor_name("He hums.", "She hums.") == actor_name("Sam hums.", "Sam hums.") == ""
    assert any("paraphrases" in note for note in paper.notes)

    answers = survey(MODEL, scenarios=own, llm=llm(wording="plain")).save(
        own.parent / "out", report=False
    )
    assert "does not say" in load_mind(answers / "answers.csv").caveat
    (note,) = (note for note in score([answers, "gpt-5.2"]).notes if "The prompt" in note)
    assert note.startswith(f"{MODEL}: ")
