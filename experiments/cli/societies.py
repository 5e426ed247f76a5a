"""The commands that simulate a society."""

from contextlib import suppress
from typing import Annotated

from typer import Exit, Option

from ...scenarios.errors import InputError
from . import options


def compare(
    study: options.StudyFile = None,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Measure how far each mind amplifies sanctions over people."""
    from ..study.file import load_study, study_manifest

    resolved = load_study(study, **options.study_keys(sets, minds=minds, seed=seed))

    from ..analyses.compare import compare
    from ..study.minds import study_costs
    from .delivery import deliver

    manifest = study_manifest("compare", resolved)
    deliver(
        manifest,
        lambda: compare(resolved, workers=workers, report=not no_report),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: study_costs(resolved, resolved.incidents),
    )


def dashboard(
    study: options.StudyFile = None,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    host: Annotated[
        str, Option("--host", help="The address to listen on; by default this machine only.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", min=0, max=65535, help="The port; 0 takes any free one.")
    ] = 8765,
) -> None:
    """Watch cascades in the browser, among people and under a model."""
    from ..study.file import load_study

    resolved = load_study(study, **options.study_keys(sets, minds=minds, seed=seed))

    from ...scenarios.progress import progress
    from ..dashboard import is_private, listen, prepare, serve
    from ..report.terminal import say, showing_progress

    with listen(host, port) as listener:
        with showing_progress(), progress("Preparing the societies", 1):
            prepare(resolved, study)
        if not is_private(listener):
            say("Note: there is no login. Whoever can reach this port can use the study's models.")
        serve(listener, lambda address: say(f"Dashboard: {address} (Ctrl-C stops it)"))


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


def sweep(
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
    from .delivery import deliver

    planned = Sweep(plan := read_plan(study, keys))
    if out and not overwrite:
        with suppress(InputError):  # it holds no result
            overwrite = plan.widens(read_manifest(out.expanduser()))

    result = deliver(
        plan.manifest,
        lambda: planned.run(workers, scheduler),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=planned.costs,
        if_stopped="Finished points are stored, and the same command does the rest.",
    )
    if result and result.manifest["facts"]["failed"]:
        raise Exit(1)


def run(
    study: options.StudyFile = None,
    minds: options.Minds = None,
    with_policy: Annotated[
        str | None, Option("--with-policy", metavar="A+B", help="A policy that is in force.")
    ] = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    no_events: Annotated[
        bool, Option("--no-events", help="Skip events.parquet, which is large and takes one core.")
    ] = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Follow a society over time under each mind."""
    from ..study.file import load_study, study_manifest

    keys = options.study_keys(sets, minds=minds, with_policy=with_policy, seed=seed)
    resolved = load_study(study, **keys)

    from ..analyses.run import run
    from ..analyses.society_plan import planned_costs
    from .delivery import deliver

    manifest = study_manifest("run", resolved)
    deliver(
        manifest,
        lambda: run(
            resolved,
            workers=workers,
            scheduler=scheduler,
            report=not no_report,
            events=not no_events,
        ),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: planned_costs("run", resolved),
    )


def policies(
    study: options.StudyFile = None,
    minds: options.Minds = None,
    tried: Annotated[
        list[str] | None,
        Option("--policies", metavar="A,B+C", help="The policies to try; all by default."),
    ] = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Choose a policy, and ask whether a model's simulation would pick a worse one."""
    from ..study.file import load_study, study_manifest

    resolved = load_study(study, **options.study_keys(sets, minds=minds, policies=tried, seed=seed))

    from ..analyses.policies import policies
    from ..analyses.society_plan import planned_costs
    from .delivery import deliver

    manifest = study_manifest("policies", resolved)
    deliver(
        manifest,
        lambda: policies(resolved, workers=workers, scheduler=scheduler, report=not no_report),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: planned_costs("policies", resolved),
    )
