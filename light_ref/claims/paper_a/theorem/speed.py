"""What r and E change in A Theorem 1: the scale of the weights and the unit of time."""

import math

import numpy as np
from mpmath import mp, mpf

from .... import exact
from ....curves import Definition1, Light
from ....learning import SGD, Network, train
from ....learning.losses import LogMargin
from ...claim import Cases, claim
from ...evidence import Number, corrected, equal, less
from .convergence import FLOW, SLOPE
from .setting import CURVES, LATE, LOGISTIC, X, Y, approach, flow, tail_rate, time_factor

_REMOTE = 1000  # the power of ten at which g(t) has settled to any number of digits asked for


def _g(curve: Definition1, power: int = _REMOTE) -> Number:
    return exact.convergence_rate(curve, f"1e{power}", mp.dps)


@claim(
    "A.faster",
    "A §4.2",
    "The rate g(t) is faster than ln t.",
    route="limits: g(t) at t = 1e500 and 1e1000",
    correction="g(t) = (ln t)/r + T − E/r² + o(1). It is of the same order as ln t, and "
    "smaller for r > 1.",
)
def faster() -> Cases:
    log_t = _REMOTE * mp.ln(10)
    for name in ("G -Er-", "G -r-", "G -E-", "V -Er-"):
        curve = Definition1(**CURVES[name].parameters)
        slope = (_g(curve) - _g(curve, _REMOTE // 2)) / (log_t / 2)
        yield less(f"1 and dg/d ln t, {name}", 1, slope - mpf(10) ** -20)
        r = mpf(curve.r)
        yield corrected(
            equal(f"g(1e1000), {name}", log_t / r + curve.T - curve.E / r**2, _g(curve))
        )


@claim(
    "A.faster.margin",
    "A §4.2",
    "With growth and harvesting the margin converges at a faster rate than with the logistic loss.",
    route=f"{FLOW}, on `LogMargin`",
    correction="They change only units. Late weights are those of the logistic loss at time κt, "
    "divided by ρ, where ρ = r − νE and κ = ρ² ln_q(N*/N_T) e^(ρT). For T ≥ 0, E lowers κ.",
    slow=True,
)
def faster_margin() -> Cases:
    plain = approach(LOGISTIC).gap_constant
    for name, curve in reversed(CURVES.items()):
        found = approach(LogMargin(curve))
        lower = plain * (1 - 10 * SLOPE)
        yield less(
            f"lim ln t · gap, {name}, and 99.9% of the logistic's", found.gap_constant, lower
        )
        rescaled = flow(LOGISTIC, time_factor(curve) * LATE) / tail_rate(curve)
        for index in range(2):
            weights = rescaled[-1, index], found.theta[-1, index]
            yield corrected(equal(f"weight {index + 1} at t = 1e100, {name}", *weights, 1e-8))
        if curve.E:
            factors = time_factor(curve), time_factor(curve.replace(E=0))
            yield corrected(less(f"κ with and without harvesting, {name}", *factors))


@claim(
    "A.faster.ratio",
    "A §4.2",
    "The rate depends mostly on the relation between E and r.",
    route="limits: g(1e1000) for two curves; 200 steps of descent in float64",
    correction="It depends on r, and E/r only shifts it. For one layer, LIGHT-V at the rate r is "
    "exactly the sigmoid with the step r²η and with weights r times as large.",
)
def ratio() -> Cases:
    base = Definition1(r=1, E=0.5, N_T=0.2, q=math.inf)
    yield equal(
        "g at r = 1 and at r = 4, both with E = r/2", _g(base), _g(base.replace(r=4, E=2)), 0.5
    )
    shift = _g(base) - _g(base.replace(E=1.5))
    yield corrected(equal("the fall in g as E rises by 1, at r = 1", 1, shift))

    def weights(r: float, eta: float, scale: float) -> Number:
        init = Network([scale * np.array([[0.5], [-0.25]])])
        run = train(X, Y, LogMargin(Light(r=r)), init=init, optimizer=SGD(eta), epochs=200)
        return run.network.collapsed()[0]

    for index, pair in enumerate(zip(3 * weights(3, 0.1, 1), weights(1, 0.9, 3), strict=True), 1):
        yield corrected(equal(f"weight {index} at r = 3, times 3, and the sigmoid's", *pair, 1e-13))
