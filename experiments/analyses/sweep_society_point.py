"""One point of a sweep of `run` or `policies`, and what its verdicts say."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...scenarios.errors import InputError
from ...sim.society.policies import CONTROL
from ..study.keys import Study
from ..study.minds import StudyMinds
from .policies_effects import cautions, control_wins, policy_tables
from .policies_measured import Measured
from .policies_plan import Plan, Policies, make_plan
from .policies_summaries import summary_table
from .policies_trials import NetworkOf, follow
from .sweep_verdicts import BASELINE, ratio_verdicts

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
    columns = {name: sanctions[name].to_numpy() for name in RATIO_COLUMNS}
    verdicts = ratio_verdicts(measured.minds, columns) | {"gaps": _gaps(measured)}
    return {"sweep": summary, "verdicts": verdicts, "notes": {"note": pa.array(notes, pa.string())}}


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
        "notes": {"note": pa.array([*notes, *cautions(measured, plan)], pa.string())},
    }


def policy_findings(verdicts: pd.DataFrame) -> dict[str, Any]:
    judged = verdicts["verdict"] != ""
    compared = judged & (verdicts["verdict"] != BASELINE)
    findings = {
        "same_favourite": verdicts["verdict"] == "same choice",
        "worse_favourite": verdicts["verdict"] == "worse",
        "same_ranking": verdicts["same_ranking"] == 1,
        "reversed_pair": verdicts["reversed_pairs"] > 0,
        "sign_flip": verdicts["sign_flips"] > 0,
    }
    flips = verdicts["flipped"].str.get_dummies(";")
    findings |= {f"sign_flip:{effect}": flips[effect] == 1 for effect in flips if effect}
    return {name: holds.astype(float).where(compared) for name, holds in findings.items()} | {
        f"favourite:{policy}": (verdicts["favourite"] == policy).astype(float).where(judged)
        for policy in verdicts["favourite"][judged].unique()
    }


def policy_measures(verdicts: pd.DataFrame) -> dict[str, Any]:
    compared = verdicts["verdict"] != BASELINE
    return {n: verdicts[n].where(compared) for n in ("agreement", "excess_regret", "sign_flips")}
