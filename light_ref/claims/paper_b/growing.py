"""Paper B's growing descent: eqs. 10 and 11, and the step η_r."""

from functools import partial

from mpmath import mp, mpf

from ...printed import B
from ..claim import Cases, claim
from ..evidence import Evidence, Number, at_most, corrected, equal, less, under_condition
from ..iteration import Map
from ..routes import far, maximise
from ..sample import (
    ETA,
    FOLDED,
    THETA,
    Array,
    array,
    equal_arrays,
    gradient,
    logistic_slope,
    total_loss,
)
from .problem import regret_bound, summed_regret

# The setting of the paper's experiments.
_PLAIN: dict[str, Number] = {"a": 0, "b": 1, "P_0": 0.5, "q": 1}


@claim(
    "B.eq10",
    "B eq. 10",
    "−Σ ln ℓ(θᵀx) is a loss of section 2's kind: it falls to 0, and its slope is Lipschitz. On the "
    "sigmoid it is the logistic loss.",
    route="numerical differentiation",
    condition="b = 1, and q > 0 or a > 0. It falls to −ln b for each sample. At a = 0 its "
    "curvature reaches r²/(4q), which has no bound as q → 0.",
)
def eq10() -> Cases:
    def loss(z: Number, **changes: Number) -> Number:
        return B.eq10([z], [[1]], r=mpf(1), **_PLAIN | changes)

    yield equal("b = 0.9: the loss far to the right", 0, loss(far(), b=0.9), scale=1)
    yield under_condition(equal("b = 1: far to the right", 0, loss(far()), scale=1))
    printed = B.eq10(THETA, FOLDED, r=1, **_PLAIN)
    yield under_condition(equal("the sigmoid, four samples", printed, total_loss(THETA)))
    for q in (1, 0.125):
        curvature = partial(mp.diff, partial(loss, q=q), n=2)
        greatest = curvature(maximise(curvature, -7, 1))
        yield under_condition(equal(f"q = {q}: the greatest curvature", 1 / (4 * q), greatest))


@claim(
    "B.sigmoid-slope",
    "B §3",
    "The slope of the sigmoid is ℓ(1 − ℓ).",
    route="numerical differentiation",
)
def sigmoid_slope() -> Cases:
    def curve(t: Number) -> Number:
        return B.eq9(t, r=mpf(1), **_PLAIN)

    for t in (-2, 0, 3):
        yield equal(f"t = {t}", curve(t) * (1 - curve(t)), mp.diff(curve, t))


@claim(
    "B.eq11",
    "B eq. 11",
    "Minus the gradient of eq. 10 is −Σ (1 − ℓ) M(ℓ)/(ℓ(1 − ℓ)) x, where M is the map of eq. 7 and "
    "k = 1.",
    route="numerical differentiation",
    correction="At a = 0, b = 1 and q = 1 that is the gradient itself. The error cancels against "
    "the sign of η_r, so the printed update does descend. For any a, b and q, minus the gradient "
    "is Σ (b − a) M(u) x/ℓ, with u = (ℓ − a)/(b − a) and M(u) = −r u ln^[q](u).",
)
def eq11() -> Cases:
    setting = {"r": mpf(2), **_PLAIN}
    truth = gradient(lambda theta: B.eq10(theta, FOLDED, **setting), THETA)
    printed = B.eq11(THETA, FOLDED, **setting)
    yield equal("four samples, r = 2, a = 0, b = 1, q = 1: the first entry", printed[0], -truth[0])
    yield corrected(equal_arrays("against the gradient", printed, truth))
    step = abs(B.eta_r(eta=ETA, r=setting["r"], a=0, b=1, P_0=0.5))
    update = B.update(THETA, FOLDED, eta=ETA, **setting)
    yield corrected(equal_arrays("the update is descent with |η_r|", update, THETA - step * truth))
    a, b = 0.125, 0.75
    lifted = {"r": mpf(2), "a": a, "b": b, "P_0": 0.25, "q": 0.5}
    ell = B.eq9(FOLDED @ THETA, **lifted)
    weights = array([(b - a) * Map(2, 0.5)((each - a) / (b - a)) / each for each in ell])
    truth = gradient(lambda theta: B.eq10(theta, FOLDED, **lifted), THETA)
    yield corrected(equal_arrays("a = 0.125, b = 0.75, q = 0.5", weights @ FOLDED, -truth))


@claim(
    "B.step",
    "B §3",
    "η_r = (b − a) c(a, b) r η is a step size, so that θ − η_r ∇ lowers eq. 10.",
    route="numerical differentiation",
    correction="c is negative, so η_r is too. The step size is |η_r|.",
)
def step_size() -> Cases:
    eta_r = B.eta_r(eta=mpf(ETA), r=1, a=0, b=1, P_0=0.5)
    before, slope = total_loss(THETA), gradient(total_loss, THETA)
    yield less("a = 0, b = 1, P₀ = 1/2, r = 1, η = 1/2: η_r is positive", 0, eta_r)
    yield less("the loss after a step, and before", total_loss(THETA - eta_r * slope), before)
    yield corrected(less("with |η_r|", total_loss(THETA - abs(eta_r) * slope), before))


@claim(
    "B.growing.regret",
    "B §1 (i), §5",
    "Growing descent has the regret bound of gradient descent.",
    route="iteration",
    condition="k = 1, as in the paper's experiments. Then it is gradient descent. At k = 2 and r = "
    "4 the map sends 1/2 to 0, so a run from θ = 0 never moves.",
)
def growing_regret() -> Cases:
    r, eta, start, rival = mpf(4), 1 / 32, array([0]), array([1])
    sample = array([[0.75]])
    eta_r = abs(B.eta_r(eta=eta, r=r, a=0, b=1, P_0=0.5))

    def within_bound(k: int) -> Evidence:
        def update(theta: Array, _: int) -> Array:
            return B.update(theta, sample, eta=eta, r=r, k=k, **_PLAIN)

        found = summed_regret(update, r * sample, start, rival)  # eq. 10 is logistic in r θᵀx
        case = f"k = {k}, r = 4, x = 0.75, 200 steps: regret and bound"
        return at_most(case, found, regret_bound(start, rival, eta_r))

    yield within_bound(k=2)
    yield under_condition(within_bound(k=1))


@claim(
    "B.growing.chaos",
    "B §1 (ii), §5",
    "Growing descent, as the paper sets it up with k = 1, brings the map's chaos into training.",
    route="iteration",
    correction="At k = 1 the map is never iterated, and the method is plain gradient descent. On "
    "the sigmoid it is logistic regression in rθ with the step r² |η_r|, and at a safe step nearby "
    "runs converge.",
)
def growing_chaos() -> Cases:
    r, eta, sample = mpf(4), 1 / 32, array([[0.75]])

    def run(start: Number) -> Number:
        theta = array([start])
        for _ in range(50):
            theta = B.update(theta, sample, eta=eta, r=r, **_PLAIN)
        return theta[0]

    exponent = mp.log(abs(mp.diff(run, 0))) / 50
    yield less("r = 4, x = 0.75, η = 1/32: the Lyapunov exponent of 50 steps", 0, exponent)
    scaled, step = array([0]), r**2 * abs(B.eta_r(eta=eta, r=r, a=0, b=1, P_0=0.5))
    for _ in range(50):
        scaled = scaled - step * logistic_slope(sample @ scaled) @ sample
    yield corrected(equal("θ after 50 steps", scaled[0] / r, run(0)))
    yield corrected(less("the exponent is negative", exponent, 0))
