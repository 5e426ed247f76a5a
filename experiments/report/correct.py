"""The report of `correct`, and what other reports say of a correction's skill."""

from collections.abc import Mapping
from math import isinf, isnan
from typing import Any

import numpy as np
import pandas as pd

from ...agents.human import FLAT
from ...agents.names import CORRECTED
from ...scenarios.errors import listing
from ...scenarios.vocabulary import TIES
from ..results.result import Result
from .page import Page
from .summary import Saved, Step, Summary
from .wording import MISSING

Row = Mapping[Any, Any]
PEOPLE = dict(zip(TIES, ("friends and relatives", "acquaintances", "strangers"), strict=True))
MOST_ON_PAGE = 100
WORTH_A_LOOK = 0.05
"""A skill as high as the lower bound of the weakest recorded model."""
SKILL_METHOD = (
    "People's sanction rates were predicted from the model's answers by a ridge logistic "
    "regression for each tie, cross-fitted in ten folds of scenarios. Skill is one less its "
    "held-out Brier score over that of people's overall rate at each tie, with a 95% interval from "
    "resampling scenarios."
)


def skill_cell(row: Row) -> str:
    """Such as "11.9% (9.6 to 14.6)", for a row of corrections.csv."""
    value, low, high = (100 * row[f"skill{end}"] for end in ("", "_low", "_high"))
    cell = f"{value:z.1f}% ({low:z.1f} to {high:z.1f})".replace("-", "−")
    return MISSING if isnan(value) else cell


def worth_cell(row: Row) -> str:
    """Such as "16 (10 to 34)". It is missing where the model is not shown to help."""
    value, low, high = (row[f"raters_worth{end}"] for end in ("", "_low", "_high"))
    if not row["skill_low"] > 0 or isnan(value + low + high) or isinf(low):
        return MISSING
    value, least, most = (f"{raters:,.{int(raters < 2)}f}" for raters in (value, low, high))
    return f"at least {least}" if isinf(high) else f"{value} ({least} to {most})"


def skill_sentence(model: str, row: Row) -> str:
    """What a row of corrections.csv says. Where the model adds nothing, advise the mind FLAT."""
    tested = f"on {int(row['rated_scenarios']):,} rated ones held out of the fit"
    if not row["helps"]:
        return (
            f"The answers of {model} add nothing measurable to people's flat rates, which are the "
            f"same for every scenario. The skill is {skill_cell(row)} {tested}."
            + " A longer survey could still show a gain."
            * bool(row["skill_high"] > WORTH_A_LOOK)
        )
    worth = f" The model is worth {worth_cell(row)} raters a scenario."
    return (
        f"Corrected, {model} predicts people with {skill_cell(row)} less error than one flat "
        f"rate for all scenarios, {tested}." + worth * (worth_cell(row) != MISSING)
    )


def skill_section(page: Page, skills: pd.DataFrame, chances: str = "") -> None:
    """`chances` says where the corrected model is, if the result holds it."""
    rows = [
        (row["mind"], skill_cell(row), worth_cell(row) if row["helps"] else f"use {FLAT}")
        for row in skills.to_dict("records")
    ]
    page.section("What a corrected model is worth")
    if rows:
        page.table(
            pd.DataFrame(rows, columns=["model", "skill", "as good as so many raters a scenario"]),
            "A corrected model predicts people's chance of a sanction from the model's answers"
            f"{chances}. Its skill is the share by which it lowers the error (Brier score) of one "
            "flat rate for all acts, on scenarios that its fit did not see.",
        )


def _predictions(result: Result) -> pd.DataFrame:
    framing = result.corrections["framing"].iloc[0]
    return result.corrected[result.corrected["framing"] == framing]


def summary(result: Result) -> Summary:
    facts, study = result.manifest["facts"], result.manifest["study"]
    (row,) = result.corrections.to_dict("records")
    model, count = facts["mind"].removeprefix(CORRECTED), facts["scenarios"]
    by_tie = _predictions(result).groupby("tie")
    rates = by_tie["sanction_rate"].agg(["mean", "min", "max"]).loc[list(TIES)]
    shares = listing([f"{rates['mean'][tie]:.0%} of {who}" for tie, who in PEOPLE.items()])
    prediction = (
        f"In your {f'{count:,} scenarios' if count > 1 else 'scenario'}, the prediction is that "
        f"{shares} {row['framing']} sanction."
    )
    if facts["borrowed"]:
        answer = [
            f"How well {model} predicts people was not measured, because the fit is borrowed from "
            f"{row['mind']}. It holds only as far as the two answer alike.",
            prediction,
            f"The answers that it was fitted on have a skill of {skill_cell(row)}.",
        ]
    else:
        answer = [skill_sentence(model, row), prediction]

    keys = [key for key in ("scenarios", "ratings", "mapping", "framing") if study.get(key)]
    rest = ["--minds", Saved("answers.csv")]
    rest += [word for key in keys for word in ("--set", f"{key}={study[key]}")]
    if row["helps"]:
        purpose, baseline = "To compare the model with this prediction", Saved("corrected.csv")
    else:
        purpose, baseline = "Use the flat rates instead. To compare the model with them", FLAT
    table = rates.assign(flat=by_tie["flat_rate"].mean()).map("{:.0%}".format)
    table.columns = ["mean", "lowest", "highest", "people's flat rate"]
    return Summary(
        "How people would react to your scenarios",
        answer,
        table.rename(index=PEOPLE).reset_index(names="who"),
        f"The predicted share of people who {row['framing']} sanction, over your scenarios.",
        [Step(purpose, "compare", "--minds", baseline, *rest)],
        SKILL_METHOD,
    )


def build(result: Result) -> Page:
    page, rows = Page(result, summary(result)), _predictions(result)
    _figure(page, rows)
    page.section("The prediction for each scenario")
    table = pd.DataFrame({"scenario": rows.loc[rows["tie"] == TIES[0], "scenario"].tolist()})
    for tie, who in PEOPLE.items():
        table[who] = [f"{rate:.0%}" for rate in rows.loc[rows["tie"] == tie, "sanction_rate"]]
    first = f" These are the first {MOST_ON_PAGE} scenarios." * (len(table) > MOST_ON_PAGE)
    caption = "The predicted share who sanction. chances.csv has each action, for any simulator."
    page.table(table.head(MOST_ON_PAGE), caption + first)
    return page


def _figure(page: Page, rows: pd.DataFrame) -> None:
    from .style import BLUE, INK, named_rows

    figure = named_rows(PEOPLE.values(), 0.7, 0.35, letters=14)
    (axes,) = figure.axes
    for place, tie in enumerate(TIES):
        own = rows[rows["tie"] == tie]
        spread = np.linspace(-0.3, 0.3, len(own) + 2)[1:-1]
        axes.plot(100 * own["sanction_rate"], place + spread, "o", color=BLUE, ms=4, alpha=0.6)
        axes.vlines(100 * own["flat_rate"].mean(), place - 0.4, place + 0.4, INK)
    axes.set(xlim=(0, 100), xlabel="Predicted share who sanction (%)")
    page.figure(
        "predictions",
        figure,
        "Each dot is one of your scenarios. A line is people's flat rate: their overall rate in "
        "the rated scenarios, which needs no model.",
    )
