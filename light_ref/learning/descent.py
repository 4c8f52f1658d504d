"""One step of descent, written plainly. The faster routes in `stack` are tested against it."""

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, choice
from .loss import Loss
from .network import Network
from .optimizer import Optimizer, State, checked_optimizer
from .samples import labelled_features

REDUCTIONS = ("mean", "sum")


def gradients(
    network: Network, X: ArrayLike, y: ArrayLike, loss: Loss, reduction: str = "mean"
) -> list[Floats]:
    """The gradient of a batch's loss in each of `network.parameters`. y is 0/1, ±1 or bool.

    The layers are linear and there is one output, so every sample pulls back through a layer
    along the same vector. A layer's gradient is therefore one outer product: the batch's inputs,
    weighted by their slopes and pushed forward, times the output, pulled back.
    """
    X = labelled_features(X, y)
    slopes = loss.derivative(network.logits(X), y)
    if choice("reduction", reduction, REDUCTIONS) == "mean":
        slopes = slopes / len(X)

    pulled = [np.ones(1)]
    for W in network.weights[:0:-1]:
        pulled.insert(0, W @ pulled[0])

    pushed, total, result = slopes @ X, slopes.sum(), []
    for layer, v in enumerate(pulled):
        result.append(np.outer(pushed, v))
        pushed = pushed @ network.weights[layer]
        if network.biases is not None:
            result.append(total * v)
            pushed += total * network.biases[layer]
    return result


def step(
    network: Network,
    state: State | None,
    X: ArrayLike,
    y: ArrayLike,
    loss: Loss,
    optimizer: Optimizer,
    reduction: str = "mean",
) -> tuple[Network, State]:
    """The network and the optimizer's state after one batch. Pass None as the first state."""
    parameters = network.parameters
    checked_optimizer(optimizer)
    updates, state = optimizer.update(
        gradients(network, X, y, loss, reduction),
        optimizer.init(parameters) if state is None else state,
        parameters,
    )
    moved = [parameter + update for parameter, update in zip(parameters, updates, strict=True)]
    return Network.from_parameters(moved, bias=network.biases is not None), state
