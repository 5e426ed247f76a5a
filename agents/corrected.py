"""Minds that stand in for people, predicted from a model's answers, and their saved form."""

from collections.abc import Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..scenarios import cells
from ..scenarios.answers import text_hashes
from ..scenarios.cells import as_cell, from_cell
from ..scenarios.errors import InputError
from ..scenarios.ratings import Ratings
from ..scenarios.scenario_sets import with_texts
from ..scenarios.tables import numbers, read_table, row_error, write_csv
from ..scenarios.vocabulary import (
    ACTIONS,
    EMOTIONS,
    FRAMINGS,
    GENDERS,
    ROLES,
    TIES,
    Action,
    Framing,
    Scenario,
)
from .human import FLAT, HumanMind, action_chances, rate_levels, within_class_shares
from .mind import Choice, Mind, Reaction, ReactionTable, Situation
from .names import CORRECTED
from .rate_model import PredictedRates, answer_features, fit_weight, overall_rates, predict_rates
from .recorded import AnswerArrays, Floats, RecordedMind, require_same_text

if TYPE_CHECKING:
    from .llm.survey import Surveyor

FORMAT_VERSION = 2
"""Of corrected.csv. Format 1 lacks `text_hash`."""
_KEYS = ["scenario_set", "scenario", "framing", "tie"]
_NUMBERS = ["sanction_rate", "flat_rate", "weight", "fitted_on"]
_TEXTS = ["human_actions", "human_emotions", "violator_emotions", "mind", "raters"]
_COLUMNS = [*_KEYS, *_NUMBERS, *_TEXTS, "text_hash", "correction_version"]


class CorrectedMind(Mind):
    """Predicted human sanction rates, with the human mix of actions and human emotions.

    As for `human`, each incident draws its rates: about the prediction, and as widely as real
    rates stray from it. The prediction alone would make incidents more alike than they are.
    """

    def __init__(self, mind: RecordedMind, ratings: Ratings) -> None:
        self._describe(CORRECTED + mind.label, ratings)
        self._answers, self.text_hashes = AnswerArrays(mind.answers), mind.text_hashes
        self.places = self._answers.places
        """Where each scenario stands in the `predictions`."""
        self._predictions: dict[Framing, PredictedRates] = {}

    def _describe(self, name: str, ratings: Ratings) -> None:
        self.name, self.ratings, model = name, ratings, name.removeprefix(CORRECTED)
        self.caveat = (
            f"This is a prediction from the answers of {model}, fitted to {ratings.source}. On "
            "other kinds of scenario than theirs, its accuracy is unknown."
        )

    def predictions(self, framing: Framing) -> PredictedRates:
        if framing not in self._predictions:
            self._predictions[framing] = self._fit(framing)
        return self._predictions[framing]

    def _fit(self, framing: Framing) -> PredictedRates:
        try:
            return predict_rates(self._answers, self.ratings, framing)
        except InputError as error:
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
        write_csv(saved_table(self), Path(path).expanduser())

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        require_same_text(self.name, self.text_hashes, scenario)
        rates, place = self.predictions(framing).rates, self.places.get(scenario.key)
        return place is not None and not np.isnan(rates[place]).any()

    def rates(self, scenarios: Sequence[Scenario], framing: Framing) -> Floats:
        """[scenario, tie]: the predicted sanction rates."""
        places = [self.places[scenario.key] for scenario in scenarios]
        return self.predictions(framing).rates[places]

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        rates, weights = self.rates(scenarios, framing), self.predictions(framing).weights
        return _table(rates, weights, self.ratings, framing)

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        return HumanMind(self.ratings).emotions(scenarios)


class AskingCorrection(CorrectedMind):
    """`corrected:llm:MODEL`, whose `decide` asks the model about any text that it has not met."""

    def __init__(self, mind: RecordedMind, ratings: Ratings, surveyor: "Surveyor") -> None:
        super().__init__(mind, ratings)
        self._surveyor = surveyor  # one cap for all its calls
        self._features: dict[str, Floats] = {}
        """What the model said about further texts, by their hash."""

    def decide(self, situation: Situation) -> Choice | Reaction | None:
        return self.decide_all([situation])[0]

    def decide_all(self, situations: Sequence[Situation]) -> Sequence[Choice | Reaction | None]:
        unmet = {at.scenario for at in situations if not self._has_met(at.scenario, at.framing)}
        new = dict(zip(unmet, map(_by_text, unmet), strict=True))
        self._ask({scenario for scenario in new.values() if scenario.id not in self._features})
        return [
            self._predict(new[at.scenario], at) if at.scenario in new else Mind.decide(self, at)
            for at in situations
        ]

    def _has_met(self, scenario: Scenario, framing: Framing) -> bool:
        same_text = scenario.text_hash in ("", self.text_hashes.get(scenario.key))
        self.predictions(framing)  # whatever cannot be fitted fails before a call
        return same_text and self.covers(scenario, framing)

    def _ask(self, scenarios: Set[Scenario]) -> None:
        if not scenarios:
            return
        answers = AnswerArrays(self._surveyor.ask(sorted(scenarios, key=lambda s: s.id)).answers)
        for (_, text_hash), row in zip(answers.places, answer_features(answers), strict=True):
            if np.isfinite(row[: len(FRAMINGS) * len(TIES)]).any():
                self._features[text_hash] = row
        if lost := [scenario for scenario in scenarios if scenario.id not in self._features]:
            raise InputError(
                f"{self.name} has no prediction for {lost[0].male_text[:80]!r}. The model gave no "
                f"usable answer, or a cap was reached. Ask again, or use the mind {FLAT}."
            )

    def _predict(self, scenario: Scenario, at: Situation) -> dict[Action, float]:
        regression = self.predictions(at.framing).regression
        assert regression is not None
        rates = regression.rates(self._features[scenario.id][None])
        chances = mean_chances(rates, self.ratings, at.framing)[0, 0, TIES.index(at.tie)]
        return dict(zip(ACTIONS, chances.tolist(), strict=True))


def _by_text(scenario: Scenario) -> Scenario:
    """The scenario with a text for each gender, and their hash as its id: users may reuse ids."""
    if not (scenario.male_text or scenario.female_text):
        (scenario,) = with_texts([scenario])
    texts = scenario.male_text or scenario.female_text, scenario.female_text or scenario.male_text
    return Scenario.from_text(*texts)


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


def mean_chances(rates: Floats, ratings: Ratings, framing: Framing) -> Floats:
    """[scenario, gender, tie, action]: these sanction rates with people's mix of actions."""
    mix = within_class_shares(ratings.actions[FRAMINGS.index(framing)])
    # The ratings pool violator genders, so the prediction is the same for both.
    return np.repeat(action_chances(rates, mix)[:, None], len(GENDERS), axis=1)


def _table(rates: Floats, weights: Floats, ratings: Ratings, framing: Framing) -> ReactionTable:
    levels = rate_levels(weights * rates, weights * (1 - rates))
    return ReactionTable(mean_chances(rates, ratings, framing), levels)


def saved_table(mind: CorrectedMind) -> pd.DataFrame:
    """A row for each scenario, framing and tie that the mind can predict."""
    ratings, rows = mind.ratings, []
    felt = ratings.emotion_rates
    felt = np.zeros((len(ROLES), len(EMOTIONS))) if felt is None else felt
    violator, *observers = (as_cell(dict(zip(EMOTIONS, rates, strict=True))) for rates in felt)
    for framing in mind.framings():
        fit, counts = mind.predictions(framing), ratings.actions[FRAMINGS.index(framing)]
        for key, place in mind.places.items():
            for at, tie in enumerate(TIES if np.isfinite(fit.rates[place]).all() else ()):
                figures = (
                    fit.rates[place, at],
                    fit.flat_rates[place, at],
                    fit.weights[at],
                    fit.fitted_on,
                )
                actions = as_cell(dict(zip(ACTIONS, counts[at], strict=True)))
                texts = actions, observers[at], violator, mind.label, ratings.source
                texts += (mind.text_hashes.get(key, ""),)
                rows.append((*key, framing.value, tie.value, *figures, *texts, FORMAT_VERSION))
    return pd.DataFrame(rows, columns=_COLUMNS)


def is_correction(path: Path) -> bool:
    with suppress(InputError):  # the reader of answers then says what is wrong
        return "correction_version" in read_table(path, ["correction_version"], only=True)
    return False


class SavedCorrection(CorrectedMind):
    """Reacts exactly as the mind that was saved, without its answers or the ratings."""

    def __init__(self, path: Path) -> None:
        table = _read(path)
        keys = dict.fromkeys(zip(table["scenario_set"], table["scenario"], strict=True))
        self.places = {key: place for place, key in enumerate(keys)}
        self._predictions, self._path, self.text_hashes = {}, path, text_hashes(table)
        actions = np.zeros((len(FRAMINGS), len(TIES), len(ACTIONS)), np.int64)
        felt = np.zeros((len(ROLES), len(EMOTIONS)))
        for framing, rows in table.groupby("framing"):
            rates, flat_rates = np.full((2, len(keys), len(TIES)), np.nan)
            weights, framing = np.ones(len(TIES)), Framing(framing)
            for row in rows.to_dict("records"):
                place, tie = (
                    self.places[row["scenario_set"], row["scenario"]],
                    TIES.index(row["tie"]),
                )
                rates[place, tie], flat_rates[place, tie] = row["sanction_rate"], row["flat_rate"]
                weights[tie] = row["weight"]
                actions[FRAMINGS.index(framing), tie] = [*from_cell(row["human_actions"]).values()]
                felt[1 + tie] = [*from_cell(row["human_emotions"], EMOTIONS).values()]
                felt[0] = [*from_cell(row["violator_emotions"], EMOTIONS).values()]
            fitted_on = int(rows["fitted_on"].iloc[0])
            self._predictions[framing] = PredictedRates(rates, flat_rates, weights, fitted_on)
        name, raters = table[["mind", "raters"]].iloc[0]
        nobody = np.zeros((len(FRAMINGS), 0, len(TIES)), np.int64)
        self._describe(
            name, Ratings(raters, (), nobody, nobody, actions, None, felt if felt.any() else None)
        )

    def _fit(self, framing: Framing) -> PredictedRates:
        raise InputError(f"{self._path} predicts nothing under {framing.value!r}. Set `framing`.")


def _read(path: Path) -> pd.DataFrame:
    table = cells.read_columns(path, dict.fromkeys(_COLUMNS, ()))
    cells.require(table, ["correction_version"])
    if numbers(table, "correction_version").max() > FORMAT_VERSION:
        raise InputError(f"{path} is a correction of a newer format. Upgrade normcascade.")
    cells.require(table, [name for name in _COLUMNS if not name.endswith(("_emotions", "_hash"))])
    for column, names in zip(_TEXTS, (ACTIONS, EMOTIONS, EMOTIONS), strict=False):
        table[column] = cells.parsed(
            table, column, lambda cell, of=names: as_cell(from_cell(cell, of))
        )
    table = table.assign(
        **{name: numbers(table, name) for name in _NUMBERS},
        **{name: table[name].str.lower() for name in ("framing", "tie")},
        scenario_set=cells.scenario_sets(table, cells.OWN_SET),
        scenario=cells.parsed(table, "scenario", cells.scenario_id),
    )
    faults = {
        f"framing must be {' or '.join(FRAMINGS)}": ~table["framing"].isin(FRAMINGS),
        f"tie must be one of {', '.join(TIES)}": ~table["tie"].isin(TIES),
        "sanction_rate must lie between 0 and 1": ~table["sanction_rate"].between(0, 1, "neither"),
        "weight must be above 0": table["weight"] <= 0,
        "an earlier row has this scenario, framing and tie": table.duplicated(_KEYS),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise row_error(table, rows.idxmax(), f"{fault}. Restore the file as it was saved.")
    return table
