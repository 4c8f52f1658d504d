"""SGD and the adaptive baselines, as each of four frameworks defines them.

"keras2" is Keras 2.2.4, which the papers' authors used. An argument left out takes the
convention's default. optax has no default learning rates, so PyTorch's stand in.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arguments import Floats
from .optimizer import Optimizer, Schedule

Defaults = dict[str, tuple[float, ...]]
_KERAS = ("keras2", "keras3")
_EPSILON_INSIDE = ("keras3", "optax")


@dataclass(frozen=True, init=False)
class SGD(Optimizer):
    """θ ← θ − η g (A eq. 2), or with momentum μ (Polyak, 1964):

        Keras            velocity ← μ velocity − η g,    θ ← θ + velocity
        PyTorch, optax   velocity ← μ velocity + g,      θ ← θ − η velocity

    The two differ only when η follows a schedule.

    >>> sgd = SGD(0.5)
    >>> sgd.update([[2.0]], sgd.init([[0.0]]))[0]
    [array([-1.])]
    """

    learning_rate: float | Schedule
    momentum: float
    convention: str

    DEFAULTS: ClassVar[Defaults] = {
        "keras2": (0.01, 0),
        "keras3": (0.01, 0),
        "torch": (0.001, 0),
        "optax": (0.001, 0),
    }

    def __init__(
        self,
        learning_rate: float | Schedule | None = None,
        momentum: float | None = None,
        convention: str = "keras2",
    ):
        self._resolve(convention, learning_rate, momentum)

    @property
    def slots(self) -> dict[str, float]:
        return {"velocity": 0.0} if self.momentum else {}

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        if not self.momentum:
            return -eta * g
        (velocity,) = slots
        velocity *= self.momentum
        if self.convention in _KERAS:
            velocity -= eta * g
            return velocity.copy()
        velocity += g
        return -eta * velocity


@dataclass(frozen=True, init=False)
class Adam(Optimizer):
    """Kingma and Ba, "Adam: A Method for Stochastic Optimization" (2015).

        m ← β₁ m + (1 − β₁) g,    v ← β₂ v + (1 − β₂) g²,    c_i = 1 − β_iᵗ
        Keras            θ ← θ − η (√c₂/c₁) m / (√v + ε)
        PyTorch, optax   θ ← θ − η (m/c₁) / (√(v/c₂) + ε)

    >>> Adam(convention="torch")
    Adam(learning_rate=0.001, beta_1=0.9, beta_2=0.999, epsilon=1e-08, convention='torch')
    """

    learning_rate: float | Schedule
    beta_1: float
    beta_2: float
    epsilon: float
    convention: str

    DEFAULTS: ClassVar[Defaults] = {
        "keras2": (0.001, 0.9, 0.999, 1e-7),
        "keras3": (0.001, 0.9, 0.999, 1e-7),
        "torch": (0.001, 0.9, 0.999, 1e-8),
        "optax": (0.001, 0.9, 0.999, 1e-8),
    }

    def __init__(
        self,
        learning_rate: float | Schedule | None = None,
        beta_1: float | None = None,
        beta_2: float | None = None,
        epsilon: float | None = None,
        convention: str = "keras2",
    ):
        self._resolve(convention, learning_rate, beta_1, beta_2, epsilon)

    @property
    def slots(self) -> dict[str, float]:
        return {"m": 0.0, "v": 0.0}

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        m, v = slots
        _average(m, self.beta_1, g)
        _average(v, self.beta_2, np.square(g))
        c_1, root_c_2 = _one_minus_power(self.beta_1, t), _one_minus_power(self.beta_2, t) ** 0.5
        epsilon = self.epsilon if self.convention in _KERAS else self.epsilon * root_c_2
        return _over_root(m, v, epsilon, inside=False, times=eta * (-root_c_2 / c_1))


@dataclass(frozen=True, init=False)
class Adagrad(Optimizer):
    """Duchi, Hazan and Singer, "Adaptive Subgradient Methods ..." (2011).

        v ← v + g², from `initial_accumulator`
        Keras 2, PyTorch   θ ← θ − η g / (√v + ε)
        Keras 3, optax     θ ← θ − η g / √(v + ε)

    >>> Adagrad(convention="keras3")
    Adagrad(learning_rate=0.001, epsilon=1e-07, initial_accumulator=0.1, convention='keras3')
    """

    learning_rate: float | Schedule
    epsilon: float
    initial_accumulator: float
    convention: str

    DEFAULTS: ClassVar[Defaults] = {
        "keras2": (0.01, 1e-7, 0),
        "keras3": (0.001, 1e-7, 0.1),
        "torch": (0.01, 1e-10, 0),
        "optax": (0.01, 1e-7, 0.1),
    }

    def __init__(
        self,
        learning_rate: float | Schedule | None = None,
        epsilon: float | None = None,
        initial_accumulator: float | None = None,
        convention: str = "keras2",
    ):
        self._resolve(convention, learning_rate, epsilon, initial_accumulator)

    @property
    def slots(self) -> dict[str, float]:
        return {"v": self.initial_accumulator}

    @property
    def epsilon_inside(self) -> bool:
        """Whether ε stands under the root."""
        return self.convention in _EPSILON_INSIDE

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        (v,) = slots
        v += np.square(g)
        return _over_root(g, v, self.epsilon, self.epsilon_inside, times=-eta)


@dataclass(frozen=True, init=False)
class _MeanSquare(Optimizer):
    """The fields that RMSprop and Adadelta share."""

    learning_rate: float | Schedule
    rho: float
    epsilon: float
    convention: str

    def __init__(
        self,
        learning_rate: float | Schedule | None = None,
        rho: float | None = None,
        epsilon: float | None = None,
        convention: str = "keras2",
    ):
        self._resolve(convention, learning_rate, rho, epsilon)


class RMSprop(_MeanSquare):
    """Tieleman and Hinton, "Neural Networks for Machine Learning", lecture 6 (2012).

        v ← ρ v + (1 − ρ) g²
        Keras 2, PyTorch   θ ← θ − η g / (√v + ε)
        Keras 3, optax     θ ← θ − η g / √(v + ε)

    >>> RMSprop(convention="torch")
    RMSprop(learning_rate=0.01, rho=0.99, epsilon=1e-08, convention='torch')
    """

    DEFAULTS: ClassVar[Defaults] = {
        "keras2": (0.001, 0.9, 1e-7),
        "keras3": (0.001, 0.9, 1e-7),
        "torch": (0.01, 0.99, 1e-8),
        "optax": (0.01, 0.9, 1e-8),
    }

    @property
    def slots(self) -> dict[str, float]:
        return {"v": 0.0}

    @property
    def epsilon_inside(self) -> bool:
        """Whether ε stands under the root."""
        return self.convention in _EPSILON_INSIDE

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        (v,) = slots
        _average(v, self.rho, np.square(g))
        return _over_root(g, v, self.epsilon, self.epsilon_inside, times=-eta)


class Adadelta(_MeanSquare):
    """Zeiler, "ADADELTA: An Adaptive Learning Rate Method" (2012). One rule in every convention:

        v ← ρ v + (1 − ρ) g²,    Δ = g √(u + ε) / √(v + ε),    u ← ρ u + (1 − ρ) Δ²,    θ ← θ − η Δ

    >>> Adadelta()
    Adadelta(learning_rate=1.0, rho=0.95, epsilon=1e-07, convention='keras2')
    """

    DEFAULTS: ClassVar[Defaults] = {
        "keras2": (1, 0.95, 1e-7),
        "keras3": (0.001, 0.95, 1e-7),
        "torch": (1, 0.9, 1e-6),
        "optax": (1, 0.9, 1e-6),
    }

    @property
    def slots(self) -> dict[str, float]:
        return {"v": 0.0, "u": 0.0}

    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        v, u = slots
        _average(v, self.rho, np.square(g))
        delta = _over_root(g, v, self.epsilon, inside=True, times=np.sqrt(u + self.epsilon))
        _average(u, self.rho, np.square(delta))
        return -eta * delta


BY_NAME = {rule.__name__.lower(): rule for rule in (SGD, Adam, Adagrad, Adadelta, RMSprop)}


def _average(mean: Floats, decay: float, sample: Floats) -> None:
    mean *= decay
    mean += (1 - decay) * sample


def _over_root(x: Floats, v: Floats, epsilon: float, inside: bool, times: float | Floats) -> Floats:
    """x/√(v + ε) or x/(√v + ε), scaled."""
    return x / (np.sqrt(v + epsilon) if inside else np.sqrt(v) + epsilon) * times


def _one_minus_power(beta: float, t: int) -> float:
    """1 − βᵗ, without the cancellation that costs three digits at β = 0.999."""
    return -math.expm1(t * math.log(beta)) if beta else 1.0
