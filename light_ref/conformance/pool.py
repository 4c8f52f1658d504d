"""All the results of one function side by side, with what is known of each point."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ..arguments import Floats
from .batch import Batch
from .declaration import Declaration
from .judging import Judged, batch_of
from .precision import Array


class Pool:
    """Flat arrays over the cases of one function, or of one entry of the parameter gradient.

    Its users silence NumPy's warnings: a faulty port's numbers overflow freely.
    """

    def __init__(self, declaration: Declaration, parts: Sequence[Judged]):
        self.declaration, self.parts = declaration, parts
        self.precision, self.constant = declaration.precision, declaration.constant
        self.function, self.key, self.name = parts[0].case.function, parts[0].key, parts[0].name
        sizes = [part.got.size for part in parts]
        self.starts = np.cumsum([0, *sizes])
        self.owner = np.repeat(np.arange(len(parts)), sizes)

        self.got = self.join(lambda part: part.got)
        self.truth = self.join(lambda part: part.rule.truth)
        self.unit = self.join(lambda part: part.rule.unit)
        self.allowed = self.join(lambda part: part.rule.allowance(self.constant))
        self.needed = self.join(lambda part: part.needed)
        self.failed = self.join(lambda part: part.failed)
        self.undecided = self.join(lambda part: part.undecided)
        self.error = np.abs(self.got - self.truth)
        self.finite = np.isfinite(self.got)

        self.t = self.join(lambda part: part.case.points[0])
        self.y = self.join(lambda p: np.ones(p.got.size) if p.case.y is None else p.case.y)
        self.r, self.E, self.K, self.T, self.anchor, self.q = (
            np.array([part.case.parameters[name] for part in parts], float)[self.owner]
            for name in ("r", "E", "K", "T", declaration.anchor, "q")
        )
        self.tau = self.t - self.T
        self.harvested = (self.tau >= 0) | (declaration.harvest == "always")
        self.a = self.r - self.E / self.q
        self.exponent = np.where(self.harvested, self.a, self.r) * self.tau
        self.near_critical = np.abs(self.a) < self.r / 8

    def join(self, get: Callable[[Judged], Any]) -> Array:
        return np.concatenate([get(part) for part in self.parts])

    def span(self, index: int) -> slice:
        """Where the points of `parts[index]` lie."""
        return slice(self.starts[index], self.starts[index + 1])

    @cached_property
    def _batches(self) -> list[Batch]:
        runs = groupby((part.case for part in self.parts), key=lambda case: case.t.size)
        return [batch_of(self.declaration, list(cases)) for _, cases in runs]

    def by_batch(self, get: Callable[[Batch], Floats]) -> Floats:
        arrays = [get(batch) for batch in self._batches]
        return np.concatenate([x.reshape(*x.shape[:-2], -1) for x in arrays], axis=-1)

    @cached_property
    def log_N(self) -> Floats:
        return self.by_batch(lambda batch: batch.log_N)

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
