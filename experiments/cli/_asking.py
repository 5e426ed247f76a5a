"""What the commands that ask a model share."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from typer import Argument, Option

if TYPE_CHECKING:
    from ..results.result import Result

Model = Annotated[
    str, Argument(help="A LiteLLM model, such as anthropic/claude-opus-4-5, or FILE.py:FUNCTION.")
]
Mapping = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TOML file that maps your export's columns and words to ours."),
]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="llm.KEY=VALUE", help="Any llm key of a study. Repeatable."),
]
_FLAGS = {
    "api_base": (str, "URL", "The address of your own server."),
    "elicit": (str, "HOW", "Ask for stated shares of people, logprobs, or one choice."),
    "samples": (int, "N", "Ask each question N times."),
    "coder": (str, "MODEL", "Ask openly, and have this model code the replies."),
    "model_version": (str, "NAME", "Reuse a function's answers that are stored under this name."),
    "max_calls": (int, "N", "Send at most N requests, retries included."),
    "max_cost": (float, "USD", "Spend at most this. Without a cap, over $5 needs your consent."),
}


def with_model_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that can ask a model the shared flags, which reach it as `--set llm.KEY`.

    All that it asks is under one cap.
    """
    signature = inspect.signature(command)
    if not {"sets", "dry_run"} <= signature.parameters.keys():
        return command

    @wraps(command)
    def flagged(sets: list[str] | None, **arguments: Any) -> None:
        from ...agents.llm.budget import one_budget

        given = {flag.removeprefix("model_"): arguments.pop(flag) for flag in _FLAGS}
        keys = [
            f"llm.{key}={json.dumps(value, ensure_ascii=False)}"
            for key, value in given.items()
            if value is not None
        ]
        with one_budget():
            command(sets=[*(sets or ()), *keys], **arguments)

    flags = [
        inspect.Parameter(
            flag,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, Option(metavar=metavar, help=words)],
        )
        for flag, (kind, metavar, words) in _FLAGS.items()
    ]
    parameters = [*signature.parameters.values(), *flags]
    vars(flagged)["__signature__"] = signature.replace(parameters=parameters)
    return flagged


class Plan(Protocol):
    @property
    def manifest(self) -> dict[str, Any]: ...
    def estimate(self) -> object: ...
    def run(self) -> "Result": ...


def carry_out(
    plan: Plan,
    out: Path | None,
    no_report: bool,
    overwrite: bool,
    dry_run: bool,
) -> None:
    from ._delivery import deliver

    deliver(
        plan.manifest,
        plan.run,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: f"{plan.manifest['study']['model']}: {plan.estimate()}",
        if_stopped="The answers so far are stored, and the same command resumes.",
    )
