"""Computing one point, from nothing but what the calling process has prepared."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...agents.mind import Mind
from ...agents.registry import Registry
from ...scenarios.errors import InputError
from ...sim.network import Network
from ...sim.networks.build import build_network
from ...sim.networks.statistics import network_statistics
from ..study.keys import Study
from ..study.minds import StudyMinds
from .policies_plan import Policies
from .sweep_kinds import KINDS
from .sweep_store import encode


@dataclass(frozen=True)
class MadeJudges(Registry):
    """Stands in for the study's registry, so that no worker reads a file or asks a model."""

    judges: dict[str, Mind] = field(default_factory=dict)

    def minds(self, name: str) -> list[Mind]:
        return [self.judges[name]]


def every_mind(study_minds: StudyMinds) -> list[Mind]:
    judges = study_minds.registry.judges if isinstance(study_minds.registry, MadeJudges) else {}
    return [*study_minds.minds.values(), *study_minds.listed.values(), *judges.values()]


def users_classes(mind: Mind) -> list[type]:
    ours = ("normcascade", "builtins")
    return [kind for kind in type(mind).__mro__ if kind.__module__.partition(".")[0] not in ours]


@dataclass(eq=False)
class Shared:
    """The minds, and the networks that cannot be generated, under the names that jobs use."""

    study_minds: dict[str, StudyMinds] = field(default_factory=dict)
    networks: dict[str, Network] = field(default_factory=dict)
    is_live: bool = False
    """Whether a model is asked during cascades, under a budget that only this process keeps."""
    runs_users_code: bool = False

    def own_modules(self) -> set[str]:
        """The modules of users' own classes."""
        minds = (mind for made in self.study_minds.values() for mind in every_mind(made))
        return {kind.__module__ for mind in minds for kind in users_classes(mind)}


class Job(NamedTuple):
    key: str
    """A hash of all that decides the point's numbers."""
    study: Study
    study_minds: str
    policies: Policies
    network: str | None


class Finished(NamedTuple):
    key: str
    content: bytes = b""
    error: str = ""
    whole: bool = True
    """False if answers were missing, which another try may get."""


def compute(shared: Shared, job: Job, threads: int) -> Finished:
    study, statistics = job.study, []

    def network_of(seed: int) -> Network:
        given = job.network is not None and shared.networks[job.network]
        network = given or build_network(study.network, seed)
        if not (given and statistics):
            statistics.append(network_statistics(network))
        return network

    try:
        kind = KINDS[study.sweep.command]
        tables = kind.measure(
            study, shared.study_minds[job.study_minds], job.policies, network_of, threads
        )
        whole = not np.any(tables["verdicts"]["gaps"])
        tables["network"] = {
            name: [np.mean([own[name] for own in statistics])] for name in statistics[0]
        }
        return Finished(job.key, encode(tables), whole=whole)
    except InputError as error:
        return Finished(job.key, error=str(error))
    except Exception as error:  # a user's mind may raise anything, and other points must go on
        return Finished(job.key, error=f"{type(error).__name__}: {error}")
