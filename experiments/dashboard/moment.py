"""What is showing: a hop of an incident of a step, and what has been counted up to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...scenarios.vocabulary import SANCTIONS, Scenario
from ...sim.society.state import CAUSES, INJECTED, SPONTANEOUS
from .society import Side

VIOLATIONS = (CAUSES[SPONTANEOUS], CAUSES[INJECTED])


@dataclass(frozen=True, eq=False)
class Moment:
    """It never changes, so a page can draw it while the next one is made."""

    sides: tuple[Side, ...]
    without_policy: tuple[Side, ...]
    """The same societies with no policy, where there are such."""
    step: int
    incidents: tuple[int, ...]
    """Those of the step that somebody learned of, in either of the sides."""
    place: int = 0
    hop: int = 0

    def cascade(self, side: Side) -> pd.DataFrame:
        """The incident's whole log. It is empty in a society where the incident did not happen."""
        return side.events[side.events["incident"].isin(self.incidents[self.place :][:1])]

    def so_far(self, side: Side) -> pd.DataFrame:
        cascade = self.cascade(side)
        return cascade[cascade["hop"] <= self.hop]

    @cached_property
    def incident(self) -> pd.Series | None:
        """The incident's first event, which names its scenario, violator and cause."""
        return next((log.iloc[0] for log in map(self.cascade, self.sides) if len(log)), None)

    @cached_property
    def scenario(self) -> Scenario | None:
        incident, scenarios = self.incident, self.sides[0].world.scenarios
        wanted = None if incident is None else incident["scenario"]
        return next((scenario for scenario in scenarios if scenario.id == wanted), None)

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
        """A column of the timeline from step 0, with only what has been played of this step.

        What no hop shows, such as a violator who hits back, is added as the step ends.
        """
        values = np.append(0, side.timeline[column])
        if not self.ends_step:
            earlier = side.events[side.events["incident"].isin(self.incidents[: self.place])]
            played = (earlier, self.so_far(side))
            values[-1] = {
                "sanctions": sum(log["action"].isin(SANCTIONS).sum() for log in played),
                "reach": sum(map(len, played)),
                "violations": sum(
                    log["incident"][log["cause"].isin(VIOLATIONS)].nunique() for log in played
                ),
            }.get(column, values[-2])
        return values
