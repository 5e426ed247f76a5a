import pytest

from normcascade.experiments import load_study
from normcascade.experiments.dashboard.controls import Controls

from .studies import SMALL

MIND = """
from normcascade.agents.mind import Mind, Reaction


class Talker(Mind):
    name = "<b>bold</b> $x$ {{ 1 + 1 }}"

    def decide(self, situation):
        said = f"<i>{situation.hop + 1}</i> tellings"
        return Reaction("gossip", "<img src=x onerror=alert(1)> **because**", said)
"""
STUDY = """
minds = ["talker.py:Talker"]
steps = 3
network.file = "ties.csv"
witnesses = { strong = 1, weak = 0, stranger = 0 }
gossip = { credence = 1, strong = 1, weak = 0.005 }
society.mechanisms = "none"
society.violation_rate = 0
society.inject = [{ step = 1, scenario = 7, person = "Ann" }]
"""


@pytest.fixture(scope="session")
def controls():
    return Controls(load_study(**SMALL), opens_on_an_act=True)


@pytest.fixture
def chain_study(tmp_path):
    """Four people in a row, who all pass on what Ann did. Names and reasons look like markup."""
    (tmp_path / "talker.py").write_text(MIND)
    (tmp_path / "ties.csv").write_text(
        "source,target,tie\n"
        "Ann,<script>alert(2)</script>,strong\n"
        "<script>alert(2)</script>,=1+1,strong\n"
        "=1+1,Dee,strong\n"
    )
    (tmp_path / "chain.toml").write_text(STUDY)
    return tmp_path / "chain.toml"
