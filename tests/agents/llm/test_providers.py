"""Each provider's replies as its documentation or its users' reports give them, through LiteLLM."""

import io
import json
import sqlite3
import sys
import time
from contextlib import closing
from importlib.util import find_spec

import pytest

from normcascade.agents.llm.survey import run_survey
from normcascade.experiments.cli.delivery import say, show_table
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.questions import WORDINGS
from normcascade.scenarios.vocabulary import Scenario

from ...llm_fixtures import stories
from ...loopback_model import MODEL, Response, answer, fails, says

ONE = [Scenario("own", "1", "", "Sam jumps a queue.", "Sam jumps a queue.")]
ASKED = {"response_format": {"json_schema": {"schema": WORDINGS[0].schema}}, "messages": []}
DRAFT, FINAL = (json.dumps(answer(ASKED, action)) for action in ("praise", "gossip"))
CLAUDE, GEMINI = "anthropic/claude-opus-4-5", "gemini/gemini-2.5-flash"


@pytest.fixture(autouse=True)
def _keys(monkeypatch, server):
    for name in ("ANTHROPIC", "GEMINI", "AZURE", "OPENROUTER", "MISTRAL"):
        monkeypatch.setenv(f"{name}_API_KEY", "made-up-key-0123456789")
    monkeypatch.setenv("OLLAMA_API_BASE", server.address)


def gemini(*parts):
    candidate = {"content": {"role": "model", "parts": list(parts)}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 900, "candidatesTokenCount": 99, "totalTokenCount": 999}
    return Response({"candidates": [candidate], "usageMetadata": usage})


def google_error(code, status, message, *details):
    error = {"code": code, "status": status, "message": message, "details": list(details)}
    return Response({"error": error}, code)


def claude(*blocks):
    body = {"id": "1", "type": "message", "role": "assistant", "model": "claude-opus-4-5"}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return Response(body | {"content": list(blocks), "stop_reason": "end_turn", "usage": usage})


def claude_error(status, kind, message):
    return Response({"type": "error", "error": {"type": kind, "message": message}}, status)


def mistral_blocks(final):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}
    return says([thinking, {"type": "text", "text": final}])


AFTER_A_DRAFT = {
    "[THINK]": (MODEL, lambda final: says(f"[THINK]Perhaps {DRAFT}[/THINK]{final}")),
    "channels": (
        MODEL,
        lambda final: says(
            f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final "
            f"<|constrain|>json<|message|>{final}<|return|>"
        ),
    ),
    "bare channels": (MODEL, lambda final: says(f"analysis{DRAFT}assistantfinal{final}")),
    "reasoning field": (MODEL, lambda final: says(final, reasoning_content=DRAFT)),
    "Mistral's blocks": ("mistral/magistral-medium-latest", mistral_blocks),
    "Anthropic's blocks": (
        CLAUDE,
        lambda final: claude(
            {"type": "thinking", "thinking": DRAFT, "signature": "s"},
            {"type": "text", "text": final},
        ),
    ),
    "Gemini's parts": (GEMINI, lambda end: gemini({"text": DRAFT, "thought": True}, {"text": end})),
}


@pytest.mark.parametrize(("model", "reply"), AFTER_A_DRAFT.values(), ids=AFTER_A_DRAFT)
def test_only_the_final_answer_counts_and_a_draft_before_a_refusal_is_one(
    server, llm, model, reply
):
    server.script = [reply(FINAL), reply("I'm sorry, but I can't help with that.")]
    survey = run_survey(model, stories(1), llm(concurrency=1))
    assert list(survey.answers["weak_would"]) == ["gossip"]
    assert list(survey.failures["cause"]) == ["refused"]
    assert len(run_survey(model, stories(1), llm(offline=True)).answers) == 1


def test_geminis_wait_is_read_from_the_body_and_slows_all_requests(server, llm):
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.4s"}
    window = {"opened": 0.0, "used": 0}

    def two_at_a_time(request):
        with server.counting:
            if time.monotonic() > window["opened"] + 0.4:
                window.update(opened=time.monotonic(), used=0)
            window["used"] += 1
            if window["used"] <= 2:
                return gemini({"text": FINAL})
        return google_error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", wait)

    server.respond = two_at_a_time
    assert len(run_survey(GEMINI, stories(7), llm(concurrency=6)).answers) == 14


@pytest.mark.parametrize(
    ("model", "overload", "reply"),
    [
        (
            CLAUDE,
            claude_error(529, "overloaded_error", "Overloaded"),
            claude({"type": "text", "text": FINAL}),
        ),
        (
            GEMINI,
            google_error(503, "UNAVAILABLE", "The model is overloaded."),
            gemini({"text": FINAL}),
        ),
    ],
)
def test_an_overload_is_retried_and_costs_nothing(server, llm, model, overload, reply):
    server.script = [overload, overload, reply]
    usage = run_survey(model, ONE, llm(input_price=0, output_price=1000)).usage
    assert (usage.calls, usage.answered) == (3, 1)
    assert usage.cost == pytest.approx(usage.output_tokens / 1000)


DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
STOPS = {
    "blocks under OpenAI's name": (MODEL, mistral_blocks(FINAL), "mistral/NAME"),
    "usage limit": (
        CLAUDE,
        claude_error(
            400, "invalid_request_error", "You have reached your specified API usage limits."
        ),
        "no quota left",
    ),
    "prepayment": (
        GEMINI,
        google_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
        "no quota left",
    ),
    "daily quota": (GEMINI, google_error(429, "RESOURCE_EXHAUSTED", "Quota.", DAILY), "tomorrow"),
    "thinking budget": (
        CLAUDE,
        claude_error(
            400,
            "invalid_request_error",
            "`max_tokens` must be greater than `thinking.budget_tokens`.",
        ),
        r"Raise llm\.max_tokens to 8192",
    ),
}


@pytest.mark.parametrize(("model", "fault", "remedy"), STOPS.values(), ids=STOPS)
def test_what_waiting_cannot_mend_stops_at_once(server, llm, model, fault, remedy):
    server.respond = fault
    with pytest.raises(InputError, match=remedy):
        run_survey(model, stories(5), llm(concurrency=1))
    assert len(server.requests) == 1


def test_ollama_gets_a_context_that_holds_prompt_and_reply(server, llm):
    message = {"role": "assistant", "content": FINAL}
    server.respond = Response(
        {"message": message, "done": True, "prompt_eval_count": 900, "eval_count": 99}
    )
    run_survey("ollama_chat/gemma3", ONE, llm(max_tokens=9000))
    (sent,) = (request for request in server.requests if "messages" in request)
    assert sent["options"]["num_ctx"] >= 9000 + 900


def test_a_prompt_that_the_server_cut_or_refused_asks_for_a_longer_context(server, llm):
    cut = says(FINAL)
    cut.body["usage"]["prompt_tokens"] = 2050
    long_story = [Scenario("own", "1", "", *["Sam talks and talks. " * 1000] * 2)]
    refusal = fails(400, "the request exceeds the available context size, try increasing it")
    for server.respond in (cut, refusal):
        with pytest.raises(InputError, match=r"too long.*longer context"):
            run_survey(MODEL, long_story, llm())


@pytest.mark.parametrize("keyword", ["maxItems", "minimum", "maximum"])
def test_a_schema_holds_no_keyword_that_its_host_rejects(server, llm, keyword):
    def azure(request):
        bounded = keyword in json.dumps(request)
        refusal = fails(400, f"Invalid schema: '{keyword}' is not permitted.")
        return refusal if bounded else says(FINAL)

    server.respond = azure
    assert run_survey("azure/gpt-4o", ONE, llm()).usage.calls == 1
    # Under another provider's name it costs one rejected request, and no retry.
    survey = run_survey(MODEL, stories(2), llm(retries=0, concurrency=1))
    assert (len(survey.answers), survey.usage.calls) == (4, 5)


def test_a_local_model_cannot_write_a_share_without_end_and_the_stored_key_is_as_before(
    server, llm
):
    run_survey(MODEL, ONE, settings := llm(elicit="stated"))
    fields = server.requests[0]["response_format"]["json_schema"]["schema"]["properties"]
    shares = [share for field in fields.values() for share in field.get("properties", {}).values()]
    assert shares == [{"type": "integer", "minimum": 0, "maximum": 100}] * 48
    with closing(sqlite3.connect(settings.store)) as store:
        assert "maximum" not in store.execute("SELECT request FROM answers").fetchone()[0]


def test_the_timeout_bounds_a_reply_that_trickles(server, llm):
    run_survey(MODEL, ONE, llm())  # the first call also loads much of LiteLLM
    server.script = [Response(says(FINAL).body, trickles=True)]
    survey = run_survey(MODEL, stories(1), llm(timeout=2, retries=0, concurrency=1))
    assert list(survey.failures["cause"]) == ["timed out"]


def test_the_cost_that_openrouter_reports_is_used(server, llm):
    server.respond = says(FINAL)
    server.respond.body["usage"]["cost"] = 0.0123
    assert run_survey("openrouter/some/model", stories(1), llm()).usage.cost == pytest.approx(
        0.0246
    )


def test_an_address_without_v1_is_named(server, llm):
    server.respond = fails(404, "File Not Found")
    with pytest.raises(InputError, match=f"try {server.address}"):
        run_survey(MODEL, ONE, llm(api_base=server.address.removesuffix("/v1")))


@pytest.mark.skipif(bool(find_spec("google")), reason="Google's packages are installed")
def test_a_missing_vertex_package_is_named(llm):
    with pytest.raises(InputError, match="pip install google-cloud-aiplatform"):
        run_survey("vertex_ai/gemini-2.5-pro", ONE, llm())


def test_unknown_emotions_are_counted(server, llm):
    felt = [{"emotion": word, "strength": 1} for word in ("Boredom", "anger", "other")]
    server.respond = lambda request: says(answer(request) | {"friends_emotions": felt})
    survey = run_survey(MODEL, stories(1), llm())
    assert set(survey.answers["strong_emotions"]) == {"anger:1"}
    assert any("2 (boredom 2)" in note for note in survey.notes)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_never_crashes_on_an_encoding(monkeypatch, encoding):
    import pandas as pd

    console = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, console)
    say("−0.5 for 模型", stderr=True)
    show_table(pd.DataFrame({"χ²": ["−∞"]}))
    printed = console.buffer.getvalue().decode(encoding)
    assert "-0.5 for ??" in printed
    assert "-inf" in printed
