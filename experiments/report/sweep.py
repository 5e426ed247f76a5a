"""The report of a sweep."""

from math import isnan
from typing import Any, cast

import numpy as np
import pandas as pd

from ...agents.human import CONTROLS
from ...scenarios.errors import listing
from ..results.result import Result
from .page import Page
from .society import policy_name
from .summary import STUDY, Step, Summary, named_minds
from .wording import MISSING, baseline_name, least_to_most, number, spoken, value_text

DESIGNS = {"grid": "a grid", "latin_hypercube": "a Latin hypercube", "sobol": "a Sobol design"}
ANALYSES = {"compare": "comparison", "run": "simulation over time", "policies": "policy experiment"}
SENSITIVITY = {
    "grid": "an analysis of variance of the grid",
    "latin_hypercube": "a fitted sum of one curve for each key, with 95% intervals",
    "sobol": "Sobol's total indices, with 95% intervals",
}
FINDINGS = {
    "more": ("more", "gives more sanctions"),
    "same": ("about the same", "gives about as many sanctions"),
    "unclear": ("unclear", "cannot be judged"),
    "fewer": ("fewer", "gives fewer sanctions"),
    "same_favourite": ("same policy", "picks the same policy"),
    "worse_favourite": ("worse policy", "picks a worse policy"),
    "sign_flip": ("an effect reversed", "reverses some policy's effect"),
}
"""Each finding as a column's heading, and as what a model does."""
MOST_ROWS, MOST_NAMED = 120, 3


class _Sweep:
    """A sweep's tables, as its sentences and figures need them."""

    def __init__(self, result: Result) -> None:
        self.result, self.verdicts, manifest = result, result.verdicts, result.manifest
        self.facts, self.study, self.words = manifest["facts"], manifest["study"], manifest["words"]
        self.them = baseline_name(result)
        self.of_policies = "favourite" in self.verdicts
        self.compared = self.verdicts[~self.verdicts["verdict"].isin(["baseline", "absent"])]
        minds = list(self.compared["mind"].unique())
        self.models = [mind for mind in minds if mind not in CONTROLS] or minds
        counts = result.robustness.set_index(["mind", "finding"])[["points", "of"]]
        self.counts: dict[Any, Any] = dict(zip(counts.index, counts.to_numpy(), strict=True))
        varying = [key for key in self.facts["keys"] if self.verdicts[key].nunique() > 1]
        numbers = [key for key in varying if self.verdicts[key].dtype.kind in "if"]
        first = [self.facts["x_axis"], self.facts["tipping_key"], *numbers, *varying]
        self.keys = [key for key in dict.fromkeys(first) if key in varying]
        """Those that vary, the horizontal axis first."""
        self.tipping_key = self.facts["tipping_asked"] and self.facts["tipping_key"]

    def held(self, rows: pd.DataFrame, *free: str) -> tuple[pd.DataFrame, str]:
        """The rows where all other keys have their middle value, and a sentence that says so."""
        values = []
        for key in (key for key in self.keys if key not in free):
            levels = self.verdicts[key].drop_duplicates().tolist()
            middle = levels[0 if isinstance(levels[0], str) else (len(levels) - 1) // 2]
            rows = rows[rows[key] == middle]
            values.append(f"{self.words[key]} is {value_text(middle)}")
        return rows, f" Here {listing(values)}." if values else ""

    def how_often(self, mind: str, finding: str) -> str:
        points, of = self.counts.get((mind, finding), (0, 0))
        return f"{points:,} of {of:,}" if of else MISSING

    def sizes(self, mind: str) -> str:
        ratios = self.compared.loc[self.compared["mind"] == mind, "ratio"]
        return least_to_most((ratio for ratio in ratios if ratio < np.inf), number)

    def sentence(self, mind: str) -> str:
        found = {name: self.counts[mind, name] for name in FINDINGS if (mind, name) in self.counts}
        if not found.keys() - {"sign_flip"}:
            if self.compared.query("mind == @mind")["gaps"].any():
                return f"{mind} cannot be judged, because answers were missing."
            return f"These runs were too small to judge {mind}. Raise steps or replicates."
        name = max(found, key=lambda name: found[name][0] * (name != "unclear" or 1e-9))
        if self.of_policies:
            name = "worse_favourite" if found["worse_favourite"][0] else "same_favourite"
        link = "than" if name in ("more", "fewer", "worse_favourite") else "as"
        does = f"{FINDINGS[name][1]} {link}".replace("judged as", "judged against")
        where = f"at {self.how_often(mind, name)} points"
        if opposite := {"more": "fewer", "fewer": "more"}.get(name):
            where += f", and {opposite} at {found[opposite][0]:,}" * bool(found[opposite][0])
        sizes = "" if self.of_policies else self.sizes(mind)
        said = f"{mind} {does} {self.them} {where}{sizes and f' ({sizes} times as many)'}."
        tips = self.counts.get((mind, "tips"), [0])[0]
        runs_away = f" At {tips:,} of them cascades take off, so the size hangs on the population."
        return said + runs_away * bool(tips)

    def favourite(self, mind: str) -> str:
        """The policy that a mind picks at most points, and at how many."""
        picks = self.verdicts.query("mind == @mind and favourite != '' and verdict != 'absent'")
        if not len(counts := picks["favourite"].value_counts()):
            return MISSING
        return f"{policy_name(counts.index[0])}, at {counts.iloc[0]:,} of {len(picks):,} points"

    def answer(self) -> list[str]:
        if not self.models:
            return ["No model was present at any point, so nothing was compared."]
        shown, lines = self.models, []
        if self.of_policies and (best := self.favourite(self.facts["baseline"])) != MISSING:
            lines.append(f"Among {self.them}, the cheapest is {best}.")
        if len(shown) > MOST_NAMED:
            claims = ("worse_favourite",) if self.of_policies else ("more", "fewer")
            points = {m: sum(self.counts.get((m, c), [0])[0] for c in claims) for m in shown}
            differ = "pick a worse policy than" if self.of_policies else "clearly differ from"
            lines.append(
                f"Of the {len(shown)} models, {sum(map(bool, points.values()))} {differ} "
                f"{self.them} at some of the points tried."
            )
            column = self.compared["excess_regret" if self.of_policies else "ratio"]
            gaps = column if self.of_policies else column.where(column > 0).map(np.log).abs()
            gaps = gaps.groupby(self.compared["mind"]).mean().fillna(0)
            shown = [max(shown, key=lambda mind: (points[mind], gaps[mind]))]
        if self.tipping_key:
            return self._tipping_answer(shown)
        return [*lines, *map(self.sentence, shown), *self._what_matters()]

    def _what_matters(self) -> list[str]:
        """Only a key that is clearly ahead of the next is named."""
        for mind, own in self.sensitivity().groupby("mind", sort=False):
            first, second = list[Any](own.nlargest(2, "part").itertuples())
            is_ahead = not first.part_low <= second.part_high  # a grid has no sampling error
            differs = any(self.counts.get((mind, name), [0])[0] for name in ("more", "fewer"))
            if is_ahead and mind in self.models and (differs or self.of_policies):
                return [
                    f"What moves the result of {mind} most is {self.words[first.key]}, which "
                    f"explains {first.part:.0%} of its variation."
                ]
        return []

    def sensitivity(self) -> pd.DataFrame:
        table = self.result.sensitivity
        for column, place in (("measure", 0), ("order", -1)) if len(table) else ():
            table = table[table[column] == table[column].iloc[place]]
        return table

    def _tipping_answer(self, shown: list[str]) -> list[str]:
        rows, held = self.held(self.result.tipping, self.tipping_key)
        limits, words = self.study["tipping"], self.words[self.tipping_key]
        often, far = (
            "the varied share" if f"tipping.{name}" in self.keys else f"{limits[name] * 100:g}%"
            for name in ("incidents", "people")
        )
        names = {mind: mind for mind in shown} | {self.facts["baseline"]: self.them}
        rows = rows[rows["mind"].isin(names)].sort_values("value", kind="stable")
        return [
            *(
                f"With {names[row.mind]}, the society tips "
                f"{f'when {words} is ' * (row.tips in ('above', 'below'))}{_tips(row)}."
                for row in cast(Any, rows.itertuples())
            ),
            f"To tip means that in {often} of incidents, gossip reaches {far} of the people.{held}",
        ]

    def overview(self) -> pd.DataFrame:
        table = pd.DataFrame({"model": self.compared["mind"].unique()})
        if self.of_policies:
            table["picks most often"] = [*map(self.favourite, table["model"])]
        else:
            table["times as many"] = [self.sizes(mind) or MISSING for mind in table["model"]]
        for name, (heading, _) in FINDINGS.items():
            if any(self.counts.get((mind, name), [0])[0] for mind in table["model"]):
                table[heading] = [self.how_often(mind, name) for mind in table["model"]]
        return table


def _tips(row: Any) -> str:
    if row.tips in ("above", "below", "more than once"):
        low = "before the range" if isnan(row.value_low) else value_text(row.value_low)
        high = "past the range" if isnan(row.value_high) else value_text(row.value_high)
        way = "more than once, first at" if row.tips == "more than once" else row.tips
        return f"{way} {value_text(float(f'{row.value:.3g}'))} (it lies between {low} and {high})"
    word, close, _ = row.tips.partition(", but close")
    words = {"never": "at no value tried", "always": "at every value tried"}
    return words.get(word, "at an unknown value, as answers were missing") + (
        ", though that is a close call" * bool(close)
    )


def summary(result: Result) -> Summary:
    own = _Sweep(result)
    facts, subject = own.facts, "Policy choices" if own.of_policies else "Sanctions"
    over = listing([own.words[key] for key in own.keys]) or "one set of values"
    if len(own.keys) > 2:
        over = (
            f"{len(own.keys)} assumptions" if own.study["sweep"]["robustness"] else "several keys"
        )
    step = Step("To see what would overturn a verdict", "audit", STUDY, *named_minds(result))
    if own.of_policies or own.study["sweep"]["robustness"]:
        step = Step("The table verdicts.csv gives the result at every point.")
    return Summary(
        f"{subject} at each value of {over}" if own.keys else f"{subject} at {over}",
        own.answer(),
        own.overview(),
        f"{subject} relative to {own.them}, and at how many of the points tried each verdict held.",
        [step],
        f"The {ANALYSES[own.study['sweep']['command']]} was repeated at {facts['points']:,} points "
        f"of {DESIGNS[facts['design']]}, with {facts['replicates']:,} replicate societies at each. "
        + "".join(f"For {own.words[key]}, we tried {text}. " for key, text in facts["keys"].items())
        + "Within a replicate, all agents met the same network and common random numbers.",
    )


def build(result: Result) -> Page:
    own, page = _Sweep(result), Page(result, summary(result))
    _curves(page, own)
    page.section("What was varied")
    page.keys(
        own.facts["keys"], "Counts of points describe these values, and are no probabilities."
    )
    _switches(page, own)
    if own.tipping_key:
        page.section("Where each society tips")
        rows, others = result.tipping, [key for key in own.keys if key != own.tipping_key]
        cells = rows[["mind", *others]].map(value_text).rename(columns=own.words)
        page.table(
            cells.assign(tips=[*map(_tips, rows.itertuples())]).head(MOST_ROWS),
            f"Values of {own.words[own.tipping_key]}, interpolated between points. An interval "
            "runs between the nearest points that lie clearly on either side. Tipping is a "
            "convention, and depends on the size of the population.",
            text_columns=len(others) + 2,
        )
    if own.of_policies:
        page.section("How often each policy was picked")
        rows = result.robustness[result.robustness["finding"].str.startswith("favourite:")]
        picked = rows.pivot(index="finding", columns="mind", values="points").fillna(0).astype(int)
        picked.index = pd.Index([spoken(name.partition(":")[2]) for name in picked.index])
        page.table(picked.reset_index(names="policy"), "Each cell counts points.")
    return page


def _curves(page: Page, own: _Sweep) -> None:
    from . import figures

    quantity = figures.Quantity("ratio", f"Sanctions, relative to {own.them}", "ratio", 1)
    if own.of_policies:
        quantity = figures.Quantity("excess_regret", "Extra cost of the model's pick", "share", 0)
    drawn = own.verdicts.rename(columns=own.words)
    keys, is_grid = own.keys, own.facts["design"] == "grid"
    if not is_grid and not own.facts["x_axis"]:
        ranked = own.sensitivity().groupby("key")["part"].mean().sort_values(ascending=False)
        keys = list(dict.fromkeys([*ranked.index, *keys]))
    across = own.words[keys[0]] if keys else "mind"
    rows, held = own.held(own.verdicts, *keys[:1]) if is_grid else (own.verdicts, "")
    rows = drawn.loc[rows.index]
    if own.tipping_key:
        limit = rows["runaway_limit"].iloc[0] if rows["runaway_limit"].nunique() == 1 else None
        taking_off = figures.Quantity("runaway", "Cascades that take off", "share", limit)
        caption = f"A society has tipped above the dotted line. Bands are 95% intervals.{held}"
        page.figure("tipping", figures.curves_figure(rows, across, taking_off), caption)
        page.section("Sanctions")
    if not quantity.is_in(rows[rows["verdict"] != "baseline"]):
        page.text(f"No model has a value to draw.{held}")
    elif is_grid:
        caption = f"The dotted line marks {own.them}. Intervals are 95%.{held}"
        page.figure("curves", figures.curves_figure(rows, across, quantity), caption)
    else:
        caption = "Each mark is one point of the design, at which all other keys vary too."
        page.figure("points", figures.curves_figure(rows, across, quantity, joined=False), caption)
    page.section("The other keys")
    for place, key in enumerate(keys[1:] if is_grid else (), 1):
        rows, held = own.held(own.compared, keys[0], key)
        if quantity.is_in(rows):
            figure = figures.families_figure(
                drawn.loc[rows.index], across, own.words[key], quantity
            )
            caption = f"Each model has its own vertical scale. Intervals are 95%.{held}"
            page.figure(f"curves-{place}", figure, caption)


def _switches(page: Page, own: _Sweep) -> None:
    page.section("What the verdicts depend on")
    rows: Any = own.result.hinges
    if len(rows := rows[rows["finding"].isin(FINDINGS)].head(MOST_ROWS)):
        page.bullets(
            f"{row.mind} {FINDINGS[row.finding][1]} at {row.part:.0%} of the points where "
            f"{own.words[row.key]} is {row.where}, and at {row.part_elsewhere:.0%} of the others."
            for row in rows.itertuples()
        )
    if len(parts := own.sensitivity()):
        from .figures import sensitivity_figure

        page.figure(
            "sensitivity",
            sensitivity_figure(parts.assign(key=parts["key"].map(own.words))),
            f"The keys that move each model's result most, by {SENSITIVITY[own.facts['design']]}. "
            "A key explains more when its range is wider.",
        )
