"""Paper A's ln_q and its derivative in ν = 1/q. `q` is None at ν = 0."""

import math

from .arithmetic import Arithmetic
from .number import Number


def shape_parameter(q: float, arithmetic: Arithmetic) -> Number | None:
    """q, which is exact where ν is not. Its sensitivity is minus that of ν."""
    return None if q == math.inf else arithmetic.parameter("q", q)


def ln_q_ratio(top: Number, bottom: Number, q: Number | None) -> Number:
    """ln_q(top/bottom) = q ((top/bottom)^ν − 1)."""
    change = (top - bottom) / bottom
    if change.below(-1):
        return change.log1p() if q is None else q * change.power1pm1(1 / q)
    return (top / bottom).log() if q is None else q * ((top / bottom).power(1 / q) - 1)


def ln_q_slope(log: Number, q: Number | None) -> Number:
    """∂/∂ν of (e^(ν·log) − 1)/ν, divided by e^(ν·log): (e^(−ν·log) − 1 + ν·log)/ν²."""
    if q is None:
        return log * log / 2
    return q * (q * (-log / q).expm1() + log)
