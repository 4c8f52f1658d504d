"""The rate g(t) = f⁻¹(ln t), where f(t) = rτ − c e^(−rτ) + E/r (A eq. 12, corrected)."""

import math
from typing import Any

from ..arguments import InputError
from .definition1 import Definition1Twin
from .errors import Undefined
from .inputs import Real
from .lambert import lambert_w
from .light import LightPiece, LightTwin
from .piece import Piece
from .point import Result


def convergence_rate(curve: Any, time: Real) -> Result:
    """g = T + (ln t − E/r + W₀(c e^(E/r)/t))/r."""
    piece = _gompertz_piece(curve)
    r = curve.r
    c, ratio = -piece.start_gap, curve.E / r
    if time < 0 or (time == 0 and c.sign() < 0):
        raise Undefined
    if time in (0, math.inf):
        return math.inf if time else -math.inf
    t = curve.arithmetic.parameter("t", time)

    # ln t − f(T). Where it is zero on the principal branch, g is T exactly.
    exactly = curve.q is None and piece.anchor is not None
    lag = (t * curve.height / curve.K).log() if exactly else t.log() - ratio + c
    if lag.is_zero and (c + 1).sign() > 0:
        return piece.origin + lag / (r * (c + 1))
    w = lambert_w(c * ratio.exp() / t, curve.arithmetic)
    return piece.origin + (t.log() - ratio + w) / r


def _gompertz_piece(curve: Any) -> Piece:
    if isinstance(curve, Definition1Twin):
        return curve.final
    if isinstance(curve, LightTwin) and curve.q is None:
        return LightPiece(curve, harvesting=True)  # even at E = 0, since f counts time from T
    raise InputError(
        "curve must be a Definition1, or a Light with q=math.inf: "
        "g(t) inverts the exponent of a Gompertz curve"
    )
