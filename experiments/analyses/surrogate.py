"""A table of what a mind did when it was asked, for the formula and where asking costs money."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from ...agents.human import fit_prior
from ...agents.mind import Mind, ReactionTable
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.answers import as_answers
from ...scenarios.cells import as_cell
from ...scenarios.errors import InputError
from ...scenarios.vocabulary import ACTIONS, GENDERS, TIES, Framing, Scenario
from ...sim.engine.run import Outcomes
from ...sim.engine.world import World

# Beyond this many reactions, further ones hardly move a chance, and only slow the fit.
ENOUGH = 200


def reaction_counts(
    world: World, outcomes: Outcomes, scenarios: Sequence[Scenario]
) -> Iterator[tuple[str, Floats]]:
    """For each mind that was asked, [witness or hearer, scenario, gender, tie, action]."""
    if outcomes.events is None:
        return
    events = outcomes.events[outcomes.events["action"].notna()]
    places = {scenario.key: place for place, scenario in enumerate(scenarios)}
    met = np.array([places[scenario.key] for scenario in world.scenarios])
    scenario, *rest = (
        events[c].cat.codes for c in ("scenario", "violator_gender", "tie", "action")
    )
    cells = np.array([events["hop"] > 0, met[scenario], *rest])
    for place, (mind, table) in enumerate(zip(world.minds, world.tables, strict=True)):
        if table is None:
            counts = np.zeros((2, len(scenarios), len(GENDERS), len(TIES), len(ACTIONS)))
            np.add.at(counts, tuple(cells[:, world.mind_of[events["person"]] == place]), 1)
            yield mind.label, counts


class Surrogate(Mind):
    """Reacts by scenario, gender, tie and whether it saw the act, and by nothing else."""

    def __init__(self, name: str, counts: Floats, scenarios: Sequence[Scenario]) -> None:
        self.name = f"surrogate for {name}"
        self.stands_for = name
        self._chances = np.array([_shrunk(own if own.any() else counts[0]) for own in counts])
        met = np.flatnonzero(counts.any(axis=(0, 2, 3, 4))).tolist()
        self._places = {scenarios[place].key: place for place in met}

    @staticmethod
    def each(
        counted: Iterable[tuple[str, Floats]], scenarios: Sequence[Scenario]
    ) -> dict[str, "Surrogate"]:
        totals: dict[str, Floats] = {}
        for name, counts in counted:
            totals[name] = counts + totals.get(name, 0)
        return {name: Surrogate(name, counts, scenarios) for name, counts in totals.items()}

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        return scenario.key in self._places

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        seen, heard = self._chances[:, [self._places[own.key] for own in scenarios]]
        return ReactionTable(seen, hearer_chances=heard)


def as_recorded(mind: Mind, scenarios: Sequence[Scenario], framing: Framing) -> RecordedMind:
    """What a correction is fitted to: survey answers, or else a table as stated chances."""
    if isinstance(mind, RecordedMind):
        return getattr(mind, "survey", mind)
    met = [own for own in scenarios if mind.covers(own, framing)]
    name, table = getattr(mind, "stands_for", mind.label), mind.table(met, framing)
    if not (met and table):
        raise InputError(f"Cannot correct {name!r}, because it answered no scenario.")
    questions = [(*own.key, gender.value) for own, gender in product(met, GENDERS)]
    rows = pd.DataFrame(questions, columns=["scenario_set", "scenario", "violator_gender"])
    for tie, chances in zip(TIES, np.vstack(list(table.chances)).swapaxes(0, 1), strict=True):
        cells = [as_cell(dict(zip(ACTIONS, own, strict=True))) for own in chances]
        rows[f"{tie}_{framing}_chances"] = cells
    return RecordedMind(name, as_answers(rows))


def _shrunk(counts: Floats) -> Floats:
    """Raw shares of a few reactions are more extreme than the mind, and inflate cascades."""
    scale = np.minimum(ENOUGH / np.maximum(counts.sum(axis=-1, keepdims=True), 1), 1)
    kept = np.rint(counts * scale).astype(np.int64)
    weights = np.empty(counts.shape)
    for gender, tie in np.ndindex(len(GENDERS), len(TIES)):
        own = kept[:, gender, tie]
        # A tie that never came up borrows from the others, and an action never taken stays so.
        known = own if own.any() else kept.sum(axis=(1, 2))
        prior = fit_prior(known, np.ones((1, len(known))))[0]
        weights[:, gender, tie] = own + prior * (known.any(axis=0) | ~known.any())
    return weights / weights.sum(axis=-1, keepdims=True)
