"""An appeal is decided at once, and takes none of the authority's capacity. All is assumed."""

from ....scenarios.settings import Probability
from ...engine.draws import new_purpose, uniform
from .. import state
from ..submodel import Mechanism
from . import authority

APPEALING, CLEARING = new_purpose("appealing"), new_purpose("clearing")


class Tally(state.Tally):
    appeals: int
    overturned: int


class Society(authority.Court):
    tally: Tally


class Appeals(Mechanism[Society]):
    """A penalty can be appealed, and one that is overturned never falls."""

    chance: Probability = 0.5
    """The chance that a penalty is appealed."""
    clears_innocent: Probability = 0.7
    """The chance that the appeal of a falsely accused person succeeds."""
    clears_guilty: Probability = 0.1
    """The chance that any other appeal succeeds."""

    needs, idle = authority.JUDGES, "there is no penalty to appeal, unless a policy gives one"

    def review(self, society: Society) -> None:
        for case in society.cases[: society.clock.cases]:
            if case.size and uniform(case.key, APPEALING, 0) < self.chance:
                society.tally.appeals += 1
                success = self.clears_innocent if case.innocent else self.clears_guilty
                if uniform(case.key, CLEARING, 0) < success:
                    case.size = 0
                    society.tally.overturned += 1
