from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import _options as options


def command(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A network, survey, scenario set, answers or study.")
    ],
    nodes: Annotated[
        Path | None, Option(metavar="FILE", help="A table of the network's people.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE", help="What your columns and words mean, in TOML.")
    ] = None,
    kind: Annotated[
        str | None, Option(help="network, ratings, scenarios or answers, where that is in doubt.")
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
