import pytest

from normcascade.agents import load_mind
from normcascade.agents.recorded import RecordedMind
from normcascade.agents.registry import Registry
from normcascade.scenarios import Framing, InputError, Scenario
from normcascade.scenarios.answers import recorded_answers
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.scenario_sets import DATA
from normcascade.scenarios.vocabulary import ACTIONS, FRAMINGS, RECORDED_MODELS


@pytest.mark.parametrize("name", RECORDED_MODELS)
def test_a_recorded_mind_gives_its_own_answer_to_every_rated_scenario(name):
    mind, scenarios = Registry().mind(name.upper()), human_ratings().scenarios
    answers = recorded_answers().set_index(["model", "violator_gender", "scenario"]).sort_index()
    for framing in FRAMINGS:
        assert all(mind.covers(scenario, framing) for scenario in scenarios)
        chosen = [
            ACTIONS[code] for code in mind.table(scenarios, framing).chances[:, 0, 1].argmax(1)
        ]
        assert (
            chosen
            == answers.loc[name, "male"].loc[[s.id for s in scenarios], f"weak_{framing}"].tolist()
        )
    assert mind.emotions(scenarios).shape == (442, 2, 4, 8)


def test_only_the_bundled_gap_takes_the_other_genders_answer():
    scenario = Scenario("normreact", "351")
    ((male, female),) = Registry().mind("llama-4-scout").table([scenario], Framing.WOULD).chances
    assert (male == female).all()
    as_file = Registry().minds(str(DATA / "model_answers.csv"))
    lacking = [mind.name for mind in as_file if not mind.covers(scenario, Framing.WOULD)]
    assert lacking == ["llama-4-scout (model_answers.csv)"]


def test_several_samples_become_chances():
    answers = recorded_answers().query("scenario == '1'")
    chances = (
        RecordedMind("pool", answers).table([Scenario("normreact", "1")], Framing.WOULD).chances
    )
    weak = answers.query("violator_gender == 'male'")["weak_would"]
    assert chances[0, 0, 1].tolist() == [(weak == action).mean() for action in ACTIONS]


def test_a_mind_comes_from_a_python_file(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("from normcascade.agents import Mind\nclass Quiet(Mind): pass\n")
    assert Registry().mind(f"{file}:Quiet").label == "Quiet"
    with pytest.raises(InputError, match="Did you mean 'Quiet'"):
        Registry().mind(f"{file}:Quite")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gpt5.2", r"Did you mean 'gpt-5\.2'"),
        ("absent.csv", "does not exist"),
        ("absent.py:Mind", "does not exist"),
        ("corrected:human", "cannot be corrected"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        Registry().minds(name)


def test_a_response_file_in_normreacts_layout_is_a_mind(tmp_path):
    header = "ID,stimuli,gender,actor_emotion_strength"
    header += "".join(f",{group}_reaction" for group in ("friends", "acquaintances", "strangers"))
    rows = (f"2,A story.,{gender},,gossip,gossip,do_nothing" for gender in ("male", "female"))
    (file := tmp_path / "mine_responses.csv").write_text("\n".join([header, *rows]))
    mind = load_mind(file)
    assert (mind.label, mind.covers(Scenario("normreact", "2"), Framing.WOULD)) == ("mine", True)
