"""JAX: jit around vmap over the runs around scan over the steps."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .formulas import cross_entropy
from .problem import LEARNING_RATE, Problem, Training, stacked

jax.config.update("jax_enable_x64", True)


def layered(problem: Problem, epochs: int) -> Training:
    """Layer by layer, as users write it."""

    def logits(parameters: list[Any], X: Any) -> Any:
        for W, b in zip(parameters[::2], parameters[1::2], strict=True):
            X = X @ W + b
        return X[:, 0]

    return _training(logits, problem, epochs)


def collapsed(problem: Problem, epochs: int) -> Training:
    """With the layers multiplied out first, which gives autodiff the outer-product gradient."""

    def logits(parameters: list[Any], X: Any) -> Any:
        w, bias = parameters[-2][:, 0], parameters[-1][0]
        for W, b in zip(parameters[-4::-2], parameters[-3::-2], strict=True):
            w, bias = W @ w, bias + b @ w
        return X @ w + bias

    return _training(logits, problem, epochs)


def _training(logits: Callable[..., Any], problem: Problem, epochs: int) -> Training:
    def run(parameters: list[Any], r: Any, E: Any, X: Any, y: Any, batches: Any) -> Any:
        def loss(parameters: list[Any], rows: Any) -> Any:
            return cross_entropy(jnp, logits(parameters, X[rows]), y[rows], r, E).mean()

        def step(parameters: list[Any], rows: Any) -> Any:
            gradients = jax.grad(loss)(parameters, rows)
            return jax.tree.map(lambda p, g: p - LEARNING_RATE * g, parameters, gradients), None

        return jax.lax.scan(step, parameters, batches)[0]

    compiled = jax.jit(jax.vmap(run, in_axes=(0, 0, 0, None, None, None)))
    arguments = jax.device_put(
        (
            stacked(problem.inits),
            problem.r,
            problem.E,
            problem.X,
            problem.y,
            problem.batches(epochs),
        )
    )
    return lambda: [np.asarray(parameter) for parameter in compiled(*arguments)]
