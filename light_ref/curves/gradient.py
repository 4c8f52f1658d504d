"""The derivatives of ln N = ln K − ln(u)/ν in the constants of a piece, whose T stays fixed.

The symbols are those of `closed_form`, with J = ∫₀^τ σ e^(−aσ) dσ = τ² ψ(−aτ) = −∂I/∂a. Each
derivative comes from w = w_T g + E I, from u = u_T g + r I or from w = w_T − b I: whichever
leaves terms of one sign.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .arithmetic import Number, cases, least_cancelling, where
from .closed_form import (
    Piece,
    Solution,
    integral,
    log_derivative,
    log_K_over_limit,
    log_limit_over_N,
)
from .gradient_in_nu import log_by_nu
from .special import phi, psi


class Gradient(NamedTuple):
    """The derivatives of a quantity in the parameters of a Light."""

    r: Number
    E: Number
    K: Number
    T: Number
    anchor: Number  # N_T or N_0
    nu: Number


def log_gradient(s: Solution) -> Gradient:
    """Of ln N, for the curve through N(T) = N_T. The whole curve slides with T."""
    p = s.piece
    by_log_K, by_log_NT = log_by_log_scales(s)
    by_r, by_E = log_by_rates(s)
    by_E = where(s.t < s.curve.harvest_start, 0.0, by_E)
    return Gradient(by_r, by_E, by_log_K / p.K, -log_derivative(s), by_log_NT / p.N_T, log_by_nu(s))


def log_by_rates(s: Solution) -> tuple[Number, Number]:
    """∂ln N/∂r = (τ w_T g + E J)/u and ∂ln N/∂E = −(τ u_T g + r J)/u."""
    p = s.piece
    tau, u_T = s.t - p.T, 1 + p.nu * p.w_T
    J = tau * tau * psi(s.x, s.g)

    def backwards() -> tuple[Number, Number]:
        I = integral(p, s.t, s.x)
        return p.w_T * I - p.b * J, u_T * I - p.nu * p.b * J

    by_r, by_E = cases(
        (s.t >= s.curve.harvest_start) & (tau < 0) & (s.x > 0),
        backwards,
        lambda: (tau * p.w_T * s.g + p.E * J, tau * u_T * s.g + p.r * J),
    )
    return by_r / s.u, -by_E / s.u


def log_by_log_scales(s: Solution) -> tuple[Number, Number]:
    """∂ln N/∂ln K = r I/u and ∂ln N/∂ln N_T = u_T g/u. They sum to 1, and the smaller is surer."""
    p = s.piece
    by_K, by_NT = p.r * integral(p, s.t, s.x) / s.u, (1 + p.nu * p.w_T) * s.g / s.u
    return where(abs(by_K) < abs(by_NT), (by_K, 1 - by_K), (1 - by_NT, by_NT))


def log_limit_gradient(p: Piece) -> Gradient:
    """Of ln N* = ln K + ln(a/r)/ν."""
    Lambda = log_K_over_limit(p)
    by_nu = -Lambda * Lambda * phi(p.nu * Lambda)
    return Gradient(p.E / p.r / p.a, -1 / p.a, 1 / p.K, 0.0, 0.0, by_nu)


def log_limit_over_N_gradient(
    s: Solution, of_log: Sequence[Number], anchor: Number, of_start: Sequence[Number] = (0.0,) * 6
) -> Gradient:
    """Of D = ln(N*/N), given the gradients of ln N and of ln N_T, if that is not the `anchor`.

    In the tail those of ln N* and ln N cancel. There D = ln(1 + νv)/ν serves, with v = b g/r.
    """
    p, of_log, of_start = s.piece, Gradient(*of_log), Gradient(*of_start)
    of_limit, D = log_limit_gradient(s.curve.after), log_limit_over_N(s)
    tau, u_T = s.t - p.T, 1 + p.nu * p.w_T
    weight = where(p.E == s.curve.after.E, s.g / (p.a * s.u), float("nan"))  # (∂D/∂v) g/r
    weight = where(s.t >= s.curve.harvest_start, weight, float("nan"))
    by_log_NT = -u_T * s.g / s.u

    def either(name: str, *in_the_tail: Number) -> Number:
        moved = by_log_NT * getattr(of_start, name)
        direct = getattr(of_limit, name), -getattr(of_log, name)
        return least_cancelling(direct, (*in_the_tail, moved))

    w_T_by_nu = p.L * p.L * psi(p.nu * p.L, u_T)
    return Gradient(
        r=either("r", weight * p.E * u_T / p.r, -weight * tau * p.b),
        E=either("E", -weight * u_T, weight * p.nu * tau * p.b),
        K=anchor / p.K * of_log.anchor,  # D does not change when K and the anchor scale together
        T=-of_log.T,
        anchor=-of_log.anchor,
        nu=either(
            "nu",
            weight * p.a * w_T_by_nu,
            weight * p.E * (tau * p.b - p.w_T),
            -D * D * phi(-p.nu * D),
        ),
    )
