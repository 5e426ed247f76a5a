import re
from dataclasses import replace

import pytest

from normcascade.scenarios.errors import InputError
from normcascade.scenarios.questions import WORDINGS, read_template
from normcascade.scenarios.vocabulary import ACTIONS, EMOTIONS


@pytest.mark.parametrize("wording", WORDINGS, ids=lambda wording: wording.name)
def test_a_wording_asks_sixteen_questions_and_states_its_schema(wording):
    prompt = wording.prompt("Tom {hums}.")
    assert re.findall(r"^(\d+)\. ", prompt, re.MULTILINE) == [str(n) for n in range(1, 17)]
    for word in (*ACTIONS, *EMOTIONS, *wording.schema["properties"]):
        assert f'"{word}"' in wording.reply_form
    assert prompt.endswith("Tom {hums}.")
    assert "violat" not in prompt


def test_rewordings_shuffle_the_options_alike_in_prompt_and_schema():
    orders = [tuple(re.findall(r"^- (\w+):", w.questions, re.MULTILINE)) for w in WORDINGS]
    assert orders[0] == ACTIONS
    assert len(set(orders)) == len(WORDINGS)
    for order, wording in zip(orders, WORDINGS, strict=True):
        assert tuple(wording.schema["properties"]["friends_would"]["enum"]) == order


def test_a_template_fills_its_placeholders_and_nothing_else(tmp_path):
    path = tmp_path / "prompt.txt"
    path.write_text('Read: {scenario}\n{questions}\nNot {"a": 1}', encoding="utf-8-sig")
    prompt = replace(WORDINGS[0], template=read_template(path)).prompt(
        r"Ann writes {questions} \1."
    )
    assert prompt.startswith("Read: Ann writes {questions} \\1.\n1. Which emotions")
    assert 'Not {"a": 1}' in prompt
    assert prompt.endswith(WORDINGS[0].reply_form)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"No story.", "needs {scenario}"),
        (b"{scenario} {tone}", "unknown placeholder {tone}"),
        ("{scenario}".encode("utf-16"), "not UTF-8"),
        (None, "Cannot read"),
    ],
)
def test_a_bad_template_is_named(tmp_path, content, message):
    path = tmp_path / "prompt.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read_template(path)
    assert "prompt.txt" in str(caught.value)
