"""The derivatives of N in each parameter, as N times those of ln N = ln K − ln(u)/ν.

Notation is that of `point`, and J = ∫₀ˢ σ e^(−aσ) dσ = s² ψ(x) = −∂I/∂a.
"""

import numpy as np

from ..arguments import Floats
from .point import Point
from .remainders import psi
from .shape_gradient import depth_by_nu
from .stack import Stack
from .wide import Number, narrow, select


def light(point: Point, T: float, anchor: float, always: bool, free: Stack | None) -> Floats:
    """∂N/∂(r, E, K, T, anchor, ν) of a Light. `free` is the unharvested curve through N_0."""
    harvesting = (point.t >= T) | always
    r, E, log_K, log_N0, nu = _on_piece(point)
    if free is None:
        by_T = -point.log_derivative()  # the whole curve slides with T
    else:
        # Once harvesting, the piece starts from N_T, which moves as the free curve does at T.
        free_r, _, free_log_K, free_log_N0, free_nu = _on_piece(free.point_like(point, T))
        carried = log_N0 * harvesting
        r = r + carried * free_r
        log_K = log_K + carried * free_log_K
        nu = nu + carried * free_nu
        by_T = carried * point.piece.E  # harvesting that starts later takes less
        log_N0 = select(harvesting, log_N0 * free_log_N0, log_N0)
    return _times_value(point, r, E * harvesting, log_K / point.piece.K, by_T, log_N0 / anchor, nu)


def definition1(point: Point, T: float, N_T: float, free_epsilon: bool, light: Stack) -> Floats:
    """∂ℓ/∂(r, E, K, T, N_T, ν[, ε]) of A eq. 9: ln ℓ = ln εK + (ln_q(N_T/K) + E/r) g.

    `light` is the Light with the same parameters. At T, its u₀ is (K/N_T)^ν.
    """
    given, g = light.point_like(point, T).piece, point.g
    r = _by_r(point, _moment(point))
    if free_epsilon:
        E, by_epsilon = g / given.r, [given.K / point.piece.K]  # 1/ε
        r = r - E * given.E / given.r
    else:  # ε = e^(−E/r) moves too, and the piece is a harvested Gompertz curve
        E, by_epsilon = -point.integral(), []
    K = -np.expm1(point.x - given.nu * given.L) / given.K
    nu = -given.rate0_by_nu / given.r * g
    return _times_value(
        point, r, E, K, -point.log_derivative(), g / given.u0 / N_T, nu, *by_epsilon
    )


def _on_piece(point: Point) -> tuple[Number, Number, Number, Number, Number]:
    """∂ln N/∂(r, E, ln K, ln N₀, ν) with the piece's start and N₀ held fixed.

    Each comes from w = w₀ g + E I or from u = u₀ g + r I, whichever leaves terms of one sign.
    """
    piece, s, g, u = point.piece, point.s, point.g, point.u()
    J = _moment(point)
    r = _by_r(point, J)
    E = -(s * piece.u0 * g + piece.r * J) / u
    return r, E, piece.r * point.integral() / u, piece.u0 * g / u, -depth_by_nu(point, J, r)


def _moment(point: Point) -> Number:
    return point.s * point.s * psi(point.x)


def _by_r(point: Point, J: Number) -> Number:
    return (point.s * point.piece.w0 * point.g + point.piece.E * J) / point.u()


def _times_value(point: Point, *log_derivatives: Number) -> Floats:
    return np.stack([narrow(point.value(factor)) for factor in log_derivatives])
