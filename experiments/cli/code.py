from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import _asking as asking
from . import _options as options


def command(
    model: asking.Model,
    log: Annotated[
        str,
        Argument(
            metavar="[LOG]", help="A table, JSON, JSON Lines or SQLite file; by default our sample."
        ),
    ] = "sample",
    column: Annotated[
        str | None,
        Option(metavar="PATH", help="Where the reactions are, such as text or info.content."),
    ] = None,
    codes: Annotated[
        Path | None, Option(metavar="FILE", help="Your own codes, such as an edited codes.csv.")
    ] = None,
    sets: asking.Sets = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Have a model code free-text reactions into the eight actions."""
    from ..report.terminal import say
    from ..survey.coding import plan_coding

    keys = options.study_keys(sets, codes=codes)
    plan = plan_coding(model, log, column, keys)
    say(f"The reactions are taken from the column {plan.log.attrs['column']!r}.", stderr=True)
    asking.carry_out(plan, out, no_report, overwrite, dry_run)
