"""The ways in which a question goes unanswered, and what a provider's error means.

None of them is ever an action.
"""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import StrEnum

from ...scenarios.errors import InputError
from .settings import LlmSettings


class Cause(StrEnum):
    """Why there is no answer, in words that follow a count."""

    REFUSED = "refused"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    UNREADABLE = "unreadable"
    INCOMPLETE = "with too few log probabilities"
    UNCLEAR = "unclear to the coder"
    UNCODED = "not coded, as the coder failed"
    RAISED = "ended in the function's error"
    TOO_LONG = "too long for the model's context"
    REJECTED = "rejected by the server"
    RATE_LIMITED = "rate-limited"
    OVERLOADED = "met by an overloaded server"
    TIMED_OUT = "timed out"
    SERVER_ERROR = "server or connection error"
    OVER_CAP = "over the cap"
    NOT_STORED = "not stored"
    GIVEN_UP = "not asked after repeated failures"


BUSY = (Cause.RATE_LIMITED, Cause.OVERLOADED)
MAYBE_BILLED = (Cause.TIMED_OUT, Cause.SERVER_ERROR)
OUTAGES = (*BUSY, *MAYBE_BILLED)
BAD_REPLIES = (Cause.EMPTY, Cause.TRUNCATED, Cause.UNREADABLE, Cause.RAISED)

_MORE_TOKENS = "Raise llm.max_tokens, or lower llm.reasoning_effort."
REMEDIES = {
    Cause.REFUSED: "Try other scenarios or another model.",
    Cause.EMPTY: _MORE_TOKENS,
    Cause.TRUNCATED: _MORE_TOKENS,
    Cause.UNREADABLE: "Use a server that enforces JSON schemas or a stronger model, or name "
    "a model that codes free text as llm.coder.",
    Cause.INCOMPLETE: "Have the server list 20 tokens, or unset llm.elicit.",
    Cause.UNCLEAR: "Read the replies in codes.csv, and give your own codes as llm.codes.",
    Cause.UNCODED: "Run again: stored replies are not paid for twice.",
    Cause.RAISED: "The function takes the prompt as text and returns its reply as text.",
    Cause.TOO_LONG: "Give the server a longer context (llama.cpp: -c; vLLM: --max-model-len; "
    "Ollama: name the model ollama_chat/NAME), or lower llm.max_tokens.",
    Cause.OVERLOADED: "Run again later.",
    Cause.REJECTED: "If the server takes no JSON schema, set llm.send_schema to false.",
    Cause.RATE_LIMITED: "Lower llm.concurrency, or run again later.",
    Cause.TIMED_OUT: "Raise llm.timeout, or lower llm.concurrency.",
    Cause.SERVER_ERROR: "Check that the server is running and that its address is right.",
    Cause.OVER_CAP: "Raise the cap, or lower llm.max_tokens so that less is set aside for a call.",
    Cause.NOT_STORED: "Go online, or use the store, address and settings of the first run. A "
    "function needs its llm.version, and a survey of release 0.1 needs llm.wording = plain.",
    Cause.GIVEN_UP: "Run again: stored answers are not paid for twice.",
}


@dataclass(frozen=True)
class Failure:
    """A question without an answer."""

    cause: Cause
    detail: str = ""
    retry_after: float = 0.0
    """Seconds for which the server asked to be left alone."""

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.cause}{detail}. {REMEDIES[self.cause]}"


def without_keys(text: str) -> str:
    """Servers quote the key they were sent, so nothing they say is kept or shown before this."""
    for name, value in os.environ.items():
        if name.endswith(("_KEY", "_TOKEN", "_SECRET", "_PASSWORD")) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "[key]")
    return text


def one_line(text: str, limit: int = 200) -> str:
    """A server's or a model's words, short and without control characters."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


_LITELLM_PREFIXES = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout)\s*[:-]\s*)+")
_NO_CREDIT = (
    r"insufficient[_ ](quota|credits|balance)|credit balance|credits are depleted"
    r"|reached your specified [\w ]*usage limits|spend(ing)? (cap|limit)"
)
_REFUSED_LOGPROBS = r"logprobs.{0,60}(support|speculative)|(support|speculative).{0,60}logprobs"
_MODERATED = r"content[_ ](policy|filter)|moderation|flagged"
_TOO_LONG = (
    r"ContextWindowExceeded|context[_ ](length|size|window)|prompt is too long"
    r"|exceeds the maximum number of tokens"
)
# Gemini's RetryInfo, and the sentences of OpenAI, Azure and Groq.
_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:try again in|retry in|retry after) )"
    r"(?:(?P<h>\d+)h)?(?:(?P<m>\d+)m(?!s))?(?P<s>\d+(?:\.\d+)?) ?(?P<unit>ms|s)",
    re.IGNORECASE,
)


TOO_LARGE = "Request too large"  # for the rate limit, in the words of OpenAI and Groq
_WITHOUT_LOGPROBS = "Unset llm.elicit to ask for shares of people, or set llm.samples instead."


def no_logprobs(model: str, said: str = "") -> InputError:
    route = ""
    if model.startswith("ollama"):
        route = (
            " Ollama 0.12.11 and later gives them under another route: name the model "
            f"openai/{model.partition('/')[2]}, with --api-base http://localhost:11434/v1."
        )
    elif re.search("speculative|draft", said, re.IGNORECASE):
        route = " Its server refuses them under speculative decoding, which you can switch off."
    said = f" ({said})" if said else ""
    return InputError(f"{model} gives no log probabilities{said}.{route} {_WITHOUT_LOGPROBS}")


def reasons_first(model: str) -> InputError:
    return InputError(
        f"{model} reasons before it answers, so its log probabilities only show what it had "
        f"already decided. {_WITHOUT_LOGPROBS} Some models take llm.reasoning_effort = none."
    )


def answer_in_reasoning(model: str) -> InputError:
    return InputError(
        f"The server of {model} applies the JSON schema to the model's reasoning and leaves the "
        "answer empty, as LM Studio can. Set llm.send_schema to false."
    )


def diagnose(error: Exception, model: str, settings: LlmSettings) -> Failure | InputError:
    """A failure, or an error if no later call could do better."""
    status = getattr(error, "status_code", None) or 500
    said = one_line(_LITELLM_PREFIXES.sub("", without_keys(str(error))))
    # The provider's error code is in the body, and not always in the message.
    # Older releases of LiteLLM leave it with the error that they replace.
    bodies = [getattr(own, "body", "") for own in (error, error.__context__)]
    everything = f"{type(error).__name__} {error} {bodies}"

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, everything, re.IGNORECASE))

    wait, stored = _asked_wait(error, everything), "the answers so far are stored."
    if status == 402 or says(_NO_CREDIT):
        return InputError(
            f"The account for {model} has no quota left ({said}). Add credit or raise its limit, "
            f"and run again: {stored}"
        )
    if status == 429 and says(r"quotaId\W+\w*PerDay"):
        return InputError(f"Today's quota for {model} is spent. Run again tomorrow: {stored}")
    if says("ContentPolicyViolation") or (status in (400, 403) and says(_MODERATED)):
        return Failure(Cause.REFUSED, said, wait)
    if status in (401, 403):
        # Not quoted: providers answer a wrong key by showing parts of it.
        return InputError(
            f"The server refused the key for {model} (HTTP {status}). Check the "
            "provider's environment variable, and that the key may use this model."
        )
    if status in (404, 405) or says("unexpected endpoint"):
        address, remedy = settings.api_base or "/v1", "Check its name and address."
        if model.startswith(("openai/", "hosted_vllm/", "lm_studio/")) and "/v1" not in address:
            remedy = f"Such a server's address mostly ends in /v1: try {address}/v1."
        return InputError(f"{model} was not found ({said}). {remedy}")
    if says(TOO_LARGE):
        return InputError(
            f"One request is larger than your rate limit for {model} allows, so waiting cannot "
            f"help ({said}). Lower llm.max_tokens, or have the limit raised."
        )
    if status == 429:
        return Failure(Cause.RATE_LIMITED, said, wait)
    if status in (503, 529) or (status >= 500 and says("overloaded")):
        return Failure(Cause.OVERLOADED, said, wait)
    if says(r"\ATimeout"):
        return Failure(Cause.TIMED_OUT, f"{settings.timeout:g} s")
    if settings.elicit == "logprobs" and says("logprobs" if status < 500 else _REFUSED_LOGPROBS):
        return no_logprobs(model, said)
    if says("UnsupportedParams"):
        return InputError(
            f"{model} does not take a parameter ({said.split('. ')[0]}). Unset "
            "llm.temperature or llm.reasoning_effort, or set llm.send_schema to false."
        )
    if says(r"max_tokens.{0,40}budget_tokens"):
        return InputError(
            f"At llm.reasoning_effort = {settings.reasoning_effort}, {model} may think for all "
            f"{settings.max_tokens:,} tokens of a reply. Raise llm.max_tokens to "
            f"{max(2 * settings.max_tokens, 8192)}: no stored answer is bought again."
        )
    if says(r"Invalid response object[\s\S]*input_type=list"):
        return InputError(
            f"The server of {model} answers in content blocks, as Mistral's does. Name the model "
            "mistral/NAME, with the same address."
        )
    if says(_TOO_LONG):
        return Failure(Cause.TOO_LONG, said, wait)
    if 400 <= status < 500:
        return Failure(Cause.REJECTED, said, wait)
    return Failure(Cause.SERVER_ERROR, said, wait)


def _asked_wait(error: Exception, body: str) -> float:
    """A header gives milliseconds, seconds or a date. Without one, the body may say."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    waits = [
        3600 * int(found["h"] or 0)
        + 60 * int(found["m"] or 0)
        + float(found["s"]) / (1000 if found["unit"] == "ms" else 1)
        for found in _WAIT.finditer(body)
    ]
    return max(waits, default=0.0)
