"""The curves as users write them, for `xp` any of numpy, torch and jax.numpy.

Give PyTorch its E as a float64 tensor: a Python number times a mask would be float32.
"""

import math
from collections.abc import Callable
from typing import Any

T, N_T = 0.1, 0.5  # with K = 1

Formula = Callable[[Any, Any, Any, Any], Any]


def verhulst(xp: Any, t: Any, r: Any, E: Any) -> Any:
    """A eq. 6."""
    a = r - E
    s = a / r
    return s / (1 + (s / N_T - 1) * xp.exp(-a * (t - T)))


def gompertz(xp: Any, t: Any, r: Any, E: Any) -> Any:
    """A eq. 8."""
    share = E / r
    return xp.exp((math.log(N_T) + share) * xp.exp(-r * (t - T)) - share)


def branched(formula: Formula, xp: Any, t: Any, r: Any, E: Any) -> Any:
    """Harvesting from T on, the naive way: both pieces, and a choice between them."""
    return xp.where(t >= T, formula(xp, t, r, E), formula(xp, t, r, 0))


def masked(formula: Formula, xp: Any, t: Any, r: Any, E: Any) -> Any:
    """The same in one piece, which is faster."""
    return formula(xp, t, r, E * (t >= T))


def cross_entropy(xp: Any, z: Any, y: Any, r: Any, E: Any) -> Any:
    N = masked(verhulst, xp, z, r, E)
    return -(y * xp.log(N) + (1 - y) * xp.log(1 - N))
