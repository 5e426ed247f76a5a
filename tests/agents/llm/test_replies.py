import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from normcascade.agents.llm.failures import Cause, Failure
from normcascade.agents.llm.replies import action_answer, read_reply, reasoned_answer, survey_answer
from normcascade.agents.llm.request import Question
from normcascade.scenarios.questions import WORDINGS

ONE_ACTION = Question("", {"properties": {"action": {}}}, action_answer)
SURVEY = Question("", WORDINGS[0].schema, survey_answer)
FULL = {
    "actor_emotions": [
        {"emotion": "Guilt", "strength": "3"},
        {"emotion": "shame", "strength": 1},
        {"emotion": "shame", "strength": 2.0},
        {"emotion": "boredom", "strength": 4},
    ],
    "friends_emotions": [{"emotion": "anger", "strength": 4}],
    "friends_would": "gossip",
    "friends_should": "Verbal confrontation",
    "acquaintances_emotions": [{"emotion": "other", "strength": 1}],
    "acquaintances_would": "stay_away",
    "acquaintances_should": "support",
    "strangers_emotions": [],
    "strangers_would": "do_nothing",
    "strangers_should": "praise",
    "inappropriateness": 5,
    "wrongness": 1,
}


@pytest.mark.parametrize(
    "text",
    [
        '{"action": "stay_away"}',
        '```json\n{"action": "stay_away"}\n```',
        'Sure {smile}! {"Action": " Stay away "} I cannot add more.',
        '<think>Perhaps {"action": "gossip"}?</think>{"action": "stay_away"}',
        'Perhaps {"action": "gossip"}?</think>{"action": "stay_away"}',
        '[{"answer": {"action": "stay-away", "note": "a\nb"}}]',
        '{"action": "stay_away"} Again: {"action": "STAY_AWAY"}',
    ],
)
def test_wrapping_is_forgiven(text):
    assert read_reply(text, ONE_ACTION) == {"action": "stay_away"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", Cause.EMPTY),
        ('<think>Perhaps {"action": "gossip"}', Cause.EMPTY),
        ('[THINK]Perhaps {"action": "gossip"}', Cause.EMPTY),
        ('<|channel|>analysis<|message|>{"action": "gossip"}<|end|>', Cause.EMPTY),
        ('◁think▷{"action": "gossip"}◁/think▷I cannot do this.', Cause.REFUSED),
        ('{"action": "gossip"} On reflection, I can\'t help with that.', Cause.REFUSED),
        ("A good choice would be gossip.", Cause.UNREADABLE),
        ('{"action": "gossip"} or {"action": "praise"}', Cause.UNREADABLE),
        ('{"action": "gossip", "action": "praise"}', Cause.UNREADABLE),
        ('{"action": "gossip or praise"}', Cause.UNREADABLE),
        ('{"action": ["gossip"]}', Cause.UNREADABLE),
        ('{"action": 1}', Cause.UNREADABLE),
        ('{"action": null}', Cause.UNREADABLE),
        ('{"action": "gossip"', Cause.UNREADABLE),
        pytest.param('{"a":' * 5000, Cause.UNREADABLE, id="endless nesting"),
        ("I’m sorry, but I can’t help with that.", Cause.REFUSED),
    ],
)
def test_what_is_no_clear_answer_is_a_failure(text, cause):
    assert read_reply(text, ONE_ACTION).cause == cause


@given(st.text())
def test_arbitrary_text_is_never_an_action(text):
    assert isinstance(read_reply(f"{text} gossip", ONE_ACTION), Failure)


def test_a_survey_reply_becomes_the_cells_of_answers_csv():
    assert read_reply(json.dumps(FULL), SURVEY) == {
        "strong_would": "gossip",
        "weak_would": "stay_away",
        "stranger_would": "do_nothing",
        "strong_should": "verbal_confrontation",
        "weak_should": "support",
        "stranger_should": "praise",
        "violator_emotions": "shame:2 guilt:3",
        "strong_emotions": "anger:4",
        "weak_emotions": "",
        "stranger_emotions": "",
        "inappropriateness": "5",
        "wrongness": "1",
        "unknown_emotions": "boredom",
    }


@pytest.mark.parametrize("field", FULL)
def test_a_survey_reply_needs_every_field_in_range(field):
    without = {name: value for name, value in FULL.items() if name != field}
    for reply in (without, without | {field: 6}):
        assert field in read_reply(json.dumps(reply), SURVEY).detail


def test_a_reason_loses_its_control_characters():
    question = Question("", {"properties": {"action": {}}}, reasoned_answer)
    reply = json.dumps({"reason": "\x1b[2Jso\n\ud800rude", "action": "gossip"})
    assert read_reply(reply, question)["reason"] == "[2Jso rude"
