"""The library's equilibria, yields and rate g(t)."""

from mpmath import mp

from ... import curves
from ...curves import Definition1, Light
from ..claim import Cases, claim
from ..evidence import equal
from ..paper_a.rate import invert, true_f
from ..population import FIGURE_G, FIGURE_V, GENERIC_G, GENERIC_V, GOMPERTZ, Population
from ..routes import maximise
from .truth import equation
from .twins import FLOAT64, Twin, twin_claims

_POPULATIONS = (
    FIGURE_V,
    *(GENERIC_V.but(q=q) for q in (0.5, 0.75, 1, 3, 1e9, GOMPERTZ)),
    GENERIC_V.but(E=0),
    GENERIC_V.but(E=GENERIC_V.r),
)


def _same_equilibria(twin: Twin, case: str, got: tuple, found: list) -> Cases:
    yield equal(f"{case}: how many", len(got), len(found))
    for (N, stable), (root, attracts) in zip(got, found, strict=False):
        yield twin.equal(f"{case}: N", N, root)
        yield equal(f"{case}: stable (1) or not (0)", int(stable), int(attracts))


@twin_claims(
    "equilibria",
    "`equilibria` gives each population at which the slope vanishes, and whether it attracts.",
    route="root finding",
)
def equilibria(twin: Twin) -> Cases:
    for p in _POPULATIONS:
        yield from _same_equilibria(twin, f"{p}", twin("equilibria", p.light()), p.equilibria())


@twin_claims(
    "sustainable_yield",
    "`sustainable_yield` is E times the equilibrium that attracts.",
    route="root finding",
)
def sustainable_yield(twin: Twin) -> Cases:
    for p in _POPULATIONS:
        yield twin.equal(f"{p}", twin("sustainable_yield", p.light()), p.sustained(p.E))
        at_another = twin("sustainable_yield", p.light(), 0.25)
        yield twin.equal(f"{p}, at E = 0.25", at_another, p.sustained(0.25))


@twin_claims(
    "msy",
    "`msy` gives the greatest sustainable yield, with its rate and its equilibrium.",
    route="optimisation",
)
def msy(twin: Twin) -> Cases:
    for p in _POPULATIONS:
        for name, got, found in zip("ENH", twin("msy", p.light()), p.best_harvest(), strict=True):
            yield twin.equal(f"{p}: {name}*", got, found)


@claim(
    "float64.quota_equilibria",
    "the library",
    "`quota_equilibria` gives the equilibria under a constant harvest.",
    route="root finding",
)
def quota_equilibria() -> Cases:
    for p in (GENERIC_V, GENERIC_V.but(q=3), GENERIC_G):
        for H in (0.01, 0.25, 0.5):
            got = curves.quota_equilibria(p.light(), H)
            yield from _same_equilibria(FLOAT64, f"{p}, H = {H}", got, p.under_quota(H))
    ((N, _),) = curves.quota_equilibria(Population().light(), 0.25)
    yield FLOAT64.equal("Verhulst, at the fold", N, Population().best_harvest()[1])


@twin_claims(
    "convergence_rate",
    "`convergence_rate` is f⁻¹(ln t), and NaN where f does not come down to ln t.",
    route="root finding",
)
def convergence_rate(twin: Twin) -> Cases:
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
            yield twin.equal(f"{p}, t = {t:g}", got, invert(true_f(p), t), scale=1)
    for E in (0, 0.25):
        curve = Light.from_initial(0.25, r=0.75, E=E, T=0.5, q=GOMPERTZ)
        truth = invert(true_f(equation(curve, curve.T)), 100)
        yield twin.equal(f"from N_0, E = {E}, t = 100", twin("convergence_rate", curve, 100), truth)
    f = true_f(FIGURE_G)
    first = float(mp.exp(f(maximise(lambda x: -f(x), 0, 8))))
    for side, is_nan in ((1 - 1e-12, 1), (1 + 1e-12, 0)):
        got = twin("convergence_rate", FIGURE_G.light(), first * side)
        yield equal(f"NaN (1) or not (0) at {side} times the first t", int(mp.isnan(got)), is_nan)
