"""Where the plain formulas break, and how badly. Each function marks the failures that fit.

A fault of any kind has some failures in these spots, so the marks are believed only if together
they cover nearly all that is unexplained.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from ...learning.loss import Bools
from ..leeway import chain_rule
from .pool import Pool
from .symptoms import Finding, share


def weak_spots(p: Pool, left: Bools, finite: Mapping[str, bool]) -> Iterator[Finding]:
    """A failure goes to the first spot that marks it. `finite` tells which functions had no NaN."""
    critical = _at_critical(p)
    yield Finding("printed_eq6_pole", "", np.isnan(p.truth) & np.isfinite(p.t))
    yield Finding("zero_over_zero", "", (p.a == 0) & _is_undefined(p) & critical)
    yield Finding("cancellation_near_E_r", "", p.near_critical & p.harvested & p.finite & critical)
    for q in np.unique(p.q):
        yield Finding("unselected_branch", "", _unselected(p, p.q == q, finite.get("value", True)))
    forward = "cross_entropy" if p.is_loss else "value"
    if p.is_slope and p.declaration.gradients == "autodiff" and finite.get(forward):
        yield Finding("nan_in_backward_pass", "", np.isnan(p.got))
    if p.is_loss:
        yield _blended_labels(p)
        yield from _of_losses(p, left)
    vanishes = (p.log_N < np.log(p.precision.tiny)) & ~p.finite  # N · N′/N is then 0 · inf
    lost = ~p.finite | (p.got == 0) | (np.abs(p.truth) < np.sqrt(p.precision.tiny) * 1e3)
    yield Finding("overflow", "", (_overflows(p) & lost) | vanishes)
    ratio = p.E / p.r
    cancels = (p.q == np.inf) & p.harvested & (ratio > 2) & (np.abs(p.exponent) < 3)
    lost = p.constant * (p.precision.eps * np.abs(p.truth) + p.unit) * ratio
    if p.is_slope and p.declaration.gradients == "analytic":
        yield _slope_cancellation(p, left)
    mild = (p.q == np.inf) & p.harvested & (ratio < 1) & (np.abs(p.exponent) < 1) & (p.N > 0.1)
    if not p.key and share(left & p.finite, mild) < 0.002:
        yield Finding("cancellation_in_eq8", "", cancels & (p.error <= lost))


def _is_undefined(p: Pool) -> Bools:
    """NaN or inf, or the 0 that an epsilon in eq. 6's denominator leaves."""
    return ~p.finite | ((p.got == 0) & (p.function == "value"))


def _at_critical(p: Pool) -> bool:
    """Whether failures on the middle of the curve are much commoner near E = q r."""
    middle = p.harvested & (p.tau != 0) & (np.abs(p.tau * p.r) < 4) & (p.q < np.inf)
    critical = share(p.failed, middle & p.near_critical)
    return critical > 3 * share(p.failed, middle & ~p.near_critical & (p.E > 0))


def _limit(p: Pool) -> float:
    return float(np.log(p.precision.max))


def _overflows(p: Pool) -> Bools:
    """Where e^(±aτ), w or the square of either is out of range."""
    depth = (np.log(p.K) - p.log_N) / p.q
    start = (np.log(p.K) - np.log(p.anchor)) * np.maximum(1 / p.q, 1)
    growth = np.where(p.q < np.inf, depth, np.log(np.log(p.K) - p.log_N))
    return np.fmax(np.abs(p.exponent) + start, growth) > _limit(p) / 2 - 3


def _unselected(p: Pool, shape: Bools, value_is_finite: bool) -> Bools:
    """NaN where the other side's formula overflows, given evidence that it is to blame."""
    nan, before = np.isnan(p.got) & shape, (p.tau < 0) & shape
    s = np.log(p.anchor / p.K) + p.E / p.r
    gompertz = (p.q == np.inf) & (s * np.exp(-p.r * p.tau) - p.E / p.r > _limit(p) / 2)
    other = before & (gompertz | (np.abs(p.a * p.tau) > _limit(p) / 2 - 3)) & ~p.harvested
    alone = share(nan, other & ~_overflows(p) & (p.log_N > np.log(p.precision.tiny))) > 0.2
    spared = before & (-p.exponent > _limit(p)) & ~other
    needs_E = share(before & (p.E > 0), nan) > 0.98  # and before T, E should not matter
    if needs_E:
        return nan & before
    if alone or (spared.any() and share(nan, spared) < 0.05 and share(nan, other) > 0.3):
        return nan & other
    # Overflow alone takes N to 0 here. To be NaN throughout, the inf must meet a mask.
    if p.function == "value" and share(nan, before & (-p.exponent > _limit(p))) > 0.9:
        return nan & before
    # Autodiff of a two-sided form, whose half for the left tail overflows on the right.
    if p.is_slope and value_is_finite and p.declaration.gradients == "autodiff":
        return nan & (p.exponent > _limit(p) / 2) & (p.E > 0 if p.is_loss else True)
    return np.full(nan.shape, False)


def _blended_labels(p: Pool) -> Finding:
    """NaN for y = 0 just where the loss of y = 1 overflows, which is itself no failure."""
    nan, overflows = np.isnan(p.got), -p.log_N > p.precision.max
    points = nan & overflows & (p.y == 0)
    established = (
        share(nan, overflows & (p.y == 0)) > 0.9 and share(nan, overflows & (p.y == 1)) < 0.1
    )
    return Finding("unselected_branch", "the other label's", points & established)


def _of_losses(p: Pool, left: Bools) -> Iterator[Finding]:
    rounding = p.constant * p.precision.eps * (2 + np.abs(p.exponent))
    scale = np.abs(p.truth) if p.is_slope else 1
    unexplained = left & p.finite
    # A subtraction loses everything somewhere; a small relative fault never does.
    total_loss = (left & ~(p.error < np.abs(p.truth) / 20)).any() or not unexplained.any()
    if not total_loss:
        return
    subtracted = (p.error <= scale * rounding / p.complement) | (p.complement < rounding)
    subtracted &= (p.y == 0) & ~_deep(p)
    rounded = (p.y == 1) & (
        ((p.error <= rounding) & (p.N > 0.5) & (not p.is_slope)) | _underflows(p)
    )
    if (rounded & left).sum() > 20:  # then both labels start from N, which is one mistake
        yield Finding(
            "log_of_rounded_output", "", rounded | subtracted | (_underflows(p) & ~p.finite)
        )
    ends = [(p.y == 0) & (x < 1e-5) & (x > 1e-30) for x in (p.N, p.complement)]
    if any(share(p.failed | p.undecided, end) > 0.3 for end in ends):
        yield Finding("complement_by_subtraction", "", subtracted)


def _underflows(p: Pool) -> Bools:
    """N is below the normal numbers, and the port fails wherever it is, overflow or not."""
    smallest = np.log(p.precision.tiny * p.precision.eps) - 1
    gone = (p.y == 1) & (p.log_N < smallest) & np.isfinite(p.precision.round(p.truth))
    return (p.log_N < np.log(p.precision.tiny)) & (share(~p.finite, gone) > 0.9)


def _deep(p: Pool) -> Bools:
    """Where N is so small that a result that is not finite cannot come from 1 − N."""
    return ~p.finite & (p.N < 0.5)


def _slope_cancellation(p: Pool, left: Bools) -> Finding:
    """Errors of the size of the chain rule's terms, which somewhere swamp the result."""
    lost = p.constant * p.precision.eps * chain_rule(p.points, p.precision.eps)
    points = p.error <= p.allowed + lost
    exposed = (lost > 1e3 * p.allowed) & (np.abs(p.truth) > 4 * p.allowed)
    swamped = (left & p.finite & (p.error > np.abs(p.truth) / 20)).any()
    return Finding("slope_cancellation", "", points & swamped & (share(p.failed, exposed) > 0.2))
