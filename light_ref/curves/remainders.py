"""Two remainders of the exponential series, which cancel near 0 when written in closed form."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .wide import Number, narrow, select

_CUTOFF = 1.5  # beyond it the closed forms lose under one bit
_TERMS = range(21)  # 1.5²¹/22! < 2⁻⁵⁷
_PHI = [1 / math.factorial(k + 2) for k in _TERMS]
_PSI = [(k + 1) / math.factorial(k + 2) for k in _TERMS]


def phi(y: Number) -> Number:
    """φ(y) = (e^y − 1 − y)/y²"""
    return _by_size(y, _PHI, lambda y: (np.expm1(y) - y) / (y * y))


def psi(y: Number) -> Number:
    """ψ(y) = (1 + (y − 1) e^y)/y² = ∫₀¹ θ e^(yθ) dθ"""
    # Below −50 the exponential term is lost in the sum, and need not underflow.
    return _by_size(y, _PSI, lambda y: (1 + (y - 1) * _exp_above(y, -50.0)) / (y * y))


def _exp_above(y: Number, lowest: float) -> Number:
    return np.exp(np.maximum(y, lowest)) * (y > lowest)


def _by_size(y: Number, series: Sequence[float], closed: Callable[[Number], Number]) -> Number:
    near = abs(y) < _CUTOFF
    count = np.count_nonzero(near)
    if not count:
        return closed(y)
    small = narrow(y) if count == near.size else select(near, narrow(y), 0.0)
    total = series[-1] * small + series[-2]
    for coefficient in series[-3::-1]:
        total *= small
        total += coefficient
    return total if count == near.size else select(near, total, closed(select(near, _CUTOFF, y)))
