"""Reading observed data: a row for each cascade, or for each time that somebody gossiped."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.tables import numbers, read_table, row_error

LEAST_ROWS, LEAST_SENDERS, MOST_HOPS = 30, 10, 50
SIZES = ("reach", "depth", "sanctions")
TIES = ("strong", "weak")
TELLING = tuple(f"{count}_{tie}" for count in ("told", "contacts") for tie in TIES)
HOP = re.compile(r"hop[ _]?(\d{1,2})[ _]?(plus|\+)?")
LAYOUTS = (
    "Give a row for each cascade, with any of reach, depth, sanctions and hop0, hop1, ..., or a "
    f"row for each piece of gossip, with {', '.join(TELLING)}."
)


@dataclass(frozen=True, eq=False)
class Cascades:
    """`counts` has any of SIZES, then "hop 0", "hop 1", ..., where the witnesses are hop 0."""

    counts: pd.DataFrame
    hops: tuple[int, ...]
    last_is_open: bool
    """Whether the last hop's count includes all later ones."""
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Tellings:
    """`counts` has the columns of TELLING."""

    counts: pd.DataFrame
    senders: np.ndarray
    notes: tuple[str, ...]


def read_observed(source: Path | pd.DataFrame) -> Cascades | Tellings:
    if isinstance(source, pd.DataFrame):
        table = source.astype(str).fillna("").rename(columns=lambda name: str(name).lower())
        table = table.reset_index(drop=True)
        table.attrs = {"path": "The observed table"}
    else:
        hops = [f"hop{hop}" for hop in range(6)]
        table = read_table(source, [*SIZES, "size", *hops, *TELLING, "told_none", "sender", "mind"])
    if len(table) < LEAST_ROWS:
        raise _too_few(table, len(table), "rows")
    return _tellings(table) if table.columns.isin(TELLING).any() else _cascades(table)


def _too_few(table: pd.DataFrame, count: int, what: str, least: int = LEAST_ROWS) -> InputError:
    return InputError(
        f"{table.attrs['path']} has {count} {what}, too few cascades to fit to and hold some out. "
        f"Give at least {least}, and if you can some hundreds."
    )


def _whole(table: pd.DataFrame, column: str) -> np.ndarray:
    values = numbers(table, column)
    wrong = (values < 0) | (values % 1 > 0) | (values > 1e9)
    _refuse(table, wrong, f"{column} must be a count: a whole number from 0 to a billion")
    if column != "depth" and values[-1] == values[:-1].sum() >= LEAST_ROWS:
        raise row_error(
            table, table.index[-1], f"{column} is the total of the rest. Remove the row."
        )
    return values.astype(np.int64)


def _refuse(table: pd.DataFrame, wrong: np.ndarray | pd.Series, problem: str) -> None:
    if wrong.any():
        row = table.index[int(np.argmax(np.asarray(wrong)))]
        raise row_error(table, row, f"{problem}. Correct the row, or remove it.")


def _tellings(table: pd.DataFrame) -> Tellings:
    path = table.attrs["path"]
    if missing := [name for name in TELLING if name not in table]:
        raise InputError(f"{path} has no column {missing[0]!r}. {LAYOUTS}")
    counts = pd.DataFrame({name: _whole(table, name) for name in TELLING})
    for tie in TIES:
        wrong = counts[f"told_{tie}"] > counts[f"contacts_{tie}"]
        _refuse(table, wrong, f"told_{tie} is greater than contacts_{tie}, who could be told")
    tied = (counts["told_strong"] + counts["told_weak"]).to_numpy()
    untied = _whole(table, "told_none") if "told_none" in table else 0 * tied
    notes = []
    if untied.any():
        notes.append(
            f"{untied.sum():,} of {(tied + untied).sum():,} hearers have no tie to the sender. "
            "The model tells only along ties, so they are left out."
        )
    # If gossip is known only through its hearers, so is gossip along ties.
    kept = tied > 0 if (tied + untied).all() else np.ones(len(table), bool)
    if kept.sum() < LEAST_ROWS:
        raise _too_few(table, kept.sum(), "rows with a hearer who is tied to the sender")
    senders = np.arange(len(table))
    if "sender" in table:
        _refuse(table, table["sender"].eq(""), "sender is empty")
        senders = table["sender"].to_numpy()
    senders, names = pd.factorize(senders[kept])
    if len(names) < LEAST_SENDERS:
        raise _too_few(table, len(names), "senders", LEAST_SENDERS)
    return Tellings(counts[kept], senders, tuple(notes))


def _cascades(table: pd.DataFrame) -> Cascades:
    path = table.attrs["path"]
    if "mind" in table and table["mind"].nunique() > 1:
        raise InputError(f"{path} holds the cascades of several minds. Keep the rows of one.")
    names = {name: name for name in SIZES if name in table}
    if "size" in table:
        names = {"reach": "size"} | names
    counts = pd.DataFrame({name: _whole(table, column) for name, column in names.items()})
    hops, by_hop, last_is_open = _hop_counts(table)
    if not (names or hops):
        raise InputError(f"{path} has no column to fit to. {LAYOUTS}")
    notes, total = [], by_hop.sum(axis=1)
    if "reach" in counts:
        reach = f"{names['reach']}, the number of people who learned of it"
        for name in counts.columns.drop("reach"):
            _refuse(table, counts[name] > counts["reach"], f"{name} is greater than {reach}")
        _refuse(table, total > counts["reach"], f"the hops add up to more than {reach}")
    # Every cascade has witnesses, so hops from 1 that leave nobody over must begin with them.
    nobody_over = "reach" not in counts or (total == counts["reach"])[total > 0].any()
    if hops[:1] == [1] and nobody_over and by_hop[:, 0].all():
        hops = [hop - 1 for hop in hops]
        notes.append(
            "The file's hop 1 is taken as the witnesses, our hop 0, and its depths as counted "
            "alike. If that is wrong, add a column hop0."
        )
        if "depth" in counts:
            _refuse(table, counts["depth"] == 0, "depth is 0, but hop1 is not")
            counts["depth"] -= 1
    if "reach" not in counts and last_is_open and hops[0] == 0:
        counts["reach"] = total
    for hop, column in zip(hops, by_hop.T, strict=True):
        counts[f"hop {hop}"] = column
    return Cascades(counts, tuple(hops), last_is_open, tuple(notes))


def _hop_counts(table: pd.DataFrame) -> tuple[list[int], np.ndarray, bool]:
    """The hops that have a column, their counts by row, and whether the last is open."""
    matches = filter(None, map(HOP.fullmatch, table.columns))
    found = sorted((int(match[1]), bool(match[2]), match[0]) for match in matches)
    hops, opens = [hop for hop, _, _ in found], [is_open for _, is_open, _ in found]
    if (np.diff(hops) != 1).any() or any(opens[:-1]) or max(hops, default=0) > MOST_HOPS:
        raise InputError(
            f"{table.attrs['path']} has the columns {', '.join(name for *_, name in found)}. Give "
            f"each hop once, with none skipped, up to hop{MOST_HOPS}. The last may be as hop5plus."
        )
    counts = np.array([_whole(table, name) for *_, name in found], np.int64)
    return hops, counts.reshape(len(hops), len(table)).T, any(opens)
