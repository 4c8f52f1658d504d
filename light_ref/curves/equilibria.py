"""Equilibria and yields under harvesting (A §3.1 and §3.2), for every q."""

import bisect
import math
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arguments import InputError, real
from .piece import Piece
from .precise import ln_q_of_exp, precisely

if TYPE_CHECKING:
    from .light import Light


class Equilibrium(NamedTuple):
    N: float
    stable: bool  # attracts every nearby positive population


class Yield(NamedTuple):
    E: float  # the harvesting rate per capita
    N: float  # the equilibrium under it
    H: float  # the harvest per unit time, E N


def proportional(piece: Piece) -> tuple[Equilibrium, ...]:
    """0, and N* = K (1 − νE/r)^(1/ν). From νE = r on, only 0 remains, and it attracts."""
    if piece.a <= 0:
        return (Equilibrium(0.0, stable=True),)
    return Equilibrium(0.0, stable=False), Equilibrium(float(piece.final_N), stable=True)


@precisely
def sustainable_yield(piece: Piece) -> float:
    """H = E N*"""
    return float(piece.E * piece.final_N) if piece.a > 0 else 0.0


@precisely
def maximum_yield(piece: Piece) -> Yield:
    """E* = r/(1 + ν), which puts N* at K (1 + ν)^(−1/ν)."""
    E = piece.r / (1 + piece.nu)
    best = replace(piece, E=E, final_E=E)
    return Yield(float(E), float(best.final_N), sustainable_yield(best))


@precisely
def quota_equilibria(curve: "Light", H: float) -> tuple[Equilibrium, ...]:
    """The positive equilibria of dN/dt = −r N ln_q(N/K) − H, in ascending order.

    There are two below the maximum sustainable yield H*, one at it, and none above: the
    collapse that A §3.1 describes belongs to this constant quota. The curve's E plays no part.
    """
    if not hasattr(curve, "msy"):
        raise InputError(f"curve must be a Light, not {type(curve).__name__}")
    H = real("H", H, at_least=0)
    peak, piece = curve.msy(), curve.pieces.after
    if H == 0:
        return (Equilibrium(curve.K, stable=True),)
    if H >= peak.H:
        return () if H > peak.H else (Equilibrium(peak.N, stable=False),)

    def surplus(N: float) -> Decimal:
        size = Decimal(N)
        return -piece.r * size * ln_q_of_exp((size / piece.K).ln(), piece.nu) - Decimal(H)

    def root(low: float, high: float, rising: bool) -> float:
        """Bisect the floats themselves, which are in the order of their bits."""
        bits = range(*np.array([low, high]).view(np.int64))
        index = bisect.bisect(bits, False, key=lambda n: (surplus(_float(n)) > 0) == rising)
        neighbours = _float(bits.start + max(index - 1, 0)), _float(bits.start + index)
        return min(neighbours, key=lambda N: abs(surplus(N)))

    return (
        Equilibrium(root(math.ulp(0), peak.N, rising=True), stable=False),
        Equilibrium(root(peak.N, curve.K, rising=False), stable=True),
    )


def _float(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))
