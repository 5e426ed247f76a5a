"""Pooled twins: a mind's overall action rates per tie, drawn independently by each person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...agents.human import HumanMind
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import Floats
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES, Action, Framing, Scenario
from ...sim.engine.run import Outcomes
from ...sim.engine.world import World
from ..stats.resampling import Bootstrap, relative_changes
from ..stats.sampling_error import resampled_sums


class PooledTwin(Mind):
    def __init__(self, chances: Floats, changes: Floats) -> None:
        self.chances = chances
        """[tie, action]"""
        self.changes = changes
        """[resample, tie, action]: the relative change of `chances`."""

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        shape = (len(scenarios), len(GENDERS), *self.chances.shape)
        return ReactionTable(np.broadcast_to(self.chances, shape))


def twin_world(world: World, outcomes: Outcomes, bootstrap: Bootstrap) -> World:
    """The world with each of its minds pooled by itself."""
    twins = []
    for place, (mind, table) in enumerate(zip(world.minds, world.tables, strict=True)):
        by_scenario = table.chances.sum(axis=1) if table else _observed(world, outcomes, place)
        totals = resampled_sums(bootstrap.weights, by_scenario)
        if isinstance(mind, HumanMind):
            totals = bootstrap.rater_error(mind).pooled
        if (mix_changes := bootstrap.mix_changes(mind)) is not None:
            totals = totals * (1 + mix_changes)
        totals = np.where(totals.any(axis=-1, keepdims=True), totals, totals[0])
        totals[..., ACTIONS.index(Action.DO_NOTHING)] += ~totals.any(axis=-1)  # a tie never met
        pooled = totals / totals.sum(axis=-1, keepdims=True)
        twins.append(PooledTwin(pooled[0], relative_changes(pooled)))
    return replace(world, minds=tuple(twins))


def _observed(world: World, outcomes: Outcomes, mind: int) -> Floats:
    """[scenario, tie, action]: what an asked mind's witnesses did.

    Later hops would weigh scenarios by their cascades' size, so they count only for a tie that
    had no witnesses.
    """
    assert outcomes.events is not None
    events = outcomes.events.dropna(subset="action")
    events = events[world.mind_of[events["person"]] == mind]
    seen = events["hop"] == 0
    events = events[seen | ~events["tie"].isin(events.loc[seen, "tie"])]
    counts = np.zeros((len(world.scenarios), len(TIES), len(ACTIONS)))
    np.add.at(counts, tuple(events[c].cat.codes for c in ("scenario", "tie", "action")), 1)
    return counts
