"""The report of an audit: each model's verdicts, what would overturn them, and why they arise."""

from collections.abc import Callable, Iterator, Sequence
from math import isinf, isnan
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.errors import listing
from ...scenarios.vocabulary import RECORDED_MODELS
from ..results.result import Result
from . import own_model
from .correct import skill_section
from .page import Page
from .summary import STUDY, Saved, Step, Summary, corrected_step
from .wording import (
    MISSING,
    baseline_name,
    interval,
    is_absent,
    least_to_most,
    number,
    so_many,
    spoken,
    whole_percent,
)

PLACES = {"workplace": "at work", "village": "in a village", "online": "online"}
BY_HARM, NOT_TESTED = "weighted by harm", "ranges not tested"
MOST_LINES = 6
# Computed from the data of Herrmann, Thöni and Gächter (2008), doi:10.5061/dryad.87301.
CITIES = (
    "For context, students in 16 cities punished those who gave less in a public-goods game 0.68 "
    "to 1.04 times as often as those in Boston (our count on the data of Herrmann, Thöni and "
    "Gächter 2008). Real differences between cultures may be larger."
)


class Audit:
    """An audit's tables, by mind and setting."""

    def __init__(self, result: Result) -> None:
        self.result, self.facts = result, result.manifest["facts"]
        self.baseline, self.settings = self.facts["baseline"], list(self.facts["settings"])
        self.them = baseline_name(result)
        self.margin, self.framing = (result.manifest["study"][k] for k in ("margin", "framing"))
        self.other = "should" if self.framing == "would" else "would"
        rows: list[Any] = list(result.audit.itertuples())
        self.rows = {(row.mind, row.setting, row.outcome): row for row in rows}
        judged = [row.mind for row in rows if row.verdict]
        self.minds: list[str] = list(dict.fromkeys([*self.facts.get("own", ()), *judged]))
        self.leading: list[str] = self.facts.get("own") or self.minds

    def sanctions(self, mind: str) -> list[Any]:
        return [self.rows[mind, setting, "sanctions"] for setting in self.settings]

    def where(self, rows: Sequence[Any]) -> str:
        if len(rows) == len(self.settings) > 1:
            return "everywhere"
        if {row.setting for row in rows} == {"workplace", "village"}:
            return "offline"
        return listing([PLACES.get(row.setting, "in your society") for row in rows])

    def spread(self, mind: str, setting: str) -> tuple[str, str]:
        """The share of incidents that take off, and of the society that the mean one reaches."""
        take_off, reach = (self.rows[mind, setting, own].mean for own in ("take_off", "reach"))
        return whole_percent(take_off), whole_percent(
            reach / self.facts["settings"][setting]["people"]
        )

    def by_setting(self, cell: Callable[[str, str], str], baseline: bool = False) -> pd.DataFrame:
        minds = dict.fromkeys([*self.minds, *[self.baseline] * baseline])
        rows = [
            (self.them if mind == self.baseline else mind, *(cell(mind, s) for s in self.settings))
            for mind in minds
        ]
        heads = (own if own in PLACES else "your society" for own in self.settings)
        return pd.DataFrame(rows, columns=["model", *heads])


def _judged(row: Any) -> str:
    if row is None:
        return "not tested"
    runs_away = getattr(row, "runaway", False)
    return (
        f"{row.verdict}\n(its size runs away)" if runs_away else f"{row.verdict}\n{interval(row)}"
    )


def summary(result: Result) -> Summary:
    audit = Audit(result)
    leading, them = audit.leading, audit.them
    answer = [_overall(audit)] * (len(leading) > 2)
    answer += [_verdicts(audit, mind) for mind in leading[:MOST_LINES]]
    answer += [f"The table has {len(leading) - MOST_LINES} more."] * (len(leading) > MOST_LINES)
    answer += filter(None, _details(audit, leading[0]) if len(leading) == 1 else [_tally(audit)])
    answer += own_model.sentences(result)
    running = {row.setting for mind in audit.minds for row in audit.sanctions(mind) if row.runaway}

    def cell(mind: str, setting: str) -> str:
        row, spread = audit.rows[mind, setting, "sanctions"], audit.spread(mind, setting)
        spread = "{} take off, reach {}".format(*spread)
        if mind == audit.baseline:
            return spread if setting in running else f"{number(row.mean)} sanctions"
        return f"runs away: {spread}" if row.runaway else interval(row)

    return Summary(
        f"How far from {them} {f'is {leading[0]}' if len(leading) == 1 else 'are these models'}?",
        answer,
        audit.by_setting(cell, baseline=True),
        f"Sanctions for one wrongdoing, gossip included, relative to {them} (95% interval)",
        [*_steps(audit), *own_model.steps(result)] * (not is_absent(result)),
        f"Each model's sanctions were divided by the baseline's on the same incidents, "
        f"{listing([PLACES.get(own, 'in one society') for own in audit.settings])}. A model was "
        f"said to differ if the 95% interval lay wholly beyond {audit.margin:.0%} either side of "
        "1, and to be the same if it lay wholly within. Each verdict was tested again with "
        f"sanctions weighted by harm, with answers on what people {audit.other} do where there "
        "were any, and at the ends of the assumptions' ranges that a mean-field formula found "
        f"least favourable to it. {' '.join(own_model.methods(result))}".strip(),
    )


def _overall(audit: Audit) -> str:
    rows = [row for row in _clear(audit, audit.leading) if row.verdict != "same"]
    count, talk = len({row.mind for row in rows}), []
    for row in (row for row in rows if row.verdict == "more"):
        direct, excess = (
            own.mean * (1 - 1 / own.ratio) if own.ratio else -np.inf
            for own in (audit.rows[row.mind, row.setting, "direct_sanctions"], row)
        )
        talk.append(direct < excess / 2)
    differ = f"differ{'s' * (count < 2)} clearly from {audit.them} in simulated societies"
    gossip = "; any excess is mostly gossip" * (bool(talk) and all(talk))
    return f"Of {len(audit.leading)} models, {count or 'none'} {differ}{gossip}."


def _verdicts(audit: Audit, mind: str) -> str:
    """A model's verdicts in one line, with their sizes."""
    rows, clauses, them = audit.sanctions(mind), [], audit.them
    for verdict in ("more", "fewer", "same", "unclear"):
        if not (own := [row for row in rows if row.verdict == verdict and not row.runaway]):
            continue
        where, word = audit.where(own), "more" if verdict == "more" else "less"
        sizes = least_to_most((row.ratio for row in own if 0 < row.ratio < np.inf), _rounded)
        if verdict == "same":
            clauses.append(f"is within {audit.margin:.0%} of {them} {where}")
        elif verdict == "unclear":
            clauses.append(f"has no clear verdict {where}".replace("everywhere", "anywhere"))
        elif all(row.ratio == 0 for row in own):
            clauses.append(f"never sanctions {where}".replace("everywhere", "anywhere"))
        else:
            said = word if clauses else f"sanctions {word} than {them}"
            clauses.append(f"{said} {where}" + f" ({sizes}×)" * bool(sizes))
    running = []
    for row in (row for row in rows if row.runaway):
        own, usual = (audit.rows[m, row.setting, "take_off"].mean for m in (mind, audit.baseline))
        runs = f"{whole_percent(own)} of cascades take off {audit.where([row])}"
        running.append(runs if own > 3 * usual else f"{runs} ({them}: {whole_percent(usual)})")
    errs = " errs both ways: it" * ({row.verdict for row in rows} >= {"more", "fewer"})
    if not clauses:
        return f"Under {mind}, {listing(running)}."
    return "; ".join([f"{mind}{errs} {listing(clauses)}", *running]) + "."


def _rounded(ratio: float) -> str:
    return f"{ratio:#.2g}" if 0.01 <= ratio < 9.9 else number(ratio)


def _clear(audit: Audit, minds: Sequence[str]) -> list[Any]:
    rows = (row for mind in minds if mind != audit.baseline for row in audit.sanctions(mind))
    return [row for row in rows if row.verdict != "unclear"]


def _tally(audit: Audit) -> str:
    if not (causes := [row.overturned_by for row in _clear(audit, audit.leading)]):
        return ""
    counts = {
        "when sanctions are weighted by harm": sum(BY_HARM in own for own in causes),
        f"on asking what people {audit.other} do": sum("framing=" in own for own in causes),
        "under other assumptions": sum("." in own for own in causes),
    }
    held, commonest = causes.count(""), max(counts, key=counts.__getitem__)
    falls = f" Of the rest, {counts[commonest]} fall{'s' * (counts[commonest] == 1)} {commonest}."
    opening = f"Of {so_many(len(causes), 'clear verdict')}, {held or 'none'} survived every test."
    return opening + falls * bool(counts[commonest])


def _details(audit: Audit, mind: str) -> Iterator[str]:
    """What there is room to say when the audit is about one model."""
    rows = _clear(audit, [mind])
    for row in (row for row in audit.sanctions(mind) if row.runaway):
        own, usual = (audit.spread(name, row.setting) for name in (mind, audit.baseline))
        yield (
            f"{audit.where([row]).capitalize()}, {own[0]} of its cascades take off and word "
            f"reaches {own[1]} of the society, against {usual[0]} and {usual[1]} for {audit.them}."
        )
    by_cause: dict[str, list[Any]] = {}
    for row in rows:
        by_cause.setdefault(", or by ".join(_overturning(audit, row, most=1)), []).append(row)
    for cause, own in by_cause.items():
        fate = f"is overturned by {cause}" if cause else "survived every test"
        yield f"The verdict {audit.where(own)} {fate}.".replace(
            f"is overturned by {NOT_TESTED}", "could not be tested under other assumptions"
        )


def _overturning(audit: Audit, row: Any, most: int = 9) -> list[str]:
    """A row's `overturned_by` in words, with at most so many assumptions."""
    words = dict(audit.result.assumptions[["key", "words"]].to_numpy())
    fixed = {
        BY_HARM: "weighting sanctions by harm",
        f"framing={audit.other}": f"asking what people {audit.other} do",
        NOT_TESTED: NOT_TESTED,
    }
    causes = list(filter(None, row.overturned_by.split("; ")))
    assumed = [[one.split("=") for one in own.split(", ")] for own in causes if own not in fixed]
    return [fixed[own] for own in causes if own in fixed] + [
        f"{len(changes)} assumptions at their extremes together"
        if len(changes) > min(most, 2)
        else " with ".join(f"setting {words[key]} to {value}" for key, value in changes)
        for changes in assumed[:most]
    ]


def _steps(audit: Audit) -> Iterator[Step]:
    result, named = audit.result, audit.result.manifest["study"]["minds"]
    verdicts = {row.verdict for mind in audit.leading for row in audit.sanctions(mind)}
    helps = dict(result.corrections[["mind", "helps"]].to_numpy())
    differing = {row.mind for row in _clear(audit, audit.leading) if row.verdict != "same"}
    mind = min(audit.leading, key=lambda mind: (mind not in differing, not helps.get(mind)))
    if verdicts == {"same"}:
        yield Step("No correction is needed for the number of sanctions.")
    elif helps.get(mind) and mind in RECORDED_MODELS and mind in named:
        yield corrected_step("compare", mind)
    elif helps.get(mind) and (file := audit.facts.get("corrected", {}).get(mind)):
        yield Step("To use the corrected model", "compare", STUDY, "--minds", Saved(file))
    elif helps.get(mind):
        yield Step("Simulate with the corrected chances in chances.csv, not with the model's own.")
    elif mind in helps:
        purpose = f"{mind} is not shown to predict people. To use people's flat rates instead"
        yield Step(purpose, "compare", STUDY, "--minds", "human-flat")
    elif "unclear" in verdicts:
        yield Step("For a clearer verdict, use more scenarios, answers or incidents.")


def build(result: Result) -> Page:
    from .figures import ratio_figure

    audit, page = Audit(result), Page(result, summary(result))
    rows = {s: [audit.rows[mind, s, "sanctions"] for mind in audit.minds] for s in audit.settings}
    running = (
        "A hollow mark runs away: gossip sometimes takes off and reaches much of the society, so "
        "the ratio depends on the population."
    )
    page.figure(
        "audit",
        ratio_figure(rows, audit.margin, audit.them),
        f"A sanction is gossip, avoidance, a reprimand, a blow or a report to an authority. "
        f"Lines are 95% intervals, and the grey band is within {audit.margin:.0%} of {audit.them}. "
        + running
        * any(row.runaway for mind in audit.minds for row in audit.sanctions(mind)),
    )
    own_model.add_section(page, result)
    for section in (_robustness, _causes, _outcomes):
        section(page, audit)
    skill_section(page, result.corrections, ", and chances.csv holds it for any simulator")
    _assumptions(page, audit)
    return page


def _robustness(page: Page, audit: Audit) -> None:
    result, them = audit.result, audit.them

    def cell(mind: str, setting: str) -> str:
        row = audit.rows[mind, setting, "sanctions"]
        causes = "; ".join(_overturning(audit, row))
        fate = f"Overturned by {causes}" if causes else "Survived every test"
        return row.verdict if row.verdict == "unclear" else f"{row.verdict}\n{fate}"

    page.section("What would overturn each verdict")
    page.text(
        f"The verdict is “more” or “fewer” if the whole interval lies over {audit.margin:.0%} from "
        f"{them}, “same” if it lies wholly within that, and otherwise “unclear”. A change "
        "overturns a verdict if the verdict is then no longer earned. ranges.csv has every run."
    )
    page.table(audit.by_setting(cell), text_columns=4)
    weights = [f"{spoken(action)} {weight:g}" for action, weight in audit.facts["weights"].items()]
    page.text(f"Here sanctions are weighted by their assumed harm: {listing(weights)}.")
    page.table(audit.by_setting(lambda mind, setting: _judged(audit.rows[mind, setting, "harm"])))
    asked: list[Any] = list(result.ranges[result.ranges["outcome"] == "sanctions"].itertuples())
    if other := {(r.mind, r.setting): r for r in asked if r.changes.startswith("framing=")}:
        page.text(f"Here both sides are asked what people {audit.other} do.")
        page.table(audit.by_setting(lambda *own: _judged(other.get(own))))
    harshness = result.causes.set_index(["mind", "setting"])["people_harshness"].to_dict()
    if audit.baseline == "human" and _clear(audit, audit.minds):
        page.text(
            "Real people may be harsher or milder than the raters expect. The verdict would fall "
            f"if their chance of a sanction were this multiple of the raters', so a figure near 1 "
            f"marks a fragile verdict. {CITIES}"
        )
        page.table(audit.by_setting(lambda *own: _harshness(harshness.get(own, np.nan))))


def _harshness(factor: float) -> str:
    if isnan(factor):
        return MISSING
    return (
        "over 4 times" if isinf(factor) else f"{factor:.2f} times" if factor else "under an eighth"
    )


def _causes(page: Page, audit: Audit) -> None:
    causes = audit.result.causes.set_index(["mind", "setting"])
    numbers = causes["reproduction"].to_dict()

    def cell(*own: str) -> str:
        return "{}\n{} take off, reach {}".format(
            number(numbers.get(own, np.nan)), *audit.spread(*own)
        )

    page.section("Why cascades differ")
    page.text(
        "The first figure is the reproduction number: how many people each hearer tells while the "
        "news is fresh. Above 1, word spreads ever faster. A cascade takes off if gossip carries "
        f"it to {audit.result.manifest['study']['tipping']['people']:.0%} of the society beyond "
        "its witnesses. Reach is the mean share of the society that learns of the act."
    )
    page.table(audit.by_setting(cell, baseline=True))
    shares = causes[["witnesses", "hearers", "strangers"]].dropna()
    if cells := {own: " / ".join(f"{s:z.0%}" for s in row) for own, row in shares.iterrows()}:
        page.text(
            "These shares of each clear difference in sanctions come from witnesses / hearers who "
            "know the violator / strangers who heard. A negative share pulls the other way. "
            "Unless it was measured, a hearer who believes the news reacts as a witness would."
        )
        page.table(audit.by_setting(lambda *own: cells.get(own, MISSING)))


def _outcomes(page: Page, audit: Audit) -> None:
    def table(outcome: str, words: str) -> None:
        def cell(mind: str, setting: str) -> str:
            row = audit.rows.get((mind, setting, outcome))
            flips = row and "framing=" in row.overturned_by
            return _judged(row) + f"\nfalls on asking what people {audit.other} do" * bool(flips)

        page.text(words)
        page.table(audit.by_setting(cell))

    relative = f"relative to {audit.them}"
    page.section("Other outcomes")
    table("direct_sanctions", f"Sanctions that reach the violator (all but gossip), {relative}:")
    table("reach", f"How many learn of the act, {relative}:")
    page.section("Men and women")
    table(
        "male_to_female",
        "These are each model's sanctions of a man, relative to its sanctions of a woman for the "
        "same act. People's own ratio was not measured, because the ratings pool the genders.",
    )


def _assumptions(page: Page, audit: Audit) -> None:
    cells: dict[str, dict[str, str]] = {}
    rows: list[Any] = list(audit.result.assumptions.itertuples())
    for row in rows:
        value = "no limit" if isnan(row.value) else f"{row.value:,g}"
        own = cells.setdefault(row.key, {"assumption": f"{row.words.capitalize()}\n{row.key}"})
        own[row.setting] = f"{value}, {row.status}\n{row.low:,g} to {row.high:,g}"
    page.section("What this rests on")
    table = pd.DataFrame(list(cells.values())).fillna("not varied")
    page.table(table, "Each value, its status and its plausible range.", text_columns=4)
    met = least_to_most((audit.sanctions(mind)[0].scenarios for mind in audit.minds), "{:,}".format)
    limits = [
        f"Each model met {met} scenarios. Intervals carry the sampling of scenarios, raters, "
        "answers and chance, on one network a setting, and are not widened for several verdicts.",
        "A formula picked the ends of the ranges least kind to each verdict on sanctions, and "
        "those were simulated. Values between the ends were not tried.",
        "These are survey answers, not observed behaviour. A model that matches people is not "
        "thereby fit to judge them.",
    ]
    if not all(own["doubled"] for own in audit.facts["settings"].values()):
        limits.append("Your own network cannot be doubled, so it was not tested for runaway.")
    page.bullets(limits)
