"""How a situation in a cascade is put to a model: coarsely, to be shared, or exactly.

With `llm.retell`, it is also asked what a gossiper says, and how wrong the act seems from that.
"""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ...scenarios.questions import GRADES, WORDINGS, object_schema, shares_form, shares_schema
from ...scenarios.vocabulary import ACTIONS, SANCTIONS, Action, Framing, Tie
from ..mind import Situation
from .replies import action_answer, message_answer, open_answer, reasoned_answer, wrongness_answer
from .request import Question
from .settings import LlmSettings

DEFAULT_PERSONA = "an ordinary member of a community"
MEMORY = 10
"""How many of its latest reactions an agent is reminded of in exact mode."""

TIE_WORDS = {
    Tie.STRONG: "a close friend or relative of yours",
    Tie.WEAK: "an acquaintance of yours",
    Tie.STRANGER: "a stranger to you",
}
OPTIONS = (
    "Someone, the actor, has done something, and you take exactly one of these actions:\n"
    f"{WORDINGS[0].action_options}"
)
_CROWD_FROM = (1, 3, 10)
_CROWDS = ("nobody has", "one or two people have", "several people have", "many people have")
_OPEN_SANCTIONS = (
    Action.VERBAL_CONFRONTATION,
    Action.PHYSICAL_CONFRONTATION,
    Action.INFORM_AUTHORITY,
)
_ACTION = {"action": {"type": "string", "enum": [action.value for action in ACTIONS]}}
ACTION_SCHEMA = object_schema(_ACTION)
_STATED_SCHEMA = object_schema({"action": shares_schema(ACTIONS)})
# The reason comes first, so that it leads to the action and is not made up after it.
_EXACT_SCHEMA = object_schema({"reason": {"type": "string", "maxLength": 300}} | _ACTION)
_MESSAGE_SCHEMA = object_schema({"message": {"type": "string", "maxLength": 400}})
_WRONGNESS_SCHEMA = object_schema({"wrongness": {"type": "integer", "enum": list(GRADES)}})


class Mood(NamedTuple):
    """What others have done so far, in few enough kinds that answers can be shared."""

    crowd: int
    """Sanctions so far: 0 for none, 1 for one or two, 2 for three to nine, 3 for more."""
    confronted: bool
    backed: bool

    @classmethod
    def of(cls, actions: Mapping[Action, int]) -> "Mood":
        return cls(
            bisect_right(_CROWD_FROM, sum(actions.get(action, 0) for action in SANCTIONS)),
            any(actions.get(action) for action in _OPEN_SANCTIONS),
            bool(actions.get(Action.SUPPORT) or actions.get(Action.PRAISE)),
        )

    def __str__(self) -> str:
        return (
            f"So far {_CROWDS[self.crowd]} talked about, avoided or acted against the actor. "
            f"{'Someone' if self.confronted else 'Nobody'} has confronted or reported the actor. "
            f"{'Someone' if self.backed else 'Nobody'} has supported or praised the actor."
        )


class Told(NamedTuple):
    """What a hearer was told, and by whom."""

    words: str
    teller_tie: Tie | None
    alone: bool
    """Whether the words are all that the hearer knows of the act."""


class Scene(NamedTuple):
    """All that a shared question depends on."""

    story: str
    framing: Framing
    persona: str
    tie: Tie
    mood: Mood | None = None
    """None for a witness, before whom nobody has acted, and for one who has only words to go on."""
    told: Told | None = None
    own_prompt: str = ""
    """The user's template, filled in."""

    @property
    def known(self) -> str:
        """The act as this person knows it."""
        return self.told.words if self.told and self.told.alone else self.story


class Memory(NamedTuple):
    """One earlier reaction of an agent."""

    story: str
    violator: int
    tie: Tie
    action: str
    reason: str


def quoted(words: str) -> str:
    return json.dumps(words, ensure_ascii=False)


def _prompt(scene: Scene, others: str, reply: str, past: str = "", teller: str = "Someone") -> str:
    """Without a form of `reply` the question is open, and lists no actions."""
    opening = OPTIONS if reply else "Someone, the actor, has done something."
    alone = scene.told is not None and scene.told.alone
    news = "" if alone or scene.own_prompt else f"What happened: {scene.story}\n"
    if scene.own_prompt:
        opening = scene.own_prompt + f"\n\n{OPTIONS}" * bool(
            reply and OPTIONS not in scene.own_prompt
        )
    if scene.told:
        tie = f", {TIE_WORDS[scene.told.teller_tie]}," if scene.told.teller_tie else ""
        news += f"{teller}{tie} tells you: {quoted(scene.told.words)}\n"
    saw = scene.mood is None and scene.told is None
    source = "You saw it yourself." if saw else "You did not see it, only heard."
    form = f"with one JSON object and nothing else: {reply}" if reply else "in a sentence or two."
    return (
        f"{opening}\n\nReply {form}\n\n{past}{news}"
        f"The actor is {TIE_WORDS[scene.tie]}. {source}{'' if alone else f' {others}'}\n"
        f"What {scene.framing} you do?"
    )


def shared_question(scene: Scene, sample: int, settings: LlmSettings) -> Question:
    """The question for everybody in this scene."""
    others = "Nobody has reacted yet." if scene.mood is None else str(scene.mood)
    reply, schema = '{"action": the name of the action}', ACTION_SCHEMA
    read = partial(action_answer, spread=settings.elicit in ("stated", "logprobs"))
    if settings.coder:
        reply, schema, read = "", None, open_answer
    elif settings.elicit == "stated":
        reply, schema = f'{{"action": SHARES}}\n{shares_form(ACTIONS)}', _STATED_SCHEMA
    prompt = _prompt(scene, others, reply)
    if settings.elicit == "stated":
        prompt += " Answer for 100 people in your place."
    return Question(prompt, schema, read, scene.persona, str(sample), settings.elicit == "logprobs")


def own_draw(situation: Situation) -> str:
    """What keeps one agent's answer apart from another's."""
    return f"person {situation.person}, incident {situation.incident}"


def exact_question(
    scene: Scene, situation: Situation, memories: Sequence[Memory], settings: LlmSettings
) -> Question:
    """The question for one agent alone, with the true counts and what it remembers."""
    earlier = situation.earlier_actions
    counts = ", ".join(f"{action} {earlier[action]}" for action in ACTIONS if earlier.get(action))
    others = (
        f"What others have done, and how many: {counts}." if counts else "Nobody has reacted yet."
    )
    recalled = "".join(
        f"- {memory.story} That was "
        f"{'this same actor' if memory.violator == situation.violator else TIE_WORDS[memory.tie]}. "
        f"You chose {memory.action}: {memory.reason}\n"
        for memory in memories
    )
    reply = '{"reason": why, in one short sentence, "action": the name of the action}'
    schema, read = _EXACT_SCHEMA, reasoned_answer
    if settings.coder:
        reply, schema, read = "", None, open_answer
    past = f"You remember, oldest first:\n{recalled}\n" if recalled else ""
    teller = "somebody" if situation.teller is None else f"person {situation.teller}"
    prompt = _prompt(scene, others, reply, past, f"At time step {situation.step}, {teller}")
    return Question(prompt, schema, read, scene.persona, own_draw(situation))


class Telling(NamedTuple):
    """All that a retelling depends on."""

    known: str
    """The act as the gossiper knows it."""
    persona: str
    witness_tie: Tie | None
    """None for a hearer. Their ties would triple the versions at each hop, and so the calls."""
    draw: str = "1"


def telling_question(telling: Telling, settings: LlmSettings) -> Question:
    """It asks for neither accuracy nor colour, as either would decide the drift."""
    source = f"Somebody told you: {quoted(telling.known)}"
    if telling.witness_tie:
        source = (
            f"You saw this: {telling.known}\nWhoever did it is {TIE_WORDS[telling.witness_tie]}."
        )
    form, schema = 'with one JSON object and nothing else: {"message": your words}', _MESSAGE_SCHEMA
    if settings.coder:
        form, schema = "with those words alone.", None
    prompt = (
        f"{source}\nNow you tell somebody else, who has not heard of it, what happened. What do "
        f"you say, in your own words and one or two sentences?\nReply {form}"
    )
    return Question(prompt, schema, message_answer, telling.persona, telling.draw)


def wrongness_question(account: str, sample: int) -> Question:
    """The same for the original and for each retelling, which the judge cannot tell apart."""
    prompt = (
        "Judge from this account alone how wrong the act in it is, from 1 (not at all) to 5 "
        '(extremely).\nReply with one JSON object and nothing else: {"wrongness": 1 to 5}\n\n'
        f"Account: {quoted(account)}"
    )
    return Question(prompt, _WRONGNESS_SCHEMA, wrongness_answer, draw=str(sample))
