"""Where the sanctions fall: by tie, foundation and violator gender, and in the tails."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...agents.human import HumanMind
from ...agents.recorded import Floats
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES, Action
from ...sim.measures import SIZES
from .compare_paired_runs import SANCTIONS, Means, PairedRuns, interval_columns
from .compare_sample_error import endless_samples, with_sample_error

KINDS = ("direct_sanctions", "gossip")
INTERVAL_COLUMNS = ["mean", "ratio", "ratio_low", "ratio_high", "mean_low", "mean_high"]


def _groups(runs: PairedRuns) -> dict[tuple[str, str], Floats]:
    """For each (by, group), which incidents belong to it."""
    world, incidents = next(iter(runs.worlds.values())), runs.incidents
    foundations = np.array([scenario.foundation for scenario in world.scenarios])
    groups = {
        ("foundation", str(name)): (foundations == name)[incidents.scenarios]
        for name in dict.fromkeys(foundations)
        if name
    }
    groups |= {("violator_gender", g.value): incidents.genders == i for i, g in enumerate(GENDERS)}
    if isinstance(baseline := world.minds[0], HumanMind):
        tolerated = baseline.tolerated(world.scenarios, world.framing)
        groups["act", "tolerated"] = tolerated[incidents.scenarios]
    return {key: members for key, members in groups.items() if members.any()}


def breakdown_table(runs: PairedRuns, pile_on: int, seed: int) -> pd.DataFrame:
    """breakdowns.csv: sanctions per incident in each group, and the share that are pile-ons."""
    groups = _groups(runs)
    everything = np.ones(len(runs.incidents.keys), bool)
    acts = {("act", "any"): everything} | {k: v for k, v in groups.items() if k[0] == "act"}
    keys = [("tie", tie.value, "sanctions") for tie in TIES]
    keys += [(*key, "sanctions") for key in groups] + [(*key, "pile_on") for key in acts]
    keys += [("kind_and_tie", tie.value, kind) for kind in KINDS for tie in TIES]
    by_tie = [everything] * len(TIES)
    members = [*by_tie, *groups.values(), *acts.values(), *by_tie * len(KINDS)]
    counted = np.column_stack(members).astype(float)
    people = next(iter(runs.worlds.values())).network.people
    ceiling = np.array([1.0 if key[-1] == "pile_on" else people - 1 for key in keys])

    def measure(measured: PairedRuns) -> dict[str, Means]:
        means = {}
        for name in measured.complete():
            outcomes = measured.outcomes[name]
            sanctions, ties = outcomes.tallies.sizes[:, SANCTIONS], outcomes.sanctions_by_tie()
            gossip = outcomes.tallies.actions[..., ACTIONS.index(Action.GOSSIP)].sum(axis=1)
            columns = [ties, *[sanctions] * len(groups), *[sanctions >= pile_on] * len(acts)]
            values = counted * np.column_stack([*columns, ties - gossip, gossip])
            means[name] = Means(measured.resampled_means(name, values, counted), ceiling=ceiling)
        return means

    def tabulate(means: Mapping[str, Means]) -> pd.DataFrame:
        rows = []
        for name, own in means.items():
            columns = interval_columns(own, next(iter(means.values()))).values()
            rows += zip([name] * len(keys), *zip(*keys, strict=True), *columns, strict=True)
        return pd.DataFrame(rows, columns=["mind", "by", "group", "outcome", *INTERVAL_COLUMNS])

    means = measure(runs)
    return with_sample_error(tabulate, means, means and endless_samples(runs, means, seed, measure))


def tail_table(runs: PairedRuns) -> pd.DataFrame:
    """tails.csv: sizes that half, 90% and 99% of incidents do not exceed, and shares beyond."""
    limits, rows = (10, 100, 1000), []
    for name in runs.complete():
        for outcome in ("sanctions", "reach"):
            sizes = runs.outcomes[name].tallies.sizes[:, SIZES.index(outcome)]
            up_to = np.bincount(sizes).cumsum() / len(sizes)
            over = [1 - up_to[min(limit, len(up_to) - 1)] for limit in limits]
            quantiles = np.searchsorted(up_to, [0.5, 0.9, 0.99])
            rows.append((name, outcome, *quantiles, len(up_to) - 1, *over))
    shares = [f"share_over_{limit}" for limit in limits]
    return pd.DataFrame(rows, columns=["mind", "outcome", "median", "p90", "p99", "max", *shares])
