"""The twins of the three losses."""

from ..learning.losses import CrossEntropy, Deficit, LogMargin
from .arithmetic import Arithmetic
from .inputs import Real
from .number import Number
from .point import Point, Result
from .twins import LossTwin, cached_twin, twin


class _CurveLossTwin(LossTwin):
    def __init__(self, loss: CrossEntropy | LogMargin | Deficit, arithmetic: Arithmetic) -> None:
        self.curve = cached_twin(loss.curve, arithmetic)
        self.names = self.curve.names


@twin.register(CrossEntropy)
class CrossEntropyTwin(_CurveLossTwin):
    """−ln ℓ(z) or −ln(1 − ℓ(z)), with ℓ held to [clip, 1 − clip]. The edges count as inside."""

    def __init__(self, loss: CrossEntropy, arithmetic: Arithmetic) -> None:
        super().__init__(loss, arithmetic)
        self.clip = arithmetic.number(loss.clip)

    def _outside(self, point: Point) -> int:
        """−1 below the lower edge, 1 above the upper one, and 0 between them."""
        if self.clip.is_zero:
            return 0
        if (point.value() - self.clip).sign() < 0:
            return -1
        return int((point.complement() - self.clip).sign() < 0)

    def value(self, z: Real, positive: bool) -> Result:
        point = self.curve.at(z)
        if side := self._outside(point):
            return -((-self.clip).log1p() if positive == (side > 0) else self.clip.log())
        return -(point.log() if positive else point.log_complement())

    def derivative(self, z: Real, positive: bool) -> Result:
        point = self.curve.at(z)
        if self._outside(point):
            return self.clip.constant(0)
        return -point.log_derivative() if positive else point.hazard()


@twin.register(LogMargin)
class LogMarginTwin(_CurveLossTwin):
    """−ln(ℓ(yz)/ℓ(∞)): B eq. 10."""

    def value(self, z: Real, positive: bool) -> Result:
        return self.curve.at(z if positive else -z).log_deficit()

    def derivative(self, z: Real, positive: bool) -> Result:
        return (
            -self.curve.at(z).log_derivative() if positive else self.curve.at(-z).log_derivative()
        )


@twin.register(Deficit)
class DeficitTwin(_CurveLossTwin):
    """ℓ(∞) − ℓ(yz): A eq. 10, with the sign that descends."""

    def value(self, z: Real, positive: bool) -> Number:
        return self.curve.at(z if positive else -z).deficit()

    def derivative(self, z: Real, positive: bool) -> Number:
        return -self.curve.at(z).derivative() if positive else self.curve.at(-z).derivative()
