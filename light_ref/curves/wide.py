"""Float64 with an unbounded exponent.

ln N and N'/N are finite long after e^(−aτ) overflows. Instead of guarding each formula, we run
it again on these numbers. In float64's range they give float64's own bits, so a result does not
depend on which of the two computed it.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..arguments import Floats

Number = Any  # a float64 scalar, a float64 array or a Wide

REACH = 2.0**48  # exp saturates at ±REACH, so that exponents stay exact integers
_INFINITE = 2**45  # the exponent that stands for an infinite time: huge, yet beaten by e^REACH
_ZERO = -(2**60)  # the exponent of 0, below any other, so that a sum never aligns to it
_DEEP = 700.0  # e^(−700) is a normal number, and still on the quick path of NumPy's exp
_LOG_MAX = math.log(np.finfo(np.float64).max)
_LOG_MIN = math.log(np.finfo(np.float64).tiny)
# Cody and Waite's split of ln 2: the head has 32 bits, so its multiples are exact.
LN2_HEAD, LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10


class Wide(NDArrayOperatorsMixin):
    """An array of numbers m · 2^k, which NumPy's operators and a few of its functions accept."""

    def __init__(self, m: Any, k: Any = 0) -> None:
        self.m, shift = np.frexp(m)
        self.k = np.where(self.m == 0, np.int64(_ZERO), np.add(k, shift, dtype=np.int64))

    @classmethod
    def time(cls, t: Floats) -> "Wide":
        """`t`, with ±inf as a time so remote that each formula takes its limit there."""
        infinite = np.isinf(t)
        return cls(np.where(infinite, np.sign(t), t), infinite * np.int64(_INFINITE))

    # `x += y` saves an array a temporary. A Wide is rebound instead, as a scalar is.
    __iadd__ = NDArrayOperatorsMixin.__add__
    __imul__ = NDArrayOperatorsMixin.__mul__

    def take(self, index: Any) -> "Wide":
        return Wide(self.m.take(index), self.k.take(index))

    def clip(self: Number, low: float, high: float) -> "Wide":
        return np.minimum(np.maximum(self, low), high)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        operation = _OPERATIONS.get(ufunc)
        if operation is None or method != "__call__" or options:
            return NotImplemented
        return operation(*map(_widen, inputs))


def narrow(x: Number) -> Number:
    """The nearest float64."""
    return _scale(x.m, x.k) if isinstance(x, Wide) else x


def select(condition: Any, x: Number, y: Number) -> Number:
    """`np.where` for any Number."""
    if type(x) is Wide or type(y) is Wide:
        x, y = _widen(x), _widen(y)
        return Wide(np.where(condition, x.m, y.m), np.where(condition, x.k, y.k))
    return np.where(condition, x, y) if condition.ndim else np.float64(x if condition else y)


def unsaturated(logarithm: Number, x: Number) -> Number:
    """Give back to the logarithm of a multiple of e^(±x) what saturation took from x."""
    if not isinstance(x, Wide):
        return logarithm
    lost = np.maximum(abs(x) - REACH, 0.0)
    sign = 1.0 * (logarithm > REACH / 2) - 1.0 * (logarithm < -REACH / 2)
    return logarithm + sign * lost


def fade(scale: Number, depth: Number) -> Number:
    """scale · e^(−depth) as a last step, where underflow is the right answer.

    A Gompertz curve underflows at quite ordinary times, which should not cost a Wide pass.
    """
    exponent = -depth
    if np.count_nonzero(depth > _DEEP):
        # Three factors, each a normal number. Past `last`, no finite scale lifts their product.
        wide = isinstance(depth, Wide)
        last = REACH / 2 if wide else _DEEP
        half = (exponent * 0.5 + _DEEP / 2).clip(-last, 0.0)
        result = np.exp(exponent.clip(-_DEEP, np.inf))
        with np.errstate(under="ignore"):
            rest = np.exp(half)
            if wide or np.isinf(scale).any():
                rest *= half > -last
            result *= scale
            result *= rest
            result *= rest
        return result
    result = np.exp(exponent)
    result *= scale
    return result


def _widen(x: Number) -> Wide:
    return x if isinstance(x, Wide) else Wide(np.asarray(x, dtype=np.float64))


def _scale(m: Any, k: Any) -> Any:
    return np.ldexp(m, np.maximum(np.minimum(k, 2000), -2000).astype(np.intc))


def _aligned(x: Wide, y: Wide) -> tuple[Any, Any, Any]:
    k = np.maximum(x.k, y.k)
    return _scale(x.m, x.k - k), _scale(y.m, y.k - k), k


def _sum(ufunc: np.ufunc) -> Callable[[Wide, Wide], Wide]:
    def operation(x: Wide, y: Wide) -> Wide:
        left, right, k = _aligned(x, y)
        return Wide(ufunc(left, right), k)

    return operation


def _comparison(ufunc: np.ufunc) -> Callable[[Wide, Wide], Any]:
    return lambda x, y: ufunc(*_aligned(x, y)[:2])


def _extreme(keeps_first: np.ufunc) -> Callable[[Wide, Wide], Wide]:
    return lambda x, y: select(keeps_first(x, y) | np.isnan(x.m), x, y)


def _exp(x: Wide) -> Wide:
    y = np.clip(narrow(x), -REACH, REACH)
    k = np.where((y < _LOG_MIN) | (y > _LOG_MAX), np.rint(y / math.log(2)), 0.0)
    return Wide(np.exp(y - k * LN2_HEAD - k * LN2_TAIL), k.astype(np.int64))


def _expm1(x: Wide) -> Wide:
    y = narrow(x)
    return select(x.k < -60, x, select(y > _LOG_MAX, _exp(x), np.expm1(y)))


def _log(x: Wide) -> Wide:
    k = np.where((x.k < -1021) | (x.k > 1024), x.k, 0)
    return Wide(np.log(_scale(x.m, x.k - k)) + k * LN2_TAIL + k * LN2_HEAD)


def _log1p(x: Wide) -> Wide:
    return select(x.k < -60, x, select(x.k > 1024, _log(x), np.log1p(narrow(x))))


_OPERATIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.multiply: lambda x, y: Wide(x.m * y.m, x.k + y.k),
    np.divide: lambda x, y: Wide(x.m / y.m, np.where(y.m == 0, 0, x.k - y.k)),
    np.negative: lambda x: Wide(-x.m, x.k),
    np.absolute: lambda x: Wide(np.abs(x.m), x.k),
    np.minimum: _extreme(np.less),
    np.maximum: _extreme(np.greater),
    np.exp: _exp,
    np.expm1: _expm1,
    np.log: _log,
    np.log1p: _log1p,
    **{ufunc: _sum(ufunc) for ufunc in (np.add, np.subtract)},
    **{
        ufunc: _comparison(ufunc)
        for ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal)
    },
}
