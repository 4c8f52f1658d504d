"""Run settings as independent parts, saving each as it finishes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ..arguments import InputError, integer
from ..extras import MissingExtraError, require
from .data import Dataset
from .protocol import train_part
from .result import Arrays, Result, read
from .result_file import Part, ResultFile
from .setting import Setting
from .splits import open_source
from .workers import local_processes

MAX_SETTINGS = 1000
MAX_WORKERS = 256
QUEUED_BYTES = 2**30  # of rows handed to the executor at one time

Pending = dict[Future[Arrays], tuple[Part, int]]  # each with the bytes of its rows


def run(
    settings: Setting | Iterable[Setting],
    out: str | os.PathLike[str] = "light-study",
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    datasets: Mapping[str, Dataset] | None = None,
    progress: bool = True,
) -> list[Result]:
    """Run each setting, or what `out` still lacks of it, and return the results in order.

    Work goes to `executor`, which stays open, or else to `workers` local processes: one a core by
    default. Named datasets are read from `folder`, or downloaded. `datasets` supplies data already
    in memory, under the name that a setting's `data` uses.
    """
    if workers is not None:
        integer("workers", workers, at_least=1, at_most=MAX_WORKERS)
        if executor is not None:
            raise InputError("pass executor or workers, not both: an executor has its own workers")
    tqdm, threads = require("tqdm.auto", "study").tqdm, require("threadpoolctl", "study")
    wanted = _settings(settings)
    opened = dict(datasets or {})
    files = [ResultFile(open_source(setting, folder, opened), Path(out)) for setting in wanted]
    distinct = list({file.path: file for file in files}.values())
    parts = [part for file in distinct for part in file.missing()]
    for file in distinct:
        file.finish()  # an earlier study may have stopped just before this
    if parts:
        Path(out).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            # Held here as well, so that one thread of a thread pool cannot lift it for another.
            stack.enter_context(threads.threadpool_limits(1))
            pending: Pending = {}
            if executor is not None:  # it outlives the study, so it must not be left with our work
                stack.callback(lambda: [future.cancel() for future in pending])
            else:
                count = min(len(parts), workers or require("loky", "study").cpu_count())
                executor = stack.enter_context(local_processes(count))
            total = sum(len(file.parts) for file in distinct)
            bar = tqdm(total=total, initial=total - len(parts), unit="part", disable=not progress)
            stack.enter_context(bar)
            _compute(parts, executor, pending, bar)
    return [read(file.path) for file in files]


def _settings(settings: Setting | Iterable[Setting]) -> list[Setting]:
    wanted = list(
        islice(settings, MAX_SETTINGS + 1) if isinstance(settings, Iterable) else [settings]
    )
    if len(wanted) > MAX_SETTINGS:
        raise InputError(f"a study has at most {MAX_SETTINGS:,} settings; split it between calls")
    if not all(isinstance(setting, Setting) for setting in wanted):
        raise InputError('settings must be a Setting or several, such as study.plan("headline")')
    return wanted


def _compute(parts: Sequence[Part], executor: Executor, pending: Pending, bar: Any) -> None:
    """Only this process reads and writes files, so a cluster needs no shared disk."""
    finished: SimpleQueue[Future[Arrays]] = SimpleQueue()  # `wait` can miss a cancelled future

    def keep(future: Future[Arrays]) -> None:
        part, _ = pending.pop(future)
        with _executor_failures():
            arrays = future.result()
        part.file.keep(part, arrays)
        bar.update()

    try:
        for part in parts:
            splits = [part.file.source.split(run) for run in part.runs]
            with _executor_failures():
                future = executor.submit(train_part, part.file.setting, part.methods, splits)
            pending[future] = part, sum(split.X.nbytes + split.X_test.nbytes for split in splits)
            future.add_done_callback(finished.put)
            while not finished.empty() or sum(size for _, size in pending.values()) > QUEUED_BYTES:
                keep(finished.get())
        while pending:
            keep(finished.get())
    finally:  # a failure must not cost the parts that came in behind it
        for future in list(pending):
            if future.done() and not future.cancelled() and future.exception() is None:
                keep(future)


@contextmanager
def _executor_failures() -> Iterator[None]:
    """Each executor has its own exceptions for a lost worker or cluster. All become OSError."""
    try:
        yield
    except (InputError, MissingExtraError, MemoryError):
        raise
    except BrokenExecutor as error:
        raise OSError(
            "a worker process died, perhaps out of memory; finished parts are saved, "
            "so run the study again, with fewer workers"
        ) from error
    except Exception as error:
        raise OSError(
            f"the workers did not finish a part, as when a cluster closes ({error!r}); "
            "finished parts are saved, so run the study again to resume"
        ) from error
