"""Many curves evaluated at once. One call of the library costs as much as a thousand points."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arguments import Floats
from ..curves import gradient
from ..curves.stack import Stack
from ..learning.losses import CrossEntropy


def curve_of(subject: Any) -> Any:
    """The curve itself, or the one under a loss."""
    return getattr(subject, "curve", subject)


def with_curve(subject: Any, curve: Any) -> Any:
    """`subject` on another curve."""
    return curve if subject is curve_of(subject) else replace(subject, curve=curve)


def gradient_keys(curve: Any) -> tuple[str, ...]:
    given = ("epsilon",) if getattr(curve, "epsilon", None) is not None else ()
    return ("r", "E", "K", "T", curve.anchor, "nu", *given)


@dataclass(frozen=True)
class Batch:
    """Curves, or losses, of one class, anchor, harvest and clip. t and y have a row for each."""

    subjects: Sequence[Any]
    t: Floats
    y: Floats | None = None

    @cached_property
    def curves(self) -> list[Any]:
        return [curve_of(subject) for subject in self.subjects]

    def column(self, name: str) -> Floats:
        """An attribute of each curve, shaped to broadcast against t."""
        return np.array([[getattr(curve, name)] for curve in self.curves])

    @cached_property
    def sign(self) -> Floats:
        """The curve is taken at sign · t, since a margin loss mirrors its negative class."""
        if self.y is None or isinstance(self.subjects[0], CrossEntropy):
            return np.ones_like(self.t)
        return np.where(self.y == 1, 1.0, -1.0)

    @cached_property
    def log_N(self) -> Floats:
        return Batch(self.curves, self.sign * self.t).evaluate("log")

    def evaluate(self, quantity: str) -> Floats:
        """A quantity from the float64 library. The parameter gradient has its keys in front."""
        stacks = defaultdict(list)
        for row, curve in enumerate(self.curves):
            if quantity != "parameter_gradient":
                stacks[curve.pieces.kind()].append(row)
            else:  # under N_0 the library has no stacked form of it
                stacks[
                    (curve.pieces.kind(), curve.pieces.settles) if curve.anchor == "N_T" else row
                ].append(row)
        result = np.empty((6,) * (quantity == "parameter_gradient") + self.t.shape)
        for rows in stacks.values():
            labels = None if self.y is None else self.y[rows]
            subjects = [self.subjects[row] for row in rows]
            result[..., rows, :] = _stacked(quantity, subjects, self.t[rows], labels)
        return result


def _stacked(quantity: str, subjects: Sequence[Any], t: Floats, y: Floats | None) -> Floats:
    first = subjects[0]
    if y is not None:
        kernel = first.kernel(subjects)
        return kernel.value(t, y == 1) if quantity == "loss" else kernel.slope(t, y == 1)
    if len(subjects) == 1:
        if quantity != "parameter_gradient":
            return first(t) if quantity == "value" else getattr(first, quantity)(t)
        entries = first.parameter_gradient(t)
        return np.array([entries[key] for key in gradient_keys(first)])
    stack = Stack([curve.pieces for curve in subjects])
    if quantity != "parameter_gradient":
        return stack(lambda point: getattr(point, quantity)(), t)
    always, settles = first.harvest == "always", first.pieces.settles
    starts = np.array([[curve.T] for curve in subjects])
    return stack(lambda point, T: gradient.light(point, T, always, settles, None), t, starts)
