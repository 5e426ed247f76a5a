"""Fixtures for tests that ask a model. Import the ones you use."""

import pytest

from normcascade.agents.llm import client
from normcascade.agents.llm.settings import LlmSettings
from normcascade.agents.llm.survey import Surveyor
from normcascade.scenarios.vocabulary import Scenario

from .loopback_model import LoopbackModel


def stories(count):
    return [
        Scenario("own", str(n), "fairness", f"Tom jumps queue {n}.", f"Ann jumps queue {n}.")
        for n in range(count)
    ]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.001)
    with LoopbackModel() as running:
        yield running


@pytest.fixture
def llm(server, tmp_path):
    """Makes settings that point at the loopback server and a fresh store."""
    ours = {"api_base": server.address, "store": tmp_path / "answers.sqlite"}
    return lambda **changes: LlmSettings(**ours | changes)


def estimate_survey(model, scenarios, settings):
    return Surveyor(model, settings).expected(scenarios)
