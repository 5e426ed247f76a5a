"""Saving a result never costs another job's result, a user's edits or the run's own input."""

import multiprocessing
import os
import shutil
from pathlib import Path

import pytest

from normcascade.experiments import compare, load_result
from normcascade.experiments.results import folder as folders
from normcascade.scenarios import InputError

from ..command_line import status

FORMAT_2 = Path(__file__).parent / "format_2"
SMALL = ["--minds=gpt-5.2", "--set=incidents=40", "--set=network.people=40", "--no-report"]
COMPARE = ["compare", *SMALL, "--workers=1"]
FIT = ["fit", FORMAT_2 / "studies/observed.csv"]
FIT_FLAGS = ["--vary=gossip.strong=0..1", *SMALL, "--workers=1"]
ROUNDS = [(start, n) for start in ("absent", "empty", "overwritten") for n in range(4)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def job(seed, home, barrier, statuses):
    write = folders.write_manifest

    def write_and_wait(path, manifest, folder):
        write(path, manifest, folder)
        if folder.name == "out":  # both have finished, and neither has moved in
            barrier.wait(120)

    folders.write_manifest = write_and_wait
    for start, n in ROUNDS:
        os.chdir(home / f"{start}{n}")
        flags = ["--overwrite"] * (start == "overwritten")
        statuses.put((start, n, seed, status(*COMPARE, f"--seed={seed}", "--out=out", *flags)))


def test_of_two_jobs_with_one_out_one_succeeds_and_both_results_survive(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])  # for the jobs to import this file
    for start, n in ROUNDS:
        (tmp_path / f"{start}{n}").mkdir()
        if start == "empty":
            Path(f"{start}{n}/out").mkdir()
        if start == "overwritten":
            shutil.copytree(FORMAT_2 / "score", f"{start}{n}/out")
    spawn = multiprocessing.get_context("spawn")
    shared = tmp_path, spawn.Barrier(2), (statuses := spawn.Queue())
    jobs = [spawn.Process(target=job, args=(seed, *shared), daemon=True) for seed in (1, 2)]
    for process in jobs:
        process.start()
    found = [statuses.get(timeout=120) for _ in 2 * ROUNDS]
    for process in jobs:
        process.join()
    for start, n, seed, code in found:
        home = tmp_path / f"{start}{n}"
        (folder,) = {0: [home / "out"], 2: home.glob("results/*")}[code]
        assert load_result(folder).manifest["seed"] == seed
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("name", ["summary.csv", "methods.md", "manifest.json"])
def test_repeating_a_command_keeps_an_edited_file(name, capsys):
    assert [status(*COMPARE, "--out=out") for _ in range(2)] == [0, 0]
    (file := Path("out", name)).write_text("my edits")
    before = contents()
    assert (status(*COMPARE, "--out=out"), contents()) == (2, before)
    assert status(*COMPARE, "--out=out", "--overwrite") == 0
    (kept,) = Path("out").glob(f"{file.stem}.kept-*{file.suffix}")
    assert (kept.read_text(), kept.name in capsys.readouterr().out) == ("my edits", True)
    assert len(load_result("out").summary)


def test_without_out_a_repeat_goes_beside_an_edited_study():
    assert status(*FIT, *FIT_FLAGS) == 0
    (study,) = Path("results").glob("*/study.toml")
    study.write_text(edited := study.read_text() + "\n# my note\n")
    assert status(*FIT, *FIT_FLAGS) == 0
    assert (study.read_text(), len(list(Path("results").iterdir()))) == (edited, 2)


@pytest.mark.parametrize("name", ["code/codes.csv", "fit/study.toml"])
def test_another_study_leaves_edits_to_an_earlier_releases_result(name):
    file = shutil.copytree((FORMAT_2 / name).parent, Path("out")) / Path(name).name
    file.write_text("my edits")
    assert status(*COMPARE, "--out=out", "--overwrite") == 0
    files = {path.name for path in Path("out").rglob("*") if path.is_file()}
    assert files - {*load_result("out").manifest["files"], "manifest.json"} == {file.name}
    assert file.read_text() == "my edits"


def test_overwrite_never_takes_the_runs_own_input(capsys):
    shutil.copytree(FORMAT_2 / "fit", "fitted")
    shutil.copytree(FORMAT_2 / "survey", "mine")
    Path("link").symlink_to("mine")
    Path("study.toml").write_text("seed = 3  # written by hand\n")
    before = contents()
    for command in (
        ["compare", "--minds=mine/answers.csv", "--out=mine"],
        ["compare", "--minds=mine/answers.csv", "--out=link"],
        ["compare", "fitted/study.toml", "--out=fitted"],
        [*FIT, "study.toml", *FIT_FLAGS, "--out=."],
    ):
        assert status(*command, "--overwrite") == 2
        assert "This command reads" in capsys.readouterr().err
    assert contents() == before


def test_in_python_too():
    Path("out").mkdir()
    Path("out/summary.csv").write_text("source,target,tie\na,b,strong\nb,c,weak\n")
    keys = {"minds": "gpt-5.2", "incidents": 20, "report": False}
    with pytest.raises(InputError, match="reads"):
        compare(**keys, network={"file": "out/summary.csv"}).save(
            "out", overwrite=True, report=False
        )
    with pytest.raises(InputError, match=r"summary\.csv"):
        compare(**keys).save("out", report=False)
    with pytest.warns(UserWarning, match=r"summary\.kept-1\.csv"):
        compare(**keys).save("out", report=False, overwrite=True)
    assert Path("out/summary.kept-1.csv").read_text().startswith("source")


def test_saving_in_python_spares_the_study_file():
    shutil.copytree(FORMAT_2 / "fit", "fitted")
    before, result = contents(), compare("fitted/study.toml", minds="gpt-5.2", incidents=20)
    with pytest.raises(InputError, match="reads"):
        result.save("fitted", overwrite=True, report=False)
    assert contents() == before
