"""One point of a sweep of `run` or `policies`, and what its verdicts say."""

from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import InputError
from ...sim.society.policies import CONTROL
from ..stats.estimate import Estimate, verdict
from ..study.keys import Study
from ..study.minds import StudyMinds
from .policies_effects import cautions, control_wins, policy_tables
from .policies_measured import Measured
from .policies_plan import Plan, Policies, make_plan
from .policies_summaries import summary_table
from .policies_trials import NetworkOf, follow
from .sweep_verdicts import BASELINE

RATIO_COLUMNS = ["mean", "ratio", "ratio_low", "ratio_high", "mean_low", "mean_high"]


def _follow(
    study: Study, study_minds: StudyMinds, policies: Policies, network_of: NetworkOf, threads: int
) -> tuple[Plan, Measured, list[str]]:
    plan = make_plan(study.sweep.command, study, study_minds, policies)
    measured = follow(plan, network_of, threads)
    return plan, measured, [*plan.cautions, *measured.notes]


def _gaps(measured: Measured) -> Any:
    return np.isnan(measured.of("cost").values).any(axis=(0, 2))


def run_point(
    study: Study, study_minds: StudyMinds, policies: Policies, network_of: NetworkOf, threads: int
) -> dict[str, Any]:
    _, measured, notes = _follow(study, study_minds, policies, network_of, threads)
    summary = summary_table(measured)
    sanctions = summary[summary["outcome"] == "sanction_rate"]
    ratios = map(Estimate, *Estimate.from_columns(sanctions, "ratio"))
    verdicts = sanctions[["mind", *RATIO_COLUMNS]].assign(
        verdict=[verdict(ratio, study.margin) for ratio in ratios], gaps=_gaps(measured)
    )
    return {"sweep": summary, "verdicts": verdicts, "notes": pd.DataFrame({"note": notes})}


def policies_point(
    study: Study, study_minds: StudyMinds, policies: Policies, network_of: NetworkOf, threads: int
) -> dict[str, Any]:
    plan, measured, notes = _follow(study, study_minds, policies, network_of, threads)
    tables = policy_tables(measured, plan)
    if control_wins(measured):
        notes.append(
            f"The control {CONTROL} costs less than having no policy, so the ranking rewards "
            "silence. Choose a `setting`, or raise weights.unanswered."
        )
    if "verdict.csv" not in tables:
        raise InputError("Answers were missing in the baseline's runs, so nothing is ranked.")
    effects, rankings = tables["policies.csv"], tables["rankings.csv"]
    ranks = rankings.pivot(index="mind", columns="policy", values="rank")
    flips = effects[effects["flips"] & effects["policy"].isin(plan.candidates)]
    flipped = (flips["policy"] + " on " + flips["outcome"]).groupby(flips["mind"])
    verdicts = tables["verdict.csv"].set_index("mind")
    verdicts = verdicts.assign(
        same_ranking=(ranks == ranks.loc[measured.minds[0]]).all(axis=1),
        sign_flips=flipped.count().reindex(verdicts.index, fill_value=0),
        flipped=flipped.agg(";".join),
    )
    # A mind with gaps has no verdict, and every point must give its columns the same types.
    words = ["favourite", "verdict", "flipped"]
    verdicts = verdicts.astype({name: "string" if name in words else float for name in verdicts})
    verdicts = verdicts.reindex(measured.minds).fillna(dict.fromkeys(words, "")).reset_index()
    verdicts.loc[0, "verdict"] = BASELINE
    return {
        "sweep": effects,
        "rankings": rankings,
        "verdicts": verdicts.assign(gaps=_gaps(measured)),
        "notes": pd.DataFrame({"note": [*notes, *cautions(measured, plan)]}),
    }
