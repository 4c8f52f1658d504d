"""Theorem 1 of paper A in its own setting: Definition 1 with c > 0 as the loss."""

from collections.abc import Iterable

import numpy as np

from ...curves import Definition1, convergence_rate
from ...learning import Excess
from ...printed import A, Eq11Loss
from ..claim import Cases
from ..evidence import equal, less
from ..sound import SOUND
from .problems import (
    FLOW,
    KINDS,
    LATE,
    LOGISTIC,
    SEEDS,
    SLOPE,
    given,
    one_layer,
    per_log_time,
    problems,
    separable,
)


@SOUND.claim("A.eq10", "A eq. 10", route="descent: one step on random separable sets, float64")
def descends(seeds: Iterable[int] = SEEDS) -> Cases:
    """Where Definition 1 decreases, as Assumption 2 asks, each step of eq. 10 moves θ forward along
    a direction that separates the data.
    """
    for case, sample, loss in problems(Excess, seeds):
        before = sample.direction / loss.curve.r
        after = A.eq10(before, sample.rows, eta=0.01, **loss.curve.parameters)
        yield less(f"{case}: 0, and the step along θ̂", 0, (after - before) @ sample.best.theta)


@SOUND.claim(
    "A.soudry",
    "A §4.2",
    route=f"{FLOW}, against constants predicted from the support vectors",
    slow=True,
)
def known_case(seeds: Iterable[int] = SEEDS) -> Cases:
    """On separable data the logistic loss falls as 1/t, while the margin converges only as 1/ln t
    (Soudry et al., 2018).
    """
    # θ = θ̂ ln t + w + o(1), where the support vectors have e^(−wᵀx) = α, their multipliers.
    # The gap of those weights is a constant over ln t.
    for sample in (separable(kind, seed) for kind in KINDS for seed in seeds):
        best, theta = sample.best, sample.flow(LOGISTIC)
        total = LATE[1] * LOGISTIC(sample.rows @ theta[1], 1).sum()
        case = f"{sample.name}: t · loss = ‖θ̂‖²"
        yield equal(case, best.theta @ best.theta, total, sample.allowed(1e-6, LATE[1]))
        if sample.spans:  # otherwise the support vectors do not determine w
            on_margin = sample.rows[sample.rows @ best.theta < 1 + 1e-9]
            rows, copies = np.unique(on_margin, axis=0, return_counts=True)
            w = np.linalg.solve(rows, -np.log(np.linalg.solve(rows.T, best.theta) / copies))
            early, late = np.linalg.norm(theta - np.outer(np.log(LATE), best.theta) - w, axis=1)
            size = np.linalg.norm(theta[1])
            falling = min(early, sample.allowed(0, LATE[1]) * (size + np.linalg.norm(w)))
            case = f"{sample.name}: the distance from θ̂ ln t + w, which is small or still falling"
            yield less(case, late, max(1e-6 * size, falling))


@SOUND.claim("A.thm1.margin", "A Theorem 1", route=FLOW, slow=True)
def margin(seeds: Iterable[int] = SEEDS) -> Cases:
    """From any start, the margin tends to the largest with an error O(1/g(t)). (So it does for c >
    0 under gradient flow, to which Appendix A.2 turns, with eq. 11 corrected or as printed.)
    """
    for case, sample, loss in problems(Excess, seeds):
        yield from sample.reaches_margin(case, loss, sample.flow(loss))
        printed = sample.flow(Eq11Loss(loss.curve))
        yield from sample.reaches_margin(f"{case}, eq. 11", loss, printed)


@SOUND.claim("A.thm1.norm", "A Appendix A.2", route=FLOW, slow=True)
def norm(seeds: Iterable[int] = SEEDS) -> Cases:
    """The weights grow without bound, as θ(t) = g(t) θ̂ + o(g(t)). (So they do for c > 0 under
    gradient flow.)
    """
    for case, sample, loss in problems(Excess, seeds):
        per_g = per_log_time(sample.flow(loss)) / per_log_time(convergence_rate(loss.curve, LATE))
        error = np.linalg.norm(per_g - sample.best.theta) * sample.best.margin
        allowed = sample.allowed(SLOPE, LATE[0])
        yield less(f"{case}: the relative distance of dθ/dg from θ̂", error, allowed)


@SOUND.claim("A.faster.margin", "A §4.2", route=FLOW, slow=True)
def faster_margin(seeds: Iterable[int] = SEEDS) -> Cases:
    """LIGHT allows the margin to converge faster than the logistic loss does. (By a constant
    factor, and not in order. Where the support vectors do not span the space, its gap can stay
    1/r² times smaller, for r < 1. Where they do, ln t times the gap tends to the logistic loss's
    constant, at any r.)
    """
    slow = Excess(Definition1(r=0.1, E=0.1, T=0.1))
    flat, start = (
        given("rows (0.5, ±0.6, 0)", [[0.5, 0.6, 0], [0.5, -0.6, 0]]),
        one_layer([0, 0, 1]),
    )
    logistic, light = (flat.best.gap(flat.flow(loss, start=start)) for loss in (LOGISTIC, slow))
    # The third weight stays 1, so the gap is d/(2‖θ‖²) at late times.
    case = f"{flat.name}, θ₀ = (0, 0, 1), r = E = T = 0.1: the limit of the gaps' ratio, 1/r²"
    yield equal(case, 100, (per_log_time(light**-0.5) / per_log_time(logistic**-0.5)) ** 2, SLOPE)
    for case, sample, loss in problems(Excess, seeds):
        if sample.spans:
            constant, allowed = sample.gap_constant(LOGISTIC), sample.allowed(SLOPE, LATE[0])
            for name, each in ((case, loss), (f"{sample.name}, r = E = T = 0.1", slow)):
                yield equal(f"{name}: lim ln t · gap", constant, sample.gap_constant(each), allowed)
