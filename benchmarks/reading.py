"""Time and memory of the table reader, against plain `pandas.read_csv` of the same file as text.

With `--against PYTHON`, the interpreter of another installation, it instead compares the two on
the whole way from a million-row edge table to a network.
"""

import argparse
import gzip
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from normcascade.scenarios.ratings import read_ratings
from normcascade.scenarios.tables import read_table
from normcascade.scenarios.vocabulary import ACTIONS, EMOTIONS, GROUPS

EDGE = ("source", "target", "weight")
EDGES, RESPONSES = 10_000_000, 7_731


TIMED = """
import sys, time
from normcascade.sim import NetworkSettings, build_network
small, large = (NetworkSettings(file=file) for file in sys.argv[1:])
build_network(small, 0)
start = time.process_time()
build_network(large, 0)
print(time.process_time() - start)
"""


def write_edges(path: Path) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(",".join(EDGE) + "\n")
        for _ in range(100):
            ties = rng.integers(1, [10**6, 10**6, 6], (EDGES // 100, 3))
            file.writelines(f"{a},{b},{weight}\n" for a, b, weight in ties.tolist())


def write_per_rater(path: Path) -> None:
    """Invented answers at the size and in the layout of NormReact's per-rater file."""
    rng = np.random.default_rng(0)
    roles = list(GROUPS.values())
    questions = [f"{role}_reaction_{how}" for role in roles[1:] for how in ("would", "should")]
    names = ["stimuli_id", "human_id", "stimuli", "actor_gender", "rater_type", *questions]
    names += [*(f"{role}_emotions" for role in roles), "emotion_type", "emotion", "strength_value"]
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write(",".join(names) + "\n")
        for n in range(RESPONSES):
            who = [n % 451, n, "A sentence. " * 9, "male", "human" if n < 2613 else "claude"]
            row = ",".join(map(str, [*who, *rng.choice(ACTIONS, 6), *['"Anger, Shame"'] * 4]))
            file.writelines(f"{row},{role},{name},2\n" for role in roles for name in EMOTIONS)


def measure(path: Path, ours: bool) -> tuple[float, float]:
    start = time.process_time()
    if not ours:
        pd.read_csv(path, dtype=str, keep_default_na=False)
    elif path.suffix == ".gz":
        read_ratings(path)
    else:
        read_table(path, EDGE)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare_networks(folder: Path, other: str) -> None:
    ties = pd.DataFrame(np.random.default_rng(0).integers(1, [10**5, 10**5, 6], (10**6, 3)))
    ties = ties.set_axis(EDGE, axis="columns")
    named = ties.assign(**{end: "person " + ties[end].astype(str) for end in EDGE[:2]})
    tables = {"numbers": (ties, True), "names": (named, True), "no header": (ties, False)}
    small, large = folder / "small.csv", folder / "large.csv"
    small.write_text("source,target,weight\n1,2,1\n2,3,5\n")

    def seconds(python: str) -> float:
        return float(subprocess.check_output([python, "-c", TIMED, small, large], cwd=folder))

    for name, (table, header) in tables.items():
        table.to_csv(large, header=header, index=False)
        ours, theirs = np.min([[seconds(sys.executable), seconds(other)] for _ in range(3)], axis=0)
        print(f"A million ties, {name}: {ours:.2f} CPU s ({ours / theirs:.2f} x the other)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON")
    other = parser.parse_args().against
    with tempfile.TemporaryDirectory() as folder:
        if other:
            compare_networks(Path(folder), other)
            return
        for name, write in (("edges.csv", write_edges), ("per_rater.csv.gz", write_per_rater)):
            write(path := Path(folder) / name)
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
                ours, plain = fresh.map(measure, [path, path], [True, False])
            print(
                f"{name}: {ours[0]:.1f} CPU s ({ours[0] / plain[0]:.2f} x pandas), "
                f"peak {ours[1]:.0f} MB ({ours[1] / plain[1]:.2f} x pandas)"
            )


if __name__ == "__main__":
    main()
