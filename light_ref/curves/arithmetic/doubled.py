"""Wide numbers with a second mantissa, for the results that float64 rounds too often.

A loss's gradient in ν takes about twenty roundings. Where it peaks, no input moves it, and the
error rule allows four. A sum or a product here keeps about 100 bits, and an exponential 60.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from .bookkeeping import FLAGGED, anywhere, everywhere, watching_the_range
from .branches import cases, where
from .precise import precise
from .wide import LN2_HEAD, LN2_TAIL, Number, Wide, alignment, narrow, scaled

_ACCURATE_BELOW = 2.0**14  # beyond, one rounding of x costs e^x thousands, and Wide serves
_STEPS = 64  # of the table of powers of 2, in each doubling


class Doubled(Wide):
    """An array of numbers (m + low) · 2^k · e^h."""

    __slots__ = ("low",)
    parts = (*Wide.parts, "low")

    def __init__(self, m: Any, k: Any = 0, h: Any = None, low: Any = 0.0) -> None:
        self.m, shift = np.frexp(m)
        self.k, self.h, self.low = shift.astype(np.int64) + k, h, np.ldexp(low, -shift)

    @classmethod
    def of_sum(cls, m: Any, low: Any, k: Any = 0, h: Any = None) -> "Doubled":
        """m + low, where low is the smaller. Beside an infinite m, it is NaN and is dropped."""
        if anywhere(lost := np.isnan(low)):
            low = np.where(lost, 0.0, low)
        total = m + low
        return cls(total, k, h, low - (total - m))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc not in _OPERATIONS or method != "__call__" or options:
            return super().__array_ufunc__(ufunc, method, *inputs, **options)
        return _OPERATIONS[ufunc](*map(Doubled.of, inputs))


def undoubled(formula: Callable[..., Number], *arguments: Number) -> Number:
    """A part of a formula that can spare the second mantissa: in float64, if that has the range."""
    wides = [x for x in arguments if isinstance(x, Wide)]
    if wides and FLAGGED and all(x.h is None and everywhere(abs(x.k) < 1000) for x in wides):
        with suppress(FloatingPointError):
            return watching_the_range().run(formula, *map(narrow, arguments))
    return formula(*map(_one_mantissa, arguments))


def _one_mantissa(x: Number) -> Number:
    return Wide(x.m, x.k, x.h) if type(x) is Doubled else x


def _two_sum(x: Any, y: Any) -> tuple[Any, Any]:
    """Knuth's: x + y, rounded, and what that lost."""
    total = x + y
    taken = total - x
    return total, (x - (total - taken)) + (y - taken)


def _add(x: Doubled, y: Doubled) -> Doubled:
    shift_x, shift_y, k, h = alignment(x, y)
    scale_x, scale_y = scaled(1.0, shift_x), scaled(1.0, shift_y)
    total, error = _two_sum(x.m * scale_x, y.m * scale_y)
    return Doubled.of_sum(total, error + (x.low * scale_x + y.low * scale_y), k, h)


def _head(x: Any) -> Any:
    z = x * (2.0**27 + 1)
    return z - (z - x)


def _product_error(x: Any, y: Any) -> Any:
    """Dekker's: x y less its rounding, from halves of 26 bits whose products are exact."""
    x_head, y_head = _head(x), _head(y)
    x_tail, y_tail = x - x_head, y - y_head
    return ((x_head * y_head - x * y) + x_head * y_tail + x_tail * y_head) + x_tail * y_tail


def _multiply(x: Doubled, y: Doubled) -> Doubled:
    low = _product_error(x.m, y.m) + (x.m * y.low + x.low * y.m)
    return Doubled.of_sum(x.m * y.m, low, x.k + y.k, x.combined_h(np.add, y))


def _divide(x: Doubled, y: Doubled) -> Doubled:
    m = x.m / y.m
    low = ((x.m - m * y.m) - _product_error(m, y.m) + (x.low - m * y.low)) / y.m
    return Doubled.of_sum(m, low, x.k - y.k, x.combined_h(np.subtract, y))


@cache
def _powers_of_two() -> Any:
    """2^(j/64), as a row of floats and a row of what they lack."""
    powers = [np.exp(np.log(precise(2)[0]) * j / _STEPS) for j in range(_STEPS)]
    return np.array([(float(x), float(x - float(x))) for x in powers]).T


def _exp(x: Doubled) -> Number:
    """Tang's: e^x = 2^(n/64) e^z, with |z| < 0.006."""
    high = narrow(x)
    accurate = abs(high) < _ACCURATE_BELOW
    n = np.rint(np.where(accurate, high, 0.0) * (_STEPS / math.log(2)))
    low = narrow(Wide(x.low, x.k, x.h))
    z, z_low = _two_sum(high - n / _STEPS * LN2_HEAD, low - n / _STEPS * LN2_TAIL)
    k, j = np.divmod(n.astype(np.int64), _STEPS)
    power, power_low = _powers_of_two().take(j, 1)
    total, error = _two_sum(power, power * z)
    rest = power * (z_low + _beyond_linear(z)) + power_low * (1 + z)
    result = Doubled.of_sum(total, error + (_product_error(power, z) + rest), k)
    return cases(accurate, lambda: result, lambda: Doubled.of(np.exp(_one_mantissa(x))))


def _expm1(x: Doubled) -> Number:
    high = narrow(x)
    return cases(abs(high) < 0.005, lambda: x + _beyond_linear(high), lambda: _exp(x) - 1)


def _beyond_linear(z: Any) -> Any:
    """e^z − 1 − z, for |z| < 0.006."""
    return z * z * (1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120 + z * (1 / 720 + z / 5040)))))


def _by_newton(ufunc: np.ufunc, correction: Callable[..., Doubled]) -> Callable[..., Number]:
    """A logarithm y in one mantissa, and one step of Newton's method."""

    def operation(x: Doubled) -> Number:
        y = Doubled.of(ufunc(_one_mantissa(x)))
        return where(abs(narrow(y)) < _ACCURATE_BELOW, y + correction(x, y), y)

    return operation


_OPERATIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _add,
    np.subtract: lambda x, y: _add(x, -y),
    np.multiply: _multiply,
    np.divide: _divide,
    np.negative: lambda x: Doubled(-x.m, x.k, x.h, -x.low),
    np.absolute: lambda x: Doubled(abs(x.m), x.k, x.h, x.low * np.sign(x.m)),
    np.minimum: lambda x, y: where((x < y) | np.isnan(x.m), x, y),
    np.maximum: lambda x, y: where((x > y) | np.isnan(x.m), x, y),
    np.exp: _exp,
    np.expm1: _expm1,
    np.log: _by_newton(np.log, lambda x, y: x * np.exp(-y) - 1),
    np.log1p: _by_newton(np.log1p, lambda x, y: (x - np.expm1(y)) / (1 + x)),
}
