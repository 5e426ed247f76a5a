"""The Mesa models, which are public as normcascade.sim.CascadeModel and SocietyModel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import mesa
import networkx as nx
import numpy as np
import pandas as pd

from ...agents.human import HUMAN
from ...agents.mind import Mind
from ...agents.person import Person
from ...agents.registry import Registry
from ...scenarios.errors import InputError, unknown_name
from ...sim.engine.incidents import Incidents, draw_incidents
from ...sim.engine.records import shown_fields
from ...sim.engine.run import OUTCOMES, incident_table, run_incidents
from ...sim.engine.world import World, shared_scenarios
from ...sim.network import Network
from ...sim.networks.settings import NetworkSettings
from ...sim.society.events import Chunks
from ...sim.society.history import History, people_table, write_history
from ...sim.society.initialisation import layout_for
from ...sim.society.policy_parts import AnyPolicy
from ...sim.society.settings import Injection, SocietyKeys
from ...sim.society.simulation import Simulation
from ...sim.society.submodel import MAX_STEPS
from ..study.file import load_study
from ..study.keys import Study
from ..study.minds import StudyMinds, StudySource, make_minds, read_request
from .base import EDITABLE, WorldModel, latest

AnyNetwork = nx.Graph | Network | NetworkSettings | Mapping[str, Any] | None
Randomness = int | np.random.Generator | None
WORLD_KEYS = ("setting", "seed", "baseline", "share", "placement", "framing", "network")
WORLD_KEYS += ("witnesses", "gossip", "scenarios", "ratings", "mapping", "llm")


def _assemble(
    mind: Mind | str | None,
    network: AnyNetwork,
    study: StudySource,
    rng: Randomness,
    keys: Mapping[str, Any],
    usable: Sequence[str],
) -> tuple[Study, StudyMinds, World]:
    """A model's arguments as a study, and the world that the commands would make of it."""
    keys = {key: value for key, value in keys.items() if value is not None}
    if hasattr(keys.get("scenario"), "rng"):  # newer Mesa's bundle of arguments, sent on Reset
        keys = {**vars(keys.pop("scenario")), **keys}
        bundled = keys.pop("rng", None)
        rng = bundled if rng is None else rng
    for key in keys:
        if key.partition(".")[0] not in usable:
            raise unknown_name("argument of this model:", key, usable)
    scenarios = keys.pop("scenarios") if isinstance(keys.get("scenarios"), list | tuple) else ()
    keys |= {} if network is None or isinstance(network, Network) else {"network": network}
    request = read_request(study, keys)
    given = request.study
    if isinstance(rng, int | np.integer):
        seed = int(rng)
    elif rng is None and "seed" in given.model_fields_set:
        seed = given.seed
    else:  # as in Mesa, so that the iterations of a batch run differ
        seed = int(np.random.default_rng(rng).integers(2**63))
    mind = mind or (given.minds[0] if "minds" in given.model_fields_set else HUMAN)
    name, own = (mind.label, {mind.label: mind}) if isinstance(mind, Mind) else (mind, {})
    study = load_study(given, minds=[name], seed=seed)
    request = replace(request, study=study, own_minds=request.own_minds | own)
    network = network if isinstance(network, Network) else request.network()
    if scenarios:
        registry = Registry(scenarios=tuple(scenarios))
        minds = {HUMAN: registry.mind(HUMAN), name: registry.mind(mind)}
        held = [*minds.values()][-1 if study.share == 1 else 0 :]
        made = StudyMinds(shared_scenarios(scenarios, held, study.framing), minds, {}, registry, 0)
    else:
        made = make_minds(request, network)
    *others, world = made.worlds(study, network).values()
    if len(others) > 1:
        raise InputError(f"{name} holds several models, where one is needed. Split the file.")
    return study, made, world


class CascadeModel(WorldModel):
    """Each step injects violations and runs their cascades, which leave no trace on each other.

    The society is that of `study`, or else of `setting` (by default the village), with other keys
    laid over it, such as share=0.3 or gossip={"credence": 0.7}. With the same seed these are the
    incidents of `compare`. `datacollector` records each step's totals and, in the table
    "incidents", each incident.
    """

    def __init__(
        self,
        mind: Mind | str | None = None,
        network: AnyNetwork = None,
        *,
        setting: str | None = None,
        study: StudySource = None,
        incidents_per_step: int = 1,
        rng: Randomness = None,
        **kwargs: Any,  # SolaraViz knows them by this name alone
    ) -> None:
        if incidents_per_step < 1:
            raise InputError(f"incidents_per_step is {incidents_per_step}. Give 1 or more.")
        keys = kwargs | {"setting": setting}
        study, made, world = _assemble(mind, network, study, rng, keys, WORLD_KEYS)
        super().__init__(world, study, made.registry)
        self.incidents_per_step, self._injected, self._seed = incidents_per_step, 0, study.seed
        columns = self._run(0).columns
        self.datacollector = mesa.DataCollector(
            model_reporters={name: partial(latest, name) for name in self.totals},
            tables={"incidents": list(columns)},
        )

    def _run(self, count: int) -> pd.DataFrame:
        world, present = self.world, np.arange(self.world.network.people, dtype=np.uint32)
        present = np.delete(present, world.removed)
        scenarios = len(world.scenarios)
        incidents = draw_incidents(self._seed, count, scenarios, len(present), self._injected)
        self._incidents: Incidents = incidents._replace(violators=present[incidents.violators])
        self._outcomes = run_incidents(world, self._incidents, step=self.steps)
        self._step_world = replace(world, mind_of=world.mind_of.copy())
        self._injected += count
        rows = incident_table(world, self._incidents, self._outcomes)
        self.totals = {name: int(rows[name].sum()) for name in (*OUTCOMES, "gaps")}
        self.totals["depth"] = int(rows["depth"].to_numpy().max(initial=0))
        return rows

    def step(self) -> None:
        self._begin_step()
        rows = self._run(self.incidents_per_step)
        self.datacollector.collect(self)
        for column, values in self.datacollector.tables["incidents"].items():
            values += rows[column].tolist()

    @property
    def events(self) -> pd.DataFrame:
        """The last step's event log: a row for each person who learned of an incident."""
        if self._outcomes.events is None:
            self._outcomes = run_incidents(self._step_world, self._incidents, events=True)
        assert self._outcomes.events is not None
        return self._outcomes.events


class SocietyModel(WorldModel):
    """A society that remembers. With the same seed it is the first replicate of `run`.

    It takes its society as `CascadeModel` does. `datacollector` records the timeline's columns at
    each step. `graph` and `grid` follow the ties as they weaken, break and heal.
    """

    personal = tuple(shown_fields(layout_for(()).person))

    def __init__(
        self,
        mind: Mind | str | None = None,
        network: AnyNetwork = None,
        *,
        setting: str | None = None,
        study: StudySource = None,
        policy: AnyPolicy = None,
        rng: Randomness = None,
        **kwargs: Any,  # SolaraViz knows them by this name alone
    ) -> None:
        if "steps" in kwargs:
            raise InputError("A model runs as long as you step it. Give batch_run `max_steps`.")
        if "policies" in kwargs:
            raise InputError("A model has one policy. Give it as `policy`.")
        policy = [policy] if isinstance(policy, str) else policy
        keys = kwargs | {"setting": setting, "steps": MAX_STEPS, "policies": policy}
        usable = (*WORLD_KEYS, "policies", "with_policy", *SocietyKeys.model_fields)
        study, made, world = _assemble(mind, network, study, rng, keys, usable)
        self._chunks, policy = Chunks(), study.policies if policy else study.with_policy
        self.simulation = Simulation(
            world, study, study.seed, 0, policy, made.registry, None, made.baseline, self._chunks
        )
        super().__init__(self.simulation.world, study, made.registry)
        self.personal = tuple(shown_fields(self.simulation.layout.person))
        self.simulation.flush()
        reporters = {name: partial(latest, name) for name in self.simulation.layout.tally.columns}
        self.datacollector = mesa.DataCollector(model_reporters=reporters)

    def _network(self) -> Network:
        return self.simulation.network()

    def _adopt(self, world: World) -> None:
        super()._adopt(world)
        self.simulation.adopt(world)

    def step(self) -> None:
        simulation, step = self.simulation, self.simulation.step
        if step == MAX_STEPS:
            raise InputError(f"A society is followed for at most {MAX_STEPS:,} steps.")
        self._begin_step()
        self._chunks.clear()
        simulation.run_until(step + 1)
        simulation.flush()
        if self._drawing:
            self._reconnect(self._drawing.follow(self._network()))
        self.totals = {
            name: simulation.society.timeline[name].item(step)
            for name in self.simulation.layout.tally.columns
        }
        self.datacollector.collect(self)

    def inject(self, scenario: str | int | None = None, person: str | int = "random") -> None:
        """Have a violation happen in the next step. See `Injection` for what may be given."""
        self._begin_step()
        wanted = {"step": self.simulation.step + 1, "scenario": scenario, "person": str(person)}
        self.simulation.inject(Injection.model_validate(wanted))

    def give_mind(self, person: int, mind: Mind | str) -> None:
        super().give_mind(person, mind)
        keeps_baseline = self.world.minds[self.world.mind_of[person]] is self.simulation.baseline
        self.simulation.society.people["baseline"][person] &= keeps_baseline

    def read(self, person: Person, name: str) -> Any:
        return self.simulation.society.people[name].item(person.number)

    def write(self, person: Person, name: str, value: Any) -> bool:
        if name not in EDITABLE:
            if name in self.personal:
                raise AttributeError(f"{name} cannot be set, as it follows from what happens.")
            return super().write(person, name, value)
        low, high = EDITABLE[name]
        if not (isinstance(value, Real) and low <= float(value) <= high):
            raise InputError(f"{name} cannot be {value!r}. Give a number from {low} to {high}.")
        if name == "reputation" and name not in self.simulation.keys.society.active:
            raise InputError("reputation cannot count while that mechanism is off. Turn it on.")
        self.simulation.society.people[name][person.number] = value
        return True

    @property
    def events(self) -> pd.DataFrame:
        """The last step's event log: a row for each person who learned of an incident."""
        return pd.concat(self._chunks, ignore_index=True)

    @property
    def people(self) -> pd.DataFrame:
        self._apply_edits()
        return people_table(self.simulation)

    def history(self) -> History:
        """The timeline, people and outcomes so far."""
        self._apply_edits()
        return write_history(self.simulation)
