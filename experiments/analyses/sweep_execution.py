"""Where points run: in this process, on this computer's cores, or on a Dask cluster.

Each way yields points as they finish, and holds only a few jobs at a time.
"""

import pickle
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from time import process_time
from typing import Any

import cloudpickle

from ...agents.llm.client import Client
from ...scenarios.errors import InputError, import_extra
from ...scenarios.progress import unwatched, watched_by
from ...sim.engine.run import available_cores
from . import sweep_worker as worker
from .sweep_points import Finished, Job, Shared, compute
from .sweep_pool import can_fork, on_pool
from .sweep_store import code_version

DIED = "Its worker died each time, perhaps for lack of memory."
CONNECTION_SECONDS = 15
LEAST_QUEUED = 64
# Workers start once they would save this many seconds, which is about twice what starting takes.
WORTH_FORKS, WORTH_NEW_PROCESSES = 0.1, 6
LONGEST_COMPILING = 20
# In a shorter point, threads mostly wait for one another.
WORTH_THREADS = 0.5

Results = Generator[Finished, None, Any]


def run_jobs(
    shared: Shared, jobs: Iterator[Job], count: int, workers: int | None, scheduler: str | None
) -> Results:
    if scheduler and count:
        return _on_cluster(shared, jobs, scheduler)
    cores = workers or available_cores()
    if min(cores, count) <= 1 or shared.is_live:
        return (_here(shared, job, cores) for job in jobs)
    if not shared.runs_users_code:
        return _here_at_first(shared, jobs, count, cores)
    # Such code may crash, or hold what no fork survives, so it gets new processes from the start.
    try:
        return _on_cores(_pack(shared), jobs, count, cores)
    except InputError:
        return (_here(shared, job, cores) for job in jobs)


def _pack(shared: Shared) -> bytes:
    # A worker cannot import the file of a user's class, so the class itself is sent.
    own = [sys.modules[name] for name in shared.own_modules() if name in sys.modules]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        packed = cloudpickle.dumps(shared)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"A mind cannot be sent to the cluster ({error}). Run without --scheduler."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
    # A pickle names the module of each class in it, however deep a user's mind holds one.
    if Client.__module__.encode() in packed:
        raise InputError(
            "A mind asks a live model, under one budget, so it cannot run on a cluster. Run "
            "without --scheduler."
        )
    return packed


def _here(shared: Shared, job: Job, threads: int) -> Finished:
    with watched_by(unwatched):
        return compute(shared, job, threads)


def _here_at_first(shared: Shared, jobs: Iterator[Job], count: int, cores: int) -> Results:
    """Compute in this process, until the pace of its points shows that workers would pay."""
    threads = cores
    for done, job in enumerate(jobs, 1):
        start = process_time()
        finished = _here(shared, job, threads)
        seconds, left = process_time() - start, count - done
        yield finished
        forks = can_fork()
        if done == 1 and not forks:
            seconds -= LONGEST_COMPILING  # which new processes would be spared
        saved = seconds * (left - left / min(cores, left or 1))
        if saved > (WORTH_FORKS if forks else WORTH_NEW_PROCESSES):
            yield from _on_cores(shared if forks else _pack(shared), jobs, left, cores)
            return
        threads = cores if seconds > WORTH_THREADS else 1


def _on_cores(shared: Shared | bytes, jobs: Iterator[Job], count: int, cores: int) -> Results:
    """A point whose worker died runs again at the end, with the memory to itself."""
    lost = yield from on_pool(shared, jobs, count, cores, max(cores // count, 1))
    for job in (yield from on_pool(shared, iter(lost), len(lost), 1, cores)):
        yield Finished(job.key, error=DIED)


def _on_cluster(shared: Shared, jobs: Iterator[Job], address: str) -> Results:
    distributed, packed = import_extra("distributed", "cluster"), _pack(shared)
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://HOST:8786."
        ) from None
    with client:
        # As a task, unlike scattered data, this outlives the workers that hold it.
        content = client.submit(bytes, packed)
        running, keys = distributed.as_completed(loop=client.loop), {}
        try:
            while True:
                room = max(LEAST_QUEUED, 2 * sum(client.nthreads().values())) - len(keys)
                for job in islice(jobs, max(room, 0)):
                    arguments = cloudpickle.dumps(job), code_version(), content
                    future = client.submit(worker.compute_remote, *arguments, pure=False)
                    keys[future.key] = job.key
                    running.add(future)
                if not keys:
                    return
                future = next(running)
                key = keys.pop(future.key)
                try:
                    finished = future.result()
                except distributed.KilledWorker:
                    finished = Finished(key, error=DIED)
                yield finished
        except ImportError as error:
            raise InputError(f"A worker lacks a package ({error}). Install it there.") from None
        except (OSError, CancelledError):
            raise InputError(
                f"The scheduler at {address} went away. Finished points are stored, and the same "
                "command does the rest."
            ) from None
