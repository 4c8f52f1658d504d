"""The closed forms of a piece at one time, in the notation of `piece`.

Where two forms are equal on paper, the one chosen avoids a cancellation between irrational
numbers. No precision could prove such a difference to be zero.
"""

from abc import abstractmethod
from typing import TYPE_CHECKING

from .errors import Overflow, TooLarge, Undefined
from .number import Number
from .point import Point, Result

if TYPE_CHECKING:
    from .piece import Piece


class PiecePoint(Point):
    """A piece at time t. For t = None it has settled at +∞, where e^(−aτ) and τ e^(−aτ) are 0."""

    def __init__(self, piece: "Piece", t: Number | None, harvested: bool) -> None:
        self.piece, self.t, self.harvested = piece, t, harvested
        if t is None:
            self.tau = self.decay = piece.arithmetic.number(0)
            self.at_origin = False
        else:
            self.tau = t - piece.origin
            self.decay = (-piece.a * self.tau).exp()
            self.at_origin = self.tau.is_zero
        # At the anchor N is given. Formulas keep its first-order term in τ, for sensitivities.
        self.anchored = self.at_origin and piece.anchor is not None
        if piece.a_sign:
            self.gap = piece.start_gap * self.decay
            self.w = piece.level + self.gap
        else:
            self.w = piece.start * self.decay + piece.E * self.integral()

    def integral(self) -> Number:
        """∫ e^(−as) ds from 0 to τ. At a = 0 the term in a is kept, for sensitivities."""
        a, tau = self.piece.a, self.tau
        return (1 - self.decay) / a if self.piece.a_sign else tau * (1 - a * tau / 2)

    def moment(self) -> Number:
        """∫ s e^(−as) ds from 0 to τ."""
        a, tau = self.piece.a, self.tau
        if self.piece.a_sign:
            return (self.integral() - tau * self.decay) / a
        return tau * tau * (3 - 2 * a * tau) / 6

    def descent(self) -> Number:
        """−w'."""
        piece = self.piece
        return piece.a * self.gap if piece.a_sign else piece.a * self.w - piece.E

    def excess(self) -> Number:
        """w less its value at +∞."""
        final = self.piece.final
        return self.gap if final is self.piece else self.w - final.level

    def anchored_value(self) -> Number:
        return (1 + self.tau * self.log_derivative()) * self.piece.anchor

    def times(self, factor: Number) -> Number:
        """N · factor."""
        return self.value() * factor

    @abstractmethod
    def log_derivative(self) -> Number: ...

    @abstractmethod
    def log_headroom(self) -> Number:
        """ln(K/N)."""

    def derivative(self) -> Number:
        return self.times(self.log_derivative())

    def gradient(self, name: str) -> Number:
        return self.times(self.piece.log_gradient(self, name))

    def log_complement(self) -> Result:
        if near := self._approach_to_one():
            rho, fall = near
            return rho.log() + (-fall).log1p()
        return super().log_complement()

    def hazard(self) -> Number:
        if self.t is None and (self.piece.limit - 1).is_zero:
            return self.piece.a  # the limit of 0/0
        if near := self._approach_to_one():
            return self.piece.a * (1 - near[1])
        return super().hazard()

    def _approach_to_one(self) -> tuple[Number, Number] | None:
        """(ρ, f) with 1 − N = ρ (1 − f) and N'/(1 − N) = a (1 − f), far into a tail that ends at 1.

        There ρ = gap·a/r, and in each series f = (1 + ν) ρ/2 · (1 + θ) with |θ| < 2^−bits. Both
        ln ρ and a can be rounding ties, which only the sign of f then decides.
        """
        piece, arithmetic = self.piece, self.piece.arithmetic
        if (
            not arithmetic.rational
            or arithmetic.differentiate
            or self.anchored
            or piece.a_sign <= 0
        ):
            return None
        tiny = self.gap.below(-2 * arithmetic.bits) and self.gap.sign() > 0
        if not (tiny and (piece.limit - 1).is_zero):
            return None
        rho, nu = self.gap * piece.a / piece.r, 0 if piece.q is None else 1 / piece.q
        return rho, (1 + nu) * rho / 2 * (1 + arithmetic.unknown_below(-arithmetic.bits))


class GompertzPoint(PiecePoint):
    """N = K e^(−w): A eq. 8."""

    def value(self) -> Number:
        if self.anchored:
            return self.anchored_value()
        if self.w.below(20):
            return self.piece.K * (-self.w).exp()
        return self.times(self.w.constant(1))

    def log(self) -> Number:
        return self.anchored_value().log() if self.anchored else self.piece.K.log() - self.w

    def log_headroom(self) -> Number:
        return self.w

    def times(self, factor: Number) -> Number:
        if self.anchored or self.w.below(20):
            return self.value() * factor
        sign = factor.sign()
        if sign == 0:
            return factor
        try:  # N alone may be out of range, so the product is formed in logarithms
            return (self.log() + (factor * sign).log()).exp() * sign
        except TooLarge as error:
            raise Overflow(sign, error.final) from None

    def complement(self) -> Number:
        log = self.log()
        if not log.below(20) and log.sign() > 0:
            raise Undefined  # N is too large to form, and every use needs N ≤ 1
        return 1 - self.value() if self.anchored else -log.expm1()

    def log_derivative(self) -> Number:
        return self.descent()

    def second_derivative(self) -> Number:
        rate = self.descent()
        return self.times(rate * (rate - self.piece.r))

    def log_deficit(self) -> Number:
        return self.excess()

    def deficit(self) -> Number:
        limit, excess = self.piece.final.limit, self.excess()
        if self.anchored or not excess.below(0):
            return limit - self.value()
        return -limit * (-excess).expm1()


class RichardsPoint(PiecePoint):
    """N = K u^(−q) with u = 1 + νw. At q = 1 this is A eq. 6."""

    def __init__(self, piece: "Piece", t: Number | None, harvested: bool) -> None:
        super().__init__(piece, t, harvested)
        assert piece.q is not None
        self.q = piece.q
        self.u = self.w / self.q + 1
        if self.u.sign() <= 0:
            raise Undefined  # at or past the pole

    def value(self) -> Number:
        return self.anchored_value() if self.anchored else self.piece.K / self.u.power(self.q)

    def log(self) -> Number:
        if self.anchored or not (self.piece.K - 1).is_zero:
            return self.value().log()  # ln K − ln(K/N) would not cancel exactly
        return self.piece.K.log() - self.log_headroom()

    def log_headroom(self) -> Number:
        return self.q * (self.w / self.q).log1p()

    def complement(self) -> Number:
        K = self.piece.K
        if self.anchored or not self.w.below(0):
            return 1 - self.value()
        return (1 - K) - K * (self.w / self.q).power1pm1(-self.q)

    def log_derivative(self) -> Number:
        piece = self.piece
        if piece.a_sign and (braking := piece.r / (piece.a * self.u)).below(-1):
            return self.q * piece.a * (1 - braking)  # the same, but exact in its limit qa
        return self.descent() / self.u

    def second_derivative(self) -> Number:
        piece = self.piece
        if piece.a_sign == 0 and self.anchored and not piece.arithmetic.differentiate:
            # N'' = N E (E + r)/u², and u² can be rational though u is not.
            inverse_square = (self.value() / piece.K).power(2 / self.q)
            return self.times(piece.E * (piece.E + piece.r) * inverse_square)
        rate = self.log_derivative()
        return self.times(rate * (rate - piece.r / self.u))

    def _relative_excess(self) -> Number:
        """u/u(∞) − 1."""
        final = self.piece.final
        return self.excess() * final.a / (final.r * self.q)

    def log_deficit(self) -> Number:
        return self.q * self._relative_excess().log1p()

    def deficit(self) -> Number:
        limit, excess = self.piece.final.limit, self._relative_excess()
        if self.anchored or not excess.below(0):
            return limit - self.value()
        return -limit * excess.power1pm1(-self.q)
