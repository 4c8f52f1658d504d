"""How time and memory grow with rows, runs and epochs, at ten times paper A's largest m."""

from collections.abc import Callable

import numpy as np

import light_ref as lr

from .formulas import N_T, T
from .measuring import best, peak_bytes
from .page import figure, markdown, times

SIZES = [  # rows, runs, epochs; each later line has one of them ten times smaller
    (100_000, 30, 20),
    (10_000, 30, 20),
    (100_000, 3, 20),
    (100_000, 30, 2),
]


def table() -> str:
    costs = [(best(train, 2), peak_bytes(train)) for train in (_training(*size) for size in SIZES)]
    lines = []
    for size, (seconds, peak) in zip(SIZES, costs, strict=True):
        growth = costs[0][0] / seconds, costs[0][1] / peak
        ratios = [*map(times, growth)]
        measured = [*(f"{count:,}" for count in size), figure(seconds), figure(peak / 2**20)]
        lines.append(measured + (ratios if size != SIZES[0] else ["", ""]))
    header = ["Rows", "Runs", "Epochs", "Seconds", "Peak MiB"]
    return markdown([*header, "First line's time", "First line's memory"], lines)


def _training(m: int, runs: int, epochs: int) -> Callable[[], list[lr.Run]]:
    random = np.random.default_rng(0)
    X = random.normal(size=(m, 2))
    y = X[:, 0] + random.normal(size=m) > 0
    losses = [lr.CrossEntropy(lr.Light(r, r / 4, T=T, N_T=N_T)) for r in np.linspace(1, 2, runs)]
    return lambda: lr.train_many(X, y, losses, hidden=(100,), seed=range(runs), epochs=epochs)
