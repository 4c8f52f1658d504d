"""The networks of a stack, as a chain of matrices that moves in place.

With a 1 appended to its input, a layer with biases is the one matrix [[W, 0], [b, 1]], whose last
column is never trained. The chain's product is the vector θ of collapsed weights and bias. The
data sees a network only through θ, and the network sees the data only through ∂loss/∂θ.
"""

from collections.abc import Sequence

import numpy as np

from ...arguments import Floats
from ..network import Network
from ..optimizer import Optimizer
from .deferred import DeferredLayer, patience
from .layer import Junction, Layer
from .stateful import Optimized, StatefulLayer


class Chain:
    """Write ∂loss/∂θ into `gradient` (runs, 1, n), call `descend`, read `theta` (runs, n, 1)."""

    def __init__(self, networks: Sequence[Network], optimizer: Optimizer):
        self.widths, self.bias = networks[0].widths, networks[0].biases is not None
        junctions = [Junction.zeros(len(networks), d + self.bias) for d in self.widths[:-1]]
        self.gradient, self.theta = junctions[0].pushed[:, :1], junctions[0].pulled[:, 0, :, None]

        self.hidden: list[Layer] = []
        for i, width in enumerate(self.widths[1:-1]):
            matrix = self._matrices(networks, i)
            self.hidden.append(_layer(matrix, width, junctions[i], junctions[i + 1], optimizer))

        # The output layer is itself the vector pulled back, and its gradient the one pushed to it.
        self.output, self.pushed = junctions[-1].pulled[:, :1], junctions[-1].pushed[:, :1]
        self.output[:, 0] = self._matrices(networks, -1)[:, :, 0]
        self.optimized = (
            Optimized(self.output, self.pushed, optimizer)
            if optimizer.slots or optimizer.weight_decay
            else None
        )
        for layer in reversed(self.hidden):
            layer.pull()

    def descend(self, eta: Floats, t: int) -> None:
        """Step t. Without optimizer slots, `gradient` must hold the factor −η already."""
        for layer in self.hidden:
            layer.descend(eta, t)
        if self.optimized is None:
            self.output += self.pushed
        else:
            self.optimized.descend(eta, t)
        for layer in reversed(self.hidden):
            layer.pull()

    def networks(self) -> list[Network]:
        """A copy of each run's network as it stands."""
        matrices = [*(layer.current() for layer in self.hidden), self.output.swapaxes(1, 2)]
        layers = list(zip(matrices, self.widths, self.widths[1:], strict=False))
        return [
            Network(
                [matrix[run, :d_in, :d_out] for matrix, d_in, d_out in layers],
                [matrix[run, d_in, :d_out] for matrix, d_in, d_out in layers]
                if self.bias
                else None,
            )
            for run in range(len(self.output))
        ]

    def _matrices(self, networks: Sequence[Network], layer: int) -> Floats:
        d_in, d_out = networks[0].weights[layer].shape
        matrices = np.zeros((len(networks), d_in + self.bias, d_out + self.bias))
        for matrix, network in zip(matrices, networks, strict=True):
            matrix[:d_in, :d_out] = network.weights[layer]
            if network.biases is not None:
                matrix[d_in, :d_out] = network.biases[layer]
        matrices[:, d_in:, d_out:] = 1
        return matrices


def _layer(
    matrix: Floats, width: int, before: Junction, after: Junction, optimizer: Optimizer
) -> Layer:
    if optimizer.slots or optimizer.weight_decay:
        return StatefulLayer(matrix, width, before, after, optimizer)
    _, d_in, d_out = matrix.shape
    if d_in > d_out:  # BLAS is up to twice as fast with the long axis contiguous
        matrix = matrix.swapaxes(1, 2).copy().swapaxes(1, 2)
    return (DeferredLayer if patience(d_in, d_out) else Layer)(matrix, width, before, after)
