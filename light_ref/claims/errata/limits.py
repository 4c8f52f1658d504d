"""Paper A's §4.1, which takes the solutions of section 3 to every real t."""

from mpmath import mp, mpf

from ...printed import A
from ..claim import Cases, Topic
from ..evidence import Number, corrected, equal, less, under_condition
from ..truth.population import FIGURE_G, FIGURE_V, GENERIC_V, GOMPERTZ, Population
from ..truth.routes import far

CAUSE = Topic(
    "error",
    "Under a harvest, A's eqs. 6 and 8 do not run from 0 to K",
    effect="The output ends at the equilibrium of the paper's own section 3. With K = 1 and the "
    "pre-defined E*, that is 1/2 for LIGHT-V and 1/e for LIGHT-G, so a curve that is harvested "
    "from an N_T ≤ 1/2 on never passes 1/2. The paper prints no separate formula for t < T.",
    use="Eqs. 6 and 8 from T on, and the same with E = 0 before T. That is `Light`; "
    '`harvest="always"` reads them literally.',
)


def _printed(p: Population, t: Number) -> Number:
    return (A.eq6 if p.q == 1 else A.eq8)(t, **p.numbers())


@CAUSE.claim(
    "A.light.upper-limit",
    "A §4.1",
    route="root finding",
    condition="E = 0.",
    correction="It tends to K max(0, 1 − E/r) for LIGHT-V, and to K e^(−E/r) for LIGHT-G.",
    proof="equilibria",
)
def upper_limit() -> Cases:
    """LIGHT tends to K as t → ∞."""
    for p in (FIGURE_G, FIGURE_V):
        yield equal(f"{p}", p.K, p.settled())
        yield under_condition(equal(f"{p.but(E=0)}", p.K, _printed(p.but(E=0), far())))
    for p in (FIGURE_V, FIGURE_G, GENERIC_V.but(E=2)):
        ratio = mpf(p.E) / p.r
        limit = p.K * (max(0, 1 - ratio) if p.q == 1 else mp.exp(-ratio))
        yield corrected(equal(f"{p}: the equilibrium", limit, p.settled()))
        yield corrected(equal(f"{p}: the formula, far right", limit, _printed(p, far()), scale=1))


@CAUSE.claim(
    "A.light.lower-limit",
    "A §4.1",
    route="limits, quadrature",
    condition="N_T lies below the harvested equilibrium, or N_T < K and E is taken as 0 before T.",
    correction="From above the equilibrium, eq. 8 goes back to +∞, and eq. 6 to a pole at "
    "T + ln(1 − s/N_T)/(r − E), beyond which it is negative.",
)
def lower_limit() -> Cases:
    """LIGHT, built on eqs. 6 and 8, tends to 0 as t → −∞."""
    above = Population(r=8.06, E=4, T=0.1, N_T=0.8)
    p = above.but(q=GOMPERTZ)
    yield less(f"{p}: eq. 8 at t = −0.25, and N_T", _printed(p, -0.25), p.N_T)
    for p in (FIGURE_V, FIGURE_G, above.but(E=0), above.but(E=0, q=GOMPERTZ)):
        yield under_condition(equal(f"{p}: far left", 0, _printed(p, -4 * mp.dps), scale=1))
    r, E, K, _, N_T = above.numbers().values()
    time = mp.quad(lambda N: 1 / above.slope(N), [N_T, 2, mp.inf])
    pole = mp.log(1 - K * (1 - E / r) / N_T) / (r - E)
    yield corrected(equal(f"{above}: the time back to the pole", pole, time))


@CAUSE.claim(
    "A.light.before",
    "A §3, §4.1",
    route="ODE integration",
    condition="t ≥ T, or E = 0. Before T the formulas go on harvesting.",
    proof="printed_solutions",
)
def before() -> Cases:
    """Eqs. 6 and 8, taken to every real t, solve eqs. 5 and 7, whose harvest starts at T."""
    for p in (FIGURE_V, FIGURE_G):
        yield equal(f"{p}, t = 3", _printed(p, 3), p.at(3))
        yield under_condition(equal(f"{p}, t = 6", _printed(p, 6), p.at(6)))
        yield under_condition(equal(f"{p}, with E = 0 at t = 3", _printed(p.but(E=0), 3), p.at(3)))
