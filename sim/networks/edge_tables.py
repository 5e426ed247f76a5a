"""A table of ties: which layout it has, and which of its columns name people."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from ...scenarios.errors import InputError, unknown_name
from ...scenarios.participants import participants
from ...scenarios.table_about import with_value_labels
from ...scenarios.table_layout import column_names
from ...scenarios.tables import read_table, row_error
from ...scenarios.vocabulary import Tie
from .contacts import TIME_COLUMNS, is_log, time_place
from .listing import YES_OR_NO, Listing, person_names
from .matrices import MAX_UNNAMED_COLUMNS, is_series, list_matrix
from .nominations import find_nominations, find_separator, list_nominations, numbered_groups
from .settings import NetworkSettings

END_COLUMNS = (
    ("source", "target"),
    ("from", "to"),
    ("ego", "alter"),
    ("sender", "receiver"),
    ("src", "dst"),
    ("node1", "node2"),
    ("node_1", "node_2"),
    ("id1", "id2"),
    ("id_1", "id_2"),
    ("fromnodeid", "tonodeid"),
    ("vertex 1", "vertex 2"),
    ("sender", "recipient"),
    ("source_id", "target_id"),
    ("from_id", "to_id"),
    ("ego_id", "alter_id"),
    ("nominator", "nominee"),
    ("rater", "ratee"),
)
# These may be people's names too, so they count only in a row that is a header for other reasons.
SHORT_END_COLUMNS = (("i", "j"), ("u", "v"), ("v1", "v2"), ("var1", "var2"))
# What the tools that name their people so call a weight.
WEIGHTS = {"i": "w", "u": "w", "v1": "v3", "var1": "freq", "vertex 1": "edge weight"}
UNNAMED = ("source", "target", "weight")
_REMEDY = (
    'Name the columns of people in network.ends, as in "who,whom" or "name,friend*", or say what '
    "the table is in network.layout."
)


def list_table(path: Path, settings: NetworkSettings) -> Listing:
    names = [name for ends in END_COLUMNS for name in ends]
    expected = [*names, "tie", settings.weight or "weight", *filter(None, [settings.tied])]
    expected += [name for name in settings.ends if "*" not in name]
    evidence = None if settings.layout == "nominations" else _short_header
    table = read_table(
        path, expected, headerless=UNNAMED, sheet=settings.relation, evidence=evidence
    )
    listing = _list_any_layout(table, expected, settings)
    if sheet := table.attrs["about"].sheet:
        note = f"The sheet {sheet!r} was read. network.relation names another."
        return replace(listing, notes=(*listing.notes, note))
    return listing


def _short_header(row: list[str]) -> int:
    """`t i j` and `i j w` are headers, even behind `#`: a tie's row has only two names."""
    names = {cell.strip().lower() for cell in row}
    measured = not names.isdisjoint(["w", "weight", *TIME_COLUMNS]) and len(row) == 3
    return 2 * (measured and any(map(names.issuperset, SHORT_END_COLUMNS)))


def _list_any_layout(
    table: pd.DataFrame, expected: list[str], settings: NetworkSettings
) -> Listing:
    headed = table.attrs["has_header"]
    columns = [name for name in table.columns if name != "column 1"]
    may_be_matrix = not (headed and _known_ends(table)) or is_series(columns)
    open_question = settings.layout in (None, "two_mode") and may_be_matrix and not settings.ends
    if (open_question or settings.layout == "matrix") and (matrix := list_matrix(table, settings)):
        return matrix
    if headed:
        return _list_headed(table, settings)
    if not _may_have_a_header(table, settings):
        return _list_unnamed(table, settings)
    named = read_table(Path(table.attrs["path"]), expected, sheet=settings.relation)
    if settings.layout in ("pairs", "contacts") and not (settings.ends or _found_ends(named)):
        return _list_unnamed(table, settings)
    if not (settings.ends or settings.layout or _found_ends(named)):
        one, other = table.iloc[0, :2]
        raise row_error(
            table,
            table.index[0],
            f"{one!r} and {other!r} may be a header or two people. For a header, name the columns "
            'of people in network.ends. For two people, set network.layout = "pairs".',
        )
    return _list_headed(named, settings)


def _may_have_a_header(table: pd.DataFrame, settings: NetworkSettings) -> bool:
    """Whether the table opens with words that name nobody below."""
    if any(not re.fullmatch(r"column \d+", name.lower()) for name in settings.ends):
        return True
    if settings.ends or len(table) < 2 or table.shape[1] < 2:
        return False
    first = table.iloc[0, :2]
    if first.str.isdigit().any():
        return False
    people = table.iloc[1:] if settings.layout == "nominations" else table.iloc[1:, :2]
    return not people.isin([name for name in first if name]).any(axis=None)


def _known_ends(table: pd.DataFrame) -> list[str] | None:
    known = (*END_COLUMNS, *SHORT_END_COLUMNS)
    return next((list(ends) for ends in known if set(ends) <= set(table.columns)), None)


def _found_ends(table: pd.DataFrame) -> list[str] | None:
    groups = numbered_groups(table.columns)
    if ends := _known_ends(table):
        if any(set(ends) <= set(g) and len(g) > MAX_UNNAMED_COLUMNS for g in groups.values()):
            return None  # id1, id2, ... id9 are a matrix with a flaw
        return [ends[0], *groups.get(ends[1], ends[1:])]  # with any `alter2` beside `alter`
    if nominations := find_nominations(table):
        return nominations
    # Such as person1 and person2, unless somebody else names them.
    twins = [names for names in groups.values() if len(names) == 2]
    if twins and set(table.columns[: table.columns.tolist().index(twins[0][0])]) <= {
        "column 1",
        *TIME_COLUMNS,
    }:
        return twins[0] if table[twins[0][0]].isin(table[twins[0][1]].unique()).any() else None
    return None


def _given_ends(table: pd.DataFrame, settings: NetworkSettings) -> list[str]:
    numbered = {f"column {table.attrs['about'].places[name] + 1}": name for name in table.columns}
    ends = []
    for name in column_names(settings.ends, table.columns):
        fitting = [each for each in table.columns if fnmatchcase(each, name.replace("[", "[[]"))]
        if not (found := fitting or [numbered[each] for each in numbered.keys() & {name}]):
            remedy = f"Set network.ends to columns of {table.attrs['path']}."
            raise unknown_name("column", name, table.columns[:60], remedy)
        ends += found
    if len(ends := list(dict.fromkeys(ends))) < 2:
        raise InputError(f"network.ends fits only {ends[0]!r}. Name two columns or more.")
    return ends


def _list_headed(table: pd.DataFrame, settings: NetworkSettings) -> Listing:
    table, _, left_out = participants(table)
    labels = table.attrs["about"].value_labels
    answers = [n for n in labels if {word.lower() for word in labels[n].values()} <= {*YES_OR_NO}]
    table = with_value_labels(table, answers)
    ends = _given_ends(table, settings) if settings.ends else _found_ends(table)
    if ends is None:
        raise InputError(
            f"{table.attrs['path']} needs the columns source and target, with one tie a row, but "
            f"has: {', '.join(table.columns[:8])}. {_REMEDY}"
        )
    time = next((name for name in TIME_COLUMNS if name in table and name not in ends), None)
    listing = _list_ties(with_value_labels(table, ends), ends, time, settings)
    if (weight := WEIGHTS.get(ends[0])) in listing.details and "weight" not in listing.details:
        listing = replace(listing, weight=weight)
    return listing.noting(
        "Rows of Qualtrics' previews, tests or spam left out", sum(left_out.values())
    )


def _list_unnamed(table: pd.DataFrame, settings: NetworkSettings) -> Listing:
    path, width = table.attrs["path"], table.shape[1]
    if "target" not in table:
        raise InputError(
            f"{path} needs the columns source and target, but has one column. Add one."
        )
    if settings.ends or settings.layout == "nominations":
        ends = _given_ends(table, settings) if settings.ends else list(table.columns)
        places = table.attrs["about"].places
        numbered = {name: f"column {places[name] + 1}" for name in table.columns}
        return _list_ties(
            table.rename(columns=numbered), [numbered[e] for e in ends], None, settings
        )
    names = list(table.columns)
    if (place := time_place(table, settings)) == 0:
        names[:3] = "time", "source", "target"
    elif width > MAX_UNNAMED_COLUMNS and settings.layout is None:
        raise InputError(f"{path} has {width} columns and no header. {_REMEDY}")
    elif place and settings.weight != names[place]:
        names[place] = "time"
    table = table.set_axis(names, axis="columns")
    if "weight" in table and table["weight"].drop_duplicates().str.lower().isin(list(Tie)).any():
        table = table.rename(columns={"weight": "tie"})
    listing = _list_ties(table, ["source", "target"], "time" if "time" in names else None, settings)
    note = f"The file has no header, so its columns were read as {', '.join(table.columns)}."
    return replace(listing, notes=(note, *listing.notes))


def _list_ties(
    table: pd.DataFrame, ends: list[str], time: str | None, settings: NetworkSettings
) -> Listing:
    path = table.attrs["path"]
    source, target = (person_names(table[end]) for end in ends[:2])
    several = len(ends) > 2 or settings.layout == "nominations"
    if several or find_separator(source, target, settings, path):
        return list_nominations(table, ends, settings)
    for end in ends:
        if len(blank := table.index[table[end] == ""]):
            raise row_error(
                table,
                blank[0],
                f"{end} is empty. Name both people, and list those without ties in network.nodes. "
                'If a person may name nobody, set network.layout = "nominations".',
            )
    details = table.drop(columns=ends)
    contacts = settings.layout == "contacts"
    if time and not (settings.layout or settings.weight or "tie" in details):
        unweighted = "weight" not in details or details["weight"].nunique() == 1
        contacts = unweighted and is_log(table, ends, time)
    return Listing(
        path,
        "a contact list, one meeting a row" if contacts else "a list of pairs, one a row",
        source,
        target,
        details,
        locate=lambda row: f"{path}, row {row}",
        used=tuple(ends),
        contacts=contacts,
        two_mode=settings.layout == "two_mode",
        any_pairs=True,
    )
