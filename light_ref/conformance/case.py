"""One call of one of a port's functions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..arguments import Floats, InputError, choice
from ..curves import Light
from ..learning.losses import CrossEntropy
from .declaration import Declaration
from .precision import Array

# Each function of a port, with its name in `exact`.
QUANTITIES = {
    "value": "value",
    "derivative": "derivative",
    "cross_entropy": "loss",
    "cross_entropy_derivative": "loss_derivative",
    "parameter_gradient": "parameter_gradient",
}
FUNCTIONS = tuple(QUANTITIES)
LOSSES = ("cross_entropy", "cross_entropy_derivative")


@dataclass(frozen=True, eq=False)
class Case:
    """`function(t, **parameters)`, or `function(t, y, **parameters)` for a loss."""

    function: str
    parameters: Mapping[str, float]
    t: Array
    y: Array | None = None

    def __post_init__(self) -> None:
        choice("function", self.function, FUNCTIONS)
        if (self.y is None) == (self.function in LOSSES):
            raise InputError(f"labels y go with the losses, and only with them: {self.function}")
        for name in ("t", "y") if self.y is not None else ("t",):
            array = np.array(getattr(self, name))
            array.flags.writeable = False  # references are cached by case
            object.__setattr__(self, name, array)
        if self.t.ndim != 1 or (self.y is not None and self.y.shape != self.t.shape):
            raise InputError("a case takes a flat array t, and one label a point; ravel them")

    @property
    def arguments(self) -> tuple[Array, ...]:
        return (self.t,) if self.y is None else (self.t, self.y)

    @property
    def points(self) -> tuple[Floats, Floats | None]:
        """t and y in float64."""
        return self.t.astype(float), None if self.y is None else self.y.astype(float)

    def at(self, index: Any) -> "Case":
        """The same call on some of the points."""
        return Case(self.function, self.parameters, *(x[index] for x in self.arguments))

    def curve(self, declaration: Declaration) -> Light:
        return curve_with(declaration.harvest, **self.parameters)

    def subject(self, declaration: Declaration) -> Any:
        """The curve or the loss that this case is about."""
        curve = self.curve(declaration)
        return curve if self.y is None else CrossEntropy(curve, declaration.clip)


@lru_cache(maxsize=1024)
def curve_with(harvest: str, **parameters: float) -> Light:
    """The curve that a port's keywords describe."""
    build: Any = Light.from_initial if "N_0" in parameters else Light
    return build(**parameters, harvest=harvest)
