"""One rounding, to nearest with ties to even, from an enclosure to a float format or an mpf."""

import math
from typing import Any, NamedTuple

import mpmath
import numpy as np
from mpmath import libmp

from ..arguments import choice
from .errors import RangeError, Undecided
from .numbers.interval import RANGE, Interval


class Format(NamedTuple):
    bits: int  # of the significand
    smallest: int  # the smallest subnormal is 2^smallest
    overflow: int  # 2^overflow is the first power of two that overflows
    storage: str  # the NumPy dtype that carries it

    def round(self, x: Interval) -> float:
        """The float to which every member of `x` rounds. Raises `Undecided` if they differ."""
        sign = x.sign()
        low, high = (x.low, x.high) if sign >= 0 else (-x.high, -x.low)
        if not sign or high.bit_length() + x.exponent < self.smallest:
            return math.copysign(0.0, sign)
        if not low:
            raise Undecided
        magnitude = low.bit_length() + x.exponent
        if magnitude > self.overflow:
            return sign * math.inf
        quantum = max(magnitude - self.bits, self.smallest)
        steps = _steps(low, high, quantum - x.exponent)
        if steps.bit_length() + quantum > self.overflow:
            return sign * math.inf
        return sign * math.ldexp(steps, quantum)


def _steps(low: int, high: int, shift: int) -> int:
    """The integer nearest to every member of (low, high) / 2^shift."""
    if shift <= 0:
        if low != high:
            raise Undecided
        return low << -shift
    half = 1 << (shift - 1)
    # The ends are open, so an end that is a tie rounds towards the interior.
    up, down = (low + half) >> shift, (high + half - 1) >> shift
    if low == high:
        return up if up % 2 == 0 else down
    if up != down:
        raise Undecided
    return up


FORMATS = {
    "float64": Format(53, -1074, 1024, "float64"),
    "float32": Format(24, -149, 128, "float32"),
    "float16": Format(11, -24, 16, "float16"),
    "bfloat16": Format(8, -133, 128, "float32"),
}


def format_name(dtype: Any) -> str:
    """The key in `FORMATS` of such a name, or of a dtype of NumPy, JAX or PyTorch."""
    name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
    return choice("dtype", str(name).rpartition(".")[2], FORMATS)


def float_format(dtype: Any) -> Format:
    return FORMATS[format_name(dtype)]


def to_mpf(x: Interval, bits: int) -> mpmath.mpf:
    """An mpf of `bits` bits within 0.501 ulp of every member of `x`."""
    if x.exponent.bit_length() >= RANGE and not x.is_zero:
        raise out_of_range()
    if (x.high - x.low) << (bits + 10) > min(abs(x.low), abs(x.high)):
        raise Undecided
    return midpoint(x, bits)


def midpoint(x: Interval, bits: int) -> mpmath.mpf:
    """The middle of `x`, built without reading or setting mpmath's global precision."""
    return mpmath.mp.make_mpf(libmp.from_man_exp(x.low + x.high, x.exponent - 1, bits, "n"))


def out_of_range() -> RangeError:
    return RangeError(
        f"the result's logarithm is about 2^{RANGE} or more in size, so no mpmath number can hold "
        "it; exact.rounded gives its limit, and exact.log the logarithm of a curve's value"
    )
