"""Choosing between formulas, point by point.

A branch that no point takes is not computed. Which points stand together changes only the time
spent, never a result. A record is a tuple of numbers, or of further records.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from .wide import Number, Wide, partwise

_SCALARS = {float, np.float64}
_FEW = 1000  # points, on which the number of NumPy calls matters more than their speed


def anywhere(condition: Any) -> bool:
    return bool(np.count_nonzero(condition) if type(condition) is np.ndarray else condition)


def where(condition: Any, x: Any, y: Any) -> Any:
    """`np.where`, for any numbers or records of them."""
    if type(condition) is not np.ndarray:
        return x if condition else y
    if x is y:
        return x
    if isinstance(x, tuple):
        return _where_of_records(condition, x, y)
    if condition.size <= _FEW and type(x) is not Wide and type(y) is not Wide:
        return np.where(condition, x, y)
    return _selector(condition)(x, y)


def _selector(condition: Any) -> Callable[[Number, Number], Number]:
    """`np.where` jumps at each entry, which is slow on many labels. Masking bits does not."""
    mask = -condition.astype(np.int64) if condition.size > _FEW else None

    def selected(x: Number, y: Number) -> Number:
        if type(x) is Wide or type(y) is Wide:
            return partwise(selected, x, y)
        if isinstance(x, tuple):
            return _where_of_records(condition, x, y)
        if mask is not None:
            x, y = np.asarray(x), np.asarray(y)
            if x.dtype == y.dtype and x.itemsize == 8:
                bits = y.view(np.int64)
                result = (x.view(np.int64) ^ bits) & mask
                result ^= bits
                return result.view(x.dtype)
        return np.where(condition, x, y)

    return selected


def _where_of_records(condition: Any, x: tuple[Any, ...], y: tuple[Any, ...]) -> tuple[Any, ...]:
    """Entries that the two records share stay as they are."""
    entries, differing = list(x), [i for i in range(len(x)) if x[i] is not y[i]]
    pairs = [(y[i], x[i]) for i in differing]
    if condition.size <= _FEW and {type(entry) for pair in pairs for entry in pair} <= _SCALARS:
        table = np.array(pairs).take(condition, 1) if pairs else ()  # in one call
    else:
        selected = _selector(condition)
        table = [selected(if_true, if_false) for if_false, if_true in pairs]
    for row, i in enumerate(differing):
        entries[i] = table[row]
    return _like(x, entries)


def cases(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """`where` for branches that are cheap, or that whole curves take."""
    if type(condition) is not np.ndarray:
        return if_true() if condition else if_false()
    count = np.count_nonzero(condition)
    if count in (0, condition.size):
        return if_true() if count else if_false()
    return where(condition, if_true(), if_false())


def piecewise(
    condition: Any, if_true: Callable[..., Any], if_false: Callable[..., Any], *arguments: Any
) -> Any:
    """`where` for costly branches: each gets `arguments` at its own points only.

    The condition has an entry for every point.
    """
    count = np.count_nonzero(condition)
    if count in (0, np.size(condition)):
        return if_true(*arguments) if count else if_false(*arguments)
    these, others = np.flatnonzero(condition), np.flatnonzero(~condition)

    def merged(x: Any, y: Any) -> Any:
        result = np.empty(condition.size, np.result_type(x, y))
        result[these], result[others] = x, y
        return result.reshape(condition.shape)

    x = if_true(*_taken(arguments, condition.shape, these, {}))
    y = if_false(*_taken(arguments, condition.shape, others, {}))
    if isinstance(x, tuple):
        return tuple(partwise(merged, a, b) for a, b in zip(x, y, strict=True))
    return partwise(merged, x, y)


def least_cancelling(*forms: Sequence[Number]) -> Number:
    """Of several sums that are equal on paper, the one whose terms are smallest.

    Rounding errors go with the size of the terms. A later form that is NaN is never taken.
    """
    sums = [(reduce(add, terms), reduce(add, map(abs, terms))) for terms in forms]
    return reduce(lambda best, other: where(other[1] < best[1], other, best), sums)[0]


def _like(record: tuple[Any, ...], entries: list[Any]) -> tuple[Any, ...]:
    return tuple.__new__(type(record), entries)


def _taken(x: Any, shape: tuple[int, ...], points: Any, done: dict[int, Any]) -> Any:
    """A number or record at some `points`. Entries that were one object stay one object."""
    if id(x) not in done:
        if isinstance(x, tuple):
            done[id(x)] = _like(x, [_taken(entry, shape, points, done) for entry in x])
        elif getattr(x, "shape", ()):
            done[id(x)] = partwise(lambda array: np.broadcast_to(array, shape).take(points), x)
        else:
            done[id(x)] = x
    return done[id(x)]
