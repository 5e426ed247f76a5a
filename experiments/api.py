"""The Python interface: each analysis, with a result that can be saved, shown and run again."""

import json
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from html import escape
from pathlib import Path
from typing import ParamSpec

from ..agents.llm.budget import one_budget
from ..scenarios.errors import InputError
from .analyses.compare import compare as _compare
from .analyses.fit import fit as _fit
from .analyses.own_model import audit as _audit
from .analyses.policies import policies as _policies
from .analyses.questionnaire import questionnaire as _questionnaire
from .analyses.run import run as _run
from .analyses.sweep import sweep as _sweep
from .report import report_files, report_of
from .report.page import Page
from .results.folder import Destination
from .results.manifest import find_input, made_in_format, with_paths
from .results.result import REPORT, read_result
from .results.result import Result as BareResult
from .results.transcript import transcript
from .study.stored import upgraded
from .survey.coding import code as _code
from .survey.correcting import correct as _correct
from .survey.score import score as _score
from .survey.surveying import survey as _survey

Arguments = ParamSpec("Arguments")


class Result(BareResult):
    """Each table is an attribute named for its file: `result.summary` is summary.csv.

    `manifest` says what the result came from, and `notes` what its reader should know.
    """

    def __init__(self, result: BareResult, read: Sequence[Path] = ()) -> None:
        """`read` are files that no manifest lists, such as the study's, which saving must spare."""
        vars(self).update(vars(result), _read=read)

    def _page(self) -> Page:
        return report_of(self)

    def _repr_html_(self) -> str | None:
        if self.stored_report is None:
            page = self._page().html()
        elif not (page := self.stored_report.get(REPORT, b"").decode()):
            return None
        # A frame keeps the report's style apart from the notebook's.
        return f'<iframe srcdoc="{escape(page)}" style="width:100%;height:45em;border:0"></iframe>'

    def save(
        self, folder: str | Path | None = None, *, report: bool = True, overwrite: bool = False
    ) -> Path:
        """Write the tables, manifest.json, methods.md and, with `report`, report.html."""
        expected = () if folder else [*self.table_files, *self.manifest.get("texts", ())]
        read = vars(self)["_read"]
        destination = Destination(folder, self.manifest, expected, overwrite=overwrite, read=read)
        for sentence in destination.save(self, lambda at: report_files(self, at, report)):
            warnings.warn(sentence, stacklevel=2)
        return destination.folder

    def rerun(self, inputs: str | Path | None = None) -> "Result":
        """Compute the result again from its manifest, under the rules that it was made with.

        If the study's files have moved, `inputs` is a folder that holds them, at any depth.
        """
        return self._rerun(inputs)

    def transcript(self, incident: int, mind: str | None = None, replicate: int = 0) -> str:
        """One cascade as text: who saw, who told whom, their words, reasons and actions.

        `mind` names the society, by default that of the first model. A comparison that did not
        keep the incident's events is run again for them, unless that could ask a model.
        """

        def replay() -> BareResult:
            return self._rerun(None, report=False, stories=[incident])

        return transcript(self, incident, mind, replicate, replay)

    def _rerun(self, inputs: str | Path | None, **options: object) -> "Result":
        manifest, command = self.manifest, self.manifest["command"]
        if objects := manifest["objects"]:
            raise InputError(
                f"A manifest cannot hold Python objects ({', '.join(objects)}). "
                f"Call {command} with them again."
            )
        found = {
            path: str(find_input(path, sha, inputs)) for path, sha in manifest["inputs"].items()
        }
        study = json.loads(with_paths(json.dumps(manifest["study"], ensure_ascii=False), found))
        varied = manifest["facts"].get("keys")
        keys = upgraded(study, command, made_in_format(manifest), varied)
        return _COMMANDS[command](**keys, **options)


def load_result(folder: str | Path) -> Result:
    """Reopen a saved result, unless it is damaged. It no longer depends on its folder."""
    return Result(read_result(Path(folder).expanduser().absolute()))


_COMMANDS: dict[str, Callable[..., Result]] = {}


def _public(analysis: Callable[Arguments, BareResult]) -> Callable[Arguments, Result]:
    @wraps(analysis, assigned=("__name__", "__qualname__", "__doc__"))
    def command(*arguments: Arguments.args, **keys: Arguments.kwargs) -> Result:
        named = (own for own in (*arguments, keys.get("study")) if isinstance(own, str | Path))
        with one_budget():
            return Result(analysis(*arguments, **keys), [Path(own).absolute() for own in named])

    _COMMANDS[analysis.__name__] = command
    return command


audit = _public(_audit)
code = _public(_code)
compare = _public(_compare)
correct = _public(_correct)
fit = _public(_fit)
policies = _public(_policies)
questionnaire = _public(_questionnaire)
run = _public(_run)
score = _public(_score)
survey = _public(_survey)
sweep = _public(_sweep)
