"""What every curve offers: its functions of t, and its outline."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, common_shape, real_array, reals
from . import closed_form, crossings, harvesting, logarithms
from .arithmetic import Number, evaluate, watching_the_range, where
from .arithmetic.doubled import Doubled
from .arithmetic.precise import precise
from .arithmetic.wide import Wide
from .closed_form import Pieces, Solution
from .parameters import Parameters, distinct_entries

SomeCurve = TypeVar("SomeCurve", bound="Curve")
Formula = Callable[[Solution], Any]

_FLOAT64 = np.dtype(np.float64)


class Formulas(NamedTuple):
    """The formulas of one kind of curve. A gradient is a tuple, in the order of its keys."""

    gradient: Formula  # of N
    log_gradient: Formula  # of ln N
    log_limit_gradient: Formula  # of ln N(∞)
    log_limit_over_N_gradient: Callable[[Solution, Any], Any]  # of ln(N(∞)/N), given the first
    value: Formula = closed_form.value
    limit: Formula = lambda s: closed_form.limit(s.curve.after)
    second_derivative: Formula = closed_form.second_derivative
    log: Formula = logarithms.log
    log_derivative: Formula = closed_form.log_derivative
    log_second_derivative: Formula = logarithms.log_second_derivative
    log_limit_over_N: Formula = logarithms.log_limit_over_N
    odds: Formula = logarithms.odds
    log_complement_second_derivative: Formula = logarithms.log_complement_second_derivative


class Curve(Parameters, ABC):
    """A function of t with ufunc habits: any shape, NaN passed through, the limit at ±inf.

    Its parameters broadcast against each other and against t. At the kink t = T, every derivative
    is the one from the right.
    """

    formulas: ClassVar[Formulas]
    anchor: ClassVar[str]  # the parameter that fixes the curve's height
    r: Any
    T: Any
    nu: Any

    def __call__(self, t: ArrayLike) -> Floats:
        """N(t)"""
        return evaluate(self, self.formulas.value, _times(t))

    def log(self, t: ArrayLike) -> Floats:
        """ln N(t), finite long after N underflows."""
        return evaluate(self, self.formulas.log, _times(t))

    def log_complement(self, t: ArrayLike) -> Floats:
        """ln(1 − N(t)), accurate long after N rounds to 1. It is NaN where N > 1."""

        def formula(s: Solution) -> Number:
            odds = self.formulas.odds(s)
            return -np.log1p(where(odds < 0, np.nan, odds))

        return evaluate(self, formula, _times(t))

    def derivative(self, t: ArrayLike) -> Floats:
        """N'(t)"""
        return evaluate(self, closed_form.derivative, _times(t))

    def log_derivative(self, t: ArrayLike) -> Floats:
        """N'(t)/N(t), the growth per capita."""
        return evaluate(self, self.formulas.log_derivative, _times(t))

    def second_derivative(self, t: ArrayLike) -> Floats:
        """N''(t)"""
        return evaluate(self, self.formulas.second_derivative, _times(t))

    def parameter_gradient(self, t: ArrayLike) -> dict[str, Floats]:
        """The derivative of N(t) in each parameter, by name. The shape enters as ν = 1/q."""
        return dict(zip(self.gradient_keys, self._parameter_gradient(_times(t)), strict=True))

    def _parameter_gradient(self, t: Floats) -> tuple[Floats, ...]:
        return evaluate(self, self.formulas.gradient, t)

    @property
    @abstractmethod
    def gradient_keys(self) -> tuple[str, ...]:
        """The keys of `parameter_gradient`."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The numbers that a port of this curve takes, by name."""
        return {name: getattr(self, name) for name in self._numeric if name != "epsilon"}

    # The outline. For an array of curves, each of these is an array.

    @cached_property
    def limit(self) -> Any:
        """The value as t → ∞."""
        return self.of_each_curve(self.formulas.limit)

    @cached_property
    def increasing(self) -> Any:
        """Whether the curve rises at every t."""
        return self.of_each_curve(lambda s: (s.curve.before.b > 0) & (s.curve.after.b > 0)) == 1

    @cached_property
    def decreasing(self) -> Any:
        """Whether the curve falls at every t."""
        return self.of_each_curve(lambda s: (s.curve.before.b < 0) & (s.curve.after.b < 0)) == 1

    @cached_property
    def supremum(self) -> Any:
        """The least upper bound over all t."""

        def formula(s: Solution) -> Number:
            highest = np.maximum(self.formulas.value(s), self.formulas.limit(s))
            return where(s.curve.before.b < 0, np.inf, highest)

        return self.of_each_curve(formula)

    def above(self, level: ArrayLike) -> tuple[Any, Any]:
        """The times with N(t) > level are those with low < t < high: (0, 0) if there are none.

        They form one interval, because the curve never falls and then rises. Its ends are rounded
        outwards, so that the comparison is right for every float t.
        """

        def ends(pieces: Pieces, level: Number) -> tuple[float, float]:
            low, high = self.interval_above(pieces, level)
            return crossings.rounded_outwards(low, -math.inf), crossings.rounded_outwards(
                high, math.inf
            )

        levels = reals("level", level, above=0)
        common_shape(level=levels, curve=self)
        low, high = self.of_each_curve_precisely(ends, 2, levels)
        return (low, high) if low.ndim else (float(low), float(high))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the arguments, not what was derived from them."""
        return _built, (type(self), self._arguments())

    # For writing a further function of a curve, as the losses are.

    evaluate = evaluate

    def of_each_curve(self, formula: Formula) -> Any:
        """A formula at t = T: a float for a single curve, and a read-only array for many."""
        T = np.broadcast_to(self.T, self.shape) if self.shape else np.float64(self.T)
        result = evaluate(self, formula, T)
        finish = partial(np.broadcast_to, shape=self.shape) if self.shape else float
        return tuple(map(finish, result)) if type(result) is tuple else finish(result)

    def of_each_curve_precisely(
        self, function: Callable[..., Any], count: int, *arrays: Any
    ) -> Any:
        """The `count` floats of `function(pieces, *arrays)` on Precise numbers, curve by curve."""
        columns = np.broadcast_arrays(*(getattr(self, name) for name in self._numeric), *arrays)
        rows = np.stack(columns, axis=-1)

        @cache  # a curve often stands in many entries
        def of_one(*floats: float) -> Any:
            numbers, n = precise(*floats), len(self._numeric)
            return function(self._pieces(*numbers[:n]), *numbers[n:])

        with np.errstate(all="ignore"):
            results = [of_one(*row.tolist()) for row in rows.reshape(-1, rows.shape[-1])]
        return np.array(results, float).T.reshape(count, *rows.shape[:-1])

    @cached_property
    def pieces(self) -> Pieces:
        """The constants of the closed form, or a FloatingPointError if one is out of range."""
        numbers = [distinct_entries(getattr(self, name)) for name in self._numeric]
        return watching_the_range().run(self._pieces, *numbers)

    @cached_property
    def wide_pieces(self) -> Pieces:
        return self._pieces_in(Wide)

    @cached_property
    def doubled_pieces(self) -> Pieces:
        return self._pieces_in(Doubled)

    @np.errstate(all="ignore")
    def _pieces_in(self, number: type[Wide]) -> Pieces:
        return self._pieces(
            *(number(distinct_entries(getattr(self, name))) for name in self._numeric)
        )

    def solve(self, pieces: Pieces, t: Number) -> Solution:
        """The closed form at the times t, for a curve of one piece. A `Light` has two."""
        return harvesting.before_its_start(closed_form.solve(pieces, pieces.after, t))

    def interval_above(self, pieces: Pieces, level: Number) -> tuple[Number, Number]:
        """The ends of `above`, in any arithmetic."""
        return crossings.interval_above(pieces, level)

    @abstractmethod
    def _pieces(self, *parameters: Any) -> Pieces:
        """The constants, from the numeric arguments in any arithmetic."""


def stack(curves: Iterable[SomeCurve]) -> SomeCurve:
    """Curves of one kind and shape, as one array of curves with a new first axis."""
    curves = list(curves)
    if not curves or not all(isinstance(curve, Curve) for curve in curves):
        raise InputError("stack needs a list of curves, with at least one in it")
    first = curves[0]
    if len({(curve.kind, curve.shape) for curve in curves}) > 1:
        raise InputError(
            "only curves of one class, shape, anchor and harvest stack; group them by curve.kind"
        )
    columns = {name: np.array([getattr(c, name) for c in curves]) for name in first._numeric}
    # A parameter that all of them share is kept once, and so computed with once.
    shared = {name: x[:1] if (x == x[0]).all() else x for name, x in columns.items()}
    return first.replace(**shared).broadcast_to((len(curves), *first.shape))


def _times(t: ArrayLike) -> Any:
    if type(t) is float:
        return np.float64(t)
    times = t if type(t) is np.ndarray and t.dtype is _FLOAT64 else real_array("t", t)
    return times if times.ndim else times[()]


def _built(kind: Callable[..., Curve], arguments: dict[str, Any]) -> Curve:
    return kind(**arguments)
