"""Every command finds a bad --out before its work, and so does every dry run."""

import errno
import shutil
from pathlib import Path

import pytest

from normcascade.experiments.cli import delivery
from normcascade.experiments.results import folder as destination

from ..command_line import status

FORMAT_1 = Path(__file__).parent / "format_1"
OBSERVED = Path(__file__).parents[2] / "examples" / "workplace_gossip.csv"
OFFLINE = ["--set=llm.offline=true", "--set=llm.store=answers.sqlite"]
COMMANDS = {
    "compare": [],
    "run": [],
    "sweep": [],
    "audit": [],
    "fit": [str(OBSERVED), "--vary=gossip.strong=0..1"],
    "survey": ["openai/any", "--scenarios=bundled", *OFFLINE],
    "code": ["openai/any", *OFFLINE],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def a_file_in_the_way(command, monkeypatch):
    Path("out").touch()
    return "out/below", "is a file"


def a_broken_link(command, monkeypatch):
    Path("out").symlink_to("nowhere")
    return "out", "broken link"


def a_name_too_long(command, monkeypatch):
    return f"out/{'x' * 300}", "too long"


def a_read_only_disk(command, monkeypatch):
    def refuse(path, content):
        raise OSError(errno.EROFS, "")

    monkeypatch.setattr(Path, "write_bytes", refuse)
    return "out", "Read-only"


def another_study(command, monkeypatch):
    shutil.copytree(FORMAT_1 / "score", "out")
    return "out", "another study"


def the_users_own_table(command, monkeypatch):
    Path("out").mkdir()
    Path("out", name := destination.TABLES[command].split()[0]).touch()
    return "out", f"such as {name}"


def a_folder_in_the_way(command, monkeypatch):
    Path("out/report.html").mkdir(parents=True)
    return "out", "report.html is a folder"


FAULTS = [
    a_file_in_the_way,
    a_broken_link,
    a_name_too_long,
    a_read_only_disk,
    another_study,
    the_users_own_table,
    a_folder_in_the_way,
]


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_out_is_refused_before_the_work(fault, command, flags, monkeypatch, capsys):
    out, message = fault(command, monkeypatch)
    monkeypatch.setattr(delivery, "showing_progress", lambda: pytest.fail("the work began"))
    before = sorted(Path().rglob("*"))
    code = status(command, *COMMANDS[command], f"--out={out}", *flags)
    assert (code, message in capsys.readouterr().err) == (2, True)
    assert sorted(Path().rglob("*")) == before
