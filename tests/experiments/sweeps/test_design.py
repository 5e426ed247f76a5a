import numpy as np
import pytest

from normcascade.experiments.analyses.sweep import Sweep
from normcascade.experiments.analyses.sweep_plan import read_plan
from normcascade.scenarios.errors import InputError


def plan(vary, **keys):
    return read_plan(None, {"sweep.vary": vary, **keys})


def values(plan):
    return [tuple(point.values()) for point in plan.points]


@pytest.mark.parametrize(
    "given",
    ["0,0.5,1", "[0, 0.5, 1]", "0, .5, 1,", "0..1/0.5", [0, 0.5, 1, 1.0], np.linspace(0, 1, 3)],
)
def test_ways_to_write_the_same_values(given):
    assert repr(values(plan({"Share": given}))) == "[(0.0,), (0.5,), (1.0,)]"


def test_steps_do_not_drift_and_whole_numbers_stay_whole():
    assert values(plan({"share": "0..0.3/0.1"}))[-1] == (0.3,)
    assert values(plan({"share": "0..1"}))[3] == (0.3,)
    assert repr(values(plan({"witnesses.weak": "0..2"}))) == "[(0,), (1,), (2,)]"
    assert repr(values(plan({"seed": range(4, 0, -2)}))) == "[(2,), (4,)]"


def test_a_study_file_varies_nested_keys_and_its_own_files(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    for file in (folder / "a.csv", folder / "b.csv", tmp_path / "a.csv"):
        file.write_text("source,target,tie\n1,2,strong\n")
    study = folder / "study.toml"
    study.write_text('[sweep.vary]\nnetwork.file = ["a.csv", "b.csv"]\n"gossip.weak" = 0.1\n')
    assert values(read_plan(study, {})) == [(str(folder / f), 0.1) for f in ("a.csv", "b.csv")]
    typed = read_plan(study, {"sweep.vary.network.file": "a.csv"})
    assert values(typed) == [(str(tmp_path / "a.csv"), 0.1)]
    assert list(typed.manifest["inputs"]) == [str(tmp_path / "a.csv")]


def test_a_latin_hypercube_uses_each_slice_once():
    vary = {"share": "0..1", "witnesses.weak": "1..4", "placement": "hubs,random", "seed": 3}
    keys = {"sweep.design": "latin_hypercube", "sweep.samples": 20}
    share, weak, placement, seed = zip(*values(plan(vary, **keys)), strict=True)
    assert sorted(int(value * 20) for value in share) == list(range(20))
    assert np.bincount(weak).tolist() == [0, 5, 5, 5, 5]
    assert placement.count("hubs") == 10
    assert set(seed) == {3}


def test_robustness_ranges_surround_the_study_and_yield_to_the_user():
    keys = {"sweep.robustness": True, "witnesses.stranger": 20, "network.kind": "random"}
    axes = {
        key: own.levels or (own.low, own.high)
        for key, own in plan({"gossip.weak": 0.1}, **keys).parameters.items()
    }
    assert axes["gossip.weak"] == (0.1,)
    assert axes["witnesses.stranger"] == (10, 30)
    assert axes["gossip.credence"] == (0.57, 0.92)
    assert "network.weak_degree" in axes
    assert "network.clustering" not in axes


def test_a_range_has_one_distribution_with_the_studys_value_at_its_middle():
    robust = plan({}, setting="workplace", **{"sweep.robustness": True, "sweep.samples": 200})
    own = robust.request.study.gossip.strong
    assert sum(point["gossip.strong"] < own for point in robust.points) == 100


def test_a_key_that_shapes_another_family_brings_that_family_also_in_a_rerun():
    first = plan({"network.bridges": [0.1, 0.3]})
    for own in (first, read_plan(None, first.manifest["study"])):
        assert [study.network.kind for study in own.studies.values()] == ["layered"] * 2
    both = plan({"network.kind": "random,layered", "network.bridges": [0.3]})
    assert (both.faults, both.studies[1].network.bridges) == ({}, 0.3)


def test_every_point_of_the_widest_robustness_check_is_valid():
    keys = {"sweep.robustness": True, "sweep.command": "policies", "society.mechanisms": "all"}
    widest = plan({}, **keys)
    assert {"weights.sanction", "society.deterrence.effect"} <= set(widest.parameters)
    assert not widest.faults


@pytest.mark.parametrize(
    ("vary", "keys", "message"),
    [
        ({"share": "0.9..0.1"}, {}, "is empty"),
        ({"share": "0..1/0"}, {}, "is empty"),
        ({"share": ""}, {}, "no values"),
        ({"share": []}, {}, "no values"),
        ({"gossip.credense": "0..1"}, {}, "Did you mean 'gossip.credence'"),
        ({"gossip": "1,2"}, {}, "group of keys"),
        ({"share": "0.5,1.5"}, {}, "share cannot be 1.5"),
        ({"share": "0.5,nan"}, {}, "share cannot be nan"),
        ({"network.people": "100,100.5"}, {}, "network.people cannot be 100.5"),
        ({"network.people": "5,6"}, {}, "can have only 4 ties"),
        ({"network.file": "absent.csv"}, {}, "Cannot read"),
        ({"steps": "10,20"}, {}, "Set sweep.command to run or policies"),
        ({"sweep.samples": "2,3"}, {}, "cannot vary"),
        ({"share": "0..1/1e-12"}, {}, "the limit is 100,000"),
        ({"share": "0..1/0.001", "gossip.weak": "0..1/0.001"}, {}, "1,002,001 points"),
        ({"share": "0..1"}, {"sweep.samples": 10**12}, "the limit is 100,000"),
        ({"share": "0..1"}, {"sweep.design": "sobol", "sweep.samples": 100}, "Set it to 128"),
        ({}, {"sweep.design": "sobol"}, "needs a key that varies"),
        ({"share": "0..1"}, {"sweep.x_axis": "seed"}, "sweep.x_axis"),
        ({"share": "0..1"}, {"tipping.key": "seed"}, "a number that varies"),
        ({}, {"sweep.command": "policies", "replicates": 3}, "4 replicates or more"),
        ({"with_policy": "none,amnesti"}, {"sweep.command": "run"}, "Did you mean 'amnesty'"),
    ],
)
def test_refusals(vary, keys, message):
    with pytest.raises(InputError, match=message):
        Sweep(plan(vary, **keys))
