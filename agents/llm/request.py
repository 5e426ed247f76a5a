"""A question, the request that it becomes, and the store that keeps each reply under its request.

The store is an SQLite file, for resuming, replaying and sharing what was paid for.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_data_path

from ...scenarios.errors import InputError
from .failures import Failure
from .settings import LlmSettings

Answer = dict[str, str]
Token = tuple[str, Mapping[str, float]]
"""A token of a reply, with the log probabilities of the likeliest tokens in its place."""
MOST_LOGPROBS = 20  # OpenAI's limit
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"NCas")
_TABLE = """
CREATE TABLE answers (
    key TEXT PRIMARY KEY,
    draw TEXT NOT NULL,
    request TEXT NOT NULL,
    reply TEXT NOT NULL,
    served_by TEXT NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cost REAL,
    received TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
)"""


@dataclass(frozen=True)
class Question:
    """A prompt, and how to read the reply to it."""

    prompt: str
    schema: Mapping[str, Any] | None
    """None for an open question, whose reply is read as {"text": all of it}."""
    read: Callable[[Mapping[str, Any]], Answer]
    """Checks the reply's JSON object, raising ValueError if it is no answer."""
    persona: str = ""
    draw: str = "1"
    """Tells apart askings of one prompt that must each get an answer of their own."""
    logprobs: bool = False
    """Whether the reply's action is replaced by the model's chances of all actions."""


@dataclass(frozen=True)
class Request:
    """All that decides the answer to a question, which is never a key."""

    parameters: dict[str, Any]
    question: Question

    @property
    def text(self) -> str:
        """The parameters as canonical JSON; not kept, as a large survey's would fill memory."""
        return json.dumps(self.parameters, sort_keys=True, separators=(",", ":"))

    @cached_property
    def key(self) -> str:
        """Under which the answer is stored."""
        return hashlib.sha256(f"{self.question.draw}\n{self.text}".encode()).hexdigest()

    def with_limit(self, max_tokens: int) -> "Request":
        return Request(self.parameters | {"max_tokens": max_tokens}, self.question)


@dataclass(frozen=True)
class Reply:
    """What came of one question. Where a call answers several, the first bears all its cost."""

    text: str = ""
    served_by: str = ""
    """The model's name as the server gave it, which often tells its version."""
    tokens: tuple[int, int] | None = None
    """Sent and received; None if the request may have been billed for an unknown number."""
    failure: Failure | None = None
    cost: float | None = None
    """US dollars, where known."""
    logprobs: Sequence[Token] = ()
    fatal: InputError | None = None
    """Why no later call could do better. It is raised once the call's cost is counted."""


def build_request(model: str, question: Question, settings: LlmSettings) -> Request:
    """The arguments of LiteLLM's `completion`. What the user did not set is not sent."""
    messages = [{"role": "user", "content": question.prompt}]
    if question.persona:
        messages.insert(0, {"role": "system", "content": f"Answer as {question.persona}."})
    schema = {"name": "answer", "strict": True, "schema": question.schema}
    response_format = {"type": "json_schema", "json_schema": schema}
    given = {
        "model": model,
        "api_base": settings.api_base,
        "messages": messages,
        "max_tokens": settings.max_tokens,
        "temperature": settings.temperature,
        "reasoning_effort": settings.reasoning_effort,
        "response_format": response_format if settings.send_schema and question.schema else None,
    }
    if question.logprobs:
        given |= {"logprobs": True, "top_logprobs": MOST_LOGPROBS}
    return Request({name: value for name, value in given.items() if value is not None}, question)


def batches_of_samples(requests: Sequence[Request]) -> list[list[Request]]:
    """The samples of one prompt together, which a provider may answer in one call."""
    batches: dict[str, list[Request]] = {}
    for request in requests:
        is_sample = request.question.draw.isdigit()
        digest = hashlib.sha256(request.text.encode()).hexdigest()
        batches.setdefault(digest if is_sample else request.key, []).append(request)
    return list(batches.values())


class AnswerStore:
    """Replies by request. Threads and processes may share one; reading never creates it."""

    def __init__(self, path: Path | None) -> None:
        default = user_data_path("normcascade", appauthor=False) / "answers.sqlite"
        self.path = (path or default).expanduser().resolve()
        self.locks = self.path.with_name(f"{self.path.name}.locks")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            raise self._unusable(str(error)) from None

    def _unusable(self, why: str) -> InputError:
        return InputError(
            f"Cannot use the answer store {self.path}: {why}. Name another file as llm.store."
        )

    def _is_set_up(self, connection: sqlite3.Connection) -> bool:
        owner, version, tables = connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != _APPLICATION_ID:
            raise self._unusable("it is another program's database")
        if version > FORMAT_VERSION:
            raise InputError(
                f"The answer store {self.path} has format {version}, and this normcascade reads "
                f"format {FORMAT_VERSION}. Upgrade normcascade."
            )
        return bool(tables)

    def _rows(self, query: str, arguments: Iterable[tuple[object, ...]] = ((),)) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connection() as connection:
            asked = arguments if self._is_set_up(connection) else ()
            return [row for own in asked for row in connection.execute(query, own).fetchall()]

    def replies(self, keys: Iterable[str]) -> dict[str, str]:
        """The stored replies among `keys`."""
        return dict(self._rows("SELECT key, reply FROM answers WHERE key = ?", zip(keys)))

    @cached_property
    def token_limits(self) -> list[int]:
        """Each `max_tokens` under which answers are stored. Finding them reads the whole store."""
        query = "SELECT DISTINCT json_extract(request, '$.max_tokens') FROM answers ORDER BY 1"
        return [limit for (limit,) in self._rows(query)]

    def latest(self, model: str, effort: str | None) -> list[tuple[str, int | None]]:
        """This model's latest replies, and the tokens that were billed for each."""
        query = (
            "SELECT reply, output_tokens FROM answers WHERE json_extract(request, '$.model') = ? "
            "AND json_extract(request, '$.reasoning_effort') IS ? ORDER BY rowid DESC LIMIT 500"
        )
        return self._rows(query, [(model, effort)])

    def check(self) -> None:
        """Refuse a store that cannot be made or written, without making it."""
        nearest = next(place for place in (self.path, *self.path.parents) if place.exists())
        if nearest.is_dir() == (nearest == self.path) or not os.access(nearest, os.W_OK):
            raise self._unusable(f"{nearest} cannot be written as that")

    def prepare(self) -> None:
        """Make the store, and prove that it takes writes before anything is paid for."""
        try:
            self.locks.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(str(error.strerror)) from None
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._is_set_up(connection):
                connection.execute(_TABLE)
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Be the only one to buy this answer. The system frees the claim of a killed process."""
        lock = self.locks / key
        with FileLock(lock):
            yield
        # Removing a lock lets two hold it, which is harmless only once there is nothing to buy.
        if self.replies([key]):
            with suppress(OSError):
                lock.unlink()

    def add(self, request: Request, reply: Reply) -> None:
        """Keep a usable reply, on disk before this returns."""
        with self._connection() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO answers (key, draw, request, reply, served_by, "
                "input_tokens, output_tokens, cost) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    request.key,
                    request.question.draw,
                    request.text,
                    reply.text,
                    reply.served_by,
                    *(reply.tokens or (None, None)),
                    reply.cost,
                ),
            )
