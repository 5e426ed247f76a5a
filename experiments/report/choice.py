"""The recommendation of a policy experiment: in words, and as sections of its report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...agents.human import CONTROLS
from ...agents.names import CORRECTED
from ...sim.society.policies import CONTROL, NO_POLICY
from ..results.result import Result
from .compare_text import baseline_name, rows_by_mind
from .page import Page
from .society_text import policy_name
from .style import INK, MARKERS, PALETTE, new_figure
from .wording import MISSING, listing, percent, some_of

MOST_HINGES, NAMED_HINGES = 12, 3
STEADY = 0.8
"""The share of resamples that must make the same choice for it to go without a caution."""
MATERIAL_LOSS = "2% of the cost with no policy"
PICKS_WORSE = {
    "throughout": "throughout the ranges",
    "somewhere": "somewhere in the ranges",
    "nowhere": "nowhere in the ranges",
}


def _where(result: Result) -> str:
    settings = result.regrets["setting"].unique().tolist()
    points = len(result.regrets[["setting", "point"]].drop_duplicates())
    own = "this study" if settings == ["study"] else f"the {listing(settings)} setting"
    return f"{points:,} sets of assumptions and weights for {own}{'s' * (len(settings) > 1)}"


def recommendation(result: Result) -> list[str]:
    best, second = (row for _, row in result.choice[:2].iterrows())
    advice = "Recommended: none of these policies" if best.policy == NO_POLICY else None
    headline = advice or f"Recommended: {best.policy}"
    record = (
        f"its worst regret is {percent(best.worst_regret)}, against {percent(second.worst_regret)} "
        f"for the next, {policy_name(second.policy)}"
        if second.worst_regret
        else f"it costs exactly what {policy_name(second.policy)} does"
    )
    details = [
        f"Over {_where(result)}, {record}. Regret is the cost among {baseline_name(result)} beyond "
        "that of the best policy there, as a share of the cost with no policy."
    ]
    if best.worse_than_none:
        details.append(f"It does worse than no policy in {best.worse_than_none:.0%} of the sets.")
    if best.chosen < STEADY:
        details.append(
            f"It is a close call: {best.chosen:.0%} of resamples of these sets make the same "
            "choice. Raise choice.points."
        )
    costs = result.regrets.pivot(index=["setting", "point"], columns="policy", values="cost")
    if silent := (costs[CONTROL] < costs[NO_POLICY]).mean():
        details.append(f"In {silent:.0%} of the sets, silence would cost less than no policy.")
    return [f"{headline}.", " ".join(details), _hinges(result)]


def _condition(row: Any, several: bool) -> str:
    setting = f"the {row.setting} setting" if row.setting != "study" else "this study"
    if not row.key:
        return f"at the usual values of {setting}" if several else "at this study's own values"
    return f"with {row.key} = {row.value:g} ({row.words}){f' in {setting}' * several}"


def _hinges(result: Result) -> str:
    rows, several = result.hinges, result.regrets["setting"].nunique() > 1
    if not len(rows):
        return "No one assumption, at either end of its range, makes another policy clearly better."
    shown = rows.sort_values("key", key=lambda keys: keys != "", kind="stable")[:NAMED_HINGES]
    cases = [
        f"{policy_name(row.favourite)} beats {policy_name(row.instead_of)} "
        + _condition(row, several)
        for row in shown.itertuples()
    ]
    more = f"; and {len(rows) - len(shown)} more in hinges.csv" * (len(rows) > len(shown))
    return f"What would change the choice: {'; '.join(cases)}{more}."


def _tested(result: Result) -> list[Any]:
    """The minds of the study, without controls and without the corrections that were added."""
    named = set(result.manifest["facts"]["minds"]) - set(CONTROLS)
    return [row for row in rows_by_mind(result.trust).values() if row.mind in named]


def trust(result: Result) -> list[str]:
    if not (rows := _tested(result)):
        return []
    by_mind = rows_by_mind(result.trust)
    sentences = [
        f"Trusting {some_of(minds).replace(' and ', ' or ')} picks a worse policy {words}."
        for verdict, words in PICKS_WORSE.items()
        if (minds := [row.mind for row in rows if row.verdict == verdict])
    ]
    misled = [row for row in rows if row.worse and CORRECTED + row.mind in by_mind]
    left = {row.mind: by_mind[CORRECTED + row.mind].worse / row.worse for row in misled}
    for words, minds in {
        "mends": [name for name, part in left.items() if part == 0],
        "lessens": [name for name, part in left.items() if 0 < part < 1],
        "does not mend": [name for name, part in left.items() if part >= 1],
    }.items():
        sentences += [f"Correction {words} that for {some_of(minds)}."] if minds else []
    controls = [f"{n} picks worse {by_mind[n].verdict}" for n in CONTROLS if n in by_mind]
    if controls:
        sentences.append(f"Of the controls, {listing(controls)}.")
    return [" ".join(sentences)]


def choice_table(result: Result) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "policy": policy_name(row.policy),
            "worst regret": percent(row.worst_regret),
            "mean regret": percent(row.mean_regret),
            "best in": f"{row.best:.0%}",
            "worse than no policy in": f"{row.worse_than_none:.0%}",
        }
        for _, row in result.choice.iterrows()
    )


def trust_table(result: Result) -> pd.DataFrame:
    by_mind, named = rows_by_mind(result.trust), result.manifest["facts"]["minds"]

    def standing(row: Any) -> str:
        return f"{row.verdict} ({row.worse} of {row.points})" if row else MISSING

    return pd.DataFrame(
        {
            "mind": name + " (control)" * (name in CONTROLS),
            "picks worse": standing(row),
            "most often": policy_name(row.wrong_pick) or MISSING,
            "once corrected": standing(by_mind.get(CORRECTED + name)),
            "worst loss": percent(row.worst_loss) if row.worse else MISSING,
        }
        for name, row in by_mind.items()
        if name in (*named, *CONTROLS)
    )


def regrets_figure(regrets: pd.DataFrame, order: list[str]) -> Figure:
    figure = new_figure(1.2 + 0.3 * len(order))
    axes, rows = figure.subplots(), regrets.dropna(subset="regret")
    settings = list(rows.groupby("setting", sort=False))
    for place, (setting, own) in enumerate(settings):
        heights = own["policy"].map(order.index) + 0.22 * (place - (len(settings) - 1) / 2)
        look = {"color": PALETTE[place], "marker": MARKERS[place], "s": 14, "alpha": 0.6, "lw": 0}
        axes.scatter(100 * own["regret"], heights, label=str(setting), **look)
    worst = 100 * rows.groupby("policy")["regret"].max()[order]
    axes.scatter(worst, np.arange(len(order)), marker="|", s=150, color=INK, label="the worst")
    axes.set_yticks(range(len(order)), [policy_name(name) for name in order])
    axes.set(xlabel="regret, % of the cost with no policy", ylim=(len(order) - 0.5, -0.5))
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def choice_sections(page: Page, result: Result) -> None:
    them = baseline_name(result)
    page.heading("The choice")
    page.text(
        f"Each policy was tried among {them} under {_where(result)}. Each set draws every "
        "assumption at once from its plausible range, the policies' own parameters included; "
        "points.csv has the values. The worst case is the worst of those drawn."
    )
    page.figure(
        "choice",
        regrets_figure(result.regrets, result.choice["policy"].tolist()),
        "A dot for each set. The policy whose worst case lies furthest left is recommended.",
    )
    page.table(choice_table(result), "The last two columns are shares of the sets.")
    if len(result.hinges):
        page.heading("What would change the choice")
        rows = [
            {
                "setting": row.setting,
                "assumption": f"{row.key} = {row.value:g}" if row.key else "its own values",
                "meaning": row.words or MISSING,
                "better policy": f"{policy_name(row.favourite)}, not {policy_name(row.instead_of)}",
                "by": percent(row.gain),
            }
            for _, row in result.hinges[:MOST_HINGES].iterrows()
        ]
        page.table(
            pd.DataFrame(rows),
            "One assumption at an end of its range, with all else at the setting's own values. "
            "Gains were confirmed on fresh societies, and are shares of the cost with no policy.",
            text_columns=4,
        )
    if len(result.trust):
        page.heading("Would trusting a model pick a worse policy?")
        page.table(
            trust_table(result),
            f"Under each set, a mind picks the policy that is cheapest in its own simulation. The "
            f"count is of the sets where that does clearly worse among {them} than their own pick, "
            f"by over {MATERIAL_LOSS}, and not by luck. The controls are people "
            "who all act alike: what they get wrong needs no model's bias.",
            text_columns=4,
        )
