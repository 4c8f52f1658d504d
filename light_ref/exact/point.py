"""A curve at one time, and the quantities that follow from N and its logarithmic derivatives."""

import math
from abc import ABC, abstractmethod

from .errors import Undefined
from .number import Number

# An infinite result is a float.
Result = Number | float


class Point(ABC):
    @abstractmethod
    def value(self) -> Number:
        """N."""

    @abstractmethod
    def log(self) -> Result:
        """ln N."""

    @abstractmethod
    def log_derivative(self) -> Result:
        """N'/N."""

    @abstractmethod
    def derivative(self) -> Number:
        """N'."""

    @abstractmethod
    def second_derivative(self) -> Number:
        """N''."""

    @abstractmethod
    def gradient(self, name: str) -> Result:
        """∂N/∂name."""

    @abstractmethod
    def log_deficit(self) -> Result:
        """ln(N(∞)/N), for an increasing curve."""

    @abstractmethod
    def deficit(self) -> Number:
        """N(∞) − N, for an increasing curve."""

    def complement(self) -> Number:
        """1 − N."""
        return 1 - self.value()

    def log_complement(self) -> Result:
        """ln(1 − N)."""
        complement = self.complement()
        sign = complement.sign()
        if sign < 0:
            raise Undefined
        if sign == 0:
            return -math.inf
        return complement.log() if complement.below(-1) else (-self.value()).log1p()

    def hazard(self) -> Number:
        """N'/(1 − N)."""
        complement = self.complement()
        if complement.sign() <= 0:
            raise Undefined
        return self.derivative() / complement


class Vanished(Point):
    """The limit at t = ±∞ where N tends to 0, with N'/N tending to `rate`."""

    def __init__(self, rate: Result, limit: Number) -> None:
        self.rate, self.limit, self.zero = rate, limit, limit.constant(0)

    def value(self) -> Number:
        return self.zero

    def log(self) -> Result:
        return -math.inf

    def log_derivative(self) -> Result:
        return self.rate

    def derivative(self) -> Number:
        return self.zero

    def second_derivative(self) -> Number:
        return self.zero

    def gradient(self, name: str) -> Result:
        return self.zero

    def log_deficit(self) -> Result:
        return math.inf

    def deficit(self) -> Number:
        return self.limit
