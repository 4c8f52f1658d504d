"""The curve through N(0) = N_0: free growth from 0 to T, and harvesting from where that ends.

In the symbols of `closed_form`, and with w₀ for the w of N_0, the two phases compose to

    w = w₀ G + E I,      G = e^(−rT − aτ) = e^(−at − νET).

If time 0 is itself harvested (T < 0, or harvest="always"), the second phase retraces the first.
With T = −200, measuring t = 0 from T would lose two digits of N. So the times nearer to 0 are
measured from a third piece, which starts there.
"""

from typing import NamedTuple

import numpy as np

from . import closed_form, gradient
from .arithmetic import Number, anywhere, least_cancelling, refined, where
from .closed_form import Piece, Pieces, Solution
from .gradient import Gradient, Path
from .gradient_in_nu import log_by_nu
from .harvesting import before_its_start, harvested, log_limit, unharvested
from .special import ln_of_exp_q, ln_q_of_exp, phi, psi


class FromInitial(NamedTuple):
    """The `parameters` of these curves' Pieces."""

    arguments: tuple[Number, ...]  # r, E, K, T, N_0 and q
    free: Piece  # unharvested, from t = 0
    from_zero: Piece  # harvested, from t = 0
    retraced: Number  # whether that piece serves: time 0 is harvested, and far from a pole


def pieces_through_N_0(*arguments: Number, always: bool) -> Pieces:
    """The constants, from r, E, K, T, N_0 and q."""
    _, E, _, T, _, q = arguments
    free, after = _free_and_harvested(*arguments)
    retraced = (E > 0) & ((T < 0) | ((T > 0) & always))
    from_zero = _from_zero(free, after) if anywhere(retraced) else after
    retraced = retraced & (free.nu * from_zero.w_T > -0.5)
    before, start = (after, -np.inf) if always else (free, T)
    parameters = FromInitial(arguments, free, from_zero, retraced)
    return Pieces(before, after, start, log_limit(after, q), parameters)


def solve(curve: Pieces, t: Number) -> Solution:
    """The closed form at the times t, from the nearest start."""
    _, free, from_zero, retraced = curve.parameters
    piece = curve.after
    if anywhere(retraced):
        piece = where(_nearer_to_zero(curve, t), from_zero, piece)
    piece = where(_unharvested(curve, t), free, piece)
    s = closed_form.solve(curve, piece, t)
    backwards = retraced | (curve.harvest_start < curve.after.T)
    return before_its_start(s) if anywhere(backwards) else s


def log_gradient(s: Solution) -> Gradient:
    """Of ln N. Starting to harvest later by dT lifts ln N at T by E dT."""
    p, path, (arguments, free, _, _) = s.piece, _path(s), s.curve.parameters
    T, start = s.curve.after.T, free.w_T * path.G
    by_r, by_E = gradient.log_by_rates(s, path)
    by_T = p.E * (path.g + p.nu * start) / s.u

    by_log_N0 = (1 + p.nu * free.w_T) * path.G / s.u
    # From T to just past 0 the two phases undo each other, and the last two entries may cancel.
    between = (p.E > 0) & (T != 0) & ((s.t * path.tau <= 0) | (abs(s.t) < abs(T) / 4))

    log_G, harvest = p.nu * p.E * path.tau - p.r * s.t, p.nu * p.E * path.I
    one_minus_G = where(abs(1 - path.G) > 0.5, 1 - path.G, -np.expm1(log_G))
    g_minus_G = where(abs(p.r * T) > 1, path.g - path.G, -path.g * np.expm1(-p.r * T))
    g_minus_G = where(s.t < s.curve.harvest_start, np.nan, g_minus_G)
    of_K = least_cancelling((one_minus_G, harvest), (p.r * path.I, g_minus_G))  # u − u₀ G
    cancels = 2 * abs(of_K) < np.minimum(abs(harvest), abs(p.r * path.I))  # both lose over a bit
    (by_log_K,) = refined((of_K / s.u,), between & cancels, _log_by_log_K, s.t, *arguments)
    by_log_K, by_log_N0 = gradient.summing_to_one(by_log_K, by_log_N0)

    own, moved = log_by_nu(s), closed_form.share_of_the_start(s) * _log_start_by_nu(s)
    cancels = 3 * abs(own + moved) < abs(own) + abs(moved)  # over a bit and a half are lost
    (by_nu,) = refined((own + moved,), between & cancels, _log_by_nu, s.t, *arguments)
    return Gradient(by_r, by_E, by_log_K / p.K, by_T, by_log_N0 / free.N_T, by_nu)


def log_limit_over_N_gradient(s: Solution, of_log: Gradient) -> Gradient:
    return gradient.log_limit_over_N_gradient(s, _path(s), of_log)


def _unharvested(curve: Pieces, t: Number) -> Number:
    return (t < curve.harvest_start) | (curve.after.E == 0)


def _nearer_to_zero(curve: Pieces, t: Number) -> Number:
    T = curve.after.T
    return curve.parameters.retraced & ((t > T / 2) == (T < 0))


def _integral(a: Number, tau: Number, g: Number) -> Number:
    """I, with the rounding of g where that is large."""
    return where(a * tau < -1, (1 - g) / a, ln_q_of_exp(-a, tau))


def _G_and_g(p: Piece, T: Number) -> tuple[Number, Number]:
    """At the start of a piece. Where G is the steeper, it shares the rounding of g."""
    g = np.exp(p.a * (T - p.T))
    directly = np.exp(-p.r * p.T - p.nu * p.E * (T - p.T))
    return where(p.a < p.nu * p.E, g * np.exp(-p.r * T), directly), g


def _path(s: Solution) -> Path:
    """From N_0 at 0. G and g are multiples of the piece's own g, whose rounding is in u too."""
    p, T = s.piece, s.curve.after.T
    tau, (G, g) = s.t - T, (s.g * factor for factor in _G_and_g(p, T))
    return Path(s.curve.parameters.free, s.t, G, tau, -p.a * tau, g, _integral(p.a, tau, g))


def _at_T(free: Piece, T: Number) -> Solution:
    return closed_form.solve(Pieces(free, free, np.inf, np.nan), free, T)


def _free_and_harvested(*arguments: Number) -> tuple[Piece, Piece]:
    r, E, K, T, N_0, q = arguments
    free = unharvested(r, K, 1 / q, 0.0, N_0, K - N_0)
    s = _at_T(free, T)
    N_T, L = closed_form.value_from_the_nearer(s), closed_form.log_K_over_N(s)
    from_T = free._replace(T=T, N_T=N_T, L=L, w_T=s.w, b=r * s.w)
    return free, harvested(from_T, E, q, _b_at_T, *arguments)


def _from_zero(free: Piece, after: Piece) -> Piece:
    """The harvested piece, measured from t = 0, where τ = −T."""
    _, E, K, nu, T, _, _, _, a, b_T = after
    G, g = _G_and_g(after._replace(T=0.0), T)
    log_G, start, harvest = -nu * E * T, free.w_T * G, E * _integral(a, -T, g)
    w = start + harvest
    b = a * start - E * g
    # Where that loses two bits or more, b_T is surer: its sign is right, however small it is.
    b = where(4 * abs(b) < E * g, b_T * g, b)
    L = ln_of_exp_q(nu, w)
    u_0 = 1 + nu * free.w_T
    from_N_0 = ln_of_exp_q(
        nu, (free.w_T * np.expm1(log_G) + harvest) / u_0, lambda: (1 + nu * w) / u_0
    )
    level, exponent = where(abs(from_N_0) < abs(L), (free.N_T, from_N_0), (K, L))
    return after._replace(T=0.0, N_T=level * np.exp(-exponent), L=L, w_T=w, b=b)


def _log_start_by_nu(s: Solution) -> Number:
    """∂ln N/∂ν at the start of the piece in force."""
    arguments, free, _, retraced = s.curve.parameters
    at_T, r = log_by_nu(_at_T(free, s.curve.after.T)), arguments[0]
    (at_zero,) = refined((at_T,), retraced, _log_by_nu, 0 * r, *arguments)
    at_start = where(_nearer_to_zero(s.curve, s.t), at_zero, at_T)
    return where(_unharvested(s.curve, s.t), 0.0, at_start)


# These run on Precise numbers, which have the digits for the plainest forms.


def _b_at_T(*arguments: Number) -> tuple[Number]:
    return (_free_and_harvested(*arguments)[1].b,)


def _log_by_log_K(t: Number, *arguments: Number) -> tuple[Number]:
    free, G, harvest = _composed(t, *arguments)
    return ((1 - G + free.nu * harvest) / (1 + free.nu * (free.w_T * G + harvest)),)


def _log_by_nu(t: Number, *arguments: Number) -> tuple[Number]:
    (r, E, _, T, _, _), (free, G, harvest) = arguments, _composed(t, *arguments)
    nu, L, tau, w = free.nu, free.L, t - T, free.w_T * G + harvest
    by_a = tau * free.w_T * G + E * tau * tau * psi((nu * E - r) * tau)
    w_by_nu, Lambda = L * L * psi(nu * L) * G + E * by_a, ln_of_exp_q(nu, w)
    return (Lambda * Lambda * phi(-nu * Lambda) - w_by_nu / (1 + nu * w),)


def _composed(t: Number, *arguments: Number) -> tuple[Piece, Number, Number]:
    """The free piece, G and E I."""
    r, E, K, T, N_0, q = arguments
    free = unharvested(r, K, 1 / q, 0.0, N_0, K - N_0)
    return free, np.exp(E / q * (t - T) - r * t), E * ln_q_of_exp(E / q - r, t - T)
