"""Where the plain formulas break, and how badly. Each function marks the failures that fit.

A fault of any kind has some failures in these spots, so the marks are believed only if together
they cover nearly all that is unexplained.
"""

from collections.abc import Iterator

import numpy as np

from ..arguments import Floats
from ..learning.loss import Bools
from .batch import Batch, gradient_keys
from .leeway import chain_rule
from .pool import Pool
from .symptoms import Finding, share


def weak_spots(p: Pool, left: Bools, value_is_finite: bool) -> Iterator[Finding]:
    """A failure goes to the first spot that marks it."""
    yield Finding("printed_eq6_pole", "", np.isnan(p.truth) & np.isfinite(p.t))
    if share(p.tau == 0, left) > 0.9:
        yield Finding("kink", "", p.tau == 0)
    yield Finding("zero_over_zero", "", (p.a == 0) & (p.harvested | ~p.finite) & _at_critical(p))
    yield Finding("unselected_branch", "", _unselected(p, value_is_finite))
    if p.is_loss:
        yield from _of_losses(p, left)
    yield Finding("overflow", "", _overflows(p) & (~p.finite | (p.got == 0)))
    yield Finding("cancellation_near_E_r", "", p.near_critical & p.harvested & _at_critical(p))
    ratio = p.E / p.r
    cancels = (p.q == np.inf) & p.harvested & (ratio > 2) & (np.abs(p.exponent) < 3)
    lost = p.constant * (p.precision.eps * np.abs(p.truth) + p.unit) * ratio
    if p.is_slope and p.declaration.gradients == "analytic":
        yield _slope_cancellation(p, left)
    if share(left, cancels & (ratio > 30)) > 2 * share(left, cancels & (ratio < 5)):
        yield Finding("cancellation_in_eq8", "", cancels & (p.error <= lost))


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


def _unselected(p: Pool, value_is_finite: bool) -> Bools:
    """NaN where the other side's formula overflows, given evidence that it is to blame."""
    nan, before = np.isnan(p.got), p.tau < 0
    s = np.log(p.anchor / p.K) + p.E / p.r
    gompertz = (p.q == np.inf) & (s * np.exp(-p.r * p.tau) - p.E / p.r > _limit(p) / 2)
    other = before & (gompertz | (-p.a * p.tau > _limit(p) / 2 - 3)) & ~p.harvested
    own = _overflows(p)
    alone = share(nan, other & ~own) > 0.2
    spared = before & (-p.exponent > _limit(p)) & ~other
    if alone or (spared.any() and share(nan, spared) < 0.05):
        return nan & other
    # Autodiff of a two-sided form, whose half for the left tail overflows on the right.
    if p.is_slope and value_is_finite and p.declaration.gradients == "autodiff":
        return nan & (p.exponent > _limit(p) / 2)
    return np.full(nan.shape, False)


def _of_losses(p: Pool, left: Bools) -> Iterator[Finding]:
    rounding = p.constant * p.precision.eps * (2 + np.abs(p.exponent))
    scale = np.abs(p.truth) if p.is_slope else 1
    unexplained = left & p.finite
    # A subtraction loses everything somewhere; a small relative fault never does.
    total_loss = (left & ~(p.error < np.abs(p.truth) / 20)).any() or not unexplained.any()
    if not total_loss:
        return
    subtracted = (p.error <= scale * rounding / p.complement) | (p.complement < rounding)
    yield Finding("complement_by_subtraction", "", (p.y == 0) & subtracted & ~_deep(p))
    near_one = (p.error <= rounding) & (p.N > 0.5) & (not p.is_slope)
    yield Finding("log_of_rounded_output", "", (p.y == 1) & (near_one | _underflows(p)))


def _underflows(p: Pool) -> Bools:
    """N is below the normal numbers, and the port fails wherever it is, overflow or not."""
    below = p.log_N < np.log(p.precision.tiny)
    gone = (p.y == 1) & (p.log_N < np.log(p.precision.tiny * p.precision.eps) - 1)
    return below & (share(p.failed, gone & np.isfinite(p.precision.round(p.truth))) > 0.9)


def _deep(p: Pool) -> Bools:
    """Where N is so small that a result that is not finite cannot come from 1 − N."""
    return ~p.finite & (p.N < 0.5)


def _slope_cancellation(p: Pool, left: Bools) -> Finding:
    """Errors of the size of the chain rule's terms, which somewhere swamp the result."""

    def terms(batch: Batch) -> Floats:
        sizes = chain_rule(p.function, batch, p.precision.eps)
        return sizes[gradient_keys(batch.curves[0]).index(p.key)] if p.key else sizes

    points = p.error <= p.allowed + p.constant * p.precision.eps * p.by_batch(terms)
    swamped = (left & p.finite & (p.error > np.abs(p.truth) / 20)).any()
    return Finding("slope_cancellation", "", points & swamped)
