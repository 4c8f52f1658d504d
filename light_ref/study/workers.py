"""Local worker processes that never outlive the study."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from ..extras import require


@contextmanager
def local_processes(workers: int) -> Iterator[Executor]:
    """loky, unlike the standard pool, works from a notebook and from a script with no guard."""
    pool = require("loky", "study").ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),)
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone: a killed parent cannot say so."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
