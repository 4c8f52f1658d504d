"""Our own statements on descent.

Each is the statement that one would hope for, with the condition under which it survived and a
witness against it without that condition. `descent.steps` and `descent.deep` bear on what paper A
claims: Theorem 1 is about a fixed step, and A says that it extends to batches and hidden layers.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...curves import Definition1, Light
from ...learning import (
    SGD,
    CrossEntropy,
    Deficit,
    Excess,
    LogMargin,
    Network,
    descend,
    max_margin,
    safe_step,
    step,
)
from ..claim import Cases, Topic
from ..evidence import Evidence, equal, less, under_condition
from .problems import (
    FLOW,
    KINDS,
    LATE,
    LOGISTIC,
    SEEDS,
    SeparableSet,
    given,
    one_layer,
    per_log_time,
    problems,
    separable,
    tail_rate,
)

OURS = Topic("ours", "Findings of our own")
_FROM_ZERO = KINDS[:-1]

_OUTVOTED = "50 rows (0.2, 0) and one (−0.5, 0.6)", [[0.2, 0]] * 50 + [[-0.5, 0.6]]
_FLAT = "two support vectors in three dimensions", [
    [0.5, 0.6, 0], [0.5, -0.2, 0], [0.6, 0.1, 0.7], [0.7, 0, 0.6]
]  # fmt: skip
_ONE_EACH = "the rows (0.5, 0.6), (0.8, 0.3) and, negative, (−0.5, 0.2)", [
    [0.5, 0.6], [0.8, 0.3], [0.5, -0.2]
], [1, 1, -1]  # fmt: skip


@OURS.claim("descent.log-margin", "one layer", route=FLOW, slow=True)
def log_margin(seeds: Iterable[int] = SEEDS) -> Cases:
    """From any start, the flow of `LogMargin` tends to the max margin with a gap O(1/ln t), and ‖θ‖
    grows like ‖θ̂‖ ln t/ρ, where ρ = r − νE.
    """
    sliding = "the flow along the kink", given(*_OUTVOTED), LogMargin(Light(4, 2, T=0.1, N_T=0.2))
    for case, sample, loss in (sliding, *problems(LogMargin, seeds)):
        theta = sample.flow(loss)
        yield from sample.reaches_margin(case, loss, theta)
        yield equal(f"{case}: lim ‖θ‖/(‖θ̂‖ ln t)", 1 / tail_rate(loss), sample.growth(theta), 0.05)


@OURS.claim(
    "descent.deficit",
    "one layer",
    route=FLOW,
    condition="The summed loss starts below that of one row at the logit 0, so that no row is "
    "ever misclassified. The loss is bounded, and can give up a row for ever.",
    slow=True,
)
def deficit(seeds: Iterable[int] = SEEDS) -> Cases:
    """The flow of `Deficit` tends to the max margin too."""
    witness, plain = given(*_OUTVOTED), Deficit(Light())
    case = f"{witness.name}, the sigmoid"
    _, *closing = witness.reaches_margin(case, plain, witness.flow(plain))
    yield from closing  # its weights do grow, but away from the margin
    for case, sample, loss in (("the same", witness, plain), *problems(Deficit, seeds, _FROM_ZERO)):
        theta = sample.flow(loss, start=sample.right_start(loss))
        yield from map(under_condition, sample.reaches_margin(case, loss, theta))


def _is_weighted(case: str, sample: SeparableSet, loss: Any, start: Any = None) -> Evidence:
    rates = np.where(sample.y > 0, tail_rate(loss), min(loss.curve.q, 1e4) * loss.curve.r)
    best = max_margin(sample.rows * rates[:, np.newaxis]).theta
    motion = per_log_time(sample.flow(loss, start=start))
    error = np.linalg.norm(motion - best) / np.linalg.norm(best)
    return less(f"{case}: the relative distance of dθ/d ln t from that solution", error, 0.05)


@OURS.claim(
    "descent.cross-entropy",
    "one layer",
    route=FLOW,
    condition="The curve is an increasing `Light` whose harvest starts at T, and the loss starts "
    "nearer its infimum than one row's would be at the logit 0. On a falling curve the "
    "weights can stop. On a curve that ends below 1, a negative row can be given up.",
    slow=True,
)
def cross_entropy(seeds: Iterable[int] = SEEDS) -> Cases:
    """The flow of `CrossEntropy` tends to the max margin of the rows scaled by their class's tail
    rate: r − νE for the positive class, and qr for the other.
    """
    falling = CrossEntropy(Light(r=8.06, E=4, T=0.1, N_T=0.8))
    yield _is_weighted(f"{_ONE_EACH[0]}, a falling curve", given(*_ONE_EACH), falling)
    outvoted, low = given(*_OUTVOTED, [1] * 50 + [-1]), CrossEntropy(Light(E=0.25))
    yield _is_weighted(f"{outvoted.name}, which is negative, E = 0.25", outvoted, low)
    for case, sample, loss in (
        ("the same", outvoted, low),
        *problems(CrossEntropy, seeds, _FROM_ZERO),
    ):
        yield under_condition(_is_weighted(case, sample, loss, sample.right_start(loss)))


def _is_rescaled(case: str, sample: SeparableSet, loss: Any) -> Evidence:
    rho, z = tail_rate(loss), 60 / tail_rate(loss) + loss.curve.T
    kappa = -rho * float(loss.derivative(z, 1)) * math.exp(rho * z)
    (found,), (logistic,) = sample.flow(loss, LATE[1]), sample.flow(LOGISTIC, kappa * LATE[1])
    worst = np.argmax(abs(logistic / rho - found))
    case = f"{case}: weight {worst + 1} at t = 1e100"
    # What has not settled is the constant term, beside weights that have grown like ln t.
    allowed = max(1e-6, sample.allowed(0, LATE[1]) / math.log(LATE[1]))
    return equal(case, logistic[worst] / rho, found[worst], allowed, scale=abs(found).max())


@OURS.claim(
    "descent.units",
    "one layer",
    route=FLOW,
    condition="The support vectors with a positive multiplier span the space. The weights outside "
    "their span depend on the whole curve, and on the start.",
    slow=True,
)
def units(seeds: Iterable[int] = SEEDS) -> Cases:
    """r, E and T change only units. The late weights of `LogMargin` or `Excess` are those of the
    logistic loss at the time κt, divided by ρ, where the slope's tail is −(κ/ρ) e^(−ρz).
    """
    late = LogMargin(Light(T=10, N_T=0.2))
    yield _is_rescaled(f"{_FLAT[0]}, T = 10, N_T = 0.2", given(*_FLAT), late)
    for make in (LogMargin, Excess):
        for case, sample, loss in problems(make, seeds):
            if sample.spans:
                yield under_condition(_is_rescaled(case, sample, loss))


@OURS.claim(
    "descent.deep",
    "hidden layers",
    route=FLOW,
    condition="The loss starts below that of zero weights, which themselves never move.",
    slow=True,
)
def deep(seeds: Iterable[int] = SEEDS) -> Cases:
    """With hidden linear layers and no biases, the flow of `LogMargin` or `Excess` still tends to
    the max margin.
    """
    sample, zero = separable("spanning", 0), Network([np.zeros((3, 2)), np.zeros((2, 1))])
    least = (sample.rows @ sample.flow(LOGISTIC, start=zero)[1]).min()
    yield less("two layers of zeros: 0, and the least margin at t = 1e100", 0, least)
    for make, hidden in ((LogMargin, (2, 2)), (Excess, (3,))):
        for seed, (case, sample, loss) in enumerate(problems(make, seeds, _FROM_ZERO)):
            starts = (Network.glorot(3, hidden, False, 1000 * seed + n) for n in range(1000))
            at_zero = loss(0.0, sample.y).sum()
            start = next(s for s in starts if loss(s.logits(sample.X), sample.y).sum() < at_zero)
            theta = sample.flow(loss, start=start)
            reached = sample.reaches_margin(f"{case}, hidden {hidden}", loss, theta)
            yield from map(under_condition, reached)


def _joins_the_flow(
    case: str, sample: SeparableSet, loss: Any, start: Network, eta: float, batch: int
) -> Evidence:
    epochs = 400
    options: Any = {"batch_size": batch, "epochs": epochs, "reduction": "sum"}
    network = descend(start, sample.X, sample.y, loss, SGD(eta), **options)
    (limit,) = sample.flow(loss, epochs * eta, start)
    error = np.linalg.norm(network.collapsed()[0] - limit) / np.linalg.norm(limit)
    return less(f"{case}, batches of {batch}: the relative distance from the flow", error, 0.02)


@OURS.claim(
    "descent.steps",
    "any depth",
    route="descent: 400 epochs against the flow, float64",
    condition="The step is small for every slope that it meets. On the wrong side, those of "
    "`Excess` and of a Gompertz `LogMargin` have no bound, so no step suits every start.",
    slow=True,
)
def steps(seeds: Iterable[int] = SEEDS) -> Cases:
    """For a fixed span of time, descent with a small step stays near the flow, in full batches or
    in shuffled ones.
    """
    sample, wrong = given(*_ONE_EACH), one_layer([-1.0, -2.0])
    gompertz = LogMargin(Light(r=4, T=0.1, N_T=0.2, q=math.inf))
    for name, loss in (("LogMargin", gompertz), ("Excess", Excess(Definition1(E=4, T=0.1)))):
        case = f"{name}, from θ = (−1, −2) with η = 1/64"
        yield _joins_the_flow(case, sample, loss, wrong, 1 / 64, 3)
    for make, hidden in ((Excess, ()), (LogMargin, (2, 2))):
        for seed, (case, sample, loss) in enumerate(problems(make, seeds, _FROM_ZERO)):
            for n in range(1000):  # no step is small for a slope that overflows
                start = Network.glorot(3, hidden, False, seed + 1000 * n)
                slopes = abs(loss.derivative(start.logits(sample.X), sample.y)).sum()
                if math.isfinite(slopes):
                    break
            for batch in (len(sample.y), 4):
                eta = 0.02 / (loss.curve.r * slopes)
                yield under_condition(_joins_the_flow(case, sample, loss, start, eta, batch))


@OURS.claim(
    "descent.safe-step",
    "one layer",
    route="descent: one step, float64",
    condition="η < 2/(β σ_max(X)²), which is `safe_step`.",
)
def safe(seeds: Iterable[int] = SEEDS) -> Cases:
    """On a loss with a β-Lipschitz slope, every full-batch step with η < 2/β lowers the sum."""

    def falls(case: str, sample: SeparableSet, loss: Any, eta: float, theta: Any) -> Evidence:
        before = one_layer(theta)
        after, _ = step(before, None, sample.X, sample.y, loss, SGD(eta), "sum")
        losses = (loss(network.logits(sample.X), sample.y).sum() for network in (after, before))
        return less(f"{case}: the loss after the step, and before", *losses)

    witness = given("20 rows each of (0.1, 0.9) and (0.1, −0.9)", [[0.1, 0.9], [0.1, -0.9]] * 20)
    yield falls(f"{witness.name}, logistic, η = 1/β", witness, LOGISTIC, 4, [0, 0.1])
    for sample in (witness, *(separable(kind, seed) for kind in _FROM_ZERO for seed in seeds)):
        for loss in (LOGISTIC, Deficit(Light(r=4, T=0.1, N_T=0.2, q=math.inf))):
            eta = 0.999 * safe_step(loss, sample.X, reduction="sum", bias=False)
            theta = 0.1 * np.eye(len(sample.direction))[1]
            yield under_condition(falls(sample.name, sample, loss, eta, theta))
