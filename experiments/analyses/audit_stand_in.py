"""A table of what a mind did when it was asked, to run where asking again would cost money."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...agents.answer_arrays import Floats
from ...agents.mind import Mind, ReactionTable
from ...agents.posterior import fit_prior
from ...scenarios.scenario import Scenario
from ...scenarios.vocabulary import GENDERS, TIES, Framing
from .compare_fragility import actions_by_answer
from .compare_paired_runs import PairedRuns

# Beyond this many reactions, further ones hardly move a chance, and only slow the fit.
ENOUGH = 200


class StandIn(Mind):
    """Reacts by scenario, gender and tie alone, on the scenarios of the runs that it came from."""

    def __init__(self, mind: Mind, runs: Iterable[PairedRuns]) -> None:
        self.name = f"stand-in for {mind.label}"
        counts = np.sum(
            [
                actions_by_answer(own, name, world.minds.index(mind))
                for own in runs
                for name, world in own.worlds.items()
                if mind in world.minds
            ],
            axis=0,
        )
        self.met = counts.any(axis=(1, 2, 3))
        """[scenario]: whether the mind answered it. Elsewhere the chances are its usual ones."""
        self.chances = _shrunk(counts)

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        return ReactionTable(self.chances)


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
