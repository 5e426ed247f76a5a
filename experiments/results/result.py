"""What every command returns: pandas frames with their manifest, to save and to reopen."""

import json
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from ...scenarios.errors import InputError
from ...scenarios.tables import write_csv
from . import commands
from .csv_tables import HeldCsv, kinds_of, write_as_csv
from .destination import default_folder
from .folder import staged
from .format_1 import check_format_1
from .held_file import HeldFile, damaged
from .manifest import find_input, read_manifest
from .scratch import cause


class Result:
    """Each table is an attribute named for its file: `result.summary` is summary.csv.

    `manifest` says what the result came from, `notes` what its reader should know, and
    `manifest["facts"]` holds such figures as are not tables.
    """

    def __init__(
        self,
        manifest: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame | Path | HeldFile],
        notes: Iterable[str] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        """`tables` is keyed by file name. One given as a Parquet file is held as it is now, and
        read only when it is used. That file may then be replaced or deleted."""
        self.manifest = {"notes": list(dict.fromkeys(notes)), "facts": facts or {}, **manifest}
        self._tables = {
            file: HeldFile(table) if isinstance(table, Path) else table
            for file, table in tables.items()
        }

    @property
    def notes(self) -> list[str]:
        return self.manifest["notes"]

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return list(dict.fromkeys(Path(file).stem for file in self._tables))

    def __getattr__(self, name: str) -> pd.DataFrame:
        files = {Path(file).stem: file for file in vars(self).get("_tables", ())}
        if name not in files:
            raise AttributeError(f"This result has no {name!r}. Its tables: {', '.join(files)}.")
        table = self._tables[files[name]]
        if isinstance(table, HeldFile):
            table = self._tables[files[name]] = table.frame()
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Result of {self.manifest['command']}: {', '.join(self.tables)}>"

    def _page(self) -> commands.Report:
        return commands.report_of(self)

    def _repr_html_(self) -> str:
        # A frame keeps the report's style apart from the notebook's.
        page = escape(self._page().html())
        return f'<iframe srcdoc="{page}" style="width:100%;height:45em;border:0"></iframe>'

    def save(
        self, folder: str | Path | None = None, *, report: bool = True, overwrite: bool = False
    ) -> Path:
        """Write the tables, manifest.json and, with `report`, report.html and its figures."""
        folder = Path(folder).expanduser() if folder else default_folder(self.manifest)
        columns = {
            file: kinds_of(table) if file.endswith(".csv") else None
            for file, table in self._tables.items()
        }
        try:
            page = self._page() if report else None
        except Exception:
            self.save(folder, report=False, overwrite=overwrite)  # a bad plot must not cost the run
            raise
        with staged(folder, {**self.manifest, "tables": columns}, overwrite) as stage:
            for file, table in self._tables.items():
                if isinstance(table, HeldFile) and table.path.suffix != Path(file).suffix:
                    write_as_csv(table, stage / file)
                elif isinstance(table, HeldFile):
                    table.copy_to(stage / file)
                elif file.endswith(".csv"):
                    write_csv(table, stage / file)
                else:
                    table.to_parquet(stage / file, index=False)
            for file, text in self.manifest.get("texts", {}).items():
                (stage / Path(file).name).write_text(text, encoding="utf-8")
            if page:
                page.write(stage, folder)
        return folder

    def rerun(self, inputs: str | Path | None = None) -> "Result":
        """Compute the result again from its manifest.

        If the study's files have moved, `inputs` is a folder that holds them, at any depth.
        """
        if objects := self.manifest["objects"]:
            raise InputError(
                f"A manifest cannot hold Python objects ({', '.join(objects)}). "
                f"Call {self.manifest['command']} with them again."
            )
        study = json.dumps(self.manifest["study"])
        for path, digest in self.manifest["inputs"].items():
            found = find_input(path, digest, inputs)
            study = study.replace(json.dumps(path)[1:-1], json.dumps(str(found))[1:-1])
        return commands.function_of(self.manifest["command"])(**json.loads(study))


def load_result(folder: str | Path) -> Result:
    """Reopen a saved result, unless it is damaged. It no longer depends on its folder."""
    folder = Path(folder).expanduser().absolute()
    manifest = read_manifest(folder)
    tables: dict[str, pd.DataFrame | HeldFile] = {}
    for file, kinds in manifest["tables"].items():
        try:
            held = HeldFile(folder / file) if kinds is None else HeldCsv(folder / file, kinds)
        except FileNotFoundError:
            raise damaged(folder / file, "is missing") from None
        except OSError as error:
            raise damaged(folder / file, f"cannot be read ({cause(error)})") from None
        digest = held.digest()
        if "sha256" in manifest and digest != manifest["sha256"][file]:
            raise damaged(held.path, "is damaged, or was changed after it was saved")
        # Format 1 has no hashes, so only reading a table shows that it is whole.
        tables[file] = held.frame() if kinds and "sha256" not in manifest else held
    if manifest["format_version"] == 1:
        check_format_1(folder, manifest)
    return Result(manifest, tables)
