"""The exact twin of `Eq11Loss`. Importing this module lets `exact.loss` and `replay` take it."""

from ..exact.arithmetic import Arithmetic
from ..exact.definition1 import Definition1Piece
from ..exact.errors import Overflow
from ..exact.inputs import Real
from ..exact.number import Number
from ..exact.point import Point
from ..exact.twins import LossTwin, cached_twin, twin
from .training import Eq11Loss


@twin.register(Eq11Loss)
class Eq11Twin(LossTwin):
    """A eq. 11 is the true slope of eq. 9 with its T moved to 0 and its K times e^(rT − E/r)."""

    def __init__(self, loss: Eq11Loss, arithmetic: Arithmetic) -> None:
        curve = cached_twin(loss.curve, arithmetic)
        self.names, self.flip_sign = curve.names, loss.flip_sign
        self.piece = Definition1Piece(curve)
        self.piece.K *= (curve.r * curve.T - curve.E / curve.r).exp()
        self.piece.origin, self.piece.anchor = arithmetic.number(0), None

    def value(self, z: Real, positive: bool) -> Number:
        point = self._at(z, positive)
        try:
            return point.deficit() if self.flip_sign else point.value()
        except Overflow as error:
            raise Overflow(-1 if self.flip_sign else 1, error.final) from None

    def derivative(self, z: Real, positive: bool) -> Number:
        sign = 1 if positive != self.flip_sign else -1
        try:
            return sign * self._at(z, positive).derivative()
        except Overflow as error:
            raise Overflow(sign * error.sign, error.final) from None

    def _at(self, z: Real, positive: bool) -> Point:
        return self.piece.at(z if positive else -z)
