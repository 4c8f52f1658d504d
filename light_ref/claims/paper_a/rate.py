"""Paper A's rate g(t): eq. 12, and the algebra of Appendix A.2 that leads to it."""

from collections.abc import Callable
from functools import partial

from mpmath import mp, mpf

from ... import exact
from ...printed import A
from ..claim import Cases, claim
from ..evidence import Number, at_most, corrected, equal, less, under_condition
from ..population import FIGURE_G, GENERIC_G, GOMPERTZ, Population, ln_q
from ..routes import Function, far, integrate, maximise, root
from ..sample import FOLDED, THETA
from .definition import definition_slope


def _c(p: Population) -> Number:
    return ln_q(mpf(p.N_T) / p.K, p.q) + mpf(p.E) / p.r


def true_f(p: Population) -> Function:
    """The f of eq. 9's own slope, −Krc e^(−f), when ε = e^(−E/r). `A.f.eq11` checks it."""
    r, E, _, T, _ = p.numbers().values()
    c = _c(p)
    return lambda t: r * (t - T) - c * mp.exp(-r * (t - T)) + E / r


def invert(f: Function, t: Number) -> Number:
    """f⁻¹(ln t) on the branch where f rises, by stepping down from the right to a bracket."""
    level, high = mp.log(t), mpf(8)
    while f(high) <= level or f(high) <= f(high - 1):
        high *= 2
    low = high - 0.25
    while f(low) > level:
        if f(low) >= f(high):
            raise ArithmeticError("f does not come down to ln t")
        low, high = low - 0.25, low
    return root(lambda x: f(x) - level, low, high)


def _bound(formula: Callable[..., Number], p: Population) -> Function:
    return partial(formula, **p.numbers("q"))


def _inverse(p: Population, shift: Number, coefficient: Number, t: Number) -> Number:
    """The g at which r(g − T) − coefficient · e^(−rg) + shift = ln t."""
    w = mp.lambertw(coefficient * mp.exp(shift - mpf(p.r) * p.T) / t)
    return p.T + (mp.log(t) - shift + w) / p.r


@claim(
    "A.eq12",
    "A eq. 12",
    "The rate f⁻¹(ln t) is E/r² + T + (ln t + W₀(c e^(−E/r−Tr)/t))/r.",
    route="root finding",
    correction="It is T − E/r² + (ln t + W₀(c e^(E/r)/t))/r. Eq. 12 flips the sign of E/r, and "
    "inherits the missing T of eq. 11.",
)
def eq12() -> Cases:
    for p in (FIGURE_G, GENERIC_G):
        yield equal(f"{p}, t = 100", _bound(A.eq12, p)(100), invert(true_f(p), 100))
        r, E, _, T, _ = p.numbers().values()
        for t in (100, 1e9):
            truth = invert(true_f(p), t)
            g = T - E / r**2 + (mp.log(t) + mp.lambertw(_c(p) * mp.exp(E / r) / t)) / r
            yield corrected(equal(f"{p}, t = {t:g}", g, truth))
            library = exact.convergence_rate(p.light(), t, mp.dps)
            yield corrected(equal(f"{p}, t = {t:g}: the library", library, truth))


@claim(
    "A.eq12.real",
    "A eq. 12",
    "The principal branch W₀ gives a rate for each step t ≥ 1.",
    route="optimisation",
    condition="W₀'s argument is at least −1/e: c ≥ 0, or t is large enough. Before that, ln t lies "
    "below the minimum of f.",
    correction="For c < 0, eq. 12 is real from t = −c e^(1−E/r−Tr) on, and the corrected g from "
    "t = −c e^(1+E/r) on.",
)
def eq12_real() -> Cases:
    def least(f: Function, p: Population) -> Number:
        return f(maximise(lambda x: -f(x), p.T - 8, p.T + 8))

    def argument(p: Population, t: Number) -> Number:
        return _c(p) * mp.exp(-mpf(p.E) / p.r - mpf(p.T) * p.r) / t

    p = Population(q=GOMPERTZ)
    yield at_most(f"{p}, t = 1: −1/e against W₀'s argument", -1 / mp.e, argument(p, 1))
    for each, t in ((p, 2), (GENERIC_G, 1), (GENERIC_G, 0.001)):
        value = _bound(A.f_eq12, each)(_bound(A.eq12, each)(t))
        yield under_condition(equal(f"{each}, t = {t}: f(g) = ln t", value, mp.log(t), scale=1))
    for each in (p, FIGURE_G):
        r, E, _, T, _ = each.numbers().values()
        start = mp.exp(least(_bound(A.f_eq12, each), each))
        yield corrected(equal(f"{each}: eq. 12", -_c(each) * mp.exp(1 - E / r - T * r), start))
        start = mp.exp(least(true_f(each), each))
        yield corrected(equal(f"{each}: the corrected g", -_c(each) * mp.exp(1 + E / r), start))


@claim(
    "A.f.eq11",
    "A eqs. 11, 12",
    "Eq. 12 inverts the f of eq. 11, which is r(t−T) − c e^(−rt) + E/r.",
    route="root finding",
    correction="It inverts that f with −E/r, so f(g) = ln t + 2E/r. The inverse of eq. 11's f is "
    "T − E/r² + (ln t + W₀(c e^(E/r−Tr)/t))/r. The f of eq. 9 itself is "
    "r(t−T) − c e^(−r(t−T)) + E/r, where E/r stands for −ln ε.",
)
def f_eq11() -> Cases:
    for p in (FIGURE_G, GENERIC_G):
        f, g, ratio = _bound(A.f_eq11, p), _bound(A.eq12, p)(100), mpf(p.E) / p.r
        yield equal(f"{p}, t = 100", g, invert(f, 100))
        yield corrected(equal(f"{p}: what it inverts", g, invert(_bound(A.f_eq12, p), 100)))
        yield corrected(equal(f"{p}: f(g)", mp.log(100) + 2 * ratio, f(g)))
        yield corrected(equal(f"{p}: the inverse", _inverse(p, ratio, _c(p), 100), invert(f, 100)))
        from_slope = -mp.log(definition_slope(p, p.T + 1) / (-_c(p) * p.K * p.r))
        yield corrected(equal(f"{p}: eq. 9's f at T + 1", true_f(p)(p.T + 1), from_slope))


@claim(
    "A.f.appendix",
    "A Appendix A.2",
    "The slope of eq. 9 is −εKrc e^(−f) with f = r(t−T) − c e^(−rt) + (E/r) e^(−rt), and eq. 12 "
    "inverts this f.",
    route="root finding",
    correction="With that factor, f is r(t−T) − c e^(−r(t−T)). E cancels from the printed f, whose "
    "inverse is T + (ln t + W₀(ln_q(N_T/K) e^(−Tr)/t))/r.",
)
def f_appendix() -> Cases:
    for p in (FIGURE_G, GENERIC_G):
        r, E, K, T, N_T = p.numbers().values()
        f, t, c = _bound(A.f_appendix, p), p.T + 1, _c(p)
        slope = definition_slope(p, t)
        yield equal(f"{p}: the slope at t = {t}", _bound(A.derivative_appendix, p)(t), slope)
        yield equal(f"{p}: g(100)", _bound(A.eq12, p)(100), invert(f, 100))
        mended = -mp.exp(-E / r) * K * r * c * mp.exp(-r * (t - T) + c * mp.exp(-r * (t - T)))
        yield corrected(equal(f"{p}: the slope at t = {t}", mended, slope))
        inverse = _inverse(p, 0, ln_q(N_T / K, p.q), 100)
        yield corrected(equal(f"{p}: the inverse", inverse, invert(f, 100)))


@claim(
    "A.g.two-forms",
    "A Appendix A.2",
    "The last two displays of the proof are the same g.",
    route="root finding",
    correction="The first has −T/r in W₀'s argument where the second, eq. 12, has −E/r.",
)
def two_forms() -> Cases:
    p = GENERIC_G
    yield equal(f"{p}, t = 1", _bound(A.g_appendix, p)(1), invert(_bound(A.f_eq12, p), 1))
    p = p.but(T=p.E)
    same = _bound(A.g_appendix, p)(1), invert(_bound(A.f_eq12, p), 1)
    yield corrected(equal(f"{p}, t = 1: they agree when T = E", *same))


@claim(
    "A.g.equation",
    "A Appendix A.2",
    "g' = exp(−f(g) − ln f'(g)) has the solution f⁻¹(ln(t + C)).",
    route="ODE integration",
)
def rate_equation() -> Cases:
    p = GENERIC_G
    f, c = true_f(p), _c(p)

    def slope(g: Number) -> Number:
        return mp.exp(-f(g)) / (p.r * (1 + c * mp.exp(-p.r * (g - p.T))))

    yield equal("f' at 1", mp.exp(-f(1)) / slope(mpf(1)), mp.diff(f, 1))
    C = mp.exp(f(1))
    yield equal(f"{p}, g(0) = 1, t = 3", invert(f, 3 + C), integrate(slope, 1, 3))


@claim(
    "A.g.approximation",
    "A Appendix A.2",
    "Dropping the constant a and dividing by f' turns g' = a e^(−f(g)) into that equation, without "
    "changing how g grows. The solutions end up a constant apart: ln(ar)/r.",
    route="quadrature",
)
def rate_approximation() -> Cases:
    p, a = FIGURE_G, 3
    f, g = true_f(p), mpf(4 * mp.dps)
    # The time at which the true g is reached. What lies further back is lost in rounding.
    t = mp.quad(lambda x: mp.exp(f(g - x) - f(g)), [0, 8, 32, 3 * mp.dps]) * mp.exp(f(g)) / a
    yield equal(f"{p}, a = 3: the gap at a large t", mp.log(a * mpf(p.r)) / p.r, g - invert(f, t))


@claim(
    "A.f.growth",
    "A Assumption 2, Appendix A.2",
    "LIGHT's f outgrows ln t, and t f'(t) → ∞: both follow from f(t)/t → r.",
    route="numerical differentiation",
)
def f_growth() -> Cases:
    for p in (FIGURE_G, GENERIC_G):
        f, t = true_f(p), far()
        yield equal(f"{p}: f(t)/t", p.r, f(t) / t)
        yield equal(f"{p}: f'(t)", p.r, mp.diff(lambda x, f=f, t=t: f(t * x), 1) / t)
        yield less(f"{p}: f(t)/ln t at t = 1e6 is past 1000", 1000, f(mpf(10**6)) / mp.log(10**6))


@claim(
    "A.cauchy-schwarz",
    "A Appendix A.2",
    "‖θ‖ is at least |θ*ᵀθ|/‖θ*‖, whatever θ* is.",
    route="optimisation",
)
def cauchy_schwarz() -> Cases:
    def along(angle: Number) -> Number:
        return THETA[0] * mp.cos(angle) + THETA[1] * mp.sin(angle)

    yield equal("the greatest over θ*", mp.norm(THETA), along(maximise(along, -1.5, 1)))
    for index, star in enumerate(FOLDED, 1):
        yield at_most(f"θ* = sample {index}", abs(star @ THETA) / mp.norm(star), mp.norm(THETA))
