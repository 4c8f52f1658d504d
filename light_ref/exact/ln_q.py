"""Paper A's ln_q(x) = (x^ν − 1)/ν and its relatives. They take q = 1/ν, which is None at ν = 0."""

import math

from .numbers.arithmetic import Arithmetic
from .numbers.number import Number


def shape_parameter(q: float, arithmetic: Arithmetic) -> Number | None:
    """q, which is exact where ν is not. Its sensitivity is minus that of ν."""
    return None if q == math.inf else arithmetic.parameter("q", q)


def ln_q(top: Number, bottom: Number, q: Number | None) -> Number:
    """ln_q(top/bottom)."""
    change = (top - bottom) / bottom
    if change.magnitude_below_2_to(-1):  # the ratio would lose the digits of a small change
        return change.log1p() if q is None else q * change.power1pm1(1 / q)
    return (top / bottom).log() if q is None else q * ((top / bottom).power(1 / q) - 1)


def log_from_ln_q(w: Number, q: Number | None) -> Number:
    """ln x, where w = ln_q(x): it is ln(1 + νw)/ν."""
    return w if q is None else q * (w / q).log1p()


def ln_q_slope(L: Number, q: Number | None) -> Number:
    """∂ ln_q(x)/∂ν divided by x^ν, where L = ln x: it is (e^(−νL) − 1 + νL)/ν²."""
    return L * L / 2 if q is None else q * (q * (-L / q).expm1() + L)
