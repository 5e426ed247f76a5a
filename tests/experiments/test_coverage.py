"""Do 95% intervals hold a known truth? Set SURVEYS=400 and pass -s for the figures in the docs."""

import os

import numpy as np
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind, action_chances, within_class_shares
from normcascade.agents.mind import ReactionTable
from normcascade.experiments.analyses.compare import _factor_table, _pooled
from normcascade.experiments.analyses.ratios import PairedRuns
from normcascade.experiments.stats.resampling import Bootstrap
from normcascade.experiments.study.keys import Study
from normcascade.scenarios import Scenario
from normcascade.scenarios.ratings import Ratings, human_ratings
from normcascade.scenarios.vocabulary import SANCTION_CODES
from normcascade.sim import NetworkSettings, build_network
from normcascade.sim.engine.world import World

SURVEYS = int(os.environ.get("SURVEYS", 60))
SCENARIOS = 442 if "SURVEYS" in os.environ else 100
NETWORK = build_network(NetworkSettings(people=1000), 0)
MIX = within_class_shares(human_ratings().actions[0])
MEAN_RATES = np.array([0.63, 0.54, 0.37])
OUTCOMES = ["sanctions", "first_hand_sanctions", "gossip", "physical_confrontation"]


class Table(Mind):
    def __init__(self, rates):
        self.chances = np.repeat(action_chances(rates, MIX)[:, None], 2, axis=1)

    def table(self, scenarios, framing):
        return ReactionTable(self.chances)


def true_rates(rng, count):
    return rng.beta(6 * MEAN_RATES, 6 * (1 - MEAN_RATES), (count, 3))


def scenarios(count):
    return tuple(Scenario("simulated", str(number)) for number in range(count))


def survey(rng, rates):
    """Raters as many as NormReact's answer by the true rates."""
    raters = human_ratings().raters[0, : len(rates)]
    answers = rng.multinomial(raters, action_chances(rates, MIX))
    counts = raters, answers[..., SANCTION_CODES].sum(axis=-1), answers.sum(axis=0)
    return Ratings("simulation", scenarios(len(rates)), *(np.stack([c, c]) for c in counts))


def measure(human, rates, incidents, seed):
    """A model that follows the true rates but is harsher, against `human`."""
    everyone, minds = np.zeros(NETWORK.people, np.uint8), (human, Table(0.3 + 0.7 * rates))
    worlds = [World(NETWORK, (mind,), everyone, scenarios(len(rates))) for mind in minds]
    study = Study(incidents=incidents, seed=seed)
    runs = PairedRuns(study, dict(zip(("human", "model"), worlds, strict=True)), 1)
    summary = runs.ratios(OUTCOMES).query("mind == 'model'")
    pooled = {name: _pooled(run, runs.bootstrap) for name, run in runs.replayed.items()}
    factors = _factor_table(runs, pooled).query("mind == 'model'")
    independent = factors.set_index("factor").loc[["independent"]]
    columns = ["ratio", "ratio_low", "ratio_high"]
    return np.vstack([summary[columns], independent[columns]]).T


def coverage(fresh_scenarios):
    rng = np.random.default_rng(1)
    rates = true_rates(rng, 20_000 if fresh_scenarios else SCENARIOS)
    truth, held = measure(Table(rates), rates, 400_000, 10_000)[0], []
    for seed in range(SURVEYS):
        sample = rates[rng.choice(len(rates), SCENARIOS)] if fresh_scenarios else rates
        _, low, high = measure(HumanMind(survey(rng, sample)), sample, 20 * SCENARIOS, seed)
        held.append((low <= truth) & (truth <= high))
    shares = np.mean(held, axis=0)
    print(dict(zip([*OUTCOMES, "independent"], shares.round(3).tolist(), strict=True)))
    return shares


@pytest.mark.parametrize("fresh_scenarios", [True, False])
def test_intervals_cover_the_truth_when_raters_are_drawn_afresh(fresh_scenarios):
    assert coverage(fresh_scenarios).min() >= 0.95 - 3 * np.sqrt(0.95 * 0.05 / SURVEYS)


def test_they_would_not_without_the_raters_error(monkeypatch):
    monkeypatch.setattr(Bootstrap, "totals_with_rater_error", lambda self, y, *_: self.totals(y))
    assert coverage(fresh_scenarios=True)[0] < 0.8
