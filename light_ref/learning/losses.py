"""The three ways to make a loss of an increasing curve, which paper A leaves open."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from ..arguments import Floats, InputError, real
from ..curves.curve import Curve
from ..curves.in_force import per_curve
from ..curves.point import Point
from ..curves.stack import Formula, Stack
from ..curves.wide import Number, select
from .loss import Bools, Kernel, Loss


@dataclass(frozen=True)
class _CurveLoss(Loss):
    curve: Curve

    def __post_init__(self) -> None:
        if not isinstance(self.curve, Curve):
            raise InputError(
                f"curve must be a Light or a Definition1, such as Light(), not {self.curve!r}"
            )

    @property
    def kind(self) -> Hashable:
        return self.curve.pieces.kind()


def _stack(losses: Sequence[_CurveLoss]) -> Stack:
    return Stack([loss.curve.pieces for loss in losses])


@dataclass(frozen=True)
class CrossEntropy(_CurveLoss):
    """−ln ℓ(z) for the positive class and −ln(1 − ℓ(z)) for the other, as in A's experiments.

    It classifies by ℓ(z) > ½. With `clip`, ℓ is held to [clip, 1 − clip] and the slope is zero
    outside, as in Keras, whose clip is 1e-7.

    >>> from light_ref import Light
    >>> round(float(CrossEntropy(Light(r=4.08, T=0.1))(-5.0, 1)), 3)
    20.808
    """

    clip: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["clip"] = real("clip", self.clip, at_least=0, below=0.5)
        before, after = self.curve.pieces.before, self.curve.pieces.after
        starts_below = after.log_N0 < 0 and before.b >= 0
        if not starts_below or (after.b > 0 and after.log_final_N > 0):
            raise InputError(
                f"cross-entropy needs a curve below 1 everywhere, and {self.curve!r} reaches "
                f"{self.curve.supremum:.6g}; keep K at most 1 and {self.curve.anchor} below it, "
                "and if harvesting is in force before T, keep E low enough for the curve to rise"
            )

    @property
    def kind(self) -> Hashable:
        return super().kind, self.clip

    @cached_property
    def positive_interval(self) -> tuple[float, float]:
        return self.curve.above(0.5)

    @classmethod
    def kernel(cls, losses: Sequence[Any]) -> Kernel:
        return _ClippedCrossEntropy(losses) if losses[0].clip else _CrossEntropy(losses)


def _entropy(point: Point, positive: Bools) -> Number:
    return -select(positive, point.log(), point.log_complement())


def _entropy_slope(point: Point, positive: Bools) -> Number:
    rate = point.log_derivative()
    return select(positive, -rate, point.odds(rate))  # −ℓ'/ℓ, or ℓ'/(1 − ℓ)


class _CrossEntropy:
    def __init__(self, losses: Sequence[CrossEntropy]) -> None:
        stack = _stack(losses)
        self.value, self.slope = partial(stack, _entropy), partial(stack, _entropy_slope)


class _ClippedCrossEntropy:
    def __init__(self, losses: Sequence[CrossEntropy]) -> None:
        self.stack = _stack(losses)
        clip = losses[0].clip
        self.log_low, self.log_high = np.array(math.log(clip)), np.array(math.log1p(-clip))
        self.first, self.last = map(per_curve, zip(*map(self._live, losses), strict=True))

    @staticmethod
    def _live(loss: CrossEntropy) -> tuple[float, float]:
        """Logits beyond which the clip is sure to hold. Stopping there keeps out of the tails."""
        if loss.clip < 1e-15:  # 1 − clip/2 would round to 1
            return -math.inf, math.inf
        first, last = loss.curve.above(loss.clip / 2)
        top, top_end = loss.curve.above(1 - loss.clip / 2)
        return (first, top if top_end == math.inf else last) if first < last else (-np.inf, np.inf)

    def _held(self, z: Floats) -> Floats:
        return np.minimum(np.maximum(z, self.first), self.last)

    def value(self, z: Floats, positive: Bools) -> Floats:
        entropy = self.stack(_entropy, self._held(z), positive)
        return np.minimum(np.maximum(entropy, -self.log_high), -self.log_low)

    def slope(self, z: Floats, positive: Bools) -> Floats:
        return self.stack(self._slope, self._held(z), positive)

    def _slope(self, point: Point, positive: Bools) -> Number:
        log = point.log()
        clipped = (log < self.log_low) | (log > self.log_high)
        return select(clipped, 0.0, _entropy_slope(point, positive))


@dataclass(frozen=True)
class _MarginLoss(_CurveLoss):
    """A decreasing function of the margin yz, with y = ±1. It classifies by the sign of z."""

    of_margin: ClassVar[Formula]
    descent: ClassVar[Formula]  # minus its derivative

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.curve.increasing:
            raise InputError(
                f"{type(self).__name__} needs an increasing curve, and {self.curve!r} does not "
                f"rise after T, where it tends to {self.curve.limit:.6g}; lower E or "
                f"{self.curve.anchor}, or use CrossEntropy"
            )

    @classmethod
    def kernel(cls, losses: Sequence[Any]) -> Kernel:
        return _Margin(_stack(losses), cls.of_margin, cls.descent)


@dataclass(frozen=True)
class _Margin:
    stack: Stack
    of_margin: Formula
    descent: Formula

    def value(self, z: Floats, positive: Bools) -> Floats:
        return self.stack(self.of_margin, np.where(positive, z, -z))

    def slope(self, z: Floats, positive: Bools) -> Floats:
        y = np.where(positive, 1.0, -1.0)
        return -y * self.stack(self.descent, y * z)


class LogMargin(_MarginLoss):
    """−ln(ℓ(yz)/ℓ(∞)) (B eq. 10). On the sigmoid it is the logistic loss."""

    @staticmethod
    def of_margin(point: Point) -> Number:
        return point.log_deficit()

    @staticmethod
    def descent(point: Point) -> Number:
        return point.log_derivative()


class Deficit(_MarginLoss):
    """ℓ(∞) − ℓ(yz): A eq. 10, with the sign that descends."""

    @staticmethod
    def of_margin(point: Point) -> Number:
        return -point.piece.final_N * np.expm1(-point.log_deficit())

    @staticmethod
    def descent(point: Point) -> Number:
        return point.derivative()


class Excess(_MarginLoss):
    """ℓ(yz) − ℓ(∞), for a decreasing curve: A eq. 10 as it stands."""

    def __post_init__(self) -> None:
        _CurveLoss.__post_init__(self)
        if not self.curve.decreasing:
            raise InputError(
                f"Excess needs a decreasing curve, and {self.curve!r} is not one; take a "
                "Definition1 with ln_q(N_T/K) + E/r > 0, or use Deficit on an increasing curve"
            )

    @staticmethod
    def of_margin(point: Point) -> Number:
        return point.piece.final_N * np.expm1(-point.log_deficit())

    @staticmethod
    def descent(point: Point) -> Number:
        return -point.derivative()
