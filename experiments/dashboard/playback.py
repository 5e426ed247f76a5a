"""Two societies side by side, simulated as far as somebody looks, and moved on or back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...scenarios.errors import InputError
from ...scenarios.progress import progress
from ...scenarios.vocabulary import SANCTIONS
from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.society.events import Chunks
from ...sim.society.history import History, write_history
from ...sim.society.policies import NO_POLICY
from ...sim.society.state import CAUSES, INJECTED, SPONTANEOUS
from ..analyses.society_plan import Plan, choose_policies, make_plan
from ..study.keys import Study
from ..study.minds import StudyRequest, make_minds

MAX_PEOPLE, MAX_TIES = 3000, 50_000
STEPS_KEPT = 40
"""An earlier step is simulated again, as the whole log of a large society would fill the memory."""
VIOLATIONS = (CAUSES[SPONTANEOUS], CAUSES[INJECTED])


def open_plan(study: Study) -> tuple[Plan, Network]:
    """What `run` would follow. The default cap is not applied to the whole run beforehand, since
    a model is asked only about the steps that are played."""
    request, policies = StudyRequest(study), choose_policies("run", study)
    if not study.network.file:
        _refuse_undrawable(study.network.people, sum(study.network.tie_counts))
    network = request.network()
    _refuse_undrawable(network.people, len(network.ties()[0]))
    return make_plan("run", study, make_minds(request, network), policies), network


def _refuse_undrawable(people: int, ties: int) -> None:
    if people > MAX_PEOPLE or ties > MAX_TIES:
        raise InputError(
            f"The dashboard draws at most {MAX_PEOPLE:,} people and {MAX_TIES:,} ties, and this "
            f"network has {people:,} and {ties:,}. Choose a smaller one, or use `normcascade run`."
        )


def count_sanctions(events: pd.DataFrame) -> tuple[int, int]:
    """Those for the act, and those that retaliation and metanorms then bring on other people."""
    return int(events["action"].isin(SANCTIONS).sum()), int(events["sanctioned_for"].count())


@dataclass(frozen=True, eq=False)
class Side:
    """One society at one step."""

    label: str
    world: World
    mind_of: NDArray[np.uint8]
    ties: Network
    """The ties as the step began."""
    events: pd.DataFrame
    history: History
    """Its timeline may run past the step."""


class Society:
    """The simulation that `run` makes for its first replicate."""

    def __init__(self, label: str, world: World, plan: Plan) -> None:
        self.label, self._world, self._plan = label, world, plan
        self._start()

    def _start(self) -> None:
        self._chunks, self._kept, self._cut_short = Chunks(), {}, False
        policy = next(iter(self._plan.policies))
        self.simulation = self._plan.start(self._world, policy, 0, self._chunks)

    def resume(self, step: int) -> int:
        """Get ready to show this step or a later one, and say which was run last."""
        if self._cut_short or step < min(self._kept, default=0):
            self._start()
        return max(self._kept, default=0)

    def run(self, step: int) -> bool:
        """Run the step, if it is the next, and say whether anybody learned of an incident in it."""
        simulation = self.simulation
        if step > max(self._kept, default=0):
            ties, self._cut_short = simulation.network(), True
            simulation.run_until(step)
            self._kept[step], self._cut_short = (np.copy(simulation.world.mind_of), ties), False
            self._kept.pop(step - STEPS_KEPT, None)
            oldest = min(self._kept)
            self._chunks[:] = [log for log in self._chunks if (log["step"] >= oldest).any()]
        return bool(simulation.society.timeline["reach"][step - 1])

    def side(self, step: int) -> Side:
        simulation = self.simulation
        simulation.flush()
        parts = [log[log["step"] == step] for log in self._chunks]
        events = pd.concat([part for part in parts if len(part)] or parts[-1:], ignore_index=True)
        mind_of, ties = self._kept[step]
        return Side(self.label, simulation.world, mind_of, ties, events, write_history(simulation))


@dataclass(frozen=True, eq=False)
class Moment:
    """A hop of an incident. It never changes, so a page can draw it while the next one is made."""

    sides: tuple[Side, ...]
    without_policy: tuple[Side, ...]
    step: int
    incidents: tuple[int, ...]
    """Those of the step that somebody learned of, in either of the sides."""
    place: int = 0
    hop: int = 0

    def cascade(self, side: Side) -> pd.DataFrame:
        """The incident's whole log. It is empty in a society where the incident did not happen."""
        return side.events[side.events["incident"].isin(self.incidents[self.place :][:1])]

    def so_far(self, side: Side) -> pd.DataFrame:
        """Retaliation and metanorms show with the last hop, as they follow the cascade."""
        cascade = self.cascade(side)
        if self.hop == self.last_hop:
            return cascade
        return cascade[cascade["hop"] <= self.hop].assign(sanctioned_for=None)

    @cached_property
    def incident(self) -> Any:
        """The incident's first event, which names its scenario, violator and cause; or None."""
        return next((log.iloc[0] for log in map(self.cascade, self.sides) if len(log)), None)

    @cached_property
    def last_hop(self) -> int:
        return max(int(self.cascade(side)["hop"].to_numpy().max(initial=0)) for side in self.sides)

    @property
    def ends_step(self) -> bool:
        return self.place >= len(self.incidents) - 1 and self.hop == self.last_hop

    def end_of(self, place: int) -> "Moment":
        """The last hop of the step's incident at this place."""
        start = replace(self, place=max(place, 0))
        return replace(start, hop=start.last_hop)

    def counts(self, side: Side, column: str) -> NDArray[np.int64]:
        """A column of the timeline from step 0, with only what has been played of this step."""
        values = np.append(0, side.history.timeline[column][: self.step])
        if not self.ends_step:
            earlier = side.events[side.events["incident"].isin(self.incidents[: self.place])]
            played = (earlier, self.so_far(side))
            values[-1] = {
                "sanctions": sum(sum(count_sanctions(log)) for log in played),
                "violations": sum(
                    log["incident"][log["cause"].isin(VIOLATIONS)].nunique() for log in played
                ),
            }.get(column, values[-2])
        return values


class Playback:
    """The baseline's society and the first other mind's, to be started.

    A move that is interrupted, or that fails, leaves `moment` as it was and can be made again.
    """

    moment: Moment

    def __init__(self, study: Study) -> None:
        self.study, (plan, self.network) = study, open_plan(study)
        self.plan, (self.policy, self.parts) = plan, next(iter(plan.policies.items()))
        worlds = list(plan.study_minds.worlds(study, self.network).items())
        if len(worlds) == 1:
            raise InputError(
                f"{worlds[0][0]} is the baseline, so nothing would stand beside it. "
                "Choose another mind."
            )
        self._societies = [Society(*named, plan) for named in worlds[:2]]
        self._notes = [f"{name} is not shown, as it is not first." for name, _ in worlds[2:]]
        self._without_policy: list[Society] = []
        for label, world in worlds[:2] if self.parts else ():
            control = Society(label, world, replace(plan, policies={NO_POLICY: ()}))
            if control.simulation.world.must_ask:  # which may cost money
                self._notes.append(f"{label} is not asked again for a line without the policy.")
            else:
                self._without_policy.append(control)
        self._eventful: set[int] = set()

    def start(self) -> Self:
        self.moment = self._run_to(1)
        return self

    @property
    def can_go_on(self) -> bool:
        return self.moment.step < self.study.steps or not self.moment.ends_step

    @property
    def can_go_back(self) -> bool:
        return bool(self.moment.hop or self.moment.place or self._step_before())

    def next_hop(self) -> None:
        """After an incident's last hop come the next one's witnesses."""
        if self.moment.hop < self.moment.last_hop:
            self.moment = replace(self.moment, hop=self.moment.hop + 1)
        else:
            self.next_incident()

    def back(self) -> None:
        now = self.moment
        if now.hop:
            self.moment = replace(now, hop=now.hop - 1)
        elif now.place:
            self.moment = now.end_of(now.place - 1)
        elif step := self._step_before():
            before = self._run_to(step)
            self.moment = before.end_of(len(before.incidents) - 1)

    def next_incident(self) -> None:
        now = self.moment
        if now.place < len(now.incidents) - 1:
            self.moment = replace(now, place=now.place + 1, hop=0)
        else:
            self.skip(1)

    def skip(self, steps: int) -> None:
        """Go on by so many steps. Past the last, show the end of the last incident."""
        step, last = self.moment.step + steps, self.study.steps
        now = self._run_to(min(step, last))
        self.moment = now.end_of(len(now.incidents) - 1) if step > last else now

    def show(self, step: int, place: int, hop: int) -> None:
        """Return to a moment that was showing."""
        if (step, place, hop) != (self.moment.step, self.moment.place, self.moment.hop):
            self.moment = replace(self._run_to(step), place=place, hop=hop)

    def notes(self) -> list[str]:
        # The plan's cautions are about the keys of `run`, for which there are controls here.
        notes = [*self.network.notes, *replace(self.plan, cautions=()).notes(), *self._notes]
        notes += [note for side in self.moment.sides for note in side.history.notes]
        return list(dict.fromkeys(notes))

    def _step_before(self) -> int:
        return max((step for step in tuple(self._eventful) if step < self.moment.step), default=0)

    def _run_to(self, wanted: int) -> Moment:
        """The first step from `wanted` on that has an incident to show, or else the last."""
        societies = [*self._societies, *self._without_policy]
        step = min(wanted - 1, *(society.resume(wanted) for society in societies))
        with progress("Simulating steps", wanted - step) as advance:
            while step < wanted or (step < self.study.steps and step not in self._eventful):
                step += 1
                is_eventful = [society.run(step) for society in societies]
                if any(is_eventful[:2]):
                    self._eventful.add(step)
                advance(step <= wanted)
        left, right, *without_policy = (society.side(step) for society in societies)
        incidents = pd.concat([left.events["incident"], right.events["incident"]]).unique()
        return Moment((left, right), tuple(without_policy), step, tuple(incidents.tolist()))
