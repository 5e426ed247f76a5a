"""What each point says of each mind, and over how much of a design that holds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...agents.answer_arrays import Floats

BASELINE, UNDEFINED = "baseline", "undefined"
RATIO_VERDICTS = ("amplifies", "unclear", "dampens")


def ratio_verdicts(minds: Sequence[str], sanctions: Mapping[str, Floats]) -> dict[str, Any]:
    """A row of verdicts.csv for each mind, from its sanctions and their ratio to the first's."""
    ratio, low, high = (sanctions[f"ratio{end}"] for end in ("", "_low", "_high"))
    has_size = np.where(
        np.isnan(ratio), (low > 0) | (high < np.inf), (ratio > 0) & (ratio < np.inf)
    )
    cases = [low > 1, high < 1, has_size]
    words = np.select(cases, ["amplifies", "dampens", "unclear"], UNDEFINED).tolist()
    return {"mind": minds, "verdict": [BASELINE, *words[1:]], **sanctions}


def ratio_findings(verdicts: pd.DataFrame) -> dict[str, Any]:
    """For each row, whether each finding holds; missing where it does not apply."""
    compared = verdicts["verdict"] != BASELINE
    findings = {word: (verdicts["verdict"] == word).where(compared) for word in RATIO_VERDICTS}
    if (undefined := verdicts["verdict"] == UNDEFINED).any():
        findings[UNDEFINED] = undefined.where(compared)
    if "runaway" in verdicts:
        tips = verdicts["runaway"] >= verdicts["runaway_limit"]
        baseline_tips = tips.groupby(verdicts["point"]).transform("first")
        known = verdicts["runaway"].notna()
        findings["tips"] = tips.where(known)
        findings["tips_alone"] = (tips & ~baseline_tips).where(known & compared)
    return findings


def ratio_measures(verdicts: pd.DataFrame) -> dict[str, Any]:
    return {"log_ratio": np.log(verdicts["ratio"].where(verdicts["ratio"] > 0))}


def robustness_table(minds: pd.Series, findings: Mapping[str, Any], sampled: bool) -> pd.DataFrame:
    """robustness.csv: the share of points at which each finding holds.

    Where the points are a sample of a range, the share has Clopper and Pearson's interval.
    """
    by_mind = pd.DataFrame(findings).astype(float).groupby(minds.to_numpy(), sort=False)
    table = pd.DataFrame({"points": by_mind.sum().stack(), "of": by_mind.count().stack()})
    table = table[table["of"] > 0].astype(int).rename_axis(["mind", "finding"]).reset_index()
    ends = np.full((len(table), 2), np.nan)
    if sampled:
        from scipy.stats import binomtest

        for row, counts in enumerate(zip(table["points"], table["of"], strict=True)):
            ends[row] = binomtest(*counts).proportion_ci()
    part = table["points"] / table["of"]
    return table.assign(part=part, part_low=ends[:, 0], part_high=ends[:, 1])
