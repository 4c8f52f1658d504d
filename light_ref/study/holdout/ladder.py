"""A start and a step size that suit any curve, for users who name neither.

One fixed step size cannot serve: a rate r acts like a step r² times as long, and the Gompertz
gradient grows exponentially on the wrong side. So a ladder of them runs in one stack.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arguments import Floats, InputError
from ...learning import SGD, Network, Run, train_many
from ...learning.losses import CrossEntropy, Deficit, LogMargin
from ...learning.optimizer import Optimizer
from ...learning.split import Indices

CurveLoss = CrossEntropy | LogMargin | Deficit

LADDER = tuple(4.0**power for power in range(-7, 2))  # times the natural rate


def boundary(loss: CurveLoss) -> float:
    """The logit at which the class changes."""
    low, high = loss.positive_interval
    if low >= high or (math.isinf(low) and math.isinf(high)):
        raise InputError(
            f"{loss.curve!r} never crosses 1/2, so cross-entropy would give every row one class. "
            "Lower --E, raise --K or --N_T, or pass --loss log-margin if the curve rises"
        )
    return low if math.isfinite(low) else high


def level_start(n: int, hidden: Sequence[int], z: float, seed: int) -> Network:
    """Glorot's weights, but for an output layer that puts every row on the boundary z.

    From random logits, a steep or shifted curve would start far out on a tail.
    """
    *inner, weights, bias = Network.glorot(n, hidden, seed=seed).parameters
    return Network.from_parameters([*inner, np.zeros_like(weights), bias + z], bias=True)


def natural_rate(loss: CurveLoss, z: float, optimizer: Optimizer) -> float:
    """A rate whose first step moves the logit by about the curve's own unit of time."""
    slope = float(np.abs(loss.derivative(z, [0, 1])).max())
    growth = loss.curve.r * min(loss.curve.q, 1)  # below q = 1, N'/N never exceeds q r
    # The adaptive rules divide the slope out themselves.
    steepness = growth * (slope if isinstance(optimizer, SGD) else 1)
    if not (slope > 0 and 1e-300 < steepness < 1e300):
        raise InputError(
            f"the loss has slope {slope:.3g} at the class boundary, with r = {loss.curve.r:g}, "
            "so no step size suits it; bring --T nearer to 0 or --r nearer to 1"
        )
    return 1 / steepness


@dataclass(frozen=True, eq=False)
class Trainer:
    """All that a run needs but its rows and its step size."""

    loss: CurveLoss
    start: Network
    optimizer: Optimizer
    batch_size: int
    epochs: int
    seed: int
    falling: bool  # the step falls linearly to zero, so that the batches' noise dies out

    def best(
        self,
        X: Floats,
        y: Indices,
        rates: Sequence[float],
        validation: tuple[Floats, Indices] | None = None,
    ) -> tuple[float, Run]:
        """The rate, and its run, that ends with the least loss: on `validation`, if given."""
        steps = self.epochs * math.ceil(len(y) / self.batch_size)
        schedules = [partial(_falling, rate, steps) if self.falling else rate for rate in rates]
        runs = train_many(
            X,
            y,
            [self.loss] * len(rates),
            self.start,
            optimizer=[replace(self.optimizer, learning_rate=rate) for rate in schedules],
            batch_size=self.batch_size,
            epochs=self.epochs,
            seed=self.seed,
            test=validation,
        )
        histories = [run.history for run in runs]
        losses = [(h.loss if h.test_loss is None else h.test_loss)[-1] for h in histories]
        if not np.isfinite(losses).any():
            raise self._divergence(runs[0].diverged)
        best = int(np.nanargmin(losses))
        return rates[best], runs[best]

    def _divergence(self, step: int | None) -> InputError:
        remedy = "Pass a small --learning-rate" if self.falling else "Lower or omit --learning-rate"
        if isinstance(self.loss, CrossEntropy) and not self.loss.clip:
            remedy += ", or bound the gradient with --clip 1e-7"
        return InputError(f"training diverged{f' at step {step}' if step else ''}. {remedy}")


def _falling(rate: float, steps: int, step: int) -> float:
    return rate * (1 - step / steps)
