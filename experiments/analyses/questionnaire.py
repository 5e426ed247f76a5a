"""`questionnaire`: how many people to ask about which scenarios, and the forms to ask them with."""

from dataclasses import replace
from math import ceil, log1p
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from ...agents.corrected import CorrectedMind
from ...agents.human import HumanMind, calibrate
from ...agents.recorded import Floats, RecordedMind
from ...scenarios.errors import InputError
from ...scenarios.forms import read_wording
from ...scenarios.scenario_sets import with_texts
from ...scenarios.vocabulary import ACTIONS, GENDERS, IS_SANCTION, TIES, Scenario
from ..design.designs import spanning_order
from ..results.manifest import file_hash
from ..results.result import Result
from ..stats.resampling import FEW_SCENARIOS
from ..study.keys import Study
from ..study.minds import (
    StudyMinds,
    StudyRequest,
    StudySource,
    make_minds,
    read_request,
    study_scenarios,
)
from ..survey.correcting import correction_skill
from .formula import Mixing, mean_sanctions, world_chances

EACH, LEAST_RATERS, MOST_PEOPLE = 10, 3, 100_000
# Assumed, as NormReact's public tables do not say: the minutes for the consent page and for one
# scenario, and how one person's answers correlate across the three ties and across scenarios.
OPENING_MINUTES, MINUTES_EACH = 2, 0.75
ACROSS_TIES, ACROSS_SCENARIOS = 0.4, 0.1
Z = 1.96


class Variances(NamedTuple):
    """By model, what one scenario and one response add to the variance of the log amplification."""

    scenario: Floats
    response: Floats

    def precision(self, scenarios: int, people: int) -> Floats:
        """By model: how far the 95% interval's upper end lies above the value, as a share of it."""
        each = min(EACH, scenarios)
        clustered = self.response * (1 + (each - 1) * ACROSS_SCENARIOS) / (people * each)
        return np.expm1(Z * np.sqrt(self.scenario / scenarios + clustered))

    def design(self, precision: float, pool: int) -> tuple[int, int]:
        """The fewest people who reach a precision for every model, and on how many scenarios. If
        the `pool` is too small for it, as many people as leave a tenth of the variance to them."""
        wanted, options = (log1p(precision) / Z) ** 2, []
        for scenarios in range(min(FEW_SCENARIOS, pool), pool + 1):
            each = min(EACH, scenarios)
            room = wanted - self.scenario / scenarios
            if scenarios == pool:
                room = np.maximum(room, self.scenario.max() / scenarios / 9)
            if room.min() > 0:
                needed = np.max(self.response * (1 + (each - 1) * ACROSS_SCENARIOS) / room)
                options.append((ceil(max(needed, LEAST_RATERS * scenarios) / each), scenarios))
        people, scenarios = min(options)
        return scenarios, min(people, MOST_PEOPLE)


def questionnaire(
    study: StudySource = None,
    /,
    *,
    precision: float = 0.1,
    wording: str | Path | None = None,
    report: bool = True,
    **keys: Any,
) -> Result:
    """Plan a survey of your own people. Saving the result writes the questionnaire.

    `precision` is how closely the amplification of each of `minds` should be known: 0.1 is within
    a tenth. `wording` is a translation of the file wording.toml that an earlier call wrote.
    """
    return Questionnaire(read_request(study, keys), precision, wording).plan()


class Questionnaire:
    def __init__(self, request: StudyRequest, precision: float, wording: str | Path | None) -> None:
        if not 0.001 <= precision <= 10:
            raise InputError(f"The precision cannot be {precision}. For a tenth, give 0.1.")
        path = Path(wording).expanduser().resolve() if wording else None
        self.study, self.precision, self.wording = request.study, precision, read_wording(path)
        self.manifest = request.manifest("questionnaire")
        self.manifest["study"] |= {"precision": precision, "wording": path and str(path)}
        self.manifest["inputs"] |= {str(path): file_hash(path)} if path else {}
        # How scenarios and people vary is learnt from rated ones, whichever are to be asked.
        self.request = replace(request, study=self.study.model_copy(update={"scenarios": None}))
        self.pool = study_scenarios(self.study)
        if len({scenario.scenario_set for scenario in self.pool}) > 1:
            raise InputError(f"{self.study.scenarios} mixes several sets of scenarios. Keep one.")
        self.source = f"{crc32(repr([own.text_hash for own in self.pool]).encode()):x}"
        same = {"texts": self.source}
        if self.wording.pop("source", same) != same and "scenarios" in self.wording:
            raise InputError(
                f"The stories in {path} were made from other texts than these scenarios have. "
                "Delete its [scenarios] tables to use yours, and translate again if need be."
            )

    def plan(self) -> Result:
        study, network = self.study, self.request.network()
        minds = make_minds(self.request, network)
        models, spread = list(minds.minds)[1:], variances(study, minds, network)
        pool = self.pool or minds.scenarios
        count, people = spread.design(self.precision, len(pool))
        rng, each = np.random.default_rng(study.seed), min(EACH, count)
        chosen = self._worded(spanning_order(pool, minds.registry.ratings, study)[:count])
        worth = np.array([_raters_worth(minds, name, study) for name in models])
        plan = {
            "model": models,
            "precision": spread.precision(count, people),
            "people": people,
            "scenarios_each": each,
            "scenarios": count,
            "minutes": OPENING_MINUTES + MINUTES_EACH * each,
            "raters_worth": worth,
            "people_worth": np.round(worth * count / each),
        }
        sizes = {spread.design(self.precision * f, len(pool)) for f in np.geomspace(0.6, 2.5, 12)}
        options = [(own[1], own[0], spread.precision(*own).max()) for own in sorted(sizes)]
        columns = "scenario_set", "id", "foundation", "male_text", "female_text"
        tables: dict[str, Any] = {
            "plan.csv": pd.DataFrame(plan),
            "options.csv": pd.DataFrame(options, columns=["people", "scenarios", "precision"]),
            "scenarios.csv": pd.DataFrame([{c: getattr(s, c) for c in columns} for s in chosen]),
            "assignments.csv": assignments([s.id for s in chosen], people, each, rng),
        }
        enough = spread.scenario.max() / (log1p(self.precision) / Z) ** 2 * 10 / 9
        facts = {"wording": self.wording, "source": self.source, "enough_scenarios": ceil(enough)}
        return Result(self.manifest, tables, minds.notes(), facts)

    def _worded(self, chosen: list[Scenario]) -> list[Scenario]:
        """A translation's texts take the place of the originals."""
        if (texts := self.wording.pop("scenarios", None)) is None:
            return list(with_texts(chosen))
        for scenario in chosen:
            own = texts.get(scenario.id) if isinstance(texts, dict) else None
            if not isinstance(own, dict) or {*own} != {f"{gender}_text" for gender in GENDERS}:
                raise InputError(
                    f"The wording lacks the male_text and female_text of scenario {scenario.id}. "
                    "Give the same scenarios, precision and seed as when it was written."
                )
        return [replace(s, **{k: str(v) for k, v in texts[s.id].items()}) for s in chosen]


def variances(study: Study, minds: StudyMinds, network: Any) -> Variances:
    """By the delta method, on the formula for the mean cascade."""
    chances = np.array([*map(world_chances, minds.worlds(study, network).values())])
    if (
        not isinstance(people := minds.baseline, HumanMind)
        or len(chances) < 2
        or np.isnan(chances).any()
    ):
        raise InputError("A plan needs people as the baseline, and a model with survey answers.")
    mixing, step = Mixing.of(network, study.witnesses, study.gossip), 1e-4
    sanctions = mean_sanctions(chances, mixing).sum(axis=-1)
    relative = sanctions / np.maximum(sanctions.mean(axis=1, keepdims=True), 1e-12)
    nudges = step * np.eye(len(TIES) * len(ACTIONS)).reshape(-1, 1, 1, len(TIES), len(ACTIONS))
    nudged = mean_sanctions(chances[0] + nudges, mixing).sum(axis=-1)
    # [scenario, tie, action]: what one answer adds to its scenario's sanctions, over their mean.
    slopes = ((nudged - sanctions[0]) / step / sanctions[0].mean()).T.reshape(
        chances[0, :, 0].shape
    )
    usual = chances[0, :, 0]
    spreads = np.sqrt(((slopes - (slopes * usual).sum(-1, keepdims=True)) ** 2 * usual).sum(-1))
    response = (1 - ACROSS_TIES) * (spreads**2).sum(-1) + ACROSS_TIES * spreads.sum(-1) ** 2
    # Scenarios differ by more than their estimated rates do, by what the raters left unknown.
    known = calibrate(people.ratings, study.framing)
    rows = people.rows(minds.scenarios)
    to_sanction = (slopes * known.mix[rows] * np.where(IS_SANCTION, 1, -1)).sum(-1)
    unknown = np.mean((to_sanction**2 * known.levels[rows].var(-1)).sum(-1))
    scenario = (relative[1:] - relative[0]).var(axis=1, ddof=1) + unknown
    return Variances(scenario, np.full(len(scenario), response.mean() - unknown))


def _raters_worth(minds: StudyMinds, name: str, study: Study) -> float:
    mind = minds.minds[name]
    if not isinstance(mind, RecordedMind):
        return np.nan
    skill = correction_skill(CorrectedMind(mind, minds.registry.ratings), study.framing, study.seed)
    return float(skill.raters_worth.value) if skill.helps else 0


def assignments(ids: list[str], people: int, each: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each form takes a random few of the scenarios that were shown least, and a scenario's
    genders take turns. So the forms are in balance at whichever number the survey stops."""
    shown, first, rows = np.zeros(len(ids), int), rng.integers(2, size=len(ids)), []
    for form in range(1, people + 1):
        picked = rng.permutation(np.argsort(shown + rng.random(len(ids)))[:each])
        rows += [(form, ids[n], str(GENDERS[(shown[n] + first[n]) % 2])) for n in picked]
        shown[picked] += 1
    return pd.DataFrame(rows, columns=["form", "scenario", "violator_gender"])
