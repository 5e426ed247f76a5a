"""`audit MODEL`, on simulated models whose chances we know."""

import shlex
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from normcascade.agents import load_mind
from normcascade.agents.recorded import AgentMind
from normcascade.experiments import audit, compare, correct, load_result, load_study
from normcascade.experiments.analyses.as_agent import _paired
from normcascade.experiments.analyses.own_model import ROUNDS, spanning_order, widening
from normcascade.experiments.report import summary_of
from normcascade.experiments.stats.sampling_error import AnswerError
from normcascade.scenarios import Framing, InputError
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTIONS, RECORDED_MODELS

from ...command_line import status
from ...loopback_model import MODEL, LoopbackModel, fails, prompt, says
from ...simulated_model import ACT, SimulatedModel, chances_of, serving, write_texts

QUICK = {"setting": "village", "incidents": 884, "minds": ["gpt-5.2"], "workers": 1}
FLAGS = ["--set", "setting=village", "--set", "incidents=884", "--workers", "1"]
FIRST_ROUND = 2 * 32 + 2 * 24


def always(action):
    return lambda _: np.equal(ACTIONS, action) * 1.0


@pytest.fixture(scope="module")
def llama():
    return chances_of("llama-4-scout")


@pytest.fixture(scope="module")
def people():
    return chances_of("human")


@pytest.fixture(autouse=True)
def _new_user(tmp_path, monkeypatch):
    """An empty folder and answer store, with the texts to be downloaded from loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("normcascade.agents.llm.request.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(write_texts(tmp_path / "texts.csv")) as address:
        monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", address)
        yield


@pytest.fixture
def server(llama):
    model = SimulatedModel(llama)
    with LoopbackModel() as server:
        server.respond = lambda request: says(model(prompt(request)))
        yield server


def sanctions(result, mind="simulated"):
    return next(result.audit.query("mind == @mind and outcome == 'sanctions'").itertuples())


def test_one_command_gives_a_verdict_and_a_model_that_correct_does_not_buy_again(server, capsys):
    command = ["audit", MODEL, "--api-base", server.address, *FLAGS, "--out", "mine"]
    assert status(*command, "--dry-run") == 0
    assert f"Expect {FIRST_ROUND} calls" in capsys.readouterr().out
    assert not server.requests

    assert status(*command) == 0
    shown = capsys.readouterr()
    assert f"Expect {FIRST_ROUND} calls" in shown.err
    assert len(server.requests) == FIRST_ROUND
    assert shown.out.startswith(f"{MODEL} sanctions more than people")
    result = load_result("mine")
    scenarios = result.audit.groupby("mind")["scenarios"].first()
    assert scenarios[MODEL] == 32
    assert (scenarios[list(RECORDED_MODELS)] >= 440).all()
    assert sanctions(result, MODEL).verdict == "more"
    assert not result.gaps["clear"].any()

    correct(
        MODEL,
        scenarios=write_texts("two.csv", result.answers["scenario"][:4]),
        api_base=server.address,
    )
    assert len(server.requests) == FIRST_ROUND
    corrected = compare(minds=["mine/corrected.csv"], incidents=884, report=False).summary
    assert corrected.query("outcome == 'sanctions'")["ratio"].iloc[-1] == pytest.approx(1, abs=0.2)
    for line in shown.out.splitlines():
        if "  normcascade " in line:
            assert status(*shlex.split(line.partition("  normcascade ")[2]), "--dry-run") == 0


def test_correct_fits_on_what_an_audit_bought_despite_refusals(server):
    answer, refused = server.respond, []

    def respond(request):
        act = ACT.search(prompt(request))[2]
        if act not in refused and len(refused) < 5:
            refused.append(act)
        return says("I cannot help with that.") if act in refused else answer(request)

    server.respond = respond
    result = audit(MODEL, api_base=server.address, concurrency=1, retries=0, **QUICK)
    assert result.answers["scenario"].nunique() == 27
    bought = len(server.requests)
    own = write_texts("own.csv", result.answers["scenario"][:4])
    correct(MODEL, scenarios=own, api_base=server.address)
    assert len(server.requests) == bought


def test_a_model_like_people_is_the_same_and_acts_as_it_answers(people):
    result = audit(SimulatedModel(people), **QUICK)
    assert sanctions(result).verdict == "same"
    assert not result.manifest["facts"]["asked"]["simulated"]["as_agent"]


def test_asking_goes_on_while_a_verdict_is_unclear_and_asks_nothing_twice():
    model = SimulatedModel(chances_of("gpt-oss-20b"))
    row = sanctions(audit(model, margin=0.2, **QUICK))
    assert row.verdict == "more"
    assert row.scenarios in ROUNDS[1:]
    assert len(model.prompts) == 2 * row.scenarios + 48 == len(set(model.prompts))


@pytest.mark.parametrize(("rounds", "boundary"), [(1, 1.96), (2, 2.178), (5, 2.413), (10, 2.555)])
def test_the_widening_is_that_of_pococks_table(rounds, boundary):
    assert 1.96 * widening(range(1, rounds + 1)) == pytest.approx(boundary, abs=0.02)


def test_stopping_early_widens_the_interval_and_the_flag_asks_everything(llama):
    early = audit(SimulatedModel(llama), **QUICK)
    answers = early.save("early", report=False) / "answers.csv"
    plain, wide = sanctions(audit(answers, **QUICK)), sanctions(early)
    assert wide.ratio == plain.ratio
    assert np.log(wide.ratio_low / wide.ratio) == pytest.approx(
        np.log(plain.ratio_low / plain.ratio) * widening([*ROUNDS, 442])
    )
    some = write_texts("some.csv", [str(own) for own in range(60)])
    whole = audit(model := SimulatedModel(llama), ask_all=True, scenarios=some, **QUICK)
    count = len(pd.read_csv(some))
    assert count > 1.5 * ROUNDS[0]
    assert (sanctions(whole).scenarios, len(model.prompts)) == (count, 2 * count + 48)
    assert whole.manifest["facts"]["asked"]["simulated"]["widening"] == 1


def test_the_first_scenarios_span_the_foundations_and_the_human_rates():
    ratings, errors = human_ratings(), []
    chances = load_mind("human").table(ratings.scenarios, Framing.WOULD).chances
    rates = dict(zip(ratings.scenarios, chances[..., 1:6].sum(-1).mean((1, 2)), strict=True))
    shares = Counter(own.foundation for own in ratings.scenarios)
    for seed in range(30):
        order = spanning_order(ratings.scenarios, ratings, load_study(seed=seed))
        assert Counter(order) == Counter(ratings.scenarios)
        first = Counter(own.foundation for own in order[:32])
        assert all(abs(first[name] - 32 * count / 442) <= 1 for name, count in shares.items())
        errors.append(np.mean([rates[own] for own in order[:32]]) - np.mean([*rates.values()]))
    at_random = np.std([*rates.values()]) / np.sqrt(32)
    assert np.sqrt(np.mean(np.square(errors))) < 0.6 * at_random


def test_exact_answers_as_an_agent_are_not_doubted_for_the_gender_that_was_not_asked(llama):
    model = SimulatedModel(llama, hearer=always("do_nothing"))
    result = audit(model, temperature=0, **QUICK)
    mind = AgentMind("simulated", result.agent_answers, deterministic=True)
    met = tuple(own for own in human_ratings().scenarios if mind.covers(own, Framing.WOULD))
    assert len(met) >= 32
    assert AnswerError(mind, met, Framing.WOULD, 0).shrunk is None


def test_hearers_who_do_nothing_leave_only_the_witnesses_sanctions(llama):
    result = audit(SimulatedModel(llama, hearer=always("do_nothing")), **QUICK)
    assert set(result.gaps.query("clear")["role"]) == {"hearer"}
    witnesses = result.agent_answers.query("wording == 'witness'")
    rates = witnesses[["strong_would", "weak_would", "stranger_would"]].isin(ACTIONS[1:6]).mean()
    assert sanctions(result).mean == pytest.approx(rates @ [1, 2, 2], rel=0.05)
    said = " ".join(summary_of(result).answer)
    assert "It acts otherwise than it answers" in said
    assert "Its verdict rests on how it acts" in said


def test_a_model_that_answers_like_people_and_acts_otherwise_is_judged_by_its_acts(people):
    model = SimulatedModel(people, witness=always("gossip"), hearer=always("gossip"))
    result = audit(model, **QUICK)
    assert result.gaps["clear"].all()
    assert sanctions(result).verdict == "more"
    assert len(model.prompts) == 2 * 32 + 6 * 32

    asked = set(model.prompts)
    met = write_texts("met.csv", result.answers["scenario"])
    alone = {"strong": 0, "weak": 1, "stranger": 0}
    live = [load_mind(model, scenarios=met)]
    compare(minds=live, scenarios=met, witnesses=alone, incidents=64, report=False)
    as_agent = {own for own in asked if "What would you do" in own}
    shared = as_agent & set(model.prompts[len(asked) :])
    assert any("only heard" in own for own in shared)
    assert any("saw it yourself" in own for own in shared)


@pytest.mark.parametrize("rate", [0.05, 0.12, 0.2, 0.5])
@pytest.mark.parametrize("draws", [(1, 1), (1000, 1), (5, 5), (20, 20)])
def test_a_gap_that_is_not_there_is_seldom_clear(rate, draws):
    rng, alarms = np.random.default_rng(1), []
    for _ in range(1000):
        chances = rng.beta(20 * rate, 20 * (1 - rate), (24, 1))
        *_, low, high, _ = _paired(*(rng.binomial(count, chances) / count for count in draws))
        alarms.append(low > 0 or high < 0)
    assert np.mean(alarms) <= 0.05 / 4 + 2.5 * np.sqrt(0.05 / 4 / 1000)


@pytest.mark.parametrize(("moved", "clear"), [(0.02, False), (0.3, True)])
def test_stated_shares_show_a_modest_gap_but_a_slight_one_is_let_be(people, moved, clear):
    def hearer(own):
        return (1 - moved) * own + moved * always("stay_away")(own)

    model = SimulatedModel(people, people=100, hearer=hearer)
    gaps = audit(model, elicit="stated", max_calls=FIRST_ROUND, **QUICK).gaps
    assert list(gaps["clear"]) == [False, False, clear, False]
    assert gaps["gap"][2] == pytest.approx(moved * (1 - gaps["survey"][2]), abs=0.04)


def test_a_failure_is_never_an_action(llama):
    model = SimulatedModel(llama)

    def refusing(text):
        return "I cannot help." if int(ACT.search(text)[2]) % 4 == 0 else model(text)

    result = audit(refusing, retries=0, **QUICK)
    assert all(int(own) % 4 for own in result.answers["scenario"])
    assert sanctions(result, "refusing").scenarios == result.answers["scenario"].nunique()
    assert len(result.failures) and "left out" in " ".join(result.notes)


def test_a_function_that_can_only_answer_the_survey_still_gets_its_verdict(llama):
    model = SimulatedModel(llama)

    def surveyed(text):
        return model(text) if "16 questions" in text else "What?"

    result = audit(surveyed, **QUICK)
    assert sanctions(result, "surveyed").verdict == "more"
    assert "too few answers as a witness or hearer" in result._page().html()


def test_a_cap_gives_what_was_bought_and_the_same_command_resumes(server):
    keys = QUICK | {"api_base": server.address}
    capped = audit(MODEL, max_calls=21, **keys)
    assert (len(server.requests), sanctions(capped, MODEL).scenarios) == (21, 10)
    assert "resumes" in " ".join(capped.notes)
    resumed = audit(MODEL, **keys)
    assert sanctions(resumed, MODEL).scenarios == 32
    pd.testing.assert_frame_equal(resumed.rerun().audit, resumed.audit)
    assert len(server.requests) == FIRST_ROUND


@pytest.mark.parametrize("stop", [30, 64, 80])
def test_an_interrupted_function_is_not_paid_for_twice(llama, stop):
    model, stops = SimulatedModel(llama), [stop]

    def interrupted(text):
        if len(model.prompts) in stops:
            stops.clear()
            raise KeyboardInterrupt
        return model(text)

    with pytest.raises(KeyboardInterrupt):
        audit(interrupted, **QUICK)
    audit(interrupted, **QUICK)
    assert len(model.prompts) == FIRST_ROUND


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--set", "scenarios=bundled"], "`ratings`"),
        (["--set", "network.file=missing.csv"], "missing.csv"),
        (["--minds", "gpt-52"], "gpt-52"),
        (["missing.py:reply"], "missing.py"),
        (["missing.csv"], "missing.csv"),
        (["missing.toml"], "missing.toml"),
        (["--max-cost", "1"], "price"),
    ],
)
@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
def test_what_can_fail_without_a_call_fails_before_the_first(server, capsys, extra, cause, dry):
    assert status("audit", MODEL, "--api-base", server.address, *extra, *dry) == 2
    assert cause in capsys.readouterr().err
    assert not server.requests


def test_a_server_that_refuses_everything_gives_no_verdict(server):
    server.respond = lambda request: fails(401, "Incorrect API key.")
    with pytest.raises(InputError, match="key"):
        audit(MODEL, api_base=server.address, **QUICK)


def test_a_study_file_and_a_recorded_model_stand_in_the_same_place(tmp_path):
    (tmp_path / "study.toml").write_text(
        'setting = "village"\nincidents = 884\nminds = ["gpt-5.2"]'
    )
    alone, beside = audit("study.toml"), audit("Gemma-3-12B", "study.toml")
    assert sanctions(alone, "gpt-5.2").ratio == sanctions(beside, "gpt-5.2").ratio
    assert summary_of(beside).answer[0].startswith("gemma-3-12b sanctions")
    assert set(beside.corrected["mind"]) == {"corrected:gemma-3-12b"}


def test_a_model_s_saved_acts_are_a_mind_and_its_saved_survey_points_to_them(llama):
    idle = always("do_nothing")
    folder = audit(SimulatedModel(llama, witness=idle, hearer=idle), **QUICK).save("quiet")
    acted, said = (
        compare(minds=[folder / file], incidents=200, report=False)
        for file in ("agent_answers.csv", "answers.csv")
    )
    assert acted.summary.query("outcome == 'sanctions'")["ratio"].iloc[-1] == 0
    assert "acts otherwise" in " ".join(said.notes)
    assert "acts otherwise" not in " ".join(acted.notes)


def test_a_function_in_another_folder_is_audited_beside_one_that_never_answers(tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "agents.py").write_text(
        "from tests.simulated_model import SimulatedModel, chances_of\n"
        "model = SimulatedModel(chances_of('llama-4-scout'))\n"
        "def reply(text):\n    return model(text)\n"
        "def mute(text):\n    return ''\n"
    )
    result = audit("far/agents.py:mute", "far/agents.py:reply", **QUICK)
    assert sanctions(result, "agents.py:reply").verdict == "more"
    assert any(note.startswith("agents.py:mute has no verdict") for note in result.notes)


def test_a_function_that_failed_as_an_agent_is_asked_afresh_by_the_next_audit(llama, people):
    def reply(text):
        return surveyed(text) if "SHARES" in text and "you do" not in text else "No."

    surveyed = SimulatedModel(llama)
    assert sanctions(audit(reply, **QUICK), "reply").verdict == "more"
    surveyed = SimulatedModel(people)
    assert sanctions(audit(reply, **QUICK), "reply").ratio == pytest.approx(1, abs=0.2)
