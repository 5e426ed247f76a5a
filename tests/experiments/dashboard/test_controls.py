import re
import tomllib

import pytest

from normcascade.experiments import load_study
from normcascade.experiments.dashboard.controls import Controls, is_export
from normcascade.experiments.dashboard.scene import headline, idle_warnings
from normcascade.experiments.study.setting import SETTINGS
from normcascade.scenarios.errors import InputError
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


def test_every_control_changes_what_happens(controls):
    assert set(controls.all({})) == set(EVERY_CONTROL)

    def outcome(changes):
        playback = controls.play(changes, {})
        playback.skip(8)
        return playback.moment.sides[1].history.timeline

    with_all = outcome(EVERY_CONTROL)
    for key in EVERY_CONTROL:
        others = {name: value for name, value in EVERY_CONTROL.items() if name != key}
        assert not outcome(others).equals(with_all), key


def test_every_policy_is_offered_and_plays(controls):
    options = controls.all({})["with_policy"].options
    assert list(options.values()) == ["none", *POLICIES]
    for text, name in options.items():
        playback = controls.play({"with_policy": text}, {})
        assert playback.policy == name
        assert "_" not in controls.in_words(" ".join(playback.notes()))


@pytest.mark.parametrize(
    "study",
    [
        load_study(EXAMPLES / "workplace_gossip.toml"),
        load_study(**{"society.authority": {"on": True, "capacity": 2}}),
    ],
)
def test_any_mechanisms_can_be_ticked_whatever_the_study_tunes(study, tmp_path):
    own, file = Controls(study), tmp_path / "study.toml"
    ticks = own.all({})["society.mechanisms"].ticks
    assert {name for tick in ticks for name in tick["on"]} == set(MECHANISMS)
    for tick in ticks:
        changes = {"society.mechanisms": ",".join(tick["on"])}
        file.write_text(own.study_file(changes))
        assert own.study(changes).society.active == load_study(file).society.active == tick["on"]
        for name in tick["on"]:
            tuned = getattr(study.society, name).model_dump(exclude_unset=True, exclude={"on"})
            assert tuned.items() <= getattr(load_study(file).society, name).model_dump().items()


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_setting_fills_the_controls_that_were_not_touched(controls, setting):
    changes, wanted = {"setting": setting, "gossip.credence": 0.11}, load_study(setting=setting)
    shown, study = controls.shown(changes), controls.study(changes)
    assert controls.shown({})["setting"] == "village"
    assert list(controls.all({})["setting"].options) == list(SETTINGS)
    assert shown["gossip.weak"] == study.gossip.weak == wanted.gossip.weak
    assert shown["society.mechanisms"] == ",".join(wanted.society.active)
    assert study.gossip.credence == 0.11


def test_choosing_a_setting_says_which_values_it_replaced(controls):
    before = {"gossip.credence": 0.11, "seed": "4"}
    said = controls.replaced(before, {"setting": "workplace", "seed": "4"})
    assert "Network: scale free. Believe hearsay: 0.11." in said
    assert said.endswith("It turned on appeals. It turned off metanorm.")
    assert "Seed" not in said and "People" not in said  # the study's own stays
    assert controls.replaced(before, {}) == ""


@pytest.mark.parametrize(
    ("example", "act"),
    [
        ("workplace_gossip", "dumps own duties on colleagues"),
        ("ai_moderator", "leaves a friend's loan unpaid"),
        ("online_pile_on", "snoops on others online"),
    ],
)
def test_it_opens_on_an_everyday_act_of_the_setting_under_every_model(example, act):
    study = load_study(EXAMPLES / f"{example}.toml", **{"network.people": 300})
    own = Controls(study, opens_on_an_act=True)
    for model in own.all({})["minds"].options:
        playback = own.play({"minds": model}, {})
        assert headline(playback, playback.moment)["title"].endswith(act)


@pytest.mark.parametrize("later", [[], [{"step": 5, "person": "hub"}]])
@pytest.mark.parametrize("changes", [{}, {"scenario": "none"}, {"scenario": "random"}])
def test_a_reopened_export_stages_only_what_its_controls_show(changes, later, tmp_path):
    own = Controls(load_study(**SMALL, **{"society.inject": later}), opens_on_an_act=True)
    (file := tmp_path / "study.toml").write_text(own.study_file(changes))
    reopened = Controls(load_study(file), opens_on_an_act=not is_export(file))
    assert reopened.shown({}) == own.shown(changes)
    assert reopened.study({}).society.inject == own.study(changes).society.inject
    assert len(reopened.study({"scenario": "none"}).society.inject) == len(later)
    assert ("further acts, at step 5" in reopened.all({})["scenario"].hint) == bool(later)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"with_policy": "mute", "society.mechanisms": ""}, "nobody is muted"),
        ({"with_policy": "forwarding limit", "gossip.credence": 0.0}, "has changed nothing"),
        ({"with_policy": "nobody reacts"}, None),
        ({}, None),
    ],
)
def test_a_policy_that_does_nothing_is_warned_of(controls, changes, warning):
    playback = controls.play(changes, {})
    playback.skip(8)
    of_policy, of_mechanisms = idle_warnings(playback, playback.moment)
    assert [warning in note for note in of_policy] == [True] * bool(warning)
    assert of_mechanisms == []


@pytest.mark.parametrize("setting", SETTINGS)
def test_any_setting_can_be_chosen_for_a_study_that_leans_on_its_own(setting):
    tuned = {"society.authority.capacity": 7, "society.learning.on": True}
    own = Controls(load_study(EXAMPLES / "workplace_gossip.toml", **tuned))
    study, wanted = own.study({"setting": setting}), load_study(setting=setting)
    assert (study.setting, study.network.kind) == (wanted.setting, wanted.network.kind)
    assert set(study.society.active) == {*wanted.society.active, "learning"}
    assert (study.network.people, study.society.authority.capacity) == (300, 7)


def test_a_released_export_opens_with_its_values(tmp_path):
    (file := tmp_path / "study.toml").write_text(RELEASED_EXPORT)
    own = Controls(load_study(file))
    shown = own.shown({})
    same = ("minds", "share", "placement", "scenario", "person", "network.people", "with_policy")
    assert [shown[key] for key in same] == [EVERY_CONTROL[key] for key in same]
    assert own.study({}) == load_study(file)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network.people": "5"}, r"The number of friends .* only 4 ties\. Change “People”\.$"),
        ({"network.people": "many"}, "“People” cannot be 'many'.* Change “People”.$"),
        (
            {"network.people": "2000000"},
            "The dashboard draws at most 3,000 people.* Change “People”.$",
        ),
        ({"seed": "-1"}, "“Seed” cannot be -1.* Change “Seed”.$"),
    ],
)
def test_a_refusal_is_in_the_controls_words_and_is_still_exported(controls, changes, message):
    with pytest.raises(InputError) as refused:
        controls.play(changes, {})
    words = controls.in_words(str(refused.value))
    assert re.match(message, words) and not re.search(r"[a-z][._][a-z]", words)
    [(key, typed)] = changes.items()
    value = tomllib.loads(controls.study_file(changes))
    for name in key.split("."):
        value = value[name]
    assert (",".join(value) if isinstance(value, list) else str(value)) == typed


def test_a_refusal_names_only_the_controls_that_changed_since_it_last_worked(controls):
    last = {"seed": "3", "network.people": "12"}
    with pytest.raises(InputError, match=r"ties\. Change “Setting”\.$"):
        controls.play(last | {"setting": "online"}, last)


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
    generated = own.study({"network.kind": "random"}).network
    assert (generated.file, str(generated.people)) == (None, own.shown({})["network.people"])
    hubs = Controls(load_study(network={"kind": "scale_free", "exponent": 2.5, "people": 90}))
    assert hubs.study({"network.kind": "layered"}).network.people == 90


def test_only_minds_that_can_meet_the_scenarios_are_offered():
    own = Controls(load_study(minds="human-cloned", **WORKPLACE, **SMALL))
    assert list(own.all({})["minds"].options) == ["human-cloned"]
    assert any("dirty dishes" in act for act in own.all({})["scenario"].options)


def test_the_baseline_of_unrated_scenarios_outlasts_the_choice_of_a_mind(chain_study):
    chain_study.with_name("other.py").write_text(
        chain_study.with_name("talker.py").read_text().replace("<b>bold</b> $x$ {{ 1 + 1 }}", "B")
    )
    minds = [f"{chain_study.with_name(name)}:Talker" for name in ("other.py", "talker.py")]
    own = Controls(load_study(minds=minds, scenarios="bundled", **SMALL))
    assert [side.label[:3] for side in play(own.study({})).moment.sides] == ["B", "<b>"]
