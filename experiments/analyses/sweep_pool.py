"""Worker processes on this computer. Each has a pipe of its own, so one's death costs one point."""

import multiprocessing
import pickle
import sys
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import cloudpickle

from . import sweep_worker as worker
from .sweep_points import Finished, Job, Shared

# With a second job at hand, a worker never waits while this process gathers results.
JOBS_AT_HAND = 2
MOST_ON_WINDOWS = 60  # it cannot wait for many more pipes at once


def can_fork() -> bool:
    """A fork starts at once, but macOS's libraries and other threads' locks may not survive it."""
    others = [
        thread for thread in threading.enumerate() if thread is not threading.current_thread()
    ]
    only_progress_bars = all(type(thread).__module__.startswith("rich.") for thread in others)
    return sys.platform == "linux" and only_progress_bars


class _Worker:
    """A fork that inherits what points share, or a new process that is sent it packed."""

    def __init__(self, shared: Shared | bytes, threads: int, others: list["_Worker"]) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        self.jobs: deque[Job] = deque()
        if isinstance(shared, bytes):
            from loky.backend import get_context  # unlike `spawn`, it runs no user's script again

            context: Any = get_context("loky")
            inherited = []
        else:
            context = multiprocessing.get_context("fork")
            inherited = [own.pipe for own in (self, *others)]
        arguments = far_end, shared, threads, inherited
        self._process = context.Process(target=worker.serve, args=arguments)
        with far_end, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()  # Python warns of any thread, and `can_fork` has looked at them

    def give(self, job: Job) -> None:
        self.jobs.append(job)
        with suppress(OSError):  # it has died, which reading its pipe will tell
            self.pipe.send_bytes(pickle.dumps((job.key, cloudpickle.dumps(job))))

    def stop(self) -> None:
        self.pipe.close()
        self._process.terminate()
        self._process.join()


def on_pool(
    shared: Shared | bytes, jobs: Iterator[Job], count: int, processes: int, threads: int
) -> Generator[Finished, None, list[Job]]:
    """Yields the `count` points as they finish, and returns the jobs under which a worker died."""
    processes = min(processes, MOST_ON_WINDOWS) if sys.platform == "win32" else processes
    workers: list[_Worker] = []
    waiting: list[Job] = []
    lost: list[Job] = []
    try:
        while count:
            while len(workers) < min(processes, count):
                workers.append(_Worker(shared, threads, workers))
            # Toward the end, a job at hand could keep one worker busy while another is idle.
            for depth in range(JOBS_AT_HAND if count > JOBS_AT_HAND * processes else 1):
                for own in workers:
                    if len(own.jobs) == depth and (
                        job := waiting.pop() if waiting else next(jobs, None)
                    ):
                        own.give(job)
            ready = wait([own.pipe for own in workers if own.jobs])
            for own in [own for own in workers if own.pipe in ready]:
                job, count = own.jobs.popleft(), count - 1
                try:
                    finished = own.pipe.recv()
                except (EOFError, OSError):
                    lost.append(job)
                    waiting += own.jobs
                    workers.remove(own)
                    own.stop()
                else:
                    yield finished
        return lost
    finally:
        for own in workers:
            own.stop()
