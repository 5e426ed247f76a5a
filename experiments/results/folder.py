"""Result folders. A result appears whole or not at all, and never at the cost of a user's file.

A file is replaced only if the folder's earlier result wrote it and nobody has changed it since.
`overwrite` lets that result be another study's, and has other files in the way renamed.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from filelock import SoftFileLock, Timeout

from ...scenarios.errors import InputError
from .manifest import MANIFEST, identity, read_manifest, with_relative_paths, write_manifest
from .result import FIGURES, REPORT, Result, cause, digest, write_table

# So that a folder is refused before the work. A file that is missing here is found on saving.
TABLES = {
    "compare": "summary.csv factors.csv breakdowns.csv tails.csv reactions.csv incidents.parquet "
    "events.parquet stories.parquet acts.csv example.parquet "
    "drift.csv chains.csv retelling.csv codes.csv",
    "run": "summary.csv timeline.csv societies.csv burden.csv concentration.csv people.parquet "
    "events.parquet overview.csv acts.csv",
    "policies": "policies.csv societies.csv rankings.csv verdict.csv timeline.csv overview.csv "
    "choice.csv regrets.csv points.csv hinges.csv trust.csv picks.csv",
    "sweep": "sweep.csv sweep.parquet points.csv verdicts.csv robustness.csv sensitivity.csv "
    "hinges.csv tipping.csv rankings.csv rankings.parquet",
    "questionnaire": "plan.csv options.csv scenarios.csv assignments.csv qualtrics.txt "
    "xlsform.xlsx mapping.toml wording.toml",
    "fit": "fit.csv held_out.csv study.toml",
    "survey": "answers.csv failures.csv rates.csv wording.csv codes.csv",
    "code": "codes.csv shares.csv agreement.csv",
    "correct": "corrected.csv chances.csv answers.csv corrections.csv",
    "score": "scores.csv leaderboard.csv rates.csv framings.csv gender.csv correction.csv "
    "coverage.csv actions.csv distributions.csv emotions.csv regulation.csv unavailable.csv "
    "corrections.csv",
    "audit": "audit.csv chances.csv corrections.csv ranges.csv "
    "assumptions.csv strays.csv codes.csv causes.csv "
    "corrected.csv answers.csv agent_answers.csv failures.csv gaps.csv",
}
METHODS, LATEX, STUDY_FILE = "methods.md", "table.tex", "this-study.toml"
LOCK, SECONDS_TO_WAIT = ".saving.lock", 60


class TakenError(InputError):
    """The folder holds something that saving would destroy."""


def expected_files(command: str, report: bool) -> list[str]:
    return [*TABLES.get(command, "").split(), METHODS, LATEX, STUDY_FILE, *[REPORT] * report]


def default_folder(manifest: Mapping[str, Any]) -> Path:
    """A folder of the study's own, so that no other study's results are in the way."""
    return Path("results") / f"{manifest['command']}-{identity(manifest)[:8]}"


class Destination:
    """A folder that has been found able to take a result."""

    def __init__(
        self,
        folder: str | Path | None,
        manifest: Mapping[str, Any],
        expected: Collection[str] = (),
        *,
        overwrite: bool = False,
        read: Iterable[Path] = (),
    ) -> None:
        """`expected` names files to come, and `read` inputs that the manifest does not list."""
        self._manifest, self._overwrite = manifest, overwrite
        self._inputs = {Path(file).resolve() for file in (*manifest["inputs"], *read)}
        first = Path(folder).expanduser() if folder else default_folder(manifest)
        for number in count(1):
            self.folder = first if number == 1 else Path(f"{first}-{number}")
            try:
                for place in (self.folder, *[self.folder / FIGURES] * (REPORT in expected)):
                    _try_writing(place)
                self._found = _earlier_manifest(self.folder)
                self._in_the_way(self._found, dict.fromkeys(expected, ""))
                return
            except TakenError:
                if folder:
                    raise
            except OSError as error:
                raise self._unwritable(error) from None

    def save(self, result: Result, report: Callable[[Path], Mapping[str, bytes]]) -> list[str]:
        """Write the result with the files of its `report`, and say which files were renamed."""
        extras = {}
        try:
            extras = report(self.folder)
        finally:  # a plot that fails must not cost the run
            kept = self._write(result, extras)
        return [f"Your {old} in {self.folder} is kept as {new}." for old, new in kept.items()]

    def _write(self, result: Result, extras: Mapping[str, bytes]) -> dict[str, str]:
        folder, texts = self.folder, result.manifest.get("texts", {})
        try:
            (near := folder if folder.exists() else folder.parent).mkdir(
                parents=True, exist_ok=True
            )
            with TemporaryDirectory(prefix=".unfinished-", dir=near) as private:
                (stage := Path(private, "result")).mkdir()  # with the user's usual permissions
                kinds = {
                    file: write_table(table, stage / file)
                    for file, table in result.table_files.items()
                }
                for file, text in texts.items():
                    text = with_relative_paths(text, result.manifest, folder)
                    (stage / Path(file).name).write_text(text, encoding="utf-8")
                for file, content in extras.items():
                    (stage / file).parent.mkdir(exist_ok=True)
                    (stage / file).write_bytes(content)
                files = sorted({*kinds, *(Path(file).name for file in texts), *extras})
                hashes = {file: digest(stage / file) for file in files}
                contents = {"tables": kinds, "files": files, "sha256": hashes}
                write_manifest(stage / MANIFEST, result.manifest | contents, folder)
                if _became(stage, folder):
                    return {}
                with SoftFileLock(folder / LOCK, timeout=SECONDS_TO_WAIT):
                    return self._move_in(stage, hashes)
        except Timeout:
            raise TakenError(
                f"Another job is saving in {folder}. If none is, delete {folder / LOCK}."
            ) from None
        except OSError as error:
            raise self._unwritable(error) from None

    def _move_in(self, stage: Path, hashes: Mapping[str, str]) -> dict[str, str]:
        folder, earlier = self.folder, _earlier_manifest(self.folder)
        kept = {name: _keep(folder, name) for name in self._in_the_way(earlier, hashes)}
        # Without a manifest the folder is no result, so a kill from here on leaves no mixed one.
        (folder / MANIFEST).unlink(missing_ok=True)
        for name in set(earlier.get("files", ())) - set(hashes):
            if _is_as_saved(folder, name, earlier):
                (folder / name).unlink()
        for name in [*hashes, MANIFEST]:
            (folder / name).parent.mkdir(exist_ok=True)
            (stage / name).replace(folder / name)
        return kept

    def _in_the_way(self, earlier: Mapping[str, Any], hashes: Mapping[str, str]) -> list[str]:
        """The user's files that these would replace, unless the folder must be refused."""
        folder, elsewhere = self.folder, "Choose another folder with --out"
        for name in {*hashes, *earlier.get("files", ())}:
            if (folder / name).resolve() in self._inputs:
                raise TakenError(
                    f"This command reads {folder / name}, which saving there would remove. "
                    f"{elsewhere}."
                )
            if name in hashes and (folder / name).is_dir():
                raise TakenError(f"{folder / name} is a folder, where a file must go. Move it.")
        # Nothing tells whether two Python objects were alike, so they never make the same study.
        if earlier and (earlier["objects"] or identity(earlier) != identity(self._manifest)):
            if earlier != self._found:  # `overwrite` was not meant for this one
                raise TakenError(f"Another job has saved its results in {folder} meanwhile.")
            if not self._overwrite:
                raise TakenError(
                    f"{folder} holds the results of another study or release. {elsewhere}, or "
                    "replace them with --overwrite."
                )
        theirs = [
            name
            for name in [*hashes, *[MANIFEST] * (not earlier)]
            if (folder / name).is_file()
            and not _is_as_saved(folder, name, earlier)
            and digest(folder / name) != hashes.get(name)
        ]
        if theirs and not self._overwrite:
            raise TakenError(
                f"{folder} holds files that you may have written or edited, such as {theirs[0]}. "
                f"{elsewhere}, or add --overwrite, which keeps them under new names."
            )
        return theirs

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot write to {self.folder}: {cause(error)}. Make room, or choose another folder "
            "with --out."
        )


def _earlier_manifest(folder: Path) -> dict[str, Any]:
    try:
        return read_manifest(folder)
    except InputError:
        return {}


def _is_as_saved(folder: Path, name: str, earlier: Mapping[str, Any]) -> bool:
    """Whether the file is the earlier result's, and unchanged."""
    path = folder / name
    if name not in earlier.get("files", ()) or not path.is_file():
        return False
    if not path.resolve().is_relative_to(folder.resolve()):
        return False
    if name in earlier.get("sha256", {}):
        return digest(path) == earlier["sha256"][name]
    # Earlier formats hashed their tables at most.
    if name in earlier.get("texts", {}):
        return path.read_text(encoding="utf-8", errors="replace") == earlier["texts"][name]
    return not name.endswith(".csv")


def _keep(folder: Path, name: str) -> str:
    path = folder / name
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    free = next(other for other in names if not os.path.lexists(other))
    return path.rename(free).relative_to(folder).as_posix()


def _became(stage: Path, folder: Path) -> bool:
    """Give the stage the folder's name, unless that is there or another job is quicker."""
    try:
        return not folder.exists() and bool(stage.rename(folder))
    except OSError:
        if folder.exists():
            return False
        raise


def _try_writing(folder: Path) -> None:
    """Permissions alone do not tell: a disk may be full or read-only."""
    places = [folder, *folder.absolute().parents]
    nearest = next((place for place in places if os.path.lexists(place)), places[-1])
    if not nearest.is_dir():
        kind = "a file" if nearest.exists() else "a broken link"
        raise InputError(f"{nearest} is {kind}, where a folder must go. Choose another --out.")
    for missing in places[: places.index(nearest)]:
        (nearest / missing.name).exists()  # raises if the disk takes no such name
    # Not with `tempfile`, which on Windows goes on trying names when it is denied.
    probe = nearest / f".probe-{uuid4().hex}"
    try:
        probe.write_bytes(bytes(4096))
    finally:
        if probe.exists():
            probe.unlink()
