"""Log probabilities, samples and limits as servers really give them, through LiteLLM."""

import json
import time
from math import log

import pytest

from normcascade.agents.llm.minds import live_mind
from normcascade.agents.llm.survey import run_survey
from normcascade.scenarios import InputError

from ...llm_fixtures import estimate_survey, stories
from ...loopback_model import MODEL, answer, fails, says
from .test_distributions import SCENARIOS, WITNESS, several, with_logprobs
from .test_providers import GEMINI, ONE, gemini

OPENING, SURE = '{"action": "', ("gossip", {"gossip": 0.999, "do": 0.001})


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    for name in ("GEMINI", "AZURE", "MOONSHOT", "OPENROUTER"):
        monkeypatch.setenv(f"{name}_API_KEY", "made-up-key-0123456789")


def decided(message=(), **usage):
    response = with_logprobs(OPENING, SURE, '"}')
    response.body["choices"][0]["message"].update(message)
    response.body["usage"] |= usage
    return response


AFTER_REASONING = {
    "in a field": decided({"reasoning_content": "I would tell the others."}),
    "in another field": decided({"reasoning": "I would tell the others."}),
    "counted": decided(completion_tokens_details={"reasoning_tokens": 40}),
    "only in the total": decided(total_tokens=900),
    "only billed": decided(completion_tokens=600),
    "in the text": with_logprobs("<think>I would tell.</think>", OPENING, SURE, '"}'),
}


@pytest.mark.parametrize("reply", AFTER_REASONING.values(), ids=AFTER_REASONING)
def test_log_probabilities_after_reasoning_are_refused_at_once(server, llm, reply):
    server.respond = reply
    with pytest.raises(InputError, match="reasons before it answers"):
        run_survey(MODEL, stories(3), llm(elicit="logprobs", concurrency=1))
    assert len(server.requests) == 1
    assert estimate_survey(MODEL, stories(3), llm(elicit="logprobs")).stored == 0


def test_log_probabilities_after_other_words_are_no_answer(server, llm):
    server.respond = with_logprobs("I would tell them. ", OPENING, SURE, '"}')
    assert live_mind(MODEL, SCENARIOS, llm(elicit="logprobs")).decide(WITNESS) is None


@pytest.mark.parametrize(("each", "is_answer"), [(0.125, False), (0.195, True)])
def test_a_list_cut_to_five_counts_only_if_little_is_missing(server, llm, each, is_answer):
    five = dict.fromkeys(("gossip", "do", "stay", "verbal", "inform"), each)
    server.respond = with_logprobs(OPENING, ("gossip", five), '"}')
    mind = live_mind(MODEL, SCENARIOS, llm(elicit="logprobs"))
    assert (mind.decide(WITNESS) is not None) == is_answer
    assert ("too few log probabilities" in mind.caveat) != is_answer
    assert len(server.requests) == 1


@pytest.mark.parametrize(("other", "chances"), [("do", {"do_nothing": 1}), ("jump", None)])
def test_the_mark_for_a_very_unlikely_token_divides_nothing(server, llm, other, chances):
    server.respond = with_logprobs(OPENING, ("gossip", {"gossip": 1, other: 1}), '"}')
    token = server.respond.body["choices"][0]["logprobs"]["content"][1]
    token["logprob"] = token["top_logprobs"][0]["logprob"] = -9999.0
    assert live_mind(MODEL, SCENARIOS, llm(elicit="logprobs")).decide(WITNESS) == chances


def test_gemini_gives_log_probabilities(server, llm):
    def top(**chances):
        return [{"token": token, "logProbability": log(p)} for token, p in chances.items()]

    steps = [top(**{OPENING: 1}), top(gossip=0.25, do=0.75), top(**{'"}': 1})]
    server.respond = gemini({"text": '{"action": "gossip"}'})
    server.respond.body["usageMetadata"] |= {"candidatesTokenCount": 3, "totalTokenCount": 903}
    server.respond.body["candidates"][0]["logprobsResult"] = {
        "chosenCandidates": [step[0] for step in steps],
        "topCandidates": [{"candidates": step} for step in steps],
    }
    chances = live_mind(GEMINI, SCENARIOS, llm(elicit="logprobs")).decide(WITNESS)
    assert chances == pytest.approx({"gossip": 0.25, "do_nothing": 0.75})
    sent = server.requests[0]["generationConfig"]
    assert (sent["responseLogprobs"], sent["logprobs"]) == (True, 20)
    assert "top_logprobs" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    "refusal",
    ["Requested sample logprobs of 100, which is greater than max allowed: 20", "Bad top_logprobs"],
)
def test_an_own_server_is_asked_for_more_log_probabilities_unless_it_objects(server, llm, refusal):
    server.respond = lambda sent: fails(400, refusal) if sent["top_logprobs"] > 20 else decided()
    assert live_mind(MODEL, SCENARIOS, llm(elicit="logprobs")).decide(WITNESS)
    assert [request["top_logprobs"] for request in server.requests] == [100, 20]


def test_azure_is_asked_for_as_many_log_probabilities_as_it_allows(server, llm):
    limit = fails(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    server.respond = lambda request: limit if request["top_logprobs"] > 5 else decided()
    assert live_mind("azure/mine", SCENARIOS, llm(elicit="logprobs")).decide(WITNESS)
    assert [request["top_logprobs"] for request in server.requests] == [20, 5]


def test_ollamas_route_with_log_probabilities_is_named(server, llm):
    with pytest.raises(InputError, match=r"openai/gemma3:12b, with --api-base .*11434/v1"):
        estimate_survey("ollama_chat/gemma3:12b", ONE, llm(elicit="logprobs"))


def test_copies_are_not_samples(server, llm):
    def seeded(request):
        action = ("gossip", "praise")[request.get("seed", 0) % 2]
        return several(request, *[answer(request, action)] * request.get("n", 1))

    server.respond = seeded
    answers = run_survey(MODEL, ONE, llm(samples=30)).answers
    assert len(server.requests) == 30
    assert set(answers["weak_would"]) == {"gossip", "praise"}


def test_a_temperature_that_litellm_would_drop_or_change_is_never_recorded(server, llm):
    for model in ("moonshot/kimi-k2.5", "openai/o3"):
        with pytest.raises(InputError, match=r"Unset llm\.temperature"):
            estimate_survey(model, ONE, llm(temperature=0.2))
    server.respond = says({"action": "gossip"})
    settings = llm(temperature=0.2, samples=2)
    live_mind("moonshot/moonshot-v1-8k", SCENARIOS, settings).decide(WITNESS)
    assert [request["temperature"] for request in server.requests] == [0.2, 0.2]


@pytest.mark.parametrize("model", [MODEL, "openrouter/some/model"])
@pytest.mark.parametrize("ending", ["error", "abort"])
def test_only_a_finished_reply_is_an_answer(server, llm, model, ending):
    server.script = [says({"action": "gossip"}, ending), says({"action": "praise"})]
    assert live_mind(model, SCENARIOS, llm()).decide(WITNESS) == {"praise": 1}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "max_tokens",
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use "
            "'max_completion_tokens' instead.",
        ),
        ("seed", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
    ],
)
def test_a_parameter_that_a_deployment_refuses_costs_one_request(server, llm, name, message):
    server.respond = lambda request: fails(400, message) if name in request else several(request)
    settings = llm(samples=2, concurrency=1, retries=0)
    done = run_survey(MODEL, stories(2), settings)
    assert (len(done.answers), done.usage.calls) == (8, 5)
    assert 4096 in server.requests[-1].values()


def test_n_falls_to_the_servers_limit(server, llm):
    limit = fails(
        400, "Invalid 'n': integer above maximum value. Expected a value <= 8, but got 20."
    )
    server.respond = lambda request: limit if request["n"] > 8 else several(request)
    run_survey(MODEL, ONE, llm(samples=20, concurrency=1))
    assert sorted(request["n"] for request in server.requests) == [4, 8, 8, 20]


def test_a_wait_in_milliseconds_is_honoured(server, llm):
    times = []
    fault = fails(429, "Slow down.", headers={"retry-after-ms": 600})
    server.respond = lambda request: times.append(time.monotonic()) or says(answer(request))
    server.script = [lambda request: times.append(time.monotonic()) or fault]
    run_survey(MODEL, ONE, llm())
    assert times[1] - times[0] >= 0.6


TOO_LARGE = (
    "Request too large for gpt-4o on tokens per min (TPM): Limit 3000, Requested 5000. The input "
    "or output tokens must be reduced in order to run successfully."
)
HOPELESS = {
    "JSON in the reasoning": (
        says("", reasoning_content='{"action": "gossip"}'),
        r"reasoning.*llm\.send_schema",
    ),
    "speculative decoding": (
        fails(500, "logprobs is not supported with speculative decoding"),
        "speculative decoding, which you can switch off",
    ),
    "over the rate limit": (fails(429, TOO_LARGE), r"waiting cannot help.*Lower llm\.max_tokens"),
}


@pytest.mark.parametrize(("reply", "remedy"), HOPELESS.values(), ids=HOPELESS)
def test_what_cannot_succeed_is_not_retried(server, llm, reply, remedy):
    server.respond = reply
    with pytest.raises(InputError, match=remedy):
        run_survey(MODEL, stories(3), llm(elicit="logprobs", concurrency=1))
    assert len(server.requests) == 1
