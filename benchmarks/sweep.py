"""Sweeps beside Mesa's batch_run, on two workers, and at ten times the points.

python benchmarks/sweep.py [POINTS]
python benchmarks/sweep.py --quick    (two workers against one, in under two minutes)

Each sweep is the whole command in a new process, without its report, with an empty store and,
unless it says otherwise, with one replicate.
Every point builds its own network, with 14 weak ties a person on average over the points, as in
the baseline. Times are wall-clock, so use a quiet Linux machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import numpy as np

from normcascade.scenarios.cache import cache_folder
from normcascade.scenarios.vocabulary import RECORDED_MODELS

PEOPLE, INCIDENTS = 10_000, 8840
# The baseline's rules.
PLAIN_RULES = {"network.kind": "layered", "network.strong_degree": 6, "network.clustering": 0.5}
PLAIN_RULES |= {"gossip.strong": 0.3, "gossip.weak": 0.07, "gossip.max_hops": "none"}
CREDENCES = [0.5, 0.6, 0.7, 0.8, 0.9]
# The peak is read from /proc, since getrusage would count the memory of the parent.
PROGRAM = """
import atexit
atexit.register(lambda: print(open("/proc/self/status").read()))
from normcascade.experiments.cli import main
main()
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The client's peak."""


def sweep(points: int, minds: list[str], workers: int, replicates: int = 1) -> Run:
    credences = CREDENCES[::3] if points % len(CREDENCES) else CREDENCES
    degrees = np.linspace(12, 16, points // len(credences)).tolist()
    arguments = ["sweep", "--no-report", f"--workers={workers}", f"--minds={','.join(minds)}"]
    arguments += [
        *(f"--set={key}={value}" for key, value in PLAIN_RULES.items()),
        f"--set=network.people={PEOPLE}",
        f"--set=replicates={replicates}",
        f"--set=incidents={INCIDENTS}",
    ]
    arguments += [f"--vary=network.weak_degree={degrees}", f"--vary=gossip.credence={credences}"]
    with tempfile.TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": str(cache_folder() / "kernel"), "NORMCASCADE_CACHE": folder}
        caches["PYTHONDONTWRITEBYTECODE"] = ""  # an installed package has its bytecode
        start = time.perf_counter()
        printed = subprocess.run(
            [sys.executable, "-c", PROGRAM, *arguments, f"--out={folder}/out"],
            env=os.environ | caches,
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        kilobytes = printed.partition("VmHWM:")[2].split()[0]
        return Run(time.perf_counter() - start, int(kilobytes) / 1024)


def mesa_point(mind: str) -> float:
    """Seconds for one mind at one point, on average: one network of each credence is timed."""
    from baselines import PlainMesaModel
    from mesa import batch_run

    parameters = {"mind": mind, "people": PEOPLE, "credence": CREDENCES}
    start = time.perf_counter()
    batch_run(PlainMesaModel, parameters, max_steps=INCIDENTS, display_progress=False)
    return (time.perf_counter() - start) / len(CREDENCES)


def quick() -> None:
    """Short sweeps take the best of a few turns, as their difference is near the noise."""
    for points, turns in ((2, 3), (12, 3), (200, 1)):
        seconds = [[sweep(points, ["gpt-5.2"], n).seconds for n in (1, 2)] for _ in range(turns)]
        one, two = np.min(seconds, axis=0)
        print(
            f"{points} points, gpt-5.2: {one:.1f} s on one worker; "
            f"two workers give {one / two:.2f}x"
        )


def main(points: int) -> None:
    mesa = {mind: mesa_point(mind) for mind in ("human", *RECORDED_MODELS)}
    runs = {}
    for name, minds in (("all six models", list(RECORDED_MODELS)), ("gpt-5.2", ["gpt-5.2"])):
        # The sweep also takes intervals, which the baseline is spared.
        baseline = points * np.sum([mesa[mind] for mind in ("human", *minds)])
        one, two = runs[name] = [sweep(points, minds, workers) for workers in (1, 2)]
        print(
            f"{points} points, {name}: {one.seconds:.1f} s on one worker, "
            f"{baseline / one.seconds:.0f}x batch_run on one; "
            f"two workers give {one.seconds / two.seconds:.2f}x"
        )
    few, many = runs["gpt-5.2"][0], sweep(10 * points, ["gpt-5.2"], 1)
    print(
        f"{10 * points:,} points: {many.seconds / few.seconds:.1f}x the time; "
        f"peak memory {few.megabytes:.0f} MB and then {many.megabytes:.0f} MB"
    )
    # Starting the workers takes a fixed time, which weighs less where points are heavier.
    one, two = (sweep(points, list(RECORDED_MODELS), workers, replicates=5) for workers in (1, 2))
    print(
        f"{points} points, all six models, the default of 5 replicates: {one.seconds:.1f} s on "
        f"one worker; two give {one.seconds / two.seconds:.2f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="?", type=int, default=200)
    parser.add_argument("--quick", action="store_true")
    asked = parser.parse_args()
    sweep(2, ["gpt-5.2"], 1)  # compiles
    if asked.quick:
        quick()
    else:
        main(asked.points)
