"""One hidden layer of a stack, under plain SGD."""

from typing import NamedTuple

import numpy as np

from ...arguments import Floats


class Junction(NamedTuple):
    """The two vectors that meet between layers, each of shape (runs, 2, width).

    Row 1 stays zero. With it an outer product is a matrix product that NumPy hands to BLAS,
    which gives the same bits as broadcasting in half the time.
    """

    pushed: Floats
    pulled: Floats

    @classmethod
    def zeros(cls, runs: int, width: int) -> "Junction":
        return cls(*np.zeros((2, 2, runs, width)).swapaxes(1, 2))


class Layer:
    """The matrices (runs, d_in, d_out) between two junctions. `width` columns are trained."""

    def __init__(self, matrix: Floats, width: int, before: Junction, after: Junction):
        self.matrix = matrix
        self.p, self.p_after = before.pushed[:, :1], after.pushed[:, :1]
        self.v, self.v_before = (side.pulled[:, 0, :, None] for side in (after, before))
        self.left, self.right = before.pushed.swapaxes(1, 2), after.pulled[:, :, :width]
        self.outer = np.zeros_like(matrix)
        self.trained = self.outer[:, :, :width]

    def pull(self) -> None:
        """Pull the output back through this layer."""
        np.matmul(self.matrix, self.v, self.v_before)

    def descend(self, eta: Floats, t: int) -> None:
        """Push p through, and then take step t. Under plain SGD, p holds the factor −η."""
        np.matmul(self.p, self.matrix, self.p_after)
        np.matmul(self.left, self.right, self.trained)
        self.matrix += self.outer

    def current(self) -> Floats:
        """The matrices after every step so far."""
        return self.matrix
