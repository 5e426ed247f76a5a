from pathlib import Path

import pytest

from normcascade.experiments import sweep
from normcascade.experiments.analyses.sweep import Job


def test_another_input_reuses_nothing(command, computed):
    ties = Path("ties.csv")
    ties.write_text("source,target,tie\n" + "".join(f"{n},{n + 1},strong\n" for n in range(20)))
    own = "--set=network.people=2000", "--set=network.file=ties.csv"
    assert (command(*own)[0], command(*own)[0], len(computed)) == (0, 0, 1)
    ties.write_text(ties.read_text() + "0,9,weak\n")
    assert (command(*own)[0], len(computed)) == (0, 2)


READERS = """
from pathlib import Path
import numpy as np
from normcascade.agents.mind import Mind, ReactionTable
from normcascade.scenarios.vocabulary import ACTIONS
from normcascade.sim import Policy

class Asked(Mind):
    def decide(self, situation):
        return Path("action.txt").read_text()

class Tabled(Mind):
    def table(self, scenarios, framing):
        chances = np.zeros((len(scenarios), 2, 3, len(ACTIONS)))
        chances[..., ACTIONS.index(Path("action.txt").read_text())] = 1
        return ReactionTable(chances)

class Rule(Policy):
    def change(self, step, timeline):
        if Path("action.txt").read_text() == "do_nothing":
            return {"gossip.strong": 0}
"""


@pytest.mark.parametrize(
    "keys",
    [
        {"minds": "own.py:Asked", "incidents": 20},
        {"minds": "own.py:Tabled", "incidents": 20},
        {"with_policy": "own.py:Rule", "sweep.command": "run", "steps": 20},
    ],
)
def test_code_that_reads_a_data_file_gets_no_stale_point(keys, small, computed, monkeypatch):
    def means():
        return sweep(workers=1, **small | keys).sweep["mean"]

    Path("own.py").write_text(READERS)
    Path("action.txt").write_text("gossip")
    before = means()
    Path("action.txt").write_text("do_nothing")
    after = means()
    assert means().equals(after)
    assert sum(isinstance(point, Job) for point in computed) == (2 if "Tabled" in str(keys) else 3)
    monkeypatch.setenv("NORMCASCADE_CACHE", "empty")
    assert after.equals(means())
    assert not after.equals(before)
