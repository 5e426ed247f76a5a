"""Several samples in a call, stated shares, and log probabilities."""

import json
from dataclasses import replace
from math import log

import pytest

from normcascade.agents import Situation, load_mind
from normcascade.agents.llm.minds import live_mind
from normcascade.agents.llm.survey import run_survey
from normcascade.experiments import compare, score, survey
from normcascade.scenarios import Framing, Gender, InputError, Tie, load_scenarios

from ...llm_fixtures import estimate_survey, stories
from ...loopback_model import MODEL, answer, fails, prompt, says

SCENARIOS = stories(1)
WITNESS = Situation(SCENARIOS[0], Gender.MALE, Framing.WOULD, Tie.WEAK)


def several(request, *contents):
    """OpenAI's reply to `n`: a choice for each, and the prompt billed once."""
    contents = contents or [
        json.dumps(answer(request)) + " " * n for n in range(request.get("n", 1))
    ]
    response = says("")
    response.body["choices"] = [
        says(content).body["choices"][0] | {"index": at} for at, content in enumerate(contents)
    ]
    return response


def with_logprobs(*tokens):
    """Each token is its text, or its text and the chances of the tokens in its place."""
    tokens = [(token, {token: 1}) if isinstance(token, str) else token for token in tokens]
    response = says("".join(text for text, _ in tokens))
    response.body["choices"][0]["logprobs"] = {
        "content": [
            {
                "token": text,
                "logprob": log(chances[text]),
                "top_logprobs": [{"token": t, "logprob": log(p)} for t, p in chances.items()],
            }
            for text, chances in tokens
        ]
    }
    return response


def test_n_buys_all_samples_in_one_call_and_stores_each_as_its_own(server, llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-0123456789")
    server.respond = several
    first = run_survey(MODEL, SCENARIOS, llm(samples=20))
    assert (len(first.answers), first.usage.calls, first.usage.input_tokens) == (40, 2, 200)
    run_survey(MODEL, SCENARIOS, llm(samples=23))
    assert [request["n"] for request in server.requests] == [20, 20, 3, 3]
    assert estimate_survey("openai/gpt-5.2", SCENARIOS, llm(samples=20, api_base=None)).calls == 2
    assert estimate_survey("anthropic/claude-opus-4-5", SCENARIOS, llm(samples=20)).calls == 40


def test_only_the_bad_choices_of_a_call_are_asked_again(server, llm):
    gossip, praise = {"action": "gossip"}, {"action": "praise"}
    server.script = [several(None, gossip, "Hm.", gossip, "I cannot help."), says(praise)]
    chances = live_mind(MODEL, SCENARIOS, llm(samples=4)).decide(WITNESS)
    assert chances == pytest.approx({"gossip": 2 / 3, "praise": 1 / 3})
    assert [request.get("n") for request in server.requests] == [4, None]


@pytest.mark.parametrize("status", [200, 400, 500])
def test_a_server_that_ignores_or_rejects_n_still_gives_every_sample(server, llm, status):
    server.respond = lambda r: fails(status) if status > 200 and "n" in r else says(answer(r))
    done = run_survey(MODEL, SCENARIOS, llm(samples=5, concurrency=1, retries=int(status == 500)))
    assert (len(done.answers), done.usage.calls) == (10, 10 + (status > 200))


def test_a_cap_too_small_for_n_buys_single_samples(server, llm):
    server.respond = several
    settings = llm(samples=20, max_cost=1.2, max_tokens=1000, input_price=0, output_price=1000)
    usage = run_survey(MODEL, SCENARIOS, settings).usage
    assert 0 < usage.cost <= 1.2
    assert not any("n" in request for request in server.requests)


OPENING = ('{"action', '":')
LOGPROBS = {
    "tokens that begin no action are ignored": (
        (*OPENING, '"', ("g", {"g": 0.2, "goss": 0.1, "do": 0.1, "jump": 0.6}), 'ossip"}'),
        {"gossip": 0.75, "do_nothing": 0.25},
    ),
    "a token may hold the quote": (
        (*OPENING, (' "ver', {' "ver': 0.6, ' "inform': 0.2, " null": 0.2}), 'bal_confrontation"}'),
        {"verbal_confrontation": 0.75, "inform_authority": 0.25},
    ),
    "a shared beginning is followed": (
        (*OPENING, '"', ("s", {"s": 0.5, "do": 0.5}), ("tay", {"tay": 0.6, "up": 0.4}), '_away"}'),
        {"stay_away": 0.3, "support": 0.2, "do_nothing": 0.5},
    ),
    "a lone p begins praise": (
        (*OPENING, '"', ("physical", {"physical": 0.1, "p": 0.9}), '_confrontation"}'),
        {"physical_confrontation": 0.1, "praise": 0.9},
    ),
    "an empty thought settles nothing": (
        ("<think>\n</think>```json", *OPENING, '"', ("do", {"do": 0.5, "g": 0.5}), '_nothing"}'),
        {"gossip": 0.5, "do_nothing": 0.5},
    ),
}


@pytest.mark.parametrize(("tokens", "chances"), LOGPROBS.values(), ids=LOGPROBS)
def test_log_probabilities_become_chances_that_replay(server, llm, tokens, chances):
    server.script = [with_logprobs(*tokens)]
    for offline in (False, True):
        mind = live_mind(MODEL, SCENARIOS, llm(elicit="logprobs", offline=offline))
        assert mind.decide(WITNESS) == pytest.approx(chances)
    live_mind(MODEL, SCENARIOS, llm()).decide(WITNESS)
    assert server.requests[0] == server.requests[1] | {"logprobs": True, "top_logprobs": 100}


def test_a_provider_without_log_probabilities_is_refused(server, llm):
    with pytest.raises(InputError, match="gives no log probabilities"):
        run_survey("anthropic/claude-opus-4-5", SCENARIOS, llm(elicit="logprobs"))
    assert not server.requests
    for server.respond in (lambda r: says(answer(r)), fails(400, "logprobs is not supported")):
        with pytest.raises(InputError, match="gives no log probabilities"):
            run_survey(MODEL, stories(9), llm(elicit="logprobs", concurrency=1))
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("shares", "chances"),
    [
        ({"gossip": 30, "Do nothing": 70}, {"gossip": 0.3, "do_nothing": 0.7}),
        ({"gossip": 0.33, "praise": 0.66}, {"gossip": 1 / 3, "praise": 2 / 3}),
        ({"gossip": 80, "praise": 80}, {"gossip": 0.5, "praise": 0.5}),
        ({"gossip": 0}, None),
        ({"gossip": 120, "praise": -20}, None),
        ({"gossip": 50, "shrug": 50}, None),
        ({"gossip": True}, None),
        ("gossip", {"gossip": 1}),
    ],
)
def test_stated_shares_are_chances_or_a_gap(server, llm, shares, chances):
    server.respond = says({"action": shares})
    mind = live_mind(MODEL, SCENARIOS, llm(elicit="stated"))
    assert mind.decide(WITNESS) == (chances and pytest.approx(chances, abs=1e-5))
    assert "shares of people that the model stated" in mind.caveat


@pytest.mark.parametrize("elicit", ["stated", "logprobs"])
def test_a_surveys_chances_reach_its_file_its_mind_and_its_scores(server, llm, tmp_path, elicit):
    def respond(request):
        if elicit == "stated":
            assert "The numbers add up to 100" in prompt(request)
            return says(answer(request, {"gossip": 25, "do_nothing": 75}))
        assert "16 questions" not in prompt(request)
        return with_logprobs('{"action": "', ("gossip", {"gossip": 0.25, "do": 0.75}), '"}')

    server.respond, file = respond, tmp_path / "scenarios.csv"
    file.write_text("scenario_set,id,text\nnormreact,1,Sam jumps a queue.\n")
    result = survey(MODEL, scenarios=file, llm=llm(elicit=elicit, wordings=2))
    assert len({prompt(r) for r in server.requests}) == (2 if elicit == "stated" else 12)
    assert set(result.rates.query("group == 'model'")["rate"]) == {0.25}
    assert set(result.wording["spread"]) == {0}
    answers = result.save(tmp_path / "out", report=False) / "answers.csv"
    assert set(result.answers["format_version"]) == {3}
    at = replace(WITNESS, scenario=load_scenarios(file)[0])
    assert load_mind(answers).decide(at)["gossip"] == 0.25
    assert set(score(answers).rates["rate"]) == {0.25}


def test_a_live_minds_interval_takes_in_its_samples_at_no_further_call(server, llm, monkeypatch):
    turns = iter(range(10**6))
    actions = ("gossip", "do_nothing", "do_nothing", "gossip", "gossip", "do_nothing", "do_nothing")
    server.respond = lambda request: several(
        request, *({"action": actions[next(turns) % 7]} for _ in range(request["n"]))
    )
    mind = live_mind(MODEL, stories(3), llm(samples=2, concurrency=1))
    monkeypatch.setattr("normcascade.experiments.study.minds.study_scenarios", lambda _: stories(3))
    result = compare(minds=[mind], baseline=mind, incidents=60, report=False)

    calls = len(server.requests)
    monkeypatch.delattr(type(mind), "shrunk")
    plain = compare(minds=[mind], baseline=mind, incidents=60, report=False).summary.iloc[0]
    widened = result.summary.iloc[0]
    assert widened["mean"] == plain["mean"]
    assert widened["mean_high"] - widened["mean_low"] > plain["mean_high"] - plain["mean_low"]
    assert calls == len(server.requests) == len(mind._samples)
