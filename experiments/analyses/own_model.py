"""`audit MODEL`: ask a model as little as its verdicts need, beside the recorded ones."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents.corrected import CorrectedMind, saved_table
from ...agents.human import HUMAN, HumanMind
from ...agents.llm.budget import CostEstimate, Usage, approve, dollars, one_budget, rehearsal
from ...agents.llm.failures import Cause
from ...agents.llm.functions import Model
from ...agents.llm.settings import LlmSettings
from ...agents.llm.survey import Surveyor
from ...agents.mind import Mind
from ...agents.names import CORRECTED, LIVE, SURVEYED, function_file, mind_file
from ...agents.recorded import AgentMind, RecordedMind
from ...agents.registry import BUNDLED_MINDS, Registry
from ...scenarios.answers import with_version
from ...scenarios.errors import InputError
from ...scenarios.progress import unwatched, watched_by
from ...scenarios.scenario_sets import load_scenarios, with_texts
from ...scenarios.vocabulary import FRAMINGS, NORMREACT, RECORDED_MODELS, Scenario
from ..design.designs import spanning_order
from ..results.result import Result
from ..stats.estimate import verdict
from ..stats.resampling import FEW_SCENARIOS
from ..study.keys import Study
from ..study.minds import StudyRequest, expected_costs, read_request, study_registry
from .as_agent import Agent, gap_table
from .audit import AuditPlan, audit_costs, read_plan, run_audit, sanction_ratios

ROUNDS = (32, 48, 72, 108, 162)
"""After so many scenarios, asking stops if the verdicts are clear. A last round has all of them."""
SAME_NAME = "Two of these models have one name. Rename one, or audit each alone."
Subject = str | Path | Study | Mind | type[Mind] | Callable[[str], str] | None


def widening(rounds: Sequence[int]) -> float:
    """How much wider than 95% intervals are those that hold after every round at once.

    This is Pocock's (1977) boundary, found from random walks that are seen at the rounds' ends.
    """
    steps = np.random.default_rng(0).standard_normal((100_000, len(rounds)))
    errors = np.abs((steps * np.sqrt(np.diff([0, *rounds]))).cumsum(axis=1)) / np.sqrt(rounds)
    return float(np.quantile(errors.max(axis=1), 0.95) / np.quantile(errors[:, 0], 0.95))


class Interview:
    """Asks one model in rounds: the survey, or as an agent if it acts otherwise than it answers."""

    def __init__(
        self, model: Model, scenarios: Sequence[Scenario], study: Study, ask_all: bool
    ) -> None:
        self.scenarios, self.framing = scenarios, study.framing
        self.surveyor = Surveyor(model, study.llm)
        self.agent = Agent(model, scenarios, study.llm, study.framing)
        self.name = SURVEYED * (self.surveyor.name.lower() in BUNDLED_MINDS) + self.surveyor.name
        self.framings = FRAMINGS if ask_all else (study.framing,)
        # A round that is nearly the last would save too little to be worth wider intervals.
        early = [size for size in ROUNDS if 1.5 * size <= len(scenarios) and not ask_all]
        self.rounds = [*early, len(scenarios)]
        # An agent takes three times the calls of a survey, so it is spared the longest round.
        self.agent_rounds = self.rounds[: len(ROUNDS)]
        self.stopped = ""
        """Why asking ended before its time, if it did."""

    def rehearse(self, surveyed: int, acted: int | None) -> None:
        """Ask what an audit would that ended at these rounds of the survey and of the agent."""
        self._surveyed(self.rounds[surveyed])
        self.agent.try_sample(self.scenarios)
        self.agent.ask(self.scenarios[: 0 if acted is None else self.agent_rounds[acted]])

    def conduct(self, is_clear: Callable[[Mind], bool]) -> RecordedMind:
        """The mind that the cascades are to use."""
        mind = self._surveyed(self.rounds[0])
        if not self.covered(mind):
            raise InputError(
                f"{self.name} answered no scenario in full. {self.surveyor.client.usage} "
                "The answers so far are stored, and the same command resumes."
            )
        try:
            self.agent.try_sample(self.scenarios)
            acts = self.gaps()["clear"].any()
            ask, rounds = (
                (self._acting, self.agent_rounds) if acts else (self._surveyed, self.rounds)
            )
            for size in rounds:
                if self.covered(asked := ask(size)) < acts * min(FEW_SCENARIOS, size):
                    break  # too few answers as an agent, so the survey stands
                mind = asked
                if size == rounds[-1] or self.was_cut_short or is_clear(mind):
                    break
        except InputError as error:  # what has been paid for still earns its verdict
            self.stopped = str(error)
        return mind

    def _surveyed(self, size: int) -> RecordedMind:
        self.survey = self.surveyor.ask(self.scenarios[:size], framings=self.framings)
        self.said = RecordedMind(self.name, self.survey.answers)
        settings = self.survey.settings
        self.said.deterministic = settings.temperature == 0 or settings.elicit == "logprobs"
        vars(self.said).update(widening=widening(self.rounds), codes=self.survey.codes)
        return self.said

    def _acting(self, size: int) -> AgentMind:
        self.agent.ask(self.scenarios[:size])
        mind = AgentMind(self.name, self.agent.answers, self.said.deterministic)
        vars(mind).update(survey=self.said)
        vars(mind).update(widening=widening(self.agent_rounds), codes=self.agent.live.codes)
        return mind

    def covered(self, mind: Mind) -> int:
        return sum(mind.covers(scenario, self.framing) for scenario in self.scenarios)

    def gaps(self) -> pd.DataFrame:
        return gap_table(self.survey.answers, self.agent.answers, self.framing)

    @property
    def usage(self) -> Usage:
        """Of the survey, the agent and their coders together."""
        askers = self.surveyor, self.agent.live
        each = [own.client.usage for own in (*askers, *(one.coder for one in askers)) if own]
        costs = [usage.cost for usage in each if usage.calls]
        total = Usage(cost=None if None in costs else sum(filter(None, costs)))
        for name in vars(total).keys() - {"cost"}:
            setattr(total, name, sum((vars(usage)[name] for usage in each), vars(total)[name]))
        return total

    @property
    def was_cut_short(self) -> bool:
        return any(self.usage.failures[cause.value] for cause in (Cause.OVER_CAP, Cause.GIVEN_UP))


@dataclass(frozen=True, eq=False)
class ModelAudit:
    """A checked audit of the user's `models`, if any, of which nothing has been sent."""

    plan: AuditPlan
    models: Sequence[str]
    """Their names as minds."""
    ask_all: bool

    @property
    def request(self) -> StudyRequest:
        return next(iter(self.plan.requests.values()))

    @property
    def asked(self) -> dict[str, Model]:
        named = {
            name: name.removeprefix(SURVEYED) for name in self.models if name.startswith(SURVEYED)
        }
        return {name: self.request.functions.get(model, model) for name, model in named.items()}

    @cached_property
    def _registry(self) -> Registry:
        return study_registry(self.request.study)

    @cached_property
    def _scenarios(self) -> list[Scenario]:
        """Those that people rated, with their texts, in the order of asking."""
        study, ratings = self.request.study, self._registry.ratings
        people, offered = HumanMind(ratings), self._registry.scenarios or ratings.scenarios
        if not study.scenarios and any(own.scenario_set == NORMREACT for own in offered):
            offered = load_scenarios(NORMREACT)
        if not (rated := [own for own in offered if people.covers(own, study.framing)]):
            raise InputError(
                "Nobody has rated these scenarios, so a model cannot be audited on them. Give "
                "`ratings` for them, or leave `scenarios` out and use NormReact's."
            )
        return spanning_order(with_texts(rated), ratings, study)

    def interviews(self) -> dict[str, Interview]:
        return {
            name: Interview(model, self._scenarios, self.request.study, self.ask_all)
            for name, model in self.asked.items()
        }

    def _with(self, minds: Mapping[str, Sequence[Mind]]) -> AuditPlan:
        """The plan, with these minds made already in the place of their names."""
        made = {mind.label: mind for own in minds.values() for mind in own}
        if len(made) < sum(map(len, minds.values())):
            raise InputError(SAME_NAME)
        names = (*made, *(name for name in self.request.study.minds if name not in minds))
        requests = {
            setting: replace(
                own,
                study=own.study.model_copy(update={"minds": names or (HUMAN,)}),
                own_minds=own.own_minds | made,
            )
            for setting, own in self.plan.requests.items()
        }
        return replace(self.plan, requests=requests)

    @cached_property
    def _given(self) -> dict[str, list[Mind]]:
        """The models that need no survey."""
        objects = self.request.own_minds
        return {
            name: [objects[name]] if name in objects else self._registry.minds(name)
            for name in self.models
            if name not in self.asked
        }

    def _rehearsed(self, surveyed: int = 0, acted: int | None = None) -> dict[str, CostEstimate]:
        with rehearsal() as budget, watched_by(unwatched):
            for interview in self.interviews().values():
                interview.rehearse(surveyed, acted)
        return dict(budget.by_model)

    @cached_property
    def expected(self) -> dict[str, CostEstimate]:
        """By model, if the first round suffices. Whatever can fail without a call fails here."""
        own = self._rehearsed()
        if len(own) < len(self.asked):
            raise InputError(SAME_NAME)
        others = self._with({name: [] for name in self.asked} | self._given)
        return own | expected_costs(*others.dearest())

    def costs(self) -> str:
        """What a dry run says, and any other before its first call."""
        if not self.asked:
            return audit_costs(self.plan)
        lines = [f"{name}: {expected}" for name, expected in self.expected.items()]
        ways = self._rehearsed(surveyed=-1), self._rehearsed(acted=-1)
        totals = [sum(own.values(), CostEstimate()) for own in ways]
        calls, cost = max(own.calls for own in totals), max(own.cost or 0 for own in totals)
        if calls > sum(own.calls for own in self.expected.values()):
            lines.append(
                "If a verdict stays unclear, or a model acts otherwise than it answers, the audit "
                f"may take up to {calls:,} calls{f' and about {dollars(cost)}' if cost else ''}."
            )
        return "\n".join(lines)

    @property
    def waited_for(self) -> AuditPlan:
        """The societies whose verdicts must be clear. Online is one only if it is audited alone:
        its cascades hang on a few scenarios, and can stay unclear after the whole survey."""
        offline = {key: own for key, own in self.plan.requests.items() if key != "online"}
        return replace(self.plan, requests=offline or self.plan.requests)

    def is_clear(self, mind: Mind) -> bool:
        ratios = sanction_ratios(self.waited_for, mind).values()
        return all(verdict(ratio, self.request.study.margin) != "unclear" for ratio in ratios)

    @one_budget()
    def run(self, workers: int | None = None, scheduler: str | None = None) -> Result:
        if self.asked:
            approve(sum(self.expected.values(), CostEstimate()), self.request.study.llm)
        interviews, minds, failures = self.interviews(), {}, []
        for name, interview in list(interviews.items()):
            try:
                minds[name] = [interview.conduct(self.is_clear)]
            except InputError as error:  # the other models still get their verdicts
                minds[name] = []
                failures.append(f"{interviews.pop(name).name} has no verdict. {error}")
                if len(failures) == len(self.models):
                    raise
        minds = {name: (minds | self._given)[name] for name in self.models}
        result = run_audit(self._with(minds), workers, scheduler)
        facts, own = result.manifest["facts"], [mind for some in minds.values() for mind in some]
        result.notes.extend(failures)
        if own:
            facts |= {"own": [mind.label for mind in own], "asked": {}, "corrected": {}}
        for mind in own:
            self._add_correction(result, getattr(mind, "survey", mind))
        for name, interview in interviews.items():
            _add_interview(result, interview, minds[name][0])
        return result

    def _add_correction(self, result: Result, mind: Mind) -> None:
        """A file that is a mind of its own, wherever the audit could fit a correction."""
        if isinstance(mind, RecordedMind) and mind.label in set(result.corrections["mind"]):
            files = result.manifest["facts"]["corrected"]
            file = files[mind.label] = f"corrected{f'_{len(files) + 1}' if files else ''}.csv"
            result.table_files[file] = saved_table(CorrectedMind(mind, self._registry.ratings))


def _add_interview(result: Result, interview: Interview, mind: Mind) -> None:
    name, usage = interview.name, interview.usage
    tables = {
        "answers.csv": with_version(interview.survey.answers),
        "agent_answers.csv": with_version(interview.agent.answers),
        "failures.csv": interview.survey.failures,
        "gaps.csv": interview.gaps().assign(mind=name).set_index("mind").reset_index(),
    }
    for file, table in tables.items():
        earlier = result.table_files.get(file)
        both = [earlier, table] if isinstance(earlier, pd.DataFrame) else [table]
        result.table_files[file] = pd.concat(both, ignore_index=True)
    result.manifest["facts"]["asked"][name] = {
        "calls": usage.calls,
        "cost": usage.cost,
        "stored": usage.reused,
        "scenarios": interview.covered(mind),
        "offered": len(interview.scenarios),
        "as_agent": isinstance(mind, AgentMind),
        "widening": getattr(mind, "widening", 1),
        "cut_short": interview.was_cut_short,
    }
    if usage.failures:
        resume = " The same command resumes, if any cap allows." * interview.was_cut_short
        result.notes.append(f"{name}: {usage} Unanswered scenarios were left out.{resume}")
    if interview.stopped:
        result.notes.append(f"Asking {name} ended early. {interview.stopped}")


def _is_study(subject: Subject) -> bool:
    if isinstance(subject, str | Path) and not mind_file(str(subject)):
        return str(subject).lower().endswith(".toml") or Path(subject).is_file()
    return isinstance(subject, Study)


def _as_mind(model: Subject) -> Any:
    """What a study calls this model. A name that is nothing else is LiteLLM's."""
    if not isinstance(model, str | Path):
        return model
    name = str(model)
    if name.lower() in BUNDLED_MINDS:
        return name.lower()
    if name.startswith((SURVEYED, LIVE, CORRECTED)):
        return name
    if (file := function_file(name)) and file.is_file():
        source = file.read_text(encoding="utf-8", errors="replace")
        is_class = re.search(rf"^class {name.rpartition(':')[2]}\b", source, re.MULTILINE)
        return name if is_class else SURVEYED + name
    return name if mind_file(name) or (Path(name) / "answers.csv").is_file() else SURVEYED + name


def plan_audit(subjects: Sequence[Subject], keys: Mapping[str, Any], ask_all: bool) -> ModelAudit:
    """`subjects` are models and at most one study. `llm` keys may lack their prefix."""
    source, *others = [own for own in subjects if _is_study(own)] or [None]
    if others:
        raise InputError(f"An audit takes one study file, and was given {others[0]} as well.")
    assert source is None or isinstance(source, str | Path | Study)
    bare = LlmSettings.model_fields.keys() - Study.model_fields.keys()
    keys = {f"llm.{key}" if key in bare else key: value for key, value in keys.items()}
    models = [_as_mind(own) for own in subjects if own is not None and not _is_study(own)]
    if not models:
        return ModelAudit(read_plan(source, keys), (), ask_all)
    usual, own = read_request(source, keys), read_request(source, keys | {"minds": models})
    beside = usual.study.minds
    if "minds" not in usual.study.model_fields_set:
        registry = study_registry(usual.study)
        offered = registry.scenarios or registry.ratings.scenarios
        beside = RECORDED_MODELS if any(s.scenario_set == NORMREACT for s in offered) else ()
    names = dict.fromkeys((*own.study.minds, *beside))
    objects = usual.own_minds | own.own_minds
    objects |= {SURVEYED + name: f for name, f in (usual.functions | own.functions).items()}
    plan = read_plan(source, keys | {"minds": [objects.get(name, name) for name in names]})
    named = [*dict.fromkeys(own.study.minds)]
    plan.manifest["study"] |= {"model": named, "ask_all": ask_all}
    return ModelAudit(plan, named, ask_all)


def audit(
    *models: Subject,
    model: Subject | list[Subject] = None,
    study: Subject = None,
    ask_all: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> Result:
    """Judge how far each model is from people and what would overturn that, and correct it.

    A model is a LiteLLM name, a function from text to text, FILE.py:FUNCTION, an answers file or a
    recorded model. A study may stand among them. A model is asked only until its verdicts are
    clear, unless `ask_all`. Without a model, the study's `minds` are audited.

    `keys` are those of a study, as in `api_base="http://localhost:11434"`. The three bundled
    settings are covered, unless `setting`, or a network, witness or gossip key, names one society.
    """
    keys.pop("report", None)
    named = model if isinstance(model, list) else [model]
    return plan_audit([*models, *named, study], keys, ask_all).run(workers, scheduler)
