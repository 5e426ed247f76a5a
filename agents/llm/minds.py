"""The minds of a live model: `llm:MODEL` is surveyed first, `live:MODEL` is asked in context."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from itertools import product
from statistics import fmean
from typing import Self

import numpy as np
import pandas as pd

from ...scenarios.cells import from_cell
from ...scenarios.questions import filled, read_template
from ...scenarios.scenario_sets import with_texts
from ...scenarios.vocabulary import ACTIONS, Action, Framing, Scenario
from ..mind import Choice, Mind, Reaction, Situation
from ..names import LIVE, SURVEYED
from ..recorded import Floats, RecordedMind
from .budget import one_budget
from .client import Client, Outcome
from .coder import coder_of
from .failures import Failure
from .functions import Model
from .request import Question
from .settings import LlmSettings
from .situations import (
    DEFAULT_PERSONA,
    MEMORY,
    OPTIONS,
    Memory,
    Mood,
    Scene,
    Telling,
    Told,
    exact_question,
    own_draw,
    shared_question,
    telling_question,
    wrongness_question,
)
from .survey import run_survey

Chances = dict[Action, float]


class SurveyedMind(RecordedMind):
    """Does not cover the scenarios that the survey could not get."""

    def __init__(self, model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> None:
        survey = run_survey(model, scenarios, settings)
        super().__init__(SURVEYED + survey.model, survey.answers)
        self.codes, self.deterministic = survey.codes, survey.settings.temperature == 0
        self.caveat = " ".join(survey.notes)
        if lost := sum(not self.covers(scenario, Framing.WOULD) for scenario in scenarios):
            self.caveat += f" Scenarios dropped for all minds: {lost:,} of {len(scenarios):,}."


class LiveMind(Mind):
    """What both in-context minds share."""

    method = ""

    def __init__(self, model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> None:
        self.client = Client(model, settings)
        self.coder = coder_of(self.client, settings)
        self.name, self.settings = LIVE + self.client.name, self.client.settings
        self.scenarios = {scenario.key: scenario for scenario in with_texts(scenarios)}
        # A function brings its own character.
        self.personas = self.settings.personas or ("" if self.client.function else DEFAULT_PERSONA,)
        file = self.settings.template
        self.template = read_template(file, ("questions", "step", "attributes")) if file else ""
        self.retells = self.settings.retell
        self.judge = self.coder.client if self.coder else self.client
        """Who says how wrong an account is: an agent that speaks freely cannot give a grade."""
        self.retold: dict[Telling, str | None] = {}

    @property
    def caveat(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        own = "Asked in context about its own reaction, while the human baseline is what people "
        parts = [f"{own}expect of others, out of context."] * (self.settings.elicit != "stated")
        parts += [self.method, *self.client.notes(), self.client.usage, self.coder]
        return " ".join(str(part) for part in parts if part)

    @property
    def codes(self) -> pd.DataFrame | None:
        return self.coder.codes if self.coder else None

    def covers(self, scenario: Scenario, framing: Framing) -> bool:
        return scenario.key in self.scenarios

    def hearing_the_original(self) -> Self:
        """The control for `llm.retell`: the same questions, with the story as each message."""
        control = copy(self)
        control.retells = False
        return control

    def scene(self, at: Situation) -> Scene:
        story = self.scenarios[at.scenario.key].text(at.violator_gender)
        persona = str(at.attributes.get("persona", "")).strip()
        persona = persona or self.personas[at.person % len(self.personas)]
        scene = Scene(story, at.framing, persona, at.tie)
        if at.hop and self.settings.retell:
            words = at.message if self.retells and at.message else story
            scene = scene._replace(told=Told(words, at.teller_tie, alone=True))
        elif at.hop:
            told = Told(at.message, at.teller_tie, alone=False) if at.message else None
            scene = scene._replace(mood=Mood.of(at.earlier_actions), told=told)
        if not self.template:
            return scene
        own_prompt = filled(
            self.template,
            scenario=scene.known,
            questions="" if self.coder else OPTIONS,
            step=str(at.step),
            attributes=", ".join(f"{name}: {value}" for name, value in at.attributes.items()),
        )
        return scene._replace(own_prompt=own_prompt)

    def decide(self, situation: Situation) -> Choice | Reaction | None:
        return self.decide_all([situation])[0]

    def decide_all(self, situations: Sequence[Situation]) -> list[Choice | Reaction | None]:
        scenes = [self.scene(situation) for situation in situations]
        reactions = self._react(scenes, situations)
        if not self.retells:
            return reactions
        tellings = [
            self._telling(scene, at) if _may_gossip(reaction) else None
            for scene, at, reaction in zip(scenes, situations, reactions, strict=True)
        ]
        self._retell([t for t in dict.fromkeys(tellings) if t and t not in self.retold])
        for place, (telling, reaction) in enumerate(zip(tellings, reactions, strict=True)):
            if reaction is not None and _may_gossip(reaction):
                message = self.retold[telling] if telling else scenes[place].known
                said = reaction if isinstance(reaction, Reaction) else Reaction(reaction)
                # Without words it is a gap: passing on the original would hide the failure.
                reactions[place] = Reaction(said.choice, said.reason, message) if message else None
        return reactions

    def _react(
        self, scenes: Sequence[Scene], situations: Sequence[Situation]
    ) -> list[Choice | Reaction | None]:
        raise NotImplementedError

    def _ask(self, questions: Sequence[Question], scenes: Sequence[Scene]) -> list[Outcome]:
        outcomes = self.client.ask(questions)
        known = [scene.known for scene in scenes]
        return self.coder.as_actions(outcomes, known) if self.coder else outcomes

    def _telling(self, scene: Scene, at: Situation) -> Telling | None:
        """None for one who passes on what they heard, word for word."""
        if at.hop >= self.settings.retell_hops:
            return None
        draw = own_draw(at) if self.settings.exact else "1"
        return Telling(scene.known, scene.persona, None if at.hop else scene.tie, draw)

    def _retell(self, tellings: Sequence[Telling]) -> None:
        questions = [telling_question(telling, self.settings) for telling in tellings]
        for telling, found in zip(tellings, self.client.ask(questions), strict=True):
            self.retold[telling] = None if isinstance(found, Failure) else found["message"]

    def wrongness(self, accounts: Sequence[str]) -> dict[str, float]:
        """How wrong the act is, 1 to 5, by each account alone. Failures are left out."""
        judge = self.judge
        askings = list(product(accounts, range(1, judge.settings.samples + 1)))
        outcomes = judge.ask([wrongness_question(*asking) for asking in askings], "Judging with")
        grades = defaultdict[str, list[int]](list)
        for (account, _), found in zip(askings, outcomes, strict=True):
            if not isinstance(found, Failure):
                grades[account].append(int(found["wrongness"]))
        return {account: fmean(given) for account, given in grades.items()}


def _may_gossip(reaction: Choice | Reaction | None) -> bool:
    choice = reaction.choice if isinstance(reaction, Reaction) else reaction
    return bool(choice.get(Action.GOSSIP)) if isinstance(choice, Mapping) else choice == "gossip"


@one_budget()
def live_mind(model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> LiveMind:
    """A mind that asks `model` during each cascade. Nothing is sent until then."""
    own = settings.of(model)[1] if isinstance(model, str) else settings
    return (ExactMind if own.exact else SharingMind)(model, scenarios, settings)


class SharingMind(LiveMind):
    """Like situations share their answers, so calls do not grow with people."""

    def __init__(self, model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> None:
        super().__init__(model, scenarios, settings)
        self._samples: dict[Scene, list[Chances]] = {}
        self._chances: dict[Scene, Chances | None] = {}
        self.method = "People in like situations share answers."

    def _react(
        self, scenes: Sequence[Scene], situations: Sequence[Situation]
    ) -> list[Choice | Reaction | None]:
        if new := [scene for scene in dict.fromkeys(scenes) if scene not in self._chances]:
            self._learn(new)
        return [self._chances[scene] for scene in scenes]

    def _learn(self, scenes: Sequence[Scene]) -> None:
        askings = list(product(scenes, range(1, self.settings.samples + 1)))
        questions = [shared_question(*asking, self.settings) for asking in askings]
        outcomes = self._ask(questions, [scene for scene, _ in askings])
        self._samples |= {scene: [] for scene in scenes}
        for (scene, _), found in zip(askings, outcomes, strict=True):
            if not isinstance(found, Failure):
                cell = from_cell(found.get("action_chances") or f"{found['action']}:1")
                self._samples[scene].append(dict(zip(ACTIONS, cell.values(), strict=True)))
        self._chances |= {scene: _pooled(self._samples[scene]) for scene in scenes}

    def shrunk(self) -> Mind | None:
        """The mind with its chances pulled toward those of all witnesses or hearers at the tie, as
        far as its few answers are noise. None if they are as good as exact."""
        groups, pulls = defaultdict(list), {}
        for scene, samples in self._samples.items():
            if samples:
                groups[_role(scene)].append(np.array([list(own.values()) for own in samples]))
        for role, answers in groups.items():
            means = np.array([own.mean(axis=0) for own in answers])
            spread = means.var(axis=0).sum()
            # A single choice may be all noise, and a single list of chances is taken at its word.
            noise = fmean(
                own.var(axis=0).sum() / (len(own) - 1)
                if len(own) > 1
                else spread * (own.max() == 1)
                for own in answers
            )
            pulls[role] = min(noise / spread, 1) if spread else 0, means.mean(axis=0)
        exact = self.settings.temperature == 0 or all(pull < 0.01 for pull, _ in pulls.values())
        return None if exact else _ShrunkMind(self, pulls)


class _ShrunkMind(SharingMind):
    """It makes no call, and so answers a new scene as the likest that its model met."""

    def __init__(self, whole: SharingMind, pulls: Mapping[object, tuple[float, Floats]]) -> None:
        vars(self).update(vars(whole), retold=dict(whole.retold), _chances={})
        self._met: dict[object, Chances] = {}
        for scene, chances in whole._chances.items():
            if chances:
                pull, overall = pulls[_role(scene)]
                own = np.array([chances.get(action, 0) for action in ACTIONS])
                pulled = dict(zip(ACTIONS, (own + pull * (overall - own)).tolist(), strict=True))
                for kind in _kinds(scene):
                    self._met.setdefault(kind, pulled)

    def _learn(self, scenes: Sequence[Scene]) -> None:
        for scene in scenes:
            self._chances[scene] = next(filter(None, map(self._met.get, _kinds(scene))), None)

    def _retell(self, tellings: Sequence[Telling]) -> None:
        self.retold |= {telling: telling.known for telling in tellings}


def _role(scene: Scene) -> tuple[object, bool]:
    """The tie, and whether the person only heard of the act."""
    return scene.tie, scene.mood is not None or scene.told is not None


def _kinds(scene: Scene) -> list[tuple[object, ...]]:
    """Ever coarser descriptions."""
    story, role = scene.story, _role(scene)
    return [scene, (story, *role), (story, scene.tie), role, (scene.tie,), (story,), ()]


def _pooled(samples: Sequence[Chances]) -> Chances | None:
    totals = {action: sum(sample[action] for sample in samples) for action in ACTIONS}
    whole = sum(totals.values())
    return {action: total / whole for action, total in totals.items() if total} or None


class ExactMind(LiveMind):
    """Each agent has its own call, its memory and a stated reason."""

    method = "Each decision is a call of its own, with the agent's memory."
    remembers = True

    def __init__(self, model: Model, scenarios: Sequence[Scenario], settings: LlmSettings) -> None:
        super().__init__(model, scenarios, settings)
        self.reset()

    def reset(self) -> None:
        self._memories = defaultdict[int, deque[Memory]](partial(deque, maxlen=MEMORY))

    def _react(
        self, scenes: Sequence[Scene], situations: Sequence[Situation]
    ) -> list[Choice | Reaction | None]:
        asked = list(zip(scenes, situations, strict=True))
        questions = [
            exact_question(scene, at, self._memories[at.person], self.settings)
            for scene, at in asked
        ]
        reactions: list[Choice | Reaction | None] = []
        for (scene, at), outcome in zip(asked, self._ask(questions, scenes), strict=True):
            if isinstance(outcome, Failure):
                reactions.append(None)
                continue
            action, reason = Action(outcome["action"]), outcome["reason"]
            self._memories[at.person].append(
                Memory(scene.known, at.violator, at.tie, action, reason)
            )
            reactions.append(Reaction(action, reason))
        return reactions
