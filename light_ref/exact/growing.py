"""The twins of paper B: its curve, its map, and the weight and step of growing descent."""

import math
from typing import Any

from mpmath import mpf

from ..arguments import InputError, integer, real
from ..curves.generalized import GeneralizedLogistic
from ..curves.logistic_map import checked_folds
from ..learning.growing_loss import GrowingLoss
from .arithmetic import Arithmetic
from .certain import certain_mpf
from .inputs import Real, exact_real
from .number import Number
from .piece import Piece
from .point import Point, Result
from .shape import ln_q_ratio
from .solutions import PiecePoint
from .twins import CurveTwin, LossTwin, cached_twin, twin

MAX_FOLDS = 1000  # each can cost bits, and a thousand chaotic ones take seconds


@twin.register(GeneralizedLogistic)
class GeneralizedTwin(CurveTwin):
    """P = a + (b − a) u, which solves B eq. 4."""

    names = ("r", "a", "b", "P_0", "nu")

    def __init__(self, curve: GeneralizedLogistic, arithmetic: Arithmetic) -> None:
        r, self.a, self.b, P_0, nu = (
            arithmetic.parameter(name, getattr(curve, name)) for name in self.names
        )
        self.span = self.b - self.a
        self.unit = _Unit(arithmetic, r, 1 / nu if curve.nu else None, (P_0 - self.a) / self.span)

    def at(self, t: Real) -> "_Lifted":
        return _Lifted(self, self.unit.at(t))


class _Unit(Piece):
    """u: no harvest, K = 1, and u(0) given."""

    def __init__(self, arithmetic: Arithmetic, r: Number, q: Number | None, u_0: Number) -> None:
        self.arithmetic, self.q, self.anchor = arithmetic, q, u_0
        self.r = self.a = r
        self.E = self.origin = arithmetic.number(0)
        self.K, self.a_sign = arithmetic.number(1), 1
        self.start = ln_q_ratio(self.K, u_0, q)

    @property
    def final(self) -> Piece:
        return self

    def log_gradient(self, point: PiecePoint, name: str) -> Number:
        raise InputError("a GeneralizedLogistic has no parameter gradient; its `unit` Light has")


class _Lifted(Point):
    def __init__(self, curve: GeneralizedTwin, unit: Point) -> None:
        self.curve, self.unit = curve, unit

    def value(self) -> Number:
        return self.curve.a + self.curve.span * self.unit.value()

    def complement(self) -> Number:
        return (1 - self.curve.b) + self.deficit()

    def log(self) -> Result:
        fall = self.log_deficit()
        if isinstance(fall, float):
            return -fall
        from_b = (self.curve.b - 1).is_zero or not fall.below(10)  # else ln P may be exactly 0
        return self.curve.b.log() - fall if from_b else self.value().log()

    def log_derivative(self) -> Result:
        if self.curve.a.is_zero:
            return self.unit.log_derivative()
        return self.derivative() / self.value()

    def derivative(self) -> Number:
        return self.curve.span * self.unit.derivative()

    def second_derivative(self) -> Number:
        return self.curve.span * self.unit.second_derivative()

    def gradient(self, name: str) -> Number:
        raise InputError("a GeneralizedLogistic has no parameter gradient; its `unit` Light has")

    def deficit(self) -> Number:
        return self.curve.span * self.unit.deficit()

    def log_deficit(self) -> Result:
        if self.curve.a.is_zero:
            return self.unit.log_deficit()
        return (self.deficit() / self.value()).log1p()


def _growth(u: Number, r: Number, q: Number | None) -> Number:
    """M(u)/u = −r ln_q(u), for u > 0. It is 0 from 1 on: r may pass its limit by a rounding."""
    if not u.below(-1) and (u - 1).sign() >= 0:
        return u.constant(0)
    return -r * ln_q_ratio(u, u.constant(1), q)


@twin.register(GrowingLoss)
class GrowingLossTwin(LossTwin):
    """−ln(ℓ(yz)/b), and −y (b − a) M^k(u)/ℓ: B eqs. 10 and 11."""

    def __init__(self, loss: GrowingLoss, arithmetic: Arithmetic) -> None:
        self.curve = cached_twin(loss.curve, arithmetic)
        self.k = integer("k", loss.k, at_most=MAX_FOLDS)
        self.names = self.curve.names

    def value(self, z: Real, positive: bool) -> Result:
        return self.curve.at(z if positive else -z).log_deficit()

    def derivative(self, z: Real, positive: bool) -> Result:
        return -self._weight(z) if positive else self._weight(-z)

    def _weight(self, margin: Real) -> Result:
        """ℓ'/ℓ, which is the weight at k = 1, times M(u)/u at each later fold."""
        point, r, q = self.curve.at(margin), self.curve.unit.r, self.curve.unit.q
        weight, growth = point.log_derivative(), point.unit.log_derivative()
        if self.k == 1 or isinstance(weight, float) or weight.is_zero:
            return weight
        if margin == -math.inf:  # u stays 0, where M(u)/u is r/ν
            return math.prod([growth] * (self.k - 1), start=weight)
        log_u = point.unit.log()
        # u itself can be rational, and reach 1 exactly. Only its logarithm is in range far out.
        u = point.unit.value() if log_u.below(19) else None
        for _ in range(self.k - 1):
            if u is not None:
                u = u * growth
                growth = _growth(u, r, q)
            else:
                log_u = log_u + growth.log()
                growth = -r * (log_u if q is None else q * (log_u / q).expm1())
            weight = weight * growth
            if weight.is_zero:
                break
        return weight


def logistic_map(u: Any, r: float, nu: float = 1.0, k: int = 1, dps: int = 50) -> mpf:
    """M(u) = −r u ln_ν(u), composed k times (B eq. 7). Chaos costs working precision, not digits.

    >>> import mpmath
    >>> mpmath.nstr(logistic_map("0.1", r=4, k=100), 15)
    '0.930108974186555'
    """
    start, r, nu = exact_real("u", u), real("r", r, above=0), real("nu", nu)
    folds = checked_folds(integer("k", k, at_least=1, at_most=MAX_FOLDS), r, nu)
    if not 0 <= start <= 1:
        raise InputError(f"u must lie in [0, 1], not {u}")

    def compute(arithmetic: Arithmetic) -> Number:
        x, q = arithmetic.number(start), 1 / arithmetic.number(nu) if nu else None
        for _ in range(folds):
            if not x.is_zero:
                x = x * _growth(x, arithmetic.number(r), q)
        return x

    return certain_mpf(compute, dps)


def growing_step_size(loss: GrowingLoss, eta: float, r: float | None = None, dps: int = 50) -> mpf:
    """η_r = (b − a) |ln u(0)| r η, at the curve's own r unless a schedule's is given."""
    if not isinstance(loss, GrowingLoss):
        raise InputError(f"loss must be a GrowingLoss, not {loss!r}")
    rates = real("eta", eta, above=0), loss.curve.r if r is None else real("r", r, at_least=0)

    def compute(arithmetic: Arithmetic) -> Number:
        curve = cached_twin(loss.curve, arithmetic)
        step = curve.span * curve.unit.at(0.0).log_deficit()
        return math.prod(map(arithmetic.number, rates), start=step)

    return certain_mpf(compute, dps)
