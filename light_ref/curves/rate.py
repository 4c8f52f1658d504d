"""The rate g(t) of paper A's Theorem 1: its eq. 12, corrected.

With s = E/r, L = ln_q(N_T/K), c = L + s and y = r (g − T), the equation f(g) = ln t reads

    y − c e^(−y) = ln t − s,   so   y = ln t − s + w,   w = W₀(c e^s/t) = c e^(−y).

The constants are worked out once in decimal arithmetic, since each of them can cancel.
"""

from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, real_array
from .curve import Curve
from .definition1 import Definition1
from .precise import precisely
from .wide import LN2_HEAD, LN2_TAIL

_LARGEST_CONSTANT = 1e300


class _Time(NamedTuple):
    """The time t₀ = (high + low) 2^exponent, which may lie far outside the range of floats."""

    high: float
    low: float
    exponent: float

    @classmethod
    def from_log(cls, log: Decimal) -> "_Time":
        ln2 = Decimal(2).ln()
        exponent = (log / ln2).to_integral_value()
        mantissa = ((log / ln2 - exponent) * ln2).exp()
        return cls(float(mantissa), float(mantissa - Decimal(float(mantissa))), float(exponent))

    def log_ratio(self, t: Floats) -> Floats:
        """ln(t/t₀) to the last digit, also beside t₀, for positive finite t."""
        mantissa, exponent = np.frexp(t)
        shift = np.rint(np.log2(mantissa / self.high))
        excess = mantissa * np.exp2(-shift) - self.high  # exact: they are within a factor √2
        doublings = exponent + shift - self.exponent
        rest = doublings * LN2_TAIL + np.log1p((excess - self.low) / self.high)
        return doublings * LN2_HEAD + rest


class _Constants(NamedTuple):
    sign: int  # of c, which may underflow
    c: float
    s: _Time  # e^s
    anchor: _Time  # e^(−L), where g = T
    knee: _Time  # |c| e^(1+s): the branch point if c < 0, and where W's argument is 1/e if c > 0


@lru_cache(maxsize=256)
@precisely
def _constants(curve: Curve) -> _Constants:
    piece = (curve.replace(epsilon=None) if isinstance(curve, Definition1) else curve).pieces.after
    s, c, L = piece.E / piece.r, -piece.b / piece.r, -piece.w0
    if max(s, -L) > _LARGEST_CONSTANT:
        raise InputError(
            f"g(t) needs E/r and ln(K/N_T) of at most {_LARGEST_CONSTANT:g}; "
            f"lower E, or raise r or {curve.anchor}"
        )
    knee = (abs(c).ln() if c else 0) + 1 + s
    return _Constants(int(c.compare(0)), float(c), *map(_Time.from_log, (s, -L, knee)))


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
    """Solve y − c expm1(−y) = λ, where λ = ln t + L. Its two terms have one sign."""
    from scipy.special import wrightomega

    c, lam = constants.c, constants.anchor.log_ratio(t)
    w = wrightomega(-1 - constants.knee.log_ratio(t))  # W₀(e^x), which never overflows
    y = constants.s.log_ratio(t) + w
    if c > 1:  # a large w cancels against s, but y = ln(c/w), and the equation contracts by 1/w
        y = np.where(w > 1, -np.log1p((np.log(c / w) - lam) / c), y)
    newton = ((y - lam) - c * np.expm1(-y)) / (1 + w)
    return np.where(np.isfinite(newton), y - newton, y)


def convergence_rate(curve: Curve, t: ArrayLike) -> Floats:
    """g(t) = f⁻¹(ln t), for a `Definition1` or a Gompertz `Light`.

        f(t) = rτ − c e^(−rτ) + E/r,   τ = t − T,   c = ln_q(N_T/K) + E/r
        g(t) = T − E/r² + (ln t + W₀(c e^(E/r)/t))/r

    g is real for t > 0 if c ≥ 0, and from t = −c e^(1+E/r) on if c < 0. Elsewhere it is NaN.
    A `Light` is read as its harvested piece, A eq. 8, also where g < T.
    """
    if not (isinstance(curve, Definition1) or (isinstance(curve, Curve) and curve.nu == 0)):
        raise InputError(
            f"curve must be a Definition1, or a Light with q=math.inf, not {curve!r}: "
            "g(t) inverts the exponent of a Gompertz curve"
        )
    times, constants = real_array("t", t), _constants(curve)
    with np.errstate(all="ignore"):
        if constants.sign == 0:
            y = constants.s.log_ratio(times)
        else:
            y = (_for_positive_c if constants.sign > 0 else _for_negative_c)(times, constants)
        g = np.where(times == np.inf, np.inf, curve.T + y / curve.r)
    g = np.where(times == 0, -np.inf if constants.sign >= 0 else np.nan, g)
    return np.where(times < 0, np.nan, g)[()]
