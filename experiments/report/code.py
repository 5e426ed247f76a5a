"""The report of `code`, and what other reports say of coded replies."""

import numpy as np
import pandas as pd

from ...scenarios.vocabulary import ACTIONS, SANCTIONS
from ..results.result import Result
from .page import Page
from .summary import Step, Summary
from .wording import number, percent, spoken

EXAMPLES_A_CODE = 2


def summary(result: Result) -> Summary:
    facts, model = result.manifest["facts"], result.manifest["study"]["model"]
    overall, clear = result.shares[result.shares["tie"] == "all"], facts["rows"] - facts["gaps"]
    sanctions = overall.loc[overall["action"].isin(SANCTIONS), "share"].sum()
    answer = [
        f"A clear action was found in {clear:,} of {facts['rows']:,} entries of the column "
        f"{facts['column']!r}." + f" Of those, {percent(sanctions)} are sanctions." * bool(clear)
    ]
    steps = [Step("To overrule a code, edit a copy of codes.csv and give it as --codes.")]
    if "agreement" in facts:
        kappa = "" if facts["kappa"] is None else f" Cohen's kappa is {number(facts['kappa'])}."
        agreement = (
            f"The codes agree with {percent(facts['agreement'])} of {facts['labelled']:,} labels "
            f"(95% interval {percent(facts['agreement_low'])} to "
            f"{percent(facts['agreement_high'])}).{kappa}"
        )
        answer.insert(0 if result.manifest["study"]["log"] == "sample" else 1, agreement)
    else:
        steps.append(Step("To measure the coder, put your own codes in a column `label`."))
    people = " In brackets are NormReact's people, who met other scenarios."
    return Summary(
        "What the agents in this log did",
        answer,
        _shares(result.shares) if clear else pd.DataFrame(),
        "Each action's share of the clear reactions."
        + people * bool(result.shares["human_share"].notna().any()),
        steps,
        f"Each reaction was coded by {model.rpartition('/')[2]} as one of the eight actions "
        "or as unclear. Unclear reactions were left out of the shares.",
    )


def _shares(shares: pd.DataFrame) -> pd.DataFrame:
    columns = {"action": [spoken(action) for action in ACTIONS]}
    for tie, rows in shares.groupby("tie", sort=False):
        columns[str(tie)] = [
            percent(share) + ("" if pd.isna(human) else f" ({percent(human)})")
            for share, human in rows[["share", "human_share"]].to_numpy()
        ]
    return pd.DataFrame(columns)


def build(result: Result) -> Page:
    page = Page(result, summary(result))
    if len(result.shares):
        _figure(page, result.shares)
    codes_section(page, result.codes)
    return page


def _figure(page: Page, shares: pd.DataFrame) -> None:
    from .style import GREY, ORANGE, new_figure

    figure, overall = new_figure(2.6), shares[shares["tie"] == "all"]
    axes, colours = figure.subplots(), np.where(overall["action"].isin(SANCTIONS), ORANGE, GREY)
    axes.barh(overall["action"].map(spoken), 100 * overall["share"], color=colours)
    axes.set(xlabel="Share of the clear reactions (%)")
    axes.invert_yaxis()
    page.figure("actions", figure, "What was done. Sanctions are orange.")


def codes_section(page: Page, codes: pd.DataFrame) -> None:
    page.section("How the replies were coded")
    page.text(
        "An unclear reply is left out, and never counted as an action. To overrule a code, copy "
        "codes.csv, change its action column, and run again with the copy as llm.codes. No reply "
        "is paid for twice."
    )
    shown = codes.drop_duplicates("text").groupby("action").head(EXAMPLES_A_CODE)
    shown = shown.sort_values("action", kind="stable")
    table = {"code": shown["action"].map(spoken).replace("", "none"), "reply": shown["text"]}
    page.table(pd.DataFrame(table), "The first replies of each code (codes.csv).", text_columns=2)
