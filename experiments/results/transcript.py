"""One cascade as a story: who saw, who told whom, and what each said and did."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from ...agents.human import CONTROLS
from ...agents.names import LIVE, SURVEYED
from ...scenarios.errors import InputError, listing, unknown_name
from ...scenarios.vocabulary import SANCTIONS, Action, Tie
from .result import Result

TIE_WORDS: dict[str, str] = {
    Tie.STRONG: "a friend",
    Tie.WEAK: "an acquaintance",
    Tie.STRANGER: "a stranger",
}
DEEDS: dict[str, str] = {
    Action.DO_NOTHING: "did nothing",
    Action.STAY_AWAY: "stayed away from {}",
    Action.GOSSIP: "gossiped",
    Action.VERBAL_CONFRONTATION: "rebuked {}",
    Action.PHYSICAL_CONFRONTATION: "confronted {} physically",
    Action.INFORM_AUTHORITY: "reported {}",
    Action.SUPPORT: "supported {}",
    Action.PRAISE: "praised {}",
}
FALSE_ACCUSATION = "false_accusation"


def transcript(
    result: Result, incident: int, mind: str | None, replicate: int, replay: Callable[[], Result]
) -> str:
    logs = [getattr(result, name) for name in ("events", "stories") if name in result.tables]
    if result.manifest["command"] == "compare":
        minds, count = list(result.summary["mind"].unique()), result.manifest["study"]["incidents"]
        if incident not in range(count):
            raise InputError(
                f"There is no incident {incident!r}. Choose one from 0 to {count - 1}."
            )
    elif logs:
        minds = list(logs[0]["mind"].unique())
    else:
        raise InputError("This result kept no events. Those of compare do, and of run by default.")
    if mind is None:  # a mind that gives its words has more to tell, and the baseline has least
        others = [name for name in minds[1:] if name not in CONTROLS] or minds[-1:] or [""]
        mind = min(others, key=lambda name: not name.startswith(LIVE))
    elif mind not in minds:
        raise unknown_name("mind", mind, minds)
    for log in logs:
        chosen = log["mind"].eq(mind) & log["incident"].eq(incident)
        if len(events := log[chosen & (log.get("replicate", 0) == replicate)]):
            return "\n".join([f"Incident {incident} under {mind}", *story(result, events)])
    if result.manifest["command"] != "compare" or replicate:
        raise InputError(
            f"Under {mind}, nobody learned of an incident {incident!r} in replicate {replicate}. "
            "Choose one from the column `incident` of the events."
        )
    if not result.incidents.query("mind == @mind and incident == @incident")["reach"].item():
        return f"Incident {incident} under {mind}\nNobody saw it."
    named = str([*minds, *result.manifest["study"]["minds"]])
    if result.manifest["objects"] or LIVE in named or SURVEYED in named or ".py:" in named:
        raise InputError(
            f"The events of incident {incident} were not kept for {mind}. Call compare again with "
            f"stories=[{incident}]."
        )
    return transcript(replay(), incident, mind, replicate, replay)


def story(result: Result, events: pd.DataFrame) -> Iterator[str]:
    """The lines of one incident's `events`: the act, a line for each person, and the totals."""
    people: list[Any] = list(events.sort_values("hop", kind="stable").itertuples())
    first, told = people[0], {}
    for row in people:
        told.setdefault(row.told_by, []).append(str(row.person))
    cause, deed = getattr(first, "cause", ""), act(result, first.scenario, first.violator_gender)
    who = f"At step {first.step}, person" if hasattr(first, "step") else "Person"
    who += f" {first.violator} ({first.violator_gender})"
    if cause == FALSE_ACCUSATION:
        yield f"{who} was falsely accused of this: {deed}"
    elif getattr(first, "parent", -1) >= 0:
        yield f"{who} was judged for their part in incident {first.parent} ({cause})."
    else:
        yield f"{who} did this: {deed}"
    for row in people:
        line = f"Person {row.person}, {TIE_WORDS[row.tie]}, {part_in_it(row)}."
        if hearers := told.get(row.person):
            line += f" They told {'persons' if hearers[1:] else 'person'} {listing(hearers)}."
        elif row.action == Action.GOSSIP:
            line += " Nobody new heard it."
        for label, words in (("Reason", row.reason), ("Words", row.message)):
            line += f" {label}: {_quoted(words)}" if isinstance(words, str) and words else ""
        yield line
    sanctions = events["action"].isin(SANCTIONS).sum()
    yield f"People who learned of it: {len(events):,}. Sanctions: {sanctions:,}."


def act(result: Result, scenario: str, gender: str) -> str:
    """The text that the models were given for this gender, or failing that our gist of it."""
    acts = result.acts.itertuples(index=False) if "acts" in result.tables else ()
    text, gist = next((row[2:] for row in acts if row[:2] == (scenario, gender)), ("", ""))
    if isinstance(text, str) and text:
        return f"{_quoted(text)} (scenario {scenario})"
    if isinstance(gist, str) and gist:
        return f"{gist} (a model-written summary of scenario {scenario})."
    return f"the act of scenario {scenario}."


def part_in_it(row: Any, name: Callable[[int], str] = "person {}".format) -> str:
    """How the person of one event learned of the incident, and what they did."""
    is_false = getattr(row, "cause", "") == FALSE_ACCUSATION
    learned = "heard the accusation first" if is_false else "saw it"
    learned = f"heard it from {name(row.told_by)}" if row.hop else learned
    return f"{learned} and {_deed(row, name(row.violator))}"


def _deed(row: Any, violator: str) -> str:
    if not row.heeded:
        return "paid it no heed"
    if pd.isna(row.action):
        return "gave no answer"
    intended = getattr(row, "intended", row.action)
    changed = f", though they had chosen “{str(intended).replace('_', ' ')}”"
    return DEEDS[row.action].format(violator) + changed * (intended != row.action)


def _quoted(text: str) -> str:
    """On one line, and without anything that a terminal would obey."""
    return f"“{''.join(filter(str.isprintable, ' '.join(text.split())))}”"
