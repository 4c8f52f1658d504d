"""The history of a stack, measured many epochs at a time.

An epoch's loss and accuracy depend only on its collapsed weights θ. So these are set aside, and
one matrix product gives a run's logits for a block of epochs in a single pass over its rows.
"""

from collections.abc import Sequence

import numpy as np

from ...arguments import Floats
from ..jobs import Job, Settings
from ..run import classified
from ..samples import Samples

EPOCHS = 64  # in a block
LOGITS = 12_000  # at once, to stay in the cache


class Evaluation:
    """`series` holds each run's arrays under their names in History."""

    def __init__(self, jobs: Sequence[Job], theta: Floats, settings: Settings):
        self.jobs, self.theta = jobs, theta[:, :, 0]
        self.block = np.empty((len(jobs), min(EPOCHS, settings.epochs), theta.shape[1]))
        self.measurers = [_Measurer(job) for job in jobs]
        self.epochs = self.measured = 0
        names = ["loss", "accuracy", "balanced_accuracy"]
        optional = ["margins"] * ("margins" in settings.record)
        self.series = [
            {
                name: np.full(settings.epochs, np.nan)
                for name in names + optional + [f"test_{x}" for x in names if job.test is not None]
            }
            for job in jobs
        ]

    def note(self) -> None:
        """Call after each epoch."""
        if self.epochs - self.measured == EPOCHS:
            self.measure(EPOCHS)
        self.block[:, self.epochs - self.measured] = self.theta
        self.epochs += 1

    def finish(self) -> None:
        """Measure the last block, at the length it has in a stack that runs to the end."""
        count = min(EPOCHS, len(self.series[0]["loss"]) - self.measured)
        self.block[:, self.epochs - self.measured :] = np.nan
        if count:
            self.measure(count)

    def measure(self, count: int) -> None:
        epochs = slice(self.measured, self.measured + count)
        for job, measurer, thetas, series in zip(
            self.jobs, self.measurers, self.block[:, :count], self.series, strict=True
        ):
            if not np.isfinite(thetas[0]).all():
                continue
            for prefix, samples in ("", job.samples), ("test_", job.test):
                if samples is not None:
                    measures = measurer(thetas, samples, f"{prefix}margins" in series)
                    for name, values in measures.items():
                        series[prefix + name][epochs] = values
        self.measured += count


class _Measurer:
    def __init__(self, job: Job):
        self.value = job.loss.kernel([job.loss]).value
        self.interval = job.loss.positive_interval

    def __call__(self, thetas: Floats, samples: Samples, margins: bool) -> dict[str, Floats]:
        """The measures for each row of `thetas`."""
        m, n = samples.X.shape
        w, b = thetas[:, :n], thetas[:, n:]
        loss, least = np.zeros(len(w)), np.full(len(w), np.inf)
        called_positive = np.zeros((len(w), 2))  # among the negative and the positive rows
        rows = LOGITS // len(w)
        for start in range(0, m, rows):
            positive = samples.positive[start : start + rows]
            z = w @ samples.X[start : start + rows].T
            if b.size:
                z += b
            classes = np.array([~positive, positive], float).T
            called_positive += classified(z, self.interval) @ classes
            if margins:
                least = np.minimum(least, np.where(positive, z, -z).min(axis=1))
            loss += self.value(z, positive).sum(axis=1)

        sizes = np.bincount(samples.positive, minlength=2)
        right = np.array([sizes[0] - called_positive[:, 0], called_positive[:, 1]]).T
        measures = {
            "loss": loss / m,
            "accuracy": right.sum(axis=1) / m,
            "balanced_accuracy": (right[:, sizes > 0] / sizes[sizes > 0]).mean(axis=1),
        }
        if margins:  # hypot, since the squares of the weights may leave float64's range
            measures["margins"] = least / np.hypot.reduce(abs(w), axis=1)
        return measures
