"""A moment as plain data for the page: its words, its two drawings and its charts."""

import json
import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csgraph
from scipy.spatial.distance import cdist

from ...agents.corrected import CorrectedMind
from ...agents.human import HumanMind
from ...agents.mind import Mind
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError, listing
from ...scenarios.scenario_sets import labelled
from ...scenarios.vocabulary import ACTIONS, GENDERS, IS_SANCTION, SANCTIONS, TIES, Scenario, Tie
from ...sim.engine.incidents import NOBODY
from ...sim.network import Network
from ...sim.society.policies.replacing import OwnPolicy
from ...sim.society.policy_parts import idle_notes
from ...sim.society.submodel import overrides
from ..report.style import ACTION_COLOURS, BLUE, GREEN, GREY, INK
from ..report.wording import spoken
from ..results.transcript import FALSE_ACCUSATION, TIE_WORDS, part_in_it
from ..study.minds import is_live
from .playback import VIOLATIONS, Moment, Playback, Side, count_sanctions

STROKED = re.compile(r"LATIN \w+ LETTER (?:DOTLESS )?(\w)\b")
OFFENCES = {"retaliation": "hitting back", "metanorm": "letting an act pass"}
SWAYING_HOOKS = ("sanction_odds", "reconsider", "restrict", "after_hop", "react")

RADIUS = 1000  # of the disc, in the drawing's units
PIVOTS, WEAK_TIE_LENGTH, GOLDEN_ANGLE = 60, 6, np.pi * (3 - np.sqrt(5))
UNHEEDED, UNAWARE, HOLDER, POLICY_SHADE = "white", "#76828e", "#cfe6f5", "rgba(0, 158, 115, 0.12)"
SIDE_COLOURS = (INK, BLUE)
# The report's markers, as paths of about one area.
SHAPES: dict[str, str] = {
    Tie.STRONG: "M-.95-.95h1.9v1.9h-1.9z",
    Tie.WEAK: "M0-1.35L1.25.85h-2.5z",
    Tie.STRANGER: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0z",
    "violator": "M0-1.9L.45-.6L1.8-.6L.72.24L1.12 1.54L0 .76L-1.12 1.54L-.72.24L-1.8-.6L-.45-.6z",
}
CHARTS = {
    "sanctions": "Sanctions, in all incidents so far",
    "violations": "Violations so far",
    "ostracised": "People who are ostracised",
}
MOST_POINTS = 400


@lru_cache(maxsize=8)
def names(network: Network) -> list[str]:
    numbered = (f"Person {person}" for person in range(network.people))
    return [*map(str, numbered if network.names is None else network.names)]


def find_person(network: Network, text: str) -> int:
    """By their name, or by a part of it that nobody shares."""
    text, called, wanted = text.strip(), names(network), _plain(text.strip())
    fits = (
        [name for name in called if name == text]
        or [name for name in called if _plain(name) in (wanted, f"person {wanted}")]
        or [name for name in called if wanted in _plain(name)]
    )
    if len(fits) != 1:
        several = f"{len(fits):,} names fit, such as {listing(fits[:2])}."
        raise InputError(several if fits else f"Nobody is called “{text}”.")
    return called.index(fits[0])


def _plain(text: str) -> str:
    """Without capitals, accents or strokes. Only its Unicode name shows that ø is an o."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    bare = (STROKED.match(unicodedata.name(c, "")) or (c, c) for c in letters)
    return "".join(found[1] for found in bare).casefold()


def _contacts(network: Network, person: int) -> dict[int, Tie]:
    start, middle, end = network.bounds[person]
    strong, weak = network.contacts[start:middle].tolist(), network.contacts[middle:end].tolist()
    return dict.fromkeys(strong, Tie.STRONG) | dict.fromkeys(weak, Tie.WEAK)


def headline(now: Playback, moment: Moment) -> dict[str, str]:
    incident, when = moment.incident, f"Step {moment.step:,} of {now.study.steps:,}"
    if incident is None:
        return {"title": "The run has ended", "text": "Its last step was quiet.", "when": when}
    scenario = next(own for own in now.plan.study_minds.scenarios if own.id == incident.scenario)
    who, act = names(now.network)[incident.violator], scenario.gist or "breaks a norm"
    is_ours = scenario.gist == labelled(Scenario(*scenario.key)).gist != ""
    title, text = f"{who}{'' if is_ours or not scenario.gist else ':'} {act}", []
    if incident.cause == FALSE_ACCUSATION:
        title, text = f"{who} is falsely accused of this: {act}", ["It never happened."]
    elif incident.cause in OFFENCES:
        title = f"{who} is blamed for {OFFENCES[incident.cause]}"
        text = [f"People judge that as they would the act that was at issue: {act}."]
    elif incident.victim != NOBODY:
        text = [f"{names(now.network)[incident.victim]} is harmed."]
    source = "our model-written summary of NormReact's " * is_ours
    wording = scenario.text(incident.violator_gender)
    text.append(f"The act is {source}scenario {scenario.id}{f': “{wording}”' if wording else '.'}")
    when += f" · incident {moment.place + 1} of {len(moment.incidents)} · hop {moment.hop}"
    return {"title": title, "text": " ".join(text), "when": when}


def policy_status(now: Playback, step: int) -> str:
    def status(start: int, stop: int | None) -> str:
        if step < start:
            return f"starts at step {start:,}"
        return f"ended at step {stop:,}" if stop and step > stop else "is in force"

    statuses = dict.fromkeys(status(part.start, part.stop) for part in now.parts)
    said = " and ".join(statuses if len(statuses) == 1 else (f"in part {s}" for s in statuses))
    return f"The policy “{spoken(now.policy)}” {said}." if statuses else ""


def policy_purpose(now: Playback) -> str:
    kinds = dict.fromkeys(type(part) for part in now.parts if not isinstance(part, OwnPolicy))
    return " ".join(kind.__doc__ or "" for kind in kinds)


def idle_warnings(now: Playback, moment: Moment) -> tuple[list[str], list[str]]:
    """Why the policy can do nothing, or that it has done nothing; and the same for mechanisms."""
    idle, anyway = idle_notes(now.parts, now.study), idle_notes(None, now.study)
    own = [note for note in idle if note not in anyway]
    is_tried = len(moment.without_policy) == 2 and any(p.start < moment.step for p in now.parts)
    if is_tried and all(
        np.array_equal(moment.counts(side, column), moment.counts(control, column))
        for side, control in zip(moment.sides, moment.without_policy, strict=True)
        for column in CHARTS
    ):
        own = own or ["So far this policy has changed nothing in the charts."]
    return own, [note for note in idle if note in anyway]


def _decider(mind: Mind) -> str:
    if isinstance(mind, HumanMind):
        return "one surveyed person for all" if mind.cloned else "a survey of real people"
    if isinstance(mind, CorrectedMind):
        return "a corrected language model"
    is_model = isinstance(mind, RecordedMind) or is_live(mind)
    return "a language model" if is_model else f"the mind “{mind.label}”"


def who_decides(side: Side) -> str:
    shares = pd.Series([*map(_decider, side.world.minds)])[side.mind_of].value_counts(True)
    parts = [f"{who} for {share:.0%}" if share < 1 else str(who) for who, share in shares.items()]
    return f"Reactions come from {listing(parts)}{' of the people' * bool(parts[1:])}."


def tally(moment: Moment, side: Side) -> str:
    events = moment.so_far(side)
    if events.empty:
        return "It did not happen here, or went unseen." if moment.incidents else ""
    sanctions, later = count_sanctions(events)
    gaps = (events["heeded"] & events["action"].isna()).sum()
    counts = f"Reached {len(events):,} of {side.ties.people:,} · sanctions: {sanctions:,}"
    return (
        counts + f", and {later:,} in turn" * bool(later) + f" · no answer: {gaps:,}" * bool(gaps)
    )


def readiness(now: Playback, moment: Moment, side: Side) -> str:
    """The chance to sanction at this hop, over the minds that people hold, if these are tables."""
    incident, world, shares = moment.incident, side.world, np.bincount(side.mind_of)
    held = [(world.tables[place], shares[place]) for place in np.flatnonzero(shares)]
    if incident is None or not all(table for table, _ in held):
        return ""
    row = [scenario.id for scenario in world.scenarios].index(incident.scenario)
    at = row, GENDERS.index(incident.violator_gender)
    chances: Any = sum((t.heard if moment.hop else t.chances)[at] * n for t, n in held if t)
    parts = [part for part in now.parts if part.in_force(moment.step) and part.strength]
    for rule, strength in [(rule, part.strength) for part in parts for rule in part.replacements()]:
        applies = np.outer([t in rule.ties for t in TIES], [a in rule.actions for a in ACTIONS])
        if rule.from_hop <= moment.hop <= rule.to_hop:
            moved = chances * applies * rule.people * rule.chance * strength
            chances = chances - moved + np.outer(moved.sum(axis=1), [a == rule.by for a in ACTIONS])
    society = now.study.society
    swaying = [("mechanisms", society.submodels[name]) for name in society.active]
    swaying += [("the policy", part) for part in parts]
    names = [name for name, own in swaying if any(overrides(type(own), h) for h in SWAYING_HOOKS)]
    before = f", before the effect of {listing([*dict.fromkeys(names)])}" * bool(names)
    by_tie = zip(TIES, chances @ IS_SANCTION / shares.sum(), strict=True)
    said = listing([f"{chance:.0%} for {TIE_WORDS[tie]}" for tie, chance in by_tie])
    return f"Chance to sanction at this hop{before}: {said}."


def person_story(now: Playback, moment: Moment, side: Side, person: int) -> list[str]:
    """What the person heard, from whom, and what they did, up to the hop that is showing."""
    events, incident, name = moment.so_far(side), moment.incident, names(now.network).__getitem__
    mind = side.world.minds[side.mind_of[person]]
    lines = [f"Reacts as {mind.label}."] if np.ptp(side.mind_of) else []
    if events.empty:
        return [*lines, "Has heard of nothing."]
    if person == incident.violator:
        return [*lines, f"Is the {_role(moment)}."]
    lines += ["Is harmed by the act."] * int(person == incident.victim)
    tie = _contacts(side.ties, incident.violator).get(person, Tie.STRANGER)
    lines.append(f"Is {TIE_WORDS[tie]} to {name(incident.violator)}.")
    event: Any = next(events[events["person"] == person].itertuples(), None)
    if event is None:
        return [*lines, "Has not heard of it."]
    part = part_in_it(event, name)
    lines.append(f"{part[0].upper()}{part[1:]}.")
    lines += [f"Was told: “{said}”" for said in _message(events, event.told_by)]
    lines += [f"Reason: “{event.reason}”"] * bool(event.reason)
    if isinstance(event.emotions, str) and event.emotions:
        lines.append(f"Felt {listing(event.emotions.split())}.")
    lines += [f"Said: “{said}”" for said in _message(events, person)]
    if told := [*map(name, events.loc[events["told_by"] == person, "person"])]:
        lines.append(f"Told {listing(told)}.")
    if event.sanctioned_for in OFFENCES:
        why = "who hit back" if event.sanctioned_for == "retaliation" else "for letting it pass"
        lines.append(f"Was sanctioned in turn by {name(event.sanctioned_by)}, {why}.")
    return lines


def _role(moment: Moment) -> str:
    is_violation = moment.incident is None or moment.incident.cause in VIOLATIONS
    return "violator" if is_violation else "accused"


def retold(now: Playback, moment: Moment, side: Side) -> str:
    """The newest of the messages that have reached somebody."""
    events = moment.so_far(side)
    for teller in events.loc[events["message"].fillna("") != "", "person"][::-1]:
        if teller in events["told_by"].to_numpy():
            return f"{names(now.network)[teller]} passed it on as: “{_message(events, teller)[0]}”"
    return ""


def _message(events: pd.DataFrame, person: int) -> list[str]:
    """What they said as they gossiped, if their mind gave words."""
    return [said for said in events.loc[events["person"] == person, "message"].dropna() if said]


def lay_out(network: Network) -> Floats:
    """[person, 2]: places in the unit disc, near the person's ties and clear of each other."""
    return _places(network.people, np.array(network.ties(), np.int32).tobytes())


@lru_cache(maxsize=8)
def _places(people: int, ties: bytes) -> Floats:
    # Pivot MDS (Brandes and Pich 2007), as a spring layout takes over 10 s for 2,000 people.
    source, target, strong = np.frombuffer(ties, np.int32).reshape(3, -1)
    lengths = coo_array((np.where(strong, 1, WEAK_TIE_LENGTH), (source, target)), (people, people))
    pivots = np.random.default_rng(0).permutation(people)[:PIVOTS]
    squares = csgraph.dijkstra(lengths.tocsr(), directed=False, indices=pivots).T ** 2
    squares = np.minimum(squares, squares[np.isfinite(squares)].max())
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    wanted = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    # Each group with no tie to the rest gets a patch of its own, the largest in the middle.
    island_of = csgraph.connected_components(lengths, directed=False)[1]
    shares, taken = np.bincount(island_of) / people, 0.0
    for turn, island in enumerate(np.argsort(-shares, kind="stable")):
        own = wanted[island_of == island] - wanted[island_of == island].mean(axis=0)
        own *= shares[island] / (2 * own.std() + 1e-12)
        centre = np.sqrt(taken) * np.exp(1j * GOLDEN_ANGLE * turn)
        wanted[island_of == island] = own + np.array([centre.real, centre.imag])
        taken += shares[island]
    # Each takes a seat on a sunflower spiral, so that nobody hides another from a click.
    turns = np.arange(people)
    spiral = np.sqrt((turns + 0.5) / people) * np.exp(1j * GOLDEN_ANGLE * turns)
    seats = np.column_stack([spiral.real, spiral.imag])
    return seats[linear_sum_assignment(cdist(wanted, seats, "sqeuclidean"))[1]]


def backdrop(now: Playback, side: Side) -> str:
    """What seldom changes from hop to hop. As JSON text, so that Vue does not watch every tie."""
    people, (source, target, strong) = now.network.people, side.ties.ties()
    is_compared = np.array([mind.label == side.label for mind in side.world.minds])[side.mind_of]
    pairs = np.column_stack([source, target])
    drawn = {
        "ties": {"weak": pairs[~strong].ravel().tolist(), "strong": pairs[strong].ravel().tolist()},
        "opacity": min(0.8, (500 / (len(source) + 1)) ** 0.6),
        "colours": {"unaware": UNAWARE, "holder": HOLDER},
        "size": RADIUS * min(0.5 / np.sqrt(people), 0.05),
        "points": np.rint(lay_out(now.network) * RADIUS).astype(int).tolist(),
        "names": names(now.network),
        "holders": [] if is_compared.all() else np.flatnonzero(is_compared).tolist(),
    }
    return json.dumps(drawn)


def cascade(now: Playback, moment: Moment, side: Side, chosen: int | None) -> dict[str, Any]:
    """The people whom the incident has touched, who told whom, and the words around them."""
    events, marks, links = moment.so_far(side), {}, []
    violator = 0 if moment.incident is None else int(moment.incident.violator)
    if len(events):
        for person, tie in _contacts(side.ties, violator).items():
            marks[person] = _mark(tie, UNAWARE, edge="none", scale=0.62)
        marks[violator] = _mark("violator", GREEN)
    event: Any
    for event in events.itertuples():
        fresh, fill = event.hop == moment.hop, ACTION_COLOURS.get(event.action, UNHEEDED)
        marks[event.person] = _mark(event.tie, fill, INK if event.heeded else GREY)
        marks[event.person] |= {"gap": event.heeded and pd.isna(event.action), "fresh": fresh}
        starts = {"told": event.told_by} if event.hop else {"saw": violator}
        starts |= {"answered": event.sanctioned_by} if event.sanctioned_for in OFFENCES else {}
        links += [{"ends": [starts[k], event.person], "kind": k, "fresh": fresh} for k in starts]
    return {
        "label": side.label,
        "colour": SIDE_COLOURS[moment.sides.index(side)],
        "about": who_decides(side),
        "retold": retold(now, moment, side),
        "tally": tally(moment, side),
        "readiness": readiness(now, moment, side),
        "marks": [{"person": person, **mark} for person, mark in marks.items()],
        "links": links,
        "chosen": chosen,
        "violator": violator,
        "contacts": {} if chosen is None else _contacts(side.ties, chosen),
        "story": [] if chosen is None else person_story(now, moment, side, chosen),
    }


def _mark(shape: str, fill: str, edge: str = INK, scale: float = 1) -> dict[str, Any]:
    return {"shape": SHAPES[shape], "fill": fill, "edge": edge, "scale": scale}


def legend(now: Playback, moment: Moment) -> dict[str, Any]:
    """The marks by group, and the words for the line from the violator to the witnesses."""
    dot, groups = Tie.STRANGER, {"Sanctions": {}, "No sanction": {}}
    for action, colour in ACTION_COLOURS.items():
        group = "Sanctions" if action in SANCTIONS else "No sanction"
        groups[group][spoken(action)] = _mark(dot, colour)
    groups["No sanction"]["heard, but paid no heed"] = _mark(dot, UNHEEDED, GREY)
    people = {f"the {_role(moment)}": _mark("violator", GREEN)}
    people |= {TIE_WORDS[tie]: _mark(tie, UNHEEDED) for tie in TIES}
    people["has not heard"] = _mark(dot, UNAWARE, "none", 0.5)
    if 0 < now.study.share < 1:
        people[f"reacts as {moment.sides[1].label}"] = _mark(dot, HOLDER, "none", 1.7)
    is_false = getattr(moment.incident, "cause", "") == FALSE_ACCUSATION
    return {"marks": groups | {"People": people}, "saw": "heard it first" if is_false else "saw it"}


def charts(now: Playback, moment: Moment) -> list[dict[str, Any]]:
    """For each chart its title, each side's latest value, and its option for ECharts."""
    can_ostracise = "avoidance" in now.study.society.active
    return [_chart(now, moment, own) for own in CHARTS if own != "ostracised" or can_ostracise]


def _chart(now: Playback, moment: Moment, column: str) -> dict[str, Any]:
    steps = np.unique(np.linspace(0, moment.step, MOST_POINTS).round().astype(int))
    totals, series = [], []
    for side, colour, dashes in zip(moment.sides, SIDE_COLOURS, ("dashed", "solid"), strict=True):
        latest = []
        for own in (side, *(own for own in moment.without_policy if own.label == side.label)):
            values = moment.counts(own, column)
            values = values if column == "ostracised" else values.cumsum()
            latest.append(f"{values[-1]:,}")
            control_pen = {"type": "dotted", "width": 1.5, "opacity": 0.7}
            series.append(
                {
                    "type": "line",
                    "name": side.label if own is side else f"{side.label}, no policy",
                    "color": colour,
                    "z": 3 if dashes == "dashed" else 2,  # so that equal lines both show
                    "showSymbol": False,
                    "lineStyle": {"type": dashes} if own is side else control_pen,
                    "data": np.column_stack([steps, values[steps]]).tolist(),
                }
            )
        total = f"{side.label}: {latest[0]}" + "".join(f" (no policy: {n})" for n in latest[1:])
        has_gaps = bool(side.history.timeline["gaps"][: moment.step].any())
        totals.append((total + " (answers missing)" * has_gaps, colour))
    axis = {"type": "value", "minInterval": 1, "splitNumber": 3}
    below = {"name": "step", "nameLocation": "middle", "nameGap": 20, "splitLine": {"show": False}}
    if spans := {(max(part.start, 1), part.stop) for part in now.parts}:
        # The axis runs a little past a start that is still to come, so that its shade shows.
        last = max(moment.step, *(int(1.25 * start) + 1 for start, _ in spans))
        below |= {"max": last, "axisLabel": {"hideOverlap": True}}
        series[0]["markArea"] = {
            "silent": True,
            "itemStyle": {"color": POLICY_SHADE},
            "label": {"position": "insideTopLeft", "color": GREY, "fontSize": 11},
            "data": [
                [{"name": "policy", "xAxis": start}, {"xAxis": min(stop or last, last)}]
                for start, stop in spans
            ],
        }
    option = {
        "animation": False,
        "grid": {"left": 4, "right": 14, "top": 10, "bottom": 16, "containLabel": True},
        "tooltip": {"trigger": "axis", "renderMode": "richText", "confine": True},
        "xAxis": axis | below,
        "yAxis": axis,
        "series": series,
    }
    return {"title": CHARTS[column], "totals": totals, "option": option}
