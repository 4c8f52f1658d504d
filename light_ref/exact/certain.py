"""The loop that raises the working precision until an answer is certain."""

import math
from collections.abc import Callable
from typing import TypeVar

import mpmath

from .arithmetic import MAX_BITS, Arithmetic, attempts
from .errors import Overflow, PrecisionError, TooLarge, Undecided, Undefined
from .formats import Format, out_of_range, to_mpf
from .inputs import digits_to_bits
from .interval import Interval
from .point import Result

Answer = TypeVar("Answer")
Computation = Callable[[Arithmetic], Result]


def decide(
    attempt: Callable[[Arithmetic], Answer], bits: int, differentiate: bool = False
) -> Answer:
    """The first attempt that does not raise `Undecided`."""
    for arithmetic in attempts(bits, differentiate):
        try:
            return attempt(arithmetic)
        except Undecided:
            continue
    raise PrecisionError(
        f"the answer is still uncertain at {MAX_BITS:,} bits, the cap on working precision; "
        "ask for fewer digits, or move the input off the zero or rounding tie that it lies on"
    )


def certain_mpf(compute: Computation, dps: int, at_infinity: bool = False) -> mpmath.mpf:
    """What `compute` gives, to `dps` digits."""
    bits = digits_to_bits(dps)

    def attempt(arithmetic: Arithmetic) -> mpmath.mpf:
        try:
            result = compute(arithmetic)
            if isinstance(result, float):
                return mpmath.mpf(result)
            enclosure = result.enclosure()
        except Undefined:
            return mpmath.nan
        except TooLarge as error:
            if at_infinity and isinstance(error, Overflow):
                return mpmath.mpf(error.sign * math.inf)
            if error.final:
                raise out_of_range() from None
            raise
        if at_infinity and is_unbounded(enclosure):
            return mpmath.mpf(enclosure.sign() * math.inf)
        return to_mpf(enclosure, bits)

    return decide(attempt, bits)


def is_unbounded(x: Interval) -> bool:
    """Whether a result at `piece.FAR_PAST` stands for an infinite one."""
    return not x.below(2**2100)


def certain_float(compute: Computation, target: Format) -> float:
    """What `compute` gives, rounded once."""

    def attempt(arithmetic: Arithmetic) -> float:
        try:
            result = compute(arithmetic)
        except Undefined:
            return math.nan
        except Overflow as overflow:
            return overflow.sign * math.inf
        return result if isinstance(result, float) else target.round(result.enclosure())

    return decide(attempt, target.bits)
