"""Correctly rounded results: the float nearest to the true value, with ties to even."""

import math
from typing import Any

from ..arguments import require_gradual_underflow
from .broadcasting import tabulate
from .certain import certain_float
from .formats import float_format
from .inputs import exact_real, mpf_parts
from .numbers.interval import Interval


def rounded(
    quantity: str, subject: Any, t: Any = None, dtype: Any = "float64", y: Any = None
) -> Any:
    """A quantity of a curve or a loss, correctly rounded. The subject, t and y broadcast.

    quantity: the name of a function of `exact`, or one entry such as "gradient.r",
        "loss_gradient.r" or "msy.H". The gradients and "msy" give a dict. "msy" needs no t, and
        for "equilibrium" and "sustainable_yield" t is the harvesting rate, by default the curve's.
    t: taken exactly as given, not rounded to `dtype` first.
    dtype: "float64", "float32", "float16", or "bfloat16", which comes back in a float32 array.
    y: the labels, for a loss.

    >>> from light_ref import Light
    >>> rounded("derivative", Light(), [0, 20], "float32")
    array([2.5000000e-01, 2.0611537e-09], dtype=float32)
    """
    target = float_format(dtype)
    return tabulate(
        lambda compute, _: certain_float(compute, target), quantity, subject, t, y, target.storage
    )


def round_to(number: Any, dtype: Any = "float64") -> float:
    """A float, int, Fraction, str or mpf, rounded once to `dtype`.

    `float(mpf)` rounds twice on a subnormal, and so does a cast from float64 to a narrower type.

    >>> round_to("0.1", "bfloat16")
    0.10009765625
    """
    require_gradual_underflow()
    target, is_mpf = float_format(dtype), hasattr(number, "_mpf_")
    sign, mantissa, exponent, _ = mpf_parts("number", number) if is_mpf else (0, 0, 0, 0)
    if mantissa:  # read directly, since an mpf may lie far outside the limits on inputs
        signed = int(-mantissa if sign else mantissa)
        return target.round(Interval(signed, signed, int(exponent), target.bits + 2))
    x = exact_real("number", number)
    if isinstance(x, float) and not (x and math.isfinite(x)):
        return x
    # No tie lies strictly between neighbours on a grid this fine, so the rounding is decided.
    return target.round(Interval.of(x, target.bits + 2))
