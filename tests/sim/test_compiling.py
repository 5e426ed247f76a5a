import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A copy of the package, so that its source can be edited.
PROGRAM = """
import sys, types
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder)]
sys.modules["normcascade"] = package = types.ModuleType("normcascade")
package.__path__ = ["source"]
from normcascade.sim.caller import doubled
print(doubled(), sum(doubled.stats.cache_hits.values()))
"""
CALLEE = """
from .compiling import inlined

@inlined
def base():
    return {}
"""
CALLER = """
from .callee import base
from .compiling import compiled

@compiled
def doubled():
    return 2 * base()
"""


def test_compiled_code_is_cached_until_a_callee_changes_or_the_cache_is_damaged(tmp_path):
    for layer in ("scenarios", "sim"):
        shutil.copytree(ROOT / layer, tmp_path / "source" / layer)
    package = tmp_path / "source" / "sim"
    (package / "caller.py").write_text(CALLER)

    def run(value):
        """What the function gives, and whether that came from the cache."""
        (package / "callee.py").write_text(CALLEE.format(value))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        arguments = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(arguments, cwd=tmp_path, env=environment, text=True).strip()

    assert run(1) == "2 0"
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:100])
    assert run(1) == "2 0"
    index.write_bytes(b"")
    assert [run(1), run(1), run(4)] == ["2 0", "2 1", "8 0"]
