"""Actions and ties as codes, minds' tables packed for compiled code, and the draw of an action."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...agents.mind import ReactionTable
from ...scenarios.vocabulary import ACTIONS, GENDERS, SANCTION_CODES, SANCTIONS, TIES, Action
from ..compiling import compiled, inlined
from .draws import ACTION, COMMON_ACTION, RATE, Key, pick, uniform

STRONG, WEAK, STRANGER = range(len(TIES))
ACTION_COUNT = len(ACTIONS)
HALVINGS = (ACTION_COUNT - 1).bit_length()
DO_NOTHING = ACTIONS.index(Action.DO_NOTHING)
STAY_AWAY = ACTIONS.index(Action.STAY_AWAY)
GOSSIP = ACTIONS.index(Action.GOSSIP)
VERBAL_CONFRONTATION = ACTIONS.index(Action.VERBAL_CONFRONTATION)
PHYSICAL_CONFRONTATION = ACTIONS.index(Action.PHYSICAL_CONFRONTATION)
INFORM_AUTHORITY = ACTIONS.index(Action.INFORM_AUTHORITY)
SUPPORT = ACTIONS.index(Action.SUPPORT)
PRAISE = ACTIONS.index(Action.PRAISE)
FIRST_SANCTION, AFTER_SANCTIONS = SANCTION_CODES.start, SANCTION_CODES.stop
# In place of an action: for one who did not heed, and for one whose mind has given no answer.
UNHEEDED, GAP = -1, -2

# Gossip, the other sanctions, then the rest: with the same draws, a harsher mind then sanctions
# wherever a milder one does, which keeps paired worlds close.
DRAW_ORDER = np.array(
    sorted(range(len(ACTIONS)), key=lambda code: (code != GOSSIP, ACTIONS[code] not in SANCTIONS)),
    np.uint8,
)


@inlined
def is_sanction(action: Any) -> Any:
    return (action >= FIRST_SANCTION) & (action < AFTER_SANCTIONS)


def to_thresholds(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Sum the last axis up in DRAW_ORDER. The last possible action ends on exactly 1."""
    summed = np.cumsum(chances[..., DRAW_ORDER], axis=-1)
    return np.ascontiguousarray(summed / summed[..., -1:])


@inlined
def action_at(draw: float, thresholds: NDArray[np.float64]) -> int:
    passed: Any = np.uint64(0)
    for halvings in range(HALVINGS):
        stride = np.uint64(1 << HALVINGS - 1 - halvings)
        middle = min(passed + stride - np.uint64(1), np.uint64(ACTION_COUNT - 1))
        passed += stride * np.uint64(draw >= thresholds[middle])
    action: Any = DRAW_ORDER[passed]
    return action


@inlined
def choose_action(key: Key, person: int, thresholds: NDArray[np.float64]) -> int:
    return action_at(uniform(key, ACTION, person), thresholds)


TIE_COUNT, SANCTION_COUNT = len(TIES), len(SANCTIONS)
UNSURE = ACTION_COUNT


class MindTables(NamedTuple):
    """The `ReactionTable`s of a society's minds, stacked on a first axis."""

    thresholds: NDArray[np.float64]
    sanction_rates: NDArray[np.float32]
    levels: NDArray[np.int64]
    """How many sanction rates each mind draws among; 0 if its chances are fixed."""
    unanimous: NDArray[np.bool_]
    sure: NDArray[np.uint8]
    """[scenario, gender, mind, tie]: the action that every draw would give, or else UNSURE."""
    hearers: int
    """How much further on a mind's row for hearers stands: 0 if all react as witnesses do."""

    def blank_thresholds(self) -> NDArray[np.float64]:
        """Room for `draw_thresholds`."""
        return np.empty((len(self.levels), TIE_COUNT, ACTION_COUNT))


def pack_tables(tables: Sequence[ReactionTable | None], scenarios: int) -> MindTables:
    """Stack tables. A mind that must be asked (None) gets rows that nothing uses."""
    hearers = len(tables) * any(table and table.hearer_chances is not None for table in tables)
    if hearers:
        tables = [*tables, *(table and replace(table, chances=table.heard) for table in tables)]
    rates = [table.sanction_rates if table else None for table in tables]
    levels = np.array([0 if drawn is None else drawn.shape[-1] for drawn in rates])
    packed = MindTables(
        np.ones((len(tables), scenarios, len(GENDERS), TIE_COUNT, ACTION_COUNT)),
        np.zeros((len(tables), scenarios, TIE_COUNT, levels.max()), np.float32),
        levels,
        np.array([bool(table and table.unanimous) for table in tables]),
        np.full((scenarios, len(GENDERS), len(tables), TIE_COUNT), UNSURE, np.uint8),
        hearers,
    )
    for mind, table in enumerate(tables):
        if table:
            packed.thresholds[mind] = to_thresholds(table.chances)
            is_sure = np.count_nonzero(table.chances, axis=-1) == 1
            packed.sure[:, :, mind] = np.where(is_sure, table.chances.argmax(axis=-1), UNSURE)
        if levels[mind]:
            packed.sanction_rates[mind, ..., : levels[mind]] = rates[mind]
    return packed


@inlined
def rate_level(key: Key, tie: int, levels: int) -> int:
    return pick(key, RATE, tie, levels)


@compiled
def fill_rate_levels(keys: NDArray[np.uint64], levels: int, drawn: NDArray[np.int64]) -> None:
    """Write the level that each incident draws for each tie into `drawn`."""
    for row, key in enumerate(keys):
        for tie in range(TIE_COUNT):
            drawn[row, tie] = rate_level(key, tie, levels)


@inlined
def set_sanction_rate(usual: NDArray[np.float64], rate: float, out: NDArray[np.float64]) -> None:
    """Move thresholds to another sanction rate, keeping the mix within sanctions and the rest."""
    mean = usual[SANCTION_COUNT - 1]
    if not 0 < mean < 1:  # one of the two mixes is unknown, so nothing can move
        rate = mean = 0.5
    below, above = rate / mean, (1 - rate) / (1 - mean)
    for rank in range(SANCTION_COUNT):
        out[rank] = usual[rank] * below
    for rank in range(SANCTION_COUNT, ACTION_COUNT):
        out[rank] = 1 - (1 - usual[rank]) * above


@inlined
def draw_thresholds(
    tables: MindTables, key: Key, scenario: int, gender: int, out: NDArray[np.float64]
) -> None:
    """Write the thresholds that hold in this incident into `out[mind, tie]`."""
    for mind in range(len(tables.levels)):
        for tie in range(TIE_COUNT):
            usual, drawn = tables.thresholds[mind, scenario, gender, tie], out[mind, tie]
            if tables.levels[mind]:
                level = rate_level(key, tie, tables.levels[mind])
                set_sanction_rate(usual, tables.sanction_rates[mind, scenario, tie, level], drawn)
            else:
                for rank in range(ACTION_COUNT):
                    drawn[rank] = usual[rank]
            if tables.unanimous[mind]:
                common, reached = action_at(uniform(key, COMMON_ACTION, tie), drawn), False
                for rank in range(ACTION_COUNT):
                    reached |= DRAW_ORDER[rank] == common
                    drawn[rank] = reached
