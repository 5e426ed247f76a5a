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
    """Start here: can a model be trusted as a society, and how would you correct it?"""
    from ..analyses.audit import audit_costs, read_plan, run_audit
    from ._delivery import deliver

    plan = read_plan(study, options.study_keys(sets, minds=minds, seed=seed))
    deliver(
        plan.manifest,
        lambda: run_audit(plan, workers),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: audit_costs(plan),
    )
