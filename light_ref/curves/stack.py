"""Evaluating a formula of `point` for one curve, or for many at once, at any times.

Float64 goes first, in blocks that fit the cache. If anything overflows or underflows there, the
points concerned are done again in Wide numbers.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..arguments import Floats
from .blocks import BLOCK, in_blocks
from .in_force import Constants, InForce, per_curve
from .pieces import Pieces
from .wide import Number, Wide, narrow

Formula = Callable[..., Number]  # of a Point, and of arrays that broadcast to its times

_TAIL = 170.0  # within |x| ≤ 170, a product of four factors e^x is still in range


def _range_errors_are_flagged() -> bool:
    """WebAssembly, for one, has no floating-point flags. Every point then takes Wide numbers."""
    flags = []
    with np.errstate(all="call", call=lambda kind, _: flags.append(kind)):
        np.exp([-720.0])
        np.multiply([1e300], 1e300)
    return flags == ["underflow", "overflow"]


_FLAGGED = _range_errors_are_flagged()


class Stack:
    """Curves of one kind. Times have a row for each curve, or any shape for a single curve."""

    def __init__(self, curves: Sequence[Pieces]) -> None:
        self._form = curves[0].form._replace(
            harvested=any(curve.form.harvested for curve in curves),
            critical=any(curve.form.critical for curve in curves),
        )
        pieces, changes = zip(*(curve.segments for curve in curves), strict=True)
        self._single = len(curves) == 1
        self._scalar_changes = changes[0]
        self._change, *self._later_changes = map(per_curve, zip(*changes, strict=True))
        self._first_piece = self._form.segments * np.arange(len(curves))[:, np.newaxis]
        self._constants = constants = Constants(pieces)
        self._sides = [InForce(constants.scalars, i) for i in range(self._form.segments)]
        smooth = all(len(set(row)) == 1 for row in pieces)
        self._whole = InForce(constants.floats, 0) if smooth else None

    def __call__(self, formula: Formula, t: Floats, *arrays: Any) -> Floats:
        """`formula(point, *arrays)` at the times `t`. It may put an axis of its own in front."""
        if t.size > BLOCK:
            return in_blocks(partial(self._block, formula), self._rows(t), (t, *arrays))
        return self._block(formula, t, *arrays)

    def _rows(self, t: Floats) -> int:
        return 1 if self._single else len(t)

    def _block(self, formula: Formula, t: Floats, *arrays: Any) -> Floats:
        try:
            return self._in_floats(formula, t, arrays)
        except FloatingPointError:
            pass  # go on outside the handler, which holds the first attempt's temporaries

        def again(t: Floats, *arrays: Any) -> Floats:
            with np.errstate(all="ignore"):
                return self._with_tails(formula, t, arrays)

        # A thread's block is too large for Wide numbers, which take several times the memory.
        return (
            in_blocks(again, self._rows(t), (t, *arrays)) if t.size > BLOCK else again(t, *arrays)
        )

    def _in_floats(self, formula: Formula, t: Any, arrays: Sequence[Any]) -> Floats:
        if not _FLAGGED:
            raise FloatingPointError("an overflow could pass unseen")
        if t.ndim:
            piece = self._whole or InForce(self._constants.floats, self._index(t))
        else:
            t = t[()]
            piece = self._sides[bisect(self._scalar_changes, t)]
        with np.errstate(all="raise"):
            return formula(self._form.family(self._form, piece, t), *arrays)

    def _with_tails(self, formula: Formula, t: Floats, arrays: Sequence[Any]) -> Floats:
        """Wide numbers are slow, so first try to spend them on the tails alone."""
        index = self._index(t)
        try:
            piece: Any = InForce(self._constants.floats, index)
            tails = (abs(piece.minus_a * (t - piece.start)) > _TAIL) | np.isinf(t)
            if tails.any() and not tails.all():
                result = self._in_floats(formula, np.where(tails, piece.start, t), arrays)
                others = [np.broadcast_to(array, t.shape)[tails] for array in arrays]
                result[..., tails] = self._in_wides(formula, t[tails], index[tails], others)
                return result
        except FloatingPointError:
            pass
        return self._in_wides(formula, t, index, arrays)

    def _in_wides(self, formula: Formula, t: Floats, index: Any, arrays: Sequence[Any]) -> Floats:
        point = self._form.family(self._form, InForce(self._constants.wides, index), Wide.time(t))
        return narrow(formula(point, *arrays))

    def _index(self, t: Floats) -> Any:
        """The place, among all the stack's pieces, of the one in force at each time."""
        index = (t >= self._change).astype(np.intp)
        for change in self._later_changes:
            index += t >= change
        if not self._single:
            index += self._first_piece
        return index
