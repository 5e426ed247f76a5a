"""Observed cascades or pieces of gossip, reduced to a few means that a society must match."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import Floats
from ...scenarios.errors import InputError
from ...scenarios.tables import numbers, read_table, row_error
from ...sim.settings import Gossip

LEAST_ROWS, LEAST_SENDERS, MOST_HOPS = 30, 10, 50
QUANTILES = (0.25, 0.5, 0.75, 0.9, 0.97)
LEAST_IN_A_BIN, MOST_SHARES, MOST_HEARERS = 15, 6, 3
_OF_A_TREE = r"((max(imum)?|tree|cascade|thread)[ _.-]*)*"
SIZES = {"reach": f"{_OF_A_TREE}size", "depth": f"{_OF_A_TREE}depth", "sanctions": "sanctions"}
"""Each measure, with what else a file may call it."""
TIES = ("strong", "weak")
TELLING = tuple(f"{count}_{tie}" for count in ("told", "contacts") for tie in TIES)
HOP = re.compile(r"hop[ _]?(\d{1,2})[ _]?(plus|\+)?")
COLUMNS = (*SIZES, "size", "tree_size", "cascade_size", "max_depth", "hop0", "hop1", *TELLING)
LAYOUTS = (
    "Give a row for each cascade, with any of reach, depth, sanctions and hop0, hop1, ..., or a "
    f"row for each piece of gossip, with {', '.join(TELLING)}."
)

Rows = NDArray[np.bool_]
Counts = Mapping[str, np.ndarray]
Feature = tuple[str, str]
"""A measure and a level, such as a reach of 6 to 9. One without a level only helps the fit."""


class Expected(NamedTuple):
    means: Floats
    cascades: float
    """How many simulated cascades they rest on; infinitely many if they are exact."""


class Observed:
    unit: str
    counts: dict[str, np.ndarray]
    features: list[Feature]
    values: Floats
    """[row, feature]"""
    clusters: NDArray[np.intp]
    """Rows of one cluster, such as a sender, may resemble each other."""
    selection: dict[str, int]
    """The least value of each measure on which the data appear to have been selected."""
    used: list[str]
    notes: list[str]

    def means(self, rows: Rows) -> Floats:
        return self.values[rows].mean(axis=0)

    def covariance(self, rows: Rows) -> Floats:
        """Of the means over these rows."""
        deviations = pd.DataFrame(self.values[rows] - self.means(rows))
        sums = deviations.groupby(self.clusters[rows]).sum().to_numpy()
        return sums.T @ sums * len(sums) / (len(sums) - 1) / rows.sum() ** 2

    def whitening(self, rows: Rows, features: Rows) -> tuple[Floats, int]:
        """What turns gaps in the means into independent standard errors, and how many there are."""
        variances, axes = np.linalg.eigh(self.covariance(rows)[np.ix_(features, features)])
        # What never varied in the data is known only to within one row.
        floor = 1 / rows.sum() ** 2
        whitening = np.zeros((len(features), len(variances)))
        whitening[features] = axes / np.sqrt(np.maximum(variances, floor))
        return whitening, max(int((variances > floor).sum()), 1)

    @property
    def every_row(self) -> Rows:
        return np.ones(len(self.values), bool)


class Cascades(Observed):
    """`counts` has any of SIZES, then "hop 0", "hop 1", ..., where the witnesses are hop 0."""

    unit = "cascades"
    hops: tuple[int, ...] = ()
    is_open = False
    """Whether the last hop's count includes all later ones."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.counts, self.used, self.notes = {}, [], []
        self._read_sizes(table)
        self._read_hops(table)
        if not self.counts:
            raise InputError(f"{table.attrs['path']} has no column to fit to. {LAYOUTS}")
        unused = table.columns.drop(self.used)
        if len(like := unused[unused.str.contains("size|depth|(?<![a-z])reach")]):
            self.notes.append(f"The column {like[0]!r} was not used. To fit to it, rename it.")
        self.edges = {name: _bin_edges(self.counts[name]) for name in SIZES if name in self.counts}
        # A simulated cascade counts only if it is as large as the smallest observed. That is right
        # for data selected on size, and changes nothing for data that were not.
        self.selection = {name: edges[0] for name, edges in self.edges.items() if edges[0]}
        columns = dict(self.columns(self.counts))
        self.features, self.values = [*columns], np.column_stack([*columns.values()]).astype(float)
        self.clusters = np.arange(len(table))

    def _read_sizes(self, table: pd.DataFrame) -> None:
        path = table.attrs["path"]
        if "mind" in table and table["mind"].nunique() > 1:
            raise InputError(f"{path} holds the cascades of several minds. Keep the rows of one.")
        for name, spelling in SIZES.items():
            alike = [column for column in table.columns if re.fullmatch(spelling, column)]
            found = [name] if name in table else alike
            if found[1:]:
                raise InputError(f"{path} has {' and '.join(found)}. Rename one of them to {name}.")
            if found:
                self.counts[name] = _whole(table, found[0])
                self.used += found
        for tally in table.columns.intersection(["count", "frequency", "freq", "cascades"]):
            if self.used and not table.duplicated(self.used).any():
                raise InputError(
                    f"In {path}, {tally!r} may count the cascades of each size. If so, repeat each "
                    "row that many times. Then remove the column."
                )
        for name in ("depth", "sanctions"):
            wrong = self.counts.get(name, 0) > self.counts.get("reach", np.inf)
            _refuse(table, wrong, f"{name} is greater than reach, the people who learned of it")

    def _read_hops(self, table: pd.DataFrame) -> None:
        matches = filter(None, map(HOP.fullmatch, table.columns))
        found = sorted((int(match[1]), bool(match[2]), match[0]) for match in matches)
        if not found:
            return
        hops, opens, names = zip(*found, strict=True)
        if (np.diff(hops) != 1).any() or any(opens[:-1]) or hops[-1] > MOST_HOPS:
            raise InputError(
                f"{table.attrs['path']} has the columns {', '.join(names)}. Give each hop once, "
                f"with none skipped, up to hop{MOST_HOPS}. The last may be as hop5plus."
            )
        by_hop = np.array([_whole(table, name) for name in names])
        total = by_hop.sum(axis=0)
        reach = np.asarray(self.counts.get("reach", total))
        _refuse(table, total > reach, "the hops add up to more than reach")
        # Every cascade has witnesses, so hops from 1 that leave nobody over must begin with them.
        if hops[0] == 1 and by_hop[0].all() and (total == reach).any():
            hops = tuple(hop - 1 for hop in hops)
            self.notes.append(
                "The file's hop 1 is taken as the witnesses, our hop 0, and its depths as counted "
                "alike. If that is wrong, add a column hop0."
            )
            if "depth" in self.counts:
                _refuse(table, self.counts["depth"] == 0, "depth is 0, but hop1 is not")
                self.counts["depth"] -= 1
        if opens[-1] and hops[0] == 0:
            self.counts["reach"] = reach
        self.counts |= {f"hop {hop}": own for hop, own in zip(hops, by_hop, strict=True)}
        self.used += names
        self.hops, self.is_open = hops[:MOST_SHARES], opens[-1] and len(hops) <= MOST_SHARES

    def columns(self, counts: Counts) -> Iterator[tuple[Feature, np.ndarray]]:
        """Each feature's value in each of these cascades, be they observed or simulated."""
        for name, starts in self.edges.items():
            values = counts[name]
            yield (name, ""), np.log1p(values)
            for start, stop in pairwise(starts):
                level = f"{start:,}" if stop == start + 1 else f"{start:,} to {stop - 1:,}"
                yield (name, level), (values >= start) & (values < stop)
            yield (name, f"{starts[-1]:,} or more"), values >= starts[-1]
        # Shares, so that a cascade's shape is judged apart from its size.
        sized = "reach" in self.counts
        total = counts["reach"] if sized else sum(counts[f"hop {hop}"] for hop in self.hops)
        if self.hops and not sized:
            yield ("hops", ""), np.log1p(total)
        for hop in self.hops:
            level = f"{hop}{' or more' * (self.is_open and hop == self.hops[-1])}"
            yield ("hops", level), counts[f"hop {hop}"] / np.maximum(total, 1)


def _bin_edges(values: np.ndarray) -> list[int]:
    """Where each bin starts. They narrow toward the tail, and none is nearly empty."""
    edges = [int(values.min())]
    for edge in np.quantile(values, QUANTILES, method="lower") + 1:
        below = ((values >= edges[-1]) & (values < edge)).sum()
        if min(below, (values >= edge).sum()) >= LEAST_IN_A_BIN:
            edges.append(int(edge))
    # A single bin would show nothing, so a measure that hardly varies is cut above its commonest.
    return edges if len(edges) > 1 else [*edges, int(np.median(values)) + 1]


class Tellings(Observed):
    """Who was told. Rule 4 gives these means exactly, so nothing needs simulating."""

    unit = "pieces of gossip"

    def __init__(self, table: pd.DataFrame) -> None:
        told, contacts = self._read(table)
        least = int(told.sum(axis=1).all())
        hearers = range(least, MOST_HEARERS + 1)
        self.selection = {"hearers": least} if least else {}
        # The two counts say all that the data can say of two chances. The rest checks the rule.
        self.features = [("hearers by tie", tie) for tie in TIES]
        self.features += [("hearers", f"{n}{' or more' * (n == MOST_HEARERS)}") for n in hearers]
        counted = np.minimum(told.sum(axis=1), MOST_HEARERS)[:, None] == hearers
        values = np.hstack([told, counted]).astype(float)
        # That senders differ in their numbers of contacts is known, and so is no sampling error.
        centred = contacts - contacts.mean(axis=0)
        self.values = values - centred @ np.linalg.lstsq(centred, values - values.mean(axis=0))[0]
        self._contacts, self._rows = np.unique(contacts, axis=0, return_counts=True)

    def _read(self, table: pd.DataFrame) -> list[np.ndarray]:
        """[row, tie]: those who were told, and those who could have been."""
        if missing := [name for name in TELLING if name not in table]:
            raise InputError(f"{table.attrs['path']} has no column {missing[0]!r}. {LAYOUTS}")
        counts = self.counts = {name: _whole(table, name) for name in TELLING}
        self.used = [*table.columns.intersection([*TELLING, "told_none", "sender"])]
        for tie in TIES:
            wrong = counts[f"told_{tie}"] > counts[f"contacts_{tie}"]
            _refuse(table, wrong, f"told_{tie} is greater than contacts_{tie}, who could be told")
        tied = counts["told_strong"] + counts["told_weak"]
        untied = _whole(table, "told_none") if "told_none" in table else 0 * tied
        self.notes = [
            f"{untied.sum():,} of {(tied + untied).sum():,} hearers have no tie to the sender. "
            "The model tells only along ties, so they are left out."
        ] * bool(untied.any())
        # If gossip is known only through its hearers, so is gossip along ties.
        kept = tied > 0 if (tied + untied).all() else np.ones(len(table), bool)
        _refuse_few(table, kept.sum(), "rows with a hearer who is tied to the sender")
        senders = table["sender"].to_numpy() if "sender" in table else table.index.to_numpy()
        _refuse(table, senders == "", "sender is empty")
        self.clusters, names = pd.factorize(senders[kept])
        _refuse_few(table, len(names), "senders", LEAST_SENDERS)
        return np.hsplit(np.column_stack([*counts.values()])[kept], 2)

    def expected(self, gossip: Gossip) -> Expected | None:
        from scipy.stats import binom

        chances, few = np.array([gossip.strong, gossip.weak]), np.arange(MOST_HEARERS)
        strong, weak = binom.pmf(few, self._contacts.T[..., None], chances[:, None, None])
        exactly = [(strong[:, : n + 1] * weak[:, n::-1]).sum(axis=1) for n in few]
        by_count = np.column_stack([*exactly, 1 - np.sum(exactly, axis=0)])
        by_count = by_count[:, self.selection.get("hearers", 0) :]
        if (seen := by_count.sum(axis=1, keepdims=True)).min() < 1e-12:
            return None
        means = np.hstack([self._contacts * chances, by_count]) / seen
        return Expected(np.average(means, 0, self._rows), np.inf)


def read_observed(source: Path | pd.DataFrame) -> Cascades | Tellings:
    if isinstance(source, pd.DataFrame):
        table = source.astype(str).fillna("").rename(columns=lambda name: str(name).lower())
        table = table.reset_index(drop=True)
        table.attrs = {"path": "The observed table"}
    else:
        table = read_table(source, [*COLUMNS, "told_none", "sender", "mind"])
    _refuse_few(table, len(table), "rows")
    return Tellings(table) if table.columns.isin(TELLING).any() else Cascades(table)


def _whole(table: pd.DataFrame, column: str) -> np.ndarray:
    values = numbers(table, column)
    wrong = (values < 0) | (values % 1 > 0) | (values > 1e9)
    _refuse(table, wrong, f"{column} must be a count: a whole number from 0 to a billion")
    if "depth" not in column and values[-1] == values[:-1].sum() >= LEAST_ROWS:
        problem = f"{column} is the total of the rest. Remove the row."
        raise row_error(table, table.index[-1], problem)
    return values.astype(np.int64)


def _refuse(table: pd.DataFrame, wrong: np.ndarray | bool, problem: str) -> None:
    if np.any(wrong):
        row = table.index[int(np.argmax(wrong))]
        raise row_error(table, row, f"{problem}. Correct the row, or remove it.")


def _refuse_few(table: pd.DataFrame, count: int, what: str, least: int = LEAST_ROWS) -> None:
    if count < least:
        raise InputError(
            f"{table.attrs['path']} has {count} {what}, too few cascades to fit to and hold some "
            f"out. Give at least {least}, and if you can some hundreds."
        )
