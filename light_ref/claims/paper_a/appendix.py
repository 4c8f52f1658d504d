"""Paper A's Appendix A.1, which derives Definition 1."""

from mpmath import mp, mpf

from ...printed import A
from ..claim import Cases, claim
from ..evidence import corrected, equal, under_condition
from ..population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, Population


@claim(
    "A.eq13",
    "A eq. 13",
    "LIGHT-V is s/(1 + f₁ε₁), with f₁ = (E/r + ln₁(N_T/K)) e^(−r(t−T)) and "
    "ε₁ = −(N_T/K) e^(1−E/r).",
    route="ODE integration",
    correction="It is with ε₁ = −(K/N_T) e^(E(t−T)), which is constant only at E = 0.",
)
def eq13() -> Cases:
    for p, t in ((FIGURE_V, 4), (Population(), 2)):
        yield equal(f"{p}, t = {t}", A.eq13(t, **p.numbers()), p.at(t))
        yield equal(f"{p}, t = {t}: the next line", A.eq13_expanded(t, **p.numbers()), p.at(t))
    for p in (FIGURE_V, GENERIC_V):
        r, E, K, _, N_T = p.numbers().values()
        f_1, epsilon_1 = (E / r + N_T / K - 1) * mp.exp(-r * 2), -K / N_T * mp.exp(E * 2)
        value = K * (1 - E / r) / (1 + f_1 * epsilon_1)
        yield corrected(equal(f"{p}, t = T + 2", value, p.at(p.T + 2)))


@claim(
    "A.eq14",
    "A eq. 14",
    "LIGHT-G is K exp(f₂ε₂), with f₂ = (E/r + ln(N_T/K)) e^(−r(t−T)) and ε₂ = −E/r.",
    route="ODE integration",
    correction="It is K exp(f₂ + ε₂): a sum, not a product.",
)
def eq14() -> Cases:
    for t in (4, 6):
        yield equal(f"{FIGURE_G}, t = {t}", A.eq14(t, **FIGURE_G.numbers()), FIGURE_G.at(t))
    for p in (FIGURE_G, GENERIC_G):
        r, E, K, _, N_T = p.numbers().values()
        f_2 = (E / r + mp.log(N_T / K)) * mp.exp(-r * 2)
        yield corrected(equal(f"{p}, t = T + 2", K * mp.exp(f_2 - E / r), p.at(p.T + 2)))


@claim(
    "A.approximation",
    "A Appendix A.1",
    "1/(1 + f₁ε₁) is close to exp(f₂ε₂), so that one formula can stand for both curves.",
    route="numerical differentiation",
    condition="t is well past T, where both sides tend to 1. We take close to mean within 10%.",
    correction="Unharvested, the two curves agree only to first order in δ = 1 − N_T/K: LIGHT-G "
    "exceeds LIGHT-V by K δ² x (1 − x)/2 + O(δ³), where x = e^(−r(t−T)).",
)
def approximation() -> Cases:
    def sides(p: Population, t: float) -> tuple[mpf, mpf]:
        s = p.K * (1 - mpf(p.E) / p.r)
        return A.eq13(t, **p.numbers()) / s, A.eq14(t, **p.numbers()) / p.K

    yield equal("the default configuration, t = 0", *sides(Population(), 0), tolerance=0.1)
    yield equal(f"{FIGURE_V}, t = 4", *sides(FIGURE_V, 4), tolerance=0.1)
    for p in (Population(), FIGURE_V):
        yield under_condition(equal(f"{p}, far right", *sides(p, 4 * mp.dps)))

    def gap(delta: mpf) -> mpf:
        numbers = GENERIC_V.but(E=0, N_T=GENERIC_V.K * (1 - delta)).numbers()
        return (A.eq8(GENERIC_V.T + 1, **numbers) - A.eq6(GENERIC_V.T + 1, **numbers)) / GENERIC_V.K

    x = mp.exp(-GENERIC_V.r)
    for order, term in enumerate((0, 0, x * (1 - x) / 2)):
        found = mp.diff(gap, 0, order) / mp.factorial(order)
        yield corrected(equal(f"the coefficient of δ^{order}", term, found, scale=1))
