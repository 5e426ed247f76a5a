"""What a table of costs says: which policy to choose, what that rests on, and whether a model
would pick a worse one. Nothing here simulates.

Lower costs are better. The first mind is the baseline, whose world counts as the real one, and the
first policy is no policy. Regret is always a share of the baseline's cost with no policy.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.recorded import Floats, quotient
from ..stats.estimate import Estimate, Sample, estimate_mean, jackknife, resampled_means

MATERIAL = 0.02
"""The least regret that counts against a model."""
LEAST_SOCIETIES = 4
"""Two to choose on, and two for an interval."""
RESAMPLES, MOST_MULTIPLE = 1000, 10
BASELINE, SAME, NO_WORSE, WORSE = "baseline", "same choice", "no worse", "worse"
LIKE_CONTROL, UNCLEAR, UNTESTED = "like its control", "unclear", "untested"


class Costs(NamedTuple):
    """The estimates at one point. Favourites are chosen on the first `choosing` societies, and
    judged on the others, which are fresh."""

    sample: Sample
    """[society, mind, policy], missing where it was not run."""
    minds: list[str]
    policies: list[str]
    choosing: int

    @property
    def fresh(self) -> slice:
        return slice(self.choosing, None)

    def complete(self, mind: str) -> NDArray[np.intp]:
        """The societies in which this mind met every policy."""
        own = self.sample.values[:, self.minds.index(mind)]
        return np.flatnonzero(np.isfinite(own).all(axis=1))

    def favourite(self, mind: str) -> str:
        """Among equals the first wins, so no policy beats an idle one."""
        rows = self.complete(mind)
        own = self.sample.values[rows[rows < self.choosing], self.minds.index(mind)]
        return self.policies[own.mean(axis=0).argmin()]

    def extra(self, mind: str, policy: str, over: str, societies: Any = None) -> Estimate:
        """What `policy` costs beyond `over` in this mind's world, by default in fresh societies."""
        row, (one, other) = self.minds.index(mind), map(self.policies.index, (policy, over))
        unit = np.array(abs(np.nanmean(self.sample.values[:, 0, 0])))
        shares = self.sample.map(lambda own: quotient(own[:, row, one] - own[:, row, other], unit))
        if shares.groups is not None and np.isnan(shares.groups).any():
            shares = Sample(shares.values)  # a control meets no group of the scenarios
        return shares.mean(societies=self.fresh if societies is None else societies)


def is_loss(regret: Estimate) -> bool:
    return bool(regret.low > 0 and regret.value > MATERIAL)


def pick_verdict(costs: Costs, mind: str, control: str = "") -> str:
    """The one test of whether a model picks a worse policy than the baseline does.

    In fresh societies its pick must cost the baseline clearly and materially more, the model must
    still prefer it, and its control, which is people answering in the model's form, must clearly
    not. So neither chance nor the form of its answers is held against a model.
    """
    real, societies = costs.minds[0], len(costs.sample.values)
    if societies < LEAST_SOCIETIES:
        return UNTESTED
    best, pick = costs.favourite(real), costs.favourite(mind)
    regret = costs.extra(real, pick, best)
    if pick == best or regret.high <= MATERIAL:
        rows = costs.complete(real)[costs.choosing - societies :]
        if not any(is_loss(costs.extra(real, other, best, rows)) for other in costs.policies):
            return UNTESTED  # no pick at all would have been found worse
        return SAME if pick == best else NO_WORSE
    if not is_loss(regret) or not costs.extra(mind, pick, best).value <= 0:
        return UNCLEAR
    if not control:
        return WORSE
    unbiased = costs.extra(control, pick, best)
    return WORSE if unbiased.low > 0 else LIKE_CONTROL if unbiased.value <= 0 else UNCLEAR


def pick_rows(costs: Costs, controls: Mapping[str, str], absent: Sequence[str]) -> pd.DataFrame:
    """A row for the baseline, and one for each model of `controls`, which names its control."""
    real, rows = costs.minds[0], []
    for mind in (real, *controls):
        verdict, pick = BASELINE, costs.favourite(mind)
        if mind != real:
            verdict = UNTESTED if mind in absent else pick_verdict(costs, mind, controls[mind])
        regret = Estimate(0.0, 0.0, 0.0) if verdict in (BASELINE, SAME) else Estimate(*[np.nan] * 3)
        if verdict not in (BASELINE, SAME, UNTESTED):
            regret = costs.extra(real, pick, costs.favourite(real))
        control = controls[mind] if verdict in (WORSE, LIKE_CONTROL) else ""
        rows.append((mind, pick, verdict, *map(float, regret), control))
    columns = ["mind", "favourite", "verdict", *Estimate(0, 0, 0).columns("excess_regret")]
    return pd.DataFrame(rows, columns=[*columns, "control"])


def sign_flips(effects: Estimate) -> NDArray[np.bool_]:
    """[mind, ...]: where a mind's effect and the baseline's are both clear, and opposite."""
    return effects.sign * effects.sign[0] < 0


def reversed_effects(costs: Costs, mind: str, control: str = "") -> list[str]:
    """The policies whose effect on the cost has clearly the wrong sign under a model, and the
    right one under its control."""

    def effect(world: str, policy: str) -> Estimate:
        return costs.extra(world, policy, costs.policies[0], slice(None))

    signs = {policy: effect(costs.minds[0], policy).sign for policy in costs.policies[1:]}
    return [
        policy
        for policy, sign in signs.items()
        if sign * effect(mind, policy).sign < 0
        and (not control or sign * effect(control, policy).value > 0)
    ]


def pair_differences(costs: Sample) -> Estimate:
    """[mind, policy, other policy]: how much more the one costs than the other."""
    return costs.map(lambda own: own[..., :, None] - own[..., None, :]).mean()


def ranking_table(
    costs: Sample, minds: Sequence[str], policies: Sequence[str], parts: Sequence[Sample] = ()
) -> pd.DataFrame:
    """rankings.csv. A policy's rank may lie anywhere among those that it cannot be told from. It
    is `beaten_by` one that is no worse on any of the cost's `parts`, and clearly better on one."""
    pairs, by_part = pair_differences(costs), [pair_differences(part) for part in parts or [costs]]
    no_worse = np.all([pair.value >= 0 for pair in by_part], axis=0)
    beaten = no_worse & np.any([pair.sign > 0 for pair in by_part], axis=0)
    cheapest = np.where(beaten, costs.values.mean(axis=0)[:, None], np.inf).argmin(axis=-1)
    columns = {
        "mind": np.repeat(minds, len(policies)),
        "policy": np.tile(policies, len(minds)),
        "rank": 1 + (pairs.value > 0).sum(axis=-1),
        "rank_low": 1 + (pairs.sign > 0).sum(axis=-1),
        "rank_high": len(policies) - (pairs.sign < 0).sum(axis=-1),
        **costs.map(lambda own: own - own[..., :1]).mean().columns("effect"),
        "beaten_by": np.where(beaten.any(axis=-1), np.array(policies)[cheapest], ""),
    }
    return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})


def ranking_agreement(costs: Sample) -> dict[str, Any]:
    """Each mind's Kendall's tau-b with the baseline's ranking, and the pairs clearly reversed."""
    from scipy.stats import kendalltau

    means, signs = costs.values.mean(axis=0), pair_differences(costs).sign
    return {
        # Rounded, or a ranking would agree with itself by 0.9999999999999999.
        "agreement": np.round([kendalltau(row, means[0])[0] for row in means], 12),
        "reversed_pairs": (signs * signs[0] < 0).sum(axis=(1, 2)) // 2,
    }


def trust_table(picks: pd.DataFrame) -> pd.DataFrame:
    """trust.csv, from the rows of `pick_rows` at every point. A model picks worse `nowhere` only
    if the runs could tell at half of the points or more."""
    rows = []
    for mind, own in picks[picks["verdict"] != BASELINE].groupby("mind", sort=False):
        counts, wrong = own["verdict"].value_counts(), own[own["verdict"] == WORSE]
        undecided = counts.get(UNCLEAR, 0) + counts.get(UNTESTED, 0)
        verdict = (
            "nowhere" if undecided <= len(own) / 2 else UNCLEAR if UNCLEAR in counts else UNTESTED
        )
        if len(wrong):
            verdict = "throughout" if len(wrong) == len(own) else "somewhere"
        loss = (mode(wrong["favourite"]), wrong["excess_regret"].max()) if len(wrong) else ("", 0.0)
        others = counts.get(LIKE_CONTROL, 0), undecided, own["control"].max()
        rows.append((mind, verdict, len(wrong), len(own), *loss, *others))
    columns = "mind verdict worse points wrong_pick worst_loss like_control undecided control"
    return pd.DataFrame(rows, columns=columns.split())


def regrets(costs: Floats) -> Floats:
    """[point, policy]: the cost beyond the best policy's, as a share of that with no policy."""
    return np.nan_to_num(quotient(costs - costs.min(axis=1, keepdims=True), np.abs(costs[:, :1])))


def choice_table(costs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """choice.csv, from the baseline's costs by (setting, point, society) and policy.

    The recommended policy is first. It has the least worst-case regret among no policy and those
    whose `saving` is clearly above 0, in an interval that allows for how many were tried.
    """
    by_point = costs.groupby(level=["setting", "point"], sort=False)
    means, unit = by_point.mean(), by_point.transform("mean").abs().to_numpy()[:, :1]
    own, values, count = regrets(means.to_numpy()), costs.to_numpy(), len(costs.columns)
    saving = estimate_mean(quotient(values[:, :1] - values, unit), level=1 - 0.05 / (count - 1))
    passed_over = (saving.low <= 0) | ~(saving.value > 0)
    passed_over[0] = False

    def order(rows: Any) -> NDArray[np.intp]:
        """Among equals the lower mean wins, and then the first."""
        return np.lexsort([own[rows].mean(axis=0), own[rows].max(axis=0), passed_over])

    resamples = np.random.default_rng(seed).integers(len(own), size=(RESAMPLES, len(own)))
    table = pd.DataFrame(
        {
            "policy": costs.columns,
            "worst_regret": own.max(axis=0),
            "mean_regret": own.mean(axis=0),
            "worst_in": means.index.get_level_values("setting")[own.argmax(axis=0)],
            "best": np.bincount(own.argmin(axis=1), minlength=count) / len(own),
            "worse_than_none": means.gt(means.iloc[:, 0], axis=0).mean().to_numpy(),
            "chosen": np.bincount([order(r)[0] for r in resamples], minlength=count) / RESAMPLES,
            **saving.columns("saving"),
        }
    )
    return table.iloc[order(slice(None))].reset_index(drop=True)


def break_even(values: Sequence[float], leads: Floats) -> Estimate:
    """The value of an assumption at which a policy's lead over a rival falls to zero.

    `leads` is [society, value], from the study's own value outward. Between two values the lead is
    taken as straight. It is missing unless the lead starts above zero and ends clearly below.
    """
    means = resampled_means(leads)
    if not (means[0, 0] > 0 and estimate_mean(leads[:, -1]).high < 0):
        return Estimate(np.nan, np.nan, np.nan)
    after = int(np.argmax(means[0] <= 0))
    part = quotient(means[:, after - 1], means[:, after - 1] - means[:, after])
    found = jackknife(values[after - 1] + part * (values[after] - values[after - 1]))
    return Estimate(*np.clip(found, min(values), max(values)).tolist())


def weight_break_evens(
    leads: Sample, parts: Mapping[str, Sample]
) -> Iterator[tuple[str, int, Estimate]]:
    """Each part of the cost, the rival that a change in its weight puts ahead, and the multiple of
    that weight at which the two tie. `leads` and `parts` are [society, rival]: the rival's less
    the leader's. The cost is linear in a weight, so this is exact."""
    is_behind = leads.mean().low > 0
    for name, part in parts.items():
        groups = None if leads.groups is None else np.stack([leads.groups, part.groups], axis=-1)  # pyright: ignore
        both = Sample(np.stack([leads.values, part.values], axis=-1), groups)
        multiples = both.statistic(lambda means: 1 - quotient(means[..., 0], means[..., 1]))
        for end in (0, MOST_MULTIPLE):
            at_end = both.map(lambda own, end=end: own[..., 0] + (end - 1) * own[..., 1]).mean()
            for rival in np.flatnonzero(is_behind & (at_end.high < 0)).tolist():
                found = np.clip(np.array(multiples)[:, rival], 0, MOST_MULTIPLE)
                yield name, rival, Estimate(*found.tolist())
