"""The exact twin of `Eq11Loss`. Importing this module lets `exact.loss` and `replay` take it."""

from ..exact.closed_form import Piece
from ..exact.curve import Result
from ..exact.definition1 import Definition1Gradient, Definition1Twin
from ..exact.inputs import Real
from ..exact.loss import MarginLossTwin
from ..exact.numbers.arithmetic import Arithmetic
from ..exact.numbers.number import Number
from ..exact.twins import twin
from .training import Eq11Loss


@twin.register(Eq11Loss)
class Eq11Twin(MarginLossTwin):
    """A eq. 11 is the true slope of eq. 9 with its T moved to 0 and its K times e^(rT − E/r)."""

    def __init__(self, loss: Eq11Loss, arithmetic: Arithmetic) -> None:
        curve = self.curve = Definition1Twin(loss.curve, arithmetic)
        true, self.flip_sign = curve.piece, loss.flip_sign
        K = true.K * (curve.r * curve.T - curve.E / curve.r).exp()
        curve.piece = Piece(arithmetic, r=true.r, E=true.E, K=K, T=true.zero, w_T=true.w_T)

    def of_margin(self, m: Real) -> Result:
        return self.curve.at(m).deficit() if self.flip_sign else self.curve.at(m).value()

    def slope(self, m: Real) -> Result:
        slope = self.curve.at(m).derivative()
        return -slope if self.flip_sign else slope

    def curvature(self, m: Real) -> Result:
        curvature = self.curve.at(m).second_derivative()
        return -curvature if self.flip_sign else curvature

    def of_parameter(self, m: Real, name: str) -> Result:
        gradient = _MovedGradient(self.curve, m, name)
        return gradient.deficit() if self.flip_sign else gradient.value()


class _MovedGradient(Definition1Gradient):
    """T acts through the factor e^(rT − E/r) alone."""

    def log_limit(self) -> Number:
        curve = self.curve
        of_rT = {"r": curve.T, "T": curve.r}.get(self.name, self.piece.zero)
        return super().log_limit() + of_rT - self.of_E_over_r()

    def log_deficit(self) -> Number:
        return self.piece.zero if self.name == "T" else super().log_deficit()
