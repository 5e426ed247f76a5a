from dataclasses import replace
from itertools import product

import pytest

from normcascade.agents.llm.minds import SurveyedMind, live_mind
from normcascade.agents.llm.survey import run_survey
from normcascade.agents.mind import Reaction, Situation
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import ACTIONS, TIES, Action, Framing, Gender, Tie

from ...llm_fixtures import stories
from ...loopback_model import MODEL, answer, fails, prompt, says

SCENARIOS = stories(2)
WITNESS = Situation(SCENARIOS[0], Gender.FEMALE, Framing.WOULD, Tie.WEAK, 0, {}, 1, 0, 0)
HEARER = replace(WITNESS, hop=1, earlier_actions={Action.GOSSIP: 4, Action.INFORM_AUTHORITY: 1})


def test_a_survey_crosses_genders_samples_personas_and_wordings(server, llm, tmp_path):
    template = tmp_path / "prompt.txt"
    template.write_text("In my words: {scenario}")
    settings = llm(samples=2, personas=["a nurse", "a judge"], wordings=2, template=template)
    answers = run_survey(MODEL, stories(1), settings).answers
    labels = answers[["violator_gender", "sample", "persona", "wording"]]
    assert set(labels.itertuples(index=False)) == set(
        product(["male", "female"], "12", ["a nurse", "a judge"], ["template", "2"])
    )
    assert len(server.requests) == 16
    assert sum(prompt(sent).startswith("In my words: Ann") for sent in server.requests) == 4
    assert sum("a judge" in sent["messages"][0]["content"] for sent in server.requests) == 8


def test_a_huge_survey_is_refused(llm):
    with pytest.raises(InputError, match="limit is 200,000"):
        run_survey(MODEL, stories(101), llm(samples=1000))


def test_a_surveyed_mind_does_not_cover_what_it_could_not_get(server, llm):
    server.respond = lambda request: says(
        "I cannot help." if "Ann jumps queue 1" in prompt(request) else answer(request, "gossip")
    )
    mind = SurveyedMind(MODEL, SCENARIOS, llm())
    assert [mind.covers(scenario, Framing.WOULD) for scenario in SCENARIOS] == [True, False]
    assert mind.table(SCENARIOS[:1], Framing.WOULD).chances[..., ACTIONS.index("gossip")].all()
    assert "1 refused" in mind.caveat
    assert "dropped for all minds: 1 of 2" in mind.caveat


def test_the_model_is_told_its_persona_tie_source_and_what_others_did(server, llm):
    mind = live_mind(MODEL, SCENARIOS, llm(personas=["a nurse", "a judge"]))
    mind.decide(WITNESS)
    mind.decide(replace(HEARER, person=2, tie=Tie.STRANGER, framing=Framing.SHOULD))
    saw, heard = (str(request["messages"]) for request in server.requests)
    for words in ("a judge", "Ann jumps queue 0", "an acquaintance", "You saw it", "What would"):
        assert words in saw
    for words in ("a nurse", "a stranger", "only heard", "several people", "What should"):
        assert words in heard
    assert "Someone has confronted or reported" in heard


def test_calls_grow_with_situations_and_not_with_people(server, llm):
    mind = live_mind(MODEL, SCENARIOS, llm())
    crowd = [
        replace(HEARER, person=n, incident=n, hop=1 + n % 5, tie=TIES[n % 3]) for n in range(3000)
    ]
    assert mind.decide_all(crowd) == mind.decide_all(crowd[:3]) * 1000
    assert len(server.requests) == 3
    assert "Calls: 3." in mind.caveat


def test_samples_become_chances(server, llm):
    server.script = [says({"action": action}) for action in ("gossip", "praise", *["gossip"] * 2)]
    chances = live_mind(MODEL, SCENARIOS, llm(samples=4)).decide(WITNESS)
    assert chances == {Action.GOSSIP: 0.75, Action.PRAISE: 0.25}


@pytest.mark.parametrize("exact", [False, True])
def test_failures_refusals_and_a_spent_cap_are_gaps_that_replay(server, llm, exact):
    server.script = [fails(500), says("I cannot help."), server.respond]
    situations = [replace(at, tie=tie) for at in (WITNESS, HEARER) for tie in TIES[:2]]
    mind = live_mind(MODEL, SCENARIOS, llm(exact=exact, max_calls=3, retries=0, concurrency=1))
    choices = mind.decide_all(situations)
    assert [choice is None for choice in choices] == [True, True, False, True]
    for count in ("1 server or connection error", "1 refused", "1 over the cap"):
        assert count in mind.caveat
    replay = live_mind(MODEL, SCENARIOS, llm(exact=exact, offline=True))
    assert replay.decide_all(situations) == choices


def test_exact_agents_have_their_own_call_reason_and_memory(server, llm):
    mind = live_mind(MODEL, SCENARIOS, llm(exact=True, concurrency=1))
    assert mind.remembers
    server.script = [says({"reason": "Queues matter.", "action": "gossip"})]
    first = mind.decide_all([WITNESS, replace(WITNESS, person=2)])
    assert first[0] == Reaction(Action.GOSSIP, "Queues matter.")
    assert prompt(server.requests[0]) == prompt(server.requests[1])

    later = replace(HEARER, scenario=SCENARIOS[1], incident=1)
    mind.decide_all([later, replace(later, person=3)])
    remembering, newcomer = map(prompt, server.requests[2:])
    assert "queue 0. That was this same actor. You chose gossip: Queues matter." in remembering
    assert "gossip 4, inform_authority 1" in remembering
    assert "You remember" not in newcomer

    mind.reset()
    assert mind.decide(WITNESS) == first[0]
    assert len(server.requests) == 4
