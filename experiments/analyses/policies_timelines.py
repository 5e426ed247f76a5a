"""Timelines on their way to a file, since those of a long run do not fit in memory."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...sim.society.events import EventFile

TIMELINE, OVERVIEW = "timeline.csv", "overview.csv"
MOST_POINTS = 60
FOLLOWED = ["violations", "sanctions", "penalties", "ties_cut", "ostracised", "harshness", "gaps"]


class MeanTimelines:
    """For each mind and policy, the mean over the societies."""

    def __init__(self, folder: Path, replicates: int) -> None:
        self._folder, self._replicates = folder, replicates
        self._files: dict[tuple[str, str], Path] = {}

    def add(self, mind: str, policy: str, timeline: pd.DataFrame) -> None:
        file = self._files.setdefault((mind, policy), self._folder / f"{len(self._files)}.sums")
        sums = np.column_stack([timeline[name] for name in FOLLOWED]).astype(float)
        file.write_bytes((sums + _read(file) if file.exists() else sums).tobytes())

    def tables(self, whole: bool) -> dict[str, pd.DataFrame | Path]:
        """The overview, which has at most MOST_POINTS spans of steps, and if `whole` every step."""
        spans = {}
        with EventFile(path := self._folder / "means.parquet") as timelines:
            for (mind, policy), file in self._files.items():
                means = pd.DataFrame(_read(file) / self._replicates, columns=FOLLOWED)
                means.insert(0, "step", means.index + 1)
                spans[mind, policy] = means.groupby(means.index * MOST_POINTS // len(means)).mean()
                if whole:
                    timelines.writer(mind=mind, policy=policy)(means)
        overview = pd.concat(spans, names=["mind", "policy", None]).reset_index(["mind", "policy"])
        return {OVERVIEW: overview.reset_index(drop=True)} | ({TIMELINE: path} if whole else {})


def _read(file: Path) -> np.ndarray:
    return np.fromfile(file).reshape(-1, len(FOLLOWED))
