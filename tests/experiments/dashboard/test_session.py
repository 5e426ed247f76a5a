"""A tab's work: how it fails, and that a model is not paid once the user has given up."""

from contextlib import ExitStack
from threading import Event, Semaphore

import pytest

from normcascade.experiments import load_study
from normcascade.experiments.dashboard.controls import Controls
from normcascade.experiments.dashboard.session import Session

from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL
from .studies import SMALL, WORKPLACE, hold_a_request, rewrite_mind


@pytest.fixture
def open_tab():
    def opened(controls, is_connected=lambda: True, **changes):
        session = Session(controls, changes, is_connected)
        session.close = session.open()
        tabs.callback(session.close)
        session.jobs.join()
        return session

    with ExitStack() as tabs:
        yield opened


def live_controls(settings):
    return Controls(load_study(minds=f"live:{MODEL}", llm=settings, **WORKPLACE, **SMALL))


def test_pause_returns_to_the_hop_that_the_browser_was_showing(open_tab, controls):
    session = open_tab(controls)
    first = session.playback.moment
    session.move("next_incident")
    session.jobs.join()
    assert session.playback.can_go_back
    session.pause([session.starts, first.step, first.place, first.hop])
    session.jobs.join()
    assert not session.playback.can_go_back


def test_a_mind_that_fails_later_leaves_the_last_moment_and_its_message(open_tab, chain_study):
    fail = "if situation.scenario.id == '8': raise InputError('The key has expired.')"
    rewrite_mind(chain_study, "return Reaction", f"{fail}\n        return Reaction")
    both = [{"step": 1, "scenario": 7}, {"step": 2, "scenario": 8}]
    session = open_tab(Controls(load_study(chain_study, **{"society.inject": both})))
    session.move("next_incident")
    session.jobs.join()
    assert (session.message, session.playback.moment.step) == ("The key has expired.", 1)


def test_reset_returns_to_the_first_hop(open_tab, controls):
    session = open_tab(controls)
    first = session.playback.moment
    session.move("end")
    session.jobs.join()
    session.reset()
    session.jobs.join()
    again = session.playback.moment
    assert again.counts(again.sides[1], "sanctions").tolist() == [
        *first.counts(first.sides[1], "sanctions")
    ]
    assert not session.playback.can_go_back


GIVING_UP = {
    "reset": Session.reset,
    "another mind": lambda session: session.change({"minds": "human-cloned"}),
    "closing the tab": lambda session: session.close(),
}


@pytest.mark.parametrize("give_up", GIVING_UP.values(), ids=GIVING_UP)
def test_no_call_is_begun_after(give_up, open_tab, server, llm):  # noqa: F811
    session = open_tab(live_controls(llm(exact=True, concurrency=1)))
    with hold_a_request(server, after=3) as held:
        session.move("skip")
        assert held.wait(60)
        calls = len(server.requests)
        give_up(session)
    session.jobs.join()
    assert len(server.requests) == calls


def test_work_waits_for_a_tab_that_has_lost_its_connection(open_tab, server, llm):  # noqa: F811
    lost, looks = Event(), Semaphore(0)

    def is_connected():
        if lost.is_set():
            looks.release()
        return not lost.is_set()

    session = open_tab(live_controls(llm(exact=True, concurrency=1)), is_connected)
    with hold_a_request(server, after=3) as held:
        session.move("end")
        assert held.wait(60)
        calls = len(server.requests)
        lost.set()
    assert all(looks.acquire(timeout=60) for _ in range(3))
    assert len(server.requests) == calls
    lost.clear()
    session.jobs.join()
    assert not session.playback.can_go_on


def test_going_on_after_a_stop_pays_for_nothing_twice(open_tab, server, llm, tmp_path):  # noqa: F811
    def to_the_end(session):
        session.move("end")
        session.jobs.join()
        return session.playback.moment.sides[1].history.timeline

    whole = to_the_end(open_tab(live_controls(llm(exact=True, store=tmp_path / "other.sqlite"))))
    calls = len(server.requests)
    session = open_tab(live_controls(llm(exact=True)))
    with hold_a_request(server, after=12) as held:
        session.move("end")
        assert held.wait(60)
        session.pause(None)
    session.jobs.join()
    assert len(server.requests) < 2 * calls
    assert to_the_end(session).equals(whole)
    assert len(server.requests) == 2 * calls


def test_all_tabs_share_one_cap(open_tab, server, llm):  # noqa: F811
    controls = live_controls(llm(max_calls=40, exact=True))
    assert server.requests == []
    for seed in "12":
        session = open_tab(controls, seed=seed)
        session.move("end")
        session.jobs.join()
        assert len(server.requests) == 40 and not session.message
    assert any("over the cap" in note for note in session.playback.notes())
