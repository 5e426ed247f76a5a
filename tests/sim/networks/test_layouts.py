"""The kinds of file that the field uses. Each small file is made up, in a real tool's layout."""

import gzip
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io

from normcascade.scenarios.errors import InputError
from normcascade.sim import NetworkSettings, build_network, from_networkx, to_networkx

FIXTURES = Path(__file__).parent / "fixtures"


def load(file, **keys):
    return build_network(NetworkSettings(file=file, **keys), 0)


def drawn(network):
    """Such as "a=b b-c d": a strong tie, a weak one, and somebody with none."""
    graph = to_networkx(network)
    ties = [f"{a}{'=' if tie == 'strong' else '-'}{b}" for a, b, tie in graph.edges(data="tie")]
    return " ".join([*ties, *nx.isolates(graph)])


def pairs(network):
    return drawn(network).replace("=", "-")


@pytest.fixture
def read(tmp_path):
    def read(text, name="ties.csv", nodes=None, **keys):
        (tmp_path / name).write_text(text, encoding="utf-8")
        if nodes:
            keys["nodes"] = tmp_path / "people.csv"
            keys["nodes"].write_text(nodes, encoding="utf-8")
        return load(tmp_path / name, **keys)

    return read


OLA = "Ola-Pim Pim-Rui"
SAMPLES = {
    "all_pairs_zero_one.csv": f"{OLA} Rui-Suvi",
    "matrix_id_columns.csv": "id1-id2 id1-id3 id2-id3 id3-id4 id4-id5",
    "one_space.txt": "1-2 1-3 2-3 3-4 4-5",
    "only_a_loop.csv": "a-b b-c d",
    "r_write_table.txt": "a-b a-d b-c c-d",
    "hash_edges.csv hash_nodes.csv": "0-1 1-2 2-3 4",
    "hash_edges.csv hash_nodes_named.csv": "0-1 1-2 2-3",
    "ijw.csv": "1-2 2-3 3-4",
    "several_alters.csv": "ann-bob ann-cat bob-cat cat-dan",
    "networkx_default.edgelist": "0-1 0-2 1-2",
    "signed.csv": f"{OLA} Rui-Suvi",
    "yed_group.graphml": "n0::n0-n0::n1 n0::n1-n1::n0 n1::n0-n1::n1",
    "igraph_names.graphml igraph_people.csv": OLA,
    "igraph_names.graphml": "n0-n1 n1-n2",
    "vector.graphml": "n0-n1 n1-n2",
    "v13.gexf": OLA,
    "mixed.gexf": OLA,
    "tiny.net": "1-2 2-3",
    "tiny.dl": "1-2 2-3",
    "tiny.gml": "1-2",
    "pattern.mtx": "1-2 2-3 3-4",
    "nodexl_like.xlsx": OLA,
}


# The key without which the file is refused, and the reading that it gives.
DOUBTFUL_SAMPLES = {
    "time_first.txt": ({"layout": "contacts"}, "11-12 11-13 12-13 13-14"),
    "r_edges.csv r_nodes.csv": ({"node_id": "staff_no"}, "2-3 3-5 5-8"),
    "siena_wave.dat": ({"tie_values": 1}, "1-2 2-3 3-5 4 6"),
    "survey_codes.csv": (
        {"nobody": "77777777,88888888,99999999"},
        "90010001-90010002 90010002-90010003 90010003-90010004",
    ),
    "ego_alter_ties.csv": ({"within": "egoid"}, "1:1-1:2 1:2-1:3 2:1-2:2 2:1-2:3 3:1-3:2 3:2-3:3"),
    "count_line.txt": ({"layout": "counted_pairs"}, "1-2 1-3 2-3 3-4 5"),
    "forms_grid.csv": ({"tie_values": "Acquaintance,Close"}, "Ola-Pim Ola-Rui"),
}


def sample(names, **keys):
    file, *nodes = (FIXTURES / name for name in names.split())
    return load(file, nodes=nodes[0] if nodes else None, **keys)


@pytest.mark.parametrize("names", DOUBTFUL_SAMPLES)
def test_a_doubtful_sample_is_refused_with_the_key_that_reads_it(names):
    keys, expected = DOUBTFUL_SAMPLES[names]
    ((key, value),) = keys.items()
    with pytest.raises(InputError, match=f"network.{key}") as refusal:
        sample(names)
    assert f'"{value}"' in str(refusal.value) or names == "forms_grid.csv"
    assert pairs(sample(names, **keys)) == expected


@pytest.mark.parametrize("names", SAMPLES)
def test_each_sample_has_its_people_and_ties(names):
    assert pairs(sample(names)) == SAMPLES[names]


def test_the_samples_weights_notes_and_attributes():
    assert drawn(sample("time_first.txt", layout="contacts")) == "11=12 11-13 12-13 13-14"
    assert drawn(sample("r_write_table.txt")) == "a=b a-d b-c c-d"
    assert drawn(sample("ijw.csv")) == "1=2 2-3 3-4"
    assert any("negative 'rating'" in n and n.endswith(": 1.") for n in sample("signed.csv").notes)
    assert sample("r_edges.csv r_nodes.csv", node_id="staff_no").attributes.to_dict("list") == {
        "gender": ["female", "male"] * 2
    }
    assert sample("hash_edges.csv hash_nodes_named.csv").attributes.to_dict("list") == {
        "name": ["Ola", "Pim", "Rui", "Suvi"],
        "gender": ["female", "male", "male", "female"],
    }
    genders = sample("igraph_names.graphml igraph_people.csv").attributes["gender"]
    assert genders.tolist() == ["female", "male", "male"]


def roster(column, yes, no):
    said = {"a,b": yes, "a,c": no, "a,d": no, "b,c": yes, "b,d": no, "c,d": no}
    return f"from,to,{column}\n" + "".join(f"{pair},{cell}\n" for pair, cell in said.items())


# a and b are close, b and c less so, and d has no tie.
WEIGHTED, PLAIN = "a=b b-c d", "a-b b-c d"
NUMBERED = "1=2 2-3 4"
ROWS = ["0 5 0 0", "5 0 1 0", "0 1 0 0", "0 0 0 0"]
GRID = "\n".join(ROWS) + "\n"
NAMED = "".join(f"{name} {row}\n" for name, row in zip("abcd", ROWS, strict=True))
COUNTED = "".join(f'"{name}" {row}\n' for name, row in zip("1234", ROWS, strict=True))
VERTICES = '*Vertices 4\n1 "a" 0.1 0.2 0.5\n2 b\n3 "c" ic Red\n4 "d"\n'
DL = "dl n=4 format=%s\nlabels:\na,b\nc,d\ndata:\n"
LAYOUTS = {
    "roster yes/no": (roster("Knows them?", "Yes", "No"), PLAIN),
    "roster TRUE/FALSE": (roster("q4", "TRUE", "FALSE"), PLAIN),
    "roster crosses": (roster("friend", "x", ""), PLAIN),
    "roster 1 or NA": (roster("weight", "1", "NA"), PLAIN),
    "roster exponents": (roster("q4", "1E+00", "0E+00"), PLAIN),
    "R's row names": ('"from" "to" \n"x" 7 8 \n  \n"y" 8 9 \n', "7-8 8-9"),
    "roster tie": (roster("tie", "1", "0"), PLAIN),
    "roster tie words": (roster("tie", "weak", "none").replace("b,weak", "b,strong"), WEIGHTED),
    "roster scale": (roster("closeness", "1", "0").replace("a,b,1", "a,b,4"), WEIGHTED),
    "roster tie scale": (roster("tie", "1", "0").replace("a,b,1", "a,b,4"), WEIGHTED),
    "roster bare": ("1 2 5\n1 3 0\n1 4 0\n2 3 1\n2 4 0\n3 4 0\n", NUMBERED),
    "two classes": (roster("q", 1, 0) + "x,y,1\nx,z,0\ny,z,0\n", "a-b b-c x-y d z"),
    "signed": ("source,target,weight\na,b,5\nb,c,1\nc,d,-2\n", WEIGHTED),
    "sign apart": ("source,target,weight,sign\na,b,5,1\nb,c,1,1\nc,d,9,-1\n", WEIGHTED),
    "matrix bare": (GRID, NUMBERED),
    "matrix pandas": (f" a b c d\n{NAMED}".replace(" ", ","), WEIGHTED),
    "matrix corner": (f"name a b c d\n{NAMED}".replace(" ", ";"), WEIGHTED),
    "matrix titled": (f"Friends\n\n a b c d\n{NAMED}".replace(" ", "\t"), WEIGHTED),
    "matrix write.table": (f"a b c d\n{NAMED}", WEIGHTED),
    "matrix header": (f"a b c d\n{GRID}", WEIGHTED),
    "matrix left": (NAMED, WEIGHTED),
    "matrix numbers": (f" 1 2 3 4\n{COUNTED}".replace(" ", ","), NUMBERED),
    "matrix numbers, no corner": (f'"1" "2" "3" "4"\n{COUNTED}', NUMBERED),
    "matrix numbers above": (f"1 2 3 4\n{GRID}", NUMBERED),
    "matrix X1": (f"id X1 X2 X3 X4\n{COUNTED}", NUMBERED),
    "matrix V1": (f" V1 V2 V3 V4\n{NAMED}".replace(" ", ","), WEIGHTED),
    "matrix row numbers": (f" a b c d\n{COUNTED}".replace(" ", ","), WEIGHTED),
    "matrix reordered": (",d,c,b,a\na,0,0,5,0\nb,0,1,0,5\nc,0,0,1,0\nd,0,0,0,0\n", WEIGHTED),
    "matrix half": (",a,b,c,d\na,-\nb,5,-\nc,,1,-\nd,,,,-\n", WEIGHTED),
    "matrix crosses": (",a,b,c,d\na,,x,,\nb,,,x,\nc,,,,\nd,,,,\n", PLAIN),
    "matrix non-response": (",a,b,c,d\na,NA,5,0,0\nb,4,NA,1,0\n", WEIGHTED),
    "matrix savetxt": (GRID.replace("0", "0.000e+00").replace("5", "5.000e+00"), NUMBERED),
    "matrix capitals": (",Ann Lee,Bo\nAnn Lee,0,1\nBo,1,0\n", "Ann Lee-Bo"),
    "contacts": ("t,i,j\n20,a,b\n40,b,a\n40,b,c\n60,a,b\n", "a=b b-c"),
    "contacts dated": ("date,from,to\n1/2/24,a,b\n2/2/24,a,b\n2/2/24,b,c\n", "a=b b-c"),
    "contacts stamped": ("1082040961 1 2\n1082040981 1 2\n1082040981 2 3\n", "1=2 2-3"),
    "grid of numbers": (
        "Time;Who;Know [a] ;Know [b] ;Know [c] ;Know [d]\n1;A;;5;0;\n2;b;4;;1;0\n",
        WEIGHTED,
    ),
    "grid of words": (
        "who\tTie to [a]\tTie to [b]\tTie to [c]\nb\tStrong\t\tWeak\nd\t\t\t\n",
        WEIGHTED,
    ),
    "grid from Qualtrics": (
        "ResponseId,Q1,Q2_1,Q2_2,Q2_3\nResponse ID,Name,Friend? - a,Friend? - b,Friend? - c\n"
        "R1,b,Yes,,Yes\nR2,d,No,No,No\n",
        PLAIN,
    ),
    "a typed first row": ("1 2 5\n2\t3\t1\n", "1=2 2-3"),
    "markdown": ("```\n| from | to |\n|---|:---|\n| a | b |\n```\n", "a-b"),
    "a real person 99": ("from,to\n97,99\n90,97\n", "90-97 97-99"),
    "a long scale": ("from,to,weight\na,b,9\nb,a,9\nb,c,1\nc,b,4\n", "a=b b-c"),
    "egos with one name a person": ("egoid,from,to\n1,a,b\n2,b,c\n", "a-b b-c"),
    "contacts behind #": ("# t i j\n20 1 2\n40 1 2\n40 2 3\n", "1=2 2-3"),
    "times behind #": ("# time i j\n5 1 2\n6 2 3\n", "1-2 2-3"),
    "contacts snap": ("1 2 1082040961\n1 2 1082155839\n2 3 1082414391\n", "1=2 2-3"),
    "contacts konect": ("% sym positive\n1 2 1 100\n1 2 1 200\n2 3 1 300\n", "1=2 2-3"),
    "contacts iso": ("2024-01-02,a,b\n2024-01-03,a,b\n2024-01-03,b,c\n", "a=b b-c"),
    "nominations": ("Name,Friend 1,Friend 2\na,b,\nb,a,c\nc,NA,NA\nd,,\n", PLAIN),
    "nominations coded": ("id,age,f1,f2\n1,30,2,0\n2,41,1,3\n3,9,2,-99\n4,9,0,0\n", "1-2 2-3 4"),
    "nominations alter2": ("ego,alter,alter2\na,b,\nb,a,c\nd,,\n", PLAIN),
    "nominations commas": ('respondent,friends\na,b\nb,"a, c"\nc,\nd,\n', PLAIN),
    "nominations lists": ("ego,alter\na,['b']\nb,\"['a', 'c']\"\nd,[]\n", PLAIN),
    "names with commas": ('from,to\nAnn,"Acme, Inc"\n', "Acme, Inc-Ann"),
    "person1": ("person_a,person_b,weight\na,b,5\nb,c,1\n", "a=b b-c"),
    "R's V1": ('"","V1","V2"\n"1","a","b"\n"2","b","c"\n', "a-b b-c"),
    "R's row numbers": ('"from","to"\n"1",7,8\n"2",8,9\n', "7-8 8-9"),
    "people called i and j": ("h i\ni j\nj h\n", "h-i h-j i-j"),
    "networkx": ("a b {'weight': np.int64(5), 'x': 'p q'}\nb c {'weight': 1}\n", "a=b b-c"),
    "pajek": (f"% made up\n*Network n\n{VERTICES}*Arcs\n1 2 5 c Blue\n*Edges\n2 3\n", WEIGHTED),
    "pajek lists": (f"{VERTICES}*Arcslist\n2 1 3\n4\n", PLAIN),
    "pajek matrix": (f"{VERTICES}*Matrix\n{GRID}", WEIGHTED),
    "pajek project": (
        f"{VERTICES}*Edges\n1 2\n2 3\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
        PLAIN,
    ),
    "pajek namesakes": ("*vertices 2\n1 a\n2 a\n*edges\n1 2\n", "1-2"),
    "dl bare": (f"DL N = 4\nData:\n{GRID}", NUMBERED),
    "dl labels": (DL % "fullmatrix" + GRID, WEIGHTED),
    "dl half": (DL % "lowerhalf diagonal=absent" + "5\n0 1\n0 0 0\n", WEIGHTED),
    "dl upper": (DL % "uh" + "0 5 0 0\n0 1 0\n0 0\n0\n", WEIGHTED),
    "dl nodelist": (DL % "nodelist1" + "2 1 3\n4\n", PLAIN),
    "dl nodelist1b": (DL % "nodelist1b" + "1 2\n1 3\n0\n0\n", PLAIN),
    "dl embedded": (f"dl\nn = 4\nlabels embedded\ndata:\na b c d\n{NAMED}", WEIGHTED),
    "dl embedded list": ("dl n=4, format=el1\nlabels embedded:\ndata:\na b 5\nB c\nd\n", WEIGHTED),
    "dl exported": (
        'DL\nN=4\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\n"a"\nb\nc\nd\n'
        f'COLUMN LABELS:\na\nb\nc\nd\nLEVEL LABELS:\n"Page 1"\nDATA:\n{GRID}',
        WEIGHTED,
    ),
    "gml": (
        'Creator "x"\ngraph [ node [ id 0 label "é" _pos "1, 2" ] node [ id 1 label "b" age NaN ]\n'
        'node [ id 2 label "c" ] edge [ source 0 target 1 value 5 ] edge [ source 1 target 0 ]\n'
        "edge [ source 1 target 2 value 1e-05 ] ]",
        "b=é b-c",
    ),
    "d3 by place": (
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}], "links": '
        '[{"source": 0, "target": 1, "value": 5}, {"source": 1, "target": 2}]}',
        WEIGHTED,
    ),
    "d3 ids, links by place": (
        '{\n"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 0, "target": 1}]}',
        "a-b",
    ),
    "graphology": (
        '{"nodes": [{"key": "1"}, {"key": 2}, {"key": 3}], "edges": [{"source": 2, "target": 3}, '
        '{"key": 0, "source": 1, "target": "2", "attributes": {"weight": 5}}]}',
        "1=2 2-3",
    ),
    "mtx": ("%MatrixMarket matrix coordinate real general\n% c\n4 4 2\n1 2 5\n2 3 1\n", NUMBERED),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_known_by_its_content(read, layout):
    text, expected = LAYOUTS[layout]
    assert drawn(read(text)) == expected


TWO_RELATIONS = f"dl n=4 nm=2\nmatrix labels:\nwork,play\ndata:\n{'1 ' * 16}\n{GRID}"
SHARING = "1=2 1-3 2-3"
# What is refused, the key that the message must name, and the reading that it then gives.
DOUBTS = [
    ("ego,alter,is_friend\na,b,1\nb,c,0\n", {"tied": "is_friend"}, "a-b c"),
    ("ego,alter,is_friend\na,b,1\nb,c,0\n", {"tied": "all"}, "a-b b-c"),
    ("from,to,q1,q2\na,b,1,0\nb,c,0,1\na,c,0,0\n", {"tied": "Q2"}, "b-c a"),
    ("who,whom\na,b\nb,c\n", {"ends": "who,whom"}, "a-b b-c"),
    ("x,y\na,b\nb,c\n", {"layout": "pairs"}, "a-b b-c x-y"),
    ("id,pal1,pal2,foe1,foe2\na,b,,c,\nb,c,,,\nc,,,a,b\n", {"ends": "id,pal*"}, "a-b b-c"),
    ("0 2 1\n3 0 0\n0 0 0\n", {"layout": "matrix"}, "1=2 1-3"),
    ("60 1 2\n20 2 3\n40 1 2\n", {"layout": "contacts"}, "1=2 2-3"),
    ("1 2 0\n2 3 15\n1 2 40\n2 1 90\n", {"layout": "contacts"}, "1=2 2-3"),
    ("20 1 2 A A\n40 1 2 A A\n40 2 3 A B\n", {"layout": "contacts"}, "1=2 2-3"),
    ("from,to,weight\na,b,5\nb,c,1\nc,d,99\n", {"tie_values": [1, 5]}, WEIGHTED),
    ("from,to,weight\na,b,99\nb,c,1\n", {"tie_values": "1,99"}, "a=b b-c"),
    (",a,b,c,d\na,0,2,0,8\nb,2,0,1,0\nc,0,1,0,0\nd,9,9,9,0\n", {"tie_values": "1,2"}, WEIGHTED),
    ("dl n=3\ndata:\n0 1 0\n1 0 0\n9 9 0\n", {"tie_values": 1}, "1-2 3"),
    (roster("q", 1, 0).replace("a,d,0", "a,d,99"), {"tie_values": 1, "tied": "q"}, PLAIN),
    (roster("kennt", "ja", "nein"), {"tie_values": "Ja", "tied": "kennt"}, PLAIN),
    ("ego,alter\n1,2\n2,3\n4,999\n", {"nobody": 999}, "1-2 2-3 4"),
    ("from,to\n1,2\n2,99999\n99999,2\n", {"nobody": 99999}, "1-2"),
    ("Ego ID,from,to\nx,1,2\ny,1,2\n", {"within": "Ego ID"}, "x:1-x:2 y:1-y:2"),
    ("ego,alter\n1,2\n2,999\n", {"nobody": "none"}, "1-2 2-999"),
    ("id,pals\n1,2;98\n2,1;3\n3,99\n", {"nobody": "98,99"}, "1-2 2-3"),
    (".egoID,.srcID,.tgtID\nx,1,2\ny,1,2\n", {"within": ".egoID"}, "x:1-x:2 y:1-y:2"),
    ("ego,alter1,alter2\n1,1,2\n1,2,3\n2,1,2\n", {"within": "ego"}, "1:1-1:2 1:2-1:3 2:1-2:2"),
    ("ego,alter\n1,1\n1,2\n2,1\n", {"within": "ego"}, "1-1:1 1-1:2 2-2:1"),
    (
        "class,id,f1,f2\nA,1,2,\nA,2,1,\nB,1,2,\nB,2,,\nB,3,,\n",
        {"within": "class"},
        "A:1-A:2 B:1-B:2 B:3",
    ),
    ("respondent,from,to\nx,a,b\ny,a,b\n", {"within": "none"}, "a-b"),
    ("4 2\n1 2 5\n2 3 1\n", {"layout": "counted_pairs"}, NUMBERED),
    ("4 4 2\n0 1\n1 2\n", {"layout": "counted_pairs"}, "0-1 1-2 3"),
    ("3 2\n1 2\n1 3\n", {"layout": "pairs"}, "1-2 1-3 2-3"),
    ("me,Pal [a],Pal [b],Foe [a],Foe [b]\na,,x,,\nb,,,x,\n", {"ends": "me,pal*"}, "a-b"),
    ("7 1 2 A B\n7 2 3 B B\n", {"ends": "column 2,column 3"}, "1-2 2-3"),
    ("ego,alter\na,x;y\n", {"separator": ";"}, "a-x a-y"),
    ("ego,alter\na,x;y\n", {"separator": ""}, "a-x;y"),
    ("ego,alter\na,b\nc,\n", {"layout": "nominations"}, "a-b c"),
    (TWO_RELATIONS, {"relation": "Play"}, NUMBERED),
    (f'{VERTICES}*Arcs :1 "x"\n1 4\n*Arcs :2 "y"\n1 2\n2 3\n', {"relation": "y"}, PLAIN),
    ("% bip unweighted\n1 1\n2 1\n3 1\n1 2\n2 2\n", {"layout": "two_mode"}, SHARING),
    (",x,y\n1,1,1\n2,1,1\n3,1,0\n", {"layout": "two_mode"}, SHARING),
    ("*Vertices 5 3\n*Edges\n1 4\n2 4\n4 3\n1 5\n2 5\n", {"layout": "two_mode"}, SHARING),
    ("dl nr=3, nc=2\ndata:\n1 1\n1 1\n1 0\n", {"layout": "two_mode"}, SHARING),
    (
        "%%MatrixMarket matrix array integer general\n3 2\n1\n1\n1\n1\n1\n0\n",
        {"layout": "two_mode"},
        SHARING,
    ),
]


@pytest.mark.parametrize(("text", "keys", "expected"), DOUBTS, ids=range(len(DOUBTS)))
def test_a_doubt_is_refused_with_the_key_that_settles_it(read, text, keys, expected):
    with pytest.raises(InputError, match=f"network.{next(iter(keys))}"):
        read(text)
    assert drawn(read(text, **keys)) == expected


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("*Vertices 2\n*Edges\n1 3\n", {}, "'3' is no number from 1 to 2"),
        ("*Vertices 9000000000\n*Edges\n1 2\n", {}, "the limits are"),
        ("*Vertices 2\n*Edges\n1 2 1e999\n", {}, "is missing or not a number"),
        ("dl n=9000000000\ndata:\n0 1", {}, "the limits are"),
        ("dl n=4\ndata:\n0 1 1 0\n", {}, "fewer cells"),
        (f"dl n=3\ndata:\n{GRID}", {}, "more cells"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", {}, "cannot be read"),
        ('{"nodes": [], "links": [{"source": "a", "target": "b"}]}', {}, "'a', which is no node"),
        ('{"elements": []}', {}, 'needs "nodes"'),
        ("graph [ node [ id 1 ]", {}, "cannot be read as .gml"),
        (",a,b,c\na,0,1,1\nb,1,0,oops\nc,1,1,0\n", {}, "row 3: weight 'oops'"),
        (roster("q", 1, 0).replace("a,b,1", "a,b,#REF!"), {}, "row 2: q '#REF!'"),
        (roster("kennt", "ja", "nein"), {}, 'network.tied = "kennt"'),
        ("from,to,rating\na,b,3\nb,c,(9)\n", {}, r"row 3: rating '\(9\)'"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", {}, "row 'Total'"),
        (",age,a,b,c\na,30,0,1,0\nb,41,1,0,1\nc,9,0,1,0\n", {}, "column 'age'"),
        ("id1,id2,id3,id4,id5\n0,1,0,0,1\n1,0,1,0,0\n", {}, "network.layout"),
        ("from,to\na,b\n", {"layout": "matrix"}, "no matrix"),
        ("from,to\na,b\n", {"ends": "from,too"}, "Did you mean 'to'"),
        ("from,to\na,b\n", {"tied": "x"}, "Set network.tied"),
        ("from,to\na,b\n", {"relation": "x"}, "Remove network.relation"),
        ("*Vertices 2\n*Edges\n1 2\n", {"ends": "a,b"}, "for tables"),
        ("from,to\n1,2\n", {"nodes": ",staff,gender\n1,2,f\n2,1,m\n"}, "network.node_id"),
    ],
)
def test_refusals(read, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(text, **keys)


def test_a_scale_that_starts_at_one_warns_until_its_least_tie_is_set(read):
    text = roster("weight", 2, 1).replace("a,b,2", "a,b,5")
    assert "100% of all pairs are tied" in read(text).notes[-1]
    assert drawn(read(text, tie_from=2)) == WEIGHTED


def test_a_scale_that_does_not_begin_at_zero(read):
    text = "from,to,weight\na,b,1\nb,c,-1\nc,d,-9\n"
    assert drawn(read(text, tie_from=-2)) == WEIGHTED
    assert drawn(read(text, strong_from=0)) == drawn(read(text, tied="all")) == "a=b b-c c-d"


def test_a_yes_or_no_column_of_a_sparse_list_only_gets_a_note(read):
    network = read("source,target,Id,kin\na,b,0,1\nb,c,1,0\n")
    assert drawn(network) == "a-b b-c"
    assert 'network.tied = "kin"' in network.notes[-1]


def test_the_words_of_a_scale_are_its_weights():
    assert drawn(sample("forms_grid.csv", tie_values="acquaintance,close")) == "Ola=Pim Ola-Rui"
    assert drawn(sample("forms_grid.csv", tie_values="close")) == "Ola-Pim Rui"


def test_a_node_table_has_no_fence_and_numbers_people_as_the_ties_do(read):
    assert drawn(read("from,to\na,b\n", nodes="```csv\nid,group\na,x\nb,y\n```\n")) == "a-b"
    nodes = "ego,id,group\nx,1,p\nx,2,q\ny,1,r\ny,2,s\n"
    network = read("ego,from,to\nx,1,2\ny,1,2\n", nodes=nodes, within="ego")
    assert network.attributes["group"].tolist() == [*"pqrs"]


@pytest.mark.parametrize("above", ["\n", "# note\n", "A long preface, in words\n"])
def test_a_header_past_row_200_is_named_as_the_cause(read, above):
    with pytest.raises(InputError, match="past row 200"):
        read(above * 230 + "source,target\na,b\n")


def test_each_nomination_takes_its_own_rating(read):
    text = "ego,friend1,close1,friend2,close2\na,b,5,,\nb,a,2,c,1\nd,,,,\n"
    assert drawn(read(text, weight="close")) == WEIGHTED


def test_contacts_add_up_a_chosen_column(read):
    text = "from,to,secs\na,b,20\na,b,20\nb,c,30\n"
    assert drawn(read(text, layout="contacts", weight="secs")) == "a=b b-c"


def test_sheets_are_relations(tmp_path):
    matrix = pd.DataFrame(np.loadtxt(ROWS), [*"abcd"], [*"abcd"])
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        (matrix + 1).to_excel(book, sheet_name="Advice")
        matrix.to_excel(book, sheet_name="Friends", startrow=2, startcol=1)
    assert drawn(load(path, relation="friends")) == WEIGHTED
    with pytest.raises(InputError, match=r"network\.relation"):
        load(path)


def test_stata_and_spss_name_people_by_their_labels(tmp_path):
    ties = pd.DataFrame({"ego": [*"ab"], "alter": [*"bc"]}, dtype="category")
    ties.assign(weight=[5, 1]).to_stata(tmp_path / "ties.dta", write_index=False)
    people = pd.DataFrame({"id": [*"abcd"], "gender": [1, 2, 2, 1]})
    labels = {"gender": {1: "Woman", 2: "Man"}}
    pyreadstat.write_sav(people, tmp_path / "people.sav", variable_value_labels=labels)
    network = load(tmp_path / "ties.dta", nodes=tmp_path / "people.sav")
    assert drawn(network) == WEIGHTED
    assert network.attributes["gender"].tolist() == ["female", "male", "male", "female"]


@pytest.fixture(scope="module")
def club():
    return nx.convert_node_labels_to_integers(nx.karate_club_graph(), first_label=1)


WRITERS = {
    "a.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
    "a.gml": nx.write_gml,
    "a.net": nx.write_pajek,
    "a.graphml.gz": nx.write_graphml,
    "a.edgelist": nx.write_edgelist,
    "a.txt": nx.write_weighted_edgelist,
    "a.mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "a.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "b.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, index=False),
    "a.xlsx": lambda graph, path: nx.to_pandas_adjacency(graph).to_excel(path),
    "a.dat.gz": lambda graph, path: np.savetxt(path, nx.to_numpy_array(graph)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_what_real_writers_save_is_the_same_network(tmp_path, club, name):
    WRITERS[name](club, tmp_path / name)
    network, expected = load(tmp_path / name), from_networkx(club)
    assert np.array_equal(network.contacts, expected.contacts)
    assert np.array_equal(network.bounds, expected.bounds)


def test_lists_of_neighbours(tmp_path, club):
    nx.write_adjlist(club, tmp_path / "a.adjlist")
    assert len(load(tmp_path / "a.adjlist").ties()[0]) == club.number_of_edges()


@pytest.mark.parametrize("kind", ["gml", "graphml", "pajek", "ncol"])
def test_what_igraph_saves(tmp_path, kind):
    igraph = pytest.importorskip("igraph")
    graph = igraph.Graph([(0, 1), (1, 2)], edge_attrs={"weight": [5, 1e-7]})
    graph.vs["name"] = [*"abc"]
    graph.vs["age"] = [30, None, 41]
    graph.write(str(path := tmp_path / "ties"), kind)
    (tmp_path / "people.csv").write_text("name,group\na,x\nb,x\nc,y\n")
    assert drawn(load(path, nodes=tmp_path / "people.csv")) == "a=b b-c"


def test_a_graph_that_marks_two_modes(tmp_path):
    nx.write_gexf(nx.davis_southern_women_graph(), path := tmp_path / "a.gexf")
    with pytest.raises(InputError, match="two-mode"):
        load(path)
    assert load(path, layout="two_mode").notes[0].startswith("18 people and 139 ties")


def test_graph_tools_numbers_and_gephis_dynamic_graphs(read):
    graphml = """<graphml><key id="w" for="edge" attr.name="weight" attr.type="float"/>
    <key id="s" for="node" attr.name="age" attr.type="short"><default/></key>
    <graph edgedefault="undirected"><node id="a"><data key="s">3</data></node>
    <edge source="a" target="b" directed="true"><data key="w">0x1.4p+2</data></edge>
    <edge source="b" target="c"><data key="w">0x1p+0</data></edge></graph></graphml>"""
    gexf = """<gexf xmlns="http://gexf.net/1.3"><graph mode="dynamic" timeformat="datetime">
    <attributes class="edge" mode="dynamic"><attribute id="w" title="Weight" type="float"/>
    </attributes><attributes class="node"><attribute id="t" title="tags" type="listinteger"/>
    </attributes><nodes><node id="a" start="2024-01-01T10:00:00">
    <attvalues><attvalue for="t" value="[1, 2]"/></attvalues></node></nodes><edges>
    <edge source="a" target="b" type="mutual"><attvalues><attvalue for="w" value="5" start="1"/>
    <attvalue for="w" value="1" start="2"/></attvalues></edge><edge source="b" target="c"/>
    </edges></graph></gexf>"""
    assert drawn(read(graphml, "a.graphml")) == drawn(read(gexf, "a.gexf")) == "a=b b-c"


def test_a_packed_graph_file_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("normcascade.sim.networks.files.MAX_GRAPH_BYTES", 500)
    (path := tmp_path / "a.net.gz").write_bytes(gzip.compress(b"*Vertices 2" + b"\n" * 500))
    with pytest.raises(InputError, match="limit of 500 bytes"):
        load(path)
