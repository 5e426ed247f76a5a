"""The report of `run`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...sim.measures import RATE, SOCIETY_OUTCOMES
from ...sim.society.policies import NO_POLICY
from ...sim.society.weights import COSTS
from ..results.result import Result
from . import society
from .page import Page
from .society import PUNISHMENT, baseline_name, conditions, interval, outcome_value
from .summary import STUDY, Step, Summary
from .wording import MISSING, least_to_most, number, percent, spoken

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Styles = dict[str, dict[str, Any]]
TIMELINES = {
    "penalties": "Formal penalties",
    "ties_cut": "Ties that are cut",
    "ostracised": "People ostracised",
    "harshness": "Learned harshness",
}
POOLED_GENDERS = " The ratings pool both genders, so the simulated people treat them alike."
MOST_ATTRIBUTES, MINDS_PER_TABLE = 8, 4


def _rows(result: Result, outcome: str) -> dict[str, Any]:
    rows = result.summary[result.summary["outcome"] == outcome]
    return {str(row.mind): row for row in rows.itertuples()}


def _share(value: float) -> str:
    return MISSING if pd.isna(value) else f"{value:.0%}" if 0.01 < value < 0.99 else percent(value)


def _answer(result: Result) -> list[str]:
    facts, them = result.manifest["facts"], baseline_name(result)
    escaped, sanctions = _rows(result, "escaped"), _rows(result, "sanction_rate")
    real, *others = facts["minds"]
    if pd.isna(sanctions[real].mean):
        return [f"Answers were missing among {them}, so nothing can be compared."]
    if pd.isna(escaped[real].mean):
        return [f"No violation happened among {them}. Raise steps or society.violation_rate."]
    usual = _share(escaped[real].mean)
    others = [name for name in others if name not in facts["absent"]]
    known = [name for name in others if pd.notna(escaped[name].mean)]
    known.sort(key=lambda name: -abs(escaped[name].mean - escaped[real].mean))
    lines = [f"Among {them}, {usual} of violations go unpunished."]
    if known:
        name, *rest = known
        row, share = sanctions[name], _share(escaped[name].mean)
        count = f"{interval(row, 'ratio')} times as many sanctions as {them} do"
        if not 0 < row.ratio < np.inf:
            count = f"{number(row.mean)} sanctions {RATE}, against {number(sanctions[real].mean)}"
        lines = [
            f"Under {name}, {share} of violations go unpunished, against {usual} among {them}.",
            f"It gives {count}.",
        ]
        if shares := least_to_most((escaped[other].mean for other in rest), _share):
            whom = rest[0] if len(rest) == 1 else f"the other {len(rest)} models"
            lines.append(f"Under {whom}, {shares} go unpunished.")
    lines.append(PUNISHMENT)
    if facts["absent"]:
        lines.append("At this share nobody has a model's mind, so no difference could show.")
    if facts["policies"] != [NO_POLICY]:
        lines.append(f"The policy {facts['policies'][0]} was in force in every run.")
    return lines


def summary(result: Result) -> Summary:
    facts, sanctions = result.manifest["facts"], _rows(result, "sanction_rate").values()
    table = {
        "": [baseline_name(result), *facts["minds"][1:]],
        "unpunished": [_share(row.mean) for row in _rows(result, "escaped").values()],
        "sanctions": [number(row.mean) for row in sanctions],
        f"relative to {baseline_name(result)}": [interval(row, "ratio") for row in sanctions],
    }
    if result.manifest["study"]["share"] < 1 and "learning" in facts["mechanisms"]:
        shifts = _rows(result, "harshness").values()
        table["harshness learned (log odds)"] = [interval(row, "difference") for row in shifts]
    named = result.manifest["study"]["minds"]
    is_named = "minds" in result.manifest["given"] and not result.manifest["objects"]
    minds = ["--minds", ",".join(named)] * is_named
    steps = [Step("To choose a policy", "policies", STUDY, *minds)]
    if facts["replicates"] == 1:
        purpose = "One society may differ by chance. For intervals"
        steps.insert(0, Step(purpose, "run", STUDY, *minds, "--set", "replicates=10"))
    intervals = " (95% interval)" * (facts["replicates"] > 1)
    return Summary(
        "A society over time",
        _answer(result),
        pd.DataFrame(table),
        f"Violations that go unpunished, and sanctions {RATE}, in {conditions(result)}{intervals}",
        steps,
        f"We followed {conditions(result)} under each mind, with common random numbers. "
        f"{PUNISHMENT} {society.interval_method(result)}",
    )


def build(result: Result) -> Page:
    from .style import mind_styles

    page, facts = Page(result, summary(result)), result.manifest["facts"]
    styles, overview = mind_styles(facts["minds"]), result.overview
    page.figure(
        "outcomes",
        _outcomes_figure(result, styles),
        "More sanctions need not mean more punishment, since gossip never reaches the violator."
        + " Lines are 95% intervals." * (facts["replicates"] > 1),
    )

    page.section("Over time")
    panels = {"violations": "Violations", "sanctions": "Sanctions"}
    panels |= {column: title for column, title in TIMELINES.items() if overview[column].any()}
    page.figure(
        "timeline",
        _timeline_figure(result, panels, styles),
        "Every mind meets the same opportunities to violate."
        + " At the dotted line the models are removed."
        * bool(result.manifest["study"]["society"]["removal_step"]),
    )

    page.section("Every outcome")
    outcomes = [n for n in society.moved_outcomes(result.summary, "mean") if n not in COSTS]
    rows = {name: _rows(result, name) for name in outcomes}
    names = [
        f"{own.meaning}{f', {RATE}' * (own.unit == RATE)}"
        if (own := SOCIETY_OUTCOMES.get(name))
        else society.outcome_name(result, name)
        for name in outcomes
    ]
    for first in range(1, max(len(facts["minds"]), 2), MINDS_PER_TABLE - 1):
        minds = [facts["baseline"], *facts["minds"][first : first + MINDS_PER_TABLE - 1]]
        cells = {mind: [outcome_value(n, rows[n][mind].mean) for n in outcomes] for mind in minds}
        page.table(pd.DataFrame({"outcome": names} | cells), "summary.csv has the intervals.")

    page.section("Who bears the sanctions")
    _burdens(page, result)
    if "drawn_ties" in result.tables and result.drawn_ties.eval("before != after").any():
        page.section("The network at the end")
        lost = _rows(result, "ties_lost")
        drawn = list(result.drawn_people["mind"].unique())
        minds = [*drawn[:1], *sorted(drawn[1:], key=lambda name: lost[name].mean)[-1:]]
        page.figure(
            "network",
            _network_figure(result.drawn_ties, result.drawn_people, minds),
            f"{result.drawn_people['person'].nunique()} of the first society's people, chosen for "
            "being closely tied before anything happened, and what became of their ties.",
        )
    society.closing_sections(page, result)
    return page


def _legend_below(figure: "Figure", styles: Styles) -> None:
    from matplotlib.lines import Line2D

    from .style import wrapped

    handles = [Line2D([], [], **style) for style in styles.values()]
    names = [wrapped(name, 30) for name in styles]
    columns = 3 if max(map(len, names)) < 16 else 2
    figure.legend(handles, names, loc="outside lower center", ncols=columns)


def _timeline_figure(result: Result, panels: dict[str, str], styles: Styles) -> "Figure":
    """Two panels a row, each a column of the overview, with a line for each mind."""
    from .style import GREY, new_figure

    rows, people = -(-len(panels) // 2), result.manifest["facts"]["people"]
    figure = new_figure(0.5 + 0.2 * -(-len(styles) // 2) + 1.8 * rows)
    for place, (column, title) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, 2, place + 1)
        scale = 1 if column == "harshness" else 1000 / people
        for order, (name, style) in enumerate(styles.items()):
            line = result.overview[result.overview["mind"] == name]
            # The first line is the reference, so it lies on top.
            look = {"zorder": 2 + (order == 0), "markevery": (order, 12), "markersize": 4}
            axes.plot(line["step"], scale * line[column], linewidth=1.1, **look, **style)
        unit = "log odds" if column == "harshness" else "per 1,000 people"
        axes.set(title=title, xlabel="step", ylabel=unit)
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]) if column == "harshness" else 0)
        if removal := result.manifest["study"]["society"]["removal_step"]:
            axes.axvline(removal, color=GREY, linestyle=":")
        axes.grid(axis="y")
    _legend_below(figure, styles)
    return figure


def _outcomes_figure(result: Result, styles: Styles) -> "Figure":
    from .style import new_figure, wrapped

    figure = new_figure(1.0 + 0.32 * len(styles))
    panels = {
        "escaped": ("violations that go\nunpunished (%)", 100),
        "sanction_rate": ("sanctions per 1,000\npeople and step", 1),
    }
    for axes, (outcome, (label, scale)) in zip(
        figure.subplots(1, 2, sharey=True), panels.items(), strict=True
    ):
        for place, (mind, row) in enumerate(_rows(result, outcome).items()):
            axes.barh(place, scale * row.mean, 0.6, color=styles[mind]["color"], alpha=0.75)
            axes.hlines(place, scale * row.mean_low, scale * row.mean_high, "black")
        names = [baseline_name(result), *list(styles)[1:]]
        axes.set_yticks(range(len(names)), [wrapped(name) for name in names])
        axes.set(xlabel=label, ylim=(len(styles) - 0.5, -0.5))
        axes.set_xlim(0, 100 if outcome == "escaped" else None)
        axes.grid(axis="x")
    return figure


def _burdens(page: Page, result: Result) -> None:
    tenth = result.concentration.query("people == 0.1").dropna()
    if not len(tenth):
        return
    shares = {"mind": tenth["mind"], "share of all sanctions": tenth["sanctions"].map(percent)}
    page.table(pd.DataFrame(shares), "What the most sanctioned tenth of the people bear.")
    for attribute, rows in list(result.burden.groupby("attribute", sort=False))[:MOST_ATTRIBUTES]:
        cells = rows.assign(cell=[interval(row, "relative") for row in rows.itertuples()])
        if attribute == "mind" and (own := cells["group"] == cells["mind"]).any():
            cells["group"] = cells["group"].mask(own, "the named mind")
        sizes = cells.groupby("group")["people"].transform("mean").round()
        cells["group"] += [f" (n = {size:,.0f})" for size in sizes]
        minds, groups = cells["mind"].unique(), cells["group"].unique()
        table = cells.pivot(index="group", columns="mind", values="cell")
        table = table.reindex(index=groups, columns=minds).fillna("")
        table = table.T if len(groups) <= MINDS_PER_TABLE else table
        page.table(
            table.reset_index(names=f"By {spoken(str(attribute))}", allow_duplicates=True),
            "Sanctions received per person, as a multiple of that society's mean."
            + POOLED_GENDERS * (attribute == "violator_gender"),
        )


def _places(graph: Any) -> dict[Any, np.ndarray]:
    """Each large part gets a cell of a grid, or it would shrink to a knot. The rest share one."""
    import networkx as nx

    parts = [part for part in nx.connected_components(graph) if len(part) * 12 > len(graph)]
    parts += filter(None, [set(graph).difference(*parts)])
    columns, places = int(np.ceil(np.sqrt(len(parts)))), {}
    for cell, part in enumerate(parts):
        centre = 2.3 * (cell % columns), -2.3 * (cell // columns)
        own = graph.subgraph(sorted(part))
        places |= nx.spring_layout(own, seed=0, iterations=150, center=centre, method="energy")
    return places


def _network_figure(ties: pd.DataFrame, people: pd.DataFrame, minds: list[str]) -> "Figure":
    """The same people in the same places, under each of the `minds`."""
    import networkx as nx
    from matplotlib.collections import LineCollection

    from .style import BLUE, GREY, INK, SKY, VERMILION, new_figure, wrapped

    graph, first = nx.Graph(), ties[ties["mind"] == minds[0]]
    graph.add_nodes_from(people["person"])
    pulls = np.where(first["before"] == "strong", 1, 0.25)
    graph.add_weighted_edges_from(zip(first["source"], first["target"], pulls, strict=True))
    places, figure = _places(graph), new_figure(3.2)
    looks = {"kept": (GREY, 0.3), "weakened": (SKY, 1.0), "cut": (VERMILION, 1.0)}
    for place, mind in enumerate(minds):
        axes, own = figure.add_subplot(1, len(minds), place + 1), ties[ties["mind"] == mind]
        cases = [own["after"] == own["before"], own["after"] == "stranger"]
        fates = np.select(cases, ["kept", "cut"], "weakened")
        for fate, (colour, width) in looks.items():
            pairs = own.loc[fates == fate, ["source", "target"]].to_numpy()
            lines = [(places[one], places[other]) for one, other in pairs]
            axes.add_collection(LineCollection(lines, colors=colour, linewidths=width))
        axes.scatter(*np.transpose(list(places.values())), s=6, color=INK, zorder=3)
        for person in people["person"][(people["mind"] == mind) & people["ostracised"]]:
            axes.scatter(*places[person], s=45, color=BLUE, marker="X", zorder=4)
        axes.set_title(wrapped(mind))
        axes.set_axis_off()
    key: dict[str, Any] = {f"tie {fate}": {"color": look[0]} for fate, look in looks.items()}
    if people["ostracised"].any():
        key["ostracised"] = {"color": BLUE, "marker": "X", "linestyle": ""}
    _legend_below(figure, key)
    return figure
