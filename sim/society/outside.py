"""A user's own mechanisms and policies: finding them, checking them, and knowing their code."""

import dis
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from pydantic import ValidationError

from ...agents.names import instance_from_file, mind_file
from ...scenarios.errors import InputError, unknown_name
from ..compiling import OPTIONS, adopted
from .submodel import (
    COMPILED_HOOKS,
    FACTOR_HOOKS,
    Mechanism,
    Policy,
    Submodel,
    is_outside,
    overrides,
)

PLAIN_HOOKS = ("initialise", "ask", "notes", "replacements", "change", "react", "after_step")
LIBRARIES = {"normcascade", "numba", "numpy", "scipy", *sys.stdlib_module_names}
WHAT_COMPILES = (
    "Such a hook may use numbers, the society's state, the fields of `self` that are numbers, "
    "normcascade.sim.hooks and your own plain functions. It cannot make lists or arrays."
)

Kind = TypeVar("Kind", bound=Submodel[Any])


def python_file(name: object) -> Path | None:
    """The file, if this is a name of the form FILE.py:CLASS."""
    file = mind_file(name) if isinstance(name, str) else None
    return file if file and file.suffix == ".py" else None


def made(given: Any, base: type[Kind]) -> Kind:
    """A checked instance, from an instance, a class or FILE.py:CLASS."""
    try:
        if file := python_file(given):
            text = file.read_bytes() if file.is_file() else b""
            given = _from_file(file.resolve(), text, given.rpartition(":")[2], base)
        own = given() if isinstance(given, type) and issubclass(given, base) else given
    except ValidationError as error:
        field = ".".join([error.title, *map(str, error.errors()[0]["loc"])])
        raise InputError(f"{field} has no default. Write one after its type.") from None
    if not isinstance(own, base):
        raise InputError(f"{given!r} is no subclass of normcascade.sim.{base.__name__}.")
    if is_outside(type(own)):
        _check(type(own))
    return own


@lru_cache(maxsize=64)
def _from_file(file: Path, text: bytes, name: str, base: type[Kind]) -> Kind:
    """A study is read again at each point of a sweep, but its file is run once for each `text`."""
    return instance_from_file(file, name, base, "sim")


def members(kind: type[Submodel[Any]]) -> dict[str, Any]:
    """What the class has beyond its base of ours."""
    owners = [owner for owner in kind.__mro__ if owner not in (*Policy.__mro__, Mechanism)]
    return {name: member for owner in reversed(owners) for name, member in vars(owner).items()}


def compiled_hooks(kind: type[Submodel[Any]]) -> dict[str, Callable[..., Any]]:
    return {hook: getattr(kind, hook) for hook in COMPILED_HOOKS if overrides(kind, hook)}


def is_compiled(kind: type[Submodel[Any]]) -> bool:
    """Whether it needs a step that is compiled for it."""
    return bool(compiled_hooks(kind) or any(map(is_outside, kind.declared())))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def mentions(*functions: Any) -> list[str]:
    """The names of the attributes and globals that these functions or properties use."""
    plain = [getattr(own, "fget", None) or getattr(own, "__func__", own) for own in functions]
    codes = [inspect.unwrap(own).__code__ for own in plain if inspect.isfunction(own)]
    return sorted({name for code in codes for inner in _codes(code) for name in inner.co_names})


@cache
def _check(kind: type[Submodel[Any]]) -> None:
    """No method may be left unused without a word."""
    base = Policy if issubclass(kind, Policy) else Mechanism
    hooks = [hook for hook in (*COMPILED_HOOKS, *PLAIN_HOOKS) if hasattr(base, hook)]
    own, decorated = members(kind), vars(kind)["__pydantic_decorators__"]
    used = {*mentions(*own.values()), *decorated.field_validators, *decorated.model_validators}
    for name, member in own.items():
        if name in hooks:
            wanted = [*inspect.signature(getattr(base, name)).parameters]
            if not inspect.isfunction(member) or member.__code__.co_argcount != len(wanted):
                raise InputError(
                    f"The hook {kind.__name__}.{name} must be a method that takes "
                    f"({', '.join(wanted)})."
                )
        elif inspect.isroutine(member) and not (
            name[0] == "_" or name in used or name in dir(base)
        ):
            remedy = "If it is a helper, begin its name with _."
            raise unknown_name(f"hook in {kind.__name__}:", name, hooks, remedy)
    if not own.keys() & hooks:
        raise InputError(f"{kind.__name__} does nothing. Write one of: {', '.join(hooks)}.")


def prepared(function: Any, seen: set[Any] | None = None) -> Iterator[str]:
    """Let compiled code call a user's function, and list all that its machine code depends on.

    That is its bytecode, with the constants and functions that it reaches in any file.
    """
    seen = seen or {function}
    adopted(function, True)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    names = mentions(function)
    for code in _codes(function.__code__):
        constants = [own for own in code.co_consts if not isinstance(own, CodeType)]
        yield repr((code.co_code, code.co_names, constants))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += [*cells, *(function.__defaults__ or ())]
    modules = set()
    for value in values:  # which grows, by the attributes that may be read of each module
        value = getattr(value, "py_func", value)
        home = value.__name__ if isinstance(value, ModuleType) else _home(value)
        if home.partition(".")[0] in ("random", "_random") or home.startswith("numpy.random"):
            raise InputError(
                f"{function.__qualname__} uses {home}, so that no seed could repeat a run. Draw "
                "with hooks.uniform(incident.key, PURPOSE, person)."
            )
        if isinstance(value, ModuleType):
            if value not in modules:
                modules.add(value)
                values += [vars(value)[name] for name in names if name in vars(value)]
        elif inspect.isfunction(value) and home.partition(".")[0] not in LIBRARIES:
            yield value.__qualname__
            if value not in seen:
                seen.add(value)
                yield from prepared(value, seen)
        else:
            yield _described(value)


def _home(value: Any) -> str:
    owner = getattr(value, "__self__", None)
    return str(getattr(value if owner is None else type(owner), "__module__", ""))


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, tuple):
        return repr([getattr(value, "_fields", ()), *map(_described, value)])
    if callable(value) and hasattr(value, "__name__"):
        return repr((_home(value), value.__name__, getattr(value, "__members__", None)))
    return repr(value)


def try_hook(kind: type[Submodel[Any]], hook: str, arguments: tuple[Any, ...]) -> None:
    """Compile one hook alone, for arguments like these. That finds a fault in a second."""
    function, name = getattr(kind, hook), f"{kind.__name__}.{hook}"
    steps = [*dis.get_instructions(function)]
    for stored in {step.argval for step in steps if step.opname == "STORE_ATTR"}:
        if stored in arguments[0].dtype.names and not _is_state(arguments, stored):
            raise InputError(
                f"The hook {name} sets `{stored}`, but a key cannot change. Declare state for it."
            )
    alone: Any = numba.njit(**OPTIONS)(function)
    try:
        alone.compile(tuple(map(numba.typeof, arguments)))
    except (NumbaError, UnsupportedBytecodeError, RuntimeError, KeyError) as error:
        raise InputError(f"The hook {name} cannot be compiled: {_cause(error)}") from error
    returned = alone.nopython_signatures[0].return_type
    if hook in FACTOR_HOOKS and not isinstance(returned, numba.types.Number | numba.types.Boolean):
        raise InputError(f"The hook {name} must always return a number. 1 changes nothing.")
    if hook not in FACTOR_HOOKS and returned != numba.types.none:
        raise InputError(f"The hook {name} returns a value, which nothing reads. Remove it.")


def _is_state(arguments: tuple[Any, ...], name: str) -> bool:
    arrays = [own for own in arguments[1] if isinstance(own, np.ndarray | np.void)]
    return any(name in (own.dtype.names or ()) for own in arrays)


def _cause(error: Exception) -> str:
    """The gist of Numba's message, and the line that it points to."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    lines = [line for line in text.splitlines() if line.strip() and "nopython mode" not in line]
    missing = re.search(r"(?:Field |Unknown attribute |global name |^)'(\w+)'", text)
    gist = f"`{missing[1]}` is not known there" if missing else (lines or [repr(error)])[0][:120]
    place = re.search(r'File "(.+?)", line (\d+)', text)
    where = f" (line {place[2]} of {Path(place[1]).name})" if place else ""
    return f"{gist.rstrip('.: ')}{where}. {WHAT_COMPILES}"
