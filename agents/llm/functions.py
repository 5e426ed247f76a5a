"""A user's function from text to text, in the place of a provider's model.

Nothing can see all that a function depends on. Its answers are therefore stored under a version:
the one that the user names, or else a new one for each command that does not resume another.
"""

import hashlib
import inspect
import re
import secrets
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import cast

from filelock import FileLock

from ...scenarios.errors import InputError
from ..names import function_file, function_from_file, function_name
from .budget import Budget, Price
from .failures import Cause, Failure, no_logprobs, one_line, without_keys
from .provider import count_tokens
from .request import Reply, Request
from .settings import LlmSettings

TextFunction = Callable[[str], str]
Model = str | TextFunction
"""A LiteLLM model, a name in `llm.models`, FILE.py:FUNCTION or a function."""

_askers: dict[str, Model] = {}
"""The function of each unfinished version in this process, which no other may resume."""


def is_function(model: Model) -> bool:
    return not isinstance(model, str) or function_file(model) is not None


class FunctionProvider:
    """Calls the function where `Provider` would send a request."""

    self_hosted = True
    reasons = False

    def __init__(self, model: Model, settings: LlmSettings, budget: Budget, marks: Path) -> None:
        """`marks` is the folder in which a command leaves a mark until it has finished asking."""
        self._model, self.settings, self._budget = model, settings, budget
        self.abandoned = threading.Event()
        self._file = function_file(model) if isinstance(model, str) else None
        self.name = Path(model).name if isinstance(model, str) else function_name(model)
        source = _file_source(self._file) if self._file else getattr(model, "__qualname__", "")
        prefix = hashlib.sha256(f"{self.name} {source}".encode()).hexdigest()
        who = (prefix, model if isinstance(model, str) else _identity(model))
        if not settings.version and who not in budget.functions:
            budget.functions[who] = self._interrupted(marks, prefix) or secrets.token_hex(4)
        self.version = settings.version or budget.functions[who]
        self._mark = None if settings.version else marks / f"{prefix}.{self.version}.unfinished"
        self.resumes = self._mark is not None and self._mark.exists()
        # Two projects may both have an agent.py at "v1". The versions of 0.1 were hashes.
        home = self._file or getattr(inspect.getmodule(model), "__file__", None)
        is_named = home and settings.version and not re.fullmatch("[0-9a-f]{16}", self.version)
        place = f" {zlib.crc32(bytes(Path(home or '').resolve())):x}" * bool(is_named)
        self.model = f"function {self.name} {self.version}{place}"
        """What the store knows it by."""
        sent, received = settings.input_price, settings.output_price
        self.price = None if sent is None or received is None else Price(sent, received)

    def _interrupted(self, marks: Path, prefix: str) -> str | None:
        for mark in marks.glob(f"{prefix}.*.unfinished"):
            version = mark.name.split(".")[1]
            # A command that is still asking holds the lock.
            with suppress(OSError), FileLock(mark.with_suffix(".lock"), timeout=0):
                if _askers.get(version, self._model) == self._model:
                    return version
        return None

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Mark the version as unfinished until the command ends, or else this round of calls."""
        with ExitStack() as this_round:
            if self._mark and self._mark not in self._budget.functions:
                (self._budget.until_the_end or this_round).enter_context(self._marked(self._mark))
            yield

    @contextmanager
    def _marked(self, mark: Path) -> Iterator[None]:
        """The mark outlives an error, a killed process and a cap."""
        _askers[self.version] = self._budget.functions[mark] = self._model
        lock = mark.with_suffix(".lock")
        try:
            with FileLock(lock, thread_local=False):
                mark.touch()
                yield
        finally:
            del self._budget.functions[mark]
        if not self._budget.cut_short:
            for file in (mark, lock):
                file.unlink(missing_ok=True)

    @cached_property
    def _function(self) -> TextFunction:
        if not self._file:
            return cast(TextFunction, self._model)
        loaded = self._budget.functions  # running the file may load a whole model
        if self._model not in loaded:
            loaded[self._model] = function_from_file(self._file, self.name.rpartition(":")[2])
        return loaded[self._model]

    def check_ready(self) -> None:
        if self.settings.elicit == "logprobs":
            raise no_logprobs(self.name)
        assert callable(self._function)  # loading it refuses a file that lacks it

    def most_choices(self, request: Request) -> int:
        return 1

    def send(self, request: Request, choices: int = 1) -> list[Reply]:
        prompt = "\n\n".join(message["content"] for message in request.parameters["messages"])
        try:
            text: object = self._function(prompt)
            if not isinstance(text, str):
                raise TypeError(f"it returned {type(text).__name__}, not text")
        except Exception as error:
            said = one_line(without_keys(f"{type(error).__name__}: {error}"))
            return [Reply(failure=Failure(Cause.RAISED, said))]
        text = without_keys(text).encode(errors="replace").decode()
        tokens = (count_tokens(prompt), count_tokens(text)) if self.price else None
        return [Reply(text, self.name, tokens)]


def _identity(function: TextFunction) -> object:
    """An agent that compares by value, as a dataclass does, has no hash."""
    return function if function.__hash__ else id(function)


def _file_source(file: Path) -> str:
    try:
        return f"{file.resolve()} {file.read_text(encoding='utf-8', errors='replace')}"
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the name.") from None
