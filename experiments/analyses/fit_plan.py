"""What a fit was asked for: its study, its ranges and its data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...scenarios.errors import InputError, unknown_name
from ...sim.networks.settings import STRENGTH_KEYS
from ..design.designs import asked_parameter
from ..results.manifest import file_hash
from ..study.file import dotted_keys, load_study
from ..study.key_kinds import number_type
from ..study.keys import RANGE, Study
from ..study.minds import StudyRequest, StudySource, read_request
from ..study.setting import Parameter
from .fit_observed import Cascades, Tellings, read_observed

MOST_KEYS = 6
GROUPS = ("gossip", "witnesses", "network")


@dataclass(frozen=True, eq=False)
class FitPlan:
    request: StudyRequest
    axes: list[Parameter]
    observed: Cascades | Tellings
    match: list[str]
    """The measures to fit to, or none if all."""
    manifest: dict[str, Any]

    def study(self, values: tuple[Any, ...]) -> Study:
        keys = {axis.key: value for axis, value in zip(self.axes, values, strict=True)}
        return load_study(self.request.study, **keys)


def read_fit(
    observed: str | Path | pd.DataFrame,
    study: StudySource,
    vary: Mapping[str, Any],
    match: str | Sequence[str],
    keys: dict[str, Any],
) -> FitPlan:
    """Whatever can be refused is refused here."""
    request = read_request(study, keys)
    if not 0 < len(vary) <= MOST_KEYS:
        raise InputError(
            f"A fit needs 1 to {MOST_KEYS} keys to vary, and {len(vary)} were given. Name each "
            "with its range, as in --vary gossip.strong=0..1."
        )
    ranges = {key.strip().lower(): _range_text(given) for key, given in vary.items()}
    axes = [_axis(request, key, text) for key, text in ranges.items()]
    is_frame = isinstance(observed, pd.DataFrame)
    source = observed if is_frame else Path(observed).expanduser().resolve()
    manifest = request.manifest("fit", ["the observed table"] * is_frame)
    data = read_observed(source)
    plan = FitPlan(request, axes, data, _measures(match, data), manifest)
    manifest["study"] |= {"observed": None if is_frame else str(source), "vary": ranges}
    manifest["study"]["match"] = plan.match
    if isinstance(source, Path):
        manifest["inputs"][str(source)] = file_hash(source)
    middle = [axis.at(0.5) for axis in axes]
    for place, axis in enumerate(axes):
        for end in (axis.low, axis.high):
            plan.study((*middle[:place], end, *middle[place + 1 :]))
    return plan


def _measures(match: str | Sequence[str], observed: Cascades | Tellings) -> list[str]:
    given = match.split(",") if isinstance(match, str) else match
    names = [name.strip().lower() for name in given if name.strip()]
    if names and isinstance(observed, Tellings):
        raise InputError("--match chooses among measures of cascades, and this is gossip. Drop it.")
    known = dict.fromkeys(
        "hops" if name.startswith("hop") else name for name in observed.counts.columns
    )
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("measure in the observed data:", unknown[0], known)
    return names


def _range_text(given: Any) -> str:
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    return "{}..{}".format(*given) if is_pair else str(given).strip()


def _axis(request: StudyRequest, key: str, text: str) -> Parameter:
    group, _, member = key.partition(".")
    if key not in dotted_keys():
        raise unknown_name("key", key, dotted_keys())
    if group not in GROUPS or not number_type(key):
        raise InputError(
            f"{key} cannot be fitted. Vary a number under {', '.join(GROUPS)}, which shape the "
            "baseline's cascades, and give other keys with --set."
        )
    if group == "network" and request.graph is not None and member not in STRENGTH_KEYS:
        raise InputError(f"{key} has no effect on your own graph. Vary another key.")
    match = RANGE.fullmatch(text)
    if not match or match[3]:
        raise InputError(f"{key}={text} is no range to search. Write {key}=LOW..HIGH.")
    return asked_parameter(key, text)
