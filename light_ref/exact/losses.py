"""The twins of the losses of a curve ℓ, whose limit is ℓ(∞)."""

from ..learning import CrossEntropy, Deficit, Excess, LogMargin
from .curve import Point, Result
from .gradient import gradient_at
from .inputs import Real
from .loss import LossTwin, MarginLossTwin
from .numbers.arithmetic import Arithmetic
from .twins import twin


@twin.register(CrossEntropy)
class CrossEntropyTwin(LossTwin):
    """−ln ℓ(z) or −ln(1 − ℓ(z)), with ℓ held to [clip, 1 − clip]. The edges count as inside."""

    def __init__(self, loss: CrossEntropy, arithmetic: Arithmetic) -> None:
        super().__init__(loss, arithmetic)
        self.clip, self.zero = arithmetic.number(loss.clip), arithmetic.number(0)

    def value(self, z: Real, positive: bool) -> Result:
        point = self.curve.at(z)
        if side := self._clipped(point):
            return -((-self.clip).log1p() if positive == (side > 0) else self.clip.log())
        return -(point.log() if positive else point.log_complement())

    def derivative(self, z: Real, positive: bool) -> Result:
        point = self.curve.at(z)
        if self._clipped(point):
            return self.zero
        return -point.log_derivative() if positive else point.hazard()

    def second_derivative(self, z: Real, positive: bool) -> Result:
        point = self.curve.at(z)
        if self._clipped(point):
            return self.zero
        return -point.log_second_derivative() if positive else point.hazard_derivative()

    def gradient(self, z: Real, positive: bool, name: str) -> Result:
        if not self.clip.is_zero and self._clipped(self.curve.at(z)):
            return self.zero
        gradient = gradient_at(self.curve, z, name)
        return -(gradient.log() if positive else gradient.log_complement())

    def _clipped(self, point: Point) -> int:
        """−1 below the lower edge, 1 above the upper one, and 0 between them."""
        if self.clip.is_zero:
            return 0
        if (point.value() - self.clip).sign() < 0:
            return -1
        return int((point.complement() - self.clip).sign() < 0)


@twin.register(LogMargin)
class LogMarginTwin(MarginLossTwin):
    """ln(ℓ(∞)/ℓ(m)): B eq. 10."""

    def of_margin(self, m: Real) -> Result:
        return self.curve.at(m).log_deficit()

    def slope(self, m: Real) -> Result:
        return -self.curve.at(m).log_derivative()

    def curvature(self, m: Real) -> Result:
        return -self.curve.at(m).log_second_derivative()

    def of_parameter(self, m: Real, name: str) -> Result:
        return gradient_at(self.curve, m, name).log_deficit()


@twin.register(Deficit)
class DeficitTwin(MarginLossTwin):
    """ℓ(∞) − ℓ(m): A eq. 10, with the sign that descends on an increasing curve."""

    def of_margin(self, m: Real) -> Result:
        return self.curve.at(m).deficit()

    def slope(self, m: Real) -> Result:
        return -self.curve.at(m).derivative()

    def curvature(self, m: Real) -> Result:
        return -self.curve.at(m).second_derivative()

    def of_parameter(self, m: Real, name: str) -> Result:
        return gradient_at(self.curve, m, name).deficit()


@twin.register(Excess)
class ExcessTwin(MarginLossTwin):
    """ℓ(m) − ℓ(∞): A eq. 10 as it stands, for a decreasing curve."""

    def of_margin(self, m: Real) -> Result:
        return -self.curve.at(m).deficit()

    def slope(self, m: Real) -> Result:
        return self.curve.at(m).derivative()

    def curvature(self, m: Real) -> Result:
        return self.curve.at(m).second_derivative()

    def of_parameter(self, m: Real, name: str) -> Result:
        return -gradient_at(self.curve, m, name).deficit()
