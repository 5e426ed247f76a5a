"""The arguments and flags that commands share."""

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
