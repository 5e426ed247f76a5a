import errno
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from normcascade.agents import Mind, Reaction
from normcascade.experiments import compare, load_result
from normcascade.scenarios import InputError

from ..pinned import assert_holds

SMALL = {"minds": "gpt-5.2", "incidents": 200, "network": {"people": 100}, "report": False}
FORMAT_1 = Path(__file__).parent / "format_1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def saved(tmp_path):
    return compare(**SMALL).save(tmp_path / "out", report=False)


def test_a_result_reopens_whole_and_reruns_to_the_same_numbers(saved):
    fresh, reopened = compare(**SMALL), load_result(saved)
    assert reopened.tables == fresh.tables
    for name in fresh.tables:
        assert getattr(reopened, name).equals(getattr(fresh, name))
        assert getattr(reopened.rerun(), name).equals(getattr(fresh, name))


def test_a_reopened_result_rebuilds_a_self_contained_report_in_place(tmp_path):
    folder = compare(**SMALL | {"report": True}).save(tmp_path)
    first = (folder / "report.html").read_text()
    (folder / "report.html").unlink()
    load_result(folder).save(folder)
    assert (folder / "report.html").read_text() == first
    assert not re.search(r'(src|href)="(?!data:)', first)
    figures = {path.name for path in (folder / "figures").iterdir()}
    names = ("amplification", "factors", "reactions", "cascade_sizes", "incident", "hearsay")
    assert figures >= {f"{name}.{kind}" for name in names for kind in ("pdf", "png")}
    assert load_result(folder)._repr_html_().startswith("<iframe srcdoc=")


def test_another_study_is_refused_unless_asked_and_the_users_files_stay(saved):
    (saved / "mine.txt").write_text("notes")
    before, other = contents(saved), compare(**SMALL, seed=1)
    with pytest.raises(InputError, match="another study"):
        other.save(saved, report=False)
    assert contents(saved) == before
    other.save(saved, report=False, overwrite=True)
    assert load_result(saved).manifest["seed"] == 1
    assert (saved / "mine.txt").read_text() == "notes"


def test_a_users_own_file_of_the_same_name_is_not_replaced(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.csv"):
        compare(**SMALL).save(tmp_path, report=False)
    assert (tmp_path / "summary.csv").read_text() == "mine"
    (aside,) = tmp_path.glob("result-*")
    assert len(load_result(aside).summary)


def test_a_full_disk_leaves_nothing_new_and_everything_old(saved, monkeypatch):
    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(saved.parent)
    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    for folder in (saved, saved.parent / "new"):
        with pytest.raises(InputError, match="No space left"):
            compare(**SMALL, seed=1).save(folder, overwrite=True)
    assert contents(saved.parent) == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_rerun_refuses_changed_inputs_and_python_objects(tmp_path):
    class Own(Mind):
        def decide(self, situation):
            return "gossip"

    ties = tmp_path / "ties.csv"
    ties.write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    result = compare(**SMALL | {"network": {"file": ties}})
    ties.write_text("source,target,tie\na,b,weak\nb,c,weak\n")
    with pytest.raises(InputError, match="has changed"):
        result.rerun()
    with pytest.raises(InputError, match="mind Own"):
        compare(**SMALL | {"minds": [Own()], "incidents": 5}).rerun()


def test_names_and_reasons_stay_text(tmp_path):
    name = "=1+1 <script>[red] $\\bad{x$"

    class Rude(Mind):
        def decide(self, situation):
            return Reaction("stay_away", "<img src=x onerror=alert(1)>")

    Rude.name = name
    folder = compare(**SMALL | {"minds": [Rude()], "report": True}).save(tmp_path)
    page = (folder / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert f"\n'{name}," in (folder / "summary.csv").read_text()
    assert name in set(load_result(folder).summary["mind"])


@pytest.mark.parametrize("folder", sorted(FORMAT_1.glob("*/")), ids=lambda folder: folder.name)
def test_results_of_format_1_open_whole(folder, tmp_path):
    result = load_result(folder)
    stored = {path.stem for path in folder.iterdir() if path.suffix in (".csv", ".parquet")}
    assert set(result.tables) == stored
    assert all(len(getattr(result, name).columns) for name in stored)
    again = result.rerun()
    for name in stored:
        table = getattr(result, name)
        if (file := folder / f"{name}.csv").exists():
            numbers = pd.read_csv(file).select_dtypes("number").dropna(axis=1, how="all")
            pd.testing.assert_frame_equal(
                table[numbers.columns].astype(float), numbers.astype(float), obj=name
            )
        # These intervals predate the release by one correction. tests/released holds its own.
        values, over_time = table.filter(regex="(?<!_low)(?<!_high)$"), folder.name == "policies"
        assert_holds(values, getattr(again, name), name, over_time)
    assert (result.save(tmp_path) / "report.html").stat().st_size > 10_000


def test_a_newer_format_is_refused(saved, tmp_path):
    newer = shutil.copytree(saved, tmp_path / "newer")
    manifest = json.loads((newer / "manifest.json").read_text())
    (newer / "manifest.json").write_text(json.dumps(manifest | {"format_version": 3}))
    with pytest.raises(InputError, match="Upgrade"):
        load_result(newer)


def test_a_result_reruns_after_its_inputs_have_moved(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "ties [1].csv").write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    result = compare(**SMALL | {"network": {"file": tmp_path / "old" / "ties [1].csv"}})
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(InputError, match="inputs=FOLDER"):
        result.rerun()
    assert result.rerun(inputs=tmp_path).summary.equals(result.summary)
