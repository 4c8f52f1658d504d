"""How a quantity responds to a relative change in each input: the sum in the error rule."""

import math
from typing import Any

import mpmath

from .arithmetic import Arithmetic
from .certain import decide, is_unbounded
from .dual import Dual
from .errors import Overflow, Undecided, Undefined
from .formats import midpoint
from .inputs import exact_real, is_positive
from .interval import Interval
from .quantities import OF_A_LOSS, formula_for, parameter_names
from .twins import cached_twin

BITS = 16  # to which each entry is certain, or else
FLOOR = 40  # it is known to within 2^−FLOOR of the quantity itself, or
NEGLIGIBLE = -(2**19)  # it is below 2^NEGLIGIBLE, and is given as 0.


def sensitivities(quantity: str, subject: Any, t: Any, y: Any = None) -> dict[str, mpmath.mpf]:
    """x·∂f/∂x for t and each parameter x, on t's side of the kink, to four digits or more.

    An entry far smaller than f is only known to within 1e-12·|f|. All are NaN where f is NaN, and
    0 where f is infinite or far beyond the range of floats.

    >>> from light_ref import Light
    >>> round(float(sensitivities("log", Light(), -3)["t"]), 3)
    -2.858
    """
    formula, time = formula_for(quantity, subject), exact_real("t", t)
    positive = quantity in OF_A_LOSS and is_positive(y)
    names = ("t", *parameter_names(subject))

    def attempt(arithmetic: Arithmetic) -> dict[str, mpmath.mpf]:
        entries = dict.fromkeys(names, mpmath.mp.zero)
        try:
            if time != time:
                raise Undefined
            result = formula(cached_twin(subject, arithmetic), time, positive)
        except Undefined:
            return dict.fromkeys(names, mpmath.nan)
        except Overflow:
            return entries
        if not isinstance(result, Dual):
            return entries
        f = result.enclosure()
        if abs(time) == math.inf and is_unbounded(f):
            return entries
        size = min(abs(f.low), abs(f.high)) if f.low * f.high > 0 else 0
        floor = size.bit_length() + f.exponent - 1 - FLOOR if size else NEGLIGIBLE
        for name, partial in result.partials.items():
            if name == "q":  # ν ∂/∂ν = −q ∂/∂q
                entries["nu"] = _few_digits(-partial.enclosure(), floor)
            else:
                entries[name] = _few_digits(partial.enclosure(), floor)
        return entries

    return decide(attempt, 53, differentiate=True)


def _few_digits(x: Interval, floor: int) -> mpmath.mpf:
    """The entry, if it is certain to `BITS` bits or to within 2^floor."""
    if x.below(NEGLIGIBLE):
        return mpmath.mp.zero
    width = x.high - x.low
    if width << BITS > min(abs(x.low), abs(x.high)) and width.bit_length() + x.exponent > floor:
        raise Undecided
    return mpmath.mp.zero if x.low < 0 < x.high else midpoint(x, 53)
