"""A function of a framework's tensors, differentiated in each mode, on NumPy arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..precision import Array
from .framework import Autodiff, Function, Tensor, Tensors

Arrays = dict[str, Array]


@dataclass(frozen=True)
class Graph:
    framework: Autodiff
    dtype: str
    function: Function
    leaves: Mapping[str, Array]  # t, and each trainable tensor

    def moved(self, leaf: str, step: Any) -> "Graph":
        return replace(self, leaves={**self.leaves, leaf: self.leaves[leaf] + step})

    def reverse(
        self, *upstreams: Array, only: Sequence[str] | None = None
    ) -> tuple[Array, list[Arrays]]:
        """The output, and the gradients of the leaves, or of `only` some, for each upstream.

        As in a network that uses a layer twice, another forward pass comes before the backward.
        """
        framework = self.framework
        with framework.scope(self.dtype):
            at = self._tensors(self.leaves)
            wanted = {name: at[name] for name in only or at}
            output, pull_back = framework.vjp(lambda some: self.function(at | some), wanted)
            result = framework.array(output)
            if len(upstreams) > 1:
                self.function(self._tensors(self.moved("t", 1).leaves))
            pulled = [pull_back(framework.tensor(upstream, self.dtype)) for upstream in upstreams]
            return result, [self._arrays(gradients) for gradients in pulled]

    def double(self, upstream: Array, leaf: str, weights: Array) -> Arrays:
        """The gradient of Σ weights · (the leaf's gradient), in each leaf and in the upstream."""
        framework = self.framework

        def gradient(at: Tensors) -> Tensor:
            leaves = {name: at[name] for name in self.leaves}
            return framework.vjp(self.function, leaves)[1](at["upstream"])[leaf]

        with framework.scope(self.dtype):
            _, pull_back = framework.vjp(
                gradient, self._tensors({**self.leaves, "upstream": upstream})
            )
            return self._arrays(pull_back(framework.tensor(weights, self.dtype)))

    def forward(self, leaf: str, tangent: Array) -> Array:
        """The derivative of the output as one leaf moves along a tangent."""
        with self.framework.scope(self.dtype):
            at, tangents = self._tensors(self.leaves), self._tensors({leaf: tangent})
            moving = {leaf: at[leaf]}
            return self.framework.array(
                self.framework.jvp(lambda x: self.function(at | x), moving, tangents)
            )

    def _tensors(self, arrays: Mapping[str, Array]) -> Tensors:
        return {
            name: self.framework.tensor(np.asarray(x), self.dtype) for name, x in arrays.items()
        }

    def _arrays(self, tensors: Tensors) -> Arrays:
        return {name: self.framework.array(x) for name, x in tensors.items()}
