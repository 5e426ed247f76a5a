"""What every command promises of its report, of the terminal and of the files it writes."""

import contextlib
import html
import io
import re
import shlex
import shutil
import subprocess
from math import ceil
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from normcascade.experiments import load_result
from normcascade.experiments.results.folder import expected_files

from ..command_line import status

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDIES = Path(__file__).parent / "format_2" / "studies"
STUDY = """
minds = ["gpt-5.2", "llama-4-scout"]
seed = 7
incidents = 60
replicates = 2
steps = 6
policies = ["amnesty", "mediation"]
network.file = "ties.csv"
choice.points = 2
"""
AGENT, SCENARIOS = "our data/agent.py:reply", "--scenarios=our data/scenarios.csv"
ON_STUDY = ["our data/study.toml", "--workers=1"]
COMMANDS = {
    "audit": ON_STUDY,
    "compare": ON_STUDY,
    "sweep": [*ON_STUDY, "--vary=network.file=our data/ties.csv,our data/other.csv"],
    "run": ON_STUDY,
    "policies": ON_STUDY,
    "fit": ["our data/observed.csv", *ON_STUDY, "--vary=gossip.strong=0..1"],
    "survey": [AGENT, SCENARIOS, "--elicit=choice"],
    "code": [AGENT],
    "correct": [AGENT, SCENARIOS, "--elicit=choice", "--fitted-on=gpt-5.2"],
    "questionnaire": [SCENARIOS, "--minds=gpt-5.2"],
    "score": ["gpt-5.2", "llama-4-scout"],
}


class Made(NamedTuple):
    home: Path
    folder: Path
    printed: str
    page: str


@contextlib.contextmanager
def standing_in(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("XDG_DATA_HOME", str(home / "store"))
        yield


def make(home, *arguments, out="out"):
    data = shutil.copytree(STUDIES, home / "our data")
    for name in ("ties.csv", "other.csv"):
        shutil.copy(EXAMPLES / "synthetic_ties.csv", data / name)
    (data / "study.toml").write_text(STUDY)
    with standing_in(home), contextlib.redirect_stdout(io.StringIO()) as printed:
        assert status(*arguments, f"--out={out}") == 0
    page = (home / out / "report.html").read_text(encoding="utf-8")
    return Made(home, home / out, printed.getvalue(), page)


@pytest.fixture(scope="module", params=COMMANDS)
def made(request, tmp_path_factory):
    return make(tmp_path_factory.mktemp("private"), request.param, *COMMANDS[request.param])


def text_of(page):
    return html.unescape(re.sub(r"<head>.*</head>|<[^>]+>", " ", page, flags=re.S))


def commands_in(text):
    return set(re.findall(r"normcascade ([a-z]+\b.*)", text))


def commands_on(page):
    return commands_in(html.unescape("\n".join(re.findall("<code>(.*?)</code>", page))))


def test_the_report_comes_to_its_figure_within_150_words(made):
    opening, found, _ = made.page.partition("<details>")[0].partition("<figure>")
    assert found
    assert len(text_of(opening).split()) <= 150


def test_the_terminal_result_fits_one_screen(made):
    lines = sum(max(ceil(len(line.rstrip()) / 100), 1) for line in made.printed.splitlines())
    assert lines <= 24, made.printed


def test_a_note_appears_once(made):
    for note in load_result(made.folder).notes:
        assert max(made.printed.count(note), text_of(made.page).count(note)) == 1


def test_no_file_names_the_computers_folders(made):
    for file in made.folder.glob("*.*"):
        content = file.read_bytes()
        if file.suffix == ".parquet":
            content = pd.read_parquet(file).to_csv().encode()
        assert made.home.name.encode() not in content.replace(b"<wbr>", b""), file.name


def test_the_files_were_expected_and_serve_a_paper(made):
    manifest = load_result(made.folder).manifest
    figures = {Path(file) for file in manifest["files"] if file.startswith("figures/")}
    assert figures == {file.with_suffix(kind) for file in figures for kind in (".png", ".pdf")}
    others = {file for file in manifest["files"] if Path(file) not in figures}
    assert {"methods.md", "table.tex"} <= others <= {*expected_files(manifest["command"], True)}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_compiles(made, tmp_path):
    table = (made.folder / "table.tex").read_text(encoding="utf-8")
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{table}\\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)


def test_every_printed_command_runs_where_it_was_made_and_on_the_same_study(made):
    commands = commands_in(made.printed)
    assert commands == commands_on(made.page)
    assert not re.search(
        "normcascade [a-z]+ (-|\\S+\\.)", text_of(made.page.split("</section>")[-1])
    )
    with standing_in(made.home):
        for command in commands:
            before = set(Path().glob("results/*"))
            assert status(*shlex.split(command)) == 0, command
            for folder in set(Path().glob("results/*")) - before:
                then, now = (load_result(f).manifest["study"] for f in (made.folder, folder))
                if "network" in then and "network" in now:
                    assert (now["seed"], now["network"]["file"]) == (7, then["network"]["file"]), (
                        command
                    )


def test_a_report_saved_elsewhere_gives_commands_for_its_own_folder(tmp_path):
    (home := tmp_path / "project").mkdir()
    made = make(home, "compare", *ON_STUDY, out=tmp_path / "elsewhere")
    assert tmp_path.name not in made.page
    assert "Run commands in the folder that holds this report" in made.page
    for place, commands in (
        (made.folder, commands_on(made.page)),
        (home, commands_in(made.printed)),
    ):
        with standing_in(place):
            assert {status(*shlex.split(command), "--dry-run") for command in commands} == {0}
