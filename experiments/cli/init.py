from pathlib import Path
from typing import Annotated

from typer import Argument

from ...scenarios.errors import InputError


def command(
    file: Annotated[Path, Argument(metavar="[STUDY.toml]", help="The file to write.")] = Path(
        "study.toml"
    ),
) -> None:
    """Write a study file that lists and explains every key."""
    from ..report.terminal import say
    from ..study.template import study_template

    text = study_template()
    try:
        with file.open("x", encoding="utf-8") as study:
            study.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Give another name.") from None
    say(f"Wrote {file}. Edit it, then run: normcascade compare {file}")
