"""The twins of the optimizers, for one parameter at a time.

Each rule is a generator. It is sent (gradient, learning rate) at every step, and yields what to
add to the parameter. Its local variables are the optimizer's state. It is given every field of
its optimizer by name, so an option that it does not know is an error.
"""

from collections.abc import Callable, Generator
from dataclasses import fields
from itertools import count
from typing import Any

from ..arguments import InputError
from ..learning import SGD, Adadelta, Adagrad, Adam, AdamW, RMSprop

Rule = Generator[Any, tuple[Any, Any], None]

KERAS = ("keras2", "keras3")
EPSILON_UNDER_THE_ROOT = ("keras3", "optax")


def _sgd(mp: Any, convention: str, momentum: Any, nesterov: bool) -> Rule:
    """A eq. 2, with momentum. Keras scales a gradient as it enters the velocity, PyTorch after."""
    velocity, change = 0, None
    while True:
        g, eta = yield change
        before, after = (eta, 1) if convention in KERAS else (1, eta)
        velocity = momentum * velocity - before * g
        change = after * (momentum * velocity - before * g if nesterov else velocity)


def _adam(mp: Any, convention: str, beta_1: Any, beta_2: Any, epsilon: Any, amsgrad: bool) -> Rule:
    """Keras adds ε to √v before the bias correction, PyTorch and optax after it.

    AMSGrad takes the largest v so far: after the correction in optax, and otherwise before it.
    """
    m, v, largest, change = 0, 0, 0, None
    for t in count(1):
        g, eta = yield change
        m = beta_1 * m + (1 - beta_1) * g
        v = beta_2 * v + (1 - beta_2) * g**2
        correction = 1 - beta_2**t
        if not amsgrad:
            v_hat = v / correction
        elif convention == "optax":
            v_hat = largest = max(largest, v / correction)
        else:
            largest = max(largest, v)
            v_hat = largest / correction
        added = epsilon / mp.sqrt(correction) if convention in KERAS else epsilon
        change = -eta * m / (1 - beta_1**t) / (mp.sqrt(v_hat) + added)


def _adagrad(mp: Any, convention: str, initial_accumulator: Any, epsilon: Any) -> Rule:
    v, change = initial_accumulator, None
    while True:
        g, eta = yield change
        v += g**2
        change = -eta * g / _root(mp, v, epsilon, convention)


def _rmsprop(
    mp: Any, convention: str, rho: Any, epsilon: Any, momentum: Any, centered: bool
) -> Rule:
    """PyTorch scales the velocity by the rate, and the others scale what enters it."""
    m, v, velocity, change = 0, 0, 0, None
    while True:
        g, eta = yield change
        m = rho * m + (1 - rho) * g
        v = rho * v + (1 - rho) * g**2
        variance = max(v - m**2, 0) if centered else v
        before, after = (1, eta) if convention == "torch" else (eta, 1)
        velocity = momentum * velocity - before * g / _root(mp, variance, epsilon, convention)
        change = after * velocity


def _adadelta(mp: Any, convention: str, rho: Any, epsilon: Any) -> Rule:
    v, u, change = 0, 0, None
    while True:
        g, eta = yield change
        v = rho * v + (1 - rho) * g**2
        delta = g * mp.sqrt(u + epsilon) / mp.sqrt(v + epsilon)
        u = rho * u + (1 - rho) * delta**2
        change = -eta * delta


def _root(mp: Any, v: Any, epsilon: Any, convention: str) -> Any:
    return mp.sqrt(v + epsilon) if convention in EPSILON_UNDER_THE_ROOT else mp.sqrt(v) + epsilon


# By exact class, since a subclass may follow another rule.
RULES: dict[type, Callable[..., Rule]] = {
    SGD: _sgd,
    Adam: _adam,
    AdamW: _adam,
    Adagrad: _adagrad,
    RMSprop: _rmsprop,
    Adadelta: _adadelta,
}


class OptimizerTwin:
    """The state of `optimizer` for one parameter, in the mpmath context `mp`."""

    def __init__(self, optimizer: Any, mp: Any) -> None:
        if type(optimizer) not in RULES:
            raise InputError(
                f"exact has no twin of {type(optimizer).__name__}; "
                f"pass one of {', '.join(kind.__name__ for kind in RULES)}"
            )
        given = {field.name: getattr(optimizer, field.name) for field in fields(optimizer)}
        options = {name: mp.convert(x) if type(x) is float else x for name, x in given.items()}
        del options["learning_rate"]  # it comes with each step
        self.weight_decay = options.pop("weight_decay")
        self.decoupled = type(optimizer) is AdamW or optimizer.convention in KERAS
        self.rule = RULES[type(optimizer)](mp, **options)
        next(self.rule)

    def change(self, g: Any, theta: Any, eta: Any) -> Any:
        """What to add to the parameter θ, whose gradient is g."""
        if self.decoupled:
            return self.rule.send((g, eta)) - eta * self.weight_decay * theta
        return self.rule.send((g + self.weight_decay * theta, eta))
