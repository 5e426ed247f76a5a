"""The command line: it lists the commands by job, and turns bad input into a message."""

import atexit
import errno
import gc
import os
import re
import sys
import warnings
from itertools import chain
from tempfile import gettempdir
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from ...scenarios.errors import InputError
from . import commands
from .options import with_groups

JOBS = {
    "Audit a model": (commands.audit, commands.compare, commands.dashboard),
    "Ask, score and correct a model": (
        commands.survey,
        commands.score,
        commands.code,
        commands.correct,
    ),
    "Vary the society, and choose a policy": (commands.sweep, commands.run, commands.policies),
    "Bring your own people and data": (
        commands.questionnaire,
        commands.init,
        commands.inspect,
        commands.fit,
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
        for job, listed in JOBS.items():
            rows = [
                (own.__name__.ljust(13), (own.__doc__ or "").partition("\n")[0]) for own in listed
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
    for command in chain(*JOBS.values()):
        app.command(command.__name__)(with_groups(command))
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # The libraries' objects live to the end, and searching them for garbage is time lost.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            if not sys.warnoptions:  # what a library will change is for us to heed, not for users
                warnings.simplefilter("ignore", FutureWarning)
            build_app()(arguments, prog_name="normcascade")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        file = error.filename or f"a temporary file in {gettempdir()} (TMPDIR)"
        _refuse(f"Cannot write {file}: {os.strerror(error.errno)}. Make room.")


def _refuse(message: str) -> NoReturn:
    from .delivery import say

    say(f"Error: {message}", stderr=True)
    sys.exit(2)
