"""manifest.json: what a result came from, in enough detail to run it again."""

import glob
import hashlib
import json
import os
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from ...scenarios.errors import InputError

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
# These `llm` keys say how far and how fast to ask, not what: a run that raises a cap is resuming.
PACING_KEYS = (
    "max_calls",
    "max_cost",
    "input_price",
    "output_price",
    "concurrency",
    "retries",
    "timeout",
    "offline",
)
FIELDS = {
    **dict.fromkeys(("study", "inputs", "versions", "bundled_data", "facts", "tables"), dict),
    **dict.fromkeys(("objects", "notes", "files"), list),
    "command": str,
}
BUNDLED_DATA = Path(__file__).parents[2] / "scenarios" / "data"
# A stored manifest has this in place of its own folder, so that it tells nothing of the computer.
HERE = "{result}/"


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the name.") from None


def find_input(path: str, digest: str, folder: str | Path | None) -> Path:
    """The file with this content: where it was, or else under `folder` with the same name."""
    name = PureWindowsPath(path).name  # which splits at either kind of slash
    # If the result has moved alone, its files may still be where the user stands.
    parts = Path(path).parts
    near = (Path(*parts[start:]) for start in range(len(parts)))
    places = Path(folder).expanduser().rglob(glob.escape(name)) if folder else near
    files = [place for place in places if place.is_file()]
    for file in files:
        if file_hash(file) == digest:
            return file.resolve()
    if files:
        raise InputError(f"{files[0]} has changed since this result was made. Restore it.")
    raise InputError(f"Cannot find {path}. Name the folder that holds it: rerun(inputs=FOLDER).")


@cache
def _environment() -> dict[str, Any]:
    packages = ("normcascade", "numpy", "scipy", "numba", "pandas", "mesa", "networkx", "litellm")
    return {
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
        "bundled_data": {
            file.relative_to(BUNDLED_DATA).as_posix(): file_hash(file)
            for file in sorted(BUNDLED_DATA.rglob("*.csv"))
        },
    }


def describe(
    command: str, study: Mapping[str, Any], inputs: Iterable[Path] = (), objects: Iterable[str] = ()
) -> dict[str, Any]:
    """Begin a manifest.

    `study` holds the keyword arguments, fit for JSON, with which the public function `command`
    repeats the result. `objects` names arguments that were Python objects, which it cannot hold.
    """
    return {
        "format_version": FORMAT_VERSION,
        "command": command,
        "study": dict(study),
        "seed": study.get("seed"),
        "inputs": {str(path): file_hash(path) for path in inputs},
        "objects": list(objects),
        **_environment(),
    }


def made_in_format(manifest: Mapping[str, Any]) -> int:
    """The format of the release that computed a result, however often it was saved since."""
    return manifest.get("made_in_format", manifest["format_version"])


def local_paths(manifest: Mapping[str, Any]) -> list[str]:
    """The full paths in a manifest: its inputs, and such others as that of the answer store."""

    def within(value: Any, key: str = "") -> Iterator[str]:
        if isinstance(value, Mapping):
            for name, item in value.items():
                yield from within(item, name)
        elif key == "store" and value:
            yield value

    found = {*manifest.get("inputs", ()), *within(manifest.get("study"))}
    return sorted(path for path in found if Path(path).is_absolute())


def replaced(text: str, changes: Mapping[str, str]) -> str:
    """In one pass, and the longest first, since one path may begin another."""
    pattern = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
    return re.sub(pattern, lambda found: changes[found[0]], text) if changes else text


def file_names(manifest: Mapping[str, Any], text: str) -> str:
    """The text with each file called by as little of its path as tells it from the others."""
    files, names = {path: Path(path).parts for path in local_paths(manifest)}, {}
    for path, parts in files.items():
        ends = (parts[-length:] for length in range(1, len(parts) + 1))
        rivals = [other for other in files.values() if other != parts]
        names[path] = "/".join(next(e for e in ends if all(r[-len(e) :] != e for r in rivals)))
    return replaced(text, names)


def with_paths(text: str, paths: Mapping[str, str]) -> str:
    """JSON or TOML text with other paths."""

    def quoted(path: str) -> str:
        return json.dumps(path, ensure_ascii=False)[1:-1]

    return replaced(text, {quoted(old): quoted(new) for old, new in paths.items()})


def relative_path(path: str, folder: Path) -> str:
    """The way from `folder` to a file, which never spells out the user's home folder."""
    file, folder, home = Path(path).resolve(), folder.resolve(), Path.home().resolve()
    if file.is_relative_to(home) and not folder.is_relative_to(home):
        return f"~/{file.relative_to(home).as_posix()}"
    same_drive = file.drive == folder.drive
    return Path(os.path.relpath(file, folder)).as_posix() if same_drive else file.name


def with_relative_paths(text: str, manifest: Mapping[str, Any], folder: Path) -> str:
    """A study file's text, for saving in `folder`."""
    return with_paths(text, {path: relative_path(path, folder) for path in local_paths(manifest)})


def without_pacing(study: Mapping[str, Any]) -> dict[str, Any]:
    """A study's keys, less those that say how far and how fast its models are asked."""

    def asked(llm: Mapping[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in llm.items() if key not in PACING_KEYS}
        models = {name: asked(own) for name, own in kept.pop("models", {}).items()}
        return kept | ({"models": models} if models else {})

    return {key: asked(value) if key == "llm" else value for key, value in study.items()}


def identity(manifest: Mapping[str, Any]) -> str:
    """A hash that two results share if they answer the same study with the same release."""
    study = without_pacing(manifest["study"])
    parts = [manifest["command"], study, manifest["inputs"], manifest["objects"]]
    parts += [manifest["versions"]["normcascade"], manifest["bundled_data"]]
    parts += [made_in_format(manifest)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _checksum(manifest: Mapping[str, Any]) -> str:
    """A hash of all else that a manifest says, however its file is laid out."""
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(rest).encode()).hexdigest()


def write_manifest(path: Path, manifest: Mapping[str, Any], folder: Path) -> None:
    """`folder` is where the result will stand."""
    paths = {file: HERE + relative_path(file, folder) for file in local_paths(manifest)}
    formats = {"format_version": FORMAT_VERSION, "made_in_format": made_in_format(manifest)}
    whole = json.dumps({**manifest, **formats}, ensure_ascii=False)
    stored = json.loads(with_paths(whole, paths)) | {"paths": list(paths.values())}
    text = json.dumps(stored | {"checksum": _checksum(stored)}, indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    damaged = InputError(f"{path} is damaged or was edited. Restore it, or run the study again.")
    try:
        manifest = json.loads(path.read_text(encoding="utf-8-sig"))
        is_newer = (found := manifest["format_version"]) > FORMAT_VERSION
    except OSError:
        raise InputError(
            f"{folder} holds no readable {MANIFEST}. Give a folder that normcascade wrote."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise damaged from None
    if is_newer:
        raise InputError(f"{path} has result format {found}. Upgrade normcascade to open it.")
    if (found != 1 or "sha256" in manifest) and manifest.get("checksum") != _checksum(manifest):
        raise damaged
    if not all(isinstance(manifest.get(name), kind) for name, kind in FIELDS.items()):
        raise damaged
    if any(PureWindowsPath(file).name != file for file in manifest["tables"]):
        raise damaged  # saving would write outside the folder
    paths = {
        file: os.path.normpath(folder.resolve() / Path(file.removeprefix(HERE)).expanduser())
        for file in manifest.pop("paths", ())
    }
    return json.loads(with_paths(json.dumps(manifest, ensure_ascii=False), paths))
