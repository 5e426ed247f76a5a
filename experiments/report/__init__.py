"""Reports, made from result tables alone.

The module named for a command has `summary(result) -> Summary`, which draws nothing and needs no
table that `--no-report` skips, and `build(result) -> Page`, which adds figures and detail.
"""

from importlib import import_module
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
