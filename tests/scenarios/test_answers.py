from pathlib import Path

import pandas as pd
import pytest

from normcascade.scenarios import cells
from normcascade.scenarios.answers import ANSWER_COLUMNS, read_answers, recorded_answers
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.scenario_sets import DATA

from ..answer_files import write_answers

VERSION_1 = Path(__file__).parent / "fixtures" / "answers_v1.csv"


def edited(folder, old, new):
    path = folder / "answers.csv"
    path.write_text(VERSION_1.read_text().replace(old, new, 1))
    return path


def test_format_version_1_opens_and_is_what_we_write(tmp_path):
    answers = read_answers(VERSION_1)
    assert list(answers.columns) == ANSWER_COLUMNS
    assert answers.loc[0, ["scenario_set", "strong_would", "violator_emotions"]].tolist() == [
        "workplace",
        "support",
        "shame:3 guilt:2",
    ]
    write_answers(answers, tmp_path / "answers.csv")
    assert (tmp_path / "answers.csv").read_text() == VERSION_1.read_text()


def test_the_bundled_table_loads_unchanged():
    pd.testing.assert_frame_equal(read_answers(DATA / "model_answers.csv"), recorded_answers())


@pytest.mark.parametrize("count", [40, 450, 500])
def test_numbered_scenarios_without_a_set_are_the_users_own(tmp_path, count):
    rows = recorded_answers().head(count).assign(scenario=range(1, count + 1))
    rows.drop(columns="scenario_set").to_csv(tmp_path / "answers.csv", index=False)
    assert set(read_answers(tmp_path / "answers.csv")["scenario_set"]) == {"own"}


def test_the_published_llama_sample_equals_the_bundled_rows(shared):
    answers = read_answers(shared / "normreact" / "samples" / "llama_responses.csv")
    bundled = recorded_answers().query("model == 'llama-4-scout'")
    bundled = bundled[bundled["scenario"].isin(answers["scenario"])].reset_index(drop=True)
    assert len(answers) == 72
    pd.testing.assert_frame_equal(answers, bundled.assign(model="llama"))


def test_raw_codes_and_gaps(tmp_path):
    row = {
        "ID": 7,
        "stimuli": "Tom is late.",
        "gender": "female",
        "actor_emotions": " {'emotions': ['Embarrasment', 'Guilt', 'Dread']}",
        "actor_emotion_strength": "{'Guilt': 2.0, 'Dread': 4, 'Pride': 1}",
        "friends_reaction": 3.0,
        "acquaintances_reaction": None,
        "strangers_reaction": 8,
    }
    pd.DataFrame([row]).to_csv(tmp_path / "gpt_5.2_responses.csv")
    answer = read_answers(tmp_path / "gpt_5.2_responses.csv").iloc[0]
    assert answer[answer != ""].to_dict() == {
        "model": "gpt_5.2",
        "scenario": "7",
        "violator_gender": "female",
        "strong_would": "gossip",
        "stranger_would": "praise",
        "violator_emotions": "embarrassment guilt:2",
        "scenario_set": "normreact",
        "sample": "1",
    }


def test_writing_fills_columns_numbers_samples_and_guards_text(tmp_path):
    row = {"model": "=m", "scenario": 1, "violator_gender": "male", "scenario_set": "own"}
    write_answers(pd.DataFrame([row | {"wrongness": 3}, row]), tmp_path / "a.csv")
    assert "'=m" in (tmp_path / "a.csv").read_text()
    answers = read_answers(tmp_path / "a.csv")[["model", "sample", "wrongness", "weak_would"]]
    assert answers.to_numpy().tolist() == [["=m", "1", "3", ""], ["=m", "2", "", ""]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",,,1\n", ",,,4\n", "row 2: format_version is '4'.*Upgrade"),
        ("support", "ERROR", "row 2: column strong_would: Unknown action 'ERROR'"),
        ("support", "0", "row 2.*from 1 to 8"),
        ("support", "3.5", "row 2.*from 1 to 8"),
        (",male", ",", "row 2: violator_gender is empty"),
        ("workplace,2", "workplace,1", "row 3: repeats"),
        ("workplace", "", "row 2: scenario_set is empty"),
        ("weak_would", "other", "no column weak_would"),
        ("model,", "name,", "no column 'model'"),
        ("anger:2", "{'emotions': ['Ang", "row 2.*cut off"),
    ],
)
def test_refusals(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_answers(edited(tmp_path, old, new))


@pytest.mark.parametrize("cell", ["3", "3.0", "3,0", "3.0E+00", "Gossip", "GOSSIP."])
def test_spellings_of_an_action(cell):
    assert cells.action(cell) == "gossip"


@pytest.mark.parametrize(
    ("cell", "meaning"),
    [
        ("Disgust, Contempt.", "disgust contempt"),
        ("shame guilt:2 anger", "shame guilt:2 anger"),
        ("Anger: 3; pride", "anger:3 pride"),
        ("no anger, shame and guilt", "shame guilt"),
        ("{'other_emotions': ['anger at self'], 'no_emotion': True}", ""),
        ("None", ""),
    ],
)
def test_spellings_of_emotions(cell, meaning):
    assert cells.emotions(cell) == meaning
