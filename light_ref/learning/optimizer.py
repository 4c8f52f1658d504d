"""What every optimizer offers: a pure init/update pair around one elementwise rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, choice, real, real_array

Schedule = Callable[[int], float]

_DECAY = {"at_least": 0, "below": 1}
_BOUNDS: dict[str, dict[str, int]] = {
    "learning_rate": {"at_least": 0},
    "initial_accumulator": {"at_least": 0},
    "epsilon": {"above": 0},  # at 0 a zero gradient gives 0/0
    "momentum": _DECAY,
    "beta_1": _DECAY,
    "beta_2": _DECAY,
    "rho": _DECAY,
}


class State(NamedTuple):
    """The number of steps taken, and for each named slot an array for each parameter."""

    step: int
    slots: dict[str, list[Floats]]


class Optimizer(ABC):
    """A frozen dataclass with `learning_rate` first and `convention` last, all resolved."""

    learning_rate: float | Schedule
    convention: str

    #: For each convention, the defaults of the fields in their order.
    DEFAULTS: ClassVar[Mapping[str, tuple[float, ...]]]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    @abstractmethod
    def slots(self) -> dict[str, float]:
        """The names of the arrays kept between steps, each with the value it starts from."""

    @abstractmethod
    def change(self, g: Floats, slots: Sequence[Floats], eta: float | Floats, t: int) -> Floats:
        """What step t = 1, 2, ... adds to parameters of gradient g. Advances `slots` in place."""

    @property
    def rule(self) -> Hashable:
        """Equal for optimizers that differ in their learning rate alone."""
        return type(self), *(getattr(self, field.name) for field in fields(self)[1:])

    def rate(self, step: int) -> float:
        """The learning rate once `step` steps have been taken."""
        if callable(self.learning_rate):
            return real(f"learning_rate({step})", self.learning_rate(step), at_least=0)
        return self.learning_rate

    def init(self, parameters: Sequence[ArrayLike]) -> State:
        """The state before the first step."""
        shapes = [np.shape(parameter) for parameter in parameters]
        starts = self.slots.items()
        return State(0, {name: [np.full(s, start) for s in shapes] for name, start in starts})

    def update(self, gradients: Sequence[ArrayLike], state: State) -> tuple[list[Floats], State]:
        """What to add to each parameter, and the next state. No argument is modified."""
        arrays = [real_array("gradients", g) for g in gradients]
        wanted = {name: [g.shape for g in arrays] for name in self.slots}
        if not isinstance(state, State) or wanted != {
            name: [np.shape(array) for array in slot] for name, slot in state.slots.items()
        }:
            raise InputError(
                f"state must be a State with slots of the shapes {wanted}; "
                "start from this optimizer's init(parameters)"
            )
        slots = {
            name: [real_array("state", a).copy() for a in state.slots[name]] for name in wanted
        }
        eta, t = self.rate(state.step), state.step + 1
        updates = [
            self.change(g, [slot[i] for slot in slots.values()], eta, t)
            for i, g in enumerate(arrays)
        ]
        return updates, State(t, slots)

    def _resolve(self, convention: str, *given: float | Schedule | None) -> None:
        defaults = self.DEFAULTS[choice("convention", convention, self.DEFAULTS)]
        for field, value, default in zip(fields(self)[:-1], given, defaults, strict=True):
            if not (field.name == "learning_rate" and callable(value)):
                value = real(field.name, default if value is None else value, **_BOUNDS[field.name])
            object.__setattr__(self, field.name, value)
        object.__setattr__(self, "convention", convention)


def checked_optimizer(optimizer: Any) -> Optimizer:
    """`optimizer`, if it is one."""
    if not isinstance(optimizer, Optimizer):
        raise InputError(f"optimizer must be one such as SGD(0.01) or Adam(), not {optimizer!r}")
    return optimizer
