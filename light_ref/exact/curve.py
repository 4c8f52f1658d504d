"""What the twin of any curve offers: a `Point` for each time, with every function of t."""

import math
from abc import ABC, abstractmethod

from .errors import Undefined
from .inputs import Real
from .numbers.number import Number

# An infinite result is a float.
Result = Number | float


class Point(ABC):
    """A curve N at one time. N* is its limit as t → ∞."""

    @abstractmethod
    def value(self) -> Number:
        """N."""

    @abstractmethod
    def derivative(self) -> Number:
        """N'."""

    @abstractmethod
    def second_derivative(self) -> Number:
        """N''."""

    @abstractmethod
    def log(self) -> Result:
        """ln N."""

    @abstractmethod
    def log_derivative(self) -> Result:
        """(ln N)' = N'/N."""

    @abstractmethod
    def log_second_derivative(self) -> Result:
        """(ln N)''."""

    @abstractmethod
    def deficit(self) -> Number:
        """N* − N."""

    @abstractmethod
    def log_deficit(self) -> Result:
        """ln(N*/N), for an increasing curve."""

    @abstractmethod
    def complement(self) -> Number:
        """1 − N."""

    def positive_complement(self) -> Number:
        """1 − N, for a quantity that exists only where N < 1."""
        complement = self.complement()
        if complement.sign() <= 0:
            raise Undefined
        return complement

    def log_complement(self) -> Result:
        """ln(1 − N)."""
        complement = self.complement()
        sign = complement.sign()
        if sign < 0:
            raise Undefined
        if sign == 0:
            return -math.inf
        return complement.log() if complement.magnitude_below_2_to(-1) else (-self.value()).log1p()

    @abstractmethod
    def hazard(self) -> Number:
        """N'/(1 − N), the derivative of −ln(1 − N), for a curve below 1."""

    @abstractmethod
    def hazard_derivative(self) -> Number:
        """The second derivative of −ln(1 − N), for a curve below 1."""


class CurveTwin(ABC):
    """A curve's parameters, as numbers of one `Arithmetic`."""

    @abstractmethod
    def at(self, t: Real) -> Point:
        """The curve at t, which may be infinite but is not NaN."""
