"""From the name of a mind, as a study or the command line gives it, to the mind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from ..scenarios.answers import read_answers
from ..scenarios.errors import InputError, unknown_name
from ..scenarios.ratings import Ratings, human_ratings, read_ratings
from ..scenarios.scenario_sets import load_scenarios, those_with_texts
from ..scenarios.settings import refusal
from ..scenarios.vocabulary import RECORDED_MODELS, SIDE_RUNS, Scenario
from .corrected import AskingCorrection, CorrectedMind, FlatMind, SavedCorrection, is_correction
from .human import CLONED, CONTROLS, FLAT, HUMAN, MODAL, US_RATERS, HumanMind, ModalMind
from .llm.settings import LlmSettings
from .mind import Mind
from .names import CORRECTED, LIVE, SURVEYED, function_name, instance_from_file, mind_file
from .rate_model import LEAST_SCENARIOS
from .recorded import ROLES, AgentMind, RecordedMind, bundled_mind, wording_caveat

if TYPE_CHECKING:
    from .llm.survey import Surveyor

BUNDLED_MINDS = (HUMAN, *CONTROLS, FLAT, US_RATERS, *RECORDED_MODELS, *SIDE_RUNS)
ENOUGH_TO_FIT = 30

_made_once = cache(bundled_mind)


def named_mind(name: str, ratings: Ratings) -> Mind:
    """One of BUNDLED_MINDS."""
    if name in (HUMAN, CLONED):
        return HumanMind(ratings, cloned=name == CLONED)
    if name == US_RATERS:
        (mind := HumanMind()).name = name
        return mind
    if name == FLAT:
        return FlatMind(ratings)
    return ModalMind(ratings) if name == MODAL else _made_once(name)


@dataclass(frozen=True)
class Registry:
    """Makes minds for a study of these scenarios (by default the rated ones)."""

    ratings: Ratings = field(default_factory=human_ratings)
    scenarios: tuple[Scenario, ...] = ()
    llm: LlmSettings = field(default_factory=LlmSettings)
    functions: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    """Functions from text to text, by the names that follow `llm:` or `live:`."""

    def minds(self, name: str) -> list[Mind]:
        """One mind, or several if `name` is a file with the answers of several models."""
        scenarios = self.scenarios or self.ratings.scenarios
        if name.lower() in BUNDLED_MINDS:
            return [named_mind(name.lower(), self.ratings)]
        if name.startswith(CORRECTED):
            return self._corrected(name.removeprefix(CORRECTED))
        if name.startswith((SURVEYED, LIVE)):
            from .llm.minds import SurveyedMind, live_mind

            make = live_mind if name.startswith(LIVE) else SurveyedMind
            model = name.split(":", 1)[1]
            return [make(self.functions.get(model, model), scenarios, self.llm)]
        if file := mind_file(name):
            if file.suffix == ".py":
                return [instance_from_file(file, name.rpartition(":")[2], Mind, "agents")]
            return _answered(file)
        if (answers := Path(name) / "answers.csv").is_file():
            raise InputError(f"{name} is a folder. As a mind, name its file: {answers}.")
        raise unknown_name(
            "mind",
            name,
            BUNDLED_MINDS,
            "A mind may also be an answers file, FILE.py:CLASS, llm:MODEL, live:MODEL or "
            "corrected:MIND.",
        )

    def mind(self, mind: str | Mind) -> Mind:
        """Exactly one mind."""
        if isinstance(mind, Mind):
            return mind
        first, *others = self.minds(mind)
        if others:
            raise InputError(f"{mind} holds several models, where one is needed. Split the file.")
        return first

    def scenarios_to_correct(self, surveyor: "Surveyor") -> tuple[Scenario, ...]:
        """What a correction asks its model: the study's scenarios, and rated ones to fit on.

        No further rated one is bought if enough are among the study's own or in the store.
        """
        own, rated = {s.key: s for s in self.scenarios}, {s.key for s in self.ratings.scenarios}
        if (among_own := len(rated & own.keys())) >= ENOUGH_TO_FIT:
            return self.scenarios
        need = "A correction is fitted on the model's answers to rated scenarios."
        try:
            others = those_with_texts(s for s in self.ratings.scenarios if s.key not in own)
        except InputError as error:
            raise InputError(f"{need} {error}") from None
        if among_own + len(others) < LEAST_SCENARIOS:
            raise InputError(
                f"{need} It needs the texts of {LEAST_SCENARIOS}, and has "
                f"{among_own + len(others)}. Add the rated ones to the file of `scenarios`."
            )
        stored = surveyor.stored(others)
        suffices = stored and among_own + len(stored) >= LEAST_SCENARIOS
        return (*(stored if suffices else others), *self.scenarios)

    def _corrected(self, name: str) -> list[Mind]:
        if name.startswith(SURVEYED):
            from .llm.budget import one_budget
            from .llm.survey import Surveyor

            model = name.removeprefix(SURVEYED)
            with one_budget():
                surveyor = Surveyor(self.functions.get(model, model), self.llm)
                asked = replace(self, scenarios=self.scenarios_to_correct(surveyor))
                surveyed = cast(RecordedMind, asked.mind(name))
                return [AskingCorrection(surveyed, self.ratings, surveyor)]
        minds = self.minds(name)
        if isinstance(minds[0], CorrectedMind) and mind_file(name):  # one that was saved
            return minds
        recorded = [mind for mind in minds if isinstance(mind, RecordedMind)]
        if not recorded:
            raise InputError(
                f"{name!r} cannot be corrected, as it has no survey answers. After {CORRECTED} "
                "name a bundled model, an answers file or llm:MODEL."
            )
        return [CorrectedMind(mind, self.ratings) for mind in recorded]


def _answered(file: Path) -> list[Mind]:
    if is_correction(file):
        return [SavedCorrection(file)]
    minds: list[Mind] = []
    table = read_answers(file)
    own_set = (
        f" The scenarios of {file.name} are taken to be your own. If they are NormReact's, add a "
        "column `scenario_set` that says normreact."
    ) * table.attrs["set_unnamed"]
    gaps = file.with_name("gaps.csv")
    acts = " Its audit found that a model acts otherwise: agent_answers.csv has those answers." * (
        file.name == "answers.csv" and gaps.is_file() and ",True" in gaps.read_text("utf-8")
    )
    for model, answers in table.groupby("model", sort=False):
        # A user's survey of a bundled model must be able to stand beside the bundled answers.
        name = f"{model} ({file.name})" if model in BUNDLED_MINDS else str(model)
        is_agent = set(answers["wording"]) == set(ROLES)
        minds.append((AgentMind if is_agent else RecordedMind)(name, answers))
        minds[-1].caveat = (wording_caveat(answers) + own_set + acts * (not is_agent)).strip()
    return minds


def load_mind(
    name: str | Path | Callable[[str], str],
    *,
    scenarios: str | Path | None = None,
    ratings: str | Path | None = None,
    **llm: Any,
) -> Mind:
    """Any mind by the name that a study gives it, with a working `decide`.

    A function from text to text gives the mind that asks it in context. `scenarios` and `ratings`
    are the study keys, and `llm` are a study's `llm` keys, as in `samples=3`.
    """
    try:
        settings = LlmSettings(**llm.pop("llm", {}) | llm)
    except ValidationError as error:
        raise InputError(refusal(error.errors()[0], "llm")) from None
    functions = {function_name(name): name} if callable(name) else {}
    return Registry(
        read_ratings(Path(ratings)) if ratings else human_ratings(),
        load_scenarios(str(scenarios)) if scenarios else (),
        settings,
        functions,
    ).mind(LIVE + function_name(name) if functions else str(name))
