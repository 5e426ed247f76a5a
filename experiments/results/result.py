"""What every analysis returns, pandas frames with their manifest, and how a saved one is read."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from .manifest import FORMAT_VERSION, made_in_format, read_manifest
from .tables import StoredTable, damaged, digest

REPORT, FIGURES = "report.html", "figures"


class Result:
    """Each table is an attribute named for its file: `result.summary` is summary.csv.

    `manifest` says what the result came from, `notes` what its reader should know, and
    `manifest["facts"]` holds such figures as are not tables.
    """

    def __init__(
        self,
        manifest: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame | StoredTable],
        notes: Iterable[str] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        """`tables` is keyed by file name."""
        self.manifest = {"notes": list(dict.fromkeys(notes)), "facts": facts or {}, **manifest}
        self.table_files = dict(tables)
        self.stored_report: dict[str, bytes] | None = None
        """The report's files, for a result of an earlier format. Today's code cannot redraw it."""

    @property
    def notes(self) -> list[str]:
        return self.manifest["notes"]

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return list(dict.fromkeys(Path(file).stem for file in self.table_files))

    def __getattr__(self, name: str) -> pd.DataFrame:
        files = {Path(file).stem: file for file in vars(self).get("table_files", ())}
        if name not in files:
            raise AttributeError(f"This result has no {name!r}. Its tables: {', '.join(files)}.")
        table = self.table_files[files[name]]
        if isinstance(table, StoredTable):
            table = self.table_files[files[name]] = table.frame()
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Result of {self.manifest['command']}: {', '.join(self.tables)}>"


def cause(error: OSError) -> str:
    """The system's few words for an error, without those that a library adds."""
    return os.strerror(error.errno) if error.errno else str(error)


def read_result(folder: Path) -> Result:
    manifest, tables = read_manifest(folder), {}
    for file, kinds in manifest["tables"].items():
        table = tables[file] = StoredTable(folder / file, kinds)
        try:
            with table.path.open("rb") as source:
                shutil.copyfileobj(source, table.file)
        except FileNotFoundError:
            raise damaged(folder / file, "is missing") from None
        except OSError as error:
            raise damaged(folder / file, f"cannot be read ({cause(error)})") from None
        if "sha256" in manifest and digest(table.path, table.file) != manifest["sha256"][file]:
            raise damaged(table.path, "is damaged, or was changed after it was saved")
    if manifest["format_version"] == 1:
        _check_format_1(manifest, tables)
    result = Result(manifest, tables)
    if made_in_format(manifest) < FORMAT_VERSION:
        files = {REPORT, *(f"{FIGURES}/{path.name}" for path in folder.glob(f"{FIGURES}/*"))}
        result.stored_report = {
            file: (folder / file).read_bytes()
            for file in manifest["files"]
            if file in files and (folder / file).is_file()
        }
    return result


def _check_format_1(manifest: Mapping[str, Any], tables: Mapping[str, StoredTable]) -> None:
    """It has no hashes, so these checks find cuts and not edits."""
    rows = {file: table.rows() for file, table in tables.items()}
    for table in tables.values():
        if table.kinds:
            table.frame()
    for file, expected in _rows_in_format_1(manifest, rows).items():
        if rows.get(file, expected) != expected:
            raise damaged(tables[file].path, f"has {rows[file]:,} rows in place of {expected:,}")


def _rows_in_format_1(manifest: Mapping[str, Any], rows: Mapping[str, int]) -> dict[str, int]:
    """For the tables whose length follows from the manifest or from a Parquet file."""
    command, facts = manifest["command"], manifest["facts"]
    cascade_outcomes, society_outcomes = 12, 13
    if command == "compare":
        minds = rows["incidents.parquet"] // manifest["study"]["incidents"]
        return {"summary.csv": minds * cascade_outcomes}
    if command in ("run", "policies"):
        minds, policies = len(facts["minds"]), len(facts["policies"])
        return {
            "summary.csv": minds * society_outcomes,
            "policies.csv": minds * (policies - 1) * society_outcomes,
            "societies.csv": minds * policies * facts["replicates"],
        }
    if command == "sweep":
        twins = {
            file.replace(".parquet", ".csv"): rows[file] for file in rows if ".parquet" in file
        }
        return {"points.csv": facts["points"], **twins}
    return {}
