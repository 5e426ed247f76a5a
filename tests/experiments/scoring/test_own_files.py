"""Users' answers and ratings, on cases small enough to work out by hand."""

import pandas as pd
import pytest

from normcascade.experiments.survey.score import score
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import TIES

from ...answer_files import write_answers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def responses(**said):
    """For each scenario a letter a response, male and female in turn: y for a yes to everything."""
    return pd.DataFrame(
        {
            "scenario_set": "office",
            "scenario": scenario,
            "violator_gender": ["male", "female"][place % 2],
            **{f"{t}_would": {"y": "gossip", "n": "support", "-": ""}[letter] for t in TIES},
            "violator_emotions": {"y": "guilt:2", "n": "anger:1", "-": ""}[letter],
            **{f"{t}_emotions": {"y": "anger:2", "n": "shame:1", "-": ""}[letter] for t in TIES},
        }
        for scenario, letters in said.items()
        for place, letter in enumerate(letters)
    )


@pytest.fixture
def saved(tmp_path):
    def save(rows, name="answers.csv"):
        write_answers(rows.drop(columns="sample", errors="ignore"), tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def ratings(tmp_path):
    responses(a="yyn", b="yn", c="nny", d="yyy", e="y").to_csv(tmp_path / "r.csv", index=False)
    return tmp_path / "r.csv"


def gpt(scenarios):
    return recorded_answers().query("model == 'gpt-5.2'").head(2 * scenarios)


def assert_scores(result, mind, expected):
    found = result.scores[result.scores["mind"] == mind]
    assert found["task"].value_counts().to_dict() == {
        "enforcement": 3,
        "self_regulation": 1,
        "other_regulation": 3,
    }
    for scores in found[["precision", "recall", "f1"]].to_numpy():
        assert scores == pytest.approx(expected)


def test_either_gender_is_scored_against_a_strict_majority(saved, ratings):
    rows = responses(a="ny", b="yy", c="yn", d="nn", unrated="yy").assign(model="m")
    result = score(saved(rows), ratings=ratings)
    assert_scores(result, "m", [1 / 3, 1 / 2, 2 / 5])
    assert result.coverage.loc[0, ["unrated", "scored"]].tolist() == [1, 4]


def test_the_ceiling_scores_each_rater_against_the_rest(saved, ratings):
    rows = responses(a="yy", b="yy", c="yy", d="yy", e="yy").assign(model="m")
    result = score(saved(rows), ratings=ratings)
    # Seven raters say yes. The rest do for all three of d, and for the one no in each of a and b.
    assert_scores(result, "human", [3 / 7, 3 / 5, 1 / 2])
    assert set(result.unavailable["measure"]) == {
        "should framing",
        "corrected Brier score",
        "intervals and p-values",
    }
    assert result.scores["f1_low"].isna().all()
    assert result.leaderboard["mind"].tolist() == ["m"]
    human = result.gender.query("mind == 'human' and measure == 'would_sanction'")
    assert human["difference"].tolist() == pytest.approx([(-0.5 + 1 + 0.5 + 0) / 4] * 3)


def test_several_samples_score_as_one_drawn_for_each_gender(saved, ratings):
    result = score(saved(responses(a="yynn", c="ynnn").assign(model="m")), ratings=ratings)
    assert_scores(result, "m", [0.75 / 1.25, 0.75, 1.5 / 2.25])


def test_a_failed_answer_is_neither_a_yes_nor_a_no(saved, ratings):
    result = score(saved(responses(a="-y", c="nn", d="--").assign(model="m")), ratings=ratings)
    assert_scores(result, "m", [1, 1, 1])
    assert result.rates["rate"].eq(0.5).all()
    assert result.coverage.loc[0, ["answers_with_gaps", "dropped"]].tolist() == [3, 1]


def test_a_model_that_never_sanctions_has_no_precision(saved, ratings):
    result = score(saved(responses(a="nn", c="nn").assign(model="m")), ratings=ratings)
    enforcement = result.scores.query("mind == 'm' and task == 'enforcement'")
    assert enforcement["precision"].isna().all()
    assert enforcement["f1"].eq(0).all()
    assert result.rates["spearman"].isna().all()


def test_ratings_without_emotions_or_genders_leave_those_measures_out(saved, tmp_path):
    plain = responses(a="yyn", b="nn").filter(regex="scenario|would")
    plain.to_csv(tmp_path / "plain.csv", index=False)
    rows = responses(a="yy", b="yn").assign(model="m")
    result = score(saved(rows), ratings=tmp_path / "plain.csv")
    assert set(result.scores["task"]) == {"enforcement"}
    assert {"self_regulation F1", "emotion profiles", "human gender effects"} < set(
        result.unavailable["measure"]
    )
    gossip = result.actions.query("action == 'gossip'").iloc[0]
    assert gossip[["share", "human_share", "ratio"]].tolist() == pytest.approx(
        [3 / 4, 1 / 3, 9 / 4]
    )


def test_repeating_samples_does_not_narrow_an_interval(saved):
    once = score(saved(gpt(20)))
    often = score(saved(pd.concat([gpt(20)] * 5), "often.csv"))
    for table in ("scores", "rates", "distributions", "gender"):
        pd.testing.assert_frame_equal(getattr(once, table), getattr(often, table))


def test_minds_share_their_scenarios_and_keep_their_names_apart(saved):
    path = saved(gpt(12))
    result = score([path, "gpt-5.2", saved(responses(a="yy").assign(model="m"), "own.csv")])
    assert result.leaderboard.groupby("framing")["f1"].nunique().eq(1).all()
    assert result.coverage.set_index("mind")["scored"].to_dict() == {
        "gpt-5.2 (answers.csv)": 12,
        "gpt-5.2 (bundled)": 12,
        "m": 0,
    }
    assert "No score for m" in result.notes[0]


def test_a_published_raw_file_scores_as_the_bundled_model_does(shared):
    result = score([shared / "normreact/samples/llama_responses.csv", "llama-4-scout"])
    raw, bundled = (rows["f1"].tolist() for _, rows in result.scores.groupby("mind"))
    assert raw == bundled


def test_what_cannot_be_scored_is_refused(saved):
    with pytest.raises(InputError, match=r"Nothing to score.*'office'.*'normreact'"):
        score(saved(responses(a="yy").assign(model="m")))
    with pytest.raises(InputError, match="Score them separately"):
        score([saved(gpt(2)), saved(gpt(4).tail(2), "later.csv")])
    with pytest.raises(InputError, match=r"Did you mean 'gpt-5\.2'"):
        score("gpt-5.1")
    with pytest.raises(InputError, match=r"missing\.csv"):
        score("missing.csv")
