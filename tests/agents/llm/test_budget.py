import time

import pytest

from normcascade.agents.llm.budget import one_budget
from normcascade.agents.llm.minds import SurveyedMind
from normcascade.agents.llm.provider import Provider
from normcascade.agents.llm.settings import LlmSettings
from normcascade.agents.llm.survey import estimate_survey, run_survey
from normcascade.scenarios.errors import InputError

from ...llm_fixtures import stories
from ...loopback_model import MODEL, answer, fails, says


def slowly(request, **usage):
    time.sleep(0.05)
    response = says(answer(request))
    response.body["usage"] |= usage
    return response


def test_concurrency_is_used_and_bounded(server, llm):
    server.respond = lambda request: time.sleep(0.2) or slowly(request)
    run_survey(MODEL, stories(5), llm(concurrency=3))
    assert 1 < server.most_in_flight <= 3


def test_the_call_cap_counts_retries_and_requests_in_flight(server, llm):
    server.script = [fails(500), fails(429), says("")]
    server.respond = slowly
    survey = run_survey(MODEL, stories(20), llm(max_calls=9, concurrency=16, retries=3))
    assert len(server.requests) == survey.usage.calls == 9
    assert (len(survey.answers), len(survey.failures)) == (6, 34)


def test_a_cap_buys_whole_scenarios_in_order(server, llm):
    survey = run_survey(MODEL, stories(20), llm(max_calls=4, concurrency=16))
    assert list(survey.answers["scenario"]) == ["0", "0", "1", "1"]
    assert "36 over the cap" in str(survey.usage)


@pytest.mark.parametrize("reply_tokens", [1000, 400])
def test_the_cost_cap_holds_even_if_every_reply_is_as_long_as_allowed(server, llm, reply_tokens):
    server.respond = lambda request: slowly(request, completion_tokens=reply_tokens)
    prices = {"input_price": 1, "output_price": 1000}
    survey = run_survey(
        MODEL, stories(20), llm(max_cost=5.5, max_tokens=1000, concurrency=16, **prices)
    )
    billed = len(server.requests) * (100 * 1 + reply_tokens * 1000) / 1e6
    assert survey.usage.cost == pytest.approx(billed)
    assert 5.5 - 1.01 < billed <= 5.5


def test_a_reply_without_usage_is_not_free(server, llm):
    def unmetered(request):
        response = says(answer(request))
        del response.body["usage"]
        return response

    server.respond = unmetered
    settings = llm(max_cost=3.5, max_tokens=1000, input_price=0, output_price=1000)
    assert run_survey(MODEL, stories(5), settings).usage.calls == 3


def test_one_cap_covers_all_the_minds_of_a_command(server, llm):
    settings = llm(max_calls=8)
    with one_budget():
        SurveyedMind(MODEL, stories(3), settings)
        with one_budget():
            second = SurveyedMind("openai/another", stories(3), settings)
    assert len(server.requests) == 8
    assert "dropped for all minds: 2 of 3" in second.caveat
    assert len(SurveyedMind("openai/another", stories(3), settings).answers) == 6


def test_an_unknown_price_is_not_free(server, llm):
    with pytest.raises(InputError, match=r"llm\.input_price"):
        run_survey(MODEL, stories(1), llm(max_cost=100))
    assert not server.requests
    assert "Cost: unknown" in str(run_survey(MODEL, stories(1), llm()).usage)


@pytest.mark.parametrize("model", ["gpt-4o-mini", "openai/gpt-5.2", "gemini/gemini-2.5-pro"])
def test_listed_prices_are_litellms(model):
    ours = Provider(model, LlmSettings()).price.of(1000, 500)
    import litellm

    theirs = litellm.cost_per_token(model, prompt_tokens=1000, completion_tokens=500)
    assert ours == pytest.approx(sum(theirs))


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        Provider("gpt-4o-mini", LlmSettings()).check_ready()


def test_a_dry_run_sends_nothing_and_foretells_the_survey(server, llm, tmp_path):
    settings = llm(samples=2, wordings=2, input_price=1, output_price=2)
    before = estimate_survey(MODEL, stories(2), settings)
    assert not server.requests
    assert not list(tmp_path.iterdir())
    assert before.cost == pytest.approx((before.input_tokens + 2 * before.output_tokens) / 1e6)

    usage = run_survey(MODEL, stories(2), settings).usage
    assert before.calls == usage.calls == 16
    after = estimate_survey(MODEL, stories(3), settings)
    assert (after.calls, after.stored) == (8, 16)
    assert "at an unknown price" in str(estimate_survey(MODEL, stories(1), llm(samples=3)))
