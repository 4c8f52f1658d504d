"""The curve through N(0) = N_0 at one harvested time t, in decimal arithmetic.

Free growth to T and harvesting from there compose, with s = t − T and G = e^(−rT − as), to

    w = w₀ G + E I.

This gives the start of each piece and its gradient. It also gives the gradient between T and 0
where those times are harvested: the two phases then undo each other, and floats would cancel.
"""

import decimal
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ..arguments import Floats
from .gradient import Start
from .piece import Piece
from .pieces import Pieces
from .precise import difference, exprel_slope, ln_of_exp_q, ln_q_of_exp, precisely, to_wide


class State(NamedTuple):
    N: Decimal
    log_gradient: tuple[Decimal, ...]  # ∂ln N/∂(r, E, K, T, N_0, ν)


@precisely
def room_at(free: Piece, T: Decimal, t: Decimal) -> Decimal:
    """w at t. `free` is the unharvested piece through N_0, and its `final_E` the curve's E."""
    lead, integral = _terms(free, T, t)[2:]
    return free.w0 * lead + free.final_E * integral


@precisely
def state_at(free: Piece, T: Decimal, t: Decimal) -> State:
    """N and the gradient of ln N at t, which lies on the near side of any pole."""
    r, E, K, nu, w0 = free.r, free.final_E, free.K, free.nu, free.w0
    # The derivatives in K and ν vanish with t, s and E, as differences of terms that do not.
    smallest = min(abs(x) for x in (r * t, r * (t - T), E * (t - T), w0, Decimal(1)) if x)
    decimal.getcontext().prec += min(-2 * smallest.adjusted(), 700)
    s, a, G, integral = _terms(free, T, t)
    moment = s * s * exprel_slope(-a * s)
    w = w0 * G + E * integral
    u, L, depth = 1 + nu * w, ln_of_exp_q(w0, nu), ln_of_exp_q(w, nu)
    by_a = s * w0 * G + E * moment  # −∂w/∂a
    by_nu = G * L**2 * exprel_slope(nu * L) + E * by_a
    return State(
        K * (-depth).max(-(10**14)).min(10**14).exp(),
        (
            (t * w0 * G + E * moment) / u,
            -(integral + nu * by_a) / u,
            difference(nu * E * integral, ln_q_of_exp(nu * E * s - r * t, Decimal(1))) / (u * K),
            E * (nu * w0 * G + (-a * s).exp()) / u,
            (1 + nu * w0) * G / (u * free.N0),
            difference(depth**2 * exprel_slope(nu * depth), by_nu) / u,
        ),
    )


@precisely
def moving_start(free: Piece, pieces: Pieces) -> Start:
    """How the start of each of a curve's pieces moves with the parameters."""
    T, zero = pieces.after.start, Decimal(0)
    unharvested = state_at(replace(free, final_E=zero), zero, zero)
    states = [
        unharvested if piece is free else state_at(free, T, piece.start)
        for piece in pieces.segments[0]
    ]
    return Start(
        [to_wide(row) for row in zip(*(state.log_gradient for state in states), strict=True)],
        to_wide([state.N * state.log_gradient[4] for state in states]),
    )


@precisely
def redo_between(gradient: Floats, free: Piece, T: float, t: Floats) -> None:
    """Overwrite `gradient` at the times between T and 0, except those past a pole."""
    between = (min(T, 0) < t) & (t < max(T, 0))
    for index in map(tuple, np.argwhere(between)):
        times = Decimal(T), Decimal(t[index])
        if free.nu * room_at(free, *times) > -1:
            N, log_gradient = state_at(free, *times)
            gradient[(..., *index)] = [float(N * entry) for entry in log_gradient]


def _terms(free: Piece, T: Decimal, t: Decimal) -> tuple[Decimal, Decimal, Decimal, Decimal]:
    """s, a, G and I."""
    s, a = t - T, difference(free.r, free.nu * free.final_E)
    return s, a, (free.nu * free.final_E * s - free.r * t).exp(), -ln_q_of_exp(-s, a)
