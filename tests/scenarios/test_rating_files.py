from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from normcascade.scenarios.answers import ANSWER_COLUMNS, read_answers
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.ratings import read_ratings, read_responses
from normcascade.scenarios.scenario_sets import load_scenarios
from normcascade.scenarios.vocabulary import EMOTIONS, Scenario

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN = """\
id,email,gender,Scenario,Strong,Weak,Stranger
P17,a@example.org,other,1,Gossip,Stay away,Do nothing
P18,b@example.org,female,1,gossip,NA,support
P19,c@example.org,male,2,4,1,1
P20,d@example.org,male,3,,,
"""
GROUPS = ("actor", "friends", "acquaintances", "strangers")


def saved(folder, text):
    (folder / "survey.csv").write_text(text)
    return folder / "survey.csv"


def per_rater(responses):
    """The published layout: 32 rows for each (rater type, rater, scenario, action)."""
    return pd.DataFrame(
        {
            "stimuli_id": scenario,
            "stimuli": "Anna is late.",
            "actor_gender": "female",
            "rater_type": kind,
            "human_id": rater,
            "gender": "Male",
            "moral_foundation": "sancticity-degradation",
            "norm_wrongness": 3.0,
            **{f"{g}_emotions": "Disgust, Embarrasment" if g == "friends" else "" for g in GROUPS},
            **{f"{g}_reaction_would": action for g in GROUPS[1:]},
            **{f"{g}_reaction_should": "Do nothing" for g in GROUPS[1:]},
            "emotion_type": f"{group}_emotions",
            "emotion": emotion.title(),
            "strength_value": 2.0 if (group, emotion) == ("friends", "disgust") else None,
        }
        for group in GROUPS
        for emotion in EMOTIONS
        for kind, rater, scenario, action in responses
    )


RESPONSES = [
    ("human", "P17", 5, "Gossip"),
    ("human", "P18", 5, "Gossip"),
    ("human", "P17", 6, "Praise"),
    ("claude", None, 5, "Inform the authorities, such as the police"),
]


def test_a_plain_table_is_counted(tmp_path):
    ratings = read_ratings(saved(tmp_path, PLAIN))
    assert ratings.raters[0].tolist() == [[2, 1, 2], [1, 1, 1]]
    assert ratings.sanctions[0].tolist() == [[2, 1, 0], [1, 0, 0]]
    assert ratings.scenario_actions[0, 0, 2].tolist() == [1, 0, 0, 0, 0, 0, 1, 0]
    assert ratings.actions[0, 0].tolist() == [0, 0, 2, 1, 0, 0, 0, 0]
    assert not ratings.raters[1].any()
    assert ratings.emotion_rates is None


def test_a_plain_table_joins_normreact_only_when_it_says_so(tmp_path):
    keys = [scenario.key for scenario in read_ratings(saved(tmp_path, PLAIN)).scenarios]
    assert keys == [("own", "1"), ("own", "2")]
    rerun = "scenario_set,scenario,strong,weak,stranger\nNormReact,2.0,1,1,1\n"
    assert read_ratings(saved(tmp_path, rerun)).scenarios == (Scenario("normreact", "2"),)


def test_nothing_about_a_participant_is_kept(tmp_path):
    responses = read_responses(saved(tmp_path, PLAIN))
    assert list(responses.columns) == ANSWER_COLUMNS
    assert responses["sample"].tolist() == ["1", "2", "1"]
    assert not any(word in responses.to_csv() for word in ("P17", "example.org", "male"))


@pytest.mark.parametrize("layout", ["csv.gz", "parquet", "old names", "no ids", "no strengths"])
def test_the_per_rater_layout(tmp_path, layout):
    frame, path = per_rater(RESPONSES), tmp_path / "analysis.csv.gz"
    if layout == "old names":
        frame = frame.rename(columns={"stimuli_id": "ID", "rater_type": "label_type"})
        frame.columns = frame.columns.str.removesuffix("_would")
    dropped = {
        "no ids": ["human_id"],
        "no strengths": ["emotion_type", "emotion", "strength_value"],
    }
    frame = frame.drop(columns=dropped.get(layout, []))
    if layout == "parquet":
        frame.to_parquet(path := tmp_path / "analysis.parquet")
    else:
        frame.to_csv(path)
    ratings, responses = read_ratings(path), read_responses(path)
    assert ratings.scenarios == tuple(Scenario("normreact", name, "sanctity") for name in "56")
    assert ratings.raters[:, :, 0].tolist() == [[2, 1], [2, 1]]
    assert ratings.sanctions[:, :, 0].tolist() == [[2, 0], [0, 0]]
    assert np.argwhere(ratings.emotion_rates == 1).tolist() == [[1, 2], [1, 5]]
    felt = "disgust embarrassment" if layout == "no strengths" else "disgust:2 embarrassment"
    assert set(responses["strong_emotions"]) == {felt}
    assert set(responses["violator_gender"]) == {"female"}
    assert "P17" not in responses.to_csv()
    models = read_answers(path)[["model", "weak_would"]]
    assert models.to_numpy().tolist() == [["claude-4.5-opus", "inform_authority"]]


def test_a_qualtrics_export(tmp_path):
    ids = ",".join(['"{""ImportId"":""QID1""}"'] * 4)
    text = f"scenario,strong,weak,stranger\nWhich?,Friends?,Others?,Strangers?\n{ids}\n1,3,1,1\n"
    assert read_ratings(saved(tmp_path, text)).sanctions[0].tolist() == [[1, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("Scenario", "story"), "no column 'scenario'"),
        (PLAIN.replace("Stay away", "Stay awya"), "row 2.*Did you mean 'stay_away'"),
        (PLAIN.replace("female,1", "female,NA"), "row 3.*missing value"),
        ("scenario,strong,weak,stranger\n1,3,,1\n", "nobody answered weak_would"),
        ("scenario,strong,weak,stranger,weak_emotions\n1,3,1,1,Wut\n", "row 2.*'Wut'"),
        ("model,scenario,strong,weak,stranger\ngpt,1,3,1,1\n", "no people's"),
        ("scenario,answer\n1,gossip\n", "no columns of actions"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_ratings(saved(tmp_path, text))


def test_the_example_survey_is_about_the_example_scenarios():
    rated = read_ratings(EXAMPLES / "workplace_survey.csv").scenarios
    worded = load_scenarios(str(EXAMPLES / "workplace_scenarios.csv"))
    assert [scenario.key for scenario in rated] == [scenario.key for scenario in worded]
