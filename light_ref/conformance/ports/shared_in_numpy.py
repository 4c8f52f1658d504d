"""What the ports in NumPy have in common. `source` writes it into each."""

import numpy as np


def times(x, y):
    """x y, which is 0 at x = 0 even if y is infinite."""
    return np.where(x == 0, 0, x * y)


def ramp(b, x):
    """(1 − e^(−bx))/b for b, x ≥ 0, which is x at b = 0."""
    return np.where(times(b, x) < 1e-18, x, -np.expm1(-b * x) / b)


def stored(result, t):
    """The result in t's dtype. It is NaN where t is, even if a factor of it is 0."""
    if isinstance(result, dict):
        return {name: stored(entry, t) for name, entry in result.items()}
    return np.where(np.isnan(t), t, result).astype(t.dtype)


def hazard(c):
    """N′/(1 − N)"""
    return np.where(c.tail, c.r, c.slope / -np.expm1(c.log_N))
