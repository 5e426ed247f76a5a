"""NetworkX graphs in and out, and the files that NetworkX reads and writes."""

import gzip
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, parse, tostring

import networkx as nx
import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.vocabulary import Tie
from ..network import Network
from .assembly import assemble, only_ties
from .listing import (
    Listing,
    refuse_oversize,
    with_labels,
    with_node_table,
)
from .settings import FILE_KEYS, GENERATOR_KEYS, NetworkSettings

WRITERS = {".graphml": nx.write_graphml, ".gexf": nx.write_gexf}
# GEXF gives these node attributes a meaning of its own: `id` would replace a person's name.
RESERVED = ("id", "pid", "start", "end")
# XML forbids these, and a model's reason may hold one.
CONTROL_CHARACTERS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
GEXF = "{http://www.gexf.net/1.2draft}"
_WHOLE_NUMBERS = ("byte", "short", "biginteger")
_NUMBERS = ("int", "integer", "long", "float", "double")
EDGE_WITH_DATA = re.compile(r"^[^\s,;#]+([ \t,;])[^\s,;]+\1\{('.*)?\}\s*$", re.M)
# A string or comment, a key that opens with an underscore, or a number that NetworkX misreads.
_GML_DIALECT = re.compile(r'"[^"]*"|#.*|(?<!\S)(?:_\w+|[+-]?\d+[eE][+-]?\d+|-?(?:NaN|Inf))(?!\S)')


def from_networkx(graph: nx.Graph, settings: NetworkSettings | None = None) -> Network:
    """Reduce any graph, directed or with parallel edges too, by the rules for `network.file`."""
    settings = settings or NetworkSettings()
    if keys := settings.changed([*GENERATOR_KEYS, *FILE_KEYS]):
        raise InputError(f"network.{keys[0]} has no effect on a graph that you give. Remove it.")
    nodes = {str(node): node for node in graph}
    if len(nodes) < len(graph):
        raise InputError(
            "Two nodes of the graph have the same name as text, such as 1 and '1'. Rename one."
        )
    listing = only_ties(list_graph(graph, "the graph", "a NetworkX graph"), settings)
    network = assemble(with_node_table(listing, settings), settings).network
    names = [nodes.get(name, name) for name in node_names(network)]
    numbered = names == list(range(len(names)))
    return replace(network, names=None if numbered else np.fromiter(names, object))


def to_networkx(network: Network) -> nx.Graph:
    """A graph with a `tie` on every edge. Its nodes are people's names, in the order of people."""
    names = node_names(network)
    graph = nx.Graph()
    graph.add_nodes_from(names)
    if network.attributes is not None:
        for column, values in network.attributes.items():
            known = zip(names, values.tolist(), values.notna(), strict=True)
            by_name = {name: value for name, value, is_known in known if is_known}
            nx.set_node_attributes(graph, by_name, str(column))
    source, target, strong = (array.tolist() for array in network.ties())
    graph.add_edges_from(
        (names[one], names[other], {"tie": (Tie.STRONG if is_strong else Tie.WEAK).value})
        for one, other, is_strong in zip(source, target, strong, strict=True)
    )
    return graph


def node_names(network: Network) -> list[Any]:
    return list(range(network.people)) if network.names is None else network.names.tolist()


def list_graph(graph: nx.Graph, origin: str, layout: str) -> Listing:
    refuse_oversize(origin, len(graph), graph.number_of_edges())
    edges = list(graph.edges(data=True))
    details = attribute_table((data for *_, data in edges), graph.graph.get("edge_default", {}))
    nodes = attribute_table(graph.nodes.values(), graph.graph.get("node_default", {}))
    nodes.index = pd.Index([str(node) for node in graph], dtype=str)
    notes = ()
    if "weight" in details and (unweighted := details["weight"].isna().sum()):
        # GEXF and NetworkX both say so, and Gephi leaves a weight of 1 out of its files.
        details["weight"] = details["weight"].where(details["weight"].notna(), 1)
        notes = (f"Edges without a weight, given the weight 1: {unweighted:,}.",)

    source, target = (pd.Series([str(edge[end]) for edge in edges], dtype=str) for end in (0, 1))
    # An edge's id says nothing of its strength.
    details = details.drop(columns="id", errors="ignore")
    return Listing(origin, layout, source, target, details, nodes, notes=notes)


def attribute_table(
    items: Iterable[Mapping[Any, Any]], defaults: Mapping[Any, Any]
) -> pd.DataFrame:
    """A row for each node or edge, without nested values such as Gephi's colours and positions."""
    rows = [
        {
            str(key).strip().lower(): value
            for key, value in {**defaults, **item}.items()
            if pd.api.types.is_scalar(value)
        }
        for item in items
    ]
    return pd.DataFrame(rows, index=range(len(rows)), dtype=object)


def cascade_graph(network: Network, events: pd.DataFrame) -> nx.Graph:
    """The whole network, with the events of one incident marked on its people and ties."""
    if (incidents := events["incident"].nunique()) != 1:
        raise InputError(
            f"The events cover {incidents} incidents, and a cascade is one. "
            'Select its rows first, as in events[events["incident"] == 0].'
        )
    if events["person"].duplicated().any():
        raise InputError("A person occurs twice in the events. Select the rows of one mind.")
    graph, names = to_networkx(network), node_names(network)
    nx.set_node_attributes(graph, dict.fromkeys(graph, "unaware"), "cascade_role")
    nx.set_edge_attributes(graph, dict.fromkeys(graph.edges, False), "gossip")
    graph.nodes[names[events["violator"].iloc[0]]]["cascade_role"] = "violator"
    for event in events.to_dict("records"):
        name = names[event["person"]]
        node = graph.nodes[name]
        node.update(cascade_role="witness", hop=event["hop"], heeded=bool(event["heeded"]))
        node["tie_to_violator"] = str(event["tie"])
        node.update({k: str(event[k]) for k in ("action", "reason") if pd.notna(event.get(k))})
        if event["told_by"] >= 0:
            teller = names[event["told_by"]]
            node.update(cascade_role="told", told_by=str(teller))
            if graph.has_edge(teller, name):
                graph.edges[teller, name].update(gossip=True, hop=event["hop"])
    return graph


def write_graph(graph: nx.Graph | Network, path: str | Path) -> None:
    """Write GraphML or GEXF, as the suffix of `path` says."""
    path, graph = Path(path), to_networkx(graph) if isinstance(graph, Network) else graph
    if (writer := WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot tell a format from {path.name!r}. End it in .graphml or .gexf.")
    try:
        # In memory first, so that a graph that cannot be written leaves an older file whole.
        writer(portable(graph), buffer := BytesIO())
        path.write_bytes(CONTROL_CHARACTERS.sub(b" ", buffer.getvalue()))
    except (TypeError, nx.NetworkXError) as error:
        raise InputError(
            f"Cannot write {path}: {error}. Keep only text, numbers and booleans as attributes."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def portable(graph: nx.Graph) -> nx.Graph:
    """A copy whose node attributes have one type each, and no name that a format reserves."""
    copy = graph.copy()
    types = defaultdict(set)
    for data in copy.nodes.values():
        data.update({f"node_{key}": data.pop(key) for key in RESERVED if key in data})
        for key, value in data.items():
            types[key].add(type(value))
    for key, found in types.items():
        if len(found) > 1:
            common = float if found == {int, float} else str
            values = nx.get_node_attributes(copy, key).items()
            nx.set_node_attributes(copy, {node: common(value) for node, value in values}, key)
    return copy


def list_xml(path: Path) -> Listing:
    """GraphML and GEXF, brought from each tool's dialect into the one that NetworkX reads."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        root = parse(file).getroot()
    own, _, kind = root.tag.rpartition("}")
    if kind not in ("graphml", "gexf"):
        raise ValueError(f"it holds <{kind}>")
    namespace = GEXF if kind == "gexf" else GRAPHML
    for element in root.iter():
        space, _, tag = element.tag.rpartition("}")
        element.tag = namespace + tag if space == own else element.tag
    inner = namespace + ("nodes" if kind == "gexf" else "graph")
    groups = [node for node in root.iter(f"{namespace}node") if node.find(inner) is not None]
    for edge in root.iter(f"{namespace}edge"):  # our ties have no direction
        edge.attrib.pop("type" if kind == "gexf" else "directed", None)
    with warnings.catch_warnings(action="ignore"):
        graph = _gexf(root) if kind == "gexf" else _graphml(root, groups)
    edges = graph.number_of_edges()
    graph.remove_nodes_from([group.get("id") for group in groups])
    return (
        list_graph(graph, str(path), "GEXF" if kind == "gexf" else "GraphML")
        .noting("Groups of nodes, which are not people", len(groups))
        .noting("Edges to such a group dropped", edges - graph.number_of_edges())
        .noting("Further graphs in the file, not read", len(root.findall(f"{namespace}graph")) - 1)
    )


def _remove(root: Element, unwanted: set[Element]) -> None:
    for parent in root.iter() if unwanted else ():
        parent[:] = [child for child in parent if child not in unwanted]


def _graphml(root: Element, groups: list[Element]) -> nx.Graph:
    for group in groups:  # yEd calls a closed group a folder
        group.set("yfiles.foldertype", "group")
    kinds = {}
    for key in root.iter(f"{GRAPHML}key"):
        kind = kinds[key.get("id")] = key.get("attr.type", "string")
        if kind not in (*_NUMBERS, "boolean"):
            key.set("attr.type", "long" if kind in _WHOLE_NUMBERS else "string")
        key.set("attr.name", key.get("attr.name") or key.get("id", ""))
    unwanted = {d for d in root.iter(f"{GRAPHML}default") if not (d.text or "").strip()}
    for data in root.iter(f"{GRAPHML}data"):
        kind, text = kinds.get(data.get("key"), ""), data.text or ""
        if kind.startswith(("vector", "python")):  # graph-tool's positions and pickles
            unwanted.add(data)
        elif kind in ("float", "double") and "0x" in text:  # and its exact numbers
            data.text = repr(float.fromhex(text))
    _remove(root, unwanted)
    return nx.read_graphml(BytesIO(tostring(root)), force_multigraph=True)


def _gexf(root: Element) -> nx.Graph:
    for graph in root.iter(f"{GEXF}graph"):
        graph.set("timeformat", "string")
    for attribute in root.iter(f"{GEXF}attribute"):
        if (kind := attribute.get("type", "")) not in (*_NUMBERS, "boolean"):
            numeric = kind in (*_WHOLE_NUMBERS, "bigdecimal")
            attribute.set("type", "double" if numeric else "string")
    for value in root.iter(f"{GEXF}attvalue"):
        value.set("for", value.get("for") or value.get("id", ""))  # as version 1.0 called it
    _remove(root, {value for value in root.iter(f"{GEXF}attvalue") if not value.get("value")})
    graph = nx.read_gexf(BytesIO(tostring(root)))
    for *_, data in graph.edges(data=True):
        for name, values in data.items():
            if name.lower() == "weight" and isinstance(values, list):  # one for each period
                data[name] = max(value for value, *_ in values)
    return graph


def list_gml(text: str, origin: str, _: NetworkSettings) -> Listing:
    def standard(found: re.Match[str]) -> str:
        word = found[0]
        if word[0] in '"#':
            return word.replace("\n", " ")
        return f"x{word}" if word[0] == "_" else re.sub("E", ".0E", word.upper())

    # Few tools declare it when a pair is listed twice.
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1)
    graph = nx.parse_gml(_GML_DIALECT.sub(standard, text), label="id")
    listing = _valued(list_graph(graph, origin, "GML"))
    names = listing.nodes.filter(["label", "name"])
    return with_labels(listing, names.iloc[:, 0]) if names.shape[1] else listing


def list_node_link(text: str, origin: str, _: NetworkSettings) -> Listing:
    """As NetworkX and D3 write it. D3's links may give a node's place in the list for its id."""
    data = json.loads(text)
    key = next((key for key in ("links", "edges") if key in data), None)
    if key is None or "nodes" not in data:
        raise ValueError('it needs "nodes", and "links" or "edges"')
    nodes, links = data["nodes"], data[key]
    for node in nodes:  # Graphology's and Sigma's name for it
        if "key" in node:
            node.setdefault("id", node["key"])
    ids = [node.get("id", place) for place, node in enumerate(nodes)]
    known = set(map(str, ids))
    ends = [(link, end) for link in links for end in ("source", "target")]
    for link, end in ends:  # a layout that D3 has run holds whole nodes
        if isinstance(link[end], dict):
            link[end] = link[end].get("id", link[end].get("index"))
    if strangers := [link[end] for link, end in ends if str(link[end]) not in known]:
        if not all(link[end] in range(len(ids)) for link, end in ends):
            raise ValueError(f"a link names {strangers[0]!r}, which is no node")
        for link, end in ends:
            link[end] = ids[link[end]]
    for item in (*nodes, *links):
        item.pop("key", None)
        item.update(item.pop("attributes", {}))
    graph = nx.node_link_graph({"nodes": nodes, "edges": links}, edges="edges")
    graph = nx.relabel_nodes(graph, {node: str(node) for node in graph})  # 1 and "1" are one node
    listing = _valued(list_graph(graph, origin, "node-link JSON"))
    unnamed = "name" in listing.nodes and not any("id" in node for node in nodes)
    return with_labels(listing, listing.nodes["name"]) if unnamed else listing


def _valued(listing: Listing) -> Listing:
    """Newman's GML files and D3's examples call a weight `value`."""
    if "value" in listing.details and "weight" not in listing.details:
        values = listing.details["value"]
        details = listing.details.assign(value=values.where(values.notna(), 1))
        listing = replace(listing, weight="value", details=details)
    return listing


def list_edges_with_data(text: str, origin: str, _: NetworkSettings) -> Listing:
    first = EDGE_WITH_DATA.search(text)
    lines = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text).splitlines()  # as NumPy prints a number
    lines = [line.strip() for line in lines if line.strip() and not line.startswith("# ")]
    separator = first[1] if first else " "
    graph = nx.parse_edgelist(lines, None, separator, nx.MultiGraph)  # pyright: ignore
    if graph.number_of_edges() < len(lines):
        raise ValueError("a line names fewer than two people")
    return list_graph(graph, origin, "NetworkX's edge list")
