"""A question to a model, the one place that turns it into a request, and what comes back."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...scenarios.errors import InputError
from .failures import Failure
from .settings import LlmSettings

Answer = dict[str, str]
Token = tuple[str, Mapping[str, float]]
"""A token of a reply, with the log probabilities of the likeliest tokens in its place."""
MOST_LOGPROBS = 20  # OpenAI's limit


@dataclass(frozen=True)
class Question:
    """A prompt, and how to read the reply to it."""

    prompt: str
    schema: Mapping[str, Any] | None
    """None for an open question, whose reply is read as {"text": all of it}."""
    read: Callable[[Mapping[str, Any]], Answer]
    """Checks the reply's JSON object, raising ValueError if it is no answer."""
    persona: str = ""
    draw: str = "1"
    """Tells apart askings of one prompt that must each get an answer of their own."""
    logprobs: bool = False
    """Whether the reply's action is replaced by the model's chances of all actions."""


@dataclass(frozen=True)
class Request:
    """All that decides the answer to a question, which is never a key."""

    parameters: dict[str, Any]
    question: Question

    @property
    def text(self) -> str:
        """The parameters as canonical JSON; not kept, as a large survey's would fill memory."""
        return json.dumps(self.parameters, sort_keys=True, separators=(",", ":"))

    @cached_property
    def key(self) -> str:
        """Under which the answer is stored."""
        return hashlib.sha256(f"{self.question.draw}\n{self.text}".encode()).hexdigest()

    def with_limit(self, max_tokens: int) -> "Request":
        return Request(self.parameters | {"max_tokens": max_tokens}, self.question)


@dataclass(frozen=True)
class Reply:
    """What came of one question. Where a call answers several, the first bears all its cost."""

    text: str = ""
    served_by: str = ""
    """The model's name as the server gave it, which often tells its version."""
    tokens: tuple[int, int] | None = None
    """Sent and received; None if the request may have been billed for an unknown number."""
    failure: Failure | None = None
    cost: float | None = None
    """US dollars, where known."""
    logprobs: Sequence[Token] = ()
    fatal: InputError | None = None
    """Why no later call could do better. It is raised once the call's cost is counted."""


def build_request(model: str, question: Question, settings: LlmSettings) -> Request:
    """The arguments of LiteLLM's `completion`. What the user did not set is not sent."""
    messages = [{"role": "user", "content": question.prompt}]
    if question.persona:
        messages.insert(0, {"role": "system", "content": f"Answer as {question.persona}."})
    schema = {"name": "answer", "strict": True, "schema": question.schema}
    response_format = {"type": "json_schema", "json_schema": schema}
    given = {
        "model": model,
        "api_base": settings.api_base,
        "messages": messages,
        "max_tokens": settings.max_tokens,
        "temperature": settings.temperature,
        "reasoning_effort": settings.reasoning_effort,
        "response_format": response_format if settings.send_schema and question.schema else None,
    }
    if question.logprobs:
        given |= {"logprobs": True, "top_logprobs": MOST_LOGPROBS}
    return Request({name: value for name, value in given.items() if value is not None}, question)


def batches_of_samples(requests: Sequence[Request]) -> list[list[Request]]:
    """The samples of one prompt together, which a provider may answer in one call."""
    batches: dict[str, list[Request]] = {}
    for request in requests:
        is_sample = request.question.draw.isdigit()
        digest = hashlib.sha256(request.text.encode()).hexdigest()
        batches.setdefault(digest if is_sample else request.key, []).append(request)
    return list(batches.values())
