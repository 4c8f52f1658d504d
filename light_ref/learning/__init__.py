"""Losses, linear networks, optimizers and training."""

from .descent import gradients, step
from .jobs import MAX_RESULT_BYTES, MAX_RUNS
from .labels import Labels
from .loss import Loss
from .network import MAX_HIDDEN_LAYERS, MAX_WEIGHTS, MAX_WIDTH, Network
from .optimizer import Optimizer, State
from .optimizers import SGD, Adadelta, Adagrad, Adam, RMSprop
from .run import DivergenceError, History, Run
from .stack.batches import orders
from .training import train, train_many

__all__ = [
    "MAX_HIDDEN_LAYERS",
    "MAX_RESULT_BYTES",
    "MAX_RUNS",
    "MAX_WEIGHTS",
    "MAX_WIDTH",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "DivergenceError",
    "History",
    "Labels",
    "Loss",
    "Network",
    "Optimizer",
    "RMSprop",
    "Run",
    "State",
    "gradients",
    "orders",
    "step",
    "train",
    "train_many",
]
