"""JAX as a framework for adapters."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import jax
import jax.experimental
import numpy as np
from numpy.typing import NDArray

from ...arguments import InputError
from .framework import Curve, Framework, Tensor, Tensors

_enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64  # it has moved


class Jax(Framework):
    def __init__(self, device: Any) -> None:
        if isinstance(device, str):
            platform, _, index = device.partition(":")
            try:
                device = jax.devices(platform)[int(index or 0)]
            except (RuntimeError, IndexError, ValueError) as error:
                raise InputError(f"JAX cannot use device={device!r}: {error}") from None
        self.device = device

    @contextmanager
    def scope(self, dtype: str) -> Iterator[None]:
        wide = _enable_x64(True) if dtype == "float64" else nullcontext()
        with wide, jax.default_device(self.device):
            yield

    def tensor(self, array: NDArray[Any], dtype: str) -> Tensor:
        return jax.device_put(np.array(array, jax.numpy.dtype(dtype)), self.device)

    def array(self, tensor: Tensor) -> NDArray[Any]:
        array = np.array(tensor)
        return array.astype(np.float32) if array.dtype == jax.numpy.bfloat16 else array

    def gradient(self, function: Callable[[Tensors], Tensor], at: Tensors) -> Tensors:
        output, pull_back = jax.vjp(function, at)
        return pull_back(jax.numpy.ones_like(output))[0]

    def mapped_gradient(self, curve: Curve, at: Tensors, t: Tensor) -> Tensors:
        return jax.vmap(lambda row: self.gradient(lambda at: curve(at, row), at))(t)

    def descend(
        self, optimizer: Any, parameters: Tensors, gradients: Tensors, state: Any
    ) -> tuple[Tensors, Any]:
        state = optimizer.init(parameters) if state is None else state
        updates, state = optimizer.update(gradients, state, parameters)
        return {n: (x + updates[n]).astype(x.dtype) for n, x in parameters.items()}, state
