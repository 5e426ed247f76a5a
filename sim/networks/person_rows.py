"""Tables with a row for each person: adjacency matrices, the grids of forms, and nominations."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.table_files import NUMBER
from .listing import MISSING_WORDS, Listing, as_amounts, counted, names_in, person_names
from .settings import NetworkSettings

# KONECT's source, target, weight and time. A table this narrow may be a list, though it is square.
MAX_UNNAMED_COLUMNS = 4
# A question and a person, as Google Forms and LimeSurvey, or Qualtrics, head a grid's column.
GRID_COLUMN = re.compile(r"(.*\S)(?: ?\[([^\[\]]+)\]| - (.+))", re.S)
SEPARATORS = (";", "|", "\n", ",", " ")
EGO_COLUMNS = ("ego", "respondent", "name", "id", "person", "source", "from")


@dataclass(frozen=True)
class Matrix:
    rows: list[str]
    columns: list[str]
    cells: pd.DataFrame
    labels: str
    """Where the names stand, in words for the user."""
    sure: bool
    """Whether the names alone show that this is a matrix."""
    two_mode: bool = False


def list_matrix(table: pd.DataFrame, settings: NetworkSettings) -> Listing | None:
    """The table as a matrix, if it is one."""
    path, forced = table.attrs["path"], settings.layout == "matrix"
    for matrix in _readings(table, settings):
        if (found := _filled_cells(matrix, settings)) is None:
            continue
        diagonal = (found["row"] == found["column"]).sum()
        if matrix.two_mode and len(found) > 0.9 * matrix.cells.size and not settings.layout:
            continue  # a list of numbers behind R's row numbers
        if matrix.sure and not (forced or matrix.two_mode):
            _refuse_margins(path, matrix, found)
        if forced or matrix.sure:
            return _listing(path, matrix, found)
        wide = len(matrix.columns) > MAX_UNNAMED_COLUMNS
        ties = set(found.itertuples(index=False, name=None))
        plain = found["weight"].nunique() == 1 or ties == {(b, a, w) for a, b, w in ties}
        if (wide and (plain or not diagonal or not table.attrs["has_header"])) or (
            plain and not diagonal
        ):
            return _listing(path, matrix, found)
        if not diagonal:
            raise InputError(
                f"{path} may be a matrix, as it is square with an empty diagonal, or a list of "
                'ties. Set network.layout to "matrix" or "pairs".'
            )
    if forced:
        raise InputError(
            f"{path} is no matrix of numbers: it has {len(table):,} rows and {table.shape[1]:,} "
            "columns. Give it a row and a column for each person, and nothing else, or remove "
            "network.layout."
        )
    return None


def list_grid(
    table: pd.DataFrame, questions: Mapping[str, str], settings: NetworkSettings
) -> Listing | None:
    """A form's grid, if the table has one: a row a respondent, and a column for each person."""
    path, grids = table.attrs["path"], defaultdict[str, dict[str, str]](dict)
    for column in table.columns:
        if found := GRID_COLUMN.fullmatch(
            questions.get(column) or table.attrs["about"].written(column)
        ):
            grids[found[1]][column] = (found[2] or found[3]).strip()
    others = table.columns.drop([name for grid in grids.values() if len(grid) > 1 for name in grid])
    fits = [
        (ego, grid)
        for grid in grids.values()
        for ego in (others if len(grid) > 1 else ())
        if table[ego].str.lower().isin([*map(str.lower, grid.values())]).mean() >= 0.5
    ]
    if not fits:
        return None
    ego, grid = fits[0]
    if fits[1:]:
        raise InputError(
            f"{path} has several grids, or several columns of names. Name the respondent's column "
            f'and one grid\'s columns, as in network.ends = "{ego},{next(iter(grid))[:12]}*".'
        )
    spelled = {name.lower(): name for name in grid.values()}
    rows = [spelled.get(name.lower()) or str(name) for name in names_in(table, ego)]
    matrix = Matrix(rows, [*grid.values()], table[[*grid]], f"respondents in {ego!r}", sure=True)
    if (cells := _filled_cells(matrix, settings)) is None:
        words = ", ".join(
            map(repr, [*filter(None, dict.fromkeys(matrix.cells.to_numpy().flat))][:8])
        )
        raise InputError(
            f"The grid in {path} holds the answers {words}. List those that are ties in "
            "network.tie_values, from the weakest to the strongest."
        )
    return replace(_listing(path, matrix, cells), used=(ego, *grid))


def is_series(names: list[str]) -> bool:
    """Such as V1, V2, V3, or 0, 1, 2."""
    stem = re.sub(r"\d+$", "", names[0])
    return any(names == [f"{stem}{n + at}" for n in range(len(names))] for at in (0, 1))


def _readings(table: pd.DataFrame, settings: NetworkSettings) -> list[Matrix]:
    """The ways in which the table's shape and margins fit a matrix, the likeliest first."""
    about, (height, width) = table.attrs["about"], table.shape
    if height == 0 or width < 2:
        return []
    headed = table.attrs["has_header"]
    top = [about.written(name) for name in table.columns] if headed else table.iloc[0].tolist()
    if height > 2 * width and top[0] and not (settings.layout and headed):
        return []
    top = person_names(pd.Series(top, dtype=str)).tolist()
    below = table if headed else table.iloc[1:]
    first = person_names(table.iloc[:, 0]).tolist()
    left = first[len(table) - len(below) :]
    found: list[Matrix] = []
    if top == [*left, ""]:  # R leaves out the corner
        top = ["", *left]
    if _are_names(left) and _are_names(top[1:]) and not re.fullmatch(NUMBER, top[0]):
        found += _with_both_margins(left, top, below.iloc[:, 1:], settings)
    if len(below) == width and _are_names(top) and (headed or is_series(top) or width > 4):
        found.append(Matrix(top, top, below, "names above", sure=False))
    if not headed and height == width - 1 and _are_names(first) and width > MAX_UNNAMED_COLUMNS:
        found.append(Matrix(first, first, table.iloc[:, 1:], "names on the left", sure=False))
    if not headed and height == width:
        if width > MAX_UNNAMED_COLUMNS and top[1:] == left and is_series(left):
            found.append(Matrix(left, left, below.iloc[:, 1:], "names above and left", sure=False))
        names = counted(width, table.attrs["path"])
        found.append(Matrix(names, names, table, "no names", sure=False))
    return found


def _are_names(cells: list[str]) -> bool:
    return len(set(cells) - {""}) == len(cells) > 1


def _with_both_margins(
    left: list[str], top: list[str], cells: pd.DataFrame, settings: NetworkSettings
) -> list[Matrix]:
    def spelling(name: str) -> str:  # R turns the header's `Ann Lee` and `7` into Ann.Lee and X7
        return re.sub(r"^x(?=\d)|[\W_]", "", name.lower())

    labels, (corner, *above) = "names above and left", top
    rows, spelled = set(left), {spelling(name): name for name in left}
    columns = [name if name in rows else spelled.get(spelling(name), name) for name in above]
    if settings.layout == "two_mode":
        return [Matrix(left, above, cells, labels, sure=True, two_mode=True)]
    if len(rows.intersection(columns)) > min(len(left), len(columns)) / 2:
        return [Matrix(left, columns, cells, labels, sure=True)]
    if len(left) == len(above) and (is_series(above) or is_series(left)):
        names = left if is_series(above) else above
        return [Matrix(names, names, cells, labels, sure=False)]
    is_margin = not corner or settings.layout == "matrix"
    return [Matrix(left, above, cells, labels, sure=True, two_mode=True)] if is_margin else []


def _filled_cells(matrix: Matrix, settings: NetworkSettings) -> pd.DataFrame | None:
    """The row, column and weight of each cell that is not zero, if all cells are amounts."""
    parts = []
    for place, (_, cells) in enumerate(matrix.cells.items()):
        rows = np.flatnonzero(~cells.isin(["0", ""]))
        parts.append((rows, np.full(len(rows), place), cells.to_numpy(object)[rows]))
    row, column, weight = map(np.concatenate, zip(*parts, strict=True))
    found = pd.DataFrame({"row": row, "column": column})
    written = pd.Series(weight, dtype=str)
    if settings.tie_values and matrix.sure and not matrix.two_mode:
        return found.assign(weight=written)
    found["weight"] = as_amounts(written).mask(written.str.lower() == "strong", "2")
    numeric = found["weight"].str.replace("−", "-").str.replace(",", ".").str.fullmatch(NUMBER)
    if not (numeric.all() or (matrix.sure and not matrix.two_mode and numeric.mean() > 0.5)):
        return None  # in a matrix beyond doubt, a stray word is refused later, by its row
    return found[~found["weight"].str.fullmatch(r"[+-]?[0.,]+([eE][+-]?\d+)?")]


def _refuse_margins(path: str, matrix: Matrix, found: pd.DataFrame) -> None:
    """A row of totals or a column of ages would become somebody who is tied to everyone."""
    sides = ("row", matrix.rows, matrix.columns), ("column", matrix.columns, matrix.rows)
    for side, names, others in sides:
        filled, people = np.bincount(found[side], minlength=len(names)), set(others)
        for name, count in zip(names, filled, strict=True):
            is_total = re.fullmatch(r"(grand )?totals?|sum|all", name.lower())
            if is_total or (name not in people and count >= 0.9 * len(others) > 2):
                raise InputError(
                    f"{path}: the {side} {name!r} of the matrix may be no person. Delete it, or "
                    'set network.layout = "matrix" if it is one.'
                )


def _listing(path: str, matrix: Matrix, found: pd.DataFrame) -> Listing:
    index = matrix.cells.index[found["row"].to_numpy()]
    source, target = (
        pd.Series(pd.Index(names, dtype=str)[found[side].to_numpy()], index)
        for names, side in ((matrix.rows, "row"), (matrix.columns, "column"))
    )
    details = found[["weight"]].set_axis(index)
    details.attrs = {"path": path}
    people = dict.fromkeys(matrix.rows + ([] if matrix.two_mode else matrix.columns))
    layout = f"a matrix of {len(matrix.rows):,} by {len(matrix.columns):,}, with {matrix.labels}"
    listing = Listing(
        path,
        layout,
        source,
        target,
        details,
        nodes=pd.DataFrame(index=pd.Index(list(people), dtype=str)),
        two_mode=matrix.two_mode,
        notes=(f"The file was read as {layout}. A cell that is 0 or empty is no tie.",),
    )
    return listing.noting("People with a column and no row", len(people) - len(matrix.rows))


def numbered_groups(columns: pd.Index) -> dict[str, list[str]]:
    """The columns by their name without its number, as `friend1` and `friend2` under `friend`."""
    groups = defaultdict(list)
    for column in columns:
        stem = re.sub(r"[ _.#-]*(\d+|(?<=[ _.])[abij])(?=\D*$)(?![a-z])", "", column, count=1)
        groups[column if stem == "column" else stem].append(column)
    return dict(groups)


def find_nominations(table: pd.DataFrame) -> list[str] | None:
    """The one choice of a person's column and others that mostly name the same people."""
    groups = numbered_groups(table.columns)
    single = [name for name, *others in groups.values() if not others]
    egos = [name for name in single if set(re.split(r"[ _]", name)) & set(EGO_COLUMNS)]
    fits = []
    for ego in egos or [name for name in single if name != "column 1"][:1]:
        people = person_names(table[ego])
        for columns in groups.values():
            cells = pd.concat([table[name] for name in columns]).drop_duplicates()
            several = len(columns) > 1 or cells.str.contains(r"[;|,\n]").any()
            if several and ego not in columns:
                named = _split(cells, r"[;|,\n]")
                if named[~_is_gap(named, people)].isin(people.unique()).mean() >= 0.5:
                    fits.append([ego, *columns])
    return fits[0] if len(fits) == 1 else None


def find_separator(
    people: pd.Series, named: pd.Series, settings: NetworkSettings, path: str
) -> str:
    """What stands between several names in a cell. It is empty if each cell is one name."""
    if settings.separator is not None:
        return settings.separator
    if not named.str.contains(r"[;|,\n ]").any():
        return ""
    for separator in SEPARATORS:
        several = named.str.contains(separator, regex=False)
        if not several.any() or people.str.contains(separator, regex=False).any():
            continue
        parts = _split(named[several].drop_duplicates(), re.escape(separator))
        known = parts.isin(pd.concat([people, named[~several]]).unique()).mean()
        if known >= 0.5 and (separator != " " or known == 1):
            return separator
        # Commas and spaces are common within a name.
        if separator not in ", " or (separator == "," and known > 0):
            raise InputError(
                f"{path}, row {several.idxmax()}: {named[several].iloc[0][:60]!r} may be one name "
                f'or several. Set network.separator to {separator!r} for several, or "" for one.'
            )
    return ""


def list_nominations(table: pd.DataFrame, ends: list[str], settings: NetworkSettings) -> Listing:
    """A row for each name. `closeness2` goes with `friend2`, as the detail `closeness`."""
    (ego, *alters), path = ends, table.attrs["path"]
    rest = table.drop(columns=ends)
    paired = {s: c for s, c in numbered_groups(rest.columns).items() if len(c) == len(alters) > 1}
    shared = rest.drop(columns=[name for columns in paired.values() for name in columns])
    details = pd.concat(
        shared.assign(**{stem: rest[columns[place]] for stem, columns in paired.items()})
        for place in range(len(alters))
    )
    people = names_in(table, ego)
    cells = pd.concat([table[name] for name in alters])
    separator = find_separator(people, cells, settings, path)
    named = cells.reset_index(drop=True)
    named = _split(named, re.escape(separator)) if separator else person_names(named)
    gap = _is_gap(named, people) | named.isin(settings.nobody)
    skipped, named = named[gap & (named != "")], named[~gap]
    places = named.index.to_numpy()
    details = details.iloc[places]
    details.attrs = {"path": path}

    layout = f"nominations by {ego!r} in {', '.join(map(repr, alters[:3]))}"
    layout += f" and {len(alters) - 3} more" * (len(alters) > 3)
    layout += f", split at {separator!r}" * bool(separator)
    listing = Listing(
        path,
        layout,
        people.iloc[places % len(people)],
        named.set_axis(details.index),
        details,
        nodes=pd.DataFrame(index=pd.Index(people.unique())),
        used=tuple(ends),
        notes=(f"The file was read as {layout}.",),
    )
    if len(skipped):
        what = f"Cells read as naming nobody, such as {skipped.iloc[0]!r}"
        listing = listing.noting(what, len(skipped))
    others = named[~named.isin(people.unique())].unique()
    if len(others) and settings.layout != "two_mode":
        what = f"People who are named but have no row, such as {others[0]!r}"
        listing = listing.noting(what, len(others))
    return replace(listing, two_mode=settings.layout == "two_mode")


def _split(cells: pd.Series, separator: str) -> pd.Series:
    """One name a row, under its cell's label. A list as Python prints it loses its marks."""
    cells = cells.str.replace(r"^\[(.*)\]$", r"\1", regex=True)
    parts = cells.str.split(separator, regex=True).explode().astype(str).str.strip()
    return person_names(parts.str.replace(r"^'(.*)'$", r"\1", regex=True))


def _is_gap(named: pd.Series, people: pd.Series) -> pd.Series:
    """Surveys fill unused places with NA, 0 or -99."""
    filler = named.str.lower().isin(["", ".", *MISSING_WORDS]) | named.str.fullmatch(r"0|-\d+")
    return filler & ~named.isin(people.unique())
