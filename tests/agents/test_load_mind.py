import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from normcascade.agents import Mind, Situation, load_mind
from normcascade.experiments import compare
from normcascade.scenarios import Framing, Gender, InputError, Scenario, Tie
from normcascade.scenarios.ratings import human_ratings

RATED = human_ratings().scenarios
AT = Situation(RATED[5], Gender.FEMALE, Framing.SHOULD, Tie.WEAK)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "corrected.csv"
    load_mind("corrected:gpt-5.2").save(path)
    return path


@pytest.mark.parametrize("name", ["human", "gemma-3-12b", "corrected:gpt-5.2"])
def test_a_table_mind_decides_by_its_table(name):
    mind = load_mind(name)
    assert [*mind.decide(AT).values()] == mind.table(RATED, AT.framing).chances[5, 1, 1].tolist()
    assert mind.decide(replace(AT, scenario=Scenario("own", "1"))) is None


def test_a_class_that_wraps_a_mind_gives_that_minds_cascades():
    class Wrapper(Mind):
        inner = load_mind("gpt-5.2")

        def decide(self, situation):
            return self.inner.decide(situation)

    summary = compare(minds=[Wrapper], baseline="gpt-5.2", incidents=200, report=False).summary
    assert set(summary["ratio"].dropna()) == {1}
    with pytest.raises(NotImplementedError, match="needs a decide"):
        Mind().decide(AT)


def test_a_saved_correction_is_the_same_mind(saved):
    made, loaded = load_mind("corrected:gpt-5.2"), load_mind(saved)
    assert (loaded.label, loaded.caveat) == (made.label, made.caveat)
    assert np.array_equal(loaded.emotions(RATED), made.emotions(RATED))
    first, second = (
        compare(minds=[name], incidents=300, report=False).summary
        for name in (made.label, f"corrected:{saved}")
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("correction_version", "3", "Upgrade"),
        ("sanction_rate", "1.5", "row 2.*between 0 and 1"),
        ("tie", "friend", "row 2.*tie must"),
        ("human_actions", "gossip:many", "row 2.*gossip has"),
    ],
)
def test_a_damaged_correction_is_refused(saved, tmp_path, column, value, message):
    table = pd.read_csv(saved, dtype=str, nrows=6)
    table.loc[0, column] = value
    table.to_csv(tmp_path / "damaged.csv", index=False)
    with pytest.raises(InputError, match=message):
        load_mind(tmp_path / "damaged.csv")


def test_a_mind_from_a_file_survives_pickle_and_deepcopy(tmp_path):
    (tmp_path / "own.py").write_text(
        "from normcascade.agents import Mind\nACTION = 'praise'\n"
        "class Own(Mind):\n    def decide(self, situation):\n        return ACTION\n"
    )
    mind = load_mind(f"{tmp_path / 'own.py'}:Own")
    mind.seen = [1]
    for twin in (pickle.loads(pickle.dumps(mind)), copy.deepcopy(mind)):
        assert (twin.decide(AT), twin.seen) == ("praise", [1])
        assert twin.seen is not mind.seen
