"""The derivatives of N in each parameter, as N times those of ln N = ln K − ln(u)/ν.

Notation is that of `point`, and J = ∫₀ˢ σ e^(−aσ) dσ = s² ψ(x) = −∂I/∂a. Each derivative comes
from w = w₀ g + E I, from u = u₀ g + r I or from w = w₀ − b I: whichever leaves terms of one sign.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arguments import Floats
from .point import Point
from .remainders import psi
from .shape_gradient import depth_by_nu, near_limit
from .wide import Number, Wide, narrow, select


class Start(NamedTuple):
    """Under N_0 the start of each piece moves too. Each entry has a number for each piece."""

    log_gradient: Sequence[Wide]  # ∂ln N₀/∂(r, E, K, T, N_0, ν)
    by_anchor: Wide  # ∂N₀/∂N_0


def light(point: Point, T: float, always: bool, settles: bool, start: Start | None) -> Floats:
    """∂N/∂(r, E, K, T, anchor, ν) of a Light. It `settles` if harvesting leaves an N* > 0."""
    piece, harvesting = point.piece, (point.t >= T) | always
    J = _moment(point)
    r, E = _by_r(point, J), _by_E(point, J, always) * harvesting
    log_N0, log_K = _by_scales(point)
    K, nu = log_K / piece.K, -depth_by_nu(point, J, r)
    if start is None:  # under N_T, the whole curve slides with T
        moved_nu, by_anchor = 0.0, 1.0
        logs = [r, E, K, -point.log_derivative(), log_N0 / piece.N0, nu]
    else:
        *moved, by_anchor = _in_force(point, [*start.log_gradient, start.by_anchor])
        moved_nu = log_N0 * moved[-1]
        logs = [own + log_N0 * m for own, m in zip((r, E, K, 0.0, 0.0, nu), moved, strict=True)]
    gradient = _times_value(point, *logs)

    # Two entries level off where no input moves them, which leaves room for very few roundings.
    # There N is measured from N₀ or N*, as the other factor is, so that shared roundings cancel.
    drop = point.drop()
    near, before = abs(drop) < 0.5, (point.s < 0) & (abs(drop) < 4)
    ratio = np.exp(-select(near | before, drop, 0.0))  # N/N₀
    gradient[4] = np.where(near, narrow(by_anchor * log_N0 * ratio), gradient[4])
    gradient[5] = np.where(before, narrow(piece.N0 * ratio * logs[5]), gradient[5])
    if settles:
        near, N, delta = near_limit(point)
        gradient[5] = np.where(near & harvesting, narrow(N * (moved_nu - delta)), gradient[5])
    return gradient


def definition1(point: Point, free_epsilon: bool, constants: Sequence[Wide]) -> Floats:
    """∂ℓ/∂(r, E, K, T, N_T, ν[, ε]) of A eq. 9, where ln ℓ = ln εK + (λ + E/r) g.

    `constants` are E, K, ln (N_T/K)^ν, the derivatives of λ = ln_q(N_T/K) in N_T and ν, and
    ∂ℓ(T)/∂N_T.
    """
    piece, g = point.piece, point.g
    rate, capacity, log_power, by_N_T, by_nu, at_T = _in_force(point, constants)
    r = _by_r(point, _moment(point))
    if free_epsilon:  # the piece is an unharvested curve with capacity εK
        E, epsilon = g / piece.r, [capacity / piece.K]
        r = r - E * rate / piece.r
    else:  # ε = e^(−E/r) moves too, and the piece is a harvested Gompertz curve
        E, epsilon = -point.integral(), []
    K = -np.expm1(point.x + log_power) / capacity
    T = -point.log_derivative()
    gradient = _times_value(point, r, E, K, T, g * by_N_T, g * by_nu, *epsilon)
    drop = point.drop()
    near = abs(point.x) + abs(drop) < 1  # as for a Light, no input moves this entry near T
    early = at_T * np.exp(select(near, point.x - drop, 0.0))
    gradient[4] = np.where(near, narrow(early), gradient[4])
    return gradient


def _moment(point: Point) -> Number:
    """J. Once |x| is large, x²/s² = a² is better taken as one constant."""
    s, x = point.s, point.x
    near = abs(x) < 2
    far = (1 + (x - 1) * point.g) * point.piece.over_a_squared
    return select(near, s * s * psi(select(near, x, 0.0)), far)


def _by_r(point: Point, J: Number) -> Number:
    """∂ln N/∂r = (s w₀ g + E J)/u"""
    piece = point.piece
    top = point.s * piece.w0 * point.g + piece.E * J
    if point.form.backward:
        top = select(point.rewound(), piece.w0 * point.integral() - piece.b * J, top)
    return top / point.u


def _by_E(point: Point, J: Number, always: bool) -> Number:
    """∂ln N/∂E = −(s u₀ g + r J)/u, where harvesting is in force."""
    piece = point.piece
    top = point.s * piece.u0 * point.g + piece.r * J
    if point.form.backward or always:  # at E = 0 too
        top = select(point.rewound(), piece.u0 * point.integral() - piece.nu * piece.b * J, top)
    return -top / point.u


def _by_scales(point: Point) -> tuple[Number, Number]:
    """∂ln N/∂ln N₀ = u₀ g/u and ∂ln N/∂ln K = r I/u. They sum to 1, and the smaller is surer."""
    start = point.piece.u0 * point.g / point.u
    capacity = point.piece.r * point.integral() / point.u
    early = abs(capacity) < abs(start)
    return select(early, 1 - capacity, start), select(early, capacity, 1 - start)


def _in_force(point: Point, constants: Sequence[Wide]) -> list[Number]:
    """Of constants with an entry for each piece, those of `point`, in its arithmetic."""
    entries = constants if isinstance(point.t, Wide) else map(narrow, constants)
    return [entry.take(point.piece.index) for entry in entries]


def _times_value(point: Point, *log_derivatives: Number) -> Floats:
    return np.stack([narrow(point.value(factor)) for factor in log_derivatives])
