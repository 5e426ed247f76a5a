"""The arguments and flags that commands share."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...scenarios.errors import InputError

StudyFile = Annotated[
    Path | None, Argument(metavar="[STUDY.toml]", help="A study file; see `normcascade init`.")
]
Minds = Annotated[
    list[str] | None, Option("--minds", metavar="A,B", help="The models to compare with people.")
]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a study key. Repeatable.")
]
Seed = Annotated[
    int | None, Option("--seed", help="The seed of the network and of all random draws.")
]
Workers = Annotated[
    int | None, Option("--workers", min=1, max=1024, help="Cores to use; all by default.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]
Out = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="Where to write; by default a new folder in results/."),
]
NoReport = Annotated[
    bool, Option("--no-report", help="Skip report.html and the runs that only it needs.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace another study's results in DIR.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Check the keys and minds, price model calls, and stop.")
]
Model = Annotated[
    str, Argument(help="A LiteLLM model, such as anthropic/claude-opus-4-5, or FILE.py:FUNCTION.")
]
Mapping = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TOML file that maps your export's columns and words to ours."),
]
ModelSets = Annotated[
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


def study_keys(sets: list[str] | None, **flags: Any) -> dict[str, Any]:
    """The keys that --set and the flags with a value lay over the study file."""
    from ..study.file import parse_value

    keys = {}
    for assignment in sets or ():
        key, equals, value = assignment.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--set {assignment} needs KEY=VALUE, as in gossip.credence=0.6.")
        keys[key] = parse_value(value)
    for names in flags.keys() & {"minds", "policies"}:  # the flag may be repeated
        flags[names] = ",".join(flags[names]) if flags[names] else None
    return keys | {key: value for key, value in flags.items() if value is not None}


def with_model_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that can ask a model the shared flags, which reach it as `--set llm.KEY`.

    All that it asks is under one cap.
    """
    signature = inspect.signature(command)
    if "sets" not in signature.parameters or {"minds", "dry_run"}.isdisjoint(signature.parameters):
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
