import gzip
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from normcascade.scenarios.errors import InputError
from normcascade.sim.networks import files, listing
from normcascade.sim.networks.build import build_network
from normcascade.sim.networks.graphs import to_networkx
from normcascade.sim.networks.settings import NetworkSettings

EXAMPLES = Path(__file__).parents[3] / "examples"
TRIO = {("1", "2"): "strong", ("2", "10"): "weak", ("1", "10"): "weak"}


def load(file, **keys):
    return build_network(NetworkSettings(file=file, **keys), 0)


def ties(network):
    return {(one, other): tie for one, other, tie in to_networkx(network).edges(data="tie")}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")

    def read(text, name="ties.csv", nodes=None, **keys):
        (folder / name).write_text(text, encoding="utf-8")
        if nodes:
            keys["nodes"] = folder / "people.csv"
            keys["nodes"].write_text(nodes, encoding="utf-8")
        return load(folder / name, **keys)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "source,target,tie\n1,2,strong\n2,10,weak\n1,10,weak\n",
        "\ufeffTo;From;Tie\r\n2;1;Strong\r\n\r\n10;2;WEAK\r\n10;1;weak\r\n",
        "Source,Target,Type,Id,Label,Weight\n1,2,Directed,0,,5.0\n2,10,Directed,1,,1.0\n"
        "1,10,Directed,2,,1.0\n",
        "% asym posweighted\n% 3 3 3\n1 2 5 1200\n2 10 1 1300\n1 10 1 1400\n",
        "# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\tWeight\n1\t2\t5\n2\t10\t1\n1\t10\t1\n",
        "1 2 strong\n2 10 weak\n1 10 weak\n",
        "Our survey\n\nego;alter;weight\n1;2;2,5\n2;10;0,5\n1;10;0,5\n",
    ],
    ids=["clean", "spreadsheet", "gephi", "konect", "snap", "bare", "titled"],
)
def test_exports_load_as_saved(read, text):
    assert ties(read(text)) == TRIO


def test_spreadsheets_parquet_and_gzip(tmp_path):
    table = pd.DataFrame({"source": [1, 2, 1], "target": [2, 10, 10], "weight": [5, 1, 1]})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"1 2 5\n2 10 1\n1 10 1\n"))
    assert [ties(load(file)) for file in tmp_path.iterdir()] == [TRIO] * 3


def test_names_keep_their_marks_and_spaces(read):
    network = read("\ufeffsource,target\nAnn Lee,#2\n#2,NA\nNA,007\n007,7\n7,Ann Lee\n")
    assert network.names.tolist() == ["7", "007", "#2", "Ann Lee", "NA"]
    assert len(ties(network)) == 5


def test_names_that_look_alike_are_one_person_or_get_a_note(read):
    text = "source,target\n1,Jos\u00e9\nJose\u0301,2.0\n2,1.0\nann,NA\nAnn,NA\n"
    network = read(text, nodes="id,group\n1.0,x\n")
    assert network.names.tolist() == ["1", "2", "Ann", "Jos\u00e9", "NA", "ann"]
    assert network.attributes["group"][0] == "x"
    assert "letter case" in network.notes[-2]
    assert "missing values" in network.notes[-1]


def test_a_pair_takes_its_strongest_row_and_the_notes_count_the_rest(read):
    network = read("source,target,weight\na,b,1\nb,a,5\na,b,2\nb,c,3\nd,d,9\n", strong_from=4)
    assert ties(network) == {("a", "b"): "strong", ("b", "c"): "weak"}
    assert network.notes[0] == "4 people and 2 ties, 1 of them strong."
    assert network.notes[2:] == (
        "Repeated or reversed pairs merged, keeping the strongest: 2.",
        "Ties from a person to themself dropped: 1.",
        "People without ties, such as 'd': 1.",
    )
    assert ties(read("source,target,tie\na,b,strong\nb,a,weak\n")) == {("a", "b"): "strong"}


@given(st.permutations(["b,a,1", "a,b,5", "10,a,2", "9,10,4", "B,9,1", "b,9,3"]))
def test_row_order_changes_nothing(read, rows):
    network = read("\n".join(["source,target,weight", *rows]), strong_from=4)
    assert network.names.tolist() == ["9", "10", "B", "a", "b"]
    assert [pair for pair, tie in ties(network).items() if tie == "strong"] == [
        ("9", "10"),
        ("a", "b"),
    ]


@pytest.mark.parametrize("weight", ["", ",1.0"])
def test_without_telling_weights_embedded_ties_are_strong(read, weight):
    graph = nx.barbell_graph(4, 1)
    network = read("".join(f"{a},{b}{weight}\n" for a, b in graph.edges), strong_share=0.85)
    assert [pair for pair, tie in ties(network).items() if tie == "weak"] == [
        ("3", "4"),
        ("4", "5"),
    ]
    assert "overlap" in network.notes[1]


def test_keys_choose_between_a_tie_column_and_a_weight(read):
    text = "source,target,tie,Hours Met\na,b,weak,9\nb,c,strong,1\n"
    assert ties(read(text))["a", "b"] == "weak"
    assert ties(read(text, weight="hours met"))["a", "b"] == "strong"


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("", {}, "empty"),
        ("source,target\n", {}, "no ties"),
        ("source,target\na,a\n", {}, "no ties"),
        ("source,target\na,b\nc,\n", {}, "row 3: target is empty"),
        ("source,target,tie\na,b,weak\nb,c,close\n", {}, "row 3: the tie is 'close'"),
        ("source,target,weight\na,b,1\nb,c,\n", {}, "row 3: weight is empty"),
        ("source,target,hours\na,b,1\n", {"weight": "hour"}, "Did you mean 'hours'"),
        ("source,target\na,b\n", {"strong_from": 2}, "Set network.weight"),
        ("who,whom\na,b\nb,c\n", {}, "may be a header"),
        ("who,whom,hours\na,b,1\nb,c,2\n", {}, "needs the columns source and target"),
        ("0 1 0 0 1\n1 0 1 0 0\n0 1 0 1 0\n", {}, "5 columns and no header"),
        ("a\nb\n", {}, "needs the columns source and target"),
        ("<graphml", {"name": "a.graphml"}, "cannot be read as .graphml"),
        ("<html/>", {"name": "a.gexf"}, "cannot be read as .gexf"),
        ("source,target\na,b\n", {"nodes": "id,group\nx,1\n"}, "names nobody"),
        ("source,target\na,b\n", {"nodes": "id,group\na,1\na,2\n"}, "row 3: 'a' is listed before"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


def test_files_past_the_limits_are_refused(read, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PEOPLE", 2)
    monkeypatch.setattr(files, "MAX_GRAPH_BYTES", 5)
    with pytest.raises(InputError, match="3 people"):
        read("1 2\n2 3\n")
    with pytest.raises(InputError, match="limit of 5 bytes"):
        read("<graphml/>", "a.graphml")


def test_a_node_table_adds_attributes_and_people_without_ties(read):
    nodes = "Id,Label,Gender,Mind\n0,b,F,gpt-5.2\n1,a,man,\n2,d,other,human\n"
    network = read("source,target\na,b\nb,c\n", nodes=nodes)
    assert network.names.tolist() == ["a", "b", "c", "d"]
    assert network.attributes[["gender", "mind"]].fillna("?").to_dict("list") == {
        "gender": ["male", "female", "?", "other"],
        "mind": ["?", "gpt-5.2", "?", "human"],
    }
    assert network.notes[2:] == (
        "People with no row in people.csv, such as 'c': 1.",
        "People without ties, such as 'd': 1.",
        "People whose gender is not given as male or female, such as 'c': 2.",
    )


def test_graphml_defaults_apply_and_parallel_edges_merge(read):
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="t" for="edge" attr.name="tie" attr.type="string"><default>weak</default></key>
    <key id="g" for="node" attr.name="group" attr.type="string"><default>x</default></key>
    <graph edgedefault="directed">
    <node id="1"><data key="g">y</data></node><node id="2"/><node id="10"/>
    <edge source="1" target="2"/><edge source="1" target="2"><data key="t">strong</data></edge>
    <edge source="2" target="10"/><edge source="10" target="1"/>
    </graph></graphml>"""
    network = read(text, "a.graphml")
    assert ties(network) == TRIO
    assert network.attributes["group"].tolist() == ["y", "x", "x"]
    overridden = read(text, "a.graphml", nodes="id,group\n2,z\n1,\n")
    assert overridden.attributes["group"].tolist() == ["y", "z", "x"]


def test_gephi_gexf_leaves_out_weights_of_one(read):
    text = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph defaultedgetype="undirected">
    <nodes><node id="1"/><node id="2"/><node id="10"/></nodes><edges>
    <edge id="0" source="1" target="2" weight="3.0"/><edge id="1" source="2" target="10"/>
    <edge id="2" source="1" target="10"/></edges></graph></gexf>"""
    assert ties(read(text, "a.GEXF")) == TRIO


def test_the_example_tables():
    network = load(EXAMPLES / "synthetic_ties.csv", nodes=EXAMPLES / "synthetic_people.csv")
    assert network.notes[0] == "60 people and 240 ties, 90 of them strong."
    assert network.attributes["group"].nunique() == 3


@pytest.mark.parametrize("keys", [{}, {"strong_from": 4}])
def test_the_residence_hall(shared, keys):
    network = load(shared / "networks/out.moreno_oz_oz", **keys)
    assert network.notes[0] == "217 people and 1,839 ties, 662 of them strong."


def test_the_primary_school(shared):
    file = shared / "networks/sp_data_school_day_1_g.gexf"
    as_it_is = load(file)
    assert as_it_is.notes[0].startswith("236 people and 5,899 ties")
    assert "overlap" in as_it_is.notes[1]
    assert "'duration'" in as_it_is.notes[1]
    assert set(as_it_is.attributes["gender"]) == {"male", "female", "Unknown"}
    long_talks = sum(seconds >= 300 for *_, seconds in nx.read_gexf(file).edges(data="duration"))
    assert load(file, weight="duration", strong_from=300).ties()[2].sum() == long_talks
