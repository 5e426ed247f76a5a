"""Functions from text to text that answer our prompts with chances of our choosing."""

import json
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd

from normcascade.agents import load_mind
from normcascade.scenarios import Framing
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import ACTIONS, FRAMINGS, GROUPS, TIES

ACT = re.compile(r"(John|Mary) commits act (\d+)\.")
TIE_WORDS = ("close friend", "an acquaintance of yours", "a stranger to you")


def write_texts(path, only=None):
    """NormReact's rated scenarios in its published layout, with made-up texts that name them."""
    rows = [
        {
            "id": scenario.id,
            "foundation": scenario.foundation,
            "male_text": f"John commits act {scenario.id}.",
            "female_text": f"Mary commits act {scenario.id}.",
            "case": "all",
            "llm_intervene_prop": 0,
        }
        for scenario in human_ratings().scenarios
        if only is None or scenario.id in set(only)
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


@contextmanager
def serving(file):
    """The address of a file on loopback."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=file.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{file.name}"
        finally:
            server.shutdown()


def chances_of(name):
    """By scenario, [framing, gender, tie, action]. A gap in a model's answers gets people's."""
    mind, people = load_mind(name), load_mind("human")
    return {
        scenario.id: np.array(
            [
                (mind if mind.covers(scenario, asked) else people)
                .table([scenario], asked)
                .chances[0]
                for asked in FRAMINGS
            ]
        )
        for scenario in human_ratings().scenarios
    }


class SimulatedModel:
    """Asked for shares, it counts `people` draws from its chances. Asked for one action, it draws
    one. `witness` and `hearer` change its chances in those roles."""

    __name__ = "simulated"

    def __init__(self, chances, seed=0, people=20, witness=None, hearer=None):
        self.chances, self.rng, self.people = chances, np.random.default_rng(seed), people
        self.witness, self.hearer = witness or (lambda own: own), hearer or (lambda own: own)
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        name, scenario = ACT.search(prompt).groups()
        chances = self.chances[scenario][:, int(name == "Mary")]
        shares = "SHARES" in prompt
        if asked := re.search(r"What (would|should) you do", prompt):
            tie = next(place for place, words in enumerate(TIE_WORDS) if words in prompt)
            role = self.hearer if "only heard" in prompt else self.witness
            own = role(chances[FRAMINGS.index(Framing(asked[1])), tie])
            return json.dumps({"action": self._answer(own, shares)})
        reply = {f"{who}_emotions": [] for who in GROUPS.values()}
        for framing, by_tie in zip(FRAMINGS, chances, strict=True):
            for tie, own in zip(TIES, by_tie, strict=True):
                reply[f"{GROUPS[tie]}_{framing}"] = self._answer(own, shares)
        return json.dumps(reply | {"inappropriateness": 3, "wrongness": 3})

    def _answer(self, chances, shares):
        counts = self.rng.multinomial(self.people if shares else 1, chances / chances.sum())
        if shares:
            return dict(zip(ACTIONS, (counts * 100 // self.people).tolist(), strict=True))
        return ACTIONS[counts.argmax()]
