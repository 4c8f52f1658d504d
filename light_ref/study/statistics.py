"""Summaries over paired runs. No run is ever left out."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arguments import Floats, real
from .methods import CONTROL
from .result import Result

LEVEL = 0.95
ROUNDING = 1e-12  # accuracies this close are the same fraction
NEAR = 0.01  # the default target is this far below the first method's final score


class Estimate(NamedTuple):
    """A mean, and the half-width of its 95% Student interval: NaN for a single run."""

    mean: float
    half_width: float

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of 0, and otherwise 0."""
        return int(np.sign(self.mean)) if abs(self.mean) > self.half_width + ROUNDING else 0


@dataclass(frozen=True)
class Summary:
    """One method's runs in one setting. Accuracies are on the test rows, after the last epoch."""

    method: str
    accuracy: Estimate
    balanced_accuracy: Estimate
    gain: Estimate  # in accuracy over `reference(result)`, run by run
    epochs_to_target: float  # the median; inf unless most runs reach the target
    reached: int
    loss: float  # the median training loss; a diverged run counts as inf
    dead: int
    diverged: int
    causes: dict[str, int]  # of the dead and diverged runs, the commonest first


def half_width(values: Floats) -> Floats:
    """Half the 95% Student interval of the mean along the first axis."""
    from scipy.special import stdtrit

    runs = len(values)
    if runs < 2:
        return np.full(values.shape[1:], np.nan)
    return stdtrit(runs - 1, (1 + LEVEL) / 2) * values.std(axis=0, ddof=1) / math.sqrt(runs)


def interval(values: Floats) -> Estimate:
    return Estimate(float(values.mean()), float(half_width(values)))


def reference(result: Result) -> str:
    """The method that the others are compared with: the tuned control, or else the first."""
    return CONTROL if CONTROL in result.setting.methods else result.setting.methods[0]


def gain(result: Result, method: str, over: str, balanced: bool = False) -> Estimate:
    """The difference in final accuracy between runs that share their rows and initial weights."""
    final = (result.balanced_accuracy if balanced else result.accuracy)[..., -1]
    return interval(final[result.row(method)] - final[result.row(over)])


def loss_quantile(result: Result, level: float) -> Floats:
    """A quantile of the runs' training loss, [method, epoch]. A diverged run counts as inf."""
    huge = np.finfo(float).max  # stands in for inf, between which NumPy cannot interpolate
    losses = np.nan_to_num(result.loss, nan=huge, posinf=huge)
    upper = np.quantile(losses, level, axis=1, method="higher")
    return np.where(upper == huge, np.inf, np.quantile(losses, level, axis=1))


def crossover(result: Result, method: str, over: str) -> Floats:
    """In each run, the epoch from which `method`'s training loss stays below `over`'s, or inf."""
    ours, theirs = (np.nan_to_num(result.loss[result.row(m)], nan=np.inf) for m in (method, over))
    lead = np.logical_and.accumulate((ours < theirs)[:, ::-1], axis=1).sum(axis=1)
    return np.where(lead > 0, result.setting.epochs + 1.0 - lead, np.inf)


def checked_target(target: float | None) -> float | None:
    return None if target is None else real("target", target, above=0.5, at_most=1)


def epochs_to_target(result: Result, target: float | None = None) -> Floats:
    """The first epoch at which balanced test accuracy reaches `target`, or inf: [method, run].

    Balanced, because on 9:1 labels a constant would meet a plain target at once. By default a
    run's target is one point below where the first method ends in that run.
    """
    scores = result.balanced_accuracy
    level = checked_target(target) or scores[0, :, -1:] - NEAR
    met = (scores >= level - ROUNDING) & (scores > 0.5)
    return np.where(met.any(axis=-1), met.argmax(axis=-1) + 1.0, np.inf)


def summarise(result: Result, target: float | None = None) -> list[Summary]:
    """A summary for each method. `target` is a balanced accuracy, such as 0.95."""
    epochs, loss = epochs_to_target(result, target), loss_quantile(result, 0.5)
    return [
        Summary(
            method=method,
            accuracy=interval(result.accuracy[i, :, -1]),
            balanced_accuracy=interval(result.balanced_accuracy[i, :, -1]),
            gain=gain(result, method, reference(result)),
            epochs_to_target=float(np.median(epochs[i])),
            reached=int(np.isfinite(epochs[i]).sum()),
            loss=float(loss[i, -1]),
            dead=int(result.dead[i].sum()),
            diverged=int(result.diverged[i].sum()),
            causes=dict(Counter(filter(None, result.cause[i].tolist())).most_common()),
        )
        for i, method in enumerate(result.setting.methods)
    ]
