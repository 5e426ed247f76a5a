"""One tab. Its work is done on a thread of its own, so that the page can show it and stop it."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from queue import Queue
from threading import Event, Thread
from typing import Any

from ...scenarios.errors import InputError
from ...scenarios.progress import Advance, watched_by
from .controls import Controls
from .playback import Playback
from .scene import find_person, lay_out

SECONDS_TO_SETTLE = 0.25
"""A slider reports every value that it is dragged past."""
STEPS_PER_SKIP = 30
MOVES: dict[str, Callable[[Playback], None]] = {
    "back": Playback.back,
    "next_hop": Playback.next_hop,
    "next_incident": Playback.next_incident,
    "skip": lambda playback: playback.skip(STEPS_PER_SKIP),
    "end": lambda playback: playback.skip(playback.study.steps),
}


class Stopped(BaseException):
    """No Exception, which would be taken for a fault of the mind that is being asked."""


class Session:
    """Every method returns at once. `changed` is set whenever there is something new to draw."""

    def __init__(
        self, controls: Controls, changes: Mapping[str, Any], is_connected: Callable[[], bool]
    ) -> None:
        self._is_connected = is_connected
        self.controls, self.changes = controls, controls.known(changes)
        self.playback: Playback | None = None
        self.starts = 0
        self.work: list[dict[str, Any]] = []
        """What is under way, the outermost first."""
        self.message = ""
        """Why the values were refused, or why the societies did not go on."""
        self.replaced = ""
        """Which values the setting that was just chosen has replaced."""
        self.chosen: int | None = None
        self.not_found = ""
        self.exported = (0, "")
        """How many study files were asked for, and the last."""
        self.changed, self.is_open = Event(), True
        self.jobs: Queue[tuple[Callable[[], None], Event]] = Queue()
        self._stop = self._running = Event()
        """These stop the newest job, and the one that is running."""
        self._playing: dict[str, Any] | None = None
        self._refusal = ""

    def open(self) -> Callable[[], None]:
        """Start both societies. Gives the function that closes the tab."""
        Thread(target=self._serve, daemon=True).start()
        self.reset()
        return self._close

    def _close(self) -> None:
        self.is_open = False
        self._instead(self.changed.set)

    @property
    def is_stopping(self) -> bool:
        """Work that was given up still waits for the answers that are on their way."""
        return self._running.is_set()

    def change(self, changes: Mapping[str, Any]) -> None:
        if (known := self.controls.known(changes)) != self.changes:
            self.changes, self.replaced = known, self.controls.replaced(self.changes, known)
            self.reset(SECONDS_TO_SETTLE)

    def reset(self, delay: float = 0) -> None:
        self._instead(partial(self._start, self.changes, delay))

    def move(self, name: str) -> None:
        self.jobs.put((partial(self._move, MOVES[name]), self._stop))

    def pause(self, seen: list[int] | None) -> None:
        """Stop all work. `seen` is the start, step, place and hop that the browser was showing."""

        def go_back() -> None:
            if self._playing != self.changes and not self._refusal:
                self._refusal = "It was stopped before these values had started. Press Reset."
            self._move(lambda now: now.show(*seen[1:]) if seen and seen[0] == self.starts else None)

        self._instead(go_back)

    def export(self, changes: Mapping[str, Any]) -> None:
        """The controls' values come with the click, so none can be left behind."""
        self.change(changes)
        self.exported = (self.exported[0] + 1, self.controls.study_file(self.changes))
        self.changed.set()

    def choose(self, person: int | None) -> None:
        self.chosen, self.not_found = person, ""
        self.changed.set()

    def find(self, name: str) -> None:
        try:
            now = self.playback
            self.choose(find_person(now.network, name) if now and name.strip() else None)
        except InputError as error:
            self.not_found = str(error)
            self.changed.set()

    def _instead(self, job: Callable[[], None]) -> None:
        """Give up what is running or waiting."""
        self._stop.set()
        self._stop = Event()
        self.jobs.put((job, self._stop))
        self.changed.set()

    def _start(self, changes: dict[str, Any], delay: float) -> None:
        before, self._refusal, self.message = self.playback, "", ""
        with self._watch("Starting both societies", 0) as advance:
            self._running.wait(delay)
            advance(0)
            try:
                if before and changes == self._playing:
                    playback = before.start()
                else:
                    playback = self.controls.play(changes, self._playing or {}, self._watch)
            except InputError as error:
                showing = " The last values that worked are still showing." * bool(before)
                self.message = self._refusal = f"{error}{showing}"
                return
            lay_out(playback.network)  # which may take seconds, and the page should not wait
        if before and before.network.people != playback.network.people:
            self.chosen = None
        self.playback, self._playing = playback, changes
        self.starts += 1

    def _move(self, move: Callable[[Playback], None]) -> None:
        self.message = self._refusal
        if self.playback:
            move(self.playback)

    def _serve(self) -> None:
        while self.is_open or not self.jobs.empty():
            job, self._running = self.jobs.get()
            try:
                with watched_by(self._watch):
                    if not self._running.is_set():
                        job()
            except Stopped:
                pass
            except InputError as error:
                self.message = str(error)
            except Exception as error:
                logging.getLogger(__name__).exception("The dashboard could not go on.")
                self.message = f"It could not go on: {error!r}. The terminal says more."
            finally:
                self.jobs.task_done()
                self.changed.set()

    @contextmanager
    def _watch(self, label: str, total: int) -> Iterator[Advance]:
        """Work reports after each step and each answer, and that is where it is stopped."""
        work, stop = {"label": label, "total": total, "done": 0}, self._running

        def advance(done: int) -> None:
            # A browser may not say that its tab has closed. Ask nothing more until it is back.
            while not (self._is_connected() or stop.wait(SECONDS_TO_SETTLE)):
                pass
            if stop.is_set():
                raise Stopped
            work["done"] += done
            self.changed.set()

        self.work = [*self.work, work]
        try:
            advance(0)
            yield advance
        finally:
            self.work = self.work[:-1]
