"""What every loss offers to users and to the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arguments import Floats, InputError, real_array

Bools = NDArray[np.bool_]


class Kernel(Protocol):
    """Losses of one kind, evaluated together on unchecked arrays.

    `z` has a row for each loss, or any shape for a kernel of one loss. `positive` broadcasts to
    it. A row's result never depends on the others. Non-finite numbers pass without a warning.
    """

    def value(self, z: Floats, positive: Bools) -> Floats: ...

    def slope(self, z: Floats, positive: Bools) -> Floats: ...


class Loss(ABC):
    """A loss per sample, as a function of the logit z and the label y."""

    @property
    @abstractmethod
    def kind(self) -> Hashable:
        """Losses of one class with equal kinds can share a kernel."""

    @classmethod
    @abstractmethod
    def kernel(cls, losses: Sequence[Any]) -> Kernel:
        """One kernel for `losses`, which are of this class and of one kind."""

    @property
    def positive_interval(self) -> tuple[float, float]:
        """The class is positive where low < z < high. It never is if low >= high."""
        return 0.0, np.inf

    def __call__(self, z: ArrayLike, y: ArrayLike) -> Floats:
        """The loss of each sample. `y` is 0/1, ±1 or bool, and broadcasts against `z`."""
        return self._alone.value(*samples(z, y))

    def derivative(self, z: ArrayLike, y: ArrayLike) -> Floats:
        """The derivative in z of each sample's loss."""
        return self._alone.slope(*samples(z, y))

    @cached_property
    def _alone(self) -> Kernel:
        return self.kernel([self])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_alone"}


def samples(z: ArrayLike, y: ArrayLike) -> tuple[Floats, Bools]:
    """The logits, and which labels are positive, checked and of one shape."""
    logits, labels = real_array("z", z), real_array("y", y)
    labels = labels[()]  # one label compares faster as a scalar
    positive = labels == 1
    others = labels.size - np.count_nonzero(positive)
    if others and not any(np.count_nonzero(labels == code) == others for code in (0, -1)):
        raise InputError(
            f"y must hold 0 and 1, or -1 and 1, or booleans, not {np.unique(labels)[:5].tolist()}; "
            "pass y == your_positive_label"
        )
    if logits.shape == labels.shape:
        return logits, positive
    if {logits.shape, labels.shape} == {(labels.size, 1), (labels.size,)} and labels.size > 1:
        raise InputError(  # a network's column of logits would meet every label
            f"z has shape {logits.shape} and y has shape {labels.shape}; flatten the column with "
            "ravel(), or for every pair give the other the shape (1, n)"
        )
    try:
        logits, positive = np.broadcast_arrays(logits, positive)
    except ValueError:
        raise InputError(
            f"z has shape {logits.shape} and y has shape {labels.shape}; give one label a logit"
        ) from None
    return logits, positive
