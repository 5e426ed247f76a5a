"""The arguments and flags that commands share. A dataclass here is a group of flags."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...scenarios.errors import InputError

StudyFile = Annotated[
    Path | None, Argument(metavar="[STUDY.toml]", help="A study file; see `normcascade init`.")
]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a study key. Repeatable.")
]
Workers = Annotated[int | None, Option(min=1, max=1024, help="Cores to use; all by default.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Model = Annotated[
    str, Argument(help="A LiteLLM model, such as anthropic/claude-opus-4-5, or FILE.py:FUNCTION.")
]
MappingFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TOML file that maps your export's columns and words to ours."),
]
Ratings = Annotated[
    Path | None, Option(metavar="FILE", help="Single raters' answers, in place of NormReact's.")
]


@dataclass
class ModelKeys:
    """For a command that can ask a model. Each flag after `--set` is short for an `llm` key."""

    sets: Sets = None
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The address of your own server.")
    ] = None
    elicit: Annotated[
        str | None,
        Option(metavar="HOW", help="Ask for stated shares of people, logprobs, or one choice."),
    ] = None
    samples: Annotated[int | None, Option(metavar="N", help="Ask each question N times.")] = None
    coder: Annotated[
        str | None,
        Option(metavar="MODEL", help="Ask openly, and have this model code the replies."),
    ] = None
    model_version: Annotated[
        str | None,
        Option(metavar="NAME", help="Reuse a function's answers that are stored under this name."),
    ] = None
    max_calls: Annotated[
        int | None, Option(metavar="N", help="Send at most N requests, retries included.")
    ] = None
    max_cost: Annotated[
        float | None,
        Option(
            metavar="USD", help="Spend at most this. Without a cap, over $5 needs your consent."
        ),
    ] = None

    def given(self, **flags: Any) -> dict[str, Any]:
        """The keys to lay over the study file, with those of the command's own `flags`."""
        _, *names = (field.name for field in fields(ModelKeys))
        llm = {f"llm.{name.removeprefix('model_')}": getattr(self, name) for name in names}
        return study_keys(self.sets, llm | flags)


@dataclass
class StudyKeys(ModelKeys):
    minds: Annotated[
        list[str] | None, Option(metavar="A,B", help="The models to compare with people.")
    ] = None
    seed: Annotated[int | None, Option(help="The seed of the network and of all random draws.")] = (
        None
    )

    def given(self, **flags: Any) -> dict[str, Any]:
        return super().given(minds=",".join(self.minds or ()) or None, seed=self.seed, **flags)


@dataclass
class Output:
    """For a command that writes a result."""

    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where to write; by default a new folder in results/."),
    ] = None
    no_report: Annotated[
        bool, Option("--no-report", help="Skip report.html and the runs that only it needs.")
    ] = False
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace another study's results in DIR.")
    ] = False
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the keys and minds, price model calls, and stop.")
    ] = False


@dataclass
class Job:
    """What a command that writes a result returns, once it has checked its input."""

    manifest: Mapping[str, Any]
    compute: Callable[[], Any]
    costs: Callable[[], str]
    """What a dry run says."""
    if_stopped: str = ""
    """What survives a Ctrl-C."""


def assignments(flag: str, given: Iterable[str] | None, form: str) -> Iterator[tuple[str, str]]:
    for assignment in given or ():
        key, equals, value = assignment.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"{flag} {assignment} needs {form}.")
        yield key.strip(), value


def study_keys(sets: list[str] | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of --set, and those of the flags that have a value."""
    from ..study.file import parse_value

    pairs = assignments("--set", sets, "KEY=VALUE, as in gossip.credence=0.6")
    keys = {key: parse_value(value) for key, value in pairs}
    return keys | {key: value for key, value in flags.items() if value is not None}


def with_groups(command: Callable[..., Job | None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each flag of its groups.

    Its job is carried out, and all that it asks of models is under one cap.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flagged(**arguments: Any) -> None:
        from ...agents.llm.budget import one_budget

        for name, group in groups.items():
            arguments[name] = group(**{flag: arguments.pop(flag) for flag in flags[name]})
        with one_budget():
            if job := command(**arguments):
                from .delivery import deliver

                # No manifest lists the study file, which no result may replace either.
                named = [arguments.get("study"), *(arguments.get("models") or ())]
                deliver(job, arguments["output"], map(Path, filter(None, named)))

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [flag for group in flags.values() for flag in group.values()]
    vars(flagged)["__signature__"] = inspect.Signature(parameters)
    return flagged
