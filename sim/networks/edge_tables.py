"""A table of ties: which layout it has, which of its columns name people, and who these are."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError, unknown_name
from ...scenarios.mapping import is_qualtrics, participants
from ...scenarios.table_files import NUMBER, column_names
from ...scenarios.tables import read_table, row_error, with_value_labels
from ...scenarios.vocabulary import Tie
from .listing import CODES, YES_OR_NO, Listing, counted, names_in, person_names, within_column
from .person_rows import (
    GRID_COLUMN,
    MAX_UNNAMED_COLUMNS,
    find_nominations,
    find_separator,
    is_series,
    list_grid,
    list_matrix,
    list_nominations,
    numbered_groups,
)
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
    (".srcid", ".tgtid"),
)
# These may be people's names too, so they count only in a row that is a header for other reasons.
SHORT_END_COLUMNS = (("i", "j"), ("u", "v"), ("v1", "v2"), ("var1", "var2"))
# What the tools that name their people so call a weight.
WEIGHTS = {"i": "w", "u": "w", "v1": "v3", "var1": "freq", "vertex 1": "edge weight"}
UNNAMED = ("source", "target", "weight")
# Within such a column, people's numbers may start anew.
GROUP_COLUMN = re.compile(
    r"(\.|networkcanvas)?(ego|respondent|participant|case|village|school|class(room)?)"
    r"([ _.]?(uu)?id)?"
)
_REMEDY = (
    'Name the columns of people in network.ends, as in "who,whom" or "name,friend*", or say what '
    "the table is in network.layout."
)
TIME_COLUMNS = ("t", "ts", "time", "timestamp", "time_stamp", "datetime", "date", "day", "unixtime")
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d(:\d\d)?"
# Unix time from 2001 to 2033, in seconds or milliseconds, and the years just before.
_UNIX_TIME = r"(1\d{9}|[89]\d{8})(\d{3})?(\.\d*)?"
FIRST_ROWS = 2000


def list_table(path: Path, settings: NetworkSettings) -> Listing:
    names = [name for ends in END_COLUMNS for name in ends]
    expected = [*names, "tie", settings.weight or "weight", *filter(None, [settings.tied])]
    expected += [name for name in settings.ends if "*" not in name]
    evidence = None if settings.layout == "nominations" else _header_signs
    table = read_table(
        path, expected, headerless=UNNAMED, sheet=settings.relation, evidence=evidence
    )
    listing = _list_any_layout(table, expected, settings)
    if sheet := table.attrs["about"].sheet:
        note = f"The sheet {sheet!r} was read. network.relation names another."
        return replace(listing, notes=(*listing.notes, note))
    return listing


def _header_signs(row: list[str]) -> int:
    """A grid repeats its question. `t i j` and `i j w` are headers too, even behind `#`."""
    grid = [found[1] for cell in row if (found := GRID_COLUMN.fullmatch(cell.strip())) and found[2]]
    if len(set(grid)) < len(grid) or is_qualtrics(row):
        return 2
    names = {cell.strip().lower() for cell in row}
    measured = not names.isdisjoint(["w", "weight", *TIME_COLUMNS]) and len(row) == 3
    return 2 * (measured and any(map(names.issuperset, SHORT_END_COLUMNS)))


def _list_any_layout(
    table: pd.DataFrame, expected: list[str], settings: NetworkSettings
) -> Listing:
    headed = table.attrs["has_header"]
    if settings.layout == "counted_pairs":
        return _list_counted(table, settings)
    if not (headed or settings.layout) and _counted_people(table):
        raise row_error(
            table,
            table.index[0],
            "these numbers may count the people and the ties, or be a tie. Set network.layout to "
            '"counted_pairs" if they are counts, or else to "pairs".',
        )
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


def _counted_people(table: pd.DataFrame) -> int:
    """The first number of the first row, if that row fits the numbers of people and ties below."""
    *people, ties = [*filter(None, table.iloc[0])] if len(table) > 2 else [""]
    if len(set(people)) != 1 or not people[0].isdecimal() or ties != str(len(table) - 1):
        return 0
    names = pd.Series(table.iloc[1:, :2].to_numpy().ravel()).drop_duplicates()
    most = np.nanmax([len(names), *pd.to_numeric(names, errors="coerce")])
    return int(people[0]) * (most <= int(people[0]))


def _list_counted(table: pd.DataFrame, settings: NetworkSettings) -> Listing:
    if not (people := _counted_people(table)):
        problem = "these are not the numbers of people and ties below. Correct or delete the row."
        raise row_error(table, table.index[0] if len(table) else 1, problem)
    ties = table.iloc[1:]
    listing = _list_unnamed(ties.loc[:, ties.ne("").any()], settings)
    names = pd.Index(["0", *counted(people, listing.origin)], dtype=str)
    names = names[:-1] if "0" in (named := listing.everyone()) else names[1:]
    return replace(listing, nodes=pd.DataFrame(index=names)) if named.isin(names).all() else listing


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
    table, questions, left_out = participants(table)
    labels = table.attrs["about"].value_labels
    answers = [n for n in labels if {word.lower() for word in labels[n].values()} <= {*YES_OR_NO}]
    table = with_value_labels(table, answers)
    given = _given_ends(table, settings) if settings.ends else None
    listing = list_grid(table[given] if given else table, questions, settings)
    if listing is None:
        ungrouped = table.drop(columns=within_column(table, settings), errors="ignore")
        if not (ends := given or _found_ends(ungrouped) or _found_ends(table)):
            raise InputError(
                f"{table.attrs['path']} needs the columns source and target, with one tie a row, "
                f"but has: {', '.join(table.columns[:8])}. {_REMEDY}"
            )
        time = next((name for name in TIME_COLUMNS if name in table and name not in ends), None)
        listing = _list_ties(with_value_labels(table, ends), ends, time, settings)
        if (weight := WEIGHTS.get(ends[0])) in listing.details and "weight" not in listing.details:
            listing = replace(listing, weight=weight)
    return listing.noting("Rows of the export left out as no responses", sum(left_out.values()))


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
        return _with_real_people(list_nominations(table, ends, settings), table, ends, settings)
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
    listing = Listing(
        path,
        "a contact list, one meeting a row" if contacts else "a list of pairs, one a row",
        source,
        target,
        details,
        used=tuple(ends),
        contacts=contacts,
        two_mode=settings.layout == "two_mode",
        any_pairs=True,
    )
    return _with_real_people(listing, table, ends, settings)


def _with_real_people(
    listing: Listing, table: pd.DataFrame, ends: list[str], settings: NetworkSettings
) -> Listing:
    """A code is nobody, and one number may be several people."""
    if settings.nobody:
        coded = listing.source.isin(settings.nobody) | listing.target.isin(settings.nobody)
        listing = listing.keeping(~coded.to_numpy()).noting("Rows that name nobody", coded.sum())
        listing = replace(listing, nodes=listing.nodes.drop([*settings.nobody], errors="ignore"))
    elif codes := _codes_among_people(listing):
        raise InputError(
            f"In {listing.origin}, {', '.join(codes)} may be codes that name nobody. If so, set "
            f'network.nobody = "{",".join(codes)}". If they are people, set it to "none".'
        )
    is_open = settings.within is None and not listing.two_mode
    if is_open and (group := _restarting_within(table, ends, settings)):
        raise InputError(
            f"In {listing.origin}, people may be numbered anew for each {group!r}. If so, set "
            f'network.within = "{group}". If a name always means one person, set it to "none".'
        )
    if (within := within_column(table, settings)) == "none":
        return listing
    if within not in table:
        raise unknown_name("column", within, table.columns[:60], "Correct network.within.")
    group = names_in(table, within) + ":"
    target = group.loc[listing.target.index] + listing.target
    if within == ends[0]:
        return replace(listing, target=target)
    return replace(
        listing,
        source=group.loc[listing.source.index] + listing.source,
        target=target,
        details=listing.details.drop(columns=within),
        nodes=pd.DataFrame(index=pd.Index((group + person_names(table[ends[0]])).unique())),
        used=(*listing.used, within),
    )


def _codes_among_people(listing: Listing) -> list[str]:
    """Such as 999, if it lies apart from everybody's number."""
    named = pd.Index(listing.target[listing.target.isin(CODES)].unique())
    if listing.two_mode or not len(named):
        return []
    # A short one that names others may well be a person's. A long one is none by chance.
    is_person = named.isin(listing.source) & (named.str.len() < 5)
    codes = named[~is_person & ~named.isin(listing.nodes.index)]
    others = pd.to_numeric(listing.everyone().difference(codes).to_series(), errors="coerce")
    return sorted(code for code in codes if not (np.abs(others - int(code)) <= 10).any())


def _restarting_within(table: pd.DataFrame, ends: list[str], settings: NetworkSettings) -> str:
    for name in filter(GROUP_COLUMN.fullmatch, table.columns):
        if name not in ends:  # the same people turn up under several egos
            restarts = table.groupby(ends[0])[name].nunique().gt(1).mean() > 0.1
        elif name != ends[0] or table[name].is_unique:
            restarts = False
        elif len(ends) == 3:  # each row may be a tie between two of the ego's alters
            restarts = not settings.ends
        else:  # each ego's alters are 1, 2, 3, ..., though the file is no roster
            places, sizes = table.groupby(name).cumcount() + 1, table[name].value_counts()
            is_roster = sizes.nunique() == 1 and table[name].isin(table[ends[1]]).all()
            restarts = places.astype(str).eq(table[ends[1]]).all() and not is_roster
        if restarts:
            return name
    return ""


def time_place(table: pd.DataFrame, settings: NetworkSettings) -> int | None:
    """Which column of a table without a header holds times, if one does."""
    if table.shape[1] < 3 or settings.layout not in (None, "contacts"):
        return None
    head, told = table.head(FIRST_ROWS), settings.layout == "contacts"
    for place in (0, 2, 3)[: table.shape[1] - 1]:
        # A long number in the first column may be somebody's id.
        pattern = f"{_DATE}|{_UNIX_TIME}" if place else _DATE
        if head.iloc[:, place].str.fullmatch(pattern).all():
            if place and _people_come_second(head):
                break
            return None if place == 2 and settings.weight == "weight" else place
    if _people_come_second(head) and _people_come_second(table):
        if told or head.iloc[:, 0].str.fullmatch(_UNIX_TIME).all():
            return 0
        raise _doubt(table, "first")
    if table.shape[1] > 3:
        return 3 if head.iloc[:, 3].str.fullmatch(NUMBER).all() else None
    if told:
        return 2
    third = pd.to_numeric(head.iloc[:, 2], errors="coerce")
    rising = third.is_monotonic_increasing and third.nunique() > max(3, len(head) / 20)
    if rising and not settings.weight and is_log(head, list(head.columns[:2]), head.columns[2]):
        raise _doubt(table, "third")
    return None


def is_log(table: pd.DataFrame, ends: list[str], time: str) -> bool:
    """Whether some pair is listed at two times."""
    repeats = table[table.duplicated(ends, keep=False)]
    return repeats.duplicated(ends).sum() > repeats.duplicated([*ends, time]).sum()


def _people_come_second(table: pd.DataFrame) -> bool:
    """Whether the second and third columns hold the same names, and the first does not."""
    first, second, third = (table.iloc[:, place] for place in range(3))
    if (second == third).any() or first.nunique() < 2:
        return False

    def alike(one: pd.Series, other: pd.Series) -> float:
        names, others = pd.Index(one.unique()), pd.Index(other.unique())
        return len(names.intersection(others)) / len(names.union(others, sort=False))

    return alike(second, third) > max(0.15, 2 * alike(first, second))


def _doubt(table: pd.DataFrame, which: str) -> InputError:
    return InputError(
        f"{table.attrs['path']} has no header, and its {which} column may be a time. Set "
        'network.layout to "contacts" if it is, or to "pairs" for source, target and weight.'
    )
