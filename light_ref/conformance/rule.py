"""The error rule, which measures this library and every port:

    |got − f| ≤ C · eps · (|f| + Σ |x · ∂f/∂x|) + smallest_normal

docs/error-rule.md gives the reason for each clause.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, real_array
from ..curves import Curve
from ..learning.loss import Bools
from ..learning.losses import CrossEntropy, Deficit
from .batch import Batch, curve_of, with_curve
from .edges import distance_to_edge
from .oracles import Measured, Oracle, certified
from .precision import Precision, precision_of

# An exponential whose result is in range has a smaller condition number, unless its exponent is
# itself a difference.
STEEP = 2.0**12


@dataclass(frozen=True)
class Reference:
    """What the rule accepts at each point. Every array has the shape of `truth`."""

    precision: Precision
    truth: Floats  # f, rounded to float64
    residual: Floats  # what that rounding lost
    unit: Floats  # eps · (|f| + Σ |x ∂f/∂x|)
    leeway: Floats  # eps · the terms that only a port is granted
    floor: Floats
    other: Floats  # f on the far side of a jump, and f itself where there is none
    to_jump: Floats  # the least C that reaches the jump
    to_edge: Floats  # the least C that reaches a pole or a branch point
    steepest: Floats  # a bound on the exponentials' condition; any more of `unit` is cancellation

    def at(self, index: Any) -> "Reference":
        """The reference for some of its points."""
        arrays = {field.name: getattr(self, field.name)[index] for field in fields(self)[1:]}
        return replace(self, **arrays)

    def allowance(self, constant: float) -> Floats:
        with np.errstate(over="ignore"):
            return constant * (self.unit + self.leeway) + self.floor

    def needed(self, got: Floats) -> Floats:
        """The least C at which each result passes: inf if none does."""
        with np.errstate(all="ignore"):
            # An infinity stands for every number past the largest finite one.
            overflows = np.isinf(got) & (np.sign(got) * self.truth >= self.precision.max)
            got = np.where(np.isinf(got), np.sign(got) * self.precision.max, got)
            own = self._in_units(np.abs((got - self.truth) - self.residual))
            needed = np.minimum(own, np.maximum(self.to_jump, self._in_units(self._outside(got))))
        # Across an edge lies NaN or a larger number, never zero.
        across = (got != 0) & ~(np.abs(got) <= np.abs(self.truth))
        needed = np.minimum(needed, np.where(across, self.to_edge, np.inf))
        return np.where(overflows | (np.isnan(got) & np.isnan(self.truth)), 0, needed)

    def verdicts(self, needed: Floats, constant: float) -> tuple[Bools, Bools]:
        """Which results fail, and which do not fail but are undecided.

        Past a relative allowance ρ of 1/4 the first-order rule is void. The curve's exponentials
        turn ρ into at most ρ e^ρ, so a result further off than that still fails.
        """
        with np.errstate(all="ignore"):
            relative = constant * self.unit / np.abs(self.truth)
            exponent = np.minimum(relative, constant * self.precision.eps * self.steepest)
            vague = (self.truth != 0) & (self.allowance(constant) > np.abs(self.truth) / 4)
            limit = constant * np.where(vague & (relative > 1 / 4), np.exp(exponent), 1)
            failed = (needed > limit) | np.isinf(needed)
            return failed, vague & ~failed & (limit * (self.unit + self.leeway) > self.floor)

    def _outside(self, got: Floats) -> Floats:
        """How far `got` lies outside a jump.

        Zero is what a masked gradient gives, so it counts only as a side or as their mean.
        """
        low, high = np.minimum(self.truth, self.other), np.maximum(self.truth, self.other)
        zero = np.minimum(np.minimum(np.abs(low), np.abs(high)), np.abs(low + high) / 2)
        outside = np.where(got == 0, zero, np.maximum(low - got, got - high))
        return np.where(low < high, outside, np.inf)

    def _in_units(self, error: Floats) -> Floats:
        units = np.where(error <= self.floor, 0, (error - self.floor) / (self.unit + self.leeway))
        return np.where(np.isnan(units), np.inf, units)


def reference(oracle: Oracle, quantity: str, batch: Batch, precision: Precision) -> Reference:
    """The rule at each point of a batch, whose inputs are exact in the dtype."""
    if getattr(batch.subjects[0], "clip", 0):
        return _clipped(oracle, quantity, batch, precision)
    truth, residual, unit = oracle(quantity, batch, precision.eps)
    other, to_jump = truth, np.full(truth.shape, np.inf)
    kink = (batch.sign * batch.t == batch.column("T")) & (batch.column("E") > 0)
    has_kink = getattr(batch.curves[0], "harvest", None) == "after" and kink.any()
    if has_kink and ("derivative" in quantity or "gradient" in quantity):
        left, _, left_unit = _left_of_kink(oracle, quantity, batch, precision.eps)
        other, to_jump = np.where(kink, left, other), np.where(kink, 0, to_jump)
        unit = np.where(kink, np.fmax(unit, left_unit), unit)
    # At a branch point the sum is infinite, and the error of a square root is √eps.
    unit = np.where(np.isfinite(unit), unit, np.sqrt(precision.eps) * np.abs(truth))
    unit = np.where(np.isfinite(truth), unit, 0)

    with np.errstate(all="ignore"):  # N may be flushed before it is multiplied by ∂ln N/∂x = f/N
        lost = np.exp(np.log(np.abs(truth)) - batch.log_N + np.log(precision.tiny))
    floor = precision.tiny + np.where(_carries_N(quantity, batch), _finite(lost), 0)

    rows = zip(batch.curves, batch.t, strict=True)
    to_edge = np.array([distance_to_edge(quantity, *row, precision.eps) for row in rows])
    arrays = truth, residual, unit, 0.0, floor, other, to_jump, to_edge, _steepest(batch)
    return Reference(precision, *(np.broadcast_to(x, truth.shape) for x in arrays))


def _steepest(batch: Batch) -> Floats:
    """The terms of the exponent aτ = (r − νE)(t − T), which ln N may multiply."""
    r, E, T, nu = map(batch.column, ("r", "E", "T", "nu"))
    with np.errstate(all="ignore"):
        terms = (r + nu * E) * (np.abs(batch.t) + np.abs(T))
        return np.fmax(STEEP, terms * (1 + np.abs(batch.log_N)))


def _left_of_kink(oracle: Oracle, quantity: str, batch: Batch, eps: float) -> Measured:
    """The quantity just before T, for each point's label."""
    before = np.nextafter(batch.column("T"), -np.inf)
    if batch.y is None:
        return oracle(quantity, Batch(batch.subjects, before), eps)
    both = Batch(batch.subjects, np.tile(before, 2), np.tile([0.0, 1.0], before.shape))
    measured = oracle(quantity, replace(both, t=both.sign * both.t), eps)
    return Measured(*(np.where(batch.y == 1, x[:, 1:], x[:, :1]) for x in measured))


def _carries_N(quantity: str, batch: Batch) -> Any:
    """Where the quantity is a derivative of N, or N′/(1 − N)."""
    if quantity == "loss_derivative":
        loss = batch.subjects[0]
        return batch.y != 1 if isinstance(loss, CrossEntropy) else isinstance(loss, Deficit)
    return quantity in ("derivative", "second_derivative") or "gradient" in quantity


def _clipped(oracle: Oracle, quantity: str, batch: Batch, precision: Precision) -> Reference:
    """Cross-entropy of N clipped to [clip, 1 − clip], with the bounds rounded to the dtype."""
    clip, positive = batch.subjects[0].clip, np.asarray(batch.y == 1)
    unclipped = replace(batch, subjects=[CrossEntropy(curve) for curve in batch.curves])
    free = reference(oracle, quantity, unclipped, precision)
    N, _, N_unit = oracle("value", Batch(batch.curves, batch.t), precision.eps)
    low, high = precision.round([clip, 1 - clip]).tolist()
    with np.errstate(all="ignore"):
        gap = np.minimum(np.abs(N - low), np.abs(N - high)) - precision.tiny
        to_bound = np.where(gap <= 0, 0, np.nan_to_num(gap / N_unit, nan=np.inf))
        if quantity == "loss":
            # Whoever computes in a wider dtype clips at the unrounded bounds: a jump of its own.
            truth = _bounded(free.truth, positive, low, 1 - high)
            other, to_jump = _bounded(free.truth, positive, clip, clip), np.zeros_like(N)
        else:
            held = (low > N) | (high < N)
            at_kink = (free.to_jump == 0) & ~held
            truth = np.where(held, 0, free.truth)
            other = np.where(held, free.truth, np.where(at_kink, free.other, 0))
            to_jump = np.where(at_kink, 0, to_bound)
    free_counts = (truth == free.truth) | (to_bound < 1 / (4 * precision.eps))
    return replace(
        free,
        truth=truth,
        residual=np.where(truth == free.truth, free.residual, 0),
        unit=np.maximum(np.where(free_counts, free.unit, 0), _finite(precision.eps * truth)),
        other=other,
        to_jump=to_jump,
    )


def _finite(x: Floats) -> Floats:
    return np.where(np.isfinite(x), x, 0)


def _bounded(loss: Floats, positive: Bools, low: float, complement: float) -> Floats:
    """The loss with N kept within [low, 1 − complement]."""
    least = -np.log1p(-np.where(positive, complement, low))
    return np.clip(loss, least, -np.log(np.where(positive, low, complement)))


def needed_constant(
    quantity: str,
    subject: Any,
    t: ArrayLike,
    got: ArrayLike,
    dtype: Any = "float64",
    y: ArrayLike | None = None,
) -> Floats:
    """The least C at which each entry of `got` passes, with truth and sensitivities from `exact`.

    `quantity` names a function of `exact`, or a gradient's entry such as "gradient.r". `subject`
    is a curve, or a loss with labels `y`. Its parameters and t are first rounded to the dtype.
    """
    precision = precision_of(dtype)
    if not isinstance(curve_of(subject), Curve):
        raise InputError(
            f"subject must be a Light, a Definition1 or a loss on one, not {subject!r}"
        )
    if quantity == "parameter_gradient":
        raise InputError('name one entry of the gradient, such as "gradient.r"')
    if (y is None) == quantity.startswith("loss"):
        raise InputError(f"labels y go with the losses, and only with them; this is {quantity!r}")
    points, results = precision.round(real_array("t", t)).astype(float), real_array("got", got)
    labels = None
    if y is not None:
        points, labels = np.broadcast_arrays(points, real_array("y", y))
        labels = labels.reshape(1, -1)
    if results.shape != points.shape:
        raise InputError(f"got has shape {results.shape}; give one result a point, {points.shape}")
    if precision.name != "float64":
        curve = curve_of(subject)
        rounded = {name: float(precision.round(x)) for name, x in curve.parameters.items() if x}
        subject = with_curve(subject, curve.replace(**rounded))
    rule = reference(
        certified, quantity, Batch([subject], points.reshape(1, -1), labels), precision
    )
    return rule.needed(results.reshape(1, -1)).reshape(points.shape)
