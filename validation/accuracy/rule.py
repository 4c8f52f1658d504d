"""The rule of docs/error-rule.md for float64, stated apart from the checker's code:

    C = (|got − f| − floor) / (eps · (|f| + Σ |x ∂f/∂x|))

It is stricter in one place: at the kink, only the derivative from the right passes.
"""

import math
import sys

import numpy as np
from flint import arb, ctx

from . import arb_oracle

EPS, TINY, LARGEST = sys.float_info.epsilon, sys.float_info.min, sys.float_info.max


def to_float(ball):
    middle = ball.mid()
    if middle.is_nan():
        return math.nan
    if not abs(middle) < 2**1024:
        return math.inf if middle > 0 else -math.inf
    return float(middle) if abs(middle) > arb_oracle.NEGLIGIBLE else 0.0


def derivative_of_N(key):
    """The derivative of N that this quantity has as a term, or None."""
    if isinstance(key, tuple):
        name, quantity, y = key
        carries_N = name in ("Deficit", "Excess") or (name, y) == ("CrossEntropy", 0)
        key = quantity.removeprefix("loss_") if carries_N else ""
    is_one = key in ("derivative", "second_derivative") or key.startswith("gradient.")
    return key if is_one and key != "gradient.a" else None  # ∂P/∂a is no multiple of P


def reference(curve, t, keys, inputs=None):
    """An array of shape (5, keys, times) for `needed`. Fewer `inputs` can only raise C."""
    factors = [derivative_of_N(key) for key in keys]
    wanted = list(dict.fromkeys([*keys, *(["value"] if any(factors) else []), *factors]))
    wanted = [key for key in wanted if key]
    edge = arb_oracle.edge(curve, "convergence_rate" in keys)
    rows = []
    for time in t:
        found = arb_oracle.measure(curve, float(time), wanted, inputs)
        with ctx.workprec(256):
            to_edge = to_float(abs(float(time) - edge[0]) / (EPS * edge[1])) if edge else math.inf
            floors = {key: _floor(found, key) for key in set(factors)}
            pairs = zip(keys, factors, strict=True)
            rows.append([(*_terms(found.get(key)), floors[by], to_edge) for key, by in pairs])
    return np.array(rows).T


def _terms(measured):
    """f rounded, what the rounding lost, and eps times the sum. The last is NaN if unsettled."""
    if measured is None:
        return math.nan, 0.0, 0.0
    f, size = measured
    if not math.isfinite(truth := to_float(f)):
        return truth, 0.0, math.nan if f.is_nan() else 0.0
    unit = to_float(EPS * size)  # infinite at a branch point, where a square root costs √eps
    return truth, to_float(f - truth), unit if math.isfinite(unit) else EPS**0.5 * abs(truth)


def _floor(found, factor):
    """smallest_normal · (1 + |∂ln N/∂x|), since N may be flushed before it is multiplied."""
    if factor not in found or not 0 < abs(to_float(found[factor][0])) < math.inf:
        return TINY
    lost = to_float(abs(found[factor][0]) / found["value"][0] * arb(TINY))
    return TINY + lost if math.isfinite(lost) else TINY


def needed(got, truth, residual, unit, floor, to_edge):
    """The least C at which each result passes: inf if none does, and NaN if Arb cannot tell."""
    with np.errstate(all="ignore"):
        agrees = (np.isinf(got) & (np.sign(got) * truth >= LARGEST)) | (
            np.isnan(got) & np.isnan(truth)
        )
        got = np.clip(got, -LARGEST, LARGEST)  # an infinity stands for every larger number
        error = np.abs((got - truth) - residual)
        C = np.where(error <= floor, 0, (error - floor) / unit)
        # Across a pole or a branch point lies NaN or a larger number, never zero.
        across = (got != 0) & ~(np.abs(got) <= np.abs(truth))
        C = np.fmin(np.where(np.isnan(C), np.inf, C), np.where(across, to_edge, np.inf))
    return np.where(np.isnan(unit), np.nan, np.where(agrees, 0, C))
