import errno
import re

import pandas as pd
import pytest

from normcascade.agents import Mind, Reaction
from normcascade.experiments import compare, load_result
from normcascade.scenarios import InputError

SMALL = {"minds": "gpt-5.2", "incidents": 200, "network": {"people": 100}, "report": False}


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
    pngs, pdfs = ({f.stem for f in folder.glob(f"figures/*.{kind}")} for kind in ("png", "pdf"))
    assert pngs == pdfs != set()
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


def test_a_result_reruns_after_its_inputs_have_moved(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "ties [1].csv").write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    result = compare(**SMALL | {"network": {"file": tmp_path / "old" / "ties [1].csv"}})
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(InputError, match="inputs=FOLDER"):
        result.rerun()
    assert result.rerun(inputs=tmp_path).summary.equals(result.summary)


def test_a_project_moves_whole_and_a_result_moves_alone(tmp_path, monkeypatch):
    (ties := tmp_path / "José's" / "data" / "ties.csv").parent.mkdir(parents=True)
    ties.write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    result = compare(**SMALL | {"network": {"file": ties}})
    result.save(tmp_path / "José's/results/one", report=False)
    project = (tmp_path / "José's").rename(tmp_path / "moved")
    reopened = load_result(project / "results/one")
    assert list(reopened.manifest["inputs"]) == [str(project / "data/ties.csv")]
    assert reopened.rerun().summary.equals(result.summary)
    monkeypatch.chdir(project)
    alone = load_result((project / "results/one").rename(tmp_path / "alone"))
    assert alone.rerun().summary.equals(result.summary)


def test_a_result_elsewhere_does_not_name_the_home_folder(tmp_path, monkeypatch):
    (ties := tmp_path / "user4711" / "ties.csv").parent.mkdir()
    ties.write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    monkeypatch.setenv("HOME", str(ties.parent))
    folder = compare(**SMALL | {"network": {"file": ties}}).save(tmp_path / "out", report=False)
    assert not any(b"user4711" in content for content in contents(folder).values())
    assert list(load_result(folder).manifest["inputs"]) == [str(ties)]


def test_a_plot_that_fails_does_not_cost_the_tables(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.draw", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        compare(**SMALL).save(tmp_path)
    assert len(load_result(tmp_path).summary)
