"""The design of a sweep: what it varies, and the study at each of its points."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...scenarios.errors import InputError, unknown_name
from ...scenarios.settings import flattened, nested
from ...sim.networks.settings import COMMON_KEYS, FAMILY_KEYS, GENERATOR_KEYS, STRENGTH_KEYS
from ...sim.society.settings import SocietyKeys
from ..design import designs
from ..design.designs import Parameter, parameters
from ..results.manifest import PACING_KEYS, file_hash, without_pacing
from ..study.file import anchor_paths, input_files, load_study, validated
from ..study.key_kinds import key_value, key_words
from ..study.keys import Study
from ..study.minds import StudyRequest, StudySource, read_request
from ..study.setting import SETTINGS, setting_parameters

FIXED_KEYS = ("sweep", "format_version", "tipping.key")
REPLICATES = {"compare": 5, "run": 5, "policies": 10}
OVER_TIME = {*SocietyKeys.model_fields, "policies", "with_policy", "outcomes"} - {"weights"}
IDLE_KEYS = {
    "compare": {"pile_on", "choice", "weights", *OVER_TIME},
    "run": {"pile_on", "choice", "incidents", "tipping", "policies"},
    "policies": {"pile_on", "choice", "incidents", "tipping", "with_policy"},
}
"""The keys, or groups of them, that change nothing in a sweep of each command."""
KIND, SETTING = "network.kind", "setting"
SHAPES = {f"network.{name}" for name in GENERATOR_KEYS if name not in COMMON_KEYS}


def read_plan(source: StudySource, keys: dict[str, Any]) -> "SweepPlan":
    """Take the public function's arguments. Files that a study file varies are relative to it."""
    request = read_request(source, keys)
    typed = nested({k: v for k, v in keys.items() if k.lower().startswith("sweep")}, Study)
    typed = dict(flattened(nested(typed.get("sweep", {}).get("vary", {}), Study)))
    vary = dict(request.study.sweep.vary)
    for key, values in vary.items():
        in_file = isinstance(source, str | Path) and key not in typed
        if not isinstance(values, str):
            folder = Path(str(source)).parent if in_file else Path.cwd()
            vary[key] = [_anchored(key, value, folder) for value in values]
    sweep = request.study.sweep.model_copy(update={"vary": vary})
    return SweepPlan(replace(request, study=request.study.model_copy(update={"sweep": sweep})))


def _anchored(key: str, value: Any, folder: Path) -> Any:
    if not isinstance(value, str | list):
        return value
    anchor_paths(values := nested({key: value}, Study), Study, folder)
    return next(flattened(values))[1]


class SweepPlan:
    def __init__(self, request: StudyRequest) -> None:
        self.request, study = request, request.study
        sweep, self.command = study.sweep, study.sweep.command
        self.design = sweep.design or ("latin_hypercube" if sweep.robustness else "grid")
        self.replicates = study.replicates or REPLICATES[self.command]
        for key in sweep.vary:
            self._refuse_idle(key)
        self.parameters = {k: designs.asked_parameter(k, v, study) for k, v in sweep.vary.items()}
        self.points = self._robust_points() if sweep.robustness else self._draw(self.parameters)
        self.varying = [key for key, own in self.parameters.items() if own.varies]
        self.tipping_key = self._tipping_key()
        self.x_axis = sweep.x_axis and self._varied("sweep.x_axis", sweep.x_axis, self.varying)
        self.studies: dict[int, Study] = {}
        self.faults: dict[int, str] = {}
        """By the number of each point: its study, or why its values do not go together."""
        self._make_studies()
        self.manifest = self._manifest()

    def _refuse_idle(self, key: str) -> None:
        group, _, member = key.partition(".")
        if key in FIXED_KEYS or group in FIXED_KEYS or (group == "llm" and member in PACING_KEYS):
            raise InputError(f"{key} holds for the whole sweep, and cannot vary. Set it once.")
        if group in IDLE_KEYS[self.command]:
            users = [command for command, idle in IDLE_KEYS.items() if group not in idle]
            remedy = f"Set sweep.command to {' or '.join(users)}" if users else "Vary another key"
            raise InputError(f"{key} has no effect on a sweep of `{self.command}`. {remedy}.")
        if group == "network" and self.request.graph is not None and member not in STRENGTH_KEYS:
            raise InputError(f"{key} has no effect on your own graph. Vary another key.")

    def _draw(self, varied: designs.Parameters) -> list[designs.Point]:
        study = self.request.study
        size = {"count": study.sweep.samples} if study.sweep.samples else {}
        if self.design == "grid":
            return designs.grid(varied, **size)
        sample = designs.sobol if self.design == "sobol" else designs.hypercube
        return sample(varied, seed=study.seed, **size)

    def _robust_points(self) -> list[designs.Point]:
        """Vary all that is assumed. Each setting has its own ranges, so the design says only how
        far along them a point lies."""
        study, asked = self.request.study, dict(self.parameters)
        generated = not (self.request.network_is_given or "network.file" in asked)
        names = asked[SETTING].levels if SETTING in asked else [study.setting]
        studies = {name: load_study(study, setting=name) for name in names}
        ranges = {name: parameters(own, self.command, generated) for name, own in studies.items()}
        for key, own in chain(*(each.items() for each in ranges.values())):
            known = self.parameters.setdefault(key, own)
            if key not in asked and known is not own:
                ends = {"low": min(known.low, own.low), "high": max(known.high, own.high)}
                self.parameters[key] = replace(known, levels=(), **ends)
        parts = {key: Parameter(key, low=0.0, high=1.0) for key in self.parameters} | asked
        points = self._draw(parts)
        for point in points:
            name = point.get(SETTING, study.setting)
            for key in parts.keys() - asked.keys():
                own = ranges[name].get(key)
                point[key] = own.at(point[key]) if own else key_value(studies[name], key)
        return points

    def _tipping_key(self) -> str | None:
        numbers = [
            key
            for key in self.varying
            if key not in ("seed", "replicates", "incidents")
            and all(type(point[key]) in (int, float) for point in self.points)
        ]
        asked = self.request.study.tipping.key
        if self.design == "grid" and self.command == "compare":
            return (
                self._varied("tipping.key", asked, numbers) if asked else next(iter(numbers), None)
            )
        if asked:
            raise InputError("tipping.key needs a grid of `compare` studies. Remove it.")
        return None

    def _varied(self, name: str, asked: str, keys: list[str]) -> str:
        if not keys:
            raise InputError(f"{name} needs a number that varies. Add --vary {asked}=A..B.")
        if found := [key for key in keys if key.lower() == asked.lower()]:
            return found[0]
        raise unknown_name(name, asked, keys, "It must be a number that varies.")

    def _make_studies(self) -> None:
        """A wrong value refuses the sweep, and a wrong combination costs only its point."""
        # A point's study says nothing of the sweep around it, so other sweeps can reuse it.
        base = self.request.study.model_dump(
            exclude_unset=True, exclude={"sweep": True, "tipping": {"key"}}
        ) | {"sweep": {"command": self.command}, "replicates": self.replicates}
        for number, point in enumerate(self.points):
            family: Any = point.get(KIND)
            lacks = SHAPES - {f"network.{name}" for name in FAMILY_KEYS.get(family, GENERATOR_KEYS)}
            values = nested(base | {k: v for k, v in point.items() if k not in lacks}, Study)
            try:
                self.studies[number] = validated(values)
            except InputError as error:
                cause = error.__context__
                faults = cause.errors() if isinstance(cause, ValidationError) else []
                if any(
                    fault["type"] != "value_error" or ".".join(map(str, fault["loc"])) in point
                    for fault in faults
                ):
                    raise
                self.faults[number] = str(error)
        if not self.studies:
            raise InputError(self.faults[0])

    def _manifest(self) -> dict[str, Any]:
        study, manifest = self.request.study, self.request.manifest("sweep")
        files = {file for own in self.studies.values() for file in input_files(own)}
        manifest["inputs"] |= {str(file): file_hash(file) for file in sorted(files)}
        manifest["words"] = {key: key_words(key) for key in self.parameters}
        switches = {SETTING, KIND, "network.file", "society.mechanisms", *SHAPES}
        if any(key in switches or key.endswith(".on") for key in study.sweep.vary):
            # What a setting supplies then differs by point, so a rerun must not find it fixed.
            names = SETTINGS if SETTING in self.parameters else [study.setting]
            supplied = SHAPES.union(*map(setting_parameters, names))
            for *groups, last in (
                key.split(".") for key in supplied - dict(flattened(study)).keys()
            ):
                del reduce(getitem, groups, manifest["study"])[last]
        return manifest

    def ranges(self) -> dict[str, str]:
        """The values of each varied key, as text."""
        found = {}
        for key, own in self.parameters.items():
            shown = [f"{value:g}" if type(value) is float else str(value) for value in own.levels]
            listed = ", ".join(shown if len(shown) <= 12 else [*shown[:3], "…", shown[-1]])
            found[key] = listed or f"{own.low:g} to {own.high:g}"
        return found

    def widens(self, earlier: Mapping[str, Any]) -> bool:
        """Whether this sweep has every point of the result with that manifest."""
        if earlier.get("command") != "sweep" or earlier["objects"] or self.manifest["objects"]:
            return False
        try:
            theirs, ours = (
                {repr(without_pacing(own.model_dump(mode="json"))) for own in plan.studies.values()}
                for plan in (read_plan(None, earlier["study"]), self)
            )
        except InputError:
            return False
        return theirs <= ours and earlier["inputs"].items() <= self.manifest["inputs"].items()
