"""Running a formula at any times: in float64 first, and on Wide numbers where that overflows."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from ...arguments import Floats, common_shape
from .bookkeeping import FLAGGED, anywhere, quiet, watching_the_range
from .branches import piecewise, where
from .doubled import Doubled
from .wide import Wide, narrow

BLOCK = 34_000  # points at a time, which keeps the temporaries in the cache and memory small
# Beyond these |aτ|, one factor e^(−aτ), and then a product of four, leaves float64's range.
_TAILS = 700.0, 170.0


def evaluate(
    curve: Any, formula: Callable[..., Any], t: Any, *arrays: Any, doubled: bool = False
) -> Any:
    """`formula(solution, *arrays)` for the curve at the times `t`, to which `arrays` broadcast.

    A formula that returns a tuple gives a tuple of arrays. With `doubled`, it runs on Doubled
    numbers, which take ten to twenty times as long.
    """
    if curve.shape and t.shape != curve.shape:
        t = _broadcast(t, curve)
    if t.size > BLOCK:
        return _in_blocks(curve, formula, t, arrays, doubled)
    if doubled:
        return quiet().run(_in_wides, curve, curve.doubled_pieces, formula, t, arrays, Doubled)
    try:
        return watching_the_range().run(_in_floats, curve, curve.pieces, formula, t, arrays)
    except FloatingPointError:
        pass  # go on outside the handler, which holds the first attempt's temporaries
    return quiet().run(_with_tails, curve, formula, t, arrays)


def _broadcast(t: Floats, curve: Any) -> Floats:
    if _covers(t.shape, curve.shape):
        return t
    return np.broadcast_to(t, common_shape(t=t, curve=curve))


@lru_cache
def _covers(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    trailing = zip(other[::-1], shape[::-1], strict=False)
    return len(shape) >= len(other) and all(size in (1, length) for size, length in trailing)


def _in_floats(curve: Any, pieces: Any, formula: Any, t: Any, arrays: Any) -> Any:
    if (anywhere(np.isinf(t)) if t.ndim else math.isinf(t)) or not FLAGGED:
        raise FloatingPointError
    return _rounded(formula(curve.solve(pieces, t), *arrays), t.shape)


def _in_wides(curve: Any, pieces: Any, formula: Any, t: Any, arrays: Any, kind: Any = Wide) -> Any:
    return _rounded(formula(curve.solve(pieces, kind.time(t)), *arrays), t.shape)


def _with_tails(curve: Any, formula: Any, t: Any, arrays: Any) -> Any:
    """Wide numbers are slow, so first try to spend them on the tails alone."""

    def in_the_body(pieces: Any, _: Any, t: Any, arrays: Any) -> Any:
        return watching_the_range().run(_in_floats, curve, pieces, formula, t, arrays)

    def in_the_tails(_: Any, wide_pieces: Any, t: Any, arrays: Any) -> Any:
        return _in_wides(curve, wide_pieces, formula, t, arrays)

    for bound in _TAILS if t.size > 64 else ():
        with suppress(FloatingPointError):
            pieces = curve.pieces
            after = pieces.after
            body = abs(where(t < after.T, pieces.before.a, after.a) * (t - after.T)) <= bound
            return piecewise(body, in_the_body, in_the_tails, pieces, curve.wide_pieces, t, arrays)
    return _in_wides(curve, curve.wide_pieces, formula, t, arrays)


def _rounded(result: Any, shape: tuple[int, ...]) -> Any:
    """In float64, with an entry for each point."""
    if type(result) is (np.ndarray if shape else np.float64) and result.shape == shape:
        return result
    if type(result) is tuple:
        return tuple(_rounded(entry, shape) for entry in result)
    result = narrow(result)
    return result if shape and np.shape(result) == shape else np.full(shape, result, np.float64)[()]


def _in_blocks(curve: Any, formula: Any, t: Floats, arrays: Any, doubled: bool) -> Any:
    """Cut the first axis that must be cut, and walk the ones before it entry by entry."""
    axis = next(i for i in range(t.ndim) if math.prod(t.shape[i + 1 :]) <= BLOCK)
    step = BLOCK // math.prod(t.shape[axis + 1 :])
    arrays = [np.broadcast_to(array, t.shape) for array in arrays]
    curves = curve.broadcast_to(t.shape) if curve.shape else None
    results: list[Floats] = []
    for *outer, first in np.ndindex(*t.shape[:axis], -(-t.shape[axis] // step)):
        index = (*outer, slice(first * step, (first + 1) * step))
        part = curves[index] if curves else curve
        found = evaluate(
            part, formula, t[index], *(array[index] for array in arrays), doubled=doubled
        )
        entries = found if type(found) is tuple else (found,)
        results = results or [np.empty(t.shape) for _ in entries]
        for result, entry in zip(results, entries, strict=True):
            result[index] = entry
    return tuple(results) if type(found) is tuple else results[0]
