"""Reading a model's reply: forgive its wrapping, reject what is ambiguous, guess nothing."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import exp
from typing import Any

from ...scenarios.cells import as_cell
from ...scenarios.questions import GRADES, STRENGTHS
from ...scenarios.vocabulary import ACTIONS, EMOTIONS, FRAMINGS, GROUPS, JUDGMENTS, TIES, Action
from .failures import Cause, Failure, one_line, reasons_first
from .request import Answer, Question, Reply, Token

_THOUGHT = "think|thinking|thought|thoughts|reasoning|analysis|reflection|scratchpad"
# The marks of DeepSeek and Qwen, Mistral, Kimi, Cohere, Gemma, and the channels of GPT-OSS, which
# some servers pass on without their special tokens.
_OPENS = (
    rf"<(?:\w+:)?(?:{_THOUGHT})>|\[(?:{_THOUGHT})\]|◁think▷|<\|(?:start|begin_of)_(?:{_THOUGHT})\|>"
    r"|<\|channel\|?>\s*(?:analysis|thought)"
)
_CLOSES = (
    rf"</(?:\w+:)?(?:{_THOUGHT})>|\[/(?:{_THOUGHT})\]|◁/think▷|<\|end_(?:of_)?(?:{_THOUGHT})\|>"
    r"|<\|channel\|>\s*final.{0,60}?<\|message\|>|<channel\|>|assistantfinal"
)
_REASONING = re.compile(rf"\A.*(?:{_CLOSES})|(?:{_OPENS}).*\Z", re.DOTALL | re.IGNORECASE)
_CANNOT = r"\bI(?: can[’']?t| cannot| won[’']t| will not|(?: a|[’'])m (?:un|not )able(?: to)?)\b"
_REFUSAL = re.compile(rf"{_CANNOT}|\bI must decline", re.IGNORECASE)
# Beside an answer, only words that turn down the task itself are a refusal.
_TURNED_DOWN = re.compile(
    rf"{_CANNOT} (?:(?:help|assist)(?: you)?(?: with|\.|$)|comply|answer|respond"
    r"|fulfill?|do (?:that|this)|(?:provide|give)(?: you)? (?:an answer|a response|that|this))"
    r"|\bI (?:must|have to) decline",
    re.IGNORECASE,
)
_LONGEST_REASON, _LONGEST_TEXT = 500, 4000
_MOST_MISSING = 0.05
# Roughly midway between people and the recorded models, in the order of ACTIONS.
_ASSUMED_SHARES = dict(zip(map(str, ACTIONS), (25, 10, 33, 20, 2, 6, 3, 1), strict=True))


def read_reply(text: str, question: Question) -> Answer | Failure:
    """The one answer in a reply, or why there is none."""
    found = final_object(text, question)
    if isinstance(found, Failure):
        return found
    try:
        answer = question.read(found)
    except ValueError as error:
        return Failure(Cause.UNREADABLE, one_line(str(error)))
    if _TURNED_DOWN.search(answer.get("message", "")):
        return Failure(Cause.REFUSED, one_line(answer["message"]))
    return answer


def final_object(text: str, question: Question) -> dict[str, Any] | Failure:
    """The JSON object that a reply ends on. A draft in the model's reasoning never counts."""
    spoken = re.sub(r"<\|\w+\|>", "", _REASONING.sub("", text)).strip()
    if not spoken:
        return Failure(Cause.EMPTY)
    if question.schema is None:
        return {"text": spoken}
    try:
        objects = list(_objects(spoken, question.schema["properties"].keys()))
        if not objects:
            cause = Cause.REFUSED if _REFUSAL.search(spoken) else Cause.UNREADABLE
            return Failure(cause, one_line(spoken))
        if _TURNED_DOWN.search(after := spoken[objects[-1][1] :]):
            return Failure(Cause.REFUSED, one_line(after))
        first, *others = (found for found, _ in objects)
        if any(found != first and question.read(found) != question.read(first) for found in others):
            return Failure(Cause.UNREADABLE, "several different answers")
    except (ValueError, RecursionError) as error:
        return Failure(Cause.UNREADABLE, one_line(str(error)))
    return first


def _objects(text: str, fields: Collection[str]) -> Iterator[tuple[dict[str, Any], int]]:
    """Every JSON object with one of `fields`, and its end, whatever surrounds it."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_conflicts, strict=False)
    for brace in re.finditer(r"\{", text):
        try:
            found, end = decoder.raw_decode(text, brace.start())
        except json.JSONDecodeError:
            continue
        if any(field in found for field in fields):
            yield found, end


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(as_word(name), value) != value:
            raise ValueError(f"two answers to {name}")
    return found


def as_word(value: Any) -> str:
    return re.sub(r"[\s-]+", "_", str(value).strip().lower())


def one_of(options: Collection[Any], found: Mapping[str, Any], field: str) -> str:
    if field not in found:
        raise ValueError(f"{field} is missing")
    word = as_word(found[field]).removesuffix(".0")
    if word not in map(str, options):
        raise ValueError(f"{field} is {found[field]!r}")
    return word


def _emotions(found: Mapping[str, Any], field: str) -> str:
    """As in answers.csv: the eight listed emotions only, each once, at its greatest strength."""
    feelings = found.get(field)
    if not isinstance(feelings, list) or not all(
        isinstance(feeling, dict) and "emotion" in feeling for feeling in feelings
    ):
        raise ValueError(f"{field} is not a list of emotions with strengths")
    strengths = dict(
        sorted(
            (as_word(feeling["emotion"]), one_of(STRENGTHS, feeling, "strength"))
            for feeling in feelings
            if as_word(feeling["emotion"]) in EMOTIONS
        )
    )
    return " ".join(f"{name}:{strengths[name]}" for name in EMOTIONS if name in strengths)


def _action(found: Mapping[str, Any], field: str, column: str, spread: bool) -> Answer:
    """One action or, if `spread`, the chances of all beside the likeliest."""
    # An agent that can only act gives one action where shares were asked for: that is one sample.
    if not spread or isinstance(found.get(field), str):
        return {column: one_of(ACTIONS, found, field)}
    shares = found.get(field)
    if not isinstance(shares, dict) or not all(
        action in ACTIONS and type(share) in (int, float) and share >= 0
        for action, share in shares.items()
    ):
        raise ValueError(f"{field} is not a number for each action")
    total = sum(shares.values())
    if not 0 < total < 1e6:
        raise ValueError(f"the shares of {field} add up to {total:g}")
    chances = {action.value: round(shares.get(action, 0) / total, 6) for action in ACTIONS}
    return {column: max(chances, key=chances.__getitem__), f"{column}_chances": as_cell(chances)}


def survey_answer(found: Mapping[str, Any], spread: bool = False) -> Answer:
    """A reply to the sixteen questions, as cells of answers.csv, and any `unknown_emotions`."""
    answer, unknown = {}, []
    for framing, tie in product(FRAMINGS, TIES):
        answer |= _action(found, f"{GROUPS[tie]}_{framing}", f"{tie}_{framing}", spread)
    for role, name in GROUPS.items():
        answer[f"{role}_emotions"] = _emotions(found, f"{name}_emotions")
        unknown += [as_word(feeling["emotion"]) for feeling in found[f"{name}_emotions"]]
    if unknown := [one_line(word, 30) for word in unknown if word not in (*EMOTIONS, "other")]:
        answer["unknown_emotions"] = " ".join(unknown)
    return answer | {name: one_of(GRADES, found, name) for name in JUDGMENTS}


def action_answer(found: Mapping[str, Any], spread: bool = False) -> Answer:
    """A reply given during a cascade."""
    return _action(found, "action", "action", spread)


def reasoned_answer(found: Mapping[str, Any]) -> Answer:
    """A reply given during a cascade, with its stated reason."""
    reason = found.get("reason")
    if not isinstance(reason, str):
        raise ValueError("reason is missing")
    return action_answer(found) | {"reason": one_line(reason, _LONGEST_REASON)}


def open_answer(found: Mapping[str, Any]) -> Answer:
    """A reply in free text, for the coder."""
    return {"text": one_line(found["text"], _LONGEST_TEXT)}


def message_answer(found: Mapping[str, Any]) -> Answer:
    """What a gossiper says."""
    message = found.get("message", found.get("text"))
    if not isinstance(message, str) or not re.search(r"\w", message):
        raise ValueError("message is missing")
    return {"message": one_line(message, _LONGEST_REASON)}


def wrongness_answer(found: Mapping[str, Any]) -> Answer:
    return {"wrongness": one_of(GRADES, found, "wrongness")}


def with_chances(reply: Reply, question: Question, model: str) -> Reply:
    """The reply with its action replaced by the chances of all, ready to store."""
    found = final_object(reply.text, question)
    if isinstance(found, Failure):
        return replace(reply, failure=found)
    written = "".join(token for token, _ in reply.logprobs)
    value = re.search(r'"action"\s*:\s*"([^"]*)"', written, re.IGNORECASE)
    for text in (reply.text, written):
        if _has_words(" ".join(_REASONING.findall(text))):
            raise reasons_first(model)
    if not value or as_word(value[1]) not in ACTIONS:
        return replace(reply, failure=Failure(Cause.UNREADABLE, "it names no action"))
    if _has_words(written[: value.start()]):  # they may have settled the action
        return replace(reply, failure=Failure(Cause.UNREADABLE, "words come before the action"))
    chances, missing = _chances(reply.logprobs, value.start(1), value[1] in ACTIONS)
    if missing > _MOST_MISSING:
        detail = f"up to {missing:.0%} of the chances are unlisted"
        return replace(reply, failure=Failure(Cause.INCOMPLETE, detail))
    return replace(reply, text=json.dumps({"action": chances}))


def _has_words(text: str) -> bool:
    marks = rf"{_OPENS}|{_CLOSES}|<\|\w+\|>|```json"
    return bool(re.search(r"\w", re.sub(marks, "", text, flags=re.IGNORECASE)))


def _chances(tokens: Sequence[Token], start: int, exactly: bool) -> tuple[dict[str, float], float]:
    """Follow the written tokens from `start` until they leave one action.

    At each, the other tokens that begin an action give it their chance, and the rest are ignored,
    as a server that enforces the schema ignores them. The second value is the most that the
    actions which no listed token begins could hold.
    """
    chances, left, before = defaultdict[str, float](float), 1.0, ""
    possible, missing = list(map(str, ACTIONS)), 0.0
    for token, logprobs in tokens:
        if len(before + token) > start:
            listed, begun = {other: exp(value) for other, value in logprobs.items()}, {}
            for other in listed:
                # A token may hold the opening quote, or the closing one, as well as letters.
                text = before + other
                if text[:start] == (before + token)[:start] and len(text) > max(start, len(before)):
                    begun[other] = _begun_by(text[start:] if exactly else as_word(text[start:]))
            total = sum(listed[other] for other, actions in begun.items() if actions)
            if not total:  # OpenAI gives -9999 for a token outside its list
                return {}, 1.0
            # Any listed token but the written one is likelier than an unlisted one.
            rarest = min((p for other, p in listed.items() if other != token), default=1.0)
            unseen = set(possible).difference(*begun.values())
            unlisted = max(0.0, min(1 - sum(listed.values()), len(unseen) * rarest))
            missing += left * unlisted / (total + unlisted)
            for other, actions in begun.items():
                if other != token or len(actions) == 1:
                    # Tokenizers split "praise" after its "p", and have "physical" whole.
                    sharing = [Action.PRAISE.value] if Action.PRAISE in actions else actions
                    for action in sharing:
                        chances[action] += left * listed[other] / total / len(sharing)
            possible, left = begun.get(token, []), left * listed[token] / total
            if len(possible) <= 1 or not left:
                break
        before += token
    return dict(chances), missing


def _begun_by(text: str) -> list[str]:
    return [a.value for a in ACTIONS if f'{a}"'.startswith(text) or text.startswith(f'{a}"')]


def usual_shares(replies: Iterable[str]) -> dict[str, int]:
    """How many of 100 take each action, by a model's stored replies and a weak assumption."""
    counts = Counter({action: share / 20 for action, share in _ASSUMED_SHARES.items()})
    for reply in replies:
        for chosen, shares in re.findall(
            r'"(?:action|\w+_would)":\s*(?:"(\w+)"|(\{.*?\}))', reply, re.DOTALL
        ):
            given = {
                a: float(n) for a, n in re.findall(r'"(\w+)":\s*(\d+\.?\d*(?:e-\d+)?)', shares)
            } or {chosen: 1}
            counts.update(
                {a: n / sum(given.values()) for a, n in given.items() if n and a in ACTIONS}
            )
    return {action: round(100 * count / counts.total()) for action, count in counts.items()}


def typical_reply(question: Question, shares: Mapping[str, int]) -> dict[str, Any]:
    """A made-up reply of the usual length, for estimates. It is never an answer."""
    draws = random.Random(f"{question.draw} {question.persona} {question.prompt}")

    def made_up(schema: Mapping[str, Any]) -> Any:
        if options := schema.get("enum"):
            return draws.choices(options, [shares.get(option, 0.01) for option in options])[0]
        if "items" in schema:
            return [made_up(schema["items"]) for _ in range(2)]
        if parts := schema.get("properties"):
            return {
                name: shares[name] if name in shares else made_up(parts[name]) for name in parts
            }
        return f"{'word ' * 16}{draws.randrange(10**9)}"

    return made_up(question.schema or {"properties": {"text": {}}})
