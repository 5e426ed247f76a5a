"""A mind that stands in for people, predicted from a model's answers."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..scenarios.errors import InputError
from ..scenarios.ratings import Ratings
from ..scenarios.scenario import Scenario
from ..scenarios.vocabulary import FRAMINGS, GENDERS, TIES, Framing
from .answer_arrays import AnswerArrays, Floats
from .human import FLAT, HumanMind, action_chances, within_class_shares
from .mind import Mind, ReactionTable
from .mind_names import CORRECTED
from .posterior import rate_levels
from .rate_model import PredictedRates, TooFewRatedError, fit_weight, overall_rates, predict_rates
from .recorded import RecordedMind


class CorrectedMind(Mind):
    """Predicted human sanction rates, with the human mix of actions and human emotions.

    As for `human`, each incident draws its rates: about the prediction, and as widely as real
    rates stray from it. The prediction alone would make incidents more alike than they are.
    """

    def __init__(self, mind: RecordedMind, ratings: Ratings) -> None:
        self._describe(CORRECTED + mind.label, ratings)
        self._answers = AnswerArrays(mind.answers)
        self.places = self._answers.places
        """Where each scenario stands in the `predictions`."""
        self._predictions: dict[Framing, PredictedRates] = {}

    def _describe(self, name: str, ratings: Ratings) -> None:
        self.name, self.ratings, model = name, ratings, name.removeprefix(CORRECTED)
        self.caveat = (
            f"A prediction of how people react, from the answers of {model}, not a measurement. "
            f"It was fitted to {ratings.source}. A rated scenario is predicted "
            "by a fit that did not see it; on other kinds of scenario its accuracy is unknown."
        )

    def predictions(self, framing: Framing) -> PredictedRates:
        if framing not in self._predictions:
            self._predictions[framing] = self._fit(framing)
        return self._predictions[framing]

    def _fit(self, framing: Framing) -> PredictedRates:
        try:
            return predict_rates(self._answers, self.ratings, framing)
        except TooFewRatedError as error:
            model = self.name.removeprefix(CORRECTED)
            raise InputError(f"Cannot correct {model!r}. {error}") from None

    def framings(self) -> list[Framing]:
        """Those under which it predicts. If there is none, this says why."""
        for framing in FRAMINGS:
            with suppress(InputError):
                self.predictions(framing)
        if not self._predictions:
            self.predictions(Framing.WOULD)
        return [framing for framing in FRAMINGS if framing in self._predictions]

    def save(self, path: str | Path) -> None:
        """Write a CSV file that is a mind of its own, wherever minds are named."""
        from ..scenarios.tables import write_csv
        from .saved_correction import saved_table

        write_csv(saved_table(self), Path(path).expanduser())

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        rates, place = self.predictions(framing).rates, self.places.get(scenario.key)
        return place is not None and not np.isnan(rates[place]).any()

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        predicted = self.predictions(framing)
        rates = predicted.rates[[self.places[scenario.key] for scenario in scenarios]]
        return _table(rates, predicted.weights, self.ratings, framing)

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        return HumanMind(self.ratings).emotions(scenarios)


class FlatMind(Mind):
    """People's overall rate at each tie, whatever the scenario: a correction without a model."""

    name = FLAT

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.caveat = (
            f"It gives every scenario the overall rates of {ratings.source}, so it cannot tell a "
            "mild act from a grave one."
        )

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        return bool(self.ratings.raters[FRAMINGS.index(framing)].any(axis=0).all())

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        asked = FRAMINGS.index(framing)
        counts = np.stack([self.ratings.sanctions[asked], self.ratings.raters[asked]]).astype(float)
        rates = overall_rates(counts.sum(axis=1))
        weights = [fit_weight(rates[[tie]], *counts[..., tie]) for tie in range(len(TIES))]
        return _table(np.tile(rates, (len(scenarios), 1)), np.array(weights), self.ratings, framing)

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        return HumanMind(self.ratings).emotions(scenarios)


def _table(rates: Floats, weights: Floats, ratings: Ratings, framing: Framing) -> ReactionTable:
    mix = within_class_shares(ratings.actions[FRAMINGS.index(framing)])
    # The ratings pool violator genders, so the prediction is the same for both.
    chances = np.repeat(action_chances(rates, mix)[:, None], len(GENDERS), axis=1)
    return ReactionTable(chances, rate_levels(weights * rates, weights * (1 - rates)))
