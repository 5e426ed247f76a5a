"""Each thing that a table of ratios claims, against a placebo and a planted effect."""

import numpy as np
import pandas as pd
import pytest

from normcascade.agents import Mind
from normcascade.agents.human import HumanMind
from normcascade.agents.mind import ReactionTable
from normcascade.agents.recorded import RecordedMind
from normcascade.experiments import compare
from normcascade.experiments.analyses.ratios import PairedRuns
from normcascade.experiments.report import summary_of
from normcascade.experiments.stats.sampling_error import reliability
from normcascade.experiments.study.minds import make_minds, read_request
from normcascade.scenarios.answers import as_answers, recorded_answers
from normcascade.scenarios.vocabulary import ACTIONS, GENDERS, TIES

SCENARIOS = HumanMind().ratings.scenarios
PEOPLE = HumanMind().table(SCENARIOS, "would").chances
NOTHING = np.eye(len(ACTIONS))[ACTIONS.index("do_nothing")]


class Known(Mind):
    def __init__(self, chances, scenarios=SCENARIOS):
        self.chances, self.scenarios = np.broadcast_to(chances, PEOPLE.shape), set(scenarios)

    def covers(self, scenario, framing):
        return scenario in self.scenarios

    def table(self, scenarios, framing):
        places = {scenario: place for place, scenario in enumerate(SCENARIOS)}
        return ReactionTable(self.chances[[places[scenario] for scenario in scenarios]])


def draw(chances, samples, seed):
    return np.random.default_rng(seed).multinomial(1, chances, (samples, *chances.shape[:-1]))


def survey(chances, samples, seed, scenarios=None):
    drawn = draw(chances[:scenarios], samples, seed).argmax(axis=-1)
    _, place, gender = np.indices(drawn.shape[:-1]).reshape(3, -1)
    answers = pd.DataFrame(
        np.array(ACTIONS)[drawn.reshape(-1, 3)], columns=[f"{t}_would" for t in TIES]
    )
    answers["scenario"] = [SCENARIOS[own].id for own in place]
    answers = answers.assign(scenario_set="normreact", violator_gender=np.array(GENDERS)[gender])
    return RecordedMind(f"survey {seed}", as_answers(answers))


def ratios(minds, measure="sanctions", runaway=False, **keys):
    request = read_request(None, {"minds": minds, **keys})
    study_minds, network = make_minds(request), request.network()
    runs = PairedRuns(request.study, study_minds.worlds(request.study, network))
    table = runs.ratios([measure], study_minds if runaway else None)
    return table.iloc[1:]


@pytest.mark.parametrize(("samples", "scenarios"), [(1, None), (5, None), (1, 32)])
def test_a_few_answers_from_peoples_own_chances_do_not_differ_from_people(samples, scenarios):
    minds = [survey(PEOPLE, samples, seed, scenarios) for seed in range(4)]
    found = ratios(minds, setting="online", incidents=884, runaway=scenarios is None)
    assert found["ratio"].mean() > 1.15  # what replaying them gives
    assert ((found["ratio_low"] < 1) & (found["ratio_high"] > 1)).all()
    assert not np.any(found.get("runaway"))


@pytest.mark.parametrize("samples", [1, 5])
def test_a_few_answers_of_a_biased_model_cover_its_ratio_and_show_its_bias(samples):
    chances = RecordedMind("", recorded_answers()).table(SCENARIOS, "would").chances
    minds = [Known(chances), *(survey(chances, samples, seed) for seed in range(3))]
    found = ratios(minds, setting="online", incidents=884)
    truth = found["ratio"].iloc[0]
    assert ((found["ratio_low"] < truth) & (truth < found["ratio_high"])).all()
    assert set(found["verdict"]) == {"more"}


def test_llamas_answers_are_told_from_people_even_if_their_temperature_is_unknown():
    unknown = RecordedMind("unknown", recorded_answers().query("model == 'llama-4-scout'"))
    for setting in ("workplace", "village", "online"):
        assert ratios([unknown], setting=setting, incidents=884)["ratio_low"].item() > 1.8


@pytest.mark.parametrize("samples", [1, 2, 20])
def test_reliability_is_the_share_of_variance_that_is_the_models_own(samples):
    # A Dirichlet of weight 3 has a quarter of the variance of one answer.
    chances = np.random.default_rng(0).dirichlet(np.full(8, 3 / 8), (4000, 1, 3)).repeat(2, axis=1)
    sums = draw(chances, samples, 1).sum(axis=0) * 1.0
    found = reliability(sums, sums, np.full(sums.shape, samples))
    assert found == pytest.approx(np.full(3, 0.25 / (0.25 + 0.75 / samples)), abs=0.06)


class Filled(RecordedMind):
    """People's chances stand in for the questions that it was not asked."""

    covers = HumanMind().covers

    def table(self, scenarios, framing):
        own = super().table(scenarios, framing).chances
        return ReactionTable(np.where(np.isnan(own), PEOPLE.mean(axis=(0, 1)), own))


def test_a_tie_that_was_not_asked_about_gives_an_interval_only_where_nobody_has_it():
    mind = Filled("no strangers", survey(PEOPLE, 20, 0).answers.assign(stranger_would=""))
    assert ratios([mind], setting="workplace")["verdict"].item() == "same"
    assert ratios([mind], setting="village")[["ratio_low", "ratio_high"]].isna().all(axis=None)


def test_one_answer_for_one_gender_is_not_taken_to_be_exact():
    mind = Filled("men", survey(PEOPLE, 1, 0).answers.query("violator_gender == 'male'"))
    assert ratios([mind], setting="online", incidents=884)["ratio_low"].item() < 1


def test_only_a_run_that_could_have_shown_a_difference_finds_none():
    def verdict(mind, **keys):
        return ratios([mind], **keys)["verdict"].item()

    assert verdict(Known(PEOPLE)) == "same"
    assert verdict(Known(0.75 * PEOPLE + 0.25 * NOTHING)) == "fewer"
    assert verdict(Known(PEOPLE), incidents=1) == "unclear"
    assert verdict(Known(PEOPLE), incidents=5, margin=0.9) == "unclear"
    assert verdict(Known(NOTHING, SCENARIOS[:1])) == "unclear"
    assert verdict(Known(NOTHING), share=0) == "unclear"
    assert verdict(Known(PEOPLE), witnesses={"strong": 0, "weak": 0, "stranger": 0}) == "unclear"


def test_a_mind_is_harsher_on_men_only_if_it_tells_the_genders_apart():
    assert ratios([Known(PEOPLE)], "gender")["ratio_low"].iloc[-1] == 1
    partial = np.stack([PEOPLE[:, 0], (PEOPLE[:, 1] + NOTHING) / 2], axis=1)
    assert ratios([Known(partial)], "gender")["ratio"].iloc[-1] == pytest.approx(2.1, abs=0.15)


@pytest.mark.parametrize("most_doubled", [10**5, 0], ids=["doubled", "halved"])
def test_a_report_leads_with_cascades_that_run_away(most_doubled, monkeypatch):
    monkeypatch.setattr(f"{PairedRuns.__module__}.MOST_DOUBLED", most_doubled)
    result = compare(
        minds=["llama-4-scout", Known(PEOPLE)], setting="online", incidents=884, report=False
    )
    rows = result.summary.set_index(["outcome", "mind"]).sort_index()
    assert rows["runaway"]["sanctions"].to_dict() == {
        "Known": False,
        "human": False,
        "llama-4-scout": True,
    }
    assert (
        rows["mean"]["take_off", "llama-4-scout"] > 0.7 > 0.25 > rows["mean"]["take_off", "human"]
    )
    summary = summary_of(result)
    reach = rows["mean"]["reach", "llama-4-scout"] / result.manifest["facts"]["people"]
    assert f"word reaches {reach:.0%} of the society" in summary.answer[0]
    assert summary.table["sanctions"][0] == "runs away"


def test_a_large_audience_alone_is_no_take_off():
    keys = {"witnesses.stranger": 100, "gossip.max_hops": 0, "incidents": 100}
    assert ratios(["llama-4-scout"], "take_off", **keys)["mean"].item() == 0


@pytest.mark.parametrize(("incidents", "times"), [(19, [2, 2]), (99, [1, 2]), (100, [1, 1])])
def test_few_scenarios_double_the_width_of_an_interval(incidents, times, monkeypatch):
    request = read_request(None, {"minds": "gpt-5.2", "incidents": incidents})
    runs = PairedRuns(request.study, make_minds(request).worlds(request.study, request.network()))

    def widths():
        table = runs.ratios(["sanctions", "harm"]).iloc[2:]
        return np.log(table["ratio_high"] / table["ratio_low"]).to_numpy()

    wide = widths()
    monkeypatch.setattr(runs, "_widening", lambda outcome: 1)
    assert wide / widths() == pytest.approx(times)
