"""Real worker processes, real signals, a real cache, and a real Dask scheduler on loopback."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import pytest

from normcascade import experiments
from normcascade.experiments import sweep
from normcascade.experiments.design import cache, executor
from normcascade.experiments.design.executor import evaluate
from normcascade.scenarios.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and forks")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache" / "points"


@pytest.fixture(params=["forks", "new processes"])
def workers(request, monkeypatch):
    """Workers start after the first point."""
    monkeypatch.setattr(executor, "_can_fork", lambda: request.param == "forks")
    monkeypatch.setattr(executor, "WORTH_FORKS", -1e9)
    monkeypatch.setattr(executor, "WORTH_NEW_PROCESSES", -1e9)
    return 2


def counted(calls, point, threads):
    calls.append(point)
    return point * point


def test_results_come_in_order_from_other_processes(workers):
    found = evaluate(lambda point, _: (point, os.getpid()), range(9), workers=workers)
    assert [point for point, _ in found] == list(range(9))
    assert os.getpid() not in {process for _, process in found[1:]}


def test_quick_points_and_what_cannot_be_sent_stay_in_this_process(monkeypatch):
    def here(point, threads, lock=None):
        return os.getpid()

    assert set(evaluate(here, range(9), workers=2)) == {os.getpid()}
    monkeypatch.setattr(executor, "WORTH_NEW_PROCESSES", -1e9)
    assert set(evaluate(partial(here, lock=threading.Lock()), range(9), workers=2)) == {os.getpid()}


def test_no_fork_is_made_beside_an_unknown_thread():
    other = threading.Timer(60, print)
    other.start()
    forks = executor._can_fork()
    other.cancel()
    assert not forks


def test_a_death_costs_only_a_point_that_kills_its_worker_twice(workers):
    def deadly(point, threads):
        if point == 20 or (point == 1 and not Path("died").exists() and not Path("died").touch()):
            os._exit(1)
        return point

    found = evaluate(deadly, range(23), workers=workers, failed=str)
    assert found == [*range(20), executor.DIED, 21, 22]
    assert Path("died").exists()


def test_an_error_ends_the_run_unless_it_is_taken_as_a_result(workers):
    def fussy(point, threads):
        return 6 // (point - 2)

    with pytest.raises(ZeroDivisionError):
        evaluate(fussy, range(4), workers=workers)
    assert evaluate(fussy, range(4), failed=type, workers=1) == [-3, -6, ZeroDivisionError, 6]


def test_only_named_and_kept_points_are_reused_and_only_by_the_same_code(monkeypatch):
    def computed(points, **options):
        calls = []
        found = evaluate(partial(counted, calls), points, workers=1, **options)
        assert found == [point * point for point in points]
        return calls

    assert computed([1, 2, 1], identity="a", keep=lambda result: result != 4) == [1, 2]
    assert computed([1, 2, 3], identity="a") == [2, 3]
    assert computed([1, 2], identity="b") == computed([1, 2]) == computed([1, 2]) == [1, 2]
    monkeypatch.setattr(cache, "code_version", lambda: "newer")
    assert computed([1], identity="a") == [1]


def test_a_damaged_cache_costs_time_and_no_result(store):
    run = partial(evaluate, partial(counted, calls := []), [2, 3], identity="a", workers=1)
    run()
    with closing(sqlite3.connect(store / "cache.db")) as database, database:
        row, value = database.execute("select rowid, value from Cache").fetchone()
        flipped = value[:-6] + bytes([value[-6] ^ 1]) + value[-5:]
        database.execute("update Cache set value = ? where rowid = ?", (flipped, row))
    assert (run(), len(calls)) == ([4, 9], 3)
    (store / "cache.db").write_bytes(b"no database" * 1000)
    assert run() == [4, 9]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(stack, *arguments, **options):
    process = subprocess.Popen([sys.executable, *arguments], **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


SLOW = """
import pathlib, sys, time
from normcascade.experiments.design import executor
executor.WORTH_FORKS = -1

def slow(point, threads):
    pathlib.Path(f"{point}.begun").touch()
    time.sleep(600 * (point > 5))
    return point * point

try:
    executor.evaluate(slow, range(20), identity="a", workers=2)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_resumes(ending):
    with ExitStack() as stack:
        client = start(stack, "-c", SLOW, stderr=subprocess.PIPE, text=True, start_new_session=True)
        wait_for(Path("7.begun").exists)
        (os.killpg if ending == "SIGINT" else os.kill)(client.pid, getattr(signal, ending))
        # The pipe closes only when the workers, which share it, have ended too.
        assert "Traceback" not in client.communicate(timeout=60)[1]
    found = evaluate(partial(counted, calls := []), range(20), identity="a", workers=1)
    assert found == [point * point for point in range(20)]
    assert min(calls) > 2


OWN = """
from normcascade.agents import Mind

class Own(Mind):
    def decide(self, situation):
        return "stay_away" if situation.hop else "gossip"
"""


def test_dask_workers_that_share_no_files_give_the_same_results_though_one_is_lost(
    tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    far = tmp_path / "far"
    far.mkdir()
    Path("own.py").write_text(OWN)
    ties = "".join(f"{n},{(n + step) % 50},strong\n" for n in range(50) for step in (1, 2, 7))
    Path("ties.csv").write_text("source,target,tie\n" + ties)
    keys = {"minds": "gpt-5.2,own.py:Own", "incidents": 60, "network.file": "ties.csv"}
    keys |= {"replicates": 2, "vary": {"gossip.strong": "0.1..0.4/0.05"}}
    local = sweep(workers=1, **keys)

    with ExitStack() as stack:
        options = {"cwd": far, "env": os.environ | {"NORMCASCADE_CACHE": str(far / "cache")}}
        listening = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        scheduler = "-m", "distributed.cli.dask_scheduler", "--port=0", "--scheduler-file=at.json"
        start(stack, *scheduler, *listening, **options)
        wait_for(lambda: (far / "at.json").exists() and (far / "at.json").read_text().endswith("}"))
        address = json.loads((far / "at.json").read_text())["address"]
        program = "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads=1"
        workers = [start(stack, *program, *listening, **options) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as watcher:
            watcher.wait_for_workers(2, timeout=120)

        def disturbed(*arguments, on_cluster=executor._on_cluster):
            for name in ("own.py", "ties.csv"):  # the client has read them, and nobody else can
                Path(name).unlink()
            for number, finished in enumerate(on_cluster(*arguments)):
                if number == 1:
                    workers[0].kill()
                yield finished

        monkeypatch.setattr(executor, "_on_cluster", disturbed)
        assert sweep(scheduler=address, **keys).sweep.equals(local.sweep)
    assert not (far / "cache" / "points").exists()


def test_a_worker_with_other_code_refuses():
    with pytest.raises(ImportError, match="another version"):
        executor._compute(b"", 1, b"", "older code")


def test_an_absent_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executor, "CONNECTION_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            evaluate(max, [1], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


EXAMPLES = Path(__file__).parents[3] / "examples"
SOCIETY = {"minds": "gpt-5.2", "steps": 20, "replicates": 4}
COMMANDS = {
    "audit": partial(experiments.audit, minds="gpt-5.2", incidents=442, setting="village"),
    "policies": partial(
        experiments.policies, policies="mediation,apology", choice={"points": 2}, **SOCIETY
    ),
    "summary": partial(experiments.run, events=False, **SOCIETY),
    "fit": partial(
        experiments.fit, EXAMPLES / "workplace_gossip.csv", vary={"gossip.strong": (0, 1)}
    ),
}


def test_every_command_with_many_points_gives_the_same_table_on_dask(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **place) as cluster:
        for table, command in COMMANDS.items():
            monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path / table / "far"))
            far = command(scheduler=cluster.scheduler_address)
            monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path / table / "near"))
            assert getattr(far, table).equals(getattr(command(workers=1), table)), table
