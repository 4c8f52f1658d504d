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

_CONTEXT = decimal.Context(
    prec=60,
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
    return gap if abs(gap) > abs(x).scaleb(10 - decimal.getcontext().prec) else Decimal(0)


def ln_q_of_exp(y: Decimal, nu: Decimal) -> Decimal:
    """ln_q(e^y) = (e^(νy) − 1)/ν, which is y at ν = 0."""
    return _cancelling(lambda: ((nu * y).exp() - 1) / nu, nu * y, 1, y)


def ln_of_exp_q(w: Decimal, nu: Decimal) -> Decimal:
    """The inverse of `ln_q_of_exp`: ln(1 + νw)/ν, which is w at ν = 0."""
    return _cancelling(lambda: (1 + nu * w).ln() / nu, nu * w, 1, w)


def exprel_slope(y: Decimal) -> Decimal:
    """ψ(y) = (1 + (y − 1) e^y)/y², the derivative of exprel."""
    return _cancelling(lambda: (1 + (y - 1) * y.exp()) / (y * y), y, 2, Decimal("0.5"))


def _cancelling(f: Callable[[], Decimal], z: Decimal, order: int, limit: Decimal) -> Decimal:
    """f, which cancels to the size of z^order, in enough digits. Its limit at z = 0 is given."""
    with decimal.localcontext() as context:
        negligible = not z or z.adjusted() < -context.prec
        context.prec += 0 if negligible else order * max(0, -z.adjusted())
        result = limit if negligible else f()
    return +result


@precisely
def to_wide(numbers: Sequence[Decimal]) -> Wide:
    """The nearest Wide numbers."""
    k = [0 if abs(x.adjusted()) < 300 else round(x.adjusted() * math.log2(10)) for x in numbers]
    m = [float(x / Decimal(2) ** n if n else x) for x, n in zip(numbers, k, strict=True)]
    return Wide(np.array(m), np.array(k, dtype=np.int64))
