"""Open intervals on Python integers, rounded outward.

`mpmath.iv` is several times slower, and its intervals are closed. An open end keeps the side of
a remainder too small to resolve: 1 − e^(−10^6) lies in (1 − ulp, 1), so it rounds correctly even
where 1 is a tie, and (0, tiny) is a positive number.
"""

from threading import RLock
from typing import Any

from mpmath import libmp

from ..errors import Undecided, Undefined
from .number import Number

# e^x is held for |x| < 2^RANGE. Past that, even the exponent of an mpf has thousands of digits.
RANGE = 8192
# mpmath's exp and log aim at one ulp. They run with these spare bits, and all are distrusted.
GUARD = 10
# mpmath caches ln 2 in two attributes that it updates one after the other.
MPMATH_LOCK = RLock()
_MPF_LN = getattr(libmp, "mpf_ln", None) or libmp.mpf_log  # renamed in mpmath 1.4


class Interval(Number):
    """A number strictly between low·2^exponent and high·2^exponent, or equal to both."""

    __slots__ = ("bits", "exponent", "high", "low")

    def __init__(self, low: int, high: int, exponent: int, bits: int) -> None:
        excess = (high if high > -low else low).bit_length() - bits
        if excess > 0:
            low, high, exponent = low >> excess, -(-high >> excess), exponent + excess
        self.low, self.high, self.exponent, self.bits = low, high, exponent, bits

    @staticmethod
    def of(x: Any, bits: int) -> "Interval":
        """An int, float or Fraction: exact if `bits` can hold it."""
        if type(x) is int:
            return Interval(x, x, 0, bits)
        top, bottom = x.as_integer_ratio()
        if bottom & (bottom - 1) == 0:
            return Interval(top, top, 1 - bottom.bit_length(), bits)
        shift = bits + bottom.bit_length()
        top <<= shift
        return Interval(top // bottom, -(-top // bottom), -shift, bits)

    def constant(self, x: Any) -> "Interval":
        return Interval.of(x, self.bits)

    def enclosure(self) -> "Interval":
        return self

    def at(self, bits: int) -> "Interval":
        """The same number, with another working precision for what follows."""
        return Interval(self.low, self.high, self.exponent, bits)

    @property
    def magnitude(self) -> int:
        """A power of two that exceeds every member in size."""
        return (self.high if self.high > -self.low else self.low).bit_length() + self.exponent

    @property
    def is_zero(self) -> bool:
        return not (self.low or self.high)

    def magnitude_below_2_to(self, power: int) -> bool:
        size = self.high if self.high > -self.low else self.low
        return size.bit_length() + self.exponent <= power or not size

    def sign(self) -> int:
        if self.low < 0 < self.high:
            raise Undecided
        return (self.high > 0) - (self.low < 0)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low, self.exponent, self.bits)

    def __add__(self, other: Any) -> "Interval":
        bits = self.bits
        if type(other) is not Interval:
            other = Interval.of(other, bits)
        if not (other.low or other.high):
            return self
        x, y = (self, other) if self.exponent >= other.exponent else (other, self)
        gap = x.exponent - y.exponent
        if gap <= 2 * bits:
            return Interval((x.low << gap) + y.low, (x.high << gap) + y.high, y.exponent, bits)
        if x.is_zero:
            return y.at(bits)
        # The gap can be astronomical, so y is rounded outward to meet x part of the way.
        shift = 2 * bits
        gap -= shift
        low, high = (x.low << shift) + (y.low >> gap), (x.high << shift) - (-y.high >> gap)
        return Interval(low, high, x.exponent - shift, bits)

    def __sub__(self, other: Any) -> "Interval":
        return self + -other

    def __mul__(self, other: Any) -> "Interval":
        if type(other) is not Interval:
            other = Interval.of(other, self.bits)
        a, b, c, d = self.low, self.high, other.low, other.high
        if c >= 0:
            low, high = a * (c if a >= 0 else d), b * (d if b >= 0 else c)
        elif d <= 0:
            low, high = b * (c if b >= 0 else d), a * (d if a >= 0 else c)
        else:
            low, high = min(a * d, b * c), max(a * c, b * d)
        return Interval(low, high, self.exponent + other.exponent, self.bits)

    def __truediv__(self, other: Any) -> "Interval":
        if type(other) is not Interval:
            other = Interval.of(other, self.bits)
        a, b, c, d = self.low, self.high, other.low, other.high
        if c == d == 1:  # a power of two, such as q = 1
            return Interval(a, b, self.exponent - other.exponent, self.bits)
        if d < 0:
            a, b, c, d = -b, -a, -d, -c
        elif c <= 0:
            raise Undefined if other.is_zero else Undecided
        shift = self.bits + d.bit_length() - (b if b > -a else a).bit_length() + 2
        low = (a << shift) // (d if a >= 0 else c)
        high = -((-b << shift) // (c if b >= 0 else d))
        return Interval(low, high, self.exponent - other.exponent - shift, self.bits)

    def exp(self) -> "Interval":
        low, high, exponent, bits = self.low, self.high, self.exponent, self.bits
        magnitude = self.magnitude
        if magnitude <= -bits or not (low or high):
            return self.expm1() + 1
        if magnitude > RANGE or (high > low and (high - low).bit_length() + exponent > 0):
            return self._wide_exp()
        if magnitude > 64:
            # e^x = 2^n e^(x − n ln 2). mpmath would raise e to an integer power, far more slowly.
            fine = bits + magnitude
            ln2 = Interval.of(2, fine).log()
            ratio = self.at(fine) / ln2
            n = ratio.low >> -ratio.exponent
            rest = (self.at(fine) - ln2 * n).at(bits)
            if not rest.magnitude_below_2_to(64):
                raise Undecided
            rest = rest.exp()
            return Interval(rest.low, rest.high, rest.exponent + n, bits)
        start, scale = _mpmath(libmp.mpf_exp, low, exponent, bits)
        # e^high = e^low e^width, and e^width ≤ 1 + 2·width for a width of at most 1.
        growth = ((start + 2) * (high - low) * 2 >> -exponent) + 1 if high > low else 0
        return Interval(start - 2, start + 2 + growth, scale, bits)

    def _wide_exp(self) -> "Interval":
        """A bound on e^x, for a very negative x that is out of range or not known to within 1."""
        size = self.high.bit_length() + self.exponent - 1  # x ≤ −2^size
        if self.high >= 0 or size < 20:
            raise Undecided
        return Interval(0, 1, -(1 << min(size, RANGE)), self.bits)  # e^x < 2^x for x < 0

    def log(self) -> "Interval":
        low, high, exponent, bits = self.low, self.high, self.exponent, self.bits
        if low <= 0:
            raise Undefined if high <= 0 else Undecided
        if low & (low - 1) == 0 and low.bit_length() + exponent == 1:
            result = Interval(0, 0, 0, bits)
        else:
            start, scale = _mpmath(_MPF_LN, low, exponent, bits)
            result = Interval(start - 2, start + 2, scale, bits)
        if high == low:
            return result
        return result + Interval(0, high - low, 0, bits) / low  # ln(high/low) < high/low − 1

    def expm1(self) -> "Interval":
        if self.magnitude_below_2_to(-self.bits):
            return self._nearly()
        return (self.at(self.bits + max(0, -self.magnitude)).exp() - 1).at(self.bits)

    def log1p(self) -> "Interval":
        if self.magnitude_below_2_to(-self.bits):
            return self._nearly()
        return (self.at(self.bits + max(0, -self.magnitude)) + 1).log().at(self.bits)

    def _nearly(self) -> "Interval":
        """x (1 ± 2^−bits), which holds e^x − 1 and ln(1 + x) for |x| < 2^−bits."""
        one = 1 << self.bits
        return self * Interval(one - 1, one + 1, -self.bits, self.bits + 1)

    def power(self, p: Any) -> "Interval":
        if (unit := p.unit) and self.low > 0:
            return self if unit > 0 else self.constant(1) / self
        return (p * self.log()).exp()

    def power1pm1(self, p: Any) -> "Interval":
        if unit := p.unit:
            return self if unit > 0 else -self / (self + 1)
        return (p * self.log1p()).expm1()

    @property
    def unit(self) -> int:
        """1 or −1 if it is exactly that, and otherwise 0."""
        size = abs(self.low)
        exact = self.low == self.high and size & (size - 1) == 0 and self.magnitude == 1
        return self.sign() if exact else 0


def _mpmath(function: Any, mantissa: int, exponent: int, bits: int) -> tuple[int, int]:
    """(n, scale) such that the function of mantissa·2^exponent is within 2 of n, times 2^scale."""
    with MPMATH_LOCK:
        sign, result, scale, size = function(libmp.from_man_exp(mantissa, exponent), bits + GUARD)
    result = int(-result if sign else result)
    shift = bits - size
    return (result << shift if shift >= 0 else result >> -shift), int(scale) - shift
