"""The time of a warm audit of the six models, with its report.

    python benchmarks/audit.py [--release PATH]

It is set against the floor of importing NumPy, pandas and Numba, and against the audit of another
checkout that has its own .venv. The kernels are compiled, but no finished point is stored.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from startup import FLOOR, PROGRAM, seconds, show

AUDIT = [*PROGRAM, "audit", "--overwrite"]


def main(release: Path | None, count: int, scratch: Path) -> None:
    programs = {"own": (sys.executable, AUDIT), "the floor": (sys.executable, FLOOR)}
    if release:
        programs["the release"] = str(release.absolute() / ".venv" / "bin" / "python"), AUDIT
    rounds = []
    for turn in range(1 + count):  # the first compiles
        os.environ["NORMCASCADE_CACHE"] = str(scratch / f"cache-{turn}")
        rounds.append([seconds(*own, scratch, name) for name, own in programs.items()])
    own, *others = np.swapaxes(rounds[1:], 0, 1)
    for name, other in zip(list(programs)[1:], others, strict=True):
        show("audit", own, other, of=name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--release", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.release, given.rounds, Path(folder))
