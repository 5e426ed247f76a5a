"""Studies and results that earlier releases stored, in today's keys."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from ...scenarios.settings import flattened, merged, nested
from ...sim.networks.settings import NetworkSettings
from .keys import Study
from .setting import SETTINGS, setting_parameters

FORMER_RULES = {
    key: reduce(getattr, key.split("."), Study.model_construct())
    for key in setting_parameters("village")
}
"""The keys that undo the village. Until 0.2, a study without a setting had these values."""
FORMER_ALL = ("memory", "second_order", "authority", "learning")
FORMER_POLICIES = ("forwarding_limit", "cooling_off", "reporting_channel", "mediation")
FORMER_POLICIES += ("bystander_training", "stranger_shield", "amnesty", "ai_moderator")


def upgraded_file(values: dict[str, Any]) -> dict[str, Any]:
    """A study file's nested keys, less those that no longer exist."""
    if isinstance(values.get("sweep"), dict):
        values["sweep"].pop("structure", None)
    if str(values.get("setting", "")).lower() == "none":
        return merged(nested(FORMER_RULES, Study), values | {"setting": "village"})
    return values


def upgraded(
    keys: Mapping[str, Any],
    command: str,
    result_format: int,
    varied: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The keys that repeat a stored result under the rules that it was made with.

    `varied` has the values of each key that a sweep varied, as its manifest gives them.
    """
    if result_format > 2 or "format_version" not in keys:
        return dict(keys)
    values, given = nested(keys, Study), dict(flattened(keys))
    former: dict[str, Any] = {}
    sweep, network = values.get("sweep", {}), values.get("network", {})
    if "kind" not in network:  # a setting chose the family, and no default may choose another
        for name in ("bridges", "community_size", "exponent", "clustering"):
            if network.get(name) == NetworkSettings.model_fields[name].default:
                del network[name]
    if sweep.get("robustness") and varied and "setting" not in varied:
        # Every range was drawn evenly then, as a range in `vary` still is.
        ranges = {key: text.replace(" to ", "..") for key, text in varied.items()}
        design = sweep["design"] or "latin_hypercube"
        sweep |= {"robustness": False, "design": design, "vary": ranges | sweep["vary"]}
    several = "setting" in (varied or ()) or (command == "audit" and "setting" not in values)
    if several or values.get("setting") == "online" or values.get("choice", {}).get("settings"):
        former["fixed_audience"] = True
    if not several and values.get("setting") not in SETTINGS:
        former["setting"] = "none"
        if not values.get("policies"):
            former["policies"] = [*FORMER_POLICIES, *values.get("policy", {}).get("own", {})]
    if "all" in (named := given.get("society.mechanisms", ())):
        former["society.mechanisms"] = [*FORMER_ALL, *(name for name in named if name != "all")]
    return upgraded_file(merged(values, nested(former, Study)))
