"""The loss, the direction and the step of growing descent (B eqs. 10 and 11, and η_r)."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, real, real_array
from ..curves.generalized import GeneralizedLogistic
from ..curves.in_force import per_curve
from ..curves.logistic_map import checked_folds, per_capita_growth
from ..curves.point import Point
from ..curves.stack import Stack
from ..curves.wide import Number, select
from .loss import Bools, Kernel, Loss
from .optimizer import Schedule


@dataclass(frozen=True)
class GrowingLoss(Loss):
    """−ln(ℓ(yz)/b) on the curve ℓ = a + (b − a) u, with y = ±1 (B eq. 10).

    `derivative` is what training follows: −y · weight(yz), where (B eq. 11)

        weight = (b − a) M^k(u)/ℓ,     M(u) = −r u ln_ν(u), composed k times.

    At k = 1 that is the derivative of the loss. For k > 1 it is not, but it keeps the sign.

    >>> round(float(GrowingLoss(GeneralizedLogistic(r=3), k=2).derivative(0.0, 1)), 12)
    -1.125
    """

    curve: GeneralizedLogistic
    k: int = 1

    def __post_init__(self) -> None:
        curve = self.curve
        if not isinstance(curve, GeneralizedLogistic):
            raise InputError(f"curve must be a GeneralizedLogistic, not {curve!r}")
        if not curve.unit.increasing:
            raise InputError(f"P_0 must be below b = {curve.b}, or the curve is flat; lower it")
        vars(self)["k"] = checked_folds(self.k, curve.r, curve.nu)

    @property
    def kind(self) -> Hashable:
        return self.curve.unit.pieces.kind(), self.curve.a > 0, self.k

    @classmethod
    def kernel(cls, losses: Sequence[Any]) -> Kernel:
        return _Growing(losses)

    def step_size(self, eta: float, schedule: Schedule | None = None) -> float | Schedule:
        """η_r = (b − a) |ln u(0)| r η, as a learning rate for `SGD`.

        `schedule` gives the r in it, the paper's r_k, from the step, counted from 0.
        """
        a, b, P_0 = self.curve.a, self.curve.b, self.curve.P_0
        factor = (b - a) * math.log1p((b - P_0) / (P_0 - a)) * real("eta", eta, above=0)
        if schedule is None:
            return factor * self.curve.r
        if not callable(schedule):
            raise InputError(f"schedule must be a function from the step to r, not {schedule!r}")
        return _ScheduledStep(factor, schedule)

    def log_loss(self, z: ArrayLike, y: ArrayLike) -> Floats:
        """−ln p for each sample, where p = ℓ(yz)/(ℓ(z) + ℓ(−z)) is the probability of its label.

        The loss itself cannot compare curves, since ℓ(z) + ℓ(−z) is 1 only for a sigmoid, where
        the two agree. This is a proper score on one scale for every curve: a coin scores ln 2.
        """
        logits = real_array("z", z)
        with np.errstate(invalid="ignore"):  # NaN passes
            return np.logaddexp(0, self(logits, y) - self(-logits, y))


@dataclass(frozen=True)
class _ScheduledStep:
    factor: float
    schedule: Schedule

    def __call__(self, step: int) -> float:
        return self.factor * real(f"schedule({step})", self.schedule(step), at_least=0)


class _Growing:
    """Formulas in u and in floor = a/(b − a), so that ℓ = (b − a)(floor + u)."""

    def __init__(self, losses: Sequence[GrowingLoss]) -> None:
        curves = [loss.curve for loss in losses]
        self.stack = Stack([curve.unit.pieces for curve in curves])
        self.floor = per_curve([curve.a / (curve.b - curve.a) for curve in curves])
        self.k, self.lifted, self.gompertz = losses[0].k, curves[0].a > 0, curves[0].unit.nu == 0

    def value(self, z: Floats, positive: Bools) -> Floats:
        return self.stack(self._loss, np.where(positive, z, -z), self.floor)

    def slope(self, z: Floats, positive: Bools) -> Floats:
        y = np.where(positive, 1.0, -1.0)
        return -y * self.stack(self._weight, y * z, self.floor)

    def _loss(self, point: Point, floor: Floats) -> Number:
        if not self.lifted:
            return point.depth()
        return np.log1p(-np.expm1(-point.depth()) / (floor + point.value()))

    def _weight(self, point: Point, floor: Floats) -> Number:
        """M^k(u)/u is the product of the growth per capita at each fold, so no u divides."""
        weight = growth = point.log_derivative()
        depth = point.depth() if self.k > 1 else None  # −ln u
        for _ in range(self.k - 1):
            # Once a fold reaches 1 the next is 0, and the product stays 0.
            depth = np.maximum(depth - np.log(select(growth > 0, growth, np.float64(1))), 0.0)
            growth = per_capita_growth(
                depth, point.piece.r, 0.0 if self.gompertz else point.piece.nu
            )
            weight = weight * growth
        return point.value(weight / (floor + point.value())) if self.lifted else weight
