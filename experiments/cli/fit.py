from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...scenarios.errors import InputError
from . import _options as options

Observed = Annotated[
    Path,
    Argument(metavar="OBSERVED.csv", help="A row for each cascade, or for each piece of gossip."),
]
Vary = Annotated[
    list[str] | None,
    Option("--vary", metavar="KEY=LOW..HIGH", help="Fit a key within this range. Repeatable."),
]
Match = Annotated[
    str,
    Option("--match", metavar="A,B", help="Fit only to these of reach, depth, sanctions, hops."),
]


def command(
    observed: Observed,
    study: options.StudyFile = None,
    vary: Vary = None,
    match: Match = "",
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Find the values under which the human society looks like observed data."""
    ranges = {}
    for assignment in vary or ():
        key, equals, text = assignment.lower().partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--vary {assignment} needs KEY=LOW..HIGH, as in gossip.strong=0..1.")
        if key.strip() in ranges:
            raise InputError(f"{key} is varied twice. Give it one range.")
        ranges[key.strip()] = text

    from ..analyses.fit import run_fit
    from ..analyses.fit_plan import read_fit
    from ..analyses.fit_simulation import baseline_alone
    from ..study.minds import study_costs
    from ._delivery import deliver

    keys = options.study_keys(sets, minds=minds, seed=seed)
    plan = read_fit(observed, study, ranges, match, keys)
    deliver(
        plan.manifest,
        lambda: run_fit(plan, workers),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: study_costs(baseline_alone(plan.request).study, incidents=0),
    )
