"""Do intervals over time hold a known truth? SURVEYS=200 and -s give the figures in the docs."""

import os
from dataclasses import replace

import numpy as np
import pytest

from normcascade.agents.human import HumanMind
from normcascade.agents.registry import Registry
from normcascade.experiments import load_study
from normcascade.experiments.analyses.society_plan import Plan, choose_policies
from normcascade.experiments.analyses.society_runs import (
    MINDS,
    POLICIES,
    Follower,
    Measured,
    follow,
)
from normcascade.experiments.stats.estimate import Sample
from normcascade.experiments.study.minds import StudyMinds
from normcascade.experiments.study.stored import FORMER_RULES
from normcascade.sim import build_network

from ..test_coverage import Table, scenarios, survey, true_rates

SURVEYS = int(os.environ.get("SURVEYS", 25))
FLOOR = 0.92 - 2.5 * np.sqrt(0.92 * 0.08 / SURVEYS)
STUDY = load_study(
    **FORMER_RULES,
    network={"people": 150, "strong_degree": 3, "weak_degree": 4},
    society={
        "mechanisms": "memory,authority",
        "violation_rate": 0.05,
        "avoidance": {"ostracised_from": 0.6},
    },
    steps=100,
    with_policy="mediation",
)
NETWORK = build_network(STUDY.network, 0)
OUTCOMES = ["violation_rate", "sanction_rate", "ties_lost", "penalty_rate", "ostracised"]


def followed(human, rates, ratings, replicates, seed):
    """Humans, and a model that follows the true rates but is harsher, with and without a policy."""
    minds = {"human": human, "model": Table(0.3 + 0.7 * rates)}
    study_minds = StudyMinds(scenarios(len(rates)), minds, {}, Registry(ratings), 0)
    policies = {"none": (), **choose_policies("run", STUDY)}
    plan = Plan(load_study(STUDY, seed=seed), study_minds, policies, {}, replicates)
    return follow(Follower(plan, lambda seed: NETWORK), workers=1)


def estimates(measured, outcomes):
    """[value, low and high; the human mean, the model's ratio and the policy's effect; outcome]"""
    minds, policies = measured.contrast(MINDS), measured.contrast(POLICIES)
    kinds = [np.array(minds.mean)[:, 0, 0], np.array(minds.ratio)[:, 1, 0]]
    kinds.append(np.array(policies.difference)[:, 0, 1])
    return np.stack(kinds, axis=1)[..., [measured.measures.index(name) for name in outcomes]]


def test_intervals_cover_the_truth_of_a_population_that_was_surveyed(monkeypatch):
    rng = np.random.default_rng(1)
    rates = true_rates(rng, 5000)
    with monkeypatch.context() as patch:
        patch.setattr(Plan, "groups", 0)
        whole = followed(Table(rates), rates, survey(rng, rates[:10]), 6 * SURVEYS, 10_000)
    truth, held = estimates(whole, OUTCOMES)[0], []
    for seed in range(SURVEYS):
        sample = rates[rng.choice(len(rates), 100)]
        ratings = survey(rng, sample)
        measured = followed(HumanMind(ratings), sample, ratings, 10, seed)
        by_luck = replace(measured, sample=Sample(measured.values))
        ends = np.array([estimates(own, OUTCOMES)[1:] for own in (measured, by_luck)])
        covers = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
        held.append(np.ma.array(covers, mask=np.isnan(ends[:, 0])))
    shares, by_luck = np.ma.stack(held).mean(axis=0)
    print(shares.round(3), by_luck.round(3), np.ma.stack(held).count(axis=0)[0], sep="\n")
    assert shares[:, :-1].min() >= FLOOR - 0.05 and shares.mean() >= FLOOR
    assert by_luck[1, OUTCOMES.index("sanction_rate")] < 0.7


@pytest.mark.parametrize("replicates", [4, 10, 30])
@pytest.mark.parametrize("rate", [0.05, 0.3, 1, 3])
def test_a_rare_outcome_has_an_interval_that_holds_or_none(rate, replicates):
    """A policy doubles a Poisson count of `rate` a society. The last axis is 2,000 studies."""
    rng, studies = np.random.default_rng(replicates), 2000
    without = rng.poisson(rate, (replicates, studies))
    under = without + rng.poisson(rate, without.shape)
    common = rng.normal(size=(replicates, studies, 2))
    values = np.stack([np.stack([without, under], axis=-1) / 1000, common], axis=-1)
    measured = Measured(Sample(values), [""] * studies, ["none", "a"], ["ostracised", "own"], [])
    contrast = measured.contrast(POLICIES)
    for estimate, truth in ((contrast.mean, 2 * rate), (contrast.difference, rate)):
        _, low, high = 1000 * np.array(estimate)[:, :, 1, 0]
        missed, given = (low > truth) | (high < truth), np.isfinite(low)
        print(rate, replicates, given.mean(), missed.sum() / max(given.sum(), 1))
        assert missed.mean() <= 0.1
        if given.mean() > 0.2:
            assert missed.sum() / given.sum() <= 0.1
