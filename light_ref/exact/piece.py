"""One smooth piece of a curve: the solution of a linear equation in disguise.

Put w = ((K/N)^ν − 1)/ν, which is ln(K/N) at ν = 0. Then A eqs. 5 and 7 both become

    w' = E − a w,   a = r − νE
    w = level + gap,   level = E/a,   gap = (w(0) − level) e^(−aτ)

with τ the time since the piece's origin. At a = 0 the solution is w(0) + Eτ.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property

from .arithmetic import Arithmetic
from .inputs import Real
from .number import Number
from .point import Point, Vanished
from .solutions import GompertzPoint, PiecePoint, RichardsPoint

# Stands for −∞ where a piece is constant or unbounded there. For any float parameters, whatever
# grows with e^(−aτ) then passes 2^(2^2100), which the drivers read as infinite.
FAR_PAST = Fraction(-(2**4400))


class Piece(ABC):
    """The constants of a piece. `q` is None for Gompertz, and `a_sign` is the exact sign of a."""

    arithmetic: Arithmetic
    K: Number
    r: Number
    E: Number
    q: Number | None
    a: Number
    a_sign: int
    origin: Number
    start: Number  # w at the origin
    anchor: Number | None  # N at the origin, where that is known without going through w

    @property
    @abstractmethod
    def final(self) -> "Piece":
        """The piece that holds as t → ∞."""

    @abstractmethod
    def log_gradient(self, point: PiecePoint, name: str) -> Number:
        """∂ ln N/∂name."""

    @cached_property
    def level(self) -> Number:
        return self.E / self.a

    @cached_property
    def start_gap(self) -> Number:
        return self.start - self.level

    @cached_property
    def limit(self) -> Number:
        """N* = K (a/r)^q, or K e^(−E/r): the value where w = level."""
        if self.a_sign <= 0:
            return self.arithmetic.number(0)
        if self.q is None:
            return self.K * (-self.level).exp()
        return self.K * (self.a / self.r).power(self.q)

    def at(self, t: Real, harvested: bool = True) -> Point:
        if t == math.inf:
            if self.a_sign > 0:
                return self._point(None, harvested)
            return Vanished(self.a * self.q, self.limit)
        if t == -math.inf:
            if self.a_sign > 0 and self.start_gap.sign() > 0:
                return Vanished(math.inf if self.q is None else self.a * self.q, self.final.limit)
            return self._point(self.arithmetic.number(FAR_PAST), harvested)
        return self._point(self.arithmetic.parameter("t", t), harvested)

    def _point(self, t: Number | None, harvested: bool) -> Point:
        return (GompertzPoint if self.q is None else RichardsPoint)(self, t, harvested)
