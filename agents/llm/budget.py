"""Calls and money: what is expected, what was spent, and the caps on both."""

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import astuple, dataclass, field
from math import ceil, inf
from typing import Any

from ...scenarios.errors import InputError
from .request import Request
from .settings import LlmSettings

DEFAULT_COST, DEFAULT_CALLS = 5.0, 2000
"""What a command without a cap may take unasked: US dollars, and calls at an unknown price."""
# What a provider adds to a prompt: its chat template, and its instructions for following a schema.
_HIDDEN_TOKENS = 600


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cached: float | None = None

    def of(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        saved = 0 if self.cached is None else cached_tokens * (self.input - self.cached)
        return (input_tokens * self.input - saved + output_tokens * self.output) / 1e6

    def at_worst(self, request: Request, choices: int = 1) -> float:
        """No tokenizer makes more tokens than the text has bytes."""
        longest_reply = request.parameters["max_tokens"]
        return self.of(len(request.text) + _HIDDEN_TOKENS, choices * longest_reply)


@dataclass(frozen=True)
class CostEstimate:
    """What asking is expected to take, without retries. Estimates add up."""

    calls: int = 0
    stored: int = 0
    """Questions that need no call."""
    input_tokens: int = 0
    output_tokens: int = 0
    known_cost: float = 0.0
    unpriced_calls: int = 0

    @property
    def cost(self) -> float | None:
        """US dollars, or None if a price is unknown."""
        return None if self.unpriced_calls else self.known_cost

    def __add__(self, other: "CostEstimate") -> "CostEstimate":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return CostEstimate(*(ours + theirs for ours, theirs in pairs))

    def __mul__(self, times: float) -> "CostEstimate":
        return CostEstimate(*(type(part)(part * times) for part in astuple(self)))

    def __str__(self) -> str:
        stored = f" {self.stored:,} answers are already stored." if self.stored else ""
        if not self.calls:
            return f"No call is needed.{stored}"
        price = (
            "at an unknown price" if self.cost is None else f"costing about {dollars(self.cost)}"
        )
        return (
            f"Expect {self.calls:,} call{'s' * (self.calls > 1)}, {price} ({self.input_tokens:,} "
            f"tokens sent and {self.output_tokens:,} received).{stored}"
        )


@dataclass
class Usage:
    """What asking a model has taken."""

    calls: int = 0
    """Requests sent, retries included."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars, with the worst case for a request that reported no usage. None: price unknown."""
    answered: int = 0
    reused: int = 0
    """How many of the answers were in the store."""
    failures: Counter[str] = field(default_factory=Counter)
    """Questions left unanswered, by cause."""

    def add_call(self, tokens: tuple[int, int] | None, cost: float | None) -> None:
        sent, received = tokens or (0, 0)
        self.calls += 1
        self.input_tokens += sent
        self.output_tokens += received
        self.cost = None if cost is None or self.cost is None else self.cost + cost

    def __str__(self) -> str:
        asked = self.answered + self.failures.total()
        causes = ", ".join(f"{count:,} {cause}" for cause, count in self.failures.most_common())
        cost = "unknown" if self.cost is None else dollars(self.cost)
        return (
            f"Answered {self.answered:,} of {asked:,} questions ({self.reused:,} from the store). "
            + (f"Unanswered: {causes}. " if causes else "")
            + f"Calls: {self.calls:,}. Cost: {cost}."
        )


class Budget:
    """What all the threads and minds of a command have spent, and set aside for calls in flight."""

    def __init__(self, rehearsing: bool = False) -> None:
        self.rehearsing = rehearsing
        self.by_model = defaultdict[str, CostEstimate](CostEstimate)
        """What a rehearsal would have taken."""
        self.functions: dict[object, Any] = {}
        """What the command knows of its functions, so that it loads and names each once."""
        self.until_the_end: ExitStack | None = None
        """While the outermost `one_budget` is open, what is to be held until it closes."""
        self.cut_short = False
        """Whether a cap or repeated failures left questions unasked."""
        self._calls = self._unpriced_calls = 0
        self._spent = 0.0
        self._allowed_cost, self._allowed_calls = DEFAULT_COST, DEFAULT_CALLS
        self._in_flight: list[float] = []
        self._settled = threading.Condition()

    @property
    def expected(self) -> CostEstimate:
        return sum(self.by_model.values(), CostEstimate())

    def approve(self, estimate: CostEstimate, caps: LlmSettings) -> None:
        """Apply the default cap to what is about to be asked. Any cap of the user's replaces it."""
        cost = self._spent + estimate.known_cost
        calls = self._unpriced_calls + estimate.unpriced_calls
        within = cost <= self._allowed_cost and calls <= self._allowed_calls
        if within or caps.is_capped or not estimate.calls:
            return
        takes = [f"about {dollars(cost)}"] * (cost > 0)
        takes += [f"about {calls:,} calls at an unknown price"] * (calls > 0)
        warning = f"This command is expected to take {' and '.join(takes)}."
        if not _user_agrees(warning):
            flag = _flag(1.5 * cost, 1.5 * (self._calls + estimate.calls) if calls else 0)
            raise InputError(f"{warning} To go ahead, set a cap: {flag}.")
        # An expected cost may be off by a factor of two.
        self._allowed_cost = max(self._allowed_cost, 2 * cost)
        self._allowed_calls = max(self._allowed_calls, 2 * calls)

    def reserve(self, worst_cost: float | None, caps: LlmSettings) -> bool:
        """Allow one request if it fits, waiting for those in flight when they might make room."""
        max_calls = inf if caps.max_calls is None else caps.max_calls
        max_cost = inf if caps.max_cost is None else caps.max_cost
        aside = worst_cost or 0.0
        with self._settled:
            if not caps.is_capped:
                self._stop_at_default_cap(unpriced=worst_cost is None)
            while self._calls < max_calls and self._spent + aside <= max_cost:
                if self._spent + sum(self._in_flight) + aside <= max_cost:
                    self._calls += 1
                    self._unpriced_calls += worst_cost is None
                    self._in_flight.append(aside)
                    return True
                self._settled.wait()
            return False

    def _stop_at_default_cap(self, unpriced: bool) -> None:
        """For a command that takes more than was expected, as when a model reasons at length."""
        too_many = unpriced and self._unpriced_calls >= self._allowed_calls
        if too_many or self._spent >= self._allowed_cost:
            taken = f"{self._calls:,} calls" if too_many else dollars(self._spent)
            raise InputError(
                f"This command has taken {taken}, which is more than expected, so it was stopped. "
                "The answers so far are stored. To resume, set a cap: "
                f"{_flag(2 * self._spent, 2 * self._calls * unpriced)}."
            )

    def settle(self, worst_cost: float | None, cost: float) -> None:
        """Replace what was set aside for a request by what it cost."""
        with self._settled:
            self._in_flight.remove(worst_cost or 0.0)
            self._spent += cost
            self._settled.notify_all()


def _flag(cost: float, calls: float) -> str:
    name, value = ("calls", ceil(calls)) if calls else ("cost", ceil(cost))
    return f"--max-{name} {value} (in a study or in Python, llm.max_{name})"


def _user_agrees(warning: str) -> bool:
    # Nobody watches the terminal for a question from a dashboard's thread.
    in_front = threading.current_thread() is threading.main_thread()
    if not (in_front and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(f"{warning} Go ahead? [y/N]", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


_shared: ContextVar[Budget | None] = ContextVar("budget", default=None)


def current_budget() -> Budget:
    """That of the enclosing `one_budget`, or else a new one."""
    return _shared.get() or Budget()


def approve(estimate: CostEstimate, caps: LlmSettings) -> None:
    """Apply the default cap to all that the enclosing `one_budget` is about to ask."""
    current_budget().approve(estimate, caps)


@contextmanager
def _using(budget: Budget) -> Iterator[Budget]:
    token = _shared.set(budget)
    try:
        with ExitStack() as budget.until_the_end:
            yield budget
    finally:
        budget.until_the_end = None
        _shared.reset(token)


@contextmanager
def one_budget() -> Iterator[Budget]:
    """Make all minds built inside share one cap. Nested uses join the outermost."""
    outer = _shared.get()
    with nullcontext(outer) if outer else _using(Budget()) as budget:
        yield budget


def rehearsal(of: Budget | None = None) -> AbstractContextManager[Budget]:
    """Minds built inside send nothing. They check that they could, make up typical answers for
    those that are not stored, and add what these would take to the value's `expected`."""
    budget = Budget(rehearsing=True)
    budget.functions = (of or current_budget()).functions
    return _using(budget)
