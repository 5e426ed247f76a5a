"""Real worker processes, real signals, and a real Dask scheduler on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from normcascade.experiments import sweep
from normcascade.experiments.analyses import sweep_execution as execution
from normcascade.experiments.analyses import sweep_pool as pool
from normcascade.experiments.analyses import sweep_worker as worker
from normcascade.scenarios.errors import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")

# Under `should` it ends any process but the one that loaded its file.
DEADLY = """
import os
from normcascade.agents.mind import Mind

CLIENT = os.getpid()

class Deadly(Mind):
    def decide(self, situation):
        if situation.framing == "should" and os.getpid() != CLIENT:
            os._exit(1)
        return "stay_away" if situation.hop else "gossip"
"""
ONCE = """
def once():
    return not os.path.exists("died") and open("died", "w")
"""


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


# New processes, with `getppid` as it is on Windows: the same after the parent has gone.
AS_ON_WINDOWS = """
import os
os.getppid = lambda parent=os.getppid(): parent
"""
NO_FORKS = """
from normcascade.experiments.analyses import sweep_execution as execution
execution.can_fork, execution.WORTH_NEW_PROCESSES = lambda: False, -1e9
"""


@pytest.mark.parametrize(
    ("ending", "forks"), [("SIGINT", True), ("SIGKILL", True), ("SIGKILL", False)]
)
def test_a_stopped_sweep_resumes_to_the_results_of_an_unbroken_one(
    ending, forks, arguments, command, store
):
    vary, ending = "--vary=share=0..1/0.025", getattr(signal, ending)
    program = "from normcascade.experiments.cli import main; main()"
    Path("sitecustomize.py").write_text(AS_ON_WINDOWS)
    program = program if forks else NO_FORKS + program
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    options["env"] = os.environ | {"PYTHONPATH": str(Path.cwd())}
    with ExitStack() as stack:
        client = start(
            stack, "-c", program, *arguments, vary, "--workers=2", "--out=out", **options
        )
        wait_for(lambda: len(list(store.rglob("*.arrow"))) >= 3)
        (os.killpg if ending == signal.SIGINT else os.kill)(client.pid, ending)
        # The pipe closes only when the workers, which share it, have ended too.
        printed = client.communicate(timeout=60)[1]
    if ending == signal.SIGINT:
        assert (client.returncode, "Traceback" in printed) == (130, False)
    stored = len(list(store.rglob("*.arrow")))
    assert stored < 41
    assert not Path("out").exists()
    assert f"{stored} stored already, {41 - stored} to compute" in command(vary, "--out=out")[1]
    shutil.rmtree(store)
    command(vary, "--out=unbroken")
    for file in Path("unbroken").iterdir():
        assert file.read_bytes() == Path("out", file.name).read_bytes()


def test_a_point_that_kills_its_worker_fails_alone(small):
    Path("deadly.py").write_text(DEADLY)
    small |= {"minds": "deadly.py:Deadly", "incidents": 20}
    points = sweep(vary={"framing": "would,should"}, workers=2, **small).points
    assert list(points["error"]) == ["", execution.DIED]


def test_a_death_costs_no_other_point_and_a_second_try_may_succeed(small):
    Path("deadly.py").write_text(DEADLY.replace('== "should"', '== "should" and once()') + ONCE)
    small |= {"minds": "deadly.py:Deadly", "incidents": 5, "replicates": 1}
    vary = {"framing": "should,would", "share": "0.7..1/0.1"}
    assert sweep(vary=vary, workers=2, **small).sweep.equals(
        sweep(vary=vary, workers=1, **small).sweep
    )
    assert Path("died").exists()


def test_a_short_sweep_starts_no_new_process(small, monkeypatch):
    monkeypatch.setattr(execution, "can_fork", lambda: False)
    monkeypatch.setattr(execution, "process_time", count(step=0.1).__next__)
    monkeypatch.setattr(execution, "_on_cores", lambda *_: pytest.fail("workers started"))
    assert len(sweep(vary={"share": "0..1"}, workers=2, **small).points) == 11


def test_no_fork_is_made_beside_an_unknown_thread():
    other = threading.Timer(60, print)
    other.start()
    forks = pool.can_fork()
    other.cancel()
    assert not forks


def test_dask_workers_that_share_no_files_give_the_same_results_though_one_is_lost(
    small, store, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    own, far = tmp_path / "own", tmp_path / "far"
    own.mkdir()
    far.mkdir()
    (own / "deadly.py").write_text(DEADLY)
    ties = "".join(f"{n},{(n + step) % 50},strong\n" for n in range(50) for step in (1, 2, 7))
    (own / "ties.csv").write_text("source,target,tie\n" + ties)
    keys = small | {"minds": f"gpt-5.2,{own}/deadly.py:Deadly", "incidents": 60}
    keys |= {"network.people": 2000, "network.file": own / "ties.csv"}
    keys |= {"vary": {"gossip.strong": "0.1..0.4/0.02"}}
    local = sweep(workers=1, **keys)
    shutil.rmtree(store)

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

        def disturbed(*arguments):
            shutil.rmtree(own)  # the client has read its files, and nobody else can
            for number, finished in enumerate(execution.run_jobs(*arguments)):
                if number == 1:
                    workers[0].kill()
                yield finished

        monkeypatch.setattr("normcascade.experiments.analyses.sweep.run_jobs", disturbed)
        remote = sweep(scheduler=address, **keys)
    pd.testing.assert_frame_equal(remote.sweep, local.sweep, check_exact=True)
    assert remote.manifest == local.manifest
    assert not (far / "cache" / "points").exists()


def test_a_worker_with_other_code_refuses():
    with pytest.raises(InputError, match="another version"):
        worker.compute_remote(b"", "older code", b"")


def test_an_absent_scheduler_is_named(small, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(execution, "CONNECTION_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            sweep(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}", **small)
