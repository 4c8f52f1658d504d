"""The derivatives of ln N = ln K − ln(u)/ν in the parameters of a Light.

The symbols are those of `closed_form`, with J = ∫₀^τ σ e^(−aσ) dσ = τ² ψ(−aτ) = −∂I/∂a. Each
derivative comes from w = w_T g + E I, from u = u_T g + r I or from w = w_T − b I: whichever
leaves terms of one sign.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arithmetic import Number, anywhere, least_cancelling, where
from .closed_form import (
    Piece,
    Solution,
    integral,
    log_derivative,
    log_K_over_limit,
    log_K_over_N,
    share_of_the_start,
    value_from_K,
    value_from_the_nearer,
)
from .gradient_in_nu import log_by_nu
from .logarithms import log_limit_over_N
from .special import phi, psi


class Gradient(NamedTuple):
    """The derivatives of a quantity in the parameters of a Light."""

    r: Number
    E: Number
    K: Number
    T: Number
    anchor: Number  # N_T or N_0
    nu: Number


_NU = Gradient._fields.index("nu")


class Path(NamedTuple):
    """The way from the anchor to t, over which w = w₀ G + E I. From N_T, G is g."""

    anchor: Piece  # its N_T, L and w_T are those of the anchor
    elapsed: Number  # the time since the anchor
    G: Number  # what is left of the anchor's w₀
    tau: Number  # the time since T
    x: Number
    g: Number
    I: Number


def path_from_T(s: Solution) -> Path:
    tau = s.t - s.piece.T
    return Path(s.piece, tau, s.g, tau, s.x, s.g, integral(s))


def log_gradient(s: Solution) -> Gradient:
    """Of ln N, for the curve through N(T) = N_T. The whole curve slides with T."""
    p, path = s.piece, path_from_T(s)
    by_r, by_E = log_by_rates(s, path)
    # ∂ln N/∂ln K = r I/u, and ∂ln N/∂ln N_T = u_T g/u.
    by_log_K, by_log_NT = summing_to_one(p.r * path.I / s.u, share_of_the_start(s))
    return Gradient(by_r, by_E, by_log_K / p.K, -log_derivative(s), by_log_NT / p.N_T, log_by_nu(s))


def log_by_rates(s: Solution, path: Path) -> tuple[Number, Number]:
    """∂ln N/∂r = (τ w_T g + E J)/u, and ∂ln N/∂E = −(τ u_T g + r J)/u once harvesting starts."""
    p, tau, harvesting = s.piece, path.tau, ~(s.t < s.curve.harvest_start)
    start, J = path.anchor.w_T * path.G, tau * tau * psi(path.x, path.g)  # start is w_T g
    by_r, by_E = path.elapsed * start + p.E * J, tau * (path.g + p.nu * start) + p.r * J
    if anywhere(backwards := harvesting & (tau < 0) & (path.x > 0)):  # g and J both grow there
        from_T = path.anchor.T == s.curve.after.T
        by_a = where(from_T, p.w_T * path.I - p.b * J, tau * start + p.E * J)  # −∂w/∂a
        by_r = where(backwards & from_T, by_a, by_r)
        by_E = where(backwards, path.I + p.nu * by_a, by_E)
    return by_r / s.u, where(harvesting, -by_E / s.u, 0.0)


def summing_to_one(x: Number, y: Number) -> tuple[Number, Number]:
    """N scales with K and the anchor together. The smaller of their shares is the surer."""
    return where(abs(x) < abs(y), (x, 1 - x), (1 - y, y))


def log_limit_gradient(p: Piece) -> Gradient:
    """Of ln N* = ln K + ln(a/r)/ν."""
    Lambda = log_K_over_limit(p)
    by_nu = -Lambda * Lambda * phi(p.nu * Lambda)
    return Gradient(p.E / p.r / p.a, -1 / p.a, 1 / p.K, 0.0, 0.0, by_nu)


def log_limit_over_N_gradient(s: Solution, path: Path, of_log: Gradient) -> Gradient:
    """Of D = ln(N*/N), given that of ln N.

    In the tail those of ln N* and ln N cancel. There we differentiate D = ln(1 + νv)/ν, with
    v = b g/r = (a w₀ G − E g)/r and 1 + νv = a u/r.
    """
    p, anchor = s.piece, path.anchor
    of_limit, D = log_limit_gradient(s.curve.after), log_limit_over_N(s)
    weight = where(s.t < s.curve.harvest_start, np.nan, 1 / (p.a * s.u))
    start, fall = anchor.w_T * path.G, p.b * s.g  # the second is −dw/dt
    u_T_g = path.g + p.nu * start
    w_by_nu = anchor.L * anchor.L * psi(p.nu * anchor.L, 1 + p.nu * anchor.w_T) * path.G

    def either(name: str, *in_the_tail: Number) -> Number:
        return least_cancelling((getattr(of_limit, name), -getattr(of_log, name)), in_the_tail)

    return Gradient(
        r=either(
            "r",
            weight * p.E * u_T_g / p.r,
            -weight * path.elapsed * fall,
            weight * (path.tau - path.elapsed) * p.E * path.g,
        ),
        E=either("E", -weight * u_T_g, weight * p.nu * path.tau * fall),
        K=anchor.N_T / p.K * of_log.anchor,  # D stays when K and the anchor scale together
        T=-of_log.T,
        anchor=-of_log.anchor,
        nu=either(
            "nu",
            weight * p.a * w_by_nu,
            weight * p.E * path.tau * fall,
            -weight * p.E * start,
            -D * D * phi(-p.nu * D),
        ),
    )


def times_N(s: Solution, of_log: Sequence[Number]) -> tuple[Number, ...]:
    """The gradient of N, from that of ln N.

    An entry has few roundings to spare where it peaks. That in the anchor peaks near T, so there N
    is measured from N_T. That in ν peaks near Λ = 2, so there N shares the rounding of Λ with it.
    """
    N = value_from_the_nearer(s)
    gradient = [N * entry for entry in of_log]
    gradient[_NU] = where(abs(log_K_over_N(s)) < 3, value_from_K(s), N) * of_log[_NU]
    return tuple(gradient)
