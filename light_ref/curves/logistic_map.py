"""The generalized logistic map M(u) = −r u ln_ν(u), and its k-fold composition (B eq. 7)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Floats, InputError, integer, real, real_array
from .generalized import LARGEST_NU
from .wide import select

MAX_K = 10_000
NEGLIGIBLE_NU = 1e-100  # below it, ν or ν ln u changes no digit, and might underflow


def per_capita_growth(L: Any, r: Any, nu: Any) -> Any:
    """M(u)/u = r (1 − u^ν)/ν at u = e^(−L), which is r L at ν = 0. Nothing is checked."""
    exponent = nu * L
    return r * _where(exponent > NEGLIGIBLE_NU, -np.expm1(-exponent) / _where(nu > 0, nu, 1.0), L)


def iterate(u: Any, r: Any, nu: Any) -> Any:
    """M(u) for u > 0, on floats or on arrays. Nothing is checked."""
    growth = 1 - u  # Verhulst's, without the roundings of a logarithm
    if (richards := nu != 1) is not False:
        growth = _where(richards, per_capita_growth(abs(np.log(u)), 1.0, nu), growth)
    return r * u * growth


def _where(condition: Any, yes: Any, no: Any) -> Any:
    """`where`, but quick on one number, since an orbit takes thousands of steps in turn."""
    if isinstance(condition, (bool, np.bool_)):
        return yes if condition else no
    return select(condition, yes, no)


def logistic_map(u: ArrayLike, r: ArrayLike, nu: ArrayLike = 1.0, k: int = 1) -> Floats:
    """M(u) = r u (1 − u^ν)/ν, composed k times, for u in [0, 1]. It is r u (1 − u) at ν = 1.

    u, r and nu broadcast, and NaN in u passes through. For k > 1, r is at most
    `invariant_limit(nu)`. Where the map is chaotic, each fold loses up to a bit:
    `exact.logistic_map` loses none.

    >>> float(logistic_map(0.25, r=4, k=2))
    0.75
    """
    x, rates, shapes = real_array("u", u), real_array("r", r), real_array("nu", nu)
    if entry := first_bad_entry("u", x, (x < 0) | (x > 1)):
        name, number = entry
        raise InputError(f"{name} must lie in [0, 1], not {number}; scale it to (P − a)/(b − a)")
    if entry := first_bad_entry("r", rates, ~((rates > 0) & (rates < np.inf))):
        real(*entry, above=0)
    try:
        np.broadcast_shapes(x.shape, rates.shape, shapes.shape)
    except ValueError:
        raise InputError(
            f"u, r and nu have shapes {x.shape}, {rates.shape} and {shapes.shape}; "
            "they must broadcast"
        ) from None
    k, nu = checked_folds(k, rates, shapes), shapes if shapes.ndim else float(shapes)
    with np.errstate(all="ignore"):
        for _ in range(k):
            # At the limit of r, the peak may round past 1.
            x = np.where(x == 0, 0.0, iterate(np.minimum(x, 1), rates, nu))
    return (np.minimum(x, 1) if k > 1 else x)[()]


def invariant_limit(nu: ArrayLike = 1.0) -> Any:
    """The largest r for which M maps [0, 1] into itself: (1 + ν)^(1 + 1/ν), which is e at ν = 0.

    One ν gives a float, and an array gives an array.

    >>> invariant_limit(1)
    4.0
    """
    nu = real_array("nu", nu)
    if entry := first_bad_entry("nu", nu, ~((nu >= 0) & (nu <= LARGEST_NU))):
        real(*entry, at_least=0, at_most=LARGEST_NU)
    nu = np.maximum(nu, NEGLIGIBLE_NU)
    limit = (1 + nu) * np.exp(np.log1p(nu) / nu)
    return limit if limit.ndim else float(limit)


def checked_folds(k: int, r: Any, nu: Any) -> int:
    """k, if M can be composed that many times at every rate r."""
    k = integer("k", k, at_least=1, at_most=MAX_K)
    r, nu, limit = np.broadcast_arrays(r, nu, invariant_limit(nu))
    beyond = r > limit * (1 + 4 * np.finfo(float).eps)  # the limit, however it was rounded
    if k > 1 and (entry := first_bad_entry("r", r, beyond)):
        name, number = entry
        raise InputError(
            f"with k = {k} and nu = {nu[beyond][0]}, {name} must be at most {limit[beyond][0]}, "
            f"not {number}: past that the map leaves [0, 1] and cannot be composed. Lower r, or "
            "use k=1"
        )
    return k


def first_bad_entry(name: str, values: Floats, bad: Any) -> tuple[str, float] | None:
    """The first entry where `bad` holds, with a name such as "r[2, 0]". None if there is none."""
    if not bad.any():
        return None
    index = np.argwhere(bad)[0].tolist()
    return f"{name}{index or ''}", float(values[tuple(index)])
