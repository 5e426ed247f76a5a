from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import _asking as asking
from . import _options as options


def command(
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
    mapping: asking.Mapping = None,
    seed: Annotated[int, Option("--seed", help="The seed of the bootstrap.")] = 0,
    out: options.Out = None,
    no_report: options.NoReport = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score models' survey answers against people's."""
    from ..survey.score import score, score_manifest
    from ._delivery import deliver

    deliver(
        score_manifest(answers or (), ratings, seed, mapping),
        lambda: score(answers or (), ratings=ratings, mapping=mapping, seed=seed),
        out=out,
        report=not no_report,
        overwrite=overwrite,
    )
