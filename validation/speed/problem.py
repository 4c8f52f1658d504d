"""One row of the training table, as every contestant receives it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

import light_ref as lr
from light_ref.learning import orders

from .formulas import N_T, T

M, BATCH, LEARNING_RATE = 750, 75, 0.01  # whole batches, which is all that a scan can take
STEPS = M // BATCH

#: Trains from the start, and returns each parameter with the runs on its first axis.
Training = Callable[[], list[np.ndarray]]


@dataclass
class Problem:
    """The runs share the data and its shuffling. Each has its own curve and its own start."""

    n: int
    hidden: tuple[int, ...]
    runs: int

    def __post_init__(self) -> None:
        random = np.random.default_rng(0)
        self.X = random.normal(size=(M, self.n))
        self.y = (self.X[:, 0] + random.normal(size=M) > 0).astype(float)
        self.r = np.linspace(1, 2, self.runs)
        self.E = self.r / 4
        self.inits = [lr.Network.glorot(self.n, self.hidden, seed=i) for i in range(self.runs)]

    def batches(self, epochs: int) -> np.ndarray:
        """The rows of each step, as light_ref draws them."""
        return np.array(list(islice(orders(M), epochs))).reshape(-1, BATCH)


def stacked(networks: list[lr.Network]) -> list[np.ndarray]:
    return [np.array(arrays) for arrays in zip(*(net.parameters for net in networks), strict=True)]


def light_ref(problem: Problem, epochs: int) -> Training:
    """Unlike the peers it also checks its input, draws the shuffle and measures every epoch."""
    losses = [
        lr.CrossEntropy(lr.Light(r=r, E=E, T=T, N_T=N_T))
        for r, E in zip(problem.r, problem.E, strict=True)
    ]

    def train() -> list[np.ndarray]:
        runs = lr.train_many(problem.X, problem.y, losses, problem.inits, epochs=epochs)
        return stacked([run.network for run in runs])

    return train
