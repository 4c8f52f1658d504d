"""Paper A's Definition 1, with its reductions, its derivative and the Remark."""

from itertools import product

from mpmath import mp, mpf

from ... import exact
from ...curves import Definition1
from ...printed import A
from ..claim import Cases, claim
from ..evidence import at_most, corrected, equal, less, under_condition
from ..population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population, ln_q
from ..routes import far, maximise

_GRID = [
    Population(r=r, E=E, K=K, T=T, q=q)
    for r, E, K, T, q in product((0.5, 4), (0, 2), (1, 1e12), (-2, 0), (1, GOMPERTZ))
]


def definition_slope(p: Population, t: mpf) -> mpf:
    """The slope of eq. 9, by numerical differentiation."""
    return mp.diff(lambda x: A.eq9(x, **p.numbers("q")), t)


@claim(
    "A.q-logarithm",
    "A Definition 1, Appendix A.1",
    "The q-logarithm is x − 1 at q = 1, and tends to ln x as q → ∞.",
    route="quadrature",
    condition="ln_q is one such as q (x^(1/q) − 1). The paper prints none, and that of the works "
    "it cites, (x^(1−q) − 1)/(1 − q), is ln x at q = 1 and diverges as q → ∞.",
)
def q_logarithm() -> Cases:
    x = mpf(0.5)
    ln = mp.quad(lambda u: 1 / u, [1, x])
    yield equal("Tsallis' form, x = 0.5, q = 1", x - 1, A.ln_q_tsallis(x, 1))
    yield equal("Tsallis' form, x = 0.5, q = 100", ln, A.ln_q_tsallis(x, 100), tolerance=0.1)
    yield under_condition(equal("x = 0.5, q = 1", x - 1, A.ln_q(x, 1)))
    yield under_condition(equal("x = 0.5, a huge q", ln, A.ln_q(x, far())))


@claim(
    "A.eq9",
    "A eq. 9",
    "εK exp(c e^(−r(t−T))), with c = ln_q(N_T/K) + E/r, is a growth curve through N_T at time T.",
    route="ODE integration",
    condition="ε e^c = N_T/K, as when q = ∞ and ε = e^(−E/r). The paper gives ε no value.",
    correction="For every q it is the Gompertz curve with capacity εK that is εK e^c at T.",
)
def eq9() -> Cases:
    p = Population()
    yield equal(f"{p}, ε = 1, t = T", A.eq9(0, **p.numbers("q")), p.N_T)
    for p in (FIGURE_G, GENERIC_G):
        yield under_condition(equal(f"{p}, t = T", A.eq9(p.T, **p.numbers("q")), p.N_T))
    for p in (GENERIC_V, GENERIC_V.but(q=3)):
        c, capacity = ln_q(mpf(p.N_T) / p.K, p.q) + mpf(p.E) / p.r, mpf(0.75) * p.K
        gompertz = p.but(E=0, K=capacity, N_T=capacity * mp.exp(c), q=GOMPERTZ)
        printed = A.eq9(p.T + 1, **p.numbers("q"), epsilon=0.75)
        yield corrected(equal(f"{p}, ε = 0.75, t = T + 1", printed, gompertz.at(p.T + 1)))


@claim(
    "A.eq9.verhulst",
    "A eq. 9",
    "At q = 1, Definition 1 is LIGHT-V.",
    route="ODE integration",
    correction="No ε makes it so. The family that joins LIGHT-V to LIGHT-G is Richards', "
    "dN/dt = −r N ln_q(N/K) − E N, which the library's `Light` solves.",
)
def eq9_verhulst() -> Cases:
    p = Population()
    numbers = p.numbers("q")
    yield equal(f"{p}, ε = 1, t = 0", A.eq9(0, **numbers), p.at(0))
    ratio = A.eq9(2, **numbers) / A.eq9(0, **numbers)
    yield equal(f"{p}: ℓ(2)/ℓ(0), from which ε cancels", ratio, p.at(2) / p.at(0))
    for q in (1, 3, GOMPERTZ):
        p = FIGURE_V.but(q=q)
        yield corrected(equal(f"{p}, t = 6", exact.value(p.light(), 6, mp.dps), p.at(6)))


@claim(
    "A.eq9.gompertz",
    "A eq. 9",
    "As q → ∞, Definition 1 becomes LIGHT-G.",
    route="ODE integration",
    condition="ε = e^(−E/r), which is the library's default, and t ≥ T.",
)
def eq9_gompertz() -> Cases:
    p = FIGURE_G
    yield equal(f"{p}, ε = 1, t = 6", A.eq9(6, **p.numbers("q"), epsilon=1), p.at(6))
    for p in (FIGURE_G, GENERIC_G):
        t = p.T + 2
        yield under_condition(equal(f"{p}, t = {t}", A.eq9(t, **p.numbers(), q=far()), p.at(t)))


@claim(
    "A.remark.relu",
    "A Remark",
    "As K → ∞, LIGHT can be SiLU or ELU.",
    route="ODE integration",
    correction="LIGHT is positive, and both are negative for t < 0. As K → ∞ LIGHT-V becomes an "
    "exponential, so ELU's left branch is that limit less 1.",
)
def remark_relu() -> Cases:
    unlimited = Population(K=far(), N_T=1)
    yield equal("huge K, N_T = 1, t = −1: SiLU and LIGHT-V", -mp.sigmoid(-1), unlimited.at(-1))
    least = min(exact.value(p.light(), -1, mp.dps) for p in _GRID)
    yield at_most("t = −1: the least of 32 LIGHT curves, against SiLU", least, -mp.sigmoid(-1))
    yield at_most("t = −1: the same, against ELU", least, mp.expm1(-1))
    yield corrected(less("t = −1: the least of 32 LIGHT curves is positive", 0, least))
    yield corrected(equal("huge K, N_T = 1, t = −1: ELU", mp.expm1(-1), unlimited.at(-1) - 1))


@claim(
    "A.remark.swish",
    "A Remark",
    "As K → ∞, with the harvest starting at the population's minimum and a q-exponential, LIGHT "
    "can be Swish.",
    route="optimisation",
    correction="Swish falls and then rises. LIGHT's slope can only turn from positive to negative, "
    "and eq. 9 is monotone with any monotone exponential. Swish is t times LIGHT-V with r = β.",
)
def remark_swish() -> Cases:
    def swish(t: mpf) -> mpf:
        return t * mp.sigmoid(1.5 * t)

    T = float(maximise(lambda t: -swish(t), -3, 0))
    dip = min(swish(T - 1), swish(T + 1)) - swish(T)
    curves = [p.but(T=T).light() for p in _GRID if p.T == 0]
    values = [[exact.value(curve, T + tau, mp.dps) for tau in (-1, 0, 1)] for curve in curves]
    deepest = max(min(left, right) - middle for left, middle, right in values)
    yield at_most("β = 1.5: Swish's dip at T, against the deepest of 16 LIGHT curves", dip, deepest)
    yield corrected(at_most("no LIGHT curve of the 16 has a dip", deepest, 0))
    for t in (-1, 2):
        yield corrected(equal(f"β = 1.5, t = {t}", swish(t), t * Population(r=1.5).at(t)))


@claim(
    "A.eq11",
    "A eq. 11",
    "The slope of eq. 9 is −εKrc exp(−r(t−T) + c e^(−rt) − E/r).",
    route="numerical differentiation",
    correction="It is −εKrc exp(−r(t−T) + c e^(−r(t−T))): the inner exponential lacks T, and −E/r "
    "repeats ε. The two agree when T = 0 and E = 0.",
)
def eq11() -> Cases:
    for p, t in ((FIGURE_G, 4), (FIGURE_G.but(E=0), 4), (FIGURE_G.but(T=0), 1)):
        yield equal(f"{p}, t = {t}", A.eq11(t, **p.numbers("q")), definition_slope(p, t))
    for p in (FIGURE_G, GENERIC_V):
        r, E, K, T, N_T = p.numbers().values()
        c, t = ln_q(N_T / K, p.q) + E / r, p.T + 1
        slope = -mp.exp(-E / r) * K * r * c * mp.exp(-r * (t - T) + c * mp.exp(-r * (t - T)))
        yield corrected(equal(f"{p}, t = {t}", slope, definition_slope(p, t)))
        library = exact.derivative(Definition1(p.r, p.E, p.K, p.T, p.N_T, p.q), t, mp.dps)
        yield corrected(equal(f"{p}, t = {t}: the library", library, definition_slope(p, t)))
    p = FIGURE_G.but(T=0, E=0)
    yield corrected(equal(f"{p}: as printed", A.eq11(1, **p.numbers("q")), definition_slope(p, 1)))
