"""Emotions are measured (Rai et al. 2026). How far they restrain, and for how long, is assumed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....scenarios.normreact import human_ratings
from ....scenarios.vocabulary import EMOTIONS, GENDERS, ROLES
from ...engine.records import Records
from ...engine.world import World
from .. import state
from ..state import Incident, Tally
from ..submodel import Factor, Founding, HalfLife, Mechanism, always


class Person(state.Person):
    remorse: float

    shown = ("remorse",)


@dataclass(frozen=True)
class Society(state.Society):
    people: Records[Person]
    remorse: NDArray[np.float64]
    """[mind, scenario, gender]: what one violation adds."""


class Remorse(Mechanism):
    """Self-regulation: a violator's shame and guilt lower reoffending."""

    effect: Factor = 1
    """The chance to violate is divided by 1 + effect x remorse."""
    half_life: HalfLife = 30
    """The steps in which remorse fades by half."""

    state, standing = (Person, Society), "assumed, on measured emotions"

    @property
    def kept(self) -> float:
        return 0.5 ** (1 / self.half_life)

    @classmethod
    def arrays(cls, founding: Founding) -> dict[str, Any]:
        """The mean of the chances of shame and of guilt. A mind without emotions takes people's."""
        world, rates = founding.world, founding.ratings.emotion_rates
        pooled = human_ratings().emotion_rates if rates is None else rates
        shame_and_guilt = [EMOTIONS.index("shame"), EMOTIONS.index("guilt")]
        remorse = np.empty((len(world.minds), len(world.scenarios), len(GENDERS)))
        for place, own in enumerate(world.emotions):
            felt = np.asarray(pooled if own is None else own)
            remorse[place] = felt[..., ROLES.index("violator"), shame_and_guilt].mean(axis=-1)
        return {"remorse": remorse}

    def notes(self, world: World, held: Iterable[int]) -> Iterable[str]:
        yield (
            "Remorse is the mean of the chances of shame and of guilt, whatever their strength. "
            "The human chances are pooled over all responses, so they are the same for every "
            "scenario."
        )
        for label in (world.minds[place].label for place in held if world.emotions[place] is None):
            yield f"{label} states no emotions, so it has the pooled human remorse."

    def restraint(self, person: Person) -> float:
        return 1 + self.effect * person.remorse

    @always
    def commit(self, society: Society, incident: Incident) -> None:
        felt = society.remorse[society.mind_of[incident.violator]]
        society.people[incident.violator].remorse += felt[incident.scenario, incident.gender]

    @always
    def remember(self, person: Person, tally: Tally) -> None:
        person.remorse *= self.kept
