"""Numbers whose rational part stays exact: e^scale · (head + tail).

`scale` and `head` are Fractions and `tail` is an `Interval`. Rational terms cancel exactly, so a
zero is found to be zero and a tie to be a tie. A remainder such as e^(−10^6) keeps all its
digits in the tail, however much larger the head is.
"""

from fractions import Fraction
from typing import Any

from ..errors import Undefined
from .interval import Interval
from .number import Number

ZERO, ONE = Fraction(0), Fraction(1)
# A rational power longer than this cannot cancel against floats, so an interval serves.
POWER_BITS = 1 << 14


class NearRational(Number):
    __slots__ = ("head", "scale", "tail")

    def __init__(self, head: Fraction, tail: Interval, scale: Fraction = ZERO) -> None:
        if head and not tail.magnitude_below_2_to(_magnitude(head) - 2):
            head, tail = ZERO, tail + head  # a head that does not dominate would only cancel later
        self.head, self.tail = head, tail
        self.scale = ZERO if self.is_zero else scale

    @staticmethod
    def of(x: Any, bits: int) -> "NearRational":
        return NearRational(Fraction(x), Interval(0, 0, 0, bits))

    def constant(self, x: Any) -> "NearRational":
        return x if type(x) is NearRational else NearRational.of(x, self.tail.bits)

    @property
    def is_zero(self) -> bool:
        return not self.head and self.tail.is_zero

    def sign(self) -> int:
        return self._body().sign()

    def enclosure(self) -> Interval:
        if not self.scale:
            return self._body()
        return self._body() * self._exp(self.scale)

    def _body(self) -> Interval:
        return self.tail + self.head

    def _exp(self, x: Fraction) -> Interval:
        bits = self.tail.bits
        return Interval.of(x, bits + max(0, _magnitude(x))).exp().at(bits)

    def _rescaled(self, scale: Fraction) -> "NearRational":
        """The same number, written with another scale."""
        difference = self.scale - scale
        if abs(difference) < 1:
            change = self._body() * self.tail.constant(difference).expm1()
            return NearRational(self.head, self.tail + change, scale)
        return NearRational(ZERO, self._body() * self._exp(difference), scale)

    def __neg__(self) -> "NearRational":
        return NearRational(-self.head, -self.tail, self.scale)

    def __add__(self, other: Any) -> "NearRational":
        x, y = self, self.constant(other)
        if x.is_zero or y.is_zero:
            return y if x.is_zero else x
        if x.scale != y.scale:
            if not x._dominates(y):
                x, y = y, x
            y = y._rescaled(x.scale)
        return NearRational(x.head + y.head, x.tail + y.tail, x.scale)

    def _dominates(self, other: "NearRational") -> bool:
        """Whether a sum should keep this scale. Either choice is right; this one stays exact."""
        difference = self.scale - other.scale
        if abs(difference) < 1:
            return abs(self.scale) < abs(other.scale)
        log2_e = Fraction(1443, 1000)
        return difference * log2_e > other._body().magnitude - self._body().magnitude

    def __mul__(self, other: Any) -> "NearRational":
        other = self.constant(other)
        tail = self.tail * other._body() + other.tail * self.head
        return NearRational(self.head * other.head, tail, self.scale + other.scale)

    def __truediv__(self, other: Any) -> "NearRational":
        other = self.constant(other)
        head = self.head / other.head if other.head else ZERO
        rest = self.tail - other.tail * head if other.head else self._body()
        return NearRational(head, rest / other._body(), self.scale - other.scale)

    def exp(self) -> "NearRational":
        x = self._rescaled(ZERO) if self.scale else self
        if x.tail.magnitude_below_2_to(-2):
            return NearRational(ONE, x.tail.expm1(), x.head)
        if x.tail.magnitude_below_2_to(20):
            return NearRational(ZERO, x.tail.exp(), x.head)
        return NearRational(ZERO, x._body().exp())  # e^tail alone may be out of range

    def log(self) -> "NearRational":
        if not self.head:
            return NearRational(self.scale, self.tail.log())
        if self.head < 0:
            raise Undefined
        if Fraction(1, 2) < self.head < 2:
            log_head = self.tail.constant(self.head - 1).log1p()
        else:
            log_head = self.tail.constant(self.head).log()
        return NearRational(self.scale, log_head + (self.tail / self.head).log1p())

    def power(self, p: Any) -> "NearRational":
        rational = self.head > 0 and p.tail.is_zero and not p.scale
        root = _rational_power(self.head, p.head) if rational else None
        if root is None:
            return (p * self.log()).exp()
        return (p * (self / self.head).log()).exp() * root


def _magnitude(x: Fraction) -> int:
    """log2 |x|, to within one."""
    return x.numerator.bit_length() - x.denominator.bit_length()


def _rational_power(x: Fraction, p: Fraction) -> Fraction | None:
    """x^p if it is a rational of workable size."""
    if x == 1:
        return ONE
    size = max(x.numerator, x.denominator).bit_length()
    if p.denominator >= size or abs(p) * size > POWER_BITS:
        return None
    root = Fraction(_root(x.numerator, p.denominator), _root(x.denominator, p.denominator))
    return root**p.numerator if root**p.denominator == x else None


def _root(n: int, k: int) -> int:
    """The floor of the k-th root of n, by Newton's method from above."""
    root = 1 << -(-n.bit_length() // k)
    while (lower := ((k - 1) * root + n // root ** (k - 1)) // k) < root:
        root = lower
    return root
