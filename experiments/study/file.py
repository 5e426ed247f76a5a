"""Studies from TOML files and dotted keys, with errors that name the key and the remedy."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError

from ...agents.names import anchored_name, mind_file
from ...scenarios.errors import InputError
from ...scenarios.settings import flattened, merged, nested, refusal, section, split_names
from ...sim.networks.settings import GENERATOR_KEYS, NetworkSettings
from ..results.manifest import describe
from .keys import Study
from .setting import setting_parameters
from .stored import upgraded_file

MAX_STUDY_BYTES = 1_000_000
NAMED_SCENARIO_SETS = ("normreact", "bundled")
# The keys whose values name minds, mechanisms, policies or outcomes, and so may name files.
POLICY_KEYS = ("policies", "with_policy")
NAME_KEYS = ("minds", "baseline", "judge", "outcomes", "mechanisms", *POLICY_KEYS)
LIST_KEYS = ("minds", "policies", "outcomes", "mechanisms")


def load_study(study: Study | str | Path | None = None, /, **keys: Any) -> Study:
    """A study from a file, another study or the defaults, with `keys` laid over it.

    Keys may be dotted or nested. Paths in a file are relative to that file.
    """
    if study is None or isinstance(study, Study):
        values, origin = study.model_dump(exclude_unset=True) if study else {}, ""
    else:
        values, origin = _read_toml(Path(study)), f"{study}: "
        anchor_paths(values, Study, Path(study).parent)
    changes = nested(keys, Study)
    anchor_paths(changes, Study, Path.cwd())
    if changes and origin:
        origin = f"{study}, or the keys laid over it: "
    return validated(merged(values, changes), origin)


def on_own_network(study: Study) -> Study:
    """The study for a graph that the user gives, which takes the place of a setting's network."""
    unset = set[str](GENERATOR_KEYS) - study.network.model_fields_set
    return load_study(study, network=NetworkSettings().model_dump(include=unset))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_STUDY_BYTES:
            raise InputError(f"{path} is over 1 MB, too large for a study. Is it the right file?")
        return upgraded_file(nested(tomllib.loads(path.read_text(encoding="utf-8-sig")), Study))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        remedy = "Write `key = value`, with text in straight quotes and decimals with a point."
        if path.suffix.lower() != ".toml":
            remedy += f" If it is a network and no study, use --set network.file={path}."
        raise InputError(f"{path} is not valid TOML: {error}. {remedy}") from None


def study_toml(study: Study) -> str:
    """A study file with the keys that were set."""
    values = study.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    for key, value in flattened(study):
        if value is None and key in setting_parameters(study.setting):  # or its value would return
            values = merged(values, nested({key: "none"}, Study))
    return tomli_w.dumps({"format_version": study.format_version, **values})


def parse_value(text: str) -> Any:
    """A value typed on the command line: TOML if it reads as that, else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def anchor_paths(values: dict[str, Any], model: type[BaseModel], folder: Path) -> None:
    """Make the files among nested `values` absolute, taking them as relative to `folder`."""
    for key, value in values.items():
        field, inner = model.model_fields.get(key), section(model, key)
        is_path = field and Path in (field.annotation, *get_args(field.annotation))
        if key == "models" and isinstance(value, dict):  # each holds keys of its own section
            for own in value.values():
                if isinstance(own, dict):
                    anchor_paths(own, model, folder)
        elif inner and isinstance(value, dict):
            anchor_paths(value, inner, folder)
        elif isinstance(value, str | Path) and (
            is_path or (key == "scenarios" and str(value).lower() not in NAMED_SCENARIO_SETS)
        ):
            values[key] = str((folder / Path(value).expanduser()).resolve())
        elif key in NAME_KEYS and key not in LIST_KEYS:
            values[key] = _anchored(key, value, folder)
        elif key in NAME_KEYS:
            names = split_names(str(value) if isinstance(value, Path) else value)
            if isinstance(names, list | tuple):
                values[key] = [_anchored(key, name, folder) for name in names]


def _anchored(key: str, name: Any, folder: Path) -> Any:
    if not isinstance(name, str | Path):
        return name
    return "+".join(anchored_name(part, folder) for part in _parts(key, str(name)))


def _parts(key: str, name: str) -> list[str]:
    return [part.strip() for part in name.split("+")] if key in POLICY_KEYS else [name]


def dotted_keys(model: type[BaseModel] = Study, prefix: str = "") -> Iterator[str]:
    for key in model.model_fields:
        inner = section(model, key)
        if inner and isinstance(model.model_fields[key].default, inner):
            yield from dotted_keys(inner, f"{prefix}{key}.")
        else:
            yield prefix + key


def validated(values: Mapping[str, Any], origin: str = "") -> Study:
    """The study, or an InputError that explains its first few faults."""
    try:
        return Study.model_validate(values)
    except ValidationError as error:
        faults = [refusal(fault, known=dotted_keys()) for fault in error.errors()[:3]]
        raise InputError(origin + " ".join(faults)) from None


def study_manifest(command: str, study: Study, objects: Iterable[str] = ()) -> dict[str, Any]:
    classes = [own for own in study.society.mechanisms if isinstance(own, type)]
    objects = [*objects, *(f"mechanism {own.__name__}" for own in classes)]
    objects += [
        f"policy {name}" for name, own in study.policy.classes.items() if not isinstance(own, str)
    ]
    manifest = describe(command, study.model_dump(mode="json"), input_files(study), objects)
    return manifest | {"given": tomllib.loads(study_toml(study))}


def input_files(study: Study) -> list[Path]:
    """The files whose content decides the study's results."""
    return list(dict.fromkeys(_files_in(study.model_dump(exclude={"llm": {"store"}}))))


def _files_in(value: Any, key: str = "") -> Iterator[Path]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _files_in(item, name.rpartition(".")[2])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _files_in(item, key)
    elif isinstance(value, Path):
        yield value
    elif isinstance(value, str) and key == "scenarios":
        yield from [] if value.lower() in NAMED_SCENARIO_SETS else [Path(value)]
    elif isinstance(value, str) and key in NAME_KEYS:
        yield from filter(None, map(mind_file, _parts(key, value)))
