from pathlib import Path
from typing import Annotated

from typer import Option

from . import _asking as asking
from . import _options as options


def command(
    model: asking.Model,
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
    mapping: asking.Mapping = None,
    sets: asking.Sets = None,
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
    asking.carry_out(plan, out, no_report, overwrite, dry_run)
