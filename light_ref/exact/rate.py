"""The rate g(t) = f⁻¹(ln t), where f(t) = rτ − c e^(−rτ) + E/r (A eq. 12, corrected)."""

import math
from typing import Any

from ..arguments import InputError
from .closed_form import Piece
from .curve import Result
from .definition1 import Definition1Twin
from .errors import Undefined
from .inputs import Real
from .light import LightTwin
from .numbers.lambert import lambert_w


def convergence_rate(curve: Any, time: Real) -> Result:
    """g = T + (ln t − E/r + W₀(c e^(E/r)/t))/r."""
    piece = _gompertz_piece(curve)
    r = curve.r
    c, ratio = -piece.gap_T, curve.E / r
    if time < 0 or (time == 0 and c.sign() < 0):
        raise Undefined
    if time in (0, math.inf):
        return math.inf if time else -math.inf
    t = curve.arithmetic.parameter("t", time)

    # ln t − f(T). Where it is zero on the principal branch, g is T exactly.
    if piece.N_T is None:
        lag = t.log() - ratio + c
    else:  # here f(T) = ln(K/N_T), and one logarithm can be exactly zero
        N_T = curve.N_T if isinstance(curve, Definition1Twin) else piece.N_T
        lag = (t * N_T / curve.K).log()
    if lag.is_zero and (c + 1).sign() > 0:
        return piece.T + lag / (r * (c + 1))
    w = lambert_w(c * ratio.exp() / t, curve.arithmetic)
    return piece.T + (t.log() - ratio + w) / r


def _gompertz_piece(curve: Any) -> Piece:
    if isinstance(curve, Definition1Twin):
        return curve.piece
    if isinstance(curve, LightTwin) and curve.q is None:
        return curve.harvested  # even at E = 0, since f counts time from T
    raise InputError(
        "curve must be a Definition1, or a Light with q=math.inf: "
        "g(t) inverts the exponent of a Gompertz curve"
    )
