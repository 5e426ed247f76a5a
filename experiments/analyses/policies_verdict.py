"""Would a policy chosen on one mind's simulation be the right one among humans?

Everything here is a function of `costs`, [society, mind, policy], where lower is better. The first
mind is the baseline, whose world counts as the real one, and the first policy is no policy.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import Floats
from ..stats.jackknife import Estimate, Sample

LEAST_SOCIETIES = 4
"""Each half needs two for an interval."""


def halves(costs: Sample) -> tuple[slice, slice]:
    """The societies on which favourites are chosen, and those on which they are judged."""
    middle = len(costs.values) // 2
    return slice(middle), slice(middle, None)


def favourites(costs: Floats) -> NDArray[np.intp]:
    """[mind]: the cheapest policy. Among equals the first wins, so no policy beats an idle one."""
    return costs.mean(axis=0).argmin(axis=-1)


def extra_cost(costs: Sample, policies: NDArray[np.intp], reference: int | np.intp) -> Estimate:
    """What each of `policies` costs beyond `reference` in the baseline's judging societies."""
    extra = costs.map(lambda own: own[:, 0, policies] - own[:, 0, reference, None])
    return extra.mean(societies=halves(costs)[1])


def excess_regret(costs: Sample) -> tuple[NDArray[np.intp], Estimate]:
    """Each mind's favourite, and what it costs beyond the baseline's own on fresh societies."""
    chosen = favourites(costs.values[halves(costs)[0]])
    return chosen, extra_cost(costs, chosen, chosen[0])


def pair_differences(costs: Sample, societies: slice = slice(None)) -> Estimate:
    """[mind, policy, other policy]: how much more the one costs than the other."""
    return costs.map(lambda own: own[..., :, None] - own[..., None, :]).mean(societies=societies)


def agreement(means: Floats, reference: Floats) -> Floats:
    """[mind]: Kendall's tau-b between each row of `means` and `reference`, both by policy."""
    from scipy.stats import kendalltau

    # Rounded, or a ranking would agree with itself by 0.9999999999999999.
    return np.round([kendalltau(row, reference)[0] for row in means], 12)


def ranking_table(costs: Sample, minds: Sequence[str], policies: Sequence[str]) -> pd.DataFrame:
    """rankings.csv. A policy's rank may lie anywhere among those it cannot be told from."""
    pairs = pair_differences(costs)
    names = {"mind": np.repeat(minds, len(policies)), "policy": list(policies) * len(minds)}
    ranks = {
        "rank": 1 + (pairs.value > 0).sum(axis=-1),
        "rank_low": 1 + (pairs.sign > 0).sum(axis=-1),
        "rank_high": len(policies) - (pairs.sign < 0).sum(axis=-1),
    }
    effects = costs.map(lambda own: own - own[..., :1]).mean().columns("effect")
    return pd.DataFrame(names | {name: rank.ravel() for name, rank in ranks.items()} | effects)


def verdict_table(costs: Sample, minds: Sequence[str], policies: Sequence[str]) -> pd.DataFrame:
    """verdict.csv. The baseline's own row is the floor: what luck alone does to a choice.

    The best policy in hindsight is partly the luckiest, so `regret` is too high even for a perfect
    mind. `excess_regret` subtracts the floor, is free of that bias, and decides the verdict.
    """
    choosing, judging = (costs.values[half] for half in halves(costs))
    chosen, excess = excess_regret(costs)
    means, signs = costs.values.mean(axis=0), pair_differences(costs).sign
    own_margins = pair_differences(costs, halves(costs)[0]).sign[np.arange(len(minds)), chosen]
    regret = extra_cost(costs, chosen, favourites(judging)[0])
    words = np.array(["better", "no difference", "worse"], object)[excess.sign.astype(int) + 1]
    words[chosen == chosen[0]], words[0] = "same choice", "floor"
    return pd.DataFrame(
        {
            "mind": minds,
            "favourite": np.array(policies)[chosen],
            "verdict": words,
            **regret._replace(low=np.maximum(regret.low, 0)).columns("regret"),
            **excess.columns("excess_regret"),
            **extra_cost(costs, chosen, 0).columns("real_effect"),
            "close_rivals": (own_margins == 0).sum(axis=-1) - 1,
            "agreement": agreement(means, means[0]),
            "held_out_agreement": agreement(choosing.mean(axis=0), judging.mean(axis=0)[0]),
            "reversed_pairs": (signs * signs[0] < 0).sum(axis=(1, 2)) // 2,
        }
    )


def sign_flips(effects: Estimate) -> NDArray[np.bool_]:
    """[mind, ...]: where a mind's effect and the baseline's are both clear, and opposite."""
    return effects.sign * effects.sign[0] < 0
