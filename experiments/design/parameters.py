"""What a study takes on trust, and the range over which each such value is plausible."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, floor, inf

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ...scenarios.vocabulary import SANCTIONS
from ...sim.networks.settings import FAMILY_KEYS
from ...sim.society.policy_parts import heeds_strength
from ...sim.society.settings import split_policy
from ...sim.society.submodel import Policy
from ...sim.society.weights import TERMS
from ..study.key_kinds import field_number_type, key_value, key_words, number_type
from ..study.keys import Study
from ..study.setting import Parameter, setting_parameters

FACTOR = 3
# Word travels about two steps in the field, and hardly a cascade gets as far as the last of these.
OPEN_HOPS = (2, 4, 8, 16, 32)
# The keys that bear on the cost only through one weight.
BEHIND_WEIGHTS = {
    "excess": ["due"],
    "unanswered": ["grave_from"],
    "cheering": ["support", "praise"],
}


def parameters(study: Study, command: str, generated: bool = True) -> dict[str, Parameter]:
    """By dotted key, all that bears on `command` and has a range. What is off stays off.

    A setting's range holds while the study keeps the setting's value; any other value is taken as
    assumed. Pass `generated=False` for a graph from Python, whose shape is no assumption.
    """
    found = {}
    for prefix, settings, names in _groups(study, command, generated and not study.network.file):
        for name, field in type(settings).model_fields.items():
            if name in (names or [name]) and field_number_type(field):
                found[f"{prefix}.{name}"] = _around(f"{prefix}.{name}", study, field)
    for key, own in setting_parameters(study.setting).items():
        if key_value(study, key) == own.value and (key in found or _shapes(key, study, generated)):
            low, high = map(number_type(key) or float, (own.low or 0, own.high or 0))
            found[key] = replace(own, low=low, high=high, words=key_words(key))
    return {key: own for key, own in found.items() if own.low < own.high}


def _shapes(key: str, study: Study, generated: bool) -> bool:
    name = key.removeprefix("network.")
    return generated and not study.network.file and name in FAMILY_KEYS[study.network.kind]


def _groups(
    study: Study, command: str, generated: bool
) -> Iterator[tuple[str, BaseModel, list[str]]]:
    """Groups of keys, with the names of those that are assumed, or none if all are."""
    yield "gossip", study.gossip, []
    yield "witnesses", study.witnesses, []
    if generated:
        shapes = [k for k in FAMILY_KEYS[study.network.kind] if k in ("clustering", "bridges")]
        yield "network", study.network, ["people", "strong_degree", "weak_degree", *shapes]
    if command not in ("run", "policies"):
        return
    yield "society", study.society, ["violation_rate", "propensity_spread"]
    for name in study.society.active:
        yield f"society.{name}", getattr(study.society, name), []
    if command == "policies":
        behind = [
            k for name, own in BEHIND_WEIGHTS.items() if getattr(study.weights, name) for k in own
        ]
        yield "weights", study.weights, [*list(TERMS)[1:], *SANCTIONS, *behind]  # less the unit
    tried = study.tried_policies if command == "policies" else [study.with_policy or ""]
    parts = {part.rpartition(":")[2].lower() for name in tried for part in split_policy(name)}
    own = {f"own.{name}": settings for name, settings in study.policy.own.items()}
    for name, settings in (dict(study.policy) | own).items():
        if isinstance(settings, Policy) and name.removeprefix("own.").lower() in parts:
            # A policy that sets keys may throw a switch, which cannot be done in part.
            is_whole = getattr(settings, "set", None) or not heeds_strength(type(settings))
            fixed = ("start", "stop", *["strength"] * bool(is_whole))
            yield f"policy.{name}", settings, [key for key, _ in settings if key not in fixed]


def _around(key: str, study: Study, field: FieldInfo) -> Parameter:
    value, levels = key_value(study, key), ()
    most = min((limit.le for limit in field.metadata if hasattr(limit, "le")), default=inf)
    least = max((limit.ge for limit in field.metadata if hasattr(limit, "ge")), default=0)
    if key == "gossip.outsiders":
        ends, source = [0, max(value, 1)], "From telling no outsider to telling them as anybody."
    elif key == "gossip.max_hops" and value is None:
        levels = OPEN_HOPS
        ends, source = [levels[0], levels[-1]], "From two steps to, in effect, no limit."
    elif value is None:
        ends, source = [0, 0], ""
    elif key.endswith(".odds"):
        ends, source = sorted([value**0.5, value**1.5]), "Half to 1.5 times its logarithm."
    elif key.endswith(".strength"):
        ends, source = [value / 2, value], "From half carried out to wholly."
    elif key.startswith("weights.") and most > 1:
        ends, source = [value / FACTOR, value * FACTOR], "A third to three times its value."
    elif most == 1:
        # How well a policy works is the least known of all.
        factor = FACTOR**2 if key.startswith("policy.") else FACTOR
        ends = [part / (part + 1 - value) for part in (value / factor, value * factor)]
        source = f"Its odds divided and multiplied by {factor}."
    else:
        ends, source = [value * 0.5, value * 1.5], "Half to 1.5 times its value."
    if key == "network.people":
        # Room for everybody's ties at the top of their ranges, or else no fewer than there are.
        ties = 1.5 * (study.network.strong_degree + study.network.weak_degree)
        least = min(ceil(2 * ties), study.network.people)
    low, high = max(ends[0], least), min(ends[1], most)
    if field_number_type(field) is int:
        low, high = floor(low), ceil(high)
    else:
        low, high = float(f"{low:.3g}"), float(f"{high:.3g}")
    return Parameter(key, value, low, high, "assumed", source, key_words(key), levels)
