"""What a formula may ask of a number. Each formula is written once, for every kind.

`Interval` is quick and settles nearly every case. `NearRational` also keeps rationals exact, which
settles zeros and rounding ties. `Dual` wraps either and carries derivatives. `Huge` stands for an
exponential that none of them can hold.
"""

from abc import ABC, abstractmethod
from typing import Any


class Number(ABC):
    """A real number with a proven error bound. Arithmetic also accepts ints and Fractions."""

    __slots__ = ()

    @abstractmethod
    def __add__(self, other: Any) -> "Number": ...

    @abstractmethod
    def __mul__(self, other: Any) -> "Number": ...

    @abstractmethod
    def __truediv__(self, other: Any) -> "Number": ...

    @abstractmethod
    def __neg__(self) -> "Number": ...

    @abstractmethod
    def constant(self, x: Any) -> "Number":
        """An int, float or Fraction as a number of this kind and precision."""

    @abstractmethod
    def enclosure(self) -> Any:
        """An `Interval` that holds the number."""

    @abstractmethod
    def exp(self) -> "Number": ...

    @abstractmethod
    def log(self) -> "Number": ...

    @property
    @abstractmethod
    def is_zero(self) -> bool:
        """Whether it is certainly zero. False means "not known", so it only selects shortcuts."""

    def sign(self) -> int:
        """−1, 0 or 1, for certain. Raises `Undecided` otherwise."""
        return self.enclosure().sign()

    def magnitude_below_2_to(self, power: int) -> bool:
        """Whether the magnitude is certainly below 2^power."""
        return self.enclosure().magnitude_below_2_to(power)

    def __sub__(self, other: Any) -> "Number":
        return self + -other

    def __rsub__(self, other: Any) -> "Number":
        return -self + other

    def __radd__(self, other: Any) -> "Number":
        return self + other

    def __rmul__(self, other: Any) -> "Number":
        return self * other

    def __rtruediv__(self, other: Any) -> "Number":
        return self.constant(other) / self

    def expm1(self) -> "Number":
        return self.exp() - 1

    def log1p(self) -> "Number":
        return (self + 1).log()

    def power(self, p: "Number") -> "Number":
        """x^p, for x > 0."""
        return (p * self.log()).exp()

    def power1pm1(self, p: "Number") -> "Number":
        """(1 + x)^p − 1."""
        return (self + 1).power(p) - 1
