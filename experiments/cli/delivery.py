"""What every command that writes a result does around its work."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...scenarios.progress import progress
from ..report import report_files, summary_of
from ..report.summary import next_steps
from ..report.terminal import say, show_table, showing_progress
from ..report.wording import mixture
from ..results.folder import Destination, TakenError, expected_files
from ..results.result import REPORT, Result
from . import named_files


def deliver(
    manifest: Mapping[str, Any],
    compute: Callable[[], Result],
    *,
    out: Path | None,
    report: bool,
    overwrite: bool,
    dry_run: bool = False,
    costs: Callable[[], str] = lambda: "",
    if_stopped: str = "",
) -> Result | None:
    """Check the destination, compute with progress, save, and print the summary.

    A dry run only checks, and says its `costs`. `if_stopped` tells what survives a Ctrl-C.
    """
    expected = expected_files(manifest["command"], report)
    destination = Destination(out, manifest, expected, overwrite=overwrite, read=named_files.get())
    if dry_run:
        say(costs())
        return None
    try:
        with showing_progress():
            result = compute()
            with progress("Writing the results", 1):
                renamed = _save(result, destination, report)
    except KeyboardInterrupt:
        if if_stopped:
            say(f"Stopped. {if_stopped}", stderr=True)
        raise
    folder = destination.folder
    _show(result, folder)
    for note in (*result.notes, *renamed):
        say(f"Note: {note}")
    say(f"Report: {folder / REPORT}" if report else f"Results: {folder}")
    return result


def _show(result: Result, folder: Path) -> None:
    summary = summary_of(result)
    for sentence in filter(None, [*summary.answer, mixture(result, ())]):
        say(sentence)
    if len(summary.table):
        show_table(summary.table, summary.caption, summary.text_columns)
    for purpose, command in next_steps(result, summary, folder, Path.cwd()):
        say(f"{purpose}:  {command}" if command else purpose)


def _save(result: Result, destination: Destination, report: bool) -> list[str]:
    def files(folder: Path) -> dict[str, bytes]:
        return report_files(result, folder, report)

    try:
        return destination.save(result, files)
    except TakenError as error:
        expected = [*result.table_files, *expected_files(result.manifest["command"], report)]
        (elsewhere := Destination(None, result.manifest, expected)).save(result, files)
        raise TakenError(f"{error} These results are kept in {elsewhere.folder}.") from None
