"""A small separable sample and the logistic loss, for claims about descent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import mp, mpf

from .evidence import Evidence, Number, equal

Array = Any  # a NumPy array of mpmath numbers


def array(numbers: Any) -> Array:
    return np.frompyfunc(mpf, 1, 1)(np.asarray(numbers, dtype=object))


# Every norm is below 1, as both papers assume, and (1, 0) separates the classes.
X = array([[0.75, 0.25], [0.5, -0.625], [-0.375, 0.5], [-0.625, -0.25]])
Y = array([1, 1, -1, -1])
FOLDED = Y[:, None] * X  # each label folded into its sample, so that all labels are 1
THETA = array([0.5, -0.25])
LAYERS = array([[0.5, -0.25], [0.125, 0.75]]), array([[0.625], [-0.5]])
ETA = 0.5

logistic = np.frompyfunc(lambda t: mp.log1p(mp.exp(-t)), 1, 1)
logistic_slope = np.frompyfunc(lambda t: -1 / (1 + mp.exp(t)), 1, 1)


def total_loss(theta: Array, rows: Array = FOLDED) -> Number:
    """A eq. 1 and B eq. 2, with labels ±1 and the logistic loss."""
    return mp.fsum(logistic(rows @ theta))


def gradient(f: Callable[[Array], Number], at: Array) -> Array:
    """The gradient of f, by numerical differentiation."""
    units = np.eye(at.size, dtype=int).reshape(at.size, *at.shape)
    return array([mp.diff(lambda h, e=e: f(at + e * h), 0) for e in units]).reshape(at.shape)


def equal_arrays(case: str, claimed: Array, found: Array, tolerance: Number = None) -> Evidence:
    """The entry in which two arrays differ most."""
    pairs = zip(np.ravel(claimed), np.ravel(found), strict=True)
    return max((equal(case, a, b, tolerance) for a, b in pairs), key=lambda e: e.residual or 0)
