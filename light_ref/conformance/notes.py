"""Remarks on a port that do not change its verdict."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from .behaviour import SCALAR, Behaviour
from .case import Case
from .judging import Judged
from .port import NAMES, Fault


def notes(
    behaviour: Behaviour, values: Sequence[Sequence[Judged]], strange_keys: Collection[str]
) -> list[str]:
    port, found = behaviour.port, []
    if not port.functions:
        found.append(
            f"the port has none of the functions {', '.join(NAMES)}. To check a function or "
            "object of another name, give file.py:name."
        )
    if strange_keys:
        found.append(f"the gradient's keys {sorted(strange_keys)} are unknown and not checked.")
    is_right = bool(values) and not any(part.failed.any() for (part,) in values)
    if (
        is_right
        and behaviour.declaration.domain != "extreme"
        and (odd := _odd(behaviour, values[0]))
    ):
        found.append(f'value is wrong {" and ".join(odd)}, which only domain="extreme" counts.')
    if port.printed:
        found.append(f"the port prints, and that was set aside: {port.printed[:60]!r}")
    return found


def _odd(behaviour: Behaviour, parts: Sequence[Judged]) -> list[str]:
    """The unusual inputs that the port's value gets wrong."""
    case, wrong = parts[0].case, []
    for name, points in {"at t = ±inf": [-math.inf, math.inf], "at t = NaN": [math.nan]}.items():
        probe = Case("value", case.parameters, np.array(points, case.t.dtype))
        try:
            if behaviour.judged(probe)[0].failed.any():
                wrong.append(name)
        except Fault:
            wrong.append(name)
    if behaviour.laid_out(parts, np.array([case.t.size // 2]), SCALAR):
        wrong.append(SCALAR.region)
    return wrong
