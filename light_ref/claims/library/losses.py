"""The library's losses, their slopes, and one step of training."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from mpmath import mp, mpf

from ... import learning
from ...curves import Light
from ...learning.losses import CrossEntropy, Deficit, LogMargin
from ..claim import Cases, claim
from ..evidence import Number
from ..routes import Function
from ..sample import ETA, LAYERS, Array, X, Y, array, equal_arrays, gradient, logistic
from .functions import CURVES
from .truth import equation, integrated, textbook
from .twins import FLOAT64_TOLERANCE, Twin, twin_claims


def _definition(loss: Any, N: Function, z: Number, y: int) -> Number:
    """The loss as it is defined, for the curve N."""
    if isinstance(loss, CrossEntropy):
        p = min(max(N(z), mpf(loss.clip)), 1 - mpf(loss.clip))
        return -mp.log(p if y == 1 else 1 - p)
    limit = equation(loss.curve, mp.inf).settled()
    return -mp.log(N(y * z) / limit) if isinstance(loss, LogMargin) else limit - N(y * z)


def _samples() -> Iterator[tuple[str, Any, float, int]]:
    """Each loss at T − 1 and T + 2, where the curves have been integrated already."""
    kinds: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
        "CrossEntropy": (CrossEntropy, ("figure 3, V", "falling, G", "νE > r", "Definition 1")),
        "CrossEntropy, clip 0.35": (
            partial(CrossEntropy, clip=0.35),
            ("figure 3, V", "figure 3, G"),
        ),
        "LogMargin": (LogMargin, ("figure 3, V", "figure 3, G", "from N_0", "Definition 1")),
        "Deficit": (Deficit, ("figure 3, V", "figure 3, G", "K = 3")),
    }
    for kind, (make, names) in kinds.items():
        for name in names:
            loss = make(CURVES[name])
            for y in (1, -1):
                for t in (loss.curve.T - 1, loss.curve.T + 2):
                    z = t if isinstance(loss, CrossEntropy) else y * t
                    yield f"{kind}; {name}; z = {z:g}, y = {y}", loss, z, y


@twin_claims(
    "loss",
    "CrossEntropy, LogMargin and Deficit are what their definitions give on the true curve.",
    route="ODE integration",
)
def losses(twin: Twin) -> Cases:
    for case, loss, z, y in _samples():
        truth = _definition(loss, partial(integrated, loss.curve), z, y)
        yield twin.equal(case, twin("loss", loss, z, y), truth)


@twin_claims(
    "loss_derivative",
    "Each loss's `derivative` is its slope in the logit, which is 0 where the clip holds.",
    route="numerical differentiation",
)
def slopes(twin: Twin) -> Cases:
    for case, loss, z, y in _samples():
        truth = mp.diff(partial(_definition, loss, partial(textbook, loss.curve), y=y), z)
        yield twin.equal(case, twin("loss_derivative", loss, z, y), truth)


@claim(
    "float64.train",
    "the library",
    "A step of `train` moves each weight and bias down the gradient of the batch's loss.",
    route="numerical differentiation",
)
def train() -> Cases:
    start = [LAYERS[0], array([0.25, -0.125]), LAYERS[1], array([0.375])]

    def total(index: int, changed: Array) -> Number:
        W_1, b_1, W_2, b_2 = (changed if i == index else part for i, part in enumerate(start))
        return mp.fsum(logistic(Y * ((X @ W_1 + b_1) @ W_2 + b_2)[:, 0]))

    network = learning.Network.from_parameters([part.astype(float) for part in start], bias=True)
    for reduction, divisor in (("sum", 1), ("mean", len(X))):
        run = learning.train(
            X.astype(float),
            np.array(Y, int),
            LogMargin(Light()),
            optimizer=learning.SGD(ETA),
            batch_size=None,
            epochs=1,
            reduction=reduction,
            init=network,
        )
        for index, name in enumerate(("W₁", "b₁", "W₂", "b₂")):
            truth = start[index] - ETA / divisor * gradient(partial(total, index), start[index])
            got = run.network.parameters[index]
            yield equal_arrays(f"{reduction}: {name}", got, truth, FLOAT64_TOLERANCE)
