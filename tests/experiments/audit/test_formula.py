"""The formula for the mean cascade, against the engine and against branching theory."""

from functools import cache

import networkx as nx
import numpy as np
import pytest

from normcascade.experiments.analyses.formula import (
    Mixing,
    excess_shares,
    mean_sanctions,
    reproduction_number,
    world_chances,
)
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.scenarios.vocabulary import ACTIONS, Action
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents
from normcascade.sim.network import Network
from normcascade.sim.settings import Gossip, Witnesses


@cache
def society(setting, *changes):
    request = read_request(None, {"setting": setting, **dict(changes)})
    study, network = request.study, request.network()
    worlds = make_minds(request, network).worlds(study, network)
    return list(worlds.values()), Mixing.of(network, study.witnesses, study.gossip)


def both(setting, *changes):
    """By mind, the formula's means and the engine's tallies."""
    worlds, mixing = society(setting, *changes)
    incidents = draw_incidents(1, 8840, len(worlds[0].scenarios), worlds[0].network.people)
    found = mean_sanctions(np.array([world_chances(world) for world in worlds]), mixing)
    return found, [run_incidents(world, incidents, workers=1).tallies for world in worlds]


def always(action, scenarios=1):
    return np.tile(np.eye(len(ACTIONS))[ACTIONS.index(action)], (scenarios, 2, 3, 1))


@pytest.mark.parametrize("setting", ["workplace", "village", "online"])
def test_it_gives_the_engines_means_and_their_sources(setting):
    found, tallies = both(setting)
    sanctions, first_hand, *_ = np.array([own.sizes.mean(axis=0) for own in tallies]).T
    np.testing.assert_allclose(found.sum(axis=-1).mean(axis=1), sanctions, rtol=0.06)
    np.testing.assert_allclose(found[..., 0].mean(axis=1), first_hand, rtol=0.06)


def test_it_overstates_large_cascades_that_hang_on_few_tellers():
    """This is where the documentation says that it fails."""
    found, tallies = both("village", ("gossip.strong", 0.3), ("gossip.max_hops", 6))
    errors = found.sum(axis=-1).mean(axis=1) / [own.sizes[:, 0].mean() for own in tallies]
    assert errors[0] == pytest.approx(1, abs=0.05)
    assert 1.1 < errors.max() < 1.5


def test_on_a_random_regular_graph_it_is_a_branching_process():
    source, target = np.array(nx.random_regular_graph(5, 20_000, seed=1).edges).T
    network = Network.from_ties(20_000, source, target, np.ones(len(source), bool))
    gossip = Gossip(credence=1, strong=0.2)
    mixing = Mixing.of(network, Witnesses(strong=0, weak=0, stranger=1), gossip)
    assert reproduction_number(always(Action.GOSSIP), mixing) == pytest.approx([4 * 0.2], rel=0.01)
    total = 1 + 5 * 0.2 / (1 - 4 * 0.2)
    assert mean_sanctions(always(Action.GOSSIP), mixing).sum(axis=-1) == pytest.approx(
        [total], rel=0.01
    )


def test_hearers_can_react_otherwise_than_witnesses():
    _, mixing = society("village")
    gossips, idle, avoiding = map(always, (Action.GOSSIP, Action.DO_NOTHING, Action.STAY_AWAY))
    usual, quiet, cold = (mean_sanctions(gossips, mixing, own) for own in (None, idle, avoiding))
    assert quiet.sum(axis=-1) == pytest.approx(mixing.witnesses.mean(axis=0).sum())
    assert quiet.sum(axis=-1) < cold.sum(axis=-1) < usual.sum(axis=-1)
    shares = excess_shares(cold[0], quiet[0])
    assert shares[0] == 0 and shares.sum() == pytest.approx(1)
