"""A mind that repeats a model's survey answers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..scenarios.answers import text_hashes
from ..scenarios.errors import InputError
from ..scenarios.scenario import Scenario
from ..scenarios.vocabulary import FRAMINGS, GENDERS, Framing
from ..scenarios.wordings import OPEN, PAPER
from .answer_arrays import AnswerArrays, Floats, ScenarioKey
from .mind import Mind, ReactionTable


class RecordedMind(Mind):
    """One model's rows of answers.csv. Each person draws among the rows of a scenario."""

    deterministic = False
    """Whether the model is known to answer alike whenever it is asked, as at temperature 0."""

    def __init__(self, name: str, answers: pd.DataFrame) -> None:
        self.name = name
        self.answers = answers
        self.text_hashes = text_hashes(answers)
        arrays = AnswerArrays(answers)
        self._places = arrays.places
        self._chances, self._emotions = (
            np.stack([arrays.mean(values, gender) for gender in GENDERS], axis=1)
            for values in (arrays.actions, arrays.emotions)
        )
        self._answered = np.isfinite(self._chances.sum(axis=(1, 3, 4)))

    def _rows(self, scenarios: Sequence[Scenario]) -> list[int]:
        return [self._places[scenario.key] for scenario in scenarios]

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        require_same_text(self.name, self.text_hashes, scenario)
        place = self._places.get(scenario.key)
        return place is not None and bool(self._answered[place, FRAMINGS.index(framing)])

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        return ReactionTable(self._chances[self._rows(scenarios), :, FRAMINGS.index(framing)])

    def emotions(self, scenarios: Sequence[Scenario]) -> Floats | None:
        chances = self._emotions[self._rows(scenarios)]
        return None if np.isnan(chances).any() else chances


def require_same_text(mind: str, hashes: Mapping[ScenarioKey, str], scenario: Scenario) -> None:
    """Refuse a scenario whose text is not the one that the mind's answers are about."""
    if (asked := hashes.get(scenario.key)) and scenario.text_hash not in ("", asked):
        raise InputError(
            f"{mind} comes from answers to another text of scenario {scenario.id!r}. Use the "
            "scenarios that were asked about, or ask the model again with `survey` or `correct`. "
            "Only the texts that changed are paid for."
        )


def wording_caveat(answers: pd.DataFrame) -> str:
    """How the prompts behind these answers differ from NormReact's, if the answers say."""
    wordings = set(answers["wording"]) - {""}
    if not wordings:
        return ""
    if wordings == {PAPER.name}:
        return "The prompt paraphrases the NormReact questionnaire."
    if wordings == {OPEN}:
        return "The model was asked openly about its own reaction, and people about other people's."
    if "template" in wordings:
        return "The prompt is your own template, and people saw the NormReact questionnaire."
    return (
        f"{'Some prompts do' if PAPER.name in wordings else 'The prompt does'} not say that the "
        "observers saw the act, name the actor or define the emotions, as NormReact's did."
    )
