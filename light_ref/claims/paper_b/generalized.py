"""Paper B's generalized logistic equation (eqs. 4 to 6, 8 and 9). Its q is the library's ν."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from mpmath import mp, mpf

from ...printed import B
from ..claim import Cases, claim
from ..evidence import Number, corrected, equal, less, under_condition
from ..population import GOMPERTZ, Population
from ..routes import Function, far, integrate, root, roots

_START = 0.3


def slope(*, r: Number = 1, A: Number = 0, K: Number = 1, q: Number = 1) -> Function:
    """The right side of eq. 4."""
    above_A = Population(r=r, K=mpf(K) - A, q=1 / mpf(q) if q else GOMPERTZ)
    return lambda P: above_A.growth(P - A)


def solution(t: Number, *, P_0: Number = _START, **parameters: Number) -> Number:
    """P(t), by integrating eq. 4."""
    return _solution(t, P_0, mp.dps, **parameters)


@lru_cache(maxsize=256)
def _solution(t: Number, P_0: Number, dps: int, **parameters: Number) -> Number:
    return integrate(slope(**parameters), P_0, t)


def _curve(formula: Callable[..., Any], *, a: Number, q: Number = 1) -> Function:
    return partial(formula, r=mpf(1), a=a, b=1, P_0=_START, q=q)


@claim(
    "B.malthus",
    "B §2.2; A §3",
    "With unlimited resources, dP/dt = rP, and a population grows exponentially.",
    route="ODE integration",
)
def malthus() -> Cases:
    for r in (1.5, -0.5):
        found = integrate(partial(mp.fmul, r), _START, 2)
        yield equal(f"r = {r}, t = 2", _START * mp.exp(2 * r), found)


@claim(
    "B.eq4",
    "B eq. 4",
    "Under dP/dt = −r (P − A) ln^[q]((P − A)/(K − A)), a population rises from the lower asymptote "
    "A to the upper asymptote K.",
    route="root finding",
)
def eq4() -> Cases:
    for q in (0, 0.5, 1, 3):
        f = partial(B.eq4, r=mpf(1.5), A=0.125, K=0.875, q=q)
        found = roots(f, (0.126, 0.3, 0.6, 0.9, 2))
        case = f"A = 0.125, K = 0.875, q = {q}"
        yield equal(f"{case}: equilibria above A", 1, len(found))
        yield equal(f"{case}: the upper one", 0.875, found[0])
        yield equal(f"{case}: the slope just above A", 0, f(0.125 + 16 * mp.eps), scale=1)
        yield less(f"{case}: the slope between them", 0, f(0.5))


@claim(
    "B.eq5",
    "B eq. 5",
    "The integral of u^(q−1) from 1 to x is (x^q − 1)/q, which tends to ln x as q → 0.",
    route="quadrature",
)
def eq5() -> Cases:
    for x, q in ((0.25, 0.5), (2, 3), (0.25, -1), (0.25, 0)):
        area = mp.quad(lambda u, q=q: u ** (q - 1), [1, x])
        yield equal(f"x = {x}, q = {q}", B.eq5(mpf(x), q=q), area)
    yield equal("x = 0.25, a tiny q", B.eq5(0.25, q=1 / far()), mp.quad(lambda u: 1 / u, [1, 0.25]))


@claim(
    "B.eq6",
    "B eq. 6",
    "A + (K − A)/(1 − (1 − ((K − A)/(P₀ + A))^q) e^(−rt))^(1/q) solves eq. 4 from P(0) = P₀.",
    route="ODE integration",
    correction="P₀ + A should be P₀ − A. As printed, the curve starts from P₀ + 2A.",
)
def eq6() -> Cases:
    for t, q in ((0, 1), (1, 1), (1, 0.5)):
        case, truth = f"A = 0.1, P₀ = {_START}, q = {q}, t = {t}", solution(t, A=0.1, q=q)
        yield equal(case, B.eq6(mpf(t), r=1, A=0.1, K=1, P_0=_START, q=q), truth)
        mended = B.eq6(t, r=1, A=0.1, K=1, P_0=_START - 2 * mpf(0.1), q=q)
        yield corrected(equal(case, mended, truth))


@claim(
    "B.threshold",
    "B §2.2",
    "Below A, the population crashes to extinction.",
    route="root finding, quadrature",
    condition="q = 1, or another odd number. For a fractional q the equation is not real below A, "
    "and for an even q the population stops at 2A − K if that is positive.",
)
def threshold() -> Cases:
    def even(P: Number) -> Number:  # eq. 4 at q = 2, written out to reach below A
        return -(P - 0.75) * (((P - 0.75) / 0.25) ** 2 - 1) / 2

    yield equal("q = 2, A = 0.75, K = 1: where it stops", 0, root(even, 0.1, 0.7))
    time = mp.quad(lambda P: 1 / slope(A=0.25)(P), [0.125, 0])
    yield under_condition(
        equal("q = 1, A = 0.25: the time from 0.125 to 0", mp.log(mpf(7) / 4), time)
    )


def _reduction(reduced: Callable[[Number], Number], **parameters: Number) -> Cases:
    """Eq. 4 against a named model, which `reduced` solves at t = 1 from a given start."""
    yield equal("A = 0.1, t = 1", reduced(0), solution(1, A=0.1, **parameters))
    yield under_condition(equal("A = 0, t = 1", reduced(0), solution(1, **parameters)))
    yield corrected(equal("A = 0.1, t = 1", 0.1 + reduced(0.1), solution(1, A=0.1, **parameters)))


_SHIFTED = "Otherwise it is P − A that follows that model."


@claim(
    "B.limit.malthus",
    "B §2.2 (i)",
    "At q = 1 and K → ∞, eq. 4 is Malthus' exponential growth.",
    route="ODE integration",
    condition="A = 0.",
    correction=_SHIFTED,
)
def limit_malthus() -> Cases:
    yield from _reduction(lambda A: (mpf(_START) - A) * mp.e, K=far())


@claim(
    "B.limit.verhulst",
    "B §2.2 (ii)",
    "At q = 1, eq. 4 is Verhulst's model.",
    route="ODE integration",
    condition="A = 0.",
    correction=_SHIFTED,
)
def limit_verhulst() -> Cases:
    def verhulst(A: Number) -> Number:
        K, start = 1 - mpf(A), _START - mpf(A)
        return K / (1 + (K / start - 1) / mp.e)

    yield from _reduction(verhulst)


@claim(
    "B.limit.gompertz",
    "B §2.2 (iii)",
    "As q → 0, eq. 4 is Gompertz's model.",
    route="ODE integration",
    condition="A = 0.",
    correction=_SHIFTED,
)
def limit_gompertz() -> Cases:
    def gompertz(A: Number) -> Number:
        K, start = 1 - mpf(A), _START - mpf(A)
        return K * (start / K) ** (1 / mp.e)

    yield from _reduction(gompertz, q=1 / far())


@claim(
    "B.eq8",
    "B eq. 8",
    "The slope of eq. 9 is r (ℓ − a) ln^[q]((ℓ − a)/(b − a)).",
    route="numerical differentiation",
    correction="It lacks the minus sign of eq. 4.",
)
def eq8() -> Cases:
    sigmoid = {"r": mpf(1), "a": 0, "b": 1, "P_0": 0.5, "q": 1}
    yield equal("the sigmoid at 0", B.eq8(0, **sigmoid), mp.diff(partial(B.eq9, **sigmoid), 0))
    for a, q in ((0, 1), (0.1, 0.5)):
        truth = mp.diff(_curve(B.eq9, a=a, q=q), 1)
        yield corrected(equal(f"a = {a}, q = {q}, t = 1", -_curve(B.eq8, a=a, q=q)(1), truth))


@claim(
    "B.eq9",
    "B eq. 9",
    "With c = ln((P₀ + a)/(b − a)), a + (b − a)/(1 − (1 − e^(−cq)) e^(−rt))^(1/q) solves eq. 4 "
    "from P₀.",
    route="ODE integration",
    correction="It inherits P₀ + a from eq. 6: c should be ln((P₀ − a)/(b − a)). The paper's "
    "experiments have a = 0, where the two agree.",
)
def eq9() -> Cases:
    for q in (1, 0.5):
        case, truth = f"a = 0.1, P₀ = {_START}, q = {q}, t = 1", solution(1, A=0.1, q=q)
        yield equal(case, _curve(B.eq9, a=0.1, q=q)(1), truth)
        a = mpf(0.1)
        c = mp.log((_START - a) / (1 - a))
        mended = a + (1 - a) / (1 - (1 - mp.exp(-c * q)) / mp.e) ** (1 / q)
        yield corrected(equal(case, mended, truth))
    yield corrected(equal("a = 0, as printed", _curve(B.eq9, a=0)(1), solution(1)))


@claim(
    "B.c-negative",
    "B §3",
    "The printed c(a, b) is negative when P₀ < b − 2a.",
    route="root finding",
)
def c_negative() -> Cases:
    def c(a: float, b: float, P_0: Number) -> Number:
        return B.c(a=a, b=b, P_0=P_0)

    for a, b in ((0, 1), (0.125, 0.875)):
        edge = root(partial(c, a, b), 0.01, 1.3)
        yield equal(f"a = {a}, b = {b}: where c changes sign", b - 2 * a, edge)
        yield less(f"a = {a}, b = {b}: c at half of that", c(a, b, edge / 2), 0)
