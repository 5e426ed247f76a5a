"""Coding free text into the eight actions, by a model whose codes the user may overrule."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...scenarios import cells
from ...scenarios.questions import object_schema
from ...scenarios.tables import row_error
from ...scenarios.vocabulary import ACTIONS
from .client import Client, Outcome
from .failures import Cause, Failure, one_line
from .replies import as_word, one_of
from .request import Answer, Question
from .settings import LlmSettings
from .situations import quoted

UNCLEAR = "unclear"
CODES = (*(action.value for action in ACTIONS), UNCLEAR)
BY_CODER, BY_USER, BY_NAME = "coder", "user", "its name"
_MEANINGS = (
    "ignores it or lets it pass",
    "avoids the actor or cuts contact",
    "tells other people about it, informally",
    "speaks to the actor to object or criticise",
    "uses force on the actor",
    "reports it to the police, a manager or another authority",
    "helps, comforts or defends the actor",
    "praises or congratulates the actor",
    "states no reaction, cannot decide, or refuses to answer",
)
_SCHEMA = object_schema({"action": {"type": "string", "enum": list(CODES)}})
_OPENING = (
    "Somebody reacts to what another person, the actor, did. Code the reaction as one of these:\n"
    + "\n".join(f"- {code}: {meaning}" for code, meaning in zip(CODES, _MEANINGS, strict=True))
    + "\n\nCode what they do, not what they feel or rule out. Of several actions, code the first "
    "or main one.\n"
    'Reply with one JSON object and nothing else: {"action": the name of the code}\n\n'
)


class Said(NamedTuple):
    """A reaction in free text."""

    text: str
    story: str = ""
    """What it is a reaction to, if that is known."""


def code_cell(cell: str) -> str:
    """An action in any spelling that files use, or `unclear`, or a gap."""
    return UNCLEAR if cell.lower() == UNCLEAR else cells.action(cell)


def coding_question(said: Said) -> Question:
    story = f"What the actor did: {said.story}\n" if said.story else ""
    return Question(f"{_OPENING}{story}The reaction: {quoted(said.text)}", _SCHEMA, _code)


def _code(found: Mapping[str, Any]) -> Answer:
    return {"action": one_of(CODES, found, "action")}


class Coder:
    """The model `llm.coder`. `codes` keeps each text that it met, for the user to review."""

    def __init__(self, name: str, settings: LlmSettings, overruled: Path | None) -> None:
        self.client = Client(name, settings, elicit="choice", samples=1)
        self._overruled = _read_codes(overruled) if overruled else {}
        self._codes: dict[Said, tuple[str, str]] = {}

    def known(self, said: Said) -> tuple[str, str] | None:
        """A code that takes no call, and whose it is."""
        text, story = map(_likeness, said)
        if code := self._overruled.get(Said(text, story)) or self._overruled.get(Said(text)):
            return code, BY_USER
        name = as_word(said.text.strip(" .!\"'"))
        return (name, BY_NAME) if name in ACTIONS else None

    def code(self, texts: Sequence[Said]) -> list[tuple[str, str]]:
        """Each text's code and whose it is; or else "" and why the coder gave none."""
        new = {said: self.known(said) for said in texts if said not in self._codes}
        asked = [said for said, code in new.items() if code is None]
        outcomes = self.client.ask([coding_question(said) for said in asked], "Coding with")
        for said, found in zip(asked, outcomes, strict=True):
            failed = isinstance(found, Failure)
            new[said] = ("", f"nobody: {found.cause}") if failed else (found["action"], BY_CODER)
        self._codes |= {said: code for said, code in new.items() if code}
        return [self._codes[said] for said in texts]

    def as_actions(self, replies: Sequence[Outcome], stories: Sequence[str]) -> list[Outcome]:
        """Replies to open questions as an `action` and a `reason`. An unclear one is a failure."""
        texts = {
            place: Said(reply["text"], story)
            for place, (reply, story) in enumerate(zip(replies, stories, strict=True))
            if not isinstance(reply, Failure)
        }
        outcomes = list(replies)
        for (place, said), (code, _) in zip(
            texts.items(), self.code([*texts.values()]), strict=True
        ):
            clear = {"action": code, "reason": said.text}
            unclear = Failure(Cause.UNCLEAR if code else Cause.UNCODED, one_line(said.text))
            outcomes[place] = clear if code in ACTIONS else unclear
        return outcomes

    @property
    def codes(self) -> pd.DataFrame:
        """codes.csv, which `llm.codes` takes back."""
        rows = [(*said, *code) for said, code in self._codes.items()]
        return pd.DataFrame(rows, columns=["text", "story", "action", "coded_by"])

    def __str__(self) -> str:
        codes = self.codes
        unclear, own = (~codes["action"].isin(ACTIONS)).sum(), codes["coded_by"].eq(BY_USER).sum()
        return (
            f"Of {len(codes):,} distinct replies, {unclear:,} were left out as unclear."
            + f" Your own codes were used for {own:,}." * bool(own)
            + f" The coder was {self.client.name}. {self.client.usage}"
        )


def coder_of(client: Client, settings: LlmSettings) -> Coder | None:
    """The coder of a client's replies. It has the study's `settings`, not that client's own."""
    own = client.settings
    return Coder(own.coder, settings, own.codes) if own.coder else None


def _likeness(text: str) -> str:
    """Spreadsheets change quotes, spaces and capitals."""
    return " ".join(re.findall(r"\w+", text.casefold())) or text


def _read_codes(path: Path) -> dict[Said, str]:
    """An empty `action` leaves its text to the coder."""
    table = cells.read_columns(path, dict.fromkeys(("text", "story", "action"), ()))
    for column in {"text", "action"} - set(table):
        cells.require(table, [column])
    table = table.assign(
        story=cells.parsed(table, "story", _likeness),
        action=cells.parsed(table, "action", code_cell),
    )
    codes: dict[Said, str] = {}
    for row, text, story, code in table[["text", "story", "action"]].itertuples():
        if code and codes.setdefault(Said(_likeness(text), story), code) != code:
            raise row_error(
                table, row, "an earlier row codes this text otherwise. Make them agree."
            )
    return codes
