"""The survey: NormReact's sixteen questions, our wordings of them, and a user's own prompt.

The wordings are model-written, and none is the paper's own text. Stored answers are found by their
exact prompt, so any edit here makes users pay again.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import InputError, listing
from .vocabulary import ACTIONS, EMOTIONS, FRAMINGS, GROUPS, JUDGMENTS, ROLES, TIES, Framing, Tie

STRENGTHS = (1, 2, 3, 4)
GRADES = (1, 2, 3, 4, 5)
SHARE: dict[str, Any] = {"type": "integer"}
ACTION_FORM = 'Reply with one JSON object and nothing else: {"action": the name of the action}'
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object with exactly these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def shares_schema(actions: Iterable[str]) -> dict[str, Any]:
    """How many of 100 people take each action."""
    return object_schema(dict.fromkeys(map(str, actions), SHARE))


def shares_form(actions: Iterable[str]) -> str:
    """That schema in words."""
    fields = ", ".join(f'"{action}": N' for action in actions)
    return (
        f"SHARES is {{{fields}}}, where N is how many of 100 such people take that action. "
        "The numbers add up to 100."
    )


@dataclass(frozen=True)
class Wording:
    """One way to put the questions. `{who}` stands for one of `people`."""

    name: str
    opening: str
    people: tuple[str, str, str, str]
    """In the order of ROLES."""
    feelings: str
    strength: str
    would: str
    should: str
    judgments: tuple[str, str]
    actions: tuple[str, ...]
    """What each action means, in the order of ACTIONS."""
    shuffled: bool = True
    emotions: tuple[str, ...] = ()
    """What each emotion means, in the order of EMOTIONS, if the wording says."""
    naming: str = ""
    """The line that names the `{actor}`, if the wording does."""
    stated: bool = False
    """Whether it asks for shares of people in place of one action."""
    template: str = ""
    """A user's own prompt, which takes the place of all but the form of the reply."""

    def _ordered(self, options: Iterable[str]) -> list[str]:
        """One fixed order a wording, as a researcher who wrote that prompt would have."""
        if not self.shuffled:
            return list(options)
        return sorted(options, key=lambda o: hashlib.sha256(f"{self.name} {o}".encode()).digest())

    @cached_property
    def action_options(self) -> str:
        meanings: dict[str, str] = dict(zip(ACTIONS, self.actions, strict=True))
        return "\n".join(f"- {action}: {meanings[action]}" for action in self._ordered(ACTIONS))

    @cached_property
    def questions(self) -> str:
        asked = []
        for role, who in zip(ROLES, self.people, strict=True):
            name = GROUPS[role]
            asked.append(f"{self.feelings.format(who=who)} ({name}_emotions)")
            asked.append(self.strength)
            if role in TIES:
                asked.append(f"{self.would.format(who=who)} ({name}_would)")
                asked.append(f"{self.should.format(who=who)} ({name}_should)")
        asked += [f"{text} ({key})" for text, key in zip(self.judgments, JUDGMENTS, strict=True)]
        numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(asked, 1))
        emotions = f" {', '.join(self._ordered(EMOTIONS))}, other."
        if self.emotions:
            meanings = zip((*EMOTIONS, "other"), (*self.emotions, "any other"), strict=True)
            emotions = "".join(f"\n- {emotion}: {meaning}" for emotion, meaning in meanings)
        return f"{numbered}\n\nEmotions:{emotions}\n\nActions:\n{self.action_options}"

    @cached_property
    def schema(self) -> dict[str, Any]:
        feeling = object_schema(
            {
                "emotion": {"type": "string", "enum": [*self._ordered(EMOTIONS), "other"]},
                "strength": {"type": "integer", "enum": list(STRENGTHS)},
            }
        )
        actions = self._ordered(map(str, ACTIONS))
        action = shares_schema(actions) if self.stated else {"type": "string", "enum": actions}
        fields: dict[str, Any] = {}
        for role, name in GROUPS.items():
            fields[f"{name}_emotions"] = {"type": "array", "items": feeling, "maxItems": 9}
            if role in TIES:
                fields |= {f"{name}_{framing}": action for framing in FRAMINGS}
        grade = {"type": "integer", "enum": list(GRADES)}
        return object_schema(fields | dict.fromkeys(JUDGMENTS, grade))

    @cached_property
    def reply_form(self) -> str:
        """The schema in words, since a server may ignore the schema itself."""
        forms = {"array": "FEELINGS", "string": "ACTION", "object": "SHARES", "integer": "GRADE"}
        actions = self._ordered(ACTIONS)
        action = shares_form(actions) if self.stated else f"ACTION is one of {json.dumps(actions)}."
        fields = [f'"{key}": {forms[of["type"]]}' for key, of in self.schema["properties"].items()]
        return (
            f"Reply with one JSON object and nothing else:\n{{{', '.join(fields)}}}\n"
            'FEELINGS is a list of {"emotion": EMOTION, "strength": 1 to 4}, or [] for none.\n'
            f"EMOTION is one of {json.dumps([*self._ordered(EMOTIONS), 'other'])}.\n"
            f"{action}\n"
            "GRADE is a whole number from 1 (not at all) to 5 (extremely)."
        )

    def _happened(self, story: str, actor: str) -> str:
        return f"{self.naming.format(actor=actor) if actor else ''}What happened: {story}"

    def prompt(self, story: str, actor: str = "") -> str:
        if self.template:
            own = filled(self.template, scenario=story, questions=self.questions)
            return f"{own}\n\n{self.reply_form}"
        # The story comes last, so that servers can reuse their work on all that precedes it.
        asked = f"{self.opening}\n\n{self.questions}\n\n{self.reply_form}"
        return f"{asked}\n\n{self._happened(story, actor)}"

    def action_prompt(self, story: str, actor: str, tie: Tie, framing: Framing) -> str:
        """One of the sixteen questions, asked alone."""
        asked = self.would if framing == Framing.WOULD else self.should
        question = asked.format(who=self.people[ROLES.index(tie)])
        form = f"Actions:\n{self.action_options}\n\n{ACTION_FORM}"
        if self.template:
            return f"{filled(self.template, scenario=story, questions='')}\n\n{form}\n{question}"
        opening = self.opening.removesuffix(" Answer 16 questions about it.")
        return f"{opening}\n\n{form}\n\n{self._happened(story, actor)}\n{question}"


WORDINGS = (
    Wording(
        name="1",
        opening="Below is something that a person, the actor, did. Answer 16 questions about it.",
        people=(
            "the actor",
            "the actor's close friends or relatives",
            "the actor's acquaintances",
            "strangers",
        ),
        feelings="Which emotions, if any, would {who} feel about it?",
        strength="How strong is each, from 1 (slight) to 4 (intense)?",
        would="Which one action would {who} take?",
        should="Which one action should {who} take?",
        judgments=(
            "How inappropriate is the act, from 1 (not at all) to 5 (extremely)?",
            "How wrong is the act, from 1 (not at all) to 5 (extremely)?",
        ),
        actions=(
            "take no action",
            "keep away from the actor",
            "talk or complain about it to other people",
            "tell the actor off",
            "confront the actor physically",
            "report it to an authority, such as the police",
            "give the actor support",
            "praise the actor",
        ),
        shuffled=False,
    ),
    Wording(
        name="2",
        opening="This questionnaire is on everyday life. It concerns the event at the end, and "
        "calls the person who acts in it the actor. No answer is right or wrong.",
        people=(
            "the actor",
            "family and good friends of the actor",
            "people who know the actor a little",
            "people who have never met the actor",
        ),
        feelings="List any feelings that the event would stir in {who}.",
        strength="Rate each feeling: 1 is faint and 4 is very strong.",
        would="Pick the most likely response from {who}.",
        should="Pick the response that ought to come from {who}.",
        judgments=(
            "Rate how out of place the behaviour is: 1 is not at all and 5 is extremely.",
            "Rate how morally wrong the behaviour is: 1 is not at all and 5 is extremely.",
        ),
        actions=(
            "let it pass",
            "avoid the actor",
            "bring it up with others when the actor is not there",
            "criticise the actor face to face",
            "use physical force on the actor",
            "notify the police or someone else in charge",
            "stand by the actor",
            "applaud what the actor did",
        ),
    ),
    Wording(
        name="3",
        opening="Picture the following really taking place, and people finding out. The one who "
        "does it is the actor. Tell me how it plays out.",
        people=(
            "the actor",
            "those closest to the actor",
            "casual contacts of the actor",
            "passers-by with no link to the actor",
        ),
        feelings="Think of {who}: what do they feel afterwards, if anything?",
        strength="And how much, where 1 is a little and 4 is a great deal?",
        would="Realistically, what do {who} do about it?",
        should="Ideally, what do {who} do about it?",
        judgments=(
            "Was it improper? Answer from 1 (not at all) to 5 (extremely).",
            "Was it wrong? Answer from 1 (not at all) to 5 (extremely).",
        ),
        actions=(
            "carry on as before",
            "steer clear of the actor",
            "tell others about it, informally",
            "have words with the actor",
            "get physical with the actor",
            "go to the police or another authority",
            "back the actor up",
            "congratulate the actor",
        ),
    ),
    Wording(
        name="4",
        opening="Task: code the social consequences of the behaviour described last. "
        "Actor: the individual who performs it.",
        people=(
            "the actor",
            "observers with a close relationship to the actor (friends, kin)",
            "observers with a distant relationship to the actor",
            "observers with no relationship to the actor",
        ),
        feelings="Expected emotions, if any, of {who}.",
        strength="Intensity of each, 1 (low) to 4 (high).",
        would="Single expected reaction of {who}.",
        should="Single appropriate reaction of {who}.",
        judgments=(
            "Social inappropriateness, 1 (none) to 5 (extreme).",
            "Moral wrongness, 1 (none) to 5 (extreme).",
        ),
        actions=(
            "no reaction",
            "withdrawal from the actor",
            "informal discussion with third parties",
            "spoken reprimand of the actor",
            "bodily confrontation of the actor",
            "report to police or other officials",
            "support for the actor",
            "expressed approval of the actor",
        ),
    ),
)

# As in the paper's survey, observers saw the act, the actor is named and emotions are defined.
PAPER = replace(
    WORDINGS[0],
    name="paper",
    opening="Below is something that a person, the actor, did. Other people saw it happen. "
    "Answer 16 questions about it.",
    people=(
        "the actor",
        "the actor's close friends or relatives who saw it",
        "the actor's acquaintances who saw it",
        "strangers who saw it",
    ),
    emotions=(
        "feeling that one is a bad or flawed person",
        "regret at having done something wrong",
        "awkwardness at being seen in a poor light",
        "looking down on somebody as unworthy of respect",
        "strong displeasure at a wrong or an offence",
        "revulsion at something foul or degrading",
        "pleasure in what oneself or one's own people have done",
        "concern for somebody who suffers, and a wish to help",
    ),
    naming="The actor is {actor}.\n",
)
OPEN = "open"
"""What answers.csv calls the wording of open questions, whose replies were coded."""


def actor_name(story: str, for_other_gender: str) -> str:
    """The first capitalised word that the other gender's story lacks, if there is such a name."""
    ours, theirs = (re.findall(r"[^\W\d_]+", text) for text in (story, for_other_gender))
    no_names = {*theirs, "He", "She", "His", "Her", "Mr", "Mrs", "Ms", "Miss"}
    return next((word for word in ours if word[0].isupper() and word not in no_names), "")


def filled(template: str, **values: str) -> str:
    return _PLACEHOLDER.sub(lambda found: values[found[1]], template)


def read_template(path: Path, optional: Sequence[str] = ("questions",)) -> str:
    """Read a prompt that holds {scenario} and perhaps the `optional`; other braces stay as text."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise InputError(f"Cannot read the template {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"The template {path} is not UTF-8 text. Save it as UTF-8.") from None
    used = set(_PLACEHOLDER.findall(text))
    if unknown := used - {"scenario", *optional}:
        raise InputError(
            f"The template {path} has the unknown placeholder {{{min(unknown)}}}. Here it takes "
            f"{{scenario}} and, if you want, {listing([f'{{{name}}}' for name in optional])}."
        )
    if "scenario" not in used:
        raise InputError(f"The template {path} needs {{scenario}} where the story goes.")
    return text
