"""What the calling process does before the fan-out: read files, make minds, and name each point."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from ...agents.llm.budget import one_budget
from ...agents.mind import Mind
from ...agents.mind_names import LISTED
from ...agents.recorded import RecordedMind
from ...sim.network import Network
from ..study.file import input_files
from ..study.keys import SourceKeys, Study
from ..study.minds import StudyMinds, StudyRequest, make_minds
from .policies_plan import Policies
from .sweep_kinds import point_judges, point_policies
from .sweep_plan import SweepPlan, study_text
from .sweep_points import Job, MadeJudges, Shared, every_mind, users_classes
from .sweep_store import FORMAT_VERSION, code_version

MIND_KEYS = {"minds", "baseline", "framing", "llm", *SourceKeys.model_fields}


def minds_name(study: Study, policies: Policies) -> str:
    """What points that can share their minds have in common."""
    keys = MIND_KEYS | ({"network"} if LISTED in study.minds else set())
    return _digest(study_text(study, keys), *point_judges(study, policies))


def _digest(*parts: str | bytes) -> str:
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()


class Preparation:
    """Each distinct set of minds is made, and so surveyed, once, all under one budget."""

    def __init__(self, plan: SweepPlan) -> None:
        self.plan, self.shared = plan, Shared(is_live=bool(plan.live))
        self._contents: dict[str | None, str] = {None: ""}
        self._unknown: set[str] = set()
        self.keys: dict[int, str] = {}
        """By the number of each point that has no fault."""
        self.passing: set[str] = set()
        """The keys of points that rest on what no hash can hold, and so are never reused."""
        with one_budget():
            for number, study in plan.studies():
                job = self._job("", study)
                files = [plan.manifest["inputs"][str(file)] for file in input_files(study)]
                contents = self._contents[job.study_minds], self._contents[job.network], *files
                key = _digest(str(FORMAT_VERSION), code_version(), study_text(study), *contents)
                self.keys[number] = key
                if has_own_policy := _has_own_policy(study):
                    self.shared.runs_users_code = True
                if has_own_policy or job.study_minds in self._unknown:
                    self.passing.add(key)
        self.shared.runs_users_code |= bool(self.shared.own_modules())

    def job(self, number: int) -> Job:
        return self._job(self.keys[number], self.plan.study(number))

    def _job(self, key: str, study: Study) -> Job:
        """Reads the network and makes the minds, unless an earlier point has."""
        request, network = replace(self.plan.request, study=study), None
        if request.network_is_given:
            network = study_text(study, {"network"})
            if network not in self._contents:
                self.shared.networks[network] = request.network()
                self._contents[network] = _network_content(self.shared.networks[network])
        policies = point_policies(study)
        if (study_minds := minds_name(study, policies)) not in self._contents:
            self._make_minds(
                study_minds, request, policies, self.shared.networks.get(network or "")
            )
        return Job(key, study, study_minds, policies, network)

    def _make_minds(
        self, name: str, request: StudyRequest, policies: Policies, network: Network | None
    ) -> None:
        study = request.study
        study_minds = make_minds(request, network, control=study.sweep.command != "run")
        judges = {
            judge: study_minds.minds.get(judge) or study_minds.registry.mind(judge)
            for judge in point_judges(study, policies)
        }
        study_minds = replace(
            study_minds, registry=MadeJudges(study_minds.registry.ratings, judges=judges)
        )
        self.shared.study_minds[name] = study_minds
        contents = [_mind_content(mind, study_minds, study) for mind in every_mind(study_minds)]
        self._contents[name] = _digest(repr(study_minds.scenarios), *filter(None, contents))
        if None in contents or any(map(users_classes, judges.values())):
            self._unknown.add(name)

    def notes(self) -> list[str]:
        """Ask after running, as live minds keep count of failures."""
        notes = [note for network in self.shared.networks.values() for note in network.notes]
        for study_minds in self.shared.study_minds.values():
            notes += study_minds.notes()
            notes += [
                f"{mind.label}: {mind.caveat}" for mind in every_mind(study_minds) if mind.caveat
            ]
        if self.passing:
            notes.append(
                "Points that ask a live model or run your own code are computed anew in every "
                "sweep, as what they rest on may have changed. No stored answer is bought again."
            )
        return notes


def _has_own_policy(study: Study) -> bool:
    without_minds = study.model_copy(update={"minds": (), "baseline": None})
    return any(file.suffix.lower() == ".py" for file in input_files(without_minds))


def _network_content(network: Network) -> str:
    people = [pd.DataFrame(columns).to_csv() for columns in (network.attributes, network.names)]
    return _digest(network.bounds.tobytes(), network.contacts.tobytes(), *people)


def _mind_content(mind: Mind, study_minds: StudyMinds, study: Study) -> str | None:
    """A hash of all that a mind will answer, or None if that cannot be known beforehand.

    A mind that is asked may rest on anything: a server, a store of answers, a data file.
    """
    scenarios = [
        scenario for scenario in study_minds.scenarios if mind.covers(scenario, study.framing)
    ]
    if not scenarios:
        return _digest(mind.label)
    table, own = mind.table(scenarios, study.framing), users_classes(mind)
    # Intervals look behind the tables of our own minds, where a user's subclass may differ.
    if table is None or (own and {*type(mind).__mro__} - {*own, Mind, object}):
        return None
    arrays = [mind.emotions(scenarios), *vars(table).values()]
    parts = [b"" if array is None else np.asarray(array, float).tobytes() for array in arrays]
    if isinstance(mind, RecordedMind):  # a survey that is asked again may give other samples
        parts.append(mind.answers.to_csv().encode())
    return _digest(mind.label, repr([scenario.key for scenario in scenarios]), *parts)
