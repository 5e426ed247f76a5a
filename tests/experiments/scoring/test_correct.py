"""`correct`, `corrected:llm:MODEL`, and what ties answers to the texts that were asked."""

import pickle
import re
import shlex
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

from normcascade.agents import Situation, load_mind
from normcascade.experiments import compare, correct, load_result, score, survey
from normcascade.scenarios import InputError, Scenario, load_scenarios
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import SANCTIONS

from ...command_line import status
from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL, answer, fails, prompt, says

# ruff: noqa: F811
RELEASED = Path(__file__).parents[2] / "agents" / "fixtures"
RATINGS = human_ratings()


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch, server):
    """A copy of 40 rated scenarios whose texts give away what most raters said, as a model sees."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path))
    monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", url := "not an address")
    shares = (RATINGS.sanctions / RATINGS.raters)[0].mean(axis=1)
    said = [
        f"Deed {n} is {'ghastly' if share > 0.6 else 'slight'}." for n, share in enumerate(shares)
    ]
    rows = {"ID": [s.id for s in RATINGS.scenarios], "stimuli-male": said, "stimuli-female": said}
    summary = pd.DataFrame(rows).head(40).assign(case="acq_would", llm_intervene_prop=0)
    summary.to_csv(f"normreact-{sha256(url.encode()).hexdigest()[:12]}.csv", index=False)
    Path("my scenarios.csv").write_text("id,text\n1,Sam is ghastly.\n2,Sam hums.\n")

    def respond(request):
        action = "gossip" if "ghastly" in prompt(request) else "do_nothing"
        stated = '"praise": {' in str(request["response_format"]).replace("'", '"')
        return says(answer(request, {action: 100} if stated else action))

    server.respond = respond


def run_correct(model, settings, *more):
    flags = "--api-base", settings.api_base, "--set", f"llm.store={settings.store}"
    assert (
        status("correct", model, "--scenarios", "my scenarios.csv", "--out", "out", *flags, *more)
        == 0
    )
    return load_result("out")


def run_what_it_printed(printed):
    (command,) = re.findall(r"normcascade (compare .*)", printed)
    assert status(*shlex.split(command), "--set", "incidents=20", "--no-report") == 0


def sanctions(mind, scenario):
    chances = mind.decide(Situation(scenario, "male", "would", "weak"))
    assert sum(chances.values()) == pytest.approx(1)
    return sum(chances[action] for action in SANCTIONS)


def test_a_model_that_knows_leads_with_its_skill(server, llm, capsys):
    result = run_correct(MODEL, llm())
    printed = capsys.readouterr().out
    assert printed.startswith(f"Corrected, {MODEL} predicts people with")
    assert "human-flat" not in printed
    assert len(server.requests) == 42
    assert result.corrections["skill_low"].item() > 0
    mind, (grave, mild) = load_mind("out/corrected.csv"), load_scenarios("my scenarios.csv")
    assert sanctions(mind, grave) > sanctions(mind, mild) + 0.15
    assert correct("out/answers.csv", scenarios="my scenarios.csv").chances.equals(
        result.rerun().chances
    )
    run_what_it_printed(printed)


def test_a_model_named_like_a_recorded_one_is_judged_on_its_own_answers(server, llm, capsys):
    server.respond = lambda request: says(answer(request))
    result = run_correct("openai/my-finetune-of-gpt-5.2", llm())
    assert result.corrections[["rated_scenarios", "helps"]].to_numpy().tolist() == [[40, False]]
    printed = capsys.readouterr().out
    assert "add nothing measurable" in printed
    assert "--minds human-flat" in printed
    run_what_it_printed(printed)


def test_borrowed_accuracy_is_named_and_never_leads(server, llm, capsys):
    result = run_correct(MODEL, llm(), "--fitted-on", "gpt-5.2")
    assert capsys.readouterr().out.startswith(f"How well {MODEL} predicts people was not measured")
    assert (list(result.corrections["mind"]), len(server.requests)) == (["gpt-5.2"], 2)


def test_enough_stored_answers_to_rated_scenarios_are_all_that_the_fit_asks(server, llm):
    survey(MODEL, limit=32, llm=llm())
    result = correct(MODEL, scenarios="my scenarios.csv", llm=llm())
    assert (len(server.requests), result.corrections["rated_scenarios"].item()) == (34, 32)


def test_answers_and_corrections_are_refused_once_a_text_is_rewritten(server, llm):
    run_correct(MODEL, llm(), "--no-report")
    own = Path("my scenarios.csv")
    keys = {"scenarios": own, "incidents": 20, "report": False}
    own.write_text('id,text\n2,  SAM hums.\n1,"Sam is ghastly."\n')
    compare(minds=["out/corrected.csv", "out/answers.csv"], **keys)
    own.write_text("id,text\n1,Sam is ghastly.\n2,Sam steals.\n")
    for name in ("out/answers.csv", "out/corrected.csv", "corrected:out/answers.csv"):
        with pytest.raises(InputError, match="another text of scenario '2'"):
            compare(minds=[name], **keys)
    with pytest.raises(InputError, match="another text of scenario '2'"):
        correct("out/answers.csv", scenarios=own)
    correct(MODEL, scenarios=own, llm=llm()).save("again", report=False)
    assert len(server.requests) == 43
    with pytest.raises(InputError, match="two different texts of scenario '2'"):
        score(["out", "again"])


def test_own_scenarios_1_to_40_are_not_taken_for_normreacts():
    recorded_answers().head(80).drop(columns="scenario_set").to_csv("mine.csv", index=False)
    with pytest.raises(InputError, match="scenario_set"):
        score("mine.csv")
    with pytest.raises(InputError, match="scenario_set"):
        compare(minds=["mine.csv"], incidents=20, report=False)


def test_a_corrected_model_is_asked_about_any_text_once(server, llm):
    mind = load_mind(f"corrected:llm:{MODEL}", llm=llm().model_dump(exclude_unset=True))
    grave, mild = Scenario.from_text("Sam is ghastly."), Scenario("own", "1", male_text="Sam hums.")
    predicted = [sanctions(mind, scenario) for scenario in (grave, mild, grave)]
    assert len(server.requests) == 42
    saved = correct(MODEL, scenarios="my scenarios.csv", llm=llm()).corrected
    expected = saved.query("framing == 'would' and tie == 'weak'")["sanction_rate"]
    assert predicted[:2] == pytest.approx(list(expected))
    # A rated id with a new text is a new event.
    rewritten = Scenario("normreact", "1", male_text="Sam hums.")
    assert sanctions(pickle.loads(pickle.dumps(mind)), rewritten) == predicted[1]

    server.respond = lambda request: fails(400)
    with pytest.raises(InputError, match="no prediction for 'Sam sings"):
        sanctions(mind, Scenario.from_text("Sam sings."))


def test_one_cap_holds_over_all_of_a_corrected_models_decisions(server, llm):
    mind = load_mind(f"corrected:llm:{MODEL}", llm=llm(max_calls=41).model_dump(exclude_unset=True))
    sanctions(mind, Scenario.from_text("Sam hums."))
    with pytest.raises(InputError, match="cap"):
        sanctions(mind, Scenario.from_text("Sam sings."))
    assert len(server.requests) == 41


@pytest.mark.parametrize(
    ("file", "gossip"),
    [("answers_v1.csv", 1.0), ("answers_v2.csv", 0.3), ("corrected_v1.csv", 0.23618119)],
)
def test_files_that_the_first_release_wrote_still_open(file, gossip):
    at = Situation(Scenario("own", "1", male_text="Sam hums at work."), "male", "would", "weak")
    assert load_mind(RELEASED / file).decide(at)["gossip"] == pytest.approx(gossip)
