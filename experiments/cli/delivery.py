"""How a command's job is carried out, and what it prints.

Text from users and models is shown as it is, never obeyed.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text
from typer import Exit

from ...scenarios.progress import Advance, progress, watched_by
from ..report import report_files, summary_of
from ..report.summary import next_steps
from ..report.wording import mixture
from ..results.folder import Destination, TakenError, expected_files
from ..results.result import REPORT, Result
from .options import Job, Output

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SECONDS_BETWEEN_LOG_LINES = 10
# For a console, such as Windows' cp1252, that lacks the signs in our own sentences.
_PLAINER = {"−": "-", "–": "-", "×": "x", "∞": "inf", "…": "...", "’": "'", "χ": "chi", "²": "2"}


def deliver(job: Job, output: Output, read: Iterable[Path]) -> None:
    """Check the destination, compute with progress, save, and print the summary."""
    report = not output.no_report
    expected = expected_files(job.manifest["command"], report)
    destination = Destination(
        output.out, job.manifest, expected, overwrite=output.overwrite, read=read
    )
    if output.dry_run:
        say(job.costs())
        return
    try:
        with showing_progress():
            result = job.compute()
            with progress("Writing the results", 1):
                renamed = _save(result, destination, report)
    except KeyboardInterrupt:
        if job.if_stopped:
            say(f"Stopped. {job.if_stopped}", stderr=True)
        raise
    folder, summary = destination.folder, summary_of(result)
    for sentence in filter(None, [*summary.answer, mixture(result)]):
        say(sentence)
    if len(summary.table):
        show_table(summary.table, summary.caption, summary.text_columns)
    for purpose, command in next_steps(result, summary, folder, Path.cwd()):
        say(f"{purpose}:  {command}" if command else purpose)
    for note in (*result.notes, *renamed):
        say(f"Note: {note}")
    say(f"Report: {folder / REPORT}" if report else f"Results: {folder}")
    if result.manifest["facts"].get("failed"):  # some points of a sweep
        raise Exit(1)


def _save(result: Result, destination: Destination, report: bool) -> list[str]:
    def files(folder: Path) -> dict[str, bytes]:
        return report_files(result, folder, report)

    try:
        return destination.save(result, files)
    except TakenError as error:
        expected = [*result.table_files, *expected_files(result.manifest["command"], report)]
        (elsewhere := Destination(None, result.manifest, expected)).save(result, files)
        raise TakenError(f"{error} These results are kept in {elsewhere.folder}.") from None


def _plain(text: object, stderr: bool = False) -> Text:
    encoding = getattr(sys.stderr if stderr else sys.stdout, "encoding", None) or "utf-8"
    safe = CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", str(text))
    lacking = {
        ord(sign): plain for sign, plain in _PLAINER.items() if not sign.encode(encoding, "ignore")
    }
    return Text(safe.translate(lacking).encode(encoding, "replace").decode(encoding))


def say(text: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr, highlight=False).print(_plain(text, stderr), soft_wrap=True)


def show_table(frame: pd.DataFrame, title: str = "", text_columns: int = 1) -> None:
    """Print a frame whose cells are formatted already: names on the left, the rest on the right."""
    table = Table(box=None, pad_edge=False)
    for place, name in enumerate(frame.columns):
        table.add_column(
            _plain(name), justify="left" if place < text_columns else "right", overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*map(_plain, row))
    say(f"\n{title}" if title else "")
    console = Console(highlight=False)
    (console if console.is_terminal else Console(width=200)).print(table)
    say()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show progress on stderr: bars in a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    label_column = TextColumn("{task.description}", markup=False)
    columns = label_column, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    @contextmanager
    def watch(label: str, total: int) -> Iterator[Advance]:
        task, start = bars.add_task(_plain(label, stderr=True).plain, total=total), monotonic()
        done, first, logged = 0, 0, start

        def advance(units: int) -> None:
            nonlocal done, first, start, logged
            bars.advance(task, units)
            done, now = done + units, monotonic()
            if not first:  # the first units also bore the start-up, and say little about the pace
                first, start, logged = done, now, now
            if (
                not console.is_terminal
                and done > first
                and now - logged > SECONDS_BETWEEN_LOG_LINES
            ):
                left, logged = (now - start) * (total - done) / (done - first), now
                say(f"{label}: {done:,} of {total:,}, about {left:,.0f} s left", stderr=True)

        try:
            yield advance
        finally:
            bars.remove_task(task)

    with bars, watched_by(watch):
        yield
