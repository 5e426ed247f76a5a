"""The command line: it lists the commands by job, and turns bad input into a message."""

import atexit
import gc
import re
import sys
import warnings
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from ...scenarios.errors import InputError
from . import models, own_data, societies
from .options import with_model_flags

named_files: ContextVar[tuple[Path, ...]] = ContextVar("named_files", default=())
"""The study files on the command line, which no manifest lists. No result may replace them."""

JOBS = {
    "Audit a model": (models.audit, societies.compare, societies.dashboard),
    "Ask, score and correct a model": (models.survey, models.score, models.code, models.correct),
    "Vary the society, and choose a policy": (societies.sweep, societies.run, societies.policies),
    "Bring your own people and data": (
        own_data.questionnaire,
        own_data.init,
        own_data.inspect,
        own_data.fit,
    ),
}
# What Typer's validator says of a flag's value, and what we say.
PLAINER = {
    "^Input should be": "It must be",
    "a valid integer.*": "a whole number",
    "a valid number.*": "a number, with a point for decimals",
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
}


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in JOBS.items():
            rows = [
                (own.__name__.ljust(13), (own.__doc__ or "").partition("\n")[0]) for own in commands
            ]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.BadParameter as error:
            for theirs, ours in PLAINER.items():
                error.message = re.sub(theirs, ours, error.message)
            raise


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=Commands,
        context_settings={"max_content_width": 100},
        help="Find how much more a society of language models would punish than people do.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for command in chain(*JOBS.values()):
        app.command(command.__name__)(with_model_flags(command))
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # The libraries' objects live to the end, and searching them for garbage is time lost.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    words = sys.argv[1:] if arguments is None else arguments
    named_files.set(tuple(Path(word) for word in words if word.lower().endswith(".toml")))
    try:
        with warnings.catch_warnings():
            if not sys.warnoptions:  # what a library will change is for us to heed, not for users
                warnings.simplefilter("ignore", FutureWarning)
            build_app()(arguments, prog_name="normcascade")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        from ..results.scratch import NO_ROOM, cause

        if error.errno not in NO_ROOM:
            raise
        _refuse(f"Cannot write {error.filename or 'a file'}: {cause(error)}. Make room.")


def _refuse(message: str) -> NoReturn:
    from ..report.terminal import say

    say(f"Error: {message}", stderr=True)
    sys.exit(2)
