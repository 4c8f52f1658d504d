"""Code in PyTorch, JAX or Keras as a port. A framework is imported only when it is asked for."""

from collections.abc import Callable, Collection
from typing import Any

from ...extras import require
from .port import AdaptedPort
from .source import Source

__all__ = ["AdaptedPort", "from_jax", "from_keras", "from_torch"]


def from_torch(
    light: Callable[..., Any],
    *,
    cross_entropy: Callable[..., Any] | None = None,
    learnable: bool | Collection[str] = False,
    train_with: Callable[..., Any] | None = None,
    device: Any = "cpu",
    **declares: Any,
) -> AdaptedPort:
    """A PyTorch function or module as a port, with derivatives by autograd.

    light: a function `light(t, r, E, K, T, N_T, q)` of a tensor t, or a module's class, or any
        function that builds a module from those parameters. Each gets the parameters that it
        names, and may name `nu` for `q` or `N_0` for `N_T`.
    cross_entropy: the loss of each sample, as `cross_entropy(t, y, r, ...)` beside a function and
        `cross_entropy(module, t, y)` beside a module. A module's own method is the default.
    learnable: the parameters that a function gets as tensors, whose gradients are then checked;
        True is all but q. The others are floats. A module's are found by name.
    train_with: makes an optimizer from a list of tensors, as `torch.optim.Adam` does. With it, a
        training step is checked against the `optimizer` that is declared.
    declares: defaults for the keywords of `check`, such as `q=1` or `clip=1e-7`.
    """
    require("torch")
    from .pytorch import PyTorch

    source = Source.of(light, cross_entropy, learnable)
    return AdaptedPort(PyTorch(device), source, train_with, declares)


def from_jax(
    light: Callable[..., Any],
    *,
    cross_entropy: Callable[..., Any] | None = None,
    learnable: bool | Collection[str] = False,
    train_with: Any = None,
    device: Any = "cpu",
    **declares: Any,
) -> AdaptedPort:
    """A JAX function as a port. As `from_torch`, but `train_with` is an optax optimizer."""
    require("jax")
    from .jax import Jax

    source = Source.of(light, cross_entropy, learnable)
    return AdaptedPort(Jax(device), source, train_with, declares)


def from_keras(
    light: Callable[..., Any],
    *,
    cross_entropy: Callable[..., Any] | None = None,
    learnable: bool | Collection[str] = False,
    train_with: Any = None,
    device: str = "cpu",
    **declares: Any,
) -> AdaptedPort:
    """A Keras 3 layer's class, or a function in `keras.ops`, as a port on the backend in use.

    As `from_torch`, but `train_with` makes an optimizer from no arguments, as its class does. An
    optimizer itself is copied for each run; it has already rounded its step to float32.
    """
    require("keras")
    from .keras import Keras

    source = Source.of(light, cross_entropy, learnable)
    return AdaptedPort(Keras(device), source, train_with, declares)
