"""The commands that audit, ask, score and correct a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from . import options

if TYPE_CHECKING:
    from ..results.result import Result
    from ..survey.asking import Plan

RESUMES = "The answers so far are stored, and the same command resumes."
Models = Annotated[
    list[str] | None,
    Argument(
        metavar="[MODEL]... [STUDY.toml]",
        help="A LiteLLM name such as ollama_chat/llama3.2, FILE.py:FUNCTION, an answers file or a "
        "recorded model. Without one, the study's minds or the six recorded models are audited.",
    ),
]
AskAll = Annotated[
    bool, Option("--ask-all", help="Ask about every scenario, even once the verdicts are clear.")
]


def audit(
    models: Models = None,
    ask_all: AskAll = False,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Start here: how far is your model from people, and how would you correct it?"""
    from ..analyses.own_model import plan_audit
    from ..report.terminal import say
    from .delivery import deliver

    planned = plan_audit(models or (), options.study_keys(sets, minds=minds, seed=seed), ask_all)

    def compute() -> "Result":
        if planned.asked:
            say(planned.costs(), stderr=True)
        return planned.run(workers)

    deliver(
        planned.plan.manifest,
        compute,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=planned.costs,
        if_stopped=RESUMES if planned.asked else "",
    )


def survey(
    model: options.Model,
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
    mapping: options.Mapping = None,
    sets: options.ModelSets = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Ask a live model how people react to each scenario."""
    from ..survey.surveying import plan_survey

    keys = options.study_keys(
        sets,
        temperature=temperature,
        personas=persona or None,
        wordings=wordings,
        template=template,
        wording=wording,
    )
    plan = plan_survey(model, scenarios, limit, keys, mapping)
    _carry_out(plan, out, no_report, overwrite, dry_run)


def score(
    answers: Annotated[
        list[str] | None,
        Argument(
            metavar="[ANSWERS.csv ...]",
            help="Files of answers or bundled models; `bundled`, the default, is all six.",
        ),
    ] = None,
    ratings: Annotated[
        Path | None,
        Option(
            "--ratings", metavar="FILE", help="Single raters' answers, in place of NormReact's."
        ),
    ] = None,
    mapping: options.Mapping = None,
    seed: Annotated[int, Option("--seed", help="The seed of the bootstrap.")] = 0,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score models' survey answers against people's."""
    from ..survey.score import score, score_manifest
    from .delivery import deliver

    deliver(
        score_manifest(answers or (), ratings, seed, mapping),
        lambda: score(answers or (), ratings=ratings, mapping=mapping, seed=seed),
        out=out,
        report=not no_report,
        overwrite=overwrite,
    )


def code(
    model: options.Model,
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
    sets: options.ModelSets = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Have a model code free-text reactions into the eight actions."""
    from ..survey.coding import plan_coding

    keys = options.study_keys(sets, codes=codes)
    plan = plan_coding(model, log, column, keys)
    _carry_out(plan, out, no_report, overwrite, dry_run)


def correct(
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
    ratings: Annotated[
        Path | None, Option(metavar="FILE", help="Raters' answers, in place of NormReact's.")
    ] = None,
    mapping: options.Mapping = None,
    framing: Annotated[str | None, Option(help="would or should, for chances.csv.")] = None,
    sets: options.ModelSets = None,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
) -> None:
    """Predict people's reactions to your scenarios from a model's answers."""
    from ..survey.correcting import plan_correction

    keys = options.study_keys(sets)
    plan = plan_correction(
        model,
        fitted_on,
        keys,
        scenarios=scenarios,
        ratings=ratings,
        mapping=mapping,
        framing=framing,
    )
    _carry_out(plan, out, no_report, overwrite, dry_run)


def _carry_out(
    plan: "Plan", out: Path | None, no_report: bool, overwrite: bool, dry_run: bool
) -> None:
    from ..report.terminal import say
    from .delivery import deliver

    if plan.opening:
        say(plan.opening, stderr=True)
    deliver(
        plan.manifest,
        plan.run,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=plan.costs,
        if_stopped=RESUMES,
    )
