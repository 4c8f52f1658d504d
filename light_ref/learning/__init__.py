"""Losses, linear networks, optimizers and training."""

from .descent import gradients, step
from .growing import GrowingRun, candidate_rates, growing_descent
from .growing_loss import GrowingLoss
from .jobs import MAX_RESULT_BYTES, MAX_RUNS
from .labels import Labels
from .loss import Loss
from .losses import CrossEntropy, Deficit, Excess, LogMargin
from .network import MAX_HIDDEN_LAYERS, MAX_WEIGHTS, MAX_WIDTH, Network
from .optimizer import Optimizer, State
from .optimizers import SGD, Adadelta, Adagrad, Adam, RMSprop
from .run import DivergenceError, History, Run
from .stack.batches import orders
from .theorem.flow import Flow, gradient_flow
from .theorem.max_margin import MaxMargin, max_margin
from .theorem.smoothness import NotSmoothError, safe_step, smoothness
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
    "CrossEntropy",
    "Deficit",
    "DivergenceError",
    "Excess",
    "Flow",
    "GrowingLoss",
    "GrowingRun",
    "History",
    "Labels",
    "LogMargin",
    "Loss",
    "MaxMargin",
    "Network",
    "NotSmoothError",
    "Optimizer",
    "RMSprop",
    "Run",
    "State",
    "candidate_rates",
    "gradient_flow",
    "gradients",
    "growing_descent",
    "max_margin",
    "orders",
    "safe_step",
    "smoothness",
    "step",
    "train",
    "train_many",
]
