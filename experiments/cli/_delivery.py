"""What every command that writes a result does around its work."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...scenarios.errors import InputError
from ...scenarios.progress import progress
from ..report import summary_of
from ..report.context import mixture, study_arguments
from ..report.terminal import say, show_table, showing_progress
from ..results.destination import check_destination, default_folder
from ..results.result import Result


def deliver(
    manifest: Mapping[str, Any],
    compute: Callable[[], Result],
    show: Callable[[Result], None] | None = None,
    *,
    out: Path | None,
    report: bool,
    overwrite: bool,
    dry_run: bool = False,
    costs: Callable[[], str] = lambda: "",
    if_stopped: str = "",
) -> Result | None:
    """Check the destination, compute with progress, save, and print what `show` has to say.

    A dry run only checks, and says its `costs`. `if_stopped` tells what survives a Ctrl-C.
    """
    folder = out.expanduser() if out else default_folder(manifest)
    check = partial(check_destination, folder, manifest, report=report, overwrite=overwrite)
    check()
    if dry_run:
        say(costs())
        return None
    try:
        with showing_progress():
            result = compute()
            with progress("Writing the results", 1):
                _save(result, folder, check, report, overwrite)
    except KeyboardInterrupt:
        if if_stopped:
            say(f"Stopped. {if_stopped}", stderr=True)
        raise
    if show:  # until every report has its summary
        show(result)
    else:
        _show(result, folder)
    for note in result.notes:
        say(f"Note: {note}")
    say(f"Report: {folder / 'report.html'}" if report else f"Results: {folder}")
    return result


def _show(result: Result, folder: Path) -> None:
    summary = summary_of(result)
    for sentence in filter(None, [*summary.answer, mixture(result, ())]):
        say(sentence)
    if len(summary.table):
        show_table(summary.table, summary.caption)
    for step in summary.steps:
        command = step.command(study_arguments(result), folder)
        say(f"{step.purpose}:  {command}" if command else step.purpose)


def _save(
    result: Result, folder: Path, check: Callable[[], None], report: bool, overwrite: bool
) -> None:
    try:
        check()
    except InputError as error:
        # The folder was taken during the work, as by another job with the same --out.
        kept = result.save(report=report)
        raise InputError(f"{error} These results are kept in {kept}.") from None
    result.save(folder, report=report, overwrite=overwrite)
