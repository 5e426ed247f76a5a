"""The figures of a comparison."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...scenarios.vocabulary import SANCTIONS, TIES, Tie
from .style import (
    ACTION_COLOURS,
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    new_figure,
    plain_log_ticks,
    wrapped,
)
from .wording import number, spoken

Positions = Mapping[int, Any]
TIE_TITLES = ("Friends", "Acquaintances", "Strangers")
TIE_MARKERS: dict[str, str] = {Tie.STRONG: "s", Tie.WEAK: "^", Tie.STRANGER: "o"}


def ratio_figure(sanctions: pd.DataFrame, margin: float, them: str) -> Figure:
    names = [wrapped(mind) for mind in sanctions["mind"]]
    figure = new_figure(0.9 + (0.3 + 0.15 * max(name.count("\n") for name in names)) * len(names))
    axes = figure.subplots()
    axes.axvspan(1 - margin, 1 + margin, color="#ececec", zorder=0)
    axes.axvline(1, color=INK, linewidth=0.8)
    values = sanctions[["ratio", "ratio_low", "ratio_high"]].to_numpy(float).ravel()
    values = np.append(values[np.isfinite(values) & (values > 0)], [1 / 1.2, 1.2])
    low, high = values.min(), values.max()
    room = (high / low) ** (0.4 if sanctions["runaway"].any() else 0.17)  # for the labels
    for height, row in enumerate(sanctions.to_dict("records")):
        colour, face = (GREY, "white") if row["runaway"] else (BLUE, BLUE)
        ends = np.clip([row["ratio_low"], row["ratio_high"]], low / room, high * room)
        axes.plot(ends, [height] * 2, color=colour, linewidth=1.8)
        axes.plot(row["ratio"] or np.nan, height, "o", color=colour, mfc=face, markersize=5.5)
        # A label stands on the side away from 1, or beside 1 if the ratio has no place to stand.
        sized = 0 < row["ratio_low"] <= row["ratio_high"] < np.inf
        left = sized and row["ratio"] < 1
        axes.annotate(
            "runs away" if row["runaway"] else number(row["ratio"]),
            (ends[0 if left else 1] if sized else 1 + margin, height),
            (-5 if left else 5, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            fontsize=9,
        )
    axes.set(xscale="log", xlim=(low / room, high * room), ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    plain_log_ticks(axes.xaxis, "×")
    axes.set_xlabel(wrapped(f"Sanctions relative to {them} (log scale)", 42))
    return figure


def reactions_figure(reactions: pd.DataFrame) -> Figure:
    """A block of bars for each tie. They share one panel, which is quicker to draw than three."""
    minds = list(reactions["mind"].unique())
    names = [wrapped(mind, 16) for mind in minds]
    figure = new_figure(1.3 + (0.24 + 0.15 * max(name.count("\n") for name in names)) * len(names))
    axes, starts = figure.subplots(), 1.1 * np.arange(len(TIES))
    chances = reactions.pivot(index=["tie", "mind"], columns="action", values="chance")
    chances = chances.loc[list(product(TIES, minds))]
    left, top = starts.repeat(len(minds)), np.tile(np.arange(len(minds)), len(TIES)) - 0.375
    for action, colour in ACTION_COLOURS.items():
        right = left + chances[action].to_numpy()
        corners = [(left, top), (right, top), (right, top + 0.75), (left, top + 0.75)]
        shapes, left = list(np.transpose(corners, (2, 0, 1))), right
        axes.add_collection(PolyCollection(shapes, facecolor=colour, label=spoken(action)))
    axes.set(xlim=(0, starts[-1] + 1), ylim=(len(minds) - 0.5, -0.5), frame_on=False)
    axes.set_xticks(starts + 0.5, TIE_TITLES)
    axes.set_yticks(range(len(minds)), names)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set_xlabel("Share who take each action (a bar is 100%)")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def incident_figure(example: pd.DataFrame, ties: pd.DataFrame) -> Figure:
    figure, positions = new_figure(3.6), _lay_out(example, ties)
    minds = example.groupby("mind", sort=False, observed=True)
    for axes, (mind, events) in zip(figure.subplots(1, 2), minds, strict=True):
        _draw_cascade(axes, events, ties, positions)
        sanctions = events["action"].isin(SANCTIONS).sum()
        title = f"{wrapped(str(mind))}\nreach {len(events)}, sanctions {sanctions}"
        axes.set_title(title, weight="normal")  # each font must be embedded in the PDF
    legend = _cascade_legend(set(example["action"].dropna()))
    figure.legend(handles=legend, loc="outside lower center", ncols=3)
    return figure


def _lay_out(events: pd.DataFrame, ties: pd.DataFrame) -> Positions:
    """Places for everyone in the events, near those they are tied to and nearer who told them."""
    tellers = events["told_by"].where(events["told_by"] >= 0, events["violator"])
    pairs = np.vstack([ties[["source", "target"]], np.column_stack([tellers, events["person"]])])
    people, places = np.unique(pairs.astype(int).ravel(), return_inverse=True)
    (ones, others), count = places.reshape(-1, 2).T, len(people)
    apart = np.full((count, count), 100, np.uint8)
    for rows, length in ((slice(len(ties)), 2), (slice(len(ties), None), 1)):
        apart[ones[rows], others[rows]] = apart[others[rows], ones[rows]] = length
    np.fill_diagonal(apart, 0)
    for via in range(count):
        np.minimum(apart, apart[:, via, None] + apart[via], out=apart)
    return dict(zip(people.tolist(), _embedded(apart.astype(np.float32)), strict=True))


def _embedded(apart: np.ndarray) -> np.ndarray:
    """Points that lie about so far apart, by stress majorisation."""
    weights = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0)
    pushes, totals = weights * apart, weights.sum(axis=1, keepdims=True)
    # Distances to three far ends of the network make a start that is untangled already.
    one = apart[0].argmax()
    other = apart[one].argmax()
    third = np.minimum(apart[one], apart[other]).argmax()
    at = np.column_stack([apart[one] - apart[other], apart[third]])
    at += np.random.default_rng(0).random(at.shape, np.float32)
    for _ in range(120):
        across, up = (side[:, None] - side for side in at.T.copy())
        push = pushes / np.sqrt(across * across + up * up + 1e-6)
        pulled = weights @ at + push.sum(axis=1, keepdims=True) * at - push @ at
        at = (at + 9 * pulled / totals) / 10
    return at


def _draw_cascade(axes: Axes, events: pd.DataFrame, ties: pd.DataFrame, at: Positions) -> None:
    """Colour shows the action, and shape the tie to the violator."""

    def lines(ones: pd.Series, others: pd.Series, **style: Any) -> None:
        # One line with gaps is far quicker to draw than many.
        ends = [(at[a], at[b], (np.nan, np.nan)) for a, b in zip(ones, others, strict=True)]
        axes.plot(*np.reshape(ends, (-1, 2)).T, zorder=0.5, **style)

    for tie, own in ties.groupby("tie"):
        lines(
            own["source"],
            own["target"],
            color="#e3e3e3",
            linewidth=1 if tie == Tie.STRONG else 0.35,
        )
    axes.scatter(*np.array(list(at.values())).T, s=5, color="#c8c8c8", linewidth=0)
    told, saw = events[events["hop"] > 0], events[events["hop"] == 0]
    lines(told["told_by"], told["person"], color=ORANGE, linewidth=0.9)
    lines(saw["violator"], saw["person"], color=INK, linewidth=0.9, linestyle=":")
    size = float(np.clip(2500 / len(at), 9, 60))
    for tie, marker in TIE_MARKERS.items():
        if len(group := events[events["tie"] == tie]):
            axes.scatter(
                *np.array([at[person] for person in group["person"]]).T,
                s=size * (1 if tie == Tie.STRANGER else 1.6),
                marker=marker,
                c=[ACTION_COLOURS.get(action, "white") for action in group["action"]],
                edgecolor=np.where(group["heeded"], INK, GREY),
                linewidth=0.5,
                zorder=3,
            )
    for violator in events["violator"].unique():
        axes.scatter(*at[violator], s=160, marker="*", color=GREEN, edgecolor=INK, zorder=4)
    axes.margins(0.1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[], frame_on=False)


def _cascade_legend(taken: set[str]) -> list[Line2D]:
    def dot(label: str, colour: str = "white", marker: str = "o", edge: str = INK) -> Line2D:
        size = 13 if marker == "*" else 7
        return Line2D([], [], ls="", marker=marker, ms=size, mfc=colour, mec=edge, label=label)

    return [
        *(
            dot(spoken(action), colour)
            for action, colour in ACTION_COLOURS.items()
            if action in taken
        ),
        dot("paid no heed", edge=GREY),
        dot("violator", GREEN, "*"),
        dot("a friend", marker=TIE_MARKERS[Tie.STRONG]),
        dot("an acquaintance", marker=TIE_MARKERS[Tie.WEAK]),
        Line2D([], [], color=INK, linestyle=":", label="saw it"),
        Line2D([], [], color=ORANGE, label="was told"),
        Line2D([], [], color="#cccccc", label="other ties"),
    ]
