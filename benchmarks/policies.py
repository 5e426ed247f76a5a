"""The time that `policies` takes beside the release's, and how often its verdicts are false alarms.

    python benchmarks/policies.py --release PATH     the office example, with its report
    python benchmarks/policies.py --placebos 5       so many seeds for each example

The placebo models have people's own chances, in three forms: one drawn answer a question, the
likeliest answer, and stated shares. An alarm is a worse pick at any point, or a reversed effect.
The recommendation and the break-even values are tried on tables of pure noise.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sample_coverage import HUMAN, SCENARIOS, Known, survey
from startup import PROGRAM, seconds, show

from normcascade.experiments import policies
from normcascade.experiments.analyses import policy_verdicts as verdicts
from normcascade.experiments.stats.estimate import Sample
from normcascade.scenarios.vocabulary import ACTIONS, Framing

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS, DRAWN, TABLES = 3, 4, 1000


def speed(release: Path, rounds: int) -> None:
    pythons = {"today": sys.executable, "release": release.absolute() / ".venv" / "bin" / "python"}
    command = [*PROGRAM, "policies", str(EXAMPLES / "workplace_gossip.toml"), "--overwrite"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, times = Path(scratch), []
        kernel = os.environ.get("NUMBA_CACHE_DIR", "kernel")
        for turn in range(1 + rounds):  # the first compiles
            os.environ["NORMCASCADE_CACHE"] = str(folder / f"points-{turn}")
            small = ["--set", "replicates=1", "--set", "choice.points=0"] * (not turn)
            times.append(
                [
                    seconds(python, [*command, *small, "--out", side], folder, kernel)
                    for side, python in pythons.items()
                ]
            )
        show("policies", *np.swapaxes(times[1:], 0, 1), of="the release")
        today, then = (
            pd.read_csv(folder / side / "policies.csv", index_col=["mind", "policy", "outcome"])
            for side in pythons
        )
    widths = [own["effect_high"] - own["effect_low"] for own in (today, then)]
    ratios = (widths[0] / widths[1]).dropna()
    print(f"{len(ratios):,} intervals are {ratios.min():.3f} to {ratios.max():.3f} times as wide")


def placebo_models(seeds: int) -> None:
    people, rows = HUMAN.table(SCENARIOS, Framing.WOULD).chances, np.arange(len(SCENARIOS))
    alarms = []
    for file in ("workplace_gossip", "ai_moderator", "online_pile_on"):
        for seed in range(seeds):
            rng = np.random.default_rng([seed, *file.encode()])
            minds = {f"drawn {n}": survey(people, rows, 1, rng) for n in range(DRAWN)}
            minds |= {"likeliest": Known(np.eye(len(ACTIONS))[people.argmax(axis=-1)])}
            minds |= {"shares": Known(people)}
            for name, mind in minds.items():
                mind.name = name
            result = policies(EXAMPLES / f"{file}.toml", minds=[*minds.values()], seed=seed)
            found = result.trust.merge(result.verdict[["mind", "reverses"]])
            alarms.append(found.assign(example=file, form=found["mind"].str.split().str[0]))
    found = pd.concat(alarms)
    found = found.assign(picks_worse=found["worse"] > 0, reverses=found["reverses"] != "")
    counts = found.groupby(["example", "form"])[["picks_worse", "reverses", "like_control"]].sum()
    print(counts.to_string())
    for name in ("picks_worse", "reverses"):
        print(f"{name}: {found[name].sum()} of {len(found)} placebos, {found[name].mean():.1%}")


def placebo_tables() -> None:
    rng, verdicts.RESAMPLES = np.random.default_rng(0), 1
    rows = pd.MultiIndex.from_product([[""], range(21), range(6)], names=["setting", "point", ""])
    alarms: dict[str, list[bool]] = {"a useless policy is recommended": [], "a break-even": []}
    for _ in range(TABLES):
        costs = pd.DataFrame(rng.normal(20, 1, (len(rows), 14)), rows)
        # A leader that is truly a little ahead, whatever the weights and 80 assumptions are.
        leads, parts = rng.normal(0.5, 1, (10, 5)), rng.normal(0, 0.1, (10, 5))
        probes = rng.normal(0.5, 1, (80 * (Sample(leads).mean().low > 0).any(), 10, 2))
        passed = [own[2:] for own in probes if own[0, 1] < 0 and own[:2, 1].mean() < 0]
        found = [verdicts.break_even([1, 0], own).value >= 0 for own in passed]
        found += [*verdicts.weight_break_evens(Sample(leads + parts), {"harm": Sample(parts)})]
        recommended = verdicts.choice_table(costs, 0)["policy"][0]
        for own, alarm in zip(alarms.values(), (recommended != 0, any(found)), strict=True):
            own.append(alarm)
    for name, own in alarms.items():
        print(f"{name}: {np.mean(own):.1%} of {TABLES:,} tables")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--release", type=Path, help="a checkout of b8f6b7e with its .venv")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--placebos", type=int, default=0, help="seeds for each example")
    given = parser.parse_args()
    if given.release:
        speed(given.release, given.rounds)
    if given.placebos:
        placebo_tables()
        placebo_models(given.placebos)
