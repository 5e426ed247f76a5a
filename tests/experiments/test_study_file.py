from pathlib import Path

import pytest

from normcascade.experiments import Study, load_study
from normcascade.experiments.study.file import input_files, parse_value
from normcascade.scenarios import InputError


def write(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_bytes(text.encode(encoding))
    return folder / "study.toml"


def test_keys_lie_over_the_file_however_they_are_written(tmp_path):
    file = write(tmp_path, "Seed = 3\r\n[Gossip]\r\nCredence = 0.5\r\nweak = 0.1\r\n", "utf-8-sig")
    dotted = load_study(file, **{"gossip.weak": 0.2})
    assert (dotted.seed, dotted.gossip.credence, dotted.gossip.weak) == (3, 0.5, 0.2)
    assert dotted == load_study(load_study(file), gossip={"weak": 0.2})


def test_choices_may_be_in_any_case():
    assert load_study(framing="Should", placement="HUBS", network={"kind": "Random"}) == load_study(
        framing="should", placement="hubs", network={"kind": "random"}
    )


def test_a_study_of_format_1_opens():
    study = load_study(Path(__file__).parent / "format_1" / "study.toml")
    assert (study.share, study.network.people, study.society.remorse.effect) == (0.5, 60, 2)
    assert study.policy.own["quiet"].set == {"gossip.weak": 0}


def test_a_dumped_study_loads_again():
    study = load_study(minds="a,b", network={"kind": "random"})
    assert load_study(**study.model_dump(mode="json")) == study != Study()


def test_paths_in_a_file_are_relative_to_it(tmp_path):
    text = """
    minds = ["gpt-5.2", "corrected:a.csv", "m.py:Mine", "llm:openai/x.py"]
    policies = "amnesty+p.py:Quiet"
    scenarios = "s.csv"
    network.file = "ties.csv"
    llm.personas = ["reads notes.txt"]
    """
    study = load_study(write(tmp_path, text))
    names = {"a.csv", "m.py", "p.py", "s.csv", "ties.csv"}
    assert set(input_files(study)) == {tmp_path / name for name in names}
    assert study.policies == (f"amnesty+{tmp_path / 'p.py'}:Quiet",)
    assert study.llm.personas == ("reads notes.txt",)


@pytest.mark.parametrize(
    ("text", "value"), [("0.5", 0.5), ("true", True), ("hubs", "hubs"), ('["a"]', ["a"])]
)
def test_command_line_values(text, value):
    assert parse_value(text) == value


def test_a_network_in_place_of_a_study_is_shown_its_key(tmp_path):
    (path := tmp_path / "ties.csv").write_text("source,target\n1,2\n")
    with pytest.raises(InputError, match=r"--set network\.file=.*ties\.csv"):
        load_study(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gossip.credance = 0.5", r"Did you mean 'gossip\.credence'"),
        ("[gosip]\ncredence = 0.5", r"Did you mean 'gossip\.credence'"),
        ("credence = 0.5", r"Did you mean 'gossip\.credence'"),
        ("gossip.strong = 1.5", r"gossip\.strong cannot be 1\.5: .* at most 1"),
        ("gossip = 0.5", "group of keys"),
        ("share = nan", "share cannot be nan"),
        ("incidents = 1_000_000_000", "5,000,000"),
        ("framing = 'could'", "'would' or 'should'"),
        ("share = 0,5", "line 1"),
        ("format_version = 2", "Upgrade"),
    ],
)
def test_a_fault_names_the_file_the_key_and_the_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"study\.toml.*{message}"):
        load_study(write(tmp_path, text))


def test_a_study_file_that_names_no_setting_has_the_village(tmp_path):
    (file := tmp_path / "study.toml").write_text("seed = 7")
    assert load_study(file) == load_study(seed=7)
