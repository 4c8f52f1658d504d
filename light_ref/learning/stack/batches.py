"""The batches of a stack. Runs that read the same rows in the same order share one stream."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...arguments import Floats
from ..jobs import Job, Settings
from ..loss import Bools
from ..samples import Samples

Batch = tuple[Floats, Bools]

# Shuffled rows are fetched this many numbers at a time: in few calls, yet within the cache.
FETCH = 2**16


def orders(m: int, shuffle: bool = True, seed: int = 0) -> Iterator[NDArray[np.intp]]:
    """The order in which `train` visits m rows, epoch after epoch."""
    # A child of the seed, so that the order is independent of the start drawn from it.
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0,)))
    while True:
        yield random.permutation(m) if shuffle else np.arange(m)


def stream_of(job: Job, settings: Settings) -> tuple[Samples, int]:
    """Equal for runs whose batches are the same."""
    return job.samples, job.seed if settings.shuffles(len(job.samples)) else 0


class Batches:
    """Each batch is X (runs, rows, features) and positive (runs, rows), or one for all the runs.

    With biases, X ends in a column of ones.
    """

    def __init__(self, jobs: Sequence[Job], settings: Settings):
        of_run = [stream_of(job, settings) for job in jobs]
        streams = {stream: i for i, stream in enumerate(dict.fromkeys(of_run))}
        sets = {samples: i for i, samples in enumerate(dict.fromkeys(s for s, _ in streams))}
        self.m, n = jobs[0].samples.X.shape
        self.size, shuffle = settings.batch_rows(self.m), settings.shuffles(self.m)

        self.X = np.empty((len(sets), self.m, n + (jobs[0].network.biases is not None)))
        for samples, i in sets.items():
            self.X[i, :, :n] = samples.X
        self.X[:, :, n:] = 1
        self.positive = np.array([samples.positive for samples in sets])

        self.offsets = np.array([[sets[samples] * self.m] for samples, _ in streams])
        self.orders = [orders(self.m, seed=seed) for _, seed in streams if shuffle]
        # One stream broadcasts over the runs. Several are dealt out to them.
        self.deal = [streams[s] for s in of_run] if 1 < len(streams) < len(jobs) else None
        numbers = self.size * self.X.shape[2] * (len(jobs) if len(streams) > 1 else 1)
        self.fetched_rows = self.size * max(FETCH // numbers, 1)
        self.fixed = None if shuffle else self._cut(self.X, self.positive)

    def epoch(self) -> Iterator[Batch]:
        """The batches of the next epoch."""
        if self.fixed is not None:
            yield from self.fixed
            return
        order = np.array([next(order) for order in self.orders]) + self.offsets
        X = self.X.reshape(-1, self.X.shape[2])
        for start in range(0, self.m, self.fetched_rows):
            rows = order[:, start : start + self.fetched_rows]
            yield from self._cut(X.take(rows, axis=0), self.positive.take(rows))

    def _cut(self, X: Floats, positive: Bools) -> list[Batch]:
        if self.deal is not None:
            X, positive = X.take(self.deal, axis=0), positive.take(self.deal, axis=0)
        starts = range(0, X.shape[1], self.size)
        return [(X[:, i : i + self.size], positive[:, i : i + self.size]) for i in starts]
