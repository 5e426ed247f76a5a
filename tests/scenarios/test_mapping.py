import csv
import io
import re
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from normcascade.experiments import compare
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.ratings import read_ratings, read_responses
from normcascade.scenarios.scenario_sets import load_scenarios
from normcascade.scenarios.vocabulary import Scenario

TALK, NOTHING, AVOID = "Talk about it, to others", "Let it go", "Avoid them"
WORDS = f"""[words.action]
"{TALK}" = "gossip"
"{NOTHING}" = "do_nothing"
"{AVOID}" = "stay_away"
"Don't know" = ""
"""
# Three people on two scenarios. The last did not see the second.
ANSWERS = [
    [TALK, AVOID, NOTHING, NOTHING, NOTHING, NOTHING],
    [TALK, NOTHING, "Don’t know", AVOID, TALK, NOTHING],
    [NOTHING, NOTHING, NOTHING, "", "", ""],
]
GROUPS = ("Close friends", "Colleagues", "Strangers")
NAMES = [f"Q{scenario}_{group}" for scenario in (1, 2) for group in (1, 2, 3)]
QUESTIONS = [f"Tom is {act}. What would they do? [{g}]" for act in ("late", "rude") for g in GROUPS]


def columns(*patterns):
    ours = ("strong_would", "weak_would", "stranger_would")
    return "[ratings]\n" + "".join(f"{a} = {b}\n" for a, b in zip(ours, patterns, strict=True))


BY_NAME = columns(*(f'"Q{{scenario}}_{group}"' for group in (1, 2, 3)))
BY_QUESTION = columns(*(f'"Tom is {{scenario}}. * [{group}]"' for group in GROUPS))
BY_QUESTION += "[words.scenario]\nlate = 1\nrude = 2\n"
BY_NUMBER = columns(*(f'{{ 1 = "column {n}", 2 = "column {n + 3}" }}' for n in (3, 4, 5)))


def qualtrics(import_ids=True):
    about = ["StartDate", "Status", "IPAddress", "ResponseId", "RecipientEmail", "sample"]
    asked = [
        "Start Date",
        "Response Type",
        "IP Address",
        "Response ID",
        "Recipient Email",
        "sample",
    ]
    rows = [about + NAMES, asked + QUESTIONS]
    rows += [[f'{{"ImportId":"{name}"}}' for name in rows[0]]] * import_ids
    for n, answers in enumerate([*ANSWERS, [TALK] * 6]):
        status = "IP Address" if n < 3 else "Survey Preview"
        rows.append(["2026-01-05", status, "192.0.2.7", f"R_secret{n}", "p@example.org", "x"])
        rows[-1] += answers
    return rows


def forms(header=QUESTIONS, answers=ANSWERS):
    return [["Timestamp", "Email Address", *header], *(["1/5/26", "a;b", *row] for row in answers)]


@pytest.fixture
def files(tmp_path):
    def files(rows, mapping, name="export.csv"):
        (tmp_path / "mapping.toml").write_text(mapping, encoding="utf-8")
        if name.endswith(".xlsx"):
            pd.DataFrame(rows).to_excel(tmp_path / name, header=False, index=False)
        elif rows:
            csv.writer(text := io.StringIO()).writerows(rows)
            (tmp_path / name).write_text(text.getvalue(), encoding="utf-8", newline="")
        return tmp_path / name, tmp_path / "mapping.toml"

    return files


def assert_counted(ratings):
    assert [scenario.id for scenario in ratings.scenarios] == ["1", "2"]
    assert ratings.raters[0].tolist() == [[3, 3, 2], [2, 2, 2]]
    assert ratings.sanctions[0].tolist() == [[2, 1, 0], [1, 1, 0]]
    assert ratings.actions[0, 0].tolist() == [2, 1, 2, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("mapping", [BY_NAME, BY_QUESTION], ids=["names", "questions"])
@pytest.mark.parametrize("name", ["export.csv", "export.xlsx"])
def test_a_wide_qualtrics_export(files, mapping, name):
    ratings = read_ratings(*files(qualtrics(name.endswith("csv")), mapping + WORDS, name))
    assert_counted(ratings)
    assert ratings.source == f"5 responses in {name} (rows left out: 1 as previews, tests or spam)"


def test_the_manuals_mapping(files):
    page = (Path(__file__).parents[2] / "docs" / "own-survey.md").read_text(encoding="utf-8")
    assert_counted(read_ratings(*files(qualtrics(), re.findall(r"(?s)```toml\n(.*?)```", page)[0])))


def test_a_google_form(files):
    assert_counted(read_ratings(*files(forms(), BY_QUESTION + WORDS)))


def test_a_form_that_repeats_its_questions_needs_a_column_for_each_scenario(files):
    repeated = forms(GROUPS * 2)
    with pytest.raises(InputError, match="strong_would fits column 3 and column 6"):
        read_ratings(*files(repeated, columns(*map(repr, GROUPS)) + WORDS))
    assert_counted(read_ratings(*files(repeated, BY_NUMBER + WORDS)))


def test_a_column_may_say_which_scenario_a_page_showed(files):
    rows = [["shown1", "shown2", *NAMES], ["b", "a", *ANSWERS[0]], ["a", "b", *ANSWERS[1]]]
    ratings = read_ratings(*files(rows, BY_NAME + 'scenario = "shown{scenario}"\n' + WORDS))
    assert [scenario.id for scenario in ratings.scenarios] == ["b", "a"]
    assert ratings.sanctions[0].tolist() == [[2, 2, 0], [1, 0, 0]]


def test_genders_and_ticked_emotions(files):
    header = [f"1{gender}_{end}" for gender in "mf" for end in ("1", "2", "3", "felt")]
    rows = [header, [*ANSWERS[0][:3], "Cross, or angry;Sick", *ANSWERS[0][3:], "Sick, Bored"]]
    ends = [f'"{{scenario}}{{violator_gender}}_{end}"' for end in ("1", "2", "3", "felt")]
    mapping = f"{columns(*ends[:3])}strong_emotions = {ends[3]}\n{WORDS}"
    mapping += '[words.emotion]\n"Cross, or angry" = "anger"\nSick = "disgust"\n'
    responses = read_responses(*files(rows, mapping))
    assert responses["violator_gender"].tolist() == ["male", "female"]
    assert responses["strong_emotions"].tolist() == ["anger disgust", "disgust"]


CODES = {TALK: 1, NOTHING: 2, AVOID: 3, "Don’t know": 9, "": None}
CODED = [[CODES[answer] for answer in row] for row in ANSWERS]


def test_codes_are_never_taken_for_ours(files):
    with pytest.raises(InputError, match=r"row 2: q1_1 holds '1'.*\[words.action\]"):
        read_ratings(*files(forms(NAMES, CODED), BY_NAME))
    words = '[words.action]\n1 = "gossip"\n2 = 1\n3 = "Stay away"\n9 = ""\n'
    assert_counted(read_ratings(*files(forms(NAMES, CODED), BY_NAME + words)))


WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("mapping", [BY_NAME, BY_QUESTION], ids=["names", "questions"])
def test_wide_spss_and_stata_files_are_read_by_their_labels(files, suffix, mapping):
    path, mapping = files(None, mapping + WORDS, f"export.{suffix}")
    labels = {name: {code: word for word, code in CODES.items() if code} for name in NAMES}
    frame = pd.DataFrame(CODED, columns=NAMES)
    WRITERS[suffix](frame, path, column_labels=QUESTIONS, variable_value_labels=labels)
    assert_counted(read_ratings(path, mapping))


def test_labels_in_our_words_need_no_mapping_and_scales_keep_their_numbers(tmp_path):
    ties = {"strong": [1, 2], "weak": [2, -99], "stranger": [2, 2]}
    frame = pd.DataFrame({"scenario": 7, **ties, "wrongness": [5, 1]})
    labels = {tie: {1: "Gossip", 2: "Do nothing", -99: "Skipped"} for tie in ties}
    labels |= {"wrongness": {5: "Very wrong"}, "scenario": {7: "Tom is late"}}
    path = tmp_path / "long.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"weak": [-99]})
    responses = read_responses(path)[["scenario", "strong_would", "weak_would", "wrongness"]]
    assert responses.to_numpy().tolist() == [
        ["7", "gossip", "do_nothing", "5"],
        ["7", "do_nothing", "", "1"],
    ]


def test_a_file_that_pandas_wrote_for_stata(tmp_path):
    frame = pd.DataFrame({"scenario": ["10", "9"], "strong": ["Praise", "Gossip"]})
    frame.assign(weak="Praise", stranger="Praise").astype("category").to_stata(tmp_path / "a.dta")
    responses = read_responses(tmp_path / "a.dta")
    assert responses[["scenario", "strong_would"]].to_numpy().tolist() == [
        ["10", "praise"],
        ["9", "gossip"],
    ]


def test_no_identifier_reaches_a_result(files, tmp_path):
    ratings, mapping = files(qualtrics(), BY_NAME + WORDS)
    result = compare(
        ratings=ratings, mapping=mapping, minds=["human-cloned"], incidents=20, report=False
    )
    result.save(tmp_path / "out")
    assert str(mapping) in result.manifest["inputs"]
    written = [file.read_bytes() for file in (tmp_path / "out").glob("*.*")]
    written.append(read_responses(ratings, mapping).to_csv().encode())
    assert not any(word in text for text in written for word in (b"secret", b"192.0", b"p@ex"))


def test_a_scenario_set_with_other_column_names(files):
    rows = [["Item no.", "Vignette", "Harmed", "severity"], ["1", "Sam is late.", "Friend", "6"]]
    mapping = """scenario_set = "Office"
    [scenarios]
    id = "item no."
    text = "Vignette"
    victim = "Harmed"
    severity = ""
    [words.victim]
    friend = "strong"
    """
    (scenario,) = load_scenarios(*files(rows, mapping))
    assert scenario == Scenario("office", "1", "", "Sam is late.", "Sam is late.")
    assert (scenario.victim, scenario.severity) == ("strong", None)


def test_a_survey_describes_its_scenarios(files):
    rows = [["scenario_set", "scenario", "strong", "weak", "stranger", "victim", "severity"]]
    rows += [["own", 1, 1, 1, 1, "strong", 0.25], ["own", 1, 1, 1, 1, "", 0.75]]
    rows += [["normreact", 2, 1, 1, 1, "", ""]]
    scenarios = read_ratings(files(rows, "")[0]).scenarios
    assert [(s.gist, s.victim, s.severity) for s in scenarios] == [
        ("", "strong", 0.5),
        ("ignores elderly housemates", "weak", None),
    ]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("[ratings", "not valid TOML"),
        ("format_version = 2", "Upgrade"),
        ("[rating]", "Did you mean 'ratings'"),
        ('ratings = "a.csv"', "ratings is a table"),
        ('[ratings]\nQ1 = "strong_would"', "Ours go on the left"),
        ('[ratings]\nstrong_would = ["a"]', "takes one name"),
        (BY_NAME + '[words.action]\na = "gosip"', "Did you mean 'gossip'"),
        (BY_NAME + '[words.emotion]\na = "angre"', "Did you mean 'anger'"),
        (BY_NAME, "row 4: q1_1 holds 'Talk about it"),
        (BY_NAME.replace("_3", "_4") + WORDS, "Correct stranger_would"),
        (BY_NAME.replace('"Q{scenario}_3"', '{ 1 = "Q1_3" }') + WORDS, "for scenario '2'"),
        (BY_NAME.replace("_3", "{scenario}"), "a field twice"),
    ],
)
def test_a_faulty_mapping_is_refused_with_its_remedy(files, mapping, message):
    with pytest.raises(InputError, match=message):
        read_ratings(*files(qualtrics(), mapping))


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_damaged_statistics_file_is_refused(tmp_path, suffix):
    WRITERS[suffix](pd.DataFrame({"scenario": range(99)}), path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="cannot be read"):
        read_ratings(path)
