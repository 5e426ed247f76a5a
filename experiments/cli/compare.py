from . import _options as options


def command(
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
    from ._delivery import deliver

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
