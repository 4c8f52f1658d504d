"""The training loop of a stack."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, islice, repeat

import numpy as np

from ...arguments import Floats
from ...curves.arithmetic import everywhere
from ..jobs import Job, Settings
from ..loss import stack_losses
from ..network import Network
from ..optimizer import Optimizer
from ..run import History, Run
from .batches import distinct_items, epochs_of_batches
from .history import Histories
from .networks import StackedNetworks
from .span import Span


@np.errstate(all="ignore")  # a run may overflow, and then reports that it diverged
def train_stack(jobs: Sequence[Job], settings: Settings) -> list[Run]:
    """Train the jobs that `grouping.stacks` has put together."""
    span_of = cache(lambda network: Span(network, jobs[0].optimizer))
    spans = [span_of(job.network) for job in jobs]
    stack = StackedNetworks([span.narrow for span in spans], jobs[0].optimizer)
    loss = stack_losses(job.loss for job in jobs)[:, None] if len(jobs) > 1 else jobs[0].loss
    rates = _learning_rates([job.optimizer for job in jobs])
    histories = Histories(jobs, settings) if settings.history else None
    snapshots = []

    def networks() -> list[Network]:
        return [span.widen(narrow) for span, narrow in zip(spans, stack.networks(), strict=True)]

    t, diverged = 0, np.zeros(len(jobs), int)  # the step that overflowed in each run, or 0
    for batches in islice(epochs_of_batches(jobs, settings), settings.epochs):
        for X, positive in batches:
            t += 1
            z = (X @ stack.theta.mT)[:, :, 0]
            gradient = loss.slope(z, positive)[:, None] @ X
            divisor = z.shape[1] if settings.reduction == "mean" else 1
            stack.descend(gradient, divisor, next(rates), t)

            finite = np.isfinite(stack.theta)  # any weight that is not finite spoils θ
            if not everywhere(finite):
                diverged[(diverged == 0) & ~finite.all(axis=(1, 2))] = t
        if histories:
            histories.append(stack.theta[:, 0])
        if "weights" in settings.record:
            snapshots.append(networks())
        if np.count_nonzero(diverged) == len(jobs):
            break

    series = histories.finish() if histories else [{}] * len(jobs)
    return [
        _run(job, settings, network, series[i], [each[i] for each in snapshots], int(diverged[i]))
        for i, (job, network) in enumerate(zip(jobs, networks(), strict=True))
    ]


def _learning_rates(optimizers: Sequence[Optimizer]) -> Iterator[float | Floats]:
    """η at each step: one number if the runs share it, and otherwise of shape (runs, 1, 1)."""
    distinct, of_run = distinct_items(optimizers, key=lambda each: id(each.learning_rate))

    def at(step: int) -> float | Floats:
        rates = [optimizer.rate(step) for optimizer in distinct]  # one call for a shared schedule
        return rates[0] if len(set(rates)) == 1 else np.take(rates, of_run)[:, None, None]

    scheduled = any(callable(optimizer.learning_rate) for optimizer in distinct)
    return map(at, count()) if scheduled else repeat(at(0))


def _run(
    job: Job,
    settings: Settings,
    network: Network,
    series: dict[str, Floats],
    snapshots: list[Network],
    diverged: int,
) -> Run:
    if diverged:  # blank all that came after, which depends on how long the stack went on
        m = len(job.samples)
        whole_epochs = (diverged - 1) // len(range(0, m, settings.batch_rows(m)))
        blank = [np.full_like(parameter, np.nan) for parameter in network.parameters]
        network = Network.from_parameters(blank, bias=network.biases is not None)
        if snapshots:
            snapshots = snapshots[:whole_epochs] + [network] * (settings.epochs - whole_epochs)
        for values in series.values():
            values[whole_epochs:] = np.nan
    weights = tuple(snapshots) if "weights" in settings.record else None
    history = History(**series, weights=weights) if settings.history else None
    return Run(network, history, job.loss, job.labels, diverged or None, job.samples.columns)
