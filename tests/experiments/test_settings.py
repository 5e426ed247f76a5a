"""A setting lies between the defaults and the user's keys, and says what it rests on."""

from itertools import product
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from normcascade.experiments import compare, load_study, sweep
from normcascade.experiments.analyses.sweep_plan import read_plan
from normcascade.experiments.design.designs import parameters as assumptions
from normcascade.experiments.study.file import study_toml
from normcascade.experiments.study.key_kinds import key_value
from normcascade.experiments.study.keys import Study
from normcascade.experiments.study.minds import StudyRequest, read_request
from normcascade.experiments.study.setting import FOLDER, SETTINGS, setting_parameters
from normcascade.scenarios.errors import InputError

ROOT = Path(__file__).parents[2]
SMALL = {"minds": "gpt-5.2", "incidents": 442, "report": False}
each_setting = pytest.mark.parametrize("setting", SETTINGS)


@each_setting
def test_every_value_is_applied_and_marked_with_a_range_around_it(setting):
    study = Study(setting=setting)
    for key, mark in setting_parameters(setting).items():
        value = key_value(study, key)
        assert (list(value) if isinstance(value, tuple) else value) == mark.value
        assert mark.source or key.startswith("weights.")  # which are values, and have none
        assert mark.low is None or mark.low <= mark.value <= mark.high


@each_setting
def test_every_corner_of_the_ranges_is_a_study_with_a_network(setting):
    ranges = assumptions(load_study(setting=setting), "compare")
    shapes = [key for key in ranges if key.startswith("network.")]
    for ends in product(*((ranges[key].low, ranges[key].high) for key in shapes)):
        corner = load_study(setting=setting, **dict(zip(shapes, ends, strict=True)))
        assert StudyRequest(corner).network().people == corner.network.people
    for key, own in assumptions(load_study(setting=setting), "policies").items():
        for end in (own.low, own.high):
            assert key_value(load_study(setting=setting, **{key: end}), key) == end


def test_the_users_keys_win_and_outlast_a_change_of_setting(tmp_path):
    default = Study().gossip.strong
    first = load_study(setting="Workplace", **{"gossip.strong": default})
    second = load_study(first, setting="online")
    assert first.gossip.strong == second.gossip.strong == default
    assert second.network == Study(setting="online").network != first.network
    assert load_study(second, setting="village").model_dump() == Study().model_dump()
    (tmp_path / "study.toml").write_text(study_toml(second), encoding="utf-8")
    assert load_study(tmp_path / "study.toml", setting="workplace").gossip == first.gossip


def test_a_limit_on_hops_can_be_lifted_and_stays_so_in_a_file(tmp_path):
    lifted = load_study(setting="village", **{"gossip.max_hops": None})
    (tmp_path / "study.toml").write_text(study_toml(lifted), encoding="utf-8")
    assert Study(setting="village").gossip.max_hops == 2
    assert load_study(tmp_path / "study.toml").gossip.max_hops is None


@each_setting
def test_the_users_network_takes_the_place_of_the_settings(setting):
    ties = ROOT / "examples" / "synthetic_ties.csv"
    for keys, people in (({"network.file": ties}, 60), ({"network": nx.karate_club_graph()}, 34)):
        request = read_request(load_study(setting=setting), keys)
        assert request.network().people == people
        assert request.study.gossip == Study(setting=setting).gossip
    assert load_study(setting=setting, **{"network.kind": "random"}).network.kind == "random"
    assert load_study(setting=setting, **{"society.mechanisms": "none"}).society.active == ()


def test_an_unknown_setting_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'school'.*workplace, village, online"):
        load_study(setting="school")


def test_a_changed_value_is_no_longer_measured():
    own = assumptions(load_study(setting="village", **{"network.weak_degree": 10}), "compare")
    assert own["network.strong_degree"].status == "measured"
    changed = own["network.weak_degree"]
    assert (changed.status, changed.low, changed.high) == ("assumed", 5, 15)


def test_only_the_policies_that_are_tried_bring_assumptions():
    study = load_study(policies="mediation+amnesty")
    policies = {key for key in assumptions(study, "policies") if key.startswith("policy.")}
    strengths = {"policy.mediation.strength", "policy.amnesty.strength"}
    assert policies == {"policy.mediation.success", "policy.amnesty.every", *strengths}
    assert not any(key.startswith(("policy", "society")) for key in assumptions(study, "compare"))


def test_a_swept_setting_is_that_setting_also_when_rerun():
    keys = SMALL | {"gossip.weak": Study().gossip.weak}
    swept = sweep(vary={"setting": "workplace,village"}, replicates=1, workers=1, **keys)
    pd.testing.assert_frame_equal(swept.rerun().verdicts, swept.verdicts)
    for setting, rows in swept.verdicts.groupby("setting"):
        alone = compare(setting=setting, **keys)
        sanctions = alone.summary.query("outcome == 'sanctions'").set_index("mind")["mean"]
        assert rows["mean"].tolist() == sanctions[rows["mind"]].tolist()
    assert alone.rerun().summary.equals(alone.summary)


def test_each_swept_setting_keeps_its_own_ranges():
    plan = read_plan(None, {"sweep.robustness": True, "sweep.vary.setting": list(SETTINGS)})
    assert not plan.faults
    for study in plan.studies.values():
        for key, own in assumptions(Study(setting=study.setting), "compare").items():
            assert own.low <= key_value(study, key) <= own.high


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return __import__("make_settings")


def test_the_workplace_is_what_the_script_makes_and_matches_its_data(tools):
    rows = pd.read_csv(tools.WORKPLACE)
    made = tools.fragment("workplace", tools.workplace(rows))
    assert made == (FOLDER / "workplace.toml").read_text(encoding="utf-8")
    hearers = tools.workplace_match(rows).iloc[0]
    assert hearers["setting"] == pytest.approx(hearers["observed"], abs=0.15)


def test_the_village_and_online_settings_match_their_data(tools, shared):
    village = tools.village_match(pd.read_csv(shared / "observed" / "village_ties.csv"))[:4]
    assert village["setting"].tolist() == pytest.approx(village["observed"].tolist(), rel=0.1)
    threads = pd.read_csv(shared / "observed" / "online_cascades.csv").query("label != 'non-rumor'")
    shares = tools.online_match(threads).filter(like="share", axis=0)
    assert shares["setting"].tolist() == pytest.approx(shares["observed"].tolist(), abs=0.03)


def test_the_village_is_the_default_and_the_former_rules_can_be_had(tmp_path):
    (file := tmp_path / "study.toml").write_text("format_version = 1")
    assert load_study(file).model_dump() == Study(setting="village").model_dump()
    file.write_text('setting = "none"')
    former = load_study(ROOT / "examples" / "former_rules.toml")
    assert (former.network.people, former.gossip.strong, former.society.active) == (2000, 0.3, ())
    assert load_study(file).model_dump() == former.model_dump()
    with pytest.raises(InputError, match="Unknown setting 'none'"):
        load_study(setting="none")
