"""Holding rows out."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arguments import InputError, integer, real
from .labels import distinct_labels, label_vector

Indices = NDArray[np.intp]


def stratified_split(
    y: ArrayLike, test_fraction: float = 0.2, seed: int = 0
) -> tuple[Indices, Indices]:
    """Training and test indices, each in random order and with every class in proportion."""
    fraction = real("test_fraction", test_fraction, above=0, below=1)
    generator = np.random.default_rng(integer("seed", seed))
    labels = label_vector("y", y)
    order = generator.permutation(len(labels))
    shuffled, held_out = labels[order], np.zeros(len(labels), dtype=bool)
    for label in distinct_labels(labels):
        rows = np.flatnonzero(shuffled == label)
        if len(rows) < 2:
            raise InputError(
                f"the class {str(label)!r} has too few rows: it needs one to train on "
                "and one to test on"
            )
        held_out[rows[: min(max(round(fraction * len(rows)), 1), len(rows) - 1)]] = True
    return order[~held_out], order[held_out]
