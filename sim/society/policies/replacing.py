"""Policies under which some people, in some situations, take one action in place of another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self
from zlib import crc32

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ....scenarios.settings import Probability, Settings, flattened
from ....scenarios.vocabulary import ACTIONS, SANCTIONS, TIES, Action, Tie
from ...compiling import inlined
from ...engine.draws import subkey, uniform
from ...engine.incidents import Event
from ...engine.records import Records, blank
from ..mechanisms.authority import JUDGES
from ..state import Incident, Replacing, Society
from ..submodel import Policy

ENROLLING, COMPLYING = 35, 36  # purposes of draws
CONFRONTATIONS = (Action.VERBAL_CONFRONTATION, Action.PHYSICAL_CONFRONTATION)

OneOrMany = BeforeValidator(
    lambda given: [given] if isinstance(given, str | Mapping | Settings) else given
)


class Replacement(Settings):
    """Some people take another action than the one that they chose."""

    actions: Annotated[tuple[Action, ...], OneOrMany] = Field(min_length=1)
    """The actions to replace."""
    by: Action = Action.DO_NOTHING
    """The action taken in their place."""
    ties: Annotated[tuple[Tie, ...], OneOrMany] = Field(default=TIES, min_length=1)
    """Only for people with these ties to the violator."""
    from_hop: int = Field(default=0, ge=0, lt=2**31)
    """Only from this hop on. Witnesses are hop 0."""
    to_hop: int = Field(default=2**31 - 1, ge=0, lt=2**31)
    """Only up to this hop."""
    people: Probability = 1
    """The part of the population that it applies to, the same people throughout."""
    chance: Probability = 1
    """The chance that it applies, each time."""

    @model_validator(mode="after")
    def _some_hop(self) -> Self:
        if self.to_hop < self.from_hop:
            raise ValueError("to_hop is below from_hop, so no hop is left. Swap them")
        return self


def pack_replacements(rules: Sequence[tuple[Replacement, float]]) -> Records[Replacing]:
    """Each rule comes with the strength of its policy."""
    packed, alike = blank(Replacing, len(rules)), Counter[str]()
    for row, (rule, strength) in zip(packed, rules, strict=True):
        row.actions = sum(1 << ACTIONS.index(action) for action in set(rule.actions))
        row.ties = sum(1 << TIES.index(tie) for tie in set(rule.ties))
        row.by, row.from_hop, row.to_hop = ACTIONS.index(rule.by), rule.from_hop, rule.to_hop
        row.people, row.chance = rule.people, rule.chance * strength
        # Draws follow what a rule does, so they are the same at any dose and beside any other kind
        # of rule. A second rule of one kind draws afresh, or it would catch only the same people.
        kind = f"{row.actions} {row.ties} {row.by}"
        row.salt = crc32(kind.encode(), alike[kind])
        alike[kind] += bool(row.people * row.chance)
    return packed


@inlined
def replaced_action(society: Society, incident: Incident, event: Event) -> int:
    """The action that is left once each replacement has had its turn."""
    action, person, key = int(event.intended), event.person, society.clock.key
    for rule in society.replacements:
        if (
            rule.actions >> action & 1
            and rule.ties >> event.tie & 1
            and rule.from_hop <= event.hop <= rule.to_hop
            and uniform(subkey(key, ENROLLING, rule.salt), ENROLLING, person) < rule.people
            and uniform(subkey(incident.key, COMPLYING, rule.salt), COMPLYING, person) < rule.chance
        ):
            action = int(rule.by)
    return action


class ForwardingLimit(Policy):
    """News may be passed on only so many times."""

    hops: int = Field(default=1, ge=0, le=1000)
    """The last hop that news may reach. At 1, witnesses may gossip and their hearers may not."""

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=(Action.GOSSIP,), from_hop=self.hops),)


class CoolingOff(Policy):
    """People must wait before they gossip or confront, and some then let it go."""

    wait: float = Field(default=1, ge=0)
    """How long they must wait."""
    half_life: float = Field(default=2, gt=0)
    """The wait after which half of them let it go."""

    def replacements(self) -> tuple[Replacement, ...]:
        cooled = 1 - 0.5 ** (self.wait / self.half_life)
        return (Replacement(actions=(Action.GOSSIP, *CONFRONTATIONS), chance=cooled),)


class ReportingChannel(Policy):
    """People report to the authority in place of gossiping."""

    uptake: Probability = 0.5
    """The chance that one who would gossip reports."""

    needs, idle = JUDGES, "nobody hears the reports of reporting_channel"

    def replacements(self) -> tuple[Replacement, ...]:
        report = Action.INFORM_AUTHORITY
        return (Replacement(actions=(Action.GOSSIP,), by=report, chance=self.uptake),)


class BystanderTraining(Policy):
    """Trained witnesses speak to the violator where they would do nothing or gossip."""

    trained: Probability = 0.3
    """The part of the population that is trained."""

    def replacements(self) -> tuple[Replacement, ...]:
        passive, speak = (Action.DO_NOTHING, Action.GOSSIP), Action.VERBAL_CONFRONTATION
        return (Replacement(actions=passive, by=speak, to_hop=0, people=self.trained),)


class StrangerShield(Policy):
    """Those who only heard of an incident cannot confront the violator."""

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=CONFRONTATIONS, from_hop=1),)


class NobodyReacts(Policy):
    """A control: everybody who would sanction does nothing."""

    opposes = ("mediation", "bystander_training", "reporting_channel")

    def replacements(self) -> tuple[Replacement, ...]:
        return (Replacement(actions=SANCTIONS),)


class OwnPolicy(Policy):
    """A user's policy: study keys to change, and actions to replace."""

    set: dict[str, bool | float] = Field(default_factory=dict)
    """Study keys and the values that they have while the policy is in force."""
    replace: Annotated[tuple[Replacement, ...], OneOrMany] = ()
    """Actions that people take in place of others."""

    @field_validator("set", mode="before")
    @classmethod
    def _dotted(cls, keys: Any) -> Any:
        return dict(flattened(keys)) if isinstance(keys, Mapping) else keys

    def replacements(self) -> tuple[Replacement, ...]:
        return self.replace
