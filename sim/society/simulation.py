"""A society under way: applies what is scheduled, and takes the fastest path that it can."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.human import HUMAN
from ...agents.mind import Mind
from ...agents.registry import Registry
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import ACTIONS
from ..engine.actions import GAP, is_sanction
from ..engine.cascade import pack_rules
from ..engine.draws import Draws
from ..engine.records import blank, joined
from ..engine.rounds import Rounds, Running, action_code
from ..engine.world import World
from ..network import Network, tidied
from .events import EventLog, Sink
from .initialisation import Layout, initialise, layout_for
from .injections import Injections
from .outside import is_compiled
from .policies.replacing import OwnPolicy, pack_replacements
from .policy_parts import AnyPolicy, Changeable, after_changes, judges_of, policy_parts
from .settings import Injection, SocietyKeys
from .state import Society
from .submodel import Policy, Submodel, is_outside, overrides
from .view import SocietyView, StepLog

MAX_PERSON_STEPS = 10**10
# Compiled code returns this often, so that Ctrl-C works.
PERSON_STEPS_PER_CALL = 1_000_000
SHARED = ("tables", "queue", "log", "cases")
"""The large arrays that hold nothing from one step to the next."""


class Simulation:
    """A seed and a replicate give the same draws to every mind and policy.

    Judges that are not in `judges`, by name, come from `registry`. `baseline` (by default human)
    is the mind whose learning is followed and that takes over at society.removal_step. `events`
    gets the event log in chunks. Policies that are tried `beside` this one get their columns in
    its tables. With table minds a run releases the GIL; minds that are asked keep state, so run
    those one society at a time.
    """

    def __init__(
        self,
        world: World,
        keys: SocietyKeys,
        seed: int,
        replicate: int = 0,
        policy: AnyPolicy = None,
        registry: Registry | None = None,
        judges: Mapping[str, Mind] | None = None,
        baseline: Mind | None = None,
        events: Sink | None = None,
        beside: Iterable[Policy[Any]] = (),
    ) -> None:
        self.keys, self.registry, self._seeds = keys, registry or Registry(), (seed, replicate)
        self.events = None if events is None else EventLog(events)
        self._take(policy)
        # In one order, whichever of them is in force, so that all share one compiled step.
        others = {type(own): own for own in (*beside, *self.parts)}
        self._submodels = [*keys.society.submodels.values(), keys.weights, *others.values()]
        self.layout = _layout(self._submodels)
        held = {mind.label: mind for mind in world.minds}
        self.baseline = baseline or held.get(HUMAN) or self.registry.mind(HUMAN)
        self.judges = {
            name: (judges or {}).get(name) or held.get(name) or self.registry.mind(name)
            for name in judges_of([*self._submodels, *beside])
        }
        if keys.society.removal_step:  # which rewrites `mind_of`, and that is the caller's
            world = replace(world, mind_of=world.mind_of.copy()).with_minds([self.baseline])
        self.first_mind_of = world.mind_of[:0]
        self._initialise(world.with_minds(list(self.judges.values())), None)
        self.layout.try_outside(self.society)
        for mind in self.world.minds:
            mind.reset()
        self._judge_places = {
            name: self.world.minds.index(own) for name, own in self.judges.items()
        }
        self._usual = self.layout.pack_society(keys.society, keys.weights, self._judge_places)
        self._injections = Injections(Draws(int(self.society.clock.key)))
        for injection in keys.society.inject:
            self.inject(injection)

    def _take(self, policy: AnyPolicy) -> None:
        parts = policy_parts(policy, self.keys)
        self.parts = tuple(deepcopy(own) if is_outside(type(own)) else own for own in parts)
        watches = any(overrides(type(part), "after_step") for part in self.parts)
        self._step_log = StepLog() if watches else None
        self._in_force: Any = None

    def _initialise(self, world: World, before: Society | None) -> None:
        self.world, ratings, settings = world, self.registry.ratings, self.keys.society
        self.society: Society = initialise(
            self.layout, world, settings, self._submodels, *self._seeds, ratings, before
        )
        known = len(self.first_mind_of)
        self.first_mind_of = np.concatenate([self.first_mind_of, world.mind_of[known:]])
        is_baseline = np.array([mind is self.baseline for mind in world.minds])[world.mind_of]
        if world.minority is not None:
            is_baseline[: len(world.minority)] &= ~world.minority
        self.society.people["baseline"][known:] = is_baseline[known:]
        self._follow()

    def _follow(self) -> None:
        for log in filter(None, (self.events, self._step_log)):
            log.follow(self.world, self.society, self.layout.incident)

    def _change(self, **arrays: Any) -> None:
        whole: Any = self.society
        self.society = whole._replace(**arrays)

    def branch(self, policy: AnyPolicy) -> "Simulation":
        """A copy that goes on under one of the policies `beside` this, and logs no events.

        Branches share the large arrays that hold nothing between steps, so one runs at a time.
        """
        other: Simulation = object.__new__(Simulation)
        vars(other).update(vars(self), events=None, world=copy(self.world))
        other._take(policy)
        whole: Any = self.society
        memo = {id(own): own for own in (getattr(whole, name) for name in SHARED)}
        other.society = _copied(whole, memo)
        vars(other.world)["mind_of"] = other.society.mind_of
        other._injections = deepcopy(self._injections)
        other._follow()
        return other

    def __getstate__(self) -> dict[str, Any]:
        # The layout and the society's class are made at run time, so pickle cannot name them.
        whole: Any = self.society
        return vars(self) | {"society": whole._asdict(), "layout": None, "_in_force": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        layout = _layout(state["_submodels"])
        vars(self).update(
            state, layout=layout, society=layout.step.WholeSociety(**state["society"])
        )
        # A record that is copied out of its array can no longer be written to.
        self._change(clock=_copied(self.society.clock, {}))

    @property
    def step(self) -> int:
        """The last step that was run."""
        return int(self.society.clock.step)

    def timeline(self) -> pd.DataFrame:
        rows = self.society.timeline[: self.step]
        return pd.DataFrame({name: rows[name] for name in self.layout.tally.columns})

    def network(self) -> Network:
        """The ties as they stand."""
        cascade = self.society.cascade
        return tidied(replace(self.world.network, bounds=cascade.bounds, contacts=cascade.contacts))

    def adopt(self, world: World) -> None:
        """Go on in this world, whose network is an edit of `network()`. People and minds keep
        their numbers."""
        self._initialise(world, self.society)

    def flush(self) -> None:
        """Hand on the events that have gathered."""
        if self.events:
            self.events.flush()

    def inject(self, injection: Injection) -> None:
        self._injections.add(injection, self.world, self.society.people)

    def run_until(self, last: int) -> None:
        if (lacking := last - len(timeline := self.society.timeline)) > 0:
            self._change(
                timeline=joined(timeline, blank(self.layout.tally, max(lacking, len(timeline))))
            )
        while (step := self.step + 1) <= last:
            self._apply_policies(step)
            self._apply_schedule(step)
            hooks, watchers = self._writing("react", step), self._writing("after_step", step)
            logs = [log for log in (self.events, self._step_log if watchers else None) if log]
            self.society.clock.keeps_events = bool(logs)
            if hooks or logs or self.world.must_ask:
                self._run_step(step, hooks, logs)
            else:
                self.layout.step.run_steps(self.society, min(last, self._next_change(step) - 1))
            if log := self._step_log:
                for policy in watchers:
                    policy.after_step(SocietyView(self, log))
                log.clear()

    def _writing(self, hook: str, step: int) -> list[Policy[Any]]:
        """The policies that are in force at this step and have this hook in plain Python."""
        return [own for own in self.parts if overrides(type(own), hook) and own.in_force(step)]

    def _next_change(self, step: int) -> int:
        """The next step before which something must be done outside compiled code."""
        keys = self.keys
        changes = [keys.steps + 1, keys.society.removal_step or 0, *self._injections.planned]
        changes += [step + 1] * len(self._writing("change", step))
        for part in self.parts:
            changes += [part.start, (part.stop or keys.steps) + 1]
        return min(change for change in changes if change > step)

    def _apply_policies(self, step: int) -> None:
        parts, changes = [part for part in self.parts if part.in_force(step)], []
        for part in parts:
            keys = part.set if isinstance(part, OwnPolicy) else None
            if overrides(type(part), "change"):
                keys = part.change(step, self.timeline())
            changes += [((*dict(keys).items(),), part.strength)] if keys else []
        if ([*map(id, parts)], changes) == (self._in_force or ()):
            return
        self._in_force, world = ([*map(id, parts)], changes), self.world
        packed, rules, judges = _copied(self._usual, {}), world.rules, self._judge_places
        if changes:
            now = Changeable(
                society=self.keys.society, gossip=world.gossip, witnesses=world.witnesses
            )
            for keys, strength in changes:
                now = after_changes(now, keys, strength)
            packed = self.layout.pack_society(now.society, self.keys.weights, judges)
            rules = pack_rules(now.witnesses, now.gossip)
        for part in parts:
            self.layout.pack(packed, part, True, judges)
        own = [(rule, part) for part in self.parts for rule in part.replacements()]
        in_force = np.array([part.in_force(step) for _, part in own], bool)
        replacements = pack_replacements([(rule, part.strength) for rule, part in own])[in_force]
        self._change(parameters=packed[0], rules=rules, replacements=replacements)

    def _apply_schedule(self, step: int) -> None:
        if step == self.keys.society.removal_step:
            self.society.mind_of[:] = self.world.minds.index(self.baseline)
        for key, person, scenario in self._injections.due(step):
            if not self.society.people[person].present:
                raise InputError(f"Person {person} was removed, so nothing can be injected there.")
            self.layout.step.inject(self.society, key, person, scenario)

    def _run_step(self, step: int, hooks: list[Policy], logs: list[EventLog]) -> None:
        """`run_steps` for one step, with stops for questions and for the event log."""
        self._change(tally=self.society.timeline[step - 1])
        society, world, clock, code = self.society, self.world, self.society.clock, self.layout.step
        asked = [place for place, table in enumerate(world.tables) if table is None]
        code.open_step(society)
        if hooks or (asked and np.isin(society.mind_of, asked).any()):
            for running in run_rounds(world, society, code, hooks):
                for log in logs:
                    log.add(step, running.events, running.said)
        while clock.started < clock.queued:
            code.run_queue(society)
            for log in logs:
                log.add(step, society.log[: clock.logged], {})
            clock.logged = 0
        code.after_cascades(society)
        for own in self._submodels if asked else ():
            own.ask(world, society)
        code.close_step(society)


def run_rounds(
    world: World, society: Society, code: Any, hooks: Sequence[Policy]
) -> Iterator[Running]:
    """Run and settle the queue's incidents, for minds that must be asked and policies that `react`.
    One who gives no answer does nothing to anybody, and voids the run's outcomes."""

    def choose(running: Running, thresholds: NDArray[np.float64]) -> None:
        hop, row, first = running.events[running.first :], running.row, running.first
        waiting, actions = list(running.situations) if hooks else [], running.events["action"]
        while waiting:
            # Until somebody has sanctioned, a hook's effect bears on the next person's odds.
            count = len(waiting) if society.queue[row].sanctioned else 1
            turn, waiting = waiting[:count], waiting[count:]
            code.choose_actions(society, row, hop[: turn[-1] + 1 - first], thresholds)
            for policy in hooks:
                for place in (place for place in turn if actions[place] != GAP):
                    action = policy.react(running.situations[place], ACTIONS[actions[place]])
                    actions[place] = action_code(action, "policy", policy.label)
            society.queue[row].sanctioned = is_sanction(actions).any()
        if not hooks:
            code.choose_actions(society, row, hop, thresholds)
        code.after_hop(society, row, hop)

    clock = society.clock
    rounds = Rounds(world, society.cascade, partial(code.next_hop, society), int(clock.step))
    while clock.started < clock.queued:
        rows = next(rounds.batches(int(clock.started), int(clock.queued)))
        for row in rows:
            code.before_cascade(society, row)
        for running in rounds.run(society.queue, rows, choose):
            code.settle(society, running.row, running.events)
            yield running
        clock.started = rows.stop


def _layout(submodels: Iterable[Submodel[Any]]) -> Layout:
    outside = [kind for kind in map(type, submodels) if is_outside(kind)]
    return layout_for(tuple(filter(is_compiled, outside)))


def _copied(value: Any, memo: dict[int, Any]) -> Any:
    """Arrays, records and named tuples of them. What was one array stays one."""
    if id(value) not in memo:
        if isinstance(value, np.ndarray):
            plain = value.view(f"V{value.itemsize}") if value.dtype.names else value
            memo[id(value)] = plain.copy().view(value.dtype)
        elif isinstance(value, np.void):
            memo[id(value)] = np.frombuffer(bytearray(value.tobytes()), value.dtype)[0]
        elif hasattr(value, "_make"):
            memo[id(value)] = value._make([_copied(own, memo) for own in value])
    return memo.get(id(value), value)


def finished(simulation: Simulation) -> Simulation:
    people, steps = simulation.world.network.people, simulation.keys.steps
    if people * steps > MAX_PERSON_STEPS:
        raise InputError(
            f"{people:,} people for {steps:,} steps is past the limit of "
            f"{MAX_PERSON_STEPS:,} person-steps. Lower steps or network.people."
        )
    stride = max(PERSON_STEPS_PER_CALL // people, 1)
    while simulation.step < steps:
        simulation.run_until(min(simulation.step + stride, steps))
    simulation.flush()
    return simulation
