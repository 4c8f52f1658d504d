"""Paper A, section 2: the loss and gradient descent on it."""

from mpmath import mp

from ... import exact
from ...curves import Light
from ...learning.losses import LogMargin
from ...printed import A
from ..claim import Cases, claim
from ..evidence import corrected, equal, under_condition
from ..sample import (
    ETA,
    FOLDED,
    LAYERS,
    THETA,
    X,
    Y,
    equal_arrays,
    gradient,
    logistic,
    logistic_slope,
    total_loss,
)

_FOLD = "Each label is 1, or is folded into its sample, as §4.2 assumes but §2 does not."
_MIXED = "four samples, labels ±1, logistic loss"


@claim(
    "A.eq1",
    "A eq. 1",
    "The loss sums a decreasing function of each margin y θᵀx. With the logistic loss it is minus "
    "the logarithm of the labels' likelihood.",
    route="product of probabilities",
)
def eq1() -> Cases:
    logits = X @ THETA
    positive = [mp.exp(z) / (1 + mp.exp(z)) for z in logits]
    likelihood = mp.fprod(p if y == 1 else 1 - p for p, y in zip(positive, Y, strict=True))
    yield equal(_MIXED, total_loss(THETA), -mp.log(likelihood))
    loss = LogMargin(Light())
    each = (exact.loss(loss, float(z), int(y), mp.dps) for z, y in zip(logits, Y, strict=True))
    yield equal("the same, with the library's LogMargin", mp.fsum(each), -mp.log(likelihood))


@claim(
    "A.eq2",
    "A eq. 2",
    "A step of gradient descent on eq. 1 subtracts η Σ ℓ'(θᵀx) x.",
    route="numerical differentiation",
    condition=_FOLD,
    correction="With labels ±1 the step subtracts η Σ ℓ'(y θᵀx) y x.",
)
def eq2() -> Cases:
    truth = THETA - ETA * gradient(total_loss, THETA)
    printed = A.eq2(THETA, X, eta=ETA, derivative=logistic_slope)
    yield equal(f"{_MIXED}: the first weight after one step", printed[0], truth[0])
    folded = A.eq2(THETA, FOLDED, eta=ETA, derivative=logistic_slope)
    yield under_condition(equal_arrays("labels folded into the samples", folded, truth))
    step = ETA * (logistic_slope(Y * (X @ THETA)) * Y) @ X
    yield corrected(equal_arrays(_MIXED, THETA - step, truth))


@claim(
    "A.eq3",
    "A eq. 3",
    "A linear network has the loss of eq. 1 at the product of its layers, and each layer descends "
    "its own gradient.",
    route="numerical differentiation",
    condition=_FOLD,
    correction="Put y inside ℓ. A layer's gradient is then one outer product: the weighted input "
    "pushed forward, times the output pulled back.",
)
def eq3() -> Cases:
    first, second = LAYERS
    product = (first @ second)[:, 0]
    yield equal(f"{_MIXED}, two layers", A.eq3(LAYERS, X, loss=logistic), total_loss(product))
    folded = A.eq3(LAYERS, FOLDED, loss=logistic)
    yield under_condition(equal("labels folded into the samples", folded, total_loss(product)))
    weighted = logistic_slope(FOLDED @ product) @ FOLDED
    truth = gradient(lambda layer: total_loss((layer @ second)[:, 0]), first)
    yield corrected(equal_arrays("first layer", weighted[:, None] * second.T, truth))
    truth = gradient(lambda layer: total_loss((first @ layer)[:, 0]), second)
    yield corrected(equal_arrays("second layer", weighted @ first, truth))


@claim(
    "A.eq4",
    "A eq. 4",
    "Stochastic descent uses the part of eq. 3 that lies in one batch, so the gradients of an "
    "epoch's batches add up to the full gradient.",
    route="numerical differentiation",
)
def eq4() -> Cases:
    first, second = LAYERS
    parts = [
        gradient(lambda W, B=batch: A.eq4((W, second), FOLDED, B=B, loss=logistic), first)  # type: ignore[misc]
        for batch in ((2, 0, 3), (1,))
    ]
    whole = gradient(lambda layer: total_loss((layer @ second)[:, 0]), first)
    yield equal_arrays("batches of three and one, first of two layers", sum(parts), whole)
