"""The interface of whatever decides a person's reaction. Minds never draw random numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..scenarios.vocabulary import ACTIONS, GENDERS, TIES, Action, Framing, Gender, Scenario, Tie


@dataclass(frozen=True, slots=True)
class Situation:
    """What a person knows on heeding news of an incident."""

    scenario: Scenario
    violator_gender: Gender
    framing: Framing
    tie: Tie
    hop: int = 0
    """0 for a witness, 1 for someone whom a witness told, and so on."""
    earlier_actions: Mapping[Action, int] = field(default_factory=dict)
    """What people did about this incident at earlier hops; actions nobody took are absent."""
    person: int = 0
    violator: int = 0
    incident: int = 0
    message: str = ""
    """What the teller said. Empty for a witness, and if the teller's mind gives no words."""
    teller: int | None = None
    """Who told this person; None for a witness."""
    teller_tie: Tie | None = None
    """The teller's tie to this person."""
    step: int = 1
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """This person's node attributes, without those that are missing."""


Choice = Action | str | Mapping[Action, float] | Mapping[str, float]
"""One action, or the chances of several, which sum to 1."""


@dataclass(frozen=True, slots=True)
class Reaction:
    """A choice with its stated reason and its words, which the event log keeps."""

    choice: Choice
    reason: str = ""
    message: str = ""
    """What this person says to those whom they tell, if they gossip."""


@dataclass(frozen=True, eq=False)
class ReactionTable:
    """A mind as numbers, which lets it run in the compiled kernel."""

    chances: NDArray[np.float64]
    """[scenario, gender, tie, action]: the mean chance of each action."""
    sanction_rates: NDArray[np.float64] | None = None
    """[scenario, tie, level]: equally likely rates, of which each incident draws one per tie."""
    unanimous: bool = False
    """Whether one action is drawn per incident and tie, and everybody takes it."""
    hearer_chances: NDArray[np.float64] | None = None
    """Like `chances`, for those who only heard of the act, if they react otherwise."""

    @property
    def heard(self) -> NDArray[np.float64]:
        return self.chances if self.hearer_chances is None else self.hearer_chances


class Mind:
    """Subclass this and write `decide`; or write `decide_all` to answer a whole round at once."""

    name: str = ""
    """Shown in results; the class's name if left empty."""
    caveat: str = ""
    """What a reader of this mind's results must know; reports print it."""
    remembers: bool = False
    """Whether answers depend on earlier ones, so that incidents must run one after another."""

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    def decide(self, situation: Situation) -> Choice | Reaction | None:
        """React to one situation. None means that no answer could be had: a gap, not an action.

        A mind with a `table` gives its mean chances.
        """
        scenario, framing = situation.scenario, situation.framing
        known = vars(self).setdefault("_chances_by_scenario", {})
        if (scenario, framing) not in known:
            if not self.covers(scenario, framing):
                return None
            if (table := self.table([scenario], framing)) is None:
                raise NotImplementedError(
                    f"{type(self).__name__} needs a decide(situation) method."
                )
            known[scenario, framing] = table.chances[0].tolist(), table.heard[0].tolist()
        by_gender = known[scenario, framing][situation.hop > 0]
        by_tie = by_gender[GENDERS.index(situation.violator_gender)]
        return dict(zip(ACTIONS, by_tie[TIES.index(situation.tie)], strict=True))

    def decide_all(self, situations: Sequence[Situation]) -> Sequence[Choice | Reaction | None]:
        """React to each situation of a round."""
        return [self.decide(situation) for situation in situations]

    def reset(self) -> None:
        """Forget earlier incidents. Called before each run."""

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        """Whether this mind can react to the scenario. If not, a study drops it for all minds."""
        return True

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable | None:
        """This mind's reactions as a table, or None if it must be asked."""
        return None

    def emotions(self, scenarios: Sequence[Scenario]) -> NDArray[np.float64] | None:
        """[scenario, gender, role, emotion]: the chance of feeling each, or None if unknown."""
        return None
