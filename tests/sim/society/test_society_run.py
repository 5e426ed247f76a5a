from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pydantic import ValidationError
from pytest import approx

from normcascade.agents.human import HumanMind
from normcascade.agents.mind import Mind, Reaction
from normcascade.agents.registry import Registry
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.vocabulary import ACTIONS, GENDERS, SANCTIONS, TIES
from normcascade.sim.engine import rounds
from normcascade.sim.engine.incidents import Incidents
from normcascade.sim.engine.run import run_incidents
from normcascade.sim.measures import SOCIETY_OUTCOMES, gini
from normcascade.sim.settings import Gossip
from normcascade.sim.society import events as event_log
from normcascade.sim.society import initialisation
from normcascade.sim.society.events import EventFile
from normcascade.sim.society.history import burden
from normcascade.sim.society.policies import POLICIES
from normcascade.sim.society.policy_parts import policy_parts
from normcascade.sim.society.settings import SocietyKeys, SocietySettings
from normcascade.sim.society.simulation import Simulation
from normcascade.sim.society.submodel import Policy

from ..worlds import assemble_world
from .conftest import run_society

BASIC = ["violations", "secondary_incidents", "retaliations", "penalties", "ties_cut", "gaps"]
EVERYTHING = {
    "mechanisms": "memory,second_order,authority,learning",
    "violation_rate": 0.04,
    "removal_step": 20,
}
HALF_STRENGTH = {name: {"strength": 0.5, "start": 5} for name in POLICIES}
HALF_STRENGTH["amnesty"]["every"] = 7
HALF_STRENGTH["ban"]["after"] = 1
STAKES = {"mechanisms": "all,stakes", "violation_rate": 0.15, "false_accusations": {"rate": 0.05}}
ALL_POLICIES = [name for name in POLICIES if name != "nobody_reacts"]


class Watching(Policy):
    """Changes nothing, but forces the round-by-round path."""

    def react(self, situation, action):
        return action


class Asked(Mind):
    """A recorded mind that must be asked."""

    def __init__(self, name):
        self.source, self.name = Registry().mind(name), name
        self.emotions = self.source.emotions

    def decide(self, situation):
        chances = self.source.table([situation.scenario], situation.framing).chances
        cell = 0, GENDERS.index(situation.violator_gender), TIES.index(situation.tie)
        return dict(zip(ACTIONS, chances[cell], strict=True))


def assert_same(one, other):
    assert_frame_equal(one.timeline, other.timeline, check_exact=True)
    assert_frame_equal(one.people, other.people, check_exact=True)
    assert np.array_equal(one.network.contacts, other.network.contacts)


@pytest.mark.parametrize("mind", ["human", "human-cloned", "gemini-3-pro"])
def test_with_all_mechanisms_off_cascades_equal_the_base_rules(town, mind):
    world, chunks = town(mind, share=0.5), []
    keys = SocietyKeys(steps=5, society={"violation_rate": 0.1})
    simulation, queues = Simulation(world, keys, 0, events=chunks.append), []
    for step in range(1, 6):
        simulation.run_until(step)
        count = simulation.society.timeline["violations"][step - 1]
        queues.append(simulation.society.queue[:count].copy())
    simulation.events.flush()
    queue = np.concatenate(queues)
    facts = (queue[name].astype(np.uint32) for name in ("scenario", "gender", "violator"))
    incidents = Incidents(queue["number"].copy(), queue["key"].copy(), *facts)
    base = run_incidents(world, incidents, events=True)
    assert len(base.events) > 500
    assert_frame_equal(chunks[0][base.events.columns], base.events, check_dtype=False)
    assert simulation.society.timeline["sanctions"].sum() == base.tallies.sizes[:, 0].sum()


@pytest.mark.parametrize(
    ("policy", "more"), [(None, {}), (list(POLICIES)[:8], {}), (ALL_POLICIES, STAKES)]
)
def test_all_paths_agree_with_everything_on(run, town, policy, more, monkeypatch):
    society = EVERYTHING | more
    monkeypatch.setattr(rounds, "INCIDENTS_PER_BATCH", 5)
    monkeypatch.setattr(initialisation, "SPARE_EVENTS", 20)
    world = town("gemini-3-pro", share=0.3)
    compiled = run(world, 30, policy, HALF_STRENGTH, **society)
    moved = compiled.timeline[compiled.timeline.columns if more else BASIC].sum() != 0
    assert set(moved.index[~moved]) <= {"gaps", "ostracised", "cases_lapsed"}
    keys = SocietyKeys(steps=30, society=society, policy=HALF_STRENGTH)
    assert_same(run_society(Simulation(world, keys, 0, policy=policy)), compiled)
    asked_world, judges = town(Asked("gemini-3-pro"), share=0.3), {"gpt-5.2": Asked("gpt-5.2")}
    for other in (
        run(world, 30, [policy, Watching], HALF_STRENGTH, **society),
        run(asked_world, 30, policy, HALF_STRENGTH, judges=judges, **society),
    ):
        assert_same(other, compiled)
        assert_frame_equal(other.events, compiled.events)


def test_worlds_share_opportunities_and_replicates_do_not(run, town):
    def incidents(mind, **options):
        events = run(town(mind), 40, **options).events.query("parent < 0")
        return set(events[["step", "violator", "scenario", "incident"]].itertuples(index=False))

    unrestrained = incidents("human")
    assert incidents("llama-4-scout", policy="mediation") == unrestrained
    assert incidents("llama-4-scout", mechanisms="memory,second_order,authority") < unrestrained
    assert not incidents("human", replicate=1) & unrestrained


def test_threads_change_nothing(town):
    world, keys = town(), SocietyKeys(steps=100, society={"mechanisms": "all"})
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: run_society(Simulation(world, keys, 0)), range(3))
    for other in others:
        assert_same(first, other)


def test_the_timeline_and_the_people_add_up_to_the_events(run, town):
    world = town()
    result = run(world, 30, **EVERYTHING)
    events, people = result.events, result.people
    first_order = events[events.action.isin(SANCTIONS)]
    second_order = events[events.sanctioned_by >= 0]
    received = np.bincount([*first_order.violator, *second_order.person], minlength=200)
    given = np.bincount([*first_order.person, *second_order.sanctioned_by], minlength=200)
    assert people.sanctions_received.tolist() == received.tolist()
    assert people.sanctions_given.tolist() == given.tolist()
    assert result.outcomes["sanction_rate"] == approx(received.sum() / 200 / 30 * 1000)
    tolerated = np.flatnonzero(HumanMind().tolerated(world.scenarios, world.framing))
    over_tolerated = pd.concat([first_order, second_order]).scenario.cat.codes.isin(tolerated)
    assert result.total("tolerated_sanctions") == over_tolerated.sum() > 0
    assert result.total("reach") == len(events)
    assert list(result.outcomes) == list(SOCIETY_OUTCOMES)


def test_a_gap_is_no_action_and_voids_the_outcomes(staged):
    class Flaky(Mind):
        def decide(self, situation):
            return None if situation.person in (2, -1) else Reaction("inform_authority", "=rude")

    result = staged(Flaky(), authority={"on": True, "capacity": 1000})
    assert result.gaps == 2 and result.total("sanctions") == 3
    assert result.total("cases_heard") == 0
    assert result.events.set_index("person").reason.to_dict() == {
        person: "" if person == 2 else "=rude" for person in range(1, 5)
    }
    assert result.events.query("person == 2 and heeded").action.isna().tolist() == [True]
    assert np.isnan(list(result.outcomes.values())).all()
    assert "no answer: 2" in " ".join(result.notes)


def test_injections_find_people_by_place_or_name_and_genders_are_kept(run, fixed):
    graph = nx.Graph([("Al", "Bo"), ("Bo", "Cy"), ("Bo", "Di"), ("Al", "Di")])
    nx.set_edge_attributes(graph, "weak", "tie")
    nx.set_node_attributes(graph, {"Al": "M", "Bo": "Female", "Cy": "male", "Di": "x"}, "gender")
    world = assemble_world(fixed("stay_away"), graph, 0)
    inject = [{"step": 2, "person": who, "scenario": 7} for who in ("hub", "newcomer", "Al")]
    result = run(world, 2, violation_rate=0, inject=inject)
    incidents = result.events.drop_duplicates("incident")
    assert result.people.name[incidents.violator].tolist() == ["Bo", "Cy", "Al"]
    assert incidents.violator_gender.tolist() == ["female", "male", "male"]
    assert set(incidents.scenario) == {"7"} and set(incidents.step) == {2}
    assert result.notes[-1].endswith("at random: 1.")
    by_gender = burden(result.people, "gender").set_index("group")
    assert by_gender.sanctions_received.to_dict() == {"female": 2, "male": 6, "x": 0}
    assert burden(result.people, "connectedness").people.tolist() == [1, 2, 1]
    for wrong, message in ({"person": "Ed"}, "called 'Ed'"), ({"scenario": "x"}, "scenario"):
        with pytest.raises(InputError, match=message):
            run(world, inject={"step": 1, **wrong})


def test_gini_equals_half_the_relative_mean_difference():
    amounts = np.random.default_rng(0).poisson(2, 50)
    assert gini(amounts) == approx(np.abs(amounts[:, None] - amounts).mean() / 2 / amounts.mean())
    assert np.isnan(gini(np.zeros(3, int)))


def test_events_of_several_societies_stream_into_one_file(run, town, tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "EVENTS_PER_CHUNK", 200)
    world = town("llama-4-scout", gossip=Gossip(credence=0.6))
    with EventFile(tmp_path / "events.parquet") as file:
        for name, rate in (("quiet", 0), ("busy", 0.02)):
            keys = SocietyKeys(steps=10, society={"violation_rate": rate})
            run_society(Simulation(world, keys, 0, events=file.writer(mind=name, replicate=0)))
    saved, kept = pd.read_parquet(file.path), run(world, 10, violation_rate=0.02).events
    assert list(saved.columns[:3]) == ["mind", "replicate", "step"]
    assert len(saved) > 600 and set(saved.mind) == {"busy"}
    assert_frame_equal(saved[kept.columns].astype(str), kept.astype(str))


def test_switches_override_the_sets():
    assert SocietySettings().active == ()
    settings = SocietySettings(mechanisms="Memory, metanorm", remorse={"on": False})
    assert settings.active == ("deterrence", "reputation", "avoidance", "metanorm")
    assert len(SocietySettings(mechanisms="all").active) == 14
    swapped = SocietySettings(mechanisms="second_order,bystander").active
    assert "bystander" in swapped and "conformity" not in swapped


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"society": {"mechanisms": "remors"}}, "Did you mean 'remorse'"),
        ({"society": {"authority": {"judge": "gpt-5.2"}}}, "authority is off"),
        ({"steps": 5, "society": {"inject": [{"step": 6}]}}, "the run ends at step 5"),
        ({"steps": 5, "society": {"removal_step": 6}}, "the run ends at step 5"),
        ({"policy": {"amnesty": {"start": 5, "stop": 4}}}, "before its start"),
        ({"policy": {"own": {"none": {}}}}, "cannot name"),
    ],
)
def test_contradictory_settings_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        SocietyKeys(**keys)


def test_a_run_past_the_limit_and_an_unfit_judge_are_refused(run, town, fixed):
    class Narrow(fixed):
        def covers(self, scenario, framing):
            return scenario.id != "7"

    with pytest.raises(InputError, match="no answer for 1 of"):
        run(town(), judges={"narrow": Narrow()}, authority={"on": True, "judge": "narrow"})
    with pytest.raises(InputError, match="past the limit"):
        run(town(people=100_001), 100_000)


@pytest.mark.parametrize("name", ["amnesty", "ai_moderator+ban", "forwarding_limit"])
def test_a_branch_goes_on_as_a_society_that_always_had_its_policy(town, name):
    starts = {own: {"start": 11} for own in name.split("+")}
    society = EVERYTHING | {"inject": {"step": 15}}
    keys, world = SocietyKeys(steps=30, society=society, policy=starts), town("gpt-5.2", share=0.5)
    trunk = Simulation(world, keys, 0, beside=policy_parts(name, keys))
    trunk.run_until(10)
    for policy in (name, None):
        whole = run_society(Simulation(world, keys, 0, policy=policy))
        assert_same(run_society(trunk.branch(policy)), whole)
    assert_same(run_society(trunk), whole)
