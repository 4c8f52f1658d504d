"""The port that people write first: A eqs. 6 and 8 as they read, joined by `where`."""

import math
from functools import partial
from typing import Any

from light_ref.conformance import adapters

from .fault import Fault

# Each of these is truly wrong with it.
CAUSES = (
    "unselected_branch",
    "overflow",
    "zero_over_zero",
    "cancellation_near_E_r",
    "complement_by_subtraction",
    "log_of_rounded_output",
)


def light(ops: Any, t: Any, r: float, E: float, K: float, T: float, N_T: float, q: float) -> Any:
    def piece(E: float) -> Any:
        if q == 1:
            s = K * (1 - E / r)
            return s / (1 + (s / N_T - 1) * ops.exp(-(r - E) * (t - T)))
        return K * ops.exp(-E / r + (math.log(N_T / K) + E / r) * ops.exp(-r * (t - T)))

    return ops.where(t < T, piece(0), piece(E))


def cross_entropy(ops: Any, N: Any, y: Any) -> Any:
    return -(y * ops.log(N) + (1 - y) * ops.log(1 - N))


def adapted(adapt: Any, ops: Any) -> Any:
    curve = partial(light, ops)
    return adapt(curve, cross_entropy=lambda t, y, **p: cross_entropy(ops, curve(t, **p), y))


def in_torch() -> Any:
    import torch

    return adapted(adapters.from_torch, torch)


def in_jax() -> Any:
    import jax.numpy

    return adapted(adapters.from_jax, jax.numpy)


def in_keras() -> Any:
    import keras

    class Light(keras.layers.Layer):
        def __init__(self, r, E, K, T, N_T, q):
            super().__init__()
            self.numbers = r, E, K, T, N_T, q

        def call(self, t):
            return light(keras.ops, t, *self.numbers)

        def cross_entropy(self, t, y):
            return keras.ops.binary_crossentropy(y, self(t))

    return adapters.from_keras(Light)


FAULTS = [
    Fault("first attempt in PyTorch", CAUSES, in_torch),
    Fault("first attempt in JAX", CAUSES, in_jax),
    Fault("first attempt in Keras", (*CAUSES, "hidden_clipping"), in_keras),
]
