"""Seeded studies whose numbers a release fixed. `python tests/pinned.py FOLDER` stores them.

tests/released/837dfaf was written by that release. Never write over a release's folder.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from normcascade.agents import Mind, Reaction
from normcascade.experiments import compare, load_study, policies, run, score, sweep
from normcascade.experiments.study.stored import FORMER_ALL, FORMER_RULES
from normcascade.sim import CascadeModel, Policy, SocietyModel

MOST_ROWS = 1500
SHARES = ("pile_on", "ostracised", "ties_lost", "fragmentation", "concentration", "reputation")
SCORED_SHARES = ("share", "human_share", "rate", "human_rate", "precision", "recall", "f1")


class Follower(Mind):
    def decide(self, situation):
        if situation.tie == "strong" and situation.person % 2:
            return Reaction("verbal_confrontation", f"hop {situation.hop}")
        talk = 0.8 if situation.earlier_actions.get("gossip", 0) > 1 else 0.4
        return {"gossip": talk, "inform_authority": 0.1, "do_nothing": 0.9 - talk}


class Forgetful(Follower):
    def decide(self, situation):
        return None if situation.person % 37 == 0 else super().decide(situation)


class Brake(Policy):
    def change(self, step, timeline):
        return {"gossip.strong": 0.1} if timeline["sanctions"].tail(3).sum() > 40 else None

    def react(self, situation, action):
        return "support" if action == "gossip" and situation.person % 3 == 0 else action


FORMER = load_study(**FORMER_RULES)
SMALL = FORMER_RULES | {"network": {"people": 150, "strong_degree": 4, "weak_degree": 6}, "seed": 3}
BUSY = {
    "mechanisms": FORMER_ALL,
    "violation_rate": 0.04,
    "metanorm": {"chance": 0.3},
    "authority": {"capacity": 7, "patience": 3},
    "inject": [{"step": 2, "person": "hub"}, {"step": 2}, {"step": 5, "scenario": 7}],
}
OVER_TIME = SMALL | {"steps": 40, "society": BUSY}
EIGHT = (
    "forwarding_limit,cooling_off,reporting_channel,mediation,bystander_training,"
    "stranger_shield,amnesty,ai_moderator"
)


def stepped(model):
    for _ in range(8):
        model.step()
    return {"steps": model.datacollector.get_model_vars_dataframe(), "events": model.events}


STUDIES = {
    "compare": lambda: compare(incidents=900, **SMALL),
    "compare_mixed": lambda: compare(
        minds="corrected:gemma-3-12b,llama-4-scout",
        incidents=500,
        share=0.4,
        placement="hubs",
        framing="should",
        report=False,
        **SMALL,
    ),
    "compare_asked": lambda: compare(
        minds=[Follower(), Forgetful()], incidents=60, share=0.8, report=False, **SMALL
    ),
    "run": lambda: run(minds="gemini-3-pro", replicates=2, **OVER_TIME),
    "run_minority": lambda: run(
        minds="llama-4-scout",
        share=0.3,
        with_policy="quiet+amnesty",
        policy={
            "amnesty": {"every": 7, "strength": 0.5},
            "own": {
                "quiet": {
                    "start": 5,
                    "stop": 30,
                    "set": {"gossip.weak": 0.02, "society.deterrence.on": False},
                    "replace": {"actions": "gossip", "by": "stay_away", "chance": 0.5},
                }
            },
        },
        **OVER_TIME
        | {"society": BUSY | {"mechanisms": [*FORMER_ALL, "bystander"], "removal_step": 20}},
    ),
    "run_asked": lambda: run(
        minds=[Follower()], with_policy=Brake, share=0.7, **OVER_TIME | {"steps": 12}
    ),
    "policies": lambda: policies(minds="gpt-oss-20b", policies=EIGHT, replicates=4, **OVER_TIME),
    "sweep": lambda: sweep(
        minds="gemini-3-pro",
        incidents=200,
        replicates=2,
        vary={"gossip.credence": [0.6, 0.9]},
        workers=1,
        **SMALL,
    ),
    "score": lambda: score(["gpt-5.2", "gemma-3-12b"]),
    "cascade_model": lambda: stepped(
        CascadeModel("gemini-3-pro", study=FORMER, incidents_per_step=5, rng=3)
    ),
    "society_model": lambda: stepped(
        SocietyModel("gpt-5.2", study=FORMER, society=BUSY, policy="mediation+ai_moderator", rng=3)
    ),
}


def tables_of(result):
    if isinstance(result, dict):
        return result
    return {name: getattr(result, name) for name in result.tables}


def thinned(table):
    """Evenly spaced rows and the last. One changed event moves nearly all that follow it."""
    return table.iloc[:: -(len(table) // MOST_ROWS + 1)].iloc[::-1].reset_index(drop=True)


def ceilings(table, column):
    """What the values of a column of these studies cannot exceed."""
    people = SMALL["network"]["people"]
    if column == "relative":  # a group that bore every sanction
        return table.groupby(["mind", "attribute"])["people"].transform("sum") / table["people"]
    if column in ("mean", "difference", "effect") and "outcome" in table:
        limits = dict.fromkeys(SHARES, 1) | {"reach": people - 1, "first_hand_sanctions": 5}
        return table["outcome"].astype(str).map(limits).fillna(np.inf)
    return 1 if column in SCORED_SHARES or column == "runaway" else np.inf


def floors(table, column):
    if column in ("difference", "effect"):
        return -ceilings(table, column)
    if column in ("mean", "ratio", "relative", "runaway", "regret", *SCORED_SHARES):
        return np.where(table.get("outcome", "") == "harshness", -np.inf, 0)
    return -np.inf


def with_possible_ends(stored, now):
    """837dfaf gave some intervals an end at or past a bound that the value itself lies inside:
    a positive mean, share or ratio from 0 or below, a share up to 1, a finite ratio up to infinity.
    Each such end, and nothing else, must now lie between the bound and the value.
    """
    stored = stored.copy()
    for column in (name for name in stored if f"{name}_low" in stored):
        value = stored[column].astype(float)
        for end, bound, side in (
            (f"{column}_low", floors(stored, column), 1),
            (f"{column}_high", ceilings(stored, column), -1),
        ):
            then, new = (side * table[end].astype(float) for table in (stored, now))
            if column == "regret":  # which may truly be 0, so an end on that bound is right
                wrong, right = then < side * bound, new == side * bound
            else:
                wrong = (then <= side * bound) & (side * bound < side * value)
                right = (side * bound < new) & (new < side * value)
            assert right[wrong].all(), f"{end} is still impossible:\n{now[wrong & ~right]}"
            stored.loc[wrong, end] = now.loc[wrong, end]
    return stored


def with_raters_error(stored, now):
    """837dfaf left the raters' error out of intervals over time, and gave some that were too narrow
    for rare outcomes. An interval may have widened or gone, and with it what it showed clearly.
    """
    stored = stored.copy()
    for column in (name for name in stored if f"{name}_low" in stored):
        ends = [f"{column}_low", f"{column}_high"]
        (low, high), (new_low, new_high) = (
            t[ends].astype(float).to_numpy().T for t in (stored, now)
        )
        slack = 1e-4 * np.abs(stored[column].astype(float)) + 1e-9
        # An end that would be impossible is drawn in. For a share, both may be.
        is_share = np.isfinite(ceilings(stored, column))
        may_rise = is_share | (low <= floors(stored, column)) | (new_high > high + slack)
        may_fall = is_share | (new_low < low - slack)
        narrowed = (new_low > low + slack) & ~may_rise | (new_high < high - slack) & ~may_fall
        assert not narrowed.any(), f"{column} has a narrower interval:\n{now[narrowed]}"
        stored[ends] = now[ends]
    for column, sign in {"flips": 1, "reversed_pairs": 1, "close_rivals": -1}.items():
        if column in stored:
            assert (sign * now[column] <= sign * stored[column]).all(), column
            stored[column] = now[column]
    if "excess_regret" in stored:
        blurred = (now["verdict"] == "no difference") & stored["verdict"].isin(["worse", "better"])
        stored.loc[blurred, "verdict"] = "no difference"
    return stored


def assert_holds(stored, now, name, over_time=False):
    """All stored values stand. New columns may have joined them, and rows for new names."""
    for column in ("mind", "outcome", "policy", "factor", "by", "finding"):
        if column in stored and len(now) > len(stored):
            now = now[now[column].isin(stored[column])]
    stored, now = thinned(stored), thinned(now[stored.columns])
    pd.testing.assert_frame_equal(
        now,
        (with_raters_error if over_time else with_possible_ends)(stored, now),
        check_dtype=False,
        check_categorical=False,
        rtol=1e-4,  # intervals pass through 32-bit products, which differ between processors
        atol=1e-9,
        obj=name,
    )


if __name__ == "__main__":
    for study, compute in STUDIES.items():
        folder = Path(sys.argv[1]) / study
        folder.mkdir(parents=True)
        for name, table in tables_of(compute()).items():
            thinned(table).to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
