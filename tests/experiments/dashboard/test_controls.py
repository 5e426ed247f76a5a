import re
import tomllib

import pytest

from normcascade.experiments import load_study
from normcascade.experiments.dashboard.controls import Controls
from normcascade.experiments.dashboard.menus import mechanism_ticks
from normcascade.experiments.study.setting import SETTINGS
from normcascade.scenarios.errors import InputError
from normcascade.sim.networks.settings import NetworkSettings
from normcascade.sim.society.mechanisms import MECHANISMS
from normcascade.sim.society.policies import POLICIES

from .studies import EVERY_CONTROL, EXAMPLES, SMALL, WORKPLACE, play

# As the dashboard of the first release wrote it.
RELEASED_EXPORT = """
format_version = 1
minds = ["gemini-3-pro"]
share = 0.6
placement = "hubs"
with_policy = "cooling_off"
seed = 5
network = { kind = "scale_free", people = 80 }
gossip = { credence = 0.9 }
society = { mechanisms = ["all"], inject = [{ step = 1, scenario = "2", person = "hub" }] }
"""


def by_key(controls, changes=None):
    groups = controls.groups(changes or {}).values()
    return {key: control for group in groups for key, control in group.items()}


def test_every_control_changes_what_happens(controls):
    assert set(by_key(controls)) == set(EVERY_CONTROL)

    def outcome(changes):
        playback = controls.play(changes)
        playback.skip(8)
        return playback.moment.sides[1].timeline

    with_all = outcome(EVERY_CONTROL)
    for key in EVERY_CONTROL:
        others = {name: value for name, value in EVERY_CONTROL.items() if name != key}
        assert not outcome(others).equals(with_all), key


def test_every_policy_is_offered_and_plays(controls):
    options = by_key(controls)["with_policy"].options
    assert list(options.values()) == ["none", *POLICIES]
    for text, name in options.items():
        playback = controls.play({"with_policy": text})
        assert playback.policy == name
        assert "_" not in controls.in_words(" ".join(playback.notes()))


@pytest.mark.parametrize(
    "study",
    [
        *(
            pytest.param(load_study(EXAMPLES / f"{name}.toml"), id=name)
            for name in ("workplace_gossip", "online_pile_on")
        ),
        *(pytest.param(load_study(setting=name), id=name) for name in SETTINGS),
        pytest.param(load_study(**{"society.authority": {"on": True, "capacity": 2}}), id="on"),
    ],
)
def test_any_mechanisms_can_be_ticked_whatever_the_study_tunes(study, tmp_path):
    own, file = Controls(study), tmp_path / "study.toml"
    assert {name for tick in mechanism_ticks() for name in tick["on"]} == set(MECHANISMS)
    for tick in mechanism_ticks():
        changes = {"society.mechanisms": ",".join(tick["on"])}
        file.write_text(own.study_file(changes))
        assert own.study(changes).society.active == load_study(file).society.active == tick["on"]
        for name in tick["on"]:
            tuned = getattr(study.society, name).model_dump(exclude_unset=True, exclude={"on"})
            assert tuned.items() <= getattr(load_study(file).society, name).model_dump().items()


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_setting_fills_the_controls_that_were_not_touched(setting):
    own, wanted = Controls(load_study(), small=True), load_study(setting=setting)
    changes = {"setting": setting, "gossip.credence": 0.11}
    shown, study = by_key(own, changes), own.study(changes)
    assert by_key(own)["network.people"].value == "150"
    assert shown["network.people"].value == str(wanted.network.people)
    assert shown["gossip.weak"].value == study.gossip.weak == wanted.gossip.weak
    assert shown["society.mechanisms"].value == ",".join(wanted.society.active)
    assert study.gossip.credence == 0.11
    assert own.play(changes).network.people == wanted.network.people


@pytest.mark.parametrize("setting", ["none", *SETTINGS])
def test_any_setting_can_be_chosen_for_a_study_that_leans_on_its_own(setting):
    tuned = {"society.authority.capacity": 7, "society.learning.on": True}
    own = Controls(load_study(EXAMPLES / "workplace_gossip.toml", **tuned))
    study, wanted = own.play({"setting": setting}).study, load_study(setting=setting)
    assert (study.setting, study.network.kind) == (wanted.setting, wanted.network.kind)
    assert set(study.society.active) == {*wanted.society.active, "learning"}
    assert (study.network.people, study.society.authority.capacity) == (300, 7)


def test_a_setting_can_be_left():
    own = Controls(load_study(setting="village"), small=True)
    study = own.study({"setting": "none"})
    assert (study.setting, study.network.people, study.society.active) == (None, 150, ())


def test_a_released_export_opens_with_its_values(tmp_path):
    (file := tmp_path / "study.toml").write_text(RELEASED_EXPORT)
    own = Controls(load_study(file))
    shown = {key: control.value for key, control in by_key(own).items()}
    same = ("minds", "share", "placement", "scenario", "person", "network.people", "with_policy")
    assert [shown[key] for key in same] == [EVERY_CONTROL[key] for key in same]
    assert own.study({}) == load_study(file)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network.people": "5"}, "The number of friends a person has .* raise “People”"),
        ({"network.people": "many"}, "“People” cannot be 'many'"),
        ({"network.people": "2000000"}, "The dashboard draws at most 3,000 people"),
        ({"seed": "-1"}, "“Seed” cannot be -1"),
    ],
)
def test_a_refusal_is_in_the_controls_words_and_is_still_exported(controls, changes, message):
    with pytest.raises(InputError) as refused:
        controls.play(changes)
    words = controls.in_words(str(refused.value))
    assert re.match(message, words) and not re.search(r"[a-z][._][a-z]", words)
    [(key, typed)] = changes.items()
    value = tomllib.loads(controls.study_file(changes))
    for name in key.split("."):
        value = value[name]
    assert (",".join(value) if isinstance(value, list) else str(value)) == typed


def test_an_address_gives_only_what_a_control_could(controls):
    address = {
        "minds": "elsewhere.py:Mind",
        "network.file": "ties.csv",
        "share": "nan",
        "gossip.weak": "0.5",
        "society.mechanisms": "status,karma,remorse",
    }
    assert controls.known(address) == {"gossip.weak": 0.5, "society.mechanisms": "remorse,status"}


def test_another_kind_of_network_replaces_what_does_not_fit_it(chain_study):
    own = Controls(load_study(chain_study, **{"society.inject": []}))
    assert not own.applies("network.people", {})
    assert own.study({"network.people": "70"}).network.file
    assert own.study({"network.kind": "random"}).network == NetworkSettings(
        kind="random", people=150
    )
    hubs = Controls(load_study(network={"kind": "scale_free", "exponent": 2.5, "people": 90}))
    assert hubs.study({"network.kind": "layered"}).network == NetworkSettings(people=90)


def test_only_minds_that_can_meet_the_scenarios_are_offered():
    own = Controls(load_study(minds="human-cloned", **WORKPLACE, **SMALL))
    assert list(by_key(own)["minds"].options) == ["human-cloned"]
    assert any("dirty dishes" in act for act in by_key(own)["scenario"].options)


def test_the_baseline_of_unrated_scenarios_outlasts_the_choice_of_a_mind(chain_study):
    chain_study.with_name("other.py").write_text(
        chain_study.with_name("talker.py").read_text().replace("<b>bold</b> $x$ {{ 1 + 1 }}", "B")
    )
    minds = [f"{chain_study.with_name(name)}:Talker" for name in ("other.py", "talker.py")]
    own = Controls(load_study(minds=minds, scenarios="bundled", **SMALL))
    assert [side.label[:3] for side in play(own.study({})).moment.sides] == ["B", "<b>"]
