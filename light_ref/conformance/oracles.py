"""The truth f, and the size |f| + Σ |x ∂f/∂x| that the error rule scales with.

`certified` asks mpmath. `quick` asks the float64 library, which is as good for narrower dtypes.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .. import exact
from ..arguments import Floats
from .batch import Batch, curve_of, gradient_keys, with_curve

# A relative step far above float64's rounding, and far below 1/(any finite condition number).
STEP = 2.0**-42


class Measured(NamedTuple):
    """f = truth + residual, and unit = eps · size."""

    truth: Floats
    residual: Floats
    unit: Floats


Oracle = Callable[[str, Batch, float], Measured]


def inexact_inputs(curve: Any) -> list[str]:
    """The parameters in the rule's sum. Exact constants stay out: no port has to round them."""
    constants = {"K"} if curve.K == 1 else set()
    if curve.parameters[curve.anchor] == curve.K:
        constants |= {"K", curve.anchor}
    if curve.nu in (0, 1):
        constants.add("nu")
    return [name for name in gradient_keys(curve) if name not in constants]


def certified(quantity: str, batch: Batch, eps: float) -> Measured:
    """Any quantity of any curve or loss, or one entry of a gradient, from `exact`."""
    truth = rounded(quantity, batch)
    residual, unit = np.zeros((2, *truth.shape))
    for row, i in np.argwhere(np.isfinite(truth)):
        subject, nearest = batch.subjects[row], float(truth[row, i])
        point = float(batch.t[row, i]), *(() if batch.y is None else (int(batch.y[row, i]),))
        terms = exact.sensitivities(quantity, subject, *point)
        inputs = ["t", *inexact_inputs(curve_of(subject))]
        unit[row, i] = eps * (abs(nearest) + sum(abs(terms[name]) for name in inputs))
        if nearest:  # otherwise what rounding lost is far below the floor
            name, _, key = quantity.partition(".")
            f = getattr(exact, "parameter_gradient" if key else name)(subject, *point, dps=22)
            residual[row, i] = (f[key] if key else f) - nearest
    return Measured(truth, residual, unit)


def rounded_truth(quantity: str, batch: Batch, eps: float) -> Measured:
    """The sizes of `quick`, around the correctly rounded truth of `exact`."""
    return quick(quantity, batch, eps)._replace(truth=rounded(quantity, batch))


def rounded(quantity: str, batch: Batch) -> Floats:
    """The nearest float64 to the truth."""
    rows = []
    for row, subject in enumerate(batch.subjects):
        labels = None if batch.y is None else batch.y[row]
        f: Any = exact.rounded(quantity, subject, batch.t[row], y=labels)
        rows.append([f[key] for key in gradient_keys(subject)] if isinstance(f, dict) else f)
    return np.stack(rows, axis=-2)


def quick(quantity: str, batch: Batch, eps: float) -> Measured:
    """One of a port's five quantities, with sensitivities by one-sided differences."""
    t, T = batch.t, batch.column("T")
    with np.errstate(all="ignore"):
        reach = np.abs(t) + np.abs(T)
        away = t + np.where(t >= T, 2, -2) * STEP * reach  # stays on t's side of the kink
        away = np.where(np.isfinite(away), away, t)

        rows = range(len(t))
        calls = [(row, batch.subjects[row], points[row]) for points in (t, away) for row in rows]
        bases = []  # for each neighbour, the call to compare it with
        for row in rows:
            for name, curve in _neighbours(batch.curves[row]).items():
                bases.append(row + len(t) * (name == "T"))
                calls.append((row, with_curve(batch.subjects[row], curve), calls[bases[-1]][2]))
        owners, subjects, points = map(list, zip(*calls, strict=True))
        labels = None if batch.y is None else batch.y[owners]
        f = np.moveaxis(Batch(subjects, np.array(points), labels).evaluate(quantity), -2, 0)

        truth, change = f[: len(t)], np.abs(f[len(t) : 2 * len(t)] - f[: len(t)]) / 2
        if batch.curves[0].anchor == "N_0":  # otherwise f depends on t − T, and `change` has both
            part = np.where(np.isfinite(t) & (t != 0), np.abs(t) / reach, 0)
            change *= part if f.ndim == 2 else part[:, np.newaxis]
        for call, base in enumerate(bases, 2 * len(t)):
            change[owners[call]] += np.abs(f[call] - f[base])
        truth, change = np.moveaxis(truth, 0, -2).copy(), np.moveaxis(change, 0, -2)
        return Measured(truth, np.zeros_like(truth), eps * np.abs(truth) + eps / STEP * change)


@lru_cache(maxsize=1024)
def _neighbours(curve: Any) -> dict[str, Any]:
    """The curve with each inexact parameter moved by a relative STEP, within its domain."""
    neighbours, anchor = {}, curve.parameters[curve.anchor]
    for name in inexact_inputs(curve):
        keyword = "q" if name == "nu" else name
        x = curve.parameters[keyword]
        if x != 0 and (name != "T" or curve.anchor == "N_0"):
            # K goes down where it can, so that a probability stays one.
            down = name == curve.anchor or (name == "K" and x * (1 - STEP) > anchor)
            step = -STEP if down else STEP
            neighbours[name] = curve.replace(**{keyword: x * (1 + step)})
    return neighbours
