"""What differs between sweeps of `compare`, `run` and `policies`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...scenarios.errors import InputError
from ...sim.society.policy_parts import judge_names
from ...sim.society.settings import SocietyKeys
from ..study.keys import Study
from ..study.minds import StudyMinds
from .policies_plan import DEFAULT_REPLICATES, Policies, choose_policies
from .policies_trials import NetworkOf
from .policies_verdict import LEAST_SOCIETIES
from .sweep_cascade_point import compare_point
from .sweep_society_point import policies_point, policy_findings, policy_measures, run_point
from .sweep_verdicts import ratio_findings, ratio_measures

OVER_TIME_KEYS = (*SocietyKeys.model_fields, "policies", "with_policy", "outcomes")
COMPARE_KEYS = ("incidents", "tipping")


@dataclass(frozen=True)
class Kind:
    measure: Callable[[Study, StudyMinds, Policies, NetworkOf, int], dict[str, Any]]
    """A point's tables, among them `sweep` and, with a row for each mind, `verdicts`."""
    idle_keys: tuple[str, ...]
    """The study keys, or groups of them, that change nothing in its tables."""
    replicates: int = 5
    findings: Callable[[pd.DataFrame], dict[str, Any]] = ratio_findings
    """From verdicts to the statements whose robustness is reported."""
    measures: Callable[[pd.DataFrame], dict[str, Any]] = ratio_measures
    """From verdicts to the numbers whose sensitivity is reported."""


KINDS = {
    "compare": Kind(compare_point, ("pile_on", "choice", *OVER_TIME_KEYS)),
    "run": Kind(run_point, ("pile_on", "choice", *COMPARE_KEYS, "policies")),
    "policies": Kind(
        policies_point,
        ("pile_on", "choice", *COMPARE_KEYS, "with_policy"),
        DEFAULT_REPLICATES["policies"],
        policy_findings,
        policy_measures,
    ),
}


def point_policies(study: Study) -> Policies:
    """The policies that a point follows, checked, and loaded from their files."""
    command = study.sweep.command
    if command == "policies" and (study.replicates or LEAST_SOCIETIES) < LEAST_SOCIETIES:
        raise InputError(
            f"A verdict on policies needs {LEAST_SOCIETIES} replicates or more. Raise replicates."
        )
    return {} if command == "compare" else choose_policies(command, study)


def point_judges(study: Study, policies: Policies) -> list[str]:
    return sorted({name for parts in policies.values() for name in judge_names(study, parts)})
