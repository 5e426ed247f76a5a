"""Getting answers: from the store if they are there, and else from the model, within bounds."""

import json
import logging
import pickle
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from math import ceil
from statistics import fmean
from typing import Any

from ...scenarios.errors import InputError
from ...scenarios.progress import Advance, progress
from .budget import CostEstimate, Usage, current_budget
from .failures import BAD_REPLIES, BUSY, OUTAGES, Cause, Failure, no_logprobs
from .functions import FunctionProvider, Model, is_function
from .provider import Provider
from .replies import read_reply, typical_reply, usual_shares, with_chances
from .request import (
    Answer,
    AnswerStore,
    Question,
    Reply,
    Request,
    batches_of_samples,
    build_request,
)
from .settings import LlmSettings

FIRST_BACKOFF = 1.0
"""Seconds before the first retry after an outage; each later wait is twice as long."""
_LONGEST_WAIT = 120.0
# Assumed for a model that reasons, until the store holds replies of its own.
_REASONING_TOKENS = 800
_LETTERS_A_TOKEN = 3.8
_FAILURES_IN_A_ROW = 10
_USUAL = LlmSettings()
# These say how to reach a provider's model, and nothing about what a function answers.
_NOT_FOR_FUNCTIONS = {"api_base": None, "temperature": None, "reasoning_effort": None}

Outcome = Answer | Failure
Batch = list[Request]


class Client:
    """Asks one model. A question keeps its outcome, so a gap stays a gap and is paid for once."""

    def __init__(self, model: Model, settings: LlmSettings, **fixed: object) -> None:
        """`fixed` are settings that hold whatever the user gave."""
        given, self._made_from = model, (model, settings, fixed)
        if isinstance(model, str):
            model, settings = settings.of(model)
        settings, self.function = settings.model_copy(update=fixed), None
        self.store, self.budget = AnswerStore(settings.store), current_budget()
        if is_function(model):
            # An agent is seldom safe to call from several threads.
            at_once = settings.concurrency if settings.concurrency != _USUAL.concurrency else 1
            settings = settings.model_copy(update=_NOT_FOR_FUNCTIONS | {"concurrency": at_once})
            self.function = FunctionProvider(model, settings, self.budget, self.store.locks)
        self.name = self.function.name if self.function and given is model else str(given)
        """What results call the model."""
        self.model = self.function.model if self.function else str(model)
        self.settings = settings
        self.usage = Usage()
        self.counting = threading.Lock()
        self.given_up = self._is_ready = False
        self._outcomes: dict[str, Outcome] = {}
        self._failures_in_a_row = 0

    def __deepcopy__(self, memo: object) -> "Client":
        """The copy of a mind spends from the same allowance."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        model, settings, fixed = self._made_from
        return _unpickled, (cloudpickle.dumps(partial(Client, model, settings, **fixed)),)

    @cached_property
    def provider(self) -> Provider | FunctionProvider:
        return self.function or Provider(self.model, self.settings)

    @cached_property
    def _purchases(self) -> "Purchases":
        """Made on the first purchase, so that a replay needs neither LiteLLM nor a key."""
        self.store.prepare()
        return Purchases(self)

    def check_ready(self) -> None:
        """Refuse to start what cannot be capped or cannot succeed."""
        if self.settings.max_cost is not None and self.provider.price is None:
            raise InputError(
                f"The price of {self.name} is unknown, so a cap on cost cannot hold. Give "
                "llm.input_price and llm.output_price (US dollars per million tokens), or cap "
                "the calls instead."
            )
        self.provider.check_ready()
        self.store.check()
        self._is_ready = True

    def request(self, question: Question) -> Request:
        return build_request(self.model, question, self.settings)

    def ask(self, questions: Sequence[Question], doing: str = "Asking") -> list[Outcome]:
        """The outcome of each question."""
        requests, reused = [self.request(question) for question in questions], self.usage.reused
        wanted = self.unstored(requests)
        if self.budget.rehearsing:
            self.budget.by_model[self.name] += CostEstimate(stored=self.usage.reused - reused)
        if self.settings.offline:
            for request in wanted:
                self.record(request, Failure(Cause.NOT_STORED))
        elif self.budget.rehearsing:
            self.budget.by_model[self.name] += self._estimate(wanted)
            for request in wanted:
                shares = self._habits[0]
                made_up = typical_reply(request.question, shares)
                made_up = {"action": shares} if request.question.logprobs else made_up
                self.record(request, request.question.read(made_up))
        elif wanted or (self.function and self.function.resumes):
            self.budget.approve(self._estimate(wanted), self.settings)
            self._buy(wanted, doing)
        if self.given_up:
            self.require_an_answer()
        return [self._outcomes[request.key] for request in requests]

    def _buy(self, wanted: Batch, doing: str) -> None:
        purchases = self._purchases
        with (
            self.function.asking() if self.function else nullcontext(),
            progress(f"{doing} {self.name}", len(wanted)) as advance,
        ):
            purchases.buy(wanted, advance)
            self.budget.cut_short |= Cause.OVER_CAP in self.usage.failures

    def _estimate(self, wanted: Batch) -> CostEstimate:
        """What buying these would take. Whatever can fail without a call fails here."""
        if not wanted:
            return CostEstimate()
        if not self._is_ready:
            self.check_ready()
        provider, calls, sent, received = self.provider, 0, 0.0, 0.0
        shares, reasoning = self._habits
        for batch in batches_of_samples(wanted):
            first = batch[0]
            # Whether your own server gives several samples a call is known only once it is asked.
            at_once = 1 if provider.self_hosted else provider.most_choices(first)
            needed = ceil(len(batch) / at_once)
            prompt = sum(len(message["content"]) for message in first.parameters["messages"])
            if "response_format" in first.parameters and not provider.self_hosted:
                prompt += len(json.dumps(first.question.schema, separators=(",", ":")))
            reply = len(json.dumps(typical_reply(first.question, shares))) / _LETTERS_A_TOKEN
            calls, sent = calls + needed, sent + needed * prompt / _LETTERS_A_TOKEN
            received += len(batch) * min(reply + reasoning, self.settings.max_tokens)
        tokens, price = (round(sent), round(received)), provider.price
        cost, unpriced = (price.of(*tokens), 0) if price else (0.0, calls)
        return CostEstimate(calls, 0, *tokens, cost, unpriced)

    @cached_property
    def _habits(self) -> tuple[dict[str, int], float]:
        """The model's shares of actions, and the tokens that a reply takes beyond its text."""
        latest = self.store.latest(self.model, self.settings.reasoning_effort)
        unseen = [
            billed - len(reply) / _LETTERS_A_TOKEN for reply, billed in latest if billed is not None
        ]
        reasoning = max(fmean(unseen), 0) if unseen else _REASONING_TOKENS * self.provider.reasons
        return usual_shares(reply for reply, _ in latest), reasoning

    def notes(self) -> list[str]:
        """What a reader must know of how the model was asked."""
        elicit, function, reused = self.settings.elicit, self.function, self.usage.reused
        notes = {
            "The chances are shares of people that the model stated.": elicit == "stated",
            "The chances are the model's log probabilities.": elicit == "logprobs",
            f"An interrupted run of {self.name} was resumed, with {reused:,} of its answers. If it "
            "has changed since, repeat the command.": function and function.resumes and reused,
        }
        return [note for note, applies in notes.items() if applies]

    def unstored(self, requests: Sequence[Request]) -> list[Request]:
        """Take up the stored answers, and return the distinct requests that are left."""
        new = {request.key: request for request in requests if request.key not in self._outcomes}
        self._take_up(new, {key: key for key in new})
        # A whole answer is as good under another `max_tokens`, so raising that buys nothing twice.
        for limit in self.store.token_limits if new else ():
            if limit != self.settings.max_tokens:
                self._take_up(new, {own.with_limit(limit).key: key for key, own in new.items()})
        return list(new.values())

    def _take_up(self, wanted: dict[str, Request], answering: dict[str, str]) -> None:
        for stored_key, text in self.store.replies(answering).items() if answering else ():
            answer = read_reply(text, wanted[answering[stored_key]].question)
            if not isinstance(answer, Failure):
                self.record(wanted.pop(answering[stored_key]), answer, reused=True)

    def require_an_answer(self) -> None:
        """If every question failed, say why."""
        failures = [found for found in self._outcomes.values() if isinstance(found, Failure)]
        if failures and not self.usage.answered:
            # A cap or giving up only follows from what went wrong with the requests sent.
            first = min(failures, key=lambda f: f.cause in (Cause.OVER_CAP, Cause.GIVEN_UP))
            raise InputError(f"No usable answer from {self.name}: {first} {self.usage}")

    def record(self, request: Request, outcome: Outcome, reused: bool = False) -> None:
        with self.counting:
            self._outcomes[request.key] = outcome
            if not isinstance(outcome, Failure):
                self.usage.answered += 1
                self.usage.reused += reused
                if not reused:
                    self._failures_in_a_row = 0
                return
            self.usage.failures[outcome.cause.value] += 1
            # Bad replies speak against the whole setup only while it has never worked.
            bad = (*BAD_REPLIES, Cause.REJECTED, Cause.TOO_LONG, Cause.INCOMPLETE)
            if outcome.cause in OUTAGES or (outcome.cause in bad and not self.usage.answered):
                self._failures_in_a_row += 1
                self.given_up |= self._failures_in_a_row >= _FAILURES_IN_A_ROW


def _unpickled(maker: bytes) -> Client:
    return pickle.loads(maker)()


class Purchases:
    """Sends a client's requests, and records each outcome with it."""

    def __init__(self, client: Client) -> None:
        self._client, self._provider, self._settings = client, client.provider, client.settings
        self._stopping = threading.Event()
        self._waiting: deque[Batch] = deque()
        self._in_flight = 0
        self._quiet_until = self._dearest = 0.0

    def buy(self, requests: Sequence[Request], advance: Advance) -> None:
        self._stopping.clear()
        self._provider.abandoned.clear()
        self._waiting = deque(batches_of_samples(requests))
        pool, purchases = ThreadPoolExecutor(self._settings.concurrency), deque[Future[None]]()
        try:
            while self._waiting or purchases:
                if self._stopping.is_set():
                    self._waiting.clear()
                if not self._waiting:
                    if purchases:
                        purchases.popleft().result()  # it may hand back a part of its batch
                    continue
                # One at a time past the budget, so that a cap buys the first questions.
                batch, under_way = self._fitted(self._waiting.popleft()), threading.Event()
                purchases.append(pool.submit(self._buy, batch, under_way, advance))
                under_way.wait()
                if (
                    self._settings.max_cost is not None
                    and not self._dearest
                    and self._worst_cost(batch)
                ):
                    purchases[-1].exception()  # calls go singly until one shows what they cost
        except KeyboardInterrupt:
            self._stopping.set()
            if self._in_flight:
                logging.getLogger(__name__).warning(
                    "Stopping. Waiting up to %g s for the replies in flight (%d), so that they are "
                    "stored and not paid for twice. Press Ctrl-C again to drop them.",
                    self._settings.timeout,
                    self._in_flight,
                )
            raise
        finally:
            self._stopping.set()
            try:
                pool.shutdown()
            finally:
                self._provider.abandoned.set()

    def _fitted(self, batch: Batch, size: int | None = None) -> Batch:
        """As much of the batch as one call may ask for. The rest waits."""
        size = size or self._provider.most_choices(batch[0])
        if batch[size:]:
            self._waiting.appendleft(batch[size:])
        return batch[:size]

    def _buy(self, batch: Batch, under_way: threading.Event, advance: Advance) -> None:
        try:
            with ExitStack() as claims:
                for key in sorted(request.key for request in batch):
                    claims.enter_context(self._client.store.claim(key))
                # Another process may have bought some while we waited for the claims.
                wanted = self._client.unstored(batch)
                done = len(batch) - len(wanted) + self._persist(wanted, under_way, advance)
            advance(done)
        except BaseException:
            self._stopping.set()
            raise
        finally:
            under_way.set()

    def _persist(self, batch: Batch, under_way: threading.Event, advance: Advance) -> int:
        """Try until there are answers or no point. Returns how many questions got an outcome."""
        client, failures = self._client, dict[str, Failure]()
        tries = settled = 0
        backoff, answered_before = 0.0, None
        stop = Failure(Cause.GIVEN_UP)
        while batch and tries <= self._settings.retries and not client.given_up:
            if not self._wait(backoff):
                return settled
            advance(0)  # whoever watches may stop the work here, before a retry is paid for
            batch = self._fitted(batch)
            worst_cost = self._worst_cost(batch)
            if not client.budget.reserve(worst_cost, self._settings):
                if len(batch) > 1:  # one sample may fit under the cap where several do not
                    batch = self._fitted(batch, 1)
                    continue
                stop = Failure(Cause.OVER_CAP)
                break
            under_way.set()
            if self._stopping.is_set():
                client.budget.settle(worst_cost, 0.0)
                return settled
            replies, failed = self._call(batch, worst_cost), []
            for request, reply in zip(batch, replies, strict=False):
                if failure := self._settle(request, reply):
                    failures[request.key] = failure
                    failed.append(request)
                else:
                    settled += 1
            batch, backoff = failed + batch[len(replies) :], 0.0
            if failed:
                failure = failures[failed[0].key]
                self._keep_quiet(failure.retry_after)
                # While a busy server answers others, this request is only waiting for its turn.
                moving = answered_before is not None and client.usage.answered > answered_before
                backoff = min(FIRST_BACKOFF * 2**tries, 30) if failure.cause in OUTAGES else 0.0
                tries += not (moving and failure.cause in BUSY)
                answered_before = client.usage.answered
        if tries > self._settings.retries:  # samples that no call reached have not had their turn
            if untried := [request for request in batch if request.key not in failures]:
                self._waiting.appendleft(untried)
            batch = [request for request in batch if request.key in failures]
        for request in batch:
            client.record(request, failures.get(request.key, stop))
        return settled + len(batch)

    def _worst_cost(self, batch: Batch) -> float | None:
        """Some hosts bill reasoning beyond `max_tokens`, or more than the listed price."""
        if (price := self._provider.price) is None:
            return None
        is_bounded = self._dearest <= price.at_worst(batch[0]) * 1.01
        return (
            price.at_worst(batch[0], len(batch)) if is_bounded else 2 * self._dearest * len(batch)
        )

    def _wait(self, backoff: float) -> bool:
        """Wait, also for as long as the server has asked any request to. False if stopping."""
        until = time.monotonic() + backoff
        while (left := max(until, self._quiet_until) - time.monotonic()) > 0:
            if self._stopping.wait(left):
                break
        return not self._stopping.is_set()

    def _keep_quiet(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            raise InputError(
                f"The server of {self._client.name} asks for a wait of {seconds:,.0f} s. Run "
                "again then: the answers so far are stored."
            )
        with self._client.counting:
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _call(self, batch: Batch, worst_cost: float | None) -> list[Reply]:
        client, price, cost = self._client, self._provider.price, 0.0
        with client.counting:
            self._in_flight += 1
        try:
            replies = self._provider.send(batch[0], len(batch))
            tokens, cost = (replies[0].tokens, replies[0].cost) if replies else (None, 0.0)
            if cost is None and price:
                cost = price.of(*tokens) if tokens else worst_cost
            self._dearest = max(self._dearest, (cost or 0) / len(batch))
        finally:
            client.budget.settle(worst_cost, cost or 0.0)
            with client.counting:
                self._in_flight -= 1
        with client.counting:
            client.usage.add_call(tokens, cost)
        if replies and replies[0].fatal:
            raise replies[0].fatal
        return [replace(reply, cost=cost) for reply in replies[:1]] + replies[1:]

    def _settle(self, request: Request, reply: Reply) -> Failure | None:
        """Record and store what came of a question, unless it is a failure worth another try."""
        if request.question.logprobs and not reply.failure:
            if reply.text.strip() and not reply.logprobs:
                raise no_logprobs(self._client.name)
            reply = with_chances(reply, request.question, self._client.name)
        outcome = reply.failure or read_reply(reply.text, request.question)
        if not isinstance(outcome, Failure):
            self._client.store.add(request, reply)
        # A refusal is the model's reply: asking until it yields would pick the answers.
        elif outcome.cause in OUTAGES + BAD_REPLIES:
            return outcome
        self._client.record(request, outcome)
        return None
