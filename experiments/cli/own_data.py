"""The commands that bring a user's own people and data into a study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...scenarios.errors import InputError
from . import options


def init(
    file: Annotated[Path, Argument(metavar="[STUDY.toml]", help="The file to write.")] = Path(
        "study.toml"
    ),
) -> None:
    """Write a study file that lists and explains every key."""
    from ..report.terminal import say
    from ..study.template import study_template

    text = study_template()
    try:
        with file.open("x", encoding="utf-8") as study:
            study.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Give another name.") from None
    say(f"Wrote {file}. Edit it, then run: normcascade compare {file}")


def inspect(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A study, or any file of data that it takes.")
    ],
    nodes: Annotated[
        Path | None, Option(metavar="FILE", help="A table of the network's people.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE", help="What your columns and words mean, in TOML.")
    ] = None,
    kind: Annotated[
        str | None, Option(help="network, ratings, scenarios, answers or observed, if in doubt.")
    ] = None,
    sets: options.Sets = None,
) -> None:
    """Show how a file is read, and what looks wrong, before any study runs."""
    from ..report.terminal import say
    from ..study.inspection import inspect

    keys = options.study_keys(sets, mapping=mapping, **{"network.nodes": nodes})
    for name, facts in inspect(file, kind=kind, **keys).groupby("file", sort=False):
        say(str(name))
        for item, value in zip(facts["item"], facts["value"], strict=True):
            say(f"  {item}: {value:,}" if isinstance(value, int) else f"  {item}: {value}")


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


def fit(
    observed: Observed,
    study: options.StudyFile = None,
    vary: Vary = None,
    match: Match = "",
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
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

    from ..analyses.fit import FitPlan
    from ..study.minds import read_request, study_costs
    from .delivery import deliver

    keys = options.study_keys(sets, minds=minds, seed=seed)
    plan = FitPlan(observed, read_request(study, keys), ranges, match)
    deliver(
        plan.manifest,
        lambda: plan.run(workers, scheduler),
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: study_costs(plan.baseline.study, incidents=0),
    )


def questionnaire(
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
    from .delivery import deliver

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
