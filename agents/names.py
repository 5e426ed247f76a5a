"""The grammar of minds' names, and a user's own class or function named as FILE.py:NAME."""

import copyreg
import inspect
import pickle
import re
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..scenarios.errors import InputError, unknown_name

SURVEYED, LIVE, CORRECTED = "llm:", "live:", "corrected:"
LISTED = "listed"
"""The society in which each person has the mind that the network's `mind` attribute names."""

Base = TypeVar("Base")
_WITH_FILE = re.compile(
    rf"(?P<before>(?:{CORRECTED})?+(?:(?:{SURVEYED}|{LIVE})(?=.+\.py:\w+$))?+)"
    rf"(?!{SURVEYED}|{LIVE})"
    r"(?P<file>.+\.(?:csv|tsv|txt|gz|xlsx|xls|ods|parquet|py))(?P<after>(?::\w+)?)",
    re.IGNORECASE,
)


def is_surveyed(name: str) -> bool:
    """Whether making this mind asks a model."""
    return name.removeprefix(CORRECTED).startswith(SURVEYED)


def mind_file(name: str) -> Path | None:
    """The answers file or Python file that a name refers to, if any."""
    match = _WITH_FILE.fullmatch(name)
    return Path(match["file"]).expanduser() if match else None


def anchored_name(name: str, folder: Path) -> str:
    """The name with its file, if it has one, taken as relative to `folder`."""
    match = _WITH_FILE.fullmatch(name)
    if not match:
        return name
    file = (folder / Path(match["file"]).expanduser()).resolve()
    return f"{match['before']}{file}{match['after']}"


def function_file(model: str) -> Path | None:
    """The file of a model that is named FILE.py:FUNCTION."""
    match = re.fullmatch(r"(.+\.py):\w+", model)
    return Path(match[1]).expanduser() if match else None


def function_name(function: object) -> str:
    """What results call a function from text to text."""
    inner = getattr(function, "func", function)  # that of a partial
    name = getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)
    return name.strip("<>")


def _names_in(file: Path, kind: str) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"The {kind} file {file} does not exist. Check the name and the folder.")
    return runpy.run_path(str(file))


def instance_from_file(file: Path, class_name: str, base: type[Base], layer: str) -> Base:
    """Run the file and make one of its subclasses of `base`, which `layer` exports."""
    kind = base.__name__.lower()
    names = _names_in(file, kind)
    classes = {
        name: found
        for name, found in names.items()
        if isinstance(found, type) and issubclass(found, base) and found is not base
    }
    if kind == "mind" and inspect.isroutine(names.get(class_name)):
        raise InputError(
            f"{class_name} is a function, so say how to ask it: llm:{file.name}:{class_name} is "
            f"surveyed first, and live:{file.name}:{class_name} decides during each cascade."
        )
    if not classes:
        raise InputError(
            f"{file} defines no {kind}. Write a subclass of normcascade.{layer}.{base.__name__}."
        )
    if class_name not in classes:
        raise unknown_name(f"{kind} class", class_name, classes, f"Name it as {file.name}:CLASS.")
    copyreg.pickle(classes[class_name], _with_its_class)
    return classes[class_name]()


def function_from_file(file: Path, name: str) -> Callable[[str], str]:
    """Run the file and take one of its functions."""
    names = _names_in(file, "function")
    if name not in names or not callable(names[name]) or isinstance(names[name], type):
        functions = [own for own, found in names.items() if inspect.isroutine(found)]
        raise unknown_name(f"function in {file.name}:", name, functions, "It takes and gives text.")
    return names[name]


def _with_its_class(instance: Any) -> Any:
    """Pickle finds a class by its module, and one that was run from a file has none."""
    import cloudpickle

    make, arguments, *state = instance.__reduce_ex__(4)
    return _made, (cloudpickle.dumps((type(instance), make, arguments)),), *state


def _made(pickled: bytes) -> object:
    kind, make, arguments = pickle.loads(pickled)
    copyreg.pickle(kind, _with_its_class)
    return make(*arguments)
