"""Mechanisms and policies from outside the package. Each new set of hooks costs a compilation."""

import copy
import pickle
import random
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pydantic import Field

from normcascade.agents import Mind
from normcascade.experiments import load_result, load_study, policies, run, sweep
from normcascade.experiments.dashboard.controls import Controls
from normcascade.scenarios import InputError
from normcascade.scenarios.vocabulary import SANCTIONS
from normcascade.sim import Mechanism, Policy, SocietyModel, hooks

from .command_line import status

EXAMPLES = Path(__file__).parents[1] / "examples"
FATIGUE = f"{EXAMPLES / 'own_mechanism.py'}:Fatigue"
SOURCES = f"{EXAMPLES / 'own_policy.py'}:NamedSources"
SMALL = {"minds": "gpt-5.2", "steps": 30, "report": False, "society.violation_rate": 0.05}
TIRING = SMALL | {"society.mechanisms": ["memory", FATIGUE]}
RUMOURS = {"mechanisms": "false_accusations", "false_accusations": {"rate": 0.05}}


def stepped(steps=30, mind="human", **keys):
    model = SocietyModel(mind, rng=1, **keys)
    for _ in range(steps):
        model.step()
    return model


class Talker(Mind):
    def decide(self, situation):
        return {"gossip": 0.7, "do_nothing": 0.3}


def test_a_mechanism_multiplies_the_odds_and_keeps_its_state():
    result = run(**TIRING | {"minds": "human", "steps": 150, "society.Fatigue.odds": 0.25})
    acted = result.events.query("heeded")
    sanctioned = acted["action"].isin(SANCTIONS)
    first = acted[sanctioned].groupby("person")["step"].min()
    assert result.timeline["tired"].iloc[-1] == result.people["tired"].sum() == len(first)
    rates = sanctioned.groupby(acted["step"] > acted["person"].map(first)).mean()
    odds = rates / (1 - rates)
    assert 0.25 < odds[True] / odds[False] < 0.45  # nearer 1 than 0.25, as scenarios differ


def test_a_neutral_mechanism_moves_no_number():
    plain = run(**SMALL | {"society.mechanisms": "memory"}).timeline
    for keys in ({"society.fatigue.odds": 1}, {"society.Fatigue.on": False}):
        assert_frame_equal(run(**TIRING | keys).timeline[plain.columns], plain)


def test_a_class_is_its_file_in_the_commands_and_the_mesa_model():
    kind = runpy.run_path(str(EXAMPLES / "own_mechanism.py"))["Fatigue"]
    keys = {"society.mechanisms": ["memory", kind], "society.violation_rate": 0.05}
    by_file, by_class = (run(**TIRING | own | {"seed": 1}) for own in ({}, keys))
    assert_frame_equal(by_file.timeline, by_class.timeline)
    model = stepped(**keys)
    recorded = model.datacollector.get_model_vars_dataframe()
    assert recorded["tired"].tolist() == by_file.timeline.query("mind == 'human'").tired.tolist()
    assert sum(model.agents.get("tired")) == recorded["tired"].iloc[-1]
    with pytest.raises(InputError, match="Fatigue"):
        by_class.rerun()


def test_a_model_with_a_mechanism_goes_on_in_another_process(tmp_path):
    model = stepped(5, **{"society.mechanisms": FATIGUE, "society.violation_rate": 0.05})
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    program = "import pickle; m = pickle.load(open('model', 'rb')); m.step(); print(m.totals)"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    twin = copy.deepcopy(model)
    twin.step()
    assert printed.strip() == str(twin.totals)


def test_a_field_is_swept_in_worker_processes():
    keys = TIRING | {"command": "run", "vary": {"society.Fatigue.odds": "0..1/0.5"}}
    keys["sweep.command"] = keys.pop("command")
    alone, pooled = (sweep(**keys, replicates=2, workers=workers).sweep for workers in (1, 2))
    assert_frame_equal(alone, pooled)
    sanctions = alone.query("mind == 'human' and outcome == 'sanction_rate'")["mean"]
    assert len(sanctions) == 3 and (np.diff(sanctions) > 0).all()


def test_a_policy_is_swept_as_a_class():
    class Hush(Policy):
        telling: float = 1

        def change(self, step, timeline):
            return {"gossip.strong": self.telling}

    keys = SMALL | {"sweep.command": "run", "vary": {"policy.Hush.telling": "0..1/1"}}
    table = sweep(**keys, with_policy=Hush, replicates=2).sweep
    quiet, loud = table.query("mind == 'human' and outcome == 'sanction_rate'")["mean"]
    assert loud > 1.5 * quiet


def test_a_policy_may_set_a_mechanisms_field():
    own = {"policy.own.rest.set": {"society.Fatigue.odds": 1}, "with_policy": "rest"}
    rested, neutral = (run(**TIRING | keys) for keys in (own, {"society.Fatigue.odds": 1}))
    assert rested.timeline["sanctions"].equals(neutral.timeline["sanctions"])


def test_a_result_opens_without_the_file_and_does_not_run_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = Path(shutil.copy(EXAMPLES / "own_mechanism.py", "mine.py"))
    keys = ["society.mechanisms=mine.py:Fatigue", "society.Fatigue.odds=0.2", "steps=9"]
    sets = [word for key in keys for word in ("--set", key)]
    assert status("run", "--minds", "gpt-5.2", *sets, "--out", "out") == 0
    assert load_result("out").rerun().timeline.equals(load_result("out").timeline)
    file.write_text("raise SystemExit")
    page = (load_result("out").save("again") / "report.html").read_text(encoding="utf-8")
    assert "Fatigue" in page and str(tmp_path) not in page


def test_the_dashboard_keeps_and_switches_it():
    controls = Controls(load_study(**{"society.mechanisms": ["memory", FATIGUE]}))
    for ticked in (("remorse", "Fatigue"), ("remorse",)):
        changes = controls.known({"society.mechanisms": ",".join(ticked)})
        assert controls.study(changes).society.active == ticked
    study = load_study(with_policy=SOURCES, policy={"NamedSources": {"fine": 2}})
    assert load_study(study, seed=1).policy.NamedSources.fine == 2
    assert load_study(study, with_policy="mediation").policy.classes == {}
    assert controls.play({}, {}).moment.sides[1].history.timeline["tired"].any()


def test_the_dashboard_plays_a_policy_with_its_keys_and_can_leave_it():
    controls = Controls(load_study(with_policy=SOURCES, **{"policy.NamedSources.traced": 1}))
    assert controls.shown({})["with_policy"] == "own_policy.py:NamedSources"
    assert [part.traced for part in controls.play({}, {}).parts] == [1]
    assert controls.play({"with_policy": "amnesty"}, {}).policy == "amnesty"


def test_false_gossip_is_fined_and_the_fined_tell_fewer_and_are_believed_less():
    def told(mind, **fields):
        keys = {f"policy.NamedSources.{name}": value for name, value in fields.items()}
        keys |= {"society": RUMOURS, "gossip.strong": 0.5, "minds": mind, "baseline": mind}
        result = run(**SMALL | keys, with_policy=SOURCES)
        log = result.events
        spread = log.query("cause == 'false_accusation' and action == 'gossip'")
        assert result.people["fines"].sum() == result.timeline["penalties"].sum() == len(spread)
        assert result.timeline["wrongful_penalties"].sum() == 0
        fined_at = log["told_by"].map(spread.groupby("person")["step"].min())
        return log[log["step"] > fined_at]

    for mind in ("llama-4-scout", Talker()):  # in compiled code, and round by round
        assert len(told(mind, traced=1, caution=0, trust=1)) == 0
        heard = told(mind, traced=1, caution=1, trust=0)
        assert len(heard) > 100 and not heard["heeded"].any()


def test_neutral_hooks_on_telling_and_belief_give_the_plain_cascades():
    keys = SMALL | {"society": RUMOURS, "gossip.outsiders": 0.5, "minds": ["gemini-3-pro", Talker]}
    hooked = run(**keys, with_policy=SOURCES, policy={"NamedSources": {"traced": 0}}).events
    columns = ["mind", "incident", "person", "told_by", "action"]
    assert_frame_equal(hooked[columns], run(**keys).events[columns])


def test_a_policy_from_a_file_is_ranked_beside_ours():
    keys = SMALL | {"society": RUMOURS, "policies": [SOURCES, "mediation"], "replicates": 2}
    societies = policies(**keys, choice={"points": 2}).societies
    penalties = societies.groupby("policy", observed=True)["penalty_rate"].mean()
    assert penalties["NamedSources"] > penalties["mediation"] == penalties["none"] == 0


def test_an_edit_recompiles_even_in_a_file_that_the_hook_only_imports(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sizes\nfrom normcascade.sim import Mechanism\n"
        "class Tempted(Mechanism):\n"
        "    def violation_chance(self, society, person):\n"
        "        return sizes.factor()\n"
    )
    program = (
        "from normcascade.sim import SocietyModel\n"
        "model = SocietyModel(society={'mechanisms': 'mine.py:Tempted'}, rng=0); model.step()\n"
        "print(model.totals['violations'])"
    )

    def violations(factor):
        (tmp_path / "sizes.py").write_text(f"def factor():\n    return {factor}\n")
        return int(subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path))

    assert [violations(0.0), violations(1e9), violations(0.0)] == [0, 212, 0]


class Misspelt(Mechanism):
    def sanction_odd(self, society, incident, event): ...


class Short(Mechanism):
    def settle(self, society): ...


class Idle(Mechanism):
    odds: float = 1


class Listing(Mechanism):
    def before_step(self, society):
        input("Go on?")


class Undeclared(Mechanism):
    def remember(self, society, number):
        society.people[number].sleepy = True


class Silent(Mechanism):
    def sanction_odds(self, society, incident, event):
        if event.hop:
            return 2.0
        return None


class Dicey(Mechanism):
    def sanction_odds(self, society, incident, event):
        return random.random()


class Counting(Mechanism):
    seen: int = 0

    def before_step(self, society):
        self.seen += 1


class Watching(Mechanism):
    def after_step(self, society): ...


class Bounded(Mechanism):
    size: float = Field(default=1, ge=0)

    def before_step(self, society): ...


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (Misspelt, "Did you mean 'sanction_odds'"),
        (Short, r"takes \(self, society, incident, events\)"),
        (Idle, "does nothing"),
        (Listing, r"Listing.before_step cannot be compiled: `input`.*line \d+"),
        (Undeclared, "`sleepy` is not known"),
        (Silent, "must always return a number"),
        (Dicey, "no seed could repeat"),
        (Counting, "a key cannot change"),
        (Watching, "Unknown hook"),
        (Talker, "no subclass of normcascade.sim.Mechanism"),
        ("missing.py:Gone", "does not exist"),
    ],
)
def test_an_unknown_or_unusable_hook_is_refused(kind, message):
    with pytest.raises(InputError, match=message):
        SocietyModel(society={"mechanisms": [kind]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"society.Bounded.size": -1}, "society.Bounded.size cannot be -1"),
        ({"society.Bounded.sise": 1}, "Did you mean 'society.Bounded.size'"),
        ({"society.Fatigue.odds": 1}, "Unknown key"),
        ({"policy.NamedSources.fine": 1}, "Unknown key"),
    ],
)
def test_a_bad_key_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_study(**keys, society={"mechanisms": [Bounded]})


def test_state_cannot_take_a_name_that_is_in_use():
    with pytest.raises(InputError, match="exists already"):

        class Person(hooks.Person):
            reputation: int


def test_a_negative_factor_stops_the_run():
    with pytest.raises(InputError, match=r"Fatigue.sanction_odds gave a negative"):
        run(**TIRING | {"society.Fatigue.odds": -1})


def test_a_policy_in_plain_python_is_an_ordinary_class():
    class Counter(Policy):
        start, name, log = 3, "count", []

        def __init__(self, limit):
            self.limit, self._steps = limit, 0

        def after_step(self, society):
            self._steps += 1
            Counter.log.append((society.step, self._steps, self.doubled()))

        def doubled(self):
            return 2 * self.limit

    @dataclass
    class Quiet(Policy):
        telling: float = 0

        def change(self, step, timeline):
            return {"gossip.strong": self.telling, "gossip.weak": self.telling}

    stepped(4, policy=Counter(5))
    assert Counter.log == [(3, 1, 10), (4, 2, 10)]
    reach = [
        run(**SMALL, with_policy=Quiet(), **keys).events["hop"].max()
        for keys in ({}, {"policy.Quiet.telling": 1})
    ]
    assert reach == [0, 2]
    with pytest.raises(InputError, match=r"never read `self.strength`"):
        stepped(policy=Counter(5), **{"policy.Counter.strength": 0.5})
