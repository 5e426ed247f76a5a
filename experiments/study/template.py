"""A commented study file, written from the settings' own descriptions."""

from collections.abc import Iterator
from dataclasses import dataclass
from inspect import get_annotations
from textwrap import fill
from typing import Any

import tomli_w
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...scenarios.settings import description
from .keys import Study

# The order in which a user needs them. Keys that are not named here follow.
FIRST = ("format_version", "setting", "minds", "incidents", "seed", "framing", "share", "placement")
FIRST += ("margin", "baseline", "ratings", "scenarios")
FIRST_GROUPS = ("network", "witnesses", "gossip", "society", "policy", "weights")
OPENING = """\
# A normcascade study. Run it with `normcascade compare FILE`, or with run, policies or sweep.
# Every key is shown with its default, which is the village's where settings differ. Remove the "#"
# before a key to change it. Paths are relative to this file.
"""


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
