"""Paper B's problem and its baseline: eqs. 1 to 3, and the regret of descent."""

from collections.abc import Callable
from functools import partial

import numpy as np
from mpmath import mp, mpf

from ...learning import Adagrad
from ...printed import B
from ..claim import Cases, claim
from ..evidence import Number, at_most, corrected, equal, less, under_condition
from ..routes import far, maximise
from ..sample import (
    ETA,
    FOLDED,
    THETA,
    Array,
    X,
    Y,
    array,
    equal_arrays,
    gradient,
    logistic,
    logistic_slope,
    total_loss,
)

_STEPS = 200


def summed_regret(
    update: Callable[[Array, int], Array], rows: Array, start: Array, rival: Array
) -> Number:
    """The excess of the logistic loss over its value at `rival`, summed along the iterates."""
    theta, total = start, mpf(0)
    for step in range(_STEPS):
        theta = update(theta, step)
        total += total_loss(theta, rows)
    return total - _STEPS * total_loss(rival, rows)


def regret_bound(start: Array, rival: Array, eta: Number = ETA) -> Number:
    """Gradient descent's bound on the regret, for a convex loss and η ≤ 1/β."""
    return (start - rival) @ (start - rival) / (2 * eta)


@claim(
    "B.eq1",
    "B eq. 1",
    "The loss has a minimum, which descent finds.",
    route="root finding",
    condition="The data are not separable, whereas the paper assumes that they are.",
    correction="On separable data the loss falls to 0 as ‖θ‖ → ∞, and never gets there.",
)
def eq1() -> Cases:
    theta = array([20, 0])
    yield at_most(
        "separable: the loss at (20, 0) and at twice that", total_loss(theta), total_loss(2 * theta)
    )

    def mixed(weight: Number) -> Number:
        return total_loss(array([weight]), array([[0.5], [0.5], [-0.5]]))

    best = maximise(lambda weight: -mixed(weight), -4, 4)
    yield under_condition(equal("x = 0.5, 0.5, −0.5: the minimum is at ln 4", mp.log(4), best))
    yield corrected(equal("separable: far out", 0, total_loss(theta * far()), scale=1))
    yield corrected(less("separable: still positive there", 0, total_loss(theta * far())))


@claim(
    "B.eq2",
    "B eq. 2",
    "With labels 0 and 1, Σ ℓ(y θᵀx) is the loss to minimise.",
    route="numerical differentiation",
    condition="Every label is 1, as the paper goes on to assume. A sample with the label 0 adds a "
    "constant.",
    correction="The labels must be ±1.",
)
def eq2() -> Cases:
    def slope(rows: Array, labels: Array) -> Array:
        return gradient(lambda theta: B.eq2(theta, rows, labels, loss=logistic), THETA)

    truth = logistic_slope(FOLDED @ THETA) @ FOLDED
    yield equal("four samples, logistic loss: ∂/∂θ₁", slope(X, (Y + 1) / 2)[0], truth[0])
    yield under_condition(equal_arrays("labels folded in", slope(FOLDED, Y * Y), truth))
    yield corrected(equal_arrays("labels ±1", slope(X, Y), truth))


@claim(
    "B.smoothness",
    "B §2; A Assumption 2",
    "A loss whose slope is β-Lipschitz lies below its tangent plus β/2 times the squared distance. "
    "(For the logistic loss, β = 1/4.)",
    route="optimisation",
)
def smoothness() -> Cases:
    curvature = partial(mp.diff, logistic_slope)
    beta = curvature(maximise(curvature, -1, 2))
    yield equal("the greatest curvature", 0.25, beta)
    for t, h in ((0, 0.125), (-1, 2), (3, -5)):
        parabola = logistic(t) + logistic_slope(t) * h + beta / 2 * h**2
        yield at_most(f"from t = {t} to {t + h}", logistic(t + h), parabola)


@claim(
    "B.eq3",
    "B eq. 3",
    "A stochastic step subtracts η times the gradient of one batch's loss. (We read the sum up to "
    "i as the sum over the i-th batch. With every sample in it, this is the display before eq. 3.)",
    route="numerical differentiation",
)
def eq3() -> Cases:
    for size in (2, 4):
        truth = THETA - ETA * gradient(partial(total_loss, rows=FOLDED[:size]), THETA)
        printed = B.eq3(THETA, FOLDED, i=size, eta=ETA, derivative=logistic_slope)
        yield equal_arrays(f"a batch of {size}", printed, truth)


@claim(
    "B.regret",
    "B §2.1",
    "Gradient descent has bounded regret against any fixed θ, so its excess loss after t steps is "
    "at most a constant over t. Stochastic descent shares the bound.",
    route="iteration",
    condition="The batch is full, or the data are separable, as the paper assumes. Otherwise a "
    "fixed step keeps stochastic descent moving, and its regret grows like t.",
)
def regret() -> Cases:
    def full(rows: Array) -> Callable[[Array, int], Array]:
        return lambda theta, _: theta - ETA * logistic_slope(rows @ theta) @ rows

    def single(rows: Array) -> Callable[[Array, int], Array]:
        return lambda theta, step: full(rows[[step % len(rows)]])(theta, step)

    opposed, start, best = array([[0.875], [-0.875]]), array([0.25]), array([0])
    found = summed_regret(single(opposed), opposed, start, best)
    yield at_most(
        "x = ±0.875 in turn, 200 steps: regret and bound", found, regret_bound(start, best)
    )
    found = summed_regret(full(opposed), opposed, start, best)
    yield under_condition(at_most("the same, in full batches", found, regret_bound(start, best)))
    rival = array([4, 0])
    for name, update in (("full batches", full), ("single samples", single)):
        found = summed_regret(update(FOLDED), FOLDED, THETA, rival)
        yield under_condition(at_most(f"separable, {name}", found, regret_bound(THETA, rival)))


@claim(
    "B.adagrad",
    "B abstract, §4",
    "Adagrad's sum of squared gradients shrinks its step: like 1/√t, under a constant gradient.",
    route="iteration, float64",
)
def adagrad() -> Cases:
    optimizer, slopes = Adagrad(), [np.array([3.0])]
    state, steps = optimizer.init(slopes), []
    for _ in range(100):
        (update,), state = optimizer.update(slopes, state)
        steps.append(update[0])
    yield equal("step 100 over step 1, but for ε", 0.1, steps[-1] / steps[0], tolerance=1e-7)
