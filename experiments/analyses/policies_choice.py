"""The policy with the least worst-case regret, over settings, plausible ranges and weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...agents.recorded import Floats, quotient
from ...scenarios.progress import progress
from ...sim.society.policies import CONTROL
from .policies_hinges import hinge_rows, hinge_table
from .policies_plan import Experiment
from .policies_points import MEASURING, Ranges
from .policies_trust import Trust

DEFAULT_POINTS, RESAMPLES = 20, 1000


def regrets(costs: Floats) -> Floats:
    """[point, policy]: the cost beyond the best policy's, as a share of that with no policy."""
    return np.nan_to_num(quotient(costs - costs.min(axis=1, keepdims=True), np.abs(costs[:, :1])))


def least_worst(regrets: Floats) -> int:
    """Among equals the lower mean wins, and then the first, so no policy beats an idle one."""
    return int(np.lexsort([regrets.mean(axis=0), regrets.max(axis=0)])[0])


def choice_table(
    costs: Floats, policies: Sequence[str], settings: Sequence[str], seed: int
) -> pd.DataFrame:
    """choice.csv, the recommended policy first. `costs` is [point, policy]."""
    own = regrets(costs)
    resamples = np.random.default_rng(seed).integers(len(own), size=(RESAMPLES, len(own)))
    chosen = [least_worst(own[rows]) for rows in resamples]
    table = pd.DataFrame(
        {
            "policy": policies,
            "worst_regret": own.max(axis=0),
            "mean_regret": own.mean(axis=0),
            "worst_in": np.array(settings)[own.argmax(axis=0)],
            "best": np.bincount(own.argmin(axis=1), minlength=len(policies)) / len(own),
            "worse_than_none": (costs > costs[:, :1]).mean(axis=0),
            "chosen": np.bincount(chosen, minlength=len(policies)) / RESAMPLES,
        }
    )
    return table.sort_values(["worst_regret", "mean_regret"], kind="stable", ignore_index=True)


def choice_tables(
    experiment: Experiment, ranked: list[str], workers: int | None, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """The tables by file name. What they cannot say goes into `notes`."""
    plan, candidates = experiment.plan, [name for name in ranked if name != CONTROL]
    if plan.must_ask:
        notes.append(
            "No policy is recommended: trying the ranges would ask the baseline or a judge again "
            "at every point. Survey that model, and name its answers in its place."
        )
    if plan.must_ask or len(candidates) < 2:
        return {}
    trust, choice = Trust(plan, experiment.network, notes), plan.study.choice
    plan, count = replace(plan, study_minds=trust.study_minds), choice.points or DEFAULT_POINTS
    settings = [Ranges(experiment, plan, name, workers) for name in choice.settings or [None]]
    tried, costs, values = [*candidates, CONTROL], {}, []
    for ranges in settings:
        with progress(f"{ranges.name}: assumptions together", count + 1) as advance:
            for point in ranges.points(count):
                real = point.real_costs(tried, MEASURING).mean(axis=0)
                trust.test(point, candidates, candidates[real[:-1].argmin()])
                costs[ranges.name, point.number] = real
                values += [(ranges.name, point.number, *pair) for pair in point.changes.items()]
                advance(1)
    table = pd.DataFrame(costs, tried).T.rename_axis(index=["setting", "point"], columns="policy")
    own, names = table[candidates], table.index.get_level_values("setting").tolist()
    choices = choice_table(own.to_numpy(), candidates, names, plan.study.seed)
    shares, best = pd.DataFrame(regrets(own.to_numpy()), own.index, own.columns), choices.policy[0]
    hinges = [row for r in settings for row in hinge_rows(r, shares.loc[[r.name]], best)]
    by_point = pd.concat({"cost": table.stack(), "regret": shares.stack()}, axis=1)
    return {
        "choice.csv": choices,
        "regrets.csv": by_point.reset_index(),
        "points.csv": pd.DataFrame(values, columns=["setting", "point", "key", "value"]),
        "hinges.csv": hinge_table(hinges),
        "trust.csv": trust.table(),
    }
