import json
import random
import shutil
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from normcascade.experiments import load_result
from normcascade.experiments.results import result as stored
from normcascade.scenarios import InputError

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def saved(tmp_path):
    return load_result(FORMAT_1 / "compare").save(tmp_path / "out", report=False)


def assert_refused(file, content):
    whole = file.read_bytes()
    file.write_bytes(content)
    with pytest.raises(InputError, match=file.name):
        load_result(file.parent)
    file.write_bytes(whole)


def test_any_cut_flipped_bit_or_lost_file_is_refused_by_name(saved):
    luck = random.Random(0)
    for file in sorted(saved.iterdir()):
        whole = file.read_bytes()
        for end in (0, len(whole) // 2, whole.rfind(b"\n", 0, -1) + 1):
            assert_refused(file, whole[:end])
        for _ in range(30 if file.suffix == ".json" else 3):
            flipped = bytearray(whole)
            flipped[luck.randrange(len(whole))] ^= 1 << luck.randrange(8)
            assert_refused(file, flipped)
        file.unlink()
        with pytest.raises(InputError, match=file.name):
            load_result(saved)
        file.write_bytes(whole)
    assert load_result(saved).manifest["format_version"] == 3


@pytest.mark.parametrize("version", [1, 3])
def test_windows_line_ends_and_a_byte_order_mark_are_no_damage(saved, tmp_path, version):
    folder = saved if version == 3 else shutil.copytree(FORMAT_1 / "compare", tmp_path / "old")
    clean = load_result(folder)
    for file in (*folder.glob("*.csv"), folder / "manifest.json"):
        file.write_bytes(BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    for name in clean.tables:
        assert getattr(load_result(folder), name).equals(getattr(clean, name))


@pytest.mark.parametrize(
    "name",
    [
        "compare/summary.csv",
        "compare/incidents.parquet",
        "run/summary.csv",
        "policies/policies.csv",
        "policies/societies.csv",
        "sweep/sweep.csv",
        "sweep/points.csv",
    ],
)
def test_a_cut_table_of_format_1_is_refused_by_name(name, tmp_path):
    file = tmp_path / name
    shutil.copytree(FORMAT_1 / file.parent.name, file.parent)
    whole = file.read_bytes()
    lines = whole.splitlines(keepends=True)
    for kept in (1, 1 + len(lines) // 3, len(lines) - 1):
        assert_refused(file, b"".join(lines[:kept]))
    assert_refused(file, whole[:-3])
    assert_refused(file, whole[: whole.rindex(b",")] + b"\n")


def test_columns_of_format_1_that_changed_places_are_refused(tmp_path):
    file = shutil.copytree(FORMAT_1 / "compare", tmp_path / "old") / "summary.csv"
    assert_refused(file, file.read_bytes().replace(b"mean,ratio,", b"ratio,mean,"))


@pytest.mark.parametrize("change", [{"tables": {"../summary.csv": None}}, {"notes": None}])
def test_a_manifest_of_format_1_must_make_sense(change, tmp_path):
    file = shutil.copytree(FORMAT_1 / "score", tmp_path / "old") / "manifest.json"
    assert_refused(file, json.dumps(json.loads(file.read_text()) | change).encode())


def test_a_large_table_that_is_written_into_after_loading_is_as_it_was(saved, monkeypatch):
    monkeypatch.setattr(stored, "CHUNK_BYTES", 500)
    result, incidents = load_result(saved), load_result(saved).incidents
    shutil.copyfile(saved / "example.parquet", saved / "incidents.parquet")
    assert result.incidents.equals(incidents)
