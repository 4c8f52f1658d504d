"""Theorem 1 of paper A in its own setting: Definition 1 with c > 0 as the loss."""

from collections.abc import Iterable

import numpy as np

from ...curves import Light, convergence_rate
from ...learning import Excess, LogMargin
from ...printed import A, Eq11Loss
from ..claim import Cases
from ..evidence import equal, less
from ..sound import SOUND
from .problems import BUILT, FLOW, LATE, SEEDS, SLOPE, per_log_time, problems, separable


@SOUND.claim("A.eq10", "A eq. 10", route="descent: one step on random separable sets, float64")
def descends(seeds: Iterable[int] = SEEDS) -> Cases:
    """Where Definition 1 decreases, as Assumption 2 asks, each step of eq. 10 moves θ forward along
    a direction that separates the data.
    """
    for case, sample, loss in problems(Excess, seeds):
        before = sample.direction / loss.curve.r
        after = A.eq10(before, sample.rows, eta=0.01, **loss.curve.parameters)
        yield less(f"{case}: 0, and the step along θ̂", 0, (after - before) @ sample.best.theta)


@SOUND.claim(
    "A.soudry",
    "A §4.2",
    route=f"{FLOW}, against constants predicted from the support vectors",
    slow=True,
)
def known_case(seeds: Iterable[int] = SEEDS) -> Cases:
    """On separable data the logistic loss falls as 1/t, while the margin converges only as 1/ln t
    (Soudry et al., 2018).
    """
    # θ = θ̂ ln t + w + o(1), where the support vectors have e^(−wᵀx) = α, their multipliers.
    loss = LogMargin(Light())
    for sample in (separable("spanning", seed) for seed in seeds):
        best = sample.best
        total = LATE[1] * loss(sample.rows @ sample.flow(loss)[1], 1).sum()
        yield equal(f"{sample.name}: t · loss = ‖θ̂‖²", best.theta @ best.theta, total, 1e-6)
        alpha, d = best.dual[best.support], best.margin
        w = np.linalg.solve(sample.rows[best.support], -np.log(alpha))
        predicted = d * (w @ best.theta * d**2 + np.log(alpha.max()))
        yield equal(f"{sample.name}: lim ln t · gap", predicted, sample.gap_constant(loss), SLOPE)


@SOUND.claim("A.thm1.margin", "A Theorem 1", route=FLOW, slow=True)
def margin(seeds: Iterable[int] = SEEDS) -> Cases:
    """From any start, the margin tends to the largest with an error O(1/g(t)). (So it does for c >
    0 under gradient flow, to which Appendix A.2 turns, with eq. 11 corrected or as printed.)
    """
    for case, sample, loss in problems(Excess, seeds):
        yield sample.gap_is_bounded(case, loss, sample.flow(loss))
    for case, sample, loss in problems(Excess, seeds, ["spanning", "gaussian"]):
        yield sample.gap_is_bounded(f"{case}, eq. 11", loss, sample.flow(Eq11Loss(loss.curve)))


@SOUND.claim("A.thm1.norm", "A Appendix A.2", route=FLOW, slow=True)
def norm(seeds: Iterable[int] = SEEDS) -> Cases:
    """The weights grow without bound, as θ(t) = g(t) θ̂ + o(g(t)). (So they do for c > 0 under
    gradient flow.)
    """
    for case, sample, loss in problems(Excess, seeds, BUILT):
        per_g = per_log_time(sample.flow(loss)) / per_log_time(convergence_rate(loss.curve, LATE))
        error = np.linalg.norm(per_g - sample.best.theta) * sample.best.margin
        yield less(f"{case}: the relative distance of dθ/dg from θ̂", error, SLOPE)
