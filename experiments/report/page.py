"""One self-contained HTML page: the summary, the main figure, and then folded sections."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from ..results.folder import default_folder
from ..results.manifest import file_names
from ..results.result import FIGURES, REPORT, Result
from .paper import data_sentences
from .summary import Summary, next_steps
from .wording import changed_keys, context, key_table, mixture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATES = Path(__file__).parent / "templates"
# A table that is too wide for the window is shown as a list of cards, so its width is estimated.
# In ems of the page, for the widest of the usual system fonts.
LETTER, BOLD_LETTER, PADDING = 0.58, 0.61, 1.1
LONGEST_WORD = 22  # a longer one may break anywhere
SHORTEST_LINE = 16  # letters, for a cell that may break anywhere or holds running text
WITH_INTERVAL = re.compile(r"([^()\n]{1,16})(\s)(\([^()]{1,30}\)\S{0,2}(?: \S)?)")


class Page:
    """What is added before the first `section` follows the answer, and should be the main figure.

    The page itself adds the notes, a warning about mixtures, the study's keys and the credits.
    All text is escaped.
    """

    def __init__(self, result: Result, summary: Summary) -> None:
        self.result, self.summary = result, summary
        self._opening: list[dict[str, Any]] = []
        self._sections: dict[str, list[dict[str, Any]]] = {}
        self._blocks = self._opening
        self.figures: dict[str, Figure] = {}
        self._pngs: dict[str, bytes] = {}

    def section(self, title: str) -> None:
        """Begin a folded section. One that stays empty is left out."""
        self._blocks = self._sections.setdefault(title, [])

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def bullets(self, lines: Iterable[str]) -> None:
        self._blocks.append({"kind": "bullets", "lines": list(lines)})

    def table(self, frame: pd.DataFrame, caption: str = "", *, text_columns: int = 1) -> None:
        """Cells are shown as they are. Those past the first `text_columns` align as numbers."""
        self._blocks.append(self._table(frame, caption, text_columns))

    def _table(self, frame: pd.DataFrame, caption: str, text_columns: int) -> dict[str, Any]:
        if self.result.manifest["inputs"]:
            frame = frame.map(self._shareable).rename(columns=self._shareable)
        return table_block(frame, caption, text_columns)

    def _shareable(self, value: Any) -> Any:
        may_hold_a_path = type(value) is str and os.sep in value
        return file_names(self.result.manifest, value) if may_hold_a_path else value

    def keys(self, values: Mapping[str, Any], caption: str = "") -> None:
        """A table of study keys with their values, each explained in words."""
        self.table(key_table(values), caption, text_columns=3)

    def figure(self, name: str, figure: "Figure", caption: str) -> None:
        """Show a figure, which is also saved as figures/NAME.png and figures/NAME.pdf."""
        from .style import as_png

        self.figures[name], self._pngs[name] = figure, as_png(figure)
        picture = b64encode(self._pngs[name]).decode()
        self._blocks.append({"kind": "figure", "name": name, "caption": caption, "png": picture})

    def html(self, folder: Path | None = None) -> str:
        """`folder` is where the result is saved, which its commands may name."""
        result, summary, sections = self.result, self.summary, dict(self._sections)
        about = context(result)
        if about and (changed := changed_keys(result)):
            sections["The keys that this study set"] = [table_block(key_table(changed), "", 3)]
        folder = (folder or default_folder(result.manifest)).resolve()
        # The way to a folder elsewhere would tell the reader about this computer.
        start = Path.cwd() if folder.is_relative_to(Path.cwd().resolve()) else folder
        steps = next_steps(result, summary, folder, start, shared=True)
        main = self._table(summary.table, summary.caption, summary.text_columns)
        templates = Environment(
            loader=FileSystemLoader(TEMPLATES), autoescape=True, finalize=self._shareable
        )
        return templates.get_template("page.html").render(
            summary=summary,
            mixture=mixture(result),
            opening=self._opening,
            steps=list(steps),
            in_own_folder=start == folder,
            main=[main] if len(summary.table) else [],
            context=about,
            notes=result.notes,
            sections={title: blocks for title, blocks in sections.items() if blocks},
            version=result.manifest["versions"]["normcascade"],
            credits=list(data_sentences(result)),
        )

    def files(self, folder: Path) -> dict[str, bytes]:
        from .style import as_pdf

        files = {REPORT: self.html(folder).encode()}
        for name, figure in self.figures.items():
            files[f"{FIGURES}/{name}.png"] = self._pngs[name]
            files[f"{FIGURES}/{name}.pdf"] = as_pdf(figure)
        return files


class Cell(NamedTuple):
    text: str
    interval: str = ""
    below: bool = False
    """Whether the interval always stands under its value."""

    @property
    def breaks(self) -> bool:
        return max(map(len, self.text.split()), default=0) > LONGEST_WORD

    @property
    def parts(self) -> list[str]:
        """A long key or combined policy breaks at a dot or plus before it breaks inside a word."""
        return re.split(r"(?<=[a-z][.+])(?=[a-z])", self.text) if self.breaks else [self.text]

    @property
    def long(self) -> bool:
        return self.breaks or max(map(len, self.text.split("\n"))) > 3 * SHORTEST_LINE

    @property
    def letters(self) -> float:
        """The length of its longest line, when it is as narrow as it can be."""
        if self.interval:
            return max(len(self.text), 0.8 * len(self.interval))
        longest = 0 if self.breaks else max(map(len, self.text.split()), default=0)
        return max(longest, SHORTEST_LINE * self.long)


def _cell(value: Any, numeric: bool) -> Cell:
    found = numeric and WITH_INTERVAL.fullmatch(str(value))
    return Cell(found[1], found[3], found[2] == "\n") if found else Cell(str(value))


def table_block(frame: pd.DataFrame, caption: str, text_columns: int) -> dict[str, Any]:
    """What the page's template needs of a table, with the `width` in ems that its columns take."""
    heads = [Cell(str(name)) for name in frame.columns]
    rows = [
        [_cell(value, place >= text_columns) for place, value in enumerate(row)]
        for row in frame.itertuples(index=False)
    ]
    # A model's name may break after a hyphen, where it heads a column.
    broken = [Cell(re.sub(r"-(?=[a-z])", "- ", head.text)) for head in heads]
    width = sum(
        PADDING + max([BOLD_LETTER * head.letters, *(LETTER * cell.letters for cell in cells)])
        for head, *cells in zip(broken, *rows, strict=True)
    )
    cells = {"heads": heads, "rows": rows, "left": text_columns, "width": ceil(width)}
    return {"kind": "table", "caption": caption, **cells}
