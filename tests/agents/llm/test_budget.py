import io
import time
from contextlib import suppress

import pytest

from normcascade.agents.llm.budget import one_budget
from normcascade.agents.llm.minds import SurveyedMind
from normcascade.agents.llm.provider import Provider
from normcascade.agents.llm.settings import LlmSettings
from normcascade.agents.llm.survey import Surveyor, run_survey
from normcascade.experiments import compare
from normcascade.experiments.study.minds import expected_costs, read_request
from normcascade.scenarios.errors import InputError

from ...llm_fixtures import estimate_survey, stories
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


BILLS = {
    "OpenRouter with the user's own key": (
        "openrouter/some/model",
        {"cost": 0.002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.048}},
    ),
    "OpenRouter's own charge, listed twice": (
        "openrouter/some/model",
        {"cost": 0.05, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.05}},
    ),
    "reasoning only in the total": (MODEL, {"total_tokens": 5100}),
    "reasoning beside the reply": (
        MODEL,
        {"completion_tokens_details": {"reasoning_tokens": 4950}},
    ),
}


@pytest.mark.parametrize(("model", "usage"), BILLS.values(), ids=BILLS)
def test_a_cap_holds_however_five_cents_a_call_are_billed(server, llm, monkeypatch, model, usage):
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up-key-0123456789")
    server.respond = lambda request: slowly(request, **usage)
    settings = llm(max_cost=0.5, max_tokens=1000, input_price=0, output_price=10, concurrency=16)
    spent = run_survey(model, stories(20), settings).usage.cost
    assert spent == pytest.approx(0.05 * len(server.requests))
    assert 0.35 < spent <= 0.5


def test_cached_tokens_are_priced_as_cached(server, llm):
    server.respond = lambda request: slowly(request, prompt_tokens_details={"cached_tokens": 80})
    spent = run_survey("openai/gpt-4o", stories(1), llm()).usage.cost
    assert spent == pytest.approx(2 * (20 * 2.5 + 80 * 1.25 + 50 * 10) / 1e6)


DEAR = {"input_price": 0, "output_price": 4000}


def test_a_dear_or_long_survey_stops_before_its_first_call_and_names_the_flag(server, llm):
    with pytest.raises(InputError, match=r"expected to take about \$\d.*--max-cost \d+"):
        run_survey(MODEL, stories(3), llm(**DEAR))
    with pytest.raises(InputError, match=r"2,002 calls at an unknown price.*--max-calls 3003"):
        run_survey(MODEL, stories(1001), llm())
    assert not server.requests
    assert len(run_survey(MODEL, stories(3), llm(max_calls=6, **DEAR)).answers) == 6
    assert run_survey(MODEL, stories(3), llm(**DEAR)).usage.reused == 6


@pytest.mark.parametrize(("typed", "calls"), [("y\n", 6), ("\n", 0), ("", 0)])
def test_at_a_terminal_it_asks(server, llm, monkeypatch, typed, calls):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stdin", Terminal(typed))
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with suppress(InputError):
        run_survey(MODEL, stories(3), llm(**DEAR))
    assert screen.getvalue().count("Go ahead? [y/N]") == 1
    assert len(server.requests) == calls


def test_a_model_that_costs_more_than_expected_is_stopped_and_then_foreseen(server, llm):
    server.respond = lambda request: slowly(request, completion_tokens=4000)
    settings = llm(input_price=0, output_price=250, concurrency=1)
    with pytest.raises(InputError, match=r"has taken \$5.00.*--max-cost 10"):
        run_survey(MODEL, stories(5), settings)
    assert estimate_survey(MODEL, stories(5), settings).cost == pytest.approx(5, rel=0.1)


def test_batches_add_up_under_one_cap(server, llm):
    surveyor, scenarios = Surveyor(MODEL, llm(max_calls=3)), stories(3)
    assert surveyor.expected(scenarios).calls == 6
    assert len(surveyor.ask(scenarios[:1]).answers) == 2
    done = surveyor.ask(scenarios[1:2])
    assert (len(done.answers), done.usage.calls) == (3, 3)
    assert list(done.failures["cause"]) == ["over the cap"]
    assert Surveyor(MODEL, llm()).stored(scenarios) == scenarios[:1]


@pytest.mark.parametrize("action", ["do_nothing", "gossip"])
def test_a_short_trial_teaches_the_estimate_how_much_a_model_gossips(server, llm, tmp_path, action):
    server.respond = lambda request: says(answer(request, action))
    (tmp_path / "own.csv").write_text("id,text\n1,Sam jumps a queue.\n")
    keys = {"minds": [f"live:{MODEL}"], "scenarios": tmp_path / "own.csv", "incidents": 5}
    compare(**keys, llm=llm(exact=True, max_calls=15), report=False)
    request, tried = read_request(None, keys | {"llm": llm(exact=True)}), len(server.requests)
    expected = tried + expected_costs(request, request.network(), 5)[MODEL].calls
    compare(**keys, llm=llm(exact=True), report=False)
    assert 2 / 3 < expected / len(server.requests) < 3 / 2
