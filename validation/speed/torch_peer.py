"""Eager PyTorch, with autograd and torch.optim."""

from collections.abc import Callable

import numpy as np
import torch

from .formulas import cross_entropy
from .measuring import best
from .problem import LEARNING_RATE, STEPS, Problem, Training, stacked

THREADS = torch.get_num_threads()


def fastest_threads(call: Callable[[int], object]) -> int:
    """One thread or PyTorch's default. On small arrays or a busy machine, one is far faster."""
    return min({1, THREADS}, key=lambda threads: best(lambda: call(threads), 2))


def single(problem: Problem, epochs: int) -> Training:
    """The first run alone. Users train several by repeating this."""
    parameters = problem.inits[0].parameters
    train = _training(parameters, problem.r[0], problem.E[0], problem, epochs)
    return lambda: [parameter[None] for parameter in train()]


def batched(problem: Problem, epochs: int) -> Training:
    """All the runs at once, by batched matrix products."""
    return _training(
        stacked(problem.inits), problem.r[:, None], problem.E[:, None], problem, epochs
    )


def _training(
    start: list[np.ndarray], r: np.ndarray, E: np.ndarray, problem: Problem, epochs: int
) -> Training:
    X, y, batches = map(torch.tensor, (problem.X, problem.y, problem.batches(epochs)))
    rates = torch.tensor(r), torch.tensor(E)

    def train(threads: int, batches: torch.Tensor) -> list[np.ndarray]:
        torch.set_num_threads(threads)
        parameters = [torch.tensor(array, requires_grad=True) for array in start]
        optimizer = torch.optim.SGD(parameters, lr=LEARNING_RATE)
        for rows in batches:
            z = X[rows]
            for W, b in zip(parameters[::2], parameters[1::2], strict=True):
                z = torch.addmm(b, z, W) if W.ndim == 2 else z @ W + b[:, None]
            optimizer.zero_grad()
            cross_entropy(torch, z[..., 0], y[rows], *rates).mean(-1).sum().backward()
            optimizer.step()
        return [parameter.detach().numpy() for parameter in parameters]

    threads = fastest_threads(lambda threads: train(threads, batches[:STEPS]))
    return lambda: train(threads, batches)
