"""An exponential too large to form, of which only the sign and a lower bound are known."""

from typing import Any, NoReturn

from ..errors import Undecided
from .interval import RANGE
from .number import Number


class Huge(Number):
    """A number with this sign whose logarithm is at least 2^size, so that it overflows any float.

    It can be negated, or added to a far smaller number. Anything else could bring it back into
    range, and raises `Undecided`, so an overflow on the way is never taken for the result.
    """

    __slots__ = ("_sign", "size")

    def __init__(self, sign: int, size: int) -> None:
        self._sign, self.size = sign, min(size, RANGE)

    @property
    def is_zero(self) -> bool:
        return False

    def sign(self) -> int:
        return self._sign

    def magnitude_below_2_to(self, power: int) -> bool:
        return False

    def __neg__(self) -> "Huge":
        return Huge(-self._sign, self.size)

    def __add__(self, other: Any) -> "Huge":
        if isinstance(other, int) or other.magnitude_below_2_to(2**self.size // 2):
            return self
        raise Undecided

    def _undecided(self, *_: Any, **__: Any) -> NoReturn:
        raise Undecided

    __mul__ = __truediv__ = constant = enclosure = exp = log = _undecided


def signed_exp(sign: int, x: Number) -> Number:
    """sign · e^x, which is `Huge` where x is too large, or too uncertain, for more to be said."""
    try:
        return x.exp() * sign
    except Undecided:
        bounds = x.enclosure()
        size = bounds.low.bit_length() + bounds.exponent - 1  # x ≥ 2^size
        if bounds.low <= 0 or size < 20:
            raise
        return Huge(sign, size)
