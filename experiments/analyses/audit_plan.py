"""Which societies an audit covers: the bundled settings, or the user's own study."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from ...scenarios.settings import flattened, merged, nested
from ..study.costs import study_costs
from ..study.file import load_study
from ..study.keys import Study
from ..study.minds import StudyRequest, StudySource, read_request
from ..study.setting import SETTINGS, setting_parameters

SOCIETY_KEYS = {"network", "witnesses", "gossip"}


@dataclass(frozen=True, eq=False)
class AuditPlan:
    requests: dict[str, StudyRequest]
    """By setting. They differ in their societies alone, so one set of minds serves them all."""
    manifest: dict[str, Any]


def read_plan(source: StudySource, keys: dict[str, Any]) -> AuditPlan:
    """A setting, a network of one's own, or a study that describes a society is audited alone.
    Any other keys are laid over each of the bundled settings."""
    request = read_request(source, keys)
    study, manifest = request.study, request.manifest("audit")
    if (
        "setting" in study.model_fields_set
        or request.network_is_given
        or SOCIETY_KEYS & load_study(source).model_fields_set
    ):
        return AuditPlan({study.setting: request}, manifest)
    # On a rerun, a default written into the manifest would win over the settings' values.
    supplied = {
        "setting",
        *(key.partition(".")[0] for name in SETTINGS for key in setting_parameters(name)),
    }
    kept = {key: value for key, value in manifest["study"].items() if key not in supplied}
    for key, value in flattened(study.model_dump(mode="json", exclude_unset=True)):
        if key.partition(".")[0] in supplied:
            kept = merged(kept, nested({key: value}, Study))
    requests = {name: replace(request, study=load_study(study, setting=name)) for name in SETTINGS}
    return AuditPlan(requests, manifest | {"study": kept})


def audit_costs(plan: AuditPlan) -> str:
    """What a dry run says. A survey is made once, and a live mind meets each setting once."""
    sizes = {request: request.network().people - 1 for request in plan.requests.values()}
    largest = max(sizes, key=lambda request: sizes[request])
    decisions = sum(request.study.incidents * people for request, people in sizes.items())
    return (
        f"The audit covers: {', '.join(plan.requests)}. Varying the assumptions calls no model.\n"
        + study_costs(largest.study, ceil(decisions / sizes[largest]))
    )
