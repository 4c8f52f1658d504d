"""What the library adds to the papers: the results for every q, a constant quota, and the map."""

from mpmath import mp, mpf

from .claim import Cases, claim
from .evidence import equal, less
from .iteration import Map, doubling
from .population import GENERIC_V, GOMPERTZ, Population, bernoulli
from .routes import far

_SHAPES = [GENERIC_V.but(q=q) for q in (0.75, 1, 3, GOMPERTZ)]
_COLLAPSING = GENERIC_V.but(q=0.5, E=0.625), GENERIC_V.but(q=0.5)  # νE = r, and νE > r


def _power(base: mpf, nu: mpf) -> mpf:
    """(1 + ν base)^(1/ν), and its limit at ν = 0."""
    return (1 + nu * base) ** (1 / nu) if nu else mp.exp(base)


@claim(
    "model.solution",
    "every q",
    "With ν = 1/q, (K/N)^ν obeys a linear equation. It relaxes to r/(r − νE) at the rate r − νE, "
    "and grows linearly if that rate is 0.",
    route="ODE integration",
)
def solution() -> Cases:
    for p in (*_SHAPES, *_COLLAPSING):
        for t in (p.T - 0.25, p.T + 2):
            textbook = bernoulli(t, **p.numbers(), nu=1 / mpf(p.q))
            yield equal(f"{p}, t = {t}", textbook, p.at(t, "always"))


@claim(
    "model.equilibria",
    "every q",
    "For νE < r, 0 repels and K (1 − νE/r)^(1/ν) attracts. For νE ≥ r only 0 remains, and it "
    "attracts.",
    route="root finding",
)
def equilibria() -> Cases:
    for p in _SHAPES:
        (_, zero_attracts), (N, attracts) = p.equilibria()
        yield equal(f"{p}", p.K * _power(-mpf(p.E) / p.r, 1 / mpf(p.q)), N)
        yield equal(f"{p}: 0 repels and N* attracts", 1, int(attracts and not zero_attracts))
    for p in _COLLAPSING:
        yield equal(f"{p}: the number of equilibria", 1, len(p.equilibria()))
        yield less(f"{p}: the slope beside 0", p.slope(1e-6), 0)


@claim(
    "model.yield",
    "every q",
    "The yield is greatest at E* = r/(1 + ν), where N* = K (1 + ν)^(−1/ν) and H* = E* N*.",
    route="optimisation",
)
def best_yield() -> Cases:
    for p in _SHAPES:
        nu = 1 / mpf(p.q)
        E, N = p.r / (1 + nu), p.K / _power(mpf(1), nu)
        for name, *pair in zip(("E*", "N*", "H*"), (E, N, E * N), p.best_harvest(), strict=True):
            yield equal(f"{p}: {name}", *pair)


def _beside_the_fold(p: Population) -> tuple[mpf, mpf]:
    """The gap between the equilibria at H* − δ, over √δ: from the curvature, and from the roots."""
    with mp.workdps(2 * mp.dps):  # the gap's next term is of relative size δ
        delta = 1 / mp.sqrt(far())
        _, N, H = p.best_harvest()

        def surplus(x: mpf) -> mpf:
            return (p.growth(N + x * mp.sqrt(delta)) - H) / delta + 1

        gap = mp.findroot(surplus, 1) - mp.findroot(surplus, -1)
        return 2 * mp.sqrt(-2 / mp.diff(p.growth, N, 2)), gap


@claim(
    "model.quota",
    "a constant quota",
    "Under a constant harvest H, the lower of two equilibria repels and the upper attracts. They "
    "meet in a fold at H*, their gap closing like √(H* − H), and above H* there are none.",
    route="root finding",
)
def quota() -> Cases:
    for p in _SHAPES:
        _, N, H = p.best_harvest()
        (low, low_attracts), (high, high_attracts) = p.under_quota(H / 2)
        yield less(f"{p}, H*/2: the lower one against N*", low, N)
        yield less(f"{p}, H*/2: N* against the upper one", N, high)
        yield equal(f"{p}, H*/2: only the upper attracts", 1, int(high_attracts > low_attracts))
        yield equal(f"{p}: equilibria just above H*", 0, len(p.under_quota(H * 1.000001)), scale=1)
        yield equal(f"{p}: the gap over √(H* − H), beside the fold", *_beside_the_fold(p))
    p = Population()
    (low, _), (high, _) = p.under_quota(0.125)
    yield equal("Verhulst, H = H*/2: the gap is K/√2", mp.sqrt(0.5), high - low)


@claim(
    "model.map.fixed-points",
    "the map, every ν",
    "For r ≤ ν the only fixed point is 0. For r > ν there is also (1 − ν/r)^(1/ν), with the "
    "multiplier 1 + ν − r, so it attracts until r = 2 + ν.",
    route="root finding",
)
def fixed_points() -> Cases:
    for nu in (0, 0.5, 1, 3):
        step = Map(nu + 1.5, nu)
        (u,) = step.fixed_points()
        yield equal(f"{step}", _power(-1 / mpf(step.r), mpf(nu)), u)
        yield equal(f"{step}: the multiplier", 1 + nu - step.r, step.multiplier(u))
        yield equal(f"ν = {nu}: the first doubling", 2 + nu, doubling(nu, 1, nu + 1.9))
    for step in (Map(0.25, 0.5), Map(0.5, 0.5)):
        yield equal(f"{step}: positive fixed points", 0, len(step.fixed_points()), scale=1)


@claim(
    "model.map.cascade",
    "the map",
    "The period goes on doubling, and each gap in r is shorter than the last by a factor that "
    "approaches Feigenbaum's 4.669.",
    route="root finding",
)
def cascade() -> Cases:
    rates = [doubling(1, period, r) for period, r in ((4, 3.543), (8, 3.5642), (16, 3.5687))]
    ratio = (rates[1] - rates[0]) / (rates[2] - rates[1])
    yield less("periods 4, 8 and 16: the factor's distance from 4.669", abs(ratio - 4.669), 0.002)
