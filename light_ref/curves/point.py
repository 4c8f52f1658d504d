"""The closed form of the growth curve at a time t (A eqs. 6 and 8, and every q between).

On a piece (see `piece`), with s = t − start and x = −as:

    g = e^x,    I = (1 − g)/a,    w = w₀ g + E I,    u = 1 + νw = (K/N)^ν.

For s ≥ 0 no term is negative, so E = r, E > r and ν → 0 cancel nothing. The formulas ignore
overflow and underflow: `stack` repeats them on Wide numbers where either occurs.
"""

from typing import Any, NamedTuple

import numpy as np

from .piece import FAR
from .wide import Number, fade, narrow, select, unsaturated

_ONE = np.float64(1)


class Form(NamedTuple):
    """What the curves of a stack have in common. It picks the formulas."""

    family: type["Point"]
    segments: int
    unit: bool  # K = 1
    bounded: bool  # N ≤ 1 throughout
    topped: bool  # K > 1, and harvesting stops N from rising past 1
    remote: bool  # a piece starts far from K
    backward: bool  # a harvested piece serves before its start
    harvested: bool  # E > 0 on some piece
    critical: bool  # a = 0 on some piece


class Point:
    """A Richards curve at the times `t`. `piece` holds the constants in force at each."""

    def __init__(self, form: Form, piece: Any, t: Number) -> None:
        self.form, self.piece, self.t = form, piece, t
        self.s = t - piece.start
        self.x = piece.minus_a * self.s
        self.g = np.exp(self.x)
        self.w = self.g * piece.w0
        if form.harvested:
            harvest = np.expm1(self.x)
            harvest *= piece.minus_E_over_a  # E I
            if form.critical:
                harvest = select(piece.minus_a == 0, piece.E * self.s, harvest)
            self.w += harvest
        if form.backward:
            self._rewind()
        else:
            self.u = self._power(self.w)

    def _power(self, w: Number) -> Number:
        return _ONE + self.piece.nu * w

    def _rewind(self) -> None:
        """For s < 0 the terms differ in sign, and u may fall through 0: the pole."""
        piece, integral = self.piece, self.integral()
        w = select(self.rewound(), piece.w0 - piece.b * integral, self.w)
        u = self._power(w)
        if not isinstance(self, Gompertz):
            u = select((u < 0.5) & (self.x < 0), piece.u0 * self.g + piece.r * integral, u)
            w, u = select(u < 0, np.nan, w), select(u < 0, np.nan, u)
        self.w, self.u = w, u

    def rewound(self) -> Any:
        """Where w₀ g and E I grow and differ in sign, so that w = w₀ − b I is the better form."""
        return (self.s < 0) & (self.x > 0)

    def integral(self) -> Number:
        """I = ∫₀ˢ e^(−aσ) dσ"""
        minus_a = self.piece.minus_a
        if self.form.critical:
            flat = minus_a == 0
            return select(flat, self.s, np.expm1(self.x) / select(flat, _ONE, minus_a))
        return np.expm1(self.x) / minus_a

    def ln_exp_q(self, v: Number) -> Number:
        """ln(1 + νv)/ν, the logarithm of the number whose ln_q is v."""
        return unsaturated(np.log1p(self.piece.nu * v), self.x) / self.piece.nu

    def depth(self) -> Number:
        """Λ = ln(K/N)"""
        if self.form.backward and not isinstance(self, Gompertz):
            small = self.u < 0.5  # towards the pole, u is known better than w
            logarithm = np.log(self.u) / self.piece.nu
            return select(small, logarithm, self.ln_exp_q(select(small, 0.0, self.w)))
        return self.ln_exp_q(self.w)

    def drop(self) -> Number:
        """ln(N₀/N) = ln(u/u₀)/ν, where u/u₀ = 1 − ν (N'/N)₀ I."""
        piece = self.piece
        v = -piece.rate0 * self.integral()
        small = piece.nu * v < -0.5  # 1 + νv would cancel
        far = unsaturated(np.log(self.u / piece.u0), self.x) / piece.nu
        return select(small, far, self.ln_exp_q(select(small, 0.0, v)))

    def _from_nearer(self, capacity: Number, start: Number) -> tuple[Number, Number]:
        """A level, K or N₀, and ln(level/N). Rounding grows with that distance: take the nearer."""
        depth, drop = self.depth(), self.drop()
        nearer = (abs(drop) < abs(depth)) & (abs(drop) < FAR / 2)
        return select(nearer, start, capacity), select(nearer, drop, depth)

    def value(self, factor: Number = None) -> Number:
        """N, or factor · N. The factor comes in first, because N may underflow before it does."""
        if self.form.remote:
            level, depth = self._from_nearer(self.piece.K, self.piece.N0)
        else:
            level, depth = self.piece.K, self.depth()
        return fade(level if factor is None else factor * level, depth)

    def log(self) -> Number:
        """ln N"""
        if self.form.unit:
            log = -self.depth()
        else:
            level, depth = self._from_nearer(self.piece.log_K, self.piece.log_N0)
            log = level - depth
        if self.form.topped:  # N* may be 1, and 1 − N then comes from the distance to N* alone
            deficit = self.log_deficit()
            log = select(deficit < 2.0**-6, self.piece.log_final_N - deficit, log)
        if self.form.critical:  # ln N ~ −q ln t: too slow for any finite time to stand for ∞
            log = select((narrow(self.t) == np.inf) & (self.piece.minus_a == 0), -np.inf, log)
        return log

    def odds(self, factor: Number = _ONE) -> Number:
        """factor · N/(1 − N)"""
        return self.value(factor / (0.0 - np.expm1(self.log())))  # 0 − keeps the zero positive

    def log_complement(self) -> Number:
        """ln(1 − N) = −ln(1 + N/(1 − N)), which cancels at neither end. NaN where N > 1."""
        odds = self.odds()
        if not self.form.bounded:
            odds = select(odds < 0, np.nan, odds)
        return -unsaturated(np.log1p(odds), self.x)

    def log_derivative(self) -> Number:
        """N'/N = −w'/u"""
        return self.piece.b * self.g / self.u

    def derivative(self) -> Number:
        """N', from the right at T. It corrects A eq. 11."""
        return self.value(self.log_derivative())

    def second_derivative(self) -> Number:
        """N'' = N' (b g − r)/u, from the differential equation."""
        piece = self.piece
        near = piece.b_minus_r + piece.b * np.expm1(self.x)
        bend = select(abs(self.x) < 0.5, near, piece.b * self.g - piece.r)
        return self.value(self.log_derivative() * bend / self.u)

    def log_deficit(self) -> Number:
        """ln(N(∞)/N), for a rising curve."""
        gap = self.piece.transient * self.g
        return self.ln_exp_q(gap - self.piece.shortfall if self.form.harvested else gap)


class Verhulst(Point):
    """ν = 1, where N = K/(1 + w) needs no logarithm (A eq. 6)."""

    def _power(self, w: Number) -> Number:
        return _ONE + w

    def ln_exp_q(self, v: Number) -> Number:
        return unsaturated(np.log1p(v), self.x)

    def value(self, factor: Number = None) -> Number:
        return (self.piece.K if factor is None else factor * self.piece.K) / self.u

    def odds(self, factor: Number = _ONE) -> Number:
        if self.form.unit:
            return factor / self.w
        return super().odds(factor)


class Gompertz(Point):
    """The limit ν → 0, where N = K e^(−w) (A eq. 8)."""

    def _power(self, w: Number) -> Number:
        return _ONE

    def ln_exp_q(self, v: Number) -> Number:
        return v

    def drop(self) -> Number:
        return -self.piece.b * self.integral()

    def log_derivative(self) -> Number:
        return self.piece.b * self.g
