"""A study: the validated, frozen description of an experiment."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from ...agents.llm.settings import LlmSettings
from ...scenarios.errors import unknown_name
from ...scenarios.settings import Names, Probability, Settings, flattened, merged, nested
from ...scenarios.vocabulary import RECORDED_MODELS, Framing
from ...sim.networks.settings import NetworkSettings
from ...sim.settings import Gossip, Witnesses
from ...sim.society.policies import CONTROL, POLICIES
from ...sim.society.settings import SocietyKeys
from .setting import SETTINGS, SettingName, count_as_unset, supplied

MAX_INCIDENTS = 5_000_000
EVERY_SETTING = "all"
_NUMBER = r"\s*([+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?)\s*"
RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?:/{_NUMBER})?")
"""LOW..HIGH or LOW..HIGH/STEP."""


def varied_keys(vary: Any) -> Any:
    """However `sweep.vary` was written: dotted keys, each with a range or a list of values."""
    if not isinstance(vary, Mapping):
        return vary
    keys = {}
    for key, given in flattened(nested(vary, Study)):
        if isinstance(given, str):
            keys[key] = given.strip() if RANGE.fullmatch(given) else _split(given)
        elif isinstance(given, range) and given:
            keys[key] = f"{min(given[0], given[-1])}..{max(given[0], given[-1])}/{abs(given.step)}"
        else:
            keys[key] = [*map(_plain, given if isinstance(given, Iterable) else [given])]
    return keys


def _split(text: str) -> list[Any]:
    """Values as typed on the command line: 1,2 or [1, 2] or random,hubs."""
    with suppress(tomllib.TOMLDecodeError):
        values = tomllib.loads(f"values = [{text}]")["values"]
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values
    return [value.strip() for value in text.split(",") if value.strip()]


def _plain(value: Any) -> Any:
    """NumPy's numbers and paths as what a manifest can hold."""
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


class Sweep(Settings):
    """Which keys `sweep` varies, and how."""

    command: Literal["compare", "run", "policies"] = "compare"
    """What is done at each point: compare, run or policies."""
    vary: Annotated[dict[str, str | list[Any]], BeforeValidator(varied_keys)] = Field(
        default_factory=dict
    )
    """Study keys, each with a list of values, a range "LOW..HIGH", or "LOW..HIGH/STEP"."""
    design: Literal["grid", "latin_hypercube", "sobol"] | None = None
    """How values combine into points: grid, latin_hypercube or sobol. By default a grid, and for
    robustness a Latin hypercube."""
    samples: int | None = Field(default=None, ge=2)
    """A grid's values from each range without a step (11), a Latin hypercube's points (100), or
    the base samples of a Sobol design (128), each of which takes two points more than keys."""
    robustness: bool = False
    """Whether to vary every assumed parameter over its plausible range, beside those in `vary`."""
    x_axis: str | None = None
    """The varied key along which the report draws its curves. By default the first number."""


class Tipping(Settings):
    """When a society counts as having tipped. Set any of these to have a sweep report on it."""

    people: float = Field(default=0.1, gt=0, le=1)
    """A cascade takes off if gossip reaches this share of the people, beyond the witnesses."""
    incidents: float = Field(default=0.05, gt=0, le=1)
    """A society has tipped if this share of its cascades take off."""
    key: str | None = None
    """The varied key whose tipping value is sought; by default the first that is a number."""


class Choice(Settings):
    """Over what a recommended policy must hold."""

    settings: Names = ()
    """The settings, or all. By default the study's own society."""
    points: int | None = Field(default=None, ge=0, le=10_000)
    """How many points to draw from each one's ranges: 20 by default, and 0 for no choice."""

    @field_validator("settings")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(name.lower() for name in names))
        for name in names:
            if name not in (*SETTINGS, EVERY_SETTING):
                raise unknown_name("setting", name, (*SETTINGS, EVERY_SETTING))
        return SETTINGS if EVERY_SETTING in names else names


class PolicyKeys(Settings):
    replicates: int | None = Field(default=None, ge=1, le=10_000)
    """How many societies, each with its own network and luck. Each command has its own default."""
    policies: Names = ()
    """The policies that the `policies` command tries, each against none; "a+b" combines two. By
    default your own and the built-in ones."""
    with_policy: str | None = None
    """The policy that holds in the `run` command; "a+b" combines two."""
    outcomes: Names = ()
    """Outcomes of your own, each as FILE.py:CLASS."""
    choice: Choice = Choice()


class SourceKeys(Settings):
    ratings: Path | None = None
    """Your own human survey, to stand behind `human` in place of NormReact's."""
    scenarios: str | None = None
    """A scenario file, or "bundled" for our model-written set. By default the rated scenarios."""
    mapping: Path | None = None
    """A TOML file that maps the columns and words of `ratings` and `scenarios` to ours."""


class Study(PolicyKeys, SocietyKeys, SourceKeys):
    """Everything that decides a result. Each command reads the keys that bear on it."""

    format_version: Literal[1] = 1
    """The version of the study format."""
    setting: SettingName = "village"
    """A kind of society: workplace, village or online. Keys that you give win over its own."""
    fixed_audience: bool = Field(default=False, strict=True)
    """Whether `online` has 152 witnesses to every act, with the values that were fitted to that."""
    minds: Names = Field(default=RECORDED_MODELS, min_length=1)
    """The minds to compare with the baseline."""
    baseline: str | None = None
    """The mind that ratios are taken against. By default `human`; on scenarios that nobody rated,
    the first corrected mind or else the first mind."""
    margin: float = Field(default=0.1, gt=0, lt=1)
    """The smallest difference from people that matters: 0.1 is a tenth more or fewer."""
    framing: Framing = Framing.WOULD
    """Whether minds say what people would do, or what they should."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of the network and of all random draws."""
    incidents: int = Field(default=8840, ge=1, le=MAX_INCIDENTS)
    """How many incidents each mind meets in a comparison."""
    pile_on: int = Field(default=10, ge=1)
    """How many sanctions for one incident count as a pile-on."""
    share: Probability = 1
    """The part of the population that has the compared mind; the rest have the baseline."""
    placement: Literal["random", "hubs", "bridges", "cluster"] = "random"
    """Who gets the compared mind first: random, hubs, bridges or cluster."""
    network: NetworkSettings = NetworkSettings()
    witnesses: Witnesses = Witnesses()
    gossip: Gossip = Gossip()
    llm: LlmSettings = LlmSettings()
    sweep: Sweep = Sweep()
    tipping: Tipping = Tipping()

    @property
    def tried_policies(self) -> tuple[str, ...]:
        """Those that the command `policies` tries."""
        built_in = [name for name in POLICIES if name != CONTROL]
        return self.policies or tuple(dict.fromkeys([*built_in, *self.policy.own]))

    @model_validator(mode="wrap")
    @classmethod
    def _over_its_setting(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        if not isinstance(given, dict):
            return validate(given)
        given = nested(given, cls)
        name = str(given.get("setting", cls.model_fields["setting"].default)).lower()
        if name not in SETTINGS:
            remedy = ". Your own keys and network win over any of them" * (name == "none")
            raise ValueError(
                f"Unknown setting {name!r}. Choose from: {', '.join(SETTINGS)}{remedy}"
            )
        added = supplied(name, dict(flattened(given)))
        study = validate(merged(nested(added, cls), given))
        for key in added:
            count_as_unset(study, key)
        return study
