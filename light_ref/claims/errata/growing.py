"""Paper B's curve, its gradient and its chaos. The paper's q is the library's ν."""

from functools import partial
from typing import Any

import numpy as np
from mpmath import mp, mpf

from ...printed import B
from ..claim import Cases, Topic
from ..evidence import Number, corrected, equal, less
from ..sound import SOUND
from ..truth.iteration import Map
from ..truth.population import Population

START_CAUSE = Topic(
    "error",
    "B's eqs. 6 and 9 start from P₀ + 2A, not from P₀",
    effect="The printed curve does solve eq. 4, from another start. We read P₀ as P(0), which the "
    "text leaves unsaid. The paper's experiments have A = 0, where nothing changes.",
    use="P₀ − A for P₀ + A, in eq. 6 and in c(a, b). That is `GeneralizedLogistic`.",
)
SIGN_CAUSE = Topic(
    "error",
    "B's eqs. 8 and 11 have the wrong sign",
    effect="Either formula, used alone, points the wrong way. In the printed update the sign of "
    "eq. 11 cancels against that of η_r, so at the paper's a = 0, b = 1 and q = 1 it does descend.",
    use="Minus the gradient of eq. 10 is Σ (b − a) M(u) x/ℓ, with u = (ℓ − a)/(b − a) and "
    "M(u) = −r u ln^[q](u). `GrowingLoss` takes that with the step |η_r|.",
)

_PLAIN: dict[str, Number] = {"a": 0, "b": 1, "P_0": 0.5, "q": 1}  # the sigmoid, at r = 1
_X = [[0.75], [0.25]]


def _starts(printed: Any) -> Cases:
    """`printed(t, P_0, q)`, at A = 0.1 and K = r = 1, against eq. 4."""
    for t, q in ((0, 1), (1, 1), (1, 0.5)):
        case = f"A = 0.1, P₀ = 0.3, q = {q}, t = {t}"
        truth = Population(N_T=0.3, q=1 / q, floor=0.1).at(t)
        yield equal(case, printed(t, mpf(0.3), q), truth)
        yield corrected(equal(case, printed(t, 0.3 - 2 * mpf(0.1), q), truth))


@START_CAUSE.claim(
    "B.eq6",
    "B eq. 6",
    route="ODE integration",
    correction="It does with P₀ − A for P₀ + A.",
    proof="generalized",
)
def eq6() -> Cases:
    """A + (K − A)/(1 − (1 − ((K − A)/(P₀ + A))^q) e^(−rt))^(1/q) solves eq. 4 from P₀."""
    yield from _starts(lambda t, P_0, q: B.eq6(t, r=1, A=0.1, K=1, P_0=P_0, q=q))


@START_CAUSE.claim(
    "B.eq9",
    "B eq. 9",
    route="ODE integration",
    correction="It does with c = ln((P₀ − a)/(b − a)).",
    proof="generalized",
)
def eq9() -> Cases:
    """Eq. 9, with c = ln((P₀ + a)/(b − a)), solves eq. 4 from P₀."""
    yield from _starts(lambda t, P_0, q: B.eq9(t, r=1, a=0.1, b=1, P_0=P_0, q=q))


@SIGN_CAUSE.claim(
    "B.eq8",
    "B eq. 8",
    route="numerical differentiation",
    correction="It lacks the minus sign of eq. 4.",
    proof="generalized",
)
def eq8() -> Cases:
    """The slope of eq. 9 is r (ℓ − a) ln^[q]((ℓ − a)/(b − a))."""
    for name, shape in (("the sigmoid", {}), ("a = 0.1, q = 0.5", {"a": 0.1, "q": 0.5})):
        setting = {"r": mpf(1), **_PLAIN, **shape}
        printed, truth = B.eq8(0, **setting), mp.diff(partial(B.eq9, **setting), 0)
        yield equal(f"{name}, t = 0", printed, truth)
        yield corrected(equal(f"{name}, t = 0", -printed, truth))


def _gradient(theta: Number, setting: dict[str, Number]) -> Number:
    return mp.diff(lambda x: B.eq10([x], _X, **setting), theta)


@SIGN_CAUSE.claim(
    "B.eq11",
    "B eq. 11",
    route="numerical differentiation",
    correction="At a = 0, b = 1 and q = 1 it is the gradient itself. With eq. 8 as the map its "
    "sign would be right, and the printed update would ascend.",
)
def eq11() -> Cases:
    """At k = 1, with the map of eq. 7 as the text says, eq. 11 is minus the gradient of eq. 10."""
    setting, theta = {"r": mpf(2), **_PLAIN}, mpf(0.5)
    (printed,), truth = B.eq11([theta], _X, **setting), _gradient(theta, setting)
    yield equal("r = 2, a = 0, b = 1, q = 1, θ = 0.5, x = 0.75 and 0.25", printed, -truth)
    yield corrected(equal("against the gradient", printed, truth))
    (other,) = B.eq11([theta], _X, composing="eq8", **setting)
    yield corrected(equal("with eq. 8 as the map, against minus the gradient", other, -truth))
    (moved,) = B.update([theta], _X, eta=0.5, **setting)
    yield corrected(equal("the update is descent with |η_r|", moved, theta - mp.ln2 * truth))
    a, b = 0.125, 0.75
    setting |= {"a": a, "b": b, "P_0": 0.25, "q": 0.5}
    ell = [B.eq9(theta * x, **setting) for (x,) in _X]
    weights = [(b - a) * Map(2, 0.5)((each - a) / (b - a)) / each for each in ell]
    general = mp.fdot(weights, np.ravel(_X))
    yield corrected(equal("a = 0.125, b = 0.75, q = 0.5", general, -_gradient(theta, setting)))


@SOUND.claim("B.growing.chaos", "B §1 (ii), §3, §5", route="iteration")
def chaos() -> Cases:
    """Growing descent allows one to introduce the map's deterministic chaos. (With k > 1, its first
    steps can magnify a change in the start. The note under eqs. 8 and 9 has k = 1, which at a = 0,
    b = 1, q = 1 and a constant r_k is plain gradient descent on eq. 10. Eq. 11 and the update keep
    a general k, and §4 does not say which it used.)
    """
    setting, eta, start = {"r": mpf(4), **_PLAIN}, 1 / 32, mpf("0.1")

    def run(theta: Number, k: int) -> Number:
        for _ in range(20):
            (theta,) = B.update([theta], _X, eta=eta, k=k, **setting)
        return theta

    for k in (2, 5, 8, 1):
        exponent = mp.log(abs(mp.diff(partial(run, k=k), start))) / 20
        case = f"k = {k}, r = 4, η = 1/32, θ₀ = 0.1, x = 0.75 and 0.25: the exponent of 20 steps"
        yield less(case, 0, exponent) if k > 1 else less(case, exponent, 0)
    plain = start
    for _ in range(20):
        plain -= 4 * mp.ln2 * eta * _gradient(plain, setting)
    yield equal("k = 1: θ after 20 steps of gradient descent", plain, run(start, 1))
