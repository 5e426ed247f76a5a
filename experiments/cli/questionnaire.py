from pathlib import Path
from typing import Annotated

from typer import Option

from . import _options as options


def command(
    study: options.StudyFile = None,
    scenarios: Annotated[
        str | None,
        Option(metavar="FILE", help="Your scenarios, or bundled; by default NormReact's."),
    ] = None,
    precision: Annotated[
        float, Option(help="How closely to know a model's amplification: 0.1 is within a tenth.")
    ] = 0.1,
    wording: Annotated[
        Path | None, Option(metavar="FILE", help="Your translation of wording.toml.")
    ] = None,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Plan a survey of your own people, and write it for Qualtrics, KoboToolbox and ODK."""
    from ..analyses.questionnaire import Questionnaire
    from ..study.minds import read_request, study_costs
    from ._delivery import deliver

    keys = options.study_keys(sets, minds=minds, seed=seed, scenarios=scenarios)
    own = Questionnaire(read_request(study, keys), precision, wording)
    deliver(
        own.manifest,
        own.plan,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: study_costs(own.request.study, incidents=0),
    )
