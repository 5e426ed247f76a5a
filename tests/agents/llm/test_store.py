import json
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from normcascade.agents.llm.settings import LlmSettings
from normcascade.agents.llm.survey import run_survey
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import Scenario

from ...llm_fixtures import stories
from ...loopback_model import MODEL, answer, prompt, says
from . import released_studies

FIXTURE = Path(__file__).parent / "fixtures" / "answers_v1.sqlite"
SURVEY = """
import pickle, sys
from normcascade.agents.llm.survey import run_survey
survey = run_survey(*pickle.load(sys.stdin.buffer))
print(len(survey.answers), "litellm" in sys.modules)
"""


def survey_elsewhere(scenarios, settings):
    process = subprocess.Popen(
        [sys.executable, "-c", SURVEY], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    with process.stdin:
        pickle.dump((MODEL, scenarios, settings), process.stdin)
    return process


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_finished_survey_replays_offline(server, llm):
    server.script = [says("I cannot help with that.")]
    first = run_survey(MODEL, stories(3), llm(samples=2))
    again = run_survey(MODEL, stories(3), llm(samples=2, offline=True))
    assert again.answers.equals(first.answers)
    assert list(again.failures["cause"]) == ["not stored"]
    assert len(server.requests) == 12


def test_a_replay_never_imports_litellm(llm):
    run_survey(MODEL, stories(1), llm())
    with survey_elsewhere(stories(1), llm()) as process:
        assert process.stdout.read().split() == [b"2", b"False"]


def test_answers_are_keyed_by_all_that_is_sent_and_nothing_else(server, llm):
    run_survey(MODEL, stories(1), llm())
    unsent = llm(concurrency=1, timeout=9, retries=0, max_calls=0, input_price=3, max_tokens=9999)
    assert run_survey(MODEL, stories(1), unsent).usage.reused == 2
    assert run_survey("openai/another", stories(1), llm()).usage.reused == 0
    for change in (
        {"temperature": 0},
        {"personas": ["a nurse"]},
        {"api_base": f"{server.address}/beta"},
    ):
        assert run_survey(MODEL, stories(1), llm(**change)).usage.reused == 0


def test_the_store_records_what_was_sent(server, llm):
    settings = llm(temperature=0.5, elicit="choice", concurrency=1)
    run_survey(MODEL, stories(1), settings)
    request, served_by = execute(settings.store, "SELECT request, served_by FROM answers")[0]
    assert json.loads(request) == server.requests[0] | {"model": MODEL, "api_base": server.address}
    assert served_by == "loopback-1"


def test_a_killed_survey_resumes_without_paying_twice(server, llm):
    stuck = threading.Event()
    server.script = [server.respond] * 5 + [lambda request: stuck.set() or server.hang(request)]
    with survey_elsewhere(stories(5), llm(concurrency=1)) as process:
        reached = stuck.wait(120)
        process.kill()
    assert reached
    resumed = run_survey(MODEL, stories(5), llm())
    assert (len(resumed.answers), resumed.usage.reused, resumed.usage.calls) == (10, 5, 5)


def test_an_interrupt_sends_no_more_and_keeps_the_replies_in_flight(server, llm, caplog):
    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.5)
        return says(answer(request))

    server.script = [interrupt]
    with pytest.raises(KeyboardInterrupt):
        run_survey(MODEL, stories(10), llm(concurrency=1))
    assert "Waiting up to 120 s for the replies in flight (1)" in caplog.text
    assert (
        len(server.requests) == run_survey(MODEL, stories(10), llm(offline=True)).usage.reused == 1
    )


def test_a_second_interrupt_does_not_wait(server, llm):
    def interrupt_twice(request):
        for _ in range(2):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.5)
        return server.hang(request)

    server.script = [interrupt_twice]
    with pytest.raises(KeyboardInterrupt):
        run_survey(MODEL, stories(10), llm(concurrency=1))
    assert server.in_flight == len(server.requests) == 1


def test_two_processes_share_a_store_without_paying_twice(server, llm):
    theirs, ours = threading.Event(), threading.Event()

    def held(request):
        theirs.set()
        ours.wait(120)
        return says(answer(request))

    server.script = [held]
    server.respond = lambda request: ours.set() or time.sleep(0.05) or says(answer(request))
    with survey_elsewhere(stories(10), llm(concurrency=1)) as process:
        assert theirs.wait(120)
        # Backwards, so that each process has answers in flight that the other wants.
        survey = run_survey(MODEL, stories(10)[::-1], llm())
        assert process.stdout.read().split()[0] == b"20"
    assert len(survey.answers) == 20
    assert 0 < survey.usage.calls < 20
    assert len(server.requests) == len(set(map(prompt, server.requests))) == 20


def test_a_claimed_answer_is_awaited_and_not_bought_again(server, llm):
    server.respond = lambda request: time.sleep(0.3) or says(answer(request))
    rivals = [threading.Thread(target=run_survey, args=(MODEL, stories(2), llm())) for _ in "abc"]
    for rival in rivals:
        rival.start()
    for rival in rivals:
        rival.join()
    assert len(server.requests) == 4


def test_a_store_of_format_1_still_answers_todays_questions(tmp_path):
    """This fails, too, if a prompt changes, which would make every user pay again."""
    store = shutil.copy(FIXTURE, tmp_path)
    address = json.loads(execute(store, "SELECT request FROM answers")[0][0])["api_base"]
    settings = LlmSettings(api_base=address, store=store, offline=True, wordings=4, wording="plain")
    survey = run_survey(MODEL, stories(1), settings)
    assert len(survey.answers) == 8


def test_a_newer_store_is_refused(tmp_path, llm):
    store = shutil.copy(FIXTURE, tmp_path)
    execute(store, "PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Upgrade normcascade"):
        run_survey(MODEL, stories(1), llm(store=store))


def test_what_is_no_store_is_left_alone_and_nothing_is_bought(server, llm, tmp_path):
    notes, database = tmp_path / "notes.txt", tmp_path / "other.db"
    notes.write_text("My notes, which matter. " * 20)
    execute(database, "CREATE TABLE mine (x)")
    before = notes.read_bytes(), database.read_bytes()
    for store in (notes, database, tmp_path, notes / "answers.sqlite"):
        with pytest.raises(InputError, match="Cannot use the answer store"):
            run_survey(MODEL, stories(1), llm(store=store))
    assert (notes.read_bytes(), database.read_bytes()) == before
    assert not server.requests


def test_the_released_store_replays_surveys_and_both_kinds_of_live_mind(tmp_path):
    released = json.loads(released_studies.GAVE.read_text())
    store = shutil.copy(released_studies.STORE, tmp_path)
    llm = {"api_base": released["address"], "store": store, "offline": True, "wording": "plain"}
    assert released_studies.run_all(tmp_path, FORMER_RULES, **llm) == released["gave"]
    # The release kept these under max_tokens = 999, and raising that buys nothing.
    own = Scenario("own", "1", "", "Tom jumps a queue.", "Ann jumps a queue.")
    assert (
        run_survey(MODEL, [own], LlmSettings(**llm, samples=2, max_tokens=9000)).usage.reused == 4
    )
