"""The report of a fit."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...scenarios.errors import listing
from ..results.result import Result
from .page import Page
from .style import BLUE, INK, ORANGE, PALE, new_figure
from .summary import Saved, Step, Summary
from .wording import number, percent

COUNTED = "hearers by tie"
"""The one measure whose means are numbers of people. The others are shares."""
# Each measure's title, and one of its levels in words.
MEASURES = {
    "reach": ("People who learn of it", "the share of cascades whose reach is {}"),
    "depth": ("Farthest hop", "the share of cascades whose depth is {}"),
    "sanctions": ("Sanctions", "the share of cascades whose number of sanctions is {}"),
    "hops": ("Hop at which people learn", "the share of people who learn at hop {}"),
    "hearers": ("Hearers", "the share of gossip whose number of hearers is {}"),
    COUNTED: ("Tie to the sender", "the mean number of hearers with a {} tie"),
}
VERDICTS = {
    "good fit": "The fitted society matches the data, and predicts data that were held out.",
    "unconfirmed": "The fitted society matches the data, but the held-out data do not confirm it.",
    "partial fit": "The fitted society matches the data only in part.",
    "no fit": "No value in these ranges fits the data, so do not read the nearest as measurements.",
}
AT_END = "at the end of its range"
MOST_SENTENCES = 2


def summary(result: Result) -> Summary:
    facts, table = result.manifest["facts"], result.fit
    rows: list[Any] = list(table.itertuples())
    answer = [VERDICTS[facts["verdict"]]]
    if facts["fits"] and not facts["fits_the_rest"] and facts["not_fitted_to"]:
        rest = listing(facts["not_fitted_to"]).replace("hearers", "numbers of hearers")
        answer[0] += f" It mispredicts the {rest}."
    if len(rows) <= MOST_SENTENCES:
        answer += [_value_sentence(row, facts) for row in rows]
    else:
        pinned = table["verdict"].eq("pinned down").sum()
        answer.append(f"The data pin down {pinned} of the {len(rows)} values in the table.")
    steps = [Step("To audit models in the fitted society", "audit", Saved("study.toml"))]
    if not facts["fits"]:
        widen = ", or widen a range whose end was reached" * bool(table["verdict"].eq(AT_END).any())
        steps.insert(0, Step(f"For a closer fit, vary other keys or try another setting{widen}."))
    overview = table[["key", "verdict"]].assign(
        **{
            "value (95% interval)": [*map(_estimate, rows)],
            "searched": [f"{_value(row.range_low)} to {_value(row.range_high)}" for row in rows],
        }
    )
    return Summary(
        f"A society fitted to observed {facts['unit']}",
        [*answer, _held_out_sentence(result)],
        overview,
        f"The values that best fit {facts['rows']:,} {facts['unit']}",
        steps,
        f"We fitted {listing(list(table['key']))} to {facts['rows']:,} observed {facts['unit']} by "
        "matching means, weighted by their covariance, and took 95% profile intervals. A second "
        f"fit left out {facts['held_out']:,} of them at random, and was checked on those.",
        text_columns=2,
    )


def _value(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _estimate(row: Any) -> str:
    return f"{_value(row.value)} ({_value(row.value_low)} to {_value(row.value_high)})"


def _value_sentence(row: Any, facts: dict[str, Any]) -> str:
    name = facts["words"][row.key]
    if row.verdict == "not pinned down":
        span = f"{_value(row.value_low)} to {_value(row.value_high)}"
        return f"The data cannot pin down {name}: anything from {span} does about as well."
    verb = "is" if facts["fits"] else "comes nearest at"
    end = ", at an end of the range searched" * (row.verdict == AT_END)
    return f"{name[0].upper()}{name[1:]} {verb} {_estimate(row)}{end}."


def _cell(measure: str, value: float) -> str:
    return number(value) if measure == COUNTED else percent(value)


def _held_out_sentence(result: Result) -> str:
    facts, rows = result.manifest["facts"], result.held_out
    opening = f"On {facts['held_out']:,} held-out {facts['unit']}"
    if rows["miss"].isna().all():
        return f"{opening} there is no check, as too few simulated ones were as large."
    # The two measures with the largest misses, unless the second is small.
    worst = rows.sort_values("miss", key=np.abs, ascending=False).drop_duplicates("measure")[:2]
    is_large = worst["is_large"].any()
    misses = [
        f"{MEASURES[row.measure][1].format(row.level)} ({_cell(row.measure, row.simulated)} "
        f"predicted, {_cell(row.measure, row.observed)} observed)"
        for row in list[Any]((worst[worst["is_large"]] if is_large else worst[:1]).itertuples())
    ]
    if not is_large:
        return f"{opening}, the largest miss is in {misses[0]}."
    is_real = (rows["is_large"] & rows["beyond_chance"]).any()
    chance = "Chance does not explain that." if is_real else "This miss could be chance."
    return f"{opening}, the fit is far off on {listing(misses)}. {chance}"


def build(result: Result) -> Page:
    facts, page = result.manifest["facts"], Page(result, summary(result))
    page.figure(
        "held-out",
        _figure(result.held_out, facts["unit"]),
        f"Bars are the {facts['held_out']:,} held-out {facts['unit']}, with 95% intervals. Dots "
        "come from the values of a second fit, which saw only the other "
        f"{facts['rows'] - facts['held_out']:,} and has its own error. Crosses come from the study "
        "as it was given.",
    )
    page.section("What the values mean")
    page.keys(dict(zip(result.fit["key"], result.fit["value"], strict=True)))
    page.text(
        "An interval holds the values that do about as well as the best, when the other fitted "
        "keys make up for them. Unless you gave the network, it allows for the real one "
        "being unknown. It takes every other key, and the baseline mind, as right."
        + " As no value fits, the intervals are widened in step with the gap."
        * (not facts["fits"])
    )
    if "hearers" in facts["selection"]:
        page.text("Gossip that nobody heard is missing from the data, and the fit allows for that.")
    elif least := [f"{name} is {size:,}" for name, size in facts["selection"].items()]:
        page.text(
            f"The smallest observed value of {listing(least)}, so simulated cascades that are "
            "smaller were left out too."
        )
    return page


def _figure(table: pd.DataFrame, unit: str) -> Figure:
    """A panel for each measure, and in it a row for each level."""
    measures = dict(list(table.groupby("measure", sort=False)))
    columns, levels = min(len(measures), 2), max(map(len, measures.values()))
    lines = ceil(len(measures) / columns)
    figure = new_figure(0.5 + lines * (0.9 + 0.27 * levels))
    labels = {COUNTED: "Hearers, on average", "hops": "Share of a cascade"}
    for place, (measure, rows) in enumerate(measures.items(), 1):
        axes, heights = figure.add_subplot(lines, columns, place), np.arange(len(rows))
        axes.barh(heights, rows["observed"], 0.7, color=PALE, label="observed")
        axes.hlines(heights, rows["observed_low"], rows["observed_high"], color=INK, linewidth=1)
        for name, label, marker, colour in (
            ("before", "before the fit", "x", ORANGE),
            ("simulated", "fitted", "o", BLUE),
        ):
            axes.plot(rows[name], heights, marker, color=colour, label=label, clip_on=False)
        axes.set_yticks(heights, rows["level"])
        axes.set(title=MEASURES[str(measure)][0], ylim=(len(rows) - 0.4, -0.6), xlim=(0, None))
        axes.set_xlabel(labels.get(str(measure), f"Share of the {unit.split()[-1]}"))
        if measure != COUNTED:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="x")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
