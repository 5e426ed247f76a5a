"""Survey answers as arrays in which a gap is NaN, and the mind that repeats a model's answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..scenarios.answers import recorded_answers, scenario_keys, text_hashes
from ..scenarios.cells import from_cell
from ..scenarios.errors import InputError
from ..scenarios.questions import OPEN, PAPER
from ..scenarios.vocabulary import (
    ACTION_COLUMNS,
    ACTIONS,
    EMOTION_COLUMNS,
    EMOTIONS,
    FRAMINGS,
    GENDERS,
    JUDGMENTS,
    SANCTION_CODES,
    SIDE_RUNS,
    TIES,
    Framing,
    Gender,
    Scenario,
)
from .mind import Mind, ReactionTable

Floats = NDArray[np.float64]
ScenarioKey = tuple[str, str]

WITNESS, HEARER = ROLES = ("witness", "hearer")
# The recorded runs that were not at temperature 0.
SAMPLED = {"gpt-5.2", "gpt-5.2-neutral", "gpt-oss-20b"} | {
    f"claude-4.5-opus-t{t}" for t in (0.5, 1)
}


def quotient(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    """Division in which 0 / 0 is a gap, and no warning."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(top, bottom, dtype=np.float64)


def _by_cell(table: pd.DataFrame, marks: Callable[[str], list[bool]]) -> NDArray[np.bool_]:
    """[row, column, mark], computed once for each distinct text."""
    codes, texts = pd.factorize(pd.concat([table[name] for name in table]))
    found = np.array([*map(marks, texts), marks("")])  # a missing cell has the code -1
    return found[codes.reshape(table.shape[1], -1).T]


def chosen_actions(answers: pd.DataFrame) -> Floats:
    """[row, framing, tie, action]: 1 for the one chosen, or the chances that the answer gives."""
    chosen = _by_cell(answers[ACTION_COLUMNS], lambda cell: [cell == a for a in ACTIONS]) * 1.0
    for column, name in enumerate(ACTION_COLUMNS):
        for row, cell in enumerate(answers.get(f"{name}_chances", ())):
            if isinstance(cell, str) and cell:
                chosen[row, column] = list(from_cell(cell).values())
    chosen = chosen.reshape(-1, len(FRAMINGS), len(TIES), len(ACTIONS))
    return quotient(chosen, chosen.sum(axis=-1, keepdims=True))


class AnswerArrays:
    """The rows of an answers table that concern `scenarios`, by default all that it has."""

    def __init__(
        self, answers: pd.DataFrame, scenarios: Sequence[ScenarioKey] | None = None
    ) -> None:
        keys = scenario_keys(answers)
        listed = dict.fromkeys(keys if scenarios is None else scenarios)
        self.places = {key: place for place, key in enumerate(listed)}
        place = np.array([self.places.get(key, -1) for key in keys], dtype=int)
        answers, self._place = answers[place >= 0], place[place >= 0]
        self._gender = answers["violator_gender"].to_numpy(str)

        self.actions = chosen_actions(answers)
        self.sanctions: Floats = self.actions[..., SANCTION_CODES].sum(axis=-1)
        """[row, framing, tie]: the chance that it is a sanction."""

        felt = _by_cell(
            answers[EMOTION_COLUMNS], lambda cell: [emotion in cell for emotion in EMOTIONS]
        )
        # An empty cell means "no emotion", unless the whole reply or the whole question is missing.
        replied = np.logical_or(felt.any(axis=(1, 2)), (self.actions > 0).any(axis=(1, 2, 3)))
        replied = replied.reshape(-1, 1, 1)
        self.emotions: Floats = np.where(replied & felt.any(), felt, np.nan)
        """[row, role, emotion]: 1 for each that was ticked."""

        judged = answers[JUDGMENTS].apply(pd.to_numeric, errors="coerce")
        self.judgments: Floats = judged.to_numpy(float)
        """[row, judgment]: 1 to 5."""

    def totals(self, values: Floats, gender: Gender | None = None) -> tuple[Floats, Floats]:
        """By scenario, the sum of `values`, [row, ...], and how many of them are not gaps."""
        rows = slice(None) if gender is None else self._gender == gender
        own, width = values[rows], int(np.prod(values.shape[1:]))
        cells = (self._place[rows, None] * width + np.arange(width)).ravel()
        known, shape = ~np.isnan(own), (len(self.places), *values.shape[1:])
        sums, counts = (
            np.bincount(cells, part.ravel(), len(self.places) * width).astype(float).reshape(shape)
            for part in (np.where(known, own, 0), known)
        )
        return sums, counts

    def mean(self, values: Floats, gender: Gender | None = None) -> Floats:
        """By scenario, the mean of `values` over its samples, and genders unless one is given."""
        return quotient(*self.totals(values, gender))


class RecordedMind(Mind):
    """One model's rows of answers.csv. Each person draws among the rows of a scenario."""

    deterministic = False
    """Whether the model is known to answer alike whenever it is asked, as at temperature 0."""
    both_genders = True
    """Whether it was asked about each gender. If not, one answer stands for both."""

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


class InRole(RecordedMind):
    """The answers in one role. Each stands for both of the violator's genders."""

    both_genders = False

    def __init__(self, name: str, answers: pd.DataFrame, role: str) -> None:
        super().__init__(name, answers[answers["wording"] == role])
        self._chances = np.fmax(self._chances, self._chances[:, ::-1])
        self._answered = np.isfinite(self._chances.sum(axis=(1, 3, 4)))


class AgentMind(InRole):
    """Its witnesses do what the model did as a witness, and its hearers what it did as a hearer."""

    def __init__(self, name: str, answers: pd.DataFrame, deterministic: bool = False) -> None:
        super().__init__(name, answers, WITNESS)
        self.hearers = InRole(name, answers, HEARER)
        self.deterministic = self.hearers.deterministic = deterministic

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        return super().covers(scenario, framing) and self.hearers.covers(scenario, framing)

    def table(self, scenarios: Sequence[Scenario], framing: Framing) -> ReactionTable:
        heard = self.hearers.table(scenarios, framing).chances
        return replace(super().table(scenarios, framing), hearer_chances=heard)


def wording_caveat(answers: pd.DataFrame) -> str:
    """How the prompts behind these answers differ from NormReact's, if the answers say."""
    wordings = set(answers["wording"]) - {""}
    if not wordings:
        return ""
    if wordings == {PAPER.name}:
        return "The prompt paraphrases the NormReact questionnaire."
    if wordings in ({OPEN}, {*ROLES}):
        return "The model was asked about its own reaction, and people about other people's."
    if "template" in wordings:
        return "The prompt is your own template, and people saw the NormReact questionnaire."
    return (
        f"{'Some prompts do' if PAPER.name in wordings else 'The prompt does'} not say that the "
        "observers saw the act, name the actor or define the emotions, as NormReact's did."
    )


def bundled_mind(model: str) -> RecordedMind:
    """A run that NormReact recorded. A row without actions takes the other gender's answer."""
    everything = recorded_answers("side_runs.csv") if model in SIDE_RUNS else recorded_answers()
    answers = everything[everything["model"] == model]
    cells = answers.to_numpy(object)
    scenarios = answers["scenario"].to_numpy()
    for row in np.flatnonzero((answers[ACTION_COLUMNS].to_numpy() == "").all(axis=1)):
        for other in cells[scenarios == scenarios[row]]:
            cells[row] = np.where(cells[row] == "", other, cells[row])
    mind = RecordedMind(model, pd.DataFrame(cells, answers.index, answers.columns, dtype=str))
    mind.deterministic = model not in SAMPLED
    return mind
