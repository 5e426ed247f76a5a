"""A society ready for incidents: a network, who holds which mind, and the rules' parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...agents.mind import Mind, ReactionTable
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import ACTIONS, EMOTIONS, GENDERS, ROLES, TIES, Framing, Scenario
from ..network import Network
from ..settings import Gossip, Witnesses
from .actions import MindTables, pack_tables
from .cascade import Rules, pack_rules

MAX_MINDS = 256


@dataclass(frozen=True, eq=False)
class World:
    network: Network
    minds: tuple[Mind, ...]
    mind_of: NDArray[np.uint8]
    """For each person, the place of their mind in `minds`."""
    scenarios: tuple[Scenario, ...]
    framing: Framing = Framing.WOULD
    witnesses: Witnesses = field(default_factory=Witnesses)
    gossip: Gossip = field(default_factory=Gossip)
    minority: NDArray[np.bool_] | None = None
    """Whose places the compared minds take in a mixed study. Its baseline's world has this too, so
    that what is measured on "the others" is measured on the same people."""
    removed: tuple[int, ...] = ()
    """Those who have left. They have no ties, and keep their numbers so that no draw shifts."""

    @cached_property
    def tables(self) -> list[ReactionTable | None]:
        """Each mind's table, or None for one that must be asked."""
        tables = [mind.table(self.scenarios, self.framing) for mind in self.minds]
        shape = (len(self.scenarios), len(GENDERS), len(TIES), len(ACTIONS))
        for mind, table in zip(self.minds, tables, strict=True):
            for chances in (table.chances, table.hearer_chances) if table else ():
                if chances is None:
                    continue
                _check_chances(mind, "table", chances, shape)
                if not np.allclose(chances.sum(axis=-1), 1):
                    raise InputError(f"The table of mind {mind.label!r} must sum to 1 by action.")
        return tables

    @cached_property
    def emotions(self) -> list[NDArray[np.float64] | None]:
        """Each mind's chances of emotions, or None for one that states none."""
        emotions = [mind.emotions(self.scenarios) for mind in self.minds]
        shape = (len(self.scenarios), len(GENDERS), len(ROLES), len(EMOTIONS))
        for mind, chances in zip(self.minds, emotions, strict=True):
            if chances is not None:
                _check_chances(mind, "emotions", chances, shape)
        return emotions

    @cached_property
    def packed_tables(self) -> MindTables:
        return pack_tables(self.tables, len(self.scenarios))

    @property
    def notes(self) -> list[str]:
        wanted = self.witnesses.strong + self.witnesses.weak + self.witnesses.stranger
        others = self.network.people - len(self.removed) - 1
        note = f"The study asks for {wanted:,} witnesses, but only {others:,} others are there."
        return [note] * (wanted > others)

    @property
    def must_ask(self) -> bool:
        return any(table is None for table in self.tables)

    @cached_property
    def rules(self) -> Rules:
        return pack_rules(self.witnesses, self.gossip)

    @cached_property
    def _attributes(self) -> list[tuple[str, list[Any], NDArray[np.bool_]]]:
        columns = () if self.network.attributes is None else self.network.attributes.items()
        return [(str(name), own.tolist(), own.notna().to_numpy()) for name, own in columns]

    def attributes_of(self, person: int) -> dict[str, Any]:
        return {name: values[person] for name, values, known in self._attributes if known[person]}

    def with_minds(self, more: Sequence[Mind]) -> "World":
        """The world with room for minds that nobody holds as yet."""
        minds = tuple(dict.fromkeys([*self.minds, *more]))
        for mind in minds[len(self.minds) :]:
            if lacking := sum(not mind.covers(each, self.framing) for each in self.scenarios):
                raise InputError(
                    f"Mind {mind.label!r} has no answer for {lacking:,} of this study's scenarios, "
                    "so it cannot judge or take over here. Choose a mind that was asked about them."
                )
        if len(minds) > MAX_MINDS:
            raise InputError(
                f"A society holds at most {MAX_MINDS} minds, judges included. Let people share "
                "one: it can tell them apart by situation.person."
            )
        return self if minds == self.minds else replace(self, minds=minds)


def _check_chances(mind: Mind, kind: str, chances: NDArray[np.float64], shape: tuple) -> None:
    """Compiled code checks neither bounds nor values."""
    if np.shape(chances) != shape or not 0 <= chances.min() <= chances.max() <= 1:
        raise InputError(
            f"The {kind} of mind {mind.label!r} must be chances from 0 to 1, of shape {shape}."
        )


def mixed_minds(
    mind: Mind, others: Mind, holds_mind: NDArray[np.bool_]
) -> tuple[tuple[Mind, ...], NDArray[np.uint8]]:
    """The `minds` and `mind_of` of a world where some hold `mind` and the rest `others`."""
    if mind is others or not holds_mind.any():
        return (others,), np.zeros(len(holds_mind), np.uint8)
    if holds_mind.all():
        return (mind,), np.zeros(len(holds_mind), np.uint8)
    return (others, mind), holds_mind.astype(np.uint8)


def shared_scenarios(
    scenarios: Sequence[Scenario], minds: Sequence[Mind], framing: Framing
) -> tuple[Scenario, ...]:
    """The scenarios that every mind can react to."""
    sets = ", ".join(dict.fromkeys(scenario.scenario_set for scenario in scenarios))
    for mind in minds:
        scenarios = [scenario for scenario in scenarios if mind.covers(scenario, framing)]
        if not scenarios:
            raise InputError(
                f"Mind {mind.label!r} has no `{framing}` answers for this study's scenarios (set "
                f'{sets!r}). Set `scenarios` to those that it answered ("bundled", or their '
                f"file), or choose other minds. {mind.caveat}".rstrip()
            )
    return tuple(scenarios)
