"""The claims of the papers that hold. Those of Theorem 1 are in `descent.theorem`."""

from functools import partial

from mpmath import mp, mpf

from ..printed import A, B
from .claim import Cases, Topic
from .evidence import Number, equal, less
from .rate_tables import rows
from .truth.curves import exponent, rate
from .truth.iteration import Map, doubling
from .truth.population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population
from .truth.routes import far, integrate

SOUND = Topic("sound", "Claims that hold")


@SOUND.claim("A.eq6", "A eq. 6", route="ODE integration", proof="printed_solutions")
def eq6() -> Cases:
    """From T on, eq. 6 solves eq. 5. (At E = r it is 0/0, with the limit
    N_T/(1 + r (N_T/K)(t − T)).)
    """
    for p in (FIGURE_V, GENERIC_V, GENERIC_V.but(E=2)):
        yield equal(f"{p}, t = T + 2", A.eq6(p.T + 2, **p.numbers()), p.at(p.T + 2))
    p = GENERIC_V.but(E=GENERIC_V.r)
    r, _, K, T, N_T = p.numbers().values()
    yield equal(f"{p}, t = T + 2: the limit", N_T / (1 + r * N_T / K * 2), p.at(T + 2))


@SOUND.claim("A.eq8", "A eq. 8", route="ODE integration", proof="printed_solutions")
def eq8() -> Cases:
    """From T on, eq. 8 solves eq. 7."""
    for p in (FIGURE_G, GENERIC_G, GENERIC_G.but(E=2)):
        yield equal(f"{p}, t = T + 2", A.eq8(p.T + 2, **p.numbers()), p.at(p.T + 2))


def _equilibria(p: Population, positive: Number) -> Cases:
    (_, zero_attracts), (N, attracts) = p.equilibria()
    yield equal(f"{p}", positive, N)
    yield equal(f"{p}: it attracts, and 0 repels", 1, int(attracts and not zero_attracts))


def _best_harvest(p: Population, E: Number, N: Number, H: Number) -> Cases:
    for name, claimed, found in zip(("E*", "N*", "H*"), (E, N, H), p.best_harvest(), strict=True):
        yield equal(f"{p}: {name}", claimed, found)
    yield equal(f"{p}: the yield at which E* settles", H, p.sustained(E))


@SOUND.claim("A.verhulst.equilibria", "A §3.1", route="root finding", proof="equilibria")
def verhulst_equilibria() -> Cases:
    """For E in [0, r), eq. 5 has the equilibria 0, which repels, and K(1 − E/r), which attracts."""
    for share in map(mpf, (0, 0.25, 0.999)):
        yield from _equilibria(GENERIC_V.but(E=share * GENERIC_V.r), GENERIC_V.K * (1 - share))


@SOUND.claim("A.verhulst.yield", "A §3.1", route="optimisation", proof="yields")
def verhulst_yield() -> Cases:
    """The Verhulst yield is greatest at E* = r/2, where N* = K/2 and H* = rK/4."""
    for p in (FIGURE_V, GENERIC_V):
        yield from _best_harvest(p, mpf(p.r) / 2, mpf(p.K) / 2, mpf(p.r) * p.K / 4)


@SOUND.claim("A.verhulst.collapse", "A §3.1", route="root finding", proof="yields")
def collapse() -> Cases:
    """A harvest that persists above rK/4 collapses the population. (That takes a constant quota.
    The harvest EN cannot sustain such a yield, and leads to extinction from E = r on.)
    """
    for p in (FIGURE_V, GENERIC_V):
        for share, count in ((0.999, 2), (1.001, 0)):
            found = len(p.under_quota(share * p.r * p.K / 4))
            yield equal(f"{p}: equilibria at {share} rK/4", count, found, scale=1)


@SOUND.claim("A.gompertz.equilibria", "A §3.2", route="root finding", proof="equilibria")
def gompertz_equilibria() -> Cases:
    """Eq. 7 has the equilibria 0 and K e^(−E/r)."""
    for p in (GENERIC_G.but(E=0), FIGURE_G, GENERIC_G.but(E=8)):
        yield from _equilibria(p, p.K * mp.exp(-mpf(p.E) / p.r))


@SOUND.claim("A.gompertz.yield", "A §3.2", route="optimisation", proof="yields")
def gompertz_yield() -> Cases:
    """The Gompertz yield is greatest at E* = r, where N* = K/e and H* = rK/e."""
    for p in (FIGURE_G, GENERIC_G):
        yield from _best_harvest(p, p.r, p.K / mp.e, mpf(p.r) * p.K / mp.e)


@SOUND.claim("A.light.sigmoid", "A §4.1", route="ODE integration")
def sigmoid() -> Cases:
    """With r = 1, E = 0, K = 1, T = 0 and N_T = 1/2, LIGHT is the sigmoid. (That is LIGHT-V.
    LIGHT-G is then 2^(−e^(−t)).)
    """
    for t in (-1, 2):
        yield equal(f"LIGHT-V, t = {t}", mp.sigmoid(t), Population().at(t))
        yield equal(f"LIGHT-G, t = {t}", 2 ** -mp.exp(-t), Population(q=GOMPERTZ).at(t))


@SOUND.claim("A.light.small-population", "A §4.1", route="evaluation")
def small_population() -> Cases:
    """A small population grows faster under Gompertz's law than under Verhulst's."""
    for N in (0.5, 0.1, 1e-6):
        yield less(f"N = {N}: V against G", GENERIC_V.growth(N), GENERIC_G.growth(N))


@SOUND.claim("A.eq9.gompertz", "A §4.1, eq. 9", route="ODE integration", proof="definition1")
def eq9_gompertz() -> Cases:
    """As q → ∞, Definition 1 becomes eq. 8. (That fixes ε as e^(−E/r), the library's default.)"""
    for p in (FIGURE_G, GENERIC_G):
        yield equal(f"{p}, t = T + 2", A.eq9(p.T + 2, **p.numbers(), q=far()), p.at(p.T + 2))


@SOUND.claim("A.g.equation", "A Appendix A.2", route="ODE integration", proof="rate")
def rate_equation() -> Cases:
    """g′ = exp(−f(g) − ln f′(g)) has the solution f⁻¹(ln(t + C))."""
    p, f = GENERIC_G, exponent(GENERIC_G)
    c = p.c

    def slope(g: Number) -> Number:
        return mp.exp(-f(g)) / (p.r * (1 + c * mp.exp(-p.r * (g - p.T))))

    yield equal(f"{p}, g(0) = 1, t = 3", rate(f, 3 + mp.exp(f(1))), integrate(slope, 1, 3))


@SOUND.claim("A.tables.larger-r", "A §5.1", route="the tables")
def larger_r() -> Cases:
    """In Table 1 the selected r is larger in -Er- than in -r-. (So it is on average over all the
    tables.)
    """
    for curve in "VG":
        alone, harvested = (
            [float(row.r_mean) for row in rows() if (row.curve, row.configuration) == (curve, name)]
            for name in ("r", "Er")
        )
        yield less(f"Table 1 {curve}", alone[0], harvested[0])
        yield less(f"{curve}, summed over the tables", sum(alone), sum(harvested))


@SOUND.claim("B.eq5", "B eq. 5", route="quadrature")
def eq5() -> Cases:
    """The integral of u^(q−1) from 1 to x is (x^q − 1)/q, which tends to ln x as q → 0."""
    for x, q in ((0.25, 0.5), (2, 3), (0.25, -1), (0.25, 1 / far()), (0.25, 0)):
        area = mp.quad(lambda u, q=q: u ** (q - 1), [1, x])
        yield equal(f"x = {x}, q = {float(q):g}", B.eq5(mpf(x), q=q), area)


@SOUND.claim("B.eq4", "B eq. 4, §2.2 (i) to (iii)", route="ODE integration")
def reductions() -> Cases:
    """Eq. 4 reduces to the models of Malthus, Verhulst and Gompertz. (They describe P − A.)"""
    start, K = mpf(0.25), mpf(0.875)  # of P − A
    for name, capacity, q, model in (
        ("Malthus", far(), 1, start * mp.e),
        ("Verhulst", 1, 1, K / (1 + (K / start - 1) / mp.e)),
        ("Gompertz", 1, 1 / far(), K * (start / K) ** (1 / mp.e)),
    ):
        P = integrate(partial(B.eq4, r=1, A=0.125, K=capacity, q=q), 0.375, 1)
        yield equal(f"{name}: A = 0.125, P₀ = 0.375, t = 1", 0.125 + model, P)


@SOUND.claim("B.map.range", "B §2.2, eq. 7", route="optimisation", proof="map_range")
def invariant_range() -> Cases:
    """For r in (0, 4], the map rP(1 − P) keeps P in [0, 1]. (At other q, see `model.map.range`.)"""
    yield equal("r = 4: the greatest value", 1, B.eq7(Map(4).peak(), r=4, k=1))


@SOUND.claim("B.map.extinction", "B §2.2", route="iteration", proof="fixed_points")
def extinction() -> Cases:
    """For 0 < r ≤ 1 the population dies out."""
    yield equal("r = 0.5: far along the orbit", 0, Map(0.5)(0.3, 4 * mp.dps), scale=1)
    yield less("r = 1: P is below 1/k after k = 1000 steps", Map(1)(0.3, 1000), 0.001)


@SOUND.claim("B.map.cycles", "B §2.2", route="root finding")
def cycles() -> Cases:
    """A larger r lets the population settle, or swing between booms and busts. (The period doubles
    at r = 3, and again at 1 + √6.)
    """
    yield less("r = 2.5: a fixed point attracts", Map(2.5).lyapunov(1), 0)
    yield equal("the first doubling", 3, doubling(1, 1, 2.9))
    yield less("r = 3.25: a cycle of two attracts", Map(3.25).lyapunov(2), 0)
    yield equal("the second doubling", 1 + mp.sqrt(6), doubling(1, 2, 3.44))


@SOUND.claim("B.map.chaos", "B §2.2", route="quadrature")
def chaos() -> Cases:
    """High growth rates give chaos. (The Lyapunov exponent is ln 2 at r = 4.)"""
    # In u = sin²φ the map doubles φ, so φ is uniform along a typical orbit.
    yield equal("the map doubles φ", B.eq7(mp.sin(0.3) ** 2, r=4, k=2), mp.sin(4 * mpf(0.3)) ** 2)
    stretch = mp.quad(lambda phi: mp.log(Map(4).multiplier(mp.sin(phi) ** 2)), [0, mp.pi / 4])
    yield equal("r = 4: the exponent", mp.ln2, stretch / (mp.pi / 4))
