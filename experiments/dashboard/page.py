"""The Solara page. It draws a tab's session, and hands the user's actions to it."""
# Solara does not mark its public names as exported.
# pyright: reportPrivateImportUsage=false

from collections.abc import Callable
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
from .controls import MECHANISMS_KEY, POLICY, SETTING, Controls
from .playback import Playback
from .session import STEPS_PER_SKIP, Session

STYLE = (Path(__file__).parent / "templates" / "dashboard.css").read_text(encoding="utf-8")
SECONDS_BETWEEN_DRAWINGS = 0.05

Handler = Callable[[Any], None]

page: solara.Element
"""What Solara serves: a `Dashboard`, which the server puts here."""


@solara.component_vue("templates/page.vue")
def Frame(
    transport: solara.Element,
    sidebar: solara.Element,
    refusal: str,
    stage: dict[str, Any] | None,
    names: list[str],
    societies: list[solara.Element],
    plots: list[solara.Element],
    event_find: Handler,
) -> None: ...


@solara.component_vue("templates/controls.vue")
def Sidebar(
    groups: Any, opening: Any, exported: Any, event_change: Handler, event_save: Handler
) -> None: ...


@solara.component_vue("templates/transport.vue")
def Transport(
    state: Any, event_move: Handler, event_pause: Handler, event_reset: Handler
) -> None: ...


@solara.component_vue("templates/society.vue")
def Society(backdrop: str, cascade: Any, event_choose: Handler) -> None: ...


def _groups(session: Session, now: Playback | None, warnings: dict[str, list[str]]) -> Any:
    controls, changes, groups = session.controls, session.changes, {}
    hints = {SETTING: session.replaced, POLICY: scene.policy_purpose(now) if now else ""}
    for key, control in controls.all(changes).items():
        state = vars(control) | {
            "key": key,
            "options": list(control.options),
            "help": meaning(key),
            "hint": hints.get(key, control.hint),
            "warning": controls.in_words(" ".join(warnings.get(key, ()))),
            "applies": controls.applies(key, changes),
        }
        groups.setdefault(control.group, []).append(state)
    return groups


@solara.component
def Dashboard(controls: Controls) -> None:
    changes = dict(parse_qsl(solara.use_router().search or "", keep_blank_values=True))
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
    now, stage, societies, plots, warnings = session.playback, None, [], [], {}
    moment = now.moment if now else None
    sides = moment.sides if moment else ()
    backdrops = solara.use_memo(lambda: [scene.backdrop(now, own) for own in sides if now], [sides])
    if now and moment:
        chosen = session.chosen if session.chosen in range(now.network.people) else None
        for side, backdrop in zip(sides, backdrops, strict=True):
            cascade = scene.cascade(now, moment, side, chosen)
            societies += [Society(backdrop=backdrop, cascade=cascade, event_choose=session.choose)]
        charts, idle = scene.charts(now, moment), scene.idle_warnings(now, moment)
        for option in (chart.pop("option") for chart in charts):
            plots += [solara.FigureEcharts(option, attributes={"class": "plot"}, responsive=True)]
        warnings = {POLICY: idle[0], MECHANISMS_KEY: idle[1]}
        stage = scene.headline(now, moment) | {
            "policy": scene.policy_status(now, moment.step),
            "legend": scene.legend(now, moment),
            "charts": charts,
            "hasControl": bool(moment.without_policy),
            "notFound": session.not_found,
            "notes": [controls.in_words(n) for n in now.notes() if n not in idle[0] + idle[1]],
        }
    state = {
        "seen": moment and [session.starts, moment.step, moment.place, moment.hop],
        "on": bool(now and now.can_go_on),
        "back": bool(now and now.can_go_back),
        "work": [dict(work) for work in session.work],
        "stopping": session.is_stopping,
        "fault": session.message,
        "skip": STEPS_PER_SKIP,
    }
    solara.Title("normcascade")
    solara.Style(STYLE)
    Frame(
        transport=Transport(
            state=state,
            event_move=session.move,
            event_pause=session.pause,
            event_reset=lambda _: session.reset(),
        ),
        sidebar=Sidebar(
            groups=_groups(session, now, warnings),
            opening=opening,
            exported=session.exported,
            event_change=session.change,
            event_save=session.export,
        ),
        refusal=controls.in_words(session.message),
        stage=stage,
        names=scene.names(now.network) if now else [],
        societies=societies,
        plots=plots,
        event_find=session.find,
    )


@solara.component
def Layout(children: list[Any]) -> None:
    """In place of Solara's own frame, with its bar and margins."""
    solara.v.Html(tag="div", children=children)
