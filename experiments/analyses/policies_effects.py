"""From the outcomes of a policy experiment to its effects, rankings and verdict."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...sim.society.policies import CONTROL
from ...sim.society.weights import PARTS
from .policies_measured import POLICIES, Measured, rarity_notes
from .policies_plan import Plan
from .policies_verdict import (
    LEAST_SOCIETIES,
    pair_differences,
    ranking_table,
    sign_flips,
    verdict_table,
)

HARM_SCALES = (0.1, 0.3, 1.0, 3.0, 10.0)
FEW_SOCIETIES = 10


def effect_table(measured: Measured) -> pd.DataFrame:
    """policies.csv: each policy less no policy, in the same societies with the same luck."""
    mean, effect, ratio, changed = measured.contrast(POLICIES)
    rows = pd.MultiIndex.from_product(
        [measured.minds, measured.policies, measured.measures], names=["mind", "policy", "outcome"]
    )
    table = rows.to_frame(index=False).assign(
        **effect.columns("effect"),
        mean=mean.value.ravel(),
        mean_without=np.broadcast_to(mean.value[:, :1], changed.shape).ravel(),
        **ratio.columns("ratio"),
        societies_changed=changed.ravel(),
        flips=sign_flips(effect).ravel(),
    )
    return table[table["policy"] != measured.policies[0]].reset_index(drop=True)


def ranked_part(measured: Measured, plan: Plan) -> Measured | None:
    """The candidates that the baseline ran whole, and the minds that ran all of those whole."""
    whole = np.isfinite(measured.of("cost").values.sum(axis=0))
    places = [at for at, name in enumerate(measured.policies) if name in plan.candidates]
    places = [place for place in places if whole[0, place]]
    if not whole[0, 0] or len(places) < 2:
        return None
    minds = [name for name, own in zip(measured.minds, whole, strict=True) if own[places].all()]
    return measured.only(minds, [measured.policies[place] for place in places])


def control_wins(measured: Measured) -> bool:
    """Whether silence costs the baseline less than having no policy."""
    costs = measured.of("cost").values[:, 0].mean(axis=0)
    return bool(costs[measured.policies.index(CONTROL)] < costs[0])


def beaten_by(measured: Measured, counts: Iterable[tuple[str, float]]) -> list[str]:
    """For each mind and policy, a policy that is no worse on any count and clearly better on one.

    Each count comes with its weight, whose sign says which way is worse.
    """
    pairs = [pair_differences(measured.of(n).map(lambda v, w=w: v * w)) for n, w in counts]
    no_worse = np.all([pair.value >= 0 for pair in pairs], axis=0)
    beaten = no_worse & np.any([pair.sign > 0 for pair in pairs], axis=0)
    costs = measured.of("cost").values.mean(axis=0)
    cheapest = np.where(beaten, costs[:, None], np.inf).argmin(axis=-1)
    names = np.array(measured.policies, object)[cheapest]
    return np.where(beaten.any(axis=-1), names, "").ravel().tolist()


def policy_tables(measured: Measured, plan: Plan) -> dict[str, pd.DataFrame]:
    """The tables by file name. Rankings need runs without gaps, and a verdict enough of them."""
    tables = {"policies.csv": effect_table(measured), "societies.csv": measured.table()}
    if (whole := ranked_part(measured, plan)) is None:
        return tables
    names, costs = (whole.minds, whole.policies), whole.of("cost")
    counts = dict.fromkeys(PARTS, 1.0) | {n: o.weight for n, o in plan.outcomes.items() if o.weight}
    rankings = ranking_table(costs, *names)
    tables["rankings.csv"] = rankings.assign(beaten_by=beaten_by(whole, counts.items()))
    if len(whole.values) >= LEAST_SOCIETIES:
        tables["verdict.csv"] = verdict_table(costs, *names)
        weights = np.array([counts.get(name, 0) for name in whole.measures])
        counted, verdicts = np.flatnonzero(weights), {}
        for scale in HARM_SCALES:
            weights[whole.measures.index("harm")] = scale
            scaled = whole.sample.map(lambda v: (v[..., counted] * weights[counted]).sum(axis=-1))
            verdicts[scale] = verdict_table(scaled, *names)
        stacked = pd.concat(verdicts, names=["harm_scale", None]).reset_index("harm_scale")
        tables["tradeoff.csv"] = stacked.reset_index(drop=True)
    return tables


def cautions(measured: Measured, plan: Plan) -> list[str]:
    """What the tables cannot say, and why."""
    values, whole = measured.values, ranked_part(measured, plan)
    notes = rarity_notes(measured, measured.contrast(POLICIES))
    for place, policy in list(enumerate(measured.policies))[1:]:
        same = np.array_equal(values[:, :, place], values[:, :, 0], equal_nan=True)
        if same and not np.isnan(measured.of("cost").values[:, :, 0]).all():
            notes.append(f"{policy} changed no outcome in any society: it had nothing to act on.")
    if whole is None:
        return [*notes, "Answers were missing in the baseline's runs, so nothing is ranked."]
    if left_out := [
        n for n in measured.minds + plan.candidates if n not in whole.minds + whole.policies
    ]:
        notes.append(f"Left out of the rankings for missing answers: {', '.join(left_out)}.")
    if len(values) < LEAST_SOCIETIES:
        notes.append(f"There is no verdict, which needs replicates of {LEAST_SOCIETIES} or more.")
    elif len(values) < FEW_SOCIETIES:
        notes.append(
            f"With {len(values)} societies the intervals are wide, and favourites are chosen on "
            f'only {len(values) // 2}. Raise replicates before trusting a "no difference".'
        )
    return notes
