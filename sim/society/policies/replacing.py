"""Policies under which people take one action in place of another."""

from pydantic import Field

from ....scenarios.settings import Probability
from ....scenarios.vocabulary import SANCTIONS, Action
from ..mechanisms.authority import JUDGES
from ..replacements import CONFRONTATIONS, Replacement
from ..submodel import PolicySettings


class ForwardingLimit(PolicySettings):
    """News may be passed on only so many times."""

    hops: int = Field(default=1, ge=0, le=1000)
    """The last hop that news may reach. At 1, witnesses may gossip and their hearers may not."""

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=(Action.GOSSIP,), from_hop=self.hops),)


class CoolingOff(PolicySettings):
    """People must wait before they gossip or confront, and some then let it go."""

    wait: float = Field(default=1, ge=0)
    """How long they must wait."""
    half_life: float = Field(default=2, gt=0)
    """The wait after which half of them let it go."""

    def replacements(self) -> tuple[Replacement, ...]:
        cooled = 1 - 0.5 ** (self.wait / self.half_life)
        return (Replacement(actions=(Action.GOSSIP, *CONFRONTATIONS), chance=cooled),)


class ReportingChannel(PolicySettings):
    """People report to the authority in place of gossiping."""

    uptake: Probability = 0.5
    """The chance that one who would gossip reports."""

    needs, idle = JUDGES, "nobody hears the reports of reporting_channel"

    def replacements(self) -> tuple[Replacement, ...]:
        report = Action.INFORM_AUTHORITY
        return (Replacement(actions=(Action.GOSSIP,), by=report, chance=self.uptake),)


class BystanderTraining(PolicySettings):
    """Trained witnesses speak to the violator where they would do nothing or gossip."""

    trained: Probability = 0.3
    """The part of the population that is trained."""

    def replacements(self) -> tuple[Replacement, ...]:
        passive, speak = (Action.DO_NOTHING, Action.GOSSIP), Action.VERBAL_CONFRONTATION
        return (Replacement(actions=passive, by=speak, to_hop=0, people=self.trained),)


class StrangerShield(PolicySettings):
    """Those who only heard of an incident cannot confront the violator."""

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=CONFRONTATIONS, from_hop=1),)


class NobodyReacts(PolicySettings):
    """A control: everybody who would sanction does nothing."""

    opposes = ("mediation", "bystander_training", "reporting_channel")

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=SANCTIONS),)
