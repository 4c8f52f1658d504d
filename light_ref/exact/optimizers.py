"""The twins of the optimizers, for one parameter at a time.

Each is a generator. It is sent (gradient, learning rate) at every step, and yields what to add to
the parameter. Its local variables are the optimizer's state.
"""

from collections.abc import Generator
from functools import singledispatch
from itertools import count
from typing import Any

from ..arguments import InputError
from ..learning import SGD, Adadelta, Adagrad, Adam, RMSprop

Rule = Generator[Any, tuple[Any, Any], None]

KERAS = ("keras2", "keras3")
EPSILON_UNDER_THE_ROOT = ("keras3", "optax")


def started(optimizer: Any, mp: Any) -> Rule:
    """The rule of `optimizer` in the mpmath context `mp`, ready for its first gradient."""
    rule = _rule(optimizer, mp)
    next(rule)
    return rule


@singledispatch
def _rule(optimizer: Any, mp: Any) -> Rule:
    raise InputError(
        f"exact has no twin of {type(optimizer).__name__}; "
        "pass SGD, Adam, Adagrad, RMSprop or Adadelta"
    )


@_rule.register
def _sgd(optimizer: SGD, mp: Any) -> Rule:
    """A eq. 2, with momentum. Keras scales a gradient as it enters the velocity, PyTorch after."""
    mu, velocity, change = mp.mpf(optimizer.momentum), mp.zero, None
    while True:
        g, eta = yield change
        if optimizer.convention in KERAS:
            change = velocity = mu * velocity - eta * g
        else:
            velocity = mu * velocity + g
            change = -eta * velocity


@_rule.register
def _adam(optimizer: Adam, mp: Any) -> Rule:
    """Keras adds ε to √v before the bias correction, PyTorch and optax after it."""
    beta_1, beta_2 = mp.mpf(optimizer.beta_1), mp.mpf(optimizer.beta_2)
    m, v, change = mp.zero, mp.zero, None
    for t in count(1):
        g, eta = yield change
        m = beta_1 * m + (1 - beta_1) * g
        v = beta_2 * v + (1 - beta_2) * g**2
        correction = mp.sqrt(1 - beta_2**t)
        epsilon = optimizer.epsilon / (correction if optimizer.convention in KERAS else 1)
        change = -eta * m / (1 - beta_1**t) / (mp.sqrt(v) / correction + epsilon)


@_rule.register
def _adagrad(optimizer: Adagrad, mp: Any) -> Rule:
    v, change = mp.mpf(optimizer.initial_accumulator), None
    while True:
        g, eta = yield change
        v += g**2
        change = -eta * g / _root(v, optimizer, mp)


@_rule.register
def _rmsprop(optimizer: RMSprop, mp: Any) -> Rule:
    rho, v, change = mp.mpf(optimizer.rho), mp.zero, None
    while True:
        g, eta = yield change
        v = rho * v + (1 - rho) * g**2
        change = -eta * g / _root(v, optimizer, mp)


@_rule.register
def _adadelta(optimizer: Adadelta, mp: Any) -> Rule:
    rho, epsilon = mp.mpf(optimizer.rho), optimizer.epsilon
    v, u, change = mp.zero, mp.zero, None
    while True:
        g, eta = yield change
        v = rho * v + (1 - rho) * g**2
        delta = g * mp.sqrt(u + epsilon) / mp.sqrt(v + epsilon)
        u = rho * u + (1 - rho) * delta**2
        change = -eta * delta


def _root(v: Any, optimizer: Adagrad | RMSprop, mp: Any) -> Any:
    if optimizer.convention in EPSILON_UNDER_THE_ROOT:
        return mp.sqrt(v + optimizer.epsilon)
    return mp.sqrt(v) + optimizer.epsilon
