"""Small societies whose histories can be worked out by hand."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from normcascade.agents.mind import Mind, ReactionTable
from normcascade.scenarios.vocabulary import ACTIONS, TIES
from normcascade.sim.networks.settings import NetworkSettings
from normcascade.sim.settings import Gossip, Witnesses
from normcascade.sim.society.history import History, write_history
from normcascade.sim.society.settings import SocietyKeys
from normcascade.sim.society.simulation import Simulation, finished

from ..worlds import assemble_world


class Fixed(Mind):
    """Takes `usual`, an action or a dict of chances, except at the ties that are named."""

    def __init__(self, usual="do_nothing", name="fixed", **by_tie):
        self.name = name
        choices = [by_tie.get(tie, usual) for tie in TIES]
        self.choices = [{c: 1} if isinstance(c, str) else c for c in choices]

    def table(self, scenarios, framing):
        chances = [[choice.get(action, 0) for action in ACTIONS] for choice in self.choices]
        return ReactionTable(np.tile(np.array(chances, float), (len(scenarios), 2, 1, 1)))


@dataclass
class Run:
    history: History
    events: pd.DataFrame

    def __getattr__(self, name):
        return getattr(self.history, name)

    def total(self, column):
        return self.history.timeline[column].sum()


def run_society(simulation):
    return write_history(finished(simulation))


def follow(world, steps=1, policy=None, policies=None, replicate=0, judges=None, **society):
    keys, chunks = SocietyKeys(steps=steps, society=society, policy=policies or {}), []
    history = run_society(
        Simulation(world, keys, 0, replicate, policy, judges=judges, events=chunks.append)
    )
    return Run(history, pd.concat(chunks, ignore_index=True))


@pytest.fixture
def fixed():
    return Fixed


@pytest.fixture
def run():
    return follow


@pytest.fixture
def town():
    """Makes a world on a generated network, by default of 200 people."""

    def make(mind="human", people=200, **options):
        return assemble_world(mind, NetworkSettings(people=people), 0, **options)

    return make


@pytest.fixture
def staged():
    """Runs a small graph, by default a star of five, where person 0 violates at the steps `at`.

    All of that person's contacts see it, and gossip always arrives and is believed.
    """

    def stage(mind, graph=None, tie="strong", at=(1,), steps=None, credence=1, **options):
        graph = nx.star_graph(4) if graph is None else graph
        nx.set_edge_attributes(graph, tie, "tie")
        witnesses = Witnesses(strong=9999, weak=9999, stranger=0)
        gossip = Gossip(credence=credence, strong=1, weak=1)
        world = assemble_world(mind, graph, 0, witnesses=witnesses, gossip=gossip)
        inject = [{"step": step, "person": 0} for step in at]
        return follow(world, steps or max(at), violation_rate=0, inject=inject, **options)

    return stage
