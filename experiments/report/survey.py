"""The page of `survey`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...agents.recorded import chosen_actions, quotient
from ...scenarios.vocabulary import ACTIONS, FRAMINGS, TIES, Framing
from ..results.result import Result
from .code import codes_section
from .page import Page
from .style import ACTION_COLOURS, BLUE, GREY, INK, new_figure
from .survey_text import PEOPLE, finding, group_name, model_name, next_steps, rates_overview
from .wording import percent, spoken

MOST_ROWS_DRAWN = 24
MOST_FAILURES_SHOWN = 20


def build(result: Result) -> Page:
    page = Page(result, f"Survey of {model_name(result)}", finding(result))
    page.heading("How punitive it is")
    page.figure(
        "sanction_rates",
        _rates(result.rates),
        "The share of answers in which people would sanction, with 95% intervals that resample "
        "scenarios. With under 20 scenarios they are too narrow.",
    )
    page.table(rates_overview(result.rates), "The same, and what people should do (rates.csv).")
    page.figure("actions", _actions(result.answers), "The actions that the model chose.")

    page.heading("How much the wording matters")
    if "wording" in result.tables:
        _wording(page, result.wording)
    else:
        page.text(
            "Not measured." + " Ask in several with --wordings 4." * ("codes" not in result.tables)
        )
    if "codes" in result.tables:
        codes_section(page, result.codes)
    if len(result.failures):
        _failures(page, result.failures)

    page.heading("What to do with the answers")
    page.text("In the folder that holds this page:")
    page.bullets(next_steps(result))
    return page


def _rates(rates: pd.DataFrame) -> Figure:
    would = rates[rates["framing"] == Framing.WOULD].head(MOST_ROWS_DRAWN * len(TIES))
    figure = new_figure(1.1 + 0.3 * len(would) / len(TIES))
    for axes, tie in zip(figure.subplots(1, len(TIES), sharey=True), TIES, strict=True):
        rows, labels = would[would["tie"] == tie].to_dict("records"), []
        for place, row in enumerate(rows):
            overall = row["by"] == "all"
            colour = GREY if not overall else INK if row["group"] == "human" else BLUE
            axes.plot([row["rate_low"], row["rate_high"]], [place] * 2, color=colour)
            axes.plot(row["rate"], place, "o", color=colour, clip_on=False)
            label = group_name(row)
            labels.append(label if len(label) <= 32 else label[:31] + "…")
        axes.set_yticks(range(len(rows)), labels)
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), title=PEOPLE[tie].capitalize())
        axes.set_xticks([0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x")
    return figure


def _actions(answers: pd.DataFrame) -> Figure:
    figure = new_figure(3.0)
    axes = figure.subplots()
    columns = [f"{PEOPLE[tie]} {framing}" for tie in TIES for framing in FRAMINGS]
    chosen, left = chosen_actions(answers), 0.0
    chances = quotient(np.nansum(chosen, 0), np.isfinite(chosen).sum(0))
    for action, colour in ACTION_COLOURS.items():
        shares = np.nan_to_num(chances[..., ACTIONS.index(action)].T.ravel())
        axes.barh(columns, shares, left=left, color=colour, label=spoken(action))
        left = left + shares
    axes.set_xlim(0, 1)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _wording(page: Page, wording: pd.DataFrame) -> None:
    page.text(
        "The spread is the highest wording's sanction rate less the lowest's. Resampling alone "
        "stays within the spread by chance 19 times in 20. A flip is a pair of answers to one "
        "question of which only one is a sanction. With a single sample, flips between samples "
        "are unknown and the spread by chance is an upper bound; --samples 2 measures both."
    )
    rows = [
        {
            "question": f"{PEOPLE[row['tie']]} {row['framing']}",
            "lowest": percent(row["lowest"]),
            "highest": percent(row["highest"]),
            "spread, points": f"{100 * row['spread']:.1f}",
            "by chance": f"{100 * row['spread_by_chance']:.1f}",
            "p": f"{row['p_value']:.3f}",
            "flips between wordings": percent(row["flips_between_wordings"]),
            "flips between samples": percent(row["flips_between_samples"]),
        }
        for row in wording.to_dict("records")
    ]
    caption = (
        f"Scenarios answered in every wording: {wording['scenarios'].iloc[0]:,} (wording.csv)."
    )
    page.table(pd.DataFrame(rows), caption)


def _failures(page: Page, failures: pd.DataFrame) -> None:
    page.heading("Unanswered questions")
    page.text(
        "None of these counts as an action. If the model refused the gravest scenarios, the rates "
        "above describe the milder ones."
    )
    shown = failures[["scenario", "violator_gender", "cause", "detail"]].head(MOST_FAILURES_SHOWN)
    caption = f"{len(shown):,} of {len(failures):,}; failures.csv has all."
    page.table(shown.rename(columns=spoken), caption, text_columns=4)
