"""The constants of one smooth piece of a curve: the side of T before harvesting, or after.

With ν = 1/q, the substitution w = ln_q(K/N) turns A eqs. 5 and 7,

    dN/dt = −r N ln_q(N/K) − E N,    into    dw/dt = E − a w,    a = r − νE.

So a piece is known from its rates and from w₀, the w at its `start`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from .precise import difference, exprel_slope, ln_of_exp_q, ln_q_of_exp, precisely

FAR = 10_000  # e^(±FAR/2) times any float is out of range


def _constant(formula: Callable[["Piece"], Decimal]) -> "cached_property[Decimal]":
    return cached_property(precisely(formula))


@precisely
def shape(q: float) -> Decimal:
    """ν = 1/q."""
    return 1 / Decimal(q)


@precisely
def room(K: Decimal, N: Decimal, nu: Decimal) -> Decimal:
    """w = ln_q(K/N), which is 0 at the carrying capacity and grows as N falls."""
    return (K - N) / N if nu == 1 else ln_q_of_exp((K / N).ln(), nu)


@dataclass(frozen=True)
class Piece:
    r: Decimal
    E: Decimal  # the harvesting rate in force on this piece
    K: Decimal
    nu: Decimal
    start: Decimal
    w0: Decimal
    final_E: Decimal  # the harvesting rate in force as t → ∞

    @_constant
    def a(self) -> Decimal:
        return difference(self.r, self.nu * self.E)

    @_constant
    def minus_a(self) -> Decimal:
        return -self.a

    @_constant
    def minus_E_over_a(self) -> Decimal:
        return -self.E / self.a if self.a else Decimal(0)

    @_constant
    def over_a_squared(self) -> Decimal:
        return 1 / self.a**2 if self.a else Decimal(0)

    @_constant
    def b(self) -> Decimal:
        """−dw/dt at the start. N rises on the whole piece if b > 0, and falls if b < 0."""
        return difference(self.a * self.w0, self.E)

    @_constant
    def b_minus_r(self) -> Decimal:
        return difference(self.b, self.r)

    @_constant
    def u0(self) -> Decimal:
        """(K/N₀)^ν"""
        return 1 + self.nu * self.w0

    @_constant
    def L(self) -> Decimal:
        """ln(K/N₀)"""
        return ln_of_exp_q(self.w0, self.nu)

    @_constant
    def N0(self) -> Decimal:
        """N at the start. Beyond e^(±FAR) K, it only has to stay out of range."""
        return self.K * (-self.L).max(-FAR).min(FAR).exp()

    @_constant
    def rate0(self) -> Decimal:
        """N'/N at the start."""
        return self.b / self.u0

    @_constant
    def log_K(self) -> Decimal:
        return self.K.ln()

    @_constant
    def log_N0(self) -> Decimal:
        return difference(self.log_K, self.L)

    @_constant
    def w0_by_nu(self) -> Decimal:
        """∂w₀/∂ν at a fixed N₀."""
        return self.L**2 * exprel_slope(self.nu * self.L)

    @_constant
    def rate0_by_nu(self) -> Decimal:
        """∂(N'/N)/∂ν at the start, at a fixed N₀."""
        return -self.r * self.L**2 * exprel_slope(-self.nu * self.L)

    # The rest describe the limit as t → ∞, and exist where r > ν · final_E.

    @_constant
    def final_w(self) -> Decimal:
        return self.final_E / (self.r - self.nu * self.final_E)

    @_constant
    def final_L(self) -> Decimal:
        return ln_of_exp_q(self.final_w, self.nu)

    @_constant
    def final_N(self) -> Decimal:
        return self.K * (-self.final_L.min(FAR)).exp()

    @_constant
    def log_final_N(self) -> Decimal:
        return difference(self.log_K, self.final_L)

    @_constant
    def final_L_by_nu(self) -> Decimal:
        return self.final_L**2 * exprel_slope(-self.nu * self.final_L) * self.final_u

    @_constant
    def final_u(self) -> Decimal:
        return 1 + self.nu * self.final_w

    @_constant
    def transient(self) -> Decimal:
        """(w − final_w)/final_u = transient · e^(−as) − shortfall."""
        return self.b / self.a / self.final_u

    @_constant
    def shortfall(self) -> Decimal:
        return self.final_w / self.final_u if self.final_E != self.E else Decimal(0)

    @precisely
    def crossing(self, w: Decimal) -> Decimal | None:
        """The time at which the piece, continued both ways, passes `w`. None if it never does."""
        if not self.b:
            return None
        decay = difference(self.a * w, self.E) / self.b  # e^(−as)
        if decay <= 0:
            return None
        if decay < Decimal("0.5"):
            return self.start - decay.ln() / self.a
        return self.start - ln_of_exp_q((w - self.w0) / self.b, self.a)
