"""A society under way: applies what is scheduled, and takes the fastest path that it can."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...agents.human import HUMAN
from ...agents.mind import Mind
from ...agents.registry import Registry
from ...scenarios.errors import InputError
from ...scenarios.progress import Advance
from ...scenarios.vocabulary import ACTIONS
from ..engine.actions import GAP, is_sanction
from ..engine.cascade import pack_rules
from ..engine.draws import Draws
from ..engine.records import blank, joined, record_type
from ..engine.rounds import Rounds, Running, action_code
from ..engine.world import World
from ..network import Network
from ..networks.edits import tidied
from .events import EventLog, Sink
from .history import History, write_history
from .initialisation import SUBMODELS, Clock, Tally, found_society, pack_parameters
from .injections import Injections
from .policy_parts import AnyPolicy, Changeable, holds_at, judge_names, overrides, policy_parts
from .replacements import pack_replacements
from .settings import Injection, SocietyKeys
from .state import Society
from .step import (
    adjourn,
    begin,
    choose_actions,
    close_step,
    inject,
    intervene,
    open_step,
    run_queue,
    run_steps,
    settle,
)
from .submodel import OwnPolicy, Policy, PolicySettings
from .view import SocietyView, StepLog

TIMELINE = list(record_type(Tally).names or ())


class Simulation:
    """A seed and a replicate give the same luck to every mind and policy.

    Judges that are not in `judges`, by name, come from `registry`. `baseline` (by default human)
    is the mind whose learning is followed and that takes over at society.removal_step. `events`
    gets the event log in chunks. With table minds a run releases the GIL; minds that are asked
    keep state, so run those one society at a time.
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
    ) -> None:
        self.keys, self.registry, self._luck = keys, registry or Registry(), (seed, replicate)
        self.parts = deepcopy(policy_parts(policy, keys))
        self.events = None if events is None else EventLog(events)
        watches = any(overrides(part, "after_step") for part in self.parts)
        self._step_log = StepLog() if watches else None
        held = {mind.label: mind for mind in world.minds}
        self.baseline = baseline or held.get(HUMAN) or self.registry.mind(HUMAN)
        self.judges = {
            name: (judges or {}).get(name) or held.get(name) or self.registry.mind(name)
            for name in judge_names(keys, self.parts)
        }
        if keys.society.removal_step:  # which rewrites `mind_of`, and that is the caller's
            world = replace(world, mind_of=world.mind_of.copy()).with_minds([self.baseline])
        self.first_mind_of = world.mind_of[:0]
        self._found(world.with_minds(list(self.judges.values())), None)
        for mind in self.world.minds:
            mind.reset()
        self._in_force: Any = None
        self._injections = Injections(Draws(int(self.society.clock.key)))
        for injection in keys.society.inject:
            self.inject(injection)

    def _found(self, world: World, before: Society | None) -> None:
        self.world, ratings = world, self.registry.ratings
        self.society: Society = found_society(world, self.keys, *self._luck, ratings, before)
        known = len(self.first_mind_of)
        self.first_mind_of = np.concatenate([self.first_mind_of, world.mind_of[known:]])
        is_baseline = np.array([mind is self.baseline for mind in world.minds])[world.mind_of]
        if world.minority is not None:
            is_baseline[: len(world.minority)] &= ~world.minority
        self.society.people["baseline"][known:] = is_baseline[known:]
        for log in filter(None, (self.events, self._step_log)):
            log.follow(world, self.society)

    def _change(self, **arrays: Any) -> None:
        whole: Any = self.society
        self.society = whole._replace(**arrays)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A record that is copied out of its array can no longer be written to.
        vars(self).update(state)
        self._change(clock=np.array([self.society.clock], record_type(Clock))[0])

    @property
    def step(self) -> int:
        """The last step that was run."""
        return int(self.society.clock.step)

    def timeline(self) -> pd.DataFrame:
        rows = self.society.timeline[: self.step]
        return pd.DataFrame({name: rows[name] for name in TIMELINE})

    def network(self) -> Network:
        """The ties as they stand."""
        cascade = self.society.cascade
        return tidied(replace(self.world.network, bounds=cascade.bounds, contacts=cascade.contacts))

    def adopt(self, world: World) -> None:
        """Go on in this world, whose network is an edit of `network()`. People and minds keep
        their numbers."""
        self._found(world, self.society)

    def flush(self) -> None:
        """Hand on the events that have gathered."""
        if self.events:
            self.events.flush()

    def inject(self, injection: Injection) -> None:
        self._injections.add(injection, self.world, self.society.people)

    def run_until(self, last: int) -> None:
        if (lacking := last - len(timeline := self.society.timeline)) > 0:
            self._change(timeline=joined(timeline, blank(Tally, max(lacking, len(timeline)))))
        while (step := self.step + 1) <= last:
            self._apply_policies(step)
            self._apply_schedule(step)
            hooks, watchers = self._writing("react", step), self._writing("after_step", step)
            logs = [log for log in (self.events, self._step_log if watchers else None) if log]
            self.society.clock.keeps_events = bool(logs)
            if hooks or logs or self.world.must_ask:
                self._run_step(step, hooks, logs)
            else:
                run_steps(self.society, min(last, self._next_change(step) - 1))
            if log := self._step_log:
                for policy in watchers:
                    policy.after_step(SocietyView(self, log))
                log.clear()

    def _writing(self, method: str, step: int) -> list[Policy]:
        """The policies in Python that hold at this step and have this method of their own."""
        own = (part for part in self.parts if isinstance(part, Policy))
        return [part for part in own if overrides(part, method) and holds_at(part, step)]

    def _next_change(self, step: int) -> int:
        """The next step before which something must be done outside compiled code."""
        keys = self.keys
        changes = [keys.steps + 1, keys.society.removal_step or 0, *self._injections.planned]
        for part in self.parts:
            changes += [part.start, (part.stop or keys.steps) + 1]
            if overrides(part, "change") and holds_at(part, step):
                changes.append(step + 1)
        return min(change for change in changes if change > step)

    def _apply_policies(self, step: int) -> None:
        parts, changes = [part for part in self.parts if holds_at(part, step)], []
        for part in parts:
            if isinstance(part, OwnPolicy):
                changes.append((part.set, part.strength))
            elif isinstance(part, Policy) and overrides(part, "change"):
                changes.append((dict(part.change(step, self.timeline()) or {}), 1))
        if (parts, changes) == self._in_force:
            return
        self._in_force, world = (parts, changes), self.world
        now = Changeable(society=self.keys.society, gossip=world.gossip, witnesses=world.witnesses)
        for keys, strength in changes:
            now = now.changed(keys, strength)
        judges = {name: world.minds.index(mind) for name, mind in self.judges.items()}
        settings = [part for part in self.parts if isinstance(part, PolicySettings)]
        rules = [(rule, part) for part in settings for rule in part.replacements()]
        holding = np.array([holds_at(part, step) for _, part in rules], bool)
        self._change(
            parameters=pack_parameters(now.society, self.keys.weights, parts, judges),
            rules=pack_rules(now.witnesses, now.gossip),
            replacements=pack_replacements([(r, part.strength) for r, part in rules])[holding],
        )

    def _apply_schedule(self, step: int) -> None:
        if step == self.keys.society.removal_step:
            self.society.mind_of[:] = self.world.minds.index(self.baseline)
        for key, person, scenario in self._injections.due(step):
            if not self.society.people[person].present:
                raise InputError(f"Person {person} was removed, so nothing can be injected there.")
            inject(self.society, key, person, scenario)

    def _run_step(self, step: int, hooks: list[Policy], logs: list[EventLog]) -> None:
        """`run_steps` for one step, with stops for questions and for the event log."""
        self._change(tally=self.society.timeline[step - 1])
        society, world, clock = self.society, self.world, self.society.clock
        asked = [place for place, table in enumerate(world.tables) if table is None]
        open_step(society)
        if hooks or (asked and np.isin(society.mind_of, asked).any()):
            for running in run_rounds(world, society, hooks):
                for log in logs:
                    log.add(step, running.events, running.said)
        while clock.started < clock.queued:
            run_queue(society)
            for log in logs:
                log.add(step, society.log[: clock.logged], {})
            clock.logged = 0
        adjourn(society)
        for kind in SUBMODELS.values() if asked else ():
            kind.ask(world, society)
        close_step(society)


def run_rounds(world: World, society: Society, hooks: Sequence[Policy]) -> Iterator[Running]:
    """Run and settle the incidents of the queue."""

    def choose(running: Running, thresholds: NDArray[np.float64]) -> None:
        hop, row, first = running.events[running.first :], running.row, running.first
        waiting, actions = list(running.situations) if hooks else [], running.events["action"]
        while waiting:
            # Until somebody has sanctioned, a hook's effect bears on the next person's odds.
            count = len(waiting) if society.queue[row].sanctioned else 1
            turn, waiting = waiting[:count], waiting[count:]
            choose_actions(society, row, hop[: turn[-1] + 1 - first], thresholds)
            for policy in hooks:
                for place in (place for place in turn if actions[place] != GAP):
                    action = policy.react(running.situations[place], ACTIONS[actions[place]])
                    actions[place] = action_code(action, "policy", policy.label)
            society.queue[row].sanctioned = is_sanction(actions).any()
        if not hooks:
            choose_actions(society, row, hop, thresholds)
        intervene(society, row, hop)

    clock = society.clock
    rounds = Rounds(world, society.cascade, society.rules, int(clock.step))
    while clock.started < clock.queued:
        rows = next(rounds.batches(int(clock.started), int(clock.queued)))
        for row in rows:
            begin(society, row)
        for running in rounds.run(society.queue, rows, choose):
            settle(society, running.row, running.events)
            yield running
        clock.started = rows.stop


MAX_PERSON_STEPS = 10**10
# Compiled code returns this often, so that progress shows and Ctrl-C works.
PERSON_STEPS_PER_CALL = 1_000_000


def run_society(simulation: Simulation, advance: Advance = lambda steps: None) -> History:
    return write_history(finished(simulation, advance))


def finished(simulation: Simulation, advance: Advance = lambda steps: None) -> Simulation:
    people, steps = simulation.world.network.people, simulation.keys.steps
    if people * steps > MAX_PERSON_STEPS:
        raise InputError(
            f"{people:,} people for {steps:,} steps is past the limit of "
            f"{MAX_PERSON_STEPS:,} person-steps. Lower steps or network.people."
        )
    stride = 1 if simulation.world.must_ask else max(PERSON_STEPS_PER_CALL // people, 1)
    while (done := simulation.step) < steps:
        simulation.run_until(min(done + stride, steps))
        advance(simulation.step - done)
    simulation.flush()
    return simulation
