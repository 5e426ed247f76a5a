"""The report of a fit."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...scenarios.errors import listing
from ..results.result import Result
from . import fit_text as text
from .page import Page
from .style import BLUE, INK, ORANGE, PALE, new_figure
from .summary import Saved, Step, Summary


def summary(result: Result) -> Summary:
    facts = result.manifest["facts"]
    return Summary(
        f"A society fitted to observed {facts['unit']}",
        text.finding(result),
        text.fit_overview(result),
        f"The values that best fit {facts['rows']:,} {facts['unit']}",
        [Step("To audit models in the fitted society", "audit", Saved("study.toml"))],
        f"We fitted {listing(list(result.fit['key']))} by simulation to {facts['rows']:,} observed "
        f"{facts['unit']}, and checked a second fit on {facts['held_out']:,} that it had not seen.",
        text_columns=2,
    )


def build(result: Result) -> Page:
    facts, page = result.manifest["facts"], Page(result, summary(result))
    page.figure(
        "held-out",
        match_figure(result.held_out, facts["unit"]),
        f"Bars are the {facts['held_out']:,} held-out {facts['unit']}, with 95% intervals. Dots "
        "come from the values of a second fit, which saw only the other "
        f"{facts['rows'] - facts['held_out']:,}. Crosses come from the study as it was given.",
    )
    page.section("Observed and simulated, on held-out data")
    page.table(text.match_overview(result), text_columns=2)
    page.section("What the values mean")
    page.text(text.conditions(result))
    page.text(
        "An interval holds the values that do about as well as the best, when the other fitted "
        "keys make up for them. It takes every other key, and the baseline mind, as right."
        + " As no value fits, the intervals are widened in step with the gap."
        * (not facts["fits"])
    )
    page.keys(dict(zip(result.fit["key"], result.fit["value"], strict=True)))
    return page


def match_figure(table: pd.DataFrame, unit: str) -> Figure:
    """A panel for each measure, and in it a row for each level."""
    measures = dict(list(table.groupby("measure", sort=False)))
    columns, levels = min(len(measures), 2), max(map(len, measures.values()))
    lines = ceil(len(measures) / columns)
    figure = new_figure(0.5 + lines * (0.9 + 0.27 * levels))
    labels = {text.COUNTED: "Hearers, on average", "hops": "Share of a cascade, on average"}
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
        axes.set(title=text.TITLES[str(measure)], ylim=(len(rows) - 0.4, -0.6), xlim=(0, None))
        axes.set_xlabel(labels.get(str(measure), f"Share of the {unit}"))
        if measure != text.COUNTED:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="x")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
