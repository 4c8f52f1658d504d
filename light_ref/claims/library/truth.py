"""What a library curve should give, worked out from its raw parameters alone."""

from functools import lru_cache

from mpmath import mp, mpf

from ...curves import Curve, Definition1
from ..evidence import Number
from ..population import GOMPERTZ, Population, bernoulli, ln_q


def equation(curve: Curve, t: Number) -> Population:
    """The differential equation that the curve obeys at time t, with its value at T."""
    p = Population(curve.r, curve.E, curve.K, curve.T, curve.parameters[curve.anchor], curve.q)
    if isinstance(curve, Definition1):  # a Gompertz curve, whatever q is: see `A.eq9`
        ratio = mpf(p.E) / p.r
        capacity = p.K * (mpf(curve.epsilon) if curve.epsilon else mp.exp(-ratio))
        height = capacity * mp.exp(ln_q(mpf(p.N_T) / p.K, p.q) + ratio)
        return Population(p.r, 0, capacity, p.T, height, GOMPERTZ)
    if curve.anchor == "N_0":
        p = p.but(N_T=p.but(E=0, T=0).at(p.T))
    return p.during(t, getattr(curve, "harvest", "after"))


def integrated(curve: Curve, t: Number) -> Number:
    """N(t), by integration."""
    return equation(curve, t).at(t, "always")


def of_the_value(curve: Curve, t: Number, N: Number) -> dict[str, Number]:
    """Each quantity of t, from N(t) and the equation's right side."""
    slope = equation(curve, t).slope
    return {
        "value": N,
        "log": mp.log(N),
        "log_complement": mp.log1p(-N),
        "derivative": slope(N),
        "log_derivative": slope(N) / N,
        "second_derivative": mp.diff(lambda x: slope(N * x), 1) * slope(N) / N,
    }


def raw_parameters(curve: Curve) -> dict[str, Number]:
    """The variables of the parameter gradient."""
    values = {name: mpf(value) for name, value in curve.parameters.items()}
    values["nu"] = 1 / values.pop("q")
    if epsilon := getattr(curve, "epsilon", None):
        values["epsilon"] = mpf(epsilon)
    return values


def textbook(curve: Curve, t: Number, **changes: Number) -> Number:
    """N(t) from the textbook formula, with parameters changed but t's side of T kept."""
    values = raw_parameters(curve) | changes
    if isinstance(curve, Definition1):
        r, E, K, T, N_T, nu = (values[name] for name in ("r", "E", "K", "T", "N_T", "nu"))
        c = ln_q(N_T / K, 1 / nu if nu else GOMPERTZ) + E / r
        return values.get("epsilon", mp.exp(-E / r)) * K * mp.exp(c * mp.exp(-r * (t - T)))
    if "N_0" in values:
        values["N_T"] = values.pop("N_0")
        values["N_T"] = bernoulli(values["T"], **values | {"E": 0, "T": 0})
    harvested = t >= curve.T or getattr(curve, "harvest", "") == "always"
    return bernoulli(t, **values if harvested else values | {"E": 0})


@lru_cache(maxsize=256)
def true_gradient(curve: Curve, t: float, dps: int) -> dict[str, Number]:
    """∂N/∂x for each parameter, by numerical differentiation."""
    return {
        name: mp.diff(lambda x, name=name: textbook(curve, t, **{name: x}), value)
        for name, value in raw_parameters(curve).items()
    }
