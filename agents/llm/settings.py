"""How live models are asked: the study keys `llm.*`."""

from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from ...scenarios.errors import unknown_name
from ...scenarios.settings import Settings, refusal

# One command has one allowance, whichever models it asks.
_COMMON_KEYS = ("max_calls", "max_cost", "models")


class LlmSettings(Settings):
    """How `llm:MODEL` and `live:MODEL` minds and surveys ask a model. Keys are never settings."""

    # A refused address may hold a key.
    model_config = ConfigDict(hide_input_in_errors=True)

    api_base: str | None = None
    """The address of your own server, such as "http://localhost:8080/v1"."""
    samples: int = Field(default=1, ge=1, le=1000)
    """How many times each question is asked."""
    elicit: Literal["choice", "stated", "logprobs"] | None = None
    """What a call gives: one action, the shares of people that the model states, or the model's
    own chances from its log probabilities. By default a survey asks for shares, and a `live:`
    agent for one action."""
    version: str | None = Field(default=None, coerce_numbers_to_str=True)
    """Your name for the present state of a function. Its stored answers are reused under it."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """The sampling temperature. None is sent unless you set one."""
    reasoning_effort: str | None = None
    """How long a reasoning model thinks, such as "low". None is sent unless you set one."""
    personas: tuple[str, ...] = ()
    """Whom the model answers as, such as "a retired teacher"."""
    wordings: int = Field(default=1, ge=1, le=4)
    """How many built-in wordings a survey asks. All but the first shuffle the options."""
    wording: Literal["plain", "paper"] = "paper"
    """A survey's first wording. `paper` paraphrases the NormReact questionnaire. `plain` is
    shorter, and by default asks for one action."""
    template: Path | None = None
    """A text file with your own prompt, for a survey or a `live:` agent."""
    exact: bool = False
    """Whether each `live:` agent gets its own call, its memory and a stated reason."""
    retell: bool = False
    """Whether `live:` gossipers write what they tell, and hearers decide on that alone."""
    retell_hops: int = Field(default=4, ge=1, le=32)
    """How often a story is retold before it is passed on word for word."""
    coder: str | None = None
    """A model that codes free-text replies into actions. With one, questions are open."""
    codes: Path | None = None
    """A table of `text` and `action` that overrules the coder."""
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Models by a name of yours, each with its `model` and the `llm` keys in which it differs."""
    max_calls: int | None = Field(default=None, ge=0)
    """The most requests that one command may send, retries included."""
    max_cost: float | None = Field(default=None, ge=0)
    """The most US dollars that one command may spend. Without either cap, a command asks before
    it takes over 5 dollars, or over 2,000 calls at an unknown price."""
    input_price: float | None = Field(default=None, ge=0)
    """US dollars per million tokens sent, in place of LiteLLM's listed price."""
    output_price: float | None = Field(default=None, ge=0)
    """US dollars per million tokens received, in place of LiteLLM's listed price."""
    max_tokens: int = Field(default=4096, ge=1)
    """The longest reply, reasoning included."""
    send_schema: bool = True
    """Whether to ask the server to enforce the reply's JSON schema. The prompt always states it."""
    concurrency: int = Field(default=4, ge=1, le=256)
    """The most requests in flight at once."""
    retries: int = Field(default=2, ge=0, le=10)
    """How often a failed request or an unusable reply is tried again."""
    timeout: float = Field(default=120, gt=0, le=3600)
    """Seconds to wait for a reply."""
    store: Path | None = None
    """The SQLite file of answers; by default answers.sqlite in your user data folder."""
    offline: bool = False
    """Whether to use stored answers only and send nothing."""

    @field_validator("api_base")
    @classmethod
    def _address_without_secrets(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give a full address, such as http://localhost:8080/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError(
                "results record this address, so it may hold no password or query; put the key "
                "in the provider's environment variable, such as OPENAI_API_KEY"
            )
        return address.rstrip("/")

    @field_validator("models")
    @classmethod
    def _files_as_paths(cls, models: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {
            name: own | {key: Path(str(own[key])) for key in ("template", "codes") if own.get(key)}
            for name, own in models.items()
        }

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.elicit in ("stated", "logprobs") and (self.exact or self.coder):
            raise ValueError(
                f"llm.elicit = {self.elicit} gives chances, while llm.exact and llm.coder need one "
                "action. Unset one of them"
            )
        own_keys = ["model", *(key for key in type(self).model_fields if key not in _COMMON_KEYS)]
        for name, keys in self.models.items():
            for key in keys.keys() - own_keys:
                remedy = "The caps are common to all models." * (key in _COMMON_KEYS)
                raise unknown_name(f"key of llm.models.{name}:", key, own_keys, remedy)
            try:
                self.of(name)
            except ValidationError as error:
                raise ValueError(refusal(error.errors()[0], f"llm.models.{name}")) from None
        return self

    @property
    def is_capped(self) -> bool:
        return self.max_calls is not None or self.max_cost is not None

    @property
    def survey_elicit(self) -> str:
        """Samples give a distribution of their own, and a coder reads one action."""
        single = self.samples > 1 or self.coder or self.wording == "plain"
        return self.elicit or ("choice" if single else "stated")

    def of(self, name: str) -> tuple[str, "LlmSettings"]:
        """The model that `name` stands for, and the settings that hold for it."""
        if name not in self.models:
            return name, self
        own = dict(self.models[name])
        model, common = own.pop("model", name), self.model_dump(exclude_unset=True)
        return str(model), LlmSettings.model_validate(common | own | {"models": {}})
