"""Emotions are measured (Rai et al. 2026). How far they restrain, and for how long, is assumed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....scenarios.ratings import human_ratings
from ....scenarios.vocabulary import EMOTIONS, GENDERS, ROLES
from ...engine.records import Records
from ...engine.world import World
from .. import state
from ..state import Incident
from ..submodel import Factor, HalfLife, Mechanism, Start, always


class Person(state.Person):
    remorse: float


class Society(state.Society):
    people: Records[Person]
    remorse: NDArray[np.float64]
    """[mind, scenario, gender]: what one violation adds."""


class Remorse(Mechanism[Society]):
    """Self-regulation: a violator's shame and guilt lower reoffending."""

    effect: Factor = 1
    """The chance to violate is divided by 1 + effect x remorse."""
    half_life: HalfLife = 30
    """The steps in which remorse fades by half."""

    provenance = "assumed, on measured emotions"

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    def initialise(self, start: Start) -> dict[str, Any]:
        """The mean of the chances of shame and of guilt. A mind without emotions takes people's."""
        world, rates = start.world, start.ratings.emotion_rates
        pooled = human_ratings().emotion_rates if rates is None else rates
        shame_and_guilt = [EMOTIONS.index("shame"), EMOTIONS.index("guilt")]
        remorse = np.empty((len(world.minds), len(world.scenarios), len(GENDERS)))
        for place, own in enumerate(world.emotions):
            felt = np.asarray(pooled if own is None else own)
            remorse[place] = felt[..., ROLES.index("violator"), shame_and_guilt].mean(axis=-1)
        return {"remorse": remorse}

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        for label in (world.minds[place].label for place in held if world.emotions[place] is None):
            yield f"{label} states no emotions, so it has the pooled human remorse."

    def violation_chance(self, society: Society, person: int) -> float:
        return 1 / (1 + self.effect * society.people[person].remorse)

    @always
    def on_violation(self, society: Society, incident: Incident) -> None:
        felt = society.remorse[society.mind_of[incident.violator]]
        society.people[incident.violator].remorse += felt[incident.scenario, incident.gender]

    @always
    def remember(self, society: Society, number: int) -> None:
        society.people[number].remorse *= self.kept
