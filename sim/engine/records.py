"""Typed records: a class that pyright checks, and an array type that compiled code reads."""

import sys
from collections.abc import Iterator
from functools import cache
from inspect import get_annotations
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    Protocol,
    Self,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from ...scenarios.errors import InputError

NUMBERS = (bool, int, float)
Byte = Annotated[int, np.int8]
Count = Annotated[int, np.int32]
Place = Annotated[int, np.uint32]
Hash = Annotated[int, np.uint64]


class Column(NamedTuple):
    kind: np.dtype[Any]
    default: float
    shown: bool
    owner: tuple[str, str]
    """The file and the class that declared it."""


class Record:
    """A subclass lists fields as a dataclass does. They start at 0 unless they have a default."""

    shown: ClassVar[tuple[str, ...]]
    """Those of the class's own fields that result tables have. By default all of them."""
    columns: ClassVar[dict[str, Column]] = {}

    def __init_subclass__(cls) -> None:
        hints, own = get_annotations(cls, eval_str=True), {}
        owner = getattr(sys.modules.get(cls.__module__), "__file__", ""), cls.__qualname__
        for name, hint in hints.items():
            if (get_args(hint)[0] if get_origin(hint) is Annotated else hint) not in NUMBERS:
                raise InputError(f"The state {owner[1]}.{name} must be a bool, an int or a float.")
            shown = name in vars(cls).get("shown", hints)
            kind = np.dtype((get_args(hint) or [hint])[-1])
            own[name] = Column(kind, getattr(cls, name, 0), shown, owner)
        cls.columns = united(*(getattr(base, "columns", {}) for base in cls.__bases__), own)


def united(*tables: dict[str, Column]) -> dict[str, Column]:
    whole: dict[str, Column] = {}
    for name, column in (item for table in tables for item in table.items()):
        if whole.setdefault(name, column).owner != column.owner:
            raise InputError(f"The state {column.owner[1]}.{name} exists already. Rename yours.")
    return whole


R = TypeVar("R", bound=Record, covariant=True)


class Records(Protocol[R]):
    """A NumPy array of records."""

    @overload
    def __getitem__(self, key: int) -> R: ...
    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | NDArray[Any]) -> Self: ...
    def __setitem__(self, key: Any, value: Any) -> None: ...
    def __iter__(self) -> Iterator[R]: ...
    def __len__(self) -> int: ...
    def __array__(self) -> NDArray[np.void]: ...


@cache
def record_type(kind: type[Record]) -> np.dtype[np.void]:
    fields = [(name, column.kind) for name, column in kind.columns.items()]
    fields.sort(key=lambda field: -field[1].itemsize)  # which leaves no padding between them
    return np.dtype((np.record, np.dtype(fields, align=True)))


def room_for(kind: type[R], count: int) -> Records[R]:
    """Records without their defaults, which take no memory until they are written."""
    records: Any = np.zeros(count, record_type(kind))
    return records


def blank(kind: type[R], count: int) -> Records[R]:
    records = room_for(kind, count)
    for name, column in kind.columns.items():
        if column.default:
            records[name] = column.default
    return records


def shown_fields(kind: type[Record]) -> list[str]:
    return [name for name, column in kind.columns.items() if column.shown]


def _opaque(records: Records[R]) -> NDArray[np.void]:
    """NumPy copies these many times faster than records."""
    return np.asarray(records).view(f"V{np.asarray(records).itemsize}")


def joined(*pieces: Records[R]) -> Records[R]:
    """A copy of the pieces, end to end."""
    whole: Any = np.concatenate([*map(_opaque, pieces)]).view(np.asarray(pieces[0]).dtype)
    return whole


def taken(records: Records[R], rows: NDArray[np.integer]) -> Records[R]:
    chosen: Any = _opaque(records)[rows].view(np.asarray(records).dtype)
    return chosen
