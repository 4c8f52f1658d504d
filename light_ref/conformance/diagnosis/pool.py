"""All the results of one function side by side, with what is known of each point."""

from functools import cached_property

import numpy as np

from ...arguments import Floats
from ..judging import Results


class Pool:
    """Flat arrays over the cases of one function of a `Light`, or of one entry of its gradient.

    Its users silence NumPy's warnings: a faulty port's numbers overflow freely.
    """

    def __init__(self, results: Results):
        declaration, points = results.declaration, results.points
        self.declaration, self.points, self.cases = declaration, points, results.cases
        self.precision, self.constant = declaration.precision, declaration.constant
        self.function, self.key, self.name = results.function, results.key, results.name
        self.starts, self.owner = results.starts, results.owner

        self.got, self.truth, self.unit = results.got, results.truth, results.rule.unit
        self.allowed, self.needed = results.allowed, results.needed
        self.failed, self.undecided = results.failed, results.undecided
        self.error = np.abs(self.got - self.truth)
        self.finite = np.isfinite(self.got)

        self.t, self.y, self.q = points.t, points.y, points.parameters["q"]
        self.r, self.E, self.K, self.T, self.anchor, _ = points.light
        self.tau, self.harvested, self.log_N = points.tau, points.harvested, points.log_N
        self.a = self.r - self.E / self.q
        self.exponent = np.where(self.harvested, self.a, self.r) * self.tau
        self.near_critical = np.abs(self.a) < self.r / 8

    @cached_property
    def N(self) -> Floats:
        return np.exp(self.log_N)

    @cached_property
    def complement(self) -> Floats:
        """1 − N."""
        return -np.expm1(self.log_N)

    @property
    def is_loss(self) -> bool:
        return self.function.startswith("cross_entropy")

    @property
    def is_slope(self) -> bool:
        return self.function not in ("value", "cross_entropy")
