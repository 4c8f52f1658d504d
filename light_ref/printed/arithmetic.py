"""One text of a formula, evaluated in NumPy or in mpmath according to its arguments."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ..arguments import real_array

Number = Any  # a float, an mpmath number, or an array of either
Function = TypeVar("Function", bound=Callable[..., Any])

# These arguments count or choose, so they stay as they are.
_NOT_NUMBERS = ("i", "k", "composing")


def _context(*values: Any) -> Any:
    """The context of the first mpmath number among `values`, or None."""
    for value in values:
        if hasattr(value, "_mpf_"):
            return value.context
        if isinstance(value, np.ndarray) and value.dtype == object:
            value = value.ravel().tolist()
        if isinstance(value, list | tuple):
            for item in value:
                if (context := _context(item)) is not None:
                    return context
    return None


def _each(function: Callable[[Any], Any], value: Any) -> Any:
    return np.frompyfunc(function, 1, 1)(np.asarray(value, dtype=object))


def formula(text: Function) -> Function:
    """Give `text` arguments of one kind, and turn a result that is not real into NaN."""
    positional = text.__code__.co_varnames[: text.__code__.co_argcount]

    @wraps(text)
    def evaluate(*arguments: Any, **keywords: Any) -> Any:
        mp = _context(*arguments, *keywords.values())

        def convert(name: str, value: Any) -> Any:
            if value is None or callable(value) or name in _NOT_NUMBERS:
                return value
            return real_array(name, value)[()] if mp is None else _each(mp.convert, value)

        converted = [*map(convert, positional, arguments), *arguments[len(positional) :]]
        with np.errstate(all="ignore"):
            try:
                result = text(*converted, **{n: convert(n, x) for n, x in keywords.items()})
            except ZeroDivisionError:  # only mpmath raises it
                return mp.nan
            return result if mp is None else _each(lambda x: mp.nan if x.imag else x.real, result)

    return cast(Function, evaluate)


def _elementary(name: str, in_numpy: Callable[[Any], Any]) -> Callable[[Number], Number]:
    def evaluate(x: Number) -> Number:
        mp = _context(x)
        return in_numpy(x) if mp is None else _each(getattr(mp, name), x)

    return evaluate


def _lambertw(x: Number) -> Number:
    from scipy.special import lambertw

    w = lambertw(x)
    # SciPy gives NaN at the branch point itself.
    return np.where(x == -np.exp(-1), -1.0, np.where(w.imag == 0, w.real, np.nan))[()]


exp = _elementary("exp", np.exp)
expm1 = _elementary("expm1", np.expm1)
ln = _elementary("log", np.log)
W_0 = _elementary("lambertw", _lambertw)


def deformed_ln(x: Number, power: Number) -> Number:
    """(x^power − 1)/power, and its limit ln x at power 0."""
    if np.ndim(power):
        return np.vectorize(deformed_ln)(x, power)
    return ln(x) if power == 0 else expm1(power * ln(x)) / power
