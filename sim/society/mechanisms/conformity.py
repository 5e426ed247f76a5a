"""How one sanction bears on the next. In the data of Molleman et al. (2019), 16.6% punish alone
and 21.1% when another does. For helping, the bystander effect is g = -0.35 (Fischer et al. 2011);
that a sanction sets it off is assumed."""

from pydantic import Field

from ...engine.incidents import Event
from ..state import Incident, Society
from ..submodel import Mechanism


class Conformity(Mechanism):
    """People sanction more readily once somebody has."""

    odds: float = Field(default=1.34, ge=1, le=1000)
    """What the odds of sanctioning are multiplied by."""

    provenance = "default borrowed"

    def sanction_odds(self, society: Society, incident: Incident, event: Event) -> float:
        return self.odds if incident.sanctioned else 1


class Bystander(Conformity):
    """People sanction less readily once somebody has."""

    odds: float = Field(default=0.53, ge=0.001, le=1)
    """What the odds of sanctioning are multiplied by."""
