from typing import Annotated

from typer import Option

from . import _options as options


def command(
    study: options.StudyFile = None,
    minds: options.Minds = None,
    sets: options.Sets = None,
    seed: options.Seed = None,
    host: Annotated[
        str, Option("--host", help="The address to listen on; by default this machine only.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", min=0, max=65535, help="The port; 0 takes any free one.")
    ] = 8765,
) -> None:
    """Watch cascades in the browser, among people and under a model."""
    from ..study.file import load_study

    resolved = load_study(study, **options.study_keys(sets, minds=minds, seed=seed))

    from ...scenarios.progress import progress
    from ..dashboard.server import is_private, listen, prepare, serve
    from ..report.terminal import say, showing_progress

    with listen(host, port) as listener:
        with showing_progress(), progress("Preparing the societies", 1):
            prepare(resolved, small=not study)
        if not is_private(listener):
            say("Note: there is no login. Whoever can reach this port can use the study's models.")
        serve(listener, lambda address: say(f"Dashboard: {address} (Ctrl-C stops it)"))
