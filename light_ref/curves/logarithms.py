"""ln N, the odds and their derivatives, of which the losses are made.

The symbols are those of `closed_form`. Each keeps its digits long after N rounds to 0, 1 or N*.
"""

import numpy as np

from .arithmetic import Number, cases, least_cancelling, where
from .closed_form import (
    LOG_RANGE,
    NEAR_K,
    Solution,
    log_derivative,
    log_K_over_N,
    log_NT_over_N,
    value,
)
from .special import beyond_first_order, ln_of_exp_q


def log(s: Solution) -> Number:
    """ln N = ln K − Λ"""
    p = s.piece
    # That form cancels if K > 1, and rounds too often on a Richards curve far below K.
    doubtful = (p.K > 1) | ((p.L > NEAR_K) & (p.nu != 1) & (p.nu != 0))
    return cases(doubtful, lambda: _from_the_nearest(s), lambda: np.log(p.K) - log_K_over_N(s))


def _from_the_nearest(s: Solution) -> Number:
    """ln N = ln K − Λ = ln N_T − (Λ − L) = ln N* − ln(N*/N). A NaN rules a form out."""
    p, from_NT = s.piece, log_NT_over_N(s)
    log_NT = where(abs(p.L) < LOG_RANGE, np.log(p.N_T), np.nan)
    log_limit = where(s.x < -1, s.curve.log_limit, np.nan)  # only once N is well on its way to N*
    log = least_cancelling(
        (np.log(p.K), -log_K_over_N(s)), (log_NT, -from_NT), (log_limit, -log_limit_over_N(s))
    )
    # ln N_T is rounded once, so it wins wherever what is taken from it is much smaller.
    return where(4 * abs(from_NT) < abs(log_NT), log_NT - from_NT, log)


def log_second_derivative(s: Solution) -> Number:
    """(ln N)'' = −(r/u) N'/N"""
    return -s.piece.r / s.u * log_derivative(s)


def log_limit_over_N(s: Solution) -> Number:
    """ln(N*/N) = ln(u/u*)/ν, where u* = r/a, for a curve that has a limit N* > 0."""
    p, last = s.piece, s.curve.after
    # The fall of w under the last piece, a w − E. On that piece it is b g, which does not cancel.
    fall = cases(p.E == last.E, lambda: p.b * s.g, lambda: last.a * s.w - last.E)
    return ln_of_exp_q(p.nu, fall / p.r, power=lambda: s.u * last.a / p.r)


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
    near = (1 + p.nu) * abs(Lambda) < 3  # further out, that form is never the better one
    Lambda = where(near, Lambda, 0.0)
    second_order = where(near, p.r * beyond_first_order(p.nu, Lambda), np.nan)
    bend = least_cancelling(
        (p.b * s.g, -p.r / (1 + o)),
        (second_order, -p.r * gap * np.exp(-Lambda), -p.E * s.u),
    )
    return -o * log_derivative(s) * ((1 + o) * bend / s.u)
