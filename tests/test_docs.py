"""The manual's examples run, its links lead somewhere, and its key reference is the code's."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from normcascade.experiments import load_study
from normcascade.experiments.study.key_kinds import key_groups
from normcascade.scenarios.scenario_sets import load_scenarios
from normcascade.sim.society.submodel import Mechanism, Policy

from .command_line import status
from .simulated_model import serving, write_texts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "examples" / "README.md"]
BLOCK = re.compile(r"(?<!<!-- untested -->\n)^```(python|toml|sh)\n(.*?)^```", re.M | re.S)
FILE_NAME = re.compile(r"# (\S+\.(?:toml|py))\n")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's blocks run in order. One that opens with `# NAME.toml` or `.py` is saved as that."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    if "<!-- with NormReact's texts -->" in page.read_text(encoding="utf-8"):
        with serving(write_texts(tmp_path / "texts.csv")) as address:
            monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", address)
            load_scenarios("normreact")
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"asked {host}"))
    names = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        named = FILE_NAME.match(text)
        file = tmp_path / (named[1] if named else "block")
        file.write_text(text, encoding="utf-8")
        if language == "toml":
            assert load_study(file).format_version == 1
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("normcascade "):
                    assert status(*shlex.split(line, comments=True)[1:]) == 0, line
                elif line.startswith("python examples/"):
                    subprocess.run([sys.executable, *shlex.split(line)[1:]], check=True)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name})" not in readme] == []


def test_the_key_reference_is_current():
    """UPDATE_DOCS=1 rewrites it."""
    page = ROOT / "docs" / "keys.md"
    written = page.read_text(encoding="utf-8")
    lines = [written[: written.index("\n## ")].rstrip()]
    shared = {"Every mechanism": Mechanism, "Every policy": Policy}
    groups = [next(key_groups(kind(), "NAME")) for kind in shared.values()]
    common = {key for group in groups for key in group.keys}
    sections = [(group.name or "Top level", group) for group in key_groups()]
    for title, group in [*sections, *zip(shared, groups, strict=True)]:
        assert all(description for _, _, description in group.keys), group.name
        lines += ["", f"## {title}", ""]
        lines += [group.description, ""] if title == group.name else []
        for key, default, description in group.keys:
            if title in shared or (key, default, description) not in common:
                lines.append(f"- `{key}`{f' (`{default}`)' if default else ''}: {description}")
    current = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(current, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == current


def test_the_manual_is_short():
    pages = (ROOT / "docs").glob("*.md")
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) < 20_000


def test_the_notebook_runs_to_its_figure(tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    notebook = nbformat.read(folder / "own_network.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert any("image/png" in data for data in shown)
    assert (folder / "own_network.png").stat().st_size > 10_000
