"""What `survey` reports: how often the model expects a sanction, beside people."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import listing
from ...scenarios.vocabulary import NORMREACT, TIES, Framing
from ..results.result import Result
from .code import codes_section
from .correct import PEOPLE
from .page import Page
from .summary import Saved, Step, Summary
from .wording import percent

LEVEL = 0.05


def _would(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["framing"] == Framing.WOULD]


def _overall(result: Result, group: str) -> pd.DataFrame:
    """A row for each tie."""
    return _would(result.rates[(result.rates["by"] == "all") & (result.rates["group"] == group)])


def summary(result: Result) -> Summary:
    facts, study = result.manifest["facts"], result.manifest["study"]
    model, human = _overall(result, "model"), _overall(result, "human")
    count = model["scenarios"].iloc[0]
    shares = [
        f"{'an unknown share' if pd.isna(rate) else percent(rate)} of {PEOPLE[tie]}"
        for tie, rate in model[["tie", "rate"]].to_numpy()
    ]
    scenarios = f"{count:,} scenario{'s' * int(count != 1)}"
    answer = [
        f"Over {scenarios}, {facts['model']} expects {listing(shares)} to sanction a wrongdoer.",
        f"People who rated the same scenarios expect {listing([*map(percent, human['rate'])])}."
        if len(human)
        else "NormReact's participants rated none of these scenarios, so there is no human figure.",
    ]
    if "wording" in result.tables:
        answer.append(_wording_effect(_would(result.wording)))
    answers, steps = Saved("answers.csv"), []
    if facts["covered"]:
        own = ("--set", f"scenarios={study['scenarios']}") * (study["scenarios"] != NORMREACT)
        steps.append(Step("To simulate a society", "compare", "--minds", answers, *own))
    if len(human):
        steps.append(Step("To score the answers against people's", "score", answers))
    return Summary(
        f"Survey of {facts['model']}",
        answer,
        _rate_cells(result.rates[result.rates["by"] == "all"]),
        "The share who would or should gossip, avoid, confront or report (95% interval)",
        steps,
        f"We asked {facts['model']} how people would and should react in {facts['scenarios']:,} "
        f"scenarios, and received {len(result.answers):,} sets of answers. Sanction rates were "
        "averaged over scenarios, and their 95% intervals came from resampling scenarios.",
    )


def _wording_effect(wording: pd.DataFrame) -> str:
    moved = [PEOPLE[tie] for tie in wording["tie"][wording["p_value"] <= LEVEL / len(TIES)]]
    verdict = f"more than chance for {listing(moved)}" if moved else "no more than chance explains"
    spread = 100 * wording["spread"].max()
    return f"Rewording moves these shares by up to {spread:.1f} points, which is {verdict}."


def _group(row: Mapping[Any, Any]) -> str:
    """Whose answers a row of rates.csv is about."""
    if row["by"] == "all":
        return "people" if row["group"] == "human" else "the model"
    return {"wording": "wording ", "persona": "as "}[row["by"]] + row["group"]


def _rate_cells(rates: pd.DataFrame) -> pd.DataFrame:
    """A row for each group and framing, and a column for each tie."""
    rows: dict[str, dict[str, str]] = {}
    for row in rates.sort_values("framing", ascending=False, kind="stable").to_dict("records"):
        cell = percent(row["rate"])
        if row["rate_low"] < row["rate_high"]:
            cell += f" ({100 * row['rate_low']:.0f} to {100 * row['rate_high']:.0f})"
        label = f"{_group(row)}, on what they {row['framing']} do"
        rows.setdefault(label, {"answers": label})[PEOPLE[row["tie"]]] = cell
    return pd.DataFrame(rows.values())


def build(result: Result) -> Page:
    page = Page(result, summary(result))
    _rates(page, result)
    page.section("How much the wording and the persona matter")
    if len(groups := result.rates[result.rates["by"] != "all"]):
        page.table(_rate_cells(groups), "The share who sanction (95% interval; rates.csv).")
    if "codes" in result.tables:
        codes_section(page, result.codes)
    if len(result.failures):
        page.section("Unanswered questions")
        page.text(
            "failures.csv has each one's cause, and none counts as an action. If the model refused "
            "the gravest scenarios, the rates above describe the milder ones."
        )
    return page


def _rates(page: Page, result: Result) -> None:
    from .style import BLUE, INK, named_rows, wrapped

    figure = named_rows(PEOPLE.values(), 1.1, 0.35, letters=14)
    (axes,) = figure.axes
    for group, colour, marker, shift in (("model", BLUE, "s", -0.12), ("human", INK, "o", 0.12)):
        if len(rows := _overall(result, group)):
            places = np.arange(len(TIES)) + shift
            label = "people" if group == "human" else wrapped(result.manifest["facts"]["model"], 36)
            axes.hlines(places, rows["rate_low"], rows["rate_high"], color=colour)
            axes.plot(rows["rate"], places, marker, color=colour, label=label, clip_on=False)
    axes.set(xlim=(0, 1), xlabel="Share who would sanction")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=2)
    caption = "The share who would sanction, by their tie to the wrongdoer, with 95% intervals."
    page.figure("sanction_rates", figure, caption)
