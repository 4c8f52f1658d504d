"""The same mathematics with proven error bounds: to any number of digits, or correctly rounded.

It reads only the raw parameters of curves, losses and optimizers, and shares no arithmetic with
them. mpmath's global precision is neither read nor changed.
"""

from .arithmetic import MAX_BITS
from .backpropagation import MAX_REPLAY_WORK, Replay, replay
from .digits import (
    convergence_rate,
    derivative,
    equilibria,
    log,
    log_complement,
    log_derivative,
    loss,
    loss_derivative,
    msy,
    parameter_gradient,
    second_derivative,
    sustainable_yield,
    value,
)
from .errors import PrecisionError, RangeError
from .growing import growing_step_size, logistic_map
from .inputs import MAX_DIGITS
from .rounding import round_to, rounded
from .sensitivity import sensitivities

__all__ = [
    "MAX_BITS",
    "MAX_DIGITS",
    "MAX_REPLAY_WORK",
    "PrecisionError",
    "RangeError",
    "Replay",
    "convergence_rate",
    "derivative",
    "equilibria",
    "growing_step_size",
    "log",
    "log_complement",
    "log_derivative",
    "logistic_map",
    "loss",
    "loss_derivative",
    "msy",
    "parameter_gradient",
    "replay",
    "round_to",
    "rounded",
    "second_derivative",
    "sensitivities",
    "sustainable_yield",
    "value",
]
