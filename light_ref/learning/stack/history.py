"""The histories of a stack, measured many epochs at a time.

An epoch's loss and accuracy depend only on its collapsed weights θ. So these are set aside, and
one matrix product gives a run's logits for a block of epochs in a single pass over its rows.
"""

from collections.abc import Sequence

import numpy as np

from ...arguments import Floats
from ..jobs import Job, Settings
from ..loss import Loss
from ..run import classified
from ..samples import Samples

EPOCHS = 64  # in a block
LOGITS = 8192  # at once: the loss's temporaries stay in the second-level cache
MEASURES = ("loss", "accuracy", "balanced_accuracy")


class Histories:
    """Collects each run's arrays under their names in History."""

    def __init__(self, jobs: Sequence[Job], settings: Settings):
        self.jobs, self.epochs, self.measured = jobs, settings.epochs, 0
        self.thetas: list[Floats] = []
        names = [*MEASURES, *({"margins"} & set(settings.record))]
        tested = [*names, *(f"test_{name}" for name in MEASURES)]
        self.series = [
            {name: np.full(self.epochs, np.nan) for name in (names if job.test is None else tested)}
            for job in jobs
        ]

    def append(self, theta: Floats) -> None:
        """Call after each epoch, with a row of collapsed weights for each run."""
        self.thetas.append(theta.copy())
        if len(self.thetas) == EPOCHS:
            self._measure_block()

    def finish(self) -> list[dict[str, Floats]]:
        if self.thetas:
            # A stack that stopped early pads its block, since the length decides the rounding.
            missing = min(EPOCHS, self.epochs - self.measured) - len(self.thetas)
            self.thetas += [self.thetas[-1]] * missing
            self._measure_block()
        return self.series

    def _measure_block(self) -> None:
        epochs = slice(self.measured, self.measured + len(self.thetas))
        for job, thetas, series in zip(
            self.jobs, np.stack(self.thetas, 1), self.series, strict=True
        ):
            for prefix, samples in ("", job.samples), ("test_", job.test):
                if samples is not None and np.isfinite(thetas[0]).all():
                    margins = f"{prefix}margins" in series
                    for name, values in _measures(job.loss, thetas, samples, margins).items():
                        series[prefix + name][epochs] = values
        self.thetas, self.measured = [], epochs.stop


def _measures(loss: Loss, thetas: Floats, samples: Samples, margins: bool) -> dict[str, Floats]:
    """The measures of one run, for each row of `thetas`."""
    m, n = samples.X.shape
    w, b, interval = thetas[:, :n], thetas[:, n:], loss.positive_interval
    total, least = np.zeros(len(w)), np.full(len(w), np.inf)
    recalls, right, rows = [], 0, LOGITS // len(w)
    for label in np.unique(samples.positive):  # one class at a time needs one formula of the loss
        members, correct = np.flatnonzero(samples.positive == label), 0
        for start in range(0, len(members), rows):
            z = w @ samples.X[members[start : start + rows]].T
            if b.size:
                z += b
            total += loss.value(z, label).sum(axis=1)
            correct += (classified(z, interval) == label).sum(axis=1)
            if margins:
                least = np.minimum(least, (z if label else -z).min(axis=1))
        right += correct
        recalls.append(correct / len(members))

    measures = {
        "loss": total / m,
        "accuracy": right / m,
        "balanced_accuracy": sum(recalls) / len(recalls),
    }
    if margins:  # hypot, since the squares of the weights may leave float64's range
        measures["margins"] = least / np.hypot.reduce(abs(w), axis=1)
    return measures
