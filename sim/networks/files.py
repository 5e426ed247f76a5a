"""`network.file`: which format a user's own network is in, and the steps of reading it."""

import re
from dataclasses import replace
from pathlib import Path

from ...scenarios.errors import InputError
from ...scenarios.table_files import TYPED_FILES, check_size, text_blocks, unpacked_size, whole_text
from ...scenarios.tables import SPREADSHEETS, reading
from .assembly import Reading, assemble, only_ties, refuse_codes
from .edge_tables import list_table
from .listing import Listing, one_mode, with_node_table
from .settings import TABLE_KEYS, NetworkSettings

# NetworkX needs about twenty times a graph file's size in memory.
MAX_GRAPH_BYTES = 200_000_000
# How the text of each format opens, after any comments.
OPENINGS = {
    ".graphml": r"<\?xml\b|<(graphml|gexf)\b",
    ".json": r'\{\s*"\w+"\s*:',
    ".net": r"\*(network|vertices)\b",
    ".dl": r"dl[\s,]+(n|nr|nc|nm|format|labels)\b\s*[=,\s]",
    ".gml": r"((creator|version)\s.*\s+)*graph\s*\[",
    ".edgelist": r"[^\s,;]+([ \t,;])[^\s,;]+\1\{('.*)?\}\s*$",
}


def read_network(path: Path, settings: NetworkSettings) -> Reading:
    listing = only_ties(_list_file(path.expanduser(), settings), settings)
    refuse_codes(listing, settings)
    return assemble(with_node_table(one_mode(listing, settings), settings), settings)


def graph_format(path: Path) -> tuple[str | None, str]:
    """The usual suffix of the file's format unless it is a table, and its opening comments."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".graphml", ".gexf", ".json"):  # which need not be UTF-8, or in lines
        return suffix, ""
    if suffix in SPREADSHEETS or suffix in TYPED_FILES:
        return None, ""
    with reading(path):
        start = next(text_blocks(path), "")
    comments = re.split(r"(?m)^[ \t]*(?=[^#%\s])", start, maxsplit=1)[0]
    if re.match(r"(?i)\s*%+ *MatrixMarket", comments):
        return ".mtx", comments
    rest = start[len(comments) :].lstrip()
    found = [name for name, opening in OPENINGS.items() if re.match(opening, rest, re.I | re.M)]
    return found[0] if found else suffix if suffix in (".mtx", ".gml", ".dl") else None, comments


def _list_file(path: Path, settings: NetworkSettings) -> Listing:
    kind, comments = graph_format(path)
    has_parts = kind in (".net", ".dl") or path.suffix.lower() in SPREADSHEETS
    if settings.relation and not has_parts:
        raise InputError(f"{path} holds one relation only. Remove network.relation.")
    if kind is None:
        if path.suffix.lower() == ".adjlist" and not settings.layout:
            settings = settings.model_copy(update={"layout": "nominations"})
        listing = list_table(path, settings)
        is_konect_two_mode = bool(re.match(r"\s*%+\s*bip\b", comments))
        return replace(listing, two_mode=True) if is_konect_two_mode else listing
    if keys := settings.changed(TABLE_KEYS):
        raise InputError(f"network.{keys[0]} is for tables, and {path} is none. Remove it.")
    with reading(path):
        listing = _list_graph_file(path, kind, settings)
    if settings.layout not in (None, "pairs", "two_mode"):
        raise InputError(f"{path} is {listing.layout}, and no table. Remove network.layout.")
    return listing if listing.two_mode else _by_marked_modes(listing, settings)


def _list_graph_file(path: Path, kind: str, settings: NetworkSettings) -> Listing:
    from . import graphs, numbered_formats

    readers = {
        ".net": numbered_formats.list_pajek,
        ".dl": numbered_formats.list_dl,
        ".json": graphs.list_node_link,
        ".gml": graphs.list_gml,
        ".mtx": numbered_formats.list_matrix_market,
        ".edgelist": graphs.list_edges_with_data,
    }
    check_size(path, unpacked_size(path), MAX_GRAPH_BYTES)
    text = whole_text(path) if kind in readers else ""
    try:
        if kind in readers:
            return readers[kind](text, str(path), settings)
        return graphs.list_xml(path)
    except InputError:
        raise
    # NetworkX passes on whatever its parsing of a malformed file runs into.
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {kind} ({str(error)[:200]}). "
            "Export it again, or as an edge table."
        ) from None


def _by_marked_modes(listing: Listing, settings: NetworkSettings) -> Listing:
    """NetworkX marks the second mode with `bipartite`, and igraph with `type`."""
    marks = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
    for name in ("bipartite", "type") if settings.layout != "pairs" else ():
        if name not in listing.nodes:
            continue
        is_event = listing.nodes[name].astype(str).str.lower().map(marks)
        first, second = listing.source.map(is_event), listing.target.map(is_event)
        if is_event.notna().all() and (first != second).all():
            swapped = first.astype(bool)
            return replace(
                listing,
                source=listing.source.mask(swapped, listing.target),
                target=listing.target.mask(swapped, listing.source),
                nodes=listing.nodes[~is_event.astype(bool)].drop(columns=name),
                two_mode=True,
            )
    if settings.layout == "two_mode":
        raise InputError(
            f"{listing.origin} does not say which nodes are people. Give those the attribute "
            "bipartite = 0 and the others 1, or remove network.layout."
        )
    return listing
