"""The library's losses, their slopes, and one step of training."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from mpmath import mp, mpf

from ... import learning
from ...curves import Light
from ...learning import CrossEntropy, Deficit, Excess, GrowingLoss, LogMargin
from ..claim import Cases, Topic
from ..evidence import Number
from ..truth.curves import equation, integrated, textbook, variables
from ..truth.iteration import Map
from ..truth.routes import far
from .functions import CURVES, GENERALIZED
from .twins import FLOAT64, Twin, twin_claims

LOSSES = Topic("library", "Losses, and a step of training")


def _definition(loss: Any, solve: Any, z: Number, y: int, **changes: Number) -> Number:
    """The loss as it is defined, on the curve that `solve` gives."""
    N = partial(solve, loss.curve, **changes)
    if isinstance(loss, CrossEntropy):
        p = min(max(N(z), mpf(loss.clip)), 1 - mpf(loss.clip))
        return -mp.log(p if y == 1 else 1 - p)
    value, limit = N(y * z), equation(loss.curve, mp.inf, **changes).solved(far())
    if isinstance(loss, LogMargin):
        return -mp.log(value / limit)
    return value - limit if isinstance(loss, Excess) else limit - value


def _samples() -> Iterator[tuple[str, Any, float, int]]:
    """Each loss at T − 1 and T + 2, where the curves have been integrated already."""
    kinds: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
        "CrossEntropy": (CrossEntropy, ("figure 3, V", "falling, G", "νE > r", "Definition 1")),
        "clip 0.35": (partial(CrossEntropy, clip=0.35), ("figure 3, V", "figure 3, G")),
        "LogMargin": (LogMargin, ("figure 3, V", "figure 3, G", "from N_0", "Definition 1")),
        "Deficit": (Deficit, ("figure 3, V", "figure 3, G", "K = 3")),
        "Excess": (Excess, ("Definition 1, falling",)),
    }
    for kind, (make, names) in kinds.items():
        for name in names:
            loss = make(CURVES[name])
            for y in (1, -1):
                for t in (loss.curve.T - 1, loss.curve.T + 2):
                    z = t if isinstance(loss, CrossEntropy) else y * t
                    yield f"{kind}; {name}; z = {z:g}, y = {y}", loss, z, y


@twin_claims(LOSSES, "loss", route="ODE integration")
def losses(twin: Twin) -> Cases:
    """CrossEntropy, LogMargin, Deficit and Excess are their definitions, on the true curve."""
    for case, loss, z, y in _samples():
        truth = _definition(loss, integrated, z, y)
        yield twin.equal(case, twin("loss", loss, z, y), truth)


@twin_claims(LOSSES, "loss_derivative", route="numerical differentiation", proof="loss_slopes")
def slopes(twin: Twin) -> Cases:
    """Each loss's `derivative` is its slope in the logit, which is 0 where the clip holds."""
    for case, loss, z, y in _samples():
        truth = mp.diff(partial(_definition, loss, textbook, y=y), z)
        yield twin.equal(case, twin("loss_derivative", loss, z, y), truth)


@twin_claims(LOSSES, "loss_second_derivative", route="numerical differentiation")
def curvatures(twin: Twin) -> Cases:
    """Each loss's `second_derivative` is its curvature in the logit."""
    for case, loss, z, y in _samples():
        truth = mp.diff(partial(_definition, loss, textbook, y=y), z, 2)
        yield twin.equal(case, twin("loss_second_derivative", loss, z, y), truth, scale=1e-3)


@twin_claims(LOSSES, "loss_parameter_gradient", route="numerical differentiation")
def parameter_gradients(twin: Twin) -> Cases:
    """Each loss's `parameter_gradient` is its derivative in the curve's parameters, ℓ(∞)'s too."""
    for case, loss, z, y in _samples():
        got = twin("loss_parameter_gradient", loss, z, y)
        for name, value in variables(loss.curve).items():
            truth = mp.diff(partial(_varied, loss, z, y, name), value)
            yield twin.equal(f"{case}: ∂/∂{name}", got[name], truth, scale=1e-3)


def _varied(loss: Any, z: float, y: int, name: str, value: Number) -> Number:
    return _definition(loss, textbook, z, y, **{name: value})


@twin_claims(LOSSES, "growing", route="ODE integration")
def growing(twin: Twin) -> Cases:
    """`GrowingLoss` is −ln(ℓ/b), with the weight (b − a) M^k(u)/ℓ and the step (b − a) |ln u(0)| r
    η.
    """
    for curve in GENERALIZED:
        span, name = mpf(curve.b) - curve.a, equation(curve, 0)
        for t, k, y in ((-0.5, 1, 1), (1.0, 1, -1), (1.0, 2, 1), (-0.5, 3, -1)):
            loss, P = GrowingLoss(curve, k), integrated(curve, t)
            case = f"{name}, t = {t:g}, k = {k}, y = {y}"
            weight = span * Map(curve.r, curve.nu)((P - curve.a) / span, k) / P
            yield twin.equal(case, twin("loss", loss, y * t, y), -mp.log(P / curve.b))
            slope = twin("loss_derivative", loss, y * t, y)
            yield twin.equal(f"{case}: the slope", slope, -y * weight)
        step = -span * mp.log((curve.P_0 - curve.a) / span) * curve.r * 0.125
        yield twin.equal(f"{name}: η_r", twin("growing_step_size", GrowingLoss(curve), 0.125), step)


@LOSSES.claim("float64.smoothness", "the library", route="root finding")
def smoothness() -> Cases:
    """`smoothness` is the greatest curvature of the loss, which is qr²/4 for an unharvested
    `LogMargin`.
    """
    for curve in (Light(), Light(r=4, T=0.1, N_T=0.2), Light(r=0.9, N_T=0.2, q=3)):
        loss = LogMargin(curve)
        value = partial(_definition, loss, textbook, y=1)
        beta = mp.diff(value, mp.findroot(partial(mp.diff, value, n=3), (-2, 2), "anderson"), 2)
        yield FLOAT64.equal(f"{equation(curve, 0)}", learning.smoothness(loss), beta)
        yield FLOAT64.equal(f"{equation(curve, 0)}: qr²/4", curve.q * curve.r**2 / 4, beta)


@LOSSES.claim("float64.train", "the library", route="numerical differentiation")
def train() -> Cases:
    """A step of `train` moves each weight and bias down the gradient of the batch's loss."""
    X, y = np.array([[0.75, 0.25], [0.5, -0.625], [-0.375, 0.5]]), np.array([1, 1, -1])
    start = learning.Network([[[0.5, -0.25], [0.125, 0.75]], [[0.6], [-0.5]]], [[0.2, -0.1], [0.4]])

    def total(part: int, entry: int, value: Number) -> Number:
        W_1, b_1, W_2, b_2 = parts = [np.frompyfunc(mpf, 1, 1)(a) for a in start.parameters]
        parts[part].flat[entry] = value
        return mp.fsum(mp.log1p(mp.exp(-z)) for z in y * ((X @ W_1 + b_1) @ W_2 + b_2)[:, 0])

    for reduction, step in (("sum", mpf(0.5)), ("mean", mpf(0.5) / len(X))):
        options: Any = {"batch_size": None, "epochs": 1, "reduction": reduction, "init": start}
        run = learning.train(X, y, LogMargin(Light()), optimizer=learning.SGD(0.5), **options)
        for part, name in enumerate(("W₁", "b₁", "W₂", "b₂")):
            for entry, before in enumerate(start.parameters[part].flat):
                truth = before - step * mp.diff(partial(total, part, entry), before)
                got = run.network.parameters[part].flat[entry]
                yield FLOAT64.equal(f"{reduction}: entry {entry} of {name}", got, truth)
