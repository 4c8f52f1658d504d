"""Users' numbers as exact values: a float as it is, and anything else as a Fraction."""

import math
import numbers
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath import libmp

from ..arguments import InputError, as_array, integer
from .numbers.arithmetic import MAX_BITS

Real = float | Fraction

MAX_DIGITS = 10_000
# Inputs lie between 2^−MAX_EXPONENT and 2^MAX_EXPONENT in size, four times float64's range.
MAX_EXPONENT = 4096
# Under the caller's own context, text that is no number could be read as NaN.
_STRICT = Context(traps=[InvalidOperation])


def digits_to_bits(dps: int) -> int:
    return libmp.dps_to_prec(integer("dps", dps, at_least=1, at_most=MAX_DIGITS))


def exact_real(name: str, x: Any) -> Real:
    """`x` without rounding. A string is read as a decimal or as a ratio, "0.1" or "1/3"."""
    if isinstance(x, float):
        return float(x)
    value = _convert(name, x)
    if isinstance(value, Fraction):
        top, bottom = value.numerator.bit_length(), value.denominator.bit_length()
        if abs(top - bottom) > MAX_EXPONENT or max(top, bottom) > MAX_BITS:
            raise _too_large(name)
    return value


def _convert(name: str, x: Any) -> Real:
    if hasattr(x, "_mpf_"):
        sign, mantissa, exponent, size = mpf_parts(name, x)
        if not mantissa:
            return float(x)
        if abs(exponent + size) > MAX_EXPONENT:
            raise _too_large(name)
        return int(-mantissa if sign else mantissa) * Fraction(2) ** int(exponent)
    if isinstance(x, str):
        try:
            return Fraction(x) if "/" in x else _convert(name, Decimal(x, _STRICT))
        except InputError:
            raise
        except (InvalidOperation, ValueError, ZeroDivisionError):
            raise InputError(f'{name} must be a number like "0.1", not {x[:40]!r}') from None
    if isinstance(x, Decimal):
        if not x.is_finite() or not x:
            return math.nan if x.is_nan() else float(x)
        if abs(x.adjusted()) > MAX_EXPONENT or len(x.as_tuple().digits) > MAX_BITS:
            raise _too_large(name)
        return Fraction(x)
    if isinstance(x, numbers.Rational):
        return Fraction(int(x.numerator), int(x.denominator))
    if isinstance(x, np.longdouble) and np.isfinite(x):
        return Fraction(*x.as_integer_ratio())
    if isinstance(x, float | np.floating):
        return float(x)
    if getattr(x, "ndim", None) == 0 and not np.iscomplexobj(array := as_array(name, x)):
        return _convert(name, array.item())  # NumPy's scalars, and those of other frameworks
    hint = "; an array of them must be rectangular" if hasattr(x, "__len__") else ""
    raise InputError(
        f"{name} must be one real number (a float, int, Fraction, str or mpf), not "
        f"{type(x).__name__}{hint}"
    )


def mpf_parts(name: str, x: Any) -> tuple[int, int, int, int]:
    """The sign, mantissa, exponent and length of an mpf."""
    if callable(x):
        raise InputError(
            f"{name} is an mpmath constant, whose digits depend on mpmath's global precision; "
            "say how many you mean, as in mpmath.pi(dps=60)"
        )
    return x._mpf_


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} is past the limits of exact: it must be 0 or between 2^-{MAX_EXPONENT} and "
        f"2^{MAX_EXPONENT} in size, with at most {MAX_BITS:,} bits; pass 0 or ±inf for a limit"
    )
