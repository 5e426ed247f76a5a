"""Reports, made from result tables alone.

The module named for a command has `summary(result) -> Summary`, which draws nothing and needs no
table that `--no-report` skips, and `build(result) -> Page`, which adds figures and detail. It
may have `files(result)`, for what else belongs in the folder.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..results.result import Result
    from .page import Page
    from .summary import Summary


def _module(result: "Result") -> ModuleType:
    return import_module(f".{result.manifest['command']}", __name__)


def summary_of(result: "Result") -> "Summary":
    return _module(result).summary(result)


def report_of(result: "Result") -> "Page":
    from .style import figure_style

    with figure_style():
        return _module(result).build(result)


def report_files(result: "Result", folder: Path, with_page: bool) -> dict[str, bytes]:
    """All that stands beside the tables in `folder`, by file name."""
    from .paper import paper_files
    from .summary import study_files

    if result.stored_report is not None:
        return result.stored_report if with_page else {}
    page = report_of(result) if with_page else None
    summary = page.summary if page else summary_of(result)
    texts = paper_files(result, summary) | study_files(result, summary, folder)
    own = getattr(_module(result), "files", lambda result: {})(result)
    files = own | {name: text.encode() for name, text in texts.items()}
    return files | (page.files(folder) if page else {})
