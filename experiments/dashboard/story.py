"""A moment in words: the incident, each society's tally, and what one person heard and did."""

from typing import Any

import pandas as pd

from ...agents.human import HumanMind
from ...scenarios.errors import InputError, listing
from ...scenarios.scenario_sets import labelled
from ...scenarios.vocabulary import GENDERS, IS_SANCTION, SANCTIONS, TIES, Gender, Scenario, Tie
from ...sim.engine.incidents import NOBODY
from ...sim.network import Network
from ...sim.society.initialisation import stated_genders
from ..report.wording import spoken
from .moment import VIOLATIONS, Moment
from .playback import Playback
from .society import Side

RELATIONS: dict[str, str] = {
    Tie.STRONG: "A strong tie of the violator.",
    Tie.WEAK: "A weak tie of the violator.",
    Tie.STRANGER: "A stranger to the violator.",
}
OFFENCES = {"retaliation": "hitting back", "metanorm": "letting a violation pass"}


def name_of(network: Network, person: int) -> str:
    return f"Person {person}" if network.names is None else str(network.names[person])


def find_person(network: Network, text: str) -> int:
    """By their name, or by a part of it that nobody shares."""
    text, names = text.strip(), [name_of(network, person) for person in range(network.people)]
    wanted = text.casefold()
    fits = (
        [name for name in names if name == text]
        or [name for name in names if name.casefold() in (wanted, f"person {wanted}")]
        or [name for name in names if wanted in name.casefold()]
    )
    if len(fits) != 1:
        several = f"{len(fits):,} names fit, such as {listing(fits[:2])}."
        raise InputError(several if fits else f"Nobody is called “{text}”.")
    return names.index(fits[0])


def contacts_of(network: Network, person: int) -> dict[int, Tie]:
    start, middle, end = network.bounds[person]
    strong, weak = network.contacts[start:middle].tolist(), network.contacts[middle:end].tolist()
    return dict.fromkeys(strong, Tie.STRONG) | dict.fromkeys(weak, Tie.WEAK)


def headline(moment: Moment, steps: int) -> dict[str, str]:
    incident, scenario, network = moment.incident, moment.scenario, moment.sides[0].ties
    when = f"Step {moment.step:,} of {steps:,}"
    if incident is None or scenario is None:
        quiet = "Nobody saw a violation in its last step."
        return {"title": "The run has ended", "text": quiet, "when": when}
    who, cause = name_of(network, incident["violator"]), incident["cause"]
    is_ours = scenario.gist == labelled(Scenario(*scenario.key)).gist != ""
    act = scenario.gist or "breaks a norm"
    if cause in VIOLATIONS:
        title = f"{who}{'' if is_ours or not scenario.gist else ':'} {act}"
    elif cause in OFFENCES:
        title = f"{who} is blamed for {OFFENCES[cause]}, after this act: {act}"
    else:
        title = f"{who} faces a {spoken(cause)}: {act}"
    gender = Gender(incident["violator_gender"])
    is_stated = stated_genders(network)[incident["violator"]] >= 0
    foundation = f" ({scenario.foundation})" if scenario.foundation else ""
    victim = incident["victim"]
    text = f"{name_of(network, victim)} is harmed. " if victim != NOBODY else ""
    text += f"Scenario {scenario.id}{foundation}{', in our model-written summary' * is_ours}. "
    text += f"Reactions are to its {gender} wording{', picked at random' * (not is_stated)}"
    return {
        "title": title,
        "text": text + (f": “{story}”" if (story := scenario.text(gender)) else "."),
        "when": f"{when} · incident {moment.place + 1} of {len(moment.incidents)} · "
        f"hop {moment.hop}",
    }


def policy_status(playback: Playback, step: int) -> str:
    def status(start: int, stop: int | None) -> str:
        if step < start:
            return f"starts at step {start:,}"
        if stop is not None and step > stop:
            return f"ended at step {stop:,}"
        return f"has held since step {start:,}"

    statuses = dict.fromkeys(status(max(part.start, 1), part.stop) for part in playback.parts)
    said = " and ".join(statuses if len(statuses) == 1 else (f"in part {s}" for s in statuses))
    return f"Policy “{spoken(playback.policy)}” {said}" if statuses else ""


def who_lives_here(playback: Playback, side: Side) -> str:
    world, baseline = side.world, playback.baseline
    share = pd.Series([mind is not baseline for mind in world.minds])[world.mind_of].mean()
    if share == 0 and isinstance(baseline, HumanMind):
        return f"Everybody reacts as surveyed people say others {world.framing}."
    if share == 0:
        return f"The baseline: {baseline.label} decides how everybody reacts."
    if share == 1:
        return "The same people and luck, but this mind decides how they react."
    return f"The same people and luck, but this mind decides for {share:.0%} of them."


def tally(moment: Moment, side: Side) -> str:
    events = moment.so_far(side)
    if events.empty:
        return "It did not happen here, or went unseen." if moment.incidents else ""
    sanctions = events["action"].isin(SANCTIONS).sum()
    gaps = (events["heeded"] & events["action"].isna()).sum()
    counts = f"{len(events):,} learned of it · {sanctions:,} sanctioned it"
    return counts + (f" · {gaps:,} gave no answer" if gaps else "")


def readiness(moment: Moment, side: Side) -> str:
    """The chance that the side's own mind sanctions this act, if it is a table."""
    incident, scenario, world = moment.incident, moment.scenario, side.world
    held = [place for place, mind in enumerate(world.minds) if mind.label == side.label]
    table = world.minds[held[0]].table([scenario], world.framing) if held and scenario else None
    if table is None or incident is None:
        return ""
    chances = table.chances[0, GENDERS.index(incident["violator_gender"])] @ IS_SANCTION
    parts = (f"{tie} {chance:.0%}" for tie, chance in zip(TIES, chances, strict=True))
    return f"Chance to sanction, by tie: {', '.join(parts)}"


def person_story(moment: Moment, side: Side, person: int) -> list[str]:
    """What the person heard, from whom, and what they did, up to the hop that is showing."""
    network, events, incident = side.ties, moment.so_far(side), moment.incident
    mind = side.world.minds[side.world.mind_of[person]].label
    lines = [f"Has the {mind} mind."]
    if incident is None or events.empty:
        return lines
    if person == incident["violator"]:
        return [
            *lines,
            "Is the violator." if incident["cause"] in VIOLATIONS else "Is the accused.",
        ]
    lines += ["Is harmed by the act."] * int(person == incident["victim"])
    if (own := events[events["person"] == person]).empty:
        tie = contacts_of(network, incident["violator"]).get(person, Tie.STRANGER)
        return [*lines, RELATIONS[tie], "Has not heard of it."]
    event: Any = own.iloc[0]
    lines += [RELATIONS[event.tie], _source(network, event)]
    lines += [f"Was told: “{said}”" for said in _message(events, event.told_by)]
    lines += _reaction(network, event)
    lines += [f"Said: “{said}”" for said in _message(events, person)]
    if told := [name_of(network, p) for p in events.loc[events["told_by"] == person, "person"]]:
        lines.append(f"Told {listing(told)}.")
    return lines


def retold(moment: Moment, side: Side) -> str:
    """The newest of the messages that have reached somebody."""
    events = moment.so_far(side)
    speakers = events.loc[events["message"].notna() & (events["message"] != ""), "person"]
    for teller in speakers[speakers.isin(events["told_by"])][::-1]:
        for said in _message(events, teller):
            return f"{name_of(side.ties, teller)} passed it on as: “{said}”"
    return ""


def _message(events: pd.DataFrame, person: int) -> list[str]:
    """What they said as they gossiped, if their mind gave words."""
    return [said for said in events.loc[events["person"] == person, "message"].dropna() if said]


def _source(network: Network, event: Any) -> str:
    if event.told_by == NOBODY:
        return "Saw it happen."
    tie = contacts_of(network, event.person).get(event.told_by)
    relation = f", a {tie} tie of theirs," if tie else ""
    return f"Heard it from {name_of(network, event.told_by)}{relation} at hop {event.hop}."


def _reaction(network: Network, event: Any) -> list[str]:
    if not event.heeded:
        return ["Did not heed it."]
    if pd.isna(event.action):
        return ["Their mind gave no answer."]
    lines = [f"Action: {spoken(event.action)}."]
    if event.intended != event.action:
        lines.append(f"Without the policy: {spoken(event.intended)}.")
    if event.reason:
        lines.append(f"Reason: “{event.reason}”")
    if not pd.isna(event.emotions) and event.emotions:
        lines.append(f"Felt {listing(event.emotions.split())}.")
    if offence := OFFENCES.get(event.sanctioned_for):
        by = name_of(network, event.sanctioned_by)
        hit_back = event.sanctioned_for == "retaliation"
        lines.append("The violator hit back." if hit_back else f"Sanctioned by {by} for {offence}.")
    return lines
