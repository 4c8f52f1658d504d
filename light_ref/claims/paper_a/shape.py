"""Paper A, section 4.1 up to Definition 1: the shape of LIGHT-V and LIGHT-G."""

from mpmath import mp, mpf

from ... import exact
from ...printed import A
from ..claim import Cases, claim
from ..evidence import corrected, equal, less, under_condition
from ..population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population
from ..routes import far


def _printed(p: Population, t: mpf) -> mpf:
    return (A.eq6 if p.q == 1 else A.eq8)(t, **p.numbers())


@claim(
    "A.light.before",
    "A §4.1",
    "Eqs. 6 and 8 give LIGHT for every real t, with the harvest starting at T.",
    route="ODE integration",
    condition="t ≥ T, or E = 0. Before T the formulas go on harvesting.",
    correction="Before T, use them with E = 0.",
)
def before() -> Cases:
    for p in (FIGURE_V, FIGURE_G):
        yield equal(f"{p}, t = 3", _printed(p, 3), p.at(3))
        yield under_condition(equal(f"{p}, t = 6", _printed(p, 6), p.at(6)))
        yield corrected(equal(f"{p}, t = 3", _printed(p.but(E=0), 3), p.at(3)))


@claim(
    "A.light.lower-limit",
    "A §4.1",
    "Eqs. 6 and 8 rise from 0 at t = −∞.",
    route="limits, quadrature",
    condition="N_T lies below the harvested equilibrium. Above it, eq. 8 comes down from +∞, and "
    "eq. 6 from a pole beyond which it is negative.",
    correction="With no harvest before T, the curve rises from 0 whenever N_T < K. Eq. 6's pole is "
    "at T + ln(1 − s/N_T)/(r − E).",
)
def lower_limit() -> Cases:
    above = Population(E=0.75)
    yield less(f"{above}: eq. 6 is positive at t = −3", 0, _printed(above, -3))
    p = above.but(q=GOMPERTZ)
    yield less(f"{p}: eq. 8 is below N_T at t = −3", _printed(p, -3), p.N_T)
    for p in (FIGURE_V, FIGURE_G):
        yield under_condition(less(f"{p}: positive at t = −3", 0, _printed(p, -3)))
        yield under_condition(equal(f"{p}: far left", 0, _printed(p, -4 * mp.dps), scale=1))
    for p in (above, above.but(q=GOMPERTZ)):
        value = exact.value(p.light(), -4 * mp.dps, mp.dps)
        yield corrected(equal(f"{p}: far left", 0, value, scale=1))
    fall = mp.quad(lambda N: 1 / above.slope(N), [above.N_T, 2, mp.inf])
    yield corrected(equal(f"{above}: the pole", mp.log(0.5) / 0.25, fall))


@claim(
    "A.light.upper-limit",
    "A §4.1, Theorem 1",
    "LIGHT tends to K as t → ∞.",
    route="root finding",
    condition="E = 0.",
    correction="It tends to the harvested equilibrium: K max(0, 1 − E/r) for LIGHT-V, and "
    "K e^(−E/r) for LIGHT-G.",
)
def upper_limit() -> Cases:
    for p in (FIGURE_G, FIGURE_V):
        yield equal(f"{p}", p.K, p.settled())
        yield under_condition(equal(f"{p.but(E=0)}", p.K, _printed(p.but(E=0), far())))
    for p in (FIGURE_V, FIGURE_G, GENERIC_V.but(E=2)):
        ratio = mpf(p.E) / p.r
        limit = p.K * (max(0, 1 - ratio) if p.q == 1 else mp.exp(-ratio))
        yield corrected(equal(f"{p}: the equilibrium", limit, p.settled()))
        yield corrected(equal(f"{p}: the formula, far right", limit, _printed(p, far()), scale=1))


@claim(
    "A.light.sigmoid",
    "A §1, §4.1",
    "With r = 1, E = 0, K = 1, T = 0 and N_T = 1/2, LIGHT is the sigmoid.",
    route="ODE integration",
    condition="The curve is LIGHT-V.",
    correction="LIGHT-G is then 2^(−e^(−t)).",
)
def sigmoid() -> Cases:
    verhulst, gompertz = Population(), Population(q=GOMPERTZ)
    for t in (-1, 2):
        yield equal(f"LIGHT-G, t = {t}", mp.sigmoid(t), gompertz.at(t))
        yield under_condition(equal(f"LIGHT-V, t = {t}", mp.sigmoid(t), verhulst.at(t)))
        yield corrected(equal(f"LIGHT-G, t = {t}", 2 ** -mp.exp(-t), gompertz.at(t)))


@claim(
    "A.light.small-population",
    "A §4.1",
    "A small population grows faster under Gompertz's law than under Verhulst's, and the more so "
    "the smaller it is. The parameter q sets how fast. Both growth terms vanish at K.",
    route="evaluation",
)
def small_population() -> Cases:
    verhulst, gompertz, between = GENERIC_V, GENERIC_G, GENERIC_V.but(q=3)
    ratio = mpf(1)
    for N in (0.8, 0.5, 0.1, 1e-6):
        yield less(f"N = {N}: q = 1 against q = 3", verhulst.growth(N), between.growth(N))
        yield less(f"N = {N}: q = 3 against q = ∞", between.growth(N), gompertz.growth(N))
        ratio, last = gompertz.growth(N) / verhulst.growth(N), ratio
        yield less(f"N = {N}: their ratio has grown", last, ratio)
    for p in (verhulst, gompertz):
        yield equal(f"{p}: growth at K", 0, p.growth(p.K), scale=1)


@claim(
    "A.light.acceleration",
    "A §4.1",
    "By holding the population away from K, a harvest speeds up its growth.",
    route="root finding",
    condition="Growth means regrowth at the equilibrium, and E < E*. A heavier harvest slows it.",
    correction="The slope of the curve itself only drops: by E N_T, at T.",
)
def acceleration() -> Cases:
    def regrowth(p: Population, E: float) -> mpf:
        return p.growth(p.but(E=E).settled())

    for p, best in ((Population(), 0.5), (Population(q=GOMPERTZ), 1.0)):
        low, high = best / 2, best * 1.5
        yield less(
            f"{p}: regrowth at E = {best}, then {high}", regrowth(p, best), regrowth(p, high)
        )
        rise = regrowth(p, low), regrowth(p, best)
        yield under_condition(less(f"{p}: regrowth at E = {low}, then {best}", *rise))
    for p in (FIGURE_V, FIGURE_G):
        left = mp.diff(lambda t, p=p: _printed(p.but(E=0), t), p.T)
        right = exact.derivative(p.light(), p.T, mp.dps)
        yield corrected(equal(f"{p}: the drop", mpf(p.E) * p.N_T, left - right))
