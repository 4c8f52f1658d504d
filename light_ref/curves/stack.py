"""Evaluating a formula of `point` for one curve, or for many at once, at any times.

Float64 goes first, in blocks that fit the cache. If anything overflows or underflows there, the
points concerned are done again in Wide numbers.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arguments import Floats
from .piece import Piece
from .point import Form, Gompertz, Point, Verhulst
from .precise import to_wide
from .wide import Number, Wide, narrow

Formula = Callable[..., Number]  # of a Point, and of arrays that broadcast to its times

_BLOCK = 12_000  # points: a temporary stays under malloc's threshold for fresh pages
_TAIL = 170.0  # within |x| ≤ 170, a product of four factors e^x is still in range
_NEAR = 1.7  # within |ln(K/N₀)| ≤ 1.7, measuring from K alone costs under an ulp


class Pieces(NamedTuple):
    """A curve: one piece for t < T, and one for t ≥ T."""

    before: Piece
    after: Piece

    def form(self) -> Form:
        nu, K = self.after.nu, self.after.K
        backward = self.before.E > 0
        return Form(
            family=Verhulst if nu == 1 else Gompertz if nu == 0 else Point,
            unit=K == 1,
            bounded=K <= 1 and self.before.b >= 0,
            remote=nu != 1 and any(abs(float(piece.L)) > _NEAR for piece in self),
            backward=backward,
            harvested=self.after.E > 0,
            critical=self.after.a == 0,
        )

    def kind(self) -> Form:
        """Curves of one kind can be stacked: the terms left out here only ever add zero."""
        return self.form()._replace(harvested=False, critical=False)


class _Table(dict[str, Any]):
    """The constants of a stack's pieces by name, each rounded when it is first needed."""

    def __init__(self, rounded: Callable[[str], Any]) -> None:
        self.rounded = rounded

    def __missing__(self, name: str) -> Any:
        self[name] = self.rounded(name)
        return self[name]


class InForce:
    """The constants of the piece in force at each time. It has the attributes of a Piece."""

    def __init__(self, table: _Table, index: Any) -> None:
        self.table, self.index = table, index


class _Lookup:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, piece: InForce, owner: type) -> Number:
        values, varies = piece.table[self.name]
        found = piece.__dict__[self.name] = values.take(piece.index) if varies else values
        return found


for _name in [field.name for field in fields(Piece)] + [
    name for name, member in vars(Piece).items() if isinstance(member, cached_property)
]:
    setattr(InForce, _name, _Lookup(_name))


class Stack:
    """Curves of one kind. Times have a row for each curve, or any shape for a single curve."""

    def __init__(self, curves: Sequence[Pieces]) -> None:
        self._pieces = [piece for curve in curves for piece in curve]
        forms = [curve.form() for curve in curves]
        self._form = forms[0]._replace(
            harvested=any(form.harvested for form in forms),
            critical=any(form.critical for form in forms),
        )
        self._single = len(curves) == 1
        self._smooth = all(before == after for before, after in curves)
        self._T = per_curve([float(curve.after.start) for curve in curves])
        self._first_piece = 2 * np.arange(len(curves))[:, np.newaxis]
        self._floats = _Table(self._float_constant)
        self._wides = _Table(lambda name: (to_wide(self._decimals(name)), True))
        self._whole = InForce(self._floats, None)  # serves where no constant changes at T
        # NumPy is quickest with scalars beside scalars, and with arrays beside arrays.
        scalars = _Table(lambda name: (self._rounded(name), True))
        self._sides = InForce(scalars, 0), InForce(scalars, 1)

    def __call__(self, formula: Formula, t: Floats, *arrays: Any) -> Floats:
        """`formula(point, *arrays)` at the times `t`. It may put an axis of its own in front."""
        if t.size <= _BLOCK:
            return self._block(formula, t, arrays)
        shape = t.shape
        grid = (1 if self._single else len(t), -1)
        t, *others = (np.broadcast_to(array, shape).reshape(grid) for array in (t, *arrays))
        width = max(_BLOCK // len(t), 64)
        for first in range(0, t.shape[1], width):
            columns = np.s_[..., first : first + width]
            block = self._block(formula, t[columns], [array[columns] for array in others])
            if not first:
                result = np.empty(block.shape[:-2] + t.shape)
            result[columns] = block
        return result.reshape(result.shape[:-2] + shape)

    def point_like(self, other: Point, t: float) -> Point:
        """This one curve at the one time `t`, in the arithmetic that `other` uses."""
        time: Any = np.float64(t)
        if isinstance(other.t, Wide):
            return self._wide_point(time, self._index(time))
        return self._float_point(time)

    def _block(self, formula: Formula, t: Floats, arrays: Sequence[Any]) -> Floats:
        try:
            return self._in_floats(formula, t, arrays)
        except FloatingPointError:
            with np.errstate(all="ignore"):
                return self._with_tails(formula, t, arrays)

    def _in_floats(self, formula: Formula, t: Floats, arrays: Sequence[Any]) -> Floats:
        with np.errstate(all="raise"):
            return formula(self._float_point(t), *arrays)

    def _with_tails(self, formula: Formula, t: Floats, arrays: Sequence[Any]) -> Floats:
        """Wide numbers are slow, so first try to spend them on the tails alone."""
        index = self._index(t)
        try:
            piece: Any = InForce(self._floats, index)
            x = piece.minus_a * (t - piece.start)
            tails = (abs(x) > _TAIL) | np.isinf(t)
            if tails.any() and not tails.all():
                result = self._in_floats(formula, np.where(tails, piece.start, t), arrays)
                others = [np.broadcast_to(array, t.shape)[tails] for array in arrays]
                result[..., tails] = self._in_wides(formula, t[tails], index[tails], others)
                return result
        except FloatingPointError:
            pass
        return self._in_wides(formula, t, index, arrays)

    def _in_wides(self, formula: Formula, t: Floats, index: Any, arrays: Sequence[Any]) -> Floats:
        return narrow(formula(self._wide_point(t, index), *arrays))

    def _float_point(self, t: Any) -> Point:
        if not t.ndim:
            t = t[()]
            piece = self._sides[float(t) >= float(self._T)]
        else:
            piece = self._whole if self._smooth else InForce(self._floats, self._index(t))
        return self._form.family(self._form, piece, t)

    def _wide_point(self, t: Floats, index: Any) -> Point:
        return self._form.family(self._form, InForce(self._wides, index), Wide.time(t))

    def _index(self, t: Floats) -> Any:
        index = (t >= self._T).astype(np.intp)
        if not self._single:
            index += self._first_piece
        return index

    def _decimals(self, name: str) -> list[Any]:
        return [getattr(piece, name) for piece in self._pieces]

    def _rounded(self, name: str) -> Floats:
        decimals = self._decimals(name)
        floats = [float(number) for number in decimals]
        for number, rounded in zip(decimals, floats, strict=True):
            if number and not sys.float_info.min <= abs(rounded) <= sys.float_info.max:
                raise FloatingPointError(f"{name} is out of float64's range")
        return np.array(floats)

    def _float_constant(self, name: str) -> tuple[Floats, bool]:
        values = self._rounded(name)
        before, after = values[::2].tolist(), values[1::2].tolist()
        return (per_curve(after), False) if before == after else (values, True)


def per_curve(values: Sequence[float]) -> Floats:
    """One number for each curve, shaped to broadcast against a stack's times."""
    return np.array(values[0]) if len(set(values)) == 1 else np.array(values)[:, np.newaxis]
