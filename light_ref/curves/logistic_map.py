"""The generalized logistic map M(u) = −r u ln_ν(u), and its k-fold composition (B eq. 7)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, integer, real, real_array
from .generalized import LARGEST_NU
from .wide import Number

MAX_K = 10_000
NEGLIGIBLE_NU = 1e-100  # below it, ν ln u could underflow, and ν changes no digit


def invariant_limit(nu: float = 1.0) -> float:
    """The largest r for which M maps [0, 1] into itself: (1 + ν)^(1 + 1/ν), which is e at ν = 0.

    >>> invariant_limit(1)
    4.0
    """
    nu = real("nu", nu, at_least=0, at_most=LARGEST_NU)
    return (1 + nu) * math.exp(math.log1p(nu) / nu) if nu else math.e


def checked_folds(k: int, r: float, nu: float) -> int:
    """k, if M can be composed that many times at the rate r."""
    k, limit = integer("k", k, at_least=1, at_most=MAX_K), invariant_limit(nu)
    if k > 1 and r > limit * (1 + 4 * np.finfo(float).eps):  # the limit, however it was rounded
        raise InputError(
            f"with k = {k} and nu = {nu}, r must be at most {limit}, not {r}: past that the map "
            "leaves [0, 1] and cannot be composed. Lower r, or use k=1"
        )
    return k


def per_capita(depth: Number, r: Number, nu: Number | None) -> Number:
    """M(u)/u at u = e^(−depth). None stands for ν = 0."""
    return r * (depth if nu is None else -np.expm1(-nu * depth) / nu)


def logistic_map(u: ArrayLike, r: ArrayLike, nu: float = 1.0, k: int = 1) -> Floats:
    """M(u) = r u (1 − u^ν)/ν, composed k times, for u in [0, 1]. It is r u (1 − u) at ν = 1.

    u and r broadcast, and NaN in u passes through. For k > 1, r is at most `invariant_limit(nu)`.
    Where the map is chaotic, each fold loses up to a bit: `exact.logistic_map` loses none.

    >>> float(logistic_map(0.25, r=4, k=2))
    0.75
    """
    x, rates, nu = real_array("u", u), real_array("r", r), real("nu", nu)
    if (outside := (x < 0) | (x > 1)).any():
        raise InputError(f"u must lie in [0, 1], not {x[outside][0]}; scale it to (P − a)/(b − a)")
    real("r", rates.min(initial=1), above=0)
    k = checked_folds(k, real("r", rates.max(initial=0)), nu)
    try:
        np.broadcast_shapes(x.shape, rates.shape)
    except ValueError:
        raise InputError(
            f"u has shape {x.shape} and r has shape {rates.shape}; they must broadcast"
        ) from None
    shape = nu if nu > NEGLIGIBLE_NU else None
    with np.errstate(all="ignore"):
        for _ in range(k):
            x = np.minimum(x, 1)  # at the limit of r, the peak may round past 1
            growth = 1 - x if nu == 1 else per_capita(np.abs(np.log(x)), 1, shape)
            x = np.where(x == 0, 0.0, rates * x * growth)
    return (np.minimum(x, 1) if k > 1 else x)[()]
