"""From a sweep's study to the study of each point. Whatever can be refused is refused here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...agents.mind_names import LIVE
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import flattened
from ...sim.networks.settings import STRENGTH_KEYS
from ..results.manifest import PACING_KEYS, file_hash
from ..study.file import anchor_paths, input_files, nested, validated
from ..study.key_kinds import key_words
from ..study.keys import Study
from ..study.minds import StudyRequest, StudySource, read_request
from ..study.setting import SETTINGS, setting_parameters
from .sweep_assumptions import KIND, SETTING, is_idle, robust_design
from .sweep_design import design_points, read_axis
from .sweep_kinds import KINDS, point_judges, point_policies

FIXED_KEYS = ("sweep", "format_version", "tipping.key")


def read_plan(source: StudySource, keys: dict[str, Any]) -> "SweepPlan":
    """Take the public function's arguments. Files that a study file varies are relative to it."""
    request = read_request(source, keys)
    typed = dict(
        flattened(nested({k: v for k, v in keys.items() if k.lower().startswith("sweep")}, Study))
    )
    vary = dict(request.study.sweep.vary)
    for key, values in vary.items():
        in_file = isinstance(source, str | Path) and f"sweep.vary.{key}" not in typed
        folder = Path(str(source)).parent if in_file else Path.cwd()
        if not isinstance(values, str):
            vary[key] = [_anchored(key, value, folder) for value in values]
    sweep = request.study.sweep.model_copy(update={"vary": vary})
    return SweepPlan(replace(request, study=request.study.model_copy(update={"sweep": sweep})))


def _anchored(key: str, value: Any, folder: Path) -> Any:
    if not isinstance(value, str | list):
        return value
    value = nested({key: value}, Study)
    anchor_paths(value, Study, folder)
    while isinstance(value, dict):
        (value,) = value.values()
    return value


def study_text(study: Study, keys: Any = None) -> str:
    """All of a study, or of those `keys`, that bears on its numbers."""
    values = study.model_dump(mode="json", include=keys, exclude={"llm": set(PACING_KEYS)})
    return json.dumps(values, sort_keys=True)


class SweepPlan:
    """A sweep's axes and points. Points are numbered from 0, and their studies made on demand."""

    def __init__(self, request: StudyRequest) -> None:
        self.request, study = request, request.study
        sweep = study.sweep
        self.command, self.kind = sweep.command, KINDS[sweep.command]
        self.design = sweep.design or ("latin_hypercube" if sweep.robustness else "grid")
        self.axes = [read_axis(key, given) for key, given in sweep.vary.items()]
        for axis in self.axes:
            self._refuse_idle(axis.key)
        if sweep.robustness:
            given = request.network_is_given or "network.file" in sweep.vary
            self.axes, self.points = robust_design(study, self.axes, self.design, not given)
        else:
            self.points = design_points(self.axes, self.design, sweep.samples, study.seed)
        self.keys = [axis.key for axis in self.axes]
        self.tipping_key = self._tipping_key()
        # A point's study says nothing of the sweep around it, so other sweeps can reuse it.
        self._base = study.model_dump(
            exclude_unset=True, exclude={"sweep": True, "tipping": {"key"}}
        )
        self.replicates = study.replicates or self.kind.replicates
        self._base |= {"sweep": {"command": self.command}, "replicates": self.replicates}
        self.faults: dict[int, str] = {}
        """Why the values of these points do not go together."""
        self.live: set[str] = set()
        """The minds that are asked in context at some point."""
        self.manifest = request.manifest("sweep")
        self.manifest["inputs"] |= {str(file): file_hash(file) for file in self._check_points()}
        self.manifest["words"] = {key: key_words(key) for key in self.keys}
        self._leave_to_settings()

    def _leave_to_settings(self) -> None:
        """Where what a setting supplies differs by point, the manifest must not fix it."""
        study = self.request.study
        switches = (SETTING, KIND, "network.file", "society.mechanisms")
        if not any(key in switches or key.endswith(".on") for key in study.sweep.vary):
            return
        names = SETTINGS if SETTING in self.keys else filter(None, [study.setting])
        for key in {key for name in names for key in setting_parameters(name)} - dict(
            flattened(study)
        ).keys():
            *groups, last = key.split(".")
            del reduce(getitem, groups, self.manifest["study"])[last]

    def _refuse_idle(self, key: str) -> None:
        group, _, member = key.partition(".")
        if key in FIXED_KEYS or group in FIXED_KEYS or (group == "llm" and member in PACING_KEYS):
            raise InputError(f"{key} holds for the whole sweep, and cannot vary. Set it once.")
        if group in self.kind.idle_keys:
            users = [name for name, kind in KINDS.items() if group not in kind.idle_keys]
            remedy = f"Set sweep.command to {' or '.join(users)}" if users else "Vary another key"
            raise InputError(f"{key} has no effect on a sweep of `{self.command}`. {remedy}.")
        if group == "network" and self.request.graph is not None and member not in STRENGTH_KEYS:
            raise InputError(f"{key} has no effect on your own graph. Vary another key.")

    def _tipping_key(self) -> str | None:
        numbers = [a.key for a in self.axes if a.is_numeric and a.varies]
        numbers = [key for key in numbers if key not in ("seed", "replicates", "incidents")]
        asked = self.request.study.tipping.key
        if self.design != "grid" or self.command != "compare":
            if asked:
                raise InputError("tipping.key needs a grid of `compare` studies. Remove it.")
            return None
        if asked and not numbers:
            raise InputError(f"tipping.key needs a number that varies. Add --vary {asked}=A..B.")
        if asked and asked.lower() not in numbers:
            raise unknown_name("tipping.key", asked, numbers, "It must be a number that varies.")
        return asked.lower() if asked else next(iter(numbers), None)

    def _values(self, number: int) -> dict[str, Any]:
        point = dict(zip(self.keys, self.points[number], strict=True))
        values, asked = nested(self._base | point, Study), self.request.study.sweep.vary
        for key in point.keys() - asked.keys():  # what robustness varies, but this family lacks
            if is_idle(key, point.get(KIND, "")):
                del values["network"][key.removeprefix("network.")]
        return values

    def _check_points(self) -> list[Path]:
        """Refuse a value that is wrong by itself, and return the files that some point reads."""
        files: dict[Path, None] = {}
        for number in range(len(self.points)):
            try:
                study = self.study(number)
            except InputError as error:
                if self._has_wrong_value(number):
                    raise
                self.faults[number] = str(error)
                continue
            files |= dict.fromkeys(input_files(study))
            names = (
                *study.minds,
                study.baseline or "",
                *point_judges(study, point_policies(study)),
            )
            self.live |= {name for name in names if name.startswith(LIVE)}
        if len(self.faults) == len(self.points):
            raise InputError(self.faults[0])
        return list(files)

    def _has_wrong_value(self, number: int) -> bool:
        try:
            Study.model_validate(self._values(number))
        except ValidationError as error:
            return any(
                fault["type"] != "value_error" or ".".join(map(str, fault["loc"])) in self.keys
                for fault in error.errors()
            )
        return False

    def study(self, number: int) -> Study:
        return validated(Study, self._values(number))

    def studies(self) -> Iterator[tuple[int, Study]]:
        """Each point that has no fault, with its number."""
        return ((n, self.study(n)) for n in range(len(self.points)) if n not in self.faults)

    def widens(self, earlier: Mapping[str, Any]) -> bool:
        """Whether this sweep has every point of the result with that manifest."""
        if earlier.get("command") != "sweep" or earlier["objects"] or self.manifest["objects"]:
            return False
        if not earlier["inputs"].items() <= self.manifest["inputs"].items():
            return False
        try:
            plans = read_plan(None, earlier["study"]), self
        except InputError:
            return False
        theirs, ours = ({hash(study_text(study)) for _, study in p.studies()} for p in plans)
        return theirs <= ours
