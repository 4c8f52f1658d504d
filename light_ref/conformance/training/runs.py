"""The fixed data, starting weights and curves on which training is checked."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arguments import choice
from ..declaration import Declaration
from ..domain import parameters_for
from ..precision import Array, precision_of


class Plan(NamedTuple):
    curve: tuple[float, ...]
    rows: int
    batch_size: int
    epochs: int
    widths: tuple[int, ...]
    weight_scale: float = 0.6
    feature_scales: tuple[float, ...] | float = 1.0


PLANS = {
    # From zero, a step is not lost in the rounding of the weights, even in half precision.
    "on one row": Plan((2, 0.5, 1, -0.125, 0.25), 1, 1, 1, (2, 1), weight_scale=0),
    "from zero weights": Plan((2, 0.5, 1, 0.25, 0.25), 200, 75, 2, (2, 1), weight_scale=0),
    "with a hidden layer": Plan((2, 1, 1, 0.3, 0.25), 157, 75, 2, (3, 3, 1)),
    # An optimizer's epsilon shows only beside gradients that are as small. The square layer
    # hides a transpose from the shapes.
    "with tiny gradients": Plan(
        (1.5, 0.3, 0.9, -0.4, 0.4), 76, 75, 2, (5, 4, 4, 1), 0.6, (1, 1e-2, 1e-4, 1e-6, 1e-8)
    ),
    "with confident mistakes": Plan((12, 0, 1, 0.1, 0.5), 75, 75, 2, (2, 1), weight_scale=2.4),
    "with E > r": Plan((1, 3, 1, 0.5, 0.75), 260, 130, 1, (2, 5, 1)),
    "over many steps": Plan((1, 0, 1, 0.1, 0.5), 75, 75, 24, (3, 1)),
}


class TrainingData(NamedTuple):
    weights: list[Array]
    biases: list[Array]
    X: Array
    y: Array
    batches: list[tuple[Array, Array]]


def training_data(name: str, dtype: str) -> TrainingData:
    """The starting weights and biases of one run, its samples, and its batches in order."""
    plan = PLANS[choice("name", name, PLANS)]
    precision = precision_of(dtype)
    random = np.random.RandomState(list(PLANS).index(name))  # the stream that never changes

    def draw(*shape: int) -> Array:
        return random.uniform(-1, 1, shape)

    y = draw(plan.rows) > -0.3
    X = (
        draw(plan.rows, plan.widths[0]) * 1.5 + np.where(y, 0.4, -0.4)[:, None]
    ) * plan.feature_scales
    X, labels = precision.round(np.where(np.abs(X) < precision.tiny, 0, X)), precision.round(y)
    shapes = list(pairwise(plan.widths))
    weights = [precision.round(plan.weight_scale * draw(*shape) + 0.0) for shape in shapes]
    biases = [precision.round(plan.weight_scale * draw(shape[1]) / 3 + 0.0) for shape in shapes]
    starts = [*range(0, plan.rows, plan.batch_size)] * plan.epochs
    size = plan.batch_size
    batches = [(X[i : i + size].copy(), labels[i : i + size].copy()) for i in starts]
    return TrainingData(weights, biases, X, labels, batches)


def training_runs(declaration: Declaration) -> Iterator[tuple[str, dict[str, float]]]:
    """The name of each run with its curve's parameters, for each declared q."""
    for q in declaration.q:
        for name, plan in PLANS.items():
            r, E, K, T, share = plan.curve
            if name == "with confident mistakes" and q > 4:  # these tails fall much faster
                r = 1.8 if q == math.inf else 3
            if declaration.domain == "paper":
                K, T = 1, abs(T)
            row = r, E, K, T, share
            if parameters := parameters_for(declaration, "cross_entropy", row, q):
                yield name, parameters
