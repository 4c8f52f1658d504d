"""The training loop."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...arguments import Floats
from ..jobs import Job, Settings
from ..network import Network
from ..run import History, Run
from .batches import Batches
from .chain import Chain
from .evaluation import Evaluation
from .rates import Rates
from .span import Span
from .watch import Watch


def train_stack(jobs: Sequence[Job], settings: Settings) -> list[Run]:
    """Train jobs that `grouping.stacks` has put together. The caller silences NumPy's flags."""
    # Freeing one large block makes glibc keep freed memory (mallopt(3), M_MMAP_THRESHOLD).
    # Otherwise it maps each step's temporaries afresh, which can take 40% of the time.
    np.empty(2**21)
    optimizer = jobs[0].optimizer
    span_of = cache(lambda network: Span(network, optimizer))
    spans = [span_of(job.network) for job in jobs]
    chain = Chain([span.narrow for span in spans], optimizer)
    theta, gradient = chain.theta, chain.gradient
    slope = jobs[0].loss.kernel([job.loss for job in jobs]).slope
    rates = Rates([job.optimizer for job in jobs], settings.reduction)
    batches, watch = Batches(jobs, settings), Watch(theta)
    evaluation = Evaluation(jobs, theta, settings)

    def networks() -> list[Network]:
        return [span.widen(net) for span, net in zip(spans, chain.networks(), strict=True)]

    snapshots = []
    for _ in range(settings.epochs):
        for X, positive in batches.epoch():
            eta, factor = rates.at(watch.steps, X.shape[1])
            np.matmul(slope((X @ theta)[:, :, 0], positive)[:, None], X, gradient)
            gradient *= factor
            chain.descend(eta, watch.steps + 1)
            watch.note()
        evaluation.note()
        if "weights" in settings.record:
            snapshots.append(networks())
        if watch.all_diverged:
            break
    watch.look()
    evaluation.finish()

    return [
        _run(job, settings, network, evaluation.series[i], [s[i] for s in snapshots], int(step))
        for i, (job, network, step) in enumerate(zip(jobs, networks(), watch.diverged, strict=True))
    ]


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
        sound = (diverged - 1) // len(range(0, m, settings.batch_rows(m)))
        blank = [np.full_like(parameter, np.nan) for parameter in network.parameters]
        network = Network.from_parameters(blank, bias=network.biases is not None)
        snapshots = snapshots[:sound] + [network] * (settings.epochs - sound)
        for values in series.values():
            values[sound:] = np.nan
    weights = tuple(snapshots) if "weights" in settings.record else None
    return Run(network, History(**series, weights=weights), job.loss, job.labels, diverged or None)
