import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from normcascade.experiments import load_study, run
from normcascade.experiments.dashboard.controls import Controls
from normcascade.experiments.dashboard.playback import STEPS_KEPT
from normcascade.experiments.dashboard.scene import cascade, charts, lay_out, policy_status
from normcascade.experiments.report.style import ACTION_COLOURS
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import SANCTIONS
from normcascade.sim.network import Network
from normcascade.sim.networks.build import build_network
from normcascade.sim.networks.settings import NetworkSettings

from .studies import EVERY_CONTROL, SMALL, moments, play

SANCTION_COLOURS = [ACTION_COLOURS[action] for action in SANCTIONS]


def fresh(moment, side):
    events = moment.cascade(side)
    return events[events["hop"] == moment.hop]


def watch(playback):
    """For each side, the events that appear on the way to the end."""
    seen = {side.label: [] for side in playback.moment.sides}
    for moment in moments(playback):
        for side in moment.sides:
            seen[side.label].append(fresh(moment, side))
    return {label: in_order(pd.concat(parts)) for label, parts in seen.items()}


def position(moment):
    return moment.step, moment.place, moment.hop


def totals(playback):
    return [text for text, _ in charts(playback, playback.moment)[0]["totals"]]


def in_order(events):
    return events.astype(str).sort_values(["step", "incident", "person"], ignore_index=True)


@pytest.mark.parametrize("changes", [EVERY_CONTROL, {"with_policy": "ai moderator"}])
def test_the_export_gives_the_same_incidents_in_the_dashboard_and_in_run(
    controls, changes, tmp_path
):
    playback, file = controls.play(changes, {}), tmp_path / "study.toml"
    file.write_text(controls.study_file(changes))
    seen = watch(playback)
    result = run(file, report=False)
    assert Controls(load_study(file)).study({}).model_dump() == playback.study.model_dump()
    for side in playback.moment.sides:
        events, timeline = (
            table[table["mind"] == side.label].drop(columns=["mind", "replicate"])
            for table in (result.events, result.timeline)
        )
        assert len(events) > 30
        pd.testing.assert_frame_equal(seen[side.label], in_order(events))
        pd.testing.assert_frame_equal(side.history.timeline, timeline.reset_index(drop=True))


def test_both_sides_open_on_the_chosen_incident(controls):
    playback = play(controls.study(EVERY_CONTROL))
    moment, hub = playback.moment, playback.network.degrees.sum(axis=1).argmax()
    left, right = (moment.so_far(side) for side in moment.sides)
    assert set(left["scenario"]) == {"2"} and set(left["violator"]) == {hub}
    columns = ["incident", "violator", "person", "tie"]
    pd.testing.assert_frame_equal(left[columns], right[columns])


def test_the_sanctions_chart_adds_up_what_the_drawings_show():
    keys = {"society.retaliation.chance": 0.8, "society.metanorm.chance": 0.5, "steps": 4}
    playback, finished, kinds = play(load_study(**SMALL | keys)), 0, set()
    for moment in moments(playback):
        side = moment.sides[0]
        drawn = cascade(playback, moment, side, None)
        coloured = sum(mark["fill"] in SANCTION_COLOURS for mark in drawn["marks"])
        in_turn = sum(link["kind"] == "answered" for link in drawn["links"])
        assert totals(playback)[0] == f"human: {finished + coloured + in_turn}"
        if drawn["marks"]:
            reach, said = len(moment.so_far(side)), f", and {in_turn} in turn" * bool(in_turn)
            assert drawn["tally"] == f"Reached {reach} of 100 · sanctions: {coloured}{said}"
        finished += (coloured + in_turn) * (moment.hop == moment.last_hop)
        kinds |= set(moment.so_far(side)["sanctioned_for"].dropna())
    assert kinds == {"retaliation", "metanorm"}
    assert finished == side.history.timeline["sanctions"].sum()


def test_back_retraces_every_hop_even_beyond_the_steps_that_are_kept():
    keys = {"steps": STEPS_KEPT + 10, "society.violation_rate": 0.002}
    playback = play(load_study(**SMALL | keys, **{"society.mechanisms": "memory"}))
    played = [(position(moment), totals(playback)) for moment in moments(playback)]
    retraced = [played[-1]]
    while playback.can_go_back:
        playback.back()
        retraced.append((position(playback.moment), totals(playback)))
    assert retraced[::-1] == played
    assert played[-1][0][0] - played[0][0][0] > STEPS_KEPT


def test_skipping_ends_where_playing_does(controls):
    played, skipped = (controls.play(EVERY_CONTROL, {}) for _ in range(2))
    watch(played)
    skipped.next_incident()
    skipped.skip(3)
    assert skipped.moment.step >= 4 and skipped.can_go_on
    skipped.skip(100)
    assert not skipped.can_go_on
    skipped.next_hop()
    assert position(skipped.moment) == position(played.moment)
    assert charts(skipped, skipped.moment) == charts(played, played.moment)


def test_a_policy_shows_its_span_beside_the_same_society_without_it():
    study = load_study(**SMALL, with_policy="nobody_reacts")
    study = load_study(study, **{"policy.nobody_reacts": {"start": 4, "stop": 6}})
    playback = play(study)
    assert [policy_status(playback, step) for step in (3, 4, 7)] == [
        f"The policy “nobody reacts” {status}."
        for status in ("starts at step 4", "is in force", "ended at step 6")
    ]
    playback.skip(8)
    series = charts(playback, playback.moment)[0]["option"]["series"]
    assert [end["xAxis"] for end in series[0]["markArea"]["data"][0]] == [4, 6]
    lines = {line["name"]: [value for _, value in line["data"]] for line in series}
    for policy, suffix in (("nobody_reacts", ""), ("none", ", no policy")):
        timeline = run(study, with_policy=policy, minds="gpt-5.2", report=False).timeline
        for mind, own in timeline.groupby("mind"):
            assert lines[f"{mind}{suffix}"] == [0, *own["sanctions"].cumsum()]
    assert lines["human"][-1] < lines["human, no policy"][-1]


def test_a_mind_that_must_be_asked_is_not_asked_again_without_the_policy(chain_study):
    playback = play(load_study(chain_study, with_policy="forwarding_limit"))
    assert [side.label for side in playback.moment.without_policy] == ["human"]
    assert any("not asked again" in note for note in playback.notes())


def test_a_file_too_large_to_draw_is_refused(tmp_path):
    file = tmp_path / "ties.csv"
    file.write_text("source,target,tie\n" + "".join(f"{n},{n + 1},weak\n" for n in range(3000)))
    with pytest.raises(InputError, match=r"at most 3,000 people.*has 3,001"):
        play(load_study(minds="gpt-5.2", network={"file": file}))


def test_the_baseline_alone_is_refused():
    with pytest.raises(InputError, match="nothing would stand beside it"):
        play(load_study(minds="human", **SMALL))


def test_the_layout_keeps_people_apart_and_ties_short():
    network = build_network(NetworkSettings(people=200), 0)
    places, (source, target, strong) = lay_out(network), network.ties()
    lengths = np.linalg.norm(places[source] - places[target], axis=1)
    assert pdist(places).min() > 1 / np.sqrt(200)
    assert lengths[strong].mean() < pdist(places).mean() / 2
    islands = Network.from_ties(5, [0, 2], [1, 3], [True, False])
    assert pdist(lay_out(islands)).min() > 0.4


def test_groups_without_ties_between_them_each_get_a_patch():
    network = build_network(load_study(setting="workplace").network, 0)
    places, (source, target, _) = lay_out(network), network.ties()
    assert np.linalg.norm(places[source] - places[target], axis=1).max() < 1
