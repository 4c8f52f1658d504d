"""The learning rate of each run in a stack."""

from collections.abc import Sequence

import numpy as np

from ...arguments import Floats
from ..optimizer import Optimizer


class Rates:
    """The runs have one rule, and may differ in their rates and schedules."""

    def __init__(self, optimizers: Sequence[Optimizer], reduction: str):
        distinct = {id(optimizer.learning_rate): optimizer for optimizer in optimizers}
        index = {key: i for i, key in enumerate(distinct)}
        self.optimizers = list(distinct.values())
        self.of_run = np.array([[[index[id(each.learning_rate)]]] for each in optimizers])
        self.constant = not any(callable(each.learning_rate) for each in self.optimizers)
        self.mean = reduction == "mean"
        self.known: dict[int, tuple[Floats, Floats]] = {}

    def at(self, step: int, rows: int) -> tuple[Floats, Floats]:
        """η after `step` steps, and the factor for the summed gradient of a batch of `rows`.

        Plain SGD is linear in the gradient, so its factor takes in −η once for all the layers.
        Both are (runs, 1, 1), or one number for all the runs, which NumPy multiplies faster.
        """
        if self.constant and rows in self.known:
            return self.known[rows]
        rates = [optimizer.rate(step) for optimizer in self.optimizers]
        eta = np.array(rates[0]) if len(set(rates)) == 1 else np.take(rates, self.of_run)
        factor = (1 if self.optimizers[0].slots or self.optimizers[0].weight_decay else -eta) / (
            rows if self.mean else 1
        )
        self.known[rows] = eta, np.asarray(factor)
        return self.known[rows]
