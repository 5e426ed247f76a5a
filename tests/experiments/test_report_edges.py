"""Each kind of report at its edges, in a real browser: on a phone, on a desk and on paper.

With `--basetemp FOLDER` the pages stay there, to look at.
"""

import re
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from normcascade.agents import Mind
from normcascade.agents.mind import ReactionTable
from normcascade.experiments import (
    audit,
    compare,
    fit,
    policies,
    run,
    score,
    survey,
    sweep,
)
from normcascade.experiments.report import report_of
from normcascade.experiments.report.style import figure_style
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.vocabulary import ACTIONS

from ..chromium import offline_chromium
from ..loopback_model import MODEL, LoopbackModel, says

LONG = "provider/some-laboratory/a_model_with_a_very_long_name-70b-instruct-v0.3"
SMALL = {"network.people": 60, "incidents": 120, "workers": 1}
SOCIETY = {"network.people": 40, "steps": 8, "society.violation_rate": 0.1, "workers": 1}
GRID = {"gossip.credence": "0.1..0.9/0.1333", "gossip.weak": [0.0125, 0.025, 0.0375]}
WIDTHS = {"screen": (320, 768, 1280), "print": (680,)}  # the last is A4 within its margins
NONSENSE = re.compile(
    r"\b(nan|inf|None(?! [a-z])|NaN)\b|∞|"
    r"(–|\bunbounded|(?<![\d.,])(?<!to )0\)?) times|[({] ?[)}]|  times"
)
# Whatever holds text or a picture, and is hidden or lies outside the page or its own cell.
LOST = """() => [...document.body.querySelectorAll("td, td *, p, li, h1, h2, img, figcaption")]
  .filter(part => {
    const box = part.getBoundingClientRect(), room = document.documentElement.clientWidth;
    const cut = part.clientWidth && part.scrollWidth > part.clientWidth + 1;
    const outside = box.left < 0 || box.right > room;
    return (part.textContent || part.src) && (!box.width || outside || cut);
  }).map(part => part.outerHTML.slice(0, 120))"""


class Fixed(Mind):
    def __init__(self, name, gossip=0.0, stay_away=0.0):
        self.name = name
        chances = {"gossip": gossip, "stay_away": stay_away, "do_nothing": 1 - gossip - stay_away}
        self.chances = [chances.get(action, 0) for action in ACTIONS]

    def table(self, scenarios, framing):
        return ReactionTable(np.tile(self.chances, (len(scenarios), 2, 3, 1)).astype(float))


class Mute(Mind):
    def decide(self, situation):
        return None


def crowd(count):
    return [Fixed(LONG, 0.5), *(Fixed(f"mind {n}", n / count) for n in range(1, count))]


def odd_minds():
    return [Fixed("silent"), Mute(), Fixed(LONG, 0.9)]


def silent_baseline():
    return {"baseline": Fixed("silent"), "minds": [Fixed("silent too"), "gpt-5.2"]}


def scored(folder, models):
    answers = recorded_answers().query("model == 'gpt-5.2'").head(40)
    names = [LONG, *(f"model {n}" for n in range(1, models))]
    pd.concat(answers.assign(model=name) for name in names).to_csv(folder / "a.csv", index=False)
    return score([folder / "a.csv"])


def surveyed(folder):
    with LoopbackModel() as server:
        server.script = [says("I would rather not. " + "x" * 300)]
        where = {"api_base": server.address, "store": folder / "answers.sqlite"}
        return survey(MODEL, scenarios="bundled", limit=1, retries=0, **where)


def fitted(folder):
    observed = pd.DataFrame({"reach": np.resize([5, 5, 6, 40], 60)})
    return fit(observed, vary={"gossip.strong": "0..1"}, **SMALL)


EDGES = {
    "compare_one": lambda _: compare(minds="gpt-5.2", baseline="gemini-3-pro", share=0.3, **SMALL),
    "compare_alone": lambda _: compare(minds="gpt-5.2", baseline="gpt-5.2", **SMALL),
    "compare_many": lambda _: compare(minds=crowd(20), **SMALL),
    "compare_odd": lambda _: compare(minds=odd_minds(), framing="should", **SMALL),
    "compare_silent": lambda _: compare(**silent_baseline(), **SMALL),
    "sweep_settings": lambda _: sweep(
        minds="gpt-5.2", vary={"setting": "village,workplace"}, replicates=1, **SMALL
    ),
    "audit_own": lambda _: audit(minds="gpt-5.2", incidents=60, network=nx.karate_club_graph()),
    "audit_odd": lambda _: audit(minds=[*odd_minds(), "gpt-5.2"], **SMALL),
    "sweep_map": lambda _: sweep(minds="gpt-5.2", vary=GRID, replicates=1, share=0.3, **SMALL),
    "sweep_many": lambda _: sweep(minds=crowd(20), vary={"share": [0.3, 1]}, replicates=1, **SMALL),
    "sweep_silent": lambda _: sweep(vary=GRID, replicates=1, **silent_baseline(), **SMALL),
    "run_odd": lambda _: run(minds=odd_minds(), replicates=2, **SOCIETY),
    "run_silent": lambda _: run(replicates=2, **silent_baseline(), **SOCIETY),
    "policies_many": lambda _: policies(
        minds=crowd(8),
        choice={"points": 0},
        policies="amnesty,mediation+cooling_off",
        replicates=4,
        share=0.3,
        **SOCIETY,
    ),
    "policies_choice": lambda _: policies(
        minds=[*odd_minds(), "gemma-3-12b"],
        policies="mediation,bystander_training,ban",
        setting="village",
        choice={"settings": "village,online", "points": 2},
        replicates=4,
        **SOCIETY | {"witnesses.stranger": 5},
    ),
    "policies_idle": lambda _: policies(
        minds="human", policies="amnesty", replicates=2, **SOCIETY | {"society.violation_rate": 0}
    ),
    "run_stakes": lambda _: run(setting="workplace", with_policy="mute", replicates=2, **SOCIETY),
    "policies_silent": lambda _: policies(
        policies="amnesty", replicates=4, **silent_baseline(), **SOCIETY
    ),
    "score_one": lambda folder: scored(folder, 1),
    "score_many": lambda folder: scored(folder, 12),
    "survey": surveyed,
    "fit": fitted,
}


@pytest.fixture(scope="module")
def tab():
    with offline_chromium() as browser:
        yield browser.new_page()


def figure_faults(figure):
    """Panels that have collapsed, and words that touch or leave the picture."""
    with figure_style():
        FigureCanvasAgg(figure).draw()
        words = [text for legend in figure.legends for text in legend.get_texts()]
        for axes in figure.axes:
            if axes.get_label() != "<colorbar>" and min(axes.bbox.size) < 0.3 * figure.dpi:
                yield "a panel has collapsed"
            words.append(axes.title)
            for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
                ticks = axis._update_ticks()
                words += [axis.label, *(text for t in ticks for text in (t.label1, t.label2))]
        boxes = [
            (word.get_text(), word.get_window_extent().padded(-2))
            for word in words
            if word.get_visible() and word.get_text() and word.get_rotation() % 90 == 0
        ]
    for text, box in boxes:
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)):
            yield f"{text!r} is cut off"
    for (one, box), (other, other_box) in combinations(boxes, 2):
        if box.overlaps(other_box):
            yield f"{one!r} touches {other!r}"


@pytest.mark.parametrize("edge", EDGES)
def test_the_page_is_whole_and_makes_sense(edge, tab, tmp_path):
    result = EDGES[edge](tmp_path)
    page, file = report_of(result), tmp_path / f"{edge}.html"
    file.write_text(page.html(), encoding="utf-8")
    tab.goto(file.as_uri())
    tab.evaluate('document.querySelectorAll("details").forEach(part => part.open = true)')
    faults = [
        f"{name}: {fault}"
        for name, figure in page.figures.items()
        for fault in figure_faults(figure)
    ]
    for media, widths in WIDTHS.items():
        tab.emulate_media(media=media)
        for width in widths:
            tab.set_viewport_size({"width": width, "height": 800})
            faults += [f"lost in {media} at {width}: {part}" for part in tab.evaluate(LOST)]
            if tab.evaluate("document.documentElement.scrollWidth") > width:
                faults.append(f"scrolls sideways in {media} at {width}")
    text = tab.inner_text("body")
    faults += [line for line in text.splitlines() if NONSENSE.search(line)]
    assert not faults, "\n".join(faults[:12])

    study = result.manifest["study"]
    if "share" in study:
        assert f"what people {study['framing']} do" in text
        assert ("only 30% of the people" in text) == (study["share"] == 0.3)
