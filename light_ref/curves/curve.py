"""What every curve offers: its functions of t, and where it lies above a level."""

import dataclasses
import math
from abc import ABC, abstractmethod
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, real, real_array
from .piece import room
from .pieces import Pieces
from .point import Point
from .precise import precisely
from .stack import Stack

SomeCurve = TypeVar("SomeCurve", bound="Curve")

SMALLEST_Q = 1e-9  # keeps the exponent of (K/N)^ν well inside a Wide number's


class Curve(ABC):
    """A function of t with ufunc habits: any shape, NaN passed through, the limit at ±inf.

    At the kink t = T, every derivative is the one from the right.
    """

    r: float
    E: float
    K: float
    T: float
    N_T: float
    q: float

    @property
    @abstractmethod
    def pieces(self) -> Pieces:
        """The constants from which the curve is computed."""

    @abstractmethod
    def parameter_gradient(self, t: ArrayLike) -> dict[str, Floats]:
        """The derivative of the value in each parameter, by name. The shape enters as ν = 1/q."""

    def __call__(self, t: ArrayLike) -> Floats:
        """N(t)"""
        return self._stack(self._family.value, real_array("t", t))

    def log(self, t: ArrayLike) -> Floats:
        """ln N(t), finite long after N underflows."""
        return self._stack(Point.log, real_array("t", t))

    def log_complement(self, t: ArrayLike) -> Floats:
        """ln(1 − N(t)), accurate long after N rounds to 1. It is NaN where N > 1."""
        return self._stack(Point.log_complement, real_array("t", t))

    def derivative(self, t: ArrayLike) -> Floats:
        """N'(t)"""
        return self._stack(Point.derivative, real_array("t", t))

    def log_derivative(self, t: ArrayLike) -> Floats:
        """N'(t)/N(t), the growth per capita."""
        return self._stack(self._family.log_derivative, real_array("t", t))

    def second_derivative(self, t: ArrayLike) -> Floats:
        """N''(t)"""
        return self._stack(Point.second_derivative, real_array("t", t))

    @property
    def nu(self) -> float:
        """ν = 1/q, which paper B calls q."""
        return 1 / self.q

    @property
    def anchor(self) -> str:
        """The name of the parameter that fixes the curve's height: "N_T" or "N_0"."""
        return "N_T"

    @property
    def parameters(self) -> dict[str, float]:
        """r, E, K, T, the anchor and q, by name."""
        return {name: getattr(self, name) for name in ("r", "E", "K", "T", self.anchor, "q")}

    def replace(self: SomeCurve, **changes: Any) -> SomeCurve:
        """This curve with some of its arguments changed."""
        arguments = self._arguments()
        if unknown := sorted(changes.keys() - arguments.keys()):
            raise InputError(f"this curve has no {unknown[0]}; it has {', '.join(arguments)}")
        return type(self)(**arguments | changes)

    @property
    def increasing(self) -> bool:
        """Whether the curve rises at every t."""
        return self.pieces.before.b > 0 and self.pieces.after.b > 0

    @property
    def decreasing(self) -> bool:
        """Whether the curve falls at every t."""
        return self.pieces.before.b < 0 and self.pieces.after.b < 0

    @property
    def limit(self) -> float:
        """The value as t → ∞."""
        after = self.pieces.after
        return float(after.final_N) if after.a > 0 else 0.0

    @property
    def supremum(self) -> float:
        """The least upper bound over all t."""
        before, after = self.pieces.before, self.pieces.after
        return math.inf if before.b < 0 else max(float(after.N0), self.limit)

    @precisely
    def above(self, level: float) -> tuple[float, float]:
        """The times with N(t) > level are those with low < t < high: (0, 0) if there are none.

        They form one interval, because the curve never falls and then rises.
        """
        before, after = self.pieces.before, self.pieces.after
        w = room(after.K, Decimal(real("level", level, above=0)), after.nu)
        if after.w0 < w:  # above the level at T
            low = before.crossing(w) if before.b > 0 else None
            high = after.crossing(w) if after.b < 0 else None
        else:
            low = after.crossing(w) if after.b > 0 else None
            high = before.crossing(w) if before.b < 0 else None
            if low is None and high is None:
                return 0.0, 0.0
        return _outwards(low, -math.inf), _outwards(high, math.inf)

    @cached_property
    def _stack(self) -> Stack:
        return Stack([self.pieces])

    @cached_property
    def _family(self) -> type[Point]:
        return self.pieces.form.family

    def _check(self, anchor: str) -> None:
        """Refuse parameters outside the domain, and store the rest as floats."""
        q = real("q", self.q, at_most=math.inf)
        if q == 0:
            raise InputError(
                "q must be above 0. The papers differ: this is paper A's q, with q=1 for Verhulst "
                "and q=math.inf for Gompertz. Paper B's q is its reciprocal, which we call nu; "
                "for paper B's q → 0, pass q=math.inf"
            )
        K, height = real("K", self.K, above=0), real(anchor, getattr(self, anchor), above=0)
        if height > K:
            raise InputError(f"{anchor} must be at most K = {K}, not {height}; lower it or raise K")
        vars(self).update(
            {anchor: height},
            r=real("r", self.r, above=0),
            E=real("E", self.E, at_least=0),
            K=K,
            T=real("T", self.T),
            q=real("q", q, at_least=SMALLEST_Q, at_most=math.inf),
        )

    def _arguments(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields if field.init}

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the parameters, not what was derived from them."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}


def _outwards(time: Decimal | None, side: float) -> float:
    """Round an end away from its interval, so that a strict comparison is right for any float."""
    if time is None:
        return side
    nearest = float(time)
    inside = Decimal(nearest) > time if side < 0 else Decimal(nearest) < time
    return math.nextafter(nearest, side) if inside else nearest
