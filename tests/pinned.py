"""Seeded studies whose numbers a release fixed. `python tests/pinned.py FOLDER` stores them.

tests/released/b8f6b7e was written by that release, less the tables that the changelog says have
gone or changed. Never write over a release's folder.
"""

import sys
from pathlib import Path

import pandas as pd

from normcascade.agents import Mind, Reaction
from normcascade.agents.human import CONTROLS
from normcascade.experiments import compare, load_study, policies, run, score, sweep
from normcascade.experiments.study.stored import FORMER_ALL, FORMER_RULES
from normcascade.sim import CascadeModel, Policy, SocietyModel

MOST_ROWS = 1500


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


def assert_holds(stored, now, name):
    """All stored values stand, and no interval has narrowed. New columns and names may have joined
    them, and the controls appear only when named."""
    if "mind" in stored:
        stored = stored[~stored["mind"].isin(CONTROLS)]
    for column in ("mind", "outcome", "policy", "factor", "by"):
        if column in stored:
            now = now[now[column].isin(stored[column])]
    stored, now = thinned(stored), thinned(now[stored.columns])
    for column in stored.filter(regex="_(low|high)$"):
        then, new = stored.pop(column).astype(float), now.pop(column).astype(float)
        outward = (new - then) * (1 if column.endswith("_high") else -1)
        # A widened end that reaches 0 is replaced by the Poisson limit, which may lie further in.
        outward = outward.mask((outward < 0) & then.between(0, 0.001, "neither"), 0)
        # Intervals pass through 32-bit products, which differ between processors.
        assert not (outward < -1e-4 * then.abs() - 1e-9).any(), f"{name}.{column} has narrowed"
        assert new[then.notna()].notna().all(), f"{name}.{column} has gone"
    pd.testing.assert_frame_equal(
        now, stored, check_dtype=False, check_categorical=False, rtol=1e-4, atol=1e-9, obj=name
    )


if __name__ == "__main__":
    for study, compute in STUDIES.items():
        folder = Path(sys.argv[1]) / study
        folder.mkdir(parents=True)
        for name, table in tables_of(compute()).items():
            thinned(table).to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
