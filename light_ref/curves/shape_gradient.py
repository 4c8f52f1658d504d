"""δ = ∂Λ/∂ν, where Λ = ln(K/N), on a piece whose start and N₀ are held fixed.

Differentiating Λ = ln(u)/ν directly cancels without bound as ν, s or r goes to 0, and no one
rearrangement is free of that everywhere. So we have four, and take at each time the one whose
terms are smallest. Notation is that of `point` and `gradient`, L = ln(K/N₀), and

    F(y) = y² φ(−νy) = −∂/∂ν [ln(1 + νv)/ν] at the v where that logarithm is y.
"""

import functools
from decimal import Decimal
from typing import Any

import numpy as np

from .point import Gompertz, Point
from .precise import precisely
from .remainders import phi, psi
from .wide import Number, select

Sum = tuple[Number, Number]  # δ, and the size of the terms that were added to get it


def depth_by_nu(point: Point, J: Number, log_by_r: Number) -> Number:
    """δ, given J and ∂ln N/∂r."""
    depth, drop = point.depth(), point.drop()
    best = _better(_from_capacity(point, depth, log_by_r), _from_start(point, drop, J))
    if not isinstance(point, Gompertz):
        best = _better(best, _from_malthus(point))
    if point.form.harvested:
        # Fourteen nodes integrate e^(8θ) on [0, 1] to rounding; beyond, a closed form is sound.
        piece, span = point.piece, abs(point.s)
        short = (piece.r * span < 4) & (piece.nu * piece.E * span < 8)
        needed = short & (best[1] > 1.5 * abs(best[0]))
        if np.count_nonzero(needed):
            delta, size = _as_divergence(point, *(select(needed, y, 0.0) for y in (point.s, drop)))
            best = _better(best, (delta, select(needed, size, np.inf)))
    return best[0]


def near_limit(point: Point) -> tuple[Any, Number, Number]:
    """Where a harvested piece is near N*, and there N and δ, both measured from N*.

    From Λ = Λ* + ln(1 + νv)/ν, with v = b g/r.
    """
    piece, nu = point.piece, point.piece.nu
    v = piece.transient * point.g
    near = (point.x < -1) & ((1 + nu) * abs(v) < 0.25)
    deficit = point.ln_exp_q(select(near, v, 0.0))
    b_by_nu = piece.a * piece.w0_by_nu - piece.E * piece.w0
    moving = (b_by_nu + piece.b * piece.E * point.s) * point.g / (piece.a * point.u)
    near = near & (abs(moving) < piece.final_L_by_nu / 2)
    delta = piece.final_L_by_nu + (moving - _F(nu, deficit))
    return near, piece.final_N * np.exp(-deficit), delta


def _from_capacity(point: Point, depth: Number, log_by_r: Number) -> Sum:
    """From Λ = ln(1 + νw)/ν. Sound once the start is forgotten."""
    piece = point.piece
    start = piece.w0_by_nu * point.g / point.u
    return _total(start, piece.E * log_by_r, -_F(piece.nu, depth))


def _from_start(point: Point, drop: Number, J: Number) -> Sum:
    """From Λ = L + ln(1 − ν (N'/N)₀ I)/ν. Sound before the start, and soon after it."""
    piece, u = point.piece, point.u
    rate = -piece.rate0_by_nu * piece.u0 * point.integral() / u
    return _total(rate, -piece.b * piece.E * J / u, -_F(piece.nu, drop))


def _from_malthus(point: Point) -> Sum:
    """From Λ = L + x/ν + ln(1 + rI/(u₀g))/ν. Sound where u is large and N nearly exponential."""
    piece, s, nu = point.piece, point.s, point.piece.nu
    crowding = piece.r * point.integral()
    both = piece.L * crowding + piece.E * piece.r * s * s * phi(point.x)
    delta, size = _total(
        piece.r * s, -np.log1p(crowding / (piece.u0 * point.g)), -nu * both / point.u
    )
    return delta / (nu * nu), size / (nu * nu)


def _as_divergence(point: Point, s: Number, drop: Number) -> Sum:
    """δ as a sum of terms of one sign, by quadrature. Sound where harvesting outruns growth.

    u = u₀ g + r I is the mean of e^(νY) over a time σ with density r e^(−rσ): Y = Eσ for σ < s,
    and Y = L + Es for the remaining mass e^(−rs). Then ν²δ is the Kullback-Leibler divergence
    of the tilted density from that one, and δ is the mean of H(Y − Λ), with H(y) = y² ψ(νy).
    """
    piece = point.piece

    def H(y: Number) -> Number:
        return y * y * psi(piece.nu * y)

    rs, Es, depth = piece.r * s, piece.E * s, piece.L + drop
    mean = sum(weight * np.exp(-rs * node) * H(Es * node - depth) for node, weight in _nodes())
    # L + Es − Λ is the growth over s. This bound on it removes rounding noise where rs < eps.
    bound = 2 * abs(rs) * np.maximum(abs(depth), piece.L)
    growth = select(abs(rs) < 2.0**-30, np.minimum(abs(Es - drop), bound), Es - drop)
    delta, size = _total(rs * mean, np.exp(-rs) * H(growth))
    return delta, size * (1 + piece.nu * abs(drop) / 2)  # the error of Λ comes in as e^(νΛ)


def _F(nu: Number, y: Number) -> Number:
    return y * y * phi(-nu * y)


def _total(first: Number, *others: Number) -> Sum:
    return sum(others, first), sum(map(abs, others), abs(first))


def _better(one: Sum, other: Sum) -> Sum:
    smaller = other[1] < one[1]
    return select(smaller, other[0], one[0]), select(smaller, other[1], one[1])


@functools.cache
@precisely
def _nodes(n: int = 14) -> list[tuple[float, float]]:
    """Gauss-Legendre on [0, 1]. NumPy's weights are several ulp off, so Newton polishes them."""
    legendre = np.polynomial.legendre
    rule = []
    for x in map(Decimal, legendre.leggauss(n)[0]):
        for _ in range(2):
            lower, value = Decimal(1), x
            for k in range(2, n + 1):
                lower, value = value, ((2 * k - 1) * x * value - (k - 1) * lower) / k
            slope = n * (x * value - lower) / (x * x - 1)
            x -= value / slope
        rule.append((float((1 + x) / 2), float(1 / ((1 - x * x) * slope * slope))))
    return rule
