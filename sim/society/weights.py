"""What a society's history costs. Every society keeps these accounts, and they change nothing."""

from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ...agents.human import HumanMind
from ...scenarios.ratings import Ratings
from ...scenarios.settings import Probability
from ...scenarios.vocabulary import ACTIONS, IS_SANCTION, Action, Scenario
from ..engine.actions import is_sanction
from ..engine.incidents import Event
from ..engine.records import Records
from . import state
from .mechanisms import authority
from .state import Incident
from .submodel import Start, Submodel, always

Weight = Annotated[float, Field(ge=0, le=1e6)]
UNKNOWN_SEVERITY = 0.5


class Term(NamedTuple):
    part: str
    words: str
    column: str
    """Of the timeline."""


TERMS = {
    "violation": Term("offence", "violations", "violations"),
    "severity": Term("offence", "their summed severity", "severity"),
    "sanction": Term("harm", "sanctions", "weighted_sanctions"),
    "tolerated_sanction": Term("harm", "sanctions for tolerated acts", "tolerated_sanctions"),
    "excess": Term("harm", "sanctions out of proportion", "excess"),
    "penalty": Term("harm", "penalties", "penalty_units"),
    "wrongful_sanction": Term("harm", "sanctions on the innocent", "wrongful_sanctions"),
    "wrongful_penalty": Term("harm", "penalties on the innocent", "wrongful_penalty_units"),
    "ostracism": Term("harm", "people ostracised", "ostracised"),
    "muted": Term("harm", "people muted", "muted"),
    "banned": Term("harm", "people banned", "banned"),
    "unanswered": Term("neglect", "grave acts unanswered", "unanswered"),
    "cheering": Term("neglect", "cheering", "cheering"),
    "undefended": Term("neglect", "undefended victims", "victims_undefended"),
}
"""By its weight, each term of the cost."""
PARTS = ("offence", "harm", "neglect", "upkeep")
COSTS = tuple(dict.fromkeys(["harm", "cost", *PARTS]))
"""The cost and its parts, in the order of the tables."""


class Tally(state.Tally):
    severity: float
    excess: float
    unanswered: int
    """A case that is heard later takes its act off that later step's count."""
    cheering: float


class Society(authority.Court):
    tally: Tally
    severities: NDArray[np.float64]
    action_weights: NDArray[np.float64]
    """[1 if a cheer, action + 2]. The codes below 0, which are no action, weigh nothing."""


class Weights(Submodel[Society]):
    """What each thing costs when policies are ranked. These are values, not measurements."""

    violation: Weight = 1
    """The cost of one violation."""
    severity: Weight = 0
    """The further cost of a violation, times its severity."""
    sanction: Weight = 0.1
    """The harm of one informal sanction or warning."""
    tolerated_sanction: Weight = 0.1
    """The further harm of a sanction for an act that most people would let pass."""
    excess: Weight = 0
    """The further harm of each sanction beyond what an act is due."""
    penalty: Weight = 0.5
    """The harm of one formal penalty."""
    wrongful_sanction: Weight = 0
    """The further harm of a sanction on the innocent."""
    wrongful_penalty: Weight = 0
    """The further harm of a penalty on the innocent."""
    ostracism: Weight = 0.1
    """The harm of one person being ostracised for one step."""
    muted: Weight = 0
    """The harm of a step of being muted."""
    banned: Weight = 0
    """The harm of a step of being banned."""
    unanswered: Weight = 0
    """The cost of a grave act that goes unanswered."""
    cheering: Weight = 0
    """The cost of supporting or praising an act, times its severity."""
    undefended: Weight = 0
    """The cost of a victim for whom nobody stands up."""
    due: Weight = 10
    """How many sanctions an act of severity 1 is due."""
    grave_from: Probability = 0.5
    """The severity from which an act is grave."""
    stay_away: Weight = 1
    """How many sanctions staying away counts for."""
    gossip: Weight = 1
    """How many sanctions gossip counts for."""
    verbal_confrontation: Weight = 1
    """How many sanctions a rebuke counts for."""
    physical_confrontation: Weight = 1
    """How many sanctions violence counts for."""
    inform_authority: Weight = 1
    """How many sanctions a report counts for."""
    support: Weight = 1
    """How many cheers support counts for."""
    praise: Weight = 1
    """How many cheers praise counts for."""

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not any(getattr(self, name) for name in TERMS):
            raise ValueError("all weights are 0, so no policy can beat another. Raise one")
        return self

    @property
    def needs_severity(self) -> bool:
        return bool(self.severity or self.excess or self.unanswered or self.cheering)

    def initialise(self, start: Start) -> dict[str, Any]:
        weights = [0 if a == Action.DO_NOTHING else getattr(self, a) for a in ACTIONS]
        by_kind = np.array([IS_SANCTION, np.logical_not(IS_SANCTION)]) * np.array(weights, float)
        known = severities(start.world.scenarios, start.ratings)
        return {
            "severities": np.nan_to_num(known, nan=UNKNOWN_SEVERITY),
            "action_weights": np.pad(by_kind, ((0, 0), (2, 0))),
        }

    @always
    def settle(self, society: Society, incident: Incident, events: Records[Event]) -> None:
        """A false accusation or a secondary incident is no violation, so nothing is due."""
        tally, weights, sanctions, cheers, count = (
            society.tally,
            society.action_weights,
            0.0,
            0.0,
            0,
        )
        for event in events:
            code: Any = np.uint64(event.action + 2)
            sanctions += weights[0, code]
            cheers += weights[1, code]
            count += is_sanction(event.action)
        is_violation = not (incident.innocent or incident.generation)
        severity = society.severities[incident.scenario] * is_violation
        tally.severity += severity
        tally.weighted_sanctions += sanctions - count
        tally.excess += max(sanctions - self.due * severity, 0.0)
        tally.unanswered += incident.escaped & (severity >= self.grave_from)
        tally.cheering += cheers * severity

    @always
    def enforce(self, society: Society) -> None:
        tally = society.tally
        for case in society.cases[: society.clock.cases]:
            severity = society.severities[case.scenario] * (not case.innocent)
            tally.excess += case.size * society.parameters.authority.penalty * (1 - severity)
            tally.unanswered -= case.escaped & case.answered & (severity >= self.grave_from)
        # `settle` has added what the weights of actions add to the plain count.
        tally.weighted_sanctions += tally.sanctions


@lru_cache(maxsize=32)
def _rated_severities(ratings: Ratings) -> dict[tuple[str, str], float]:
    return HumanMind(ratings).severities()


def severities(scenarios: tuple[Scenario, ...], ratings: Ratings) -> NDArray[np.float64]:
    """Each scenario's own, or else the raters'; NaN if there is neither."""
    rated = _rated_severities(ratings)
    return np.array(
        [rated.get(s.key, np.nan) if s.severity is None else s.severity for s in scenarios]
    )
