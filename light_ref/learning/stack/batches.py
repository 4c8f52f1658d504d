"""The batches of a stack. Where all the runs read the same rows, they share one copy."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...arguments import Floats
from ..descent import orders
from ..jobs import Job, Settings
from ..loss import Bools
from ..samples import Samples

Batch = tuple[Floats, Bools]
Item = TypeVar("Item")

GATHERED = 2**13  # numbers at a time, in whole batches, so that small batches share one call


def rows_and_seed(job: Job, settings: Settings) -> tuple[Samples, int]:
    """Equal for runs whose batches are the same."""
    return job.samples, job.seed if settings.shuffles(len(job.samples)) else 0


def epochs_of_batches(jobs: Sequence[Job], settings: Settings) -> Iterator[Iterable[Batch]]:
    """For each epoch, its batches of X (runs, rows, features) and positive (runs, rows).

    The first axis has length 1 if the runs share their batches. With biases, X ends in a column
    of ones. A batch holds its numbers only until the next one is drawn.
    """
    if len({rows_and_seed(job, settings) for job in jobs}) == 1:
        jobs = jobs[:1]
    tables, table_of_run = distinct_items([job.samples for job in jobs])
    m, n = tables[0].X.shape
    X = np.ones((len(tables), m, n + (jobs[0].network.biases is not None)))
    for copy, table in zip(X, tables, strict=True):
        copy[:, :n] = table.X
    positive = np.array([table.positive for table in tables])
    size = settings.batch_rows(m)
    batches = [np.s_[:, i : i + size] for i in range(0, m, size)]

    if not settings.shuffles(m):
        if len(tables) < len(jobs):
            X, positive = X[table_of_run], positive[table_of_run]
        return repeat([(X[batch], positive[batch]) for batch in batches])

    all_rows, first_row = X.reshape(-1, X.shape[2]), m * table_of_run[:, None]
    buffer = cache(lambda shape: np.empty((*shape, X.shape[2])))
    seeds, seed_of_run = distinct_items([job.seed for job in jobs])

    ahead = size * max(GATHERED // (len(jobs) * size * X.shape[2]), 1)

    def shuffled(*permutations: NDArray[np.intp]) -> Iterator[Batch]:
        order = np.array([permutations[i] for i in seed_of_run])
        order += first_row
        for start in range(0, m, ahead):
            rows = order[:, start : start + ahead]
            # All are in range, and under "clip" NumPy writes straight to the buffer.
            X, labels = all_rows.take(rows, 0, buffer(rows.shape), "clip"), positive.take(rows)
            for batch in batches[: -(-rows.shape[1] // size)]:
                yield X[batch], labels[batch]

    return map(shuffled, *(orders(m, seed=seed) for seed in seeds))


def distinct_items(
    items: Sequence[Item], key: Callable[[Item], Hashable] = lambda item: item
) -> tuple[list[Item], NDArray[np.intp]]:
    """An item for each distinct key, and the position of every item among those."""
    distinct = {key(item): item for item in items}
    position = {name: i for i, name in enumerate(distinct)}
    return list(distinct.values()), np.array([position[key(item)] for item in items])
