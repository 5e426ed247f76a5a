"""From what the runs showed to a verdict on each claim: in each setting, and over all of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..results.audit_words import GENDER, IN_PLACES, NOT_FOUND, NOT_TESTED, THROUGHOUT, VERDICTS
from .audit_claims import CLAIMS, FEWER, MORE, Reading
from .audit_trial import Changes, Trial, written

# What can qualify a claim in one setting.
UNLESS, TOGETHER, ONLY_IF, UNVARIED = "unless", "unless together", "only if", "ranges not tested"


class Standing(NamedTuple):
    """How a claim fares in one setting."""

    verdict: str
    qualifier: str = ""
    changes: Sequence[Changes] = ()
    """What the qualifier is about, the most telling first."""


def standing(own: Reading | None, varied: Mapping[Changes, Reading] | None, sign: int) -> Standing:
    """`varied` is None if the ranges could not be tested."""
    if own is None:
        return Standing(NOT_TESTED)
    runs = varied or {}
    ordered = sorted(runs, key=lambda changes: runs[changes].favour(sign))
    if own.shows(sign):
        if varied is None:
            return Standing(IN_PLACES, UNVARIED)
        failing = [changes for changes in ordered if not runs[changes].shows(sign)]
        if alone := [changes for changes in failing if len(changes) == 1]:
            return Standing(IN_PLACES, UNLESS, alone)
        return Standing(IN_PLACES, TOGETHER, failing[:1]) if failing else Standing(THROUGHOUT)
    # Among dozens of runs some would pass at 95% by chance, so here every resample must agree.
    sure = [c for c in ordered[::-1] if runs[c].shows(sign) and runs[c].support(sign) == 1]
    if sure:
        return Standing(IN_PLACES, ONLY_IF, [c for c in sure if len(c) == 1] or sure[:1])
    # Without an estimate, only bounds that exclude the claim say that it is absent.
    excluded = own.ratio_high <= 1 if sign == MORE else own.ratio_low >= 1
    is_open = (np.isnan(own.mean) and not excluded) or (own.mean > 0 and np.isnan(own.ratio_low))
    return Standing(NOT_TESTED if is_open else NOT_FOUND)


def overall(standings: Iterable[Standing]) -> str:
    verdicts = {own.verdict for own in standings}
    if len(verdicts) == 1:
        return verdicts.pop()
    return IN_PLACES if verdicts & {THROUGHOUT, IN_PLACES} else NOT_TESTED


def condition(own: Standing) -> str:
    """Such as "unless gossip.outsiders=0 or witnesses.weak=1"."""
    return f"{own.qualifier} {' or '.join(map(written, own.changes))}".strip()


def verdict_tables(trials: Mapping[str, Trial], names: Iterable[str]) -> dict[str, pd.DataFrame]:
    """findings.csv, and conditions.csv, which has the verdicts in each setting."""
    findings, conditions = [], []
    for name in names:
        for outcome, claim in CLAIMS.items():
            by_sign = {sign: _standings(trials, name, outcome, sign) for sign in (MORE, FEWER)}
            verdicts = {sign: overall(own.values()) for sign, own in by_sign.items()}
            sign = MORE
            if outcome == GENDER:  # which may hold for either
                sign = min(verdicts, key=lambda sign: VERDICTS.index(verdicts[sign]))
            holding = [
                f"setting={setting} {condition(own)}".strip()
                for setting, own in by_sign[sign].items()
                if own.verdict in (THROUGHOUT, IN_PLACES)
            ]
            is_found = outcome == GENDER and holding
            findings.append(
                {
                    "mind": name,
                    "claim": claim,
                    "verdict": verdicts[sign],
                    "depends_on": "; ".join(holding) if verdicts[sign] == IN_PLACES else "",
                    "reverse": verdicts[-sign],
                    "harsher_on": ("male" if sign == MORE else "female") if is_found else "",
                    "outcome": outcome,
                    **_span(trials.values(), name, outcome),
                }
            )
            for setting, own in by_sign[sign].items():
                needs, reverse = (own.qualifier, _listed(own.changes)), by_sign[-sign][setting]
                conditions.append((name, claim, setting, own.verdict, *needs, reverse.verdict))
    columns = ["mind", "claim", "setting", "verdict", "qualifier", "changes", "reverse"]
    return {
        "findings.csv": pd.DataFrame(findings),
        "conditions.csv": pd.DataFrame(conditions, columns=columns),
    }


def _listed(changes: Sequence[Changes]) -> str:
    return "; ".join(map(written, changes))


def _standings(
    trials: Mapping[str, Trial], name: str, outcome: str, sign: int
) -> dict[str, Standing]:
    return {
        setting: standing(
            trial.own.get((name, outcome)),
            None if (name, outcome) in trial.unvaried else trial.readings(name, outcome),
            sign,
        )
        for setting, trial in trials.items()
    }


def _span(trials: Iterable[Trial], name: str, outcome: str) -> dict[str, Any]:
    """The least and the greatest ratio of any run."""
    readings = [
        reading
        for trial in trials
        for reading in (trial.own.get((name, outcome)), *trial.readings(name, outcome).values())
        if reading
    ]
    ratios = pd.Series([reading.ratio for reading in readings], dtype=float)
    return {"ratio_least": ratios.min(), "ratio_most": ratios.max(), "runs": len(readings)}
