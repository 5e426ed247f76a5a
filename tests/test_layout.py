import ast
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ("scenarios", "agents", "sim", "experiments")
# Lowest first. A part may import those before it.
ORDERS = {
    "": " ".join(LAYERS),
    "sim": "compiling network networks settings measures engine rules society hooks",
    "experiments": "stats results study design survey analyses report api mesa dashboard cli",
}


def imports(folder):
    """Pairs of the folder's parts, of which the first imports the second."""
    depth = len(Path(folder).parts)
    files = [file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")]
    files.remove(ROOT / "sim" / "mesa.py")  # it only gives experiments/mesa its public names
    for file in (file for file in files if file.is_relative_to(ROOT / folder)):
        own = file.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                package = ".".join(["normcascade", *own[:-1]])
                module = resolve_name("." * node.level + (node.module or ""), package)
                other = (*module.split(".")[1:], node.names[0].name)
                if other[:depth] == own[:depth] and own[depth] != "__init__":
                    yield own[depth], other[depth]


@pytest.mark.parametrize("folder", ORDERS)
def test_imports_run_one_way(folder):
    place = ORDERS[folder].split().index
    backward = {pair for pair in imports(folder) if place(pair[0]) < place(pair[1])}
    assert backward <= {("society", "hooks")}  # the hooks' default type, for type checkers alone


def test_reports_are_made_from_results_alone():
    """They take the meanings of keys from the study, and the shape of estimates from stats."""
    used = {other for own, other in imports("experiments") if own == "report"}
    assert used <= {"report", "results", "study", "stats"}


@pytest.mark.parametrize("layer", LAYERS)
def test_every_public_name_loads(layer):
    package = import_module(f"normcascade.{layer}")
    assert all(callable(getattr(package, name)) for name in package.__all__)
