from typing import Annotated

from typer import Option

from . import _options as options


def command(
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
    from ._delivery import deliver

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
