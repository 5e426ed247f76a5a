"""Observed files as users have them, and what is refused."""

import pandas as pd
import pytest

from normcascade.experiments import inspect
from normcascade.experiments.study.observed import read_observed
from normcascade.scenarios.errors import InputError

from ...command_line import status

VARY = "--vary=gossip.strong=0..1"
TOLD = "told_strong,told_weak,contacts_strong,contacts_weak"


@pytest.fixture
def file(tmp_path):
    def write(header, row, last="", times=40):
        path = tmp_path / "observed.csv"
        path.write_text("\n".join([header, *[row] * times, last]), encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Reach;Depth;note", "7;2;x", {"reach": 7, "depth": 2}),
        ("tree_size,max_depth", "7,2", {"reach": 7, "depth": 2}),
        ("size,Max. Depth,max_breadth", "7,2,4", {"reach": 7, "depth": 2}),
        ("hop0,hop1,hop2plus", "5,2,1", {"reach": 8, "hop 0": 5, "hop 1": 2, "hop 2": 1}),
        ("Hop 1,hop_0", "2,5", {"hop 0": 5, "hop 1": 2}),
        ("size,depth,hop1,hop2+", "9,2,6,3", {"reach": 9, "depth": 1, "hop 0": 6, "hop 1": 3}),
        ("reach,depth,hop1,hop2", "9,2,3,1", {"reach": 9, "depth": 2, "hop 1": 3, "hop 2": 1}),
    ],
)
def test_layouts(file, header, row, expected):
    assert {k: own[0] for k, own in read_observed(file(header, row)).counts.items()} == expected


def test_a_column_that_looks_like_a_measure_is_not_passed_over_in_silence(file):
    assert (
        "'depth_of_tree' was not used" in read_observed(file("size,depth_of_tree", "7,2")).notes[0]
    )


def test_a_table_of_frequencies_is_not_read_as_one_cascade_a_row():
    with pytest.raises(InputError, match="may count the cascades of each size"):
        read_observed(pd.DataFrame({"size": range(1, 50), "count": range(50, 1, -1)}))


def test_inspect_reads_cascades(file):
    facts = inspect(file("tree_size,max_depth", "3,0", "4,1")).set_index("item")["value"]
    assert (facts["read as"], facts["cascades"]) == ("observed", 41)
    assert facts["depth"] == "0 to 1, with a median of 0"


def test_a_spreadsheet_reads_as_its_csv(file, tmp_path):
    path = file("reach,depth", "7,2", "9,1")
    pd.read_csv(path).astype(float).to_excel(tmp_path / "observed.xlsx", index=False)
    assert (read_observed(tmp_path / "observed.xlsx").values == read_observed(path).values).all()


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (("reach,depth", "7,2", "3,4"), [VARY], "row 42: depth is greater than reach"),
        (("reach,sanctions", "7,2", "3,4"), [VARY], "sanctions is greater than reach"),
        (("reach,hop0,hop1", "7,5,2", "3,2,2"), [VARY], "add up to more than reach"),
        (("reach", "7", "", 12), [VARY], "12 rows, too few cascades"),
        (("reach", "7", "", 0), [VARY], "0 rows, too few cascades"),
        (("reach", "7", "280"), [VARY], "total of the rest"),
        (("reach", "7", "-1"), [VARY], "must be a count"),
        (("reach", "7", "2.5"), [VARY], "must be a count"),
        (("reach,depth", "7,1", "4,"), [VARY], "depth is empty"),
        (("likes,shares", "7,1"), [VARY], "no column to fit to"),
        (("size,tree_size", "7,1"), [VARY], "Rename one of them to reach"),
        (("reach", "212"), [VARY, "--dry-run"], "40 of 40 observed cascades involve more people"),
        (("reach,depth", "9,3"), [VARY, "--dry-run"], "Raise gossip.max_hops"),
        (("hop0,hop1,hop2,hop3", "5,2,1,1"), [VARY, "--dry-run"], "go past hop 2"),
        (("hop0,hop2", "7,1"), [VARY], "none skipped"),
        (("mind,reach", "human,7", "gpt-5.2,9"), [VARY], "several minds"),
        ((TOLD, "1,0,4,4", "5,0,4,4"), [VARY], "told_strong is greater than contacts_strong"),
        (("told_strong,told_weak", "1,0"), [VARY], "no column 'contacts_strong'"),
        ((f"sender,{TOLD}", "ann,1,0,4,4"), [VARY], "1 senders"),
        (("reach", "7"), [], "needs 1 to 6 keys"),
        (("reach", "7"), ["--vary=gossip.strong=0.5..0.5"], "is empty"),
        (("reach", "7"), ["--vary=gossip.strong=0.9..0.1"], "is empty"),
        (("reach", "7"), ["--vary=gossip.strong=0.1,0.2"], "no range to search"),
        (("reach", "7"), ["--vary=gossip.strong"], "needs KEY=LOW..HIGH"),
        (("reach", "7"), ["--vary=gossip.strong=0..2"], "gossip.strong cannot be 2"),
        (("reach", "7"), ["--vary=witnesses.weak=0.5..2"], "witnesses.weak cannot be 0.5"),
        (("reach", "7"), ["--vary=gossip.strung=0..1"], "Did you mean 'gossip.strong'"),
        (("reach", "7"), ["--vary=share=0..1"], "share cannot be fitted"),
        (("reach", "7"), [VARY, VARY], "varied twice"),
        (("reach", "7"), [VARY, "--match=depth"], "Unknown measure"),
        (("reach", "7"), [VARY, "--set=setting=school"], "workplace, village, online"),
    ],
)
def test_refusals(file, tmp_path, capsys, table, arguments, message):
    assert status("fit", str(file(*table)), *arguments, f"--out={tmp_path / 'out'}") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
