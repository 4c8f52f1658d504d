"""W₀, the principal branch of Lambert's function: estimated by mpmath, then proven."""

from typing import Any

import mpmath
from mpmath import libmp

from ..errors import Undecided, Undefined
from .arithmetic import Arithmetic
from .dual import Dual
from .interval import MPMATH_LOCK, Interval
from .number import Number

# Its precision is set under the lock. The global context is never touched.
_CONTEXT = mpmath.MPContext()


def lambert_w(z: Number, arithmetic: Arithmetic) -> Number:
    """The w > −1 with w e^w = z. Raises `Undefined` below −1/e."""
    if isinstance(z, Dual):
        w = lambert_w(z.value, arithmetic._replace(differentiate=False))
        return Dual(w, z.times((-w).exp() / (1 + w)))
    x = z.enclosure()
    if x.magnitude_below_2_to(-x.bits):
        return z * (1 + arithmetic.unknown_below(1 - x.bits))  # W(z) = z (1 − z + ...)
    if (x + x.constant(-1).exp()).sign() < 0:
        raise Undefined
    if x.low <= 0 <= x.high:
        raise Undecided
    low, high = _bound(x, x.low, -1), _bound(x, x.high, 1)
    return arithmetic.enclosed(low.at(x.bits) + (high - low) * Interval(0, 1, 0, x.bits))


def _bound(x: Interval, end: int, side: int) -> Interval:
    """An exact number just below W of that end of x for side = −1, or just above for side = 1."""
    fine = x.bits + x.bits // 2 + 16
    z = Interval(end, end, x.exponent, fine)
    large = not z.magnitude_below_2_to(2)
    with MPMATH_LOCK:
        _CONTEXT.prec = fine
        argument = _CONTEXT.make_mpf(libmp.from_man_exp(end, x.exponent))
        estimate = _solve_in_logarithms(argument) if large else _CONTEXT.lambertw(argument).real
        mantissa, exponent = _CONTEXT.frexp(estimate)
        steps = int(_CONTEXT.ldexp(mantissa, x.bits)) + 2 * side
    w = Interval(steps, steps, int(exponent) - x.bits, fine)
    residual = w + w.log() - z.log() if large else w * w.exp() - z
    if residual.sign() != side or (w + 1).sign() <= 0:  # w e^w increases for w > −1
        raise Undecided
    return w


def _solve_in_logarithms(z: Any) -> Any:
    """Newton's method on w + ln w = ln z, where e^w could be too large to form."""
    w = log = _CONTEXT.ln(z)
    for _ in range(_CONTEXT.prec.bit_length() + 2):
        w *= (1 + log - _CONTEXT.ln(w)) / (1 + w)
    return w
