"""The marks that faults of rounding leave on a function's failures.

Each symptom takes a pool and the failures still unexplained, and marks those it accounts for.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arguments import Floats
from ...learning.loss import Bools
from ..precision import PRECISIONS, Array
from .pool import Pool


class Finding(NamedTuple):
    cause: str | None
    detail: str
    points: Bools


Symptom = Callable[[Pool, Bools], Finding | None]
MOST = 0.9


def share(part: Bools, whole: Bools) -> float:
    return float((part & whole).sum() / max(whole.sum(), 1))


def kink(p: Pool, left: Bools) -> Finding | None:
    """Failures at T itself, or close beside it on most harvested curves and on no others."""
    if (~p.failed).sum() < 5:  # too little passes elsewhere to say where the fault lies
        return None
    if share(p.tau == 0, left) > MOST:
        return Finding("kink", "", p.tau == 0)
    beside = (np.abs(p.tau) < 0.25) & (p.E > 0)
    failing, harvested = (np.unique(p.owner[x & (p.E > 0.1)]).size for x in (left & beside, beside))
    if p.key or share(beside, left) < 0.98 or failing < 0.4 * harvested:
        return None
    return Finding("kink", f"up to {np.abs(p.tau[left & beside]).max():.1g} from T", beside)


def unmasked(p: Pool, left: Bools) -> Finding | None:
    """∂/∂E is not 0 before T, and right after it."""
    points = ~p.harvested
    established = p.key == "E" and share(points, left) > MOST and share(p.failed, points) > 0.3
    return Finding("harvest_always", "in ∂/∂E", points) if established else None


def ends(p: Pool) -> Bools:
    """The finite results that rounding N or 1 − N can spoil."""
    return p.finite & (np.minimum(p.N, p.complement) < 0.05)


def held_logarithm(p: Pool, left: Bools) -> Finding | None:
    """A loss of 100 where it should be far less: that is PyTorch's stand-in for −ln 0."""
    established = (
        p.function == "cross_entropy" and (left & (p.got == 100) & (p.truth < 90)).sum() > 20
    )
    detail = "and held to 100, as by PyTorch's BCELoss"
    return Finding("log_of_rounded_output", detail, ends(p)) if established else None


def capped(p: Pool, left: Bools) -> Finding | None:
    """Larger results are all replaced by one number, whatever the curve."""
    usable = left & p.finite
    if np.unique(p.owner[usable]).size < 3 or not (cap := np.median(np.abs(p.got[usable]))):
        return None
    beyond = (np.abs(p.truth) > cap) & p.finite
    points = beyond & (np.abs(p.got) == cap)
    if share(points, usable) < MOST or share(points, beyond) < MOST:
        return None
    return Finding(
        "gradient_clipping" if p.is_slope else "hidden_clipping", f"at {cap:.4g}", points
    )


def scaled(p: Pool, left: Bools) -> Finding | None:
    usable = left & p.finite & (np.abs(p.truth) > p.allowed)
    if usable.sum() < 5:
        return None
    factor = float(np.median((p.got / p.truth)[usable]))
    miss = np.abs(p.got - factor * p.truth)
    points = p.finite & (miss <= np.minimum(max(abs(factor), 1) * p.allowed, p.error / 3))
    if abs(factor) < 1e-6 or share(points, usable) < MOST:
        return None
    if abs(factor + 1) < 1e-2:
        return Finding("wrong_sign", "", points)
    return Finding("scaled", written(factor), points)


def powered(p: Pool, left: Bools) -> Finding | None:
    """ln N is off by one factor, as with another base for e."""
    usable = left & p.finite & (p.got > 0) & (np.abs(p.log_N) > 0.1) & (p.precision.tiny < p.N)
    if p.function != "value" or usable.sum() < 50:
        return None
    power = float(np.median((np.log(p.got) / p.log_N)[usable]))
    points = np.abs(p.got - np.exp(power * p.log_N)) <= p.allowed + p.error / 100
    established = share(points, left) >= 0.98
    return Finding("scaled", f"{written(power)}, in ln N", points) if established else None


def written(factor: float) -> str:
    near_one = f"1 {'+-'[factor < 1]} {abs(factor - 1):.2g}"
    return near_one if abs(factor - 1) < 0.01 else f"{factor:.5g}"


def offset(p: Pool, left: Bools) -> Finding | None:
    if (usable := left & p.finite).sum() < 5:
        return None
    added = float(np.median((p.got - p.truth)[usable]))
    points = np.abs(p.got - p.truth - added) <= p.allowed + abs(added) / 100
    # A constant that replaces small results, as a clip does, is not added to those near it.
    telling = usable & (np.abs(p.truth) > abs(added) / 4) & (p.allowed < abs(added) / 8)
    established = share(points, usable) >= MOST and share(points, telling) >= MOST
    return Finding("offset", f"{added:.3g}", points) if established else None


def epsilon_in_log(p: Pool, left: Bools) -> Finding | None:
    if not p.is_loss:
        return None
    chance = np.where(p.y == 1, p.N, p.complement)
    estimates = chance * (p.truth / p.got - 1) if p.is_slope else np.exp(-p.got) - chance
    usable = left & np.isfinite(estimates) & (p.y == 1) & (chance > 0) & (chance < 1 / 2)
    usable &= p.error > np.abs(p.truth) / 100
    if usable.sum() < 5 or not 0 < (added := float(np.median(estimates[usable]))) < 0.01:
        return None
    model = p.truth * chance / (chance + added) if p.is_slope else -np.log(chance + added)
    noise = np.where(p.y == 1, 1, 1 / (chance + added)) * (np.abs(model) if p.is_slope else 1)
    slack = p.allowed + p.constant * p.precision.eps * noise + np.abs(model - p.truth) / 100
    points = (np.abs(p.got - model) <= slack) | (np.isinf(p.truth) & p.finite)
    telling = (p.y == 1) & (chance > added / 3) & (chance < 3 * added)  # where a clip differs
    established = share(points, left) >= MOST and share(points, telling) >= MOST
    return Finding("epsilon_in_log", f"{added:.2g}", points) if established else None


def flat_tail(p: Pool, left: Bools) -> Finding | None:
    """Past some threshold the results stop changing. What the threshold is in names the cause."""
    same = (p.got[1:] == p.got[:-1]) & (p.owner[1:] == p.owner[:-1])
    flat = p.finite & (np.append(same, False) | np.insert(same, 0, False) | (p.got == 0))
    tail = (p.tau < 0) & (p.y == 1) & (p.N < 1 / 2)
    failing = left & flat & tail
    # Points that passed, and would not have if they were held like the failing ones.
    live = tail & ~p.failed & ~p.undecided & ~flat & (np.abs(p.truth) > 10 * p.allowed)
    if failing.sum() < 5 or live.sum() < 20 or share(flat, left & p.finite & tail) < 0.8:
        return None

    # An exponential, or its square, that leaves the range makes a tail of zeros too.
    limits = np.abs(np.log([p.precision.max, p.precision.tiny * p.precision.eps]))
    natural = np.append(limits, limits / 2) if not p.got[failing].any() else np.array([])

    def threshold(x: Floats, is_exponent: bool) -> float:
        start = float(np.quantile(x[failing], 0.01, method="lower"))
        is_natural = is_exponent and np.isclose(start, natural, rtol=0.05).any()
        separates = share(x > start * 1.001, live) < 0.002
        return start if start > 3 and separates and not is_natural else np.nan

    points, underflow = left & p.finite, -np.log(p.precision.tiny) - 3
    depth = threshold(-p.log_N, is_exponent=True)
    if depth < underflow or (depth > 0 and p.function == "cross_entropy"):
        beyond = np.minimum(p.N, p.complement) < 4 * np.exp(-depth) + 4 * p.precision.eps * ~tail
        zeroed = p.function == "value" and not p.got[failing].any()
        if not zeroed and depth > 50:  # nobody clips N at 1e-22; exponents are clamped there
            return Finding("clamped_input", f"beyond an exponent of {depth:.2g}", points & beyond)
        cause = "flushed_to_zero" if zeroed else "hidden_clipping"
        return Finding(cause, f"below N = {np.exp(-depth):.1g}", points & beyond)
    for name, x in {"|t| =": p.t, "|t - T| =": p.tau, "an exponent of": p.exponent}.items():
        if (start := threshold(np.abs(x), is_exponent=x is p.exponent)) > 0:
            beyond = np.abs(x) > 0.9 * start
            return Finding("clamped_input", f"beyond {name} {start:.3g}", points & beyond)
    return None


def floored(p: Pool, left: Bools) -> Finding | None:
    """Small values all come back as one power of ten. This needs only a few points."""
    floor = np.median(p.got[left])
    is_round = 0 < floor < 0.01 and abs(np.log10(floor) - np.rint(np.log10(floor))) < 0.01
    points = (p.got == floor) & (p.truth < floor)
    established = p.function == "value" and is_round and share(points, left) > MOST
    return Finding("hidden_clipping", f"below N = {floor:.1g}", points) if established else None


def early_asymptote(p: Pool, left: Bools) -> Finding | None:
    """Far out, the errors are just the next term of the tail's expansion."""
    small = np.minimum((p.N / p.K) ** (1 / p.q) * p.q, np.abs(p.complement))
    size = np.abs(p.truth)
    term = small * (np.minimum(size, 1) if p.function == "cross_entropy" else size)
    points = (small < 1e-3) & (p.error <= 3 * term + p.allowed)
    established = left.sum() >= 20 and share(points & (p.error > term / 3), left) > MOST
    detail = f"an exponent of {-np.log(small[left & points].max(initial=0)):.0f}"
    return Finding("early_asymptote", f"beyond {detail}", points) if established else None


def flushed(p: Pool, left: Bools) -> Finding | None:
    zero = left & (p.got == 0)
    if zero.sum() < 5 or share(zero, left) < MOST:
        return None
    cutoff = np.abs(p.truth[zero]).max()
    doomed = (np.abs(p.truth) < cutoff) & (np.abs(p.truth) > 4 * p.allowed)
    established = cutoff < 1e-3 and share(zero, doomed) >= 0.98
    return Finding("flushed_to_zero", f"below {cutoff:.1g}", zero) if established else None


def finite_differences(p: Pool, left: Bools) -> Finding | None:
    """Small errors at most, but large ones beside the kink, where a difference straddles it."""
    beside = (p.tau != 0) & (np.abs(p.tau) <= p.precision.spacing(np.abs(p.T) + 1)) & (p.E > 0.1)
    jump = p.E * np.where(p.y == 1, 1 if p.is_loss else p.N, p.N / p.complement)
    smooth = (p.tau > 0.1) & (np.abs(p.exponent) < 2)
    central = share(np.abs(p.error / jump - 1 / 2) < 0.1, beside) > 0.7
    one_sided = share(np.abs(p.error / jump - 1) < 0.1, beside) > 0.35 and share(left, smooth) > 0.2
    close = share(p.error < np.abs(p.truth) / 10, smooth) > 0.8
    established = p.function.endswith("derivative") and close and (central or one_sided)
    return Finding("finite_differences", "", left) if established else None


def large_q(p: Pool, left: Bools) -> Finding | None:
    """Only large finite q fail, and by no more than q roundings."""
    lost = p.constant * p.q * (p.unit + p.precision.eps * (np.abs(p.truth) + p.is_loss))
    points = (p.q >= 10) & (p.q < np.inf) & ((p.error <= lost) | (p.y == 0))
    established = share(points, left) > 0.98
    return Finding("cancellation_at_large_q", "", points) if established else None


def lower_precision(p: Pool, left: Bools) -> Finding | None:
    """Noise of the size of a narrower dtype's rounding."""
    middle = (np.abs(p.exponent) < 3) & (p.N > 0.05 * p.K) & (p.N < 0.95 * p.K) & ~p.near_critical
    # A rounded exponent shows first where it is large. Only N itself cancels nothing there.
    tail = (p.tau < 0) & (p.N < 0.05 * p.K) & (p.N > 1e-12) & (p.function == "value")
    return _noise(p, left, middle) or _noise(p, left, tail)


def _noise(p: Pool, left: Bools, middle: Bools) -> Finding | None:
    inside = left & p.finite & middle
    if inside.sum() < 50 or share(left, middle) < 1 / 4:
        return None
    above = (p.got > p.truth)[inside]
    noisy = np.mean(above[1:] != above[:-1]) > 0.25
    typical = np.quantile((p.error / p.unit)[inside], 0.9) * p.precision.eps
    for narrow in PRECISIONS.values():
        stored = share(narrow.round(p.got) == p.got, inside) >= MOST
        fits = (0.01 if stored else 0.05) < typical / narrow.eps < 1.5
        if narrow.eps > p.precision.eps and fits and (noisy or stored):
            return Finding("lower_precision", narrow.name, left)
    if noisy and typical < 1e-3 and share(left, middle) > 0.4:
        return Finding("lower_precision", f"about {-np.log2(typical):.0f} bits", left)
    return None


def perturbed_parameter(p: Pool, left: Bools) -> Finding | None:
    """On each curve, the value's errors are one multiple of its derivative in one parameter."""
    if p.function != "value":
        return None
    points = p.points.asking("parameter_gradient")
    usable = p.finite & (np.abs(p.exponent) < 8) & (p.N > 1e-4 * p.K)
    tried = np.bincount(p.owner, left & usable) >= 5
    if tried.sum() < 5:
        return None

    def total(x: Floats) -> Array:
        return np.bincount(p.owner, np.where(usable, x, 0))[tried]

    error, fits = (p.got - p.truth) / p.allowed, {}
    for name, slope in zip(points.keys, points.evaluate() / p.allowed, strict=True):
        shift = total(error * slope) / total(slope**2)
        fitted = shift * total(error * slope) > 0.98 * total(error**2)
        fits[name] = fitted.mean(), shift[fitted]
    name = max(fits, key=lambda name: fits[name][0])
    if fits[name][0] < MOST:
        return None
    shifts = fits[name][1]
    if 0.05 < np.mean(shifts > 0) < 0.95 and np.median(np.abs(shifts)) < 1e-3:
        return Finding("lower_precision", f"in {name}, or in a constant made from it", left)
    return Finding("perturbed_parameter", f"{name}, typically by {np.median(shifts):.2g}", left)


FITTED: tuple[Symptom, ...] = (
    *(kink, unmasked, held_logarithm, capped, scaled, powered, offset, flushed, floored, flat_tail),
    *(early_asymptote, finite_differences, large_q, perturbed_parameter, lower_precision),
)
