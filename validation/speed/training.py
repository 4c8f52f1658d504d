"""The training table: light_ref against JAX and PyTorch, shape by shape."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from . import jax_peer, torch_peer
from .measuring import agreement, best, timed
from .page import figure, markdown, times, verdict
from .problem import STEPS, Problem, Training, light_ref

Row = tuple[int, tuple[int, ...], int]

ROWS: list[Row] = [  # features, hidden widths, runs
    (2, (), 1),
    (2, (), 90),
    (2, (100,), 1),
    (2, (100,), 90),
    (2, (100, 100, 100), 1),
    (2, (100, 100, 100), 10),
    (2, (1000,), 10),
    (2, (1000, 1000), 1),
    (784, (10,), 10),
    (2000, (100,), 1),
]
PEERS = {
    "JAX": jax_peer.layered,
    "JAX collapsed": jax_peer.collapsed,
    "PyTorch": torch_peer.single,
    "PyTorch batched": torch_peer.batched,
}
PAPER_EPOCHS, CHECKED_EPOCHS, SECONDS, TOLERANCE = 1500, 3, 0.4, 1e-11


class Timing(NamedTuple):
    step: float  # seconds for one step of all the runs
    first_call: float  # what the first call takes beyond a warm one: JAX's compilation
    parameters: list[np.ndarray]


def measure(contestant: Callable[[Problem, int], Training], problem: Problem) -> Timing:
    """Train a few epochs to compare the weights, and then as many as fill SECONDS."""
    short = contestant(problem, CHECKED_EPOCHS)
    cold, parameters = timed(short)
    warm, epochs = best(short, 1), CHECKED_EPOCHS
    first_call, train = cold - warm, short
    for _ in range(2):  # a short run is mostly overhead, so the first guess falls short
        if warm < SECONDS / 2 and epochs < PAPER_EPOCHS:
            epochs = min(round(epochs * SECONDS / warm), PAPER_EPOCHS)
            train = contestant(problem, epochs)
            warm = best(train, 2)
    step = min(warm, best(train, 2)) / (epochs * STEPS)
    return Timing(step * problem.runs / len(parameters[0]), first_call, parameters)


def table(rows: Sequence[Row] = ROWS) -> str:
    ratios, lines, worst = {}, [], 0.0
    for row in rows:
        n, hidden, runs = row
        problem = Problem(*row)
        ours = measure(light_ref, problem)
        theirs = {name: measure(peer, problem) for name, peer in PEERS.items()}
        for name, timing in theirs.items():
            same_runs = [array[: len(timing.parameters[0])] for array in ours.parameters]
            worst = max(
                worst, agreement(f"{name} on {row}", same_runs, timing.parameters, TOLERANCE)
            )
        ratios[row] = {name: timing.step / ours.step for name, timing in theirs.items()}
        compiling = theirs["JAX"].first_call / (PAPER_EPOCHS * STEPS * ours.step)
        jax, *others = ratios[row].values()
        shape = [n, ", ".join(map(str, hidden)) or "none", runs, figure(ours.step * 1e6)]
        lines.append([*shape, *map(times, [jax, jax + compiling, *others])])
    header = ["n", "hidden", "runs", "µs a step", "JAX", "JAX with compiling", *list(PEERS)[1:]]
    text = f"{markdown(header, lines)}\n\nThe weights agree with every peer's to {worst:.0e}."
    return f"{text}\n\n{_targets(ratios)}" if rows == ROWS else text


def _targets(ratios: dict[Row, dict[str, float]]) -> str:
    stacks = [row for row in ROWS if row[1] and row[2] >= 10]
    targets = [
        ("JAX: geometric mean of rows 2 to 10", geometric_mean, ROWS[1:], "JAX", 5),
        ("JAX: worst row with a hidden layer and 10 runs or more", min, stacks, "JAX", 2),
        ("PyTorch: worst row", min, ROWS, "PyTorch", 10),
    ]
    lines = []
    for name, summary, rows, peer, goal in targets:
        ratio = summary([ratios[row][peer] for row in rows])
        lines.append([name, times(goal), times(ratio), verdict(ratio >= goal)])
    return markdown(["Against", "Target", "Measured", ""], lines)
