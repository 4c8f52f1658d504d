"""Correctly rounded results: the float nearest to the true value, with ties to even."""

import math
from functools import cache, partial
from typing import Any

import numpy as np

from ..arguments import InputError, as_array
from ..curves import Yield
from ..learning.loss import samples
from .arithmetic import Arithmetic
from .certain import certain_float
from .formats import float_format
from .inputs import Real, exact_real, given_label
from .interval import Interval
from .point import Result
from .quantities import OF_A_LOSS, OF_THE_HARVEST, formula_for, parameter_names
from .twins import cached_twin


def rounded(
    quantity: str, subject: Any, t: Any = None, dtype: Any = "float64", y: Any = None
) -> Any:
    """A quantity of a curve or a loss at each t, correctly rounded, in an array of t's shape.

    quantity: the name of a function of `exact`, or one entry such as "gradient.r" or "msy.H".
        "parameter_gradient" and "msy" give a dict. "msy" needs no t, and for "equilibrium" and
        "sustainable_yield" t is the harvesting rate, by default the curve's own.
    t: taken exactly as given, not rounded to `dtype` first.
    dtype: "float64", "float32", "float16", or "bfloat16", which comes back in a float32 array.
    y: the labels for a loss; they broadcast against t.

    >>> from light_ref import Light
    >>> rounded("derivative", Light(), [0, 20], "float32")
    array([2.5000000e-01, 2.0611537e-09], dtype=float32)
    """
    if quantity == "parameter_gradient":
        names = parameter_names(subject)
        return {name: rounded(f"gradient.{name}", subject, t, dtype) for name in names}
    if quantity == "msy":
        return {name: rounded(f"msy.{name}", subject, t, dtype) for name in Yield._fields}
    formula, target = formula_for(quantity, subject), float_format(dtype)
    times, labels = _samples(quantity, subject, t, y)
    twin = cache(partial(cached_twin, subject))

    def compute(time: Real, positive: bool, arithmetic: Arithmetic) -> Result:
        return formula(twin(arithmetic), time, positive)

    results = []
    for element, positive in zip(times.flat, labels.flat, strict=True):
        time = exact_real("t", element)
        nan = time != time
        results.append(
            time if nan else certain_float(partial(compute, time, bool(positive)), target)
        )
    return np.array(results, dtype=target.storage).reshape(times.shape)[()]


def _samples(quantity: str, subject: Any, t: Any, y: Any) -> tuple[Any, ...]:
    """Each t as an object, so that none is rounded on the way in, and whether its y is positive."""
    if t is None:
        if quantity not in OF_THE_HARVEST:
            raise InputError(f"{quantity!r} needs t; pass a number or an array after the subject")
        t = getattr(subject, "E", 0)
    times = as_array("t", t, object)
    if quantity not in OF_A_LOSS:
        return times, np.ones(times.shape, bool)
    _, positive = samples(np.zeros(times.shape), given_label(y))
    return tuple(np.broadcast_arrays(times, positive))


def round_to(number: Any, dtype: Any = "float64") -> float:
    """A float, int, Fraction, str or mpf, rounded once to `dtype`.

    `float(mpf)` rounds twice on a subnormal, and so does a cast from float64 to a narrower type.

    >>> round_to("0.1", "bfloat16")
    0.10009765625
    """
    target = float_format(dtype)
    sign, mantissa, exponent, _ = getattr(number, "_mpf_", (0, 0, 0, 0))
    if mantissa:  # read directly, since an mpf may lie far outside the limits on inputs
        signed = int(-mantissa if sign else mantissa)
        return target.round(Interval(signed, signed, int(exponent), target.bits + 2))
    x = exact_real("number", number)
    if isinstance(x, float) and not (x and math.isfinite(x)):
        return x
    # No tie lies strictly between neighbours on a grid this fine, so the rounding is decided.
    return target.round(Interval.of(x, target.bits + 2))
