"""Why a mind amplifies sanctions: the factors bias, spread and unanimity."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from ...agents.recorded import Floats, quotient
from ...scenarios.vocabulary import ACTIONS, TIES
from ...sim.engine.world import World
from ..stats.resampling import action_effect, estimate, one_thread
from .compare_paired_runs import FIRST_HAND, SANCTIONS, Means, PairedRuns
from .compare_sample_error import with_sample_error
from .compare_twins import PooledTwin, twin_world

FACTORS = ("amplification", "bias", "spread", "unanimity", "independent")


def twin_worlds(runs: PairedRuns) -> dict[str, World]:
    with one_thread():
        return {
            name: twin_world(runs.worlds[name], runs.outcomes[name], runs.bootstrap)
            for name in runs.complete()
        }


def factor_table(
    runs: PairedRuns,
    means: Mapping[str, Means],
    twins: Mapping[str, World],
    limits: Mapping[str, Means],
) -> pd.DataFrame:
    """factors.csv. `independent` is bias x spread: amplification if each person drew alone."""
    return with_sample_error(partial(_factors, _twin_sanctions(runs, twins)), means, limits)


def _factors(twin_sanctions: Mapping[str, Floats], means: Mapping[str, Means]) -> pd.DataFrame:
    baseline, rows = next(iter(means)), []
    for name in twin_sanctions:
        ratios = quotient(means[name].least, means[baseline].least)
        total, bias = ratios[:, SANCTIONS], ratios[:, FIRST_HAND]
        independent = quotient(twin_sanctions[name], twin_sanctions[baseline])
        draws = [
            total,
            bias,
            quotient(independent, bias),
            quotient(total, independent),
            independent,
        ]
        rows += zip(
            [name] * len(FACTORS), FACTORS, *estimate(np.column_stack(draws), 0), strict=True
        )
    return pd.DataFrame(rows, columns=["mind", "factor", "ratio", "ratio_low", "ratio_high"])


def _twin_sanctions(runs: PairedRuns, twins: Mapping[str, World]) -> dict[str, Floats]:
    """[resample]: the mean sanctions in each twin world."""
    # Equal twins, such as those of human and human-cloned, run once.
    firsts: dict[bytes, str] = {}
    stand_in = {
        name: firsts.setdefault(
            b"".join(twin.chances.tobytes() for twin in _twins(world)) + world.mind_of.tobytes(),
            name,
        )
        for name, world in twins.items()
    }
    outcomes = runs.run({name: twins[name] for name in firsts.values()}, "Running pooled twins")
    means = {}
    with one_thread():
        sizes = runs.bootstrap.totals(np.ones((len(runs.incidents.keys), 1)))
        for name, world in twins.items():
            tallies = outcomes[stand_in[name]].tallies
            sanctions = tallies.sizes[:, [SANCTIONS]].astype(float)
            totals = runs.bootstrap.totals(sanctions)
            for place, twin in enumerate(_twins(world)):
                centred = sanctions - sanctions.mean()
                totals += action_effect(centred, tallies.actions[:, place], twin.changes)
            means[name] = quotient(np.maximum(totals, 0), sizes)[:, 0]
    return means


def _twins(world: World) -> list[PooledTwin]:
    return [mind for mind in world.minds if isinstance(mind, PooledTwin)]


def reaction_table(twins: Mapping[str, World]) -> pd.DataFrame:
    """reactions.csv: each society's overall chance of each action, by tie."""
    rows = []
    for name, world in twins.items():
        shares = np.bincount(world.mind_of, minlength=len(world.minds)) / len(world.mind_of)
        chances = np.tensordot(shares, [twin.chances for twin in _twins(world)], 1)
        rows += [
            (name, TIES[t].value, ACTIONS[a].value, c) for (t, a), c in np.ndenumerate(chances)
        ]
    return pd.DataFrame(rows, columns=["mind", "tie", "action", "chance"])
