import errno
import random
from pathlib import Path

import pytest

from normcascade.experiments import sweep
from normcascade.experiments.analyses import sweep_store as module
from normcascade.scenarios.errors import InputError

FIXTURE = Path(__file__).parent / "fixtures" / "point_v1.arrow"
VARY = "--vary=gossip.credence=0.5,0.6,0.7"


def test_a_stored_point_of_version_1_opens():
    tables = module.decode(FIXTURE.read_bytes())
    assert tables["verdicts"]["mind"].to_pylist() == ["human", "human-cloned", "gpt-5.2"]
    assert tables["network"]["people"].to_pylist() == [200]


def test_a_newer_point_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "FORMAT_VERSION", 3)
        newer = module.encode({"sweep": {"mean": [1.0]}})
    with pytest.raises(InputError, match="Upgrade"):
        module.decode(newer)


def test_no_damaged_or_misplaced_point_is_read():
    points, luck = module.PointStore(), random.Random(0)
    points.put("first", module.encode({"sweep": {"mean": [1.5, 2.5]}}))
    points.close()
    (file,) = points.folder.rglob("*.*")
    whole = file.read_bytes()
    assert module.decode(whole)["sweep"]["mean"].to_pylist() == [1.5, 2.5]
    file.with_stem("fifth").write_bytes(whole)
    assert (points.read("first"), points.read("fifth")) == (whole, None)
    for place in range(len(whole)):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << luck.randrange(8)
        for content in (flipped, whole[:place]):
            file.write_bytes(content)
            assert points.read("first") is None


def test_a_damaged_point_is_computed_again(command, store):
    command(VARY, "--out=whole")
    file = next(store.rglob("*.arrow"))
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    assert "2 stored already, 1 to compute" in command(VARY, "--out=mended")[1]
    assert Path("mended/sweep.csv").read_bytes() == Path("whole/sweep.csv").read_bytes()


def test_a_full_disk_loses_no_finished_point(command, store, monkeypatch):
    write = Path.write_bytes

    def filling(path, content):
        if list(store.rglob("*.arrow")):
            write(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        status, printed = command(VARY, "--out=out")
    assert (status, "No space left" in printed, Path("out").exists()) == (2, True, False)
    assert [file.suffix for file in store.rglob("*.*")] == [".arrow"]
    assert "1 stored already, 2 to compute" in command(VARY, "--out=out")[1]


def test_other_code_or_another_input_reuses_nothing(command, monkeypatch):
    ties = Path("ties.csv")
    ties.write_text("source,target,tie\n" + "".join(f"{n},{n + 1},strong\n" for n in range(20)))
    own = "--set=network.people=2000", "--set=network.file=ties.csv"
    assert "1 to compute" in command(*own)[1]
    assert "0 to compute" in command(*own)[1]
    ties.write_text(ties.read_text() + "0,9,weak\n")
    assert "1 to compute" in command(*own)[1]
    monkeypatch.setattr(
        "normcascade.experiments.analyses.sweep_preparation.code_version", lambda: "new"
    )
    assert "1 to compute" in command(*own)[1]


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
def test_code_that_reads_a_data_file_gets_no_stale_point(keys, small, store, monkeypatch):
    def means():
        return sweep(workers=1, **small | keys).sweep["mean"]

    Path("own.py").write_text(READERS)
    Path("action.txt").write_text("gossip")
    before = means()
    Path("action.txt").write_text("do_nothing")
    after = means()
    assert len(list(store.rglob("*.*"))) == (2 if "Tabled" in str(keys) else 0)
    monkeypatch.setenv("NORMCASCADE_CACHE", "empty")
    assert after.equals(means())
    assert not after.equals(before)
