"""Results that releases stored. format_2 was written by b8f6b7e, with its paths made neutral."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments import audit, load_result
from normcascade.experiments.study.stored import upgraded
from normcascade.scenarios import InputError

HERE = Path(__file__).parent
STUDIES = HERE / "format_2" / "studies"
STORED = sorted(path.parent for path in HERE.glob("format_[12]/*/manifest.json"))
# A command's main table, the columns that name its rows, and its value.
MAIN = {
    "compare": ("summary", "mind outcome", "mean"),
    "run": ("summary", "mind outcome", "mean"),
    "policies": ("policies", "mind policy outcome", "mean"),
    "sweep": ("sweep", "point mind outcome", "mean"),
    "audit": ("audit", "mind setting outcome", "mean"),
    "fit": ("fit", "key", "value"),
    "score": ("scores", "mind task tie framing", "f1"),
    "survey": ("answers", "scenario violator_gender strong_would", "wrongness"),
    "code": ("shares", "tie action", "count"),
    "correct": ("chances", "scenario violator_gender tie action", "chance"),
}
every_stored = pytest.mark.parametrize("folder", STORED, ids=lambda f: f"{f.parent.name}/{f.name}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@every_stored
def test_it_opens_with_the_tables_that_it_had_and_saves_again_as_it_was(folder, tmp_path):
    result = load_result(folder)
    assert result.save(tmp_path / "copy")
    assert contents(tmp_path / "copy") == contents(folder)
    stored = {path.stem for path in folder.iterdir() if path.suffix in (".csv", ".parquet")}
    assert set(result.tables) == stored
    for name in stored:
        assert getattr(load_result(tmp_path / "copy"), name).equals(getattr(result, name))
    for file in folder.glob("*.csv"):
        numbers = pd.read_csv(file).select_dtypes("number").dropna(axis=1, how="all")
        table = getattr(result, file.stem)[numbers.columns]
        pd.testing.assert_frame_equal(table.astype(float), numbers.astype(float), obj=file.name)


@every_stored
def test_it_reruns_under_its_own_rules_even_after_saving_again(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    result = load_result(load_result(folder).save(tmp_path / "copy"))
    again = result.rerun(inputs=shutil.copytree(STUDIES, tmp_path / "studies"))
    table, names, value = MAIN[folder.name]
    then, now = getattr(result, table), getattr(again, table)
    both = then.merge(now, on=names.split())
    assert len(both) >= len(then) / 2  # controls and outcomes may have been dropped since
    np.testing.assert_allclose(*(both[f"{value}_{s}"].astype(float) for s in "yx"), rtol=1e-4)


def test_its_stored_report_is_the_one_that_a_notebook_shows():
    assert "A society fitted to observed" in load_result(HERE / "format_2/fit")._repr_html_()
    assert load_result(HERE / "format_2/code")._repr_html_() is None


@pytest.mark.parametrize("name", ["format_1/compare", "format_2/fit"])
def test_saving_it_in_its_own_folder_changes_no_file(name, tmp_path):
    folder = shutil.copytree(HERE / name, tmp_path / "old")
    load_result(folder).save(folder)
    assert contents(folder) == contents(HERE / name)


def test_a_newer_format_is_refused(tmp_path):
    file = shutil.copytree(HERE / "format_2/code", tmp_path / "newer") / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 4}))
    with pytest.raises(InputError, match="Upgrade"):
        load_result(file.parent)


def test_an_audit_of_all_three_settings_reruns_with_the_numbers_that_b8f6b7e_gave():
    stored = {"format_version": 1, "minds": ["gpt-5.2"], "incidents": 442}
    rows = audit(**upgraded(stored, "audit", 2)).audit.query("outcome == 'sanctions'")
    assert rows.query("mind != 'human'")["mean"].tolist() == pytest.approx(
        [3.5814, 3.2964, 57.2036], abs=1e-4
    )
