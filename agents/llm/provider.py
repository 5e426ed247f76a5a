"""All dealings with LiteLLM: sending one request as its provider wants it, prices, token counts."""

import logging
import os
import re
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from ...scenarios.errors import InputError
from .budget import Price
from .failures import MAYBE_BILLED, Cause, Failure, diagnose, no_logprobs, one_line, without_keys
from .request import Reply, Request
from .settings import LlmSettings

# A small local model needs these to end a list. Hosts, such as Azure, reject them.
_BOUNDS = ("maxItems", "maxLength")
_SELF_HOSTED = ("openai", "ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")
_MOST_CHOICES, _MOST_GOOGLE_CHOICES = 32, 8
# How servers that cannot give several choices fail when asked to.
_MAY_BE_FOR_CHOICES = (Cause.REJECTED, Cause.SERVER_ERROR, Cause.TIMED_OUT)


@cache
def _litellm() -> Any:
    """Importing takes seconds, and by default downloads a price list and other tables."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its log quotes servers' errors, and those can quote keys.
    logging.getLogger("LiteLLM").disabled = True
    return litellm


def count_tokens(text: str) -> int:
    """By one common tokenizer, so only near another model's count."""
    return _litellm().token_counter(text=text)


class Provider:
    """One model behind LiteLLM."""

    def __init__(self, model: str, settings: LlmSettings) -> None:
        self.model = model
        self.settings = settings
        try:
            self._name, self._vendor, *_ = _litellm().get_llm_provider(model)
        except _litellm().BadRequestError:
            raise InputError(
                f"LiteLLM does not know who serves {model!r}. Put the provider first, as in "
                "anthropic/NAME or ollama_chat/NAME; for your own OpenAI-compatible server, use "
                "openai/NAME and give its address."
            ) from None
        self.price = self._price()
        self.self_hosted = bool(settings.api_base) and self._vendor in _SELF_HOSTED
        self._sends_bounds = self.self_hosted or self._vendor.startswith("ollama")
        takes = _litellm().get_supported_openai_params(self._name, self._vendor) or ()
        if settings.elicit == "logprobs" and "logprobs" not in takes:
            raise no_logprobs(model)
        most = _MOST_GOOGLE_CHOICES if self._vendor in ("gemini", "vertex_ai") else _MOST_CHOICES
        self._most_choices = most if "n" in takes else 1
        """How many samples one call may ask for. It falls if the server proves to give fewer."""
        self._gave_several = False
        self.abandoned = threading.Event()
        """Set this to stop waiting for the replies in flight."""

    reasons = False

    def most_choices(self, request: Request) -> int:
        return self._most_choices

    def _price(self) -> Price | None:
        """The user's, or else the listed one. LiteLLM lists some unknown prices as 0."""
        prices = _litellm().model_cost
        listed = prices.get(f"{self._vendor}/{self._name}") or prices.get(self._name, {})
        if not listed.get("litellm_provider", "").startswith(self._vendor):
            listed = {}

        def rate(own: float | None, *names: str) -> float | None:
            highest = max(listed.get(name) or 0 for name in names) * 1e6
            return own if own is not None else highest or None

        sent = rate(self.settings.input_price, "input_cost_per_token")
        received = rate(
            self.settings.output_price, "output_cost_per_token", "output_cost_per_reasoning_token"
        )
        return None if sent is None or received is None else Price(sent, received)

    def check_ready(self) -> None:
        """Refuse to start what cannot succeed."""
        if _litellm().drop_params:
            raise InputError(
                "LiteLLM is set to drop parameters silently, so results could misstate what was "
                "sent. Unset LITELLM_DROP_PARAMS, or set litellm.drop_params to False."
            )
        if self._vendor.startswith("vertex_ai"):
            try:
                import_module("google.auth")
            except ImportError:
                raise InputError(
                    f"{self.model} needs Google's package. Run: pip install google-cloud-aiplatform"
                ) from None
        if self.settings.api_base is None and (missing := self._missing_keys()):
            raise InputError(f"{self.model} needs a key. Set {' or '.join(missing)}.")

    def _missing_keys(self) -> list[str]:
        missing = _litellm().validate_environment(self.model)["missing_keys"]
        return [name for name in missing if name.endswith("_API_KEY")]

    def send(self, request: Request, choices: int = 1) -> list[Reply]:
        """Make one call, with no retry. Raises InputError if no later call could do better.

        There are fewer replies than `choices` if the server gave fewer, and none if it rejected
        something that later calls will leave out.
        """
        bounded = self._sends_bounds
        try:
            response = self._complete(self._arguments(request, choices))
        except Exception as error:  # LiteLLM lets many kinds through, with no common base.
            outcome = diagnose(error, self.model, self.settings)
            names_bounds = re.search("|".join(_BOUNDS), str(error))
        else:
            replies = self._replies(response, request)[:choices]
            self._gave_several |= len(replies) > 1
            if response.choices and len(replies) < choices:
                self._most_choices = len(replies)
            return replies
        # Raised out here, so that the server's own words are not chained to it.
        if isinstance(outcome, InputError):
            raise outcome
        cause = outcome.cause
        if bounded and names_bounds:
            self._sends_bounds = False
            return []
        if choices > 1 and not self._gave_several and cause in _MAY_BE_FOR_CHOICES:
            self._most_choices = 1
            if cause == Cause.REJECTED:
                return []
        unbilled = Reply(tokens=(0, 0), cost=0.0, failure=outcome)
        first = Reply(failure=outcome) if cause in MAYBE_BILLED else unbilled
        return [first] + [unbilled] * (choices - 1)

    def _arguments(self, request: Request, choices: int) -> dict[str, Any]:
        """With what only adapts a request to its server, and so is no part of the store's key."""
        arguments = request.parameters | {"timeout": self.settings.timeout, "max_retries": 0}
        if choices > 1:
            arguments["n"] = choices
        if "response_format" in arguments and not self._sends_bounds:
            arguments["response_format"] = _without_bounds(arguments["response_format"])
        if self._vendor.startswith("ollama"):
            # Ollama cuts what does not fit, and reloads the model whenever this changes.
            needed = max(len(request.text) // 2, 2048) + self.settings.max_tokens
            arguments["num_ctx"] = 1 << (needed - 1).bit_length()
        # The OpenAI client insists on a key even for a server that wants none.
        if self.self_hosted and self._vendor == "openai" and not os.environ.get("OPENAI_API_KEY"):
            arguments["api_key"] = "none"
        return arguments

    def _complete(self, arguments: dict[str, Any]) -> Any:
        """LiteLLM's own timeout starts afresh with each byte, so a trickle would never end."""
        response: Future[Any] = Future()

        def call() -> None:
            try:
                response.set_result(_litellm().completion(**arguments))
            except Exception as error:
                response.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        deadline = time.monotonic() + self.settings.timeout
        while not wait([response], 0.1).done:
            if self.abandoned.is_set() or time.monotonic() > deadline:
                raise TimeoutError
        return response.result()

    def _replies(self, response: Any, request: Request) -> list[Reply]:
        usage = getattr(response, "usage", None)
        # LiteLLM fills in zeros when a server reports no usage.
        metered = usage and usage.prompt_tokens
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage and metered else None
        by_openrouter = "openrouter" in f"{self._vendor} {self.settings.api_base}"
        cost = getattr(usage, "cost", None) if by_openrouter else None
        served_by = one_line(without_keys(response.model or ""))
        replies = [_reply(choice, served_by) for choice in response.choices]
        replies = replies or [Reply(failure=Failure(Cause.EMPTY))]
        if tokens and _was_cut(request, tokens[0]):
            cut = Failure(Cause.TOO_LONG, f"the server read only {tokens[0]:,} tokens")
            replies = [replace(reply, failure=cut) for reply in replies]
        return [replace(replies[0], tokens=tokens, cost=cost), *replies[1:]]


def _without_bounds(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _without_bounds(value) for key, value in schema.items() if key not in _BOUNDS}


def _was_cut(request: Request, read: int) -> bool:
    """A cut prompt is counted as about a power of two, and far too few tokens for its length."""
    length = sum(len(message["content"]) for message in request.parameters["messages"])
    return 256 <= read < length / 6 and any((read + off).bit_count() == 1 for off in range(-4, 5))


def _reply(choice: Any, served_by: str) -> Reply:
    text = without_keys(choice.message.content or "").encode(errors="replace").decode()
    # LiteLLM's releases differ in where they put it.
    extras = choice.message.get("provider_specific_fields") or {}
    refusal = choice.message.get("refusal") or extras.get("refusal")
    failure = None
    if refusal or choice.finish_reason == "content_filter":
        failure = Failure(Cause.REFUSED, one_line(without_keys(str(refusal or text))))
    elif choice.finish_reason == "length":
        failure = Failure(Cause.TRUNCATED if text.strip() else Cause.EMPTY)
    logprobs = [
        (token.token, {other.token: other.logprob for other in (*token.top_logprobs, token)})
        for token in getattr(getattr(choice, "logprobs", None), "content", None) or ()
        if token.top_logprobs
    ]
    return Reply(text, served_by, (0, 0), failure, 0.0, logprobs)
