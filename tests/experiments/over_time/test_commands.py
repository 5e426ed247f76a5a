from pathlib import Path

import pandas as pd
import pytest

from ...command_line import status

SMALL = ["--minds", "gpt-5.2", "--set", "network.people=100", "--set", "steps=20", "--out", "out"]
POLICY_FILE = """
from normcascade.sim import Policy

class Quiet(Policy):
    def change(self, step, timeline):
        return {"gossip.credence": 0}
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_writes_its_files_and_opens_with_what_goes_unpunished(capsys):
    assert status("run", *SMALL, "--no-report", "--with-policy", "amnesty") == 0
    assert {"mind", "step", "violations", "sanctions"} <= set(pd.read_csv("out/timeline.csv"))
    assert len(pd.read_parquet("out/people.parquet")) == 2 * 100
    assert set(pd.read_parquet("out/events.parquet")["mind"]) == {"human", "gpt-5.2"}
    printed = capsys.readouterr().out
    assert "of violations go unpunished" in printed.splitlines()[0]
    assert "Gossip counts as a sanction but not as punishment" in printed
    assert "amnesty was in force" in printed


def test_policies_tries_a_file_combined_with_a_built_in_policy(capsys):
    Path("mine.py").write_text(POLICY_FILE)
    tried = ["--policies", "Mediation,none,mediation+mine.py:Quiet", "--set", "replicates=4"]
    assert status("policies", *SMALL, *tried, "--no-report") == 0
    table = pd.read_csv("out/policies.csv")
    assert list(table)[:6] == ["mind", "policy", "outcome", "effect", "effect_low", "effect_high"]
    assert table["policy"].unique().tolist() == ["mediation", "mediation+Quiet", "nobody_reacts"]
    assert "mine.py" in Path("out/manifest.json").read_text()
    assert "Recommended: " in capsys.readouterr().out


def test_a_dry_run_counts_the_runs_and_writes_nothing(capsys):
    assert status("policies", *SMALL, "--policies", "amnesty", "--dry-run") == 0
    assert "Runs for each mind: 30, of about 20 violations each" in capsys.readouterr().out
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["policies", "--policies", "amnesy"], "Did you mean 'amnesty'?"),
        (["policies", "--policies", "none"], "Name a policy"),
        (["policies", "--set", "policy.amnesty.start=21"], "Raise steps"),
        (["policies", "--set", "weights.sanction=-1"], "weights.sanction"),
        (["policies", "--set", "policy.ai_moderator.judge=gpt5", "--dry-run"], "'gpt-5.2'?"),
        (["policies", "--set", "choice.settings=offline"], "Did you mean 'online'?"),
        (["policies", "--set", "outcomes=worst", "--dry-run"], "FILE.py:CLASS"),
        (["policies", "--policies", "nobody_reacts+mediation"], "undo each other"),
        (["run", "--scheduler", "tcp://127.0.0.1:1"], "--no-events"),
        (["run", "--with-policy", "amnesty,mediation"], "amnesty+mediation"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(arguments, message, capsys):
    assert status(*arguments, *SMALL) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
