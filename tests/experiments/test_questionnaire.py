"""From a plan to the forms, and from their exports back to ratings."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tomli_w
from openpyxl import load_workbook
from pyxform.xls2xform import convert

from normcascade.agents.human import HumanMind
from normcascade.experiments import compare, inspect, questionnaire
from normcascade.experiments.analyses.questionnaire import Variances, assignments
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.ratings import human_ratings, read_ratings, read_responses
from normcascade.scenarios.vocabulary import ACTIONS

ROOT = Path(__file__).parents[2]
HOSTILE = "=Ana <b>took</b> ${consent} [[Block]] *all*\ninstance('forms') left"
KEYS = {"minds": "gpt-5.2", "precision": 0.4}


@pytest.fixture(scope="module")
def examples():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "examples")
        yield __import__("invent_answers")


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """Twelve scenarios of one's own, with the wording translated."""
    folder = tmp_path_factory.mktemp("kit")
    texts = [HOSTILE, *(f"Story {n}." for n in range(11))]
    pd.DataFrame({"id": [f"act {n}" for n in range(12)], "text": texts}).to_csv(folder / "own.csv")
    keys = KEYS | {"scenarios": str(folder / "own.csv")}
    english = questionnaire(**keys).save(folder / "english", report=False)
    wording = tomllib.loads((english / "wording.toml").read_text(encoding="utf-8"))
    wording["actions"] = {action: f"反应, {chr(65 + n)}" for n, action in enumerate(ACTIONS)}
    wording["pages"]["agree"], wording["scenarios"]["act 1"]["female_text"] = "同意", "她的故事"
    (folder / "translated.toml").write_text(tomli_w.dumps(wording), encoding="utf-8")
    return questionnaire(wording=folder / "translated.toml", **keys).save(folder / "kit")


def test_a_plan_is_the_smallest_that_keeps_its_promise_or_says_what_it_lacks(kit):
    spread = Variances(np.array([0.2, 0.4]), np.array([0.5, 0.5]))
    scenarios, people = spread.design(0.1, 1000)
    assert spread.precision(scenarios, people).max() <= 0.1
    fewer = (n for n in range(20, 1001) if 3 * n <= 10 * (people - 1))
    assert all(spread.precision(n, people - 1).max() > 0.1 for n in fewer)
    page = questionnaire(scenarios="bundled", minds="gpt-5.2", precision=0.05)._page()
    assert re.search(
        r"To get within 5%, you need not more people but about \d{3} scen", page.summary.answer[2]
    )


def test_assignments_are_in_balance_wherever_the_survey_stops():
    rows = assignments([*"abcdefghijklm"], 40, 10, np.random.default_rng(0))
    assert not rows.duplicated(["form", "scenario"]).any()
    for last in (3, 17, 40):
        counts = pd.crosstab(rows["scenario"][rows["form"] <= last], rows["violator_gender"])
        assert np.ptp(counts.sum(axis=1)) <= 1
        assert (counts["male"] - counts["female"]).abs().max() <= 1


def test_the_qualtrics_file_has_documented_tags_alone_and_each_story_once_a_gender(kit):
    text = (kit / "qualtrics.txt").read_text(encoding="utf-8")
    documented = (
        r"\[\[(AdvancedFormat|Block:[\w ]+|PageBreak|ID:\w+|Choices|Advanced(Choices|Answers)"
        r"|(Choice|Answer):\d|Question:(DB|Matrix|MC:SingleAnswer:Vertical))\]\]"
    )
    assert text.startswith("[[AdvancedFormat]]\n")
    assert all(re.fullmatch(documented, line) for line in text.splitlines() if "[[" in line)
    assert ("<b>" in text, "${" in text, "她的故事" in text) == (False, False, True)
    first, second = (re.findall(r"ID:q\w{4}_(\d+)_(\w)", part) for part in text.split("Stories B"))
    assert [n for n, _ in first] == [n for n, _ in second] == [str(n) for n in range(1, 13)]
    assert not {*first} & {*second}
    assert sum(gender == "m" for _, gender in first) == 6


@pytest.fixture(scope="module")
def xform(kit):
    converted = convert(kit / "xlsform.xlsx")
    assert [warning for warning in converted.warnings if "no label" not in warning] == []
    return ElementTree.fromstring(converted.xform)


def items(xform, name):
    found = xform.findall(f".//{{*}}instance[@id='{name}']/{{*}}root/{{*}}item")
    return {item.findtext("{*}name"): item.findtext("{*}label") for item in found}


def test_pyxform_converts_the_form_and_stories_stay_text(kit, xform):
    texts = items(xform, "texts")
    assert {code for order in items(xform, "forms").values() for code in order.split()} == {*texts}
    hostile = next(text for text in texts.values() if "Ana" in text)
    assert hostile.replace("\u200b", "").replace("\\", "").split() == HOSTILE.split()
    cells = (cell for sheet in load_workbook(kit / "xlsform.xlsx") for row in sheet for cell in row)
    assert "f" not in {cell.data_type for cell in cells}


def test_an_odk_export_of_the_forms_own_fields_reads_as_what_was_shown(kit, xform, tmp_path):
    (data,) = xform.find(".//{*}instance")
    names = [
        "-".join(part.tag.partition("}")[2] for part in ((field, own) if len(field) else (own,)))
        for field in data
        for own in (field if len(field) else [field])
    ]
    rows, item = [], re.search(r"q\w{4}_(?=a_id)", " ".join(names))[0]
    for form, order in items(xform, "forms").items():
        end = f"2026-01-05T10:0{int(form != '1')}:30.000+03:00"
        row = {"start": "2026-01-05T10:00:00.000+03:00", "end": end, "attention": 6}
        row["end"] = "n/a" if form == "3" else end
        row["consent"] = 2 if form == "2" else 1
        for slot, code in zip("abcdefghij", order.split(), strict=True):
            row[f"{item}{slot}_id"], row[f"{item}{slot}_gender"] = code.split("_")
            row |= {f"page_{slot}-{item}{slot}_x_{n}": n + (code[-1] == "f") for n in (1, 2, 3)}
        assert row.keys() <= set(names)
        rows.append(row)
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "odk.csv", index=False)
    read = read_responses(tmp_path / "odk.csv", kit / "mapping.toml")
    shown = pd.read_csv(kit / "assignments.csv").query("form > 3")
    asked = ["scenario", "violator_gender"]
    assert read[asked].to_numpy().tolist() == shown[asked].to_numpy().tolist()
    assert (read["weak_would"] == "gossip").equals(read["violator_gender"] == "female")
    source = read_ratings(tmp_path / "odk.csv", kit / "mapping.toml").source
    assert "1 without consent, 1 without a readable time, 1 as faster than 50 seconds" in source


def test_a_translated_qualtrics_export_is_screened_and_names_nobody(kit, examples, tmp_path):
    examples.invented_export(kit).to_csv(export := tmp_path / "export.csv", index=False)
    keys = {"ratings": export, "mapping": kit / "mapping.toml"}
    facts = inspect(export, mapping=keys["mapping"]).set_index("item")["value"]
    assert facts["participants"] == pd.read_csv(kit / "plan.csv")["people"][0] - 3
    assert "1 as unfinished, 1 as faster than 50 seconds, 1 for failing" in facts["note"].iloc[0]
    folder = compare(minds="human-flat", incidents=120, **keys).save(tmp_path / "out")
    assert not any(b"R_invented" in file.read_bytes() for file in folder.rglob("*.*"))
    with pytest.raises(InputError, match="Qualtrics export, which needs a mapping"):
        inspect(export)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda own: own["ties"].pop("weak"), "lacks the text of weak"),
        (lambda own: own["actions"].update(gossip="Praise THE person"), "two answers alike"),
        (lambda own: own["scenarios"].pop("act 3"), "scenario act 3"),
    ],
)
def test_a_translation_must_be_whole_and_clear(kit, tmp_path, edit, message):
    edit(own := tomllib.loads((kit.parent / "english/wording.toml").read_text(encoding="utf-8")))
    (tmp_path / "own.toml").write_text(tomli_w.dumps(own), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        questionnaire(scenarios=str(kit.parent / "own.csv"), wording=tmp_path / "own.toml", **KEYS)


def invented_survey(examples, path, personal, harsher=1.0):
    """Sixty people who rate ten of NormReact's scenarios each, with the US raters' chances."""
    rng, scenarios = np.random.default_rng(0), human_ratings().scenarios[::3][:120]
    rows = assignments([scenario.id for scenario in scenarios], 60, 10, rng)
    places = pd.Index([scenario.id for scenario in scenarios]).get_indexer(rows["scenario"])
    chances = HumanMind().table(scenarios, "would").chances[places, 0]
    chances[..., 1:6] *= harsher
    chances /= chances.sum(axis=-1, keepdims=True)
    actions = examples.invented_actions(chances, rows["form"].to_numpy(), rng, personal)
    rows[["strong", "weak", "stranger"]] = np.take(ACTIONS, actions)
    rows.assign(scenario_set="normreact", participant=rows["form"]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("personal", [0, 0.4])
def test_the_raters_own_habits_are_measured_and_none_are_invented(examples, tmp_path, personal):
    ratings = read_ratings(invented_survey(examples, tmp_path / "own.csv", personal))
    nothing = ratings.actions[0, 0, 0] / 600
    # Over the variance of independent answers, it is nine times the correlation within a person.
    correlation = ratings.rater_covariance[0, 0, 0] / (nothing * (1 - nothing) / 600) / 9
    assert correlation > 0.05 if personal else abs(correlation) < 0.03


def test_own_people_stand_beside_the_us_raters(examples, tmp_path, monkeypatch):
    def ratio(survey):
        summary = compare(minds="human-us", ratings=survey, incidents=2400, report=False).summary
        return summary.query("mind == 'human-us' and outcome == 'sanctions'").iloc[0]

    alike = ratio(survey := invented_survey(examples, tmp_path / "alike.csv", 0.4))
    assert alike["ratio_low"] < 1 < alike["ratio_high"]
    assert ratio(invented_survey(examples, tmp_path / "harsh.csv", 0, 5))["verdict"] == "fewer"
    independent = replace(read_ratings(survey), rater_covariance=None)
    monkeypatch.setattr("normcascade.experiments.study.minds.read_ratings", lambda *_: independent)
    narrow = ratio(survey)
    assert np.ptp(alike[["ratio_low", "ratio_high"]]) > 1.2 * np.ptp(
        narrow[["ratio_low", "ratio_high"]]
    )


def test_a_kit_s_mapping_goes_with_its_scenarios_and_with_no_other_kit(kit, examples, tmp_path):
    examples.invented_export(kit).to_csv(export := tmp_path / "export.csv", index=False)
    keys = {"ratings": export, "mapping": kit / "mapping.toml", "incidents": 60, "report": False}
    result = compare(minds="human-flat", scenarios=str(kit.parent / "own.csv"), **keys)
    assert result.manifest["facts"]["scenarios"] == 12
    other = questionnaire(
        scenarios=str(kit.parent / "own.csv"), seed=1, wording=kit / "wording.toml", **KEYS
    )
    with pytest.raises(InputError, match="No column"):
        read_ratings(export, other.save(tmp_path / "other", report=False) / "mapping.toml")


def test_a_wording_does_not_bring_back_stories_that_were_rewritten(kit, tmp_path):
    (tmp_path / "new.csv").write_text((kit.parent / "own.csv").read_text().replace("Story", "Tale"))
    with pytest.raises(InputError, match="other texts"):
        questionnaire(scenarios=str(tmp_path / "new.csv"), wording=kit / "wording.toml", **KEYS)
