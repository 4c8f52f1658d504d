"""Where a quantity stops existing: the pole of a curve harvested always, and W's branch point."""

from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
from mpmath import exp, expm1, log, log1p, nan

from ..arguments import Floats
from .oracles import inexact_inputs


def distance_to_edge(quantity: str, curve: Any, t: Floats, eps: float) -> Floats:
    """The least C at which moving the inputs by C · eps takes t across the edge."""
    is_rate = quantity == "convergence_rate"
    has_pole = getattr(curve, "harvest", "after") == "always" and curve.nu > 0
    edge = locate_edge(curve, is_rate) if is_rate or has_pole else None
    if edge is None:
        return np.full(t.shape, np.inf)
    place, size = edge
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(t), np.abs(t - place) / (eps * size), np.inf)


@lru_cache(maxsize=64)
def locate_edge(curve: Any, is_rate: bool = False) -> tuple[float, float] | None:
    """The edge's t and its size |t| + Σ |x ∂t/∂x|, or None if there is no edge."""
    with mpmath.workdps(60):
        x = {name: mpmath.mpf(number) for name, number in curve.parameters.items() if number}
        x = {"E": 0, "T": 0, **x, "nu": 1 / x["q"]}
        place, step = _edge(x, is_rate), mpmath.mpf(2) ** -100
        if isinstance(place, mpmath.mpc) or not mpmath.isfinite(place):
            return None
        names = [name for name in inexact_inputs(curve) if name != "epsilon"]
        moved = [_edge({**x, name: x[name] * (1 + step)}, is_rate) for name in names]
        return float(place), float(abs(place) + sum(abs(m - place) for m in moved) / step)


def _edge(x: dict[str, Any], is_rate: bool) -> Any:
    r, E, T, nu = x["r"], x["E"], x["T"], x["nu"]
    L = log(x["K"] / x["N_0" if "N_0" in x else "N_T"])
    if "N_0" in x:  # carry the anchor along the unharvested curve to T
        L = log1p(expm1(nu * L) * exp(-r * T)) / nu if nu else L * exp(-r * T)
    if is_rate:  # W's argument c e^(E/r)/t is −1/e
        c = (expm1(-nu * L) / nu if nu else -L) + E / r
        return -c * exp(1 + E / r) if c < 0 else nan
    a, u = r - nu * E, exp(-nu * L)  # (N_T/N)^ν = e^(−aτ) + r u τ exprel(−aτ) is 0
    return T + (log1p(-a / (r * u)) / a if a else -1 / (r * u))
