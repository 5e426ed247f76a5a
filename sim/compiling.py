"""Compilation with a disk cache that cannot go stale, and the calling of hooks."""

import hashlib
import inspect
import os
import pickle
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils, config
from numba.core.caching import IndexDataCacheFile
from numba.core.serialize import dumps
from numba.core.typing.templates import signature
from numba.extending import intrinsic, register_jitable

from ..scenarios.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

SIM = Path(__file__).parent
# Without reference counting (_nrt) passing arrays is free, but compiled code cannot allocate.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _fingerprint(folder: Path) -> str:
    """Numba notices edits to a function's own file only. This covers all that it can call."""
    files = {SIM.parent / "scenarios" / "vocabulary.py", *SIM.rglob("*.py"), *folder.glob("*.py")}
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]


class _CheckedFile(IndexDataCacheFile):
    """zlib's checksum keeps damaged machine code from running."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, zlib.compress(dumps((key, data)), 1))

    def load(self, key: Any) -> Any:
        try:
            packed = super().load(key)
            own_key, data = pickle.loads(zlib.decompress(packed)) if packed else (None, None)
        except Exception:  # damaged bytes can make pickle raise anything
            self.flush()
            return None
        return data if own_key == key else None


def compiled(function: Function) -> Function:
    """For Python to call. It compiles on first use, frees the GIL, and may not allocate arrays."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernel")
    folder = root / _fingerprint(Path(inspect.getfile(function)).parent)
    dispatcher: Any = numba.njit(nogil=True, **OPTIONS)(function)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return dispatcher  # a read-only home costs a compilation each run, and nothing else
    settings = cast(Any, config)
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    dispatcher.enable_caching()
    settings.CACHE_DIR = usual
    stored = dispatcher._cache
    stored._cache_file.__class__ = _CheckedFile
    # Numba would first load all that it needs to compile, which stored code does not use.
    stored.load_overload = stored._load_overload
    return dispatcher


def inlined(function: Function) -> Function:
    """For compiled code to call, and to absorb. To Python it stays a plain function."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def spliced(function: Function) -> Function:
    """Like `inlined`, for a large function with one caller, which is spared a compilation."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def in_turn(calls: Sequence[tuple[str, Callable[..., Any], bool]]) -> Callable[..., float]:
    """A function `call(parameters, *arguments)` for compiled code. For each (name, function,
    always) it does this, and it returns the product of what the functions return:

        own = getattr(parameters, name)
        if always or own.on:
            function(own, *arguments)
    """

    def typed(typing: Any, *kinds: Any) -> Any:
        resolved = []
        for name, function, _ in calls:
            callee, own = typing.resolve_value_type(function), kinds[0].typeof(name)
            resolved.append((callee, callee.get_call_type(typing, (own, *kinds[1:]), {})))

        def emit(context: Any, code: Any, _: Any, packed: Any) -> Any:
            def field(kind: Any, record: Any, name: str) -> Any:
                return context.get_getattr(kind, name)(context, code, kind, record, name)

            parameters, *arguments = cgutils.unpack_tuple(code, packed[0])
            product = cgutils.alloca_once_value(code, context.get_constant(types.float64, 1))
            for (name, _, always), (callee, shape) in zip(calls, resolved, strict=True):
                own = field(kinds[0], parameters, name)
                with code.if_then(cgutils.true_bit if always else field(shape.args[0], own, "on")):
                    value = context.get_function(callee, shape)(code, [own, *arguments])
                    if shape.return_type != types.none:
                        factor = context.cast(code, value, shape.return_type, types.float64)
                        code.store(code.fmul(code.load(product), factor), product)
            return code.load(product)

        return signature(types.float64, types.StarArgTuple.from_types(kinds)), emit

    call: Any = intrinsic(typed)
    return call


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
