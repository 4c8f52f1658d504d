"""Equilibria and yields of proportional harvesting (A §3), for every q."""

import math
from typing import Any

from ..arguments import InputError
from .inputs import Real
from .light import LightTwin, a_sign
from .numbers.number import Number


def equilibrium(curve: Any, E: Real) -> Number:
    """The stable equilibrium under the rate E: K (1 − νE/r)^q, or 0 from νE = r on."""
    light = _light(curve)
    if not 0 <= E < math.inf:
        raise InputError("E must be a finite number, at least 0")
    if a_sign(light.curve, E) <= 0:
        return light.arithmetic.number(0)
    return _equilibrium(light, light.arithmetic.parameter("t", E))


def sustainable_yield(curve: Any, E: Real) -> Number:
    """H = E N*(E)."""
    return equilibrium(curve, E) * curve.arithmetic.parameter("t", E)


def maximum_yield(curve: Any, name: str) -> Number:
    """E*, N* or H*. dH/dE = 0 gives r − νE = E, so E* = r/(1 + ν)."""
    light = _light(curve)
    E = light.r if light.q is None else light.r * light.q / (light.q + 1)
    if name == "E":
        return E
    N = _equilibrium(light, E)
    return N if name == "N" else E * N


def _equilibrium(light: LightTwin, E: Number) -> Number:
    if light.q is None:
        return light.K * (-E / light.r).exp()
    return light.K * (1 - E / (light.r * light.q)).power(light.q)


def _light(curve: Any) -> LightTwin:
    if not isinstance(curve, LightTwin):
        raise InputError("equilibria and yields belong to the differential equation; pass a Light")
    return curve
