"""Checks on what users pass in. Each refusal names the argument and the remedy."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Option = TypeVar("Option")


class InputError(ValueError):
    """A mistake in the caller's input. The command line prints it and exits 2."""


def real_array(name: str, value: ArrayLike) -> Floats:
    """`value` as float64, without a copy where it is that already."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and all(isinstance(x, numbers.Real) for x in array.flat):
            return array.astype(np.float64)
    except (ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex; pass real numbers, such as {name}.real")
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise InputError(f"{name} must hold real numbers, not {array.dtype}; convert it first")
    return array.astype(np.float64, copy=False)


def real(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> float:
    """One real number within the bounds. It is finite unless `at_most` is infinite."""
    array = real_array(name, value)
    if array.ndim:
        raise InputError(f"{name} must be one number, not an array of shape {array.shape}")
    number = float(array)
    if not math.isfinite(number) and number != at_most:
        raise InputError(f"{name} must be a finite number, not {number}")
    for words, bound, broken in (
        ("above", above, above is not None and number <= above),
        ("at least", at_least, at_least is not None and number < at_least),
        ("below", below, below is not None and number >= below),
        ("at most", at_most, at_most is not None and number > at_most),
    ):
        if broken:
            raise InputError(f"{name} must be {words} {bound}, not {number}")
    return number


def integer(name: str, value: Any, *, at_least: int = 0, at_most: int | None = None) -> int:
    """One whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if number < at_least:
        raise InputError(f"{name} must be at least {at_least}, not {number}")
    if at_most is not None and number > at_most:
        raise InputError(f"{name} must be at most {at_most:,}, the limit, not {number:,}")
    return number


def choice(name: str, value: Option, options: Collection[Any]) -> Option:
    """One of `options`."""
    if value not in tuple(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value
