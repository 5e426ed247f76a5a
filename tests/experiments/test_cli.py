import re
import subprocess
import sys

import pandas as pd
import pytest

from normcascade.experiments import Study, load_result, load_study
from normcascade.experiments.cli import build_app
from normcascade.experiments.cli.delivery import say

from ..command_line import status
from ..loopback_model import LoopbackModel

SMALL = ["compare", "--minds", "gpt-5.2", "--set", "incidents=300", "--no-report"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_compare_prints_its_table_and_writes_the_contracted_files(tmp_path, capsys):
    assert status(*SMALL, "--seed", "5") == 0
    (folder,) = (tmp_path / "results").iterdir()
    summary = pd.read_csv(folder / "summary.csv")
    assert list(summary)[:6] == ["mind", "outcome", "mean", "ratio", "ratio_low", "ratio_high"]
    assert len(pd.read_parquet(folder / "incidents.parquet")) == summary["mind"].nunique() * 300
    assert not (folder / "report.html").exists()
    assert load_result(folder).manifest["seed"] == 5
    ratio = summary.query("mind == 'gpt-5.2' and outcome == 'sanctions'")["ratio"].item()
    assert f"gpt-5.2 gives {ratio:.2f} (" in capsys.readouterr().out


def test_each_study_gets_its_own_default_folder(tmp_path):
    assert [status(*SMALL, "--seed", seed) for seed in "112"] == [0, 0, 0]
    assert len(list((tmp_path / "results").iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minds", "lama-4"], "Did you mean 'llama-4-scout'?"),
        (["--set", "gossip.week=0.1"], "Did you mean 'gossip.weak'?"),
        (["--set", "gossip.weak=7"], "at most 1"),
        (["--set", "share"], "KEY=VALUE"),
        (["--set", "network.people=9000000"], "5,000,000"),
        (["--set", "network.file=empty.csv"], "empty.csv"),
        (["--set", "network.file=absent.csv"], "absent.csv"),
        (["absent.toml"], "absent.toml"),
    ],
)
def test_bad_input_exits_2_and_leaves_earlier_results(arguments, message, tmp_path, capsys):
    (tmp_path / "empty.csv").write_text("source,target\n")
    status(*SMALL, "--out", "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert status(*SMALL, "--out", "out", "--overwrite", *arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_dry_run_prices_models_and_writes_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made up")
    keys = ["--set", "scenarios=bundled", "--set", f"llm.store={tmp_path.parent / 'dry.sqlite'}"]
    with LoopbackModel() as server:
        keys += ["--minds=llm:gpt-4o-mini,live:gpt-4o-mini", f"--api-base={server.address}"]
        assert (status("compare", *keys, "--dry-run"), server.requests) == (0, [])
    assert re.fullmatch(r"gpt-4o-mini: .*calls.*\$.*\n", capsys.readouterr().out)
    assert not list(tmp_path.iterdir())


def test_the_terminal_obeys_neither_markup_nor_escapes(capsys):
    say("[red]x[/red] \x1b[2J")
    assert capsys.readouterr().out == "[red]x[/red] \N{REPLACEMENT CHARACTER}[2J\n"


def test_help_imports_nothing_heavy():
    code = "from normcascade.experiments.cli import main; main(['--help'])"
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "compare" in run.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "mesa", "litellm", "matplotlib", "pydantic"}


def test_the_python_interface_waits_with_slow_imports():
    code = "import sys, normcascade.experiments.api; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "mesa", "litellm", "matplotlib"} & set(imported)


def test_init_writes_every_key_at_its_default_and_replaces_nothing(tmp_path):
    assert status("init") == 0
    file = tmp_path / "study.toml"
    assert load_study(file) == Study()
    file.write_text(edited := re.sub(r"^# (\w+ = .)", r"\1", file.read_text(), flags=re.MULTILINE))
    assert "\ncredence = 0.8\n" in edited
    assert load_study(file) == Study()
    assert status("init") == 2
    assert file.read_text() == edited


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_study_that_cannot_run_is_refused_before_any_survey(flags, tmp_path, capsys):
    store = ["--set", f"llm.store={tmp_path / 'store.sqlite'}", "--set", "llm.offline=true"]
    minds = ["--minds", "llm:openai/any", "--minds", "gpt-5.2", "--set", "scenarios=bundled"]
    assert status("compare", *minds, *store, *flags) == 2
    assert "'gpt-5.2' has no `would` answers" in capsys.readouterr().err


def test_keys_that_a_comparison_does_not_read_are_named(capsys):
    assert status(*SMALL, "--set", "with_policy=amnesty") == 0
    assert "does not read with_policy" in capsys.readouterr().out


def test_help_lists_every_command_under_its_job_with_the_audit_first(capsys):
    assert status("--help") == 0
    listed = re.findall(r"^  ([a-z]+)  ", capsys.readouterr().out, re.MULTILINE)
    assert listed[0] == "audit"
    assert sorted(listed) == sorted(command.name for command in build_app().registered_commands)


@pytest.mark.parametrize("flag", ["--seed=x", "--seed=1.5", "--workers=0", "--max-cost=1,5"])
def test_a_bad_flag_is_named_without_a_validators_words(flag, capsys):
    assert status("compare", flag) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert flag.partition("=")[0] in last
    assert not re.search("Input|parse|string", last)
