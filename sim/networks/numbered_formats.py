"""The formats that count their people and number them: Pajek, UCINET's DL and Matrix Market."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.io import mminfo, mmread
from scipy.sparse import coo_array

from ...scenarios.errors import InputError, unknown_name
from .listing import Listing, counted, numbered_listing, refuse_oversize, with_labels
from .settings import NetworkSettings

Ties = list[tuple[int, int, float]]
"""Two people, counted from 0, and a weight."""
Relation = TypeVar("Relation")
_SIDE = r"(?:(row|col|matrix|level)(?:umn)?\s+)?"
_LABELS = re.compile(rf"(?i)\b{_SIDE}labels?\s*:")
_EMBEDDED = re.compile(rf"(?i)\b{_SIDE}(?:labels?[\s=]+)?embedded\b:?")
_KEY = re.compile(r"(?i)\b(n|nr|nc|nm|format|diagonal)\b[\s=,]+(\d+\b|(?<=[=\s])\w+)")
_SHORT = {
    "fm": "fullmatrix",
    "uh": "upperhalf",
    "lh": "lowerhalf",
    "el": "edgelist",
    "nl": "nodelist",
}


def words(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,]+)', line)]


def place_of(number: str, people: int) -> int:
    if not (number.isdigit() and 1 <= int(number) <= people):
        raise ValueError(f"{number[:60]!r} is no number from 1 to {people:,}")
    return int(number) - 1


def chosen_relation(
    relations: Mapping[str, Relation], origin: str, settings: NetworkSettings
) -> Relation:
    if not relations:
        raise ValueError("it lists no ties")
    if settings.relation is None:
        if len(relations) > 1:
            raise InputError(
                f"{origin} holds the relations {', '.join(map(repr, relations))}. "
                "Name the one that you mean in network.relation."
            )
        return next(iter(relations.values()))
    for name, relation in relations.items():
        if name.lower() == settings.relation.lower():
            return relation
    raise unknown_name(f"relation in {origin}:", settings.relation, relations)


def list_pajek(text: str, origin: str, settings: NetworkSettings) -> Listing:
    """NetworkX's reader needs every label, and misreads a second section."""
    text = re.sub(r"(?m)^\s*%.*", "", text)
    sections = re.findall(r"(?ms)^[ \t]*\*(\w+)([^\n]*)(.*?)(?=^[ \t]*\*|\Z)", text)
    networks: dict[str, tuple[list[int], dict[str, str], Ties]] = {}
    title, sizes, labels, in_network = "", [0], {}, True
    for keyword, rest, body in sections:
        keyword, lines = keyword.lower(), list(filter(None, map(words, body.splitlines())))
        if keyword == "network":
            title, in_network = rest.strip(), True
        elif keyword == "vertices" and in_network:
            sizes = [int(size) for size in rest.split()]
            labels = {str(place_of(n, sizes[0]) + 1): more[0] for n, *more in lines if more}
        elif keyword in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            relation = re.match(r'\s*:\s*(\d+)\s*(?:"(.*)")?', rest)
            for number, ties in _ties(keyword, lines, sizes).items():
                name = number or (relation and (relation[2] or relation[1])) or title
                networks.setdefault(name, (sizes, labels, []))[2].extend(ties)
        elif keyword != "description":  # a partition or vector, which counts its vertices again
            in_network = False
    sizes, labels, ties = chosen_relation(networks, origin, settings)
    if two_mode := len(sizes) > 1 and 0 < sizes[1] < sizes[0]:
        ties = [(min(one, other), max(one, other), weight) for one, other, weight in ties]
    names = counted(sizes[0], origin)
    listing = numbered_listing(origin, "Pajek", names, *zip(*ties, strict=True))
    if labels:
        listing = with_labels(
            listing, pd.Series(dict(zip(names, names, strict=True)) | labels, name="label")
        )
    return replace(listing, nodes=listing.nodes.iloc[: sizes[two_mode]], two_mode=two_mode)


def _ties(keyword: str, lines: list[list[str]], sizes: list[int]) -> dict[str, Ties]:
    """By the number of the relation, where a line opens with one."""
    found: dict[str, Ties] = defaultdict(list)
    if keyword == "matrix":
        rows = sizes[-1] or sizes[0]
        width, cells = sizes[0] - rows or rows, [float(cell) for line in lines for cell in line]
        if len(cells) != rows * width:
            raise ValueError(f"the matrix has {len(cells):,} cells, not {rows:,} by {width:,}")
        ties = [(at // width, sizes[0] - width + at % width, w) for at, w in enumerate(cells) if w]
        return {"": ties}
    for line in lines:
        relation = line.pop(0)[:-1] if line[0].endswith(":") else ""
        if keyword.endswith("list"):
            one, *others = (place_of(word, sizes[0]) for word in line)
            found[relation] += [(one, other, 1) for other in others]
        else:
            one, other = (place_of(word, sizes[0]) for word in line[:2])
            # Drawing options, such as `c Blue`, may follow without a weight.
            weight = float(line[2]) if line[2:] and not line[2].isalpha() else 1
            found[relation].append((one, other, weight))
    return found


@dataclass
class Side:
    """The people of the rows, or of the columns."""

    size: int
    places: dict[str, int]
    """By label in capitals, as UCINET compares them."""
    labels: list[str]
    embedded: bool

    def place(self, word: str) -> int:
        if not self.embedded:
            return place_of(word, self.size)
        if word.upper() not in self.places:
            if len(self.labels) == self.size:
                raise ValueError(f"{word[:60]!r} is one more name than the {self.size:,} declared")
            self.places[word.upper()] = len(self.labels)
            self.labels.append(word)
        return self.places[word.upper()]


def list_dl(text: str, origin: str, settings: NetworkSettings) -> Listing:
    """Full and half matrices, edge lists and node lists."""
    header, *data = re.split(r"(?i)\bdata\s*:", text, maxsplit=1)
    embedded = {side.lower() for side in _EMBEDDED.findall(header)}
    opening, *lists = _LABELS.split(_EMBEDDED.sub("", header))
    # Among labels, only what has an equals sign is a key.
    assignment = r"(?i)\b(?:n|nr|nc|nm|format|diagonal)\s*=\s*\w+"
    stated = " ".join([opening, *re.findall(assignment, header)])
    keys = {key.lower(): value.lower() for key, value in _KEY.findall(stated)}
    labels = {
        (side or "").lower(): words(re.sub(assignment, "", listed))
        for side, listed in zip(lists[::2], lists[1::2], strict=True)
    }
    if not data or not ("n" in keys or {"nr", "nc"} <= set(keys)):
        raise ValueError("it needs `n =` and `data:`")

    def side(name: str, count: str) -> Side:
        size, named = int(keys.get(count) or keys["n"]), labels.get(name) or labels.get("", [])
        if len(named) > size:
            raise ValueError(f"it has {len(named):,} labels for {size:,} people")
        places = {label.upper(): place for place, label in enumerate(named)}
        return Side(size, places, list(named), bool(embedded & {"", name}))

    rows, columns = side("row", "nr"), side("col", "nc")
    layout = keys.get("format", "fullmatrix")
    layout = _SHORT.get(layout[:2], layout[:2]) + layout[2:]
    differ = rows.labels and columns.labels and set(rows.places).isdisjoint(columns.places)
    two_mode = bool(rows.size != columns.size or layout.endswith("2") or differ)
    if not (two_mode := two_mode or settings.layout == "two_mode"):
        rows.labels, rows.places = rows.labels or columns.labels, rows.places or columns.places
        columns = replace(rows, embedded=columns.embedded)  # which shares the labels
    names = counted(max(rows.size, columns.size), origin)

    count = int(keys.get("nm", 1))
    if "list" in layout:
        parts = filter(str.strip, re.split(r"(?m)^\s*[!|]\s*$", data[0]))
        relations = [list(_listed(part, layout, rows, columns)) for part in parts]
    else:
        cells, diagonal = iter(words(data[0])), keys.get("diagonal") != "absent"
        relations = [_matrix(cells, layout, diagonal, rows, columns) for _ in range(count)]
        if next(cells, None) is not None:
            raise ValueError("it has more cells than its header declares")
    titles = labels.get("matrix") or labels.get("level") or counted(len(relations), origin)
    ties = chosen_relation(dict(zip(titles, relations, strict=True)), origin, settings)
    if not ties:
        raise ValueError("it lists no ties")
    listing = numbered_listing(origin, f"UCINET DL, {layout}", names, *zip(*ties, strict=True))
    if rows.labels:
        called = pd.Series(rows.labels + names[len(rows.labels) :], names, name="label")
        listing = with_labels(listing, called)
    return replace(listing, nodes=listing.nodes.iloc[: rows.size], two_mode=two_mode)


def _listed(text: str, layout: str, rows: Side, columns: Side) -> Iterator[tuple[int, int, float]]:
    for number, (first, *others) in enumerate(filter(None, map(words, text.splitlines())), 1):
        # nodelist1b opens each person's line with their number of ties.
        one = place_of(str(number), rows.size) if layout.endswith("b") else rows.place(first)
        if layout.startswith("node"):
            yield from ((one, columns.place(other), 1) for other in others)
        elif others and (weight := float(others[1]) if others[1:] else 1):
            yield one, columns.place(others[0]), weight
        elif others:
            columns.place(others[0])


def _matrix(cells: Iterator[str], layout: str, diagonal: bool, rows: Side, columns: Side) -> Ties:
    present: dict[str, Callable[[int, int], bool]] = {
        "fullmatrix": lambda row, column: True,
        "upperhalf": lambda row, column: column >= row,
        "lowerhalf": lambda row, column: column <= row,
    }
    if layout not in present:
        raise ValueError(f"the format {layout!r} is not supported")

    def take() -> str:
        if (cell := next(cells, None)) is None:
            raise ValueError("it has fewer cells than its header declares")
        return cell

    order = [columns.place(take()) if columns.embedded else at for at in range(columns.size)]
    ties: Ties = []
    for row in range(rows.size):
        one = rows.place(take()) if rows.embedded else row
        for column, other in enumerate(order):
            if present[layout](row, column) and (diagonal or row != column):
                cell = take()
                if cell.upper() not in (".", "NA") and float(cell):
                    ties.append((one, other, float(cell)))
    return ties


def list_matrix_market(text: str, origin: str, settings: NetworkSettings) -> Listing:
    # Network Repository's banners often have one % only.
    content = re.sub(r"(?i)\A\s*%+ *MatrixMarket", "%%MatrixMarket", text).encode()
    rows, columns, entries, _, field, symmetry = mminfo(BytesIO(content))
    refuse_oversize(origin, max(rows, columns), entries)
    if field == "complex" or entries > len(content):
        raise ValueError("its entries are complex numbers, or fewer than it declares")
    matrix = coo_array(mmread(BytesIO(content)))
    kept = (matrix.data != 0) & ((matrix.row >= matrix.col) | (symmetry != "symmetric"))
    ties = matrix.row[kept], matrix.col[kept], np.asarray(matrix.data)[kept]
    names = counted(max(rows, columns), origin)
    listing = numbered_listing(origin, "Matrix Market", names, *ties)
    two_mode = rows != columns or settings.layout == "two_mode"
    return replace(listing, nodes=listing.nodes.iloc[:rows], two_mode=two_mode)
