"""What runs in a worker, which is sent everything and reads no file of the user's.

Imports wait until a point arrives, so that a worker starts, and a scheduler loads this, at once.
"""

import gc
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from ...scenarios.errors import InputError

if TYPE_CHECKING:
    from .sweep_points import Finished, Shared


# Each thread unpacks its own minds, since a mind may have a memory.
_own = threading.local()


def serve(pipe: Any, shared: "Shared | bytes", threads: int, inherited: list[Any]) -> None:
    """Compute the jobs that come down the pipe, and end at once when it closes.

    Every system closes it when the parent ends, in whatever way. The parent's id would not do:
    on Windows, `os.getppid` goes on giving that of a parent that has gone.
    """
    jobs: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                jobs.put(pipe.recv_bytes())
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if inherited:
        for parents_end in inherited:
            parents_end.close()
        gc.freeze()  # or collecting would copy all of the parent's memory
    # Line by line, as a worker ends abruptly. In a fork, a progress bar may hold the old streams.
    sys.stdout, sys.stderr = (
        os.fdopen(number, "w", 1, errors="backslashreplace", closefd=False) for number in (1, 2)
    )
    threading.Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError, ConnectionResetError):
        while True:
            key, job = pickle.loads(jobs.get())
            pipe.send(_try(shared, key, job, threads))


def _try(shared: "Shared | bytes", key: str, job: bytes, threads: int) -> "Finished":
    from .sweep_points import Finished

    try:
        return _compute(shared, job, threads)
    except Exception as error:  # unpacking runs users' code, and imports what it needs
        return Finished(key, error=f"{type(error).__name__}: {error}")


def compute_remote(job: bytes, code: str, content: bytes) -> "Finished":
    from .sweep_store import code_version

    if code != code_version():
        raise InputError(
            "A worker has another version of normcascade, NumPy, SciPy, Numba, pandas or NetworkX "
            "than this computer, and would give other numbers. Install the same ones everywhere."
        )
    return _compute(content, job, 1)


def _compute(shared: "Shared | bytes", job: bytes, threads: int) -> "Finished":
    from ..stats.resampling import one_thread
    from .sweep_points import compute

    if getattr(_own, "given", None) != shared:
        _own.shared = pickle.loads(shared) if isinstance(shared, bytes) else shared
        _own.given = shared
        one_thread()  # never lifted: a thread that lifted it would do so for the others too
    return compute(_own.shared, pickle.loads(job), threads)
