"""What each study key holds and what a reader would call it, and a study file that lists all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from inspect import get_annotations
from textwrap import fill
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from ...scenarios.settings import description
from .keys import Study

WORDS = {
    "gossip.credence": "the credence given to hearsay",
    "gossip.strong": "the chance of telling a friend",
    "gossip.weak": "the chance of telling an acquaintance",
    "gossip.outsiders": "the readiness to tell people who do not know the violator",
    "gossip.max_hops": "the number of times word is passed on",
    "witnesses.strong": "the number of friends who see the act",
    "witnesses.weak": "the number of acquaintances who see the act",
    "witnesses.stranger": "the number of strangers who see the act",
    "witnesses.spread": "the spread of audience sizes",
    "network.kind": "the family of the network",
    "network.people": "the size of the population",
    "network.strong_degree": "the number of friends per person",
    "network.weak_degree": "the number of acquaintances per person",
    "network.clustering": "the share of weak ties that close a triangle",
    "network.bridges": "the share of ties that lead far away",
    "network.community_size": "the size of a community",
    "network.exponent": "the evenness of the numbers of ties",
    "society.violation_rate": "the rate of violations",
    "society.propensity_spread": "the spread of people's tendency to violate",
    "weights.violation": "the cost of a violation",
    "weights.sanction": "the harm of a sanction",
    "weights.tolerated_sanction": "the further harm of sanctioning a tolerated act",
    "weights.penalty": "the harm of a formal penalty",
    "weights.ostracism": "the harm of being ostracised",
    "weights.due": "the number of sanctions due for the gravest act",
    "weights.grave_from": "the severity from which an act is grave",
    "weights.excess": "the further harm of a sanction out of proportion",
    "weights.unanswered": "the cost of a grave act that goes unanswered",
    "policy.forwarding_limit.hops": "the forwarding limit",
    "policy.cooling_off.wait": "the length of the cooling-off period",
    "policy.cooling_off.half_life": "the half-life of anger",
    "policy.reporting_channel.uptake": "the uptake of the reporting channel",
    "policy.mediation.success": "the success rate of mediation",
    "policy.bystander_training.trained": "the share of bystanders who are trained",
    "policy.amnesty.every": "the time between amnesties",
    "policy.ai_moderator.monitoring": "the share of acts that the moderator notices unreported",
    "setting": "the kind of society",
    "share": "the share of people who follow the model",
    "placement": "the placement of the model's agents",
    "framing": "the question (would or should)",
}
# The order in which a user needs them. Keys that are not named here follow.
FIRST = ("format_version", "setting", "minds", "incidents", "seed", "framing", "share", "placement")
FIRST += ("margin", "baseline", "ratings", "scenarios")
FIRST_GROUPS = ("network", "witnesses", "gossip", "society", "policy", "weights")
OPENING = """\
# A normcascade study. Run it with `normcascade compare FILE`, or with run, policies or sweep.
# Every key is shown with its default, which is the village's where settings differ. Remove the "#"
# before a key to change it. Paths are relative to this file.
"""


def key_field(key: str, study: Study | None = None) -> FieldInfo | None:
    """Only a `study` knows the keys of its user's own mechanisms and policies."""
    group, _, name = key.rpartition(".")
    try:
        owner = key_value(study or Study.model_construct(), group)
        return type(owner).model_fields.get(name)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _kinds(field: FieldInfo) -> tuple[Any, ...]:
    options = (field.annotation, *get_args(field.annotation))
    return (*options, *(inner for option in options for inner in get_args(option)[:1]))


def field_number_type(field: FieldInfo | None) -> type | None:
    return next((kind for kind in (float, int) if field and kind in _kinds(field)), None)


def number_type(key: str, study: Study | None = None) -> type | None:
    """int or float, if the study key holds such a number."""
    return field_number_type(key_field(key, study))


def key_value(study: Study, key: str) -> Any:
    return reduce(lambda at, name: dict(at)[name], filter(None, key.split(".")), study)


def key_words(key: str) -> str:
    """A phrase that can stand in a sentence, such as "the credence given to hearsay"."""
    if key in WORDS:
        return WORDS[key]
    *groups, name = (part.replace("_", " ") for part in key.split("."))
    if groups == ["weights"]:
        return f"the weight for {name}"
    return f"the {name} of {groups[-1]}" if groups else f"the {name}"


@dataclass(frozen=True)
class Group:
    name: str
    description: str
    keys: list[tuple[str, str, str]]
    """Each key, its default as TOML (empty if it has none), and its description."""


def _toml(value: Any) -> str:
    value = to_jsonable_python(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if value is None or value == {}:
        return "" if value is None else "{}"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()


def key_groups(settings: BaseModel | None = None, name: str = "") -> Iterator[Group]:
    """Every study key, table by table, with its value in the default setting."""
    settings = settings or Study()
    model = type(settings)
    order: tuple[str, ...] = () if name else (*FIRST, *FIRST_GROUPS)
    own = [key for key in model.model_fields if key in get_annotations(model)]
    keys, tables = [], {}
    ordered: list[str] = [*order, *([] if name else own), *model.model_fields]
    for key in dict.fromkeys(ordered):
        default = getattr(settings, key)
        if isinstance(default, BaseModel):
            tables[f"{name}.{key}".lstrip(".")] = default
        else:
            keys.append((key, _toml(default), description(model, key)))
    yield Group(name, " ".join((model.__doc__ or "").split("\n\n")[0].split()), keys)
    for table, section in tables.items():
        yield from key_groups(section, table)


def study_template() -> str:
    def comment(text: str) -> str:
        return fill(text, 100, initial_indent="## ", subsequent_indent="## ")

    lines = [OPENING]
    for group in key_groups():
        if group.name:
            lines += ["", f"[{group.name}]", comment(group.description), ""]
        for key, default, words in group.keys:
            switch = "" if key == "format_version" else "# "
            lines += [comment(words), f"{switch}{key} = {default}".rstrip(), ""]
    return "\n".join(lines)
