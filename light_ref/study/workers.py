"""Local worker processes that never outlive the study."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe

from ..extras import require


@contextmanager
def local_processes(workers: int) -> Iterator[Executor]:
    """loky, unlike the standard pool, works from a notebook and from a script with no guard."""
    loky = require("loky", "study")
    # Nothing is ever sent. Every system closes a process's end of a pipe when the process dies.
    theirs, ours = Pipe(duplex=False)
    with theirs, ours:
        pool = loky.ProcessPoolExecutor(workers, initializer=_follow, initargs=(theirs,))
        try:
            with _deaf_to_ctrl_c():  # the first task starts the workers, and they inherit this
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


def _follow(parent: Connection) -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone: a killed parent cannot say so."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
