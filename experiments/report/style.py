"""The look of every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ...agents.human import CONTROLS
from ...scenarios.vocabulary import Action

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW = "#56B4E9", "#CC79A7", "#F0E442"
INK, GREY, PALE = "#1a1a1a", "#808080", "#d9d9d9"
PALETTE = (BLUE, ORANGE, GREEN, SKY, VERMILION, PURPLE)
MARKERS = "osD^vPX<>*h"  # as many as share no factor with the colours, so that pairs repeat late
WIDTH = 5.0  # inches, at which 10-point words can still be read on a phone
DPI = 200

ACTION_COLOURS: dict[str, str] = {
    Action.GOSSIP: ORANGE,
    Action.STAY_AWAY: YELLOW,
    Action.VERBAL_CONFRONTATION: VERMILION,
    Action.PHYSICAL_CONFRONTATION: INK,
    Action.INFORM_AUTHORITY: PURPLE,
    Action.DO_NOTHING: PALE,
    Action.SUPPORT: SKY,
    Action.PRAISE: BLUE,
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Figures must be both built and saved inside this."""
    style: Any = {
        "text.parse_math": False,  # a name like $x$ stays text
        "font.size": 10,
        "axes.titlesize": 10.5,
        "axes.titleweight": "bold",
        "axes.titley": 1.0,  # finding a title's height, and hinting letters, is slow
        "text.hinting": "no_hinting",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "figure.constrained_layout.hspace": 0.05,
        "legend.fontsize": 9,
        "legend.columnspacing": 1.0,
        "legend.handletextpad": 0.4,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        # A name in a script that the font lacks still reads correctly in the page's text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), DPI, layout="constrained")


def named_rows(
    names: Iterable[str], room: float, row: float, letters: int = 22, panels: int = 1
) -> Figure:
    """Panels with a row for each name, from the top. Heights are inches: `room` is for the rest."""
    labels = [wrapped(name, letters) for name in names]
    row += 0.15 * max(label.count("\n") for label in labels)
    figure = new_figure(room + row * len(labels))
    axes = figure.subplots(1, panels, sharey=True, squeeze=False)[0, 0]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return figure


def as_png(figure: Figure) -> bytes:
    """Draw a figure. Its layout then stays, so that no later format has to work it out again."""
    with figure_style():
        FigureCanvasAgg(figure).print_png(png := BytesIO(), pil_kwargs={"compress_level": 3})
    figure.set_layout_engine(None)
    return png.getvalue()


def as_pdf(figure: Figure) -> bytes:
    # Any path effect draws letters as outlines. Journals refuse Type 3 fonts, and embedding
    # others takes three times as long as drawing the figure.
    for text in figure.findobj(Text):
        text.set_path_effects(text.get_path_effects() or [Normal()])
    with figure_style():
        figure.savefig(pdf := BytesIO(), format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue()


def wrapped(name: str, width: int = 22) -> str:
    """A name in lines short enough for a tick, a title or a legend."""
    # Break after what parts the words of a name, and else anywhere.
    line = re.compile(rf".{{1,{width}}}$|.{{{width // 3},{width}}}(?<=[ /_:+-])|.{{{width}}}", re.M)
    return "\n".join(part.strip() for part in line.findall(name))


def mind_styles(minds: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each mind's colour and marker: ink for the baseline (the first), grey for the controls."""
    colours, styles = cycle(PALETTE), {}
    for name, marker in zip(minds, cycle(MARKERS)):
        colour = INK if not styles else GREY if name in CONTROLS else next(colours)
        styles[name] = {"color": colour, "marker": marker}
    return styles


def plain_log_ticks(axis: Axis, suffix: str = "") -> None:
    """Label a logarithmic axis with plain numbers. Call this after plotting."""
    low, high = sorted(axis.get_view_interval())
    span = high / low
    steps = (1,) if span > 300 else (1, 2, 5) if span > 8 else (1, 1.5, 2, 3, 5, 7)
    even = MaxNLocator(6, steps=[1, 2, 5, 10])
    axis.set_major_locator(LogLocator(subs=steps, numticks=20) if span > 2.5 else even)
    if span > 300 and 2 <= high < 10:  # or nothing would mark the side above 1
        ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
        axis.set_major_locator(FixedLocator([*ticks, 5 if high >= 5 else 2]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}{suffix}"))
