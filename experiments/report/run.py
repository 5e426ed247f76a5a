"""The report of `run`."""

import numpy as np
import pandas as pd

from ...sim.measures import RATE
from ...sim.society.policies import NO_POLICY
from ...sim.society.weights import COSTS
from ..results.result import Result
from . import society
from .page import Page
from .society import PUNISHMENT, conditions, outcome_value
from .summary import STUDY, Step, Summary, named_minds
from .wording import (
    baseline_name,
    by_mind,
    interval,
    is_absent,
    least_to_most,
    number,
    percent,
    spoken,
    whole_percent,
)

TIMELINES = {
    "penalties": "Formal penalties",
    "ties_cut": "Ties that are cut",
    "ostracised": "People ostracised",
    "harshness": "Learned harshness",
}
POOLED_GENDERS = " The ratings pool both genders, so the simulated people treat them alike."
MOST_ATTRIBUTES, MOST_COLUMNS = 8, 4


def _answer(result: Result) -> list[str]:
    facts, them = result.manifest["facts"], baseline_name(result)
    escaped, sanctions = (
        by_mind(result.summary, outcome="escaped"),
        by_mind(result.summary, outcome="sanction_rate"),
    )
    real, *others = facts["minds"]
    if pd.isna(sanctions[real].mean):
        return [f"Answers were missing among {them}, so nothing can be compared."]
    if pd.isna(escaped[real].mean):
        return [f"No violation happened among {them}. Raise steps or society.violation_rate."]
    usual = whole_percent(escaped[real].mean)
    others = [name for name in others if name not in facts["absent"]]
    known = [name for name in others if pd.notna(escaped[name].mean)]
    known.sort(key=lambda name: -abs(escaped[name].mean - escaped[real].mean))
    lines = [f"Among {them}, {usual} of violations go unpunished."]
    if known:
        name, *rest = known
        row, share = sanctions[name], whole_percent(escaped[name].mean)
        count = f"{interval(row)} times as many sanctions as {them} do"
        if not 0 < row.ratio < np.inf:
            count = f"{number(row.mean)} sanctions {RATE}, against {number(sanctions[real].mean)}"
        lines = [
            f"Under {name}, {share} of violations go unpunished, against {usual} among {them}.",
            f"It gives {count}.",
        ]
        if shares := least_to_most((escaped[other].mean for other in rest), whole_percent):
            whom = rest[0] if len(rest) == 1 else f"the other {len(rest)} models"
            lines.append(f"Under {whom}, {shares} go unpunished.")
    lines.append(PUNISHMENT)
    if facts["absent"] and not is_absent(result):
        lines.append("At this share nobody has a model's mind, so no difference could show.")
    if facts["policies"] != [NO_POLICY]:
        lines.append(f"The policy {facts['policies'][0]} was in force in every run.")
    return lines


def summary(result: Result) -> Summary:
    facts, sanctions = (
        result.manifest["facts"],
        by_mind(result.summary, outcome="sanction_rate").values(),
    )
    table = {
        "": [baseline_name(result), *facts["minds"][1:]],
        "unpunished": [
            whole_percent(row.mean) for row in by_mind(result.summary, outcome="escaped").values()
        ],
        "sanctions": [number(row.mean) for row in sanctions],
        f"relative to {baseline_name(result)}": [interval(row) for row in sanctions],
    }
    if result.manifest["study"]["share"] < 1 and "learning" in facts["mechanisms"]:
        shifts = by_mind(result.summary, outcome="harshness").values()
        table["harshness learned (log odds)"] = [interval(row, "difference") for row in shifts]
    minds = named_minds(result)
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
        f"{society.in_force(result)} {PUNISHMENT} {society.interval_method(result)}",
    )


def build(result: Result) -> Page:
    from . import figures
    from .style import mind_styles

    page, facts = Page(result, summary(result)), result.manifest["facts"]
    styles, overview = mind_styles(facts["minds"]), result.overview
    page.figure(
        "outcomes",
        figures.outcomes_figure(result.summary, styles, baseline_name(result)),
        "More sanctions need not mean more punishment, since gossip never reaches the violator."
        + " Lines are 95% intervals." * (facts["replicates"] > 1),
    )

    page.section("Over time")
    panels = {"violations": "Violations", "sanctions": "Sanctions"}
    panels |= {column: title for column, title in TIMELINES.items() if overview[column].any()}
    removal = result.manifest["study"]["society"]["removal_step"]
    page.figure(
        "timeline",
        figures.timeline_figure(overview, panels, styles, facts["people"], removal),
        "Every mind meets the same opportunities to violate."
        + " At the dotted line the models are removed." * bool(removal),
    )

    page.section("Every outcome")
    outcomes = [n for n in society.moved_outcomes(result.summary, "mean") if n not in COSTS]
    rows = {name: by_mind(result.summary, outcome=name) for name in outcomes}
    names = [society.outcome_name(result, name) for name in outcomes]
    cells = {m: [outcome_value(n, rows[n][m].mean) for n in outcomes] for m in facts["minds"]}
    page.table(pd.DataFrame({"outcome": names} | cells), f"Counts are {RATE}, as in summary.csv.")

    page.section("Who bears the sanctions")
    _burdens(page, result)
    society.closing_sections(page, result)
    return page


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
        table = table.T if len(groups) <= MOST_COLUMNS else table
        page.table(
            table.reset_index(names=f"By {spoken(str(attribute))}", allow_duplicates=True),
            "Sanctions received per person, as a multiple of that society's mean."
            + POOLED_GENDERS * (attribute == "violator_gender"),
        )
