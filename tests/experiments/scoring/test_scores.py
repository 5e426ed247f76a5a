"""The bundled models against the bundled humans, checked against the paper and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from normcascade.agents.corrected import CorrectedMind
from normcascade.agents.recorded import bundled_mind
from normcascade.experiments.survey.score import score
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.scenario_sets import DATA
from normcascade.scenarios.vocabulary import ACTIONS, RECORDED_MODELS, SANCTIONS, Framing

MIND = "gpt-5.2"


@pytest.fixture(scope="module")
def bundled():
    return score()


@pytest.fixture(scope="module")
def humans():
    return pd.read_csv(DATA / "human_scenarios.csv", dtype={"scenario": str}, index_col="scenario")


@pytest.fixture(scope="module")
def answers(humans):
    rows = recorded_answers()
    return rows[(rows["model"] == MIND) & rows["scenario"].isin(humans.index)]


def row(table, **keys):
    return table.set_index(["mind", *keys]).sort_index().loc[(MIND, *keys.values())]


def sanction_rates(answers, column, humans):
    return answers[column].isin(SANCTIONS).groupby(answers["scenario"]).mean()[humans.index]


def test_the_papers_enforcement_f1(bundled):
    would = bundled.scores.query("task == 'enforcement' and framing == 'would'")
    assert set(would["mind"]) == set(RECORDED_MODELS)
    means = would.groupby("tie")["f1"].mean()
    assert means.to_dict() == pytest.approx(
        {"strong": 0.793, "weak": 0.701, "stranger": 0.480}, abs=0.0005
    )


def test_the_papers_human_shares(bundled):
    nothing = row(bundled.actions, framing="would", tie="stranger", action="do_nothing")
    shame = row(bundled.emotions, role="violator", emotion="shame")
    assert nothing["human_share"] == pytest.approx(0.603, abs=0.0005)
    assert shame["human_share"] == pytest.approx(0.195, abs=0.0005)


def test_f1_and_its_interval_match_scipys_bootstrap(bundled, answers, humans):
    said = sanction_rates(answers, "stranger_would", humans) > 0
    gold = humans["stranger_would"] > humans["raters"] / 2

    def f1(said, gold, axis=-1):
        return 2 * (said * gold).sum(axis) / (said.sum(axis) + gold.sum(axis))

    pair = (said.to_numpy(float), gold.to_numpy(float))
    expected = stats.bootstrap(pair, f1, paired=True, method="percentile", random_state=0)
    found = row(bundled.scores, tie="stranger", framing="would")
    assert [found["precision"], found["recall"]] == pytest.approx(
        [gold[said].mean(), said[gold].mean()]
    )
    assert [found["f1_low"], found["f1_high"]] == pytest.approx(
        expected.confidence_interval, abs=0.006
    )
    assert found["always_yes_f1"] == pytest.approx(f1(np.ones(len(gold)), pair[1]))


def test_spearman_matches_scipy(bundled, answers, humans):
    expected = stats.spearmanr(
        sanction_rates(answers, "weak_should", humans), humans["weak_should"] / humans["raters"]
    )
    found = row(bundled.rates, tie="weak", framing="should")
    assert found["spearman"] == pytest.approx(expected.statistic)


def test_chi_square_and_entropy_match_scipy(bundled, answers):
    counts = answers["weak_would"].value_counts().reindex(ACTIONS, fill_value=0).to_numpy()
    table = np.array([counts, human_ratings().actions[0, 1]])
    found = row(bundled.distributions, tie="weak", framing="would")
    assert found["chi_square"] == pytest.approx(stats.chi2_contingency(table).statistic)
    assert found["cramers_v"] == pytest.approx(stats.contingency.association(table))
    assert [found["entropy"], found["human_entropy"]] == pytest.approx(
        stats.entropy(table, base=2, axis=1)
    )


def test_would_against_should(bundled, answers, humans):
    would, should = (sanction_rates(answers, f"weak_{f}", humans) for f in ("would", "should"))
    human = (humans["weak_would"] - humans["weak_should"]) / humans["raters"]
    found = row(bundled.framings, tie="weak")
    assert [found["gap"], found["human_gap"]] == pytest.approx(
        [(would - should).mean(), human.mean()]
    )


def test_gender_effects_are_paired_within_scenarios(bundled, answers):
    wrongness = answers.pivot(index="scenario", columns="violator_gender", values="wrongness")
    male, female = wrongness["male"].astype(float), wrongness["female"].astype(float)
    found = row(bundled.gender, measure="wrongness", role="")
    assert found["difference"] == pytest.approx((male - female).mean())
    assert [found["difference_low"], found["difference_high"]] == pytest.approx(
        stats.ttest_rel(male, female).confidence_interval(), abs=0.006
    )


def test_regulation_is_a_familys_share_of_ticks(bundled, answers):
    ticks = answers["weak_emotions"].str.findall("[a-z]+").explode().dropna()
    found = row(bundled.regulation, role="weak", family="other_regulation")
    assert found["share"] == pytest.approx(ticks.isin(["contempt", "anger", "disgust"]).mean())


def test_the_leaderboard_follows_mean_f1(bundled):
    board = bundled.leaderboard.query("framing == 'would'")
    means = bundled.scores.query("framing == 'would'").groupby("mind")["f1"].mean()
    assert board["mind"].tolist() == means.sort_values(ascending=False).index.tolist()
    assert board["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert board["rank_high"].iloc[0] > 1, "the first places are too close to call"


def test_every_correction_beats_the_flat_rate_which_beats_the_model(bundled):
    briers = bundled.correction
    assert len(briers) == 36
    assert (briers["gain_low"] > 0).all()
    assert (briers["flat"] < briers["uncorrected"]).all()


def test_the_brier_score_is_that_of_the_corrected_mind(bundled):
    ratings = human_ratings()
    table = CorrectedMind(bundled_mind(MIND), ratings).table(ratings.scenarios, Framing.WOULD)
    rates, yes, raters = table.sanction_rates.mean(-1), ratings.sanctions[0], ratings.raters[0]
    errors = np.concatenate(
        [
            (np.arange(n) < k) - p
            for p, k, n in zip(rates[:, 1], yes[:, 1], raters[:, 1], strict=True)
        ]
    )
    found = row(bundled.correction, tie="weak", framing="would")
    assert found["corrected"] == pytest.approx(np.mean(errors**2))


def test_what_needs_single_raters_is_named_and_not_scored(bundled):
    assert set(bundled.scores["task"]) == {"enforcement"}
    assert set(bundled.unavailable["measure"]) == {
        "self_regulation F1",
        "other_regulation F1",
        "leave-one-out human ceiling",
        "human gender effects",
    }
    assert bundled.coverage["unrated"].eq(9).all()
