"""The library's forms of paper B: its curve, its map, and the weight of growing descent."""

from collections.abc import Iterator
from typing import Any

from mpmath import mp, mpf

from ... import curves
from ...curves import GeneralizedLogistic
from ...learning import GrowingLoss
from ..claim import Cases, claim
from ..evidence import Number, equal
from ..iteration import Map, doubling, invariant_rate
from ..paper_b.generalized import slope, solution
from .twins import FLOAT64, Twin, twin_claims

_CURVES = (
    GeneralizedLogistic(r=1.5, a=0, b=1, P_0=0.375, nu=1),
    GeneralizedLogistic(r=1.5, a=0.125, b=0.75, P_0=0.25, nu=0.5),
    GeneralizedLogistic(r=0.75, a=0.125, b=0.75, P_0=0.5, nu=0),
)


def _solved(curve: GeneralizedLogistic, t: float) -> Number:
    return solution(t, P_0=curve.P_0, r=curve.r, A=curve.a, K=curve.b, q=curve.nu)


def _points() -> Iterator[tuple[str, GeneralizedLogistic, float, Number]]:
    for c in _CURVES:
        for t in (-0.5, 1.0):
            yield f"a = {c.a:g}, b = {c.b:g}, ν = {c.nu:g}, t = {t:g}", c, t, _solved(c, t)


@twin_claims(
    "generalized",
    "`GeneralizedLogistic`, with its logarithm and derivatives, solves B eq. 4 from P(0) = P₀.",
    route="ODE integration",
)
def generalized(twin: Twin) -> Cases:
    for case, curve, t, P in _points():
        f = slope(r=curve.r, A=curve.a, K=curve.b, q=curve.nu)
        truths = {"value": P, "log": mp.log(P), "derivative": f(P)}
        for name, truth in (truths | {"second_derivative": mp.diff(f, P) * f(P)}).items():
            yield twin.equal(f"{case}: {name}", twin(name, curve, t), truth)


@twin_claims(
    "growing",
    "`GrowingLoss` is −ln(ℓ/b), with the weight (b − a) M^k(u)/ℓ and the step (b − a) |ln u(0)| r "
    "η.",
    route="ODE integration",
)
def growing(twin: Twin) -> Cases:
    for case, curve, t, P in _points():
        span = mpf(curve.b) - curve.a
        for k, y in ((1, 1), (1, -1), (2, 1), (3, -1)):
            loss = GrowingLoss(curve, k)
            weight = span * Map(curve.r, curve.nu)((P - curve.a) / span, k) / P
            got = twin("loss_derivative", loss, y * t, y)
            yield twin.equal(f"{case}, k = {k}, y = {y}: the slope", got, -y * weight)
        yield twin.equal(f"{case}: the loss", twin("loss", loss, -t, -1), -mp.log(P / curve.b))
    for curve in _CURVES:
        span = mpf(curve.b) - curve.a
        depth = mp.quad(lambda u: 1 / u, [(curve.P_0 - curve.a) / span, 1])
        got = twin("growing_step_size", GrowingLoss(curve), 0.125)
        yield twin.equal(f"ν = {curve.nu:g}: η_r", got, span * depth * curve.r * 0.125)
        if twin is FLOAT64:  # `exact` has no twin of these
            loss = GrowingLoss(curve)
            scheduled: Any = loss.step_size(0.125, lambda step: step / 4)
            yield twin.equal(f"ν = {curve.nu:g}: η_r at r = 3", scheduled(12), span * depth * 0.375)
            right, wrong = (_solved(curve, t) for t in (0.5, -0.5))
            score = -mp.log(right / (right + wrong))
            yield twin.equal(f"ν = {curve.nu:g}: log_loss", loss.log_loss(0.5, 1), score)


@twin_claims(
    "logistic_map",
    "`logistic_map` is the right side of B eq. 4 on [0, 1], composed k times.",
    route="iteration",
)
def logistic_map(twin: Twin) -> Cases:
    for step in (Map(3.75), Map(2.5, 0), Map(2.5, 1e-9), Map(3.25, 0.5), Map(5, 3)):
        for k in (1, 4):
            got = twin("logistic_map", 0.3, step.r, step.nu, k)
            yield twin.equal(f"{step}, k = {k}", got, step(0.3, k))


@claim(
    "float64.invariant_limit",
    "the library",
    "`invariant_limit` is the rate at which the map's peak reaches 1.",
    route="optimisation",
)
def invariant_limit() -> Cases:
    for nu in (0, 1e-9, 0.5, 1, 10):
        yield FLOAT64.equal(f"ν = {nu}", curves.invariant_limit(nu), invariant_rate(nu))


@claim(
    "float64.fixed_points",
    "the library",
    "`fixed_points` gives each u with M(u) = u, its multiplier, and whether it attracts.",
    route="root finding",
)
def fixed_points() -> Cases:
    for step in (Map(0.5), Map(1.5), Map(2.5), Map(3.5), Map(1.5, 0), Map(3, 0.5), Map(4.5, 3)):
        (zero, *got), found = curves.fixed_points(step.r, step.nu), step.fixed_points()
        yield equal(f"{step}: positive ones", len(got), len(found))
        tiny = mp.eps**4
        if step.nu:
            yield FLOAT64.equal(f"{step}: the multiplier at 0", zero.multiplier, step(tiny) / tiny)
        yield equal(f"{step}: 0 attracts (1) or not (0)", int(zero.stable), int(step(tiny) < tiny))
        for point, u in zip(got, found, strict=False):
            multiplier = step.multiplier(u)
            yield FLOAT64.equal(f"{step}: u", point.u, u)
            yield FLOAT64.equal(f"{step}: its multiplier", point.multiplier, multiplier)
            yield equal(f"{step}: it attracts", int(point.stable), int(abs(multiplier) < 1))


@claim(
    "float64.period_doublings",
    "the library",
    "`period_doublings` gives the rates at which a cycle's multiplier passes −1.",
    route="root finding",
)
def period_doublings() -> Cases:
    for nu, stable_at in ((1, (2.9, 3.44, 3.543)), (0, (1.9, 2.35, 2.43))):
        for order, (got, r) in enumerate(
            zip(curves.period_doublings(nu, 3), stable_at, strict=True)
        ):
            yield FLOAT64.equal(f"ν = {nu}, period {2**order}", got, doubling(nu, 2**order, r))


@claim(
    "float64.lyapunov_exponent",
    "the library",
    "`lyapunov_exponent` is the mean of ln|M'| on the attractor.",
    route="root finding",
)
def lyapunov_exponent() -> Cases:
    for step, period in ((Map(2.5), 1), (Map(3.25), 2), (Map(3.83), 3), (Map(2.25, 0), 2)):
        got = curves.lyapunov_exponent(step.r, step.nu, steps=1200)
        yield equal(f"{step}", got, step.lyapunov(period), tolerance=1e-11)  # 1200 roundings
    dying = mp.log(Map(0.5, 2)(mp.eps) / mp.eps)
    yield FLOAT64.equal("r = 0.5, ν = 2", curves.lyapunov_exponent(0.5, 2), dying)
    yield equal("r = 4, ν = 1, against ln 2", curves.lyapunov_exponent(4, steps=1200), mp.ln2, 0.03)
