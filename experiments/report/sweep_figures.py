"""The figures of a sweep. Their keys come as columns named in words."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .style import INK, MARKERS, mind_styles, new_figure, plain_log_ticks, wrapped
from .sweep import value_text

MOST_MARKERS, MOST_LINES, MOST_KEYS = 15, 6, 6


class Quantity(NamedTuple):
    """A column of verdicts.csv, and how to show it."""

    column: str
    label: str
    scale: str = "linear"
    """Or "ratio", which is logarithmic, or "share"."""
    reference: float | None = None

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
    elif quantity.scale == "share":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


def curves(rows: pd.DataFrame, key: str, quantity: Quantity, joined: bool = True) -> Figure:
    """A line for each mind. The baseline has one unless it is the reference itself."""
    styles = mind_styles(rows["mind"].unique())
    rows = rows if quantity.column == "runaway" else rows[rows["verdict"] != "baseline"]
    figure = new_figure(3.2 + 0.2 * ceil(len(styles) / 2))
    axes = figure.subplots()
    _draw(axes, rows, (key, "mind"), styles, quantity, joined)
    axes.set(xlabel=_label(key), ylabel=wrapped(quantity.label, 34))
    figure.legend(loc="outside upper center", ncols=2 + (max(map(len, styles)) < 18))
    return figure


def families(rows: pd.DataFrame, key: str, by: str, quantity: Quantity) -> Figure:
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


def sensitivity(rows: pd.DataFrame) -> Figure:
    keys = list(rows.groupby("key")["part"].max().nlargest(MOST_KEYS).index)
    styles = mind_styles(["", *rows["mind"].unique()])
    figure = new_figure(1.2 + len(keys) * (0.4 + 0.05 * len(styles)))
    axes = figure.subplots()
    for place, (mind, own) in enumerate(rows.groupby("mind", sort=False), 1):
        own, style = own.drop_duplicates("key").set_index("key").loc[keys], styles[str(mind)]
        heights = np.arange(len(keys)) + 0.8 * (place / len(styles) - 0.5)
        axes.hlines(heights, own["part_low"], own["part_high"], color=style["color"], linewidth=1)
        axes.plot(
            own["part"], heights, linestyle="", markersize=4, label=wrapped(str(mind)), **style
        )
    axes.set_yticks(range(len(keys)), [wrapped(key, 26) for key in keys])
    axes.set(ylim=(len(keys) - 0.5, -0.5), xlabel="Share of the variation explained")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
