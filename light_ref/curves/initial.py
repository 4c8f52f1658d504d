"""The curve through N(0) = N_0: free growth from 0 to T, and harvesting from where that ends.

If time 0 is itself harvested (T < 0, or harvest="always"), the second phase retraces the first.
Near t = 0 the two then cancel: with r = 1 and T = −200, float64 would lose two digits of N and
every digit of ∂N/∂r. So those times are measured from a third piece that starts at 0, and whose
start is worked out in decimals.
"""

from typing import NamedTuple

import numpy as np

from . import closed_form, gradient
from .arithmetic import Number, anywhere, refined, where
from .closed_form import Piece, Pieces, Solution
from .gradient import Gradient
from .harvesting import harvested, log_limit


class Anchored(NamedTuple):
    """The `parameters` of these curves' Pieces."""

    arguments: tuple[Number, ...]  # r, E, K, T, N_0 and q
    free: Piece  # unharvested, from t = 0
    from_zero: Piece  # harvested, from t = 0
    retraced: Number  # whether that piece exists: time 0 is harvested, and not past the pole


def pieces_through_N_0(*arguments: Number, always: bool) -> Pieces:
    """The constants, from r, E, K, T, N_0 and q."""
    T, q = arguments[3], arguments[5]
    free, after = _free_and_harvested(*arguments)
    retraced = (T < 0) | ((T > 0) & always)
    N, L, w, b = refined((after.N_T, after.L, after.w_T, after.b), retraced, _at_zero, *arguments)
    from_zero = after._replace(T=0.0, N_T=N, L=L, w_T=w, b=b)
    anchored = Anchored(arguments, free, from_zero, retraced & (1 + after.nu * w > 0.5))
    before, start = (after, -np.inf) if always else (free, T)
    return Pieces(before, after, start, log_limit(after, q), anchored)


def solve(curve: Pieces, t: Number) -> Solution:
    """The closed form at the times t, from the nearest start."""
    piece = where(_nearer_to_zero(curve, t), curve.parameters.from_zero, curve.after)
    piece = where(t < curve.harvest_start, curve.parameters.free, piece)
    return closed_form.before_its_start(closed_form.solve(curve, piece, t))


def N_T(s: Solution) -> Number:
    return s.curve.after.N_T


def log_gradient(s: Solution) -> Gradient:
    """Of ln N: what the piece in force gives, and what comes through its start."""
    own, through_start = _terms(s, _log_start_gradient(s))
    total = [x + y for x, y in zip(own, through_start, strict=True)]
    doubtful = False
    if anywhere(s.curve.parameters.retraced | (s.curve.harvest_start < s.curve.after.T)):
        for x, y, entry in zip(own, through_start, total, strict=True):
            doubtful = doubtful | (2 * abs(entry) < abs(x) + abs(y))
    return Gradient(
        *refined(tuple(total), doubtful, _log_gradient_at, s.t, *s.curve.parameters.arguments)
    )


def log_limit_over_N_gradient(s: Solution) -> Gradient:
    N_0 = s.curve.parameters.free.N_T
    return gradient.log_limit_over_N_gradient(s, log_gradient(s), N_0, _log_start_gradient(s))


def _nearer_to_zero(curve: Pieces, t: Number) -> Number:
    retraced = curve.parameters.retraced
    return anywhere(retraced) and retraced & where(
        curve.after.T < 0, 2 * t > curve.after.T, 2 * t < curve.after.T
    )


def _alone(piece: Piece, t: Number, harvest_start: Number = -np.inf) -> Solution:
    """One piece at the times t, as a curve of its own."""
    return closed_form.solve(Pieces(piece, piece, harvest_start, np.nan, ()), piece, t)


def _restarted(s: Solution) -> Piece:
    """The same piece, measured from the time of `s`."""
    N, L = closed_form.value_from_the_nearer(s), closed_form.log_K_over_N(s)
    return s.piece._replace(T=s.t, N_T=N, L=L, w_T=s.w, b=s.piece.b * s.g)


def _free_and_harvested(*arguments: Number) -> tuple[Piece, Piece]:
    r, E, K, T, N_0, q = arguments
    free = closed_form.unharvested(r, K, 1 / q, 0.0, N_0, K - N_0)
    return free, harvested(_restarted(_alone(free, T)), E, q, _b_at_T, *arguments)


def _terms(s: Solution, of_start: Gradient) -> tuple[Gradient, list[Number]]:
    """The chain rule's two terms, given the gradient of ln N at the piece's start."""
    own = gradient.log_gradient(s)._replace(T=0.0, anchor=0.0)
    return own, [gradient.log_by_log_scales(s)[1] * entry for entry in of_start]


def _log_N_T_gradient(free: Piece, T: Number, E: Number) -> Gradient:
    """Starting to harvest later by dT lifts the harvested piece by E dT."""
    return gradient.log_gradient(_alone(free, T, harvest_start=np.inf))._replace(T=E)


def _log_start_gradient(s: Solution) -> Gradient:
    """Of ln N at the start of the piece in force."""
    arguments, free, _, retraced = s.curve.parameters
    at_T = tuple(_log_N_T_gradient(free, s.curve.after.T, s.curve.after.E))
    at_zero = refined(at_T, retraced, _log_gradient_at_zero, *arguments)
    of_start = where(_nearer_to_zero(s.curve, s.t), at_zero, at_T)
    unharvested = 0.0, 0.0, 0.0, 0.0, 1 / free.N_T, 0.0
    return Gradient(*where(s.t < s.curve.harvest_start, unharvested, of_start))


# These run on Precise numbers, and so can measure every harvested time from T.


def _b_at_T(*arguments: Number) -> tuple[Number]:
    return (_free_and_harvested(*arguments)[1].b,)


def _at_zero(*arguments: Number) -> tuple[Number, ...]:
    p = _restarted(_alone(_free_and_harvested(*arguments)[1], 0 * arguments[0]))
    return p.N_T, p.L, p.w_T, p.b


def _log_gradient_at(t: Number, *arguments: Number) -> list[Number]:
    free, after = _free_and_harvested(*arguments)
    terms = _terms(_alone(after, t), _log_N_T_gradient(free, after.T, after.E))
    return [x + y for x, y in zip(*terms, strict=True)]


def _log_gradient_at_zero(*arguments: Number) -> list[Number]:
    return _log_gradient_at(0 * arguments[0], *arguments)
