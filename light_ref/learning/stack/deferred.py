"""A large layer under plain SGD, whose rank-one updates wait and are applied together.

After k steps the matrix is W + Σ p_iᵀ v_i = W + Pᵀ V, where P and V have k rows. So

    (W + Pᵀ V) v = W v + Pᵀ (V v)        p (W + Pᵀ V) = p W + (p Pᵀ) V

A step then reads W twice and never writes it. Once P is full, one matrix product adds all of
Pᵀ V to W. Nothing is approximated: the same terms are summed in another order.
"""

import numpy as np

from ...arguments import Floats
from .layer import Junction, Layer


def patience(d_in: int, d_out: int) -> int:
    """How many updates should wait, or 0 for a layer too small to gain by it.

    Over k steps the waiting rows cost about k² (d_in + d_out), and applying them d_in d_out.
    """
    if d_in * d_out < 2**13:
        return 0
    k = round((4 * d_in * d_out / (d_in + d_out)) ** 0.5)
    return k if 2 * k < min(d_in, d_out) else 0


class DeferredLayer(Layer):
    def __init__(self, matrix: Floats, width: int, before: Junction, after: Junction):
        super().__init__(matrix, width, before, after)
        runs, d_in, d_out = matrix.shape
        k = patience(d_in, d_out)
        P, V = np.zeros((runs, k, d_in)), np.zeros((runs, k, d_out))
        self.slots = [(P[:, i : i + 1], V[:, i, :width]) for i in range(k)]
        self.factors = [(P[:, :i].swapaxes(1, 2), V[:, :i]) for i in range(k + 1)]
        self.v_trained = self.right[:, 0]
        self.waiting = 0

    def pull(self) -> None:
        super().pull()
        if self.waiting:
            P_T, V = self.factors[self.waiting]
            self.v_before += P_T @ (V @ self.v)

    def descend(self, eta: Floats, t: int) -> None:
        np.matmul(self.p, self.matrix, self.p_after)
        if self.waiting:
            P_T, V = self.factors[self.waiting]
            self.p_after += (self.p @ P_T) @ V
        p, v = self.slots[self.waiting]
        p[...], v[...] = self.p, self.v_trained
        self.waiting += 1
        if self.waiting == len(self.slots):
            self.matrix += np.matmul(*self.factors[-1], self.outer)
            self.waiting = 0

    def current(self) -> Floats:
        P_T, V = self.factors[self.waiting]
        return self.matrix + P_T @ V
