"""One society, simulated as far as somebody wants to look."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...sim.engine.world import World
from ...sim.network import Network
from ...sim.society.events import Chunks
from ...sim.society.history import write_history
from ..analyses.society_plan import Plan

STEPS_KEPT = 40
"""An earlier step is simulated again, as the whole log of a large society would fill the memory."""


@dataclass(frozen=True, eq=False)
class Side:
    """One society at one step."""

    label: str
    world: World
    """Who holds which mind in this step."""
    ties: Network
    """The ties as the step began."""
    events: pd.DataFrame
    timeline: pd.DataFrame
    """Up to the step's end."""


class Society:
    """The simulation that `run` makes for its first replicate."""

    def __init__(self, label: str, world: World, plan: Plan) -> None:
        self.label, self._world, self._plan = label, world, plan
        self.notes: tuple[str, ...] = ()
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

    def run(self, step: int) -> None:
        """Run the step, if it is the next."""
        simulation = self.simulation
        if step <= max(self._kept, default=0):
            return
        ties, self._cut_short = simulation.network(), True
        simulation.run_until(step)
        self._kept[step], self._cut_short = (ties, np.copy(simulation.world.mind_of)), False
        self._kept.pop(step - STEPS_KEPT, None)
        oldest = min(self._kept)
        self._chunks[:] = [log for log in self._chunks if (log["step"] >= oldest).any()]

    def is_eventful(self, step: int) -> bool:
        """Whether anybody learned of an incident in it."""
        return bool(self.simulation.society.timeline["reach"][step - 1])

    def side(self, step: int) -> Side:
        simulation, (ties, mind_of) = self.simulation, self._kept[step]
        simulation.flush()
        parts = [log[log["step"] == step] for log in self._chunks]
        events = pd.concat([part for part in parts if len(part)] or parts[-1:], ignore_index=True)
        history = write_history(simulation)
        self.notes = history.notes
        world = replace(simulation.world, mind_of=mind_of)
        return Side(self.label, world, ties, events, history.timeline[:step])
