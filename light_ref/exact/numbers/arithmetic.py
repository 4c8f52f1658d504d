"""A choice of number kind and working precision, and the order in which they are tried."""

from functools import lru_cache
from typing import Any, NamedTuple

from .dual import Dual
from .interval import Interval
from .near_rational import ZERO, NearRational
from .number import Number

MAX_BITS = 1 << 16
# Bits beyond the target in the first attempt. They absorb ordinary cancellation.
SPARE = 36


class Arithmetic(NamedTuple):
    bits: int
    rational: bool = False
    differentiate: bool = False

    def number(self, x: Any) -> Number:
        """An int, float or Fraction, taken exactly."""
        plain = NearRational.of(x, self.bits) if self.rational else Interval.of(x, self.bits)
        return Dual(plain, {}) if self.differentiate else plain

    def parameter(self, name: str, x: Any) -> Number:
        """The same, for an input whose sensitivity is reported under `name`."""
        plain = NearRational.of(x, self.bits) if self.rational else Interval.of(x, self.bits)
        return Dual(plain, {name: plain} if x else {}) if self.differentiate else plain

    def enclosed(self, x: Interval) -> Number:
        """A constant of which only an enclosure is known."""
        plain = NearRational(ZERO, x) if self.rational else x
        return Dual(plain, {}) if self.differentiate else plain

    def unknown_below(self, power: int) -> Number:
        """The remainder of a series: some number smaller than 2^power in size."""
        return self.enclosed(Interval(-1, 1, power, self.bits))


@lru_cache(maxsize=64)
def attempts(target: int, differentiate: bool = False) -> tuple[Arithmetic, ...]:
    """Ever more careful arithmetic for an answer of `target` bits, up to the cap."""
    first = max(target, 24) + SPARE
    doubled = ((first + 160) << n for n in range(16))
    rational = [*(bits for bits in doubled if bits < MAX_BITS), MAX_BITS]
    return (
        *(Arithmetic(bits, False, differentiate) for bits in (first, first + 160)),
        *(Arithmetic(bits, True, differentiate) for bits in rational),
    )
