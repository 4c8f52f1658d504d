"""The twin of paper B's map M(u) = −r u ln_q(u), with q = 1/ν (B eq. 7)."""

from .ln_q import ln_q
from .numbers.number import Number

MAX_FOLDS = 1000  # each can cost bits, and a thousand chaotic ones take seconds


def per_capita(u: Number, r: Number, q: Number | None) -> Number:
    """M(u)/u, for u > 0. It is 0 from 1 on, since r may pass its limit by a rounding."""
    if not u.magnitude_below_2_to(-1) and (u - 1).sign() >= 0:
        return u.constant(0)
    return -r * ln_q(u, u.constant(1), q)


def composed(u: Number, r: Number, q: Number | None, k: int) -> Number:
    """M^k(u)."""
    for _ in range(k):
        if not u.is_zero:
            u = u * per_capita(u, r, q)
    return u
