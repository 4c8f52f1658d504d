"""Each quantity as an mpmath number, certain to `dps` significant digits.

t, z and E may be a float, int, Fraction, str or mpf, and are taken exactly: 0.1 is the float and
"0.1" is a tenth. At ±inf the result is the limit. At t = T, derivatives are from the right.
"""

import math
from typing import Any

from mpmath import mpf

from ..curves import Equilibrium, Yield
from .arithmetic import Arithmetic
from .certain import certain_mpf
from .errors import Undefined
from .inputs import exact_real, is_positive
from .light import a_sign
from .point import Result
from .quantities import formula_for, parameter_names
from .twins import cached_twin


def evaluate(
    quantity: str, subject: Any, t: Any, dps: int, positive: bool = True, name: str = "t"
) -> mpf:
    formula, time = formula_for(quantity, subject), exact_real(name, t)

    def compute(arithmetic: Arithmetic) -> Result:
        if time != time:
            raise Undefined
        return formula(cached_twin(subject, arithmetic), time, positive)

    return certain_mpf(compute, dps, at_infinity=abs(time) == math.inf)


def value(curve: Any, t: Any, dps: int = 50) -> mpf:
    """N(t).

    >>> import mpmath
    >>> from light_ref import Light
    >>> mpmath.nstr(value(Light(), 1), 30)
    '0.731058578630004879251159241822'
    """
    return evaluate("value", curve, t, dps)


def log(curve: Any, t: Any, dps: int = 50) -> mpf:
    """ln N(t)."""
    return evaluate("log", curve, t, dps)


def log_complement(curve: Any, t: Any, dps: int = 50) -> mpf:
    """ln(1 − N(t)), which is NaN where N > 1."""
    return evaluate("log_complement", curve, t, dps)


def derivative(curve: Any, t: Any, dps: int = 50) -> mpf:
    """N'(t)."""
    return evaluate("derivative", curve, t, dps)


def log_derivative(curve: Any, t: Any, dps: int = 50) -> mpf:
    """N'(t)/N(t)."""
    return evaluate("log_derivative", curve, t, dps)


def second_derivative(curve: Any, t: Any, dps: int = 50) -> mpf:
    """N''(t)."""
    return evaluate("second_derivative", curve, t, dps)


def parameter_gradient(curve: Any, t: Any, dps: int = 50) -> dict[str, mpf]:
    """∂N/∂x for r, E, K, T, the anchor, ν, and ε if it was given."""
    return {name: evaluate(f"gradient.{name}", curve, t, dps) for name in parameter_names(curve)}


def loss(loss: Any, z: Any, y: Any, dps: int = 50) -> mpf:
    """The loss of one sample. y is 0 or 1, ±1, or a boolean."""
    return evaluate("loss", loss, z, dps, is_positive(y), "z")


def loss_derivative(loss: Any, z: Any, y: Any, dps: int = 50) -> mpf:
    """The derivative in z of one sample's loss."""
    return evaluate("loss_derivative", loss, z, dps, is_positive(y), "z")


def convergence_rate(curve: Any, t: Any, dps: int = 50) -> mpf:
    """g(t), for a Definition1 or a Gompertz Light. It is NaN where it is not real."""
    return evaluate("convergence_rate", curve, t, dps)


def equilibria(curve: Any, dps: int = 50) -> tuple[Equilibrium, ...]:
    """The equilibria under harvesting, ascending. Stable ones attract nearby populations."""
    N = evaluate("equilibrium", curve, getattr(curve, "E", 0), dps)
    if a_sign(curve, curve.E) <= 0:
        return (Equilibrium(N, True),)
    return Equilibrium(mpf(0), False), Equilibrium(N, True)


def sustainable_yield(curve: Any, E: Any = None, dps: int = 50) -> mpf:
    """E·N*(E), at the curve's own E unless another is given."""
    rate = getattr(curve, "E", 0) if E is None else E
    return evaluate("sustainable_yield", curve, rate, dps, name="E")


def msy(curve: Any, dps: int = 50) -> Yield:
    """The maximum sustainable yield H, with its rate E and its equilibrium N."""
    return Yield(*(evaluate(f"msy.{name}", curve, 0, dps) for name in Yield._fields))
