"""The report of `score`."""

from typing import Any

import pandas as pd

from ...agents.human import FLAT
from ...scenarios.errors import listing
from ..results.result import Result
from .correct import PEOPLE, SKILL_METHOD, skill_cell, skill_section, skill_sentence
from .page import Page
from .summary import Step, Summary
from .wording import MISSING, least_to_most, spoken

# How to print a score, and percentage points.
SCORE, POINTS = "{:z.2f}", "{:+z.1%}"


def _shown(row: Any, column: str, form: str = SCORE) -> str:
    """A row's value, followed by its interval if it has one. Percentage points lose the sign %."""
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if pd.isna(value):
        return MISSING
    text = form.format(value)
    if not pd.isna(low):
        text += f" ({form.format(low)} to {form.format(high)})"
    return text.replace("%", "").replace("-", "−")


def _under(table: pd.DataFrame, framing: str) -> pd.DataFrame:
    return table[table["framing"] == framing]


def summary(result: Result) -> Summary:
    framing, facts = result.leaderboard["framing"].iloc[0], result.manifest["facts"]
    board, skills = _under(result.leaderboard, framing), _under(result.corrections, framing)
    skill_of = {row["mind"]: skill_cell(row) for row in skills.to_dict("records")}
    table = pd.DataFrame(
        {
            "model": row["mind"],
            "F1": _shown(row, "f1"),
            "excess sanctions": _shown(row, "excess_rate", POINTS),
            "skill, corrected": skill_of.get(row["mind"], MISSING),
        }
        for row in board.to_dict("records")
    )
    steps = [Step(f"Where a model adds nothing, use the mind {FLAT} in place of its correction.")]
    steps *= not skills["helps"].all()
    study = result.manifest["study"]
    if study["ratings"] is None and board["excess_rate_low"].notna().any():
        minds = [
            word for name in study["answers"] if name != "bundled" for word in ("--minds", name)
        ]
        steps.append(Step("To see what this does to a society", "audit", *minds))
    intervals = " Brackets hold 95% intervals." * bool(board["excess_rate_low"].notna().any())
    return Summary(
        "How closely the models' answers match people's",
        [*filter(None, [_ranking(board, framing), _excess(board), _skill(skills)])],
        table,
        f"Means over friends, acquaintances and strangers. Excess is in points.{intervals}",
        steps,
        f"Answers to {facts['scenarios']:,} scenarios were scored against {facts['raters']}. For "
        "F1, people said yes when more than half of a scenario's raters chose a sanction, and a "
        "model when it did for either violator gender. Intervals resampled whole scenarios."
        + f" {SKILL_METHOD}"
        * bool(len(skills)),
    )


def _ranking(board: pd.DataFrame, framing: str) -> str:
    """A model is called the best only if no other could be first."""
    best, question = board.iloc[0], f"when most people {framing} sanction"
    if pd.isna(best["f1"]):
        return "There is no F1 score, as neither most people nor a model chose any sanction."
    chance = f"out of 1, and always saying yes scores {best['always_yes_f1']:.2f}."
    if len(board) == 1:
        return f"In telling {question}, {best['mind']} has an F1 score of {best['f1']:.2f} {chance}"
    if board["rank_low"].notna().all() and board["rank_low"].eq(1).sum() == 1 == best["rank_low"]:
        return f"{best['mind']} is best at telling {question}. Its F1 is {best['f1']:.2f} {chance}"
    scores = least_to_most(board["f1"].dropna(), SCORE.format)
    return f"No model is clearly best at telling {question}. F1 scores are {scores} {chance}"


def _excess(board: pd.DataFrame) -> str:
    if board["excess_rate_low"].isna().all():
        return "There are too few scenarios for intervals, so no difference is certain."
    clauses = []
    for way, rows in (
        ("more", board["excess_rate_low"] > 0),
        ("fewer", board["excess_rate_high"] < 0),
    ):
        if rows.any():
            names = board.loc[rows, "mind"].tolist()
            who = (
                f"{len(names)} of the {len(board)} models expect"
                if names[1:]
                else f"{names[0]} expects"
            )
            size = least_to_most(100 * board.loc[rows, "excess_rate"].abs(), "{:.0f}".format)
            clauses.append(f"{who} {way} sanctions than people do, by {size} percentage points.")
    return " ".join(clauses) or "No overall sanction rate differs clearly from people's."


def _skill(skills: pd.DataFrame) -> str:
    if len(skills) < 2:
        return "".join(skill_sentence(row["mind"], row) for row in skills.to_dict("records"))
    helping = skills[skills["helps"]]
    if helping.empty:
        return "Corrected, no model adds anything measurable to people's flat rates."
    gain = least_to_most(helping["skill"], "{:.0%}".format)
    return (
        f"Corrected, {len(helping)} of {len(skills)} predict{'s' * (len(helping) == 1)} people "
        f"with {gain} less error than one flat rate for all scenarios."
        + " Any other adds nothing measurable."
        * (len(helping) < len(skills))
    )


def build(result: Result) -> Page:
    from .figures import reactions_figure

    page, framing = Page(result, summary(result)), result.leaderboard["framing"].iloc[0]
    minds = list(result.leaderboard["mind"].unique())

    def rows(name: str, framing: str = "") -> pd.DataFrame:
        """A table in the order of the leaderboard."""
        table = getattr(result, name)
        table = table.sort_values("mind", key=lambda names: names.map(minds.index), kind="stable")
        return _under(table, framing) if framing else table

    _excess_figure(page, rows("rates", framing), framing)
    models = rows("actions", framing)
    people = models.drop_duplicates(["tie", "action"]).assign(mind="the raters")
    both = people.assign(chance=people["human_share"]), models.assign(chance=models["share"])
    page.section("Which actions")
    page.figure(
        "actions",
        reactions_figure(pd.concat(both)),
        "The reactions that each expects. actions.csv and emotions.csv have the intervals.",
    )
    skill_section(page, rows("corrections", framing))
    page.section("Limits of these scores")
    for reason, measures in result.unavailable.groupby("reason", sort=False)["measure"]:
        page.text(f"These data cannot give the {spoken(listing(measures.tolist()))}. {reason}")
    page.text(
        "People said what they expect of others, which is not observed behaviour. Intervals ignore "
        "that one person rated several scenarios, and are not adjusted for multiple comparisons."
    )
    return page


def _excess_figure(page: Page, rates: pd.DataFrame, framing: str) -> None:
    from .style import INK, MARKERS, PALETTE, named_rows

    figure = named_rows(minds := list(rates["mind"].unique()), 1.2, 0.36)
    (axes,) = figure.axes
    for place, (tie, who) in enumerate(PEOPLE.items()):
        part, colour = rates[rates["tie"] == tie], PALETTE[place]
        level = part["mind"].map(minds.index).to_numpy(float) + 0.22 * (place - 1)
        value, low, high = (100 * part[f"difference{end}"] for end in ("", "_low", "_high"))
        axes.hlines(level, low, high, color=colour)
        axes.plot(value, level, MARKERS[place], color=colour, markersize=4, label=who)
    axes.axvline(0, color=INK, linewidth=1)
    figure.supxlabel("Sanction rate less people's (percentage points)", fontsize=10)
    figure.legend(loc="outside upper center", ncols=3)
    caption = f"How much more often than people a model says that someone {framing} sanction."
    page.figure("sanction_rates", figure, f"{caption} Lines are 95% intervals.")
