"""Seeded tables with ties, and a proof in exact fractions that a margin is the largest."""

from fractions import Fraction
from typing import Any

import numpy as np

import light_ref as lr
from light_ref.arguments import Floats
from light_ref.learning import MaxMargin

exactly: Any = np.frompyfunc(Fraction, 1, 1)


def small_integers(random: np.random.Generator) -> Floats:
    """Separable, with repeated rows and many rows on the margin. Every label is 1."""
    m, n = random.integers(3, 40), random.integers(1, 10)
    low, high = [(0, 2), (-1, 2), (0, 4)][random.integers(3)]
    X = np.c_[random.integers(low, high, (m, n)), np.ones(m)]
    w = np.r_[random.integers(-3, 4, n), random.integers(-3, 3) + 0.5]
    return X * np.sign(X @ w)[:, None]


def thin(random: np.random.Generator, margin: float) -> Floats:
    """100 rows in 20 dimensions or fewer, with 20 or 50 of them on a known margin."""
    n, ties = random.choice([3, 10, 20, 20]), random.choice([20, 20, 50])
    X = random.normal(size=(100, n))
    X[:, 0] = margin + abs(X[:, 0]) * random.choice([1, margin])
    X[:ties, 0] = margin
    pairs = random.choice([0, 1, ties // 2])  # either way, the ties surround the first axis
    X[:pairs, 1:] = -X[pairs : 2 * pairs, 1:]
    X[: ties * (not pairs), 1:] -= X[:ties, 1:].mean(axis=0)
    return X @ np.linalg.qr(random.normal(size=(n, n)))[0]


def assert_optimal(rows: Floats) -> MaxMargin:
    """Any θ bounds the best margin from below, and any α ≥ 0 from above, by ‖Σ α x‖/Σ α."""
    best = lr.max_margin(rows)
    assert best.dual.min() >= 0
    rows, theta, alpha = exactly(rows), exactly(best.theta), exactly(best.dual)
    least, mixture = min(rows @ theta), alpha[best.support] @ rows[best.support] / alpha.sum()
    lower, upper = least**2 / (theta @ theta), mixture @ mixture  # both squared
    assert least > 0 and upper <= lower * Fraction(1 + 4e-9)
    assert abs(best.margin**2 / upper - 1) <= 4e-9
    return best
