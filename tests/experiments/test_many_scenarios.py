"""Resampling in blocks of scenarios gives what resampling all at once would."""

import numpy as np
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import action_chances, calibrate, posterior_counts
from normcascade.experiments.analyses.ratios import PairedRuns
from normcascade.experiments.stats.resampling import MOST_SCENARIOS, scenario_weights
from normcascade.experiments.stats.sampling_error import RaterError
from normcascade.experiments.study.keys import Study
from normcascade.scenarios import InputError, Scenario
from normcascade.scenarios.ratings import Ratings, human_ratings
from normcascade.scenarios.vocabulary import Framing
from normcascade.sim import NetworkSettings, build_network
from normcascade.sim.engine.world import World


def scenarios(count):
    return tuple(Scenario("many", str(number)) for number in range(count))


def test_the_raters_error_is_that_of_refitting_every_scenario():
    rng, rated, used = np.random.default_rng(0), 700, list(range(650, 50, -1))
    raters = rng.integers(1, 7, (2, rated, 3))
    sanctions = rng.binomial(raters, rng.beta(3, 3, raters.shape))
    ratings = Ratings("made up", scenarios(rated), raters, sanctions, human_ratings().actions)
    error = RaterError(ratings, Framing.WOULD, tuple(used), 4)

    weights = scenario_weights(len(used), 4)
    everyone = np.random.default_rng([4, 0]).poisson(1, (len(weights), rated)).astype(float)
    everyone[0], everyone[:, used] = 1, weights
    shapes = posterior_counts(ratings, Framing.WOULD, everyone)[:, used]
    means = shapes[..., 0] / shapes.sum(axis=-1)
    chances = action_chances(means[:20], calibrate(ratings, Framing.WOULD).mix[used])
    assert error.pooled[:20] == pytest.approx(np.einsum("rs,rsta->rta", weights[:20], chances))

    # The first polynomial is the standardised rate, so its mean moves as the posterior's does.
    spread = np.sqrt(means[0] * (1 - means[0]) / (shapes[0].sum(axis=-1) + 1))
    covariances = rng.random((len(used), 3, 2)) * [1, 0]
    expected = np.einsum("rs,rst,st->r", weights, (means - means[0]) / spread, covariances[..., 0])
    assert error.effect(covariances.reshape(-1, 1))[:, 0] == pytest.approx(expected, abs=1e-3)


def test_too_many_scenarios_are_refused_before_any_mind_is_asked():
    network = build_network(NetworkSettings(people=50), 0)
    world = World(network, (Mind(),), np.zeros(50, np.uint8), scenarios(MOST_SCENARIOS + 1))
    with pytest.raises(InputError, match=r"50,001 scenarios.*at most 50,000"):
        PairedRuns(Study(incidents=10), {"mind": world})
