"""What a library curve should give, worked out from its raw parameters alone."""

from functools import lru_cache
from typing import Any

from mpmath import mp, mpf

from ...curves import Definition1, GeneralizedLogistic
from ..evidence import Number
from .population import GOMPERTZ, Population
from .routes import Function, root


def variables(curve: Any) -> dict[str, Number]:
    """The parameters that a gradient is taken in."""
    if isinstance(curve, GeneralizedLogistic):
        return {name: mpf(getattr(curve, name)) for name in ("r", "a", "b", "P_0", "nu")}
    values = {name: mpf(value) for name, value in curve.parameters.items() if value is not None}
    values["nu"] = 1 / values.pop("q")
    if epsilon := getattr(curve, "epsilon", None):
        values["epsilon"] = mpf(epsilon)
    return values


def equation(curve: Any, t: Number, **changes: Number) -> Population:
    """The differential equation that the curve obeys at time t. `changes` keep t's side of T."""
    v = variables(curve) | changes
    q = 1 / v["nu"] if v["nu"] else GOMPERTZ
    if isinstance(curve, GeneralizedLogistic):
        return Population(r=v["r"], K=v["b"], N_T=v["P_0"], q=q, floor=v["a"])
    p = Population(v["r"], v["E"], v["K"], v["T"], v.get("N_T", v.get("N_0")), q)
    if isinstance(curve, Definition1):  # a Gompertz curve, whatever q is: see `A.eq9.verhulst`
        capacity = p.K * v.get("epsilon", mp.exp(-p.E / p.r))
        return Population(p.r, 0, capacity, p.T, capacity * mp.exp(p.c), GOMPERTZ)
    if "N_0" in v:
        p = p.but(N_T=p.but(E=0, T=0).solved(p.T))
    return p if t >= curve.T or curve.harvest == "always" else p.but(E=0)


def integrated(curve: Any, t: Number) -> Number:
    """N(t), by integration."""
    return equation(curve, t).at(t, "always")


def textbook(curve: Any, t: Number, **changes: Number) -> Number:
    """N(t), by the solution that integration has checked."""
    return equation(curve, t, **changes).solved(t)


def of_the_value(curve: Any, t: Number, N: Number) -> dict[str, Number]:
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


@lru_cache(maxsize=256)
def true_gradient(curve: Any, t: float, dps: int) -> dict[str, Number]:
    """∂N/∂x for each parameter, by numerical differentiation."""
    return {
        name: mp.diff(lambda x, name=name: textbook(curve, t, **{name: x}), value)
        for name, value in variables(curve).items()
    }


def exponent(p: Population) -> Function:
    """The f for which Definition 1's slope is −Krc e^(−f), at ε = e^(−E/r). `A.eq11` checks it."""
    r, E, _, T, _ = p.numbers().values()
    c = p.c
    return lambda t: r * (t - T) - c * mp.exp(-r * (t - T)) + E / r


def rate(f: Function, t: Number) -> Number:
    """f⁻¹(ln t) on the branch where f rises, by stepping down from the right to a bracket."""
    level, high = mp.log(t), mpf(8)
    while f(high) <= level or f(high) <= f(high - 1):
        high *= 2
    low = high - 0.25
    while f(low) > level:
        if f(low) >= f(high):
            raise ArithmeticError("f does not come down to ln t")
        low, high = low - 0.25, low
    return root(lambda x: f(x) - level, low, high)
