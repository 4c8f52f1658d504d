"""Paper A, section 3: the Verhulst and Gompertz equations with a proportional harvest."""

from mpmath import mp, mpf

from ... import exact
from ...printed import A
from ..claim import Cases, claim
from ..evidence import corrected, equal, less, under_condition
from ..population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, Population
from ..routes import far, root


def _library_solves(*populations: Population) -> Cases:
    for p in populations:
        for t in (p.T - 1, p.T + 2):
            yield equal(f"{p}, t = {t}", exact.value(p.light(), t, mp.dps), p.at(t))


def _equilibria(p: Population, positive: mpf) -> Cases:
    """0 repels, and `positive` attracts and is the only other."""
    found = p.equilibria()
    yield equal(f"{p}: the number of equilibria", 2, len(found))
    yield equal(f"{p}: the slope at 0, as a limit", 0, p.slope(1 / far()), scale=1)
    yield less(f"{p}: 0 repels, by the growth per head beside it", 0, p.slope(1 / far()) * far())
    yield equal(f"{p}: the upper equilibrium", positive, found[-1][0])
    yield less(f"{p}: it attracts, by d(slope)/dN there", mp.diff(p.slope, found[-1][0]), 0)


def _best_harvest(p: Population, E: mpf, N: mpf, H: mpf) -> Cases:
    for name, claimed, found in zip(("E*", "N*", "H*"), (E, N, H), p.best_harvest(), strict=True):
        yield equal(f"{p}: {name}", claimed, found)
    yield equal(f"{p}: the yield at which E* settles", H, p.sustained(E))


@claim(
    "A.eq5",
    "A eq. 5",
    "Verhulst growth rN(1 − N/K), less a harvest EN from time T on, defines LIGHT-V. The library's "
    "curve at q = 1 solves it on both sides of T.",
    route="ODE integration",
)
def eq5() -> Cases:
    yield from _library_solves(FIGURE_V, GENERIC_V)


@claim(
    "A.eq6",
    "A eq. 6",
    "From T on, s/(1 − (1 − s/N_T) e^(−(r−E)(t−T))) with s = K(1 − E/r) solves eq. 5.",
    route="ODE integration",
    condition="E ≠ r. At E = r the formula is 0/0.",
    correction="At E = r the solution is N_T/(1 + r (N_T/K)(t − T)).",
)
def eq6() -> Cases:
    balanced = Population(r=4, E=4, T=0.1)
    yield equal(f"{balanced}, t = 1", A.eq6(1, **balanced.numbers()), balanced.at(1))
    for p in (FIGURE_V, GENERIC_V, GENERIC_V.but(E=2)):
        t = p.T + 2
        yield under_condition(equal(f"{p}, t = {t}", A.eq6(t, **p.numbers()), p.at(t)))
    p = GENERIC_V.but(E=GENERIC_V.r)
    r, _, K, _, N_T = p.numbers().values()
    yield corrected(equal(f"{p}, t = T + 2", N_T / (1 + r * N_T / K * 2), p.at(p.T + 2)))


@claim(
    "A.verhulst.equilibria",
    "A §3.1",
    "Without a harvest, eq. 5 has the equilibria 0, which repels, and K, which attracts.",
    route="root finding",
)
def verhulst_equilibria() -> Cases:
    for p in (FIGURE_V, GENERIC_V):
        yield from _equilibria(p.but(E=0), p.K)


@claim(
    "A.verhulst.stability",
    "A §3.1",
    "For E in [0, r) the positive equilibrium attracts, and it falls from K to 0 as E rises to r.",
    route="root finding",
)
def verhulst_stability() -> Cases:
    p = GENERIC_V
    r, _, K, _, _ = p.numbers().values()
    shares = 0, 0.25, 0.5, 0.999
    for share, higher in zip(shares, (*shares[1:], 1), strict=True):
        yield from _equilibria(p.but(E=share * r), K * (1 - mpf(share)))
        levels = p.but(E=higher * r).settled(), p.but(E=share * r).settled()
        yield less(f"the level at E/r = {higher}, against {share}", *levels)
    yield equal("the level at E = r", 0, p.but(E=r).settled())


@claim(
    "A.verhulst.harvested",
    "A §3.1",
    "With a harvest, the positive equilibrium of eq. 5 is K(1 − E/r).",
    route="root finding",
    condition="E < r. Many rows of the paper's tables have E > r.",
    correction="For E ≥ r the only equilibrium that is not negative is 0, and it attracts.",
)
def verhulst_harvested() -> Cases:
    p = Population(E=4)
    yield equal(f"{p}: where N settles", p.K * (1 - mpf(p.E) / p.r), p.settled())
    for p in (FIGURE_V, GENERIC_V):
        yield under_condition(equal(f"{p}", p.K * (1 - mpf(p.E) / p.r), p.settled()))
    for p in (Population(E=1), Population(E=4)):
        yield corrected(equal(f"{p}: the number of equilibria", 1, len(p.equilibria())))
        yield corrected(equal(f"{p}: where N settles", 0, p.settled()))


@claim(
    "A.verhulst.yield",
    "A §3.1",
    "The Verhulst yield E N* is greatest at E* = r/2, where N* = K/2 and H* = rK/4.",
    route="optimisation",
)
def verhulst_yield() -> Cases:
    for p in (FIGURE_V, GENERIC_V):
        r, _, K, _, _ = p.numbers().values()
        yield from _best_harvest(p, r / 2, K / 2, r * K / 4)


@claim(
    "A.verhulst.collapse",
    "A §3.1",
    "Once the harvest passes rK/4, the two equilibria merge at 0 and the population collapses.",
    route="root finding, quadrature",
    correction="This joins two models. Under the harvest EN the equilibria merge at 0 when E = r, "
    "where the yield is 0. Under a constant quota H they merge at K/2 when H = rK/4, and a larger "
    "quota does empty the population in finite time.",
)
def collapse() -> Cases:
    p = Population()
    merging = root(lambda E: mp.diff(p.but(E=E).slope, 0), 0.125, 3)
    yield equal("harvest EN, r = K = 1: the yield when they merge", 0.25, p.sustained(merging))
    _, fold, largest = p.best_harvest()
    yield equal("constant quota, r = K = 1: where they merge", 0, fold)
    yield corrected(equal("harvest EN: the E at which 0 is a double root", p.r, merging))
    yield corrected(equal("constant quota: where they merge", 0.5, fold))
    yield corrected(equal("constant quota: the H at which they merge", 0.25, largest))
    # With H = 1/2 the slope is −1/4 − (N − 1/2)², whose reciprocal integrates to an arctangent.
    time = mp.quad(lambda N: 1 / (0.5 - p.growth(N)), [0, 0.5, 1])
    yield corrected(equal("quota 1/2: the time from K to 0 is π", mp.pi, time))


@claim(
    "A.eq7",
    "A eq. 7",
    "Gompertz growth rN ln(K/N), less the same harvest, defines LIGHT-G. The library's curve at "
    "q = ∞ solves it on both sides of T.",
    route="ODE integration",
)
def eq7() -> Cases:
    yield from _library_solves(FIGURE_G, GENERIC_G)


@claim(
    "A.gompertz.richards",
    "A §3.2",
    "Gompertz growth belongs to the Richards family, as its limit q → ∞.",
    route="ODE integration",
)
def richards() -> Cases:
    p = GENERIC_G.but(E=0)
    yield equal(f"{p}, t = T + 1, against a huge q", p.at(p.T + 1), p.but(q=far()).at(p.T + 1))


@claim(
    "A.eq8",
    "A eq. 8",
    "From T on, K exp(−E/r + s e^(−r(t−T))) with s = ln(N_T/K) + E/r solves eq. 7.",
    route="ODE integration",
)
def eq8() -> Cases:
    for p in (FIGURE_G, GENERIC_G, GENERIC_G.but(E=2)):
        yield equal(f"{p}, t = {p.T + 2}", A.eq8(p.T + 2, **p.numbers()), p.at(p.T + 2))


@claim(
    "A.gompertz.equilibria",
    "A §3.2",
    "Eq. 7 has the equilibria 0 and K e^(−E/r), which is K without a harvest.",
    route="root finding",
)
def gompertz_equilibria() -> Cases:
    for p in (GENERIC_G.but(E=0), FIGURE_G, GENERIC_G.but(E=8)):
        yield from _equilibria(p, p.K * mp.exp(-mpf(p.E) / p.r))


@claim(
    "A.gompertz.yield",
    "A §3.2",
    "The Gompertz yield is greatest at E* = r, where N* = K/e and H* = rK/e.",
    route="optimisation",
)
def gompertz_yield() -> Cases:
    for p in (FIGURE_G, GENERIC_G):
        r, _, K, _, _ = p.numbers().values()
        yield from _best_harvest(p, r, K / mp.e, r * K / mp.e)
