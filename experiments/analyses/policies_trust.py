"""Would trusting a mind pick a worse policy: throughout the ranges, somewhere or nowhere?

At each point every mind picks on societies of its own. The pick is worse if, on fresh societies,
the baseline's own pick clearly beats it there and the mind still prefers it. So luck in picking
does not count against a mind.
"""

from contextlib import suppress
from dataclasses import replace
from statistics import mode

import pandas as pd

from ...agents.corrected import CorrectedMind
from ...agents.human import MODAL, HumanMind, ModalMind
from ...agents.mind import Mind
from ...agents.names import CORRECTED
from ...agents.recorded import RecordedMind
from ...scenarios.errors import InputError, listing
from ...sim.network import Network
from .policies_plan import Plan
from .policies_points import CONFIRMING, FINDING, Point

THROUGHOUT = 0.9


def verdict(worse: int, points: int) -> str:
    return "throughout" if worse >= THROUGHOUT * points else "somewhere" if worse else "nowhere"


class Trust:
    def __init__(self, plan: Plan, network: Network, notes: list[str]) -> None:
        """Add the other control, and each surveyed model's corrected mind."""
        own, study = plan.study_minds, plan.study
        minds: dict[str, Mind] = dict(own.minds)
        if isinstance(own.baseline, HumanMind):
            ratings = own.baseline.ratings
            minds = dict([*minds.items()][:2]) | {MODAL: ModalMind(ratings)} | minds
            for name, mind in own.minds.items():
                with suppress(InputError):  # too few of its scenarios are rated
                    if isinstance(mind, RecordedMind):
                        mended = CorrectedMind(mind, ratings)
                        if all(mended.covers(each, study.framing) for each in own.scenarios):
                            minds.setdefault(CORRECTED + name, mended)
        self.study_minds = replace(own, minds=minds)
        # Kept, since a corrected mind's table is slow to make unless some world still holds it.
        self._worlds = worlds = self.study_minds.worlds(study, network)
        _, *self.minds = (name for name, w in worlds.items() if not w.must_ask)
        if asked := [name for name, world in worlds.items() if world.must_ask]:
            notes.append(
                f"Not tried over the ranges, as it would be asked again: {listing(asked)}."
            )
        self._points = 0
        self._wrong: dict[str, list[tuple[str, float]]] = {mind: [] for mind in self.minds}

    def test(self, point: Point, policies: list[str], best: str) -> None:
        """`best` is the baseline's pick at this point."""
        self._points += 1
        picks = point.costs(self.minds, policies, FINDING).mean(axis=0).argmin(axis=-1)
        losses = {pick: point.gain(best, over=policies[pick]) for pick in set(picks)}
        for mind, pick in zip(self.minds, picks, strict=True):
            if loss := losses[pick]:
                own = point.costs([mind], [policies[pick], best], CONFIRMING).mean(axis=0)[0]
                if own[0] <= own[1]:
                    self._wrong[mind].append((policies[pick], float(loss.value)))

    def table(self) -> pd.DataFrame:
        """trust.csv. `wrong_pick` is the commonest of the picks that did worse."""
        rows = []
        for mind, wrong in self._wrong.items():
            picks, losses = zip(*wrong, strict=True) if wrong else ([""], [0.0])
            counts = len(wrong), self._points
            rows.append((mind, verdict(*counts), *counts, mode(picks), max(losses)))
        columns = ["mind", "verdict", "worse", "points", "wrong_pick", "worst_loss"]
        return pd.DataFrame(rows, columns=columns)
