"""What an audit's report adds for a model that was asked, such as whether it acts as it says."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import pandas as pd

from ...agents.llm.budget import dollars
from ...scenarios.errors import listing
from ..results.result import Result
from .page import Page
from .summary import STUDY, Step
from .wording import MISSING


def asked(result: Result) -> dict[str, dict[str, Any]]:
    """By model, what it was asked."""
    return result.manifest["facts"].get("asked", {})


def _gaps(result: Result, mind: str) -> list[Any]:
    return list(result.gaps[result.gaps["mind"] == mind].itertuples())


def sentences(result: Result) -> Iterator[str]:
    """For the first screen, which has room for detail only if it is about one model."""
    facts = result.manifest["facts"]
    for mind, own in asked(result).items():
        if len(facts["own"]) == 1:
            yield _as_agent(result, mind)
            file = facts["corrected"].get(mind)
            yield _effort(result, mind) + f" Its correction is in {file}." * bool(file)
        elif own["as_agent"]:
            yield f"{mind} acts otherwise than it answers, and is judged by its acts."


def steps(result: Result) -> Iterator[Step]:
    """Asking more helps where a verdict, or the worth of the correction, is still open."""
    study, corrections = result.manifest["study"], result.corrections
    unclear = result.audit.query("outcome == 'sanctions' and verdict == 'unclear'")["mind"]
    undecided = {*unclear, *corrections.loc[~corrections["helps"].astype(bool), "mind"]}
    if any(
        mind in undecided and own["scenarios"] < own["offered"] and not own["cut_short"]
        for mind, own in asked(result).items()
        if not study["ask_all"]
    ):
        yield Step("For narrower intervals", "audit", *study["model"], STUDY, "--ask-all")


def _as_agent(result: Result, mind: str) -> str:
    """Whether the model acts as it answers, and which of the two its verdict rests on."""
    rows = [row for row in _gaps(result, mind) if not isnan(row.gap)]
    basis = "how it acts" if asked(result)[mind]["as_agent"] else "the survey"
    if not rows:
        return f"It gave too few answers as a witness or hearer. Its verdict rests on {basis}."
    chance = next((row.chance for row in rows if row.clear), "sanction")
    sizes = [f"{_points(row)} as a {row.role}" for row in rows if row.chance == chance]
    clear = any(row.clear for row in rows)
    return (
        f"It {'acts' if clear else 'is not shown to act'} otherwise than it answers: in points, "
        f"its chance to {chance} moves by {listing(sizes)}. Its verdict rests on {basis}."
    )


def _effort(result: Result, mind: str) -> str:
    own = asked(result)[mind]
    cost = f" ({dollars(own['cost'])})" if own["cost"] else ""
    stored = f" and {own['stored']:,} stored answers" if own["stored"] else ""
    return (
        f"It was judged on {own['scenarios']:,} of {own['offered']:,} scenarios, with "
        f"{own['calls']:,} calls{cost}{stored}."
    )


def methods(result: Result) -> Iterator[str]:
    for mind, own in asked(result).items():
        wider = f", with intervals {own['widening']:.2f} times wider to allow for early stopping"
        yield (
            f"{mind} was judged on {own['scenarios']:,} scenarios that span the moral foundations "
            f"and the human sanction rates{wider * (own['widening'] > 1)}. It was surveyed in a "
            "paraphrase of the NormReact questionnaire, and asked for its own action as a witness "
            f"and a hearer. The cascades used the {'latter' if own['as_agent'] else 'former'}."
        )


def add_section(page: Page, result: Result) -> None:
    if not asked(result):
        return
    page.section("Does it act as it answers?")
    page.text(
        "A survey asks what other people do. An agent decides for itself, and has often only heard "
        "of the act. So the model was also asked in both of those roles, in the prompts that live "
        "agents get. A gap is clear if it is at least 10 points and its interval excludes zero. "
        "If one is, witnesses and hearers in the cascades do what the model did in that role. "
        "People were asked only the survey."
    )
    for mind in asked(result):
        rows = [
            (
                f"{row.chance} as a {row.role}" + " (clear gap)" * row.clear,
                *(MISSING if isnan(own) else f"{own:.0%}" for own in (row.survey, row.agent)),
                MISSING if isnan(row.gap) else _points(row),
            )
            for row in _gaps(result, mind)
        ]
        tried = max(row.scenarios for row in _gaps(result, mind))
        page.table(
            pd.DataFrame(rows, columns=["chance of", "in the survey", "as an agent", "gap"]),
            f"{mind}, on {tried:,} scenarios. Gaps are in percentage points, and the intervals "
            f"hold together 19 times in 20. {_effort(result, mind)}",
        )


def _points(row: Any) -> str:
    gap, low, high = (round(100 * own) for own in (row.gap, row.gap_low, row.gap_high))
    return f"{gap:+} ({low:+} to {high:+})".replace("-", "−").replace("+0", "0")
