"""The growth curve in closed form: A eq. 6 (ν = 1), A eq. 8 (ν = 0), and every ν = 1/q between.

The substitution w = ((K/N)^ν − 1)/ν makes A eqs. 5 and 7 linear:

    dN/dt = −r N ln_q(N/K) − E N    becomes    dw/dt = E − a w,    a = r − νE.

So with τ = t − T, and E zero before harvesting starts:

    g = e^(−aτ)      I = (1 − g)/a      w = w_T g + E I      u = 1 + νw
    N = K u^(−1/ν)   N' = N b g/u       b = a w_T − E

For τ ≥ 0 no term of w is negative, so nothing cancels at E = r, at E > r or as ν → 0. These
functions ignore overflow: `arithmetic` runs them again on wider numbers where it occurs.
"""

from typing import Any, NamedTuple

import numpy as np

from .arithmetic import (
    Number,
    anywhere,
    cases,
    exp_without_underflow,
    least_cancelling,
    where,
)
from .special import beyond_first_order, ln_of_exp_q, ln_q_of_exp

ONE = np.float64(1)


class Piece(NamedTuple):
    """The constants of the curve on one side of T, where it is smooth."""

    r: Number
    E: Number  # the harvesting rate in force on this side
    K: Number
    nu: Number
    T: Number  # the time from which the piece is measured
    N_T: Number  # N at that time
    L: Number  # ln(K/N_T)
    w_T: Number
    a: Number  # r − νE
    b: Number  # a w_T − E. N rises on the whole piece if b > 0, and falls if b < 0.


class Pieces(NamedTuple):
    """The constants of a whole curve."""

    before: Piece
    after: Piece
    harvest_start: Number  # T, or −∞ if harvesting is always in force
    log_limit: Number  # ln N(∞)
    parameters: Any = ()  # a record of whatever else the kind of curve needs
    before_or_after: Any = None  # picks the piece for each point, given t < T


class Solution(NamedTuple):
    """A curve at the times t, each with the piece that is in force there."""

    curve: Pieces
    piece: Piece
    t: Number
    x: Number  # −aτ
    g: Number
    w: Number
    u: Number


def solve(curve: Pieces, p: Piece, t: Number) -> Solution:
    """w and u at the times t, on the piece p."""
    x = p.a * (p.T - t)
    g = np.exp(x)
    w = p.w_T * g
    if anywhere(curve.after.E > 0):
        w += p.E * _integral(curve, p, t, x)
    u = cases(p.nu == 1, lambda: 1 + w, lambda: cases(p.nu == 0, lambda: ONE, lambda: 1 + p.nu * w))
    return Solution(curve, p, t, x, g, w, u)


def integral(s: Solution) -> Number:
    """I = ∫₀^τ e^(−aσ) dσ = (1 − g)/a, which is τ at a = 0, where A eq. 6 is 0/0."""
    return _integral(s.curve, s.piece, s.t, s.x)


def _integral(curve: Pieces, p: Piece, t: Number, x: Number) -> Number:
    I = np.expm1(x) / -p.a
    return where(p.a == 0, t - p.T, I) if anywhere(curve.after.a == 0) else I


def value(s: Solution) -> Number:
    """N = K/u for Verhulst (A eq. 6), and K e^(−Λ) for Gompertz (A eq. 8) and Richards."""
    p = s.piece

    def from_K() -> Number:
        return p.K * exp_without_underflow(-log_K_over_N(s))

    # The rounding of Λ grows with it, so a curve that starts far below K is measured from N_T too.
    return cases(
        p.nu == 1,
        lambda: p.K / s.u,
        lambda: cases(abs(p.L) < 1.7, from_K, lambda: value_from_the_nearer(s)),
    )


def derivative(s: Solution) -> Number:
    """N', which corrects A eq. 11."""
    return value(s) * log_derivative(s)


def log_derivative(s: Solution) -> Number:
    """N'/N = −w'/u"""
    return s.piece.b * s.g / s.u


def second_derivative(s: Solution, b_minus_r: Number = None) -> Number:
    """N'' = N' (b g − r)/u. Near T, the last factor is taken so as to keep its digits at b = r."""
    p = s.piece
    near_T = (p.b - p.r if b_minus_r is None else b_minus_r) + p.b * np.expm1(s.x)
    return derivative(s) * (where(abs(s.x) < 0.5, near_T, p.b * s.g - p.r) / s.u)


def log_second_derivative(s: Solution) -> Number:
    """(ln N)'' = −(r/u) N'/N"""
    return -s.piece.r / s.u * log_derivative(s)


def log_K_over_N(s: Solution) -> Number:
    """Λ = ln(K/N) = ln(u)/ν, which is w at ν = 0."""
    may_have_a_pole = anywhere(s.curve.harvest_start < s.curve.after.T)
    return ln_of_exp_q(s.piece.nu, s.w, power=(lambda: s.u) if may_have_a_pole else None)


def log_NT_over_N(s: Solution) -> Number:
    """Λ − L = ln(u/u_T)/ν, where u = u_T − ν b I."""
    p = s.piece
    u_T = 1 + p.nu * p.w_T
    return ln_of_exp_q(p.nu, -p.b / u_T * integral(s), power=lambda: s.u / u_T)


def log_limit_over_N(s: Solution) -> Number:
    """ln(N*/N) = ln(u/u*)/ν, where u* = r/a, for a curve that has a limit N* > 0."""
    p, last = s.piece, s.curve.after
    pull = cases(
        p.E == last.E,
        lambda: p.b * s.g,  # a w − E, in the form that does not cancel in the tail
        lambda: last.a * s.w - last.E,
    )
    return ln_of_exp_q(p.nu, pull / p.r, power=lambda: s.u * last.a / p.r)


def share_of_the_start(s: Solution) -> Number:
    """∂ln N/∂ln N_T = u_T g/u"""
    return (1 + s.piece.nu * s.piece.w_T) * s.g / s.u


def value_from_the_nearer(s: Solution) -> Number:
    """N = K e^(−Λ) = N_T e^(−(Λ − L)), by whichever exponent is smaller."""
    p, from_K, from_NT = s.piece, log_K_over_N(s), log_NT_over_N(s)
    nearer = (abs(from_NT) < abs(from_K)) & (abs(from_NT) < 1500)  # beyond, N is out of range
    level, exponent = where(nearer, (p.N_T, from_NT), (p.K, from_K))
    far = (p.nu == 1) & (abs(exponent) > 1)  # there K/u rounds less than either
    return cases(far, lambda: p.K / s.u, lambda: level * exp_without_underflow(-exponent))


def limit(p: Piece) -> Number:
    """N* = K (1 − νE/r)^(1/ν), which is K e^(−E/r) at ν = 0. From νE = r on, it is 0."""
    N = cases(
        p.nu == 1,
        lambda: p.K * (p.a / p.r),
        lambda: p.K * exp_without_underflow(-log_K_over_limit(p)),
    )
    return where(p.a > 0, N, 0.0)


def log_K_over_limit(p: Piece) -> Number:
    """Λ* = ln(K/N*), where w = E/a."""
    return where(p.a > 0, ln_of_exp_q(p.nu, p.E / p.a), np.inf)


def log(s: Solution) -> Number:
    """ln N = ln K − Λ = ln N_T − (Λ − L) = ln N* − ln(N*/N)"""
    p = s.piece
    log_K, Lambda = np.log(p.K), log_K_over_N(s)

    def from_the_nearest() -> Number:
        log_limit = where(s.x < -1, s.curve.log_limit, np.nan)
        from_NT, log_NT = log_NT_over_N(s), where(abs(p.L) < 1500, np.log(p.N_T), np.nan)
        log = least_cancelling(
            (log_K, -Lambda), (log_NT, -from_NT), (log_limit, -log_limit_over_N(s))
        )
        return where(4 * abs(from_NT) < abs(log_NT), log_NT - from_NT, log)

    # The first cancels if K > 1, and rounds most often on a Richards curve far below K.
    doubtful = (p.K > 1) | ((p.L > 1.7) & (p.nu != 1) & (p.nu != 0))
    return cases(doubtful, from_the_nearest, lambda: log_K - Lambda)


def odds(s: Solution) -> Number:
    """N/(1 − N), which is negative where N > 1."""
    p = s.piece
    return cases(
        (p.nu == 1) & (p.K <= 1),
        lambda: p.K / (s.w + (1 - p.K)),
        lambda: value(s) / (0.0 - np.expm1(log(s))),  # 0 − keeps the zero positive
    )


def log_complement_second_derivative(s: Solution, o: Number = None, gap: Number = None) -> Number:
    """(ln(1 − N))'' = −o (1 + o) (N'/N) (b g − r (1 − N))/u, with the odds o and gap = 1 − K."""
    p, Lambda = s.piece, log_K_over_N(s)
    o, gap = (odds(s), 1 - p.K) if o is None else (o, gap)
    # Near K = 1 both b g and r (1 − N) are about rΛ. Written in Λ, the first order is gone.
    near = (1 + p.nu) * abs(Lambda) < 3
    Lambda = where(near, Lambda, 0.0)
    second_order = where(near, p.r * beyond_first_order(p.nu, Lambda), np.nan)
    bend = least_cancelling(
        (p.b * s.g, -p.r / (1 + o)),
        (second_order, -p.r * gap * np.exp(-Lambda), -p.E * s.u),
    )
    return -o * log_derivative(s) * ((1 + o) * bend / s.u)


def before_its_start(s: Solution) -> Solution:
    """Mend w and u where a harvested piece serves at τ < 0, so that w_T g and E I differ in sign.

    u may then fall through 0. That is a pole, and past it the curve is NaN.
    """
    p = s.piece
    if not anywhere(p.E > 0) or not anywhere(backwards := (s.t < p.T) & (p.E > 0)):
        return s
    I = integral(s)
    w = where(backwards & (s.x > 0), p.w_T - p.b * I, s.w)  # g and I both grow there
    u = 1 + p.nu * w
    u = where((u < 0.5) & (s.x < 0), (1 + p.nu * p.w_T) * s.g + p.r * I, u)
    return s._replace(w=where(u < 0, np.nan, w), u=where(u < 0, np.nan, u))


def unharvested(r: Number, K: Number, nu: Number, T: Number, N_T: Number, gap: Number) -> Piece:
    """The piece through N(T) = N_T with E = 0. `gap` is K − N_T."""
    L = np.log1p(gap / N_T)
    w_T = cases(nu == 1, lambda: gap / N_T, lambda: ln_q_of_exp(nu, L))
    return Piece(r, 0.0, K, nu, T, N_T, L, w_T, r, r * w_T)


def time_at(p: Piece, w: Number) -> Number:
    """The time at which the piece, continued both ways, passes `w`. NaN if it never does."""
    g = (p.a * w - p.E) / p.b
    time = p.T - ln_of_exp_q(p.a, (w - p.w_T) / p.b, power=lambda: g)
    return where((p.b != 0) & (g > 0), time, np.nan)
