"""A part of the first society that is small enough to draw, before and after each trial."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...scenarios.vocabulary import TIES, Tie
from ...sim.engine.incidents import words
from ...sim.network import Network
from ...sim.society.history import History
from .policies_trials import Trial

MOST_DRAWN = 70


def neighbourhood(network: Network) -> NDArray[np.intp]:
    """People who are closely tied to each other, chosen without regard to what befell them.

    It starts from one of median connectedness, and adds whoever has the largest share of their
    ties among those chosen. Going by the number of ties would draw nothing but hubs.
    """
    pull, degrees = np.zeros(network.people), network.degrees.sum(axis=1)
    tied = np.flatnonzero(degrees)  # people without ties would only squash the drawing
    pull[degrees == 0] = -1
    pull[tied[np.argsort(degrees[tied], kind="stable")[len(tied) // 2]]] = 1
    for _ in range(min(MOST_DRAWN, len(tied))):
        start, _, end = network.bounds[person := pull.argmax()]
        contacts = network.contacts[start:end]
        pull[contacts] += 1 / degrees[contacts]
        pull[person] = -np.inf
    return np.flatnonzero(np.isinf(pull))


def tie_matrix(network: Network, people: NDArray[np.intp]) -> NDArray[np.int8]:
    """[person, person]: how the `people` stand to each other, as places in TIES."""
    ties = np.full((len(people), len(people)), TIES.index(Tie.STRANGER), np.int8)
    places = np.full(network.people, -1)
    places[people] = range(len(people))
    for row, bounds in zip(ties, network.bounds[people], strict=True):
        for tie, (start, end) in enumerate(pairwise(bounds)):
            contacts = places[network.contacts[start:end]]
            row[contacts[contacts >= 0]] = tie
    return ties


class Excerpt:
    def __init__(self, network: Network) -> None:
        self._drawn = neighbourhood(network)
        self._before = tie_matrix(network, self._drawn)
        self._pairs = np.nonzero(np.triu(self._before != TIES.index(Tie.STRANGER)))
        self._ties: list[pd.DataFrame] = []
        self._people: list[pd.DataFrame] = []

    def add(self, trial: Trial, history: History) -> None:
        if trial.replicate or history.gaps:
            return
        names, drawn, pairs = {"mind": trial.mind, "policy": trial.policy}, self._drawn, self._pairs
        ties = {
            "source": drawn[pairs[0]],
            "target": drawn[pairs[1]],
            "before": words(self._before[pairs], TIES),
            "after": words(tie_matrix(history.network, drawn)[pairs], TIES),
        }
        people = {"person": drawn, "ostracised": history.people["ostracised"].to_numpy()[drawn]}
        self._ties.append(pd.DataFrame(names | ties))
        self._people.append(pd.DataFrame(names | people))

    def tables(self) -> dict[str, pd.DataFrame]:
        parts = {"drawn_ties.parquet": self._ties, "drawn_people.parquet": self._people}
        return {file: pd.concat(own, ignore_index=True) for file, own in parts.items() if own}
