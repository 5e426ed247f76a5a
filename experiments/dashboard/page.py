"""The Solara page. It draws a tab's session, and hands the user's actions to it."""
# Solara does not mark its public names as exported.
# pyright: reportPrivateImportUsage=false

from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from pathlib import Path
from threading import Thread
from time import sleep
from typing import Any
from urllib.parse import parse_qsl

import solara
from solara.server.kernel_context import PageStatus, get_current_context

from ..report.wording import meaning
from . import scene
from .charts import charts
from .controls import Changes, Controls
from .menus import MECHANISMS_KEY, POLICY, Control, mechanism_ticks
from .moment import Moment
from .playback import Playback
from .session import STEPS_PER_SKIP, Session
from .story import headline, name_of, policy_status

STYLE = (Path(__file__).parent / "templates" / "dashboard.css").read_text(encoding="utf-8")
SECONDS_BETWEEN_DRAWINGS = 0.05
CAUTION = (
    "One society with one run of luck: an illustration, not an estimate. “normcascade compare” "
    "gives ratios with intervals."
)

Handler = Callable[[Any], None]

page: solara.Element
"""What Solara serves: a `Dashboard`, which the server puts here."""


@solara.component_vue("templates/controls.vue")
def Sidebar(
    groups: dict[str, Any],
    opening: dict[str, Any],
    exported: tuple[int, str],
    event_change: Handler,
    event_save: Handler,
) -> None: ...


@solara.component_vue("templates/transport.vue")
def Transport(
    state: dict[str, Any], event_move: Handler, event_pause: Handler, event_reset: Handler
) -> None: ...


@solara.component_vue("templates/finder.vue")
def Finder(names: list[str], fault: str, event_find: Handler) -> None: ...


@solara.component_vue("templates/society.vue")
def Society(backdrop: str, cascade: dict[str, Any], event_choose: Handler) -> None: ...


@solara.component_vue("templates/legend.vue")
def Legend(groups: dict[str, Any]) -> None: ...


def _block(name: str, **attributes: str) -> Any:
    return solara.v.Html(tag="div", class_=name, attributes=attributes)


def _text(tag: str, text: str, name: str = "", style: str = "") -> None:
    """Show text as it is, never as Markdown or HTML."""
    solara.v.Html(tag=tag, class_=name, style_=style, children=[text])


def _control_state(controls: Controls, changes: Changes, key: str, control: Control) -> Any:
    state = {"key": key, "label": control.label, "value": control.value, "help": meaning(key)}
    options = control.options or {}
    if key == MECHANISMS_KEY:
        state["ticks"] = mechanism_ticks(control.own)
    elif key == POLICY:
        state["note"] = meaning(f"policy.{options[changes.get(key, control.value)]}")
    return state | {"options": list(options), "applies": controls.applies(key, changes)}


def _groups(controls: Controls, changes: Changes) -> dict[str, Any]:
    return {
        title: [_control_state(controls, changes, *entry) for entry in group.items()]
        for title, group in controls.groups(changes).items()
    }


def _transport_state(session: Session, now: Playback | None, moment: Moment | None) -> Any:
    return {
        "seen": moment and [session.starts, moment.step, moment.place, moment.hop],
        "on": bool(now and now.can_go_on),
        "back": bool(now and now.can_go_back),
        "work": [asdict(work) for work in session.work],
        "stopping": session.is_stopping,
        "fault": session.message,
        "skip": STEPS_PER_SKIP,
    }


@solara.component
def Stage(session: Session, now: Playback, moment: Moment, chosen: int | None, fault: str) -> None:
    backdrops = solara.use_memo(
        lambda: [scene.backdrop(now, side) for side in moment.sides], [moment.sides]
    )
    words = headline(moment, now.study.steps)
    with _block("stage"):
        with _block("incident"):
            _text("h2", words["title"])
            _text("p", words["text"])
        with _block("status"):
            _text("p", words["when"], "when")
            _text("p", policy_status(now, moment.step), "policy")
        with _block("societies"):
            for side, backdrop in zip(moment.sides, backdrops, strict=True):
                cascade = scene.cascade(now, moment, side, chosen)
                Society(backdrop=backdrop, cascade=cascade, event_choose=session.choose)
        Legend(groups=scene.legend(now))
        with _block("charts"):
            names = [name_of(now.network, person) for person in range(now.network.people)]
            Finder(names=names, fault=fault, event_find=session.find)
            for chart in charts(now, moment):
                with _block("chart"):
                    _text("h3", chart["title"])
                    for total, colour in chart["totals"]:
                        _text("p", total, "total", f"color: {colour}")
                    solara.FigureEcharts(
                        chart["option"], attributes={"class": "plot"}, responsive=True
                    )
            _text("p", "Dotted: the same without the policy." * bool(moment.without_policy), "hint")


@solara.component
def Dashboard(controls: Controls) -> None:
    address = solara.use_router().search or ""
    changes = dict(parse_qsl(address, keep_blank_values=True))
    tabs = get_current_context().page_status
    session = solara.use_memo(
        lambda: Session(controls, changes, lambda: PageStatus.CONNECTED in tuple(tabs.values())), []
    )
    opening = solara.use_memo(lambda: session.changes, [])
    _, redraw = solara.use_state(0)

    def keep_drawn() -> None:
        """One thread draws, so that neither the work nor the Stop button waits for it."""
        for drawing in count(1):
            session.changed.wait()
            session.changed.clear()
            if not session.is_open:
                return
            redraw(drawing)
            sleep(SECONDS_BETWEEN_DRAWINGS)

    solara.use_effect(session.open, [])
    solara.use_effect(lambda: Thread(target=keep_drawn, daemon=True).start(), [])
    now = session.playback
    moment = now.moment if now else None
    solara.Title("normcascade")
    solara.Style(STYLE)
    with _block("dashboard"):
        with _block("main"):
            Transport(
                state=_transport_state(session, now, moment),
                event_move=session.move,
                event_pause=session.pause,
                event_reset=lambda _: session.reset(),
            )
            with _block("refusal", role="alert"):
                _text("p", controls.in_words(session.message))
            with _block("frame"):
                if now and moment:
                    chosen = session.chosen
                    chosen = chosen if chosen in range(now.network.people) else None
                    Stage(session, now, moment, chosen, session.not_found)
            with _block("notes"):
                for note in [CAUTION, *map(controls.in_words, now.notes() if now else ())]:
                    _text("p", note)
        Sidebar(
            groups=_groups(controls, session.changes),
            opening=opening,
            exported=session.exported,
            event_change=session.change,
            event_save=session.export,
        )


@solara.component
def Layout(children: list[Any]) -> None:
    """In place of Solara's own frame, with its bar and margins."""
    solara.v.Html(tag="div", children=children)
