"""Sixty-digit decimal arithmetic, in which a curve's few constants are worked out once.

Each constant then reaches the float64 formulas with a single rounding.
"""

import decimal
import functools
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import ParamSpec, TypeVar

import numpy as np

from .wide import Wide

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_DIGITS = 60
_CONTEXT = decimal.Context(
    prec=_DIGITS,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=decimal.MIN_EMIN,
    Emax=decimal.MAX_EMAX,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero],
)


def precisely(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` in our decimal context, whatever the caller's is."""

    @functools.wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with decimal.localcontext(_CONTEXT):
            return function(*args, **kwargs)

    return wrapper


def difference(x: Decimal, y: Decimal) -> Decimal:
    """x − y, and exactly 0 where only rounding noise is left, as at E = qr or at an equilibrium."""
    gap = x - y
    return gap if abs(gap) > abs(x).scaleb(10 - _DIGITS) else Decimal(0)


def ln_q_of_exp(y: Decimal, nu: Decimal) -> Decimal:
    """ln_q(e^y) = (e^(νy) − 1)/ν, which is y at ν = 0."""
    return _near_identity(lambda z: z.exp() - 1, y, nu)


def ln_of_exp_q(w: Decimal, nu: Decimal) -> Decimal:
    """The inverse of `ln_q_of_exp`: ln(1 + νw)/ν, which is w at ν = 0."""
    return _near_identity(lambda z: (1 + z).ln(), w, nu)


def exprel_slope(y: Decimal) -> Decimal:
    """ψ(y) = (1 + (y − 1) e^y)/y², the derivative of exprel."""
    if abs(y) < Decimal("1e-15"):
        return Decimal(1) / 2 + y / 3
    return (1 + (y - 1) * y.exp()) / (y * y)


def _near_identity(f: Callable[[Decimal], Decimal], y: Decimal, nu: Decimal) -> Decimal:
    """f(νy)/ν for an f with f(z) ≈ z, in enough digits to make up for its cancellation."""
    z = nu * y
    if not z or z.adjusted() < -_DIGITS:
        return +y
    with decimal.localcontext() as context:
        context.prec += max(0, -z.adjusted())
        result = f(z)
    return result / nu


@precisely
def to_wide(numbers: Sequence[Decimal]) -> Wide:
    """The nearest Wide numbers."""
    k = [0 if abs(x.adjusted()) < 300 else round(x.adjusted() * math.log2(10)) for x in numbers]
    m = [float(x / Decimal(2) ** n if n else x) for x, n in zip(numbers, k, strict=True)]
    return Wide(np.array(m), np.array(k, dtype=np.int64))
