"""Layers under an optimizer that keeps arrays between steps: momentum and the adaptive ones.

Such a rule makes a dozen passes over each weight. A layer is therefore cut into blocks, and each
block's gradient is formed and used up while it is still in the cache.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...arguments import Floats
from ..optimizer import Optimizer
from .layer import Junction, Layer

BLOCK = 2**14 - 8


class Optimized:
    """An array of parameters that moves in place, with the optimizer's slots for it."""

    def __init__(self, parameters: Floats, gradient: Floats, optimizer: Optimizer):
        self.parameters, self.gradient, self.change = (
            parameters,
            gradient,
            optimizer.change_with_decay,
        )
        slots = {name: np.full(parameters.shape, start) for name, start in optimizer.slots.items()}
        self.slots, self.squares = list(slots.values()), slots.get("v")

    def descend(self, eta: Floats, t: int) -> None:
        self.parameters += self.change(self.gradient, self.parameters, self.slots, eta, t)
        # Once g² overflows, dividing by √v freezes a weight in silence. That is a divergence.
        if self.squares is not None and not math.isfinite(self.squares.max()):
            self.parameters[np.isinf(self.squares)] = np.nan


class StatefulLayer(Layer):
    def __init__(
        self, matrix: Floats, width: int, before: Junction, after: Junction, optimizer: Optimizer
    ):
        super().__init__(matrix, width, before, after)
        self.blocks, self.one = [], matrix[:, -1, width:]
        for runs, rows in _blocks(*matrix.shape):
            block = matrix[runs, rows]
            gradient = self.outer[: block.shape[0], : block.shape[1]]  # reused by every block
            product = self.left[runs, rows], self.right[runs], gradient[:, :, :width]
            self.blocks.append((runs, product, Optimized(block, gradient, optimizer)))

    def descend(self, eta: Floats, t: int) -> None:
        np.matmul(self.p, self.matrix, self.p_after)
        for runs, product, block in self.blocks:
            np.matmul(*product)
            block.descend(eta[runs] if eta.ndim else eta, t)
        self.one[...] = 1  # no weight, so it does not decay


def _blocks(runs: int, d_in: int, d_out: int) -> Iterator[tuple[slice, slice]]:
    """Contiguous blocks: the whole matrices of a few runs, or some rows of one run's."""
    rows = max(BLOCK // d_out, 1)
    together = max(rows // d_in, 1)
    for run in range(0, runs, together):
        for row in range(0, d_in, rows):
            yield slice(run, run + together), slice(row, row + rows)
