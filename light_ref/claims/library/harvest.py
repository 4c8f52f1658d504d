"""The library's equilibria, yields and rate g(t)."""

from mpmath import mp, mpf

from ... import curves
from ...curves import Definition1, Light
from ..claim import Cases, Topic
from ..evidence import Number, equal, less
from ..truth.curves import equation, exponent, rate
from ..truth.population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population
from ..truth.routes import maximise
from .twins import FLOAT64, Twin, twin_claims

HARVEST = Topic("library", "Equilibria and yields")
RATE = Topic("library", "The rate g(t)")

_POPULATIONS = (
    FIGURE_V,
    *(GENERIC_V.but(q=q) for q in (0.5, 0.75, 1, 3, 1e9, GOMPERTZ)),
    GENERIC_V.but(E=0),
    GENERIC_V.but(E=GENERIC_V.r),
)


def _power(base: Number, nu: Number) -> Number:
    """(1 + ν base)^(1/ν), and its limit at ν = 0."""
    return (1 + nu * base) ** (1 / nu) if nu else mp.exp(base)


@HARVEST.claim("model.equilibria", "every q", route="root finding", proof="equilibria")
def every_equilibrium() -> Cases:
    """For νE < r, 0 repels and K (1 − νE/r)^(1/ν) attracts. For νE ≥ r only 0 remains, and it
    attracts.
    """
    for p in _POPULATIONS:
        N = p.K * _power(-mpf(p.E) / p.r, 1 / mpf(p.q)) if p.r * p.q > p.E else 0
        yield equal(f"{p}: the one that attracts", N, p.settled())


@HARVEST.claim("model.yield", "every q", route="optimisation", proof="yields")
def best_yield() -> Cases:
    """The yield is greatest at E* = r/(1 + ν), where N* = K (1 + ν)^(−1/ν) and H* = E* N*."""
    for p in _POPULATIONS:
        nu = 1 / mpf(p.q)
        E, N = p.r / (1 + nu), p.K / _power(1, nu)
        for name, *pair in zip(("E*", "N*", "H*"), (E, N, E * N), p.best_harvest(), strict=True):
            yield equal(f"{p}: {name}", *pair)


@HARVEST.claim("model.quota", "a constant quota", route="root finding", proof="yields")
def quota() -> Cases:
    """Under a constant harvest H below H*, the lower of two equilibria repels and the upper
    attracts. They meet at H*, and above it there are none.
    """
    for p in (GENERIC_V, GENERIC_V.but(q=3), GENERIC_G):
        _, N, H = p.best_harvest()
        (low, low_attracts), (high, high_attracts) = p.under_quota(H * 0.999999)
        yield less(f"{p}, just below H*: their distance, against N*/100", high - low, N / 100)
        yield equal(f"{p}: only the upper attracts", 1, int(high_attracts > low_attracts))
        yield equal(f"{p}: equilibria just above H*", 0, len(p.under_quota(H * 1.000001)), scale=1)


def _same_equilibria(twin: Twin, case: str, got: tuple, found: list) -> Cases:
    yield equal(f"{case}: how many", len(got), len(found))
    for (N, stable), (root, attracts) in zip(got, found, strict=False):
        yield twin.equal(f"{case}: N", N, root)
        yield equal(f"{case}: stable (1) or not (0)", int(stable), int(attracts))


@twin_claims(HARVEST, "equilibria", route="root finding", proof="equilibria")
def equilibria(twin: Twin) -> Cases:
    """`equilibria` gives each population at which the slope vanishes, and whether it attracts."""
    for p in _POPULATIONS:
        yield from _same_equilibria(twin, f"{p}", twin("equilibria", p.light()), p.equilibria())
        yield twin.equal(f"{p}: `equilibrium`", twin("equilibrium", p.light()), p.settled())


@twin_claims(HARVEST, "sustainable_yield", route="root finding", proof="yields")
def sustainable_yield(twin: Twin) -> Cases:
    """`sustainable_yield` is E times the equilibrium that attracts."""
    for p in _POPULATIONS:
        yield twin.equal(f"{p}", twin("sustainable_yield", p.light()), p.sustained(p.E))
        at_another = twin("sustainable_yield", p.light(), 0.25)
        yield twin.equal(f"{p}, at E = 0.25", at_another, p.sustained(0.25))


@twin_claims(HARVEST, "msy", route="optimisation", proof="yields")
def msy(twin: Twin) -> Cases:
    """`msy` gives the greatest sustainable yield, with its rate and its equilibrium."""
    for p in _POPULATIONS:
        for name, got, found in zip("ENH", twin("msy", p.light()), p.best_harvest(), strict=True):
            yield twin.equal(f"{p}: {name}*", got, found)


@HARVEST.claim("float64.quota_equilibria", "the library", route="root finding")
def quota_equilibria() -> Cases:
    """`quota_equilibria` gives the equilibria under a constant harvest."""
    for p in (GENERIC_V, GENERIC_V.but(q=3), GENERIC_G):
        for H in (0.01, 0.25, 0.5):
            got = curves.quota_equilibria(p.light(), H)
            yield from _same_equilibria(FLOAT64, f"{p}, H = {H}", got, p.under_quota(H))
    ((N, _),) = curves.quota_equilibria(Population().light(), 0.25)
    yield FLOAT64.equal("Verhulst, at the fold", N, Population().best_harvest()[1])


@twin_claims(RATE, "convergence_rate", route="root finding", proof="rate")
def convergence_rate(twin: Twin) -> Cases:
    """`convergence_rate` is f⁻¹(ln t), and NaN where f does not come down to ln t."""
    cases = {
        FIGURE_G: (5, 100, 1e100),  # c < 0
        FIGURE_V.but(q=2): (5, 1e6),
        GENERIC_G: (1e-9, 0.5, 100),  # c > 0
        Population(E=1, T=1, N_T=0.25, q=GOMPERTZ): (4,),  # g = T
        Population(E=0.5): (0.5, 100),  # c = 0
        Population(r=0.125, E=128, q=GOMPERTZ): (0.5, 1e9),  # W's argument overflows a float
    }
    for p, times in cases.items():
        curve = p.light() if p.q == GOMPERTZ else Definition1(p.r, p.E, p.K, p.T, p.N_T, p.q)
        for t in times:
            got = twin("convergence_rate", curve, t)
            yield twin.equal(f"{p}, t = {t:g}", got, rate(exponent(p), t), scale=1)
    for E in (0, 0.25):
        curve = Light.from_initial(0.25, r=0.75, E=E, T=0.5, q=GOMPERTZ)
        truth = rate(exponent(equation(curve, curve.T)), 100)
        yield twin.equal(f"from N_0, E = {E}, t = 100", twin("convergence_rate", curve, 100), truth)
    f = exponent(FIGURE_G)
    first = float(mp.exp(f(maximise(lambda x: -f(x), 0, 8))))
    for side, is_nan in ((1 - 1e-12, 1), (1 + 1e-12, 0)):
        got = twin("convergence_rate", FIGURE_G.light(), first * side)
        yield equal(f"NaN (1) or not (0) at {side} times the first t", int(mp.isnan(got)), is_nan)
