from functools import cache

import numpy as np
import pytest

from normcascade.agents.corrected import CorrectedMind
from normcascade.agents.human import HumanMind
from normcascade.agents.recorded import RecordedMind, bundled_mind
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import (
    ACTION_COLUMNS,
    RECORDED_MODELS,
    SANCTION_CODES,
    Framing,
    Scenario,
)
from normcascade.sim.engine.incidents import draw_incidents
from normcascade.sim.engine.run import run_incidents
from normcascade.sim.engine.world import World
from normcascade.sim.networks.build import build_network
from normcascade.sim.networks.settings import NetworkSettings

RATINGS = human_ratings()


@cache
def corrected(model):
    return CorrectedMind(bundled_mind(model), RATINGS)


def mean_sanctions(mind):
    network = build_network(NetworkSettings(), seed=0)
    world = World(network, (mind,), np.zeros(2000, np.uint8), RATINGS.scenarios)
    incidents = draw_incidents(0, 8840, len(RATINGS.scenarios), 2000)
    return run_incidents(world, incidents, workers=1).counts()[:, 0].mean()


@pytest.fixture(scope="module")
def human_sanctions():
    return mean_sanctions(HumanMind())


@pytest.mark.parametrize("model", RECORDED_MODELS)
def test_held_out_amplification_is_near_one(model, human_sanctions):
    assert 0.85 < mean_sanctions(corrected(model)) / human_sanctions < 1.15


@pytest.mark.parametrize("model", RECORDED_MODELS)
def test_held_out_brier_score_beats_the_flat_human_rate_at_every_tie(model):
    yes, raters = RATINGS.sanctions[0], RATINGS.raters[0]

    def brier(rates):
        return (yes * (1 - rates) ** 2 + (raters - yes) * rates**2).sum(axis=0) / raters.sum(axis=0)

    chances = corrected(model).table(RATINGS.scenarios, Framing.WOULD).chances
    # The flat rate has seen every rating, which makes it the harder baseline.
    flat = brier(yes.sum(axis=0) / raters.sum(axis=0))
    assert np.all(brier(chances[:, 0, :, SANCTION_CODES].sum(axis=-1)) < flat - 0.01)


def test_it_has_the_human_mix_of_actions_and_a_spread_about_its_rates():
    mind = corrected("gemma-3-12b")
    table = mind.table(RATINGS.scenarios[:5], Framing.WOULD)
    sanctions, counts = (
        table.chances[3, 1, :, SANCTION_CODES],
        RATINGS.actions[0, :, SANCTION_CODES],
    )
    assert table.chances.sum(axis=-1) == pytest.approx(1)
    assert sanctions / sanctions[:, :1] == pytest.approx(counts / counts[:, :1])
    assert table.sanction_rates[3].mean(axis=-1) == pytest.approx(sanctions.sum(axis=-1))
    assert np.all(table.sanction_rates.std(axis=-1) > 0.03)
    assert mind.label == "corrected:gemma-3-12b"
    assert "prediction" in mind.caveat


def test_it_predicts_scenarios_that_nobody_rated():
    answers = bundled_mind("claude-4.5-opus").answers.copy()
    answers.loc[answers["scenario"].astype(int) > 100, "scenario_set"] = "office"
    answers.loc[answers["scenario"] == "100", ACTION_COLUMNS] = ""
    mind = CorrectedMind(RecordedMind("m", answers), RATINGS)
    hidden = [Scenario("office", scenario.id) for scenario in RATINGS.scenarios[100:]]
    predicted = mind.table(hidden, Framing.WOULD).sanction_rates.mean(axis=-1)
    actual = (RATINGS.sanctions / RATINGS.raters)[0, 100:]
    assert all(np.corrcoef(predicted[:, tie], actual[:, tie])[0, 1] > 0.35 for tie in range(3))
    assert mind.covers(hidden[0], Framing.WOULD)
    assert not mind.covers(Scenario("normreact", "100"), Framing.WOULD)
    assert not mind.covers(Scenario("office", "unasked"), Framing.WOULD)


def test_too_few_rated_scenarios_are_refused():
    few = RecordedMind("small", bundled_mind("gpt-5.2").answers.head(20))
    with pytest.raises(InputError, match=r"'small'.*needs 15 and has 10\. Survey"):
        CorrectedMind(few, RATINGS).covers(RATINGS.scenarios[0], Framing.WOULD)
