"""The base of every layer's settings, and the one parser of their dotted keys."""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

# By the type of a fault, or by its first word: what the key needs, in the user's words.
NEEDS = {
    "greater_than": "a number above {gt}",
    "greater_than_equal": "a number of at least {ge}",
    "less_than": "a number below {lt}",
    "less_than_equal": "a number of at most {le}",
    "too_short": "at least {min_length} in its list",
    "too_long": "at most {max_length} in its list",
    **dict.fromkeys(("literal", "enum"), "one of {expected}"),
    **dict.fromkeys(("float", "finite"), "a number, written with a decimal point"),
    **dict.fromkeys(("tuple", "list"), "a list, such as [a, b]"),
    "int": "a whole number",
    "bool": "true or false",
    "string": "text in quotes",
    "path": "the name of a file",
    "dict": "a table of keys and values",
}

Probability = Annotated[float, Field(ge=0, le=1)]


def split_names(names: object) -> object:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return names


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
"""A list of names, which may also be given as "a,b"."""


def _choices(kind: Any) -> list[str]:
    """The words that a type allows, if it is or holds a Literal or an enumeration."""
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return list(kind)
    return [kind] if isinstance(kind, str) else [w for arg in get_args(kind) for w in _choices(arg)]


@cache
def _field_choices(model: type[BaseModel], key: str) -> list[str]:
    return _choices(model.model_fields[key].annotation)


class Settings(BaseModel):
    """Frozen, validated values. A field's docstring documents its study key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __iter__(self) -> Any:
        # Mesa's batch_run sweeps over whatever it can iterate, and would take the keys for values.
        if sys._getframe(1).f_globals.get("__name__") == "mesa.batchrunner":
            raise TypeError("Settings are one value.")
        return super().__iter__()

    @field_validator("*", mode="before")
    @classmethod
    def _choices_in_any_case(cls, given: Any, info: ValidationInfo) -> Any:
        choices = _field_choices(cls, info.field_name)

        def chosen(word: Any) -> Any:
            return word.lower() if isinstance(word, str) and word.lower() in choices else word

        return [*map(chosen, given)] if choices and isinstance(given, list) else chosen(given)


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {
        (owner.name, ast.unparse(field.target)): " ".join(str(text.value.value).split())
        for owner in tree.body
        if isinstance(owner, ast.ClassDef)
        for field, text in pairwise(owner.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
        if isinstance(text.value, ast.Constant)
    }


def description(model: type[BaseModel], key: str) -> str:
    """A field's docstring. Pydantic would read them all at every start, in a quarter second."""
    owners = (owner for owner in model.__mro__ if issubclass(owner, Settings))
    found = (_docstrings(owner.__module__).get((owner.__name__, key)) for owner in owners)
    return next(filter(None, found), "")


def flattened(values: Mapping[str, Any] | BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested keys as dotted ones. Of settings, those that were given."""
    given = values.model_dump(exclude_unset=True) if isinstance(values, BaseModel) else values
    for key, value in given.items():
        if isinstance(value, Mapping | BaseModel):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Nested `values` with nested `changes` laid over them."""
    both = dict(values)
    for key, change in changes.items():
        are_tables = isinstance(change, Mapping) and isinstance(both.get(key), Mapping)
        both[key] = merged(both[key], change) if are_tables else change
    return both


def section(model: type[BaseModel] | None, key: str) -> type[BaseModel] | None:
    """The settings class behind a key that holds one or several. A table of plain tables, such as
    `llm.models`, holds the keys of its own class."""
    field = model.model_fields.get(key) if model else None
    inner: Any = get_args(field.annotation) if field else ()
    if field and get_origin(field.annotation) is dict and get_origin(inner[1]) is dict:
        return model
    kinds = (field.annotation, *inner) if field else ()
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def nested(keys: Mapping[str, Any], model: type[BaseModel] | None) -> dict[str, Any]:
    """Dotted keys as tables. The fields of `model` may be in any case, and other names keep theirs.

    A field that is a table of plain values, such as `sweep.vary`, keeps its keys dotted.
    """
    values: dict[str, Any] = {}
    fields = model.model_fields if model else {}
    for key, value in keys.items():
        head, _, rest = str(key).strip().partition(".")
        head = head.lower() if head.lower() in fields else head
        if isinstance(value, BaseModel) and (rest or head not in fields or section(model, head)):
            value = value.model_dump(exclude_unset=True)
        value = {rest: value} if rest else value
        if isinstance(value, Mapping):
            inner = section(model, head)
            if head not in fields or get_origin(fields[head].annotation) is not dict:
                value = nested(value, inner) if inner or rest else value
            else:
                value = _by_name(value, inner) if inner else dict(flattened(value))
        values = merged(values, {head: value})
    return values


def _by_name(keys: Mapping[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """Keys written as NAME.KEY. A name such as gpt-5.2 runs up to the first of `model`'s fields."""
    values: dict[str, Any] = {}
    for key, value in keys.items():
        parts = key.split(".")
        known = (at for at, part in enumerate(parts) if at and part.lower() in model.model_fields)
        at = next(known, len(parts) - (not isinstance(value, Mapping | BaseModel)) or 1)
        value = value.model_dump(exclude_unset=True) if isinstance(value, BaseModel) else value
        value = {".".join(parts[at:]): value} if parts[at:] else value
        value = nested(value, model) if isinstance(value, Mapping) else value
        values = merged(values, {".".join(parts[:at]): value})
    return values


def refusal(fault: Any, prefix: str = "", known: Iterable[str] = ()) -> str:
    """One of pydantic's faults in the user's words. `known` keys may be suggested."""
    # Where a key takes several types, pydantic adds the name of each to it.
    parts = [str(part) for part in fault["loc"] if part not in ("bool", "float", "int", "str")]
    key = ".".join(part for part in (prefix, *parts) if part and "[" not in part)
    kind = fault["type"]
    if kind == "extra_forbidden":
        key = next(flattened({key: fault["input"]}), (key,))[0]
        nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.5)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else "`normcascade init` lists all."
        return f"Unknown key {key!r}. {advice}"
    if key == "format_version":
        return f"This study has format_version {fault['input']!r}. Upgrade normcascade to read it."
    if kind == "value_error":
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{message}." if key in message else f"{key}: {message}."
    if kind == "model_type":
        graph = " From Python it may also be a NetworkX graph." * (key == "network")
        return f"{key} is a group of keys. Set one of them, as in {key}.KEY.{graph}"
    if kind == "missing":
        return f"{key} is missing. Give it a value."
    limits = fault.get("ctx", {}).items()
    shown = {name: f"{own:,.10g}" if isinstance(own, int | float) else own for name, own in limits}
    need = NEEDS.get(kind) or NEEDS.get(kind.partition("_")[0], "another kind of value")
    return f"{key} cannot be {fault['input']!r:.60}: it needs {need.format_map(shown)}."
