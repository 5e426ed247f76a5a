"""A fit in words and formatted tables, for the report and the terminal."""

from typing import Any

import pandas as pd

from ...scenarios.errors import listing
from ..results.result import Result
from .wording import MISSING, number, percent

TITLES = {
    "reach": "People who learn of it",
    "depth": "Farthest hop",
    "sanctions": "Sanctions",
    "hops": "Hop at which people learn",
    "hearers": "Hearers",
    "hearers by tie": "Tie to the sender",
}
COUNTED = "hearers by tie"
"""The one measure whose means are numbers of people. The others are shares."""
AT_END = "at the end of its range"


def _value(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _estimate(row: Any) -> str:
    return f"{_value(row.value)} ({_value(row.value_low)} to {_value(row.value_high)})"


def fit_overview(result: Result) -> pd.DataFrame:
    rows: list[Any] = list(result.fit.itertuples())
    return pd.DataFrame(
        {
            "key": result.fit["key"],
            "verdict": result.fit["verdict"],
            "value (95% interval)": [_estimate(row) for row in rows],
            "searched": [f"{_value(row.range_low)} to {_value(row.range_high)}" for row in rows],
            "without the held-out data": result.fit["value_without_held_out"].map(_value),
        }
    )


def cell(measure: str, value: float) -> str:
    return number(value) if measure == COUNTED else percent(value)


def match_overview(result: Result) -> pd.DataFrame:
    rows = [
        {
            "measure": TITLES[row.measure],
            "level": row.level,
            "observed": "{} ({} to {})".format(
                *(cell(row.measure, v) for v in (row.observed, row.observed_low, row.observed_high))
            ),
            "fitted": cell(row.measure, row.simulated),
            "before the fit": cell(row.measure, row.before),
        }
        for row in list[Any](result.held_out.itertuples())
    ]
    return pd.DataFrame(rows)


def finding(result: Result) -> list[str]:
    facts, sentences = result.manifest["facts"], []
    if not facts["fits"]:
        is_cornered = result.fit["verdict"].eq(AT_END).any()
        sentences.append(
            "No value in these ranges fits: even the nearest leaves a gap that chance does not "
            "explain. Do not read these values as measurements. Vary other keys"
            f"{', or widen a range that allows it' * bool(is_cornered)}."
        )
    for row in list[Any](result.fit.itertuples()):
        name = f"{facts['words'][row.key]} ({row.key})"
        if row.verdict == "not pinned down":
            sentences.append(
                f"The data cannot pin down {name}: anything from {_value(row.value_low)} to "
                f"{_value(row.value_high)} does about as well."
            )
            continue
        verb = "is" if facts["fits"] else "comes nearest at"
        end = " Its interval reaches an end of the range searched." * (row.verdict == AT_END)
        sentences.append(f"{name[0].upper()}{name[1:]} {verb} {_estimate(row)}.{end}")
    if facts["fits"] and not facts["fits_the_rest"]:
        rest = listing(facts["not_fitted_to"])
        sentences.append(
            f"These values match what they were fitted to, but not how the data are spread over "
            f"{'numbers of hearers' if rest == 'hearers' else rest}."
        )
    return [*sentences, _held_out_finding(result)]


def _held_out_finding(result: Result) -> str:
    facts, rows = result.manifest["facts"], result.held_out
    shares = rows[rows["measure"] != COUNTED]
    fitted, before = (
        percent((shares[name] - shares["observed"]).abs().max()).replace("%", " points")
        for name in ("simulated", "before")
    )
    opening = f"On {facts['held_out']:,} {facts['unit']} held out from a second fit"
    if fitted == MISSING:
        return f"{opening}, there is no check: its values gave too few as large as the observed."
    earlier = "the study gave too few as large" if before == MISSING else f"it was {before}"
    return (
        f"{opening}, the largest gap between an observed and a simulated percentage is {fitted}. "
        f"Before the fit {earlier}."
    )


def conditions(result: Result) -> str:
    facts = result.manifest["facts"]
    text = f"Fitted to {facts['rows']:,} {facts['unit']}."
    least = [f"a {name} of {size:,}" for name, size in facts["selection"].items()]
    if "hearers" in facts["selection"]:
        text += " Each has a hearer, so the fit allows for gossip that nobody heard being unseen."
    elif least:
        text += (
            f" None has less than {listing(least).replace('a sanctions', 'a sanction count')}, so "
            "smaller simulated cascades are left out too."
        )
    return text
