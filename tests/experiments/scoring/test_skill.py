from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from normcascade.agents import load_mind
from normcascade.agents.corrected import CorrectedMind
from normcascade.agents.recorded import RecordedMind
from normcascade.experiments.stats.estimate import Estimate
from normcascade.experiments.survey.correcting import _raters_worth, correction_skill
from normcascade.scenarios.answers import as_answers
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.vocabulary import SANCTION_CODES, Framing, Scenario

RATINGS, WOULD = human_ratings(), Framing.WOULD


def corrected(answers, ratings=RATINGS):
    return CorrectedMind(RecordedMind("m", answers), ratings)


def oracle(scenarios):
    """Sanctions where most raters do. It was asked about one gender, and never about weak ties."""
    said = np.where(RATINGS.sanctions[0] > RATINGS.raters[0] / 2, "gossip", "do_nothing")
    rows = pd.DataFrame({"strong_would": said[:, 0], "stranger_would": said[:, 2]})
    ids = [scenario.id for scenario in RATINGS.scenarios]
    rows = rows.assign(scenario=ids, scenario_set="normreact", violator_gender="male")
    return as_answers(rows.sample(scenarios, random_state=0))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_answers_score_about_zero(seed):
    answers = load_mind("gpt-5.2").answers
    ids = answers["scenario"].unique()
    dealt = dict(zip(ids, np.random.default_rng(seed).permutation(ids), strict=True))
    found = correction_skill(
        corrected(answers.assign(scenario=answers["scenario"].map(dealt))), WOULD
    )
    assert -0.03 < found.skill.value < 0.01
    assert not found.helps
    assert found.raters_worth.low == 0


def test_a_model_that_always_answers_alike_scores_exactly_zero():
    answers = oracle(40).assign(strong_would="gossip", stranger_would="gossip")
    found = correction_skill(corrected(answers), WOULD)
    assert found.skill == (0, 0, 0)
    assert not found.helps


def test_a_gain_whose_interval_reaches_zero_does_not_count():
    found = correction_skill(corrected(oracle(20)), WOULD)
    assert not found._replace(skill=Estimate(0.05, -0.01, 0.11)).helps


def test_planted_knowledge_is_found_in_a_partial_survey_and_can_be_saved(tmp_path):
    mind = corrected(oracle(20))
    found = correction_skill(mind, WOULD)
    assert found.helps
    assert found.rated_scenarios == 20
    mind.save(tmp_path / "corrected.csv")
    asked = [scenario for scenario in RATINGS.scenarios if scenario.key in mind.places]
    again = load_mind(tmp_path / "corrected.csv").table(asked, WOULD).chances
    assert again == pytest.approx(mind.table(asked, WOULD).chances)


def test_a_survey_of_grave_acts_alone_earns_no_skill_from_their_average():
    gravest = np.argsort((RATINGS.sanctions / RATINGS.raters)[0].mean(axis=1))[-40:]
    answers = oracle(40).assign(scenario=[RATINGS.scenarios[at].id for at in gravest])
    assert not correction_skill(corrected(answers), WOULD).helps


def test_a_recorded_model_has_the_skill_that_its_brier_scores_give():
    found = correction_skill(load_mind("corrected:gpt-5.2"), WOULD)
    assert (found.brier_corrected, found.brier_flat) == pytest.approx((0.209, 0.238), abs=0.001)
    assert found.skill.value == pytest.approx(1 - found.brier_corrected / found.brier_flat)
    assert 0.08 < found.skill.low < found.skill.value < found.skill.high < 0.16


@pytest.mark.parametrize("raters", [2, 10])
def test_the_mean_of_k_raters_is_worth_k_raters(raters):
    rng = np.random.default_rng(0)
    rates = rng.beta(3, 2, 200_000)
    forecast = (rng.binomial(raters, rates) + 3) / (raters + 5)
    briers = [np.mean(rates * (1 - rates) + (rates - said) ** 2) for said in (forecast, 0.6, rates)]
    assert _raters_worth(*briers) == pytest.approx(raters, rel=0.05)


def test_single_raters_give_a_skill_but_no_worth_in_raters():
    single = replace(
        RATINGS,
        raters=np.ones_like(RATINGS.raters),
        sanctions=(RATINGS.sanctions > RATINGS.raters / 2).astype(int),
    )
    found = correction_skill(corrected(oracle(200), single), WOULD)
    assert found.helps
    assert np.isnan(found.raters_worth.value)


def test_the_flat_mind_gives_any_scenario_peoples_overall_rates():
    table = load_mind("human-flat").table([Scenario("office", "new")], WOULD)
    overall = RATINGS.sanctions[0].sum(axis=0) / RATINGS.raters[0].sum(axis=0)
    assert table.chances[0, 0, :, SANCTION_CODES].sum(axis=-1) == pytest.approx(overall, abs=1e-3)
    assert np.all(table.sanction_rates.std(axis=-1) > 0.1)
