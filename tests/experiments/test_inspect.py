from pathlib import Path

import pytest

from normcascade.experiments.study.inspection import inspect
from normcascade.scenarios.errors import InputError

from ..command_line import status

TESTS = Path(__file__).parents[1]
EXAMPLES, SAMPLES = TESTS.parent / "examples", TESTS / "sim" / "networks" / "fixtures"


def facts(file, **keys):
    return inspect(file, **keys).groupby("item")["value"].agg(list).to_dict()


def saved(folder, text, name="file.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_a_network_shows_its_columns_counts_and_merges(tmp_path):
    text = "from,to,weight,text\na,b,5,x\nb,a,1,y\nb,c,1,z\nc,c,1,z\n"
    found = facts(saved(tmp_path, text))
    assert found["layout"] == ["a list of pairs, one a row"]
    assert (found["columns used"], found["columns ignored"]) == (["from, to, weight"], ["text"])
    assert [found[k][0] for k in ("people", "ties", "strong ties", "weak ties")] == [3, 2, 1, 1]
    assert "merged" in found["note"][1]
    assert "dropped" in found["note"][2]
    assert "warning" not in found


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("from,to\na,b\na,c\na,d\nb,c\nb,d\nc,d\n", "100% of all pairs"),
        ("".join(f"{n} {59 - k}\n" for n in range(9) for k in range(3)), "two_mode"),
    ],
)
def test_what_looks_wrong_is_a_warning(tmp_path, text, warning):
    assert any(warning in each for each in facts(saved(tmp_path, text))["warning"])


def test_people_without_ties_and_a_lack_of_strong_ties_are_noted(tmp_path):
    notes = facts(saved(tmp_path, "*Vertices 10\n*Edges\n1 2\n"))["note"]
    assert notes[0].startswith("No tie is strong")
    assert notes[1] == "People without ties, such as '3': 8."


def test_the_kind_of_file_is_told_by_its_columns():
    assert facts(EXAMPLES / "workplace_scenarios.csv")["scenarios"] == [6]
    survey = facts(EXAMPLES / "workplace_survey.csv")
    assert (survey["responses"], survey["columns ignored"]) == ([48], ["origin"])
    assert facts(TESTS / "scenarios/fixtures/answers_v1.csv")["read as"] == ["answers"]


def test_a_survey_shows_no_participant(tmp_path):
    path = saved(tmp_path, "id,scenario,strong,weak,stranger\nP17,1,3,1,1\n")
    found = facts(path)
    assert found["strong_would"] == ["n = 1, 100% sanctions, commonest gossip"]
    assert "read as our codes" in found["warning"][0]
    assert found["columns ignored"] == ["id"]
    assert "P17" not in str(found)


def test_a_study_shows_each_of_its_files(tmp_path):
    saved(tmp_path, "Email,1a,1b,1c\nx,gossip,gossip,praise\n", "wide.csv")
    ties = zip(("strong", "weak", "stranger"), "abc", strict=True)
    lines = [f'{tie}_would = "{{scenario}}{letter}"' for tie, letter in ties]
    saved(tmp_path, "\n".join(["[ratings]", *lines]), "mapping.toml")
    study = f"ratings = 'wide.csv'\nmapping = 'mapping.toml'\nnetwork.file = '{SAMPLES}/tiny.net'"
    found = facts(saved(tmp_path, study, "study.toml"))
    assert found["layout"] == ["Pajek", "one row a participant"]
    with pytest.raises(InputError, match="give a --mapping"):
        inspect(tmp_path / "wide.csv")


def test_the_command_prints_the_facts(capsys):
    nodes = "--nodes", SAMPLES / "r_nodes.csv", "--set=network.node_id=staff_no"
    assert status("inspect", SAMPLES / "r_edges.csv", *nodes) == 0
    printed = capsys.readouterr().out
    assert "  people: 4\n" in printed
    assert "staff_no (in r_nodes.csv)" in printed
