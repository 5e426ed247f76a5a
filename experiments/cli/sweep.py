from contextlib import suppress
from typing import Annotated

from typer import Exit, Option

from ...scenarios.errors import InputError
from . import _options as options

Vary = Annotated[
    list[str] | None,
    Option(
        "--vary",
        metavar="KEY=VALUES",
        help="Vary a study key over A,B,C or LOW..HIGH or LOW..HIGH/STEP. Repeatable.",
    ),
]
Robustness = Annotated[
    bool, Option("--robustness", help="Vary every assumed parameter over its plausible range.")
]
XAxis = Annotated[
    str | None, Option("--x-axis", metavar="KEY", help="The varied key to draw the curves along.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]


def command(
    study: options.StudyFile = None,
    vary: Vary = None,
    robustness: Robustness = False,
    x_axis: XAxis = None,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Repeat a study over values of its keys, such as the shape of the network."""
    keys = options.study_keys(sets, minds=minds, seed=seed, **{"sweep.x_axis": x_axis})
    keys |= {"sweep.robustness": True} if robustness else {}
    for assignment in vary or ():
        key, equals, values = assignment.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--vary {assignment} needs KEY=VALUES, as in share=0,0.5,1.")
        if (name := f"sweep.vary.{key.strip()}").lower() in map(str.lower, keys):
            raise InputError(f"{key} is varied twice. Give all its values to one --vary.")
        keys[name] = values

    from ..analyses.sweep import Sweep
    from ..analyses.sweep_plan import read_plan
    from ..results.manifest import read_manifest
    from ._delivery import deliver

    sweep = Sweep(plan := read_plan(study, keys))
    if out and not overwrite:
        with suppress(InputError):  # it holds no result
            overwrite = plan.widens(read_manifest(out.expanduser()))

    result = deliver(
        plan.manifest,
        lambda: sweep.run(workers, scheduler),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=sweep.costs,
        if_stopped="Finished points are stored, and the same command does the rest.",
    )
    if result and result.manifest["facts"]["failed"]:
        raise Exit(1)
