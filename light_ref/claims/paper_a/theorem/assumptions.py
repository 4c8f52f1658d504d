"""What A Theorem 1 assumes: separable data, a loss, an update and a step size (§4.2)."""

import math
from contextlib import suppress
from functools import partial
from itertools import combinations

import numpy as np
from mpmath import mp, mpf

from .... import exact, printed
from ....arguments import InputError
from ....curves import Definition1, Light
from ....learning import SGD, Network, max_margin, safe_step, smoothness, step
from ....learning.losses import Deficit, LogMargin
from ....printed.experiments import BLOB_CENTRES
from ...claim import Cases, claim
from ...evidence import Number, at_most, corrected, equal, less, under_condition
from .setting import CURVES, LOGISTIC, ROWS

_SAMPLES = 100


@claim(
    "A.assumption1",
    "A Assumption 1, §5.1",
    "The blobs with m = 1000 and a deviation of 0.25 are separable by a plane through the origin.",
    route="max margin: certified for each of 100 samples, float64",
    condition="For most samples, not all: Gaussian clusters overlap.",
)
def separable_blobs() -> Cases:
    centres, y = np.array(BLOB_CENTRES), np.arange(1000) % 2
    separable = 0
    for seed in range(_SAMPLES):
        X = centres[y] + 0.25 * np.random.default_rng(seed).standard_normal((1000, 2))
        with suppress(InputError):
            separable += max_margin(X, y).margin > 0
    yield equal("separable samples", _SAMPLES, separable)
    yield under_condition(less("three quarters of the samples", 0.75 * _SAMPLES, separable))


@claim(
    "A.assumption2",
    "A Assumption 2",
    "A LIGHT curve is a positive, decreasing loss that tends to 0, with a slope that does not "
    "vanish at −∞ and a tail e^(−f(t)) in which f outgrows ln t.",
    route="differentiation: numerical, of the exact curves",
    correction="The curves rise from 0. If one rises throughout, −ln(ℓ(t)/ℓ(∞)) has these "
    "properties; it is `LogMargin`.",
)
def a_loss() -> Cases:
    for name, curve in CURVES.items():
        yield less(f"ℓ'(1) and 0, {name}", mp.diff(partial(_value, curve), 1), 0)
        yield equal(f"ℓ(∞), {name}", 0, _value(curve, mp.inf))
    for name, curve in CURVES.items():
        loss = partial(_loss, LogMargin(curve))
        slope = {t: mp.diff(loss, t) for t in (-1000, -1, 1, 1000)}
        for t in slope:
            yield corrected(less(f"0 and the loss at {t}, {name}", 0, loss(t)))
            yield corrected(less(f"the slope at {t} and 0, {name}", slope[t], 0))
        yield corrected(equal(f"the loss at ∞, {name}", 0, loss(mp.inf)))
        yield corrected(less(f"the slopes at −1000 and −1, {name}", slope[-1000], slope[-1]))
        f = -mp.log(-slope[1000])
        yield corrected(less(f"ln² t and f(t) at 1000, {name}", mp.log(1000) ** 2, f))


def _value(curve: Light, t: Number) -> Number:
    return exact.value(curve, t, mp.dps)


def _loss(loss: LogMargin | Deficit, t: Number) -> Number:
    return exact.loss(loss, t, 1, mp.dps)


@claim(
    "A.assumption2.smooth",
    "A Assumption 2",
    "The loss has a β-Lipschitz slope in every configuration.",
    route="differentiation: quotients, and the root of the third derivative",
    condition="For −ln ℓ: if q is finite and no harvest starts at T. Then β = q r²/4. A Gompertz "
    "curve has no β, and neither has the kink at T.",
)
def smooth() -> Cases:
    huge, h = 10**6, mpf(10) ** -9  # a quotient past `huge` grows without bound on going further
    for name, left, right in (("V -Er-", 0.1 - h, 0.1 + h), ("G -default-", -21, -20)):
        loss = partial(_loss, LogMargin(CURVES[name]))
        quotient = abs(mp.diff(loss, right) - mp.diff(loss, left)) / (right - left)
        where = "across T" if right > 0 else "from −21 to −20"
        yield at_most(f"the slope's difference quotient {where}, {name}, and 1e6", quotient, huge)
    for curve in (CURVES["V -default-"], CURVES["V -r-"], Light(r=0.9, N_T=0.2, q=3)):
        loss = partial(_loss, LogMargin(curve))
        steepest = mp.findroot(partial(mp.diff, loss, n=3), (-2, 2), solver="anderson")
        beta, case = mp.diff(loss, steepest, 2), f"r = {curve.r:g}, q = {curve.q:g}"
        yield under_condition(equal(f"β, {case}", mpf(curve.r) ** 2 * curve.q / 4, beta))
        yield under_condition(
            equal(f"smoothness, {case}", smoothness(LogMargin(curve)), beta, 1e-15)
        )


@claim(
    "A.eq10",
    "A eq. 10",
    "The update with the slope of the LIGHT function raises the margins.",
    route="iteration: 1000 steps on the one point x = 0.5, with η = 1",
    correction="The curve increases, so its slope must be added. That is descent on "
    "ℓ(∞) − ℓ, which is `Deficit`.",
)
def ascends() -> Cases:
    curve, x = Definition1(q=math.inf), mpf(1) / 2
    as_printed, added = [mpf(0)], mpf(0)
    for _ in range(1000):
        as_printed = printed.A.eq10(as_printed, [[x]], eta=1, **curve.parameters)
        added -= exact.loss_derivative(Deficit(curve), added * x, 1, mp.dps) * x
    yield less("θ at the start and at the end, defaults with q = ∞", 0, as_printed[0])
    yield corrected(less("θ at the start and at the end", 0, added))


@claim(
    "A.thm1.step",
    "A Theorem 1",
    "Any step η < 2/β makes the loss fall, which the proof needs.",
    route="descent: one step on 40 points shorter than 1, float64",
    correction="The bound is η < 2/(β σ_max(X)²), which is `safe_step`.",
)
def step_size() -> Cases:
    X, y = np.tile([[0.1, 0.9], [0.1, -0.9]], (20, 1)), np.ones(40)
    before = Network([[[0.0], [0.1]]])

    def losses(loss: LogMargin | Deficit, eta: float) -> list[float]:
        after, _ = step(before, None, X, y, loss, SGD(eta), "sum")
        return [loss(network.logits(X), y).sum() for network in (after, before)]

    yield less("the logistic loss after and before a step of 1/β", *losses(LOGISTIC, 4))
    for name, loss in (
        ("logistic", LOGISTIC),
        ("V -r-", LogMargin(CURVES["V -r-"])),
        ("Deficit, G -r-", Deficit(CURVES["G -r-"])),
    ):
        safe = safe_step(loss, X, reduction="sum", bias=False)
        yield corrected(less(f"after and before, {name}", *losses(loss, 0.999 * safe)))


@claim(
    "A.thm1.d",
    "A Theorem 1, A.2",
    "The largest margin is d = 1/θ̂.",
    route="convex hull: its distance from the origin, against θ̂ in float64",
    correction="θ̂ is a vector, and d = 1/‖θ̂‖.",
)
def largest_margin() -> Cases:
    def distance(p: Number, q: Number) -> Number:
        share = min(max(-mp.fdot(p, q - p) / mp.norm(q - p) ** 2, 0), 1)
        return mp.norm(p + share * (q - p))

    d = min(distance(*pair) for pair in combinations(map(mp.matrix, ROWS.tolist()), 2))
    theta = max_margin(ROWS).theta
    for index, weight in enumerate(theta, 1):
        yield equal(f"entry {index} of 1/θ̂", 1 / weight, d, 1e-13)
    yield corrected(equal("1/‖θ̂‖", 1 / mp.norm(theta.tolist()), d, 1e-13))


@claim(
    "A.thm1.flow",
    "A A.2",
    "The flow θ' = −∇L is θ' = Σ ℓ'(θᵀx) x.",
    route="differentiation: numerical, of eq. 1",
    correction="The second form lacks the minus sign. With ℓ the increasing LIGHT function, it is "
    "the flow of the loss ℓ(∞) − ℓ.",
)
def sign_of_the_flow() -> Cases:
    curve, theta, rows = CURVES["G -Er-"], mp.matrix([0.5, 0.25]), ROWS.tolist()
    velocity = mp.fsum(exact.derivative(curve, mp.fdot(theta, x), mp.dps) * x[0] for x in rows)

    def descent(each: partial[Number]) -> Number:
        return -mp.diff(lambda w: mp.fsum(each(mp.fdot([w, theta[1]], x)) for x in rows), theta[0])

    yield equal("the first entry, G -Er-", velocity, descent(partial(_value, curve)))
    yield corrected(equal("the first entry", velocity, descent(partial(_loss, Deficit(curve)))))
