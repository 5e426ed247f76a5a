"""The bundled settings, which lie between the defaults and a user's own keys.

A setting is `data/NAME.toml`, made from observed data, and `data/NAME.society.toml`, for what only
a society over time reads. Each table in them is a `Parameter`.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import floor
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, ValidationError

from ...scenarios.settings import split_names
from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS
from ...sim.society.settings import KNOWN, MECHANISMS, SocietySettings

SettingName = Literal["workplace", "village", "online"]
Status = Literal["measured", "fitted", "borrowed", "assumed"]
SETTINGS: tuple[SettingName, ...] = get_args(SettingName)
OWN = "study"
"""What results call a society that is the user's own."""
FIXED_AUDIENCE = {"witnesses.spread": 0, "gossip.credence": 0.98, "pile_on": 170}
"""What `online` has in place of its own values, if every audience is to be of one size."""
FOLDER = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Parameter:
    """A study key, with the values that it may take and what they rest on."""

    key: str
    value: Any = None
    """The study's own. A range that a user asks to sweep has none."""
    low: Any = None
    high: Any = None
    """The ends are of type int where the key takes whole numbers, and None if it has no range."""
    status: Status = "assumed"
    source: str = ""
    words: str = ""
    """What a lay reader would call it, such as "the credence given to hearsay"."""
    levels: tuple[Any, ...] = ()
    """The values to try, where these are a list and not every number from `low` to `high`."""

    @property
    def varies(self) -> bool:
        return len(self.levels) > 1 if self.levels else self.low != self.high

    def at(self, part: float) -> Any:
        """The quantile function: half of all draws lie on each side of a `value` that is inside
        the range. Otherwise all levels, or all numbers in the range, are equally likely."""
        if self.levels:
            return self.levels[min(floor(part * len(self.levels)), len(self.levels) - 1)]
        is_whole = isinstance(self.low, int)
        if self.value is not None and self.low < self.value < self.high:
            found = float(np.interp(part, (0, 0.5, 1), (self.low, self.value, self.high)))
            return round(found) if is_whole else float(f"{found:.4g}")
        if is_whole:
            return min(self.low + floor(part * (self.high - self.low + 1)), self.high)
        # Rounding makes the third of 0..1 in tenths 0.3, which another grid can then reuse.
        return float(f"{self.low + part * (self.high - self.low):.12g}")


@cache
def setting_parameters(setting: str) -> dict[str, Parameter]:
    """All that a setting supplies, by dotted key."""
    return {
        key: Parameter(key, **fields)
        for file in sorted(FOLDER.glob(f"{setting}.*toml"), reverse=True)
        for key, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def supplied(setting: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a setting adds to the dotted keys that a user gave, less what theirs make pointless."""
    offered = {key: own.value for key, own in setting_parameters(setting).items()}
    offered |= FIXED_AUDIENCE if setting == "online" and given.get("fixed_audience") else {}
    offered["network.kind"] = _family(offered["network.kind"], given)
    values = offered | dict(given)
    kind: Any = str(values["network.kind"]).lower()
    shapes = () if values.get("network.file") else (*COMMON_KEYS, *FAMILY_KEYS.get(kind, ()))
    active = _active_mechanisms(values)

    def applies(group: str, name: str = "", *_: str) -> bool:
        if group == "network":
            return name in shapes
        return group != "society" or name not in MECHANISMS or name in active

    return {k: value for k, value in offered.items() if k not in given and applies(*k.split("."))}


def _family(usual: Any, given: Mapping[str, Any]) -> str:
    """The setting's family of network, unless the user's keys shape only another one."""
    shaped = {
        name for names in FAMILY_KEYS.values() for name in names if f"network.{name}" in given
    }
    return next((kind for kind in (usual, *FAMILY_KEYS) if shaped <= {*FAMILY_KEYS[kind]}), usual)


def _active_mechanisms(values: Mapping[str, Any]) -> tuple[str, ...]:
    """Of ours. A report asks this too, and must not run the file of a user's own."""
    named = split_names(values.get("society.mechanisms", ()))
    named = named if isinstance(named, list | tuple) else ()
    ours = [name for name in named if str(name).lower() in KNOWN]
    switches = {name: {"on": values.get(f"society.{name}.on")} for name in MECHANISMS}
    try:
        return SocietySettings.model_validate({"mechanisms": ours} | switches).active
    except ValidationError:
        return ()  # the study itself then refuses it, under the key's full name


def count_as_unset(settings: BaseModel, key: str) -> None:
    """A supplied value is like a default: it is not saved, and yields to another setting."""
    head, _, rest = key.partition(".")
    group = getattr(settings, head)
    if rest:
        count_as_unset(group, rest)
    if not (rest and group.model_fields_set):
        settings.model_fields_set.discard(head)
