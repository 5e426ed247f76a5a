"""The time of a warm `normcascade compare` with its report, against another checkout's.

python benchmarks/compare.py --release PATH
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from startup import COMMAND, seconds, show

ROUNDS = 5
# Both checkouts have these settings. Online, today's also has larger audiences.
SETTINGS = ("village", "online")

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--release", type=Path, required=True, help="a checkout with its .venv")
    release = parser.parse_args().release.absolute() / ".venv" / "bin" / "python"
    with tempfile.TemporaryDirectory() as scratch:
        for setting in SETTINGS:
            command = [*COMMAND, "--set", f"setting={setting}"]
            rounds = [
                [
                    seconds(python, [*command, "--out", side], Path(scratch), f"{side}-kernels")
                    for side, python in (("today", sys.executable), ("release", release))
                ]
                for _ in range(1 + ROUNDS)  # the first compiles
            ]
            show(f"compare, {setting}", *np.swapaxes(rounds[1:], 0, 1), of="the release")
