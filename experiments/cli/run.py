from typing import Annotated

from typer import Option

from . import _options as options


def command(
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
    from ._delivery import deliver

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
