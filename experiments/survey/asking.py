"""What the commands that ask one model share: their `llm` keys, their manifest and a dry run."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.llm.budget import rehearsal
from ...agents.llm.functions import Model
from ...agents.names import anchored_name, function_file, function_name
from ..results.manifest import describe
from ..results.result import Result
from ..study.file import input_files, load_study
from ..study.keys import Study


class Plan(NamedTuple):
    """A checked command, of which nothing has been sent."""

    manifest: dict[str, Any]
    run: Callable[[], Result]
    opening: str = ""
    """What the user should hear before the first call."""

    def costs(self) -> str:
        """From a rehearsal of the whole command, so whatever can fail without a call fails here."""
        with rehearsal() as budget:
            self.run()
        return f"{self.manifest['study']['model']}: {budget.expected}"


def llm_study(keys: Mapping[str, Any], **others: Any) -> Study:
    """`keys` are a study's `llm` keys, with or without that prefix."""
    prefixed = {k if k.split(".")[0] == "llm" else f"llm.{k}": value for k, value in keys.items()}
    return load_study(None, **{k: value for k, value in others.items() if value}, **prefixed)


def located(model: Model) -> Model:
    """With the full path of its file, if it names one."""
    return anchored_name(model, Path.cwd()) if isinstance(model, str) else model


def model_manifest(
    command: str,
    model: Model,
    study: Study,
    arguments: Mapping[str, Any],
    files: Iterable[Path | None] = (),
) -> dict[str, Any]:
    name = model if isinstance(model, str) else function_name(model)
    given = study.model_dump(mode="json", include={"llm", *study.model_fields_set})
    inputs = [*input_files(study), *filter(None, [function_file(name), *files])]
    objects = [] if isinstance(model, str) else [f"function {name}"]
    return describe(command, {"model": name, **arguments, **given}, inputs, objects)
