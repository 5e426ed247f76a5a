"""What precision, temperature and wording do to a bundled model's figures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from ...agents.bundled import named_mind
from ...agents.mind import Mind, ReactionTable
from ...scenarios.scenario import Scenario
from ...scenarios.vocabulary import SIDE_RUNS, Framing
from .audit_claims import CLAIMS, MALE
from .audit_trial import Trial
from .compare_paired_runs import Means, interval_columns

COLUMNS = [
    *("mind", "side_run", "change", "scenarios", "setting", "outcome"),
    *("main_ratio", "main_low", "main_high"),
    *("ratio", "ratio_low", "ratio_high", "shift", "shift_low", "shift_high"),
]
RATIOS = ("ratio", "ratio_low", "ratio_high")


class _Padded(Mind):
    """A side run that borrows the main run's answers where it has none, so that it can meet the
    same incidents. Those incidents are then left out of every mean."""

    def __init__(
        self, side: Mind, main: Mind, scenarios: Sequence[Scenario], framing: Framing
    ) -> None:
        self.name = side.name
        self.covered = np.array([side.covers(scenario, framing) for scenario in scenarios])
        usual = main.table(scenarios, framing)
        own = side.table(list(compress(scenarios, self.covered)), framing)
        assert usual and own
        self._chances = usual.chances.copy()
        self._chances[self.covered] = own.chances

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        return ReactionTable(self._chances)


def side_run_table(trials: Mapping[str, Trial], names: Collection[str]) -> pd.DataFrame:
    """side_runs.csv: each ratio to the baseline under both runs, and the `shift` between them."""
    first, rows = next(iter(trials.values())), []
    minds, ratings = first.minds, first.minds.registry.ratings
    sides = {
        side: _Padded(named_mind(side, ratings), mind, minds.scenarios, first.study.framing)
        for side, (main, _) in SIDE_RUNS.items()
        if main in names and (mind := minds.minds[main]) is named_mind(main, ratings)
    }
    for setting, trial in trials.items():
        if not (sides and trial.baseline in trial.runs.complete()):
            continue
        chosen = {trial.baseline: minds.baseline, **sides}
        worlds = replace(minds, minds=chosen, listed={}).worlds(trial.study, trial.network)
        runs, gauge = trial.run({side: worlds[side] for side in sides}), trial.new_gauge()
        for side, padded in sides.items():
            main, change = SIDE_RUNS[side]
            counted = np.tile(padded.covered[runs.incidents.scenarios, None], MALE).astype(float)
            own, usual, baseline = (
                Means(of.resampled_means(name, by.values(of, name)[0][:, :MALE] * counted, counted))
                for by, of, name in (
                    (gauge, runs, side),
                    (trial.gauge, trial.runs, main),
                    (trial.gauge, trial.runs, trial.baseline),
                )
            )
            pairs = (usual, baseline), (own, baseline), (own, usual)
            intervals = [interval_columns(*pair) for pair in pairs]
            figures = np.column_stack([ends[name] for ends in intervals for name in RATIOS])
            rows += [
                (main, side, change, int(padded.covered.sum()), setting, outcome, *row)
                for outcome, row in zip(CLAIMS, figures, strict=False)
                if (main, outcome) in trial.own
            ]
    return pd.DataFrame(rows, columns=COLUMNS)
