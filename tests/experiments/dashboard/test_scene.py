import re

import numpy as np
import pytest

from normcascade.experiments import load_study
from normcascade.experiments.dashboard import scene
from normcascade.experiments.dashboard.scene import find_person, headline, readiness, retold, tally
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import SANCTIONS, TIES

from .studies import SMALL, WORKPLACE, moments, play, rewrite_mind


def story(playback, name):
    person = find_person(playback.network, str(name))
    return scene.person_story(playback, playback.moment, playback.moment.sides[1], person)


def chances(playback):
    said = readiness(playback, playback.moment, playback.moment.sides[1])
    return np.array(re.findall(r"(\d+)%", said), int)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "a language model."),
        ({"share": 0.7}, "a language model for 70% and a survey of real people for 30% of the"),
        ({"minds": "human-cloned"}, "one surveyed person for all."),
    ],
)
def test_each_side_says_where_its_reactions_come_from(controls, changes, words):
    left, right = map(scene.who_decides, controls.play(changes, {}).moment.sides)
    assert left == "Reactions come from a survey of real people."
    assert right.startswith(f"Reactions come from {words}")


def test_the_headline_gives_the_act_as_our_summary(chain_study):
    playback = play(load_study(chain_study))
    words = headline(playback, playback.moment)
    assert words["title"] == "Ann bumps a vehicle while parking"
    assert "our model-written summary" in words["text"]
    assert "language model" not in scene.who_decides(playback.moment.sides[1])


def test_a_user_s_scenario_is_quoted_and_not_called_ours():
    playback = play(load_study(minds="human-cloned", **WORKPLACE, **SMALL))
    text = headline(playback, playback.moment)["text"]
    assert re.search(r"scenario \d+: “(Tom|Anna) .*”$", text) and "model-written" not in text


def test_a_victim_is_named(chain_study):
    playback = play(load_study(chain_study, **{"society.mechanisms": "victims"}))
    victim = playback.network.names[playback.moment.incident["victim"]]
    assert headline(playback, playback.moment)["text"].startswith(f"{victim} is harmed.")
    assert story(playback, victim)[0] == "Is harmed by the act."


def test_in_a_false_accusation_and_what_it_sets_off_nobody_sees_an_act_or_is_a_violator():
    keys = {"society.violation_rate": 0, "society.false_accusations.rate": 0.05, "steps": 1}
    playback = play(load_study(**SMALL | keys, **{"society.retaliation.chance": 1}))
    causes = set()
    for moment in moments(playback):
        incident, side = moment.incident, moment.sides[1]
        people = [incident.violator, *moment.so_far(side)["person"]]
        said = [*headline(playback, moment).values(), *(story(playback, n) for n in people)]
        said = str([*said, scene.legend(playback, moment)])
        assert "violator" not in said and "harmed" not in said
        assert ("saw it" in said.lower()) == (incident.cause != "false_accusation")
        assert ("falsely accused" in said) == (incident.cause == "false_accusation")
        causes.add(incident.cause)
    assert causes >= {"false_accusation", "retaliation"}
    assert moment.counts(side, "violations").sum() == 0


def test_the_chance_to_sanction_follows_the_share_and_the_policy(controls):
    people, half, model = (chances(controls.play({"share": n}, {})) for n in (0.0, 0.5, 1.0))
    assert (people != model).all() and half == pytest.approx((people + model) / 2, abs=1)
    assert not chances(controls.play({"with_policy": "nobody reacts"}, {})).any()
    mediated = controls.play({"with_policy": "mediation", "society.mechanisms": ""}, {})
    said = readiness(mediated, mediated.moment, mediated.moment.sides[1])
    assert "before the effect of the policy:" in said


def test_the_chance_to_sanction_is_how_often_witnesses_do_under_a_policy():
    keys = {"share": 0.5, "with_policy": "cooling_off", "policy.cooling_off.wait": 3, "steps": 1}
    keys |= {"society.inject": [{"step": 1, "scenario": 227}] * 800, "society.violation_rate": 0}
    playback = play(load_study(**keys, **{"society.mechanisms": "none"}))
    events = playback.moment.sides[1].events.query("hop == 0")
    events = events[events["violator_gender"] == playback.moment.incident.violator_gender]
    seen = [events.loc[events["tie"] == tie, "action"].isin(SANCTIONS).mean() for tie in TIES]
    assert chances(playback) / 100 == pytest.approx(seen, abs=0.07)


def test_a_deterred_violation_shows_on_one_side_only():
    keys = {"minds": "llama-4-scout", "steps": 60, "society.mechanisms": "deterrence"}
    playback = play(load_study(**SMALL | keys))
    while playback.can_go_on and len(playback.moment.cascade(playback.moment.sides[1])):
        playback.next_incident()
    human, model = (tally(playback.moment, side) for side in playback.moment.sides)
    assert human.startswith("Reached") and "did not happen here" in model


def test_a_run_without_incidents_says_so():
    playback = play(load_study(**SMALL | {"society": {"violation_rate": 0, "mechanisms": []}}))
    moment = playback.moment
    assert not playback.can_go_on and headline(playback, moment)["title"] == "The run has ended"
    assert scene.cascade(playback, moment, moment.sides[0], 3)["marks"] == []
    assert scene.legend(playback, moment)["saw"] == "saw it"


def test_a_person_s_story_and_the_retold_message_follow_the_hops(chain_study):
    playback = play(load_study(chain_study))
    side = playback.moment.sides[1]
    assert story(playback, "=1+1") == ["Is a stranger to Ann.", "Has not heard of it."]
    assert retold(playback, playback.moment, side) == ""
    playback.next_hop()
    assert story(playback, "=1+1")[1:] == [
        "Heard it from <script>alert(2)</script> and gossiped.",
        "Was told: “<i>1</i> tellings”",
        "Reason: “<img src=x onerror=alert(1)> **because**”",
        "Said: “<i>2</i> tellings”",
    ]
    playback.next_hop()
    assert story(playback, "=1+1")[-1] == "Told Dee."
    assert retold(playback, playback.moment, side) == "=1+1 passed it on as: “<i>2</i> tellings”"


def test_the_story_says_what_a_policy_prevented(chain_study):
    playback = play(load_study(chain_study, with_policy="forwarding_limit"))
    playback.next_hop()
    assert story(playback, "=1+1")[1].endswith("did nothing, though they had chosen “gossip”.")


def test_a_missing_answer_is_shown_as_one(chain_study):
    rewrite_mind(chain_study, "return Reaction", "Reaction")
    playback = play(load_study(chain_study))
    moment, side = playback.moment, playback.moment.sides[1]
    marks = scene.cascade(playback, moment, side, None)["marks"]
    assert tally(moment, side).endswith("sanctions: 0 · no answer: 1")
    assert sum(mark.get("gap", 0) for mark in marks) == 1
    assert "answers missing" in scene.charts(playback, moment)[0]["totals"][1][0]
    assert any("no answer" in note for note in playback.notes())


def test_a_person_is_found_however_their_name_is_typed(controls, chain_study):
    with chain_study.with_name("ties.csv").open("a", encoding="utf-8") as ties:
        ties.write("José,Søren Weiß,weak\nJosephine,Łukasz,weak\n")
    named, numbered = play(load_study(chain_study)).network, controls.play({}, {}).network
    typed = (" ann", "jose", "JOSE\u0301", "soren weiss", "lukas")
    found = [named.names[find_person(named, text)] for text in typed]
    assert found == ["Ann", "José", "José", "Søren Weiß", "Łukasz"]
    assert find_person(numbered, "7") == find_person(numbered, "Person 7") == 7
    with pytest.raises(InputError, match="2 names fit"):
        find_person(named, "jos")
    with pytest.raises(InputError, match="Nobody is called “Zed”"):
        find_person(named, "Zed")
