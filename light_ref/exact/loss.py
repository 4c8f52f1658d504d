"""What the twin of any loss offers, as functions of the logit z and the label."""

from abc import ABC, abstractmethod
from typing import Any

from .curve import Result
from .inputs import Real
from .numbers.arithmetic import Arithmetic
from .twins import cached_twin


class LossTwin(ABC):
    """A loss's parameters, as numbers of one `Arithmetic`."""

    def __init__(self, loss: Any, arithmetic: Arithmetic) -> None:
        self.curve = cached_twin(loss.curve, arithmetic)

    @abstractmethod
    def value(self, z: Real, positive: bool) -> Result: ...

    @abstractmethod
    def derivative(self, z: Real, positive: bool) -> Result: ...

    @abstractmethod
    def second_derivative(self, z: Real, positive: bool) -> Result: ...

    @abstractmethod
    def gradient(self, z: Real, positive: bool, name: str) -> Result:
        """The derivative of the value in the named parameter of the curve."""


class MarginLossTwin(LossTwin):
    """A loss that is a function f of the margin m = yz, with y = ±1."""

    @abstractmethod
    def of_margin(self, m: Real) -> Result:
        """f(m)."""

    @abstractmethod
    def slope(self, m: Real) -> Result:
        """f'(m)."""

    @abstractmethod
    def curvature(self, m: Real) -> Result:
        """f''(m)."""

    @abstractmethod
    def of_parameter(self, m: Real, name: str) -> Result:
        """∂f(m)/∂name."""

    def value(self, z: Real, positive: bool) -> Result:
        return self.of_margin(z if positive else -z)

    def derivative(self, z: Real, positive: bool) -> Result:
        return self.slope(z) if positive else -self.slope(-z)

    def second_derivative(self, z: Real, positive: bool) -> Result:
        return self.curvature(z if positive else -z)

    def gradient(self, z: Real, positive: bool, name: str) -> Result:
        return self.of_parameter(z if positive else -z, name)
