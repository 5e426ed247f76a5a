"""The survey runner: the sixteen questions for each scenario, gender, wording, persona, sample.

With a coder or log probabilities, the six on actions are asked one by one instead. In one reply,
the first answer would all but settle the chances of the others.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import pandas as pd

from ...scenarios.answers import as_answers, with_text_hashes
from ...scenarios.errors import InputError
from ...scenarios.questions import OPEN, PAPER, WORDINGS, actor_name, filled, read_template
from ...scenarios.scenario_sets import with_texts
from ...scenarios.vocabulary import FRAMINGS, GENDERS, TIES, Framing, Scenario
from ..recorded import wording_caveat
from .budget import CostEstimate, Usage, one_budget, rehearsal
from .client import Client, Outcome
from .coder import coder_of
from .failures import Failure
from .functions import Model
from .replies import action_answer, survey_answer
from .request import Question
from .settings import LlmSettings
from .situations import ACTION_SCHEMA, Scene, shared_question

_LABELS = ("model", "scenario_set", "scenario", "violator_gender", "wording", "persona", "sample")
MOST_QUESTIONS = 200_000


@dataclass(frozen=True, eq=False)
class Survey:
    """What a survey got, what it did not, and what that took."""

    model: str
    settings: LlmSettings
    """Those that held for this model."""
    answers: pd.DataFrame
    """In the layout of answers.csv."""
    failures: pd.DataFrame
    """One row for each unanswered question, with its `cause` and `detail`."""
    codes: pd.DataFrame | None
    usage: Usage
    notes: list[str]


class Asking(NamedTuple):
    labels: tuple[str, ...]
    """The cells of `_LABELS` in its row of answers.csv."""
    question: Question
    story: str
    column: str = ""
    """The action's column, for a question that asks only one."""


def survey_questions(
    client: Client, scenarios: Sequence[Scenario], framings: Sequence[Framing]
) -> list[Asking]:
    """By scenario, so that a cap buys whole ones."""
    settings = client.settings
    if settings.coder and settings.wordings > 1:
        raise InputError("Open questions have one wording. Unset llm.wordings or llm.coder.")
    usual = (
        PAPER if settings.wording == "paper" else WORDINGS[0],
        *WORDINGS[1 : settings.wordings],
    )
    first, *others = (replace(wording, stated=settings.elicit == "stated") for wording in usual)
    template = read_template(settings.template) if settings.template else ""
    wordings = (replace(first, name="template", template=template) if template else first, *others)
    personas = tuple(dict.fromkeys(settings.personas)) or ("",)
    count = len(scenarios) * len(GENDERS) * len(wordings) * len(personas) * settings.samples
    one_by_one = bool(settings.coder) or settings.elicit == "logprobs"
    count *= len(framings) * len(TIES) if one_by_one else 1
    if count > MOST_QUESTIONS:
        raise InputError(
            f"This survey has {count:,} questions, and the limit is {MOST_QUESTIONS:,}. "
            "Use fewer scenarios, samples, personas or wordings."
        )
    askings = []
    read = partial(
        action_answer if one_by_one else survey_answer, spread=settings.elicit != "choice"
    )
    for scenario, wording, persona, sample, (gender, other) in product(
        with_texts(scenarios),
        wordings,
        personas,
        range(1, settings.samples + 1),
        (GENDERS, GENDERS[::-1]),
    ):
        story, name = scenario.text(gender), OPEN if settings.coder else wording.name
        labels = (client.name, *scenario.key, gender.value, name, persona, str(sample))
        actor = actor_name(story, scenario.text(other))
        if not one_by_one:
            prompt = sys.intern(wording.prompt(story, actor))  # one copy for all samples
            question = Question(prompt, wording.schema, read, persona, str(sample))
            askings.append(Asking(labels, question, story))
        for framing, tie in product(framings, TIES) if one_by_one else ():
            if settings.coder:
                own_prompt = filled(template, scenario=story, questions="")
                scene = Scene(story, framing, persona, tie, own_prompt=own_prompt)
                question = shared_question(scene, sample, settings)
            else:
                prompt = wording.action_prompt(story, actor, tie, framing)
                question = Question(prompt, ACTION_SCHEMA, read, persona, str(sample), True)
            askings.append(Asking(labels, question, story, f"{tie}_{framing}"))
    return askings


class Surveyor:
    """Surveys one model, at once or in batches. All batches are under one cap.

    One call answers both framings, so leaving one out saves calls only with a coder or log
    probabilities.
    """

    def __init__(self, model: Model, settings: LlmSettings) -> None:
        self._made_from = model, settings
        own = settings.of(model)[1] if isinstance(model, str) else settings
        with one_budget():
            self.client = Client(model, settings, elicit=own.survey_elicit)
            self.coder = coder_of(self.client, settings)
        self.name = self.client.name
        self._outcomes: dict[tuple[tuple[str, ...], str], Outcome] = {}
        self._asked: list[Scenario] = []

    def expected(
        self, scenarios: Sequence[Scenario], framings: Sequence[Framing] = FRAMINGS
    ) -> CostEstimate:
        """What `ask` would take. Whatever can fail without a call fails here."""
        with rehearsal(self.client.budget) as budget:
            surveyor = Surveyor(*self._made_from)
            surveyor._answer(survey_questions(surveyor.client, scenarios, framings))
        return budget.expected

    def ask(self, scenarios: Sequence[Scenario], framings: Sequence[Framing] = FRAMINGS) -> Survey:
        """Ask whatever the store lacks, and give the answers of all batches so far.

        Questions beyond the user's cap are failures. Raises InputError if there is no answer.
        """
        if self.coder and not self.client.budget.rehearsing:  # before the replies are paid for
            expected = self.expected(scenarios, framings)
            self.client.budget.approve(expected, self.client.settings)
        self._asked += with_texts(scenarios)
        self._answer(survey_questions(self.client, scenarios, framings))
        return self._survey()

    def stored(self, scenarios: Sequence[Scenario]) -> list[Scenario]:
        """The scenarios on which the store has the model's answers under a whole framing."""
        client = Surveyor(*self._made_from).client  # a look at the store is no use of it

        def lacking(scenario: Scenario, framing: Framing) -> object:
            askings = survey_questions(client, [scenario], [framing])
            return client.unstored([client.request(asking.question) for asking in askings])

        return [own for own in scenarios if not all(lacking(own, each) for each in FRAMINGS)]

    def _answer(self, askings: Sequence[Asking]) -> None:
        outcomes = self.client.ask([asking.question for asking in askings], "Surveying")
        self.client.require_an_answer()
        if self.coder:
            outcomes = self.coder.as_actions(outcomes, [asking.story for asking in askings])
        for asking, found in zip(askings, outcomes, strict=True):
            self._outcomes[asking.labels, asking.column] = found

    def _survey(self) -> Survey:
        client, coder = self.client, self.coder
        rows, failures, unknown = dict[tuple[str, ...], dict[str, str]](), [], Counter[str]()
        for (labels, column), found in self._outcomes.items():
            if isinstance(found, Failure):
                failures.append((*labels, found.cause.value, found.detail))
            else:
                row = rows.setdefault(labels, dict(zip(_LABELS, labels, strict=True)))
                row |= {name.replace("action", column): cell for name, cell in found.items()}
                unknown.update(found.get("unknown_emotions", "").split())
        if coder and not rows:
            coder.client.require_an_answer()
            raise InputError(
                f"{coder.client.name} found no action in any reply of {client.name}, such as "
                f"{failures[0][-1]!r}. Check that it says what it would do, or try another coder."
            )
        answers = with_text_hashes(as_answers(pd.DataFrame(rows.values())), self._asked)
        notes = [str(client.usage), str(coder or ""), *client.notes()]
        notes += [_unknown_note(unknown), wording_caveat(answers)]
        return Survey(
            client.name,
            client.settings,
            answers,
            pd.DataFrame(failures, columns=[*_LABELS, "cause", "detail"]),
            coder.codes if coder else None,
            client.usage,
            [note for note in notes if note],
        )


@one_budget()
def run_survey(model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> Survey:
    return Surveyor(model, settings).ask(scenarios)


def _unknown_note(words: Counter[str]) -> str:
    commonest = ", ".join(f"{word} {count:,}" for word, count in words.most_common(5))
    note = f"Emotions outside the eight, left out of the answers: {words.total():,} ({commonest})."
    return note if words else ""
