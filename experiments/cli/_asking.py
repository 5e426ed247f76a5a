"""What the commands that ask one model share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from typer import Argument, Option

if TYPE_CHECKING:
    from ..results.result import Result

Model = Annotated[
    str, Argument(help="A LiteLLM model, such as anthropic/claude-opus-4-5, or FILE.py:FUNCTION.")
]
ApiBase = Annotated[str | None, Option(metavar="URL", help="Your own server.")]
Coder = Annotated[
    str | None, Option(metavar="MODEL", help="Ask openly, and have this model code the replies.")
]
Mapping = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TOML file that maps your export's columns and words to ours."),
]
MaxCalls = Annotated[
    int | None, Option(metavar="N", help="Send at most N requests, retries included.")
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Spend at most this.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="llm.KEY=VALUE", help="Any llm key of a study. Repeatable."),
]


class Plan(Protocol):
    @property
    def manifest(self) -> dict[str, Any]: ...
    def estimate(self) -> object: ...
    def run(self) -> "Result": ...


def carry_out(
    plan: Plan,
    show: Callable[["Result"], None] | None,
    out: Path | None,
    no_report: bool,
    overwrite: bool,
    dry_run: bool,
) -> None:
    from ._delivery import deliver

    deliver(
        plan.manifest,
        plan.run,
        show,
        out=out,
        report=not no_report,
        overwrite=overwrite,
        dry_run=dry_run,
        costs=lambda: f"{plan.manifest['study']['model']}: {plan.estimate()}",
        if_stopped="The answers so far are stored, and the same command resumes.",
    )
