"""A moment as plain data for the templates: the networks and their legend."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ...scenarios.vocabulary import SANCTIONS, Tie
from ...sim.engine.incidents import NOBODY
from ..report.style import ACTION_COLOURS, BLUE, GREEN, GREY, INK, ORANGE
from ..report.wording import spoken
from .moment import Moment
from .playback import Playback
from .society import Side
from .story import contacts_of, name_of, person_story, readiness, retold, tally, who_lives_here

RADIUS = 1000
"""Of the disc, in the drawing's units."""
UNHEEDED, UNAWARE, HOLDER = "white", "#76828e", "#cfe6f5"
SIDE_COLOURS = (INK, BLUE)
# The report's markers, as paths of about one area.
SHAPES: dict[str, str] = {
    Tie.STRONG: "M-.95-.95h1.9v1.9h-1.9z",
    Tie.WEAK: "M0-1.35L1.25.85h-2.5z",
    Tie.STRANGER: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0z",
    "violator": "M0-1.9L.45-.6L1.8-.6L.72.24L1.12 1.54L0 .76L-1.12 1.54L-.72.24L-1.8-.6L-.45-.6z",
}
# For each kind of tie its colour, and its width in the drawing's units.
TIE_PENS = {Tie.WEAK: ("#bcc6d0", 4), Tie.STRONG: ("#7c8996", 7)}


def backdrop(playback: Playback, side: Side) -> str:
    """What seldom changes from hop to hop. As JSON text, so that Vue does not watch every tie."""
    world, people = side.world, playback.network.people
    is_compared = np.array([mind.label == side.label for mind in world.minds])[world.mind_of]
    source, target, strong = side.ties.ties()
    pairs, faint = np.column_stack([source, target]), min(0.8, (500 / (len(source) + 1)) ** 0.6)
    drawn = {
        "ties": [
            {"ends": own.ravel().tolist(), "colour": colour, "width": width, "opacity": faint}
            for own, (colour, width) in zip(
                (pairs[~strong], pairs[strong]), TIE_PENS.values(), strict=True
            )
        ],
        "colours": {"unaware": UNAWARE, "holder": HOLDER},
        "size": RADIUS * min(0.5 / np.sqrt(people), 0.05),
        "points": np.rint(playback.places * RADIUS).astype(int).tolist(),
        "names": [name_of(playback.network, person) for person in range(people)],
        "holders": [] if is_compared.all() else np.flatnonzero(is_compared).tolist(),
    }
    return json.dumps(drawn)


def cascade(playback: Playback, moment: Moment, side: Side, chosen: int | None) -> dict[str, Any]:
    """The people whom the incident has touched, and who told whom."""
    events, marks, links = moment.so_far(side), {}, []
    if len(events):
        violator = int(events["violator"].iloc[0])
        for person, tie in contacts_of(side.ties, violator).items():
            marks[person] = _mark(tie, UNAWARE, edge="none", scale=0.62)
        marks[violator] = _mark("violator", GREEN)
    event: Any
    for event in events.itertuples():
        is_gap = event.heeded and pd.isna(event.action)
        fill = ACTION_COLOURS.get(event.action, UNHEEDED)
        marks[event.person] = _mark(event.tie, fill, INK if event.heeded else GREY) | {
            "gap": is_gap,
            "fresh": event.hop == moment.hop,
        }
        saw = event.told_by == NOBODY
        links.append(
            {
                "ends": [event.violator if saw else event.told_by, event.person],
                "colour": INK if saw else ORANGE,
                "saw": saw,
                "fresh": event.hop == moment.hop,
            }
        )
    return {
        "label": side.label,
        "colour": SIDE_COLOURS[moment.sides.index(side)],
        "about": who_lives_here(playback, side),
        "retold": retold(moment, side),
        "tally": tally(moment, side),
        "readiness": readiness(moment, side),
        "marks": [{"person": person, **mark} for person, mark in marks.items()],
        "links": links,
        "chosen": chosen,
        "violator": 0 if moment.incident is None else int(moment.incident["violator"]),
        "contacts": {} if chosen is None else contacts_of(side.ties, chosen),
        "story": [] if chosen is None else person_story(moment, side, chosen),
    }


def _mark(shape: str, fill: str, edge: str = INK, scale: float = 1) -> dict[str, Any]:
    return {"shape": SHAPES[shape], "fill": fill, "edge": edge, "scale": scale}


def legend(playback: Playback) -> dict[str, list[dict[str, Any]]]:
    def entry(label: str, *mark: Any, **options: Any) -> dict[str, Any]:
        return {"label": label, **_mark(*mark, **options)}

    def line(label: str, colour: str, width: float, dashes: str = "") -> dict[str, Any]:
        path = {"shape": "M-2 0H2", "fill": "none", "edge": colour, "scale": 1}
        return {"label": label, **path, "width": width, "dashes": dashes}

    dot = Tie.STRANGER
    actions = {name: entry(spoken(name), dot, colour) for name, colour in ACTION_COLOURS.items()}
    holder = entry(f"holds {playback.moment.sides[1].label}", dot, HOLDER, "none", 1.7)
    return {
        "Sanctions": [entry for action, entry in actions.items() if action in SANCTIONS],
        "No sanction": [
            *(entry for action, entry in actions.items() if action not in SANCTIONS),
            entry("heard, did not heed", dot, UNHEEDED, GREY),
        ],
        "People": [
            entry("violator", "violator", GREEN),
            entry("violator's strong tie", Tie.STRONG, UNHEEDED),
            entry("violator's weak tie", Tie.WEAK, UNHEEDED),
            entry("stranger", dot, UNHEEDED),
            entry("has not heard", dot, UNAWARE, "none", 0.5),
            *([holder] if 0 < playback.study.share < 1 else []),
        ],
        "Lines": [
            line("saw it", INK, 1.5, "2 3"),
            line("was told (thick: this hop)", ORANGE, 2.5),
            line("strong tie", TIE_PENS[Tie.STRONG][0], 1.8),
            line("weak tie", TIE_PENS[Tie.WEAK][0], 1.2),
            line("chosen person's tie", BLUE, 1.2),
        ],
    }
