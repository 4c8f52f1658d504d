"""Local worker processes that never outlive the study."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from ..extras import require


@contextmanager
def local_processes(workers: int) -> Iterator[Executor]:
    """loky, unlike the standard pool, works from a notebook and from a script with no guard."""
    pool = require("loky", "study").ProcessPoolExecutor(
        workers, initializer=_follow, initargs=(os.getpid(),)
    )
    try:
        # The first task starts the workers. They inherit this, and so ignore Ctrl-C from the start.
        with _deaf_to_ctrl_c():
            pool.submit(int)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone: a killed parent cannot say so."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
