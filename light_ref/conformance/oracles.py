"""The truth f, and the size |f| + Σ |x ∂f/∂x| that the error rule scales with.

`certified` asks `exact`. `quick` asks the float64 library, which is as good for narrower dtypes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import exact
from ..arguments import Floats
from .families import Parameters, gradient_keys, parameters_of
from .points import Points

# A relative step far above float64's rounding, and far below 1/(any finite condition number).
STEP = 2.0**-42


class Measured(NamedTuple):
    """f = truth + residual, and unit = eps · size."""

    truth: Floats
    residual: Any
    unit: Floats


Oracle = Callable[[Points, float], Measured]


def inexact(parameters: Parameters) -> dict[str, Any]:
    """Where each parameter is in the rule's sum. Exact constants stay out: no port rounds them."""
    counts = {name: np.not_equal(x, 0) for name, x in parameters.items() if name != "k"}
    for top, anchor in (("K", "N_T"), ("K", "N_0"), ("b", "P_0")):
        if anchor in parameters:
            counts[anchor] = np.not_equal(parameters[anchor], parameters[top])
            counts[top] = counts[anchor] & (parameters[top] != 1)
    shape = "q" if "q" in parameters else "nu"
    counts[shape] &= (parameters[shape] != 1) & (parameters[shape] != np.inf)
    return counts


def inexact_inputs(curve: Any) -> list[str]:
    """The keys of one curve's gradient that are in the rule's sum."""
    counts = inexact(parameters_of(curve))
    return list(gradient_keys(name for name in counts if counts[name]))


def quick(points: Points, eps: float) -> Measured:
    """Any quantity, with sensitivities by one-sided differences."""
    truth = points.evaluate()
    away = np.where(points.tau >= 0, 1.0, -1.0)  # t and T move apart, so the kink is not crossed

    def change(name: str, x: Any, direction: Any) -> Floats:
        step = STEP * np.where(np.abs(x) < 1e308, np.abs(x), 0) * direction
        gap = np.abs(points.changed(**{name: x + step}).evaluate() - truth)
        if (outside := np.isnan(gap) & np.isfinite(truth)).any():  # the step left the domain
            gap = np.where(
                outside, np.abs(points.changed(**{name: x - step}).evaluate() - truth), gap
            )
        return gap

    size = np.zeros_like(truth)
    if points.quantity.arguments:
        size += change("t", points.t, points.sign * away)
    for name, counts in inexact(points.parameters).items():
        if name not in points.quantity.ignores and np.any(counts):
            # Going down keeps an anchor below K, and a probability below 1.
            size += change(name, points.parameters[name], -away if name == "T" else -1.0 * counts)
    return Measured(truth, 0.0, eps * np.abs(truth) + eps / STEP * size)


def certified(points: Points, eps: float) -> Measured:
    """A quantity, or one entry of a dict, and its sensitivities from `exact`."""
    truth = rounded(points)
    if points.quantity.arguments == ("u",):
        return quick(points, eps)._replace(truth=truth)
    name, residual, unit = _exact_name(points), np.zeros(truth.shape), np.zeros(truth.shape)
    for index, subject, t, y in points.each():
        if not np.isfinite(nearest := float(truth[index])):
            continue
        arguments = (t, int(y))[: len(points.quantity.arguments)]
        terms = exact.sensitivities(name, subject, *(arguments or [subject.E]))
        inputs = ["t", *inexact_inputs(getattr(subject, "curve", subject))]
        unit[index] = eps * (abs(nearest) + sum(abs(terms[x]) for x in inputs))
        if nearest:  # otherwise what rounding lost is far below the floor
            residual[index] = _digits(points, subject, arguments) - nearest
    return Measured(truth, residual, unit)


def rounded(points: Points) -> Floats:
    """The nearest float64 to the truth. The entries of a dict lie along a first axis."""
    if points.keys and not points.key:
        return np.array([rounded(points.entry(key)) for key in points.keys])
    truth, name = np.empty(points.t.shape), _exact_name(points)
    for index, subject, t, y in points.each():
        if name == "logistic_map":
            r, nu, k = map(float, subject)
            inside = 0 <= t <= 1
            truth[index] = (
                exact.round_to(exact.logistic_map(t, r, nu, int(k), 30)) if inside else np.nan
            )
        else:
            time = t if points.quantity.arguments else None
            truth[index] = exact.rounded(name, subject, time, y=y if points.quantity.loss else None)
    return truth


def _exact_name(points: Points) -> str:
    return points.quantity.exact + (f".{points.key}" if points.key else "")


def _digits(points: Points, subject: Any, arguments: tuple[Any, ...]) -> Any:
    """The truth to more digits than float64 has."""
    name = points.quantity.exact.replace("gradient", "parameter_gradient")
    f = getattr(exact, name)(subject, *arguments, dps=22)
    return (f._asdict() if hasattr(f, "_asdict") else f)[points.key] if points.key else f
