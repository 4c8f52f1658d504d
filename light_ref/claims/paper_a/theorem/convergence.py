"""A Theorem 1 by experiment: where descent goes. The known case comes first, to try the method."""

import math

import numpy as np

from ....curves import Definition1, Light
from ....learning import SGD, Network, gradient_flow, max_margin, train
from ....learning.losses import CrossEntropy, Deficit, LogMargin
from ....printed import Eq11Loss
from ...claim import Cases, claim
from ...evidence import Evidence, corrected, equal, less, under_condition
from .setting import (
    CURVES,
    LATE,
    LOGISTIC,
    ROWS,
    Approach,
    X,
    Y,
    approach,
    descend,
    flow,
    predicted_constants,
    step_for,
    tail_rate,
)

FLOW = "gradient flow: to t = 1e100, float64"
SLOPE = 1e-4  # a slope between the two late times is off by O(1/ln² t)
DEEP_SLOPE = 3e-2  # with hidden layers, the term in ln ln t adds O(1/ln t)
_REPAIRED = "For `LogMargin` or `Deficit` on an increasing curve, in place of the printed eq. 10."


def _constants(name: str, found: Approach, tolerance: float = SLOPE) -> list[Evidence]:
    gap, direction = predicted_constants()
    return [
        equal(f"lim ln t · gap, {name}", gap, found.gap_constant, tolerance),
        equal(f"lim ln t · error, {name}", direction, found.direction_constant, tolerance),
    ]


@claim(
    "A.soudry",
    "A §4.2",
    "On separable data the logistic loss falls as 1/t, while the margin and the direction "
    "converge only as 1/ln t (Soudry et al., 2018).",
    route=f"{FLOW}, against constants predicted from the support vectors",
)
def known_case() -> Cases:
    found, best = Approach(flow(LOGISTIC, LATE)), max_margin(ROWS)
    for t, theta in zip(LATE, found.theta, strict=True):
        total = LOGISTIC(X @ theta, Y).sum()
        yield equal(f"t · loss = ‖θ̂‖² at t = {t:g}", best.theta @ best.theta, t * total, 1e-6)
    yield equal("lim ‖θ‖/(‖θ̂‖ ln t)", 1, found.growth, SLOPE)
    yield from _constants("logistic", found)


@claim(
    "A.thm1.margin",
    "A Theorem 1, A.2",
    "In every configuration the margin tends to the largest, and the direction to θ̂'s, with "
    "errors O(1/g(t)).",
    route=FLOW,
    condition=f"{_REPAIRED} Both errors are then constants over ln t, the logistic loss's own.",
    slow=True,
)
def margin() -> Cases:
    as_printed = approach(Eq11Loss(Definition1(q=math.inf)))
    yield less("the gap under eq. 10 at t = 1e100, and 1% of d", as_printed.gap[-1], 0.005)
    for name, curve in CURVES.items():
        for loss in (LogMargin, Deficit):
            found = approach(loss(curve))
            yield from map(under_condition, _constants(f"{loss.__name__}, {name}", found))


@claim(
    "A.thm1.norm",
    "A A.2",
    "The weights grow without bound, as θ(t) = g(t) θ̂ + o(g(t)).",
    route=f"{FLOW}, on `LogMargin`",
    condition="For LIGHT-G, and for LIGHT-V without harvesting.",
    correction="θ(t) = θ̂ ln t/(r − νE) + O(1), since a harvested tail has the rate r − νE.",
    slow=True,
)
def norm() -> Cases:
    for name, curve in CURVES.items():
        found = approach(LogMargin(curve))
        ratio = equal(f"lim ‖θ‖/(‖θ̂‖ g), {name}", 1, found.over_g(curve), SLOPE)
        yield ratio if curve.nu * curve.E else under_condition(ratio)
        yield corrected(
            equal(f"lim ‖θ‖/(‖θ̂‖ ln t), {name}", 1 / tail_rate(curve), found.growth, SLOPE)
        )


def _follows_the_flow(batch_size: int | None, hidden: tuple[int, ...], tolerance: float) -> Cases:
    """No descent reaches late times. It can be seen to join the flow, which does."""
    epochs, best = 3000, max_margin(ROWS)
    for name, run in descend(epochs, batch_size, hidden).items():
        curve, theta = CURVES[name], run.network.collapsed()[0]
        (limit,) = flow(LogMargin(curve), [epochs * step_for(curve, hidden)], hidden)
        for what, measure in (
            ("‖θ‖", np.linalg.norm),
            ("gap", best.gap),
            ("error", best.direction_error),
        ):
            yield equal(f"{what}, {name}", measure(limit), measure(theta), tolerance)


@claim(
    "A.thm1.discrete",
    "A A.2",
    "From any start, descent with a small fixed step may be replaced by its continuous version.",
    route="descent: 3000 full-batch steps on `LogMargin` against the flow, float64",
    condition="For LIGHT-G, only from a start that is not far on the wrong side, where the slope "
    "grows exponentially and no step is small.",
    slow=True,
)
def discrete() -> Cases:
    wrong, steps = Network([[[-1.0], [-2.0]]]), 3000
    for name in ("G -r-", "V -r-"):
        loss, eta = LogMargin(CURVES[name]), step_for(CURVES[name])
        run = train(X, Y, loss, init=wrong, optimizer=SGD(eta), epochs=steps, reduction="sum")
        limit = gradient_flow(X, Y, loss, steps * eta, init=wrong).theta
        norms = np.linalg.norm(limit), np.linalg.norm(run.network.weights[0])
        case = equal(f"‖θ‖ of the flow and of descent from θ = (−1, −2), {name}", *norms, 1e-2)
        yield under_condition(case) if CURVES[name].nu else case
    yield from map(under_condition, _follows_the_flow(None, (), 1e-2))


@claim(
    "A.thm1.stochastic",
    "A §4.2",
    "What Theorem 1 says of descent carries over to mini-batches.",
    route="descent: 3000 shuffled epochs in batches of 2 on `LogMargin` against the flow, float64",
    slow=True,
)
def stochastic() -> Cases:
    yield from _follows_the_flow(2, (), 1e-2)


@claim(
    "A.thm1.deep",
    "A §4.2",
    "What Theorem 1 says of one layer carries over to deeper linear networks.",
    route=f"{FLOW}, with one and two hidden layers; SGD with one against that flow",
    slow=True,
)
def deep() -> Cases:
    for name, curve in CURVES.items():
        for hidden in ((3,), (2, 2)):
            found, case = approach(LogMargin(curve), hidden), f"{name}, hidden {hidden}"
            yield from _constants(case, found, DEEP_SLOPE)
            yield equal(
                f"lim ‖θ‖/(‖θ̂‖ ln t), {case}", 1 / tail_rate(curve), found.growth, DEEP_SLOPE
            )
    yield from _follows_the_flow(2, (3,), DEEP_SLOPE)


@claim(
    "A.thm1.cross_entropy",
    "A Theorem 1, §5",
    "The max margin is also the limit in the experiments, where the curve feeds cross-entropy.",
    route=FLOW,
    condition="For LIGHT-V without harvesting, whose two tails have one rate.",
    correction="The limit is the max margin of the rows scaled by their class's tail rate: r − νE "
    "for the positive class, and qr, which is infinite for LIGHT-G, for the other.",
    slow=True,
)
def cross_entropy() -> Cases:
    others = {"V, E = r/5": Light(E=0.2), "q = 1.25": Light(q=1.25)}
    for name, curve in (CURVES | others).items():
        found = approach(CrossEntropy(curve))
        gap = less(f"the gap at t = 1e100 and 1% of d, {name}", found.gap[-1], 0.005)
        yield under_condition(gap) if (curve.q, curve.E) == (1, 0) else gap
        rates = np.where(Y > 0, tail_rate(curve), min(curve.q, 1e6) * curve.r)
        moved = found.theta[1] - found.theta[0]  # the bounded part of θ drops out
        error = max_margin(ROWS * rates[:, np.newaxis]).direction_error(moved)
        yield corrected(less(f"the error in the direction of motion, {name}", error, SLOPE))
