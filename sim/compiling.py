"""Compilation with a disk cache that cannot go stale, and the calling of hooks."""

import hashlib
import os
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils, config
from numba.core.typing.templates import signature
from numba.extending import intrinsic, overload, register_jitable

from ..scenarios.cache import cache_folder
from ..scenarios.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

SIM = Path(__file__).parent
# Without reference counting (_nrt) passing arrays is free, but compiled code cannot allocate.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _fingerprint() -> str:
    """Numba notices edits to a function's own file only. This covers all that it can call."""
    files = {SIM.parent / "scenarios" / "vocabulary.py", *SIM.rglob("*.py")}
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]


@cache
def _sound(folder: Path) -> bool:
    """Whether the folder can hold compiled code. A read-only home costs a compilation each run."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    for file in folder.rglob("*.nb[ic]"):
        with suppress(OSError):
            if not file.read_bytes().endswith(pickle.STOP):  # cut short, as by a full disk
                file.unlink()
    return True


def code_folder(module: str) -> Path:
    """Where the compiled code of a module is kept."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernel")
    return root / _fingerprint() / module.removeprefix("normcascade.sim.")


def compiled(function: Function) -> Function:
    """For Python to call. It compiles on first use, frees the GIL, and may not allocate arrays."""
    folder, settings = code_folder(function.__module__), cast(Any, config)
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(nogil=True, cache=_sound(folder), **OPTIONS)(function))
    finally:
        settings.CACHE_DIR = usual


def inlined(function: Function) -> Function:
    """For compiled code to call, and to absorb. To Python it stays a plain function."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


@cache
def adopted(function: Any, checked: bool) -> Any:
    """Like `inlined`, for a hook. If it is `checked`, an index that is out of bounds raises.

    Numba imports a function's module when it loads stored code, and a user's file may be no
    module. So what is compiled is a copy that is at home here.
    """
    parts = function.__code__, function.__globals__, None, function.__defaults__
    copy = FunctionType(*parts, function.__closure__)
    copy.__module__, copy.__qualname__ = __name__, function.__qualname__
    options: Any = {**OPTIONS, "forceinline": True, "boundscheck": checked}
    overload(function, jit_options=options, strict=False)(lambda *_, **__: copy)
    return function


def spliced(function: Function) -> Function:
    """Like `inlined`, for a large function with one caller, which is spared a compilation."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


class Call(NamedTuple):
    name: str
    function: Callable[..., Any]
    always: bool
    complaint: str = ""
    """If given, the error to raise unless the function returns a finite number from 0 up."""


def in_turn(calls: Sequence[Call]) -> Callable[..., float]:
    """A function `call(parameters, *arguments)` for compiled code, as flat machine code. For each
    of `calls` it does this, and it returns the product of what the functions return:

        own = getattr(parameters, name)
        if always or own.on:
            function(own, *arguments)
    """

    def typed(typing: Any, *kinds: Any) -> Any:
        resolved = []
        for call in calls:
            callee, own = typing.resolve_value_type(call.function), kinds[0].typeof(call.name)
            resolved.append((callee, callee.get_call_type(typing, (own, *kinds[1:]), {})))

        def emit(context: Any, code: Any, _: Any, packed: Any) -> Any:
            def field(kind: Any, record: Any, name: str) -> Any:
                return context.get_getattr(kind, name)(context, code, kind, record, name)

            parameters, *arguments = cgutils.unpack_tuple(code, packed[0])
            product = cgutils.alloca_once_value(code, context.get_constant(types.float64, 1))
            for call, (callee, shape) in zip(calls, resolved, strict=True):
                own = field(kinds[0], parameters, call.name)
                is_on = cgutils.true_bit if call.always else field(shape.args[0], own, "on")
                with code.if_then(is_on):
                    value = context.get_function(callee, shape)(code, [own, *arguments])
                    if shape.return_type != types.none:
                        factor = context.cast(code, value, shape.return_type, types.float64)
                        if call.complaint:
                            _raise_unless_factor(context, code, factor, call.complaint)
                        code.store(code.fmul(code.load(product), factor), product)
            return code.load(product)

        return signature(types.float64, types.StarArgTuple.from_types(kinds)), emit

    return cast(Any, intrinsic(typed))


def _raise_unless_factor(context: Any, code: Any, value: Any, complaint: str) -> None:
    negative = code.fcmp_unordered("<", value, value.type(0))
    with code.if_then(code.or_(negative, code.fcmp_ordered("==", value, value.type(inf)))):
        context.call_conv.return_user_exc(code, InputError, (complaint,))


def _type_copy(typing: Any, record: Any) -> Any:
    def emit(context: Any, code: Any, _: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(code, context.get_data_type(record))
        cgutils.raw_memcpy(code, copy, arguments[0], cgutils.intp_t(1), record.size)
        return copy

    return record(record), emit


def _type_copy_back(typing: Any, record: Any, copy: Any) -> Any:
    def emit(context: Any, code: Any, _: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(code, arguments[0], arguments[1], cgutils.intp_t(1), record.size)

    return types.void(record, copy), emit


copy_back: Any = intrinsic(_type_copy_back)
"""Numba's own assignment goes byte by byte, and a loop would then hold its sums as bytes."""
local_copy: Any = intrinsic(_type_copy)
"""A copy of a record that nothing else can write to, so that a loop may keep it in registers."""
