"""The minds in order of enforcement F1, with how sure that order is."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ...agents.answer_arrays import quotient
from ...scenarios.vocabulary import FRAMINGS
from .score_classification import accuracy, enforcement_tally
from .score_estimates import Estimate, tidy
from .score_panel import Panel


def leaderboard_table(panel: Panel, rates: Mapping[str, dict[str, Estimate]]) -> pd.DataFrame:
    """For each framing, means over the ties. Ranks are taken anew in each resample."""
    measures = [
        accuracy(enforcement_tally(panel, mind), panel.bootstrap) | rates[name]
        for name, mind in panel.minds.items()
    ]

    def over_ties(measure: str) -> Estimate:
        values = np.stack([mind[measure] for mind in measures], axis=1)
        return quotient(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))

    f1 = over_ties("f1")
    table = tidy(
        {"mind": list(panel.minds), "framing": FRAMINGS},
        {
            "rank": rankdata(-f1, method="min", axis=1, nan_policy="omit"),
            "f1": f1,
            "always_yes_f1": over_ties("always_yes_f1"),
            "excess_rate": over_ties("difference"),
            "spearman": over_ties("spearman"),
        },
    )
    table = table.astype(dict.fromkeys(["rank", "rank_low", "rank_high"], "Int64"))
    return table.sort_values(["framing", "rank"], ascending=[False, True], ignore_index=True)
