"""What every curve offers: its functions of t, its outline, and arrays of parameters."""

from __future__ import annotations

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, common_shape, option, real_array, reals, require
from . import closed_form
from .arithmetic import Number, anywhere, cases, evaluate, watching_the_range, where
from .arithmetic.doubled import Doubled
from .arithmetic.precise import precise
from .arithmetic.wide import Wide
from .closed_form import Piece, Pieces, Solution
from .special import ln_q_of_exp

SomeCurve = TypeVar("SomeCurve", bound="Curve")
Formula = Callable[[Solution], Any]

SMALLEST_Q = 1e-9  # keeps the exponent of (K/N)^ν well inside a Wide number's


class Formulas(NamedTuple):
    """The formulas of one kind of curve. A gradient is a tuple, in the order of its keys."""

    gradient: Formula  # of N
    log_gradient: Formula  # of ln N
    log_limit_gradient: Formula  # of ln N(∞)
    log_limit_over_N_gradient: Callable[[Solution, Any], Any]  # of ln(N(∞)/N), given the first
    value: Formula = closed_form.value
    limit: Formula = lambda s: closed_form.limit(s.curve.after)
    second_derivative: Formula = closed_form.second_derivative
    log: Formula = closed_form.log
    log_derivative: Formula = closed_form.log_derivative
    log_second_derivative: Formula = closed_form.log_second_derivative
    log_limit_over_N: Formula = closed_form.log_limit_over_N
    odds: Formula = closed_form.odds
    log_complement_second_derivative: Formula = closed_form.log_complement_second_derivative


class Curve(ABC):
    """A function of t with ufunc habits: any shape, NaN passed through, the limit at ±inf.

    Its parameters broadcast against each other and against t. At the kink t = T, every derivative
    is the one from the right.
    """

    formulas: ClassVar[Formulas]
    shape: tuple[int, ...] = ()
    anchor: ClassVar[str]  # the parameter that fixes the curve's height
    r: Any
    T: Any
    nu: Any
    _numeric: tuple[str, ...]  # the arguments that broadcast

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
        entries = evaluate(self, self.formulas.gradient, _times(t))
        return dict(zip(self.gradient_keys, entries, strict=True))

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
            return _outwards(low, -math.inf), _outwards(high, math.inf)

        levels = reals("level", level, above=0)
        common_shape(level=levels, curve=self)
        low, high = self.of_each_curve_precisely(ends, 2, levels)
        return (low, high) if low.ndim else (float(low), float(high))

    # Arrays of curves.

    def replace(self: SomeCurve, **changes: Any) -> SomeCurve:
        """This curve with some of its arguments changed."""
        arguments = self._arguments()
        if unknown := sorted(changes.keys() - arguments.keys()):
            raise InputError(f"this curve has no {unknown[0]}; it has {', '.join(arguments)}")
        return type(self)(**arguments | changes)

    def __getitem__(self: SomeCurve, index: Any) -> SomeCurve:
        return self._rearranged(lambda array: array[index])

    def broadcast_to(self: SomeCurve, shape: tuple[int, ...]) -> SomeCurve:
        """These curves, repeated as `np.broadcast_to` would."""
        return self._rearranged(lambda array: np.broadcast_to(array, shape))

    def __iter__(self: SomeCurve) -> Iterator[SomeCurve]:
        if not self.shape:
            raise TypeError("a single curve is not iterable")
        return (self[i] for i in range(self.shape[0]))

    @property
    def kind(self) -> Hashable:
        """What an array of curves has in common. `stack` takes curves of one kind."""
        shared = [x for name, x in self._arguments().items() if name not in self._numeric]
        return type(self), *shared

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Curve) or (self.kind, self.shape) != (other.kind, other.shape):
            return False
        same = np.array_equal if self.shape else float.__eq__
        return all(same(getattr(self, name), getattr(other, name)) for name in self._numeric)

    def __hash__(self) -> int:
        if self.shape:
            raise TypeError("an array of curves is not hashable; index it for a single curve")
        return hash(tuple(getattr(self, name) for name in self._numeric))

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
        results, n = np.empty((*columns[0].shape, count)), len(self._numeric)
        with np.errstate(all="ignore"):
            for index in np.ndindex(columns[0].shape):
                numbers = precise(*(column[index] for column in columns))
                results[index] = function(self._pieces(*numbers[:n]), *numbers[n:])
        return np.moveaxis(results, -1, 0)

    @cached_property
    @watching_the_range
    def pieces(self) -> Pieces:
        """The constants of the closed form, or a FloatingPointError if one is out of range."""
        if self.shape:
            return self._pieces(*(_distinct(getattr(self, name)) for name in self._numeric))
        return self._pieces(*[np.float64(getattr(self, name)) for name in self._numeric])

    @cached_property
    def wide_pieces(self) -> Pieces:
        return self._pieces_in(Wide)

    @cached_property
    def doubled_pieces(self) -> Pieces:
        return self._pieces_in(Doubled)

    @np.errstate(all="ignore")
    def _pieces_in(self, number: type[Wide]) -> Pieces:
        return self._pieces(*(number(_distinct(getattr(self, name))) for name in self._numeric))

    def solve(self, pieces: Pieces, t: Number) -> Solution:
        """The closed form at the times t, each on the piece that is in force there."""
        return closed_form.before_its_start(closed_form.solve(pieces, pieces.after, t))

    def interval_above(self, pieces: Pieces, level: Number) -> tuple[Number, Number]:
        """The ends of `above`, in any arithmetic."""
        before, after = pieces.before, pieces.after
        odds = (after.K - level) / level
        w = cases(after.nu == 1, lambda: odds, lambda: ln_q_of_exp(after.nu, np.log1p(odds)))

        def crossing(p: Piece, happens: Any) -> Number:
            return cases(happens, lambda: closed_form.time_at(p, w), lambda: np.nan)

        above_at_T = after.w_T < w
        first, second = where(above_at_T, (before, after), (after, before))
        low, high = crossing(first, first.b > 0), crossing(second, second.b < 0)
        some = above_at_T | (low == low) | (high == high)
        ends = where(low == low, low, -np.inf), where(high == high, high, np.inf)
        return where(some, ends, (0.0, 0.0))

    @abstractmethod
    def _pieces(self, *parameters: Any) -> Pieces:
        """The constants, from the numeric arguments in any arithmetic."""

    def _keep(self, **parameters: Any) -> None:
        """Store checked parameters: floats, or read-only copies that have the curve's shape."""
        if np.ndarray in map(type, parameters.values()):
            shape = parameters["shape"] = common_shape(**parameters)
            for name in self._numeric:
                parameters[name] = np.broadcast_to(np.array(_distinct(parameters[name])), shape)
        vars(self).update(parameters)

    def _arguments(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields if field.init}

    def _rearranged(self: SomeCurve, move: Callable[[Any], Any]) -> SomeCurve:
        """Curves that were checked already, in another arrangement."""
        shape = np.shape(move(np.broadcast_to(False, self.shape)))
        curve, arguments = object.__new__(type(self)), self._arguments()
        for name in self._numeric:
            distinct = _distinct(arguments[name])
            moved = move(arguments[name]) if distinct.ndim else distinct
            arguments[name] = np.broadcast_to(moved, shape) if shape else float(moved)
        vars(curve).update(arguments, shape=shape)
        return curve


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


def checked_parameters(r: Any, E: Any, K: Any, T: Any, q: Any, **anchor: Any) -> dict[str, Any]:
    """Paper A's parameters as floats or arrays, if they are in the domain."""
    ((name, height),) = anchor.items()
    q = reals("q", q, at_most=math.inf)
    if anywhere(q < SMALLEST_Q):
        verhulst, gompertz = option("q", 1), option("q", math.inf)
        require(
            q != 0,
            f"{option('q')} must be above 0. The papers differ: this is paper A's q, with "
            f"{verhulst} for Verhulst and {gompertz} for Gompertz. Paper B's q is its reciprocal, "
            f"which we call nu; for paper B's q → 0, pass {gompertz}",
        )
        reals("q", q, at_least=SMALLEST_Q, at_most=math.inf)
    K, height = reals("K", K, above=0), reals(name, height, above=0)
    if not (type(K) is type(height) is float and height <= K):
        common_shape(K=K, **{name: height})
        message = (
            f"{option(name)} must be at most K = {{}}, not {{}}; lower it or raise {option('K')}"
        )
        require(height <= K, message, K, height)
    r, E, T = reals("r", r, above=0), reals("E", E, at_least=0), reals("T", T)
    return {"r": r, "E": E, "K": K, "T": T, name: height, "q": q}


def _times(t: ArrayLike) -> Any:
    if type(t) is float:
        return np.float64(t)
    times = real_array("t", t)
    return times if times.ndim else times[()]


def _distinct(x: Any) -> Any:
    """x without the repeats that broadcasting made: a scalar, if it is one number throughout."""
    if type(x) is not np.ndarray:
        return np.float64(x)
    x = x[tuple(slice(None) if stride else slice(1) for stride in x.strides)]
    return x.flat[0] if x.size == 1 else x


def _outwards(time: Number, side: float) -> float:
    """Round an end away from its interval, so that a strict comparison is right for any float."""
    nearest = float(time)
    inside = time < nearest if side < 0 else time > nearest
    return math.nextafter(nearest, side) if inside else nearest


def _built(kind: Callable[..., Curve], arguments: dict[str, Any]) -> Curve:
    return kind(**arguments)
