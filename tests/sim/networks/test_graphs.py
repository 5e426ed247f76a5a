import networkx as nx
import numpy as np
import pandas as pd
import pytest

from normcascade.scenarios.errors import InputError
from normcascade.sim.networks.build import build_network
from normcascade.sim.networks.graphs import cascade_graph, from_networkx, to_networkx, write_graph
from normcascade.sim.networks.settings import NetworkSettings
from normcascade.sim.networks.statistics import overlap

READERS = {"graphml": nx.read_graphml, "gexf": nx.read_gexf}


@pytest.fixture(scope="module")
def network():
    return build_network(NetworkSettings(people=120, strong_degree=1, weak_degree=1), 0)


@pytest.fixture
def events():
    return pd.DataFrame(
        {
            "incident": 7,
            "violator": 0,
            "person": [1, 2, 3],
            "hop": [0, 1, 2],
            "told_by": [-1, 1, 2],
            "tie": pd.Categorical(["weak", "stranger", "stranger"]),
            "heeded": [True, True, False],
            "action": pd.Categorical(["gossip", "gossip", None]),
            "reason": ["<b>&\x1b", None, None],
        }
    )


def assert_same(one, other):
    assert np.array_equal(one.bounds, other.bounds)
    assert np.array_equal(one.contacts, other.contacts)
    assert one.attributes["group"].tolist() == other.attributes["group"].tolist()


def test_round_trip_through_networkx(network):
    back = from_networkx(to_networkx(network))
    assert_same(network, back)
    assert back.names is None


@pytest.mark.parametrize("suffix", READERS)
def test_round_trip_through_a_file(network, suffix, tmp_path):
    write_graph(to_networkx(network), path := tmp_path / f"a.{suffix}")
    assert_same(network, build_network(NetworkSettings(file=path), 0))


def test_nodes_of_any_type_come_back():
    graph = nx.grid_2d_graph(3, 3)
    graph.add_edge("hub", (1, 1))
    back = to_networkx(from_networkx(graph))
    assert set(map(frozenset, back.edges)) == set(map(frozenset, graph.edges))


def test_a_directed_multigraph_reduces_by_its_weights():
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from([(0, 1, 1), (0, 1, 2), (1, 0, 7), (1, 2, 3), (2, 2, 9)], "hours")
    network = from_networkx(graph, NetworkSettings(weight="hours", strong_from=5))
    assert list(to_networkx(network).edges(data="tie")) == [(0, 1, "strong"), (1, 2, "weak")]


@pytest.mark.parametrize(
    ("graph", "keys", "message"),
    [
        (nx.Graph(), {}, "no ties"),
        (nx.empty_graph(3), {}, "no ties"),
        (nx.Graph([(1, "1")]), {}, "same name"),
        (nx.path_graph(3), {"people": 50}, "no effect"),
        (nx.Graph([(0, 1, {"tie": "weak"}), (1, 2)]), {}, "edge '1' to '2'"),
        (nx.Graph([(0, 1, {"hours": 1}), (1, 2)]), {"weight": "hours"}, "edge '1' to '2'"),
    ],
)
def test_bad_graphs_are_refused(graph, keys, message):
    with pytest.raises(InputError, match=message):
        from_networkx(graph, NetworkSettings(**keys))


def test_overlap_is_the_share_of_other_contacts_in_common():
    graph = nx.karate_club_graph()
    network = from_networkx(graph)
    source, target, _ = network.ties()
    expected = [
        len(nx.common_neighbors(graph, a, b)) / len({*graph[a], *graph[b]} - {a, b})
        for a, b in zip(source, target, strict=True)
    ]
    assert overlap(network, source, target) == pytest.approx(expected)


@pytest.mark.parametrize("suffix", READERS)
def test_a_cascade_survives_export(events, suffix, tmp_path):
    network = from_networkx(nx.path_graph(["a", "b <&>", "c", "d", "e"]))
    write_graph(cascade_graph(network, events), path := tmp_path / f"a.{suffix}")
    graph = READERS[suffix](path)
    roles = [role for _, role in graph.nodes(data="cascade_role")]
    assert roles == ["violator", "witness", "told", "told", "unaware"]
    assert [hop for _, hop in graph.nodes(data="hop")] == [None, 0, 1, 2, None]
    assert [told for *_, told in graph.edges(data="gossip")] == [False, True, True, False]
    assert graph.nodes["c"]["told_by"] == "b <&>"
    assert graph.nodes["b <&>"]["reason"] == "<b>& "
    assert graph.nodes["d"]["heeded"] is False
    assert "action" not in graph.nodes["d"]


@pytest.mark.parametrize("suffix", READERS)
def test_attributes_that_gexf_reserves_or_that_mix_types_survive_export(suffix, tmp_path):
    graph = nx.path_graph(["a", "b", "c"])
    graph.nodes["a"].update(id="9", start="May", age=31)
    graph.nodes["b"].update(id="8", age="unknown")
    write_graph(to_networkx(from_networkx(graph)), path := tmp_path / f"a.{suffix}")
    back = build_network(NetworkSettings(file=path), 0)
    assert back.names.tolist() == ["a", "b", "c"]
    assert {"31", "unknown", "May", "9"} <= set(back.attributes.astype(str).to_numpy().ravel())


def test_export_refuses_without_harming_an_older_file(network, events, tmp_path):
    with pytest.raises(InputError, match="2 incidents"):
        cascade_graph(network, events.assign(incident=[1, 1, 2]))
    with pytest.raises(InputError, match=r"\.graphml or \.gexf"):
        write_graph(nx.path_graph(2), tmp_path / "a.png")
    (path := tmp_path / "a.graphml").write_text("older")
    with pytest.raises(InputError, match="attributes"):
        write_graph(nx.Graph([(0, 1, {"when": {1, 2}})]), path)
    assert path.read_text() == "older"
