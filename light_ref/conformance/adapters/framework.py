"""What an adapter needs from a framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numpy.typing import NDArray

from ...arguments import InputError

Tensor = Any
Tensors = dict[str, Tensor]
Curve = Callable[[Tensors, Tensor], Tensor]  # of the learnable parameters and t


class Autodiff(ABC):
    """Tensors and their gradients on one device."""

    @abstractmethod
    def scope(self, dtype: str) -> AbstractContextManager[Any]:
        """The settings under which `dtype` and gradients work. Leaving it restores the user's."""

    @abstractmethod
    def tensor(self, array: NDArray[Any], dtype: str) -> Tensor:
        """A copy on the device."""

    @abstractmethod
    def array(self, tensor: Tensor) -> NDArray[Any]:
        """The tensor in its own dtype, so that a wrong one shows; bfloat16 as float32."""

    @abstractmethod
    def gradient(self, function: Callable[[Tensors], Tensor], at: Tensors) -> Tensors:
        """The gradient of the sum of the function's output, in reverse mode as in training."""

    @abstractmethod
    def mapped_gradient(self, curve: Curve, at: Tensors, t: Tensor) -> Tensors:
        """The parameters' gradient at each row of t. It raises if the curve cannot be mapped."""


class Framework(Autodiff):
    """Autodiff with optimizers and modules."""

    @abstractmethod
    def descend(
        self, optimizer: Any, parameters: Tensors, gradients: Tensors, state: Any
    ) -> tuple[Tensors, Any]:
        """One update by the framework's own optimizer. `state` is None at the first."""

    def sum(self, tensor: Tensor, axis: int) -> Tensor:
        return tensor.sum(axis)

    def build(self, make: Callable[[], Any], dtype: str) -> tuple[Any, Tensors, Curve]:
        """A module, its learnable parameters by name, and the module as a function of them."""
        raise InputError("pass a function whose first argument is t, as in light(t, r, E, ...)")
