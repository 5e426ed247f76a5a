from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from . import _options as options

if TYPE_CHECKING:
    from ..results.result import Result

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


def command(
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
    from ._delivery import deliver

    audit = plan_audit(models or (), options.study_keys(sets, minds=minds, seed=seed), ask_all)

    def compute() -> "Result":
        if audit.asked:
            say(audit.costs(), stderr=True)
        return audit.run(workers)

    deliver(
        audit.plan.manifest,
        compute,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=audit.costs,
        if_stopped=RESUMES if audit.asked else "",
    )
