"""What a user's policy sees of a society after a step, and what it can do to it."""

import math
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...scenarios.errors import InputError
from .events import Chunks, EventLog
from .history import people_table
from .mechanisms.false_accusations import penalise
from .policies.silencing import Mute, ban, mute
from .submodel import MAX_STEPS

if TYPE_CHECKING:
    from .simulation import Simulation

People = int | Iterable[int]
MAX_SIZE = 1000
USUALLY_BLOCKED = Mute().blocks


class StepLog(EventLog):
    """One step's events, which become a table only if a policy looks."""

    def __init__(self) -> None:
        self._chunks = Chunks()
        super().__init__(self._chunks)

    def table(self) -> pd.DataFrame:
        if self._pieces or not self._chunks:
            self.flush()
        return pd.concat(self._chunks, ignore_index=True)

    def clear(self) -> None:
        self._chunks.clear()
        self._forget()


class SocietyView:
    """Its tables are copies. Its methods take people by their numbers, one or many, and what they
    do is felt from the next step on."""

    def __init__(self, simulation: "Simulation", log: StepLog) -> None:
        self._simulation, self._log, self.step = simulation, log, simulation.step

    @property
    def people(self) -> pd.DataFrame:
        """A row for each person, as they are now. The index is their number."""
        return people_table(self._current())

    @property
    def timeline(self) -> pd.DataFrame:
        """A row for each step, up to this one."""
        return self._current().timeline()

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row for each person who learned of an incident in this step."""
        self._current()
        return self._log.table()

    def mute(self, people: People, steps: int, blocks: float = USUALLY_BLOCKED) -> None:
        """They neither gossip nor confront, and the part `blocks` of their violations stops."""
        _check("blocks", blocks, 0, 1)
        _check("steps", steps, 1, MAX_STEPS, Integral)
        for person in self._numbers(people):
            mute(self._society, person, steps, blocks)

    def ban(self, people: People, steps: int) -> None:
        """They neither violate nor react."""
        _check("steps", steps, 1, MAX_STEPS, Integral)
        for person in self._numbers(people):
            ban(self._society, person, steps)

    def penalise(self, people: People, size: float = 1) -> None:
        """Give a penalty of `size` usual ones, with no hearing or appeal. It is wrongful if they
        have neither violated nor acted on others, ever or since they were falsely accused."""
        _check("size", size, 0, MAX_SIZE)
        for person in self._numbers(people):
            penalise(self._society, person, size)

    def pardon(self, people: People) -> None:
        """Do for them what an amnesty does."""
        self._society.ledgers["pardoned"][self._numbers(people)] = True
        self._simulation.layout.step.grant_pardons(self._society)

    def set_reputation(self, people: People, reputation: float) -> None:
        _check("reputation", reputation, 0, 1)
        if not self._society.parameters["reputation"]["on"]:
            raise InputError("reputation cannot count while that mechanism is off. Turn it on.")
        self._society.people["reputation"][self._numbers(people)] = reputation

    def set_propensity(self, people: People, propensity: float) -> None:
        """Their chance to violate is society.violation_rate times this."""
        _check("propensity", propensity, 0, math.inf)
        self._society.people["propensity"][self._numbers(people)] = propensity

    def _current(self) -> "Simulation":
        if self._simulation.step != self.step:
            raise InputError(
                f"This view is of step {self.step}, which is over. Use the one that `after_step` "
                "is given, and keep its tables if you need them later."
            )
        return self._simulation

    @property
    def _society(self) -> Any:
        return self._current().society

    def _numbers(self, people: People) -> NDArray[np.int64]:
        named = [*people] if isinstance(people, Iterable) else [people]
        given = np.asarray([people] if isinstance(people, str) else named)
        if given.size and (given.dtype.kind not in "iu" or given.ndim > 1):
            raise InputError(
                f"A policy named people as {str(given[0])[:60]!r}. Give their numbers, such as "
                "people.index[people.penalties > 1] or events.violator."
            )
        numbers, present = np.unique(given).astype(np.int64), self._society.people["present"]
        known = (numbers >= 0) & (numbers < len(present)) & present.take(numbers, mode="clip")
        if not known.all():
            raise InputError(
                f"A policy named person {numbers[~known][0]}, who is not in this society. Take "
                "numbers from the column `person`."
            )
        return numbers


def _check(name: str, value: Any, low: float, high: float, kind: type = Real) -> None:
    if not (isinstance(value, kind) and low <= value <= high and value < math.inf):
        number = "whole number" if kind is Integral else "number"
        raise InputError(f"{name} cannot be {value!r}. Give a {number} from {low} to {high:,}.")
