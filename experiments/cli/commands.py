"""The commands. Each imports its own work, which keeps `--help` quick."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ...scenarios.errors import InputError
from .options import (
    Job,
    MappingFile,
    Model,
    ModelKeys,
    Output,
    Ratings,
    Scheduler,
    Sets,
    StudyFile,
    StudyKeys,
    Workers,
    assignments,
    study_keys,
)

if TYPE_CHECKING:
    from ..survey.asking import Plan

RESUMES = "The answers so far are stored, and the same command resumes."


def audit(
    keys: StudyKeys,
    output: Output,
    models: Annotated[
        list[str] | None,
        Argument(
            metavar="[MODEL]... [STUDY.toml]",
            help="A LiteLLM name such as ollama_chat/llama3.2, FILE.py:FUNCTION, an answers file "
            "or a recorded model. Without one, the study's minds or the six recorded models are "
            "audited.",
        ),
    ] = None,
    ask_all: Annotated[
        bool,
        Option("--ask-all", help="Ask about every scenario, even once the verdicts are clear."),
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> Job:
    """Start here: how far is your model from people, and how would you correct it?"""
    from ..analyses.own_model import plan_audit
    from .delivery import say

    planned = plan_audit(models or (), keys.given(), ask_all)

    def compute() -> object:
        if planned.asked:
            say(planned.costs(), stderr=True)
        return planned.run(workers, scheduler)

    return Job(planned.plan.manifest, compute, planned.costs, RESUMES if planned.asked else "")


def compare(
    keys: StudyKeys, output: Output, study: StudyFile = None, workers: Workers = None
) -> Job:
    """Measure how far each mind amplifies sanctions over people."""
    from ..study.file import load_study, study_manifest

    resolved = load_study(study, **keys.given())

    from ..analyses.compare import compare
    from ..study.minds import study_costs

    return Job(
        study_manifest("compare", resolved),
        lambda: compare(resolved, workers=workers, report=not output.no_report),
        lambda: study_costs(resolved, resolved.incidents),
    )


def dashboard(
    keys: StudyKeys,
    study: StudyFile = None,
    host: Annotated[
        str, Option(help="The address to listen on; by default this machine only.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 takes any free one.")] = 8765,
) -> None:
    """Watch cascades in the browser, among people and under a model."""
    from ..study.file import load_study

    resolved = load_study(study, **keys.given())

    from ...scenarios.progress import progress
    from ..dashboard import is_private, listen, prepare, serve
    from .delivery import say, showing_progress

    with listen(host, port) as listener:
        with showing_progress(), progress("Preparing the societies", 1):
            prepare(resolved, study)
        if not is_private(listener):
            say("Note: there is no login. Whoever can reach this port can use the study's models.")
        serve(listener, lambda address: say(f"Dashboard: {address} (Ctrl-C stops it)"))


def survey(
    keys: ModelKeys,
    output: Output,
    model: Model,
    scenarios: Annotated[
        str, Option(metavar="FILE", help="A scenario file, normreact (downloaded once) or bundled.")
    ] = "normreact",
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N scenarios.")] = None,
    temperature: Annotated[float | None, Option(help="None is sent unless you give one.")] = None,
    persona: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Answer as this person. Repeatable.")
    ] = None,
    wordings: Annotated[
        int | None, Option(metavar="N", help="Ask in N of the 4 built-in wordings, and compare.")
    ] = None,
    template: Annotated[
        Path | None, Option(metavar="FILE", help="Your own prompt, with {scenario} in it.")
    ] = None,
    wording: Annotated[
        str | None, Option(metavar="NAME", help="paper, the default, or plain.")
    ] = None,
    mapping: MappingFile = None,
) -> Job:
    """Ask a live model how people react to each scenario."""
    from ..survey.surveying import plan_survey

    given = keys.given(
        temperature=temperature,
        personas=persona or None,
        wordings=wordings,
        template=template,
        wording=wording,
    )
    return _asking(plan_survey(model, scenarios, limit, given, mapping))


def score(
    output: Output,
    answers: Annotated[
        list[str] | None,
        Argument(
            metavar="[ANSWERS.csv ...]",
            help="Files of answers or bundled models; `bundled`, the default, is all six.",
        ),
    ] = None,
    ratings: Ratings = None,
    mapping: MappingFile = None,
    seed: Annotated[int, Option(help="The seed of the bootstrap.")] = 0,
) -> Job:
    """Score models' survey answers against people's."""
    from ..survey.score import score, score_manifest

    return Job(
        score_manifest(answers or (), ratings, seed, mapping),
        lambda: score(answers or (), ratings=ratings, mapping=mapping, seed=seed),
        lambda: "Scoring calls no model and costs nothing.",
    )


def code(
    keys: ModelKeys,
    output: Output,
    model: Model,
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
) -> Job:
    """Have a model code free-text reactions into the eight actions."""
    from ..survey.coding import plan_coding

    return _asking(plan_coding(model, log, column, keys.given(codes=codes)))


def correct(
    keys: ModelKeys,
    output: Output,
    model: Annotated[
        str, Argument(help="A LiteLLM model, FILE.py:FUNCTION, or a file of a model's answers.")
    ],
    scenarios: Annotated[str, Option(metavar="FILE", help="Your scenarios, or bundled.")],
    fitted_on: Annotated[
        str | None,
        Option(
            metavar="MIND",
            help="Fit on these answers to rated scenarios: a file or recorded model.",
        ),
    ] = None,
    ratings: Ratings = None,
    mapping: MappingFile = None,
    framing: Annotated[str | None, Option(help="would or should, for chances.csv.")] = None,
) -> Job:
    """Predict people's reactions to your scenarios from a model's answers."""
    from ..survey.correcting import plan_correction

    others = {"scenarios": scenarios, "ratings": ratings, "mapping": mapping, "framing": framing}
    return _asking(plan_correction(model, fitted_on, keys.given(), **others))


def _asking(plan: "Plan") -> Job:
    from .delivery import say

    if plan.opening:
        say(plan.opening, stderr=True)
    return Job(plan.manifest, plan.run, plan.costs, RESUMES)


def sweep(
    keys: StudyKeys,
    output: Output,
    study: StudyFile = None,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUES",
            help="Vary a study key over A,B,C or LOW..HIGH or LOW..HIGH/STEP. Repeatable.",
        ),
    ] = None,
    robustness: Annotated[
        bool, Option("--robustness", help="Vary every assumed parameter over its plausible range.")
    ] = False,
    x_axis: Annotated[
        str | None, Option(metavar="KEY", help="The varied key to draw the curves along.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> Job:
    """Repeat a study over values of its keys, such as the shape of the network."""
    given = keys.given(**{"sweep.x_axis": x_axis, "sweep.robustness": robustness or None})
    for key, values in assignments("--vary", vary, "KEY=VALUES, as in share=0,0.5,1"):
        if (name := f"sweep.vary.{key}").lower() in map(str.lower, given):
            raise InputError(f"{key} is varied twice. Give all its values to one --vary.")
        given[name] = values

    from ..analyses.sweep import Sweep
    from ..analyses.sweep_plan import read_plan
    from ..results.manifest import read_manifest

    planned = Sweep(plan := read_plan(study, given))
    if output.out and not output.overwrite:
        with suppress(InputError):  # it holds no result
            output.overwrite = plan.widens(read_manifest(output.out.expanduser()))
    resumes = "Finished points are stored, and the same command does the rest."
    return Job(plan.manifest, lambda: planned.run(workers, scheduler), planned.costs, resumes)


def run(
    keys: StudyKeys,
    output: Output,
    study: StudyFile = None,
    with_policy: Annotated[
        str | None, Option(metavar="A+B", help="A policy that is in force.")
    ] = None,
    no_events: Annotated[
        bool, Option("--no-events", help="Skip events.parquet, which is large and takes one core.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> Job:
    """Follow a society over time under each mind."""
    options = {"workers": workers, "scheduler": scheduler, "events": not no_events}
    return _over_time("run", study, keys.given(with_policy=with_policy), output, options)


def policies(
    keys: StudyKeys,
    output: Output,
    study: StudyFile = None,
    policies: Annotated[
        list[str] | None, Option(metavar="A,B+C", help="The policies to try; all by default.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> Job:
    """Choose a policy, and ask whether a model's simulation would pick a worse one."""
    given = keys.given(policies=",".join(policies or ()) or None)
    return _over_time(
        "policies", study, given, output, {"workers": workers, "scheduler": scheduler}
    )


def _over_time(
    command: str, study: Path | None, keys: dict[str, Any], output: Output, options: dict[str, Any]
) -> Job:
    from ..study.file import load_study, study_manifest

    resolved = load_study(study, **keys)

    from ..analyses.policies import policies
    from ..analyses.run import run
    from ..analyses.society_plan import planned_costs

    analysis = run if command == "run" else policies
    return Job(
        study_manifest(command, resolved),
        lambda: analysis(resolved, report=not output.no_report, **options),
        lambda: planned_costs(command, resolved),
    )


def questionnaire(
    keys: StudyKeys,
    output: Output,
    study: StudyFile = None,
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
) -> Job:
    """Plan a survey of your own people, and write it for Qualtrics, KoboToolbox and ODK."""
    from ..analyses.questionnaire import Questionnaire
    from ..study.minds import read_request, study_costs

    own = Questionnaire(read_request(study, keys.given(scenarios=scenarios)), precision, wording)
    return Job(own.manifest, own.plan, lambda: study_costs(own.request.study, incidents=0))


def init(
    file: Annotated[Path, Argument(metavar="[STUDY.toml]", help="The file to write.")] = Path(
        "study.toml"
    ),
) -> None:
    """Write a study file that lists and explains every key."""
    from ..study.key_kinds import study_template
    from .delivery import say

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
    mapping: MappingFile = None,
    kind: Annotated[
        str | None, Option(help="network, ratings, scenarios, answers or observed, if in doubt.")
    ] = None,
    sets: Sets = None,
) -> None:
    """Show how a file is read, and what looks wrong, before any study runs."""
    from ..study.inspection import inspect
    from .delivery import say

    keys = study_keys(sets, {"mapping": mapping, "network.nodes": nodes})
    for name, facts in inspect(file, kind=kind, **keys).groupby("file", sort=False):
        say(str(name))
        for item, value in zip(facts["item"], facts["value"], strict=True):
            say(f"  {item}: {value:,}" if isinstance(value, int) else f"  {item}: {value}")


def fit(
    keys: StudyKeys,
    output: Output,
    observed: Annotated[
        Path,
        Argument(
            metavar="OBSERVED.csv", help="A row for each cascade, or for each piece of gossip."
        ),
    ],
    study: StudyFile = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=LOW..HIGH", help="Fit a key within this range. Repeatable."),
    ] = None,
    match: Annotated[
        str, Option(metavar="A,B", help="Fit only to these of reach, depth, sanctions, hops.")
    ] = "",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> Job:
    """Find the values under which the human society looks like observed data."""
    ranges = {}
    for key, text in assignments("--vary", vary, "KEY=LOW..HIGH, as in gossip.strong=0..1"):
        if key.lower() in ranges:
            raise InputError(f"{key} is varied twice. Give it one range.")
        ranges[key.lower()] = text.lower()

    from ..analyses.fit import FitPlan
    from ..study.minds import read_request, study_costs

    plan = FitPlan(observed, read_request(study, keys.given()), ranges, match)
    return Job(
        plan.manifest,
        lambda: plan.run(workers, scheduler),
        lambda: study_costs(plan.baseline.study, incidents=0),
    )
