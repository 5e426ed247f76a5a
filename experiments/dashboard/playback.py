"""Two societies side by side, moved on or back by a hop, an incident or many steps."""

from dataclasses import replace

import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.progress import progress
from ...sim.society.policies import NO_POLICY
from ..analyses.society_plan import Experiment
from ..study.keys import Study
from .layout import lay_out_network, refuse_undrawable
from .moment import Moment
from .society import Society


def open_experiment(study: Study) -> Experiment:
    """What `run` would follow, unless its network is too large to draw."""
    if not study.network.file:
        refuse_undrawable(study.network.people, sum(study.network.tie_counts))
    return Experiment("run", study, {})


class Playback:
    """The baseline's society and the first other mind's. Steps are simulated as they are reached.

    A move that is interrupted, or that fails, leaves `moment` as it was and can be made again.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.network = experiment, experiment.network
        self._plan = plan = experiment.plan
        self.study, self.baseline = plan.study, plan.study_minds.baseline
        self.policy, self.parts = next(iter(plan.policies.items()))
        self.places = lay_out_network(self.network)
        worlds = list(plan.study_minds.worlds(self.study, self.network).items())
        if len(worlds) == 1:
            raise InputError(
                f"{worlds[0][0]} is the baseline, so nothing would stand beside it. "
                "Choose another mind."
            )
        self._societies = [Society(*named, plan) for named in worlds[:2]]
        self._notes = [
            f"Not shown, as its file's first model is: {name}." for name, _ in worlds[2:]
        ]
        self._without_policy: list[Society] = []
        for label, world in worlds[:2] if self.parts else ():
            twin = Society(label, world, replace(plan, policies={NO_POLICY: ()}))
            if twin.simulation.world.must_ask:  # which may cost money, or change what it remembers
                self._notes.append(
                    f"{label} has no line without the policy, as that would put more questions to "
                    "a mind."
                )
            else:
                self._without_policy.append(twin)
        self._eventful: set[int] = set()
        self.moment = self._run_to(1)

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
        notes = [*self.network.notes, *replace(self._plan, cautions=()).notes(), *self._notes]
        notes += [note for society in self._societies for note in society.notes]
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
                for society in societies:
                    society.run(step)
                if any(society.is_eventful(step) for society in self._societies):
                    self._eventful.add(step)
                advance(step <= wanted)
        left, right, *without_policy = (society.side(step) for society in societies)
        incidents = pd.concat([left.events["incident"], right.events["incident"]]).unique()
        return Moment((left, right), tuple(without_policy), step, tuple(incidents.tolist()))
