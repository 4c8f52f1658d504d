"""A case, answered as a mistaken port would answer it."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...arguments import Floats, InputError
from ...curves import Definition1
from ...learning.losses import CrossEntropy
from ..case import Case
from ..declaration import Declaration
from ..families import FAMILIES


@lru_cache(maxsize=1024)
def curve_with(harvest: str, **parameters: float) -> Any:
    return FAMILIES["light"].build(parameters, harvest)


class Query:
    """A case, and the means to answer it with something else in place of its curve."""

    def __init__(self, declaration: Declaration, case: Case, key: str | None = None):
        self.declaration, self.function, self.key = declaration, case.function, key
        self.p = dict(case.parameters)
        self.t = case.t.astype(float)
        self.y: Any = None if case.y is None else case.y.astype(float)
        self.curve = curve_with(declaration.harvest, **self.p)
        self.after = self.t >= self.curve.T

    def on(self, curve: Any, t: Any = None, y: Any = None, clip: float | None = None) -> Floats:
        t, y = self.t if t is None else t, self.y if y is None else y
        if self.key:
            return self.entry(curve, self.key.replace(self.curve.anchor, curve.anchor))
        if y is None:
            return curve(t) if self.function == "value" else curve.derivative(t)
        try:
            loss = CrossEntropy(curve, self.declaration.clip if clip is None else clip)
        except InputError:  # the wrong curve passes 1 somewhere
            return self.of(curve(t), curve.derivative(t))
        return loss(t, y) if self.function == "cross_entropy" else loss.derivative(t, y)

    def entry(self, curve: Any, key: str) -> Floats:
        return _gradient(curve, self.t.tobytes())[key]

    def of(self, N: Floats, slope: Floats) -> Floats:
        """The answer of a port that has these for N and N′."""
        if self.key:
            raise InputError("a gradient does not follow from N and N′")
        if self.y is None:
            return N if self.function == "value" else slope
        if self.function == "cross_entropy":
            return np.where(self.y == 1, -np.log(N), -np.log1p(-N))
        return self.slope_of(slope, N)

    def slope_of(self, slope: Floats, N: Floats) -> Floats:
        return slope if self.y is None else np.where(self.y == 1, -slope / N, slope / (1 - N))

    def changed(self, harvest: str | None = None, **changes: float) -> Floats:
        curve = curve_with(harvest or self.declaration.harvest, **(self.p | changes))
        return self.truth if curve == self.curve else self.on(curve)

    def reanchored(self, **changes: float) -> Floats:
        p = self.p | changes
        p["N_0" if self.curve.anchor == "N_T" else "N_T"] = p.pop(self.curve.anchor)
        return self.on(curve_with(self.declaration.harvest, **p))

    def switched(self, on: Any, **changes: float) -> Floats:
        """Harvested where `on` holds."""
        return np.where(on, self.changed("always", **changes), self.changed(None, E=0, **changes))

    def eq9(self, before: bool, epsilon: float | None = None) -> Floats:
        whole = self.on(Definition1(**self.p, epsilon=epsilon))
        return np.where(self.after | before, whole, self.on(Definition1(**self.p | {"E": 0})))

    def differenced(self, value: Callable[[Floats], Floats]) -> Floats:
        return self.of(value(self.t), (value(self.t + 1e-6) - value(self.t - 1e-6)) / 2e-6)

    @cached_property
    def truth(self) -> Floats:
        return self.on(self.curve)

    @cached_property
    def N(self) -> Floats:
        return self.curve(self.t)


@lru_cache(maxsize=512)
def _gradient(curve: Any, t: bytes) -> dict[str, Floats]:
    """Each entry of a gradient is diagnosed alone, on much the same cases."""
    return curve.parameter_gradient(np.frombuffer(t))
