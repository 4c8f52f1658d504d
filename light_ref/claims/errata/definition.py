"""Definition 1 of paper A, and its derivation in Appendix A.1."""

from mpmath import mp

from ...printed import A
from ..claim import Cases, Topic
from ..evidence import corrected, equal
from ..truth.population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population

CAUSE = Topic(
    "error",
    "A's Definition 1 is a Gompertz curve for every q, and not LIGHT-V",
    effect="Appendix A.1 reaches eq. 9 by an approximation, as it says, from two forms that are "
    "not eqs. 6 and 8. §4.1 then states an equality. So eqs. 10 to 12 do not describe LIGHT-V.",
    use="dN/dt = −r N ln_q(N/K) − E N, which is LIGHT-V at q = 1 and LIGHT-G at q = ∞. `Light` "
    "solves it, and `Definition1` is eq. 9.",
)


@CAUSE.claim(
    "A.eq9.verhulst",
    "A §4.1, eq. 9",
    route="ODE integration",
    correction="No constant ε makes it so, except at c = 0, where both curves are constant. Eq. 9 "
    "is the Gompertz curve with the capacity εK that is εK e^c at T.",
    proof="definition1",
)
def verhulst() -> Cases:
    """At q = 1, Definition 1 is LIGHT-V."""
    for p in (Population(), FIGURE_V):
        ratio = A.eq9(p.T + 2, **p.numbers("q")) / A.eq9(p.T, **p.numbers("q"))
        yield equal(f"{p}: ℓ(T + 2)/ℓ(T), from which ε cancels", ratio, p.at(p.T + 2) / p.N_T)
    for p in (GENERIC_V, GENERIC_V.but(q=3)):
        gompertz = p.but(E=0, K=0.75 * p.K, N_T=0.75 * p.K * mp.exp(p.c), q=GOMPERTZ)
        printed = A.eq9(p.T + 1, **p.numbers("q"), epsilon=0.75)
        yield corrected(equal(f"{p}, ε = 0.75, t = T + 1", printed, gompertz.at(p.T + 1)))
    p = Population(r=2, E=1)
    printed = A.eq9(3, **p.numbers("q"), epsilon=0.5)
    yield corrected(equal(f"{p}, ε = N_T/K, t = 3: c is 0", printed, p.at(3)))


@CAUSE.claim(
    "A.eq13",
    "A eq. 13",
    route="ODE integration",
    correction="It is with ε₁ = −(K/N_T) e^(E(t−T)), which is constant only at E = 0.",
    proof="appendix",
)
def eq13() -> Cases:
    """LIGHT-V is s/(1 + f₁ε₁), with ε₁ = −(N_T/K) e^(1−E/r)."""
    for p, t in ((FIGURE_V, 4), (Population(), 2)):
        yield equal(f"{p}, t = {t}", A.eq13(t, **p.numbers()), p.at(t))
    for p in (FIGURE_V, GENERIC_V):
        r, E, K, T, N_T = p.numbers().values()
        f_1, epsilon_1 = p.c * mp.exp(-r * 2), -K / N_T * mp.exp(E * 2)
        value = K * (1 - E / r) / (1 + f_1 * epsilon_1)
        yield corrected(equal(f"{p}, t = T + 2", value, p.at(T + 2)))


@CAUSE.claim(
    "A.eq14",
    "A eq. 14",
    route="ODE integration",
    correction="It is K exp(f₂ + ε₂): a sum, as the end of the paper's next line has it.",
    proof="appendix",
)
def eq14() -> Cases:
    """LIGHT-G is K exp(f₂ε₂), with ε₂ = −E/r."""
    for t in (4, 6):
        yield equal(f"{FIGURE_G}, t = {t}", A.eq14(t, **FIGURE_G.numbers()), FIGURE_G.at(t))
    for p in (FIGURE_G, GENERIC_G):
        r, E, K, T, _ = p.numbers().values()
        value = K * mp.exp(p.c * mp.exp(-r * 2) - E / r)
        yield corrected(equal(f"{p}, t = T + 2", value, p.at(T + 2)))
