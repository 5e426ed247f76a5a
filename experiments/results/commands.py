"""What a result needs of the command that made it. The package's top fills these in, so that
results import neither studies nor reports."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from .result import Result


class Report(Protocol):
    def html(self) -> str: ...
    def write(self, stage: Path, folder: Path) -> None: ...


report_of: Callable[["Result"], Report]
function_of: Callable[[str], Callable[..., "Result"]]
