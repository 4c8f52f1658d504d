"""Assumption 2 of paper A, which Theorem 1 asks of the LIGHT function."""

from functools import partial

from mpmath import mp

from ...printed import A
from ..claim import Cases, Topic
from ..evidence import at_most, corrected, equal, less
from ..truth.population import GOMPERTZ, Population
from ..truth.routes import Function, far

CAUSE = Topic(
    "error",
    "No LIGHT curve meets all of A's Assumption 2",
    effect="With c < 0 Definition 1 rises, as it does whenever E = 0 and N_T < K, and the "
    "assumption excludes that. With c > 0 it falls, and the theorem's conclusion does hold "
    "for its gradient flow. But there is no β, so η < 2/β names no step.",
    use="For c > 0, `Excess`, which is ℓ − εK, with a step that is small for the start. For a "
    "rising curve, `LogMargin`. [Convergence](convergence.md) has the conditions.",
)

# Two curves of the paper's grid on which Definition 1 falls.
FALLING = Population(E=4, T=0.1), Population(r=8.06, E=12, T=0.1, N_T=0.8, q=GOMPERTZ)


@CAUSE.claim(
    "A.assumption2",
    "A Assumption 2, Theorem 1",
    route="limits",
    correction="It decreases exactly when c > 0, and then tends to εK. Subtracting εK mends that, "
    "and changes no gradient.",
    proof="assumption2",
)
def tends_to_zero() -> Cases:
    """Some configurations of Definition 1 are positive, decreasing losses that tend to 0."""
    for p in FALLING:
        curve: Function = partial(A.eq9, **p.numbers("q"))
        yield equal(f"{p}, ε = e^(−E/r): the limit", 0, curve(far()), scale=1)
        yield corrected(equal(f"{p}: the limit", p.K * mp.exp(-mp.mpf(p.E) / p.r), curve(far())))
        yield corrected(less(f"{p}: the slope at 1, and 0", mp.diff(curve, 1), 0))


@CAUSE.claim(
    "A.assumption2.smooth",
    "A Assumption 2, Theorem 1",
    route="numerical differentiation",
    correction="Its curvature is at least εKr²c e^(−r(t−T)), which has no bound as t → −∞.",
    proof="assumption2",
)
def smooth() -> Cases:
    """Where Definition 1 decreases, its slope is β-Lipschitz."""
    for p in FALLING:
        r, E, K, T, _ = p.numbers().values()
        t = T - 5 / r
        curvature = mp.diff(partial(A.eq9, **p.numbers("q")), t, 2)
        yield at_most(f"{p}, t = T − 5/r: the curvature, against a β of 1e9", curvature, 1e9)
        bound = K * r**2 * p.c * mp.exp(5 - E / r)
        yield corrected(at_most(f"{p}, t = T − 5/r: the bound and the curvature", bound, curvature))
