"""One self-contained HTML page: the summary, the main figure, and then folded sections."""

import os
import warnings
from base64 import b64encode
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from ..results.folder import default_folder
from ..results.manifest import file_names
from ..results.result import FIGURES, REPORT, Result
from .context import changed_keys, context, key_table, mixture, varied_keys
from .paper import data_sentences
from .summary import Summary, next_steps
from .tables import table_block

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATES = Path(__file__).parent / "templates"


class Page:
    """What is added before the first `section` follows the answer, and should be the main figure.

    The page itself adds the notes, a warning about mixtures, the study's keys and the credits.
    All text is escaped.
    """

    def __init__(
        self,
        result: Result,
        summary: Summary | str,
        finding: Iterable[str] = (),
        varied: Iterable[str] = (),
    ) -> None:
        """`varied` names study keys that had no one value. Those of a sweep need no naming."""
        if isinstance(summary, str):  # until every report has its summary
            summary = Summary(summary, list(finding), pd.DataFrame(), "")
        self.result, self.summary, self.finding = result, summary, list(summary.answer)
        self._varied = {*varied, *varied_keys(result)}
        self._opening: list[dict[str, Any]] = []
        self._sections: dict[str, list[dict[str, Any]]] = {}
        self._blocks = self._opening
        self.figures: dict[str, Figure] = {}
        self._pngs: dict[str, bytes] = {}

    def section(self, title: str) -> None:
        """Begin a folded section. One that stays empty is left out."""
        self._blocks = self._sections.setdefault(title, [])

    heading = section

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def bullets(self, lines: Iterable[str]) -> None:
        self._blocks.append({"kind": "bullets", "lines": list(lines)})

    def quote(self, text: str, source: str) -> None:
        self._blocks.append({"kind": "quote", "text": text, "source": source})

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
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        png = BytesIO()
        with warnings.catch_warnings():
            # A name in a script that the font lacks still reads correctly in the page's text.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            FigureCanvasAgg(figure).print_png(png, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine(None)  # or saving it would lay it out and draw it once more
        self.figures[name], self._pngs[name] = figure, png.getvalue()
        picture = b64encode(png.getvalue()).decode()
        self._blocks.append({"kind": "figure", "name": name, "caption": caption, "png": picture})

    def html(self, folder: Path | None = None) -> str:
        """`folder` is where the result is saved, which its commands may name."""
        result, summary, sections = self.result, self.summary, dict(self._sections)
        about = context(result, self._varied)
        if about and (changed := changed_keys(result, self._varied)):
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
            mixture=mixture(result, self._varied),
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
        from .style import figure_style

        files = {REPORT: self.html(folder).encode()}
        with figure_style(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            for name, figure in self.figures.items():
                figure.savefig(pdf := BytesIO(), format="pdf", metadata={"CreationDate": None})
                files[f"{FIGURES}/{name}.png"] = self._pngs[name]
                files[f"{FIGURES}/{name}.pdf"] = pdf.getvalue()
        return files
