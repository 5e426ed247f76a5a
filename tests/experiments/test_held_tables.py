"""Tables that stay on disk: they outlive their folder, and leave nothing behind."""

import copy
import gc
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from normcascade.experiments import Result, load_result, run, sweep
from normcascade.experiments.results import result as stored
from normcascade.experiments.results.manifest import describe
from normcascade.experiments.results.result import Result as BareResult

SMALL = {"minds": "gpt-5.2", "network.people": 60, "workers": 1, "report": False}


@pytest.fixture(params=["in memory", "on disk"])
def any_size(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(stored, "CHUNK_BYTES", 500)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def made_up(seed, rows=200):
    events = pd.DataFrame({"luck": np.random.default_rng(seed).random(rows)})
    result = BareResult(
        describe("run", {"seed": seed}) | {"made_in_format": 2}, {"events.parquet": events}
    )
    result.stored_report = {}
    return Result(result)


def test_a_loaded_result_outlives_its_folder(tmp_path, any_size):
    folder = made_up(1).save(tmp_path / "out", report=False)
    replaced, deleted = load_result(folder), load_result(folder)
    made_up(2).save(folder, report=False, overwrite=True)
    assert replaced.events.equals(made_up(1).events)
    shutil.rmtree(folder)
    assert load_result(deleted.save(folder, report=False)).events.equals(made_up(1).events)


def test_loading_copying_and_saving_keep_a_large_table_out_of_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "CHUNK_BYTES", 100_000)
    folder = made_up(1, rows=1_000_000).save(tmp_path / "out", report=False)
    monkeypatch.delattr(pd, "read_parquet")
    tracemalloc.start()
    copy.deepcopy(load_result(folder)).save(tmp_path / "again", report=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "again" / "events.parquet").stat().st_size / 4


@pytest.mark.parametrize("command", [run, sweep])
def test_copies_and_pickles_keep_their_tables(command, any_size, temporary):
    keys = SMALL | ({"steps": 20} if command is run else {"incidents": 50, "replicates": 1})
    result = command(**keys)
    assert not list(temporary.iterdir())
    copies = [copy.copy(result), copy.deepcopy(result), pickle.loads(pickle.dumps(result))]
    del result
    gc.collect()
    expected = command(**keys)
    for name in expected.tables:
        assert all(getattr(own, name).equals(getattr(expected, name)) for own in copies)


@pytest.mark.skipif(os.name != "posix", reason="elsewhere an open file keeps a name")
def test_a_table_on_disk_has_no_name_that_a_kill_could_leave(temporary):
    table = stored.StoredTable(content=bytes(2 * stored.CHUNK_BYTES))
    assert os.fstat(table.file.fileno()).st_nlink == 0
    assert not list(temporary.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize("room", [5000, 60_000])
def test_a_full_disk_during_a_run_gives_one_line(temporary, tmp_path, room):
    program = (
        "import resource, warnings\n"
        "warnings.simplefilter('ignore', FutureWarning)\n"
        "from normcascade.experiments import run\n"
        "from normcascade.experiments.cli import main\n"
        "from normcascade.experiments.results import result as stored\n"
        "stored.CHUNK_BYTES = 500\n"
        "run(minds='gpt-5.2', steps=2, network={'people': 60})\n"  # stores the compiled code
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
        "main(['run', '--minds=gpt-5.2', '--set=network.people=500', '--out=out'])"
    )
    # Under the limit, Python would store its bytecode cut short.
    done = subprocess.run(
        [sys.executable, "-B", "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    (line,) = done.stderr.splitlines()
    assert (done.returncode, str(temporary) in line, "Make room" in line) == (2, True, True)
    assert list(tmp_path.rglob("*")) == [temporary]
