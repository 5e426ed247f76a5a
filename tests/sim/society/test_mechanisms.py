import networkx as nx
import numpy as np
import pytest
from pytest import approx

from normcascade.agents.human import HumanMind
from normcascade.experiments.mesa.models import SocietyModel
from normcascade.scenarios.vocabulary import EMOTIONS

from ..worlds import assemble_world

NEVER = 1e18  # a half-life
COIN = {"verbal_confrontation": 0.5, "do_nothing": 0.5}
SHAME, GUILT, ANGER = (EMOTIONS.index(name) for name in ("shame", "guilt", "anger"))


def test_people_violate_in_proportion_to_their_propensities(run, town, fixed):
    people = run(town(fixed(), 1000), 200).people
    assert np.log(people.propensity).std() == approx(1, abs=0.07)
    for _, half in people.groupby(people.propensity > 1.5):
        assert half.violations.sum() == approx(2 * half.propensity.sum(), rel=0.1)


def second_step_rate(run, world, **mechanism):
    """Everybody violates in the first step, so the second shows what that did to them."""
    violations = run(
        world, 2, violation_rate=1, propensity_spread=0, **mechanism
    ).timeline.violations
    assert violations[0] == world.network.people
    return violations[1] / violations[0]


def test_remorse_is_the_mean_of_shame_and_guilt_and_fades(run, town, fixed):
    class Ashamed(fixed):
        def emotions(self, scenarios):
            felt = np.zeros((len(scenarios), 2, 4, len(EMOTIONS)))
            felt[:, :, 0, SHAME], felt[:, :, 0, GUILT] = 1, 0.5
            return felt

    remorse = {"on": True, "effect": 4, "half_life": 1}
    rate = second_step_rate(run, town(Ashamed(), 4000), remorse=remorse)
    assert rate == approx(1 / (1 + 4 * 0.75 / 2), abs=0.025)


def test_a_mind_without_emotions_has_human_remorse_and_logs_none(run, town, fixed):
    world, pooled = town(fixed(), 4000), HumanMind().ratings.emotion_rates[0]
    rate = second_step_rate(run, world, remorse={"on": True, "effect": 4, "half_life": NEVER})
    assert rate == approx(1 / (1 + 4 * (pooled[SHAME] + pooled[GUILT]) / 2), abs=0.025)
    result = run(world, mechanisms="remorse")
    assert "states no emotions" in " ".join(result.notes)
    assert len(result.events) and result.events.emotions.isna().all()


def test_observers_feel_emotions_at_their_minds_rates(run, town):
    events = run(town(), 20, violation_rate=0.5).events
    assert events.emotions.isna().equals(~events.heeded)
    angry = events[events.heeded].emotions.astype(str).str.contains("anger")
    expected = HumanMind().ratings.emotion_rates[1:, ANGER]
    assert angry.groupby(events.tie, observed=True).mean().tolist() == approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("strangers", "remembered"), [("do_nothing", 3), ("support", 1), ("stay_away", 5)]
)
def test_sanctions_deter_and_support_offsets_them(run, town, fixed, strangers, remembered):
    world = town(fixed("verbal_confrontation", stranger=strangers), 4000)
    rate = second_step_rate(run, world, deterrence={"on": True, "effect": 1, "half_life": 1})
    assert rate == approx(1 / (1 + remembered / 2), abs=0.025)


def test_reputation_falls_with_each_sanction_and_returns(staged, fixed):
    reputation = {"on": True, "damage": 0.5, "half_life": 3}
    people = staged(fixed("stay_away"), steps=4, reputation=reputation).people
    assert people.reputation.tolist() == approx([1 - (1 - 0.5**4) / 2, 1, 1, 1, 1])


def test_hearsay_about_the_ill_reputed_is_believed_more(staged, fixed):
    broom = nx.Graph([(0, 1), *((1, hearer) for hearer in range(2, 3000))])
    reputation = {"on": True, "damage": 1, "prejudice": 0.5}
    mind = fixed(strong="gossip")
    events = staged(mind, broom, at=(1, 2), credence=0.25, reputation=reputation).events
    heeded = events[events.hop == 1].groupby("step").heeded.mean()
    assert heeded.tolist() == approx([0.25, 0.5], abs=0.03)


def test_staying_away_weakens_then_cuts_and_later_cascades_feel_it(staged, fixed):
    result = staged(fixed("stay_away"), at=(1, 2, 3), avoidance={"on": True, "half_life": NEVER})
    timeline = result.timeline
    assert timeline.ties_weakened.tolist() == [4, 0, 0]
    assert timeline.ties_cut.tolist() == [0, 4, 4]
    assert timeline.ostracised.tolist() == [0, 5, 5]
    assert result.events.tie.tolist() == ["strong"] * 4 + ["weak"] * 4
    assert result.network.degrees.sum() == 0
    assert [result.outcomes[name] for name in ("ties_lost", "fragmentation")] == [1, 1]


def test_gossip_and_witnesses_follow_the_ties_as_they_stand(town, fixed):
    mind = fixed({"stay_away": 0.5, "gossip": 0.5}, stranger={"gossip": 0.2, "do_nothing": 0.8})
    society = {"mechanisms": "avoidance", "violation_rate": 0.1}
    model = SocietyModel(mind, town().network, society=society, rng=0)
    for _ in range(25):
        ties = {frozenset(ends): tie for *ends, tie in model.graph.edges(data="tie")}
        model.step()
        for event in model.events.itertuples():
            assert ties.get(frozenset((event.violator, event.person)), "stranger") == event.tie
            assert event.hop == 0 or frozenset((event.told_by, event.person)) in ties
    assert model.history().outcomes["ties_lost"] > 0.2


def test_ties_heal_by_their_half_life_and_no_further_than_they_began(staged, fixed):
    star, avoidance = nx.star_graph(2000), {"on": True, "half_life": 5}
    result = staged(fixed("stay_away"), star, "weak", steps=150, avoidance=avoidance)
    assert result.timeline.ties_cut[[0, 5, 10]].tolist() == approx([2000, 1000, 500], rel=0.1)
    assert result.network.degrees[0].tolist() == [0, 2000]


@pytest.mark.parametrize(("mechanism", "odds"), [("conformity", 3), ("bystander", 0.25)])
def test_the_odds_change_once_somebody_has_sanctioned(staged, fixed, mechanism, odds):
    settings = {mechanism: {"on": True, "odds": odds}}
    events = staged(fixed(COIN), nx.star_graph(2), at=[1] * 4000, **settings).events
    first, second = (events.action != "do_nothing").to_numpy().reshape(-1, 2).T
    assert [first.mean(), second[~first].mean()] == approx([0.5, 0.5], abs=0.035)
    assert second[first].mean() == approx(odds / (1 + odds), abs=0.035)


def test_a_quarter_of_confrontations_are_answered(staged, fixed):
    retaliation = {"on": True, "cascade": 0}
    result = staged(fixed("verbal_confrontation"), nx.star_graph(2000), retaliation=retaliation)
    answered = result.events.query("sanctioned_for == 'retaliation'")
    assert len(answered) == result.total("retaliations") == approx(500, rel=0.12)
    assert result.total("sanctions") == 2000 + len(answered)
    assert (answered.sanctioned_by == 0).all()
    assert (result.people.sanctions_received[answered.person] == 1).all()


def test_those_who_let_it_pass_are_sanctioned_and_become_incidents(run, fixed):
    graph = nx.Graph([(0, 1, {"tie": "strong"}), (0, 2, {"tie": "weak"})])
    world = assemble_world(fixed(strong="stay_away"), graph, 0)
    metanorm, inject = {"on": True, "chance": 1, "cascade": 1}, {"step": 1, "person": 0}
    events = run(world, violation_rate=0, inject=inject, metanorm=metanorm).events
    assert events[["cause", "violator", "person", "sanctioned_by"]].to_numpy().tolist() == [
        ["injected", 0, 1, -1],
        ["injected", 0, 2, 1],
        ["metanorm", 2, 0, -1],
        ["metanorm", 2, 1, -1],
    ]
    assert events.parent.tolist() == [-1, -1, *[events.incident[0]] * 2]


@pytest.mark.parametrize("generations", [0, 1, 100])
def test_secondary_cascades_end_even_when_everything_escalates(run, town, fixed, generations):
    certain = {"on": True, "chance": 1, "cascade": 1}
    result = run(
        town(fixed("verbal_confrontation", stranger="do_nothing")),
        violation_rate=0,
        inject={"step": 1},
        generations=generations,
        retaliation=certain,
        metanorm=certain,
    )
    secondary = result.total("secondary_incidents")
    assert secondary == {0: 0, 1: 3}[generations] if generations < 2 else 100 < secondary <= 200


def test_the_authority_hears_what_it_can_and_the_rest_lapses(staged, fixed):
    authority = {"on": True, "capacity": 100, "patience": 5}  # half a case a step, among five
    result = staged(fixed("inform_authority"), at=[1] * 10, steps=7, authority=authority)
    timeline = result.timeline
    assert timeline.reports[0] == 40
    assert timeline.penalties.tolist() == [0, 1, 0, 1, 0, 1, 0]
    assert timeline.backlog.tolist() == [10, 9, 9, 8, 8, 0, 0]
    assert result.total("cases_lapsed") == 7


@pytest.mark.parametrize(("verdict", "reputation"), [("gossip", 0.5**7), ("support", 0.5**4)])
def test_the_judge_may_be_another_mind(staged, fixed, verdict, reputation):
    result = staged(
        fixed("inform_authority"),
        judges={"judge": fixed(stranger=verdict)},
        authority={"on": True, "judge": "judge", "capacity": 1000, "penalty": 3},
        reputation={"on": True, "damage": 0.5},
    )
    assert result.total("cases_heard") == 1
    assert result.people.reputation[0] == approx(reputation)


def test_an_overloaded_authority_favours_nobody(run, town, fixed):
    world, authority = town(fixed("inform_authority")), {"on": True, "capacity": 10}
    people = run(world, 400, violation_rate=0.1, propensity_spread=0, authority=authority).people
    assert people.penalties.sum() == 800
    assert people.penalties[:100].sum() == approx(400, rel=0.15)


def test_witnesses_move_toward_each_other_and_forget(run, fixed):
    graph = nx.Graph([(0, 1, {"tie": "strong"}), (0, 2, {"tie": "weak"}), (0, 3, {"tie": "weak"})])
    world = assemble_world(fixed(strong="stay_away"), graph, 0)
    learning, inject = {"on": True, "rate": 1, "half_life": 1}, {"step": 1, "person": 0}
    people = run(world, 2, violation_rate=0, inject=inject, learning=learning).people
    assert people.harshness.tolist() == approx([0, -0.5, 0.25, 0.25])


def test_like_minded_people_do_not_drift(run, town):
    assert (run(town(), 100, mechanisms="learning").timeline.harshness == 0).all()


@pytest.mark.parametrize(("half_life", "outlasts"), [(NEVER, True), (3, False)])
def test_a_harsh_minority_teaches_people_and_is_removed(run, town, fixed, half_life, outlasts):
    def late_sanction_rate(share):
        world = town(fixed("stay_away"), 500, share=share)
        learning = {"on": True, "half_life": half_life}
        result = run(world, 100, violation_rate=0.1, removal_step=50, learning=learning)
        assert (result.timeline.harshness[48] > 0.1) == bool(share)
        late = result.timeline[75:].sum()
        return late.baseline_sanctions / late.baseline_reactions

    assert (late_sanction_rate(0.3) > late_sanction_rate(0) + 0.04) == outlasts
