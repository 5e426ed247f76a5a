"""Replacements: some people, in some situations, take one action for another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Self
from zlib import crc32

from pydantic import BeforeValidator, Field, model_validator

from ...scenarios.settings import Probability, Settings
from ...scenarios.vocabulary import ACTIONS, TIES, Action, Tie
from ..compiling import inlined
from ..engine.draws import subkey, uniform
from ..engine.incidents import Event
from ..engine.records import Records, blank
from .state import Incident, Replacing, Society

ENROLLING, COMPLYING = 35, 36  # purposes of draws
CONFRONTATIONS = (Action.VERBAL_CONFRONTATION, Action.PHYSICAL_CONFRONTATION)

OneOrMany = BeforeValidator(lambda given: [given] if isinstance(given, str | Mapping) else given)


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
        # Draws follows what a rule does, so it is the same at any dose and beside any other kind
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
