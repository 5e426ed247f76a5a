from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import _asking as asking
from . import _options as options


def command(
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
    mapping: asking.Mapping = None,
    framing: Annotated[str | None, Option(help="would or should, for chances.csv.")] = None,
    sets: asking.Sets = None,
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
    asking.carry_out(plan, out, no_report, overwrite, dry_run)
