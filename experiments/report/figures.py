"""The figures of `compare`, `audit`, `run`, `policies` and `sweep`."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...scenarios.vocabulary import TIES
from .style import (
    ACTION_COLOURS,
    BLUE,
    GREEN,
    GREY,
    INK,
    MARKERS,
    VERMILION,
    mind_styles,
    named_rows,
    new_figure,
    plain_log_ticks,
    wrapped,
)
from .wording import number, spoken, value_text

Styles = Mapping[str, Mapping[str, Any]]
SETTING_COLOURS = (BLUE, GREEN, VERMILION)
TIE_TITLES = ("Friends", "Acquaintances", "Strangers")
MOST_MARKERS, MOST_LINES, MOST_KEYS = 15, 6, 6


def _legend(figure: Figure, styles: Styles) -> None:
    names = [wrapped(name, 30) for name in styles]
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, names, loc="outside lower center", ncols=2 + (max(map(len, names)) < 16))


def ratio_figure(by_setting: Mapping[str, Sequence[Any]], margin: float, them: str) -> Figure:
    """A row for each mind, and in it an interval for each setting. A runaway's mark is hollow."""
    count, minds = len(by_setting), [row.mind for row in next(iter(by_setting.values()))]
    figure = named_rows(minds, 0.9 + 0.25 * (count > 1), 0.26 + 0.04 * count)
    (axes,), rows = figure.axes, [row for own in by_setting.values() for row in own]
    axes.axvspan(max(1 - margin, 1e-3), 1 + margin, color="#ececec", zorder=0)
    axes.axvline(1, color=INK, linewidth=0.8)
    values = [
        v for row in rows for v in (row.ratio, row.ratio_low, row.ratio_high) if 0 < v < np.inf
    ]
    low, high = min([*values, 1 / 1.2]), max([*values, 1.2])
    for_labels = 0.4 if any(row.runaway for row in rows) else 0.17
    room, styles = (high / low) ** (for_labels if count == 1 else 0.04), {}
    for place, (setting, own) in enumerate(by_setting.items()):
        colour = SETTING_COLOURS[place]
        styles[setting] = style = {"color": colour, "marker": MARKERS[place], "ms": 5, "ls": ""}
        for line, row in enumerate(own):
            height = line + 0.26 * (place - (count - 1) / 2)
            ends = np.clip([row.ratio_low, row.ratio_high], low / room, high * room)
            axes.plot(ends, [height] * 2, color=colour, linewidth=1.6)
            axes.plot(row.ratio or np.nan, height, mfc="white" if row.runaway else colour, **style)
            # A label stands on the side away from 1, or beside 1 if the ratio has no place.
            sized = 0 < row.ratio_low <= row.ratio_high < np.inf
            left = sized and row.ratio < 1
            if count == 1 or row.ratio == 0:
                axes.annotate(
                    "runs away" if row.runaway else number(row.ratio),
                    (ends[0 if left else 1] if sized else 1 + margin, height),
                    (-5 if left else 5, 0),
                    textcoords="offset points",
                    ha="right" if left else "left",
                    va="center",
                    fontsize=9 if count == 1 else 7,
                    color=INK if count == 1 else colour,
                )
    axes.set(xscale="log", xlim=(low / room, high * room))
    axes.tick_params(axis="y", which="both", length=0)
    axes.spines["left"].set_visible(False)
    plain_log_ticks(axes.xaxis, "×")
    axes.set_xlabel(wrapped(f"Sanctions relative to {them} (log scale)", 42))
    if count > 1:
        axes.set_yticks(np.arange(len(minds) - 1) + 0.5, minor=True)
        axes.grid(axis="y", which="minor")
        _legend(figure, styles)
    return figure


def reactions_figure(reactions: pd.DataFrame) -> Figure:
    """A block of bars for each tie. They share one panel, which is quicker to draw than three."""
    figure = named_rows(minds := list(reactions["mind"].unique()), 1.3, 0.24, letters=16)
    (axes,), starts = figure.axes, 1.1 * np.arange(len(TIES))
    chances = reactions.pivot(index=["tie", "mind"], columns="action", values="chance")
    chances = chances.loc[list(product(TIES, minds))]
    left, top = starts.repeat(len(minds)), np.tile(np.arange(len(minds)), len(TIES)) - 0.375
    for action, colour in ACTION_COLOURS.items():
        right = left + chances[action].to_numpy()
        corners = [(left, top), (right, top), (right, top + 0.75), (left, top + 0.75)]
        shapes, left = list(np.transpose(corners, (2, 0, 1))), right
        axes.add_collection(PolyCollection(shapes, facecolor=colour, label=spoken(action)))
    axes.set(xlim=(0, starts[-1] + 1), frame_on=False)
    axes.set_xticks(starts + 0.5, TIE_TITLES)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set_xlabel("Share who take each action (a bar is 100%)")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def outcomes_figure(summary: pd.DataFrame, styles: Styles, them: str) -> Figure:
    figure = named_rows([them, *list(styles)[1:]], 1.0, 0.32, panels=2)
    panels = {
        "escaped": ("violations that go\nunpunished (%)", 100),
        "sanction_rate": ("sanctions per 1,000\npeople and step", 1),
    }
    colours, places = [style["color"] for style in styles.values()], range(len(styles))
    for axes, (outcome, (label, scale)) in zip(figure.axes, panels.items(), strict=True):
        own = scale * summary[summary["outcome"] == outcome].filter(like="mean")
        axes.barh(places, own["mean"], 0.6, color=colours, alpha=0.75)
        axes.hlines(places, own["mean_low"], own["mean_high"], "black")
        axes.set(xlabel=label, xlim=(0, 100 if outcome == "escaped" else None))
        axes.grid(axis="x")
    return figure


def timeline_figure(
    overview: pd.DataFrame, panels: Mapping[str, str], styles: Styles, people: int, removal: Any
) -> Figure:
    """Two panels a row, each a column of the overview, with a line for each mind."""
    rows = ceil(len(panels) / 2)
    figure = new_figure(0.5 + 0.2 * ceil(len(styles) / 2) + 1.8 * rows)
    for place, (column, title) in enumerate(panels.items()):
        axes, is_count = figure.add_subplot(rows, 2, place + 1), column != "harshness"
        for order, (name, style) in enumerate(styles.items()):
            line = overview[overview["mind"] == name]
            # The first line is the reference, so it lies on top.
            look = {"zorder": 2 + (order == 0), "markevery": (order, 12), "ms": 4, "lw": 1.1}
            axes.plot(line["step"], line[column] * (1000 / people) ** is_count, **look, **style)
        axes.set(title=title, xlabel="step", ylabel="per 1,000 people" if is_count else "log odds")
        axes.set_ylim(bottom=0 if is_count else min(0, axes.get_ylim()[0]))
        if removal:
            axes.axvline(removal, color=GREY, linestyle=":")
        axes.grid(axis="y")
    _legend(figure, styles)
    return figure


def choice_figure(changes: pd.DataFrame, own_values: Sequence[Sequence[float]]) -> Figure:
    """The change in cost, as a share, by (setting, point) and policy; and each policy's at the
    study's own values, with its interval."""
    settings = list(changes.groupby("setting")) if len(changes) > 1 else []
    figure = named_rows(changes.columns, 0.8 + 0.3 * (len(settings) > 1), 0.28, letters=24)
    (axes,), places = figure.axes, np.arange(changes.shape[1])
    axes.axvline(0, color=GREY, linewidth=1)
    for at, (setting, own) in enumerate(settings):
        heights = np.tile(places + 0.22 * (at - (len(settings) - 1) / 2), len(own))
        look = {"color": SETTING_COLOURS[at], "marker": MARKERS[at], "s": 16, "lw": 0}
        axes.scatter(100 * own.to_numpy().ravel(), heights, alpha=0.45, label=str(setting), **look)
    value, low, high = 100 * np.transpose(own_values)
    axes.hlines(places, low, high, INK)
    axes.plot(value, places, "D", color=INK, markersize=5)
    axes.set_xlabel("change in cost from no policy (%)")
    axes.grid(axis="x")
    if len(settings) > 1:
        figure.legend(loc="outside lower center", ncols=3)
    return figure


class Quantity(NamedTuple):
    """A column of verdicts.csv, and how to show it."""

    column: str
    label: str
    scale: str
    """Either "ratio", which is logarithmic, or "share"."""
    reference: float | None

    def is_in(self, rows: pd.DataFrame) -> bool:
        values = rows[self.column].astype(float)
        return bool((np.isfinite(values) & ((values > 0) | (self.scale != "ratio"))).any())


def _label(words: str) -> str:
    return wrapped(words[0].upper() + words[1:], 60)


def _key_axis(axes: Axes, levels: list[Any]) -> dict[Any, float]:
    """Label the horizontal axis for a key's values, and return where each stands."""
    if isinstance(levels[0], str | bool):
        labels = [str(level).rpartition("/")[2][-24:] for level in levels]
        axes.set_xticks(range(len(levels)), labels, rotation=30, ha="right")
        axes.set_xlim(-0.5, len(levels) - 0.5)
        return {level: place for place, level in enumerate(levels)}
    if min(levels) > 0 and max(levels) >= 50 * min(levels) and np.median(levels) < max(levels) / 4:
        axes.set(xlim=(min(levels) / 1.2, max(levels) * 1.2), xscale="log")
        plain_log_ticks(axes.xaxis)
    else:
        is_whole = isinstance(levels[0], int)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=is_whole))
    return {level: level for level in levels}


def _draw(
    axes: Axes,
    rows: pd.DataFrame,
    keys: tuple[str, str],
    styles: dict[Any, Any],
    quantity: Quantity,
    joined: bool = True,
) -> None:
    """Along the first of `keys`, a line for each value of the second."""
    levels, column = rows[keys[0]].drop_duplicates().tolist(), quantity.column
    places, are_names = _key_axis(axes, levels), isinstance(levels[0], str | bool)
    for order, (name, line) in enumerate(rows.groupby(keys[1], sort=False)):
        line = line.assign(place=line[keys[0]].map(places)).sort_values("place")
        x, style = line["place"].to_numpy(float), styles[name]
        x = x + are_names * 0.6 * ((order + 0.5) / rows[keys[1]].nunique() - 0.5)
        look: Any = {"linestyle": "", "alpha": 1 if joined else 0.6}
        if joined and are_names:
            axes.vlines(x, line[f"{column}_low"], line[f"{column}_high"], color=style["color"])
        elif joined:
            ends = line[f"{column}_low"], line[f"{column}_high"]
            axes.fill_between(x, *ends, color=style["color"], alpha=0.18, linewidth=0)
            look = {"markevery": ceil(len(x) / MOST_MARKERS)}
        axes.plot(x, line[column], markersize=4, label=wrapped(value_text(name)), **look, **style)
    if quantity.reference is not None:
        axes.axhline(quantity.reference, color=INK, linewidth=0.8, linestyle=":")
    if quantity.scale == "ratio":
        # An interval over two networks may be vast, and must not flatten the curves.
        centres = np.append(rows[column][rows[column].between(1e-9, 1e9)], 1)
        axes.set(ylim=(centres.min() / 1.4, centres.max() * 1.4), yscale="log")
        plain_log_ticks(axes.yaxis, "×")
    else:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


def curves_figure(rows: pd.DataFrame, key: str, quantity: Quantity, joined: bool = True) -> Figure:
    """A line for each mind. The baseline has one unless it is the reference itself."""
    styles = mind_styles(rows["mind"].unique())
    rows = rows if quantity.column == "runaway" else rows[rows["verdict"] != "baseline"]
    figure = new_figure(3.2 + 0.2 * ceil(len(styles) / 2))
    axes = figure.subplots()
    _draw(axes, rows, (key, "mind"), styles, quantity, joined)
    axes.set(xlabel=_label(key), ylabel=wrapped(quantity.label, 34))
    figure.legend(loc="outside upper center", ncols=2 + (max(map(len, styles)) < 18))
    return figure


def families_figure(rows: pd.DataFrame, key: str, by: str, quantity: Quantity) -> Figure:
    """A panel for each mind, and a line for each of a few values of `by`."""
    levels, minds = sorted(rows[by].drop_duplicates().tolist()), list(rows["mind"].unique())
    levels = levels[:: ceil(len(levels) / MOST_LINES)]
    shades = colormaps["viridis"](np.linspace(0, 0.85, len(levels)))
    styles = {own: {"color": shades[n], "marker": MARKERS[n]} for n, own in enumerate(levels)}
    shape = ceil(len(minds) / 2), min(len(minds), 2)
    figure = new_figure(1.3 + 1.9 * shape[0])
    for place, mind in enumerate(minds, 1):
        axes = figure.add_subplot(*shape, place, title=wrapped(mind))
        _draw(
            axes, rows[(rows["mind"] == mind) & rows[by].isin(levels)], (key, by), styles, quantity
        )
    figure.supxlabel(_label(key), fontsize=10)
    figure.supylabel(wrapped(quantity.label, 34), fontsize=10)
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=3, title=_label(by))
    return figure


def sensitivity_figure(rows: pd.DataFrame) -> Figure:
    keys = list(rows.groupby("key")["part"].max().nlargest(MOST_KEYS).index)
    styles = mind_styles(["", *rows["mind"].unique()])
    figure = named_rows(keys, 1.2, 0.25 + 0.05 * len(styles), letters=26)
    (axes,) = figure.axes
    for place, (mind, own) in enumerate(rows.groupby("mind", sort=False), 1):
        own, style = own.drop_duplicates("key").set_index("key").loc[keys], styles[str(mind)]
        heights = np.arange(len(keys)) + 0.8 * (place / len(styles) - 0.5)
        axes.hlines(heights, own["part_low"], own["part_high"], color=style["color"], linewidth=1)
        axes.plot(
            own["part"], heights, linestyle="", markersize=4, label=wrapped(str(mind)), **style
        )
    axes.set_xlabel("Share of the variation explained")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
