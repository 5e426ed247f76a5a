"""A network as its source lists it, with its table of people, before any row is merged."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, triu

from ...scenarios.cells import GAPS
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.table_files import column_names
from ...scenarios.tables import numbers, read_table, row_error, with_value_labels
from .settings import MAX_PEOPLE, MAX_TIES, NetworkSettings

MISSING_WORDS = ("na", "n/a", "#n/a", "nan", "none", "null", "-")
# Surveys mark what is missing with 77, 888, 9999 and the like, or with 95 to 99.
CODES = {digit * size for digit in "789" for size in range(2, 12)}
CODES |= {"9" * size + digit for digit in "5678" for size in range(1, 11)}
# What a cell may say in place of 1 or 0.
YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "x", "+", "✓", "strong", "weak"), "1"),
    **dict.fromkeys(("no", "n", "false", "f", "none", ".", *GAPS), "0"),
}
ID_COLUMNS = ("id", "node", "person", "name", "label", "vertex")
# As R, pandas and Netzschleuder number their rows.
ROW_NUMBERS = ("column 1", "index")


def _nobody() -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index([], dtype=str))


@dataclass(frozen=True)
class Listing:
    """What a table, a graph file or a NetworkX graph says. People's names are text."""

    origin: str
    """What messages call the source."""
    layout: str
    """How the source is laid out, in words for the user."""
    source: pd.Series
    target: pd.Series
    details: pd.DataFrame
    """The other columns of each listed tie, under lower-case names. A table's have its `path`."""
    nodes: pd.DataFrame = field(default_factory=_nobody)
    """People's attributes, by name. It may leave out people who have ties."""
    used: tuple[str, ...] = ()
    """The columns that have been given a meaning."""
    weight: str = "weight"
    """The column that measures strength, if it is there and the study names no other."""
    contacts: bool = False
    """Whether a pair's rows add up, since each is one contact."""
    two_mode: bool = False
    """Whether the targets are events or groups, and not people."""
    any_pairs: bool = False
    """Whether a row may be a pair that has no tie, as in a roster survey."""
    notes: tuple[str, ...] = ()

    def error(self, wrong: ArrayLike, problem: str) -> InputError:
        """For the first tie that is `wrong`; `problem` ends with the remedy."""
        at = int(np.argmax(wrong))
        if "path" in self.details.attrs:
            return row_error(self.details, self.details.index[at], problem)
        edge = f"edge {self.source.iloc[at]!r} to {self.target.iloc[at]!r}"
        return InputError(f"In {self.origin}, {edge}: {problem}")

    def numbers(self, column: str) -> NDArray[np.float64]:
        if "path" in self.details.attrs and self.details[column].dtype != float:
            return numbers(self.details, column)
        values = np.array(pd.to_numeric(self.details[column], errors="coerce"), np.float64)
        if (wrong := ~np.isfinite(values)).any():
            remedy = "Give every edge one, or choose another network.weight."
            raise self.error(wrong, f"{column!r} is missing or not a number. {remedy}")
        return values

    def noting(self, what: str, count: int) -> Self:
        return replace(self, notes=(*self.notes, f"{what}: {count:,}.")) if count else self

    def everyone(self) -> pd.Index:
        named = [self.source, self.target, self.nodes.index.to_series()]
        return pd.Index(joined(named).unique())

    def keeping(self, kept: NDArray[np.bool_]) -> Self:
        """Only these rows. The people of the others stay."""
        others = pd.concat([self.source[~kept], *([] if self.two_mode else [self.target[~kept]])])
        return replace(
            self,
            source=self.source[kept],
            target=self.target[kept],
            details=self.details[kept],
            nodes=self.nodes.reindex(self.nodes.index.union(pd.Index(others.unique()), sort=False)),
        )


def numbered_listing(
    origin: str,
    layout: str,
    people: Sequence[str] | pd.Index,
    source: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike,
) -> Listing:
    """Ties between places in `people`, from a format that counts its people."""
    names = pd.Index(people, dtype=str)
    one, other = (pd.Series(names[np.asarray(end, np.intp)]) for end in (source, target))
    details = pd.DataFrame({"weight": np.asarray(weight, float)})
    return Listing(origin, layout, one, other, details, pd.DataFrame(index=names))


def joined(names: Sequence[pd.Series]) -> pd.Series:
    return pd.concat([each for each in names if len(each)] or names)  # pandas 2 warns of empty ones


def counted(people: int, origin: str) -> list[str]:
    """The names 1, 2, 3, ..."""
    refuse_oversize(origin, people, 0)
    return [str(number + 1) for number in range(people)]


def with_labels(listing: Listing, labels: pd.Series) -> Listing:
    """Call people by their labels, if each has their own. Otherwise those are an attribute."""
    labels = labels.reindex(listing.nodes.index)
    if labels.isna().any() or not (labels := labels.astype(str)).is_unique:
        return replace(listing, nodes=listing.nodes.assign(**{str(labels.name): labels}))
    return replace(
        listing,
        source=listing.source.map(labels).astype(str),
        target=listing.target.map(labels).astype(str),
        nodes=listing.nodes.drop(columns=labels.name, errors="ignore").set_axis(labels.tolist()),
    )


def refuse_oversize(origin: str, people: int, ties: int) -> None:
    if people > MAX_PEOPLE or ties > MAX_TIES:
        raise InputError(
            f"There are {people:,} people and {ties:,} ties in {origin}, and the limits "
            f"are {MAX_PEOPLE:,} and {MAX_TIES:,}. Use a part of it."
        )


def person_names(cells: pd.Series) -> pd.Series:
    """12.0 is 12: pandas writes a column of ids so once it has had a gap."""
    if not cells.str.endswith(".0").any():
        return cells
    return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def names_in(table: pd.DataFrame, column: str) -> pd.Series:
    if len(blank := table.index[table[column] == ""]):
        raise row_error(table, blank[0], f"{column} is empty. Fill it in, or delete the row.")
    return person_names(table[column])


def within_column(table: pd.DataFrame, settings: NetworkSettings) -> str:
    return column_names([settings.within or "none"], table.columns)[0]


def as_amounts(cells: pd.Series) -> pd.Series:
    """Yes as 1, and no or a gap as 0. Other cells stay."""
    return cells.str.lower().map(YES_OR_NO).fillna(cells).astype(str)


def with_node_table(listing: Listing, settings: NetworkSettings) -> Listing:
    """Add the table's people and attributes. Its values override those of a graph file."""
    if (path := settings.nodes) is None:
        return listing
    given = [settings.node_id] if settings.node_id else []
    table = read_table(path, (*ID_COLUMNS, "index", "gender", "group", "mind", *given))
    codes, table = table, with_value_labels(table, table.columns)
    if given and (given := column_names(given, given))[0] not in table:
        raise unknown_name(f"column of {path}:", given[0], table.columns, "Set network.node_id.")

    if (within := within_column(table, settings)) in table:
        for name in given or table.columns.intersection([*ID_COLUMNS]):
            table[name] = table[within] + ":" + person_names(table[name])

    # igraph and yEd number their nodes, and keep people's names in an attribute.
    others = [name for name in ("name", "label") if name in listing.nodes]
    for spelled in (listing, *(with_labels(listing, listing.nodes[name]) for name in others)):
        for people in (table, codes):
            if key := _key(people, named := spelled.everyone(), given):
                return _joined(
                    spelled, table.assign(**{key: person_names(people[key])}), key, named
                )
    raise InputError(
        f"{path}: {repr(given[0]) if given else 'each column'} names nobody in {listing.origin}, "
        f"such as {[*listing.everyone()[:1], ''][0]!r}. Give it a column called id that "
        "spells people as the ties do, or name one in network.node_id."
    )


def _key(table: pd.DataFrame, named: pd.Index, given: list[str]) -> str | None:
    """The column that names the people of the ties."""

    def found(name: str) -> int:
        return int(named.isin(person_names(table[name])).sum())

    usual = [name for name in (*ID_COLUMNS, "index") if name in table]
    key = max(given or usual or [table.columns[0]], key=found)
    distinct, most = table.drop_duplicates(), found(key)
    for rival in () if given else table.columns:
        # Ages and ranks may look like ids, and ids like the numbers of the rows.
        least = most + (key not in ROW_NUMBERS)
        differs = distinct[rival].is_unique and not table[rival].equals(table[key])
        if differs and found(rival) >= max(least, len(named) / 2, 1):
            raise InputError(
                f"In {table.attrs['path']}, {rival!r} fits the people of the ties as well as "
                f'{key!r} does, or better. Set network.node_id to "{rival}" or to "{key}".'
            )
    return key if most or not len(named) else None


def _joined(listing: Listing, table: pd.DataFrame, key: str, named: pd.Index) -> Listing:
    name = Path(table.attrs["path"]).name
    unwanted = [c for c in ROW_NUMBERS if c in table and c != key and table[c].str.isdigit().all()]
    table = table.drop(columns=[*unwanted, "_pos"], errors="ignore").drop_duplicates()
    if len(repeats := table[key][names_in(table, key).duplicated()]):
        problem = f"{repeats.iloc[0]!r} is listed before, with other values. Keep one of the rows."
        raise row_error(table, repeats.index[0], problem)

    nodes = table.set_index(key)
    nodes = nodes.where(nodes != "")
    nodes.attrs = {}
    if len(listing.nodes):
        everyone = nodes.index.union(listing.nodes.index, sort=False)
        nodes = nodes.reindex(everyone).combine_first(listing.nodes.reindex(everyone))
    listing = replace(listing, nodes=nodes, used=(*listing.used, f"{key} (in {name})"))
    absent = named[~named.isin(table[key])]
    return listing.noting(f"People with no row in {name}, such as {absent.min()!r}", len(absent))


def one_mode(listing: Listing, settings: NetworkSettings) -> Listing:
    """A two-mode file is read only when the study says how."""
    if not listing.two_mode:
        return listing
    if settings.layout != "two_mode":
        raise InputError(
            f"{listing.origin} is two-mode: it ties people to events or groups, not to each other. "
            'Set network.layout = "two_mode" to tie the people, who come first, by what they share.'
        )
    people = listing.nodes.index.union(pd.Index(listing.source.unique()), sort=False)
    event, events = pd.factorize(listing.target)
    places = people.get_indexer(pd.Index(listing.source)), event
    attends = coo_array((np.ones(len(event), bool), places), (len(people), len(events)))
    attends = attends.tocsr().astype(np.int64)
    sizes = attends.sum(axis=0)
    most = min((sizes * (sizes - 1) // 2).sum(), len(people) * (len(people) - 1) // 2)
    refuse_oversize(f"{listing.origin}, at most,", len(people), int(most))
    shared = triu(attends @ attends.T, 1)
    layout = f"{listing.layout}, two-mode"
    note = f"People are tied if they share one of {len(events):,} events. The weight is how many."
    return replace(
        numbered_listing(listing.origin, layout, people, shared.row, shared.col, shared.data),
        nodes=listing.nodes.reindex(people),
        used=listing.used,
        notes=(*listing.notes, note),
    )
