"""The one executor: points run in this process, on this computer's cores, or on a Dask cluster."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from ...agents.llm.client import Client
from ...scenarios.errors import InputError, import_extra
from ...scenarios.progress import progress, unwatched, watched_by
from ...sim.engine.run import available_cores
from .cache import PointCache, code_version, is_users

DIED = "A worker died each time that it ran a point, perhaps for lack of memory."
CONNECTION_SECONDS, LEAST_QUEUED = 15, 64
# Workers start once they would save this many seconds, which is about twice what starting takes.
WORTH_FORKS, WORTH_NEW_PROCESSES = 0.3, 6
LONGEST_COMPILING = 20
# In a shorter point, threads mostly wait for one another.
WORTH_THREADS = 0.5

P = TypeVar("P")
R = TypeVar("R")
Work = deque[tuple[int, Any]]
Finished = Iterator[tuple[int, Any]]
"""Each point's number with its result, or with the exception that it ended in."""


def evaluate(function: Callable[[P, int], R], points: Sequence[P], **options: Any) -> list[R]:
    """`function(point, threads)` for every point. The `options` are those of `evaluating`."""
    return list(evaluating(function, points, **options))


def evaluating(
    function: Callable[[P, int], R],
    points: Sequence[P],
    *,
    label: str = "Simulating",
    identity: str | Callable[[P], str | None] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    failed: Callable[[Exception], R] | None = None,
    keep: Callable[[R], bool] = lambda result: True,
) -> Iterator[R]:
    """The results in the order of `points`, each as soon as it is there.

    `identity` names all that `function` rests on, or as a function of a point, all that its result
    rests on. Results that have one and pass `keep` are stored, and a later call reuses them.
    `failed` turns an error into a result; without it the first error ends the run.
    """
    name = identity if callable(identity) else lambda point: identity and f"{identity} {point!r}"
    names = [name(point) for point in points]
    with closing(PointCache(any(names))) as cache, progress(label, len(points)) as advance:
        first = {own or number: number for number, own in reversed(list(enumerate(names)))}
        left = {number for number in first.values() if names[number] not in cache}
        work = deque((number, points[number]) for number in sorted(left))
        cores, ahead = workers or available_cores(), {}

        def settled(number: int, result: Any) -> Any:
            if isinstance(result, Exception):
                if not failed:
                    raise result
                result = failed(result)
            elif keep(result):
                cache.put(names[number], result)
            advance(1)
            return result

        address = scheduler if work else None
        run = _on_cluster(function, work, address) if address else _here(function, work, cores)
        with closing(run) as finished:
            for number, point in enumerate(points):
                if number in left:
                    while number not in ahead:
                        done, result = next(finished)
                        ahead[done] = settled(done, result)
                    yield ahead.pop(number)
                elif (stored := cache.get(names[number])) is not None:
                    advance(1)
                    yield stored
                else:  # it is damaged, or repeats a point that was not kept
                    yield settled(number, _attempt(function, point, cores))


def _attempt(function: Callable[[Any, int], Any], point: Any, threads: int) -> Any:
    try:
        with watched_by(unwatched):
            return function(point, threads)
    except Exception as error:  # a user's code may raise anything, and the caller decides
        return error


def _here(function: Callable[[Any, int], Any], work: Work, cores: int) -> Any:
    """Compute in this process, until the pace of its points shows that workers would pay."""
    threads, compiling, packed, is_ours = cores, LONGEST_COMPILING, None, False
    if cores > 1 and len(work) > 2:
        with suppress(Unsendable):
            packed, is_ours = _packed(function)
    while work:
        (number, point), start = work.popleft(), time.process_time()
        result = _attempt(function, point, threads)
        seconds = time.process_time() - start
        yield number, result
        threads = cores if seconds > WORTH_THREADS else 1
        forks = is_ours and _can_fork()  # a user's code may hold what no fork survives
        # New processes would be spared what the first point spent on compiling.
        seconds, compiling = seconds - compiling * (not forks), 0
        saved = seconds * (len(work) - len(work) / min(cores, len(work) or 1))
        if packed and saved > (WORTH_FORKS if forks else WORTH_NEW_PROCESSES):
            yield from _on_cores(partial(_pool, packed, forks), work, cores)


def _can_fork() -> bool:
    """A fork starts at once, but macOS's libraries and other threads' locks may not survive it."""
    others = {*threading.enumerate()} - {threading.current_thread()}
    only_progress_bars = all(type(thread).__module__.startswith("rich.") for thread in others)
    return sys.platform == "linux" and only_progress_bars


def _on_cores(pool: Callable[[int, int], Any], work: Work, cores: int) -> Finished:
    """A worker's death stops its whole pool. The points then under way run again, each alone."""
    while work:
        lost: Work = deque()
        with pool(min(cores, len(work)), max(cores // len(work), 1)) as submit:
            yield from _as_finished(submit, work, lambda: 2 * cores, lost)
        for own in lost:
            again: Work = deque()
            with pool(1, cores) as submit:
                yield from _as_finished(submit, deque([own]), lambda: 1, again)
            yield from ((number, InputError(DIED)) for number, _ in again)


@contextmanager
def _pool(
    packed: bytes, forks: bool, processes: int, threads: int
) -> Iterator[Callable[[bytes], Future]]:
    from loky import ProcessPoolExecutor  # unlike `spawn`, it runs no user's script again

    context = multiprocessing.get_context("fork") if forks and _can_fork() else None
    start = partial(_start_worker, packed, os.getpid())
    pool: Any = ProcessPoolExecutor(processes, context=context, initializer=start)

    def submit(point: bytes) -> Future:
        # Python warns of a fork beside any thread, and `_can_fork` has looked at them.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return pool.submit(_compute, point, threads)

    try:
        yield submit
    finally:
        pool.shutdown(kill_workers=True)


def _as_finished(
    submit: Callable[[bytes], Future], work: Work, room: Callable[[], int], lost: Work
) -> Finished:
    """Keep `room()` points under way. If the pool breaks, those that it held go to `lost`."""
    running: dict[Future, tuple[int, Any]] = {}
    while running or (work and not lost):
        with suppress(BrokenExecutor):
            for _ in range(0 if lost else min(room() - len(running), len(work))):
                future = submit(_packed(work[0][1])[0])
                running[future] = work.popleft()
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            own = running.pop(future)
            if future.cancelled():
                raise ConnectionError
            if isinstance(error := future.exception(), BrokenExecutor):
                lost.append(own)
            else:
                yield own[0], error or future.result()


def _on_cluster(function: Callable[[Any, int], Any], work: Work, address: str) -> Any:
    distributed, packed = import_extra("distributed", "cluster"), _packed(function)[0]
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://HOST:8786."
        ) from None
    with client:
        # As a task, unlike scattered data, this outlives the workers that hold it.
        shared = {"packed": client.submit(bytes, packed), "code": code_version()}
        submit = partial(client.get_executor(pure=False).submit, _compute, threads=1, **shared)
        try:
            for number, result in _as_finished(
                submit,
                work,
                lambda: max(LEAST_QUEUED, 2 * sum(client.nthreads().values())),
                deque(),
            ):
                if isinstance(result, ImportError):
                    raise InputError(f"A worker cannot run this study: {result}")
                died = isinstance(result, distributed.KilledWorker)
                yield number, InputError(DIED) if died else result
        except OSError:
            raise InputError(
                f"The scheduler at {address} went away. Finished points are stored, and the same "
                "command does the rest."
            ) from None


class Unsendable(InputError):
    """What only this process can run."""


def _packed(value: Any) -> tuple[bytes, bool]:
    """The bytes, and whether all classes in them are ours. A user's travel whole, since a worker
    reads none of their files."""
    modules, theirs = set(), []

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, Client):
                raise TypeError("a live model is asked during cascades, under one budget")
            if is_users(obj):
                theirs.append(obj)
                if module := sys.modules.get(obj.__module__):
                    cloudpickle.register_pickle_by_value(module)
                    modules.add(module)
            return super().reducer_override(obj)

    try:
        Packer(content := io.BytesIO()).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise Unsendable(
            f"This study cannot be sent to a cluster: {error}. Run it without --scheduler."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return content.getvalue(), not theirs


# Each thread of a worker unpacks its own function, since a mind may have a memory.
_worker = threading.local()


def _start_worker(packed: bytes, parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Line by line, as a worker ends abruptly. In a fork, a progress bar may hold the old streams.
    sys.stdout, sys.stderr = (
        os.fdopen(number, "w", 1, errors="backslashreplace", closefd=False) for number in (1, 2)
    )
    _worker.given = packed


def _compute(point: bytes, threads: int, packed: bytes = b"", code: str = "") -> Any:
    if code and code != code_version():
        raise ImportError(
            "it has another version of normcascade, NumPy, SciPy, Numba, pandas or NetworkX than "
            "this computer, and would give other numbers. Install the same ones everywhere."
        )
    packed = packed or _worker.given
    if getattr(_worker, "packed", None) != packed:
        _worker.function, _worker.packed = pickle.loads(packed), packed
        threadpool_limits(1)  # never lifted: a thread that lifted it would do so for the others
    with watched_by(unwatched):
        return _worker.function(pickle.loads(point), threads)
