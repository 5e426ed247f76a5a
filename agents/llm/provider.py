"""All dealings with LiteLLM: sending one request as its provider wants it, prices, token counts."""

import logging
import os
import re
import secrets
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from ...scenarios.errors import InputError
from ...scenarios.questions import SHARE
from .budget import Price
from .failures import (
    MAYBE_BILLED,
    TOO_LARGE,
    Cause,
    Failure,
    answer_in_reasoning,
    diagnose,
    no_logprobs,
    one_line,
    reasons_first,
    without_keys,
)
from .request import MOST_LOGPROBS, Reply, Request
from .settings import LlmSettings

# A small local model needs these to end a list, a text or a number. Azure, for one, rejects them.
# The last is quoted, as errors about a prompt's length have the bare word.
_BOUNDS = ("maxItems", "maxLength", "minimum", "'maximum'")
_SELF_HOSTED = ("openai", "ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")
_MOST_CHOICES, _MOST_GOOGLE_CHOICES = 32, 8
# How servers that cannot give several choices fail when asked to.
_MAY_BE_FOR_CHOICES = (Cause.REJECTED, Cause.SERVER_ERROR, Cause.TIMED_OUT)
# llama.cpp lists as many tokens as it is asked for, and a small model's actions fall past the 20th.
_OWN_SERVER_LOGPROBS = 100
# The ways in which OpenAI, Azure, Google and vLLM name a parameter's highest value.
_HIGHEST = r"(?:<=|less than or equal to|at most|between \d+ and|max(?:imum)?[ a-z:]*?) ?(\d+)"
# LiteLLM reports these ends of a reply as "stop", and keeps the server's own word beside it.
_UNFINISHED = re.compile(r"error|abort|cancel|malformed|unspecified|insufficient", re.IGNORECASE)
_EMPTY_THOUGHT = 4  # tokens, as a model with its reasoning switched off writes
_NO_CHOICES = Failure(Cause.EMPTY, "no choices")
_REASONS_ON_REQUEST = re.compile(r"claude|gpt-5\.\d|flash-lite")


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
        listed = self._listed()
        self.price = _price(listed, settings)
        self.self_hosted = bool(settings.api_base) and self._vendor in _SELF_HOSTED
        effort = settings.reasoning_effort
        by_itself = listed.get("supports_reasoning") and not _REASONS_ON_REQUEST.search(model)
        self.reasons = effort not in ("none", "disable") if effort else bool(by_itself)
        self.abandoned = threading.Event()
        """Set this to stop waiting for the replies in flight."""

        # How requests are adapted to this server. Its errors and replies change these.
        takes = _litellm().get_supported_openai_params(self._name, self._vendor) or ()
        most = _MOST_GOOGLE_CHOICES if self._vendor in ("gemini", "vertex_ai") else _MOST_CHOICES
        listed_tokens = _OWN_SERVER_LOGPROBS if self.self_hosted else MOST_LOGPROBS
        self._highest = {"n": most if "n" in takes else 1, "top_logprobs": listed_tokens}
        self._sends_bounds = self.self_hosted or self._vendor.startswith("ollama")
        self._sends_seed = "seed" in takes and (settings.samples > 1 or settings.exact)
        self._token_limit = "max_tokens"
        self._gave_several = self._varied = False
        self._alike: dict[str, str] = {}
        if settings.elicit == "logprobs" and "logprobs" not in takes:
            raise no_logprobs(model)

    def _listed(self) -> dict[str, Any]:
        models = _litellm().model_cost
        listed = models.get(f"{self._vendor}/{self._name}") or models.get(self._name, {})
        return listed if listed.get("litellm_provider", "").startswith(self._vendor) else {}

    def most_choices(self, request: Request) -> int:
        """How many samples one call may ask for."""
        return 1 if not self._varied and request.text in self._alike else self._highest["n"]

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
        if not self._passes_temperature(choices=1):
            raise InputError(
                f"LiteLLM would drop or change the temperature for {self.model}, so results would "
                "misstate it. Unset llm.temperature."
            )
        if self._highest["n"] > 1 and not self._passes_temperature(choices=2):
            self._highest["n"] = 1

    def _passes_temperature(self, choices: int) -> bool:
        """Have LiteLLM translate the user's parameters, which also refuses unsupported ones."""
        given = self.settings.model_dump(include={"temperature", "reasoning_effort"})
        given = {name: value for name, value in given.items() if value is not None}
        try:
            sent = given and _litellm().utils.get_optional_params(
                self._name, custom_llm_provider=self._vendor, n=2 if choices > 1 else None, **given
            )
        except _litellm().UnsupportedParamsError as error:
            if choices > 1:
                return False
            raise InputError(str(diagnose(error, self.model, self.settings))) from None
        return "temperature" not in given or given["temperature"] == sent.get("temperature")

    def _missing_keys(self) -> list[str]:
        missing = _litellm().validate_environment(self.model)["missing_keys"]
        return [name for name in missing if name.endswith("_API_KEY")]

    def send(self, request: Request, choices: int = 1) -> list[Reply]:
        """Make one call, with no retry. Raises InputError if no later call could do better.

        There are fewer replies than `choices` if the server gave fewer, and none if it rejected
        something that later calls will leave out.
        """
        arguments = self._arguments(request, choices)
        try:
            response = self._complete(arguments)
        except Exception as error:  # LiteLLM lets many kinds through, with no common base.
            if self._adapt(arguments, str(error)):
                return []
            outcome = diagnose(error, self.model, self.settings)
        else:
            return self._independent(self._replies(response, request)[:choices], request, choices)
        # Raised out here, so that the server's own words are not chained to it.
        if isinstance(outcome, InputError):
            raise outcome
        cause = outcome.cause
        if choices > 1 and not self._gave_several and cause in _MAY_BE_FOR_CHOICES:
            self._highest["n"] = 1
            if cause == Cause.REJECTED:
                return []
        unbilled = Reply(tokens=(0, 0), cost=0.0, failure=outcome)
        first = Reply(failure=outcome) if cause in MAYBE_BILLED else unbilled
        return [first] + [unbilled] * (choices - 1)

    def _adapt(self, sent: dict[str, Any], error: str) -> bool:
        """Take the server's word on what it does not accept. Each change is made once."""
        for name in ("n", "top_logprobs"):
            named = rf"(?<![\w\\])(?:{name}|{name.removeprefix('top_')})\b.{{0,80}}?{_HIGHEST}"
            if (found := re.search(named, error)) and 0 < int(found[1]) < sent.get(name, 0):
                self._highest[name] = int(found[1])
                return True
        if "n" in sent and TOO_LARGE in error:
            self._highest["n"] = sent["n"] // 2
        elif "top_logprobs" in error and sent.get("top_logprobs", 0) > MOST_LOGPROBS:
            self._highest["top_logprobs"] = MOST_LOGPROBS
        elif "max_tokens" in sent and re.search(r"[Uu]se \W*max_completion_tokens", error):
            self._token_limit = "max_completion_tokens"
        elif "seed" in sent and re.search(r"\bseed\b", error):
            self._sends_seed = False
        elif any(bound in error and bound in str(sent.get("response_format")) for bound in _BOUNDS):
            self._sends_bounds = False
        else:
            return False
        return True

    def _independent(self, replies: list[Reply], request: Request, choices: int) -> list[Reply]:
        """A server with a fixed seed or a cache gives copies. Until this one has shown that it
        does not, samples that are all alike count as one, and the rest are asked one by one."""
        if len(replies) < choices and replies[0].failure != _NO_CHOICES:
            self._highest["n"] = len(replies)
        first = replies[0]
        if (
            not (self._varied or first.failure)
            and self._alike.get(request.text, first.text) != first.text
        ):
            self._highest["n"] = 1  # asked singly it varies, so those were copies
        self._gave_several |= len(replies) > 1
        self._varied |= len({reply.text for reply in replies}) > 1
        if (
            len(replies) == 1
            or self._varied
            or replies[0].failure
            or self.settings.temperature == 0
        ):
            return replies
        self._alike[request.text] = replies[0].text
        return replies[:1]

    def _arguments(self, request: Request, choices: int) -> dict[str, Any]:
        """With what only adapts a request to its server, and so is no part of the store's key."""
        arguments = request.parameters | {"timeout": self.settings.timeout, "max_retries": 0}
        if choices > 1:
            arguments["n"] = choices
        if self._sends_seed:
            arguments["seed"] = secrets.randbelow(2**31)
        arguments[self._token_limit] = arguments.pop("max_tokens")
        if request.question.logprobs:
            arguments["top_logprobs"] = self._highest["top_logprobs"]
            if self._vendor == "gemini":  # LiteLLM translates it, but does not list it
                arguments["allowed_openai_params"] = ["top_logprobs"]
        if "response_format" in arguments:
            arguments["response_format"] = _schema(arguments["response_format"], self._sends_bounds)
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
        usage = response.usage.model_dump() if getattr(response, "usage", None) else {}
        tokens, served_by = _tokens(usage), one_line(without_keys(response.model or ""))
        replies = [_reply(choice, served_by) for choice in response.choices]
        replies = replies or [Reply(failure=_NO_CHOICES)]
        if tokens and _was_cut(request, tokens[0]):
            cut = Failure(Cause.TOO_LONG, f"the server read only {tokens[0]:,} tokens")
            replies = [replace(reply, failure=cut) for reply in replies]
        for choice, reply in zip(response.choices, replies, strict=False):
            thought = (choice.message.get("reasoning_content") or "").strip()
            if not (reply.failure or reply.text.strip()) and re.fullmatch(r"(?s)\{.*\}", thought):
                replies[0] = replace(replies[0], fatal=answer_in_reasoning(self.model))
            elif request.question.logprobs and (thought or _reasoned_unseen(usage, replies)):
                replies[0] = replace(replies[0], fatal=reasons_first(self.model))
        return [replace(replies[0], tokens=tokens, cost=self._cost(usage, tokens)), *replies[1:]]

    def _cost(self, usage: dict[str, Any], tokens: tuple[int, int] | None) -> float | None:
        charged = usage.get("cost")
        upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost") or 0
        is_openrouter = "openrouter" in f"{self._vendor} {self.settings.api_base}"
        if isinstance(charged, int | float) and (is_openrouter or upstream):
            # With the user's own key, OpenRouter's `cost` is only its fee.
            return charged + upstream * (usage.get("is_byok") or upstream > 2 * charged)
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        return self.price.of(*tokens, min(cached, tokens[0])) if self.price and tokens else None


def _price(listed: dict[str, Any], settings: LlmSettings) -> Price | None:
    """The user's, or else the listed one. LiteLLM lists some unknown prices as 0."""

    def rate(own: float | None, *names: str) -> float | None:
        highest = max(listed.get(name) or 0 for name in names) * 1e6
        return own if own is not None else highest or None

    sent = rate(settings.input_price, "input_cost_per_token")
    cached = rate(settings.input_price, "cache_read_input_token_cost")
    received = rate(
        settings.output_price, "output_cost_per_token", "output_cost_per_reasoning_token"
    )
    return None if sent is None or received is None else Price(sent, received, cached)


def _reasoning_tokens(usage: dict[str, Any]) -> int:
    return (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0


def _tokens(usage: dict[str, Any]) -> tuple[int, int] | None:
    """Sent and received. Some servers leave reasoning out of `completion_tokens`."""
    if not (sent := usage.get("prompt_tokens")):  # LiteLLM fills in zeros for missing usage
        return None
    shown, reasoning = usage["completion_tokens"], _reasoning_tokens(usage)
    return sent, max(shown + reasoning * (reasoning > shown), usage["total_tokens"] - sent)


def _reasoned_unseen(usage: dict[str, Any], replies: list[Reply]) -> bool:
    """No tokenizer makes more tokens than the text has bytes, but for a few marks."""
    received = (_tokens(usage) or (0, 0))[1]
    shown = sum(len(reply.text.encode()) + 32 for reply in replies)
    return _reasoning_tokens(usage) > _EMPTY_THOUGHT * len(replies) or received > shown


def _schema(schema: Any, bounded: bool) -> Any:
    """A share gets its bounds only here: with them, stored answers would have other keys."""
    if schema == SHARE and bounded:
        return SHARE | {"minimum": 0, "maximum": 100}
    if not isinstance(schema, dict):
        return schema
    return {k: _schema(part, bounded) for k, part in schema.items() if bounded or k not in _BOUNDS}


def _was_cut(request: Request, read: int) -> bool:
    """A cut prompt is counted as about a power of two, and far too few tokens for its length."""
    length = sum(len(message["content"]) for message in request.parameters["messages"])
    return 256 <= read < length / 6 and any((read + off).bit_count() == 1 for off in range(-4, 5))


def _reply(choice: Any, served_by: str) -> Reply:
    text = without_keys(choice.message.content or "").encode(errors="replace").decode()
    # LiteLLM's releases differ in where they put it.
    extras = choice.message.get("provider_specific_fields") or {}
    refusal = choice.message.get("refusal") or extras.get("refusal")
    ending = getattr(choice, "provider_specific_fields", None) or {}
    ended, failure = str(ending.get("error") or ending.get("native_finish_reason")), None
    if refusal or choice.finish_reason == "content_filter":
        failure = Failure(Cause.REFUSED, one_line(without_keys(str(refusal or text))))
    elif choice.finish_reason == "length":
        failure = Failure(Cause.TRUNCATED if text.strip() else Cause.EMPTY)
    elif ending.get("error") or _UNFINISHED.search(ended):
        failure = Failure(
            Cause.SERVER_ERROR, f"the reply broke off: {one_line(without_keys(ended))}"
        )
    logprobs = [
        (token.token, {other.token: other.logprob for other in (*token.top_logprobs, token)})
        for token in getattr(getattr(choice, "logprobs", None), "content", None) or ()
        if token.top_logprobs
    ]
    return Reply(text, served_by, (0, 0), failure, 0.0, logprobs)
