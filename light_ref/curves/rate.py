"""The rate g(t) of paper A's Theorem 1: its eq. 12, corrected.

With s = E/r, w_T = −ln_q(N_T/K), c = s − w_T and y = r (g − T), the equation f(g) = ln t reads

    y − c e^(−y) = ln t − s,   so   y = ln t − s + w,   w = W₀(c e^s/t) = c e^(−y).

The times that g is measured from are worked out in decimals. Beside the branch point, g goes with
the square root of the distance from it, so one rounding of that point would cost half the digits.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, common_shape, real_array, require
from .arithmetic import Precise, cases
from .arithmetic.precise import precise
from .arithmetic.wide import LN2_HEAD, LN2_TAIL
from .closed_form import Pieces
from .definition1 import Definition1
from .light import Light

_LN2 = np.log(precise(2)[0])
_LARGEST_CONSTANT = 1e300


class _Time(NamedTuple):
    """The time t₀ = (high + low) 2^exponent, which may lie far outside the range of floats."""

    high: Any
    low: Any
    exponent: Any

    @classmethod
    def from_log(cls, log: Precise) -> _Time:
        exponent = np.rint(float(log / _LN2))
        mantissa = np.exp(log - exponent * _LN2) if abs(exponent) < 2**50 else 1.0
        return cls(float(mantissa), float(mantissa - float(mantissa)), exponent)

    def log_ratio(self, t: Floats) -> Floats:
        """ln(t/t₀) to the last digit, also beside t₀, for positive finite t."""
        mantissa, exponent = np.frexp(t)
        shift = np.rint(np.log2(mantissa / self.high))
        excess = mantissa * np.exp2(-shift) - self.high  # exact: they are within a factor √2
        doublings = exponent + shift - self.exponent
        rest = doublings * LN2_TAIL + np.log1p((excess - self.low) / self.high)
        return doublings * LN2_HEAD + rest


class _Constants(NamedTuple):
    sign: Any  # of c, which may underflow
    c: Any
    s: _Time  # e^s
    anchor: _Time  # e^(w_T), where g = T
    knee: _Time  # |c| e^(1+s): the branch point if c < 0, and where W's argument is 1/e if c > 0


def _constants(curve: Light | Definition1) -> _Constants:
    def of_one(pieces: Pieces) -> tuple[float, ...]:
        p = pieces.after
        s, c = p.E / p.r, -p.b / p.r
        knee = (np.log(abs(c)) if c != 0 else 0) + 1 + s
        times = [x for log in (s, p.w_T, knee) for x in _Time.from_log(log)]
        return float(max(s, p.w_T)), int(c > 0) - int(c < 0), float(c), *times

    harvested = curve.replace(epsilon=None) if isinstance(curve, Definition1) else curve
    count = 3 + 3 * len(_Time._fields)  # three numbers and three times
    largest, sign, c, *times = harvested.of_each_curve_precisely(of_one, count)
    require(
        largest <= _LARGEST_CONSTANT,
        f"g(t) needs E/r and ln(K/N_T) of at most {_LARGEST_CONSTANT:g}; "
        f"lower E, or raise r or {curve.anchor}",
    )
    return _Constants(sign, c, _Time(*times[:3]), _Time(*times[3:6]), _Time(*times[6:]))


_remembered_constants = lru_cache(maxsize=256)(_constants)


def _for_negative_c(t: Floats, constants: _Constants) -> Floats:
    """With w = −e^(−v), solve v + expm1(−v) = δ, where δ = ln(t / branch point).

    Lambert's W is not called: rounding its argument beside −1/e costs half the digits.
    """
    delta = constants.knee.log_ratio(t)
    # The float that stands for the branch point may be a rounding below it.
    delta = np.where(delta > -np.finfo(float).eps, np.maximum(delta, 0), np.nan)
    p = np.sqrt(2 * delta)
    v = np.minimum(p * (1 + p * (1 / 6 + p / 36)), delta + 1)  # the series at 0; the asymptote
    for _ in range(3):  # Newton's method: the error in w goes 1e-2, 1e-5, 1e-11, 1e-22
        fall = np.expm1(-v)
        v = np.where(v > 0, v + (v + fall - delta) / fall, v)
    return constants.s.log_ratio(t) - np.exp(-v)


def _for_positive_c(t: Floats, constants: _Constants) -> Floats:
    """Solve y − c expm1(−y) = λ, where λ = ln t − w_T. Its two terms have one sign."""
    from scipy.special import wrightomega

    c, lam = constants.c, constants.anchor.log_ratio(t)
    w = wrightomega(-1 - constants.knee.log_ratio(t))  # W₀(e^x), which never overflows
    y = constants.s.log_ratio(t) + w
    # A large w cancels against s, but y = ln(c/w), and the equation contracts by 1/w.
    y = cases((c > 1) & (w > 1), lambda: -np.log1p((np.log(c / w) - lam) / c), lambda: y)
    newton = ((y - lam) - c * np.expm1(-y)) / (1 + w)
    return np.where(np.isfinite(newton), y - newton, y)


def convergence_rate(curve: Light | Definition1, t: ArrayLike) -> Floats:
    """g(t) = f⁻¹(ln t), for a `Definition1` or a Gompertz `Light`.

        f(t) = rτ − c e^(−rτ) + E/r,   τ = t − T,   c = ln_q(N_T/K) + E/r
        g(t) = T − E/r² + (ln t + W₀(c e^(E/r)/t))/r

    g is real for t > 0 if c ≥ 0, and from t = −c e^(1+E/r) on if c < 0. Elsewhere it is NaN.
    A `Light` is read as its harvested piece, A eq. 8, also where g < T.
    """
    message = (
        "curve must be a Definition1, or a Light with q=math.inf, not {}: "
        "g(t) inverts the exponent of a Gompertz curve"
    )
    if not isinstance(curve, Light | Definition1):
        raise InputError(message.format(repr(curve)))
    require(
        isinstance(curve, Definition1) or curve.nu == 0, message.format("one with q={}"), curve.q
    )
    times = real_array("t", t)
    times = np.broadcast_to(times, common_shape(t=times, curve=curve))
    constants = _constants(curve) if curve.shape else _remembered_constants(curve)
    with np.errstate(all="ignore"):
        y = cases(
            constants.sign < 0,
            lambda: _for_negative_c(times, constants),
            lambda: cases(
                constants.sign > 0,
                lambda: _for_positive_c(times, constants),
                lambda: constants.s.log_ratio(times),
            ),
        )
        g = np.where(times == np.inf, np.inf, curve.T + y / curve.r)
    g = np.where(times == 0, np.where(constants.sign >= 0, -np.inf, np.nan), g)
    return np.where(times < 0, np.nan, g)[()]
