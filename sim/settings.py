"""The parameters of the base cascade rules."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from ..scenarios.settings import Probability, Settings

WitnessCount = Annotated[int, Field(ge=0, le=10_000)]


class Witnesses(Settings):
    """Who sees an incident at first hand."""

    strong: WitnessCount = 1
    """How many of the violator's strong ties see it."""
    weak: WitnessCount = 2
    """How many of the violator's weak ties see it."""
    stranger: WitnessCount = 2
    """How many people with no tie to the violator see it: the median, if there is a spread."""
    spread: float = Field(default=0, ge=0, le=2)
    """How far that number varies by incident. At 0.6, one in ten has three times as many."""

    def strangers_at(self, part: Any) -> Any:
        """The quantile function of that number, before rounding: a Fréchet distribution."""
        return self.stranger * (np.log(2) / -np.log(part)) ** self.spread

    @property
    def most(self) -> float:
        return (
            self.strong + self.weak + (np.inf if self.spread and self.stranger else self.stranger)
        )


class Gossip(Settings):
    """How word of an incident travels."""

    credence: Probability = 0.8
    """Belief in hearsay. At 0.5, half heed the first retelling and a quarter the second."""
    strong: Probability = 0.3
    """The chance that one who gossips tells each strong contact."""
    weak: Probability = 0.07
    """The chance that one who gossips tells each weak contact."""
    outsiders: Probability = 1
    """Multiplies the chance of telling somebody who has no tie to the violator."""
    max_hops: int | None = Field(default=None, ge=0, lt=2**31)
    """The hop at which one who gossips tells nobody. Witnesses are hop 0; "none" is no limit."""

    @field_validator("max_hops", mode="before")
    @classmethod
    def _none_by_name(cls, given: object) -> object:
        """TOML has no null, and a user must be able to lift a setting's limit."""
        return None if str(given).lower() == "none" else given
