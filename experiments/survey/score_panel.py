"""The minds and the people side by side, on the questions that all of them answered."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...agents.answer_arrays import AnswerArrays, Floats, quotient
from ...scenarios.errors import InputError
from ...scenarios.ratings import Ratings
from ...scenarios.vocabulary import FRAMINGS, TIES
from .score_estimates import Estimate, ScoreBootstrap

QUESTIONS = {"framing": FRAMINGS, "tie": TIES}


class Panel:
    """What every measure is computed from. Arrays are [scenario, framing, tie] unless noted.

    A question that one mind lacks is dropped for all, so that their scores can be compared.
    """

    def __init__(
        self,
        answers: Mapping[str, pd.DataFrame],
        ratings: Ratings,
        responses: pd.DataFrame | None,
        seed: int,
    ) -> None:
        self.ratings = ratings
        rated = [scenario.key for scenario in ratings.scenarios]
        shared = ratings.raters.swapaxes(0, 1) > 0
        for table in answers.values():
            mind = AnswerArrays(table, rated)
            shared = shared & np.isfinite(mind.mean(mind.sanctions))
        kept = np.flatnonzero(shared.any(axis=(1, 2)))
        if not kept.size:
            raise InputError(
                f"No rated scenario was answered by all of {', '.join(answers)}, so they cannot "
                "share a leaderboard. Score them separately."
            )
        self.scenarios = [rated[place] for place in kept]
        self.asked = shared[kept]
        self.raters: Floats = np.where(self.asked, ratings.raters.swapaxes(0, 1)[kept], np.nan)
        self.sanctions: Floats = self.shared(ratings.sanctions.swapaxes(0, 1)[kept].astype(float))
        self.human_rates = quotient(self.sanctions, self.raters)
        self.minds = {name: AnswerArrays(table, self.scenarios) for name, table in answers.items()}
        self.people = None if responses is None else AnswerArrays(responses, self.scenarios)
        """The answers of single raters, if they are known."""
        if self.people is not None:
            # People are not always asked about every role's emotions.
            self.people.emotions[:, ~(self.people.emotions == 1).any(axis=(0, 2))] = np.nan
        self.bootstrap = ScoreBootstrap(len(self.scenarios), seed)

    def shared(self, values: Floats) -> Floats:
        """`values` with a gap at each question that not everybody answered."""
        asked = np.expand_dims(self.asked, tuple(range(self.asked.ndim, values.ndim)))
        return np.where(asked, values, np.nan)

    def rates(self, mind: AnswerArrays) -> Floats:
        """The share of a mind's answers that are sanctions."""
        return self.shared(mind.mean(mind.sanctions))

    def action_shares(self, mind: AnswerArrays) -> Estimate:
        """[framing, tie, action]: each action's share, with scenarios weighing the same."""
        return self.bootstrap.mean(self.shared(mind.mean(mind.actions)))
